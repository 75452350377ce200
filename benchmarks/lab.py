"""Training and scoring that remember, so that a stopped benchmark goes on.

Figures go to results/BENCHMARK.jsonl, a line each. An agent is trained only if one is missing.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from time import process_time
from typing import Any

import msgspec
from figures import METRICS, Figures, Results

import pathgen
from pathgen import agents

# It gives an agent's folder, and trains the agent first if need be.
Trained = Callable[[], Path]


class Lab:
    """`folder` holds the agents and their data."""

    def __init__(self, results: Results, folder: Path, seed: int) -> None:
        self.results, self.root, self.seed = results, folder, seed
        folder.mkdir(parents=True, exist_ok=True)

    def once(self, name: str, work: Callable[[], Figures]) -> None:
        if not any((row["name"], row["seed"]) == (name, self.seed) for row in self.results.all()):
            self.results.add(figures := {"name": name, "seed": self.seed, **work()})
            print(figures, flush=True)

    def stored(self, name: str, make: Callable[[], pathgen.Dataset]) -> pathgen.Dataset:
        """Every seed trains on the same data."""
        if not (file := self.root / f"{name}.jsonl").exists():
            pathgen.write(make(), file)
        return pathgen.read(file)

    def agent(
        self, name: str, *sources: pathgen.Dataset, follower: Trained | None = None, **options: Any
    ) -> Trained:
        @cache
        def trained() -> Path:
            out, first = self.root / f"seed-{self.seed}" / name, follower and follower()
            started = process_time()
            report = agents.train(sources, out, seed=self.seed, follower=first, **options)
            if not report.resumed_at:
                self.once(f"{name}.train", lambda: {"seconds": round(process_time() - started)})
            return out

        return trained

    def score(
        self,
        name: str,
        agent: Trained,
        on: pathgen.Dataset,
        mask: str = "",
        combine: Trained | None = None,
        **options: Any,
    ) -> None:
        def work() -> Figures:
            heard = pathgen.ablate(on, mask) if mask else on
            return scores(agents.run(agent(), heard, combine=combine and combine(), **options), on)

        self.once(name, work)


def scores(results: list[dict[str, Any]], on: pathgen.Dataset) -> Figures:
    report = msgspec.to_builtins(pathgen.score(results, on))
    return {key: round(report[key], 4) for key in METRICS}
