"""The routes of the preset `motion`: drives of whole actions, on a map or along graphs."""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby

import numpy as np

from pathgen import parallel, seeding
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.provenance import Checksum, Provenance
from pathgen.datasets.runner import Chunk, Run
from pathgen.errors import PathgenError
from pathgen.routes.drives import Drive, draw_drives
from pathgen.routes.ground import ENDS_APART_METRES, GraphGround, Ground, MapGround
from pathgen.routes.shortest import Exclusions, PathRules
from pathgen.sampling.describe import reworded
from pathgen.sampling.env import Env, Exclude
from pathgen.sampling.on_map import (
    CHUNK,
    Ends,
    ends_on,
    excluded_ends,
    group_of,
    lengths_of,
    provenance_on,
)
from pathgen.sampling.pool import Draw
from pathgen.sampling.wording import Wording
from pathgen.styles.metric.prose.style import ProseStyle
from pathgen.styles.style import Style
from pathgen.world.data import Data
from pathgen.world.geometry import ActionSize, Floats, Ints
from pathgen.world.matching import evenly_spaced
from pathgen.world.scan import Scan

LEAST_APART_METRES = 1.0  # A robot that stands still should not reach the goal.
USUAL_METRES = 8.0  # Where routes must be longer than this, their moves are longer too.
FEWEST_DRAWS, MOST_DRAWS = 100, 20_000  # At once.
# If so many draws give under this share of new routes, there are taken to be no more.
DRY_DRAWS, DRY_SHARE = 3000, 0.002


class Site:
    """One map or house, with the routes that must not come out of it."""

    def __init__(self, ground: Ground, excluded: dict[Ends, str], seed: int) -> None:
        self.ground, self.excluded = ground, excluded
        self.keys = np.array(
            [seeding.key_of(int(seed), ground.name, at) for at in ground.starts.round(3).tolist()],
            dtype=np.uint64,
        )

    def ends_of(self, positions: Floats) -> Ends:
        assert isinstance(self.ground, MapGround)
        return ends_on(self.ground.map, positions)

    def held_out(self, halts: Floats) -> str | None:
        """Return why the route with these corners must not come out, if it must not."""
        return None


class _House(Site):
    """What is said of a graph's paths holds for a drive by the viewpoints nearest to it."""

    def __init__(self, scan: Scan, paths: Exclusions, excluded: dict[Ends, str], seed: int) -> None:
        super().__init__(GraphGround(scan), excluded, seed)
        self._positions, self._paths = scan.positions, paths
        self._reasons = {
            ends: reason
            for reason, walks in reversed(paths.walks)
            for ends in zip(walks.starts.tolist(), walks.goals.tolist(), strict=True)
        }

    def ends_of(self, positions: Floats) -> Ends:
        return _ends_in_house(positions)

    def held_out(self, halts: Floats) -> str | None:
        paths, (start, goal) = self._paths, self._nearest(halts[[0, -1]]).tolist()
        if reason := self._reasons.get((start, goal)):
            return reason
        if paths.reserved is not None and paths.reserved[[start, goal]].any() != paths.is_val_seen:
            return "reserved_for_train" if paths.is_val_seen else "reserved_for_val_seen"
        if paths.held_out:
            passed = set(self._nearest(evenly_spaced(halts, 0.25)).tolist())
            if any(path[0] in passed and path[-1] in passed for path in paths.held_out):
                return "holds_val_seen"
        return None

    def _nearest(self, points: Floats) -> Ints:
        return ((points[:, None] - self._positions) ** 2).sum(axis=2).argmin(axis=1)


def sample_drives(
    run: Run,
    houses: Env | None,
    radius: float,
    actions: ActionSize,
    exclude: Exclude,
    rules: PathRules,
    wording: Wording,
    draw: Draw,
) -> Dataset:
    """Return drives in the `houses`, or else on the run's map. They are worded as they are read."""
    if draw.n == "all":
        raise PathgenError("`preset=motion` has no end of routes. Give `n=` a number.")
    if rules.mid_room != 1:
        raise PathgenError("`mid_room=` is for shortest paths, and not `preset=motion`. Drop it.")
    data, (shard, shards), lengths = run.data, draw.shard, lengths_of(rules)
    name, sites = sites_of(run, houses, radius, actions, exclude, wording.style, draw.seed)
    left_out: Counter[str] = Counter()
    drives = _drives(sites, draw.n, lengths, actions, left_out)
    if len(drives) < draw.n:
        raise PathgenError(
            f"`n=` is {draw.n}, but only {len(drives):,} routes of {lengths[0]:g} to "
            f"{lengths[1]:g} m were found in {name}. Ask for fewer, or widen `min_edges=` and "
            "`max_edges=`."
        )
    first, end = draw.n * (shard - 1) // shards, draw.n * shard // shards

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        for scan, places in groupby(range(first, end), lambda at: drives[at][0]):
            numbered = ((draw.first_id + at, drives[at][1]) for at in places)
            for some in parallel.batched(numbered, CHUNK):
                yield partial(_word, some, actions, scan, data, wording, draw.seed)

    run.finish(
        **dataclasses.asdict(actions),
        metres=lengths,
        quota=end - first,
        left_out_of_pool=dict(sorted(left_out.items())),
    )
    return run.generate(name, tasks)


