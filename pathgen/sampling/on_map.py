"""Sampling on an occupancy map. It only makes trajectories, which are worded as any others are."""

import dataclasses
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
from pathgen.routes.ground import ENDS_APART_METRES
from pathgen.routes.map_routes import Plan, Planner
from pathgen.routes.shortest import PathRules
from pathgen.routes.trajectory import Trajectory
from pathgen.sampling.describe import reworded
from pathgen.sampling.env import Exclude
from pathgen.sampling.pool import Draw
from pathgen.sampling.wording import Wording
from pathgen.styles.style import Style
from pathgen.world.data import Data
from pathgen.world.geometry import ActionSize, Floats, track_of, turn_between
from pathgen.world.occupancy import OccupancyMap

# A map has no edges. These are the metres that `min_edges` and `max_edges` each stand for.
SHORT_EDGE_METRES, LONG_EDGE_METRES = 1.0, 2.5
ROUTES_A_GOAL = 8  # One search serves them all.
EXACT_DEGREES, EXACT_METRES = 0.05, 0.005
CHUNK = 256

# The row and column of the square in which a route starts, then those of its goal's.
Ends = tuple[int, ...]


def sample_on_map(
    run: Run,
    radius: float,
    actions: ActionSize,
    exclude: Exclude,
    rules: PathRules,
    wording: Wording,
    draw: Draw,
) -> Dataset:
    """Return routes on the run's map, which are planned and worded as they are read."""
    if draw.n == "all":
        raise PathgenError("A map has no end of routes. Give `n=` a number.")
    data, occupancy, total, (shard, shards) = run.data, run.data.map, draw.n, draw.shard
    assert occupancy
    planner, excluded = Planner(occupancy, radius, actions), excluded_ends(occupancy, exclude)
    shortest, longest = lengths_of(rules)
    first, end = total * (shard - 1) // shards, total * shard // shards

    def numbered_routes() -> Iterator[tuple[int, Trajectory]]:
        left_out: Counter[str] = Counter()
        made = 0
        for ends, route in _routes(planner, shortest, longest, total, draw.seed):
            if reason := excluded.get(ends):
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
            yield partial(word_trajectories, routes, occupancy.name, data, wording, draw.seed)

    run.provenance = provenance_on(occupancy, wording.style, data)
    run.finish(
        radius=radius, **dataclasses.asdict(actions), metres=(shortest, longest), quota=end - first
    )
    return run.generate(occupancy.name, tasks)


def lengths_of(rules: PathRules) -> tuple[float, float]:
    """Return the least and the most metres of a route that has no edges."""
    shortest = max(rules.min_distance, rules.min_edges * SHORT_EDGE_METRES)
    return shortest, max(rules.max_edges * LONG_EDGE_METRES, 1.5 * rules.min_distance)


def provenance_on(occupancy: OccupancyMap, style: Style, data: Data) -> Provenance:
    digest = hashlib.sha256(np.packbits(occupancy.free).tobytes())
    digest.update(repr((occupancy.origin, occupancy.cell)).encode())
    return replace(Provenance.of_style(style, data, ()), data_sha256=digest.hexdigest())


def excluded_ends(occupancy: OccupancyMap, exclude: Exclude) -> dict[Ends, str]:
    """Return the ends of the excluded routes, each with its reason."""
    forwards: set[Ends] = set()
    for dataset in exclude.datasets:
        tracks = dataset.reread(doubts_text=False).positions_in(occupancy.name)
        found = {ends_on(occupancy, positions) for positions in tracks}
        forwards |= found
        if not found:
            warn(
                f"`exclude=` {dataset.name} has no route on map {occupancy.name}, so it excludes "
                "nothing."
            )
    backwards = [ends[2:] + ends[:2] for ends in forwards] if exclude.reversed else []
    return dict.fromkeys(backwards, "reversed") | dict.fromkeys(forwards, "excluded")


def ends_on(occupancy: OccupancyMap, positions: Floats) -> Ends:
    """All routes go nearly the shortest way, so on a map a route is known by its ends."""
    places = track_of(positions[[0, -1]])
    squares = np.transpose(occupancy.cells_of(places)) * (occupancy.resolution / ENDS_APART_METRES)
    return tuple(np.rint(squares).astype(int).ravel().tolist())


def _routes(
    planner: Planner, shortest: float, longest: float, total: int, seed: int
) -> Iterator[tuple[Ends, Trajectory]]:
    """Yield routes with distinct ends, whose events are just what was planned."""
    seen: set[Ends] = set()
    first_turns = [0, *planner.turns, *([180] if 180 % planner.actions.turn == 0 else [])]
    for plan, key in _plans(planner, shortest, longest, total, seed):
        positions = plan.positions(planner.actions.stride)
        ends = ends_on(planner.map, positions)
        if ends in seen or not shortest <= plan.metres.sum() <= longest:
            continue
        facing = plan.bearings[0] - first_turns[key % len(first_turns)]
        route = Trajectory.checked(positions, round(math.radians(facing % 360), 6), scale=1)
        if _is_read_as_planned(route, plan):
            seen.add(ends)
            yield ends, route


def _plans(
    planner: Planner, shortest: float, longest: float, total: int, seed: int
) -> Iterator[tuple[Plan, int]]:
    """Try every pair of ends once: a few for each goal in a random order, and then a few more.

    Yield each plan with its pair's key.
    """
    salt = seeding.key_of(int(seed), planner.map.name) >> 1
    keys = seeding.mix(planner.ends.astype(np.uint64), salt)
    each = max(ROUTES_A_GOAL, math.ceil(total / max(len(keys), 1)))
    for lap in count():
        has_more = False
        for goal in np.argsort(keys).tolist():
            to_go, onward = planner.tree_to(planner.ends[goal], longest)
            metres = to_go[planner.ends]
            starts = np.flatnonzero(np.isfinite(metres) & (metres >= shortest))
            pair_keys = seeding.mix(keys[starts], keys[goal])
            has_more |= len(starts) > (lap + 1) * each
            for at in np.argsort(pair_keys)[lap * each :][:each].tolist():
                if plan := planner.plan(planner.ends[starts[at]], to_go, onward):
                    yield plan, int(pair_keys[at])
        if not has_more:
            return


def _is_read_as_planned(route: Trajectory, plan: Plan) -> bool:
    legs = route.outline.legs
    if len(legs) != len(plan.metres):
        return False
    bearings = math.degrees(route.heading) + np.cumsum([leg.degrees for leg in legs])
    askew, short = turn_between(bearings, plan.bearings), plan.metres - [leg.metres for leg in legs]
    return abs(askew).max() < EXACT_DEGREES and abs(short).max() < EXACT_METRES


def word_trajectories(
    routes: list[tuple[int, Trajectory]], name: str, data: Data, wording: Wording, seed: int
) -> Iterator[Chunk]:
    return reworded([group_of(routes, name, data)], wording, seed)


def group_of(routes: list[tuple[int, Trajectory]], name: str, data: Data) -> ScanGroup:
    """Return numbered routes on the map or in the house of this name, as episodes with no words."""
    episodes, outlines = [], []
    for path_id, route in routes:
        if route.headings is None:  # It was outlined with no map, which would burden each task.
            driven = dataclasses.replace(route.outline.driven, map=data.map)
            outlines.append(dataclasses.replace(route.outline, driven=driven))
        else:
            outlines.append(route.outline_on(data.map))
        episodes.append(episode_along(route, path_id, name))
        episodes[-1].distance = round(sum(leg.metres for leg in outlines[-1].legs), 2)
    return ScanGroup(episodes, list(range(len(routes))), routes_along(outlines, name, data))
