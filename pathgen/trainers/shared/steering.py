"""A path as the small moves of an agent in a continuous simulator."""

import math
from itertools import pairwise

import numpy as np

from pathgen.world.geometry import ACTION_DEGREES, ACTION_METRES, Floats, turn_between

STOP, FORWARD, LEFT, RIGHT = range(4)
# It heads for the point this far along the edge. Nearer, it zigzags; further, it strays.
AIM_METRES = 1.0


def steer(points: Floats, facing: float) -> tuple[list[int], Floats]:
    """The actions that follow the line through `points`, and the start and each place reached.

    The places are those to which the actions really lead. Their heights are the edge's.
    """
    corners = points.tolist()
    x, y, _ = corners[0]
    actions, places = [], [corners[0]]
    for (x0, y0, z0), (x1, y1, z1) in pairwise(corners):
        length = math.hypot(x1 - x0, y1 - y0)
        if not length:
            continue
        ux, uy = (x1 - x0) / length, (y1 - y0) / length
        along = (x - x0) * ux + (y - y0) * uy
        while length - along > ACTION_METRES / 2:
            aim = along + AIM_METRES
            bearing = math.degrees(math.atan2(x0 + aim * ux - x, y0 + aim * uy - y))
            # Rounded twice, so that platforms whose sines differ break a tie alike.
            turns = round(round(turn_between(facing, bearing) / ACTION_DEGREES, 6))
            facing += turns * ACTION_DEGREES
            actions += [RIGHT if turns > 0 else LEFT] * abs(turns) + [FORWARD]
            x += ACTION_METRES * math.sin(math.radians(facing))
            y += ACTION_METRES * math.cos(math.radians(facing))
            along = (x - x0) * ux + (y - y0) * uy
            places.append([x, y, z0 + (z1 - z0) * min(max(along / length, 0), 1)])
    return [*actions, STOP], np.array(places)
