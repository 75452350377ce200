"""Doing what words say, and comparing where that leads with the route as it was driven.

This is the judge of everything that pathgen says of a trajectory, so it shares no code with the
finder of events. Places are complex numbers, x + iy. docs/trajectories.md states the rules.
"""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.world.geometry import Floats, Ints, Track, turn_between
from pathgen.world.occupancy import OccupancyMap

# Lengths are for a walk indoors, and grow with the route's scale.
LEASH_METRES = 0.75
SPACING_METRES = 0.1
LEAST_STAIRS_METRES = 0.1
FACING_DEGREES = 15
CHORD_DEGREES = 20
LATE_SHARE = 0.01


class Motion(NamedTuple):
    """A turn, and then a move.

    Attributes:
        degrees: The turn. Left is negative.
        metres: The move, as seen from above. It backs up if this is negative.
        rise: The metres by which the move ends higher.
        stairs: 1 or -1 if the move goes up or down stairs, as far as those lead.
        radius: That of the turn, which is made on the spot if this is 0.
    """

    degrees: float = 0.0
    metres: float = 0.0
    rise: float = 0.0
    stairs: int = 0
    radius: float = 0.0


@dataclass(frozen=True, eq=False)
class Driven:
    """A route as it was logged. Its `headings` and `map` are None where they are not known.

    Headings are in radians, and `heading` is the one from which its words start.
    """

    positions: Floats
    heading: float
    headings: Floats | None = None
    scale: float = 1.0
    map: OccupancyMap | None = None
    has_heights: bool = True
    scale_is_known: bool = True
    judges_way_round: bool = True

    @cached_property
    def last_replay(self) -> "dict[tuple[Motion, ...], Replay]":
        return {}

    @cached_property
    def along(self) -> Floats:
        """The metres to each pose, as seen from above."""
        return np.r_[0, np.cumsum(np.hypot(*np.diff(self.positions[:, :2], axis=0).T))]

    @cached_property
    def _dense(self) -> tuple[Floats, Track]:
        """Places close together along it, after the index of each, which may be a fraction."""
        track = self.positions[:, 0] + 1j * self.positions[:, 1]
        return _filled(track, SPACING_METRES * self.scale)

    @cached_property
    def _dense_along(self) -> Floats:
        return np.interp(self._dense[0], np.arange(len(self.along)), self.along)

    @cached_property
    def _keeps_to_map(self) -> bool:
        """A log that itself leaves the free cells does not lie true on its map."""
        return self.map is not None and _first_blocked(self._dense[1], self.map) is None


class Replay(NamedTuple):
    """If the motions fit, `poses` has the pose at which each begins, and then the last pose.

    If not, `problem` says why, and `motion` is the first to go wrong, or their number if the fault
    only shows at the end.
    """

    poses: Sequence[int] = ()
    motion: int | None = None
    problem: str | None = None

    @property
    def fits(self) -> bool:
        return self.problem is None


def replay(motions: Sequence[Motion], route: Driven) -> Replay:
    """Do the motions from the route's first pose, and say whether they fit it."""
    # The same motions are found, and then proved and aligned in each wording.
    if (said := tuple(motions)) not in route.last_replay:
        route.last_replay.clear()
        route.last_replay[said] = _replayed(said, route)
    return route.last_replay[said]


