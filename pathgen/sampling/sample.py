"""Sampling shortest paths and wording them."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from pathgen import parallel
from pathgen.datasets.dataset import CHUNK, Dataset
from pathgen.datasets.episode import FIRST_ID, Episode, episodes_of
from pathgen.datasets.read import Sources, read_all
from pathgen.datasets.runner import Chunk, Run, options_of
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.registry import TRAINERS, check_choice
from pathgen.routes.shortest import PathRules
from pathgen.sampling.env import Env, Exclude
from pathgen.sampling.pool import MAX_EDGES, MIN_EDGES, Draw, Pool, Queue, shard_of
from pathgen.sampling.presets import MOTION, PRESETS, needs_of, takes_preset
from pathgen.sampling.wording import INSTRUCTIONS, Wording
from pathgen.seeding import key_of
from pathgen.styles.loader import DEFAULT_STYLE, load_style
from pathgen.world.data import SPLITS, DataLike, as_data
from pathgen.world.geometry import ACTION_DEGREES, ACTION_METRES, RADIUS_METRES, ActionSize

if TYPE_CHECKING:
    from pathgen.trainers.shared.target import Trainer

# Walks in one house share their claims, so a larger batch has less to work out for each.
PATHS_AT_ONCE, TEXTS_AT_ONCE = 3 * CHUNK, 20_000
# A worker holds a task's text until it is done.
TEXTS_A_TASK = 100_000
# Where paths are dropped, a part is tried on this many first, and is overrated with this risk.
FIRST_TRIAL, RISK = 32, 1e-12
FOR_MAPS = "radius", "turn", "stride"
NOT_FOR_MAPS = "balance", "trainer", "unique", "max_drift", "as_published"


@takes_preset
def sample(
    env: str | None = None,
    n: int | Literal["all"] = 6000,
    *,
    data: DataLike = None,
    preset: str | None = None,
    seed: int = 0,
    style: StrPath = DEFAULT_STYLE,
    instructions: int = INSTRUCTIONS,
    unique: bool = False,
    min_edges: int = MIN_EDGES,
    max_edges: int = MAX_EDGES,
    min_distance: float = 0.0,
    max_drift: float | None = None,
    mid_room: float = 1.0,
    exclude: Sources = (),
    exclude_reversed: bool = False,
    exclude_ends: bool = False,
    balance: Literal["scan", "length"] | None = None,
    trainer: str | None = None,
    vocab: StrPath | None = None,
    first_id: int = FIRST_ID,
    shard: tuple[int, int] = (1, 1),
    shuffle: bool = False,
    as_published: bool = False,
    radius: float = RADIUS_METRES,
    turn: float = ACTION_DEGREES,
    stride: float = ACTION_METRES,
    jobs: int = 1,
) -> Dataset:
    """Sample distinct shortest paths that R2R lacks, and word them by rule.

    The *pool* is every start and goal whose shortest path passes the filters, and paths are drawn
    from it uniformly. It is counted now, and the episodes are made as they are read.

    Args:
        env: The houses: "train", "val_seen", "val_unseen", "test", or "demo", which needs no
            download. The default is those that were given as `scans=`.
        n: How many paths, or "all" for the whole pool.
        data: Where the graphs and R2R are: a `Data` or a folder. The default is PATHGEN_DATA, then
            the cache.
        preset: "augment" sets the arguments below to the best that we know for training a
            follower. Those that you give win, and a `trainer` that needs three instructions a
            path gets three. "motion" draws a few turns and moves in place of each shortest path,
            on a graph or a map, and says each with its number.
        seed: The same seed gives the same records.
        style: "paper", "precise", "natural" or the path of a TOML template.
        instructions: How many wordings each path gets, from 1 to 100.
        unique: Drop paths whose words fit another goal too. Others take their place.
        min_edges: The fewest edges in a path.
        max_edges: The most edges in a path.
        min_distance: The least length of a path, in metres.
        max_drift: Leave out paths on which a straight leg bends by more than this many degrees.
        mid_room: Keep only this share of the paths that end past the first viewpoint of a room.
            Most of R2R's end on it.
        exclude: Leave out these paths too: a Dataset, a file's path, episodes, or a list of them.
            On a map, a route is known by its start and its goal.
        exclude_reversed: Leave out R2R's and the excluded paths in the other direction too.
        exclude_ends: Leave out any other route between their starts and goals too. Without it,
            `meta["summary"]["same_ends"]` counts those.
        balance: Equal numbers in each "scan" or of each "length" in edges, as far as there are
            paths.
        trainer: Keep within the token and step limits of this trainer, such as "duet" or "hamt".
        vocab: BERT's vocab.txt, to count the trainer's tokens. The default is bert-base-uncased's.
        first_id: The first path_id. Give sets that you will merge different ranges.
        shard: Make only part K, from 1 to N, of the output. Give it as (K, N). The parts, in order,
            equal the whole.
        shuffle: Give the same records in a seeded random order, so that scans are mixed. They wait
            in a temporary file. A shard is shuffled by itself.
        as_published: Keep to the paper's own filters, to reproduce its data. Paths may then bend
            while they are called straight, and contain val_seen's.
        radius: The robot's radius on a map, in metres. Routes there have `positions`, and are from
            `min_edges` metres to 2.5 times `max_edges` metres long.
        turn: The degrees of one action that turns, on a map or with the preset "motion".
        stride: The metres of one action that moves, on a map or with the preset "motion".
        jobs: Worker processes; -1 is one a core. It does not change the records.

    Returns:
        A Dataset, grouped by scan unless it is shuffled. `meta["pool"]` is the size of the pool.

    Examples:
        >>> dataset = pathgen.sample("demo", 100, style="natural", seed=1)
        >>> episode = next(iter(dataset))
        >>> episode.path_id, episode.scan, len(episode.instructions)
        (1000000, 'demo-0', 3)
        >>> pathgen.write(dataset, "R2R_pathgen_demo.json")
        100
    """
    options = options_of(
        sample, locals(), ["vocab", *FOR_MAPS], if_given=["preset", "exclude_ends", "shuffle"]
    )
    data, actions = as_data(data), ActionSize(turn, stride)
    limits = _limits_of(trainer, min_edges)
    max_edges = min(max_edges, limits.steps - 1) if limits else max_edges
    rules = PathRules(min_edges, max_edges, min_distance, max_drift, mid_room, as_published)
    wording = Wording(load_style(style), instructions, unique, limits, vocab)
    draw = Draw(n, seed, balance, first_id, shard)
    excluded = Exclude(read_all(exclude, data), exclude_reversed, exclude_ends)
    houses = None
    for name in filter(options.get, NOT_FOR_MAPS if preset == MOTION else ()):
        raise PathgenError(f"`{name}=` is for shortest paths, and not `preset=motion`. Drop it.")
    if data.map and env is None:
        for name in filter(options.get, NOT_FOR_MAPS):
            raise PathgenError(f"`{name}=` needs a graph, and `scans=` is a map. Drop it.")
    elif data.map or radius != RADIUS_METRES:
        raise PathgenError("`radius=` is for a map, which is given as `scans=` with no `env=`.")
    elif preset == MOTION:
        houses = Env(env, data, excluded, as_published, takes_trajectories=True)
    elif actions != ActionSize():
        raise PathgenError(
            "`turn=` and `stride=` shape the routes on a map, and those of `preset=motion`. For "
            "shortest paths on a graph, give them to `export`."
        )
    else:
        houses = Env(env, data, excluded, as_published)
        rules = _fitted_to_labels(rules, houses, preset, wording)

    options.update(asdict(rules), style=wording.style.name, exclude=excluded.names)
    options |= {"for": options.pop("trainer"), "shard": "{}/{}".format(*shard)}
    run = Run("sample", options, data, jobs=jobs)
    if preset == MOTION:
        from pathgen.sampling.driving import sample_drives  # A tenth of a short run on graphs.

        dataset = sample_drives(run, houses, radius, actions, excluded, rules, wording, draw)
    elif houses is None:
        from pathgen.sampling.on_map import sample_on_map

        dataset = sample_on_map(run, radius, actions, excluded, rules, wording, draw)
    else:
        dataset = _sample_on_graphs(run, houses, rules, wording, draw)
    if preset:
        dataset.meta["preset"] = {preset: PRESETS[preset] | needs_of(trainer)}
    if shuffle:
        return dataset.derived(partial(_shuffled, dataset, seed), dataset.name, dataset.meta)
    return dataset


def _limits_of(trainer: str | None, min_edges: int) -> "Trainer | None":
    if trainer is None:
        return None
    check_choice("trainer", trainer, TRAINERS)
    if min_edges >= (steps := TRAINERS[trainer].steps):
        raise PathgenError(f"{trainer} takes up to {steps - 1} edges. Lower `min_edges=`.")
    return TRAINERS[trainer]


def _fitted_to_labels(
    rules: PathRules, houses: Env, preset: str | None, wording: Wording
) -> PathRules:
    """Refuse scans that lack labels which are needed. In a user's houses, a preset does without."""
    scan_named = houses.data.scan
    needs_labels = preset and houses.name in SPLITS and wording.style.uses_labels
    if needs_labels:
        labelled = {
            "rooms": any(any(scan_named(name).rooms or ()) for name in houses.scans),
            "objects": any(any(scan_named(name).sights or ()) for name in houses.scans),
        }
        if lacking := [labels for labels, found in labelled.items() if not found]:
            raise PathgenError(
                f"`preset={preset}` needs labels of {' and '.join(lacking)}, and these scans have "
                "none. For Matterport's, run `pathgen data download`. For others, give "
                f"{' and '.join(f'`{labels}=`' for labels in lacking)}, or use `style=natural` in "
                "its place."
            )
    if rules.mid_room == 1:
        return rules
    without_rooms = [name for name in houses.scans if not any(scan_named(name).rooms or ())]
    if without_rooms and (needs_labels or not preset):
        raise PathgenError(
            f"`mid_room=` needs room labels, and scan {without_rooms[0]} has none. Run `pathgen "
            "data download`, give `rooms=`, or give `mid_room=1`."
        )
    return replace(rules, mid_room=1.0) if without_rooms else rules


