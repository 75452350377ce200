"""Twins as episodes: a test of whether an agent listens, and contrastive training data."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import lru_cache, partial, wraps
from inspect import signature
from itertools import islice
from typing import Any, Literal, ParamSpec

import numpy as np

from pathgen import parallel, seeding
from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import FIRST_ID, Episode, episodes_of
from pathgen.datasets.read import Sources, read_all
from pathgen.datasets.runner import Chunk, Run, options_of
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.routes.shortest import PathRules, shuffled
from pathgen.routes.twin_drives import ANGLE, SIDE, Wish
from pathgen.routes.walks import Walks, is_outlined
from pathgen.sampling.driven_twins import driven_pairs
from pathgen.sampling.env import Env, Exclude
from pathgen.sampling.pool import MAX_EDGES, MIN_EDGES, Draw, Part, Pool, Queue
from pathgen.sampling.sample import FOR_MAPS
from pathgen.sampling.twins import kinds_of, twin_keys, wish_for
from pathgen.sampling.wording import INSTRUCTIONS, Wording, tally_of
from pathgen.styles.loader import DEFAULT_STYLE, load_style
from pathgen.styles.metric.number_twins import differ_in_one_word, varying
from pathgen.styles.metric.prose.style import ProseStyle
from pathgen.styles.style import Style, Twins, as_twin_maker
from pathgen.world.data import Data, DataLike, as_data
from pathgen.world.geometry import (
    ACTION_DEGREES,
    ACTION_METRES,
    HEADINGS,
    RADIUS_METRES,
    SUCCESS_METRES,
    ActionSize,
    Ints,
    heading_of_step,
)

# A part is crowded if over this many pairs of its paths read alike but for a side, at one heading.
# Matterport's and the demo's have under 5,000; a lattice of 0.25 m has 80,000.
CROWDED = 20_000
# Among crowded paths, the search gives up after this many tries for each pair that it finds.
TRIES = 100

# Of a larger pool, only enough random starts are searched. This share of them goes first.
WHOLE_POOL, FIRST_SHARE = 100_000, 1 / 16

# A robot cannot see where the next viewpoint is, and a person has to run each pair.
WITH_DEGREES = "precise"
FOR_DRIVES = {"n": 36, "style": WITH_DEGREES, "instructions": 1}
DRIVE_EDGES = 2, 4
NOT_FOR_DRIVES = "unique", "max_drift", "as_published"

# The index of the twin that turns left or has the smaller number, the other's, and a heading step.
Row = tuple[int, int, int]
Arguments = ParamSpec("Arguments")


def _with_defaults(function: Callable[Arguments, Dataset]) -> Callable[Arguments, Dataset]:
    """Only a wrapper can tell an argument that was given from one that is at its default."""

    @wraps(function)
    def call(*args: Any, **given: Any) -> Dataset:
        given = signature(function).bind(*args, **given).arguments
        data = as_data(given.get("data"))
        defaults: dict[str, Any] = {}
        if _drives(data, load_style(given.get("style", DEFAULT_STYLE))):
            fewest, most = DRIVE_EDGES
            defaults = FOR_DRIVES | {
                "min_edges": min(fewest, given.get("max_edges", most)),
                "max_edges": max(most, given.get("min_edges", fewest)),
            }
        elif ANGLE in kinds_of(given.get("vary", SIDE)):
            defaults = {"style": WITH_DEGREES}
        return function(**defaults | given | {"data": data})  # type: ignore[call-arg, arg-type]

    return call


@_with_defaults
def pairs(
    env: str | None = None,
    n: int | Literal["all"] = "all",
    *,
    data: DataLike = None,
    vary: str | Sequence[str] = SIDE,
    seed: int = 0,
    style: StrPath = DEFAULT_STYLE,
    instructions: int = INSTRUCTIONS,
    unique: bool = False,
    min_edges: int = MIN_EDGES,
    max_edges: int = MAX_EDGES,
    min_distance: float = 0.0,
    max_drift: float | None = None,
    exclude: Sources = (),
    exclude_reversed: bool = False,
    exclude_ends: bool = False,
    first_id: int = FIRST_ID,
    as_published: bool = False,
    radius: float = RADIUS_METRES,
    turn: float = ACTION_DEGREES,
    stride: float = ACTION_METRES,
    jobs: int = 1,
) -> Dataset:
    """Make twins: two episodes from one pose whose texts differ in one word.

    An agent that ignores that word cannot get both right. On a graph they are shortest paths, their
    goals are at least 3 m apart, and each text leads only to within 3 m of its own. On a map they
    are up to three legs of whole actions that a robot can drive, and end at least 2 m apart. In the
    style "motion" they are such drives on a graph too, with the defaults of a map.

    Args:
        env: The houses: "train", "val_seen", "val_unseen", "test", or "demo", which needs no
            download. The default is those that were given as `scans=`.
        n: How many pairs, or "all". Among over 100,000 paths, or on a very fine graph, the search
            ends once it has enough, and `meta["pairs_found"]` is then None. The default on a map
            is 36.
        data: Where the graphs and R2R are: a `Data` or a folder. The default is PATHGEN_DATA, then
            the cache.
        vary: What that word says: a turn's "side", a leg's "distance" or a turn's "angle". Several
            kinds share `n` equally.
        seed: The same seed gives the same records.
        style: "paper", "precise", "natural", "motion" or the path of a TOML template. The default
            is "precise" on a map and for angles.
        instructions: How many wordings each path gets, from 1 to 100. The default on a map is 1.
        unique: Keep only twins whose words each lead to the goal itself.
        min_edges: The fewest edges in a path. The default on a map is 2, and there it means metres.
        max_edges: The most edges in a path. The default on a map is 4, and there each is 2.5 m.
        min_distance: The least length of a path, in metres.
        max_drift: Leave out paths on which a straight leg bends by more than this many degrees.
        exclude: Leave out these paths too: a Dataset, a file's path, episodes, or a list of them.
        exclude_reversed: Leave out R2R's and the excluded paths in the other direction too.
        exclude_ends: Leave out any other route between their starts and goals too.
        first_id: The first path_id.
        as_published: Keep to the paper's own filters, to reproduce its data. Paths may then bend
            while they are called straight, and contain val_seen's.
        radius: The robot's radius on a map, in metres.
        turn: The degrees of one action that turns, where routes are whole actions.
        stride: The metres of one action that moves, where routes are whole actions.
        jobs: Worker processes; -1 is one a core. It does not change the records.

    Returns:
        A Dataset in which twins are neighbours. An episode's `extra` has `twin_id`, the other's
        path_id, and `twin_kind`. `twin_turn` or `twin_move` says where the two differ. If only
        sides vary among shortest paths, there is no `twin_kind`, and the left twin comes first. A
        drive also has its `start_pose`, as `x`, `y` and `yaw`.

    Examples:
        >>> left, right = pathgen.pairs("demo", 1, min_edges=2, max_edges=2)
        >>> left.extra["twin_id"] == right.path_id, right.extra["twin_turn"]["side"]
        (True, 'right')
    """
    options = options_of(pairs, locals(), ["vary", *FOR_MAPS], if_given=["exclude_ends"])
    data, kinds, actions = as_data(data), kinds_of(vary), ActionSize(turn, stride)
    rules = PathRules(min_edges, max_edges, min_distance, max_drift, as_published=as_published)
    wording = Wording(load_style(style), instructions, unique)
    draw = Draw(n, seed, None, first_id)
    excluded = Exclude(read_all(exclude, data), exclude_reversed, exclude_ends)
    options.update(asdict(rules), style=wording.style.name, exclude=excluded.names)
    run = Run("pairs", options | ({} if kinds == [SIDE] else {"vary": kinds}), data, jobs=jobs)
    if data.map and env:
        raise PathgenError("`env=` names houses with graphs, and `scans=` is a map. Drop one.")
    if not data.map and radius != RADIUS_METRES:
        raise PathgenError("`radius=` is for a map, which is given as `scans=` with no `env=`.")
    if _drives(data, wording.style):
        for name in filter(options.get, NOT_FOR_DRIVES):
            raise PathgenError(
                f"`{name}=` is for shortest paths, and not for a map or `style=motion`. Drop it."
            )
        houses = None if data.map else Env(env, data, excluded, False, takes_trajectories=True)
        return driven_pairs(run, kinds, houses, radius, actions, excluded, rules, wording, draw)
    if actions != ActionSize():
        raise PathgenError(
            "`turn=` and `stride=` shape twins on a map, and those of `style=motion`. For "
            "shortest paths on a graph, give them to `export`."
        )
    houses = Env(env, data, excluded, as_published)
    return _pairs_on_graphs(run, kinds, houses, rules, wording, draw)


def _drives(data: Data, style: Style) -> bool:
    """Whether the twins are drives of whole actions. If not, they are shortest paths."""
    return bool(data.map) or isinstance(style, ProseStyle)


def _pairs_on_graphs(
    run: Run, kinds: list[str], houses: Env, rules: PathRules, wording: Wording, draw: Draw
) -> Dataset:
    """Search for one kind after the other. The pairs are worded as they are read."""
    wordings = [replace(wording, style=varying(wording.style, kind)) for kind in kinds]
    pool = Pool(houses, rules, draw.seed, by_length=False, jobs=run.jobs)
    queues = (queue for queue in map(pool.queue, pool.parts) if not queue.scan.is_matterport)
    crowded = next(filter(None, parallel.map(_name_if_crowded, queues, run.jobs)), None)
    if crowded and draw.n == "all":
        warn(f"Scan {crowded} is so fine that finding all its twins is slow. `n=` N is quick.")
    # The search for sides was released with no early end in a small pool.
    is_whole = kinds == [SIDE] and (rules.as_published or pool.size <= WHOLE_POOL)
    chosen: list[tuple[Part, Ints, Wording, str]] = []
    totals: list[int | None] = []
    for at, (kind, words) in enumerate(zip(kinds, wordings, strict=True)):
        n = math.inf if draw.n == "all" else len(range(at, draw.n, len(kinds)))
        if not n:
            continue
        if crowded and draw.n != "all":
            found, total = _draw(pool, words, int(n), draw.seed, crowded), None
        else:
            found, total = _search_starts(pool, words, math.inf if is_whole else 2 * n)
        available = sum(map(len, found))
        if not available or available < n < math.inf:
            raise PathgenError(
                f"`n=` is {draw.n}, but {houses.name} holds only {available:,} pairs of twins by "
                f"{kind} in style {wording.style.name}. Ask for fewer, or widen `min_edges=` and "
                "`max_edges=`."
            )
        for part, rows in zip(pool.parts, found, strict=True):
            part.size = len(rows)
        pool.share_out(int(min(n, available)), draw)
        each = zip(pool.parts, found, strict=True)
        chosen += [(part, rows[: part.quota], words, kind) for part, rows in each if part.quota]
        totals.append(total)

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        done = 0
        for part, rows, words, kind in chosen:
            orders = None
            if kinds != [SIDE]:
                orders = [wish_for(kind, done + at, draw.seed) for at in range(len(rows))]
            yield partial(_make, pool.queue(part), rows, words, draw.first_id + 2 * done, orders)
            done += len(rows)

    wanted = sum(len(rows) for _, rows, _, _ in chosen)
    total = None if None in totals else sum(filter(None, totals))
    pool.record(run, wording.style, pairs=wanted, pairs_found=total, quota=2 * wanted)
    return run.generate(houses.name, tasks)


def _name_if_crowded(queue: Queue) -> str | None:
    """It goes by the paper's words whatever the style, so that it is a fact about the graph."""
    walks, _ = queue.take()
    paper = as_twin_maker(load_style("paper"))
    alike = paper.twin_candidates(replace(walks, headings=np.zeros(len(walks))))
    return queue.scan.name if next(islice(alike, CROWDED, None), None) else None