def _replayed(motions: Sequence[Motion], route: Driven) -> Replay:
    leash, (indices, track) = LEASH_METRES * route.scale, route._dense
    corners, made_by, facing = _walk(motions, complex(track[0]), math.degrees(route.heading))

    # The Fréchet distance is within the leash if these can be followed from first to last.
    beside = [np.zeros(1, dtype=np.intp)]
    for motion, (start, end) in zip(made_by, pairwise(corners), strict=True):
        reached = _followed(track, beside[-1], start, end, leash)
        if not len(reached):
            pose = round(indices[_nearest(track, beside[-1], start)])
            return Replay((), motion, f"it leads over {leash:g} m off the route, from pose {pose}")
        beside.append(reached)
    if beside[-1][-1] < len(track) - 1:
        pose, off = round(indices[beside[-1][-1]]), abs(corners[-1] - track[-1])
        problem = f"the route goes on from pose {pose}, and ends {off:.1f} m away"
        return Replay((), len(motions), problem)

    # A robot that goes to and fro passes a place again and again. The metres to it tell which time.
    walked = np.r_[0, np.cumsum(np.abs(np.diff(corners)))]
    matched, along = [len(track) - 1], route._dense_along
    for index in reversed(range(len(made_by))):
        candidates = beside[index][beside[index] <= matched[-1]]
        late = along[matched[-1]] - along[candidates] - (walked[index + 1] - walked[index])
        off = np.abs(track[candidates] - corners[index]) + LATE_SHARE * abs(late)
        matched.append(int(candidates[off.argmin()]))
    firsts = np.searchsorted(made_by, range(len(motions) + 1))
    at = indices[np.array(matched[::-1])[firsts]]
    fault = (
        _wrong_facing(motions, facing, at, route)
        or _wrong_way_round(motions, at, route)
        or _wrong_level(motions, at, route)
        or _wall(corners, made_by, route)
    )
    return Replay((), *fault) if fault else Replay(at.round().astype(int).tolist())


def _walk(
    motions: Sequence[Motion], start: complex, facing: float
) -> tuple[list[complex], list[int], float]:
    """Return the walker's corners, the motion that made each line between them, and its facing."""
    corners, made_by = [start], []

    def move(metres: float, bearing: float, motion: int) -> None:
        corners.append(corners[-1] + metres * 1j * cmath.rect(1, -math.radians(bearing)))
        made_by.append(motion)

    for index, (degrees, metres, _, _, radius) in enumerate(motions or [Motion()]):
        chords = math.ceil(abs(degrees) / CHORD_DEGREES) if radius else 0
        for chord in range(chords):
            length = 2 * radius * math.sin(math.radians(abs(degrees)) / chords / 2)
            move(math.copysign(length, metres), facing + degrees * (chord + 0.5) / chords, index)
        facing += degrees
        move(metres, facing, index)
    return corners, made_by, facing


def _followed(track: Track, entries: Ints, start: complex, end: complex, leash: float) -> Ints:
    """Return the places of the track at which the robot can be when the walker reaches `end`.

    The robot was at one of the `entries` when the walker left `start`. Neither may go backwards.
    """
    first, length = entries[0], abs(end - start)
    size = entries[-1] - first + 256
    while True:
        offsets = (track[first : first + size] - start) * cmath.rect(1, -cmath.phase(end - start))
        room = leash**2 - offsets.imag**2
        # The part of the walker's line that is within the leash of each place.
        reach = np.sqrt(room.clip(0))
        earliest, latest = (offsets.real - reach).clip(0, length + 1), offsets.real + reach
        # The walker hangs back as far as it can, and starts afresh at each entry.
        at = np.arange(len(offsets))
        entry = (entries - first)[np.searchsorted(entries - first, at, "right") - 1]
        shift = entry * (length + 2)
        walker = np.maximum.accumulate(earliest + shift) - shift
        snaps = (room < 0) | (walker > np.minimum(latest, length) + 1e-6)
        holds = np.maximum.accumulate(np.where(snaps, at, -1)) < entry
        if not holds[-1] or first + size >= len(track):
            return first + np.flatnonzero(holds & (latest >= length))
        size *= 4


def _nearest(track: Track, candidates: Ints, place: complex) -> int:
    return int(candidates[np.abs(track[candidates] - place).argmin()])


