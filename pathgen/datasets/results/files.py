"""The records of one run, from a file, a folder, several files or Python."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pathgen.datasets.provenance import without_their_meta
from pathgen.datasets.records import WHOLE_FILE, read_records
from pathgen.errors import PathgenError
from pathgen.files import StrPath

Results = StrPath | Sequence[StrPath] | Iterable[Mapping[str, Any]]
_ENDINGS = ".json", ".jsonl", ".ndjson"


def paths_of(results: Results) -> list[str]:
    """The files and folders that were given. Records from Python have none."""
    given = results if isinstance(results, list | tuple) else [results]
    paths = [os.fspath(own) for own in given if isinstance(own, str | os.PathLike)]
    return without_their_meta(paths) if len(paths) == len(given) else []


def files_of(results: Results) -> list[str]:
    return [file for path in paths_of(results) for file in _files_in(path)]


def name_of(results: Results) -> str:
    first, *others = paths_of(results) or ["results"]
    return first + and_more(1 + len(others))


def and_more(count: int) -> str:
    """What follows the first of `count` things in a message."""
    return f" (and {count - 1:,} more)" if count > 1 else ""


def records_of(results: Results) -> Iterator[tuple[str, str, Any]]:
    """Each with its file's name and its place there."""
    if files := files_of(results):
        for file in files:
            for place, record in read_records(file, is_results=True):
                if place == WHOLE_FILE and files != [name_of(results)]:
                    record = _named_by_file(file, record)
                yield from _unkeyed(file, place, record)
    elif isinstance(results, Mapping):
        yield from _unkeyed("results", WHOLE_FILE, results)
    elif isinstance(results, Iterable):
        yield from (("results", f"record {at}", own) for at, own in enumerate(results, start=1))
    else:
        raise PathgenError(f"The results are {repr(results)[:40]}. Give a file or its records.")


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    files = sorted(
        str(file)
        for file in Path(path).glob("[!.]*")
        if file.name.lower().removesuffix(".gz").endswith(_ENDINGS)
    )
    if not files:
        raise PathgenError(f"{path} has no .json or .jsonl file. Give the folder that holds them.")
    return without_their_meta(files)


def _named_by_file(file: str, record: dict[str, Any]) -> dict[str, Any]:
    """An evaluator that writes a file for each episode may put the id only in its name."""
    if record.get("success") not in (0, 1) or {"instr_id", "instruction_id"} & record.keys():
        return record
    in_name = Path(file).name.partition(".")[0].removeprefix("stats_")
    return {"episode_id": record.get("id", in_name), **record}


def _unkeyed(name: str, place: str, record: Mapping[str, Any]) -> Iterator[tuple[str, str, Any]]:
    """The records of an object that is keyed by id get that as their `episode_id`."""
    is_keyed = place == WHOLE_FILE and "episodes" not in record
    if is_keyed and all(isinstance(own, Mapping | list) for own in record.values()):
        for key, own in record.items():
            keys = own if isinstance(own, Mapping) else {"trajectory": own}
            yield name, f'key "{key}"', {"episode_id": key, **keys}
    else:
        yield name, place, record