def _search_starts(pool: Pool, wording: Wording, enough: float) -> tuple[list[Ints], int | None]:
    """Return each part's pairs, and their number if every start was searched."""
    found, searched = [_as_array([]) for _ in pool.parts], 0.0
    while searched < 1 and sum(map(len, found)) < enough:
        up_to = 1 if enough == math.inf else max(2 * searched, FIRST_SHARE)
        search = partial(_search, wording, searched, up_to)
        for at, rows in enumerate(parallel.map(search, map(pool.queue, pool.parts), pool.jobs)):
            found[at] = np.concatenate([found[at], rows])
        searched = up_to
    return found, sum(map(len, found)) if searched == 1 else None


def _search(wording: Wording, low: float, high: float, queue: Queue) -> Ints:
    """Return, shuffled, the pairs from the starts whose random numbers are from `low` to `high`."""
    walks, keys = queue.take()
    scan, starts = walks.scan, walks.starts
    draws = seeding.uniform(
        seeding.pair_keys(queue.seed, scan.name, scan.viewpoints, starts, starts)
    )
    chosen = np.flatnonzero((low <= draws) & (draws < high))
    walks = walks.take(chosen)
    candidates = _candidates(walks, wording) if len(chosen) else []
    rows = _as_array(sorted(_twins_among(candidates, walks, keys[chosen], wording)))
    rows[:, :2] = chosen[rows[:, :2]]
    return rows[shuffled(_pair_keys(keys, rows))]


