"""Linking each mention to its place on the route, and scoring it by both aligners' evidence.

A *ratio* is how much likelier a text is with some mistake than with none.
"""

import math
import re
from collections.abc import Sequence

import msgspec
import numpy as np

from pathgen.text.claims import Claims, TurnClaim, claims_of
from pathgen.text.lattice import Fit
from pathgen.text.lexicon import STEP_METRES
from pathgen.text.mentions import (
    AROUND,
    DOWN,
    LEFT,
    OPPOSITE,
    RIGHT,
    UP,
    Mention,
    Text,
    corrected,
    side_of,
)
from pathgen.text.pairing import (
    BY_EYE,
    MAY_BE_AROUND_DEGREES,
    MEASURED,
    ON_STREETS,
    STRAIGHT_ON_DEGREES,
    WRONG_FITS,
    Course,
    Manner,
    Pairing,
    pairings,
)
from pathgen.text.unshown import REASONS, Unjudged, take_out, unshown
from pathgen.text.words import cased_like, value_of
from pathgen.world.geometry import Floats, Gait

# `suspicion` is a probability, where this share of the texts with directions have a wrong one.
ERROR_SHARE = 0.1
THRESHOLD = 0.5
# Of wrong words, the share that speak of nothing on the path. The rest say the opposite.
UNFOUNDED_SHARES = {LEFT: 0.05, RIGHT: 0.05, UP: 0.5, DOWN: 0.5, AROUND: 1.0}
CLOCK_UNFOUNDED_SHARE = 0.5
COUNTED_UNFOUNDED_SHARE = 0.2  # At least, for "another left" and "the next right".
SWAPPED_SHARE = 0.1  # How common two turns in the wrong order are, beside one wrong side.
MOST_RATIO = 1e12
MOST_UNJUDGED_RATIO = 2.0  # For a word that no route can judge. That is a suspicion of 0.18.
# What the log odds of a turn's side take from the network, and from the pairing. The network knows
# houses and people's words, and the pairing knows numbers and any scale.
TRUST = {BY_EYE: (1.0, 0.0), MEASURED: (0.2, 1.0), ON_STREETS: (0.0, 1.0)}
SURE_LOG_ODDS = 1.0
SHOWN_ODDS = 0.1  # Scales the odds that stairs or a U-turn are unfounded, where the route has them.
# The network weighs "around" as loosely as people use it. So the odds that it is unfounded are
# scaled by the degrees of its turn, until it is caught as often as a wrong side is.
AROUND_BY_EYE_DEGREES, AROUND_BY_EYE_ODDS = (85, 120, 140), (12, 1, SHOWN_ODDS)
LEAST_STEP_METRES = 0.1
NO_BACKING_RATIO = 1000.0
LEAST_CORRECTED_DEGREES = 25  # A bare "turn left" is not proposed for a smaller turn.
# After "go up the stairs", these show that the rest of the text goes that way too.
_GOES_ON = {
    UP: re.compile(r"\b(up|upwards?|top|upper)\b"),
    DOWN: re.compile(r"\b(down to|downwards?|bottom|lower)\b"),
}


class Word(msgspec.Struct, gc=False):
    """A claim of this `kind`, in `text[start:end]`, which may say a `way`.

    It speaks of the move from `path[step]`, which turns by `degrees`; left is negative, and None is
    not known. One that is not `judged` is never accused. If it is wrong and the right words are
    clear, those are its `correction`. If the source lacks what would show it, `unjudged` says what.
    """

    word: str
    start: int
    end: int
    step: int
    degrees: float | None
    suspicion: float
    way: str
    judged: bool
    evidence: str
    kind: str
    correction: str | None = None
    unjudged: Unjudged | None = None

    @property
    def tells_a_turn(self) -> bool:
        return self.judged and self.way in (LEFT, RIGHT, AROUND)


class Unsaid(msgspec.Struct, gc=False):
    """A turn at `path[step]` that the text leaves out."""

    step: int
    degrees: float


