"""Drawing the house under a figure's route: rooms, stairs, the graph and objects."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from pathgen.viz.canvas import ELSEWHERE, GRAPH, INK, ROOM_NAME, THING, TREADS
from pathgen.viz.floor_plan import Area
from pathgen.viz.lettering import Lettering
from pathgen.viz.scene import Reading, Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OBJECT: dict[str, Any] = {"marker": "s", "ms": 4, "color": THING, "ls": ""}
STAIRS: dict[str, Any] = {"color": TREADS, "lw": 9, "ls": (0, (0.09, 0.25))}
NAMED_ONCE_METRES = 1.5  # The chairs at one table share a name.


def draw_house(axes: Axes, scene: Scene, reading: Reading) -> None:
    """The route's main floor, and the outlines of the rooms that matter on the others."""
    from matplotlib.collections import LineCollection
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path
    from matplotlib.transforms import Affine2D

    house, floor, spots = scene.house, scene.floor, scene.pose.scan.positions[:, :2]
    look: dict[str, Any]
    for area in house.areas:
        look = {"fc": area.tint, "ec": "white", "lw": 1.5, "zorder": 0}
        if area.floor != floor:
            if not _matters(area, scene, reading):
                continue
            look = {"fc": "none", "ec": GRAPH, "lw": 0.5, "ls": (0, (1, 2)), "zorder": 1}
        rings = (Path([*ring, ring[0]], closed=True) for ring in area.rings)
        axes.add_artist(PathPatch(Path.make_compound_path(*rings), gid="room", **look))
    if picture := house.picture:
        height, width = picture.greys.shape
        place = Affine2D.from_values(*picture.matrix) + axes.transData
        look = {
            "cmap": "gray",
            "vmin": 0,
            "vmax": 255,
            "origin": "lower",
            "zorder": 0,
            "gid": "map",
        }
        axes.imshow(picture.greys, extent=(0, width, 0, height), transform=place, **look)
    axes.plot(*house.track.T, color=INK, lw=0.7, zorder=4.5, gid="track")
    here = house.floors == floor
    links = spots[house.links[here[house.links].any(axis=1)]]
    axes.add_collection(LineCollection(list(links), colors=GRAPH, lw=0.4, alpha=0.5, zorder=1))
    axes.plot(*spots[here].T, "o", color=GRAPH, ms=2.2, mew=0, zorder=2)
    # Treads that met the route's own would cross them.
    others = house.stairs[here[house.stairs].any(axis=1)]
    for ends in *map(list, scene.stairs), *others[~np.isin(others, scene.stairs).any(axis=1)]:
        alpha = 1 if here[ends].any() else 2 * ELSEWHERE
        axes.plot(*spots[ends].T, **STAIRS, alpha=alpha, zorder=2, gid="stairs")


def _matters(area: Area, scene: Scene, reading: Reading) -> bool:
    """Whether the route enters it or the text means it."""
    return bool(area.kind) and not set(area.nodes).isdisjoint(scene.path + reading.room_nodes)


def draw_things(letters: Lettering, scene: Scene, reading: Reading) -> None:
    places = sorted({at for sentence in reading.sentences for at in sentence.things})
    things = [scene.house.things.all[at] for at in places]
    for thing in things:
        letters.avoid_mark((thing.x, thing.y), 2.5)
    named: list[tuple[str, Any]] = []
    for name, floor, x, y, measured in things:
        alpha = 1 if floor == scene.floor else 2 * ELSEWHERE
        fill = THING if measured else "white"
        letters.axes.plot(x, y, **OBJECT, mfc=fill, alpha=alpha, zorder=6, gid="object")
        if all(name != own or math.dist(at, (x, y)) > NAMED_ONCE_METRES for own, at in named):
            look: dict[str, Any] = {"size": 7, "color": THING, "alpha": alpha, "needed": False}
            if letters.beside(np.array([x, y]), name, (3, 7), **look) is not None:
                named.append((name, (x, y)))


def name_rooms(letters: Lettering, scene: Scene, reading: Reading) -> None:
    """Those that the text names are bold, and choose first, as near to the route as can be."""
    route = scene.pose.scan.positions[scene.path, :2]
    for name, x, y, is_room in scene.house.picture.names if scene.house.picture else ():
        if ((letters.bounds[0] < (x, y)) & ((x, y) < letters.bounds[1])).all():
            letters.axes.plot(x, y, **OBJECT, alpha=float(not is_room), zorder=3)
            colour = ROOM_NAME if is_room else THING
            letters.beside(np.array([x, y]), name, (3, 7, 12), size=7, color=colour, needed=False)
    for area in sorted(scene.house.areas, key=lambda area: area.kind not in reading.rooms):
        name, look = area.kind, dict[str, Any](size=7, color=ROOM_NAME, gid="room")
        spots = area.spots
        if area.kind in reading.rooms:
            spots = sorted(spots, key=lambda spot: np.hypot(*(route - spot).T).min())
            look |= {"color": INK, "weight": "bold"}
        if area.floor != scene.floor:
            name += " above" if area.floor > scene.floor else " below"
            look |= {"style": "italic", "alpha": 2 * ELSEWHERE}
        if (area.kind and area.floor == scene.floor) or _matters(area, scene, reading):
            # The middle of a hallway is where the route runs.
            nudged = [np.add(spots, (0, up * letters.point)) for up in (0, 8, -8)]
            placed = letters.at(np.vstack(nudged), name, needed=False, **look)
            if placed is None and (meant := set(area.nodes).intersection(reading.room_nodes)):
                spot = scene.pose.scan.positions[min(meant), :2]
                letters.call_out(spot, name, area.floor == scene.floor, **look)
