"""A metric style whose numbers stand for themselves on every route, and are proved by replay."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, zip_longest
from typing import Literal

import numpy as np

from pathgen.errors import PathgenError
from pathgen.routes.moves import can_say, halts_of, moves_along
from pathgen.routes.outline import Outline
from pathgen.routes.replay import Driven, Motion, replay
from pathgen.routes.routes import Pose, Routes
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys, key_of
from pathgen.styles.metric.follow import walks_beside
from pathgen.styles.metric.one_by_one import OneByOne
from pathgen.styles.metric.prose.places import Ground, places_along
from pathgen.styles.metric.prose.read import Reader, Reading
from pathgen.styles.metric.prose.speak import Speaker
from pathgen.styles.metric.prose.template import Prose
from pathgen.styles.metric.prose.wordings import SIDES
from pathgen.styles.style import (
    UNFIT,
    Match,
    Reckoned,
    Speech,
    Style,
    Undecided,
    Unreadable,
    count_directions,
)
from pathgen.text.words import Span
from pathgen.world.geometry import ActionSize
from pathgen.world.scan import Scan

Motions = tuple[Motion, ...]


@dataclass(eq=False)
class ProseStyle(Style, OneByOne):
    """Its clauses are Motions."""

    prose: Prose = field(repr=False)

    uses_labels = True
    searches_quickly = False

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.prose)

    def speak(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        spoken, why_dropped = {}, UNFIT
        for at, (pose, path) in enumerate(zip(routes.poses(), routes.paths(), strict=True)):
            ground = _ground(pose, path)
            if not (ground and (moves := moves_along(ground.outline, self.prose.numbers))):
                continue
            motions = [motion for motion, _ in _joined(moves.motions)]
            if unique and not self._fixes_goal(pose, path, motions):
                why_dropped = "ambiguous"
                continue
            spoken[at] = self._texts(motions, ground, int(keys[at]), count)
        return Speech([*spoken], [*spoken.values()], count_directions(spoken.values()), why_dropped)

    def check_says(self, actions: ActionSize) -> None:
        """Refuse a size of action that its numbers would have to round."""
        if not can_say([Motion(actions.turn, actions.stride)], numbers := self.prose.numbers):
            raise PathgenError(
                f"Style {self.name} says multiples of {numbers.degrees[-1]:g} degrees and "
                f"{numbers.metres[-1]:g} m. Give such a `turn=` and `stride=`, or a template with "
                "finer [numbers]."
            )

    def _exact(self, outline: Outline) -> list[Motion] | None:
        """Return the motions of a route of whole actions, if the template's numbers say them."""
        if not (outline.actions and (moves := moves_along(outline, self.prose.numbers))):
            return None
        actions, said = (
            [(one.degrees % 360, one.metres) for one in all]
            for all in (outline.actions, moves.motions)
        )
        return moves.motions if said == actions else None

    def _texts(self, motions: list[Motion], ground: Ground, key: int, count: int) -> list[str]:
        places, is_exact = places_along(motions, ground), bool(self._exact(ground.outline))
        stride = np.diff(ground.outline.driven.along).max() if is_exact else 1.0
        texts = []
        for nth in range(count):
            speaker = Speaker(self.prose, key_of(key, nth), is_exact)
            parts = speaker.parts(motions, stride)
            if (cut := [*chain(*parts)]) != motions and not replay(cut, ground.outline.driven).fits:
                parts = [[motion] for motion in motions]
            texts.append(speaker.text(parts, places))
        return texts

    def _fixes_goal(self, pose: Pose, path: list[int], motions: list[Motion]) -> bool:
        with suppress(Undecided):
            return all(walk[-1] == path[-1] for walk in self.follow(pose, tuple(motions)))
        return False

    def parse(self, text: str) -> Motions:
        return tuple(self.reader.read(text).motions)

    def reckoned(self, text: str, along_outline: bool) -> Reckoned | None:
        with suppress(Unreadable):
            reading = self.reader.read(text)
            return Reckoned(reading.sentences, reading.motions)
        return None

    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]:
        return (match for match, _ in self._judged(texts, _ground(pose, path)))

    def _judged(
        self, texts: Iterable[str], ground: Ground | None
    ) -> Iterator[tuple[Match, Reading | None]]:
        exact = self._exact(ground.outline) if ground else None
        for text in texts:
            try:
                reading = self.reader.read(text)
            except Unreadable as error:
                yield Match("unreadable", problem=str(error)), None
                continue
            verdict: Literal["untrue", "unchecked"] = "untrue"
            fault = _fault(reading, ground, exact) if ground else (0, "the route goes nowhere")
            if not (fault or exact):
                verdict, fault = "unchecked", _unshown_side(reading)
            if fault:
                problem = f"{reading.quoted(fault[0])}, but {fault[1]}"
                yield Match(verdict, tuple(reading.motions), fault[0], problem), None
            else:
                yield Match("true", tuple(reading.motions)), reading

    def align(self, text: str, pose: Pose, path: Sequence[int]) -> list[Span] | None:
        ((_, reading),) = self._judged([text], ground := _ground(pose, path))
        if not (reading and ground):
            return None
        halts, goal = halts_of(reading.motions, ground.outline) or [], len(path) - 1
        steps = [halt.point if pose.outline else halt.arrives for halt in halts[:-1]]
        turns = [
            (step,) * (bool(motion.degrees) and step < goal)
            for step, motion in zip(steps, reading.motions, strict=True)
        ]
        bounds = [*steps, goal, goal]
        return list(map(Span, reading.sentences, bounds, bounds[1:], [*turns, ()]))

    def follow(self, pose: Pose, clauses: Motions, every: bool = False) -> Iterator[list[int]]:
        motions, heading, ends = [*clauses], math.radians(pose.facing), set[int]()
        for walk in walks_beside(pose, motions):
            # Most walks fail as seen from above, which is quicker to find than their stairs.
            from_above = Driven(pose.layout.positions[walk], heading, has_heights=False)
            if (walk[-1] in ends and not every) or not replay(motions, from_above).fits:
                continue
            if (ground := _ground(pose, walk)) and replay(motions, ground.outline.driven).fits:
                ends.add(walk[-1])
                yield walk

    def without_sides(self, clauses: Motions) -> Motions:
        return tuple(motion._replace(degrees=abs(motion.degrees)) for motion in clauses)

    def side_phrases(self) -> Iterator[tuple[str, Sequence[str]]]:
        wordings = (one for pool in self.prose.clauses.values() for one in pool.items)
        for left, right in dict.fromkeys(chain(*(SIDES.findall(one.text) for one in wordings))):
            yield left, [right]
            yield right, [left]


