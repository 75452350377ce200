"""Drawing one instruction's house, route and agents from above."""

import math
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from pathgen.errors import counted
from pathgen.viz.canvas import AGENTS, ELSEWHERE, GRAPH, INK, ROOM_NAME, THING, TREADS, Lettering
from pathgen.viz.house import Area
from pathgen.viz.scene import Attempt, Reading, Scene, Sentence, letter_of
from pathgen.world.geometry import Floats, Gait

Look = dict[str, Any]  # matplotlib's options for a line or a text.
START: Look = {"marker": "o", "ms": 8, "mfc": "white", "mec": INK, "mew": 1.6, "ls": ""}
GOAL: Look = {"marker": "*", "ms": 15, "mfc": INK, "mec": "white", "mew": 0.7, "ls": ""}
TURN: Look = {"marker": "D", "ms": 5.5, "mfc": "white", "mec": INK, "mew": 1.1, "ls": ""}
OTHER_WAY: Look = {"color": INK, "lw": 1.1, "ls": (0, (1, 1.3))}
OBJECT: Look = {"marker": "s", "ms": 4, "color": THING, "ls": ""}
STAIRS: Look = {"color": TREADS, "lw": 9, "ls": (0, (0.09, 0.25))}
# Backing up is dashed, so that a way forward that it retraces shows through.
BACKING: Look = {"ls": (0, (1.4, 0.9))}
RISES: dict[Gait, Look] = {
    gait: TURN | {"marker": marker, "ms": 8}
    for gait, marker in ((Gait.RISE, "^"), (Gait.SINK, "v"))
}
_DASHES = ((4, 1.5), (5, 1.5, 1, 1.5), (2, 1), (8, 2))
CLEAR_POINTS = 30  # This far from other legs, one place for a number is as good as another.
MOST_PIECES = 30  # Of a leg, beside which its number is tried.
NAMED_ONCE_METRES = 1.5  # The chairs at one table share a name.


