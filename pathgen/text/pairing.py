"""Pairing a text's turns with a route's, in order, and its distances with the metres between.

Each turn that is claimed is made at some *site*, which is any station. Summing over all pairings
that keep the order gives the text's likelihood, and doing so with one mention taken for wrong shows
how much better the text would fit then.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

import msgspec
import numpy as np

from pathgen.routes.outline import Outline
from pathgen.text.claims import Claims, StretchClaim, TurnClaim
from pathgen.text.lexicon import STEP_METRES
from pathgen.text.mentions import AROUND, Mention, side_of
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Gait, Ints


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
ONE_LEG = 0.5  # Where a turn goes unsaid, so does the leg on one side of it.
AT_THE_GOAL = 0.1  # A last turn is made at the goal, where the route cannot show it.
SURE_SHARE = 0.8  # One site has this much of the weight.
STRAIGHT_ON_DEGREES = TURN_DEGREES / 2  # Nobody calls less than this a turn.
UNSAID_DEGREES = 25  # A smaller turn goes unsaid at no cost.
NEAR_METRES = 3.0  # A writer may tell of the turns at stations this near as one.
LEAST_BACKING_METRES = 0.2
AROUND_DEGREES = 120, 135  # A turn is no U-turn up to the first, and surely one from the second.
MAY_BE_AROUND_DEGREES = 105  # People say "turn around" of a turn that is wider than this.
_READING_FITS = np.array([[1], [1], [0.7], [0.7]])  # How readily, for each of Course.readings.
_EITHER_WAY = np.array([1.0, -1.0])[:, None, None]


@dataclass(eq=False)
class Course:
    """One route's rows of Features. Its `turn`, with its `size`, and its `swerve` are 0 where they
    are not known."""

    turn: Floats
    swerve: Floats
    is_known: Bools
    size: Floats
    readings: Floats  # As `readings_of` gives them.
    walked: Floats
    slope: Ints
    rise: Floats
    gait: Ints
    scale: float
    is_street: bool
    steps: Sequence[int]  # Each station's index in the path that was given.
    poses: Sequence[int]  # Its index in the route as it was logged.
    outline: Outline | None = None  # That of a route that was logged.
    _skips: dict[Manner, Floats] = field(default_factory=dict)

    @cached_property
    def has_heights(self) -> bool:
        """A log whose heights never change was made without them."""
        return self.outline is None or bool(np.ptp(self.outline.logged[:, 2]))

    @property
    def has_headings(self) -> bool:
        return self.outline is not None and self.outline.driven.headings is not None

    @cached_property
    def backs_up(self) -> bool:
        """Whether the logged headings show that, even for less than its outline does."""
        if self.outline is None or (headings := self.outline.driven.headings) is None:
            return False
        east, north = np.diff(self.outline.logged[:, :2], axis=0).T
        made = np.cumsum(np.r_[0, east * np.sin(headings[1:]) + north * np.cos(headings[1:])])
        return bool((np.maximum.accumulate(made) - made).max() > LEAST_BACKING_METRES)

    @cached_property
    def degrees(self) -> list[float | None]:
        """Each station's turn for a report, or None where it is not known."""
        each = zip(self.turn.tolist(), self.is_known.tolist(), strict=True)
        return [round(turn, 1) if is_known else None for turn, is_known in each]

    @cached_property
    def tellings(self) -> dict[int, set[tuple[int, str]]]:
        """For the station of each clear turn, the sites and ways of words that would tell of it."""
        turns, found = self.turn.tolist(), {}
        for site, turn in enumerate(turns):
            if abs(turn) > TURN_DEGREES:
                ways = side_of(turn), AROUND if abs(turn) > MAY_BE_AROUND_DEGREES else side_of(turn)
                # A word may be placed one station off, where there is no turn for it to speak of.
                found[site] = {
                    (at, way)
                    for at in range(max(site - 1, 0), min(site + 2, len(turns)))
                    if at == site or turns[at] * turn < TURN_DEGREES * abs(turn)
                    for way in ways
                }
        return found

    def turn_made_of(self, site: int, side: int) -> int:
        """Return the station of the finder's bend, if a swerve to that side at `site` leads into
        one. Else return `site`."""
        if site == 0 or side * self.swerve.item(site) <= 0:
            return site
        for at, turn in enumerate(self.turn[site:].tolist(), site):
            if abs(turn) > TURN_DEGREES or self.slope.item(at):  # The leg ends here.
                return at if turn != self.swerve.item(at) and side * turn > 0 else site
        return site

    def skips(self, manner: Manner) -> Floats:
        """From each site to each later one: the chance that the turns between go unsaid.

        Row 0 is before the start, and the last column is after the goal.
        """
        if manner not in self._skips:
            chances = [1, manner.leaves_out**0.5, manner.leaves_out]
            unsaid = np.interp(self.size, [UNSAID_DEGREES, 45, 60], chances)
            unsaid[0] = max(unsaid[0], manner.leaves_out_first)
            so_far = np.zeros(len(unsaid) + 1)
            so_far[1:] = np.log(unsaid).cumsum()
            between = np.exp(np.minimum(so_far - so_far[:, None], 0))
            self._skips[manner] = between * _upper(len(between))
        return self._skips[manner]

    @cached_property
    def between(self) -> Floats:
        """The metres from each site to each other, in the layout of `skips`."""
        return self._between(self.walked)

    @cached_property
    def between_on_foot(self) -> Floats:
        """The same without the heights of rises, which one who takes a lift does not count."""
        lifted = np.abs(self.rise) * ((self.gait == Gait.RISE) | (self.gait == Gait.SINK))
        if not lifted.any():
            return self.between
        return self._between(self.walked - (np.cumsum(lifted) - lifted))

    def _between(self, walked: Floats) -> Floats:
        metres = np.concatenate([[0], walked]) * self.scale
        return np.maximum(np.append(metres[1:], metres[-1]) - metres[:, None], 0)


