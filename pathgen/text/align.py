"""Aligning free text with its route, and weighing each of its claims against it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Literal, NamedTuple
from unicodedata import normalize

from pathgen.routes.outline import Outline
from pathgen.routes.routes import Routes
from pathgen.text.features import features_of, joined
from pathgen.text.lattice import fits
from pathgen.text.lexicon import ENDS, OPENING_VERBS
from pathgen.text.links import (
    ERROR_SHARE,
    THRESHOLD,
    Unsaid,
    Word,
    is_measured,
    score_mentions,
    suspicion_of,
    turns_left_out,
)
from pathgen.text.mentions import Text, read_text
from pathgen.text.network import Network, fold_of, network
from pathgen.text.pairing import AROUND_DEGREES
from pathgen.text.readings import Reading, as_moves, as_street, courses_of
from pathgen.text.replayed import Replayed, replays_of
from pathgen.text.words import TOKEN, Span, looks_foreign
from pathgen.world.geometry import Floats

MAX_TOKENS, MAX_STATIONS = 2000, 300
# The steps that are aligned at once. Each takes up to 30 KB.
BLOCK_STEPS = 4000
# People run sentences on, so a command opens a new one if that leaves both this many tokens.
FEWEST_TOKENS = 5
# At scale 1 a street has a jog for almost any word, so a mere pass there shows nothing. Under this
# ratio, the route bears the words out.
BORNE_OUT_RATIO = 0.4
EXCUSED_SUSPICION = 0.025  # Under this, the aligners overrule the proof that a turn is wrong.

Apart = Literal["no_directions", "not_english", "too_long"]
Said = tuple[Routes, Sequence[Sequence[str]]]  # Routes, and the texts of each.


class Placed(NamedTuple):
    """A text on its path: the mean station of each token, and each station's index in the path."""

    text: Text
    places: Floats
    steps: Sequence[int]


class Estimate(NamedTuple):
    """`ratio` is how much likelier the text is with one wrong word than with none. A text that is
    `apart` was not judged. It is `placed` only if its spans were asked for.

    `fits` says whether doing what its numbers say follows the route, and is None if there was
    nothing to replay. `proved` is the place in `words` of the one word whose `correction` makes it
    fit.
    """

    words: list[Word]
    ratio: float = 1.0
    apart: Apart | None = None
    unsaid: Sequence[Unsaid] = ()
    placed: Placed | None = None
    is_measured: bool = False
    scale: float = 1.0  # That at which its words were judged.
    fits: bool | None = None
    proved: int | None = None

    @property
    def suspicion(self) -> float:
        return 0.0 if self.apart == "no_directions" else suspicion_of(self.ratio)

    @property
    def is_suspect(self) -> bool:
        return self.suspicion >= THRESHOLD

    @property
    def is_judged(self) -> bool:
        return any(word.judged for word in self.words)

    @property
    def spans(self) -> list[Span] | None:
        """Its sentences, which cover the path in order."""
        if self.placed is None:
            return None
        text, places, steps = self.placed
        firsts = _first_tokens(text)
        cuts = accumulate((round((places[at - 1] + places[at]) / 2) for at in firsts[1:]), max)
        stretches = pairwise(steps[at] for at in (0, *cuts, -1))
        turning = [word for word in self.words if word.tells_a_turn and word.step < steps[-1]]
        spans = []
        for (first, after), stretch in zip(
            pairwise([*firsts, len(text.words)]), stretches, strict=True
        ):
            start, end = text.starts[first], text.ends[after - 1]
            turns = tuple(word.step for word in turning if start <= word.start < end)
            spans.append(Span(text.string[start:end], *stretch, turns))
        return spans


def estimate(groups: Iterable[Said], with_spans: bool = False) -> list[Estimate]:
    """Return one for each text of each route of each group, in order. Each is judged alone.

    A text that gives numbers is replayed first. The aligners judge what that leaves open. Where a
    route's heading is NaN, its first turn is not judged.
    """
    replays: list[Replayed | None] = []
    left_open = []
    for routes, texts in groups:
        reading = Reading.of(routes, texts)
        of_routes = replays_of(reading, _can_judge)
        replays += chain.from_iterable(of_routes)
        unsettled = [
            [string for string, one in zip(*of_route, strict=True) if not _is_settled(one)]
            for of_route in zip(texts, of_routes, strict=True)
        ]
        if any(unsettled):
            left_open.append(reading._replace(texts=unsettled))
    aligned = iter(_aligned(left_open, with_spans))
    return [
        _with_replay(Estimate([]) if _is_settled(one) else next(aligned), one, with_spans)
        for one in replays
    ]


