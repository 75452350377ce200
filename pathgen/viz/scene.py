"""What there is to draw of an episode, for figures and the viewer alike."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from pathgen.datasets.alignment import Alignment, alignments
from pathgen.datasets.dataset import Dataset
from pathgen.datasets.episode import Episode
from pathgen.datasets.grouping import by_scan
from pathgen.datasets.worded import AsWorded, Worded
from pathgen.errors import counted
from pathgen.files import StrPath
from pathgen.routes.outline import outlined
from pathgen.routes.turns import Junction, junctions
from pathgen.routes.walks import Pose, Walks
from pathgen.text.links import Word
from pathgen.text.sentences import Span
from pathgen.viz.canvas import INK, LEGS
from pathgen.viz.floor_plan import FloorPlan
from pathgen.viz.map_picture import MapPicture
from pathgen.viz.marks import Piece, pieces_of
from pathgen.viz.things import named_in
from pathgen.world.geometry import TURN_DEGREES

NEAR_METRES = 10  # A room that is a longer walk from the route is not the one that its text means.


class Sentence(NamedTuple):
    """It has the leg from `path[first]` to `path[last]`, or speaks of that one viewpoint.

    Its words and its leg are both drawn in `colour`, and with `number` unless that is 0. It speaks
    of the edges at `steps` too, which may be a neighbour's, and names `things`, which are places in
    the house's list.
    """

    pieces: list[Piece]
    number: int
    colour: str
    first: int
    last: int
    steps: tuple[int, ...]
    things: list[int]


class Reading(NamedTuple):
    """An instruction against its path. `rooms` are the kinds that it names, and `room_nodes` has
    a viewpoint in each room that it means by them."""

    id: str
    sentences: list[Sentence]
    rooms: list[str]
    room_nodes: list[int]
    estimated: bool
    suspects: Sequence[Word]

    @property
    def legs(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.first < sentence.last]


@dataclass
class Scene:
    """`readings` has one for each instruction, or one of no words if there is none."""

    episode: Episode
    house: FloorPlan
    pose: Pose
    path: list[int]
    turns: list[Junction]
    readings: list[Reading]

    @property
    def has_goal(self) -> bool:
        return len(self.path) > 1

    @property
    def stairs(self) -> list[tuple[int, int]]:
        """The route's edges that go up or down stairs."""
        return [(a, b) for a, b in pairwise(self.path) if self.pose.scan.exits[a][b].slope]

    @property
    def floor(self) -> int:
        """The one with most of the route, which a figure shows."""
        floors = self.house.floors[self.path].tolist()
        return max(floors, key=floors.count)

    def floor_note(self, node: int) -> str:
        """Nothing for a viewpoint on that floor."""
        up = int(self.house.floors[node]) - self.floor
        return f", {counted(abs(up), 'floor')} {'above' if up > 0 else 'below'}" if up else ""

    @property
    def turn_count(self) -> int:
        """With the turn from the heading onto the first edge, which a text says like any other."""
        if not self.has_goal:
            return 0
        walks = Walks.of(self.pose.scan, [self.path], [self.episode.heading])
        return int((abs(outlined(walks).step_turn) > TURN_DEGREES).sum())

    def other_ways(self, turn: Junction) -> list[int]:
        """The nearest node of each other kind of way out."""
        exits = self.pose.scan.exits[self.path[turn.step]]
        return [min(way, key=lambda node: exits[node].length) for way in turn.alternatives.values()]

    def flights(self) -> Iterator[tuple[int, str]]:
        """The middle step of each flight of stairs on the route, and what to write beside it."""
        scan, path = self.pose.scan, self.path
        slopes = [scan.exits[a][b].slope for a, b in pairwise(path)]
        for slope, run in groupby(range(len(slopes)), slopes.__getitem__):
            steps = list(run)
            rise = scan.positions[path[steps[-1] + 1], 2] - scan.positions[path[steps[0]], 2]
            if slope:
                yield steps[len(steps) // 2], f"{'up' if slope > 0 else 'down'} {abs(rise):.1f} m"


def scenes_of(source: Dataset, episodes: list[Episode], style: StrPath | None) -> list[Scene]:
    by_scan(source, [episode for episode in episodes if len(episode.path) > 1])  # Refuses jumps.
    as_worded, picture_of = AsWorded(source, style), cache(MapPicture)
    worded = list(map(as_worded, episodes))
    texts = {str(episode.path_id): episode.instructions for episode in episodes}
    house_of, scenes = cache(FloorPlan), []
    for episode, own, found in zip(episodes, worded, alignments(episodes, worded), strict=True):
        house, twins = house_of(own.pose.scan), iter(texts.get(twin_id(episode) or "", ()))
        data = as_worded.data_of(episode)
        if data.map and episode.positions and episode.scan in ("", data.map.name):
            house.picture = picture_of(data.map, data)
        said = list(zip(episode.instr_ids(), episode.instructions, found, strict=True))
        readings = [
            _reading(name, text, alignment, next(twins, None), own, house)
            for name, text, alignment in said or [(str(episode.path_id), "", None)]
        ]
        turns = [] if house.scan.is_fine else list(junctions(house.scan, own.path))
        scenes.append(Scene(episode, house, own.pose, own.path, turns, readings))
    return scenes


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
    legs = [span for span in alignment.spans if span.first < span.last]
    sentences, named = [], set[str]()
    for span, pieces in zip(alignment.spans, pieces_of(text, alignment, twin), strict=True):
        leg = _leg_of(span, legs)
        number = leg + 1 if found and leg is not None else 0
        colour = INK if leg is None else LEGS[leg % len(LEGS)]
        nouns = named_in(span.text, worded.style, house.things.kinds)
        things = {at for noun in nouns for at in _meant(noun, span, worded.path, house)}
        named.update(*nouns)
        steps = span.first, span.last, span.turns + span.moves
        sentences.append(Sentence(pieces, number, colour, *steps, sorted(things)))
    rooms = sorted(named.intersection(house.scan.rooms or ()))
    nodes = [node for kind in rooms for node in _rooms_meant(kind, worded.path, house)]
    return Reading(name, sentences, rooms, nodes, alignment.estimated, alignment.suspects)


def _rooms_meant(kind: str, path: list[int], house: FloorPlan) -> list[int]:
    """A viewpoint in each room of this kind that the route enters, or else in the nearest."""
    rooms = [area.nodes for area in house.areas if area.kind == kind]
    entered = [inside[0] for room in rooms if (inside := [at for at in path if at in room])]
    if entered or not rooms:
        return entered
    nodes = np.concatenate(rooms)
    metres = np.min([house.scan.distances_from(node)[nodes] for node in path], axis=0)
    return [int(nodes[metres.argmin()])] if metres.min() <= NEAR_METRES else []


def _leg_of(span: Span, legs: list[Span]) -> int | None:
    """Its own, or else the one that it turns onto or walks, which a neighbour has."""
    steps = [span.first] if span.first < span.last else span.turns + span.moves
    having = (at for step in steps for at, leg in enumerate(legs) if leg.first <= step < leg.last)
    return next(having, None)


def _meant(noun: frozenset[str], span: Span, path: list[int], house: FloorPlan) -> set[int]:
    """Those in sight within a step of the sentence, or else from the route or a link away."""
    near = path[max(span.first - 1, 0) : span.last + 2]
    beside = (other for node in path for other in (node, *house.scan.exits[node]))
    return house.things.seen(noun, near) or house.things.seen(noun, beside)


def twin_id(episode: Episode) -> str | None:
    return str(episode.extra["twin_id"]) if "twin_id" in episode.extra else None


def twin_of(source: Dataset, episode: Episode) -> Episode | None:
    if (name := twin_id(episode)) is None:
        return None
    return next((other for other in source if str(other.path_id) == name), None)
