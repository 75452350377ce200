"""An agent's outcomes, each matched with its instruction and its house."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.results.files import Results, and_more
from pathgen.datasets.results.outcomes import Outcome, Outcomes, Point, check_steps, read_outcomes
from pathgen.errors import PathgenError, counted, warn
from pathgen.routes.walks import without_repeats
from pathgen.world.geometry import Floats, from_habitat
from pathgen.world.matching import MATCHED_METRES, metres_off, walk_along
from pathgen.world.scan import Scan

# An agent starts on the mesh, which may be this far from the viewpoint. Positions in another
# frame are further.
MAX_METRES_FROM_START = 2.0
MAX_METRES_FROM_GRAPH = 50.0
# VLN-CE's server refuses a step of this length, which may cut through a wall.
JUMP_METRES = 0.75
# Matching positions with a graph holds a number for each of them and each edge.
MAX_POSITIONS_BY_EDGES = 25_000_000
_ONLY_A_WALK = Outcome()  # Runs share it, since their nodes say all.


class JumpError(PathgenError):
    """The results are well formed, but the agent moved as no agent can. Commands exit with 1."""


class Task(NamedTuple):
    """What scoring needs of an episode. Its text and its viewpoints' ids would fill the memory.

    Attributes:
        path: Empty where there is no graph or no path on it. Measures need neither.
        target: REVERIE's object.
        reference, geodesic: VLN-CE's positions, and its metres from start to goal.
    """

    path_id: int | str
    twin_id: str | None
    heading: float
    scan: Scan
    path: tuple[int, ...]
    target: str | None = None
    reference: tuple[Point, ...] = ()
    geodesic: float | None = None

    @property
    def group(self) -> str:
        """Runs that fare alike, and are resampled together: those of a path and of its twin."""
        return min(str(self.path_id), self.twin_id or str(self.path_id))

    @classmethod
    def of(cls, episode: Episode, source: Dataset, needs_graph: bool = True) -> "Task":
        extra = episode.extra
        if episode.path != NO_PATH and (needs_graph or source.data_of(episode).has(episode.scan)):
            scan = source.scan_of(episode)
            path = tuple(source.nodes_of(episode, scan))
        else:
            scan, path = _without_graph(episode.scan), ()
        if not extra:
            return cls(episode.path_id, None, episode.heading, scan, path)
        twin, target = (
            None if extra.get(key) is None else str(extra[key]) for key in ("twin_id", "objId")
        )
        habitat = tuple(map(tuple, extra.get("reference_path", ()))), extra.get("geodesic_distance")
        return cls(episode.path_id, twin, episode.heading, scan, path, target, *habitat)


@cache
def _without_graph(name: str) -> Scan:
    return Scan(name, [], [], [])


@dataclass(slots=True)
class Run:
    """What an agent did on instruction `index` of a task. With measures alone it has no `nodes`."""

    instr_id: str
    task: Task
    index: int
    language: str | None
    nodes: tuple[int, ...]
    outcome: Outcome

    @property
    def scan(self) -> Scan:
        return self.task.scan

    @property
    def is_on_graph(self) -> bool:
        """Whether the agent gave viewpoints, and neither positions nor measures."""
        return self.outcome.points is None and not self.outcome.measures

    @property
    def leaps(self) -> int:
        """How many of its positions are far from the one before, or the first from the start."""
        if (points := self.outcome.points) is None:
            return 0
        start = (
            from_habitat(np.array(self.task.reference[:1])) if self.task.reference else points[:1]
        )
        return int((_steps(np.vstack([start, points])) >= JUMP_METRES).sum())

    @property
    def jumps(self) -> list[tuple[int, int]]:
        """Its moves between unlinked nodes."""
        exits = self.task.scan.exits
        return [(a, b) for a, b in pairwise(self.nodes) if b not in exits[a] and a != b]

    @property
    def is_scorable(self) -> bool:
        return len(self.task.path) > 1 and not (self.jumps or self.leaps)

    @property
    def visits(self) -> list[int]:
        """The nodes, without turns in place."""
        return without_repeats(self.nodes)

    @property
    def walk(self) -> list[int]:
        """The visits, with each jump filled in by the shortest way."""
        walk, scan = list(self.nodes[:1]), self.task.scan
        for here, there in pairwise(self.nodes):
            if there in scan.exits[here]:
                walk.append(there)
            elif there != here:
                walk += scan.way(here, there)[1:]
        return walk


@dataclass
class Runs:
    """In the source's order. `missing` counts instructions, and `jumps` moves off the graph."""

    name: str
    runs: list[Run]
    missing: int
    jumps: int


