"""An agent's runs, whatever format they came in, and the one table of their metrics."""

import pickle
import tempfile
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec
import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.errors import PathgenError, counted
from pathgen.parallel import batched
from pathgen.registry import check_choice
from pathgen.scoring.bootstrap import numbered
from pathgen.scoring.metrics import STANDARD, Convention
from pathgen.world.geometry import Floats, Ints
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
BATCH = 4096  # About so many runs are in memory at a time.


class NoGoal(PathgenError):
    """The results are sound, but an episode has nothing to score them against."""


class Table(NamedTuple):
    """The metrics of an agent's runs.

    Attributes:
        columns: By metric, a value for each run, or NaN where it has none.
        rule: What counts as success: a key of SUCCESS_RULES, "evaluator" or "robot".
        estimated: The metrics that are estimates for some run.
        settings: For a robot's runs, how they were read, as a signature says it.
        notes: That as sentences.
        doubt: Why their frame may be another, unless left and right were swapped on purpose.
    """

    columns: dict[str, Floats]
    rule: str
    estimated: list[str]
    settings: str = ""
    notes: Sequence[str] = ()
    doubt: str = ""

    def counts(self) -> dict[str, int]:
        """Return how many runs have each metric that some runs lack."""
        lacking = {key: np.isnan(column) for key, column in self.columns.items()}
        return {key: int((~lacks).sum()) for key, lacks in lacking.items() if lacks.any()}


class Twin(NamedTuple):
    """An episode whose `twin` is another's path_id. Its `goal` is a position or a viewpoint."""

    twin: str
    kind: str
    instructions: int
    goal: Any


class Run(msgspec.Struct, gc=False):
    """What an agent did on one instruction. Each format of results is a subclass.

    A run is read from its record, and then given what scoring needs of its episode.

    Attributes:
        index: The place of its instruction in the episode.
        path: The episode's nodes. It is empty where there is no graph, or no path on it.
        nodes: The agent's, with its turns in place. It is empty where there is no trajectory.
    """

    scan: Scan = Scan("", [], [], [])
    instr_id: str = ""
    index: int = 0
    language: str | None = None
    path_id: str = ""
    twin_id: str | None = None
    path: tuple[int, ...] = ()
    nodes: tuple[int, ...] = ()

    def values(self) -> tuple[Any, ...]:
        """Return its fields but the first, which is the scan, to be stored."""
        return msgspec.structs.astuple(self)[1:]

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


class Runs:
    """One agent's runs, which are all of one `format`. They are kept in a temporary file.

    Iterating gives them in the source's order, and a run's place in that order is its *row*.

    Attributes:
        missing: How many instructions were left out.
        twins: The source's episodes that have a twin, by path_id, whether they were run or not.
        paths: For each row, the number of its `group`.
    """

    def __init__(
        self,
        name: str,
        runs: Iterable[Run],
        missing: int = 0,
        jumps: int = 0,
        twins: dict[str, Twin] | None = None,
    ) -> None:
        self.name, self.missing, self.jumps = name, missing, jumps
        self.twins = {} if twins is None else twins
        self.format = Run
        self._file = tempfile.SpooledTemporaryFile(2**20)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._batches: list[dict[Scan, int]] = []  # Where in the file each house's part begins.
        groups = array("q")
        for batch in batched(runs, BATCH):
            houses = defaultdict(list)
            for row, run in enumerate(batch, start=len(groups)):
                houses[run.scan].append((row, run.values()))
                groups.append(hash(run.group))
            self.format = type(batch[0])
            self._batches.append({})
            for scan, part in houses.items():
                self._batches[-1][scan] = self._file.tell()
                pickle.dump(part, self._file)
        self.paths: Ints = numbered(np.frombuffer(groups, np.int64))
        self.scans = list(dict.fromkeys(scan for houses in self._batches for scan in houses))

    def __len__(self) -> int:
        return len(self.paths)

    def __iter__(self) -> Iterator[Any]:
        for houses in self._batches:
            placed = [placed for scan in houses for placed in self._part(scan, houses)]
            yield from (run for _, run in sorted(placed, key=itemgetter(0)))

    def _part(self, scan: Scan, houses: dict[Scan, int]) -> list[tuple[int, Any]]:
        self._file.seek(houses[scan])
        return [(row, self.format(scan, *values)) for row, values in pickle.load(self._file)]

    def house_by_house(self) -> Iterator[tuple[int, Any]]:
        """Yield each run with its row. One scan's tables are held at a time."""
        for _, rows, runs in self.batches():
            yield from zip(rows, runs, strict=True)

    def batches(self) -> Iterator[tuple[Scan, list[int], list[Any]]]:
        """Yield the same as lists of rows and of runs, each with the scan that they all are in."""
        for scan in self.scans:
            parts = (self._part(scan, houses) for houses in self._batches if scan in houses)
            for batch in batched((placed for part in parts for placed in part), BATCH):
                yield scan, [row for row, _ in batch], [run for _, run in batch]
            if len(self.scans) > 1:
                scan.clear_caches()

    def where(self, is_kept: Callable[[Any], bool]) -> "Runs":
        return Runs(self.name, filter(is_kept, self), self.missing, self.jumps, self.twins)


def check_steps(steps: int, remedy: str = "") -> None:
    if steps > MAX_STEPS:
        raise PathgenError(
            f"the trajectory has over {MAX_STEPS:,} steps, which is the limit. "
            f"Stop the agent sooner{remedy}."
        )


def table_of(
    matched: Runs, source: Dataset, convention: Convention = STANDARD, success: str | None = None
) -> Table:
    """Measure every run. A metric that no run has gets no column."""
    goalless = [run.path_id for run in matched if len(run.path) < 2 and run.needs_graph]
    if goalless:
        raise NoGoal(
            f"{source.name}, path_id {first_of(list(dict.fromkeys(goalless)))}: the path is one "
            "viewpoint, and with no goals there is no score. Give the whole path. For a test "
            "split, which hides it, submit the file of `pathgen score --leaderboard`."
        )
    if success is not None:
        check_choice("success", success, SUCCESS_RULES)
    return matched.format.measure(matched, source, convention, success)


def notes_on(matched: Runs, table: Table, shown: Container[str], whose: str = "") -> Iterator[str]:
    """Yield what a reader of the `shown` metrics must know. `whose` is as in " for swap"."""
    if table.rule == "reverie":
        yield "Success is REVERIE's: the object is in view from the last viewpoint."
    elif table.rule == "evaluator":
        yield "The measures are the evaluator's own."
    yield from table.notes
    if matched.jumps:
        jumps = counted(matched.jumps, "jump")
        yield f"The results{whose} have {jumps}, counted as the shortest way."
    for key, count in table.counts().items():
        if key in shown:
            yield f"{key}{whose} is the mean of the {count:,} of {len(matched):,} with one."
    if table.estimated:
        yield "A ~ marks an estimate from positions: the graph stands in for the mesh."


def first_of(names: Sequence[str], count: int | None = None) -> str:
    """Return "a (and 2 more)", for a message. Give their `count` if not all are named."""
    more = (len(names) if count is None else count) - 1
    return f"{names[0]} (and {more:,} more)" if more else names[0]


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
