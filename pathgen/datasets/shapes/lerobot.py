"""A LeRobot dataset of version 2: a folder with its words in meta/ and a table for each episode.

A *task* is a row of meta/tasks.jsonl. Its text stands again in meta/episodes.jsonl, and its index
in the episode's table and statistics. Each text of a task is one record here.
"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from pathgen.datasets.episode import FALSE_TEXT, Z_IS_UP
from pathgen.datasets.records import Placed, Record, encode, read_records
from pathgen.datasets.shapes.lerobot_poses import TASK, Poses, read_poses, write_with_tasks
from pathgen.datasets.shapes.shape import Entry, Shape
from pathgen.errors import PathgenError, naming, warn
from pathgen.files import RECORD_ENDINGS, StrPath, is_stream, read_json, writing_folder

if TYPE_CHECKING:
    from pathgen.datasets.episode_file import EpisodeFile

INFO, EPISODES = "meta/info.json", "meta/episodes.jsonl"
TASKS, STATS = "meta/tasks.jsonl", "meta/episodes_stats.jsonl"
SEPARATOR, TEXT, TOKENS = "<INSTRUCTION_SEP>", "instruction_text", "instruction_tokens"
# The keys of a task in JSON that hold a text, each with the key of its first and last frames.
FRAMES_OF = {
    "sum_instruction": "sum_indexes",
    "sub_instruction": "sub_indexes",
    "revised_sub_instruction": "sub_indexes",
    "instruction": "",
}
Task = str | Record


class _Info(msgspec.Struct):
    data_path: str = "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet"
    chunks_size: int = 1000


class _Line(msgspec.Struct):
    episode_index: int
    tasks: list[str | dict[str, Any]] = []


class _Row(msgspec.Struct):
    task_index: int
    task: str | dict[str, Any]


def is_lerobot(path: StrPath) -> bool:
    return any(Path(path, name).is_file() for name in (INFO, EPISODES))


class LeRobot(Shape):
    converts_frame = True

    def __init__(self, file: EpisodeFile) -> None:
        super().__init__(file, ("", {}))
        self._root = Path(file.path)
        if not (self._root / EPISODES).is_file():
            raise PathgenError(
                f"{file.path} has no {EPISODES}. Give a LeRobot dataset of version 2.0 or 2.1, "
                "which has a table for each episode."
            )
        if file.text:
            raise PathgenError(f"The words of {file.path} are its tasks. Drop `text=`.")
        self._lines = self._read(EPISODES, _Line)
        self._rows = {row[TASK]: row for row in self._read(TASKS, _Row)}
        self._stats = {line.get("episode_index"): line for line in self._read(STATS, dict)}
        self._last_read: tuple[int, Poses] | None = None
        self._has_warned = False

    def _read(self, name: str, schema: type) -> list[Record]:
        file, records = self._root / name, []
        for place, record in read_records(file) if file.exists() else ():
            try:
                msgspec.convert(record, schema)
            except msgspec.ValidationError as error:
                raise PathgenError(f"{file}, {place}: {error}. Correct that field.") from None
            records.append(record)
        return records

    @cached_property
    def _info(self) -> _Info:
        return read_json(self._root / INFO, _Info) if (self._root / INFO).exists() else _Info()

    def _table(self, index: int) -> Path:
        """Return the path of an episode's table within the folder."""
        with suppress(LookupError, ValueError, AttributeError, TypeError, ZeroDivisionError):
            chunk = index // self._info.chunks_size
            path = Path(self._info.data_path.format(episode_chunk=chunk, episode_index=index))
            if not path.is_absolute() and ".." not in path.parts:
                return path
        raise PathgenError(
            f"{self._root / INFO}: `data_path` and `chunks_size` name no table within the folder. "
            "Correct them."
        )

    @cached_property
    def _rows_by_task(self) -> dict[str, list[Record]]:
        by_task = defaultdict(list)
        for row in self._rows.values():
            by_task[_spelt(row["task"])].append(row)
        return by_task

    def _rows_of(self, line: Record) -> list[Record]:
        """Return an episode's tasks. One that meta/tasks.jsonl lacks has no index."""
        stats = self._stats.get(line["episode_index"], {})
        # LeRobot's statistics are under `stats`. These are vln_pe's, whose loader goes by them.
        if isinstance(span := stats.get(TASK), dict) and self._rows:
            ranged = [self._rows[index] for index in _range_of(span) if index in self._rows]
            if not line.get("tasks") or all(TOKENS in row for row in ranged):
                return ranged
        rows = []
        for task in line.get("tasks", ()):
            alike = self._rows_by_task.get(_spelt(task), [])
            if len(alike) > 1:  # Only the table says which is this episode's.
                in_table = self._poses(line["episode_index"]).tasks
                alike = [row for row in alike if row[TASK] in in_table and row not in rows] or alike
            rows.append(alike[0] if alike else {"task": task})
        return rows

    # Reading

    def entries(self, objects: Iterator[Placed]) -> Iterator[Entry]:
        seen = set()
        for line in self._lines:
            index = line["episode_index"]
            if index in seen:
                raise PathgenError(f"{self._root / EPISODES} has episode {index} twice. Keep one.")
            seen.add(index)
            with naming(f"{self.file.path}, episode {index}"):
                records = list(self._records_of(line))
            stretches = list(dict.fromkeys(record["frames"] for record in records))
            # The texts of one stretch of frames are neighbours, and so become one episode.
            for record in sorted(records, key=lambda record: stretches.index(record["frames"])):
                stretch = record["frames"] or () if len(stretches) > 1 else ()
                record["path_id"] = "-".join(map(str, [index, *stretch])) if stretch else index
                yield Entry(f"episode {index}", record)

    def _records_of(self, line: Record) -> Iterator[Record]:
        shared = {key: line[key] for key in ("episode_index", FALSE_TEXT) if key in line}
        if not (rows := self._rows_of(line)):
            raise PathgenError("it has no task. Give it one, which may be an empty text.")
        for number, row in enumerate(rows):
            for part, text, frames in _texts_of(row["task"]):
                record = {"instruction": text, "frames": frames, "at": (number, part)}
                yield shared | record | {key: row[key] for key in (TASK, TOKENS) if key in row}

    def _poses(self, index: int) -> Poses:
        if not self._last_read or self._last_read[0] != index:
            self._last_read = index, read_poses(self._root / self._table(index), self.file.frame)
        return self._last_read[1]

    def as_r2r(self, entry: Entry) -> Record:
        record = entry.record
        poses = self._poses(record["episode_index"])
        with naming(self.where(entry)):
            rows = _rows_in(poses, record["frames"], record.get(TASK))
        episode = {
            key: record[key] for key in ("path_id", "instruction", FALSE_TEXT) if key in record
        }
        episode |= {"positions": poses.positions[rows].tolist(), "scale": 1}
        if poses.headings is not None:
            episode["headings"] = poses.headings[rows].tolist()
        elif not self._has_warned:
            self._has_warned = True
            warn(
                f"{self.where(entry)} has no orientations that look along its way. Such an "
                "episode is taken to face its first move, and to go only forwards."
            )
        return episode | ({Z_IS_UP: True} if self.file.frame else {})

    # Writing

    def write_folder(self, out: StrPath, chunks: Iterable[bytes]) -> None:
        """Write the dataset with these records' words. What has not changed is linked to."""
        if is_stream(out) or str(out).lower().removesuffix(".gz").endswith(RECORD_ENDINGS):
            raise PathgenError(
                f"{self.file.path} is a LeRobot dataset, and is written as a folder. Give `out=` "
                "a new folder's name. For one file of records, use `describe` with `instructions=`."
            )
        if Path(out).resolve().is_relative_to(self._root.resolve()):
            raise PathgenError(f"{out} is inside {self.file.path}. Give `out=` a place beside it.")
        with writing_folder(out) as folder:
            records = defaultdict(list)
            for chunk in chunks:
                for record in map(msgspec.json.decode, chunk.splitlines()):
                    records[record["episode_index"]].append(record)
            (folder / "meta").mkdir(parents=True)
            self._write_words(folder, records)
            _link_the_rest(self._root.resolve(), folder)

    def _write_words(self, folder: Path, records: dict[int, list[Record]]) -> None:
        tasks: dict[int, Record] = {}
        lines, stats = [], dict(self._stats)
        next_index = max(self._rows, default=-1) + 1
        for line in self._lines:
            index, old = line["episode_index"], self._rows_of(line)
            if len(records[index]) != sum(len(_texts_of(row["task"])) for row in old):
                raise PathgenError(
                    f"{self.file.path}, episode {index} would lose a text, but a LeRobot dataset "
                    "keeps all its episodes and tasks. Leave none out."
                )
            new = [_with_records(row, number, records[index]) for number, row in enumerate(old)]
            lines.append(_line_with(line, old, new, records[index][0].get(FALSE_TEXT)))
            listed = [row for row in new if TASK in row]
            if any(tasks.get(row[TASK], row) != row for row in listed):
                # It shared a task with an episode that now has other words.
                new_index = {row[TASK]: next_index + at for at, row in enumerate(listed)}
                listed = [row | {TASK: new_index[row[TASK]]} for row in listed]
                next_index += len(listed)
                table = self._table(index)
                (folder / table).parent.mkdir(parents=True, exist_ok=True)
                write_with_tasks(self._root / table, folder / table, new_index)
                if index in stats:
                    stats[index] = _stats_with(stats[index], new_index, self._poses(index))
            tasks |= {row[TASK]: row for row in listed}
        tasks = self._rows | tasks
        for name, rows in (EPISODES, lines), (TASKS, tasks.values()), (STATS, stats.values()):
            if (self._root / name).exists():
                (folder / name).write_bytes(encode(rows))
        if (self._root / INFO).exists():
            info = read_json(self._root / INFO)
            info |= {"total_tasks": len(tasks)} if len(tasks) > len(self._rows) else {}
            (folder / INFO).write_bytes(msgspec.json.format(msgspec.json.encode(info), indent=4))


