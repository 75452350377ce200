"""A text against a known path: whether it is true, where each sentence lies, and why it fails."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from itertools import pairwise

import numpy as np

from pathgen.routes.routes import Routes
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
from pathgen.styles.natural.history import door_count
from pathgen.styles.natural.house import House, house_of
from pathgen.styles.natural.parse import ParsedClaims
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.steps import Steps, Walk, rows_of
from pathgen.styles.natural.truth import Matcher, Readings
from pathgen.styles.style import Match, angle_in_words, turn_in_words
from pathgen.text.words import Span
from pathgen.world.geometry import Gait, Ints
from pathgen.world.interior import STAIRS
from pathgen.world.labels import UNKNOWN

_NEED_NO_LABELS = {TURN, AGAIN, HERE, "ahead", *CLIMBS, *GAITS, *ON_STAIRS}
_DOES = {Gait.BACK: "backs up", Gait.RISE: "rises", Gait.SINK: "sinks"}


class Incomplete(Claims):
    """Claims that are true of their path, but leave steps of it unsaid."""


def judge(
    texts: Sequence[ParsedClaims], book: Phrasebook, routes: Routes, route: Ints
) -> list[Match]:
    """Judge each text against its `route`."""
    house, claims = house_of(routes.layout), [text.claims for text in texts]
    steps, matches = Steps.along(house, routes), [Match("true", said) for said in claims]
    rest = np.arange(len(texts))
    if book.template.complete:
        rest = rest[~Matcher(house, book, claims, complete=True).read(steps, routes, route).true]
    if not len(rest):
        return matches

    matcher = Matcher(house, book, [claims[at] for at in rest], complete=False)
    fits = matcher.read(steps, routes, route[rest])
    best = rows_of(fits.readings, fits.best)
    has_ended = best.step == (routes.first_step + routes.steps)[route[rest]]
    best = best._replace(step=best.step - has_ended)
    met, unsaid = best.claim - matcher.first, _what_is_unsaid(matcher, best, steps)
    columns = rest, fits.true, met, best.step, has_ended, best.lost
    for at, true, *failure in zip(*(it.tolist() for it in columns), unsaid, strict=True):
        if true:
            matches[at] = Match("true", Incomplete(claims[at]))
        else:
            met, step, *state = failure
            matches[at] = _failure(texts[at], book, house, met, steps.walk_to(step), *state)
    return matches


def _what_is_unsaid(matcher: Matcher, readings: Readings, steps: Steps) -> Iterator[str | None]:
    """Yield what each reading's step does, if that going unsaid is all that stops the reading."""

    def goes_on(**changes: object) -> list[bool]:
        changed, rows = copy(steps), np.arange(len(readings.step))
        vars(changed).update(changes)
        return np.isin(
            rows, matcher.advance(readings._replace(source=rows), changed).source
        ).tolist()

    none = np.zeros_like(steps.steep)
    each = readings.step.tolist(), goes_on(), goes_on(opens_gait=none), goes_on(steep=none)
    for step, as_it_is, without_gait, without_stairs in zip(*each, strict=True):
        if as_it_is or not (without_gait or without_stairs):
            yield None
        elif without_gait:
            does = _DOES[matcher.house.layout.edge_gait[steps.edge[step]]]
            yield f"the route {does}, which is not said"
        else:
            way = "up" if steps.slope[step] > 0 else "down"
            yield f"the path takes stairs {way} that are not said"


def _failure(
    parsed: ParsedClaims,
    book: Phrasebook,
    house: House,
    met: int,
    walk: Walk,
    has_ended: bool,
    lost: bool,
    unsaid: str | None,
) -> Match:
    """The best reading `met` so many claims, and fails at the walk's last step or at its end."""
    claims = parsed.claims
    claim = claims[met] if met < len(claims) else None
    said = f'clause {met + 1} says "{parsed.clauses[met]}"' if claim else "the text ends"
    said = said.replace(" ,", ",")
    nodes = [house.start.item(walk[0].edge), *(house.end.item(step.edge) for step in walk)]
    if claim and _has_its_turn(claim, walk):  # Else no label could make it true.
        lack = _missing_labels(claim, book, house, nodes)
        if lack:
            return Match("unchecked", claims, met, f"{said}, but {lack}")
    node = nodes[-1 if has_ended else -2]
    place = f"{house.layout.place(node)} ({house.label[node] or 'no room label'})"
    if has_ended:
        fault = f"the path ends at {place} without {'that' if claim else 'a stop'}"
    elif unsaid:
        fault = f"before that is met, at {place}, {unsaid}"
    else:
        fault = _fault_of_turn(claim, house, lost, walk, place)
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


def _fault_of_turn(claim: Claim | None, house: House, lost: bool, walk: Walk, place: str) -> str:
    """Return why the turn of the walk's last step does not fit."""
    *before, step = walk
    angle = angle_in_words(step.turn)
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
        count = door_count(house, walk)
        counted = f"door number {count} on that side" if count else "no door that can be counted"
        return f"the turn of {angle} at {place} takes {counted}"
    return f"the turn of {angle} at {place} has no such landmark"


def spans_of(parsed: ParsedClaims, met: list[int], sentences: list[str]) -> list[Span]:
    """Return each sentence with its stretch of the path, by the claims `met` at each viewpoint."""
    claims, goal = parsed.claims, len(met) - 1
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


def steps_with_said_turns(parsed: ParsedClaims, met: list[int]) -> set[int]:
    """Return the steps on which a true reading meets a claim with a turn."""
    met_by_step = (parsed.claims[before:after] for before, after in pairwise(met))
    return {step for step, said in enumerate(met_by_step) if any(claim.turn for claim in said)}