def _draw(pool: Pool, wording: Wording, n: int, seed: int, crowded: str) -> list[Ints]:
    """Return each part's share of `n` pairs, or of all if there are fewer. Starts try in turn."""

    @lru_cache(maxsize=16)
    def paths_of(at: int) -> tuple[Walks, seeding.Keys]:
        return pool.queue(pool.parts[at]).take()

    def tries(at: int, start: int) -> Iterator[list[Row]]:
        walks, keys = paths_of(at)
        chosen = np.flatnonzero(walks.starts == start)
        if not len(chosen):
            return
        walks, keys = walks.take(chosen), keys[chosen]
        for rows in _in_random_order(_candidates(walks, wording), keys):
            twins = _twins_among([rows], walks, keys, wording)
            yield [(chosen[left], chosen[right], step) for left, right, step in twins]

    starts = [(at, start) for at, part in enumerate(pool.parts) for start in part.block]
    starts.sort(key=lambda it: seeding.key_of(int(seed), pool.parts[it[0]].scan, it[1]))
    waiting = deque((at, tries(at, start)) for at, start in starts)
    found: list[list[Row]] = [[] for _ in pool.parts]
    count = tried = 0
    while waiting and count < n:
        if tried >= TRIES * (count + 1):
            raise PathgenError(
                f"Scan {crowded} is too fine to search whole, and {tried:,} tries gave {count:,} "
                f"of {n:,} pairs; the limit is {TRIES} tries a pair. Use a coarser graph, raise "
                "`max_edges=` or change `style=`; or give `n=all`, which has no limit."
            )
        at, tries_of_start = waiting.popleft()
        tried += 1
        if (rows := next(tries_of_start, None)) is not None:
            waiting.append((at, tries_of_start))
            found[at] += rows
            count += len(rows)
    return list(map(_as_array, found))


