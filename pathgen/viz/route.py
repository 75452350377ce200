"""A figure of one route: its map, its height profile, its instruction and a legend."""

from __future__ import annotations

import math
import textwrap
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pathgen.datasets.dataset import find
from pathgen.datasets.read import Source, read
from pathgen.errors import PathgenError
from pathgen.files import StrPath
from pathgen.scoring.runs import DEPARTURES
from pathgen.viz import overhead
from pathgen.viz.canvas import ELSEWHERE, INK, Lettering, drawing, legend, plain
from pathgen.viz.overhead import Look
from pathgen.viz.scene import (
    DIFFERS,
    SUSPECT,
    Agents,
    Attempt,
    Reading,
    Scene,
    Sentence,
    attempts_of,
    letter_of,
    scenes_of,
    twin_id,
)
from pathgen.world.geometry import Floats, Gait, step_lengths

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
WIDTH, MARGIN, TITLE, PROFILE, LINE = 4.8, 0.15, 0.3, 1.0, 0.18
CHARACTERS_A_LINE = 64
MARKED = {"": "{}", SUSPECT: "[{}]", DIFFERS: "«{}»"}


class _Panel(NamedTuple):
    """One column of the figure."""

    scene: Scene
    reading: Reading
    attempts: list[Attempt | None]

    def lines(self) -> list[tuple[str, Sentence, bool]]:
        """The words, their sentence, and whether they open it."""
        lines = []
        for sentence in self.reading.sentences:
            text = plain("".join(MARKED[mark].format(words) for words, mark in sentence.pieces))
            wrapped = textwrap.wrap(text, CHARACTERS_A_LINE)
            lines += [(line, sentence, not row) for row, line in enumerate(wrapped)]
        return lines

    def notes(self) -> list[str]:
        notes = [f"[{word.word}] is suspect: {word.evidence}." for word in self.reading.suspects]
        return notes + ["The steps of each sentence are estimated."] * self.reading.estimated


def plot(
    source: Source,
    id: int | str | None = None,
    *,
    results: Agents = (),
    success: str | None = None,
    style: StrPath | None = None,
    out: StrPath | None = None,
) -> Figure:
    """Draw one route from above with its instruction, beside its twin if it has one.

    Args:
        source: The episodes: a Dataset, a split's name, a file's path, a list of episodes or one
            episode.
        id: A path_id or an instr_id. The default is the first episode's.
        results: Agents' trajectories to add: a results file, a list of them, or a mapping from
            agents' names to files or records.
        success: "r2r" or "reverie", as for `score`.
        style: The style by which sentences are matched with steps: a name or a TOML template's
            path. The default is the one that the source remembers, then "paper".
        out: A .png, .svg or .pdf file to save it as.

    Returns:
        The matplotlib Figure. Drawing needs the `plot` extra.

    Examples:
        >>> dataset = pathgen.sample("demo", 5)
        >>> results = {"random": pathgen.baseline("random", dataset)}
        >>> pathgen.plot(dataset, "1000000_1", results=results, out="route.svg")
        <Figure ...>
    """
    source = read(source)
    episode, index = find(source, id)
    episodes = [episode]
    if twin := twin_id(episode):
        episodes += islice((other for other in source if str(other.path_id) == twin), 1)
    agents = attempts_of(results, source, episodes, success)
    panels = []
    for scene in scenes_of(source, episodes, style):
        reading = scene.readings[min(index, len(scene.readings) - 1)]
        panels.append(_Panel(scene, reading, [runs.get(reading.id) for runs in agents.values()]))
    for name, attempt in zip(agents, panels[0].attempts, strict=True):
        if attempt is None:
            raise PathgenError(
                f"The results {name} lack instr_id {panels[0].reading.id}. Choose another `id=`."
            )
    return _figure(panels, list(agents), out)


def _figure(panels: list[_Panel], agents: list[str], out: StrPath | None) -> Figure:
    """From the top, a column has its title, map, profile, words and agents. The key is below."""
    bounds = _bounds(panels)
    across, up = np.ptp(bounds, axis=0)
    inner = WIDTH - 2 * MARGIN
    profile = PROFILE if any(panel.scene.climbs for panel in panels) else 0.0
    marks, columns = _marks(panels, bounds), 3 * len(panels)
    key = LINE * (0.6 + math.ceil(len(marks) / columns))
    walks = LINE * (len(agents) + 0.3 * bool(agents))
    words = LINE * (max(len(panel.lines()) + len(panel.notes()) for panel in panels) + 0.7)
    bottom = key + walks + words
    width, height = WIDTH * len(panels), TITLE + inner * up / across + profile + bottom

    with drawing(width, height, out) as figure:
        inches = np.array([width, height, width, height])
        _draw_key(figure, marks, loc="lower center", ncols=columns, columnspacing=1.2)
        for column, panel in enumerate(panels):
            left = column * WIDTH + MARGIN
            box = np.divide((left, bottom + profile, inner, inner * up / across), inches)
            axes = figure.add_axes(tuple(box), label="map")
            letters = Lettering(axes, bounds, across / inner / 72)
            overhead.Overhead(letters, panel.scene, panel.reading).draw(panel.attempts)
            names = filter(None, [panel.reading.id, panel.scene.episode.scan])
            title = " in ".join(plain(name, 24) for name in names)
            axes.set_title(f"{title}, its twin" if column else title, size=9, loc="left")
            if profile:
                box = np.divide((left + 0.45, bottom + 0.35, inner - 0.5, profile - 0.45), inches)
                _draw_profile(figure.add_axes(tuple(box), label="profile"), panel)
            _draw_words(figure, panel, left, bottom)
            if agents:
                place = {"bbox_to_anchor": (left / width, key / height), "borderaxespad": 0}
                _draw_key(figure, _walks(agents, panel), loc="lower left", handlelength=3, **place)
    return figure