def agent_look(index: int) -> Look:
    dashes = _DASHES[(index + index // len(AGENTS)) % len(_DASHES)]
    return {"color": AGENTS[index % len(AGENTS)], "ls": (0, dashes), "lw": 1.2}


def number_look(sentence: Sentence) -> Look:
    disc = {"boxstyle": "circle,pad=0.2", "fc": sentence.colour, "lw": 0}
    return {"color": "white", "size": 7, "weight": "bold", "bbox": disc}


class Overhead:
    """The floor with most of the route. x runs right and y up, so a left turn is one on paper."""

    def __init__(self, letters: Lettering, scene: Scene, reading: Reading) -> None:
        self.letters, self.axes, self.scene, self.reading = letters, letters.axes, scene, reading
        self.house, self.spots, self.floor = scene.house, scene.house.spots, scene.floor
        self.route, self.on_floor = self.spots[scene.path], scene.house.floors == scene.floor

    def draw(self, attempts: list[Attempt | None]) -> None:
        letters, path = self.letters, self.scene.path
        self.axes.set(xlim=letters.bounds[:, 0], ylim=letters.bounds[:, 1], aspect="equal")
        self.axes.set_axis_off()
        self._draw_house()
        self._draw_scale()
        self._draw_ends()
        for step, ways in self.scene.forks:
            self._draw_mark(path[step], **TURN, zorder=6, gid="counterfactual")
            letters.avoid_mark(self.route[step], 4)
            for way in ways:
                self._draw_walk([path[step], way], **OTHER_WAY, zorder=3)
        for leg in self.reading.legs:
            self._draw_leg(leg)
        walked = [(agent, attempt) for agent, attempt in enumerate(attempts) if attempt]
        for agent, attempt in walked:
            # Shifted, so that agents who take the same edge do not hide it or each other.
            shift = np.multiply([1, -0.7], 3.5 * letters.point * (agent // 2 + 1) * (-1) ** agent)
            self._draw_walk(attempt.walk, shift, **agent_look(agent), zorder=5, gid="agent")

        # The labels that matter most choose their places first.
        for leg in self.reading.legs:
            if leg.number:
                self._number(leg)
        self._draw_things()
        for name, node in ("start", path[0]), ("goal", path[-1]):
            if not self.on_floor[node]:
                self._tag(node, name)
        for agent, (walk, _, metres, departure, left_at) in walked:
            name, colour = letter_of(agent), agent_look(agent)["color"]
            self._tag(walk[-1], f"{name} stops, {metres}" if metres else f"{name} stops", colour)
            if left_at is not None and departure != "stopped_early":
                self._tag(path[left_at], f"{name} leaves", colour)
        for step in sorted({word.step for word in self.reading.suspects}):
            self._tag(path[step], f"step {step}")
        self._name_places()
        for step, words in self.scene.flights():
            middle = self.house.way(*path[step : step + 2]).mean(axis=0)
            look: Look = {"size": 7, "style": "italic"}
            if not letters.beside(middle, words, (6, 10, 16), **look) and self.house.track:
                letters.call_out(middle, words, True, color=INK, **look)

    def _draw_house(self) -> None:
        """Rooms on other floors get an outline, if they matter."""
        from matplotlib.collections import LineCollection
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path
        from matplotlib.transforms import Affine2D

        axes, house, spots, here = self.axes, self.house, self.spots, self.on_floor
        for area in house.areas:
            if area.floor == self.floor:
                look: Look = {"fc": area.tint, "ec": "white", "lw": 1.5, "zorder": 0}
            elif self._matters(area):
                look = {"fc": "none", "ec": GRAPH, "lw": 0.5, "ls": (0, (1, 2)), "zorder": 1}
            else:
                continue
            rings = (Path([*ring, ring[0]], closed=True) for ring in area.rings)
            axes.add_artist(PathPatch(Path.make_compound_path(*rings), gid="room", **look))
        if picture := house.picture:
            height, width = picture.greys.shape
            place = Affine2D.from_values(*picture.matrix) + axes.transData
            look = {"cmap": "gray", "vmin": 0, "vmax": 255, "origin": "lower", "gid": "map"}
            axes.imshow(picture.greys, extent=(0, width, 0, height), transform=place, **look)
        links = spots[house.links[here[house.links].any(axis=1)]]
        axes.add_collection(LineCollection(list(links), colors=GRAPH, lw=0.4, alpha=0.5, zorder=1))
        if not house.track:
            axes.plot(*spots[here].T, "o", color=GRAPH, ms=2.2, mew=0, zorder=2)
        # Other treads that met those of the route would cross them.
        climbed, others = self.scene.stairs, house.stairs[here[house.stairs].any(axis=1)]
        for ends in *map(list, climbed), *others[~np.isin(others, climbed).any(axis=1)]:
            alpha = 1 if here[ends].any() else 2 * ELSEWHERE
            axes.plot(*house.way(*ends).T, **STAIRS, alpha=alpha, zorder=2, gid="stairs")

    def _matters(self, area: Area) -> bool:
        """Whether the route enters this room or the text means it."""
        nodes = self.scene.path + self.reading.room_nodes
        return bool(area.kind) and not set(area.nodes).isdisjoint(nodes)

    def _draw_scale(self) -> None:
        letters, point = self.letters, self.letters.point
        sizes = [size * 10**power for power in range(7) for size in (1, 2, 5)]
        metres = max(size for size in sizes if size <= max(80 * point, 1))
        x, y = letters.bounds[0] + 10 * point
        self.axes.plot([x, x + metres], [y, y], color=INK, lw=2, solid_capstyle="butt", gid="scale")
        letters.avoid_line(np.array([[x, y], [x + metres, y]]))
        backing = {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 1}
        letters.at([[x + metres / 2, y + 7 * point]], f"{metres} m", size=8, bbox=backing)

    def _draw_ends(self) -> None:
        from matplotlib.patches import Circle

        axes, path, goal = self.axes, self.scene.path, self.route[-1]
        if self.scene.has_goal:
            self._draw_mark(path[-1], **GOAL, zorder=7, gid="goal")
            radius, alpha = self.scene.radius, self._alpha(path[-1])
            ring = Circle(goal, radius, fill=False, ec=GRAPH, ls="--", lw=0.8, alpha=alpha)
            axes.add_patch(ring)
            self.letters.avoid_mark(goal, 7)
        if self.house.track and (facing := self.house.track.last_facing) is not None:
            self._draw_heading(path[-1], facing, "last heading")
        self._draw_heading(path[0], self.scene.facing, "heading")
        self._draw_mark(path[0], **START, zorder=8, gid="start")

    def _draw_heading(self, node: int, degrees: float, gid: str) -> None:
        facing, foot = math.radians(degrees), self.spots[node]
        tip = foot + 22 * self.letters.point * np.array([math.sin(facing), math.cos(facing)])
        arrow = {"arrowstyle": "-|>", "color": INK, "lw": 1.4, "shrinkA": 4, "shrinkB": 0}
        arrow["alpha"] = self._alpha(node)
        self.axes.annotate("", tip, foot, arrowprops=arrow, zorder=8, gid=gid)
        for spot in np.linspace(foot, tip, 3):
            self.letters.avoid_mark(spot, 5)

    def _alpha(self, *nodes: int) -> float:
        """What lies wholly on other floors fades."""
        return 1 if self.on_floor[list(nodes)].any() else ELSEWHERE

    def _draw_mark(self, node: int, **look: Any) -> None:
        self.axes.plot(*self.spots[node], alpha=self._alpha(node), **look)

    def _draw_leg(self, leg: Sentence) -> None:
        path, gaits = self.scene.path, self.scene.gaits

        def manner(way: tuple[int, Floats]) -> tuple[float, Gait]:
            return self._alpha(*path[way[0] : way[0] + 2]), gaits[way[0]]

        for (alpha, gait), ways in groupby(self.scene.ways(leg), manner):
            first, *later = (line for _, line in ways)
            points = np.vstack([first, *(line[1:] for line in later)])
            look: Look = {"color": leg.colour, "alpha": alpha}
            look |= BACKING if gait == Gait.BACK else {}
            self.axes.plot(*points.T, **look, lw=3.2, zorder=4, gid="leg")
            self.letters.avoid_line(points)
            if gait in RISES:
                look = RISES[gait] | {"mfc": leg.colour}
                self.axes.plot(*points[-1], **look, zorder=8.5, gid="rise")
                self.letters.avoid_mark(points[-1], 5)

    def _draw_walk(self, nodes: list[int], shift: Floats | float = 0, **look: Any) -> None:
        points, first = self.spots[nodes] + shift, 0
        for alpha, edges in groupby(map(self._alpha, nodes, nodes[1:])):
            last = first + len(list(edges))
            self.axes.plot(*points[first : last + 1].T, alpha=alpha, **look)
            first = last
        self.letters.avoid_line(points)

    @cached_property
    def _pieces(self) -> dict[int, Floats]:
        """By each leg's number, the two ends of each of its straight pieces."""
        return {
            leg.number: np.array(
                [ends for _, way in self.scene.ways(leg) for ends in pairwise(way)]
            )
            for leg in self.reading.legs
        }

    def _number(self, leg: Sentence) -> None:
        """Tie it to its leg where that is clearest of the others, and nearer to it than to them."""
        letters, lines = self.letters, self._pieces[leg.number]
        rest = (pieces for number, pieces in self._pieces.items() if number != leg.number)
        others = np.vstack([lines[:0], *rest])
        lines = lines[:: len(lines) // MOST_PIECES + 1]
        points = np.vstack([(1 - at) * lines[:, 0] + at * lines[:, 1] for at in (0.5, 0.25, 0.75)])
        point = points[
            np.minimum(_distances(points, others), CLEAR_POINTS * letters.point).argmax()
        ]
        text, look = str(leg.number), number_look(leg)
        places = letters.around(point, text, (4, 8, 14, 20), look["size"])
        nearer = _distances(places, lines) + letters.point < _distances(places, others)
        place = letters.at(places[nearer] if nearer.any() else places, text, **look, gid="number")
        self.axes.plot(*np.array([point, place]).T, color=leg.colour, lw=1, zorder=4)

    def _tag(self, node: int, text: str, colour: str = INK) -> None:
        """Write on a line from a viewpoint, since several tags may speak of one."""
        up = int(self.house.floors[node]) - self.floor
        if up:
            text += f", {counted(abs(up), 'floor')} {'above' if up > 0 else 'below'}"
        box = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": colour, "lw": 0.7}
        box["ls"] = ":" if up else "-"
        look = {"size": 7, "color": colour, "bbox": box, "gid": "tag"}
        self.letters.call_out(self.spots[node], text, not up, **look)

    def _draw_things(self) -> None:
        things = self.scene.things(self.reading)
        for thing in things:
            self.letters.avoid_mark((thing.x, thing.y), 2.5)
        named: dict[str, list[Floats]] = {thing.name: [] for thing in things}
        for name, floor, x, y, measured in things:
            spot, alpha = np.array([x, y]), 1 if floor == self.floor else 2 * ELSEWHERE
            fill = THING if measured else "white"
            self.axes.plot(x, y, **OBJECT, mfc=fill, alpha=alpha, zorder=6, gid="object")
            is_new = all(math.dist(spot, other) > NAMED_ONCE_METRES for other in named[name])
            if is_new and self.letters.beside(spot, name, (3, 7), size=7, color=THING, alpha=alpha):
                named[name].append(spot)

    def _name_places(self) -> None:
        """Rooms that the text names are bold, and choose first, as near to the route as can be."""
        letters, rooms = self.letters, self.reading.rooms
        for name, x, y, is_room in self.house.picture.names if self.house.picture else ():
            if ((letters.bounds[0] < (x, y)) & ((x, y) < letters.bounds[1])).all():
                self.axes.plot(x, y, **OBJECT, alpha=float(not is_room), zorder=3)
                colour = ROOM_NAME if is_room else THING
                letters.beside(np.array([x, y]), name, (3, 7, 12), size=7, color=colour)
        for area in sorted(self.house.areas, key=lambda area: area.kind not in rooms):
            name, spots, is_here = area.kind, area.spots, area.floor == self.floor
            if not name or not (is_here or self._matters(area)):
                continue
            look: Look = {"size": 7, "color": ROOM_NAME, "gid": "room"}
            if name in rooms:
                spots = sorted(spots, key=lambda spot: np.hypot(*(self.route - spot).T).min())
                look |= {"color": INK, "weight": "bold"}
            if not is_here:
                name += " above" if area.floor > self.floor else " below"
                look |= {"style": "italic", "alpha": 2 * ELSEWHERE}
            # The middle of a hallway is where the route runs.
            nudged = [np.add(spots, (0, up * letters.point)) for up in (0, 8, -8)]
            placed = letters.at(np.vstack(nudged), name, needed=False, **look)
            if placed is None and (meant := set(area.nodes).intersection(self.reading.room_nodes)):
                letters.call_out(self.spots[min(meant)], name, is_here, **look)


def _distances(points: Floats, lines: Floats) -> Floats:
    """From each point to the nearest of some straight lines."""
    offsets, along = points[:, None] - lines[:, 0], lines[:, 1] - lines[:, 0]
    parts = (offsets * along).sum(axis=2) / np.maximum((along**2).sum(axis=1), 1e-12)
    away = offsets - parts.clip(0, 1)[..., None] * along
    return np.linalg.norm(away, axis=2).min(axis=1, initial=np.inf)
