"""What each agent did with each instruction, as far as a picture shows it."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.results.outcomes import Results
from pathgen.datasets.results.runs import Run, Runs, runs_of
from pathgen.files import StrPath
from pathgen.scoring.departures import departure_of
from pathgen.scoring.table import table_of

Agents = Mapping[str, Results] | Iterable[StrPath] | StrPath


class Attempt(NamedTuple):
    """A walk that left the route after `step`, in the way of `departure`, and ended `metres` from
    the goal. With no goal there is only the walk."""

    walk: list[int]
    success: bool | None = None
    metres: str | None = None
    departure: str | None = None
    step: int | None = None


def letter_of(agent: int) -> str:
    """What a map calls an agent, whose name may be a long path."""
    return chr(ord("A") + agent) if agent < 26 else f"#{agent + 1}"


def agents_of(
    results: Agents, source: Dataset, episodes: list[Episode]
) -> dict[str, dict[str, Run]]:
    """Each agent's runs by instr_id. A file's name is its agent's, with the folder if need be."""
    if not isinstance(results, Mapping):
        files = [results] if isinstance(results, str | os.PathLike) else list(results)
        stems = [Path(str(file).removesuffix(".gz")).stem for file in files]
        names = stems if len(set(stems)) == len(stems) else list(map(str, files))
        results = dict(zip(names, files, strict=True))
    return {str(name): runs_of(own, source, episodes) for name, own in results.items()}


def attempts_of(
    name: str, runs: dict[str, Run], source: Dataset, success: str | None
) -> dict[str, Attempt]:
    found = {instr_id: Attempt(run.walk) for instr_id, run in runs.items()}
    if scored := [run for run in runs.values() if run.is_scorable]:
        table = table_of(Runs(name, scored, 0, 0), source, success=success)
        about = "~" if "ne" in table.estimated else ""
        for run, sr, ne in zip(scored, table.columns["sr"], table.columns["ne"], strict=True):
            # Rounded down, so that a success never reads 3.0 m.
            metres = f"{about}{int(10 * ne + 1e-6) / 10} m"
            found[run.instr_id] = Attempt(run.walk, bool(sr), metres, *departure_of(run))
    return found
