"""Charts of whole datasets, of a diagnosis and of an explanation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pathgen.ablation.suite import ORIGINAL
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.read import Sources, read, read_all
from pathgen.errors import PathgenError, warn
from pathgen.files import StrPath
from pathgen.routes.turns import junctions
from pathgen.scoring.diagnosis import Diagnosis
from pathgen.text.words import TOKEN
from pathgen.viz.canvas import LEGS, drawing, legend, plain
from pathgen.world.geometry import TURN_DEGREES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from pathgen.agents.running import Explanation


class _Histogram(NamedTuple):
    label: str
    bin_width: int
    shares_of: str
    ticks: range | None = None
    shift: float = 0.0  # Of the bins' edges, to centre whole numbers on their ticks.


_CHARTS = {
    "angle": _Histogram("degrees between edges (left < 0)", 15, "steps", range(-180, 181, 60)),
    "metres": _Histogram("path length (m)", 1, "paths"),
    "tokens": _Histogram("instruction length (tokens)", 10, "instructions"),
    "ways": _Histogram("counterfactuals at a turn", 1, "turns", range(3), shift=-0.5),
}
_LINES = ("-", "--", "-.", ":")


def plot_distributions(
    sources: Sources, out: StrPath | None = None, *, threshold: float = TURN_DEGREES
) -> Figure:
    """Chart turn angles, lengths and counterfactuals, beside those of R2R's train split.

    If R2R is not found, it is left out with a warning.

    Args:
        sources: One source or a list of them. Each is a Dataset, a split's name, a file's path, a
            list of episodes or one episode.
        out: A .png, .svg or .pdf file to save it as.
        threshold: A turn is a change of bearing by more than this many degrees.

    Returns:
        The matplotlib Figure. Drawing needs the `plot` extra.

    Examples:
        >>> figure = pathgen.plot_distributions(["demo", pathgen.sample("demo", 50)], "paths.svg")
        >>> len(figure.axes)
        4
    """
    sets = read_all(sources)
    if not sets:
        raise PathgenError("There is nothing to draw. Give at least one dataset.")
    if not any(source.split == "train" for source in sets):
        if sets[0].data.split_file("train") and sets[0].data.graph_files:
            sets.append(read("train", sets[0].data))
        else:
            warn("R2R is not drawn, since it was not found. `pathgen data download` fetches it.")
    counted = [_histograms(source, threshold) for source in sets]
    with drawing(8, 5.2, out, layout="constrained") as figure:
        for axes, (key, chart) in zip(figure.subplots(2, 2).flat, _CHARTS.items(), strict=True):
            handles = []
            for index, (source, counts) in enumerate(zip(sets, counted, strict=True)):
                bins = np.arange(min(counts[key], default=0), max(counts[key], default=0) + 2)
                total = counts[key].total() or 1
                shares = np.array([counts[key][number] for number in bins[:-1]]) / total
                look: dict = {"color": LEGS[index % len(LEGS)], "ls": _LINES[index % 4], "lw": 1.5}
                if source.split == "train":
                    look = {"color": "#D0D0D0", "fill": True, "zorder": 0}
                edges = bins * chart.bin_width + chart.shift
                handles.append(axes.stairs(100 * shares, edges, **look))
            axes.set(xlabel=chart.label, ylabel=f"% of {chart.shares_of}")
            if chart.ticks:
                axes.set_xticks(chart.ticks)
        names = [f"R2R {source.split}" if source.split else source.name for source in sets]
        _name_series(figure, handles, names)
    return figure


def _name_series(figure: Figure, handles: list[Any], names: list[str]) -> None:
    legend(
        figure, handles, [plain(name, 32) for name in names], loc="outside upper center", ncols=3
    )


def _histograms(source: Dataset, threshold: float) -> dict[str, Counter[int]]:
    counts: dict[str, Counter[int]] = {key: Counter() for key in _CHARTS}
    for chunk in source.map_chunks(list):
        values: dict[str, list[float]] = {key: [] for key in _CHARTS}
        values["tokens"] += (
            len(TOKEN.findall(text)) for episode in chunk for text in episode.instructions
        )
        for group in by_scan(source, [episode for episode in chunk if len(episode.path) > 1]):
            walks = group.walks
            values["angle"] += np.delete(walks.step_swerve, walks.first_step).tolist()
            values["metres"] += walks.lengths.tolist()
            turns = (
                turn for path in walks.paths() for turn in junctions(walks.scan, path, threshold)
            )
            values["ways"] += (len(turn.alternatives) for turn in turns)
        for key, chart in _CHARTS.items():
            counts[key].update(int(value // chart.bin_width) for value in values[key])
    return counts


def plot_diagnosis(
    diagnoses: Diagnosis | Mapping[str, Diagnosis], out: StrPath | None = None
) -> Figure:
    """Chart success under each ablation, a point for each agent. Bars are the drops' 95% intervals.

    Args:
        diagnoses: What `diagnose` returned for one agent or several, or a mapping from agents'
            names to those.
        out: A .png, .svg or .pdf file to save it as.

    Returns:
        The matplotlib Figure. Drawing needs the `plot` extra.

    Examples:
        >>> dataset = pathgen.sample("demo", 20)
        >>> results = {
        ...     "original": pathgen.baseline("rules", dataset),
        ...     "swap": pathgen.baseline("rules", pathgen.ablate(dataset, "swap")),
        ... }
        >>> diagnosis = pathgen.diagnose(results, dataset)
        >>> pathgen.plot_diagnosis({"rule follower": diagnosis}, "diagnosis.svg")
        <Figure ...>
    """
    if isinstance(diagnoses, Diagnosis):
        diagnoses = diagnoses.agents or {"": diagnoses}
    names = list(
        dict.fromkeys(name for diagnosis in diagnoses.values() for name in diagnosis.conditions)
    )
    with drawing(max(4, 1 + 0.55 * len(names)), 3.4, out, layout="constrained") as figure:
        axes, handles = figure.subplots(), []
        for index, diagnosis in enumerate(diagnoses.values()):
            colour, original = LEGS[index % len(LEGS)], diagnosis.conditions[ORIGINAL].sr
            # Masks have no order, so no line joins them. Agents stand side by side.
            shift = 0.5 * ((index + 0.5) / len(diagnoses) - 0.5)
            places = [names.index(name) + shift for name in diagnosis.conditions]
            shown = list(diagnosis.conditions.values())
            look: dict = {"color": colour, "marker": "osD^v"[index % 5], "ls": "", "clip_on": False}
            handles += axes.plot(places, [100 * condition.sr for condition in shown], **look)
            axes.axhline(100 * original, color=colour, lw=0.6, ls=":")
            for at, condition in zip(places, shown, strict=True):
                if condition.interval:
                    axes.vlines(
                        at, *(100 * (original - np.array(condition.interval))), color=colour
                    )
        labels = [plain(name, 24) for name in names]
        axes.set_xticks(range(len(names)), labels, rotation=35, ha="right", rotation_mode="anchor")
        axes.set(ylabel="success (%)", ylim=(0, None), xlim=(-0.4, len(names) - 0.6))
        if any(diagnoses):
            _name_series(figure, handles, list(diagnoses))
    return figure


def plot_explanation(explanation: Explanation, out: StrPath | None = None) -> Figure:
    """Chart each token's 1-TENT at each step: the darker, the more it decided that step.

    Args:
        explanation: One of those that `pathgen.agents.explain` returns.
        out: A .png, .svg or .pdf file to save it as.

    Returns:
        The matplotlib Figure. Drawing needs the `plot` extra.

    Examples:
        >>> from pathgen import agents
        >>> dataset = pathgen.sample("demo", 4)
        >>> _ = agents.train(dataset, "generative", policy="generative", steps=2, batch=2, width=8)
        >>> explanation = agents.explain("generative", dataset, id="1000000_0")[0]
        >>> pathgen.plot_explanation(explanation, "explanation.svg")
        <Figure ...>
    """
    tokens, steps = explanation.tokens, explanation.steps
    values = np.array([step.one_minus_tent for step in steps])
    size = max(4, 1.6 + 0.17 * len(tokens)), 1.7 + 0.25 * len(steps)
    with drawing(*size, out, layout="constrained") as figure:
        axes = figure.subplots()
        image = axes.imshow(values, "Blues", vmin=0, vmax=max(values.max(), 0.01), aspect="auto")
        axes.set_xticks(range(len(tokens)), [plain(token, 14) for token in tokens], rotation=90)
        axes.set_yticks(range(len(steps)), [*map(str, range(1, len(steps))), "last"])
        axes.set(ylabel="step", title=plain(explanation.instr_id, 40))
        figure.colorbar(image, label="1 - TENT", pad=0.02)
    return figure
