"""What an agent chose where it could have gone another way, and whether the text named it."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.errors import PathgenError, PathgenWarning
from pathgen.routes.turns import Junction, junctions, kind_of_turn
from pathgen.scoring.runs import Run, house_by_house
from pathgen.text.align import estimate
from pathgen.text.directions import AROUND
from pathgen.text.links import Word
from pathgen.world.geometry import SUCCESS_METRES, TURN_DEGREES, turn_between

_AROUND_DEGREES = 105


def choices_of(run: Run) -> Iterator[tuple[Junction, bool]]:
    """The counterfactual turns that the agent entered by the path's own edge, and whether it left
    each in the path's direction. Stopping there is wrong."""
    path, walk, done = run.path, run.walk, 0
    edges = list(pairwise(walk))
    last = {edge: at for at, edge in enumerate(edges)}
    for turn in junctions(run.scan, path):
        came_from, here, there = path[turn.step - 1 : turn.step + 2]
        if not turn.alternatives or last.get((came_from, here), -1) < done:
            continue
        done = edges.index((came_from, here), done) + 1
        went = walk[done + 1] if done + 1 < len(walk) else None
        if went is None or went in (there, came_from):
            yield turn, went == there
            continue
        bearing = run.scan.exits[here][went].bearing
        degrees = 0.0 if bearing is None else turn_between(turn.facing, bearing)
        yield turn, kind_of_turn(degrees, TURN_DEGREES) == turn.taken


def named_choices(
    groups: list[ScanGroup], worded: list[list[Worded]]
) -> Iterator[tuple[str, dict[int, bool]]]:
    """Yield the instr_id of each text that can be read, and by their steps whether it names each
    counterfactual turn with the right word. Text that its style proves needs no audit."""
    unproved, waiting = [], []
    for group, proofs in zip(groups, worded, strict=True):
        texts: dict[int, list[str]] = defaultdict(list)
        for at, (episode, path) in enumerate(
            zip(group.episodes, group.routes.paths(), strict=True)
        ):
            turns = [turn for turn in junctions(group.routes.layout, path) if turn.alternatives]
            for instr_id, text in zip(episode.instr_ids(), episode.instructions, strict=True):
                if not turns:
                    yield instr_id, {}
                elif proofs and (said := proofs[at].turns_said(text)) is not None:
                    yield instr_id, {turn.step: turn.step in said for turn in turns}
                else:
                    texts[at].append(text)
                    waiting.append((instr_id, turns))
        if texts:
            unproved.append((group.routes.take(list(texts)), list(texts.values())))
    for (instr_id, turns), guess in zip(waiting, estimate(unproved), strict=True):
        if guess.apart in (None, "no_directions"):
            yield instr_id, {turn.step: _is_named(turn, guess.words) for turn in turns}


class Proofs:
    """Call it with groups of the source's episodes, for what `named_choices` takes as `worded`."""

    def __init__(self, source: Dataset) -> None:
        made = source.provenance
        self._as_worded = AsWorded(source) if made.style or made.parts else None

    def __call__(self, groups: list[ScanGroup]) -> list[list[Worded]]:
        with suppress(PathgenError), warnings.catch_warnings():  # The audit needs no labels.
            warnings.simplefilter("ignore", PathgenWarning)
            if self._as_worded:
                return list(map(self._as_worded.of_group, groups))
        return [[] for _ in groups]


def named_steps(source: Dataset, instr_ids: set[str]) -> dict[str, tuple[int, ...]]:
    """The steps of the counterfactual turns that each of these texts names, if it can be read."""
    found, proofs, shared = {}, Proofs(source), cache(tuple)
    for chunk in source.map_chunks(list):
        groups = by_scan(
            source, [one for one in chunk if not instr_ids.isdisjoint(one.instr_ids())]
        )
        for instr_id, named in named_choices(groups, proofs(groups)):
            found[instr_id] = shared(tuple(filter(named.get, named)))
        for group in groups[:-1]:
            group.walks.scan.shed()
    return found


def _is_named(turn: Junction, words: list[Word]) -> bool:
    ways = {turn.taken, AROUND} if abs(turn.degrees) > _AROUND_DEGREES else {turn.taken}
    return any(word.judged and word.step == turn.step and word.way in ways for word in words)


def twins_both_right(runs: list[Run]) -> list[bool]:
    """Each must end within 3 m of its goal, and nearer to it than to its twin's."""
    twins = [run for run in runs if run.twin_id]
    by_id = {(run.path_id, run.index): run for run in twins}
    outcomes = []
    for _, run in house_by_house(twins):
        twin_id = run.twin_id or ""
        if run.path_id < twin_id and (twin := by_id.get((twin_id, run.index))):
            outcomes.append(_is_right(run, twin) and _is_right(twin, run))
    return outcomes


def _is_right(run: Run, twin: Run) -> bool:
    to_goal, to_twins = run.scan.distances_from(run.nodes[-1])[[run.path[-1], twin.path[-1]]]
    return bool(to_goal < min(SUCCESS_METRES, to_twins))
