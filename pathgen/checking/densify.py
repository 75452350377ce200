"""Adding the turns that a text leaves out, as short clauses between its own."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pathgen.checking.edits import Edit, Instruction, edited, estimates
from pathgen.routes.outline import outlined
from pathgen.routes.turns import junctions
from pathgen.text import lexicon
from pathgen.text.align import Estimate
from pathgen.text.directions import AROUND, LEFT, RIGHT, tokens_in
from pathgen.text.links import THRESHOLD, Unsaid, Word
from pathgen.world.geometry import TURN_DEGREES

# The clauses on each side of a place must lie on their own side of the turn, by so many stations.
LEAST_MARGIN = 0.0
SLIGHT_DEGREES, AROUND_DEGREES = 45, 150
_OPENINGS = lexicon.words_of("once when after at from you now finally next as upon there")
_NO_FULL_STOP = lexicon.words_of("approx e g i etc vs no st dr mr mrs ft")


class Place(NamedTuple):
    """A clause begins at character `at`, with the `join` before its verb. The text can gain a turn
    before it. `station` is the clause's mean one, and it `moves` unless it only turns."""

    at: int
    token: int
    join: str
    station: float
    moves: bool
    has_bare_turn: bool  # It says "turn" and no side, which may mean the turn in question.


def additions(instructions: Sequence[Instruction]) -> list[list[Edit]]:
    """Return each text's insertions. They stay only if the audit reads them as they are meant."""
    guesses = estimates(instructions, with_spans=True)
    plans = [_plan(*own) for own in zip(instructions, guesses, strict=True)]
    found: list[list[Edit]] = [[] for _ in instructions]
    while waiting := [at for at, plan in enumerate(plans) if plan]:
        edits = {at: list(_edits(instructions[at].text, plans[at], guesses[at])) for at in waiting}
        texts = (
            instructions[at]._replace(text=edited(instructions[at].text, edits[at]))
            for at in waiting
        )
        for at, guess in zip(waiting, estimates(texts), strict=True):
            unsaid = {turn.step for turn in guess.unsaid}
            was_named = unsaid - {turn.step for turn in guesses[at].unsaid}
            kept = [own for own in plans[at] if own.turn.step not in unsaid]
            if guess.suspicion >= THRESHOLD or (was_named and len(kept) == len(plans[at])):
                kept = kept[:-1]
            found[at], plans[at] = (edits[at], []) if len(kept) == len(plans[at]) else ([], kept)
    return found


class _Addition(NamedTuple):
    turn: Unsaid
    place: Place
    earlier: Place | None


def _plan(instruction: Instruction, guess: Estimate) -> list[_Addition]:
    if not guess.spans or guess.suspicion >= THRESHOLD:
        return []
    wanted = _choices(instruction)
    turns = [turn for turn in guess.unsaid if turn.step and (wanted is None or turn.step in wanted)]
    places, plan = list(_places(instruction.text, guess)) if turns else [], []
    said = [word for word in guess.words if word.judged and word.way in (LEFT, RIGHT, AROUND)]
    for turn in turns:
        station, best = guess.steps.index(turn.step), (LEAST_MARGIN, 0)
        if any(_may_mean(word, turn, guess) for word in said):
            continue
        for at, place in enumerate(places):
            earlier = places[at - 1].station if at else 0.0
            if all((word.start < place.at) == (word.step < turn.step) for word in said):
                best = max(best, (min(station - earlier, place.station - station), at + 1))
        if not (at := best[1]) or any(own.has_bare_turn for own in places[max(at - 2, 0) : at]):
            continue
        # The same side in a neighbouring clause may tell of this turn and the one beside it as one.
        start, end = places[max(at - 2, 0)].at, places[at].at if at < len(places) else math.inf
        near = (
            word for word in said if start <= word.start < end and word.way == _side(turn.degrees)
        )
        if all(abs(guess.steps.index(word.step) - station) > 1 for word in near):
            plan.append(_Addition(turn, places[at - 1], places[at - 2] if at > 1 else None))
    return plan


def _side(degrees: float) -> str:
    return LEFT if degrees < 0 else RIGHT