def readings_of(turn: Floats, swerve: Floats, walked: Floats) -> Floats:
    """The angles that a writer may give to the turn at each station, in four rows.

    They are the finder's turn; the station's swerve alone; that with the next station's; and that
    with the next two, as on a landing. Routes may lie end to end, since none swerves at its goal.
    """
    size = np.abs(swerve)
    near = np.diff(walked) <= NEAR_METRES
    near &= (np.maximum(size[:-1], size[1:]) < 180) & (swerve[:-1] * swerve[1:] > 0)
    rows = np.array([turn, swerve, swerve, swerve])
    for row in 2, 3:
        rows[row, :-1] += rows[row - 1, 1:] * near
    return rows


class Pairing(msgspec.Struct, gc=False):
    """What the route says of one mention. The first three are likelihood ratios of the text."""

    wrong: float  # With this mention taken for wrong.
    unfounded: float  # With its turn taken to be nowhere.
    swapped: float  # With its side exchanged for that of the turn before or after.
    site: int
    truth: float  # The degrees or metres that the route has there.
    is_sure: bool


def pairings(
    claims: Claims, course: Course, manner: Manner
) -> tuple[dict[Mention, Pairing], Floats | None]:
    """Return a Pairing of each mention in `claims`, and how surely each station's turn is named.

    By eye that is None, since the network knows it better.
    """
    turns, stretches, count = claims.turns, claims.stretches, len(course.turn)
    stretch_fits = [_stretch_fit(stretch, course, manner) for stretch in stretches]
    moves = [_move_to(turn, stretch_fits[at], manner) for at, turn in enumerate(turns)]
    last = turns[-1] if turns and not stretches[-1].moves else None
    fits = [_turn_fits(turn, turn is last, course, manner) for turn in turns]

    # For each stretch, `forward` weighs the sites at which it may begin by the text before it, and
    # `backward` weighs them by the rest of the text. `arrivals` weighs the sites of each turn.
    forward, arrivals = np.zeros((len(stretches), count + 1)), []
    forward[0, 0] = 1
    for at, (move, fit) in enumerate(zip(moves, fits, strict=True)):
        arrivals.append(_shares(forward[at].dot(move)))
        forward[at + 1, 1:] = arrivals[at].dot(fit[0])
    backward = [stretch_fits[-1][:, -1]]
    for move, fit in zip(moves[::-1], fits[::-1], strict=True):
        backward.append(move.dot(_shares(fit[0].dot(backward[-1][1:]))))
    backward.reverse()

    def likelihood_of_two(at: int, wrong: int, next_wrong: int) -> float:
        """With these of the fits of a turn and the one after it."""
        arrives = arrivals[at].dot(fits[at][wrong]).dot(moves[at + 1][1:])
        return float(arrives.dot(fits[at + 1][next_wrong]).dot(backward[at + 2][1:]))

    found: dict[Mention, Pairing] = {}
    named = None if manner is BY_EYE else np.zeros(count)
    swapped: dict[Mention, float] = defaultdict(float)
    for at, turn in enumerate(turns):
        arrives, goes_on = arrivals[at], backward[at + 1][1:]
        sites = arrives * fits[at].dot(goes_on)
        as_said, *if_wrong = sites.sum(axis=1).tolist()
        if named is not None:
            named += (sites[0] + arrives.dot(np.triu(fits[at][0], 1)) * goes_on) / as_said
        unfounded = float(arrives.dot(goes_on)) / count / as_said
        if len(if_wrong) > 1 and max(if_wrong) / as_said > 0.1 * unfounded:
            unfounded = 0  # The turn is there, but with another size or side.
        later = None if turn is turns[-1] else turns[at + 1].find("side")
        for wrong, mention in enumerate(turn.mentions, start=1):
            if later and later.side * mention.side < 0:
                exchanged = likelihood_of_two(at, wrong, 1 + turns[at + 1].mentions.index(later))
                exchanged /= likelihood_of_two(at, 0, 0)
                swapped[mention] += exchanged
                swapped[later] += exchanged
            ratio = if_wrong[wrong - 1] / as_said
            weights = (sites[0] + sites[wrong] if ratio > 1 else sites[0]).tolist()
            # Of sites that are equal but for rounding, take the first.
            most = max(weights) * (1 - 1e-9)
            site = [weight >= most for weight in weights].index(True)
            is_sure, truth = weights[site] > SURE_SHARE * sum(weights), course.turn.item(site)
            found[mention] = Pairing(ratio, unfounded, swapped[mention], site, truth, is_sure)

    for at, stretch in enumerate(stretches):
        if not (stretch.distances or stretch.straight):
            continue
        ends = np.zeros(count + 1)
        if at < len(turns):
            ends[:-1] = fits[at][0] @ backward[at + 1][1:]
        else:
            ends[-1] = 1
        found.update(_pair_stretch(stretch, forward[at], stretch_fits[at], ends, course, manner))
    return found, named


