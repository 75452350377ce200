"""Judging a text by doing what it says. It is true if that follows its route.

If it does not, and one change of one word is all that makes it do so, that word is proved wrong.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.routes.replay import LEAST_STAIRS_METRES, Driven
from pathgen.routes.routes import Routes
from pathgen.text import lexicon
from pathgen.text.features import features_of
from pathgen.text.following import Followed, Follower
from pathgen.text.links import Unjudged, Unsaid, Word
from pathgen.text.mentions import UP, Mention, Text, corrected, read_text, side_of
from pathgen.text.motions import ANY_TURN, Move, Order, Orders, Turn, orders_of
from pathgen.text.pairing import Course
from pathgen.text.readings import Reading, courses_of
from pathgen.world.geometry import TURN_DEGREES, Floats, turn_between

CLEARED_SUSPICION, PROVED_SUSPICION = 1e-6, 0.9999
PLAIN_SHARE = 1 / 3  # Of the leash. A number is plain if the text then fits as closely as this.
MOST_BARE_DEGREES = 140  # People call a wider turn by either side.
# Most texts give no length, and this finds that out quickly.
_LENGTH_HINT = re.compile(
    r"met(?:er|re)|\d\W*[ck]?m\b|f(?:ee)?t\b(?<!left)|foot\b(?! of)|yard|pace"
)
_ORDERING = (
    lexicon.BEFORE_A_SIDE | lexicon.STEERING_VERBS | lexicon.MOVING | lexicon.BREAKS
) | lexicon.words_of("stop after that")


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


class _Fit(NamedTuple):
    """Orders that fit. If one was changed for that, `wrong` is its mention, and `value` the degrees
    or metres that this should give."""

    orders: list[Order]
    followed: Followed
    wrong: Mention | None = None
    value: float = 0.0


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
    return any(follower.follow(list(map(scaled, reading))) for reading in orders.readings)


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
                    if fit := _fit_of(orders, text, follower):
                        waiting.append((route, at, text, fit, follower))
                    found[route][at] = Replayed(text, {})
    if waiting:
        chosen = reading.take([route for route, *_ in waiting])
        courses = courses_of([chosen], features_of(chosen.routes))
        for (route, at, *judged), course in zip(waiting, courses, strict=True):
            found[route][at] = _replayed(*judged, course)
    return found


def _driven(routes: Routes, route: int) -> Driven:
    if routes.outlines:
        driven = routes.outlines[route].driven
        return replace(driven, heading=math.nan) if math.isnan(routes.headings[route]) else driven
    one = routes.take([route])
    return Driven(one.layout.positions[one.nodes], math.radians(one.facings[0]))


# Proof


def _fit_of(said: Orders, text: Text, follower: Follower) -> _Fit | None:
    """Return the orders as they were said if those fit, and else with a change that is proved."""
    for orders in said.readings:
        if followed := follower.follow(orders):
            return _Fit(orders, followed)
    if not said.is_exact or follower.is_adrift or any(map(_has_loose_turns, said.readings)):
        return None
    found = [fit for orders in said.readings for fit in _with_a_side_changed(orders, follower)]
    if not found and len(said.readings) == 1:
        found = list(_with_a_number_changed(said.readings[0], follower))
    if len({fit.wrong for fit in found}) != 1 or not _is_plain(found[0], text, follower):
        return None
    rivals = chain.from_iterable(map(_with_a_turn_added, said.readings))
    if found[0].wrong and found[0].wrong.number:
        twice = (_sides_changed(once) for _, _, once in _sides_changed(said.readings[0]))
        rivals = chain(rivals, (orders for _, _, orders in chain.from_iterable(twice)))
    return None if any(map(follower.follow, rivals)) else found[0]


def _has_loose_turns(orders: list[Order]) -> bool:
    """Whether two turns in a row give no number, so that either can make up for the other."""
    return any(
        isinstance(one, Turn) and isinstance(other, Turn) and not (one.is_exact and other.is_exact)
        for one, other in pairwise(orders)
    )


def _with(orders: list[Order], at: int, order: Order) -> list[Order]:
    return [*orders[:at], order, *orders[at + 1 :]]


def _sides_changed(orders: list[Order]) -> Iterator[tuple[int, Mention, list[Order]]]:
    """Yield the place of each order that one word gives a side, that word, and the other side."""
    for at, order in enumerate(orders):
        sides = [mention for mention in order.mentions if mention.side]
        if len(sides) == 1 and isinstance(order, Turn):
            yield at, sides[0], _with(orders, at, order._replace(side=-order.side))
        elif len(sides) == 1 and isinstance(order, Move):
            yield at, sides[0], _with(orders, at, order._replace(degrees=-order.degrees))


def _with_a_side_changed(orders: list[Order], follower: Follower) -> Iterator[_Fit]:
    for at, side, changed in _sides_changed(orders):
        if followed := follower.follow(changed):
            yield _Fit(changed, followed, side, followed.degrees[at])


def _with_a_number_changed(orders: list[Order], follower: Follower) -> Iterator[_Fit]:
    spare = follower.driven.along[-1] - sum(one.metres for one in orders if isinstance(one, Move))
    for at, order in enumerate(orders):
        number = next((mention for mention in order.mentions if mention.number), None)
        if number is None:
            continue
        if isinstance(order, Move):
            truth, leeway = (order.metres + spare) / number.unit, 0.1 / number.unit
            value = _rounded(truth, leeway, 1, 0.5, 0.25, 0.1, 0.01) * number.unit
            changed = _with(orders, at, order._replace(metres=value))
        elif free := follower.aim_along(_with(orders, at, Turn(order.side, *ANY_TURN))):
            value = _rounded(abs(free.degrees[at]), 3, 15, 5)
            changed = _with(orders, at, order._replace(least=value, most=value))
        else:
            continue
        if value > 0 and (followed := follower.follow(changed)):
            yield _Fit(changed, followed, number, math.copysign(value, followed.degrees[at]))


def _rounded(value: float, leeway: float, *steps: float) -> float:
    """Return the roundest number within the leeway."""
    near = (round(float(step * round(value / step)), 2) for step in steps)
    return next(number for number in near if abs(number - value) <= leeway)


def _with_a_turn_added(orders: list[Order]) -> Iterator[list[Order]]:
    """Yield what the text would order if it had only left out a turn."""
    for at, order in enumerate(orders):
        if isinstance(order, Move) and (at == 0 or isinstance(orders[at - 1], Move)):
            yield [*orders[:at], Turn(0, *ANY_TURN), *orders[at:]]


def _is_plain(fit: _Fit, text: Text, follower: Follower) -> bool:
    """Whether the word was wrong beyond doubt, and the change is the right one."""
    at, order = next((at, one) for at, one in enumerate(fit.orders) if fit.wrong in one.mentions)
    wrong, along = next(one for one in order.mentions if one is fit.wrong), fit.followed.along[at]
    if not wrong.number:
        if isinstance(order, Move) or not order.is_exact:
            return abs(fit.value) <= MOST_BARE_DEGREES or follower.spun(fit.value, along)
        if order.least % 180 == 0:
            return True  # Only a logged turn tells those apart.
        matters = abs(turn_between(fit.value, -fit.value)) >= TURN_DEGREES
        return matters and not follower.spun(-fit.value, along)
    if wrong.kind == "clock" or not _correction(wrong, fit.value, text):
        return False
    if isinstance(order, Turn):
        # The rest of a turn may be one that the text leaves out.
        is_last = at == len(fit.orders) - 1
        turns_there = sum(isinstance(one, Turn) for one in fit.orders[max(at - 1, 0) : at + 2])
        if is_last or turns_there > 1 or follower.spun(order.side * wrong.amount, along):
            return False
        if abs(abs(fit.value) - wrong.amount) < TURN_DEGREES or abs(fit.value) < TURN_DEGREES / 2:
            return False
    elif not order.alone or (
        fit.value > wrong.amount and not _ends_outright(wrong, fit.orders, text)
    ):
        return False
    closely = Follower(replace(follower.driven, scale=follower.driven.scale * PLAIN_SHARE))
    return closely.follow(fit.orders) is not None


def _correction(wrong: Mention, value: float, text: Text) -> str | None:
    said = text.string[wrong.start : wrong.end]
    return corrected(said, wrong, round(abs(value) / wrong.unit, 2))


def _ends_outright(length: Mention, orders: list[Order], text: Text) -> bool:
    """Whether nothing follows a length but the next order. In "go 3 m to the door, and turn left at
    the sofa", a move may only have been left out. So it may between two turns in a row."""
    if any(isinstance(one, Turn) and isinstance(other, Turn) for one, other in pairwise(orders)):
        return False
    later = (one for order in orders for one in order.mentions if one.token > length.token)
    end = min((mention.token for mention in later), default=len(text.words))
    return _ORDERING.issuperset(text.words[length.after : end])


# The verdict on each word


def _replayed(text: Text, fit: _Fit, follower: Follower, course: Course) -> Replayed:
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
                    word.correction = _correction(mention, fit.value, text)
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
        self.firsts, self.lasts = follower.driven.along[[course.poses, leaves]]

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

    def turns_left_out(self, fit: _Fit) -> list[Unsaid]:
        is_said = np.zeros(len(self.firsts), dtype=bool)
        for order, (start, end) in zip(fit.orders, pairwise(fit.followed.along), strict=True):
            if isinstance(order, Turn) or order.degrees:
                is_said |= np.minimum(self.apart(start), self.apart(end)) <= self.leash
        sites = np.flatnonzero(~is_said & self.course.is_known & (self.course.size > TURN_DEGREES))
        return [
            Unsaid(self.course.steps[at], round(float(self.course.turn[at]), 1)) for at in sites
        ]


def _word(
    mention: Mention, text: Text, fit: _Fit, at: int, site: int, follower: Follower, course: Course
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
        evidence = f"the robot backs up from step {step}"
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
