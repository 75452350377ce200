"""Words for dead reckoning: every turn with its degrees, and every leg with its metres.

Doing just what they say leads to the goal with no map. So slight turns are said too, and each
number makes up for the rounding of those before it.
"""

import math
from collections.abc import Sequence

import numpy as np

from pathgen.routes.walks import Pose, Walks
from pathgen.styles.metric.follow import Stretch, measure
from pathgen.styles.metric.grammar import ParsedLegs
from pathgen.styles.metric.legs import NO_TURN, Leg, LegRoutes, Move
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.style import Turn

STRAIGHT_DEGREES = 0.5  # A long leg is several steps, with no more than rounding between them.
# A turn goes unsaid if the walker is then no further off than this, by angle and at the leg's end.
UNSAID_DEGREES, UNSAID_METRES = 7.5, 0.35
# So a true turn may differ by this much from what is said.
SLACK_DEGREES = 10.0


def legs_of(pose: Pose, path: Sequence[int]) -> list[Stretch]:
    return measure(pose, path, STRAIGHT_DEGREES)


def plan(walks: Walks, table: PhraseTable) -> LegRoutes:
    routes = []
    for pose, path in zip(walks.poses(), walks.paths(), strict=True):
        route, behind = [], 0.0  # The degrees by which the words lag behind the turns.
        for leg in legs_of(pose, path):
            turn, said = _turn(leg, behind + leg.turn, table)
            behind = math.remainder(behind + leg.turn - said, 360)
            route.append(Leg(turn, _move(leg, table)))
        routes.append(tuple(route))
    return LegRoutes.of(routes)


def _turn(leg: Stretch, owed: float, table: PhraseTable) -> tuple[Turn, float]:
    """Return the meaning of what to say, and the degrees that a listener will turn."""
    aside = abs(math.sin(math.radians(owed))) * leg.length
    negligible = abs(owed) < UNSAID_DEGREES and aside < UNSAID_METRES
    if abs(leg.turn) < SLACK_DEGREES and (negligible or owed * leg.turn <= 0):
        return NO_TURN, 0.0
    size = min(abs(owed), 180) if abs(leg.turn) < 180 else 180
    for phrase in table.turns:
        if phrase.covers.fits(math.copysign(size, leg.turn)):
            count = int(phrase.counts(np.array([size]))[0])
            if count == 1 and size < (phrase.step or 0) / 2 and abs(leg.turn) < SLACK_DEGREES:
                break
            said = count * phrase.step if phrase.step else phrase.covers.high
            return phrase.meaning(count), math.copysign(said, leg.turn)
    return NO_TURN, 0.0


def _move(leg: Stretch, table: PhraseTable) -> Move:
    phrase = next(move for move in table.moves if move.covers.fits(leg.slope, leg.length))
    return phrase.meaning(int(phrase.counts(np.array([leg.length]))[0]))


def loosened(parsed: ParsedLegs) -> ParsedLegs:
    """Widen each turn by the slack that speaking may take. Its side stays as strict as it was."""

    def widened(turn: Turn) -> Turn:
        if turn == NO_TURN:
            return turn._replace(high=SLACK_DEGREES)
        return turn._replace(low=max(turn.low - SLACK_DEGREES, 0), high=turn.high + SLACK_DEGREES)

    return parsed._replace(
        route=tuple(leg._replace(turn=widened(leg.turn)) for leg in parsed.route)
    )
