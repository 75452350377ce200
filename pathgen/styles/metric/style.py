"""A metric style: one sentence a leg, with its turn and its length, and one to stop."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathgen.registry import STYLES
from pathgen.routes.moves import halts_of
from pathgen.routes.routes import Pose, Routes
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.metric import reckoning
from pathgen.styles.metric.detail import add_detail, choices_of
from pathgen.styles.metric.follow import WalkedLeg, follow, measure
from pathgen.styles.metric.grammar import ParsedLegs, Stuck, parse
from pathgen.styles.metric.legs import ANY_VEER, Leg, LegRoutes, Legs, Way
from pathgen.styles.metric.one_by_one import OneByOne
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.metric.prose.style import ProseStyle
from pathgen.styles.metric.prose.template import prose_of
from pathgen.styles.metric.reckoning import Replayed
from pathgen.styles.metric.speak import plan, speak
from pathgen.styles.metric.template import phrase_tables
from pathgen.styles.metric.twins import mirror_images, plan_twins
from pathgen.styles.style import (
    UNFIT,
    Match,
    Reckoned,
    Speech,
    Style,
    TwinMaker,
    Twins,
    Unreadable,
    angle_in_words,
    turn_in_words,
)
from pathgen.text.words import Span

_WAYS = {
    Way.DOWN: "{:.2f} m down stairs",
    Way.LEVEL: "{:.2f} m level",
    Way.UP: "{:.2f} m up stairs",
    Way.BACK: "{:.2f} m backwards",
    Way.RISE: "a rise of {:.2f} m",
    Way.SINK: "a descent of {:.2f} m",
    Way.SPOT: "no move",
}


def from_template(template: dict[str, Any], name: str, source: str) -> Style:
    if "flow" in template:
        style = ProseStyle(name, source, False, prose_of(template, name))
        if name not in STYLES:
            style.reader  # noqa: B018  It refuses a clause with two meanings.
        return style
    table, for_trajectories = phrase_tables(template, name)
    return MetricStyle(name, source, table.unique, table, for_trajectories)


@dataclass(eq=False)
class MetricStyle(Style, OneByOne, TwinMaker):
    """`reckoning` has the phrases for a route with no graph, if the template has such."""

    table: PhraseTable = field(repr=False)
    reckoning: PhraseTable | None = field(repr=False)

    def speak(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        if routes.outlines:
            return self._speak_of_outlines(routes, keys, count)
        if not unique and self.table.details == [0]:
            return speak(plan(routes.events, self.table), self.table, keys, count)
        planned: list[Legs | None] = []
        for choices in choices_of(routes, self.table):
            plain = None if unique else choices.levels[0]
            planned.append(detailed[0] if (detailed := add_detail(choices)) else plain)
        return _spoken(planned, self.table, keys, count)

    def _speak_of_outlines(self, routes: Routes, keys: Keys, count: int) -> Speech:
        """With no other ways to rule out, detail is of no use. Degrees must fit when replayed."""
        table = self.reckoning or self.table
        if table.reckons:
            planned = [reckoning.plan(outline, table) for outline in routes.outlines]
            speech = _spoken(planned, table, keys, count)
        else:
            speech = speak(plan(routes.events, table), table, keys, count)
        if any(turn.step and not turn.detail for turn in table.turns):
            speech = self.true_of_outlines(routes, speech)
        return speech._replace(why_dropped=UNFIT)

    def parse(self, text: str) -> Legs:
        return _parsed(text, self.table, self.reckoning).route

    def _read(self, text: str, along_outline: bool) -> ParsedLegs:
        """Some texts are in both grammars. Along an outline the stricter one has the last word."""
        if along_outline:
            return _parsed(text, self.reckoning, self.table)
        return parse(text, self.table)

    def _read_at(self, text: str, pose: Pose) -> tuple[ParsedLegs, Replayed | None]:
        """Also return its motions with their route, if it gives degrees and that was logged."""
        if not pose.outline:
            return self._read(text, along_outline=False), None
        parsed = self._read(text, along_outline=True)
        motions = parsed.motions if parsed.has_degrees else None
        return parsed, None if motions is None else (motions, pose.outline)

    def reckoned(self, text: str, along_outline: bool) -> Reckoned | None:
        if not (along_outline or any(turn.step for turn in self.table.turns)):
            return None  # It need not be read.
        with suppress(Unreadable):
            if (parsed := self._read(text, along_outline)).has_degrees:
                return Reckoned(parsed.sentences, parsed.motions)
        return None

    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]:
        walked = measure(pose, path)
        true_route = None  # The instructions of one path mostly share a route.
        for text in texts:
            try:
                parsed, replayed = self._read_at(text, pose)
            except Unreadable as error:
                yield Match("unreadable", problem=str(error))
                continue
            if replayed:
                yield reckoning.match(parsed, *replayed)
                continue
            known = parsed.stops and parsed.route == true_route
            if known or (leg := _first_untrue_leg(parsed, walked)) is None:
                true_route = parsed.route
                yield Match("true", parsed.route)
            else:
                node = path[walked[leg].step] if leg < len(walked) else path[-1]
                problem = _problem(parsed, walked, leg, pose.layout.place(node))
                yield Match("untrue", parsed.route, leg, problem)

    def align(self, text: str, pose: Pose, path: Sequence[int]) -> list[Span] | None:
        try:
            parsed, replayed = self._read_at(text, pose)
        except Unreadable:
            return None
        if replayed:
            if not (parsed.stops and (halts := halts_of(*replayed))):
                return None
            steps = [halt.point for halt in halts[:-1]]
        else:
            if _first_untrue_leg(parsed, walked := measure(pose, path)) is not None:
                return None
            steps = [stretch.step for stretch in walked]
        goal = len(path) - 1
        bounds = [*steps, goal, goal]
        turns = [
            (step,) * (leg.turn.low >= 0 and step < goal)
            for step, leg in zip(steps, parsed.route, strict=True)
        ]
        return list(map(Span, parsed.sentences, bounds, bounds[1:], [*turns, ()]))

    def follow(self, pose: Pose, clauses: Legs, every: bool = False) -> Iterator[list[int]]:
        return follow(pose, clauses)

    def best_walks(self, poses: Sequence[Pose], texts: Sequence[Legs]) -> list[list[int] | None]:
        return list(map(self._best_walk, poses, texts))

    def _best_walk(self, pose: Pose, clauses: Legs) -> list[int] | None:
        """The first walk that fits as many legs as any does."""
        for legs in range(len(clauses), 0, -1):
            if walk := super().best_walks([pose], [clauses[:legs]])[0]:
                return walk
        return None

    def without_sides(self, clauses: Legs) -> Legs:
        return tuple(
            Leg(leg.turn.without_side(), leg.move, leg.veer.without_side()) for leg in clauses
        )

    def side_phrases(self) -> Iterator[tuple[str, Sequence[str]]]:
        reckoned = self.reckoning.turns if self.reckoning else ()
        for phrases in self.table.turns, self.table.veers, reckoned:
            for phrase in phrases:
                facing = [other for other in phrases if other.covers.side * phrase.covers.side < 0]
                mirrors = [other for other in facing if other.covers == phrase.covers.mirrored()]
                others = [text for other in mirrors or facing for text in other.say + other.say_one]
                for text in phrase.say + phrase.say_one:
                    yield text, [other for other in others if ("{n}" in other) == ("{n}" in text)]

    def twin_candidates(self, walks: Walks) -> Iterator[tuple[int, int]]:
        return mirror_images(plan(walks.events, self.table), walks.starts)

    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        return plan_twins(pairs, self.table, unique)

    def speak_twins(self, pairs: Walks, twins: list[Twins], keys: Keys, count: int) -> Speech:
        routes = LegRoutes.of([route for pair in twins for route in pair.routes])
        # One key for both twins, so that they choose the same wordings.
        return speak(routes, self.table, np.repeat(keys, 2), count)


def _spoken(planned: list[Legs | None], table: PhraseTable, keys: Keys, count: int) -> Speech:
    """Word the routes that have a plan."""
    kept = [at for at, legs in enumerate(planned) if legs]
    routes = LegRoutes.of(list(filter(None, planned)))
    return speak(routes, table, keys[kept], count)._replace(kept=kept)


def _parsed(text: str, *tables: PhraseTable | None) -> ParsedLegs:
    """Read it by the first table that can. If none can, the one that got furthest says why."""
    errors = []
    for table in filter(None, tables):
        try:
            return parse(text, table)
        except Stuck as error:
            errors.append(error)
    raise max(errors, key=lambda error: error.token)


def _first_untrue_leg(parsed: ParsedLegs, walked: list[WalkedLeg]) -> int | None:
    for index, (stretch, leg) in enumerate(zip(walked, parsed.route, strict=False)):
        if not all(stretch.fits(leg)):
            return index
    if parsed.stops and len(parsed.route) == len(walked):
        return None
    return min(len(parsed.route), len(walked))


def _problem(parsed: ParsedLegs, walked: list[WalkedLeg], leg: int, place: str) -> str:
    found = "the end of the path"
    if leg < len(walked):
        _, turn, slope, length, veer = walked[leg]
        found = f"{turn_in_words(turn)}, then {_WAYS[Way(slope)].format(length)}"
        if leg < len(parsed.route) and parsed.route[leg].veer != ANY_VEER:
            found += f", veering {angle_in_words(veer)}"
    return f"{parsed.quoted(leg)}, but at {place} the route has {found}"
