"""What goes wrong in one agent's runs: how they leave the path, and which turns they miss."""

from array import array
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from pathgen.datasets.results.runs import Run, house_by_house
from pathgen.routes.turns import Junction
from pathgen.scoring.bootstrap import Interval, interval_of, numbered, resampled_counts
from pathgen.scoring.choices import choices_of
from pathgen.scoring.departures import DEPARTURES
from pathgen.world.geometry import Floats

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


def failures_of(
    runs: list[Run],
    success: Floats,
    departures: list[str],
    named: Mapping[str, tuple[int, ...]],
    seed: int,
) -> Failures:
    """`named` is what `named_steps` gives."""
    kinds = [*DEPARTURES, ON_PATH]
    turns = [(by, own) for by, classes in CLASSES.items() for own in classes]
    cells = [(text, angle) for text in CLASSES["text"] for angle in CLASSES["angle"]]
    column = {key: at for at, key in enumerate([*kinds, *turns, *cells])}
    rows = numbered(run.task.group for run in runs)
    paths = int(rows.max()) + 1
    # For each path and each key: how many cases there were, and how many went well.
    tally = array("i", [0]) * (paths * len(column) * 2)
    for at, run in house_by_house(runs):
        outcomes: list[tuple[Any, bool]] = [(departures[at], bool(success[at]))]
        for turn, correct in choices_of(run):
            outcomes += [(key, correct) for key in _keys_of(run, turn, named.get(run.instr_id))]
        first = int(rows[at]) * len(column)
        for key, went_well in outcomes:
            cell = 2 * (first + column[key])
            tally[cell] += 1
            tally[cell + 1] += went_well
    counts = np.reshape(tally, (paths, len(column), 2))
    resampled = resampled_counts(counts.reshape(paths, -1), seed)
    # The first row is the runs as they are, and the others are resamples.
    sums = np.vstack([counts.sum(axis=0).ravel(), resampled])
    cases, good = ({key: sums[:, 2 * at + n] for key, at in column.items()} for n in (0, 1))
    every = np.sum([cases[kind] for kind in kinds], axis=0)
    return Failures(
        {
            kind: Departed(_rate(cases[kind], every), _rate(good[kind], cases[kind]))
            for kind in kinds
        },
        {
            by: {own: _rate(good[by, own], cases[by, own]) for own in classes if cases[by, own][0]}
            for by, classes in CLASSES.items()
        },
        _hint(
            *(
                np.reshape([own[key] for key in cells], (2, len(ANGLES), -1))
                for own in (good, cases)
            )
        ),
    )


def _keys_of(run: Run, turn: Junction, named: tuple[int, ...] | None) -> Iterator[tuple[str, str]]:
    here, there = run.task.path[turn.step : turn.step + 2]
    angle = next(name for most, name in ANGLES.items() if abs(turn.degrees) <= most)
    yield "side", turn.taken
    yield "angle", angle
    yield "stairs", "stairs" if run.scan.exits[here][there].slope else "level"
    if named is not None:
        text = "named" if turn.step in named else "unnamed"
        yield "text", text
        yield text, angle


def _rate(count: Floats, of: Floats) -> Rate:
    if not of[0]:
        return Rate(0, 0, None, None)
    with np.errstate(invalid="ignore"):
        shares = count / of
    return Rate(int(count[0]), int(of[0]), float(shares[0]), interval_of(shares[1:]))


def _hint(good: Floats, cases: Floats) -> Hint | None:
    """People name the sharper turns, so each angle is compared apart, with Mantel and Haenszel's
    weights. The axes are named or not, the angle, and the resample."""
    if cases[..., 0].sum(axis=1).min() < FEWEST_FOR_A_HINT:
        return None
    with np.errstate(invalid="ignore"):
        weights = np.nan_to_num(cases.prod(axis=0) / cases.sum(axis=0))
        named, unnamed = np.nan_to_num(good / cases)
        gaps = (weights * (named - unnamed)).sum(axis=0) / weights.sum(axis=0)
    return None if np.isnan(gaps[0]) else Hint(float(gaps[0]), interval_of(gaps[1:]))
