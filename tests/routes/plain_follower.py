"""Doing what a `precise` text says, in plain Python. It imports nothing of pathgen's."""

import math
import re

import numpy as np
import shapely

SAID = re.compile(
    r"(?P<around>turn around)|turn (?P<degrees>[\d.]+) degrees? (?P<side>left|right)"
    r"|(?P<verb>go \w+(?: the stairs)?|back up|rise|descend)(?: for)? (?P<metres>[\d.]+) meter"
)


def follow(text, start, heading):
    """Return the walker's corners, its last heading, the metres that it backed, and its rise."""
    corners, backed, risen = [tuple(start[:2])], 0, 0
    for said in SAID.finditer(text.lower()):
        if said["around"]:
            heading += math.pi
        elif said["side"]:
            heading += math.radians(float(said["degrees"])) * (-1 if said["side"] == "left" else 1)
        elif said["verb"] in ("rise", "descend"):
            risen += float(said["metres"]) * (1 if said["verb"] == "rise" else -1)
        else:
            metres = float(said["metres"]) * (-1 if said["verb"] == "back up" else 1)
            backed += max(-metres, 0)
            x, y = corners[-1]
            corners.append((x + metres * math.sin(heading), y + metres * math.cos(heading)))
    return corners, heading, backed, risen


def frechet(one, other, spacing=0.15):
    """Shapely's is discrete, so it is at most half the spacing over the true distance."""
    lines = (shapely.LineString(np.array(line)[:, :2]).segmentize(spacing) for line in (one, other))
    return shapely.frechet_distance(*lines)


def fits(text, positions, heading, headings=None, backed=0):
    corners, facing, said_backed, _ = follow(text, positions[0], heading)
    off = 0 if headings is None else math.remainder(headings[-1] - facing, math.tau)
    return (
        frechet(corners, positions) <= 0.76
        and abs(math.degrees(off)) <= 15
        and abs(said_backed - backed) < 1
    )


def heights_fit(text, positions, heading):
    """Whether each flight goes the way that is said, and the text ends at the right level."""
    positions = np.array(positions)
    corners, _, _, level = follow(text, positions[0], heading)
    poses = [0]
    for corner in corners[1:]:  # Take the nearest pose of the first pass by it.
        metres = np.hypot(*(positions[poses[-1] :, :2] - corner).T)
        near = np.flatnonzero(metres <= 0.76)
        near = near[near - near[0] == np.arange(len(near))]
        poses.append(poses[-1] + near[metres[near].argmin()])
    verbs = [said["verb"] for said in SAID.finditer(text.lower())]
    moves = [verb for verb in verbs if verb not in (None, "rise", "descend")]
    for verb, climbed in zip(moves, np.diff(positions[poses, 2]), strict=True):
        if "stairs" in verb:
            if climbed * (1 if " up " in verb else -1) <= 0:
                return False
            level += climbed
    return abs(positions[-1, 2] - positions[0, 2] - level) <= 0.75
