"""The search for all the walks of which claims are true. Nothing here knows the true path."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from pathgen.routes.routes import Pose
from pathgen.routes.turns import is_bend
from pathgen.seeding import Keys, mix
from pathgen.styles.natural.claims import STARTED, Claims
from pathgen.styles.natural.history import foot_of_flight
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.steps import START, Steps, Trail, joined, rows_of
from pathgen.styles.natural.truth import Matcher, Readings
from pathgen.styles.style import Found, Settles
from pathgen.world.geometry import TURN_DEGREES, Bools, Floats, Ints, matching, turn_between

# The search for one text gives up once it has gone on from this many readings.
MAX_STEPS = 30_000
# A search for several texts is cut in two when it holds this many.
MAX_READINGS = 1_000_000


class Quest(NamedTuple):
    """What a search is for.

    Attributes:
        complete: Whether a walk must leave no two steps in a row unsaid.
        every: Whether to find every walk that visits no node twice, or else one to each end. That
            is far quicker, since it goes on only once from each place with each reading. Its walks
            may cross themselves.
        patience: For how many rounds it goes on from just one reading of each text. After that it
            takes more and more at once, and may find walks in another order.
    """

    complete: bool
    every: bool = False
    patience: int = 1


def follow(
    poses: Sequence[Pose], texts: Sequence[Claims], book: Phrasebook, quest: Quest, settles: Settles
) -> list[Found]:
    """Search from each text's pose, in one house. What is found for one depends on no other."""
    if not texts:
        return []
    if found := _Search(poses, texts, book, quest).run(settles):
        return found
    half = len(texts) // 2
    return follow(poses[:half], texts[:half], book, quest, settles) + follow(
        poses[half:], texts[half:], book, quest, lambda text, end: settles(half + text, end)
    )


def lead_only_to(
    poses: Sequence[Pose],
    texts: Sequence[Claims],
    book: Phrasebook,
    goals: Sequence[Container[int]],
) -> list[bool]:
    """Whether every walk that fits each text ends at one of its goals. False if it is undecided."""
    quest = Quest(book.template.complete)
    found = follow(poses, texts, book, quest, lambda text, end: end not in goals[text])
    return [
        not undecided and all(walk[-1] in ends for walk in walks)
        for (walks, undecided), ends in zip(found, goals, strict=True)
    ]


