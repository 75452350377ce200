"""A text against a known path: whether it is true, where each sentence lies, and why it fails."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    GAITS,
    HERE,
    MOVES,
    OBJECT,
    ON_STAIRS,
    TURN,
    Claim,
    Claims,
)
from pathgen.styles.natural.conditions import door_count
from pathgen.styles.natural.house import House, Walk
from pathgen.styles.natural.parse import ParsedClaims
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.truth import Matcher, Reading
from pathgen.styles.style import Match, angle_in_words, turn_in_words
from pathgen.text.words import Span
from pathgen.world.geometry import Gait
from pathgen.world.interior import STAIRS
from pathgen.world.labels import UNKNOWN

_NEED_NO_LABELS = {TURN, AGAIN, HERE, "ahead", *CLIMBS, *GAITS, *ON_STAIRS}
_DOES = {Gait.BACK: "backs up", Gait.RISE: "rises", Gait.SINK: "sinks"}


class Incomplete(Claims):
    """Claims that are true of their path, but leave steps of it unsaid."""


def judge(parsed: ParsedClaims, book: Phrasebook, house: House, walk: Walk) -> Match:
    claims = parsed.claims
    if book.template.complete and Matcher(house, book, claims, complete=True).read(walk).true:
        return Match("true", claims)
    matcher = Matcher(house, book, claims, complete=False)
    true, readings = matcher.read(walk)
    if true:
        return Match("true", Incomplete(claims))

    # The best reading met this many claims, and got over this many steps.
    met, done = readings[-1][0], len(readings) - 1
    claim = claims[met] if met < len(claims) else None
    said = f'clause {met + 1} says "{parsed.clauses[met]}"' if claim else "the text ends"
    said = said.replace(" ,", ",")
    nodes = [int(house.start[walk[0].edge]), *(step.node for step in walk)]
    if claim and _has_its_turn(claim, walk[: done + 1]):  # Else no label could make it true.
        lack = _missing_labels(claim, book, house, nodes[: done + 2])
        if lack:
            return Match("unchecked", claims, met, f"{said}, but {lack}")
    place = f"{house.layout.place(nodes[done])} ({house.label[nodes[done]] or 'no room label'})"
    if done == len(walk):
        fault = f"the path ends at {place} without {'that' if claim else 'a stop'}"
    else:
        fault = _fault_of_last_step(claim, matcher, readings[-1], walk[: done + 1], place)
    return Match("untrue", claims, met, f"{said}, but {fault}")


def _has_its_turn(claim: Claim, walk: Walk) -> bool:
    return claim.turn is None or any(claim.turn.fits(step.turn) for step in walk)


def _missing_labels(claim: Claim, book: Phrasebook, house: House, nodes: list[int]) -> str | None:
    """Return which labels it would take to check the claim, with the remedy."""
    noun = claim.other or claim.name
    kinds = book.kinds_of(noun) or frozenset()
    layout, leeway = house.layout, house.leeway
    if claim.act in leeway.unknowable or (claim.nth and claim.turn and not leeway.counts_doors):
        remedy = "Reword it" if layout.house else "Give the graph of its house, or reword it"
        return f"that rests on the ways that the route does not take. {remedy}"
    if claim.act in _NEED_NO_LABELS or STAIRS in kinds:
        return None
    rooms = {kind for kind in (*book.nouns, *house.kinds) if ":" not in kind}
    if kinds and kinds.isdisjoint(rooms):
        if any(kind.startswith(OBJECT) for kind in house.kinds):
            return None
        return (
            f"{noun} is no known room, and no objects are loaded. Give `objects=`, or run "
            "`pathgen data download`"
        )
    for node in nodes:
        if house.label[node] == UNKNOWN:
            return f"{layout.place(node)} has no room label. Give `rooms=`"
    return None


def _fault_of_last_step(
    claim: Claim | None, matcher: Matcher, reading: Reading, walk: Walk, place: str
) -> str:
    """Return what the walk's last step does that the reading cannot."""
    *before, step = walk
    _, lost, _, _ = reading
    angle = angle_in_words(step.turn)
    is_stuck = not matcher.advance(reading, before, [step])
    if is_stuck and matcher.advance(reading, before, [replace(step, opens_gait=False)]):
        does = _DOES[matcher.house.layout.edge_gait[step.edge]]
        return f"before that is met, at {place}, the route {does}, which is not said"
    if is_stuck and matcher.advance(reading, before, [replace(step, steep=False)]):
        way = "up" if step.slope > 0 else "down"
        return f"before that is met, at {place}, the path takes stairs {way} that are not said"
    if claim is None or claim.turn is None:
        return f"before that is met, at {place}, the path takes a turn of {angle} that is not said"
    if not claim.turn.fits(step.turn):
        return f"at {place} the route has {turn_in_words(step.turn)}"
    if claim.act == TURN and not (claim.has_side or lost):
        return f"at {place} the route has only {turn_in_words(step.turn)}"
    if lost and claim.needs_facing:
        unsaid = next(earlier for earlier in reversed(before) if earlier.turns)
        return (
            f"an earlier turn of {angle_in_words(unsaid.turn)} is not said, so a reader who comes "
            f"to {place} faces another way"
        )
    if claim.act == AGAIN:
        return f"the turn before that of {angle} at {place} is not said to be to the same side"
    if claim.nth:
        count = door_count(matcher.house, walk)
        counted = f"door number {count} on that side" if count else "no door that can be counted"
        return f"the turn of {angle} at {place} takes {counted}"
    return f"the turn of {angle} at {place} has no such landmark"


def spans_of(parsed: ParsedClaims, readings: list[Reading], sentences: list[str]) -> list[Span]:
    """Return each sentence with its stretch of the path, by a true reading."""
    claims, goal, met = parsed.claims, len(readings) - 1, [reading[0] for reading in readings]
    # How many steps it takes to meet each claim. A turn is made on the last of them.
    steps_to = np.searchsorted(met, range(1, len(claims) + 1)).clip(max=goal).tolist()
    bounds = [0]
    for first in parsed.ends[:-1]:
        # A sentence that opens with a turn starts there, not at the unsaid steps before it.
        turn_step = steps_to[first] - 1 if claims[first].turn else 0
        bounds.append(max(steps_to[first - 1], turn_step))
    bounds.append(goal)

    def steps_by_sentence(counts: Callable[[Claim], object]) -> list[tuple[int, ...]]:
        return [
            tuple(max(steps_to[at] - 1, 0) for at in range(first, end) if counts(claims[at]))
            for first, end in pairwise([0, *parsed.ends])
        ]

    turns = steps_by_sentence(lambda claim: claim.turn)
    moves = steps_by_sentence(lambda claim: claim.act in MOVES)
    return list(map(Span, sentences, bounds, bounds[1:], turns, moves))


def steps_with_said_turns(parsed: ParsedClaims, readings: list[Reading]) -> set[int]:
    """Return the steps on which a true reading meets a claim with a turn."""
    met_by_step = (parsed.claims[before[0] : after[0]] for before, after in pairwise(readings))
    return {step for step, met in enumerate(met_by_step) if any(claim.turn for claim in met)}
