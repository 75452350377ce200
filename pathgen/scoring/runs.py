"""An agent's runs, whatever format they came in, and the one table of their metrics."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError, counted
from pathgen.registry import check_choice
from pathgen.scoring.metrics import STANDARD, Convention
from pathgen.world.geometry import Floats
from pathgen.world.scan import Scan

# Agents take under 1,000 steps, and a search that walks to each candidate a few thousand.
MAX_STEPS = 20_000
# The ways to leave a path, with what reports call each.
DEPARTURES = {
    "first_move": "wrong first move",
    "wrong_way": "wrong way later",
    "stopped_early": "stopped early",
    "overshot": "overshot",
}
SUCCESS_RULES = {"r2r": "<3m", "reverie": "in-view"}  # With how a signature names each.


class NoGoal(PathgenError):
    """The results are sound, but an episode has nothing to score them against."""


class Table(NamedTuple):
    """The metrics of an agent's runs.

    Attributes:
        columns: By metric, a value for each run, or NaN where it has none.
        rule: What counts as success: a key of SUCCESS_RULES, or "evaluator".
        estimated: The metrics that are estimates for some run.
    """

    columns: dict[str, Floats]
    rule: str
    estimated: list[str]

    def counts(self) -> dict[str, int]:
        """Return how many runs have each metric that some runs lack."""
        lacking = {key: np.isnan(column) for key, column in self.columns.items()}
        return {key: int((~lacks).sum()) for key, lacks in lacking.items() if lacks.any()}


class Run(msgspec.Struct, kw_only=True, gc=False):
    """What an agent did on one instruction. Each format of results is a subclass.

    A run is read from its record, and then given what scoring needs of its episode. That is
    little, since the texts and the viewpoints' ids would fill the memory.

    Attributes:
        index: The place of its instruction in the episode.
        path: The episode's nodes. It is empty where there is no graph, or no path on it.
        nodes: The agent's, with its turns in place. It is empty where there is no trajectory.
    """

    instr_id: str = ""
    index: int = 0
    language: str | None = None
    path_id: str = ""
    twin_id: str | None = None
    scan: Scan = Scan("", [], [], [])
    path: tuple[int, ...] = ()
    nodes: tuple[int, ...] = ()

    def locate(self, episode: Episode) -> None:
        """Find `nodes`, once `scan` and `path` are known. Refuse a run that was made elsewhere."""
        raise NotImplementedError

    def jumps(self) -> list[str]:
        """Describe each move that no agent can make."""
        raise NotImplementedError

    @staticmethod
    def measure(
        matched: "Runs", source: Dataset, convention: Convention, success: str | None
    ) -> Table:
        """Return the table of runs that are all of this format."""
        raise NotImplementedError

    @property
    def needs_graph(self) -> bool:
        """Whether it has no score without its episode's path."""
        return True

    @property
    def is_scorable(self) -> bool:
        return len(self.path) > 1 and not self.jumps()

    @property
    def group(self) -> str:
        """Names the runs that are resampled together: those of a path and of its twin."""
        return min(self.path_id, self.twin_id or self.path_id)

    @property
    def walk(self) -> list[int]:
        """The nodes without turns in place, and with each jump filled in by the shortest way."""
        walk, exits = list(self.nodes[:1]), self.scan.exits
        for node in self.nodes[1:]:
            if node in exits[walk[-1]]:
                walk.append(node)
            elif node != walk[-1]:
                walk += self.scan.way(walk[-1], node)[1:]
        return walk


AnyRun = TypeVar("AnyRun", bound=Run)


class Runs(NamedTuple):
    """One agent's runs, in the source's order. `missing` counts the instructions left out."""

    name: str
    runs: list[Any]  # All of one subclass of Run.
    missing: int
    jumps: int


def check_steps(steps: int) -> None:
    if steps > MAX_STEPS:
        raise PathgenError(
            f"the trajectory has over {MAX_STEPS:,} steps, which is the limit. "
            "Stop the agent sooner."
        )


def rows_by_house(runs: Sequence[Run]) -> Iterator[tuple[Scan, list[int]]]:
    """Yield each scan with the places of its runs. One scan's tables are held at a time."""
    houses = defaultdict(list)
    for row, run in enumerate(runs):
        houses[run.scan].append(row)
    for scan, rows in houses.items():
        yield scan, rows
        if len(houses) > 1:
            scan.clear_caches()


def house_by_house(runs: Sequence[AnyRun]) -> Iterator[tuple[int, AnyRun]]:
    return ((row, runs[row]) for _, rows in rows_by_house(runs) for row in rows)


def table_of(
    matched: Runs, source: Dataset, convention: Convention = STANDARD, success: str | None = None
) -> Table:
    """Measure every run. A metric that no run has gets no column."""
    goalless = [run.path_id for run in matched.runs if len(run.path) < 2 and run.needs_graph]
    if goalless:
        raise NoGoal(
            f"{source.name}, path_id {first_of(list(dict.fromkeys(goalless)))}: the path is one "
            "viewpoint, and with no goals there is no score. Give the whole path. For a test "
            "split, which hides it, submit the file of `pathgen score --leaderboard`."
        )
    if success is not None:
        check_choice("success", success, SUCCESS_RULES)
    return matched.runs[0].measure(matched, source, convention, success)


def notes_on(matched: Runs, table: Table, shown: Container[str], whose: str = "") -> Iterator[str]:
    """Yield what a reader of the `shown` metrics must know. `whose` is as in " for swap"."""
    if table.rule == "reverie":
        yield "Success is REVERIE's: the object is in view from the last viewpoint."
    elif table.rule == "evaluator":
        yield "The measures are the evaluator's own."
    if matched.jumps:
        jumps = counted(matched.jumps, "jump")
        yield f"The results{whose} have {jumps}, counted as the shortest way."
    for key, count in table.counts().items():
        if key in shown:
            yield f"{key}{whose} is the mean of the {count:,} of {len(matched.runs):,} with one."
    if table.estimated:
        yield "A ~ marks an estimate from positions: the graph stands in for the mesh."


def first_of(names: Sequence[str]) -> str:
    """Return "a (and 2 more)", for a message."""
    return f"{names[0]} (and {len(names) - 1:,} more)" if len(names) > 1 else names[0]


def departure_of(run: Run) -> tuple[str | None, int | None]:
    """Return how a run first left its path, and the index of the last viewpoint that they shared.

    Both are None for a walk that is the path.
    """
    walk, path = run.walk, run.path
    for step, (went, meant) in enumerate(zip(walk, path, strict=False)):
        if went != meant:
            return "first_move" if step == 1 else "wrong_way", step - 1
    if len(walk) > len(path):
        return "overshot", len(path) - 1
    if len(walk) < len(path):
        return "stopped_early", len(walk) - 1
    return None, None
