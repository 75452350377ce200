"""Words for dead reckoning: every turn with its degrees, and every leg with its metres.

Doing just what they say leads to the goal with no map. So slight turns are said too, and each
number makes up for the rounding of those before it.
"""

import math

import numpy as np

from pathgen.routes.events import find_events
from pathgen.routes.routes import Routes, split
from pathgen.styles.metric.grammar import ParsedLegs
from pathgen.styles.metric.legs import NO_TURN, Leg, LegRoutes, Move
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.style import Turn

STRAIGHT_DEGREES = 0.5  # A long leg is several steps, with no more than rounding between them.
# A turn goes unsaid if the walker is then no further off than this, by angle and at the leg's end.
UNSAID_DEGREES, UNSAID_METRES = 7.5, 0.35
# So a true turn may differ by this much from what is said.
SLACK_DEGREES = 10.0


def plan(routes: Routes, table: PhraseTable) -> LegRoutes:
    events, planned = find_events(routes, STRAIGHT_DEGREES), []
    measured = zip(events.turn.tolist(), events.slope.tolist(), events.metres.tolist(), strict=True)
    for of_route in split(list(measured), events.legs):
        legs, behind = [], 0.0  # The degrees by which the words lag behind the turns.
        for degrees, slope, metres in of_route:
            turn, said = _turn(degrees, behind + degrees, metres, table)
            behind = math.remainder(behind + degrees - said, 360)
            legs.append(Leg(turn, _move(slope, metres, table)))
        planned.append(tuple(legs))
    return LegRoutes.of(planned)


def _turn(degrees: float, owed: float, metres: float, table: PhraseTable) -> tuple[Turn, float]:
    """Return the meaning of what to say, and the degrees that a listener will turn."""
    aside = abs(math.sin(math.radians(owed))) * metres
    negligible = abs(owed) < UNSAID_DEGREES and aside < UNSAID_METRES
    if abs(degrees) < SLACK_DEGREES and (negligible or owed * degrees <= 0):
        return NO_TURN, 0.0
    size = min(abs(owed), 180) if abs(degrees) < 180 else 180
    for phrase in table.turns:
        if phrase.covers.fits(math.copysign(size, degrees)):
            count = int(phrase.counts(np.array([size]))[0])
            if count == 1 and size < (phrase.step or 0) / 2 and abs(degrees) < SLACK_DEGREES:
                break
            said = count * phrase.step if phrase.step else phrase.covers.high
            return phrase.meaning(count), math.copysign(said, degrees)
    return NO_TURN, 0.0


def _move(slope: int, metres: float, table: PhraseTable) -> Move:
    phrase = next(move for move in table.moves if move.covers.fits(slope, metres))
    return phrase.meaning(int(phrase.counts(np.array([metres]))[0]))


def loosened(parsed: ParsedLegs) -> ParsedLegs:
    """Widen each turn by the slack that speaking may take. Its side stays as strict as it was."""

    def widened(turn: Turn) -> Turn:
        if turn == NO_TURN:
            return turn._replace(high=SLACK_DEGREES)
        return turn._replace(low=max(turn.low - SLACK_DEGREES, 0), high=turn.high + SLACK_DEGREES)

    return parsed._replace(
        route=tuple(leg._replace(turn=widened(leg.turn)) for leg in parsed.route)
    )