def _sample_on_graphs(
    run: Run, houses: Env, rules: PathRules, wording: Wording, draw: Draw
) -> Dataset:
    """Count the pool and share `n` out among its parts, which are worded as they are read."""
    n, pool = draw.n, Pool(houses, rules, draw.seed, draw.balance == "length", run.jobs)
    if not pool.size or (n != "all" and n > pool.size):
        raise PathgenError(
            f"`n=` is {n}, but the pool of {houses.name} holds only {pool.size:,} paths. "
            "Ask for fewer, use `n=all`, or widen `min_edges=` and `max_edges=`"
            + (", or raise `mid_room=`." if rules.mid_room < 1 else ".")
        )
    # The published rules reserve no paths, so val_seen draws from the far end of train's order.
    pool.backwards = rules.as_published and houses.name == "val_seen" and n != "all"
    pool.share_out(pool.size if n == "all" else n, draw)
    if n != "all" and wording.drops:
        _allow_for_drops(pool, wording, n, draw)
    parts = shard_of(pool.parts, *draw.shard)
    if not parts:
        warn("This shard is empty: shards take whole scans, and the others have them all.")

    def tasks() -> Iterator[parallel.Task[Chunk]]:
        for part in parts:
            # Where paths are dropped, a piece's paths depend on the pieces before it.
            size = part.quota if wording.drops else TEXTS_A_TASK // wording.instructions
            for first in range(0, part.quota, size):
                quota = min(size, part.quota - first)
                yield partial(_make, pool.queue(part, first), wording, quota, part.first_id + first)

    pool.record(run, wording.style, pool=pool.size, quota=sum(part.quota for part in parts))
    return run.generate(houses.name, tasks)


