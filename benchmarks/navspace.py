"""Whether the audit believes text that states its actions exactly, and repair undoes a wrong side.

    python benchmarks/navspace.py FOLDER > benchmarks/results/navspace.json

FOLDER has navspace_precise_odd.json.gz, the odd ids of NavSpace's Precise Movement, and
snav_precise.json.gz, the template texts that its authors train on. Both were read while the rules
were made. A text is *exact* if a reader of a few lines, which shares nothing with pathgen's, finds
in it just the actions that were taken. Each edit that is proved in a text as it was written goes to
stderr, to be read.
"""

import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, groupby, zip_longest
from pathlib import Path
from random import Random
from typing import Any

from claims import MARK, TEXTS, route_of

import pathgen
from pathgen.datasets.one_path import route_of as routes_of
from pathgen.text.align import Estimate, estimate

SIDE = re.compile(r"\b(?:left|(?<!stop )right|(?:counter-)?clockwise)\b")
OTHER = {"left": "right", "right": "left", "clockwise": "counter-clockwise"}
TURN = re.compile(
    r"(?:turn|rotate|make a) [^,;.]*?(?:degrees|turn)(?: [\w-]*clockwise| left| right)?"
)
STATED = re.compile(rf"(back \D*|reverse )?([\d.]+)[ -](meter|degree)|({SIDE.pattern})")
SNAV_ACTIONS = {1: "forward", 2: "left", 3: "right"}
SNAV_TRIED = 100  # The texts of SNav that are also made wrong.


def actions_in(text: str) -> list[tuple[str, float]]:
    """Return each kind of action with its count, where sides and angles come in pairs."""
    found, side, degrees = [], "", 0.0
    for back, number, unit, word in STATED.findall(text):
        if unit == "meter":
            found.append(("backward" if back else "forward", float(number) / 0.25))
        elif unit:
            degrees = float(number)
        else:
            side = "right" if word in ("right", "clockwise") else "left"
        if side and degrees:
            found.append((side, degrees / 30))
            side, degrees = "", 0.0
    runs = groupby(found, key=lambda action: action[0])
    return [(name, sum(count for _, count in run)) for name, run in runs] if not side else []


def is_exact(text: str, actions: list[str]) -> bool:
    taken = [action for action in actions if action in ("forward", "backward", "left", "right")]
    return actions_in(text) == [(name, len(list(run))) for name, run in groupby(taken)]


def swapped(text: str, *sides: re.Match[str]) -> str:
    for side in reversed(sides):
        text = text[: side.start()] + OTHER.get(side[0], "clockwise") + text[side.end() :]
    return text


def changed(text: str) -> Iterator[tuple[str, str]]:
    """Yield each way to change a text, and the text changed so."""
    sides = list(SIDE.finditer(text))
    yield from (("one_side_swapped", swapped(text, side)) for side in sides)
    pairs = list(combinations(sides, 2))
    for pair in Random(text).sample(pairs, min(len(pairs), 10)):
        yield "two_sides_swapped", swapped(text, *pair)
    for turn in TURN.finditer(text):
        yield "a_turn_dropped", text[: turn.start()] + text[turn.end() :]


def repaired(text: str, guess: Estimate) -> str:
    if guess.proved is None:
        return text
    word = guess.words[guess.proved]
    return f"{text[: word.start]}{word.correction}{text[word.end :]}"


def words_changed(text: str, true: str) -> int:
    words, true_words = (one.replace("counter-", "counter").split() for one in (text, true))
    return sum(one != other for one, other in zip_longest(words, true_words))


def judged(route: Any, texts: list[str]) -> list[Estimate]:
    return estimate([(routes_of(route, None, None, None), [texts])])


def as_written(rows: list[tuple[Any, str]], show: bool = False) -> dict[str, int]:
    counts = Counter(texts=len(rows), fit=0, flagged=0, rewritten=0)
    for route, text in rows:
        (guess,) = judged(route, [text])
        counts.update(fit=bool(guess.fits), flagged=guess.is_suspect)
        if guess.proved is not None:
            counts["rewritten"] += 1
            if show:
                print(guess.words[guess.proved], text, sep="\n", file=sys.stderr)
    return dict(counts)


def made_wrong(rows: list[tuple[Any, str]]) -> dict[str, Counter[str]]:
    """A text is made worse by any proved edit that does not restore a swapped side."""
    found: dict[str, Counter[str]] = {}
    for route, true in rows:
        wrong = list(changed(true))
        guesses = judged(route, [text for _, text in wrong])
        for (kind, text), guess in zip(wrong, guesses, strict=True):
            after = repaired(text, guess)
            is_undone = words_changed(after, true) == 0
            is_better = "swapped" in kind and words_changed(after, true) < words_changed(text, true)
            found.setdefault(kind, Counter()).update(
                texts=1,
                fit=int(bool(guess.fits)),
                flagged=int(guess.is_suspect),
                undone=int(is_undone),
                made_worse=int(after != text and not is_better),
            )
    return found


def rows_of(path: Path) -> tuple[list[tuple[Any, str]], list[tuple[Any, str]]]:
    """Return each route with its text, and then those whose text is exact."""
    records = json.loads(gzip.decompress(path.read_bytes()))
    if isinstance(records, dict):
        episodes, actions = (
            pathgen.read(path),
            [one["action_sequence"] for one in records["episodes"]],
        )
    else:
        episodes = pathgen.read(path, turn=30)
        actions = [[SNAV_ACTIONS.get(action, "") for action in one["actions"]] for one in records]
    rows = [(episode.trajectory(), episode.instructions[0]) for episode in episodes]
    return rows, [row for row, taken in zip(rows, actions, strict=True) if is_exact(row[1], taken)]


def main(folder: Path) -> None:
    results: dict[str, Any] = {}
    for name, tried in ("navspace_precise_odd", None), ("snav_precise", SNAV_TRIED):
        rows, exact = rows_of(folder / f"{name}.json.gz")
        results[name] = {"all": as_written(rows, show=True), "exact": as_written(exact)}
        results[name] |= made_wrong(exact[:tried])
    rows = [(route_of(record["route"]), MARK.sub(r"\2", record["text"])) for record in TEXTS]
    results["model_written"] = {"all": as_written(rows, show=True)}
    json.dump(results, sys.stdout, indent=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
