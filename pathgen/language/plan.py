"""From walks to Routes: each measured stretch gets the constraints that a style can say."""

from collections.abc import Callable

import numpy as np

from pathgen.language.route import NO_TURN, Leg, Routes
from pathgen.language.style import Meaning, Phrase, Style
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.walks import Walks

_UNSAID = Phrase("no turn", NO_TURN, say=())


def plan(walks: Walks, style: Style, detail: int = 0) -> Routes:
    """The Route of each walk, in the style's finest phrases up to `detail`."""
    angle, slope, length, _, sizes = walks.stretches
    turns, turn_codes = _meanings(
        (_UNSAID, *style.turns), detail, np.abs(angle), lambda turn: turn.fits(angle)
    )
    moves, move_codes = _meanings(
        style.moves, detail, length, lambda move: move.fits(slope, length)
    )
    pairs, codes = np.unique(turn_codes * len(moves) + move_codes, return_inverse=True)
    legs = [Leg(turns[pair // len(moves)], moves[pair % len(moves)]) for pair in pairs.tolist()]
    return Routes(legs, codes, sizes)


def _meanings(
    phrases: tuple[Phrase[Meaning], ...],
    detail: int,
    sizes: Floats,
    fits: Callable[[Meaning], Bools],
) -> tuple[list[Meaning], Ints]:
    """The distinct meanings, and each stretch's index into them."""
    codes = np.zeros(len(sizes), dtype=np.intp)
    for index, phrase in sorted(enumerate(phrases), key=lambda entry: entry[1].detail):
        if phrase.detail <= detail:
            fitting = fits(phrase.covers)
            codes[fitting] = phrase.counts(sizes[fitting]) * len(phrases) + index
    distinct, codes = np.unique(codes, return_inverse=True)
    said = (divmod(code, len(phrases)) for code in distinct.tolist())
    return [phrases[index].meaning(count) for count, index in said], codes
