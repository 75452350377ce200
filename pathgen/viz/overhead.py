"""Drawing a scene's route and agents: from above, and from the side."""

from __future__ import annotations

import math
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgen.viz import backdrop
from pathgen.viz.attempts import Attempt, letter_of
from pathgen.viz.canvas import AGENTS, ELSEWHERE, GRAPH, INK
from pathgen.viz.lettering import Lettering
from pathgen.viz.scene import Reading, Scene, Sentence
from pathgen.world.geometry import SUCCESS_METRES, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

START: dict[str, Any] = {"marker": "o", "ms": 8, "mfc": "white", "mec": INK, "mew": 1.6, "ls": ""}
GOAL: dict[str, Any] = {"marker": "*", "ms": 15, "mfc": INK, "mec": "white", "mew": 0.7, "ls": ""}
TURN: dict[str, Any] = {"marker": "D", "ms": 5.5, "mfc": "white", "mec": INK, "mew": 1.1, "ls": ""}
OTHER_WAY: dict[str, Any] = {"color": INK, "lw": 1.1, "ls": (0, (1, 1.3))}
CLEAR_POINTS = 30  # This far from other legs, one place for a number is as good as another.
_DASHES = ((4, 1.5), (5, 1.5, 1, 1.5), (2, 1), (8, 2))


