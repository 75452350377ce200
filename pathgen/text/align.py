"""Aligning free text with its path, and weighing each direction word against the graph."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from unicodedata import normalize

import msgspec
import numpy as np

from pathgen.routes.outline import logged_steps, outlined
from pathgen.routes.walks import Walks
from pathgen.text.lattice import Fit, fits
from pathgen.text.mentions import AROUND, DOWN, LEFT, RIGHT, UP, Text, read_directions
from pathgen.text.sentences import Span, spans_of
from pathgen.text.stations import Stations, joined, stations_of
from pathgen.text.words import TOKEN, looks_foreign
from pathgen.world.geometry import Ints

# `suspicion` is a probability, where this share of the texts with directions have a wrong one.
ERROR_SHARE = 0.1
THRESHOLD = 0.5
# Of wrong words, the share that speak of nothing on the path. The rest say the opposite.
UNFOUNDED = {LEFT: 0.05, RIGHT: 0.05, UP: 0.5, DOWN: 0.5, AROUND: 1.0}
# The most that a word which no graph can judge is likelier wrong than right: a suspicion of 0.18.
UNJUDGED_RATIO = 2.0
MAX_TOKENS, MAX_STATIONS = 2000, 300
# The steps that are aligned at once. Each takes about 15 KB.
BLOCK_STEPS = 8000
SLIGHT_DEGREES = 15

Apart = Literal["no_directions", "not_english", "too_long"]
Said = tuple[Walks, Sequence[Sequence[str]]]


class Word(msgspec.Struct):
    """A direction word, `text[start:end]`, that says a `way`. It speaks of the move from
    `path[step]`, which turns by `degrees`; left is negative, and None is not known. One that is
    not `judged` is never accused."""

    word: str
    start: int
    end: int
    step: int
    degrees: float | None
    suspicion: float
    way: str
    judged: bool
    evidence: str


class Estimate(NamedTuple):
    """`ratio` is how much likelier the text is with one wrong word than with none. A text that is
    `apart` was not judged. `spans` are its sentences, if they were asked for and could be found."""

    words: list[Word]
    ratio: float
    apart: Apart | None = None
    spans: list[Span] | None = None

    @property
    def suspicion(self) -> float:
        return 0.0 if self.apart == "no_directions" else suspicion_of(self.ratio)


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


def estimate(groups: Iterable[Said], with_spans: bool = False) -> list[Estimate]:
    """For each text of each walk of each group, in order. Each is judged alone.

    Where a walk's heading is NaN, its first turn is not judged.
    """
    read = ((_read(walks), said) for walks, said in groups)
    return [own for block in _blocks(read) for own in _estimate_block(block, with_spans)]


class _Read(NamedTuple):
    """Walks as the network reads them. For each station, `steps` has its index in the path that was
    given, and `poses` its index in the route as that was logged."""

    walks: Walks
    steps: list[list[int]]
    poses: list[list[int]]

    def take(self, which: Ints) -> "_Read":
        part = slice(which[0], which[-1] + 1)
        return _Read(self.walks.take(which), self.steps[part], self.poses[part])


def _read(given: Walks) -> _Read:
    walks = outlined(given)
    poses = logged_steps(walks)
    return _Read(
        walks, [list(range(len(own))) for own in poses] if walks is given else poses, poses
    )


_Said = tuple[_Read, Sequence[Sequence[str]]]


def _blocks(groups: Iterable[_Said]) -> Iterator[list[_Said]]:
    """Each has at most BLOCK_STEPS, or is one walk."""
    block: list[_Said] = []
    steps = 0
    for read, said in groups:
        own = int(read.walks.steps.sum())
        if block and steps + own > BLOCK_STEPS:
            yield block
            block, steps = [], 0
        if own > BLOCK_STEPS and len(read.walks) > 1:
            halves = np.array_split(np.arange(len(read.walks)), 2)
            yield from _blocks((read.take(at), said[at[0] : at[-1] + 1]) for at in halves)
        else:
            block.append((read, said))
            steps += own
    if block:
        yield block


def _estimate_block(block: list[_Said], with_spans: bool) -> list[Estimate]:
    first, said = block[0][0].walks, [texts for _, of_walks in block for texts in of_walks]
    if first.steps.sum() > BLOCK_STEPS:
        return [Estimate([], 1.0, "too_long") for _ in said[0]]
    stations = joined([stations_of(read.walks) for read, _ in block])
    steps_of = [steps for read, _ in block for steps in read.steps]
    poses_of = [poses for read, _ in block for poses in read.poses]
    found: list[Estimate] = []
    waiting: list[tuple[int, int, Text]] = []
    for path, (own, count) in enumerate(zip(said, stations.counts.tolist(), strict=True)):
        for text in (read_directions(whole, MAX_TOKENS + 1) for whole in own):
            apart = _why_apart(text, count)
            if not apart or (apart == "no_directions" and with_spans and text.blind):
                waiting.append((len(found), path, text))
            found.append(Estimate([], 1.0, apart))

    texts, paths = [text for _, _, text in waiting], [path for _, path, _ in waiting]
    for (at, path, text), fit in zip(
        waiting, fits(texts, np.array(paths, int), stations), strict=True
    ):
        steps = steps_of[path]
        words, ratio = _weighed(text, fit, stations, steps, poses_of[path])
        spans = None
        if with_spans:
            turns = {
                token: word.step
                for (token, _, _), word in zip(text.directions, words, strict=True)
                if word.judged and word.way not in (UP, DOWN) and word.step < steps[-1]
            }
            spans = spans_of(text, fit.places, steps, turns)
        found[at] = Estimate(words, ratio, found[at].apart, spans)
    return found


def _why_apart(text: Text, stations: int) -> Apart | None:
    if len(text.blind) > MAX_TOKENS or stations > MAX_STATIONS:
        return "too_long"
    if text.directions:
        return None
    whole = text.tokens[0].string if text.tokens else ""
    return (
        "not_english" if looks_foreign(TOKEN.findall(normalize("NFC", whole))) else "no_directions"
    )


def _weighed(
    text: Text, fit: Fit, stations: Stations, steps: list[int], poses: list[int]
) -> tuple[list[Word], float]:
    """Each word is as likely as any other to be the wrong one."""
    words, total = [], 0.0
    for (token, way, judged), opposite, unfounded, at in zip(
        text.directions, fit.against_opposite, fit.against_unfounded, fit.stations, strict=True
    ):
        share = UNFOUNDED[way]
        ratio = (1 - share) * math.exp(-opposite) + share * math.exp(-unfounded)
        ratio = (ratio if judged else min(ratio, UNJUDGED_RATIO)) / len(text.directions)
        station, turn = int(stations.step[at]), float(stations.turn[at])
        step, pose = steps[station], poses[station]
        degrees = None if math.isnan(turn) else round(turn, 1)
        if degrees is None and way not in (UP, DOWN):
            judged, ratio = False, 1 / len(text.directions)
        total += ratio
        if station == len(steps) - 1:
            evidence = "the path has ended there"
        elif way in (UP, DOWN):
            evidence = _climb(pose, int(stations.slope[at]), float(stations.rise[at]))
        else:
            evidence = _turn(pose, degrees)
        word = text.tokens[token]
        words.append(
            Word(word[0], *word.span(), step, degrees, suspicion_of(ratio), way, judged, evidence)
        )
    return words, total if words else 1.0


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
