"""How well, and how fast, trajectories are read.

    python benchmarks/trajectories.py > benchmarks/results/trajectories.json

VLN-CE's val_seen and map2seq's routes are read from PATHGEN_DATA's other/ and trajectories/.
"""

import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from audit import DATA, detection, singles
from measure import PATHGEN, measure

import pathgen

sys.path.append(str(Path(__file__).parents[1]))
from examples.drives import Drive, random_drive, word_for

SPACINGS = 0.05, 0.1, 0.25, 0.5, 1.0
TURN_WORD = re.compile(r"(?:(?<=turn )|(?<=make a )|(?<=take a )|(?<=\bgo ))(left|right)\b", re.I)


def same_turns(drives: int = 2000) -> float:
    """The share of made-up drives that give just their own turns at every spacing."""

    def is_right(seed: int, spacing: float) -> bool:
        drive = random_drive(seed)
        events = pathgen.Trajectory(drive.positions(spacing, 0.02, seed, 37 * seed)).events()
        return [
            word_for(event.degrees) for event in events if event.kind == "turn"
        ] == drive.words()

    return float(np.mean([all(is_right(seed, it) for it in SPACINGS) for seed in range(drives)]))


def speed(poses: int, noise: float) -> dict[str, float]:
    """A TUM log with 5 cm between its poses, beside the floor of NumPy reading the same file."""
    lap, headings = Drive([6, 4, 8, 5, 7], [90, -90, -90, 90], 0.5).poses(0.05)
    with tempfile.TemporaryDirectory() as folder:
        log, draw = Path(folder, "log.tum"), np.random.default_rng(0)
        with log.open("w") as stream:
            for first in range(0, poses, 100_000):
                at = np.arange(first, first + 100_000)
                track = lap[at % len(lap)] + np.outer(at // len(lap), lap[-1])
                track += draw.normal(0, noise, track.shape)
                half_yaws = (np.pi / 2 - headings[at % len(lap)]) / 2
                rest = np.zeros((len(at), 3)), np.sin(half_yaws), np.cos(half_yaws)
                np.savetxt(stream, np.column_stack([at / 10, track, *rest]), "%.3f")
        cost = measure(*PATHGEN, "describe", log, "--out", Path(folder, "out.jsonl"))
        floor = measure(sys.executable, "-c", f"import numpy; numpy.loadtxt({str(log)!r})")
    return {**cost._asdict(), "times_reading_alone": cost.seconds / floor.seconds}


def main() -> dict[str, Any]:
    # First, since a child process starts with its parent's peak memory.
    speeds = {
        f"{poses:,} poses with {100 * noise:g} cm of noise": speed(poses, noise)
        for poses in (1_000_000, 10_000_000)
        for noise in (0, 0.1)
    }
    walks = singles(
        pathgen.read(DATA.folder / "other/vlnce_val_seen.json.gz").reread(prefers_walks=True)
    )
    streets = singles(DATA.folder / "trajectories/map2seq_dev.jsonl")
    return {
        "speed": speeds,
        "same_turns": same_turns(),
        "audit_vln_ce": detection(walks),
        "audit_map2seq_turn_words": detection(streets, TURN_WORD),
        "audit_map2seq_any_side": detection(streets),
    }


if __name__ == "__main__":
    print(json.dumps(main(), indent=1))
