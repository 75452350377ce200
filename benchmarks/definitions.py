"""The natural style's definitions and odds, against people's use in R2R train.

    python benchmarks/definitions.py > benchmarks/results/definitions.md

The audit aligns each text with its path. A phrase *holds* if its definition is true within a step
of its word or its sentence or, for a stop, at the goal. *Chance* is the same for the scan's next
path; for a stop, for the path's other viewpoints; and for an object, for the path's other objects.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
from figures import print_table

import pathgen
from pathgen.datasets.grouping import by_scan
from pathgen.styles.loader import load_style
from pathgen.styles.natural import claims
from pathgen.styles.natural.claims import ACT, OBJECT, SEVERAL
from pathgen.styles.natural.history import door_count
from pathgen.styles.natural.house import House, house_of
from pathgen.styles.natural.steps import Step, Steps
from pathgen.styles.style import Turn
from pathgen.text.align import Estimate, estimate

BOOK = load_style("natural").book
STOP = r"\b(?:stop|wait|stand)\w* (?:\w+ )?"
PLAIN, SLIGHT, SHARP, AROUND = BOOK.turns
# What comes just before the direction word.
TURNS = {
    "turn left": (PLAIN, r"(turn( to the| to your)?|(take|make) a) $"),
    "slight, veer": (SLIGHT, r"(slight|slightly|veer|bear)( to the)? $"),
    "hard, sharp": (SHARP, r"(hard|sharp) $"),
    "ninety degrees": (Turn(1, 55, 125), r"(90|ninety) degrees( to the| to your)? $"),
    "turn around": (AROUND, r"turn $"),
}
AGAIN = r"another (left|right)|(left|right) again"
PLACES = {
    "end": r"end of (?:the|this) (?:hall|corridor)",
    "corner": r"(?:a?round|turn|at) the corner",
    "across": r"(?:other|opposite|far) (?:side|end) of the (?:\w+ )?(?:\w*room|kitchen|area)",
    "away": r"away from the (?:stair|steps)",
    "enter": r"into the next room|enter the next room",
    "top": STOP + r"(?:at|on|near) the top",
    "bottom": STOP + r"(?:at|on|near) the (?:bottom|foot of the st|base)",
    "landing": STOP + r"(?:at|on) the landing",
    "halfway": STOP + r"(?:in the middle of the (?:stair|steps)|half ?way (?:up|down) the st)",
    "doorway": STOP + r"in the (?:\w+ )?door",
    "entered": STOP + r"(?:just |right )?inside",
}
# What comes just before an object's noun.
OBJECTS = {
    "pass": r"\b(?:past|pass|passed|passing)",
    "toward": r"\btowards?",
    "away": r"\b(?:away from|your back to)",
    "reach": r"\buntil you (?:reach|get to|are at)",
    "pass along": r"\balong(?: ?side)?",
    "around": r"\baround",
    "between": r"\bbetween",
    "with": r"(?:into|enter) the \w*room with",
    "by": STOP + r"(?:near|by|next to|beside|at)",
    "facing": STOP + r"in front of",
}
MENTIONS = {
    "leave": r"\b(exit|leave|out of)\b",
    "enter": r"\b(enter|into)\b",
    "door": r"\b(through|into|enter|take|out) the (\w+ )?(door|opening)",
    "along": r"down the (hall|corridor)",
    "cross": r"\b(through|across|cross) the (\w+ )?(\w*room|kitchen|area|office)",
    "pass": r"\b(past|pass)\b",
    "toward": r"\btowards?\b",
    "between": r"\bbetween\b",
    "around": r"\baround the\b",
    "with": r"room with\b",
    "end": r"end of the (hall|corridor)",
    "doorway": STOP + r"(in|at|by|near) the (\w+ )?(door|entr)",
    "by": STOP + r"(near|by|next to|beside|in front of)",
}


class Use(NamedTuple):
    text: str
    house: House
    steps: list[Step]
    aligned: Estimate


def uses(source: pathgen.Dataset, shift: int = 0) -> Iterator[Use]:
    """Each text with its own path, or with the one `shift` places on in its scan."""
    for group in by_scan(source, list(source)):
        walks = group.walks.take(np.roll(np.arange(len(group.walks)), shift))
        house, texts = house_of(walks.layout), [episode.instructions for episode in group.episodes]
        aligned = iter(estimate([(walks, texts)], with_spans=True))
        along = Steps.along(house, walks)
        for last, of_path in zip(np.cumsum(walks.steps) - 1, texts, strict=True):
            steps = along.walk_to(last)
            yield from (Use(text.lower(), house, steps, next(aligned)) for text in of_path)


def at_end(use: Use, step: Step) -> int:
    return use.house.bits[step.edge] & sum(map(use.house.mask, claims.PLACES))


def facts_at(use: Use, found: re.Match[str]) -> int:
    if re.match(STOP, found[0]):
        return at_end(use, use.steps[-1])
    done, facts = 0, 0
    for span in use.aligned.spans or ():
        done = use.text.index(span.text.lower(), done) + len(span.text)
        if done > found.start():
            for step in use.steps[max(span.first - 1, 0) : span.last + 1]:
                facts |= use.house.bits[step.edge]
            break
    return facts


def objects_of(use: Use, at_least: int = 1) -> set[str]:
    """Those in sight of the path."""
    sights = use.house.layout.sights
    nodes = use.house.start[use.steps[0].edge], *(use.house.end[step.edge] for step in use.steps)
    counts = (Counter(sight.name for sight in sights[node]) for node in nodes)
    return {OBJECT + name for seen in counts for name, count in seen.items() if count >= at_least}


def verdicts(use: Use) -> Iterator[tuple[str, float]]:
    for word in use.aligned.words:
        for name, (turn, before) in TURNS.items():
            side = {"left": -1, "right": 1, "around": 0}.get(word.way)
            said = re.search(before, use.text[: word.start])
            if said and side is not None and abs(side) == turn.side:
                near = use.steps[max(word.step - 1, 0) : word.step + 2]
                yield name, any(turn._replace(side=side).fits(step.turn) for step in near)
        if word.way in ("left", "right") and re.search(
            AGAIN, use.text[word.start - 8 : word.end + 6]
        ):
            side = -1 if word.way == "left" else 1
            turns = [step.turn * side > 0 for step in use.steps[: word.step + 2] if step.turns]
            yield "again", any(all(two) for two in pairwise(turns))
        ordinal = re.search(r"(first|second) (door|room)\w* (on|to) \w+ $", use.text[: word.start])
        if ordinal and word.step < len(use.steps):
            nth, walk = BOOK.ordinals.index(ordinal[1]) + 1, use.steps[: word.step + 1]
            yield f"{ordinal[1]} door", door_count(use.house, walk) == nth
            if door_count(use.house, walk, strictly=True) == 1:
                yield "first door, of ordinals where all counts give 1", nth == 1
    if nth := re.search(r"(first|second) (?:flight|set) of (?:stairs|steps)", use.text):
        flights = sum(
            bool(slope) for slope, _ in groupby(use.house.slope[step.edge] for step in use.steps)
        )
        yield f"{nth[1]} flight", flights > BOOK.ordinals.index(nth[1])
    for act, pattern in PLACES.items():
        if not pattern.startswith(STOP) and (found := re.search(pattern, use.text)):
            yield act, bool(facts_at(use, found) & use.house.mask(act))


def stop_verdicts(use: Use) -> Iterator[tuple[str, float, float]]:
    for act, pattern in PLACES.items():
        if pattern.startswith(STOP) and re.search(pattern, use.text):
            *others, goal = (bool(at_end(use, step) & use.house.mask(act)) for step in use.steps)
            yield act, goal, np.mean(others)


def object_verdicts(use: Use) -> Iterator[tuple[str, float, float]]:
    """Where the noun is of an annotated object in sight of the path, as few are."""
    for act, pattern in OBJECTS.items():
        seen = objects_of(use)
        if act == "between":
            seen |= {kind.replace(OBJECT, SEVERAL) for kind in objects_of(use, at_least=2)}
        for found in re.finditer(pattern + r" (?:the|a) (\w+)(?: (\w+))?", use.text):
            nouns = f"{found[1]} {found[2]}", found[1], found[2] or "-"
            if kinds := next(filter(None, (BOOK.kinds_of(noun) & seen for noun in nouns)), None):
                if act == "between" and not (_has_both(use, found, kinds) or SEVERAL in min(kinds)):
                    continue
                facts = facts_at(use, found)
                mask = partial(use.house.mask, act.split()[0])
                masks = [
                    mask(others=named) if act == "with" else mask(named)
                    for named in (kinds, *(frozenset([kind]) for kind in sorted(seen - kinds)))
                ]
                holds = [bool(facts & mask) for mask in masks]
                yield f"{act} an object", holds[0], np.mean(holds[1:]) if holds[1:] else np.nan


def _has_both(use: Use, found: re.Match[str], kinds: frozenset[str]) -> bool:
    second = re.match(r"\w* ?and (?:the )?(\w+)", use.text[found.end(1) + 1 :])
    return bool(second and (BOOK.kinds_of(second[1]) & objects_of(use)) - kinds)


def clear_facts(use: Use) -> set[tuple[int, str]]:
    facts, edges = use.house.facts, [step.edge for step in use.steps]
    at_goal = np.isin(facts.act, [ACT[act] for act in ("doorway", "by")])
    rows = (facts.clear > 0) & np.where(
        at_goal, facts.edge == edges[-1], np.isin(facts.edge, edges)
    )
    kinds = (use.house.kinds[kind] for kind in facts.kind[rows])
    return set(zip(facts.act[rows].tolist(), kinds, strict=True))


def main() -> None:
    train = pathgen.read("train")
    people, ours = (
        list(uses(source))
        for source in (train, pathgen.describe(train, style="natural", instructions=1))
    )
    holds, chance = defaultdict(list), defaultdict(list)
    for table, some in (holds, people), (chance, uses(train, shift=1)):
        for name, verdict in chain.from_iterable(map(verdicts, some)):
            table[name].append(verdict)
    for name, verdict, by_chance in (
        row for use in people for row in (*stop_verdicts(use), *object_verdicts(use))
    ):
        holds[name].append(verdict)
        chance[name].append(by_chance)
    print_table(
        ["Phrase", "Uses", "Holds", "Chance"],
        (
            [name, len(held), f"{np.mean(held):.0%}", f"{np.nanmean(chance[name]):.0%}"]
            for name, held in sorted(holds.items())
        ),
    )

    said: dict[tuple[str, int], list[bool]] = defaultdict(list)
    passed, named = Counter[str](), Counter[str]()
    for column, some in enumerate((people, ours)):
        for use in some:
            facts = clear_facts(use)
            for act in MENTIONS.keys() & {act for act in MENTIONS if ACT[act] in dict(facts)}:
                said[act, column].append(bool(re.search(MENTIONS[act], use.text)))
            for kind in {kind for _, kind in facts if kind.startswith(OBJECT) and not column}:
                nouns = "|".join(noun.split()[-1] for noun in BOOK.nouns_for(kind).weights)
                passed[kind] += 1
                named[kind] += bool(re.search(rf"\b({nouns})(e?s)?\b", use.text))
    print_table(
        ["Where the path has a clear fact of", "people say it in", "natural says it in"],
        ([act, *(f"{np.mean(said[act, column]):.0%}" for column in (0, 1))] for act in MENTIONS),
    )
    # As if each had been passed 10 more times, and named as often as the average.
    usual = named.total() / passed.total()
    print_table(
        ["Object", "Passed", "Named", "Salience"],
        (
            [
                kind.removeprefix(OBJECT),
                count,
                named[kind],
                f"{(named[kind] / usual + 10) / (count + 10):.1f}",
            ]
            for kind, count in passed.most_common()
        ),
    )


if __name__ == "__main__":
    main()
