"""Reading an agent's results, and matching them with the instructions that it ran on."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import NO_PATH, Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.records import WHOLE_FILE, read_records
from pathgen.errors import PathgenError, counted, warn
from pathgen.files import RECORD_ENDINGS, StrPath
from pathgen.scoring.habitat import HabitatRun
from pathgen.scoring.runs import Run, Runs, first_of, house_by_house
from pathgen.scoring.viewpoints import GraphRun
from pathgen.world.scan import Scan

Results = StrPath | Sequence[StrPath] | Iterable[Mapping[str, Any]] | Runs
_ID_KEYS = "instr_id", "episode_id", "instruction_id", "id"
_STREAMVLN_MEANS = "sucs_all"


class JumpError(PathgenError):
    """The results are well formed, but the agent moved as no agent can."""

    exit_code = 1


def read_runs(
    results: Results,
    source: Dataset,
    partial: bool = False,
    *,
    strict: bool = True,
    keep_records: bool = False,
) -> Runs:
    """Match `results` with the instructions of `source`, unless that has been done."""
    if isinstance(results, Runs):
        return results
    waiting = _Waiting(results, keep_records)
    name = waiting.name
    if not waiting.runs:
        raise PathgenError(f"{name} holds no result. Give the file that the agent wrote.")
    runs, missing = _match(waiting, source)
    if missing and not partial:
        raise PathgenError(
            f"{name} lacks {waiting.id_key} {first_of(missing)} of {source.name}. "
            "Run the agent on them too, or give `partial=True`."
        )
    if missing:
        total = len(runs) + len(missing)
        warn(f"{name} lacks {len(missing):,} of {total:,} instructions, which are left out.")
    if pathless := [run.instr_id for run in runs if not run.path and run.needs_graph]:
        runs = [run for run in runs if run.path or not run.needs_graph]
        problem = (
            f"{name}: the positions for {first_of(pathless)} cannot be scored, since "
            f"{source.name} has no path on a graph here for them. Give the evaluator's measures, "
            "or the graphs with `scans=`"
        )
        if not (partial and runs):
            raise PathgenError(problem + (", or `partial=True`." if runs else "."))
        warn(f"{problem}. They are left out.")
    jumps, problem = _count_jumps(name, runs)
    if jumps and strict:
        raise JumpError(
            f"{problem} Log every step that the agent takes, or give `strict=False` to count each "
            "jump as the shortest way."
        )
    return Runs(name, runs, len(missing) + len(pathless), jumps)


def runs_of(results: Results, source: Dataset, episodes: Iterable[Episode]) -> dict[str, Run]:
    """Return the trajectories that `results` holds for these episodes of `source`, by instr_id."""
    waiting = _Waiting(results)
    runs = [
        run
        for episode in episodes
        for run in waiting.take(waiting.ids_of(episode), episode, source)
    ]
    if not all(run.nodes for run in runs):
        raise PathgenError(
            f"{waiting.name} has measures, but no trajectories to draw. Give the positions that "
            "the agent logged, or drop `results=`."
        )
    jumps, problem = _count_jumps(waiting.name, runs)
    if jumps:
        warn(f"{problem} Such runs are drawn by the shortest way, with no verdict.")
    return {run.instr_id: run for run in runs}


class _Waiting:
    """The runs that results hold, by their ids there, until each is taken for its episode."""

    def __init__(self, results: Results, keep_records: bool = False) -> None:
        self.name = first_of(_paths_of(results) or ["results"])
        self.id_key = ""
        self.runs: dict[str, Run] = {}
        self.format: type[Run] | None = None
        for file, place, record in _records_of(results):
            keys = record if isinstance(record, Mapping) else {}
            if _STREAMVLN_MEANS in keys:
                continue
            self.id_key = self.id_key or next((key for key in _ID_KEYS if key in keys), "")
            _check_is_result(file, place, record, self.id_key or "instr_id")
            run_id = str(record[self.id_key])
            try:
                run = HabitatRun.read(record) or GraphRun.read(record, keep_records)
            except PathgenError as error:
                raise PathgenError(f"{file}, {place} ({self.id_key} {run_id}): {error}") from None
            self.format = self.format or type(run)
            if run_id in self.runs or type(run) is not self.format:
                problem = "repeats" if run_id in self.runs else "is in another format than the rest"
                raise PathgenError(
                    f"{file}, {place} ({self.id_key} {run_id}) {problem}. Give one run's files."
                )
            self.runs[run_id] = run
        self.needs_graph = any(run.needs_graph for run in self.runs.values())

    def ids_of(self, episode: Episode) -> list[str]:
        """Return what these results call the episode's instructions."""
        ids = episode.instr_ids()
        if self.id_key == "instruction_id":
            each = zip(episode.keys_by_text(), ids, strict=False)
            return [str(keys.get(self.id_key, instr_id)) for keys, instr_id in each]
        if "instr_ids" in episode.extra:  # Most trainers ignore those, and number the texts.
            numbered = episode.without(["instr_ids"]).instr_ids()
            if any(run_id in self.runs and run_id not in ids for run_id in numbered):
                return numbered
        return ids

    def take(self, ids: list[str], episode: Episode, source: Dataset) -> Iterator[Run]:
        """Yield the runs that there are for an episode's `ids`, located in its house."""
        has_graph = self.needs_graph or source.data_of(episode).has(episode.scan)
        if has_graph and episode.path != NO_PATH:
            scan = source.scan_of(episode)
            path = tuple(source.nodes_of(episode, scan))
        else:
            scan, path = _without_graph(episode.scan), ()
        instr_ids = episode.instr_ids() if self.id_key == "instruction_id" else ids
        languages = episode.languages() if episode.extra else [None] * len(ids)
        path_id, twin_id = str(episode.path_id), episode.extra.get("twin_id")
        for index, run_id in enumerate(ids):
            if (run := self.runs.pop(run_id, None)) is None:
                continue
            run.instr_id, run.index, run.language = instr_ids[index], index, languages[index]
            run.path_id, run.twin_id = path_id, None if twin_id is None else str(twin_id)
            run.scan, run.path = scan, path
            try:
                run.locate(episode)
            except PathgenError as error:
                raise PathgenError(f"{self.name}, {self.id_key} {run_id}: {error}") from None
            yield run