def _shares(weights: Floats) -> Floats:
    return weights / sum(weights.tolist())  # NumPy's own sum is slower for so few.


@cache
def _upper(size: int) -> Bools:
    return np.tri(size, dtype=bool).T


@cache
def _eye(size: int) -> Bools:
    return np.eye(size, dtype=bool)


def _move_to(turn: TurnClaim, stretch_fit: Floats, manner: Manner) -> Floats:
    """Return the weight of going from each site to a turn's, which may repeat the turn before."""
    move = stretch_fit[:, :-1].copy()
    repeats = PLAINLY_INVENTS if turn.another else manner.repeats
    move[1:][_eye(len(move) - 1)] = repeats * stretch_fit[0, 0]
    return move


def _turn_fits(turn: TurnClaim, ends_text: bool, course: Course, manner: Manner) -> Floats:
    """Return how well the turn fits from each site to each: as it is said, and then with each of
    its mentions taken for wrong.

    Only a U-turn may end at a later site, so that no other word claims the turns that make it up.
    """
    count = len(course.turn)
    if not turn.mentions:
        return np.eye(count)[None]
    first, is_around = turn.mentions[0], turn.find("around")
    rows = 4 if is_around else 3
    degrees, fit = course.readings[:rows], _READING_FITS[:rows]
    for is_wrong, mention in zip(_eye(len(turn.mentions) + 1)[1:], turn.mentions, strict=True):
        fit = fit * _mention_fits(mention, turn, degrees).take(is_wrong, axis=0)
    best: Floats = np.where(course.is_known, fit[:, : 2 if is_around else 3].max(axis=1), 0.5)
    if ends_text and not turn.another and first.kind != "clock":
        # One may turn around at the goal, but one makes a U-turn only to go on.
        would_show = not first.by_network or (course.has_headings and manner is MEASURED)
        best[:, -1] = 0 if is_around and would_show else AT_THE_GOAL
    is_exact = any(mention.kind != "side" and not mention.by_network for mention in turn.mentions)
    invents = manner.invents
    if is_exact or turn.another or max(course.size.tolist()) < STRAIGHT_ON_DEGREES:
        invents = min(invents, PLAINLY_INVENTS)
    spans = np.where(_eye(count), (best + invents / count)[:, None], 0.0)
    if is_around:
        for later in 1, 2:
            adds = degrees[later + 1] != degrees[later]
            spans[0] += np.eye(count, k=later) * (fit[0, later + 1] * adds)[:, None]
    return spans