def sites_of(
    run: Run,
    houses: Env | None,
    radius: float,
    actions: ActionSize,
    exclude: Exclude,
    style: Style,
    seed: int,
) -> tuple[str, list[Site]]:
    """Return the `houses`, or else the run's map, with their name. The run gets its provenance."""
    if isinstance(style, ProseStyle):
        style.check_says(actions)
    data = run.data
    if houses:
        scans = list(map(data.scan, houses.scans))
        name, sites = houses.name, list(_houses(houses, scans, exclude, seed))
        run.provenance = Provenance.of_style(style, data, scans)
        run.checksum = Checksum(data)
        for scan in scans:
            run.checksum.add(scan)
        if houses.held_out_scans:
            run.meta["held_out_scans"] = houses.held_out_scans
    else:
        assert data.map
        site = Site(MapGround(data.map, radius), excluded_ends(data.map, exclude), seed)
        name, sites, run.meta["radius"] = data.map.name, [site], radius
        run.provenance = provenance_on(data.map, style, data)
    return name, sites


def _houses(env: Env, scans: list[Scan], exclude: Exclude, seed: int) -> Iterator[Site]:
    excluded: dict[str, dict[Ends, str]] = defaultdict(dict)
    for dataset in exclude.datasets:
        for episode in dataset.reread(doubts_text=False):
            if episode.positions:
                ends = _ends_in_house(episode.trajectory().positions)
                excluded[episode.scan][ends] = "excluded"
                if exclude.reversed:
                    excluded[episode.scan].setdefault(ends[3:] + ends[:3], "reversed")
    for scan in scans:
        yield _House(scan, env.excluded(scan), excluded[scan.name], seed)


def _ends_in_house(positions: Floats) -> Ends:
    """As on a map, a route is known by the squares in which it starts and ends."""
    return tuple(np.rint(positions[[0, -1]] / ENDS_APART_METRES).astype(int).ravel().tolist())


def _drives(
    sites: list[Site],
    n: int,
    lengths: tuple[float, float],
    actions: ActionSize,
    left_out: Counter[str],
) -> list[tuple[str, Drive]]:
    """Return `n` drives with distinct ends, by site, or as many as can be found.

    Every start gets one draw in each lap, at a random time. The earliest are kept, so a larger `n`
    only adds to them.
    """
    starts = sum(len(site.keys) for site in sites)
    found: list[tuple[str, Drive]] = []
    seen: set[tuple[str, Ends]] = set()
    time, draws, share = 0.0, 0, 0.5
    while len(found) < n and starts and (draws < DRY_DRAWS or share > DRY_SHARE):
        before = len(found)
        needed = math.ceil(1.2 * (n - before) / share) if share else DRY_DRAWS
        draws = min(max(needed, FEWEST_DRAWS), MOST_DRAWS)
        times = time, (time := time + draws / starts)
        drawn = [one for site in sites for one in _drawn(site, times, lengths, actions)]
        for _, site, drive in sorted(drawn, key=lambda one: one[0]):
            halts = drive.halts.round(4)
            known = site.ground.name, site.ends_of(halts)
            if known in seen or math.dist(halts[0], halts[-1]) <= LEAST_APART_METRES:
                continue
            if reason := site.excluded.get(known[1]) or site.held_out(halts):
                left_out[reason] += 1
                continue
            seen.add(known)
            found.append((site.ground.name, drive))
            if len(found) == n:
                break
        share = (len(found) - before) / draws
    return sorted(found, key=lambda one: one[0])


def _drawn(
    site: Site, times: tuple[float, float], lengths: tuple[float, float], actions: ActionSize
) -> Iterator[tuple[float, Site, Drive]]:
    """Yield the drives of these lengths that are drawn between two times, each with its time."""
    laps = np.arange(math.floor(times[0]), math.ceil(times[1]))
    keys = seeding.mix(site.keys[:, None], laps)
    when = laps + seeding.uniform(seeding.mix(keys, 99))
    due = np.nonzero((times[0] <= when) & (when < times[1]))
    scale = max(lengths[0] / USUAL_METRES, 1)
    drives = draw_drives(site.ground, site.ground.starts[due[0]], keys[due], actions, scale)
    for time, drive in zip(when[due].tolist(), drives, strict=True):
        if lengths[0] <= drive.metres <= lengths[1]:
            yield time, site, drive


def _word(
    drives: list[tuple[int, Drive]],
    actions: ActionSize,
    scan: str,
    data: Data,
    wording: Wording,
    seed: int,
) -> Iterator[Chunk]:
    routes = [(path_id, drive.trajectory(actions)) for path_id, drive in drives]
    return reworded([group_of(routes, scan, data)], wording, seed)
