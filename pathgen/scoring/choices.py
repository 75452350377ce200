"""What an agent chose where it could have gone another way, and whether the text named it."""

from collections.abc import Iterator
from itertools import islice, pairwise

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import ScanGroup, by_scan
from pathgen.datasets.results.runs import Run, house_by_house
from pathgen.routes.turns import Junction, junctions, kind_of_turn
from pathgen.text.align import estimate
from pathgen.text.directions import AROUND
from pathgen.text.links import Word
from pathgen.world.geometry import SUCCESS_METRES, TURN_DEGREES, turn_between

_AROUND_DEGREES = 105


def choices_of(run: Run) -> Iterator[tuple[Junction, bool]]:
    """The counterfactual turns that the agent entered by the path's own edge, and whether it left
    each in the path's direction. Stopping there is wrong."""
    path, walk, done = run.task.path, run.walk, 0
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


def named_choices(groups: list[ScanGroup]) -> Iterator[tuple[str, dict[int, bool]]]:
    """For each text that the audit can read: its instr_id, and by their steps whether it names each
    counterfactual turn with the right word."""
    texts = ((own.walks, [it.instructions for it in own.episodes]) for own in groups)
    guesses = iter(estimate(texts))
    for group in groups:
        for episode, path in zip(group.episodes, group.walks.paths(), strict=True):
            turns = [turn for turn in junctions(group.walks.scan, path) if turn.alternatives]
            own = islice(guesses, len(episode.instructions))
            for instr_id, guess in zip(episode.instr_ids(), own, strict=True):
                if guess.apart in (None, "no_directions"):
                    yield instr_id, {turn.step: _is_named(turn, guess.words) for turn in turns}


def named_steps(source: Dataset, instr_ids: set[str]) -> dict[str, tuple[int, ...]]:
    """The steps of the counterfactual turns that each of these texts names, if it can be read."""
    found = {}
    for chunk in source.map_chunks(list):
        wanted = [own for own in chunk if not instr_ids.isdisjoint(own.instr_ids())]
        for instr_id, named in named_choices(by_scan(source, wanted)):
            found[instr_id] = tuple(filter(named.get, named))
    return found


def _is_named(turn: Junction, words: list[Word]) -> bool:
    ways = {turn.taken, AROUND} if abs(turn.degrees) > _AROUND_DEGREES else {turn.taken}
    return any(word.judged and word.step == turn.step and word.way in ways for word in words)


def twins_both_right(runs: list[Run]) -> list[bool]:
    """Each must end within 3 m of its goal, and nearer to it than to its twin's."""
    twins = [run for run in runs if run.task.twin_id]
    by_id = {(str(run.task.path_id), run.index): run for run in twins}
    outcomes = []
    for _, run in house_by_house(twins):
        twin_id = run.task.twin_id or ""
        if str(run.task.path_id) < twin_id and (twin := by_id.get((twin_id, run.index))):
            outcomes.append(_is_right(run, twin) and _is_right(twin, run))
    return outcomes


def _is_right(run: Run, twin: Run) -> bool:
    own, other = run.scan.distances_from(run.nodes[-1])[[run.task.path[-1], twin.task.path[-1]]]
    return bool(own < min(SUCCESS_METRES, other))
