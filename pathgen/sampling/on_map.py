"""Sampling on an occupancy map. It only makes trajectories, which are worded as any others are."""

import hashlib
import math
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import Any

import numpy as np
from msgspec.structs import replace

from pathgen import parallel, seeding
from pathgen.datasets.episode import episode_along
from pathgen.datasets.grouping import ScanGroup, walks_along
from pathgen.datasets.provenance import Provenance
from pathgen.errors import PathgenError
from pathgen.routes.map_routes import Planner
from pathgen.routes.shortest import PathRules
from pathgen.routes.trajectory import Trajectory
from pathgen.sampling.describe import reworded
from pathgen.sampling.draw import Draw
from pathgen.sampling.wording import Chunk, Tasks, Wording
from pathgen.world.data import Data
from pathgen.world.geometry import Floats
from pathgen.world.occupancy import OccupancyMap

RADIUS_METRES = 0.2
# A map has no edges, so each of the fewest counts as this many metres, and each of the most as
# that.
SHORT_EDGE_METRES, LONG_EDGE_METRES = 1.0, 2.5
ROUTES_A_START = 8  # One search serves them all.
CHUNK = 256


def on_map(
    occupancy: OccupancyMap,
    data: Data,
    radius: float,
    rules: PathRules,
    wording: Wording,
    draw: Draw,
) -> tuple[Tasks, dict[str, Any]]:
    """Return the work to do, and what the .meta.json says of it."""
    if not 0.01 <= radius <= 10:
        raise PathgenError(f"`radius=` is {radius}. Give 0.01 to 10 metres.")
    if draw.n == "all":
        raise PathgenError("A map has no end of routes. Give `n=` a number.")
    planner, total = Planner(occupancy, radius), draw.n
    shortest = max(rules.min_distance, rules.min_edges * SHORT_EDGE_METRES)
    lengths = shortest, max(rules.max_edges * LONG_EDGE_METRES, 1.5 * rules.min_distance)
    first, end = (total * part // draw.shard[1] for part in (draw.shard[0] - 1, draw.shard[0]))

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        routes = enumerate(_routes(planner, lengths, total, draw.seed), start=draw.first_id)
        for chunk in parallel.batched(islice(routes, first, end), CHUNK):
            yield partial(_word, chunk, occupancy.name, data, wording, draw.seed)

    digest = hashlib.sha256(np.packbits(occupancy.free).tobytes())
    digest.update(repr((occupancy.origin, occupancy.cell)).encode())
    provenance = replace(
        Provenance.of_style(wording.style, data, ()), data_sha256=digest.hexdigest()
    )
    return tasks, {
        **provenance.to_meta(),
        "radius": radius,
        "metres": lengths,
        "quota": end - first,
    }


def _routes(
    planner: Planner, lengths: tuple[float, float], total: int, seed: int
) -> Iterator[Floats]:
    """Yield distinct routes: a few from each start in a random order, and then a few more."""
    keys = seeding.mix(
        planner.ends.astype(np.uint64), seeding.key_of(int(seed), planner.map.name) >> 1
    )
    each, made = max(ROUTES_A_START, math.ceil(total / max(len(keys), 1))), 0
    for lap in count():
        has_more = False
        for at in np.argsort(keys).tolist():
            costs, before = planner.tree_from(planner.ends[at], lengths[1])
            goals = np.flatnonzero(
                np.isfinite(costs[planner.ends]) & (costs[planner.ends] >= lengths[0])
            )
            goals = goals[np.argsort(seeding.mix(keys[goals], keys[at]))]
            has_more |= len(goals) > (lap + 1) * each
            for goal in planner.ends[goals[lap * each :][:each]].tolist():
                route = planner.route_to(goal, before)
                if lengths[0] <= np.hypot(*np.diff(route[:, :2], axis=0).T).sum() <= lengths[1]:
                    made += 1
                    yield route
        if not has_more:
            raise PathgenError(
                f"`n=` is {total}, but map {planner.map.name} holds only {made:,} routes of "
                f"{lengths[0]:g} to {lengths[1]:g} m. Ask for fewer, or lower `min_edges=` or "
                "`radius=`."
            )


def _word(
    routes: list[tuple[int, Floats]], name: str, data: Data, wording: Wording, seed: int
) -> Iterator[Chunk]:
    trajectories = [Trajectory.checked(route, None, scale=1) for _, route in routes]
    episodes = [
        episode_along(own, path_id, name)
        for own, (path_id, _) in zip(trajectories, routes, strict=True)
    ]
    for episode, (_, route) in zip(episodes, routes, strict=True):
        episode.distance = round(float(np.hypot(*np.diff(route[:, :2], axis=0).T).sum()), 2)
    walks = walks_along(trajectories, name, data)
    return reworded([ScanGroup(episodes, list(range(len(episodes))), walks)], wording, seed)