def _is_settled(replayed: Replayed | None) -> bool:
    return replayed is not None and replayed.is_whole and replayed.proved is None


def _can_judge(string: str, stations: int) -> bool:
    return stations <= MAX_STATIONS and not _is_too_long(string)


def _with_replay(aligned: Estimate, replayed: Replayed | None, with_spans: bool) -> Estimate:
    """The replay has the last word on the mentions that it used."""
    if replayed is None:
        return aligned
    if not replayed.words or _is_excused(replayed.proved, aligned):
        return aligned._replace(fits=False)
    others = [word for word in aligned.words if word.start not in replayed.words]
    words = sorted([*others, *replayed.words.values()], key=lambda word: word.start)
    proved = words.index(replayed.proved) if replayed.proved else None
    ratio = sum(_ratio_of(word.suspicion) for word in words if word.judged)
    placed = Placed(replayed.text, replayed.places, replayed.steps) if with_spans else None
    return Estimate(
        words, ratio or 1.0, None, replayed.unsaid, placed, True, fits=proved is None, proved=proved
    )


def _is_excused(proved: Word | None, aligned: Estimate) -> bool:
    """Where a text skips a short leg, changing a true turn may make it fit. That proves nothing."""
    if proved is None or proved.kind == "distance":
        return False
    # The aligners hardly know the side of a U-turn, or of a turn that no move follows.
    moves_on = any(word.kind == "distance" and word.start > proved.start for word in aligned.words)
    if not moves_on or (proved.kind != "angle" and abs(proved.degrees or 0) > AROUND_DEGREES[1]):
        return False
    same = (word for word in aligned.words if word.start == proved.start and word.judged)
    is_true = any(word.suspicion < EXCUSED_SUSPICION for word in same)
    # The aligners allow an angle much play, so there they must also see the turn that is left out.
    return is_true and not aligned.is_suspect and (proved.kind != "angle" or bool(aligned.unsaid))


def _ratio_of(suspicion: float) -> float:
    return suspicion / max(1 - suspicion, 1e-9) * (1 - ERROR_SHARE) / ERROR_SHARE


def _aligned(given: list[Reading], with_spans: bool) -> list[Estimate]:
    """A logged route is read as a street if it may be one, and then in finer ways wherever those
    may clear a text."""
    found = _estimates([reading.redrawn(as_street) for reading in given], with_spans)

    def retry(places: list[int], readings: list[Reading]) -> None:
        for at, finer in zip(places, _estimates(readings, with_spans), strict=True):
            if _prevails(finer, found[at]):
                found[at] = finer

    places, readings = _wanted(given, found, _may_tell_of_jogs)
    retry(places, [reading._replace(on_streets=True) for reading in readings])
    places, readings = _wanted(given, found, _may_give_moves)
    retry(places, [reading.redrawn(as_moves) for reading in readings])
    return found


def _may_tell_of_jogs(guess: Estimate, outline: Outline) -> bool:
    return guess.scale > outline.scale and (guess.is_measured or guess.is_suspect)


def _may_give_moves(guess: Estimate, _: Outline) -> bool:
    return guess.is_measured and guess.is_suspect


def _wanted(
    readings: list[Reading], found: list[Estimate], is_wanted: Callable[[Estimate, Outline], bool]
) -> tuple[list[int], list[Reading]]:
    """Return the places in `found` of the wanted texts of logged routes, and those texts alone."""
    places, chosen, first = [], [], 0
    for reading in readings:
        texts, at = defaultdict(list), first
        for route, outline in enumerate(reading.routes.outlines):
            for string in reading.texts[route]:
                if is_wanted(found[at], outline):
                    places.append(at)
                    texts[route].append(string)
                at += 1
        if texts:
            chosen.append(reading.take(list(texts))._replace(texts=list(texts.values())))
        first += sum(map(len, reading.texts))
    return places, chosen


