"""The simulator's 36 views: twelve headings in each of three rows, from looking down to up."""

import numpy as np
from numpy.typing import ArrayLike

from pathgen.routes.walks import Walks
from pathgen.world.geometry import HEADING_STEP_DEGREES, HEADINGS, Floats, Ints, start_facing
from pathgen.world.scan import Scan

ROW_DEGREES = 30.0
VIEWS = 3 * HEADINGS


def edge_angles(scan: Scan, edges: Ints | slice = slice(None)) -> Floats:
    """Each edge's bearing and elevation in degrees. The simulator gives even the shortest one."""
    dx, dy, dz = (scan.positions[scan.edge_end[edges]] - scan.positions[scan.edge_start[edges]]).T
    return np.degrees(np.stack([np.arctan2(dx, dy), np.arctan2(dz, np.hypot(dx, dy))], axis=1))


def step_angles(walks: Walks) -> Floats:
    return edge_angles(walks.scan, walks.step_edge)


def nearest_view(bearing: ArrayLike, elevation: ArrayLike) -> Ints:
    column = start_facing(np.radians(bearing)) // HEADING_STEP_DEGREES
    row = np.clip(np.round(np.divide(elevation, ROW_DEGREES)), -1, 1) + 1
    return (row * HEADINGS + column).astype(np.intp)
