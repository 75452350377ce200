"""Twins for a robot that moves freely: short drives of whole actions, on a map or along graphs."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from pathgen import parallel, seeding
from pathgen.datasets.alignment import add_spans
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.runner import Chunk, Run, Tally
from pathgen.errors import PathgenError
from pathgen.routes.drives import Drive
from pathgen.routes.replay import Motion
from pathgen.routes.routes import Routes
from pathgen.routes.shortest import PathRules
from pathgen.routes.twin_drives import ANGLE, APART_METRES, DISTANCE, TwinDrives, TwinSearch
from pathgen.sampling.driving import Site, sites_of
from pathgen.sampling.env import Env, Exclude
from pathgen.sampling.on_map import Ends, group_of, lengths_of
from pathgen.sampling.pool import Draw
from pathgen.sampling.twins import twin_keys, wish_for
from pathgen.sampling.wording import Wording, tally_of
from pathgen.styles.metric.number_twins import differ_in_one_word, no_numbers
from pathgen.styles.style import Speech, Style, as_prover, count_directions
from pathgen.world.data import Data
from pathgen.world.geometry import ActionSize

# Of guesses for one pair. Turns may have any angle after the first, and it gives up after the last.
RIGHT_ANGLED_ROUNDS, ROUNDS = 100, 300
TRIED_WORDINGS = 8  # For each that is wanted, since two may differ in more words than one.
PAIRS_A_TASK = 128


class Candidate(NamedTuple):
    """Twins that can be driven, and have no words yet. `path_id` is the first one's."""

    path_id: int
    scan: str
    kind: str
    twins: TwinDrives
    key: int


def driven_pairs(
    run: Run,
    kinds: Sequence[str],
    houses: Env | None,
    radius: float,
    actions: ActionSize,
    exclude: Exclude,
    rules: PathRules,
    wording: Wording,
    draw: Draw,
) -> Dataset:
    """Return pairs in the `houses`, or else on the run's map. Their kinds take turns."""
    if draw.n == "all":
        raise PathgenError("There is no end of twins that a robot can drive. Give `n=` a number.")
    total, style, lengths = draw.n, wording.style, lengths_of(rules)
    said = _numbers_of(style)
    if DISTANCE not in said or (ANGLE in kinds and ANGLE not in said):
        raise no_numbers(style, ANGLE if DISTANCE in said else DISTANCE)
    name, sites = sites_of(run, houses, radius, actions, exclude, style, draw.seed)
    searches = [TwinSearch(site.ground, actions, lengths, ANGLE in said) for site in sites]
    sizes = np.cumsum([len(site.keys) for site in sites])
    left_out: Counter[str] = Counter()
    seen: set[tuple[str, frozenset[Ends]]] = set()

    def is_new(site: Site, twins: TwinDrives) -> bool:
        halts = [drive.halts.round(4) for drive in twins.drives]
        ends = list(map(site.ends_of, halts))
        known = site.ground.name, frozenset(ends)
        if known in seen or math.dist(halts[0][-1], halts[1][-1]) < APART_METRES:
            return False
        seen.add(known)
        reasons = (*map(site.excluded.get, ends), *map(site.held_out, halts))
        left_out.update(islice(filter(None, reasons), 1))
        return not any(reasons)

    def candidates(at: int) -> Iterator[Candidate]:
        number, kind = at // len(kinds), kinds[at % len(kinds)]
        wish = wish_for(kind, number, draw.seed)
        for attempt in range(ROUNDS):
            key = seeding.key_of(int(draw.seed), name, kind, number, attempt)
            where = sizes.searchsorted((key >> 32) % sizes[-1], "right")
            any_angle = ANGLE in said and attempt >= RIGHT_ANGLED_ROUNDS
            found, site = searches[where].drivable(wish, key, any_angle), sites[where]
            if twins := next((twins for twins in found if is_new(site, twins)), None):
                yield Candidate(draw.first_id + 2 * at, site.ground.name, kind, twins, key)
        raise PathgenError(
            f"`n=` is {total}, but the search of {name} gave up at pair {at + 1:,}. It found no "
            f"more twins of {lengths[0]:g} to {lengths[1]:g} m that differ in their {kind}, end "
            f"{APART_METRES:g} m apart and are one word apart in style {style.name}. Ask for "
            "fewer, widen `min_edges=` and `max_edges=`, or on a map lower `radius=`."
        )

    made: dict[int | str, Episode] = {}
    tally, word = Tally(), partial(_word, run.data, actions, wording)
    waiting = list(map(candidates, range(total)))
    while waiting:
        tried = list(map(next, waiting))
        by_scan = groupby(sorted(tried, key=lambda it: it.scan), lambda it: it.scan)
        batches = (some for _, all in by_scan for some in parallel.batched(all, PAIRS_A_TASK))
        for episodes, counted in run.map(word, batches):
            made |= {episode.path_id: episode for episode in episodes}
            tally.add(counted)
        waiting = [each for each, it in zip(waiting, tried, strict=True) if it.path_id not in made]
    episodes = [made[path_id] for path_id in sorted(made)]
    tally.example = episodes[0].instructions[0]
    run.finish(**dataclasses.asdict(actions), metres=lengths, pairs=total, pairs_found=None)
    run.finish(quota=2 * total, left_out_of_pool=dict(sorted(left_out.items())))
    return run.generate(name, lambda: [partial(iter, [(episodes, tally)])])


