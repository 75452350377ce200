"""Sampling on an occupancy map. It only makes trajectories, which are worded as any others are."""

import hashlib
import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count, islice

import numpy as np
from msgspec.structs import replace

from pathgen import parallel, seeding
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import episode_along
from pathgen.datasets.grouping import ScanGroup, routes_along
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.runner import Chunk, Run
from pathgen.errors import PathgenError, warn
from pathgen.routes.map_routes import Planner
from pathgen.routes.shortest import PathRules
from pathgen.routes.trajectory import Trajectory
from pathgen.sampling.describe import reworded
from pathgen.sampling.env import Exclude
from pathgen.sampling.pool import Draw
from pathgen.sampling.wording import Wording
from pathgen.world.data import Data
from pathgen.world.geometry import Floats
from pathgen.world.occupancy import OccupancyMap

RADIUS_METRES = 0.2
# A map has no edges. These are the metres that `min_edges` and `max_edges` each stand for.
SHORT_EDGE_METRES, LONG_EDGE_METRES = 1.0, 2.5
ROUTES_A_START = 8  # One search serves them all.
CHUNK = 256

# The row and column of a route's start, then those of its goal.
Ends = tuple[int, ...]


def sample_on_map(
    run: Run, radius: float, exclude: Exclude, rules: PathRules, wording: Wording, draw: Draw
) -> Dataset:
    """Return routes on the run's map, which are planned and worded as they are read."""
    if not 0.01 <= radius <= 10:
        raise PathgenError(f"`radius=` is {radius}. Give 0.01 to 10 metres.")
    if draw.n == "all":
        raise PathgenError("A map has no end of routes. Give `n=` a number.")
    data, occupancy, total, (shard, shards) = run.data, run.data.map, draw.n, draw.shard
    assert occupancy
    planner, excluded = Planner(occupancy, radius), _excluded_ends(occupancy, exclude)
    shortest = max(rules.min_distance, rules.min_edges * SHORT_EDGE_METRES)
    longest = max(rules.max_edges * LONG_EDGE_METRES, 1.5 * rules.min_distance)
    first, end = total * (shard - 1) // shards, total * shard // shards

    def numbered_routes() -> Iterator[tuple[int, Floats]]:
        left_out: Counter[str] = Counter()
        made = 0
        for route in _routes(planner, shortest, longest, total, draw.seed):
            if excluded and (reason := excluded.get(_ends_of(occupancy, route))):
                left_out[reason] += 1
                run.meta["left_out_of_pool"] = dict(sorted(left_out.items()))
                continue
            yield draw.first_id + made, route
            made += 1
        besides = f", besides {left_out.total():,} that are excluded" if left_out else ""
        raise PathgenError(
            f"`n=` is {total}, but map {occupancy.name} holds only {made:,} routes of "
            f"{shortest:g} to {longest:g} m{besides}. Ask for fewer, or lower `min_edges=` or "
            "`radius=`."
        )

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        for routes in parallel.batched(islice(numbered_routes(), first, end), CHUNK):
            yield partial(_word, routes, occupancy.name, data, wording, draw.seed)

    digest = hashlib.sha256(np.packbits(occupancy.free).tobytes())
    digest.update(repr((occupancy.origin, occupancy.cell)).encode())
    provenance = Provenance.of_style(wording.style, data, ())
    run.provenance = replace(provenance, data_sha256=digest.hexdigest())
    run.finish(radius=radius, metres=(shortest, longest), quota=end - first)
    return run.generate(occupancy.name, tasks)


def _excluded_ends(occupancy: OccupancyMap, exclude: Exclude) -> dict[Ends, str]:
    """Return the ends of the excluded routes, each with its reason.

    The planner has one way between two cells, so on a map a route is known by its ends.
    """
    forwards: set[Ends] = set()
    for dataset in exclude.datasets:
        tracks = dataset.reread(doubts_text=False).positions_in(occupancy.name)
        found = {_ends_of(occupancy, positions) for positions in tracks}
        forwards |= found
        if not found:
            warn(
                f"`exclude=` {dataset.name} has no route on map {occupancy.name}, so it excludes "
                "nothing."
            )
    backwards = [ends[2:] + ends[:2] for ends in forwards] if exclude.reversed else []
    return dict.fromkeys(backwards, "reversed") | dict.fromkeys(forwards, "excluded")


def _ends_of(occupancy: OccupancyMap, route: Floats) -> Ends:
    rows, columns = occupancy.cells_of(route[[0, -1], 0] + 1j * route[[0, -1], 1])
    return int(rows[0]), int(columns[0]), int(rows[1]), int(columns[1])


def _routes(
    planner: Planner, shortest: float, longest: float, total: int, seed: int
) -> Iterator[Floats]:
    """Yield every route once: a few from each start in a random order, and then a few more."""
    salt = seeding.key_of(int(seed), planner.map.name) >> 1
    keys = seeding.mix(planner.ends.astype(np.uint64), salt)
    each = max(ROUTES_A_START, math.ceil(total / max(len(keys), 1)))
    for lap in count():
        has_more = False
        for at in np.argsort(keys).tolist():
            costs, before = planner.tree_from(planner.ends[at], longest)
            costs = costs[planner.ends]
            goals = np.flatnonzero(np.isfinite(costs) & (costs >= shortest))
            goals = goals[np.argsort(seeding.mix(keys[goals], keys[at]))]
            has_more |= len(goals) > (lap + 1) * each
            for goal in planner.ends[goals[lap * each :][:each]].tolist():
                route = planner.route_to(goal, before)
                if shortest <= _metres(route) <= longest:
                    yield route
        if not has_more:
            return


def _metres(route: Floats) -> float:
    return float(np.hypot(*np.diff(route[:, :2], axis=0).T).sum())


def _word(
    routes: list[tuple[int, Floats]], name: str, data: Data, wording: Wording, seed: int
) -> Iterator[Chunk]:
    trajectories, episodes = [], []
    for path_id, route in routes:
        trajectories.append(Trajectory.checked(route, None, scale=1))
        episodes.append(episode_along(trajectories[-1], path_id, name))
        episodes[-1].distance = round(_metres(route), 2)
    group = ScanGroup(
        episodes,
        list(range(len(routes))),
        routes_along([route.outline for route in trajectories], name, data),
    )
    return reworded([group], wording, seed)