def _allow_for_drops(pool: Pool, wording: Wording, n: int, draw: Draw) -> None:
    """Shrink the parts that would run dry, and share `n` out again. Every shard does the same."""
    parts = pool.parts
    sure = [0] * len(parts)
    while doubtful := [at for at, part in enumerate(parts) if part.quota > sure[at]]:
        trials = (
            partial(_trial, pool.queue(parts[at]), wording, parts[at].size, parts[at].quota)
            for at in doubtful
        )
        for at, (least, most) in zip(doubtful, parallel.run(trials, pool.jobs), strict=True):
            sure[at], parts[at].size = least, most
        if (total := sum(part.size for part in parts)) < n:
            needs = ["fix the goal"] if wording.fixes_goal else []
            if wording.trainer:
                needs.append(f"fit {wording.trainer.name}")
            raise PathgenError(
                f"`n=` is {n}, but of the pool's {pool.size:,} paths at most {total:,} have words "
                f"in style {wording.style.name} that {' and '.join(needs)}. "
                "Ask for fewer, or use `n=all`."
            )
        if any(part.quota > part.size for part in parts):
            pool.share_out(n, draw)


def _trial(queue: Queue, wording: Wording, size: int, quota: int) -> Iterator[tuple[int, int]]:
    """The least and the most paths that the part can give, from as few of them as will do."""
    tried = kept = least = 0
    while least < quota:
        walks, keys = queue.take(min(max(FIRST_TRIAL, tried), CHUNK))
        if not len(walks):
            yield kept, kept
            return
        tried += len(walks)
        kept += len(wording.word(walks, keys)[0].kept)
        # Hoeffding's bound: the queue's order is random.
        share = kept / tried - math.sqrt(-math.log(RISK) / (2 * tried))
        least = kept + int(max(share, 0) * (size - tried))
    yield least, size


def _shuffled(episodes: Dataset, seed: int) -> Iterator[Episode]:
    random = np.random.RandomState(key_of(int(seed), "shuffle") % 2**32)
    return map(episodes.__getitem__, random.permutation(len(episodes)))


def _make(queue: Queue, wording: Wording, quota: int, first_id: int) -> Iterator[Chunk]:
    """Dropped paths are made up for from the queue, while it lasts."""
    done, most = 0, min(PATHS_AT_ONCE, TEXTS_AT_ONCE // wording.instructions)
    while done < quota:
        walks, keys = queue.take(min(most, quota - done))
        if not len(walks):
            return
        speech, tally = wording.word(walks, keys)
        kept = walks.take(speech.kept)
        tally.counts["same_ends"] = queue.count_same_ends(kept)
        yield episodes_of(kept, speech.instructions, first_id + done), tally
        done += len(speech.kept)
