"""Proving a word wrong: a text does not fit, and exactly one change of one word makes it fit.

Nothing is proved while a true text could fail in the same way, as one may that is rough or leaves
something out.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

from pathgen.text import lexicon
from pathgen.text.following import Followed, Follower
from pathgen.text.mentions import Mention, Text, corrected
from pathgen.text.motions import ANY_TURN, Move, Order, Orders, Turn
from pathgen.world.geometry import TURN_DEGREES, turn_between

PLAIN_SHARE = 1 / 3  # Of the leash. A number is plain if the text then fits as closely as this.
MOST_BARE_DEGREES = 140  # People call a wider turn by either side.
LEAST_FACTOR = 1.5  # A number that is nearer than this to the truth may have been given by eye.
_ORDERING = (
    lexicon.BEFORE_A_SIDE | lexicon.STEERING_VERBS | lexicon.MOVING | lexicon.BREAKS
) | lexicon.words_of("stop after that")


class Fitted(NamedTuple):
    """Orders that fit. If the one `at` a place was changed for that, `wrong` is its mention, and
    `value` the degrees or metres that this should give."""

    orders: list[Order]
    followed: Followed
    at: int = 0
    wrong: Mention | None = None
    value: float = 0.0


def fit_of(said: Orders, text: Text, follower: Follower) -> Fitted | None:
    """Return the orders as they were said if those fit, and else with a change that is proved."""
    for orders in said.readings:
        if followed := follower.follow(orders):
            return Fitted(orders, followed)
    if not said.is_exact or any(map(_has_loose_turns, said.readings)):
        return None
    if follower.driven.headings is None and any(one.kind == "back" for one in text.mentions):
        return None  # The backing up may be what is wrong.
    found = [fit for orders in said.readings for fit in _with_a_side_changed(orders, follower)]
    if not found and len(said.readings) == 1:
        found = list(_with_a_number_changed(said.readings[0], follower))
    if len({fit.wrong for fit in found}) != 1:
        return None
    fit = found[0]
    rivals = chain.from_iterable(map(_with_a_turn_added, said.readings))
    if fit.wrong and fit.wrong.number:
        is_plain = fit.wrong.kind != "clock" and _is_plain_number(fit.wrong, fit, text, follower)
        twice = (_sides_changed(once) for _, _, once in _sides_changed(said.readings[0]))
        rivals = chain(rivals, (orders for _, _, orders in chain.from_iterable(twice)))
    else:
        is_plain = _is_plain_side(fit, follower)
    return fit if is_plain and not any(map(follower.follow, rivals)) else None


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


def _with_a_side_changed(orders: list[Order], follower: Follower) -> Iterator[Fitted]:
    for at, side, changed in _sides_changed(orders):
        if followed := follower.follow(changed):
            yield Fitted(changed, followed, at, side, followed.degrees[at])


def _with_a_number_changed(orders: list[Order], follower: Follower) -> Iterator[Fitted]:
    spare = follower.driven.along[-1] - sum(one.metres for one in orders if isinstance(one, Move))
    for at, order in enumerate(orders):
        number = next((mention for mention in order.mentions if mention.number), None)
        if number is None:
            continue
        if isinstance(order, Move):
            truth, leeway = (order.metres + spare) / number.unit, 0.05 / number.unit
            count = _rounded(truth, 2 * leeway, 1) or _rounded(truth, leeway, 0.5, 0.25, 0.1, 0.01)
            value = count * number.unit
            changed = _with(orders, at, order._replace(metres=value))
        elif free := follower.aim_along(_with(orders, at, Turn(order.side, *ANY_TURN))):
            value = _rounded(abs(free.degrees[at]), 3, 15, 5)
            changed = _with(orders, at, order._replace(least=value, most=value))
        else:
            continue
        if value > 0 and (followed := follower.follow(changed)):
            yield Fitted(changed, followed, at, number, math.copysign(value, followed.degrees[at]))


def _rounded(value: float, leeway: float, *steps: float) -> float:
    """Return the roundest number within the leeway, or else 0."""
    near = (round(float(step * round(value / step)), 2) for step in steps)
    return next((number for number in near if abs(number - value) <= leeway), 0.0)


def _with_a_turn_added(orders: list[Order]) -> Iterator[list[Order]]:
    """Yield what the text would order if it had only left out a turn."""
    for at, order in enumerate(orders):
        if isinstance(order, Move) and (at == 0 or isinstance(orders[at - 1], Move)):
            yield [*orders[:at], Turn(0, *ANY_TURN), *orders[at:]]


def _is_plain_side(fit: Fitted, follower: Follower) -> bool:
    order, along = fit.orders[fit.at], fit.followed.along[fit.at]
    if isinstance(order, Move) or not order.is_exact:
        return abs(fit.value) <= MOST_BARE_DEGREES or follower.spun(fit.value, along)
    if order.least % 180 == 0:
        return True  # Only a logged turn tells those apart.
    matters = abs(turn_between(fit.value, -fit.value)) >= TURN_DEGREES
    return matters and not follower.spun(-fit.value, along)


def _is_plain_number(wrong: Mention, fit: Fitted, text: Text, follower: Follower) -> bool:
    """Whether it is far from the truth, in a text whose other numbers are close to it."""
    at, order, (less, more) = fit.at, fit.orders[fit.at], sorted([abs(fit.value), wrong.amount])
    others = sum(bool(one.number) for order in fit.orders for one in order.mentions) - 1
    if more < LEAST_FACTOR * less or not others or not correction_of(wrong, fit.value, text):
        return False
    if isinstance(order, Turn):
        # The rest of a turn may be one that the text leaves out.
        turns_there = sum(isinstance(one, Turn) for one in fit.orders[max(at - 1, 0) : at + 2])
        was_made = follower.spun(order.side * wrong.amount, fit.followed.along[at])
        if at == len(fit.orders) - 1 or turns_there > 1 or was_made:
            return False
        if more - less < TURN_DEGREES or abs(fit.value) < TURN_DEGREES / 2:
            return False
    elif not order.alone or (fit.value == more and not _ends_outright(wrong, fit.orders, text)):
        return False
    closely = Follower(replace(follower.driven, scale=follower.driven.scale * PLAIN_SHARE))
    return closely.follow(fit.orders) is not None


def correction_of(wrong: Mention, value: float, text: Text) -> str | None:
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