def _spelt(task: Task) -> str:
    """Return one spelling for a task that is an object, and for a text with its JSON."""
    return json.dumps(_as_object(task) or task, sort_keys=True)


def _as_object(task: Task) -> Record | None:
    if isinstance(task, dict):
        return task
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(task, type=Record)
    return None


def _texts_of(task: Task) -> list[tuple[int | str, str, tuple[int, int] | None]]:
    """Return each text with its place in the task, and its first and last frames if it has such."""
    if (keys := _as_object(task)) is None:
        return [(at, text, None) for at, text in enumerate(str(task).split(SEPARATOR))]
    if not (parts := [key for key in FRAMES_OF if isinstance(keys.get(key), str)]):
        raise PathgenError(f"a task has no text. Give it one of {', '.join(FRAMES_OF)}.")
    try:
        frames = [
            msgspec.convert(keys.get(FRAMES_OF[key]), tuple[int, int] | None) for key in parts
        ]
    except msgspec.ValidationError:
        raise PathgenError("a task's indexes are no first and last frame. Correct them.") from None
    return [(key, keys[key], span) for key, span in zip(parts, frames, strict=True)]


def _rows_in(poses: Poses, frames: tuple[int, int] | None, task: int | None) -> Any:
    """Return the rows of the table that a text speaks of."""
    if frames is None:
        return slice(None)
    first, last = frames
    # Some of vln_n1's tables have the frames once for each task.
    if len(of_task := np.flatnonzero(poses.tasks == task)) == last - first + 1:
        return of_task
    if not 0 <= first < last <= len(poses.tasks):
        raise PathgenError(
            f"a task speaks of frames {first} to {last}, and its table has {len(poses.tasks):,}. "
            "Correct its indexes."
        )
    return slice(first, last + 1)


