"""Weighing each mention against the route: the network's evidence and the pairing's, together."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from pathgen.text.directions import AROUND, DOWN, LEFT, OPPOSITE, RIGHT, UP, Text
from pathgen.text.lattice import Fit
from pathgen.text.mentions import Claims, Mention
from pathgen.text.numbers import value_of, written_like
from pathgen.text.pairing import BY_EYE, MEASURED, ON_STREETS, Pairing, Route, pairings
from pathgen.text.words import opposite
from pathgen.world.geometry import TURN_DEGREES, Floats, Ints

# `suspicion` is a probability, where this share of the texts with directions have a wrong one.
ERROR_SHARE = 0.1
THRESHOLD = 0.5
# Of wrong words, the share that speak of nothing on the path. The rest say the opposite.
UNFOUNDED = {LEFT: 0.05, RIGHT: 0.05, UP: 0.5, DOWN: 0.5, AROUND: 1.0}
# The most that a word which no graph can judge is likelier wrong than right: a suspicion of 0.18.
UNJUDGED_RATIO = 2.0
# What the log odds of a turn's side take from the network, and from the pairing. The network knows
# houses and people's words, and the pairing knows numbers and any scale.
WEIGHTS = {BY_EYE: (1.0, 0.0), MEASURED: (0.2, 1.0), ON_STREETS: (0.0, 1.0)}
COUNTED_UNFOUNDED = 0.2  # The same share, for "another left" and "the next right".
SWAPPED_SHARE = 0.1  # How common two turns in the wrong order are, beside one wrong side.
SURE_LOG_ODDS = 1.0
STREET_SCALE = 3
SLIGHT_DEGREES, AROUND_DEGREES = 15, 105
MOST_RATIO = 1e12


class Word(msgspec.Struct):
    """A claim of this `kind`, in `text[start:end]`, which may say a `way`.

    It speaks of the move from `path[step]`, which turns by `degrees`; left is negative, and None is
    not known. One that is not `judged` is never accused. If it is wrong and the right words are
    clear, those are its `correction`.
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


class Unsaid(msgspec.Struct):
    """A turn at `path[step]` that the text leaves out."""

    step: int
    degrees: float


class Path(NamedTuple):
    """One path's stations, which begin at row `first` of their batch.

    For each, `steps` has its index in the path that was given, and `poses` in the route as logged.
    """

    route: Route
    slope: Ints
    rise: Floats
    first: int
    steps: Sequence[int]
    poses: Sequence[int]


def suspicion_of(ratio: float) -> float:
    odds = ratio * ERROR_SHARE / (1 - ERROR_SHARE)
    return float(f"{odds / (1 + odds):.6g}")


def suspects(words: list[Word], suspicion: float, threshold: float = THRESHOLD) -> list[Word]:
    """The words to blame for a flagged text: those past the threshold, or else the likeliest."""
    judged = [word for word in words if word.judged]
    if suspicion < threshold or not judged:
        return []
    least = min(threshold, max(word.suspicion for word in judged))
    return [word for word in judged if word.suspicion >= least]


def weighed(
    text: Text, claims: Claims, fit: Fit, path: Path
) -> tuple[list[Word], float, list[Unsaid]]:
    """Return the words, how much likelier the text is with a wrong one, and the turns left out.

    Each word is as likely as any other to be the wrong one.
    """
    route, on_street = path.route, path.route.scale >= STREET_SCALE
    manner = MEASURED if claims.states_numbers else ON_STREETS if on_street else BY_EYE
    columns = fit.against_opposite, fit.against_unfounded, fit.stations
    # Pairing takes as long as all the rest, and adds nothing where the network has no doubt.
    is_plain = manner is BY_EYE and _is_beyond_doubt(claims, fit)
    paired, named = ({}, None) if is_plain else pairings(claims, route, manner)
    by_token = {own.token: rest for own, *rest in zip(text.directions, *columns, strict=True)}
    swapped = _swapped(claims, paired)
    counted = {own for turn in claims.turns if turn.another for own in turn.mentions}
    of_network, of_pairing = WEIGHTS[manner]
    words, total, said = [], 0.0, []
    for mention in claims.mentions:
        pairing, judged, site = paired.get(mention), mention.judged, 0
        wrong, unfounded = (pairing.wrong, pairing.unfounded) if pairing else (1.0, 1.0)
        if not mention.after:  # The network reads it.
            margin, founded, station = by_token[mention.token]
            site, weight = int(station) - path.first, of_network if pairing else 1
            judged &= bool(pairing) or not on_street
            wrong = math.exp(-margin * weight) * wrong**of_pairing if judged or not on_street else 1
            if mention.kind == "around" and manner is BY_EYE:
                unfounded = 0.0  # People say it of much less than a U-turn.
            unfounded = max(math.exp(-founded * weight), unfounded if pairing else 0)
        if pairing and (mention.after or manner is not BY_EYE):
            site = pairing.site
        elif mention.after:
            site = round(fit.places[mention.token])
        share = UNFOUNDED.get(mention.way, 0.0) if mention.kind != "clock" else 0.5
        share = max(share, COUNTED_UNFOUNDED * (mention in counted))
        if mention.kind == "around" and pairing:
            unfounded = max(
                unfounded, pairing.wrong * (manner is not BY_EYE or bool(mention.after))
            )
        wrong = (1 - share) * wrong + SWAPPED_SHARE * swapped.get(mention, 0) / 2
        ratio = min(wrong + share * unfounded, MOST_RATIO if judged else UNJUDGED_RATIO)
        if not route.is_known[site] and mention.kind not in ("stairs", "distance"):
            judged, ratio = False, 1.0
        total += (ratio := ratio / len(claims.mentions))
        word = _word(text, mention, path, site, pairing)
        word.judged, word.suspicion = judged, suspicion_of(ratio)
        if judged and word.suspicion >= THRESHOLD / 10 and wrong > share * unfounded:
            word.correction = _correction(word.word, mention, pairing)
        words.append(word)
        said += [(site, {-1: LEFT, 1: RIGHT}.get(mention.side, mention.way))] * (
            mention.judged and mention.kind != "stairs"
        )
    unsaid = turns_left_out(path, None if manner is BY_EYE else named, said)
    return words, max(total, 1e-12) if words else 1.0, unsaid


