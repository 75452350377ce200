"""Twins on an occupancy map: short routes that a person can set a robot to, one after the other."""

import dataclasses
import hashlib
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, count, islice
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from pathgen import parallel, seeding
from pathgen.datasets.alignment import add_spans
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode, episode_along
from pathgen.datasets.grouping import routes_along
from pathgen.datasets.provenance import Provenance
from pathgen.datasets.runner import Chunk, Run, Tally
from pathgen.errors import PathgenError
from pathgen.routes.map_routes import Planner
from pathgen.routes.map_twins import APART_METRES, TwinPlans, TwinSearch
from pathgen.routes.routes import Routes
from pathgen.routes.shortest import PathRules
from pathgen.routes.trajectory import Trajectory
from pathgen.sampling import on_map
from pathgen.sampling.env import Exclude
from pathgen.sampling.pool import Draw
from pathgen.sampling.twins import twin_keys, wish_for
from pathgen.sampling.wording import Wording, tally_of
from pathgen.styles.metric.number_twins import differ_in_one_word
from pathgen.styles.style import Speech, Style, as_prover, count_directions
from pathgen.world.data import Data
from pathgen.world.geometry import ActionSize

ROUNDS = 300  # Of guesses for one pair, after which the map is taken to have no more.
SPARE_WORDINGS = 6  # For each that is wanted, since some pairs of them differ in several words.
PAIRS_A_TASK = 128


class Candidate(NamedTuple):
    """Twins that can be driven, and have no words yet."""

    path_id: int
    kind: str
    plans: TwinPlans
    key: int


def pairs_on_map(
    run: Run,
    kinds: Sequence[str],
    radius: float,
    actions: ActionSize,
    exclude: Exclude,
    rules: PathRules,
    wording: Wording,
    draw: Draw,
) -> Dataset:
    """Return `draw.n` pairs, whose kinds take turns."""
    if draw.n == "all":
        raise PathgenError("A map has no end of twins. Give `n=` a number.")
    data, occupancy, total = run.data, run.data.map, draw.n
    assert occupancy
    says_degrees = _says_degrees(wording.style)
    shortest = max(rules.min_distance, rules.min_edges * on_map.SHORT_EDGE_METRES)
    longest = max(rules.max_edges * on_map.LONG_EDGE_METRES, 1.5 * rules.min_distance)
    planner = Planner(occupancy, radius, actions)
    search = TwinSearch(planner, shortest, longest, right_angles=not says_degrees)
    excluded = on_map.excluded_ends(occupancy, exclude)
    left_out: Counter[str] = Counter()
    seen: set[frozenset[on_map.Ends]] = set()

    def candidates(at: int) -> Iterator[Candidate]:
        number, kind = at // len(kinds), kinds[at % len(kinds)]
        wish = wish_for(kind, number, draw.seed)
        for attempt in range(ROUNDS):
            key = seeding.key_of(int(draw.seed), occupancy.name, kind, number, attempt)
            for plans in search.drivable(wish, key):
                tracks = (plans.plan(twin).positions(actions.stride) for twin in range(2))
                ends = frozenset(on_map.ends_on(occupancy, track) for track in tracks)
                if reasons := sorted(excluded[each] for each in ends if each in excluded):
                    left_out[reasons[0]] += 1
                elif ends not in seen:
                    seen.add(ends)
                    yield Candidate(draw.first_id + 2 * at, kind, plans, key)
        raise PathgenError(
            f"`n=` is {total}, but the search of map {occupancy.name} gave up at pair {at + 1:,}. "
            f"It found no more twins of {shortest:g} to {longest:g} m that differ in their {kind} "
            f"and in one word of style {wording.style.name}. Ask for fewer, lower `min_edges=` or "
            "`radius=`, or raise `max_edges=`."
        )

    made: dict[int, list[Episode]] = {}
    tally = Tally()
    word = partial(_word, data, actions.stride, wording)
    waiting = [candidates(at) for at in range(total)]
    while waiting:
        tried = [next(each) for each in waiting]
        for episodes, counted in run.map(word, parallel.batched(tried, PAIRS_A_TASK)):
            made |= {int(pair[0].path_id): list(pair) for pair in parallel.batched(episodes, 2)}
            tally.add(counted)
        waiting = [each for each, it in zip(waiting, tried, strict=True) if it.path_id not in made]
    episodes = list(chain.from_iterable(made[path_id] for path_id in sorted(made)))
    tally.example = episodes[0].instructions[0]

    digest = hashlib.sha256(np.packbits(occupancy.free).tobytes())
    digest.update(repr((occupancy.origin, occupancy.cell)).encode())
    provenance = Provenance.of_style(wording.style, data, ())
    run.provenance = replace(provenance, data_sha256=digest.hexdigest())
    run.finish(radius=radius, **dataclasses.asdict(actions), metres=(shortest, longest))
    run.finish(pairs=total, pairs_found=None, quota=2 * total)
    run.finish(left_out_of_pool=dict(sorted(left_out.items())))
    return run.generate(occupancy.name, lambda: [partial(iter, [(episodes, tally)])])


