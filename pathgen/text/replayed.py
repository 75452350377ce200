"""Judging a text by doing what it says. It is true if that follows its route."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pathgen.routes.replay import LEAST_STAIRS_METRES, Driven
from pathgen.routes.routes import Routes
from pathgen.text.features import features_of
from pathgen.text.following import Follower
from pathgen.text.links import Unjudged, Unsaid, Word
from pathgen.text.mentions import UP, Mention, Text, read_text, side_of
from pathgen.text.motions import Move, Order, Turn, orders_of
from pathgen.text.pairing import Course
from pathgen.text.proof import Fitted, correction_of, fit_of
from pathgen.text.readings import Reading, courses_of
from pathgen.world.geometry import TURN_DEGREES, Floats, turn_between

CLEARED_SUSPICION, PROVED_SUSPICION = 1e-6, 0.9999
# Most texts give no length, and this finds that out quickly.
_LENGTH_HINT = re.compile(
    r"met(?:er|re)|\d\W*[ck]?m\b|f(?:ee)?t\b(?<!left)|foot\b(?! of)|yard|pace"
)


class Replayed(NamedTuple):
    """A text that fits, or would with the word that is `proved` wrong, has `words` by their starts.

    It `is_whole` if those are all of its mentions. `places` and `steps` are as in `Placed`.
    """

    text: Text
    words: dict[int, Word]
    proved: Word | None = None
    unsaid: Sequence[Unsaid] = ()
    places: Floats = np.zeros(0)
    steps: Sequence[int] = ()

    @property
    def is_whole(self) -> bool:
        return len(self.words) == len(self.text.mentions)


def fits(text: str, driven: Driven, turns: float = 1.0, moves: float = 1.0) -> bool | None:
    """Whether a text fits with its angles multiplied by `turns`, and its lengths by `moves`.

    It is None if the text gives no numbers to replay.
    """

    def scaled(order: Order) -> Order:
        side = 1 if turns > 0 else -1
        if isinstance(order, Move):
            degrees = order.degrees if order.degrees == 180 else order.degrees * side
            return order._replace(metres=order.metres * moves, degrees=degrees)
        return Turn(order.side * side, order.least * abs(turns), order.most * abs(turns))

    orders = orders_of(read_text(text))
    if orders is None:
        return None
    follower = Follower(driven)
    found = filter(None, (follower.follow(list(map(scaled, one))) for one in orders.readings))
    if abs(turns) == 1 or driven.headings is None:
        return any(found)
    # Three times a wrong side of 90° leads the same way as the true one, but the long way round.
    turned = math.degrees(np.unwrap(driven.headings)[-1] - driven.headings[0])
    return any(abs(sum(followed.degrees) - turned) < 270 for followed in found)


def replays_of(
    reading: Reading, can_judge: Callable[[str, int], bool]
) -> list[list[Replayed | None]]:
    """Return one for each text of each route, or None where there is nothing to replay."""
    found: list[list[Replayed | None]] = [[None] * len(strings) for strings in reading.texts]
    waiting = []
    for route, strings in enumerate(reading.texts):
        for at, string in enumerate(strings):
            if can_judge(string, len(reading.steps[route])) and _LENGTH_HINT.search(string.lower()):
                text = read_text(string)
                if orders := orders_of(text):
                    follower = Follower(_driven(reading.routes, route))
                    if fit := fit_of(orders, text, follower):
                        waiting.append((route, at, text, fit, follower))
                    found[route][at] = Replayed(text, {})
    if waiting:
        chosen = reading.take([route for route, *_ in waiting])
        courses = courses_of([chosen], features_of(chosen.routes))
        for (route, at, text, fit, follower), course in zip(waiting, courses, strict=True):
            found[route][at] = _replayed(text, fit, follower, course)
    return found


def _driven(routes: Routes, route: int) -> Driven:
    if routes.outlines:
        driven = routes.outlines[route].driven
        return replace(driven, heading=math.nan) if math.isnan(routes.headings[route]) else driven
    one = routes.take([route])
    return Driven(one.layout.positions[one.nodes], math.radians(one.facings[0]))


# The verdict on each word


def _replayed(text: Text, fit: Fitted, follower: Follower, course: Course) -> Replayed:
    stations = _Stations(follower, course)
    words: dict[int, Word] = {}
    places, proved = np.zeros(len(text.words)), None
    for at, order in enumerate(fit.orders):
        start, end = fit.followed.along[at : at + 2]
        is_last = all(isinstance(later, Turn) for later in fit.orders[at:])
        site = stations.of_turn(start, fit.followed.degrees[at], is_last)
        for mention in order.mentions:
            if word := _word(mention, text, fit, at, site, follower, course):
                words[word.start] = word
                if mention is fit.wrong:
                    word.suspicion, proved = PROVED_SUSPICION, word
                    word.correction = correction_of(mention, fit.value, text)
        if order.mentions:
            reached = site if isinstance(order, Turn) else stations.nearest(end)
            places[max(mention.after for mention in order.mentions) - 1 :] = reached
    unsaid = stations.turns_left_out(fit)
    return Replayed(text, words, proved, unsaid, np.maximum.accumulate(places), course.steps)


class _Stations:
    """Where a course's stations lie along its route. One with a curve reaches over some metres."""

    def __init__(self, follower: Follower, course: Course) -> None:
        self.course, self.leash = course, follower.leash
        leaves = course.outline.leaves if course.outline else course.poses
        self.firsts, self.lasts = follower.driven.along[np.array([course.poses, leaves])]

    def apart(self, along: float) -> Floats:
        return np.maximum(self.firsts - along, along - self.lasts).clip(0)

    def nearest(self, along: float) -> int:
        return int(self.apart(along).argmin())

    def of_turn(self, along: float, degrees: float, is_last: bool) -> int:
        """Of the stations nearby, prefer one that turns to the same side."""
        turn = self.course.turn
        is_alike = (turn * turn_between(0.0, degrees) > 0) & (abs(turn) > TURN_DEGREES / 2)
        apart = self.apart(along) - self.leash * is_alike
        return int((apart if is_last else apart[:-1]).argmin())

    def turns_left_out(self, fit: Fitted) -> list[Unsaid]:
        is_said = np.zeros(len(self.firsts), dtype=bool)
        for order, (start, end) in zip(fit.orders, pairwise(fit.followed.along), strict=True):
            if isinstance(order, Turn) or order.degrees:
                is_said |= np.minimum(self.apart(start), self.apart(end)) <= self.leash
        sites = np.flatnonzero(~is_said & self.course.is_known & (self.course.size > TURN_DEGREES))
        return [
            Unsaid(self.course.steps[at], round(float(self.course.turn[at]), 1))
            for at in sites.tolist()
        ]