def _mention_fits(mention: Mention, turn: TurnClaim, degrees: Floats) -> Floats:
    """Return how well it fits these angles if it is right, and then if it is wrong."""
    if mention.side:
        toward = degrees * _EITHER_WAY[:: mention.side]
        may_be_small = turn.slight or any(other.number for other in turn.mentions)
        least, full = (0, 8) if may_be_small else (8, 40)
        # To face nearly backwards one may turn either way, but a stated angle leaves less play.
        either_way = 170 if turn.find("angle") else 140
        fits = np.interp(toward, [-180, -either_way, least, full], [1, 0, 0, 1])
        fits[:, 2:] *= toward[:, 2:] > 0  # Two lefts are no right, however far they lead.
        if not mention.number:
            return fits
    else:
        fits = np.ones((2, *degrees.shape))
    size = np.abs(degrees)
    if mention.kind == "around":
        fits[0] = np.interp(size, AROUND_DEGREES, [0, 1])
    elif mention.number:
        spread = 8 + 0.12 * np.minimum(size, mention.amount)
        fits[0] *= np.exp(-0.5 * ((size - mention.amount) / spread) ** 2)
    fits[1] = np.where(size > STRAIGHT_ON_DEGREES, WRONG_FITS, 0.0)
    return fits


def _stretch_fit(
    stretch: StretchClaim, course: Course, manner: Manner, wrong: Mention | None = None
) -> Floats:
    """Return how well the stretch fits from each site to each other, in the layout of `skips`."""
    fit = course.skips(manner)
    if not (stretch.straight or stretch.distances):
        return fit
    has_turns = course.skips(_LEAVES_NOTHING_OUT) < 0.1
    if stretch.straight and stretch.straight is not wrong and not stretch.partial:
        fit = fit * np.where(has_turns, GROSS_ERROR, 1)
    if distances := [mention for mention in stretch.distances if mention is not wrong]:
        said, slack = sum(mention.amount for mention in distances), 0.7 * course.scale
        in_steps = any(mention.unit == STEP_METRES for mention in distances)
        spread = max(manner.spread, 0.25) if in_steps else manner.spread
        nearest = np.clip(said, course.between_on_foot, course.between)
        excess = np.log((said + slack) / (nearest + slack))
        as_whole = np.exp(-0.5 * (excess / spread) ** 2)
        # Words may cover only a part of the stretch, or its part before a turn that goes unsaid.
        is_partial = stretch.partial or manner is BY_EYE or wrong in stretch.distances
        as_part = (excess < 0) * (0.5 if is_partial else 0.3 * has_turns)
        as_part = np.maximum(as_part, ONE_LEG * _as_one_leg(as_whole, course))
        fit = fit * (np.maximum(as_whole, as_part) + GROSS_ERROR)
    return fit * WRONG_FITS if wrong else fit


def _as_one_leg(fit: Floats, course: Course) -> Floats:
    """Return how well a distance fits the part of each stretch before a turn in it, or after."""
    is_turn = np.abs(course.readings[:2]).max(axis=0) > UNSAID_DEGREES
    is_turn[0] = False
    before, after = np.zeros((2, *fit.shape))
    before[:, 1:] = np.maximum.accumulate(np.triu(fit)[:, :-1] * is_turn, axis=1)
    after[:-1] = np.maximum.accumulate((np.triu(fit)[1:] * is_turn[:, None])[::-1])[::-1]
    return np.maximum(before, after)


def _pair_stretch(
    stretch: StretchClaim, starts: Floats, fit: Floats, ends: Floats, course: Course, manner: Manner
) -> Iterator[tuple[Mention, Pairing]]:
    """`starts` and `ends` weigh the sites where it may begin and end, by the rest of the text."""
    for mention in filter(None, [*stretch.distances, stretch.straight]):
        as_said = starts[:, None] * fit * ends
        if_wrong = starts[:, None] * _stretch_fit(stretch, course, manner, mention) * ends
        ratio = if_wrong.sum() / max(as_said.sum(), 1e-300)
        weights = if_wrong if ratio > 1 else as_said
        first, last = divmod(int(weights.argmax()), len(weights))
        if mention is stretch.straight:  # It speaks of the widest turn on its way.
            site = first + int(np.append(course.size[first:last], 0).argmax())
            site = min(site, len(course.turn) - 1)
            yield mention, Pairing(ratio, 0, 0, site, course.turn[site], False)
        else:
            is_whole = len(stretch.distances) == 1 and not stretch.partial
            is_sure = is_whole and weights.max() > SURE_SHARE * weights.sum()
            metres = course.between[first, last]
            is_sure = is_sure and metres == course.between_on_foot[first, last]
            yield mention, Pairing(ratio, 0, 0, max(first - 1, 0), metres, is_sure)
