"""A house small enough to judge by hand."""

from itertools import pairwise

import numpy as np

import pathgen
from pathgen.world.labels import Sight
from tests.reference import corridor, dataset, episode

TEXT = "Walk past the kitchen on your right. Stop by the sofa."


def flat(*texts):
    """A hallway runs north from v0 to v3. Off v1 are a kitchen, v4, and a bedroom, v5."""
    spots = [(0, 0, 0), (0, 2, 0), (0, 4, 0), (0, 6, 0), (3, 2, 0), (-3, 2, 0)]
    links, rooms = (
        [(0, 1), (1, 2), (2, 3), (1, 4), (1, 5)],
        [*["hallway"] * 4, "kitchen", "bedroom"],
    )
    scan = pathgen.Scan("flat", [f"v{node}" for node in range(6)], spots, links, rooms=rooms)
    couch = [Sight("couch", 26.57, 5**0.5)], [Sight("couch", 90, 1), Sight("plant", -90, 0)]
    scan.find_sights = lambda _: [[], [], *couch, [Sight("island", 90, 1)], []]
    return dataset(scan, episode(scan, ["v0", "v1", "v2", "v3"], instructions=texts or [TEXT]))


def two_floors():
    """v0 to v3 run north on the ground, and v4 to v6 west above. A kitchen is below v6."""
    spots = [*((0, y, 0) for y in (0, 2, 4, 6)), *((x, 6, 3) for x in (-3, -5, -7)), (-7, 6, 0)]
    links, rooms = [*pairwise(range(7)), (3, 7)], [*["hallway"] * 7, "kitchen"]
    return pathgen.Scan("two", [f"v{node}" for node in range(8)], spots, links, rooms=rooms)


def hairpin():
    """Three legs, of which the last runs back close to the first, and up a low step."""
    scan = corridor((0, 0), (0, 12), (0.7, 12), (0.7, 1, 0.35))
    scan.edge_slope[:] = np.sign(
        np.diff(scan.positions[[scan.edge_start, scan.edge_end], 2], axis=0)
    )
    return pathgen.describe(dataset(scan, episode(scan)))


def nearest(point, lines):
    """Which of the lines has the nearest of 200 dots along each."""
    return np.linalg.norm(np.linspace(*lines.swapaxes(0, 1), 200) - point, axis=2).min(0).argmin()


def walked(instr_id, *viewpoints):
    return [{"instr_id": instr_id, "trajectory": [[viewpoint, 0, 0] for viewpoint in viewpoints]}]


def driven(style="precise"):
    """4 m north, a quarter circle of 3 m to the right, up 3 m in a lift, 2 m back, and a last turn
    to the left. Return it with its words, and its positions."""
    arc = np.linspace(0, np.pi / 2, 48)
    poses = [(0, y, 0, 0) for y in np.arange(0, 4, 0.1)]
    poses += [(3 - 3 * np.cos(angle), 4 + 3 * np.sin(angle), 0, angle) for angle in arc]
    poses += [(x, 7, 0, np.pi / 2) for x in np.arange(3.1, 7.05, 0.1)]
    poses += [(7, 7, z, np.pi / 2) for z in np.linspace(0.1, 3, 30)]
    poses += [(x, 7, 3, np.pi / 2) for x in np.linspace(6.9, 5, 20)]
    poses += [(5, 7, 3, angle) for angle in arc[::-1]]
    positions, headings = np.array(poses)[:, :3], np.array(poses)[:, 3]
    route = pathgen.Trajectory(positions, headings=headings)
    return pathgen.describe(route, style=style, instructions=1), positions