def _word(
    mention: Mention,
    text: Text,
    fit: Fitted,
    at: int,
    site: int,
    follower: Follower,
    course: Course,
) -> Word | None:
    """Return None for stairs that the replay does not bear out, which the aligners then judge."""
    order, (start, end) = fit.orders[at], fit.followed.along[at : at + 2]
    step, has_headings = course.poses[site], follower.driven.headings is not None
    degrees: float | None = float(course.turn[site]) if course.is_known[site] else None
    judged = True
    unjudged: Unjudged | None = None
    if isinstance(order, Turn):
        turned = fit.followed.degrees[at]
        if degrees is None or abs(degrees - turned) > TURN_DEGREES / 2:  # It was simplified.
            degrees = turned
        evidence = f"step {step} turns {abs(degrees):.0f}° {side_of(degrees)}"
        is_last = all(isinstance(later, Turn) for later in fit.orders[at:])
        if follower.is_adrift and all(isinstance(one, Turn) for one in fit.orders[:at]):
            judged, degrees, evidence = False, None, "the heading at the start is not known"
        elif not has_headings and (is_last or turned % 360 == 0):
            unjudged, degrees = "no_headings", None
            evidence = "the route has no headings, so it does not show a turn on the spot"
    elif order.rise and follower.has_heights:
        evidence = f"the route {'rises' if order.rise > 0 else 'sinks'} by that at step {step}"
    elif order.rise:
        unjudged, evidence = "no_heights", "the route has no heights"
    elif mention.kind == "stairs":
        climbed = follower.climbed(start, end)
        if climbed * (1 if mention.way == UP else -1) < LEAST_STAIRS_METRES:
            return None
        evidence = f"the stretch from step {step} goes {abs(climbed):.1f} m {mention.way}"
    elif mention.kind == "back":
        evidence = f"the robot goes back from step {step}"
        if not has_headings:
            unjudged = "no_headings"
            evidence = "the route has no headings, so backing up looks like turning round"
    elif mention.kind != "distance":
        evidence = f"step {step} goes to the {side_of(order.degrees)}"
    else:
        evidence = f"the stretch from step {step} is {end - start:.1f} m long"
    return Word(
        word=text.string[mention.start : mention.end],
        start=mention.start,
        end=mention.end,
        step=course.steps[site],
        degrees=None if degrees is None else round(degrees, 1),
        suspicion=CLEARED_SUSPICION,
        way=mention.way,
        judged=judged and not unjudged,
        evidence=evidence,
        kind=mention.kind,
        unjudged=unjudged,
    )
