"""What goes wrong in one agent's runs: how they leave the path, and which turns they miss."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import msgspec
import numpy as np

from pathgen.scoring.bootstrap import Interval, interval_of, resampled_sums
from pathgen.scoring.choices import choices_of
from pathgen.scoring.runs import DEPARTURES, Run, Runs, Table, departure_of
from pathgen.world.geometry import Bools, Floats, Ints

ON_PATH = "none"
# Each class of angle, by the most degrees that it holds.
ANGLES = {60: "30-60", 90: "60-90", 120: "90-120", 180: "120-180"}
CLASSES = {
    "side": ("left", "right", "back"),
    "angle": tuple(ANGLES.values()),
    "stairs": ("level", "stairs"),
    "text": ("named", "unnamed"),
}
# With fewer turns of either kind, the intervals are too narrow to trust.
FEWEST_FOR_A_HINT = 30

Case = tuple[str, str]  # A thing that is counted, such as ("side", "left").
_KINDS = *DEPARTURES, ON_PATH
_CASES: list[Case] = [
    *(("departure", kind) for kind in _KINDS),
    *((by, name) for by, names in CLASSES.items() for name in names),
    *product(CLASSES["text"], CLASSES["angle"]),
]
_COLUMNS = {case: column for column, case in enumerate(_CASES)}


class Rate(msgspec.Struct):
    """`count` `of` so many, with the share's 95% interval. Both are None if `of` is 0."""

    count: int
    of: int
    share: float | None
    interval: Interval | None


class Departed(msgspec.Struct):
    """The `runs` that first left the path in one way, and those of them that still succeeded."""

    runs: Rate
    succeed: Rate


class Hint(msgspec.Struct):
    """The share of named turns that were correct, less that of unnamed ones at like angles."""

    gap: float
    interval: Interval


class Failures(msgspec.Struct):
    """`turns` has the correct ones by "side", "angle", "stairs" and "text"."""

    departures: dict[str, Departed]
    turns: dict[str, dict[str, Rate]]
    hint: Hint | None


class Outcomes(NamedTuple):
    """How each run went. `paths` are numbered; `departures` is empty with no trajectories."""

    rule: str
    instr_ids: list[str]
    paths: Ints
    succeeds: Bools
    departures: list[str]


def outcomes_of(runs: Runs, table: Table) -> Outcomes:
    departures = []
    if all(run.nodes for run in runs):
        departures = [ON_PATH] * len(runs)
        for row, run in runs.house_by_house():
            departures[row] = departure_of(run)[0] or ON_PATH
    instr_ids = [run.instr_id for run in runs]
    return Outcomes(table.rule, instr_ids, runs.paths, table.columns["sr"] > 0, departures)


def failures_of(
    runs: Runs, outcomes: Outcomes, named_steps: Mapping[str, tuple[int, ...]], seed: int
) -> Failures:
    """Tally the departures and the turns. `named_steps` has those that each text names."""
    # For each path and each of _CASES: how often it came up, and how often it went well.
    tally = np.zeros((outcomes.paths.max() + 1, len(_CASES), 2), np.uint32)
    cells = tally.data  # A memoryview is quicker than numpy at one cell.
    for row, run in runs.house_by_house():
        path = outcomes.paths.item(row)
        departure = ("departure", outcomes.departures[row]), outcomes.succeeds.item(row)
        for case, went_well in departure, *_turn_cases(run, named_steps.get(run.instr_id)):
            cells[path, _COLUMNS[case], 0] += 1
            cells[path, _COLUMNS[case], 1] += went_well
    # The first row of sums is for the runs as they are, and the others are for resamples.
    counts = tally.reshape(len(tally), -1)
    sums = np.vstack([counts.sum(axis=0), resampled_sums(counts.T, seed)])
    total = dict(zip(_CASES, sums.T[::2], strict=True))
    good = dict(zip(_CASES, sums.T[1::2], strict=True))

    failures = Failures({}, {by: {} for by in CLASSES}, _hint(good, total))
    every_run = np.sum([total["departure", kind] for kind in _KINDS], axis=0)
    for by, name in _CASES:
        rate = _rate(good[by, name], total[by, name])
        if by == "departure":
            failures.departures[name] = Departed(_rate(total[by, name], every_run), rate)
        elif by in CLASSES and rate.of:
            failures.turns[by][name] = rate
    return failures


def _turn_cases(run: Run, named: tuple[int, ...] | None) -> Iterator[tuple[Case, bool]]:
    """Yield each case that each of its choices counts as, with whether it chose right."""
    for turn, correct in choices_of(run):
        here, there = run.path[turn.step : turn.step + 2]
        angle = next(name for most, name in ANGLES.items() if abs(turn.degrees) <= most)
        yield ("side", turn.taken), correct
        yield ("angle", angle), correct
        yield ("stairs", "stairs" if run.scan.exits[here][there].slope else "level"), correct
        if named is not None:
            text = "named" if turn.step in named else "unnamed"
            yield ("text", text), correct
            yield (text, angle), correct


def _rate(count: Floats, of: Floats) -> Rate:
    if not of[0]:
        return Rate(0, 0, None, None)
    with np.errstate(invalid="ignore"):
        shares = count / of
    return Rate(int(count[0]), int(of[0]), float(shares[0]), interval_of(shares[1:]))


def _hint(good: dict[Case, Floats], total: dict[Case, Floats]) -> Hint | None:
    """Compare each angle apart, since people name the sharper turns."""
    # The axes are named or not, the angle, and the resample.
    correct, turns = (
        np.array([[sums[text, angle] for angle in CLASSES["angle"]] for text in CLASSES["text"]])
        for sums in (good, total)
    )
    if turns[..., 0].sum(axis=1).min() < FEWEST_FOR_A_HINT:
        return None
    with np.errstate(invalid="ignore"):
        weights = np.nan_to_num(turns.prod(axis=0) / turns.sum(axis=0))  # Mantel and Haenszel's.
        named, unnamed = np.nan_to_num(correct / turns)
        gaps = (weights * (named - unnamed)).sum(axis=0) / weights.sum(axis=0)
    return None if np.isnan(gaps[0]) else Hint(float(gaps[0]), interval_of(gaps[1:]))