def _wrong_facing(
    motions: Sequence[Motion], facing: float, at: Floats, route: Driven
) -> tuple[int, str] | None:
    if route.headings is None:
        return None
    east, north = np.diff(route.positions[:, :2], axis=0).T
    # By the headings at both ends of a step, since a waypoint may face either neighbour.
    before, after = (
        east * np.sin(at) + north * np.cos(at) for at in (route.headings[:-1], route.headings[1:])
    )
    ahead = (before + after) / 2
    advanced = np.r_[0, np.cumsum(ahead)]
    for index, (first, last) in enumerate(pairwise(at.round().astype(int).tolist())):
        gained = advanced[first : last + 1] * np.sign(motions[index].metres)
        if (np.maximum.accumulate(gained) - gained).max() > LEASH_METRES * route.scale:
            does = "backs up" if motions[index].metres > 0 else "goes forward"
            return index, f"the robot {does} between poses {first} and {last}"
    off = turn_between(facing, math.degrees(route.headings[-1]))
    if abs(off) > FACING_DEGREES:
        side = "left" if off < 0 else "right"
        return len(motions), f"the robot ends facing {abs(off):.0f}° further {side}"
    return None


def _wrong_way_round(
    motions: Sequence[Motion], at: Floats, route: Driven
) -> tuple[int, str] | None:
    """A turn of 90° right leaves the walker facing as one of 270° left does, but is not that turn.

    "Turn around" names no side, and headings that leap by about half a circle show none.
    """
    if route.headings is None or not (motions and route.judges_way_round):
        return None
    facings = np.degrees(route.headings)
    steps = turn_between(np.r_[math.degrees(route.heading), facings[:-1]], facings)
    # The turns between two moves are made between the middles of those moves.
    along = np.interp(at, np.arange(len(facings)), route.along)
    middles = np.searchsorted(route.along, (along[:-1] + along[1:]) / 2) + 1
    first, said = 0, 0.0
    for index, motion in enumerate(motions):
        said += motion.degrees
        is_last = index == len(motions) - 1
        if not (motion.metres or is_last):
            continue
        last = middles[index] if motion.metres else len(steps)
        made, first = steps[first:last], last
        if abs(said - made.sum()) > 270 and abs(said) >= FACING_DEGREES and abs(said) != 180:
            towards = np.cumsum(np.r_[0, made]) * math.copysign(1, said)
            swept = (towards - np.minimum.accumulate(towards)).max()
            if swept < abs(said) / 2 and abs(made).max(initial=0) < 180 - FACING_DEGREES:
                side = "left" if made.sum() < 0 else "right"
                return index, f"the robot turns {abs(made.sum()):.0f}° {side} there"
        said = 0.0
    return None


def _wrong_level(motions: Sequence[Motion], at: Floats, route: Driven) -> tuple[int, str] | None:
    if not route.has_heights:
        return None
    heights = np.interp(at, np.arange(len(route.positions)), route.positions[:, 2])
    level = heights[0]
    for index, (motion, climbed) in enumerate(zip(motions, np.diff(heights), strict=True)):
        if motion.stairs and climbed * motion.stairs < LEAST_STAIRS_METRES:
            way = "up" if motion.stairs > 0 else "down"
            return index, f"the route does not go {way} from pose {round(at[index])}"
        level += climbed if motion.stairs else motion.rise
    if abs(off := route.positions[-1, 2] - level) > LEASH_METRES * route.scale:
        return len(motions), f"the route ends {abs(off):.1f} m {'higher' if off > 0 else 'lower'}"
    return None


def _wall(corners: list[complex], made_by: list[int], route: Driven) -> tuple[int, str] | None:
    if not (route.map and route._keeps_to_map):
        return None
    line = _first_blocked(np.array(corners), route.map)
    return None if line is None else (made_by[line], "it leads into a wall, or off the known floor")


def _first_blocked(corners: Track, occupancy: OccupancyMap) -> int | None:
    """Return the first line between these corners that enters a cell which is not free."""
    indices, places = _filled(corners, occupancy.resolution / 4)
    blocked = ~occupancy.free[occupancy.cells_of(places)]
    return max(math.ceil(indices[blocked.argmax()]) - 1, 0) if blocked.any() else None


def _filled(track: Track, spacing: float) -> tuple[Floats, Track]:
    """Add places where the gaps are wider than `spacing`. Return the index and place of each."""
    given = np.arange(len(track))
    counts = np.r_[0, np.cumsum(np.ceil(np.abs(np.diff(track)) / spacing).clip(1))]
    indices = np.interp(np.arange(counts[-1] + 1), counts, given)
    return indices, np.interp(indices, given, track)
