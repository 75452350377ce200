"""Pairing a text's turns with a route's, in order, and its distances with the metres between.

Each turn that is claimed is made at some *site*, which is any station. Summing over all pairings
that keep the order gives the text's likelihood, and doing so with one mention taken for wrong shows
how much better the text would fit then.
"""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from pathgen.text.lexicon import STEP_METRES
from pathgen.text.mentions import Claims, Mention, StretchClaim, TurnClaim
from pathgen.world.geometry import TURN_DEGREES, Floats


class Manner(NamedTuple):
    """How a kind of writer strays from the route. Each but the last is a probability."""

    leaves_out: float  # A clear turn goes unsaid.
    leaves_out_first: float
    invents: float  # A turn is told of where the route shows none.
    repeats: float
    spread: float  # That of the logarithm of a distance.


BY_EYE = Manner(0.45, 0.55, 0.1, 0.1, 0.3)
MEASURED = Manner(0.03, 0.1, 0.001, 0.003, 0.17)
ON_STREETS = Manner(0.08, 0.7, 0.02, 0.1, 0.2)
_LEAVES_NOTHING_OUT = MEASURED._replace(leaves_out_first=0)
# People seldom count a turn that is not there, or tell of one on a route that never bends.
PLAINLY_INVENTS = 0.002
GROSS_ERROR = 0.001  # A right text has a number that is off by much.
WRONG_FITS = 0.3  # How well a wrong number fits, whatever the truth.
AT_THE_GOAL = 0.1  # A last turn is made at the goal, where the route cannot show it.
NEAR_METRES = 3.0  # Stations this near may share one turn.
_SPREAD_FITS = np.array([[1], [0.7], [0.7]])  # A turn that is made at one, two or three of them.


class Route:
    """The `turn` at each station, NaN if unknown, and the metres `walked` to it over the scale."""

    def __init__(self, turn: Floats, walked: Floats, scale: float) -> None:
        self.is_known, self._walked, self.scale = ~np.isnan(turn), walked, scale
        self.turn = np.where(self.is_known, turn, 0)
        self.size = np.abs(self.turn)
        self._skips: dict[Manner, Floats] = {}

    @cached_property
    def summed(self) -> Floats:
        """A turn may be spread over two stations, or three on a landing: a row for each."""
        turn, summed = self.turn, np.tile(self.turn, (3, 1))
        near = self._walked[1:] - self._walked[:-1] <= NEAR_METRES
        near &= (np.maximum(self.size[:-1], self.size[1:]) < 180) & (turn[:-1] * turn[1:] > 0)
        for row in 1, 2:
            summed[row, :-1] += summed[row - 1, 1:] * near
        return summed

    @cached_property
    def never_bends(self) -> bool:
        return bool(self.size.max() < TURN_DEGREES / 2)

    def skips(self, manner: Manner) -> Floats:
        """From each site to each later one: the chance that the turns between go unsaid.

        Row 0 is before the start, and the last column is after the goal.
        """
        if manner not in self._skips:
            unsaid = np.interp(
                self.size, [25, 45, 60], [1, manner.leaves_out**0.5, manner.leaves_out]
            )
            unsaid[0] = max(unsaid[0], manner.leaves_out_first)
            before = np.concatenate([[0], np.cumsum(np.log(unsaid))])
            self._skips[manner] = np.exp(np.minimum(before - before[:, None], 0)) * _later(
                len(before)
            )
        return self._skips[manner]

    def between(self) -> Floats:
        """The metres from each site to each other, in the layout of `skips`."""
        metres = np.concatenate([[0], self._walked]) * self.scale
        return np.maximum(np.append(metres[1:], metres[-1]) - metres[:, None], 0)


@cache
def _later(size: int) -> Floats:
    return np.triu(np.ones((size, size)))


class Pairing(NamedTuple):
    """How much likelier the text is if a mention is `wrong`, if its turn is `unfounded`, or if it
    is `swapped` with the next turn's side. `site` is the station that it speaks of, and `truth` the
    degrees or metres that the route has there, if `is_sure`."""

    wrong: float
    unfounded: float
    swapped: float
    site: int
    truth: float
    is_sure: bool