class _Link(msgspec.Struct, gc=False):
    """The station that a mention speaks of, and the ratios of its being `wrong` or `unfounded`."""

    site: int
    wrong: float
    unfounded: float
    judged: bool


def suspicion_of(ratio: float) -> float:
    odds = ratio * ERROR_SHARE / (1 - ERROR_SHARE)
    return float(f"{odds / (1 + odds):.6g}")


def suspects(words: list[Word], suspicion: float, threshold: float = THRESHOLD) -> list[Word]:
    """Return the words to blame for a flagged text: those past the threshold, or the likeliest."""
    judged = [word for word in words if word.judged]
    if suspicion < threshold or not judged:
        return []
    least = min(threshold, max(word.suspicion for word in judged))
    return [word for word in judged if word.suspicion >= least]


def score_mentions(text: Text, fit: Fit, course: Course) -> tuple[list[Word], float, list[Unsaid]]:
    """Return a Word for each mention, the ratio of one wrong word, and the turns left out.

    Each word is as likely as any other to be the wrong one.
    """
    claims, shown = claims_of(text), text.mentions
    if unjudged := unshown(text, claims, course):
        take_out(claims, unjudged)
        shown = [mention for mention in shown if mention not in unjudged]
    manner = _manner_of(text, course)
    paired: dict[Mention, Pairing] = {}
    named = None
    # Pairing takes as long as all the rest, and adds nothing where the network has no doubt.
    if manner is not BY_EYE or not _network_is_sure(shown, claims, fit):
        paired, named = pairings(claims, course, manner)
    turn_of = {mention: turn for turn in claims.turns for mention in turn.mentions}
    at_goal = claims.turns[-1].mentions if claims.turns and not claims.stretches[-1].moves else []

    words, total, turns_said = [], 0.0, []
    for mention in text.mentions:
        pairing, turn, why = paired.get(mention), turn_of.get(mention), unjudged.get(mention)
        link = _link(mention, fit, pairing, manner, course)
        site, unfounded, judged = link.site, link.unfounded, link.judged
        degrees = course.degrees[site]
        if mention.kind == "around" and manner is BY_EYE and mention not in at_goal:
            sites = [site, pairing.site] if pairing and abs(pairing.site - site) <= 1 else [site]
            widest = np.abs(course.readings[:, sites]).max()
            unfounded *= float(np.interp(widest, AROUND_BY_EYE_DEGREES, AROUND_BY_EYE_ODDS))
        share = _unfounded_share(mention, bool(turn and turn.another))
        swapped = pairing.swapped if pairing else 0  # Two turns share the blame for that.
        as_wrong = (1 - share) * link.wrong + SWAPPED_SHARE * swapped / 2
        as_unfounded = share * unfounded
        ratio = min(as_wrong + as_unfounded, MOST_RATIO if judged else MOST_UNJUDGED_RATIO)
        if degrees is None and mention.kind not in ("stairs", "distance", "back"):
            judged, ratio = False, 1.0
        judged, ratio = (False, 0.0) if why else (judged, ratio / len(shown))
        total += ratio

        word = Word(
            word=text.string[mention.start : mention.end],
            start=mention.start,
            end=mention.end,
            step=course.steps[site],
            degrees=degrees,
            suspicion=suspicion_of(ratio),
            way=mention.way,
            judged=judged,
            evidence=REASONS[why] if why else _evidence(mention, course, site, degrees, pairing),
            kind=mention.kind,
            unjudged=why,
        )
        is_wrong = judged and word.suspicion >= THRESHOLD / 10 and as_wrong > as_unfounded
        if is_wrong and _opposite_holds(text, mention, turn, course, site):
            word.correction = _correction(word.word, mention, pairing)
        words.append(word)
        if why in ("compass", "no_headings"):  # It may tell of any turn near it.
            turns_said += [(site + by, way) for by in (-1, 0, 1) for way in (LEFT, RIGHT)]
        elif mention.judged:
            turns_said.append((site, side_of(mention.side) if mention.side else mention.way))
    unsaid = turns_left_out(course, turns_said, named)
    return words, max(total, 1 / MOST_RATIO), unsaid