def _prevails(finer: Estimate, coarser: Estimate) -> bool:
    if not finer.is_measured:
        return finer.ratio < BORNE_OUT_RATIO
    if not (finer.is_suspect and coarser.is_suspect):
        return not finer.is_suspect
    # The text is wrong either way. At the scale that its writer meant, fewer words are to blame.
    blame = [sum(word.suspicion for word in guess.words) for guess in (finer, coarser)]
    return finer.scale == coarser.scale or blame[0] <= blame[1]


def _estimates(readings: list[Reading], with_spans: bool) -> list[Estimate]:
    judges, by_fold = [], defaultdict(list)
    for reading in readings:
        fold = fold_of(reading.routes.layout.name)
        by_fold[fold].append(reading)
        judges += [fold] * sum(map(len, reading.texts))
    found = {}
    for fold, said in by_fold.items():
        blocks = [_estimate_block(network(fold), block, with_spans) for block in _blocks(said)]
        found[fold] = chain.from_iterable(blocks)
    return [next(found[fold]) for fold in judges]


def _blocks(readings: Iterable[Reading]) -> Iterator[list[Reading]]:
    """Each has at most BLOCK_STEPS, or is one route."""
    block: list[Reading] = []
    steps = 0
    for reading in readings:
        count, more = len(reading.routes), int(reading.routes.steps.sum())
        if block and steps + more > BLOCK_STEPS:
            yield block
            block, steps = [], 0
        if more > BLOCK_STEPS and count > 1:
            middle = (count + 1) // 2
            yield from _blocks(map(reading.take, [range(middle), range(middle, count)]))
        else:
            block.append(reading)
            steps += more
    if block:
        yield block


def _estimate_block(net: Network, block: list[Reading], with_spans: bool) -> list[Estimate]:
    strings = [of_route for reading in block for of_route in reading.texts]
    if block[0].routes.steps.sum() > BLOCK_STEPS:
        return [Estimate([], apart="too_long") for _ in strings[0]]
    features = joined([features_of(reading.routes) for reading in block])
    courses = list(courses_of(block, features))
    found: list[Estimate] = []
    waiting: list[tuple[int, int, Text]] = []  # For the network: a place in `found`, and a route.
    for route, course in enumerate(courses):
        for string in strings[route]:
            if not _can_judge(string, len(course.steps)):
                found.append(Estimate([], apart="too_long"))
                continue
            text = read_text(string)
            if text.mentions:
                found.append(Estimate([]))
            elif looks_foreign(TOKEN.findall(normalize("NFC", string))):
                found.append(Estimate([], apart="not_english"))
                continue
            else:
                found.append(Estimate([], apart="no_directions", unsaid=turns_left_out(course)))
            if text.mentions or (with_spans and text.words):
                waiting.append((len(found) - 1, route, text))

    fitted = fits(net, [(text, route) for _, route, text in waiting], features)
    for (at, route, text), fit in zip(waiting, fitted, strict=True):
        if text.mentions:
            words, ratio, unsaid = score_mentions(text, fit, courses[route])
            scale, measured = courses[route].scale, is_measured(text)
            found[at] = Estimate(words, ratio, unsaid=unsaid, is_measured=measured, scale=scale)
        if with_spans:
            found[at] = found[at]._replace(placed=Placed(text, fit.places, courses[route].steps))
    return found


def _is_too_long(string: str) -> bool:
    """It stops counting at the limit, so that a huge text takes no memory."""
    return len(string) > MAX_TOKENS and any(islice(TOKEN.finditer(string), MAX_TOKENS, None))


def _first_tokens(text: Text) -> list[int]:
    """Return the first token of each sentence."""
    words, firsts = text.words, [0]
    for clause in text.clauses:
        start = clause.first
        while start > clause.lead and words[start - 1] != ",":  # A comma stays behind.
            start -= 1
        if clause.opens_sentence and words[clause.lead].isalpha():
            # What is only marks, or only a direction word, joins the next sentence.
            if any(map(str.isalnum, text.blind[firsts[-1] : clause.lead])):
                firsts.append(clause.lead)
        elif clause.lead < clause.first and text.blind[clause.first] in OPENING_VERBS:
            rest = words[start : start + FEWEST_TOKENS]
            is_long = len(rest) == FEWEST_TOKENS and ENDS.isdisjoint(rest)
            if is_long and start - firsts[-1] >= FEWEST_TOKENS:
                firsts.append(start)
    return firsts
