"""A metric style: one sentence a leg, with its turn and its length, and one to stop."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pathgen.routes.walks import Pose, Walks
from pathgen.seeding import Keys
from pathgen.styles.metric import reckoning
from pathgen.styles.metric.detail import add_detail, choices_of
from pathgen.styles.metric.follow import Stretch, follow, measure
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


def from_template(template: dict[str, Any], name: str, source: str) -> Style:
    table, for_trajectories = phrase_tables(template, name)
    return MetricStyle(name, source, table.unique, table, for_trajectories)


@dataclass(eq=False)
class MetricStyle(Style, TwinMaker):
    """`reckoning` has the phrases for a route with no graph, if the template has such."""

    table: PhraseTable = field(repr=False)
    reckoning: PhraseTable | None = field(repr=False)

    def speak(self, walks: Walks, keys: Keys, count: int, unique: bool) -> Speech:
        if self.reckoning and not walks.scan.shows_other_ways:
            return speak(reckoning.plan(walks, self.reckoning), self.reckoning, keys, count)
        if not unique and self.table.details == [0]:
            return speak(plan(walks, self.table), self.table, keys, count)
        routes = {}
        for index, choices in enumerate(choices_of(walks, self.table)):
            if detailed := add_detail(choices):
                routes[index] = detailed[0]
            elif not unique:
                routes[index] = choices.levels[0]
        kept = list(routes)
        speech = speak(LegRoutes.of(list(routes.values())), self.table, keys[kept], count)
        return speech._replace(kept=kept)

    def parse(self, text: str) -> Legs:
        try:
            return parse(text, self.table).route
        except Unreadable:
            if reckoned := self._reckoned(text):
                return reckoned.route
            raise

    def _reckoned(self, text: str) -> ParsedLegs | None:
        with suppress(Unreadable):
            return parse(text, self.reckoning) if self.reckoning else None
        return None

    def _read(
        self, text: str, pose: Pose, path: Sequence[int], stretches: list[Stretch]
    ) -> tuple[ParsedLegs, list[Stretch]]:
        """Return what the text says, and the path's legs as those words measure them."""
        if pose.scan.shows_other_ways or not (reckoned := self._reckoned(text)):
            return parse(text, self.table), stretches
        found = reckoning.loosened(reckoned), reckoning.legs_of(pose, path)
        with suppress(Unreadable):  # Some texts are in both grammars.
            if _first_untrue_leg(*found) is not None:
                plain = parse(text, self.table), stretches
                return plain if _first_untrue_leg(*plain) is None else found
        return found

    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]:
        measured = measure(pose, path)
        true_route = None  # The instructions of one path mostly share a route.
        for text in texts:
            try:
                parsed, stretches = self._read(text, pose, path, measured)
            except Unreadable as error:
                yield Match("unreadable", problem=str(error))
                continue
            known = parsed.stops and parsed.route == true_route
            if known or (leg := _first_untrue_leg(parsed, stretches)) is None:
                true_route = parsed.route
                yield Match("true", parsed.route)
            else:
                node = path[stretches[leg].step] if leg < len(stretches) else path[-1]
                problem = _problem(parsed, stretches, leg, pose.scan.place(node))
                yield Match("untrue", parsed.route, leg, problem)

    def align(self, text: str, pose: Pose, path: Sequence[int]) -> list[Span] | None:
        try:
            parsed, stretches = self._read(text, pose, path, measure(pose, path))
        except Unreadable:
            return None
        goal = len(path) - 1
        if _first_untrue_leg(parsed, stretches) is not None:
            return None
        bounds = [*(stretch.step for stretch in stretches), goal, goal]
        turns = [
            (own.step,) * (leg.turn.low >= 0)
            for own, leg in zip(stretches, parsed.route, strict=True)
        ]
        return list(map(Span, parsed.sentences, bounds, bounds[1:], [*turns, ()]))

    def follow(self, pose: Pose, route: Legs, every: bool = False) -> Iterator[list[int]]:
        return follow(pose, route)

    def best_walk(self, pose: Pose, route: Legs) -> list[int] | None:
        """The first walk that fits as many legs as any does."""
        for legs in range(len(route), 0, -1):
            if walk := super().best_walk(pose, route[:legs]):
                return walk
        return None

    def without_sides(self, route: Legs) -> Legs:
        return tuple(
            Leg(leg.turn.without_side(), leg.move, leg.veer.without_side()) for leg in route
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
        return mirror_images(plan(walks, self.table), walks.starts)

    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        return plan_twins(pairs, self.table, unique)

    def speak_twins(self, pairs: Walks, twins: list[Twins], keys: Keys, count: int) -> Speech:
        routes = LegRoutes.of([route for pair in twins for route in pair.routes])
        # One key for both twins, so that they choose the same wordings.
        return speak(routes, self.table, np.repeat(keys, 2), count)


def _first_untrue_leg(parsed: ParsedLegs, stretches: list[Stretch]) -> int | None:
    for index, (stretch, leg) in enumerate(zip(stretches, parsed.route, strict=False)):
        if not all(stretch.fits(leg)):
            return index
    if parsed.stops and len(parsed.route) == len(stretches):
        return None
    return min(len(parsed.route), len(stretches))


def _problem(parsed: ParsedLegs, stretches: list[Stretch], leg: int, place: str) -> str:
    sentences = parsed.sentences
    said = f'says "{sentences[leg]}"' if leg < len(sentences) else "is missing"
    found = "the end of the path"
    if leg < len(stretches):
        _, turn, slope, length, veer = stretches[leg]
        ground = f"{Slope(slope).name.lower()} stairs" if slope else "level"
        found = f"{turn_in_words(turn)}, then {length:.2f} m {ground}"
        if leg < len(parsed.route) and parsed.route[leg].veer != ANY_VEER:
            found += f", veering {angle_in_words(veer)}"
    return f"sentence {leg + 1} {said}, but at {place} the route has {found}"