def _may_mean(word: Word, turn: Unsaid, guess: Estimate) -> bool:
    """Whether it speaks of this very turn, or is near and has no turn of its own to speak of."""
    apart = abs(guess.steps.index(word.step) - guess.steps.index(turn.step))
    has_turn = abs(word.degrees or 0) > TURN_DEGREES and _side(word.degrees or 0) == word.way
    return not apart or (apart <= 2 and word.way == _side(turn.degrees) and not has_turn)


def _choices(instruction: Instruction) -> set[int] | None:
    """Return the steps at which another way was open, or None where that is not known.

    A bend within a staircase is left out, since a clause can only stand before or after the stairs.
    """
    walk = instruction.walk
    if not outlined(walk).scan.shows_other_ways:
        return None
    slopes, turns = walk.scan.edge_slope[walk.step_edge], junctions(walk.scan, walk.paths()[0])
    return {
        own.step
        for own in turns
        if own.alternatives and not (slopes[own.step - 1] and slopes[own.step])
    }


def _places(text: str, guess: Estimate) -> Iterator[Place]:
    tokens = list(tokens_in(text))
    words = [token[0].lower() for token in tokens]
    starts = [(0, "")] if words[0].isalpha() else []
    is_subordinate = words[0] in _OPENINGS
    for at in range(1, len(words)):
        first = at
        while first and words[first - 1] in lexicon.JOINS:
            first -= 1
        opens = first and words[first - 1] in lexicon.ENDS and words[at] not in lexicon.JOINS
        if opens and words[at].isalpha():
            is_subordinate = words[at] in _OPENINGS
            is_end = words[first - 2] not in _NO_FULL_STOP and not words[first - 2].isdigit()
            if is_end and (is_subordinate or words[at] in lexicon.COMMANDS):
                starts.append((first, ""))
        elif first < at and words[at] in lexicon.COMMANDS and first:
            # "Once you are there, turn left" is one clause.
            if not is_subordinate and words[at + 1 : at + 2] != ["of"]:
                starts.append((first, " ".join(words[first:at])))
            is_subordinate = False
    for (first, join), (end, _) in zip(starts, [*starts[1:], (len(words), "")], strict=False):
        content = [
            at for at in range(first, end) if words[at].isalnum() and words[at] not in lexicon.JOINS
        ]
        if not content:
            continue
        only_turns = (
            len(content) <= 4
            and not lexicon.SPATIAL.isdisjoint(words[first:end])
            and words[content[0]] in ("turn", "take", "make", "veer")
        )
        at = tokens[first - 1].end() if join else tokens[first].start()
        clause, station = words[first:end], np.mean([guess.places[own] for own in content])
        inside = range(tokens[first].start(), tokens[end - 1].end())
        has_side = any(word.judged and word.start in inside for word in guess.words)
        is_bare = not (has_side or lexicon.TURNING.isdisjoint(clause))
        yield Place(at, first, join, float(station), not only_turns, is_bare)


def _edits(text: str, plan: list[_Addition], guess: Estimate) -> Iterator[Edit]:
    by_place = defaultdict(list)
    for addition in plan:
        by_place[addition.place].append(addition)
    for place, together in by_place.items():
        earlier = together[0].earlier
        # Two turns in a row, with no walk between them, would be made on one spot.
        needs_walk = not (earlier and earlier.moves)
        for number, (turn, _, _) in enumerate(together):
            clause = ("go forward and " if needs_walk or number else "") + _words(turn.degrees)
            if not (earlier or number) and not guess.unsaid[0].step:
                # "Go forward" is true only once the walker faces the first move.
                clause = f"{_words(guess.unsaid[0].degrees)}, {clause}"
            if not place.moves and number == len(together) - 1:
                clause += ", then go forward" if " and " in clause else " and go forward"
            if not place.join:
                is_lower = text[place.at].islower()
                new = f"{clause if is_lower else clause.capitalize()}. "
            else:
                ends_list = number == len(together) - 1 and not place.join.startswith(",")
                new = f", {clause}" + "," * ends_list
            evidence = f"the route turns {abs(turn.degrees):.0f}° {_side(turn.degrees)} there"
            yield Edit(place.at, place.at, "", new, "turn", evidence)


def _words(degrees: float) -> str:
    if abs(degrees) > AROUND_DEGREES:
        return "turn around"
    return f"turn {'slightly ' * (abs(degrees) <= SLIGHT_DEGREES)}{_side(degrees)}"
