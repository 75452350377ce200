"""Aligning free text with its path, and weighing each of its claims against the route."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from typing import Literal, NamedTuple
from unicodedata import normalize

import numpy as np

from pathgen.routes.outline import Chains, logged_steps, outlined
from pathgen.routes.walks import Walks
from pathgen.text.directions import AROUND, LEFT, RIGHT, Text, read_directions
from pathgen.text.lattice import fits
from pathgen.text.links import Path, Unsaid, Word, suspicion_of, turns_left_out, weighed
from pathgen.text.mentions import Claims, claims_of
from pathgen.text.network import Network, members_for, network
from pathgen.text.pairing import Route
from pathgen.text.sentences import Span, spans_of
from pathgen.text.stations import Stations, joined, stations_of
from pathgen.text.words import TOKEN, looks_foreign
from pathgen.world.geometry import Floats, Ints

MAX_TOKENS, MAX_STATIONS = 2000, 300
# The steps that are aligned at once. Each takes up to 30 KB.
BLOCK_STEPS = 4000

Apart = Literal["no_directions", "not_english", "too_long"]
Said = tuple[Walks, Sequence[Sequence[str]]]


class Estimate(NamedTuple):
    """`ratio` is how much likelier the text is with one wrong word than with none. A text that is
    `apart` was not judged. `spans` are its sentences and `places` the station of each token, if
    those were asked for. `steps` then has the index of each station in the path."""

    words: list[Word]
    ratio: float
    apart: Apart | None = None
    spans: list[Span] | None = None
    unsaid: Sequence[Unsaid] = ()
    places: Sequence[float] | Floats = ()
    steps: Sequence[int] = ()

    @property
    def suspicion(self) -> float:
        return 0.0 if self.apart == "no_directions" else suspicion_of(self.ratio)


def estimate(groups: Iterable[Said], with_spans: bool = False) -> list[Estimate]:
    """Return one for each text of each walk of each group, in order. Each is judged alone.

    Where a walk's heading is NaN, its first turn is not judged.
    """
    judges, by_members = [], defaultdict(list)
    for walks, said in groups:
        members = members_for(walks.scan.name)
        by_members[members].append((_read(walks), said))
        judges += [members] * sum(map(len, said))
    found = {
        members: chain.from_iterable(
            map(partial(_estimate_block, network(members), with_spans), _blocks(read))
        )
        for members, read in by_members.items()
    }
    return [next(found[members]) for members in judges]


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


def _estimate_block(net: Network, with_spans: bool, block: list[_Said]) -> list[Estimate]:
    first, said = block[0][0].walks, [texts for _, of_walks in block for texts in of_walks]
    if first.steps.sum() > BLOCK_STEPS:
        return [Estimate([], 1.0, "too_long") for _ in said[0]]
    stations = joined([stations_of(read.walks) for read, _ in block])
    paths = list(_paths(stations, [read for read, _ in block]))
    found: list[Estimate] = []
    waiting: list[tuple[int, int, Text, Claims]] = []
    for path, of_path in enumerate(said):
        for text in (read_directions(whole, MAX_TOKENS + 1) for whole in of_path):
            if len(text.words) > MAX_TOKENS or len(paths[path].steps) > MAX_STATIONS:
                found.append(Estimate([], 1.0, "too_long"))
                continue
            claims = claims_of(text)
            apart = None if claims.mentions else _why_apart(text)
            if claims.mentions or (apart == "no_directions" and with_spans and text.words):
                waiting.append((len(found), path, text, claims))
                found.append(Estimate([], 1.0, apart))
            else:
                unsaid = turns_left_out(paths[path]) if apart == "no_directions" else []
                found.append(Estimate([], 1.0, apart, unsaid=unsaid))

    texts, which = [own[2] for own in waiting], np.array([own[1] for own in waiting], int)
    for (at, path, text, claims), fit in zip(
        waiting, fits(net, texts, which, stations), strict=True
    ):
        words, ratio, unsaid = weighed(text, claims, fit, paths[path])
        found[at] = Estimate(words, ratio, found[at].apart, unsaid=unsaid)
        if with_spans:
            steps = paths[path].steps
            turns = {
                mention.token: word.step
                for mention, word in zip(claims.mentions, words, strict=True)
                if word.judged and word.way in (LEFT, RIGHT, AROUND) and word.step < steps[-1]
            }
            spans = spans_of(text, fit.places, steps, turns)
            found[at] = found[at]._replace(spans=spans, places=fit.places, steps=steps)
    return found


def _paths(stations: Stations, reads: list[_Read]) -> Iterator[Path]:
    first = 0
    for read in reads:
        scan = read.walks.scan
        scales = scan.scale[read.walks.starts] if isinstance(scan, Chains) else repeat(1.0)
        for steps, poses, scale in zip(read.steps, read.poses, scales, strict=False):
            rows = slice(first, first + len(steps))
            route = Route(stations.turn[rows], stations.walked[rows], float(scale))
            yield Path(route, stations.slope[rows], stations.rise[rows], first, steps, poses)
            first = rows.stop


def _why_apart(text: Text) -> Apart:
    whole = text.tokens[0].string if text.tokens else ""
    is_foreign = looks_foreign(TOKEN.findall(normalize("NFC", whole)))
    return "not_english" if is_foreign else "no_directions"