def read_runs(
    results: Results,
    source: Dataset,
    partial: bool = False,
    *,
    strict: bool = True,
    whole: bool = False,
) -> Runs:
    """Match `results`, a file or its records, with the instructions of `source`."""
    name, id_key, waiting = outcomes = read_outcomes(results, whole)
    if not waiting:
        raise PathgenError(f"{name} holds no result. Give the file that the agent wrote.")
    needs_graph = not all(outcome.measures for outcome in waiting.values())
    on_graph = any(outcome.viewpoints for outcome in waiting.values())
    runs: list[Run] = []
    missing: list[str] = []
    seen: set[str] = set()
    for chunk in (source if on_graph else source.words_only()).map_chunks(list):
        by_scan(source, [own for own in chunk if own.positions or (on_graph and len(own.path) > 1)])
        for episode in chunk:
            task = Task.of(episode, source, needs_graph)
            ids = _ids_in(episode, id_key)
            if "instr_ids" in episode.extra:  # Most trainers number the texts by their places.
                by_place = _ids_in(episode.without(["instr_ids"]), id_key)
                ids = by_place if any(own in waiting for own in {*by_place} - {*ids}) else ids
            for index, own_id in enumerate(ids):
                if own_id in seen:
                    problem = f"{id_key} {own_id} repeats. Run `pathgen export --renumber`."
                    raise source.error(episode, problem)
                seen.add(own_id)
                if own_id in waiting:
                    runs.append(_run(outcomes, own_id, episode, task, index))
                else:
                    missing.append(own_id)
    if waiting:
        raise PathgenError(
            f"{name}: {source.name} has no {id_key} {next(iter(waiting))}{and_more(len(waiting))}. "
            "Give the SOURCE that the agent ran on" + ("." if on_graph else ": VLN-CE's own file.")
        )
    if missing and not partial:
        raise PathgenError(
            f"{name} lacks {id_key} {missing[0]}{and_more(len(missing))} of {source.name}. "
            "Run the agent on them too, or give `partial=True`."
        )
    if missing:
        warn(f"{name} lacks {len(missing):,} of {len(seen):,} instructions, which are left out.")
    placed = [run for run in runs if run.nodes or run.outcome.measures]
    if unplaced := [run.instr_id for run in runs if not (run.nodes or run.outcome.measures)]:
        problem = (
            f"{name}: the positions for {unplaced[0]}{and_more(len(unplaced))} cannot be scored, "
            f"since {source.name} has no path on a graph here for them. Give the evaluator's "
            "measures, or the graphs with `scans=`"
        )
        if not (partial and placed):
            raise PathgenError(problem + (", or `partial=True`." if placed else "."))
        warn(f"{problem}. They are left out.")
    jumps, problem = _jumps_of(name, placed)
    if jumps and strict:
        raise JumpError(
            f"{problem} Log every step that the agent takes, or give `strict=False` to count each "
            "jump as the shortest way."
        )
    return Runs(name, placed, len(missing) + len(unplaced), jumps)


def runs_of(results: Results, source: Dataset, episodes: Iterable[Episode]) -> dict[str, Run]:
    """The trajectories that `results` holds for these episodes of `source`, by instr_id."""
    outcomes = read_outcomes(results)
    runs = [
        _run(outcomes, own_id, episode, Task.of(episode, source), index)
        for episode in episodes
        for index, own_id in enumerate(_ids_in(episode, outcomes.id_key))
        if own_id in outcomes.by_id
    ]
    if not all(run.nodes for run in runs):
        raise PathgenError(
            f"{outcomes.name} has measures, but no trajectories to draw. Give the positions that "
            "the agent logged, or drop `results=`."
        )
    jumps, problem = _jumps_of(outcomes.name, runs)
    if jumps:
        warn(f"{problem} Such runs are drawn by the shortest way, with no verdict.")
    return {run.instr_id: run for run in runs}


def rows_by_house(runs: Sequence[Run]) -> Iterator[tuple[Scan, list[int]]]:
    """Yield each scan with the places of its runs. One scan's tables are held at a time."""
    rows = defaultdict(list)
    for row, run in enumerate(runs):
        rows[run.task.scan].append(row)
    for scan, own in rows.items():
        yield scan, own
        if len(rows) > 1:
            scan.shed()