@cache
def _without_graph(name: str) -> Scan:
    return Scan(name, [], [], [])


def _match(waiting: _Waiting, source: Dataset) -> tuple[list[Run], list[str]]:
    """Return every run, in the source's order, and the ids of the instructions that have none."""
    on_graph = waiting.format is GraphRun
    runs: list[Run] = []
    missing: list[str] = []
    seen: set[str] = set()
    for chunk in (source if on_graph else source.words_only()).map_chunks(list):
        if on_graph:  # This refuses a path that is no walk.
            by_scan(source, [episode for episode in chunk if len(episode.path) > 1])
        for episode in chunk:
            ids = waiting.ids_of(episode)
            for run_id in ids:
                if run_id in seen:
                    problem = f"{waiting.id_key} {run_id} repeats. Run `pathgen export --renumber`."
                    raise source.error(episode, problem)
                seen.add(run_id)
                if run_id not in waiting.runs:
                    missing.append(run_id)
            runs += waiting.take(ids, episode, source)
    if waiting.runs:
        raise PathgenError(
            f"{waiting.name}: {source.name} has no {waiting.id_key} {first_of([*waiting.runs])}. "
            "Give the SOURCE that the agent ran on" + ("." if on_graph else ": VLN-CE's own file.")
        )
    return runs, missing


def _count_jumps(name: str, runs: list[Run]) -> tuple[int, str]:
    """Return how many there are, and a sentence that names the first."""
    count, first = 0, ""
    for _, run in house_by_house(runs):
        try:
            jumps = run.jumps()
        except PathgenError as error:
            raise PathgenError(f"{name}, instr_id {run.instr_id}: {error}") from None
        if jumps and not count:
            first = f"{run.instr_id} {jumps[0]}"
        count += len(jumps)
    return count, f"{name} has {counted(count, 'jump')}: {first}."


def _check_is_result(file: str, place: str, record: Any, id_key: str) -> None:
    keys = record if isinstance(record, Mapping) else {}
    is_episode = isinstance(record, Episode) or "episodes" in keys or {"scan", "path"} <= {*keys}
    if is_episode and "trajectory" not in keys and "success" not in keys:
        raise PathgenError(
            f"{file} holds episodes, not an agent's results: {place} has no `trajectory`. "
            "Give the file that the agent wrote as RESULTS, and the episodes as SOURCE."
        )
    if not isinstance(keys.get(id_key), str | int):
        raise PathgenError(
            f"{file}, {place} is no result: it has no `{id_key}`, as text or a number. Give each "
            "instruction's id with its `trajectory` or measures, and not the means over a split."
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
    return [file for path in _paths_of(results) for file in _files_in(path)]


def _paths_of(results: Results) -> list[str]:
    given = results if isinstance(results, list | tuple) else [results]
    paths = [os.fspath(path) for path in given if isinstance(path, str | os.PathLike)]
    return without_their_meta(paths) if len(paths) == len(given) else []


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    visible = sorted(map(str, Path(path).glob("[!.]*")))
    files = [file for file in visible if file.lower().removesuffix(".gz").endswith(RECORD_ENDINGS)]
    if not files:
        raise PathgenError(f"{path} has no .json or .jsonl file. Give the folder that holds them.")
    return without_their_meta(files)