def pairings(claims: Claims, route: Route, manner: Manner) -> tuple[dict[Mention, Pairing], Floats]:
    """Return those of the mentions of turns and stretches, and how surely each station is named."""
    count, stretches = len(route.turn), claims.stretches
    ways = [_way(stretch, route, manner) for stretch in stretches]
    moves = [_with_repeat(way, turn, manner) for way, turn in zip(ways, claims.turns, strict=False)]
    ends = [not (own.distances or own.partial) and own is stretches[-1] for own in stretches[1:]]
    fits = [_fit(*own, route, manner) for own in zip(claims.turns, ends, strict=True)]
    if_wrong = {
        mention: _fit(turn, is_last, route, manner, wrong=mention)
        for turn, is_last in zip(claims.turns, ends, strict=True)
        for mention in turn.mentions
    }

    # `before` has the weight of each site of the previous turn, and `after` that of all the rest.
    before = [np.zeros(count + 1)]
    before[0][0] = 1
    for move, fit in zip(moves, fits, strict=True):
        before.append(_shares(np.concatenate([[0], before[-1] @ move * fit])))
    after = [_shares(ways[-1][:, -1])]
    for move, fit in zip(moves[::-1], fits[::-1], strict=True):
        after.append(_shares(move @ (fit * after[-1][1:])))
    after.reverse()

    found: dict[Mention, Pairing] = {}
    named = np.zeros(count)
    for at, turn in enumerate(claims.turns):
        arrives = before[at] @ moves[at]
        where = arrives * after[at + 1][1:]
        as_said = where @ fits[at]
        named += where * fits[at] / as_said
        unfounded = float(where.sum() / count / as_said)
        for mention in turn.mentions:
            other, swapped = if_wrong[mention], 0.0
            if later := _opposite_next(claims, at, mention):
                both, neither = (
                    (arrives * one) @ moves[at + 1][1:] @ (two * after[at + 2][1:])
                    for one, two in ((other, if_wrong[later]), (fits[at], fits[at + 1]))
                )
                swapped = float(both / neither)
            wrong = float(where @ other / as_said)
            sites = where * (fits[at] + other if wrong > 1 else fits[at])
            site = int(sites.argmax())
            found[mention] = Pairing(
                wrong, unfounded, swapped, site, route.turn[site], sites[site] > 0.8 * sites.sum()
            )
        # A turn that is there, but with another size or side, is not unfounded too.
        best = max(found[own].wrong for own in turn.mentions)
        if len(turn.mentions) > 1 and best > 0.1 * found[turn.mentions[0]].unfounded:
            found |= {own: found[own]._replace(unfounded=0) for own in turn.mentions}

    for at, stretch in enumerate(stretches):
        onward = np.zeros(count + 1)
        if at < len(fits):
            onward[:-1] = fits[at] * after[at + 1][1:]
        else:
            onward[-1] = 1
        found.update(_of_stretch(stretch, before[at], ways[at], onward, route, manner))
    return found, named


def _shares(weights: Floats) -> Floats:
    return weights / weights.sum()


def _with_repeat(way: Floats, turn: TurnClaim, manner: Manner) -> Floats:
    """Return the way to a turn's site, which may be that of the turn before."""
    move = way[:, :-1].copy()
    repeats = PLAINLY_INVENTS if turn.another else manner.repeats
    np.fill_diagonal(move[1:], repeats * way[0, 0])
    return move


def _opposite_next(claims: Claims, at: int, mention: Mention) -> Mention | None:
    later = claims.turns[at + 1].mentions if at + 1 < len(claims.turns) else []
    return next((own for own in later if own.kind == "side" and own.side * mention.side < 0), None)