def house_by_house(runs: Sequence[Run]) -> Iterator[tuple[int, Run]]:
    return ((row, runs[row]) for _, rows in rows_by_house(runs) for row in rows)


def _ids_in(episode: Episode, id_key: str) -> list[str]:
    """What results that use this key call the episode's instructions."""
    if id_key != "instruction_id":
        return episode.instr_ids()
    each = zip(episode.own_keys(), episode.instr_ids(), strict=False)
    return [str(own.get(id_key, instr_id)) for own, instr_id in each]


def _run(outcomes: Outcomes, own_id: str, episode: Episode, task: Task, index: int) -> Run:
    """It takes the outcome out of `outcomes`."""
    outcome, where = outcomes.by_id.pop(own_id), f"{outcomes.name}, {outcomes.id_key} {own_id}"
    if outcome.scene and episode.scan.rpartition("-")[2] not in outcome.scene:
        raise PathgenError(
            f"{where} ran in {outcome.scene}, but that episode is in {episode.scan}. "
            "Give the SOURCE that the agent ran on."
        )
    nodes: tuple[int, ...] = ()
    if outcome.points is not None and task.path:
        nodes = _nodes_near(outcome.points, task, where)
    elif outcome.points is None and not outcome.measures:
        nodes = _nodes_of(outcome.viewpoints, task, where)
        if outcome.found is None and not outcome.angles:
            outcome = _ONLY_A_WALK
    instr_id = episode.instr_ids()[index] if outcomes.id_key == "instruction_id" else own_id
    language = episode.languages()[index] if episode.extra else None
    return Run(instr_id, task, index, language, nodes, outcome)


def _nodes_of(viewpoints: tuple[str, ...], task: Task, where: str) -> tuple[int, ...]:
    scan, start = task.scan, task.scan.viewpoints[task.path[0]]
    if not viewpoints or viewpoints[0] != start:
        raise PathgenError(
            f"{where}: it starts at {viewpoints[0] if viewpoints else 'no viewpoint'}, and the "
            f"episode at {start}. Begin each trajectory with its start."
        )
    try:
        return tuple(map(scan.node_of.__getitem__, viewpoints))
    except KeyError as unknown:
        raise PathgenError(
            f"{where}: scan {scan.name} has no viewpoint {unknown.args[0]}. Correct it."
        ) from None


def _nodes_near(points: Floats, task: Task, where: str) -> tuple[int, ...]:
    most = MAX_POSITIONS_BY_EDGES // max(len(task.scan.edge_start), len(task.scan))
    too_long = PathgenError(
        f"{where}: the trajectory is too long to match with scan {task.scan.name}, where the limit "
        f"is {most:,} positions and {most * MATCHED_METRES:,.0f} m. Stop the agent sooner."
    )
    if len(points) > most:
        raise too_long
    off = metres_off(task.scan, points)
    if not off[0, task.path[0]] <= MAX_METRES_FROM_START:
        raise PathgenError(
            f"{where}: it starts {off[0, task.path[0]]:.1f} m from the episode's start. Give "
            "positions from the start on, in metres and in Habitat's frame, where y is up."
        )
    if not (furthest := off.min(axis=1).max()) <= MAX_METRES_FROM_GRAPH:
        raise PathgenError(
            f"{where}: a position is {furthest:.0f} m from every viewpoint of scan "
            f"{task.scan.name}. Correct it."
        )
    if _steps(points).sum() > most * MATCHED_METRES:
        raise too_long
    return tuple(walk_along(task.scan, points, task.path))


def _steps(points: Floats) -> Floats:
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def _jumps_of(name: str, runs: list[Run]) -> tuple[int, str]:
    """How many there are, and a sentence that names the first."""
    count, first = 0, ""
    for _, run in house_by_house(runs):
        steps = len(run.nodes)
        for here, there in run.jumps:
            where = f"{name}, instr_id {run.instr_id}"
            ends = f"from {run.scan.viewpoints[here]} to {run.scan.viewpoints[there]}"
            if math.isinf(run.scan.distances_from(there)[here]):
                raise PathgenError(f"{where}: no way leads {ends}. Correct it.")
            steps += len(run.scan.way(here, there)) - 2
            check_steps(steps, where)
            count += 1
            first = first or f"{run.instr_id} moves {ends}, which no edge links"
        if leaps := run.leaps:
            count += leaps
            first = first or (
                f"{run.instr_id} takes a step of {JUMP_METRES} m or more, which VLN-CE's server "
                "refuses"
            )
    return count, f"{name} has {counted(count, 'jump')}: {first}."
