"""Words for dead reckoning: every turn with its degrees, and every move with its metres.

Here a number stands for itself and not for a range, so doing just what they say follows the route.
"""

import numpy as np

from pathgen.routes.moves import Numbers, moves_along
from pathgen.routes.outline import Outline
from pathgen.routes.replay import Motion, replay
from pathgen.styles.metric.grammar import ParsedLegs
from pathgen.styles.metric.legs import NO_TURN, Leg, Legs, way_of
from pathgen.styles.metric.phrases import Meaning, Phrase, PhraseTable
from pathgen.styles.style import Match

Replayed = tuple[list[Motion], Outline]


def plan(outline: Outline, table: PhraseTable) -> Legs | None:
    """Return the legs of motions that fit the route, or None if the table's numbers give none."""
    moves = moves_along(outline, Numbers(_steps(table.turns), _steps(table.moves)))
    turns = (motion.degrees for motion in moves.motions) if moves else ()
    if not all(any(turn.covers.fits(made) for turn in table.turns) for made in turns if made):
        return None  # It has no phrase for a turn the long way round.
    return moves and tuple(_leg(motion, table) for motion in moves.motions)


def match(parsed: ParsedLegs, motions: list[Motion], outline: Outline) -> Match:
    """Judge a text's numbers by the poses that were logged."""
    fit = replay(motions, outline.driven)
    if fit.fits and parsed.stops:
        return Match("true", parsed.route)
    leg = len(motions) if fit.motion is None else fit.motion
    problem = f"{parsed.quoted(leg)}, but {fit.problem or 'a text ends with a stop'}"
    return Match("untrue", parsed.route, leg, f"{problem}. `pathgen describe` words it anew")


def _steps(phrases: tuple[Phrase, ...]) -> list[float]:
    """Return the steps that all the plain phrases can take, coarsest first."""
    stepped = [phrase for phrase in phrases if phrase.step and not phrase.detail]
    finest = max(phrase.step or 0 for phrase in stepped)
    coarser = {step for phrase in stepped for step in phrase.rounder if step > finest}
    return sorted({finest, *coarser}, reverse=True)


def _leg(motion: Motion, table: PhraseTable) -> Leg:
    degrees, way = round(motion.degrees, 6), way_of(motion)
    metres = round(abs(motion.metres or motion.rise), 6)
    table.check_says(way)
    move = next(move for move in table.moves if move.covers.fits(way, metres))
    turn = next((turn for turn in table.turns if degrees and turn.covers.fits(degrees)), None)
    return Leg(_nearest(turn, abs(degrees)) if turn else NO_TURN, _nearest(move, metres))


def _nearest(phrase: Phrase[Meaning], size: float) -> Meaning:
    return phrase.meaning(int(phrase.counts(np.array([size]))[0]))