def is_measured(text: Text) -> bool:
    """Two numbers, or one in metres, show that a text was written from measurements."""
    if len(text.mentions) == len(text.directions):
        return False
    numbers = [mention for mention in text.mentions if mention.judged and mention.number]
    return len(numbers) > 1 or any(one.kind == "distance" and one.unit == 1 for one in numbers)


def _manner_of(text: Text, course: Course) -> Manner:
    if is_measured(text):
        return MEASURED
    return ON_STREETS if course.is_street else BY_EYE


def _network_is_sure(mentions: list[Mention], claims: Claims, fit: Fit) -> bool:
    """Whether the network reads all that the text claims, and finds each turn well founded."""
    for mention in mentions:
        if not mention.by_network:
            return False
    for turn in claims.turns:
        for mention in turn.mentions:
            odds = fit.directions[mention.token]
            is_clear = odds.against_opposite > SURE_LOG_ODDS or mention.kind == "around"
            if turn.another or odds.against_unfounded <= 0 or not is_clear:
                return False
    return True


def _link(
    mention: Mention, fit: Fit, pairing: Pairing | None, manner: Manner, course: Course
) -> _Link:
    """Join the evidence of whichever aligners know the mention."""
    is_around = mention.kind == "around"
    if mention.kind == "back":
        return _link_backing(mention, fit.places[mention.token], course)
    if not mention.by_network:
        if pairing is None:
            # A number that is no move, as in "the 20 foot wall", is no sign of a mistake.
            ratio = WRONG_FITS if mention.number else 1.0
            return _Link(round(fit.places[mention.token]), ratio, ratio, mention.judged)
        if manner is ON_STREETS and mention.unit == STEP_METRES:  # It may count panoramas.
            return _Link(pairing.site, min(pairing.wrong, WRONG_FITS), 0.0, False)
        # "Around" has no opposite, so it is unfounded whenever it is wrong.
        unfounded = max(pairing.unfounded, pairing.wrong) if is_around else pairing.unfounded
        return _Link(pairing.site, pairing.wrong, unfounded, mention.judged)

    odds = fit.directions[mention.token]
    site = course.turn_made_of(odds.site, mention.side)
    in_network, in_pairing = TRUST[manner] if pairing else (1.0, 0.0)
    wrong = math.exp(-odds.against_opposite * in_network)
    unfounded = math.exp(-odds.against_unfounded * in_network)
    if mention.kind == "stairs" and _only_goes(mention.way, course):
        unfounded *= SHOWN_ODDS
    if pairing is None:
        if course.is_street:  # The network knows no streets.
            return _Link(site, 1.0, unfounded, False)
        return _Link(site, wrong, unfounded, mention.judged)

    wrong *= pairing.wrong**in_pairing
    if not is_around:
        unfounded = max(unfounded, pairing.unfounded)
    elif manner is not BY_EYE:  # By eye, people say "around" of much less than a U-turn.
        unfounded = max(unfounded, pairing.unfounded, pairing.wrong)
    return _Link(site if manner is BY_EYE else pairing.site, wrong, unfounded, mention.judged)


def _only_goes(way: str, course: Course) -> bool:
    """Whether the route goes up and never down, or the reverse, if only by a step."""
    rises = (course.rise if way == UP else -course.rise).tolist()
    return bool(max(rises) > LEAST_STEP_METRES > -min(rises))


def _link_backing(mention: Mention, place: float, course: Course) -> _Link:
    backing = np.flatnonzero(course.gait == Gait.BACK)
    site = int(backing[np.abs(backing - place).argmin()]) if len(backing) else round(place)
    if course.backs_up:
        return _Link(site, 0.1, 0.0, mention.judged)
    # People also say "back out" of turning around and leaving.
    may_turn_back = course.size.max() > MAY_BE_AROUND_DEGREES
    return _Link(site, 1.0 if may_turn_back else NO_BACKING_RATIO, 0.0, mention.judged)


