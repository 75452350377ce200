"""Raw figures, kept in results/BENCHMARK.jsonl a line each, and their means over seeds."""

import json
import statistics
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

Figures = dict[str, Any]
METRICS = "sr", "spl", "cls", "ndtw", "sdtw"


class Results:
    def __init__(self, benchmark: str) -> None:
        self.file = Path(__file__).parent / "results" / f"{benchmark}.jsonl"

    def all(self) -> list[Figures]:
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        return sorted(map(json.loads, lines), key=lambda row: row["seed"])

    def of(self, name: str, key: str = "sr") -> list[float]:
        """For each seed."""
        return [row[key] for row in self.all() if row["name"] == name]

    def lead(self, name: str, other: str) -> list[float]:
        """Of one's success over the other's, for each seed that both have."""
        theirs = {row["seed"]: row["sr"] for row in self.all() if row["name"] == other}
        ours = (row for row in self.all() if row["name"] == name and row["seed"] in theirs)
        return [row["sr"] - theirs[row["seed"]] for row in ours]

    def add(self, figures: Figures) -> None:
        with self.file.open("a") as stream:
            stream.write(json.dumps(figures) + "\n")


def cell(values: Sequence[float]) -> str:
    """Shares as a mean in percent, with their standard deviation if there are several."""
    if not values:
        return ""
    spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{round(100 * statistics.mean(values), 1) or 0:.1f}{spread}"  # Never "-0.0".


def minutes(results: Results, name: str) -> str:
    """Of training, as a mean over the seeds that did not resume."""
    seconds = results.of(f"{name}.train", "seconds")
    return f"{statistics.mean(seconds) / 60:.0f}" if seconds else ""


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