def _in_random_order(candidates: list[list[Row]], keys: seeding.Keys) -> Iterator[list[Row]]:
    """They wait as arrays, since every start of a scan may have thousands waiting."""
    table = np.array([row for rows in candidates for row in rows], np.int32).reshape(-1, 3)
    bounds = np.cumsum([0, *map(len, candidates)])
    order = shuffled(_pair_keys(keys, table[bounds[:-1]].astype(np.intp)))
    return (list(map(tuple, table[bounds[at] : bounds[at + 1]].tolist())) for at in order)


def _candidates(walks: Walks, wording: Wording) -> list[list[Row]]:
    """For each two paths that may be twins, a row for each heading at which they may."""
    # By the two paths in either order: from the opposite heading, the left twin is the right one.
    candidates: dict[frozenset[int], list[Row]] = defaultdict(list)
    goals = walks.goals.tolist()
    for step in range(HEADINGS):
        turned = replace(walks, headings=np.full(len(walks), heading_of_step(step)))
        for left, right in as_twin_maker(wording.style).twin_candidates(turned):
            if walks.scan.distances_from(goals[left])[goals[right]] >= SUCCESS_METRES:
                candidates[frozenset((left, right))].append((left, right, step))
    return list(candidates.values())


def _twins_among(
    candidates: list[list[Row]], walks: Walks, keys: seeding.Keys, wording: Wording
) -> list[Row]:
    """A row for each candidate that has a heading that works. The pair's key picks among those."""
    untried = [
        sorted(rows, key=lambda row: seeding.key_of(int(keys[row[0]]), int(keys[row[1]]), row[2]))
        for rows in candidates
    ]
    style, found = as_twin_maker(wording.style), []
    while untried:
        tried = [rows.pop() for rows in untried]
        planned = _planned(_twin_walks(walks, np.array(tried)), wording)
        found += [row for row, twins in zip(tried, planned, strict=True) if twins]
        if not style.searches_quickly:
            break
        untried = [rows for rows, twins in zip(untried, planned, strict=True) if rows and not twins]
    return found