def _numbers_of(style: Style) -> set[str]:
    """Return the kinds of number in which the style words two drives apart."""
    drives = [Drive(np.zeros(3), 0, [Motion(*sizes)]) for sizes in ((75, 3), (90, 3), (90, 4))]
    routes = Routes.along("", [drive.trajectory(ActionSize()).outline for drive in drives])
    texts = style.speak_all(routes, np.zeros(3, np.uint64), count=1).instructions
    return {kind for kind, other in ((ANGLE, 0), (DISTANCE, 2)) if texts[other] != texts[1]}


def _word(data: Data, actions: ActionSize, wording: Wording, some: Sequence[Candidate]) -> Chunk:
    """Return the episodes of those candidates, all in one scan, that get words."""
    numbered = [
        (it.path_id + twin, drive.trajectory(actions))
        for it in some
        for twin, drive in enumerate(it.twins.drives)
    ]
    group = group_of(numbered, some[0].scan, data)
    # One key for both twins, so that they choose the same wordings.
    keys = np.array([it.key for it in some], np.uint64).repeat(2)
    texts_of = dict(_proved_texts(group.routes, keys, wording))
    for at, texts in texts_of.items():
        episode, (_, _, kind, (drives, leg), _) = group.episodes[at], some[at // 2]
        start, facing, motions = drives[at % 2]
        step = sum(
            abs(it.degrees) / actions.turn + it.metres / actions.stride for it in motions[:leg]
        )
        # As ROS has it, since that is what a robot is set to.
        x, y, _ = start.round(4).tolist()
        yaw = round(math.radians(math.remainder(90 - facing, 360)), 6)
        episode.instructions, episode.extra["start_pose"] = texts, {"x": x, "y": y, "yaw": yaw}
        twin = group.episodes[at ^ 1]
        episode.extra |= twin_keys(twin, kind, leg, round(step), motions[leg].degrees)
    episodes = [episode if at in texts_of else None for at, episode in enumerate(group.episodes)]
    add_spans(episodes, group.routes, wording.style)
    speech = Speech([*texts_of], [*texts_of.values()], count_directions(texts_of.values()))
    return list(filter(None, episodes)), tally_of(group.routes, speech)


def _proved_texts(
    routes: Routes, keys: seeding.Keys, wording: Wording
) -> Iterator[tuple[int, list[str]]]:
    """Yield twins' texts by route, if each is true of its own route and untrue of the other."""
    prover = as_prover(wording.style)
    speech = wording.style.speak(routes, keys, TRIED_WORDINGS * wording.instructions, unique=False)
    spoken = dict(zip(speech.kept, speech.instructions, strict=True))
    for first in range(0, len(routes), 2):
        both = zip(spoken.get(first, ()), spoken.get(first + 1, ()), strict=False)
        alike = list(
            islice((two for two in both if differ_in_one_word(*two)), wording.instructions)
        )
        if len(alike) < wording.instructions:
            continue
        texts = [list(said) for said in zip(*alike, strict=True)]
        pair = routes.take([first, first + 1])
        if all(
            match.verdict == verdict
            for said, verdict in ((texts[::-1], "untrue"), (texts, "true"))
            for match in prover.match_all(pair, said)
        ):
            yield from enumerate(texts, first)
