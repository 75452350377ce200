"""From walks to Routes: each measured stretch gets the constraints that a style can say."""

from collections.abc import Callable

import numpy as np

from pathgen.language.route import ANY_VEER, NO_TURN, Leg, Routes
from pathgen.language.style import Meaning, Phrase, Style
from pathgen.world.geometry import Bools, Floats, Ints
from pathgen.world.walks import Walks

_NO_TURN = Phrase("no turn", NO_TURN, say=())
_ANY_VEER = Phrase("any veer", ANY_VEER, say=())


def plan(walks: Walks, style: Style, detail: int = 0) -> Routes:
    """The Route of each walk, in the style's finest phrases up to `detail`."""
    angle, slope, length, veer, _, sizes = walks.stretches
    turns, turn_codes = _meanings(
        (_NO_TURN, *style.turns), detail, np.abs(angle), lambda it: it.fits(angle)
    )
    moves, move_codes = _meanings(style.moves, detail, length, lambda it: it.fits(slope, length))
    veers, veer_codes = [ANY_VEER], np.zeros_like(move_codes)
    if detail:
        veers, veer_codes = _meanings(
            (_ANY_VEER, *style.veers), detail, np.abs(veer), lambda it: it.fits(veer)
        )
    shape = len(turns), len(moves), len(veers)
    flat = np.ravel_multi_index((turn_codes, move_codes, veer_codes), shape)
    distinct, codes = np.unique(flat, return_inverse=True)
    parts = np.transpose(np.unravel_index(distinct, shape)).tolist()
    return Routes([Leg(turns[a], moves[b], veers[c]) for a, b, c in parts], codes, sizes)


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