def _planned(pairs: Walks, wording: Wording) -> list[Twins | None]:
    """Twins are found edge by edge, so on a fine graph their words must fit the outline too."""
    style = as_twin_maker(wording.style)
    planned = style.plan_twins(pairs, wording.fixes_goal)
    if is_outlined(pairs.scan, pairs.as_published):
        for at, twins in enumerate(planned):
            if twins:
                pair = pairs.take([2 * at, 2 * at + 1])
                speech = style.speak_twins(pair, [twins], np.zeros(1, np.uint64), 1)
                if len(wording.style.true_of_outlines(pair, speech).kept) < 2:
                    planned[at] = None
    return planned


def _as_array(rows: list[Row]) -> Ints:
    return np.array(rows, dtype=np.intp).reshape(-1, 3)


def _twin_walks(walks: Walks, rows: Ints) -> Walks:
    """The walks of these rows, left then right, with their heading."""
    return replace(walks.take(rows[:, :2].ravel()), headings=heading_of_step(rows[:, 2]).repeat(2))


def _pair_keys(keys: seeding.Keys, rows: Ints) -> seeding.Keys:
    return seeding.mix(keys[rows[:, 0]], keys[rows[:, 1]])


def _make(
    queue: Queue, rows: Ints, wording: Wording, first_id: int, wishes: list[Wish] | None
) -> Iterator[Chunk]:
    """`wishes` give each pair its kind and order. With none, its left twin comes first."""
    (walks, keys), style = queue.take(), as_twin_maker(wording.style)
    for done in range(0, len(rows), CHUNK // 2):
        some = rows[done : done + CHUNK // 2]
        pairs = _twin_walks(walks, some)
        planned = [twins for twins in _planned(pairs, wording) if twins]
        speech = style.speak_twins(pairs, planned, _pair_keys(keys, some), wording.instructions)
        episodes = episodes_of(pairs, speech.instructions, first_id + 2 * done)
        for at, twins in enumerate(planned):
            both, wish = slice(2 * at, 2 * at + 2), wishes[done + at] if wishes else None
            one, other = episodes[both]
            _check_one_word_differs(one, other, wording.style.name)
            if wish and not wish.rises:
                one.path_id, other.path_id = other.path_id, one.path_id
                episodes[both] = other, one
            for twin, (episode, step) in enumerate(zip((one, other), twins.steps, strict=True)):
                side = 2 * twin - 1
                if wish and wish.kind == ANGLE:
                    side = pairs.events.step_turn[pairs.first_step[2 * at + twin] + step]
                kind = wish.kind if wish else None
                episode.extra = twin_keys((other, one)[twin], kind, twins.clause, step, side)
        yield episodes, tally_of(pairs, speech, wording.style)


def _check_one_word_differs(one: Episode, other: Episode, style: str) -> None:
    for left, right in zip(one.instructions, other.instructions, strict=True):
        if not differ_in_one_word(left, right):
            raise PathgenError(
                f'{style}, turn: twins must differ in one word, but got "{left}" and "{right}". '
                "Give left and right the same `say` lists, in one order, but for one word."
            )