def _is_beyond_doubt(claims: Claims, fit: Fit) -> bool:
    """Whether the network reads all that the text claims, and finds each turn well founded."""
    if any(own.after for own in claims.mentions) or any(own.another for own in claims.turns):
        return False
    turns = {own.token for turn in claims.turns for own in turn.mentions}
    each = zip(claims.mentions, fit.against_opposite, fit.against_unfounded, strict=True)
    return all(
        founded > 0 and (margin > SURE_LOG_ODDS or own.kind == "around")
        for own, margin, founded in each
        if own.token in turns
    )


def _swapped(claims: Claims, paired: dict[Mention, Pairing]) -> dict[Mention, float]:
    """Two turns in the wrong order are the fault of both."""
    found: dict[Mention, float] = {}
    for turn, later in zip(claims.turns, claims.turns[1:] if paired else (), strict=False):
        for mention in (own for own in turn.mentions if paired[own].swapped):
            for own in mention, *(own for own in later.mentions if own.kind == "side"):
                found[own] = found.get(own, 0) + paired[mention].swapped
    return found


def turns_left_out(
    path: Path, named: Floats | None = None, said: Sequence[tuple[int, str]] = ()
) -> list[Unsaid]:
    """`named` has how surely each station's turn is paired, and `said` each word's site and way."""
    turns, found = path.route.turn.tolist(), []
    for site, degrees in enumerate(turns):
        if abs(degrees) <= TURN_DEGREES or (named is not None and named[site] > 0.5):
            continue
        ways = [LEFT if degrees < 0 else RIGHT, *[AROUND] * (abs(degrees) > AROUND_DEGREES)]
        # A word may be placed one station off, where there is no turn for it to speak of.
        if not any(
            way in ways
            and (
                at == site
                or (abs(at - site) == 1 and turns[at] * degrees < TURN_DEGREES * abs(degrees))
            )
            for at, way in said
        ):
            found.append(Unsaid(path.steps[site], round(degrees, 1)))
    return found


def _word(text: Text, mention: Mention, path: Path, site: int, pairing: Pairing | None) -> Word:
    pose, route = path.poses[site], path.route
    degrees = round(float(route.turn[site]), 1) if route.is_known[site] else None
    if mention.kind == "distance":
        evidence = "it is no stretch that one walks"
        if pairing:
            evidence = f"the stretch from step {pose} is {pairing.truth:.1f} m long"
    elif site == len(path.steps) - 1:
        evidence = "the path has ended there"
    elif mention.kind == "stairs":
        evidence = _climb(pose, int(path.slope[site]), float(path.rise[site]) * route.scale)
    else:
        evidence = _turn(pose, degrees)
    said = text.tokens[0].string[mention.start : mention.end]
    place = mention.start, mention.end, path.steps[site]
    return Word(said, *place, degrees, 0.0, mention.way, True, evidence, mention.kind)


def _turn(step: int, degrees: float | None) -> str:
    if degrees is None:
        return "the heading at the start is not known"
    angle = f"{abs(degrees):.0f}° {LEFT if degrees < 0 else RIGHT}"
    if abs(degrees) < SLIGHT_DEGREES:
        return f"step {step} goes straight on ({angle})"
    return f"step {step} turns {angle}"


def _climb(step: int, slope: int, rise: float) -> str:
    if slope:
        return f"step {step} goes {abs(rise):.1f} m {UP if slope > 0 else DOWN}"
    return f"step {step} takes no stairs ({round(rise, 1) + 0:+.1f} m)"


def _correction(said: str, mention: Mention, pairing: Pairing | None) -> str | None:
    if mention.kind == "side":
        return opposite(said)
    if mention.kind == "stairs":
        return _other_slope(said, OPPOSITE[mention.way])
    if mention.kind == "rotation":
        return _cased("counterclockwise" if mention.way == RIGHT else "clockwise", said)
    if not (mention.number and pairing and pairing.is_sure) or "half" in said.lower():
        return None
    if mention.kind == "angle" and value_of(mention.number) > 180:
        return None
    if mention.kind == "clock":
        value = float(round(pairing.truth / 30) % 12 or 12)
    elif mention.kind == "angle":
        value = 5.0 * round(abs(pairing.truth) / 5)
    else:
        value = pairing.truth / mention.unit
        value = round(value, 1) if "." in mention.number else float(round(value))
    unit = said[len(mention.number) :]
    if mention.kind == "distance" and len(unit) > 4 and unit[0] == " ":  # It has a plural.
        unit = re.sub("(?i)feet$", "foot", unit).rstrip("sS")
        unit = unit if value == 1 else re.sub("(?i)foots$", "feet", unit + "s")
    return written_like(value, mention.number) + unit if value > 0 else None


def _other_slope(said: str, way: str) -> str | None:
    """Return None for "climb", whose opposite takes other words after it."""
    ascent = "a" if way == UP else "de"
    other = re.sub("^(a|de)(?=scend)", ascent, re.sub("^(up|down)", way, said.lower()))
    return _cased(other, said) if other != said.lower() else None


def _cased(word: str, like: str) -> str:
    return word.upper() if like.isupper() else word.capitalize() if like[0].isupper() else word