class _Search:
    """The `source` of a reading is the row of the `trail` at which its walk ends so far."""

    def __init__(
        self, poses: Sequence[Pose], texts: Sequence[Claims], book: Phrasebook, quest: Quest
    ) -> None:
        self.house, self.patience = house_of(poses[0].layout), quest.patience
        self.matcher = Matcher(self.house, book, texts, quest.complete)
        self.knows_bends = not poses[0].as_published
        self.starts = np.array([pose.node for pose in poses])
        self.facings = np.array([pose.facing for pose in poses])
        # Of a walk's past, "a few steps up" needs only where its flight began. Others need all.
        acts = [{claim.act for claim in text if claim.needs_history} for text in texts]
        self.every = np.array([quest.every or not said.issubset(STARTED) for said in acts])
        self.minds_foot = np.array(list(map(bool, acts))) & ~self.every
        self.trail = Trail(np.zeros(0, np.intp), np.zeros(0), np.zeros(0), np.zeros(0, np.intp))
        self.places = np.zeros(0, np.uint64)  # By row of the trail.
        self.tried: set[int] = set()

    def run(self, settles: Settles) -> list[Found] | None:
        """Return None if it takes too much memory."""
        text_of, size = self.matcher.text, len(self.starts)
        walks: list[dict[object, list[int]]] = [{} for _ in range(size)]
        done, is_settled, undecided = np.zeros(size, np.intp), *np.zeros((2, size), bool)
        waiting = self.matcher.at_start(np.zeros(size, np.intp))
        stops = np.zeros(size, bool)  # By waiting reading: whether it may stop where it is.
        while len(stops):
            if len(self.tried) > MAX_READINGS and size > 1:
                return None
            # Each text goes on from the readings that have met the most claims, oldest first.
            text = text_of[waiting.claim]
            order = (text * 2 * len(text_of) - waiting.claim).argsort(kind="stable")
            text = text[order]
            width = np.minimum(1 + done // self.patience, MAX_STEPS - done)
            is_next = np.arange(len(text)) - text.searchsorted(text) < width[text]
            chosen, rest = order[is_next], order[~is_next]
            done += np.bincount(text[is_next], minlength=size)

            stopping = chosen[stops[chosen]]
            ends = text_of[waiting.claim[stopping]].tolist(), waiting.source[stopping].tolist()
            for at, row in zip(*ends, strict=True):
                end = self.house.end.item(self.trail.edge[row])
                if not is_settled[at] and (self.every[at] or end not in walks[at]):
                    walk = self._nodes_to(row)
                    walks[at][tuple(walk) if self.every[at] else end] = walk
                    is_settled[at] = settles(at, end)

            chosen = chosen[~is_settled[text[is_next]]]
            later, may_stop = self._advance(rows_of(waiting, chosen))
            waiting, stops = (
                joined([rows_of(waiting, rest), later]),
                np.append(stops[rest], may_stop),
            )
            text = text_of[waiting.claim]
            undecided[text] = (done[text] == MAX_STEPS) & ~is_settled[text]
            going = (~(is_settled | undecided)[text]).nonzero()[0]
            waiting, stops = rows_of(waiting, going), stops[going]
        return list(map(Found, ([*of_text.values()] for of_text in walks), undecided.tolist()))

    def _nodes_to(self, row: int) -> list[int]:
        edges = list(map(self.trail.edge.item, self.trail.rows_to(row)))
        return [self.house.start.item(edges[0]), *map(self.house.end.item, edges)]

    def _advance(self, readings: Readings) -> tuple[Readings, Bools]:
        """Return the new readings that these become by any step, and whether each may stop."""
        rows, taken, bends = self._ways_on(readings)
        steps = Steps(self.house, taken, bends, self.trail)
        readings = rows_of(readings, rows)._replace(step=np.arange(len(rows)))
        readings = self.matcher.advance(readings, steps)

        places = self._places(steps, bends, readings)
        is_new, tried = [], self.tried
        for row, state in enumerate(mix(places, readings.state).tolist()):
            if state not in tried:
                tried.add(state)
                is_new.append(row)
        readings = rows_of(readings, new := np.array(is_new, np.intp))
        sources = len(self.places) + np.arange(len(new))
        self.trail = joined([self.trail, rows_of(taken, readings.step)])
        self.places = np.append(self.places, places[new])
        return readings._replace(source=sources), self.matcher.may_stop(readings, steps)

    def _ways_on(self, readings: Readings) -> tuple[Ints, Trail, Bools]:
        """Return every next step but the way back: its reading, itself and whether it bends."""
        house, text, last = self.house, self.matcher.text[readings.claim], readings.source
        if len(self.places):
            came_by, facing = self.trail.edge[last], self.trail.facing[last]
            node, came_from = house.end[came_by], house.start[came_by]
        else:
            node, came_from, facing = self.starts[text], last, self.facings[text]
        rows, edge = matching(node, house.start)
        is_open = house.end[edge] != came_from[rows]
        at = self.every[text[rows]].nonzero()[0]
        row = last[rows[at]]
        while len(at := at[is_later := row != START]):
            row = row[is_later]
            is_open[at] &= house.start[self.trail.edge[row]] != house.end[edge[at]]
            row = self.trail.before[row]
        rows, edge = rows[is_open], edge[is_open]

        facing, bearing = facing[rows], house.layout.edge_bearing[edge]
        bearing = np.where(np.isnan(bearing), facing, bearing)
        taken = Trail(edge, turn_between(facing, bearing), bearing, last[rows])
        # A reader may take a bend for a turn or go straight on round it, so both are tried.
        bent, degrees = self._bends(taken)
        if not len(bent):
            return rows, taken, np.zeros(len(rows), bool)
        both = joined([taken, rows_of(taken, bent)._replace(turn=degrees)])
        order = np.append(rows, rows[bent]).argsort(kind="stable")
        return np.append(rows, rows[bent])[order], rows_of(both, order), order >= len(rows)

    def _bends(self, taken: Trail) -> tuple[Ints, Floats]:
        """Return the steps that a reader could take for a bend, and its degrees."""
        trail, slope, degrees = self.trail, self.house.slope, np.zeros(len(taken.edge))
        is_small = (abs(taken.turn) <= TURN_DEGREES) & (slope[taken.edge] == 0)
        at = (is_small & (taken.before != START) & self.knows_bends).nonzero()[0]
        row, swing = taken.before[at], taken.turn[at]
        # It takes three steps, of which the last two make no turn.
        before = trail.before[row]
        goes_on = (trail.before[before] != START) & (abs(trail.turn[before]) <= TURN_DEGREES)
        while len(at):  # Add the small turns before it, one by one.
            before = trail.before[row]
            goes_on &= (before != START) & (abs(trail.turn[row]) <= TURN_DEGREES)
            goes_on &= (slope[trail.edge[row]] == 0) & (slope[trail.edge[before]] == 0)
            at, row, swing = at[goes_on], before[goes_on], (swing + trail.turn[row])[goes_on]
            goes_on = ~is_bend(swing)
            degrees[at[~goes_on]] = swing[~goes_on]
        return degrees.nonzero()[0], degrees[degrees != 0]

    def _places(self, steps: Steps, bends: Bools, readings: Readings) -> Keys:
        """Return for each reading a hash of all that matters of its walk for the ways on."""
        text, step = self.matcher.text[readings.claim], readings.step
        past = np.zeros(len(step), np.uint64)
        if len(self.places) and len(at := self.every[text].nonzero()[0]):
            past[at] = mix(self.places[steps.taken.before[step[at]]], bends[step[at]])
        for row in self.minds_foot[text].nonzero()[0].tolist():
            past[row] = foot_of_flight(self.house, steps.walk_to(step[row])) + 1
        return mix(mix(past, steps.edge[step]), steps.taken.facing[step].view(np.uint64))
