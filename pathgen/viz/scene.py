"""What there is to draw of an episode, for figures and the viewer alike."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.worded import AsWorded, Worded, routes_of
from pathgen.files import StrPath
from pathgen.routes.moves import halts_of
from pathgen.routes.routes import Routes
from pathgen.routes.turns import junctions
from pathgen.scoring.results import Results, runs_of
from pathgen.scoring.robot import ROBOT_SUCCESS_METRES
from pathgen.scoring.runs import Runs, departure_of, table_of
from pathgen.styles.loader import load_style
from pathgen.styles.style import Style
from pathgen.text.links import Word
from pathgen.text.words import TOKEN, Span, any_of
from pathgen.viz.canvas import INK, LEGS
from pathgen.viz.house import DrivenLine, FloorPlan, MapPicture, Thing
from pathgen.world.geometry import SUCCESS_METRES, TURN_DEGREES, Floats, Gait
from pathgen.world.labels import OBJECT
from pathgen.world.reverie import LABEL_OF

NEAR_METRES = 10  # A room that is a longer walk from the route is not the one that its text means.
SUSPECT, DIFFERS = "suspect", "differs"  # A word that the audit flags, or that its twin lacks.
GAIT_WORDS = {Gait.BACK: "back", Gait.RISE: "up", Gait.SINK: "down"}
Piece = tuple[str, str]  # Some words, and their mark or "".
Agents = Mapping[str, Results] | Iterable[StrPath] | StrPath


class Attempt(NamedTuple):
    """An agent's walk, which left the route after `step`, in the way of `departure`, and ended
    `metres` from the goal. With no goal there is only the walk."""

    walk: list[int]
    success: bool | None = None
    metres: str | None = None
    departure: str | None = None
    step: int | None = None


class Sentence(NamedTuple):
    """A sentence, with the leg from `path[first]` to `path[last]`, which may be one viewpoint.

    Its words and its leg are drawn in `colour`, and with `number` unless that is 0. `steps` are
    the edges that it speaks of, even in another's leg. `things` are indices of the house's objects.
    On a trajectory its leg lies between two `poses`, and may be only a part of a step.
    """

    pieces: list[Piece]
    number: int
    colour: str
    first: int
    last: int
    steps: tuple[int, ...]
    things: list[int]
    poses: tuple[float, float] | None

    @property
    def has_leg(self) -> bool:
        first, last = self.poses or (self.first, self.last)
        return first < last


class Reading(NamedTuple):
    """An instruction, matched with its path.

    `rooms` are the kinds that it names, and `room_nodes` has a node in each room that it means.
    """

    id: str
    sentences: list[Sentence]
    rooms: list[str]
    room_nodes: list[int]
    estimated: bool
    suspects: Sequence[Word]

    @property
    def legs(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.has_leg]


class Scene(NamedTuple):
    """An episode in its house.

    Attributes:
        facing: The degrees that it faces at the start.
        turn_count: Its turns, with that from the heading onto the first edge.
        forks: The step of each turn at which there are other ways out, and a node on each of them.
        readings: One for each instruction, or one of no words if there is none.
    """

    episode: Episode
    house: FloorPlan
    path: list[int]
    facing: float
    turn_count: int
    forks: list[tuple[int, list[int]]]
    readings: list[Reading]

    @property
    def has_goal(self) -> bool:
        return len(self.path) > 1

    @property
    def radius(self) -> float:
        """That of the ring around the goal. Twins with positions are a robot's."""
        is_robots = self.episode.positions and twin_id(self.episode)
        return ROBOT_SUCCESS_METRES if is_robots else SUCCESS_METRES

    @property
    def stairs(self) -> list[tuple[int, int]]:
        """The route's edges that go up or down stairs."""
        return [(a, b) for a, b in pairwise(self.path) if self.house.layout.exits[a][b].slope]

    @property
    def floor(self) -> int:
        """The one with most of the route, which a figure shows."""
        floors = self.house.floors[self.path].tolist()
        return max(floors, key=floors.count)

    @property
    def gaits(self) -> list[Gait]:
        return self.house.track.gaits if self.house.track else [Gait.FORWARD] * (len(self.path) - 1)

    @property
    def climbs(self) -> bool:
        return bool(self.stairs or {Gait.RISE, Gait.SINK}.intersection(self.gaits))

    def ways(self, sentence: Sentence) -> list[tuple[int, Floats]]:
        """Return each step of the sentence's leg, with its line."""
        if self.house.track and sentence.poses:
            return list(self.house.track.ways_between(*sentence.poses))
        steps = range(sentence.first, sentence.last)
        return [(step, self.house.way(*self.path[step : step + 2])) for step in steps]

    def things(self, reading: Reading) -> list[Thing]:
        """Return the objects that an instruction names."""
        places = {at for sentence in reading.sentences for at in sentence.things}
        return [self.house.things[at] for at in sorted(places)]

    def flights(self) -> Iterator[tuple[int, str]]:
        """The middle step of each flight of stairs, rise or backing, and what to write by it."""
        layout, path = self.house.layout, self.path
        exits = [layout.exits[a][b] for a, b in pairwise(path)]
        kinds = [(way.slope, gait) for way, gait in zip(exits, self.gaits, strict=True)]
        for (slope, gait), run in groupby(range(len(kinds)), kinds.__getitem__):
            steps = list(run)
            rise = layout.positions[path[steps[-1] + 1], 2] - layout.positions[path[steps[0]], 2]
            if slope:
                yield steps[len(steps) // 2], f"{'up' if slope > 0 else 'down'} {abs(rise):.1f} m"
            elif gait in GAIT_WORDS:
                metres = sum(exits[step].length for step in steps)
                yield steps[len(steps) // 2], f"{GAIT_WORDS[gait]} {metres:.1f} m"


def scenes_of(source: Dataset, episodes: list[Episode], style: StrPath | None) -> list[Scene]:
    by_scan(source, [episode for episode in episodes if len(episode.path) > 1])  # Refuses jumps.
    as_worded, house_of, picture_of = AsWorded(source, style), cache(FloorPlan), cache(MapPicture)
    all_worded = list(map(as_worded, episodes))
    aligned = alignments(episodes, all_worded)
    texts = {str(episode.path_id): episode.instructions for episode in episodes}
    scenes = []
    for episode, worded, found in zip(episodes, all_worded, aligned, strict=True):
        house, data = house_of(worded.pose.layout), as_worded.data_of(episode)
        for outline in worded.route.outlines:
            house.lay_track(outline)
            if occupancy := data.map_of(episode.scan):
                house.picture = picture_of(occupancy, data)
        twins = iter(texts.get(twin_id(episode) or "", ()))
        said = list(zip(episode.instr_ids(), episode.instructions, found, strict=True))
        readings = [
            _reading(name, text, alignment, next(twins, None), worded, house)
            for name, text, alignment in said or [(str(episode.path_id), "", None)]
        ]
        turns, forks = 0, []
        if len(worded.path) > 1:
            route = routes_of([worded]).outlined
            turns, forks = int((abs(route.events.turn) > TURN_DEGREES).sum()), _forks(route)
        scenes.append(
            Scene(episode, house, worded.path, worded.pose.facing, turns, forks, readings)
        )
    return scenes


def _forks(route: Routes) -> list[tuple[int, list[int]]]:
    """Of each other kind of way out at a turn, take the shortest."""
    (path,), forks = route.paths(), []
    for turn in junctions(route.layout, path):
        if ways := turn.alternatives.values():
            exits = route.layout.exits[path[turn.step]]
            forks.append((turn.step, [min(way, key=lambda to: exits[to].length) for way in ways]))
    return forks


def _reading(
    name: str,
    text: str,
    found: Alignment | None,
    twin: str | None,
    worded: Worded,
    house: FloorPlan,
) -> Reading:
    # Text that cannot be aligned is one sentence, with no number, for the whole route.
    alignment = found or Alignment([Span(text, 0, len(worded.path) - 1)])
    spans = alignment.spans
    stretches = [(span.first, span.last) for span in spans]
    poses = house.track and _poses_of(text, spans, worded, house.track)
    legs = [at for at, (first, last) in enumerate(poses or stretches) if first < last]
    sentences, named = [], set[str]()
    for at, (span, pieces) in enumerate(zip(spans, _marked(text, alignment, twin), strict=True)):
        leg = legs.index(at) if at in legs else _leg_of(span, [spans[leg] for leg in legs])
        number = leg + 1 if found and leg is not None else 0
        colour = INK if leg is None else LEGS[leg % len(LEGS)]
        nouns = _named_in(span.text, worded.style, house.labels)
        things = {it for noun in nouns for it in _things_meant(noun, span, worded.path, house)}
        named.update(*nouns)
        steps = span.first, span.last, span.turns + span.moves
        driven = poses[at] if poses else None
        sentences.append(Sentence(pieces, number, colour, *steps, sorted(things), driven))
    rooms = sorted(label for label in named if not label.startswith(OBJECT))
    nodes = [node for kind in rooms for node in _rooms_meant(kind, worded, house)]
    return Reading(name, sentences, rooms, nodes, alignment.estimated, alignment.suspects)


def _poses_of(
    text: str, spans: list[Span], worded: Worded, track: DrivenLine
) -> list[tuple[float, float]]:
    """Return each sentence's first and last pose. Those with numbers may share out one step."""
    firsts, said = [track.poses[span.first] for span in spans], worded.reckoned(text)
    halts = said and said.motions and halts_of(said.motions, track.outline)
    if halts and len(halts) == len(spans):
        firsts = [*(halt.arrives for halt in halts[:-1]), track.poses[-1]]
    return list(pairwise([*firsts, track.poses[-1]]))


def _rooms_meant(kind: str, worded: Worded, house: FloorPlan) -> list[int]:
    """A viewpoint in each room of this kind that the route enters, or else in the nearest."""
    path, rooms = worded.path, [area.nodes for area in house.areas if area.kind == kind]
    entered = [inside[0] for room in rooms if (inside := [at for at in path if at in room])]
    if entered or not rooms:
        return entered
    nodes = np.concatenate(rooms)
    metres = np.min([worded.scan.distances_from(node)[nodes] for node in path], axis=0)
    return [int(nodes[metres.argmin()])] if metres.min() <= NEAR_METRES else []


def _leg_of(span: Span, legs: list[Span]) -> int | None:
    """For a sentence with no leg, return a neighbour's that it turns onto or walks."""
    steps = span.turns + span.moves
    having = (at for step in steps for at, leg in enumerate(legs) if leg.first <= step < leg.last)
    return next(having, None)


def _things_meant(noun: frozenset[str], span: Span, path: list[int], house: FloorPlan) -> set[int]:
    """Return the things in sight near the sentence, or else within a link of the route."""
    near = path[max(span.first - 1, 0) : span.last + 2]
    beside = (other for node in path for other in (node, *house.layout.exits[node]))
    return house.things_seen(noun, near) or house.things_seen(noun, beside)


def _named_in(text: str, style: Style, kinds: frozenset[str]) -> list[frozenset[str]]:
    """For each noun of the text, which of `kinds` it may mean. An object's starts with OBJECT."""
    pattern, meanings = _nouns(style, kinds)
    return [found for noun in pattern.findall(text.lower()) if (found := meanings[noun] & kinds)]


@lru_cache(maxsize=128)
def _nouns(style: Style, kinds: frozenset[str]) -> tuple[re.Pattern, dict[str, frozenset[str]]]:
    """The labels, REVERIE's names for them, and people's, in the style's language too."""
    pairs = [(kind.removeprefix(OBJECT), kind) for kind in kinds]
    pairs += [(name, OBJECT + label) for name, label in LABEL_OF.items()]
    pairs += [*load_style("natural").landmark_nouns(), *style.landmark_nouns()]
    meanings: dict[str, frozenset[str]] = defaultdict(frozenset)
    for noun, kind in pairs:
        meanings[noun] |= {kind}
    return re.compile(rf"\b({any_of(meanings)})(?:e?s)?\b"), meanings


def twin_id(episode: Episode) -> str | None:
    return str(episode.extra["twin_id"]) if "twin_id" in episode.extra else None


def _marked(text: str, alignment: Alignment, twin: str | None) -> Iterator[list[Piece]]:
    """Cut each sentence at the words that the audit flags, and those in which its twin differs."""
    sentences = [span.text for span in alignment.spans]
    marks: list[dict[tuple[int, int], str]] = [{} for _ in sentences]
    if twin is not None:
        tokens = [
            (at, token) for at, words in enumerate(sentences) for token in TOKEN.finditer(words)
        ]
        if len(tokens) == len(others := TOKEN.findall(twin)):
            for (at, token), other in zip(tokens, others, strict=True):
                if token[0].lower() != other.lower():
                    marks[at][token.span()] = DIFFERS
    end = 0
    for at, words in enumerate(sentences if alignment.suspects else ()):
        start = text.index(words, end)
        end = start + len(words)
        for word in alignment.suspects:
            if start <= word.start < end:
                marks[at][word.start - start, word.end - start] = SUSPECT
    for words, of_sentence in zip(sentences, marks, strict=True):
        pieces, done = [], 0
        for (start, end), mark in sorted(of_sentence.items()):
            if start >= done:
                pieces += [(words[done:start], ""), (words[start:end], mark)]
                done = end
        yield [*pieces, (words[done:], "")]


def letter_of(agent: int) -> str:
    """What a map calls an agent, whose name may be a long path."""
    return chr(ord("A") + agent) if agent < 26 else f"#{agent + 1}"


def attempts_of(
    results: Agents, source: Dataset, episodes: list[Episode], success: str | None
) -> dict[str, dict[str, Attempt]]:
    """Return each agent's attempts by instr_id. An agent in a file is named after that file."""
    if not isinstance(results, Mapping):
        files = [results] if isinstance(results, str | os.PathLike) else list(results)
        stems = [Path(str(file).removesuffix(".gz")).stem for file in files]
        names = stems if len(set(stems)) == len(stems) else list(map(str, files))
        results = dict(zip(names, files, strict=True))
    agents = {}
    for name, records in results.items():
        runs = runs_of(records, source, episodes)
        attempts = agents[str(name)] = {key: Attempt(run.walk) for key, run in runs.items()}
        if scored := [run for run in runs.values() if run.is_scorable]:
            table = table_of(Runs(str(name), scored, 0, 0), source, success=success)
            about = "~" if "ne" in table.estimated else ""
            for run, sr, ne in zip(scored, table.columns["sr"], table.columns["ne"], strict=True):
                # Rounded down, so that a success never reads 3.0 m.
                metres = f"{about}{int(10 * ne + 1e-6) / 10} m"
                attempts[run.instr_id] = Attempt(run.walk, bool(sr), metres, *departure_of(run))
    return agents