def agent_look(index: int) -> dict[str, Any]:
    dashes = _DASHES[(index + index // len(AGENTS)) % len(_DASHES)]
    return {"color": AGENTS[index % len(AGENTS)], "ls": (0, dashes), "lw": 1.2}


def number_look(sentence: Sentence) -> dict[str, Any]:
    disc = {"boxstyle": "circle,pad=0.2", "fc": sentence.colour, "lw": 0}
    return {"color": "white", "size": 7, "weight": "bold", "bbox": disc}


def draw_map(
    letters: Lettering, scene: Scene, reading: Reading, attempts: list[Attempt | None]
) -> None:
    """x runs right and y up, so that a left turn is one on paper."""
    axes, spots = letters.axes, scene.pose.scan.positions[:, :2]
    route = spots[scene.path]
    axes.set(xlim=letters.bounds[:, 0], ylim=letters.bounds[:, 1], aspect="equal")
    axes.set_axis_off()
    backdrop.draw_house(axes, scene, reading)
    _draw_scale(letters)
    _draw_ends(letters, scene)
    _draw_other_ways(letters, scene)
    for leg in reading.legs:
        nodes = scene.path[leg.first : leg.last + 1]
        _draw_walk(letters, scene, nodes, 0, color=leg.colour, lw=3.2, zorder=4, gid="leg")
    walked = [(agent, attempt) for agent, attempt in enumerate(attempts) if attempt]
    for agent, attempt in walked:
        # Shifted, so that agents who take the same edge do not hide it or each other.
        shift = np.multiply([1, -0.7], 3.5 * letters.point * (agent // 2 + 1) * (-1) ** agent)
        _draw_walk(letters, scene, attempt.walk, shift, **agent_look(agent), zorder=5, gid="agent")

    # The labels that matter most choose their places first.
    for leg in (leg for leg in reading.legs if leg.number):
        _number(letters, route, leg)
    backdrop.draw_things(letters, scene, reading)
    for name, node in {"start": scene.path[0], "goal": scene.path[-1]}.items():
        if scene.floor_note(node):
            _tag(letters, scene, node, name, INK)
    for agent, (walk, _, metres, departure, step) in walked:
        name, colour = letter_of(agent), agent_look(agent)["color"]
        _tag(letters, scene, walk[-1], f"{name} stops" + (f", {metres}" if metres else ""), colour)
        if step is not None and departure != "stopped_early":
            _tag(letters, scene, scene.path[step], f"{name} leaves", colour)
    for step in sorted({word.step for word in reading.suspects}):
        _tag(letters, scene, scene.path[step], f"step {step}", INK)
    backdrop.name_rooms(letters, scene, reading)
    for step, words in scene.flights():
        middle = route[step : step + 2].mean(axis=0)
        letters.beside(middle, words, (6, 10, 16), size=7, style="italic", needed=False)


def _number(letters: Lettering, route: Floats, leg: Sentence) -> None:
    """Tied to its leg where that is clearest of the others, and nearer to it than to them."""
    lines, steps = np.stack([route[:-1], route[1:]], axis=1), slice(leg.first, leg.last)
    own, others = lines[steps], np.delete(lines, steps, axis=0)
    points = np.vstack([(1 - part) * own[:, 0] + part * own[:, 1] for part in (0.5, 0.25, 0.75)])
    point = points[np.minimum(_distances(points, others), CLEAR_POINTS * letters.point).argmax()]
    text = str(leg.number)
    look: dict[str, Any] = number_look(leg) | {"gid": "number"}
    places = letters.around(point, text, (4, 8, 14, 20), look["size"])
    nearer = _distances(places, own) + letters.point < _distances(places, others)
    place = letters.at(places[nearer] if nearer.any() else places, text, **look)
    letters.axes.plot(*np.array([point, place]).T, color=leg.colour, lw=1, zorder=4)


def _distances(points: Floats, lines: Floats) -> Floats:
    """From each point to the nearest of some straight lines."""
    offsets, along = points[:, None] - lines[:, 0], lines[:, 1] - lines[:, 0]
    parts = (offsets * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-12)
    away = offsets - parts.clip(0, 1)[..., None] * along
    return np.linalg.norm(away, axis=2).min(axis=1, initial=np.inf)


def _alpha(scene: Scene, node: int) -> float:
    return ELSEWHERE if scene.floor_note(node) else 1


def _draw_walk(letters: Lettering, scene: Scene, nodes: list[int], shift: Any, **look: Any) -> None:
    """Its edges on other floors fade."""
    points = scene.pose.scan.positions[nodes, :2] + shift
    here = scene.house.floors[nodes] == scene.floor
    for shown, run in groupby(range(len(nodes) - 1), lambda step: here[step] or here[step + 1]):
        steps = list(run)
        part = points[steps[0] : steps[-1] + 2]
        letters.axes.plot(*part.T, alpha=1 if shown else ELSEWHERE, **look)
    letters.avoid_line(points)


def _draw_ends(letters: Lettering, scene: Scene) -> None:
    from matplotlib.patches import Circle

    axes, (start, goal) = letters.axes, scene.pose.scan.positions[scene.path][[0, -1], :2]
    if scene.has_goal:
        alpha = _alpha(scene, scene.path[-1])
        ring = Circle(goal, SUCCESS_METRES, fill=False, ec=GRAPH, ls="--", lw=0.8, alpha=alpha)
        axes.add_patch(ring)
        axes.plot(*goal, **GOAL, alpha=alpha, zorder=7, gid="goal")
        letters.avoid_mark(goal, 7)
    facing, alpha = math.radians(scene.pose.facing), _alpha(scene, scene.path[0])
    tip = start + 22 * letters.point * np.array([math.sin(facing), math.cos(facing)])
    arrow = {"arrowstyle": "-|>", "color": INK, "lw": 1.4, "shrinkA": 4, "shrinkB": 0}
    axes.annotate("", tip, start, arrowprops=arrow | {"alpha": alpha}, zorder=8, gid="heading")
    axes.plot(*start, **START, alpha=alpha, zorder=8, gid="start")
    for spot in np.linspace(start, tip, 3):
        letters.avoid_mark(spot, 5)


def _draw_other_ways(letters: Lettering, scene: Scene) -> None:
    spots = scene.pose.scan.positions[:, :2]
    for turn in (turn for turn in scene.turns if turn.alternatives):
        node = scene.path[turn.step]
        alpha = _alpha(scene, node)
        letters.axes.plot(*spots[node], **TURN, alpha=alpha, zorder=6, gid="counterfactual")
        letters.avoid_mark(spots[node], 4)
        for way in scene.other_ways(turn):
            _draw_walk(letters, scene, [node, way], 0, **OTHER_WAY, zorder=3)


def _tag(letters: Lettering, scene: Scene, node: int, text: str, colour: str) -> None:
    """On a line from its viewpoint, since several may speak of one."""
    spot, note = scene.pose.scan.positions[node, :2], scene.floor_note(node)
    box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour, "lw": 0.7}
    box["ls"] = ":" if note else "-"
    letters.call_out(spot, text + note, not note, size=7, color=colour, bbox=box, gid="tag")


def _draw_scale(letters: Lettering) -> None:
    axes, point = letters.axes, letters.point
    sizes = [size * 10**power for power in range(7) for size in (1, 2, 5)]
    metres = max(size for size in sizes if size <= max(80 * point, 1))
    x, y = letters.bounds[0] + 10 * point
    axes.plot([x, x + metres], [y, y], color=INK, lw=2, solid_capstyle="butt", gid="scale")
    letters.avoid_line(np.array([[x, y], [x + metres, y]]))
    backing = {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 1}
    letters.at([[x + metres / 2, y + 7 * point]], f"{metres} m", size=8, bbox=backing)


def draw_profile(axes: Axes, scene: Scene, legs: list[Sentence]) -> None:
    points = scene.pose.scan.positions[scene.path]
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    rise = points[:, 2] - points[0, 2]
    for leg in legs:
        part = slice(leg.first, leg.last + 1)
        axes.plot(along[part], rise[part], color=leg.colour, lw=2.5)
    axes.margins(0.02, 0.2)
    axes.locator_params(axis="y", nbins=3)
    axes.tick_params(labelsize=7, length=2)
    axes.set_xlabel("metres walked", size=8, labelpad=1)
    axes.set_ylabel("height (m)", size=8, labelpad=2)
