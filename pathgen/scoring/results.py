"""Reading an agent's results, and matching them with the instructions that it ran on."""

import os
import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import cache, cached_property
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.ids import SeenIds
from pathgen.datasets.log_file import log_format
from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.records import WHOLE_FILE, read_records
from pathgen.datasets.shapes.vln_ce import VlnCe
from pathgen.errors import PathgenError, counted, warn
from pathgen.files import RECORD_ENDINGS, StrPath
from pathgen.scoring.habitat import HabitatRun
from pathgen.scoring.robot import AS_LOGGED, LogOptions, RobotRun, episode_named, is_log
from pathgen.scoring.runs import Run, Runs, Twin, first_of
from pathgen.scoring.viewpoints import GraphRun
from pathgen.world.scan import Scan

Results = StrPath | Sequence[StrPath] | Iterable[Mapping[str, Any]] | Runs
_ID_KEYS = "instr_id", "episode_id", "instruction_id", "id"
_STREAMVLN_MEANS = "sucs_all"


class JumpError(PathgenError):
    """The results are well formed, but the agent moved as no agent can."""

    exit_code = 1


class RepeatError(PathgenError):
    """Two results have one id, as when the files of two runs are given as one."""


def read_runs(
    results: Results,
    source: Dataset,
    partial: bool = False,
    *,
    strict: bool = True,
    keep_records: bool = False,
    logs: LogOptions = AS_LOGGED,
) -> Runs:
    """Match `results` with the instructions of `source`, unless that has been done."""
    if isinstance(results, Runs):
        return results
    with closing(_Waiting(results, source, keep_records, logs)) as waiting:
        name = waiting.name
        if not waiting.taken:
            raise PathgenError(f"{name} holds no result. Give the file that the agent wrote.")
        if logs != AS_LOGGED and waiting.format is not RobotRun:
            raise PathgenError(
                f"`frame=`, `topic=`, `odometry=` and `radius=` are for a robot's runs, and {name} "
                "has none: no pose logs, and no `positions`. Drop them."
            )
        matched = Runs(name, waiting.match(), twins=waiting.twins)
    if missing := waiting.missing:
        if not partial:
            raise PathgenError(
                f"{name} lacks {waiting.id_key} {first_of([waiting.first_missing], missing)} of "
                f"{source.name}. Run the agent on them too, or give `partial=True`."
            )
        total = len(matched) + missing
        warn(f"{name} lacks {missing:,} of {total:,} instructions, which are left out.")
    if pathless := waiting.pathless:
        matched = matched.where(lambda run: run.path or not run.needs_graph)
        problem = (
            f"{name}: the positions for {first_of(pathless)} cannot be scored, since "
            f"{source.name} has no path on a graph here for them. Give the evaluator's measures, "
            "or the graphs with `scans=`"
        )
        if not (partial and matched):
            raise PathgenError(problem + (", or `partial=True`." if matched else "."))
        warn(f"{problem}. They are left out.")
    matched.missing = missing + len(pathless)
    matched.jumps, problem = _count_jumps(matched)
    if matched.jumps and strict:
        raise JumpError(
            f"{problem} Log every step that the agent takes, or give `strict=False` to count each "
            "jump as the shortest way."
        )
    return matched


def runs_of(results: Results, source: Dataset, episodes: Iterable[Episode]) -> dict[str, Run]:
    """Return the trajectories that `results` holds for these episodes of `source`, by instr_id."""
    with closing(_Waiting(results, source)) as waiting:
        if waiting.format is RobotRun:
            raise PathgenError(
                f"{waiting.name} has a robot's runs, which are not drawn beside their episodes. "
                "Give a pose log as SOURCE to draw it, and drop `results=`."
            )
        runs = [run for episode in episodes for run in waiting.take(episode)]
    if not all(run.nodes for run in runs):
        raise PathgenError(
            f"{waiting.name} has measures, but no trajectories to draw. Give the positions that "
            "the agent logged, or drop `results=`."
        )
    jumps, problem = _count_jumps(Runs(waiting.name, runs))
    if jumps:
        warn(f"{problem} Such runs are drawn by the shortest way, with no verdict.")
    return {run.instr_id: run for run in runs}