def _joined(motions: Iterable[Motion]) -> list[tuple[Motion, int]]:
    """Join each move to its turn, or to the like move that it goes on from. With each motion that
    results, return how many of those given have been done."""
    found: list[tuple[Motion, int]] = []
    for done, motion in enumerate(motions, 1):
        last = found[-1][0] if found and not motion.degrees else None
        if last and not (last.metres or last.rise):
            found[-1] = motion._replace(degrees=last.degrees), done
        elif last and last.metres * motion.metres > 0 and last.stairs == motion.stairs:
            found[-1] = last._replace(metres=round(last.metres + motion.metres, 6)), done
        elif any(motion):
            found.append((motion, done))
    return found


def _ground(pose: Pose, path: Sequence[int]) -> Ground | None:
    """A walk on any graph gets an outline, unless it goes nowhere."""
    if pose.outline:
        return Ground(pose.outline, pose.layout, path)
    if isinstance(pose.layout, Scan) and len(path) > 1:
        with suppress(PathgenError):
            route = Walks.of(pose.layout, [path], [math.radians(pose.facing)])._simplified
            return Ground(route.outlines[0], route.layout, route.paths()[0])
    return None


def _fault(reading: Reading, ground: Ground, exact: list[Motion] | None) -> tuple[int, str] | None:
    """Return the first part of a text that is untrue, and why."""
    if exact and (fault := _inexact(reading, exact)):
        return fault
    if (fit := replay(reading.motions, ground.outline.driven)).problem:
        return fit.motion or 0, fit.problem
    if not reading.places:
        return None
    whole = _joined(reading.motions)
    places = places_along([motion for motion, _ in whole], ground)
    after = dict(zip([0, *(done for _, done in whole)], places, strict=False))
    for done, (slot, name) in reading.places:
        if name not in after.get(done, {}).get(slot, ()):
            is_last = done == len(reading.motions) and name in reading.sentences[-1].lower()
            return max(done - (not is_last), 0), f"the labels do not bear out the {name} there"
    return None


def _inexact(reading: Reading, exact: list[Motion]) -> tuple[int, str] | None:
    """The leash would let a small fault pass. The replay judges the stairs."""
    said, done = (
        _joined(one._replace(stairs=0) for one in all) for all in (reading.motions, exact)
    )
    at = 0
    for one, other in zip_longest(said, done):
        if other is None:
            return at, "the route has ended"
        degrees, metres, rise, *_ = other[0]
        if one and at in reading.sideless and abs(degrees) == 180:
            one = one[0]._replace(degrees=degrees), one[1]
        if one is None or one[0] != other[0]:
            side = "left" if degrees < 0 else "right"
            does = [f"turns {abs(degrees):g}° {side}"] * bool(degrees)
            does += [f"{'goes' if metres > 0 else 'backs up'} {abs(metres):g} m"] * bool(metres)
            does += [f"{'rises' if rise > 0 else 'descends'} {abs(rise):g} m"] * bool(rise)
            return at, f"the route {' and '.join(does)} there"
        at = one[1]
    return None


def _unshown_side(reading: Reading) -> tuple[int, str] | None:
    """The replay cannot tell one half turn from the other."""
    for at, motion in enumerate(reading.motions):
        if abs(motion.degrees) == 180 and at not in reading.sideless:
            return at, "only a route of whole actions shows the side of a half turn"
    return None