def _says_degrees(style: Style) -> bool:
    corner = Routes.along("", [Trajectory([(0, 0), (0, 3), (3, 6)]).outline])
    ((text,),) = style.speak_all(corner, corner.keys(0), count=1).instructions
    return as_prover(style).reckoned(text, along_outline=True) is not None


def _word(data: Data, stride: float, wording: Wording, candidates: Sequence[Candidate]) -> Chunk:
    """Return the episodes of those that get words, which are proved true of one twin alone."""
    assert data.map
    driven = [(it, pair) for it in candidates if (pair := _trajectories(it.plans, stride))]
    if not driven:
        return [], Tally()
    outlines = [
        dataclasses.replace(
            route.outline, driven=dataclasses.replace(route.outline.driven, map=data.map)
        )
        for _, pair in driven
        for route in pair
    ]
    routes, style = routes_along(outlines, data.map.name, data), wording.style
    # One key for both twins, so that they choose the same wordings.
    keys = np.array([it.key for it, _ in driven], np.uint64).repeat(2)
    speech = style.speak(routes, keys, SPARE_WORDINGS * wording.instructions, unique=False)
    said, poses, paths = (
        dict(zip(speech.kept, speech.instructions, strict=True)),
        routes.poses(),
        routes.paths(),
    )
    episodes: list[Episode] = []
    kept: list[int] = []
    for first, (candidate, pair) in zip(count(0, 2), driven):
        both = zip(said.get(first, ()), said.get(first + 1, ()), strict=False)
        wordings = list(
            islice((it for it in both if differ_in_one_word(*it)), wording.instructions)
        )
        if len(wordings) < wording.instructions:
            continue
        texts = [list(each) for each in zip(*wordings, strict=True)]
        if all(
            match.verdict == ("true" if teller == twin else "untrue")
            for twin in range(2)
            for teller in (1 - twin, twin)
            for match in as_prover(style).match(
                texts[teller], poses[first + twin], paths[first + twin]
            )
        ):
            episodes += _episodes(candidate, pair, texts, data.map.name, stride)
            kept += first, first + 1
    if not kept:
        return [], Tally()
    add_spans(episodes, routes.take(kept), style)
    texts = [episode.instructions for episode in episodes]
    return episodes, tally_of(routes, Speech(kept, texts, count_directions(texts)), style)


def _trajectories(plans: TwinPlans, stride: float) -> list[Trajectory] | None:
    """Return both, if their events are just what was planned, and their goals lie far enough apart
    once they are rounded."""
    heading, pair = round(math.radians(plans.facing), 6), []
    for plan in map(plans.plan, range(2)):
        pair.append(Trajectory.checked(plan.positions(stride), heading, scale=1))
        if not on_map._is_read_as_planned(pair[-1], plan):
            return None
    return pair if math.dist(*(route.positions[-1] for route in pair)) >= APART_METRES else None


def _episodes(
    candidate: Candidate, pair: list[Trajectory], texts: list[list[str]], scan: str, stride: float
) -> list[Episode]:
    path_id, kind, (_, facing, degrees, metres, leg), _ = candidate
    episodes = [episode_along(pair[twin], path_id + twin, scan) for twin in range(2)]
    x, y, _ = pair[0].positions[0].tolist()
    # As ROS gives it, since that is what the robot is set to.
    pose = {"x": x, "y": y, "yaw": round(math.remainder(math.radians(90 - facing), math.tau), 6)}
    step = round(metres[0, :leg].sum() / stride)
    for twin, episode in enumerate(episodes):
        episode.instructions, episode.distance = texts[twin], round(float(metres[twin].sum()), 2)
        episode.extra |= {"start_pose": dict(pose)} | twin_keys(
            episodes[1 - twin], kind, leg, step, degrees[twin, leg]
        )
    return episodes