class _Waiting:
    """The runs that results hold, by their ids there, until each is taken for its episode.

    They may come in any order, so they wait in a temporary database, which SQLite keeps on disk.

    Attributes:
        taken: Whether each run has been, in the order of the results.
        missing: How many instructions have had no run.
        pathless: The instr_ids of the runs that need a path, and have none.
    """

    def __init__(
        self,
        results: Results,
        source: Dataset,
        keep_records: bool = False,
        logs: LogOptions = AS_LOGGED,
    ) -> None:
        self.name, self.source = first_of(paths_of(results) or ["results"]), source
        self.id_key, self.format, self.needs_graph = "", Run, False
        self.taken = bytearray()
        self.missing, self.first_missing, self._missing_ids = 0, "", SeenIds()
        self.pathless: list[str] = []
        self.twins: dict[str, Twin] = {}
        self._database = sqlite3.connect("")
        try:
            self._database.execute("create table runs (row integer primary key, id unique, run)")
            for where, run_id, run in self._read(results, keep_records, logs):
                self._add(where, run_id, run)
        except BaseException:
            self.close()
            raise
        # A robot may have run each episode once, whatever its number of instructions.
        if self.format is RobotRun and any(self._find(str(each.path_id)) for each in source):
            self.id_key = "path_id"

    def close(self) -> None:
        self._database.close()

    def _read(
        self, results: Results, keep_records: bool, logs: LogOptions
    ) -> Iterator[tuple[str, str, Run]]:
        """Yield each run with its place, for messages, and its id."""
        files = files_of(results)
        # An evaluator may write JSON under any name, even one that a log could have.
        if files and all(map(is_log, files)) and log_format(Path(files[0])):
            self.id_key = "instr_id"
            yield from ((file, episode_named(file), RobotRun.of_log(file, logs)) for file in files)
            return
        for file, place, record in _records_of(results):
            keys = record if isinstance(record, Mapping) else {}
            if _STREAMVLN_MEANS in keys:
                continue
            if not self.id_key:
                is_robots = "positions" in keys and "instructions" not in keys
                names = (*_ID_KEYS, "path_id") if is_robots else _ID_KEYS
                self.id_key = next((key for key in names if key in keys), "")
            _check_is_result(file, place, record, self.id_key or "instr_id")
            run_id = str(record[self.id_key])
            where = f"{file}, {place} ({self.id_key} {run_id})"
            try:
                run = self._run_in(record, keep_records, logs)
            except PathgenError as error:
                raise PathgenError(f"{where}: {error}") from None
            yield where, run_id, run

    def _run_in(self, record: Mapping[str, Any], keep_record: bool, logs: LogOptions) -> Run:
        trajectory = record.get("trajectory", record.get("path"))
        if "success" not in record:
            match trajectory:
                case None if "positions" in record:
                    return RobotRun.of_positions(record["positions"], record.get("headings"), logs)
                case [[Real(), *_], *_] | np.ndarray() if self._has_trajectories:
                    return RobotRun.of_positions(trajectory, record.get("headings"), logs)
        return HabitatRun.read(record) or GraphRun.read(record, keep_record)

    @cached_property
    def _has_trajectories(self) -> bool:
        """Whether the source's routes are positions of its own, and not those of Habitat."""
        reader = self.source.reader
        if reader and isinstance(reader.shape(), VlnCe):
            return False
        first = next(iter(self.source.words_only()), None)
        return first is not None and bool(first.positions) and "reference_path" not in first.extra

    def _add(self, where: str, run_id: str, run: Run) -> None:
        if not self.taken:
            self.format = type(run)
        if type(run) is not self.format:
            raise PathgenError(f"{where} is in another format than the rest. Give one run's files.")
        row = len(self.taken), run_id, pickle.dumps(run.values())
        try:
            self._database.execute("insert into runs values (?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise RepeatError(f"{where} repeats. Give one run's files.") from None
        self.taken.append(False)
        self.needs_graph |= run.needs_graph

    def _find(self, run_id: str) -> tuple[int, bytes] | None:
        return self._database.execute("select row, run from runs where id = ?", [run_id]).fetchone()

    def match(self) -> Iterator[Run]:
        """Yield every run, in the source's order."""
        source, on_graph = self.source, self.format is GraphRun
        for chunk in (source.words_only() if self.format is HabitatRun else source).map_chunks(
            list
        ):
            if on_graph:  # This refuses a path that is no walk.
                by_scan(source, [episode for episode in chunk if len(episode.path) > 1])
            for episode in chunk:
                yield from self.take(episode)
        if left := self.taken.count(False):
            query = "select id from runs where row = ?"
            first = self._database.execute(query, [self.taken.index(False)]).fetchone()
            remedy = {
                HabitatRun: ": VLN-CE's own file",
                RobotRun: ", and name every run by its instr_id, or every run by its path_id",
            }
            raise PathgenError(
                f"{self.name}: {source.name} has no {self.id_key} {first_of(first, left)}. "
                f"Give the SOURCE that the agent ran on{remedy.get(self.format, '')}."
            )

    def _ids_of(self, episode: Episode) -> list[str]:
        """Return what these results call the episode's instructions."""
        if self.id_key == "path_id":
            return [str(episode.path_id)][: len(episode.instructions)]
        ids = episode.instr_ids()
        if self.id_key == "instruction_id":
            each = zip(episode.keys_by_text(), ids, strict=False)
            return [str(keys.get(self.id_key, instr_id)) for keys, instr_id in each]
        if "instr_ids" in episode.extra:  # Most trainers ignore those, and number the texts.
            numbered = episode.without(["instr_ids"]).instr_ids()
            if any(run_id not in ids and self._find(run_id) for run_id in numbered):
                return numbered
        return ids

    def take(self, episode: Episode) -> Iterator[Run]:
        """Yield the runs that there are for an episode, located in its house."""
        source, ids = self.source, self._ids_of(episode)
        if episode.path != NO_PATH and self._needs_scan(episode):
            scan = source.scan_of(episode)
            path = tuple(source.nodes_of(episode, scan))
        else:
            scan, path = _without_graph(episode.scan), ()
        instr_ids = episode.instr_ids() if self.id_key in ("instruction_id", "path_id") else ids
        languages = episode.languages() if episode.extra else [None] * len(ids)
        path_id, twin_id = str(episode.path_id), episode.extra.get("twin_id")
        if twin_id is not None:
            twin_id, kind = str(twin_id), str(episode.extra.get("twin_kind", "side"))
            goal = (episode.positions or episode.path)[-1]
            self.twins[path_id] = Twin(twin_id, kind, len(ids), goal)
        for index, run_id in enumerate(ids):
            if (stored := self._claim(run_id, episode)) is None:
                continue
            run = self.format(scan, *pickle.loads(stored))
            run.instr_id, run.index, run.language = instr_ids[index], index, languages[index]
            run.path_id, run.twin_id, run.path = path_id, twin_id, path
            try:
                run.locate(episode)
            except PathgenError as error:
                raise PathgenError(f"{self.name}, {self.id_key} {run_id}: {error}") from None
            if not path and run.needs_graph:
                self.pathless.append(run.instr_id)
            yield run

    def _needs_scan(self, episode: Episode) -> bool:
        if self.format is RobotRun:
            return episode.positions is None
        return self.needs_graph or self.source.data_of(episode).has(episode.scan)

    def _claim(self, run_id: str, episode: Episode) -> bytes | None:
        """Return the stored run of an id that the source has not used before, if there is one."""
        found = self._find(run_id)
        if self.taken[found[0]] if found else not self._missing_ids.add(run_id):
            problem = f"{self.id_key} {run_id} repeats. Run `pathgen export --renumber`."
            raise self.source.error(episode, problem)
        if found:
            self.taken[found[0]] = True
            return found[1]
        self.missing, self.first_missing = self.missing + 1, self.first_missing or run_id
        return None


@cache
def _without_graph(name: str) -> Scan:
    return Scan(name, [], [], [])


def _count_jumps(runs: Runs) -> tuple[int, str]:
    """Return how many there are, and a sentence that names the first."""
    count, first = 0, ""
    for _, run in runs.house_by_house():
        try:
            jumps = run.jumps()
        except PathgenError as error:
            raise PathgenError(f"{runs.name}, instr_id {run.instr_id}: {error}") from None
        if jumps and not count:
            first = f"{run.instr_id} {jumps[0]}"
        count += len(jumps)
    return count, f"{runs.name} has {counted(count, 'jump')}: {first}."


def _check_is_result(file: str, place: str, record: Any, id_key: str) -> None:
    keys = record if isinstance(record, Mapping) else {}
    is_episode = isinstance(record, Episode) or "episodes" in keys or {"scan", "path"} <= {*keys}
    is_episode |= {"positions", "instructions"} <= {*keys}
    if is_episode and "trajectory" not in keys and "success" not in keys:
        raise PathgenError(
            f"{file} holds episodes, not an agent's results: {place} has no `trajectory`. "
            "Give the file that the agent wrote as RESULTS, and the episodes as SOURCE."
        )
    if not isinstance(keys.get(id_key), str | int):
        raise PathgenError(
            f"{file}, {place} is no result: it has no `{id_key}`, as text or an integer. Give "
            "each instruction's id with its `trajectory` or measures, not the means over a split."
        )


def _records_of(results: Results) -> Iterator[tuple[str, str, Any]]:
    """Yield each record with its file's name and its place there."""
    if files := files_of(results):
        for file in files:
            for place, record in read_records(file, is_results=True):
                yield from _unkeyed(file, place, record)
    elif isinstance(results, Iterable) and not isinstance(results, Mapping):
        for number, given in enumerate(results, start=1):
            yield "results", f"record {number}", given
    else:
        yield from _unkeyed("results", WHOLE_FILE, results)


def _unkeyed(file: str, place: str, content: Any) -> Iterator[tuple[str, str, Any]]:
    """Yield the records of a whole file that is an object keyed by id, or else the content."""
    is_object = place == WHOLE_FILE and isinstance(content, Mapping) and "episodes" not in content
    if is_object and all(isinstance(value, Mapping | list) for value in content.values()):
        for key, value in content.items():
            record = value if isinstance(value, Mapping) else {"trajectory": value}
            yield file, f'key "{key}"', {"episode_id": key, **record}
    else:
        yield file, place, content


def files_of(results: Results) -> list[str]:
    """Return the files that were given, and those in the folders. Records from Python have none."""
    return [file for path in paths_of(results) for file in _files_in(path)]


def paths_of(results: Results) -> list[str]:
    given = results if isinstance(results, list | tuple) else [results]
    paths = [os.fspath(path) for path in given if isinstance(path, str | os.PathLike)]
    return without_their_meta(paths) if len(paths) == len(given) else []


def _files_in(path: str) -> list[str]:
    """A folder has a robot's pose logs or files of records, whichever are more."""
    if not os.path.isdir(path) or Path(path, "metadata.yaml").is_file():
        return [path]
    visible = without_their_meta(sorted(map(str, Path(path).glob("[!.]*"))))
    logs = list(filter(is_log, visible))
    files = [file for file in visible if file.lower().removesuffix(".gz").endswith(RECORD_ENDINGS)]
    if not (files or logs):
        raise PathgenError(
            f"{path} has no .json or .jsonl file, and no pose log. Give the folder that holds them."
        )
    others = len({*files} - {*logs})
    return logs if not others or sum(map(_has_poses, logs)) > others else files


def _has_poses(file: str) -> bool:
    """An evaluator may leave any text beside its results."""
    with suppress(PathgenError):
        return log_format(Path(file)) is not None
    return False