def _bounds(panels: list[_Panel]) -> Floats:
    """The corners of a view of everything that is drawn, at most as high as it is wide."""
    parts: list[Any] = []
    for scene, reading, attempts in panels:
        walked = [node for attempt in attempts if attempt for node in attempt.walk]
        parts.append(scene.house.spots[scene.path + walked + reading.room_nodes])
        parts += scene.house.track.ways if scene.house.track else []
        parts += [(thing.x, thing.y) for thing in scene.things(reading)]
        parts.append(scene.house.spots[scene.path[-1]] + [[-scene.radius], [scene.radius]])
    points = np.vstack(parts)
    size = np.ptp(points, axis=0)
    size += max(0.2 * size.max(), 3)
    size = np.maximum(size, size[::-1] * [1, 0.5])
    return (points.min(axis=0) + points.max(axis=0)) / 2 + [-size / 2, size / 2]


def _draw_profile(axes: Axes, panel: _Panel) -> None:
    points = panel.scene.house.layout.positions[panel.scene.path]
    along = np.append(0, np.cumsum(step_lengths(points)))
    rise = points[:, 2] - points[0, 2]
    for leg in panel.reading.legs:
        part, track = slice(leg.first, leg.last + 1), panel.scene.house.track
        line = track.profile(*leg.poses) if track and leg.poses else (along[part], rise[part])
        axes.plot(*line, color=leg.colour, lw=2.5)
    axes.update_datalim([(1, 0)])  # A drone may only rise.
    axes.margins(0.02, 0.2)
    axes.locator_params(axis="y", nbins=3)
    axes.tick_params(labelsize=7, length=2)
    axes.set_xlabel("metres walked", size=8, labelpad=1)
    axes.set_ylabel("height (m)", size=8, labelpad=2)


def _draw_words(figure: Figure, panel: _Panel, left: float, top: float) -> None:
    lines = panel.lines()
    place: Look = {"va": "center", "transform": figure.dpi_scale_trans}
    indent = 0.22 if any(sentence.number for _, sentence, _ in lines) else 0.0
    for row, (line, sentence, opens) in enumerate(lines, start=1):
        y = top - LINE * row
        figure.text(left + indent, y, line, color=sentence.colour, **place)
        if opens and sentence.number:
            look = overhead.number_look(sentence) | place
            figure.text(left + 0.08, y, str(sentence.number), ha="center", **look)
    for row, note in enumerate(panel.notes(), start=len(lines) + 1):
        look = {"weight": "bold"} if note.startswith("[") else {"style": "italic", "alpha": 0.6}
        figure.text(left + indent, top - LINE * row, note, look, **place)


def _marks(panels: list[_Panel], bounds: Floats) -> dict[str, Look]:
    """Return the legend's entries for the marks that the maps will show."""
    marks, scenes = {"start, heading": overhead.START}, [panel.scene for panel in panels]
    if scenes[0].has_goal:
        marks[f"goal, {scenes[0].radius:g} m"] = overhead.GOAL | {"ms": 12}
    if any(scene.forks for scene in scenes):
        marks["counterfactual turn"] = overhead.TURN | overhead.OTHER_WAY
    if Gait.BACK in scenes[0].gaits:
        marks["backing up"] = overhead.BACKING | {"color": INK, "lw": 3.2}
    for words, gait in ("rising", Gait.RISE), ("descending", Gait.SINK):
        if gait in scenes[0].gaits:
            marks[words] = overhead.RISES[gait]
    if any(scene.things(reading) for scene, reading, _ in panels):
        marks["object in the text"] = overhead.OBJECT
    house = scenes[0].house
    ends = house.spots[house.stairs[house.floors[house.stairs] == scenes[0].floor]]
    in_sight = ((bounds[0] < ends) & (ends < bounds[1])).all(axis=1).any()
    if in_sight or any(scene.stairs for scene in scenes):
        marks["stairs"] = overhead.STAIRS
    if any((scene.house.floors[scene.path] != scene.floor).any() for scene in scenes):
        marks["on another floor"] = {"color": INK, "lw": 3.2, "alpha": ELSEWHERE}
    return marks


def _walks(agents: list[str], panel: _Panel) -> dict[str, Look]:
    walks = {}
    for agent, (name, attempt) in enumerate(zip(agents, panel.attempts, strict=True)):
        label = f"{letter_of(agent)}: {plain(name, 24)}"
        if attempt is None:
            label += ", no run"
        elif attempt.metres:
            how = DEPARTURES.get(attempt.departure or "", "kept to the route")
            label += f", {'succeeds' if attempt.success else 'fails'} at {attempt.metres} ({how})"
        walks[label] = overhead.agent_look(agent)
    return walks


def _draw_key(figure: Figure, looks: dict[str, Look], **options: Any) -> None:
    from matplotlib.lines import Line2D

    legend(figure, [Line2D([], [], **look) for look in looks.values()], list(looks), **options)