def _fit(
    turn: TurnClaim, is_last: bool, route: Route, manner: Manner, wrong: Mention | None = None
) -> Floats:
    """Return how well the turn fits each site, if that one of its mentions is `wrong`."""
    is_small = turn.slight or any(own.number for own in turn.mentions)
    wide = any(own.kind == "around" for own in turn.mentions)
    # To face nearly backwards one may turn either way, but a stated angle leaves less play.
    either_way = 170 if any(own.kind == "angle" for own in turn.mentions) else 140
    degrees, fit = route.summed[: 2 + wide], _SPREAD_FITS[: 2 + wide]
    for mention in turn.mentions:
        fit = fit * _mention_fit(mention, degrees, is_small, either_way, mention is wrong)
    best: Floats = fit.max(axis=0)
    best[~route.is_known] = 0.5
    if is_last and not turn.another and turn.mentions[0].kind != "clock":
        is_u_turn = wide and bool(turn.mentions[0].after)
        best[-1] = AT_THE_GOAL * (not is_u_turn)
    is_plain = turn.another or route.never_bends
    is_plain |= any(own.kind != "side" and own.after for own in turn.mentions)
    best += min(manner.invents, PLAINLY_INVENTS if is_plain else 1) / len(best)
    return best


def _mention_fit(
    mention: Mention, degrees: Floats, is_small: bool, either_way: float, is_wrong: bool
) -> Floats:
    size = np.abs(degrees)
    if is_wrong and (mention.number or not mention.side):
        return np.where(size > TURN_DEGREES / 2, WRONG_FITS, 0.0)
    fit = np.ones(degrees.shape)
    if mention.kind == "around":
        return np.interp(size, [95, 135], [0, 1])
    if mention.side:
        toward = degrees * mention.side * (-1 if is_wrong else 1)
        least, full = (0, 8) if is_small else (8, 40)
        fit = np.interp(toward, [-180, -either_way, least, full], [1, 0, 0, 1])
    if mention.number:
        spread = 8 + 0.12 * np.minimum(size, mention.amount)
        fit = fit * np.exp(-0.5 * ((size - mention.amount) / spread) ** 2)
    return fit


def _way(
    stretch: StretchClaim, route: Route, manner: Manner, wrong: Mention | None = None
) -> Floats:
    """Return how well the stretch fits from each site to each other, in the layout of `skips`."""
    way = route.skips(manner)
    if not (stretch.straight or stretch.distances):
        return way
    turns = route.skips(_LEAVES_NOTHING_OUT) < 0.1
    if stretch.straight and stretch.straight is not wrong and not stretch.partial:
        way = way * np.where(turns, GROSS_ERROR, 1)
    if distances := [own for own in stretch.distances if own is not wrong]:
        slack = 0.7 * route.scale
        in_steps = any(own.unit == STEP_METRES for own in distances)
        spread = max(manner.spread, 0.25 * in_steps)
        excess = np.log((sum(own.amount for own in distances) + slack) / (route.between() + slack))
        fit = np.exp(-0.5 * (excess / spread) ** 2)
        # Words may cover only a part of the stretch, or its part before a turn that goes unsaid.
        is_partial = stretch.partial or manner is BY_EYE or wrong in stretch.distances
        fit = np.maximum(fit, (excess < 0) * (0.5 if is_partial else 0.3 * turns))
        way = way * (fit + GROSS_ERROR)
    return way * WRONG_FITS if wrong else way


def _of_stretch(
    stretch: StretchClaim, before: Floats, way: Floats, onward: Floats, route: Route, manner: Manner
) -> Iterator[tuple[Mention, Pairing]]:
    for mention in filter(None, [*stretch.distances, stretch.straight]):
        as_said = before[:, None] * way * onward
        if_wrong = before[:, None] * _way(stretch, route, manner, mention) * onward
        ratio = if_wrong.sum() / max(as_said.sum(), 1e-300)
        ends = if_wrong if ratio > 1 else as_said
        first, last = divmod(int(ends.argmax()), len(ends))
        is_sure = ends.max() > 0.8 * ends.sum() and len(stretch.distances) == 1
        if mention is stretch.straight:
            site = first + int(np.append(route.size[first:last], 0).argmax())
            site = min(site, len(route.turn) - 1)
            yield mention, Pairing(ratio, 0, 0, site, route.turn[site], False)
        else:
            truth = route.between()[first, last]
            yield (
                mention,
                Pairing(ratio, 0, 0, max(first - 1, 0), truth, is_sure and not stretch.partial),
            )