def _range_of(stats: Record) -> range:
    ends = [np.ravel(stats.get(key, 0))[0] for key in ("min", "max")]
    return range(int(ends[0]), int(ends[1]) + 1)


def _with_records(row: Record, number: int, records: list[Record]) -> Record:
    """Return an episode's task of that number, with the words and token ids of its records."""
    records = [record for record in records if record["at"][0] == number]
    texts = {record["at"][1]: record["instruction"] for record in records}
    task = row["task"]
    if (keys := _as_object(task)) is None:
        task = SEPARATOR.join(texts[at] for at in sorted(texts))
    elif keys | texts != keys:
        task = json.dumps(keys | texts) if isinstance(task, str) else keys | texts
    changes = {"task": task} | ({TOKENS: records[0][TOKENS]} if TOKENS in row else {})
    if TEXT in row and task != row["task"]:
        changes[TEXT] = records[0]["instruction"]
    return row | changes


def _line_with(line: Record, old: list[Record], new: list[Record], false_text: object) -> Record:
    replacements = defaultdict(list)
    for was, now in zip(old, new, strict=True):
        replacements[_spelt(was["task"])].append(now["task"])

    def replaced(task: Task) -> Task:
        waiting = replacements[_spelt(task)]
        now = waiting.pop(0) if waiting else task
        if _spelt(now) == _spelt(task):
            return task
        if isinstance(task, dict):
            return _as_object(now) or now
        return now if isinstance(now, str) else json.dumps(now)

    line = {key: value for key, value in line.items() if key != FALSE_TEXT}
    for key in line.keys() & {TEXT, TOKENS} if old != new else ():  # vln_pe may repeat them here.
        copies = (now[key] for was, now in zip(old, new, strict=True) if was.get(key) == line[key])
        if (copy := next(copies, None)) is None:
            raise PathgenError(
                f"The `{key}` of episode {line['episode_index']} in {EPISODES} is not that of its "
                "task, so it would keep the old words. Remove that key."
            )
        line[key] = copy
    line |= {"tasks": list(map(replaced, line["tasks"]))} if "tasks" in line else {}
    return line | ({FALSE_TEXT: false_text} if false_text else {})


def _stats_with(stats: Record, new_index: dict[int, int], poses: Poses) -> Record:
    """Return an episode's statistics once its tasks have these indices."""
    if isinstance(stats.get(TASK), dict):
        ends = {"min": min(new_index.values()), "max": max(new_index.values())}
        stats = stats | {TASK: stats[TASK] | ends}
    if TASK in stats.get("stats", ()):
        column = np.array([new_index.get(index, index) for index in poses.tasks.tolist()])
        found = {name: [getattr(column, name)().item()] for name in ("min", "max", "mean", "std")}
        stats = stats | {"stats": stats["stats"] | {TASK: stats["stats"][TASK] | found}}
    return stats


def _link_the_rest(source: Path, folder: Path, by_file: bool = False) -> None:
    """Tables are linked one by one, since a search for them need not follow a link to a folder."""
    for child in source.iterdir():
        link = folder / child.name
        if child.is_dir() and (by_file or child.name == "data" or link.exists()):
            link.mkdir(exist_ok=True)
            _link_the_rest(child, link, by_file=True)
        elif not link.exists() and not child.name.startswith("."):  # Such as its .git.
            link.symlink_to(child, target_is_directory=child.is_dir())
