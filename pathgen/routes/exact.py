"""The motions of a route whose every step is a turn on the spot or a straight move.

Routes of whole actions are such. Their numbers need no search, and their log shows the side of any
turn, however wide.
"""

from collections.abc import Iterable
from itertools import groupby

import numpy as np

from pathgen.routes.moves import Numbers
from pathgen.routes.outline import Outline
from pathgen.routes.replay import Motion, replay
from pathgen.world.geometry import turn_between

# What rounding may do to a pose that was written to a file.
STILL_METRES, STILL_DEGREES = 0.002, 0.05
# Anything smaller is a controller's jitter, which nobody would say.
LEAST_METRES, LEAST_DEGREES = 0.05, 1


def exact_motions(outline: Outline, numbers: Numbers) -> list[Motion] | None:
    """Return them to the finest of the `numbers`, or None unless the route is such and they fit."""
    driven = outline.driven
    if driven.headings is None:
        return None
    east, north, up = np.diff(driven.positions, axis=0).T
    sines, cosines = np.sin(driven.headings[:-1]), np.cos(driven.headings[:-1])
    ahead, aside = east * sines + north * cosines, east * cosines - north * sines
    turned = turn_between(np.zeros(1), np.degrees(np.diff(driven.headings)))
    turns, moves = abs(turned) > STILL_DEGREES, abs(ahead) > STILL_METRES
    # A half turn in one step does not show its side.
    if (turns & moves | (abs(aside) > STILL_METRES) | (abs(turned) > 180 - LEAST_DEGREES)).any():
        return None
    stairs = np.zeros(len(ahead), dtype=np.intp)
    for climb in outline.climbs:
        stairs[climb.first : climb.last] = climb.is_stairs * np.sign(climb.metres)
    rises = ~moves & ~turns & (abs(up) > STILL_METRES) & (stairs == 0)
    steps = np.column_stack([turned * turns, ahead * moves, up * rises, stairs * moves])
    motions: list[Motion] = []
    for signs, run in groupby(steps[steps.any(axis=1)].tolist(), lambda step: tuple(np.sign(step))):
        degrees, metres, rise, _ = np.sum(list(run), axis=0).tolist()
        if abs(degrees) < LEAST_DEGREES and abs(metres + rise) < LEAST_METRES:
            return None
        metres, rise = (_rounded(length, numbers.metres[-1]) for length in (metres, rise))
        motions.append(Motion(_rounded(degrees, numbers.degrees[-1]), metres, rise, int(signs[3])))
    motions = [motion for motion, _ in joined(motions)]
    return motions if motions and replay(motions, driven).fits else None


def joined(motions: Iterable[Motion]) -> list[tuple[Motion, int]]:
    """Join each move to its turn, or to the like move that it goes on from. With each motion that
    results, return how many of those given have been done."""
    found: list[tuple[Motion, int]] = []
    for done, motion in enumerate(motions, 1):
        last = found[-1][0] if found and not motion.degrees else None
        if last and not (last.metres or last.rise):
            found[-1] = motion._replace(degrees=last.degrees), done
        elif last and last.metres * motion.metres > 0 and last.stairs == motion.stairs:
            found[-1] = last._replace(metres=round(last.metres + motion.metres, 6)), done
        elif any(motion):
            found.append((motion, done))
    return found


def _rounded(value: float, step: float) -> float:
    return round(round(value / step) * step, 6) + 0.0
