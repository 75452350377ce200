"""A graph's units and up axis: converting those that are given, refusing those that look wrong."""

import numpy as np

from pathgen.errors import PathgenError
from pathgen.world.geometry import CAMERA_ONLY_STAIRS_METRES, from_habitat, to_habitat
from pathgen.world.scan import Scan

METRES_IN = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UP_AXES = "z", "y"
HOUSE_LINK_METRES = 2.0
USUAL_LINK_METRES = 0.02, 6.0
CITY_VIEWPOINTS, LONGEST_STREET_METRES = 1000, 500  # No house has so many viewpoints.
MOST_STEEP_SHARE = 0.15
# Fewer links may be one long hall, or one ladder, so they are given more room.
FEWEST_LINKS, LONGEST_HALL_METRES, HIGHEST_STEP_METRES = 5, 30.0, 1.0


def converted(scan: Scan, units: str | None, up: str | None, read_as_up: str) -> Scan:
    """In metres with z up. The scan was read as if in metres, with the axis `read_as_up` up."""
    scale, positions = METRES_IN[units or "m"], scan.positions
    if up not in (None, read_as_up):
        positions = (from_habitat if up == "y" else to_habitat)(positions)
    elif scale == 1:
        return scan
    links = np.column_stack([scan.edge_start, scan.edge_end])
    heights = None if scan.heights is None else scan.heights * scale
    moved = Scan(scan.name, scan.viewpoints, positions * scale, links, heights, scan.rooms)
    moved.not_included, moved.is_matterport = scan.not_included, scan.is_matterport
    return moved


def check_units(scan: Scan) -> None:
    if not len(scan.edge_length):
        return
    median = float(np.median(scan.edge_length))
    shortest, longest = USUAL_LINK_METRES
    if _is_small(scan):
        shortest, longest = 0, LONGEST_HALL_METRES
    elif len(scan) >= CITY_VIEWPOINTS:
        longest = LONGEST_STREET_METRES
    if shortest <= median <= longest:
        return
    remedy = "Convert its positions to metres"
    if median > longest:
        others = ("cm", "mm", "in", "ft")
        likely = min(others, key=lambda it: abs(np.log(median * METRES_IN[it] / HOUSE_LINK_METRES)))
        remedy = f"They may be in {likely}: if so, give `units={likely}`"
    raise PathgenError(
        f"The units of scan {scan.name} look wrong: its median link is {median:,.4g} long, where a "
        f"house's is about 2 m. {remedy}. If they are metres, give `units=m`."
    )


def check_up(scan: Scan, read_as_up: str) -> None:
    if not len(scan.edge_length):
        return
    offsets = scan.positions[scan.edge_end] - scan.positions[scan.edge_start]
    # For each link and axis, whether the link would be steeper than 45° if that axis were up.
    is_steep = 2 * offsets**2 > (scan.edge_length**2 + 1e-6)[:, None]
    # A lone low step of a staircase is steep too, on a fine graph.
    climbs = is_steep[:, 2] & (offsets[:, 2] > 0)
    is_lone = ~np.isin(scan.edge_end, scan.edge_start[climbs])
    is_lone &= ~np.isin(scan.edge_start, scan.edge_end[climbs])
    steps = (climbs & is_lone & (offsets[:, 2] <= CAMERA_ONLY_STAIRS_METRES)).mean()
    steep = is_steep.mean(axis=0) - [0, 0, 2 * steps]  # Each link is an edge in both directions.
    if _is_small(scan) and (
        steep[1] or not (offsets[is_steep[:, 2], 2] > HIGHEST_STEP_METRES).any()
    ):
        return
    if steep[2] > max(MOST_STEEP_SHARE, 2 * steep.min()):
        (other,) = set(UP_AXES) - {read_as_up}
        remedy = f"It may have {other} up: if so, give `up={other}`"
        if steep[0] < steep[1]:
            remedy = "It may have x up: if so, turn its positions"
        raise PathgenError(
            f"The up axis of scan {scan.name} looks wrong: {steep[2]:.0%} of its links are steeper "
            f"than 45°. {remedy}. If {read_as_up} is up, give `up={read_as_up}`."
        )


def _is_small(scan: Scan) -> bool:
    return len(scan.edge_length) < 2 * FEWEST_LINKS