def _unfounded_share(mention: Mention, is_counted: bool) -> float:
    share = (
        CLOCK_UNFOUNDED_SHARE if mention.kind == "clock" else UNFOUNDED_SHARES.get(mention.way, 0)
    )
    return max(share, COUNTED_UNFOUNDED_SHARE) if is_counted else share


def turns_left_out(
    course: Course, said: Sequence[tuple[int, str]] = (), named: Floats | None = None
) -> list[Unsaid]:
    """`said` has each word's site and way, and `named` how surely each station's turn is paired."""
    return [
        Unsaid(course.steps[site], course.degrees[site] or 0.0)
        for site, tellings in course.tellings.items()
        if tellings.isdisjoint(said) and (named is None or named[site] <= 0.5)
    ]


# Evidence and corrections, in words


def _evidence(
    mention: Mention, course: Course, site: int, degrees: float | None, pairing: Pairing | None
) -> str:
    step = course.poses[site]
    if mention.kind == "distance":
        if pairing is None:
            return "it is no stretch that one walks"
        return f"the stretch from step {step} is {pairing.truth:.1f} m long"
    if mention.kind == "back":
        if course.gait[site] == Gait.BACK:
            return f"step {step} backs up"
        return "the route backs up a little" if course.backs_up else "the route never backs up"
    if site == len(course.steps) - 1:
        return "the path has ended there"
    if mention.kind == "stairs":
        slope, rise = course.slope.item(site), course.rise.item(site) * course.scale
        if slope:
            return f"step {step} goes {abs(rise):.1f} m {UP if slope > 0 else DOWN}"
        return f"step {step} takes no stairs ({round(rise, 1) + 0:+.1f} m)"
    if degrees is None:
        return "the heading at the start is not known"
    if course.outline and site + 1 < len(course.outline.points):  # It may go the long way round.
        degrees += 360 * round((course.outline.points[site + 1].turn - degrees) / 360)
    angle = f"{abs(degrees):.0f}° {side_of(degrees)}"
    if abs(degrees) < STRAIGHT_ON_DEGREES:
        return f"step {step} goes straight on ({angle})"
    return f"step {step} turns {angle}"


def _opposite_holds(
    text: Text, mention: Mention, turn: TurnClaim | None, course: Course, site: int
) -> bool:
    """Whether the opposite of a side or a slope would be true, and not just less plainly false."""
    if mention.kind == "stairs":
        read = {other.token for other in text.directions}
        rest = (word for at, word in enumerate(text.words) if at > mention.token and at not in read)
        return not _GOES_ON[mention.way].search(" ".join(rest))
    if turn is None or mention.kind not in ("side", "rotation"):
        return True
    is_small = turn.slight or bool(turn.find("angle"))
    least = 0 if is_small else LEAST_CORRECTED_DEGREES
    return bool((-mention.side * course.readings[:2, site]).max() > least)


def _correction(said: str, mention: Mention, pairing: Pairing | None) -> str | None:
    """Return the words that the route bears out in place of `said`, if they are clear."""
    if mention.kind == "stairs":
        return _other_slope(said, OPPOSITE[mention.way])
    if not mention.number:
        return corrected(said, mention)
    if not (pairing and pairing.is_sure):
        return None
    if mention.kind == "clock":
        return corrected(said, mention, round(pairing.truth / 30) % 12 or 12)
    if mention.kind == "distance":
        digits = 1 if "." in mention.number else 0
        return corrected(said, mention, round(pairing.truth / mention.unit, digits))
    is_reflex = value_of(mention.number) > 180
    return None if is_reflex else corrected(said, mention, 5 * round(abs(pairing.truth) / 5))


def _other_slope(said: str, way: str) -> str | None:
    """Return None for "climb", whose opposite takes other words after it."""
    ascent = "a" if way == UP else "de"
    other = re.sub("^(a|de)(?=scend)", ascent, re.sub("^(up|down)", way, said.lower()))
    return cased_like(other, said) if other != said.lower() else None
