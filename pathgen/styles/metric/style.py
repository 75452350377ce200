"""A metric style: one sentence a leg, with its turn and its length, and one to stop."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathgen.routes.routes import Pose, Routes
from pathgen.routes.walks import Walks
from pathgen.seeding import Keys
from pathgen.styles.metric import reckoning
from pathgen.styles.metric.detail import add_detail, choices_of
from pathgen.styles.metric.follow import WalkedLeg, follow, measure
from pathgen.styles.metric.grammar import ParsedLegs, parse
from pathgen.styles.metric.legs import ANY_VEER, Leg, LegRoutes, Legs
from pathgen.styles.metric.phrases import PhraseTable
from pathgen.styles.metric.speak import plan, speak
from pathgen.styles.metric.template import phrase_tables
from pathgen.styles.metric.twins import mirror_images, plan_twins
from pathgen.styles.style import (
    Match,
    Speech,
    Style,
    TwinMaker,
    Twins,
    Unreadable,
    angle_in_words,
    turn_in_words,
)
from pathgen.text.sentences import Span
from pathgen.world.geometry import Slope
from pathgen.world.layout import Layout


def from_template(template: dict[str, Any], name: str, source: str) -> Style:
    table, for_trajectories = phrase_tables(template, name)
    return MetricStyle(name, source, table.unique, table, for_trajectories)


@dataclass(eq=False)
class MetricStyle(Style, TwinMaker):
    """`reckoning` has the phrases for a route with no graph, if the template has such."""

    table: PhraseTable = field(repr=False)
    reckoning: PhraseTable | None = field(repr=False)

    def _reckoning_in(self, layout: Layout) -> PhraseTable | None:
        """With no other ways to choose among, a listener can only go by dead reckoning."""
        return None if layout.shows_other_ways else self.reckoning

    def speak(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        if table := self._reckoning_in(routes.layout):
            return speak(reckoning.plan(routes, table), table, keys, count)
        if not unique and self.table.details == [0]:
            return speak(plan(routes.events, self.table), self.table, keys, count)
        planned = {}
        for index, choices in enumerate(choices_of(routes, self.table)):
            if detailed := add_detail(choices):
                planned[index] = detailed[0]
            elif not unique:
                planned[index] = choices.levels[0]
        kept = list(planned)
        speech = speak(LegRoutes.of(list(planned.values())), self.table, keys[kept], count)
        return speech._replace(kept=kept)

    def parse(self, text: str) -> Legs:
        try:
            return parse(text, self.table).route
        except Unreadable:
            if reckoned := _parsed_or_none(text, self.reckoning):
                return reckoned.route
            raise

    def _read(
        self, text: str, pose: Pose, path: Sequence[int], walked: list[WalkedLeg]
    ) -> tuple[ParsedLegs, list[WalkedLeg]]:
        """Return what the text says, and the path's legs as those words measure them."""
        if not (reckoned := _parsed_or_none(text, self._reckoning_in(pose.layout))):
            return parse(text, self.table), walked
        by_reckoning = reckoning.loosened(reckoned), measure(pose, path, reckoning.STRAIGHT_DEGREES)
        if _first_untrue_leg(*by_reckoning) is not None:
            plain = _parsed_or_none(text, self.table)  # Some texts are in both grammars.
            if plain and _first_untrue_leg(plain, walked) is None:
                return plain, walked
        return by_reckoning

    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]:
        measured = measure(pose, path)
        true_route = None  # The instructions of one path mostly share a route.
        for text in texts:
            try:
                parsed, walked = self._read(text, pose, path, measured)
            except Unreadable as error:
                yield Match("unreadable", problem=str(error))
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
            parsed, walked = self._read(text, pose, path, measure(pose, path))
        except Unreadable:
            return None
        goal = len(path) - 1
        if _first_untrue_leg(parsed, walked) is not None:
            return None
        bounds = [*(stretch.step for stretch in walked), goal, goal]
        turns = [
            (stretch.step,) * (leg.turn.low >= 0)
            for stretch, leg in zip(walked, parsed.route, strict=True)
        ]
        return list(map(Span, parsed.sentences, bounds, bounds[1:], [*turns, ()]))

    def follow(self, pose: Pose, clauses: Legs, every: bool = False) -> Iterator[list[int]]:
        return follow(pose, clauses)

    def best_walk(self, pose: Pose, clauses: Legs) -> list[int] | None:
        """The first walk that fits as many legs as any does."""
        for legs in range(len(clauses), 0, -1):
            if walk := super().best_walk(pose, clauses[:legs]):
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


def _parsed_or_none(text: str, table: PhraseTable | None) -> ParsedLegs | None:
    try:
        return parse(text, table) if table else None
    except Unreadable:
        return None


def _first_untrue_leg(parsed: ParsedLegs, walked: list[WalkedLeg]) -> int | None:
    for index, (stretch, leg) in enumerate(zip(walked, parsed.route, strict=False)):
        if not all(stretch.fits(leg)):
            return index
    if parsed.stops and len(parsed.route) == len(walked):
        return None
    return min(len(parsed.route), len(walked))


def _problem(parsed: ParsedLegs, walked: list[WalkedLeg], leg: int, place: str) -> str:
    sentences = parsed.sentences
    said = f'says "{sentences[leg]}"' if leg < len(sentences) else "is missing"
    found = "the end of the path"
    if leg < len(walked):
        _, turn, slope, length, veer = walked[leg]
        ground = f"{Slope(slope).name.lower()} stairs" if slope else "level"
        found = f"{turn_in_words(turn)}, then {length:.2f} m {ground}"
        if leg < len(parsed.route) and parsed.route[leg].veer != ANY_VEER:
            found += f", veering {angle_in_words(veer)}"
    return f"sentence {leg + 1} {said}, but at {place} the route has {found}"
