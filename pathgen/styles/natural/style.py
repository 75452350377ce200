"""A natural style: claims about rooms, doors, stairs and objects, in everyday words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Any

import numpy as np

from pathgen.routes.walks import Pose, Walks, split
from pathgen.seeding import WORDS, Keys, mix
from pathgen.styles.loader import load_style
from pathgen.styles.natural.claims import MOVES, OBJECT, SEVERAL, Claims
from pathgen.styles.natural.failures import failure
from pathgen.styles.natural.follow import follow, leads_only_to
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.menu import menu_of
from pathgen.styles.natural.names import with_labels, with_names
from pathgen.styles.natural.parse import parse
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.plan import plan
from pathgen.styles.natural.speak import ClaimRoutes, speak
from pathgen.styles.natural.template import phrasebook
from pathgen.styles.natural.truth import Matcher
from pathgen.styles.natural.twins import forks, plan_twins
from pathgen.styles.style import Match, Speech, Style, TwinMaker, Twins, Unreadable, as_twin_maker
from pathgen.text.sentences import Span
from pathgen.world.geometry import Ints
from pathgen.world.scan import Scan

# Draws in search of a route that fixes the goal, or of a new text.
TRIES = 6


class Incomplete(Claims):
    """A route that is true of its path, but leaves steps of it unsaid."""


def from_template(template: dict[str, Any], name: str, source: str) -> Style:
    book = phrasebook(template, name)
    return NaturalStyle(name, source, book.unique, book)


@dataclass(eq=False)
class NaturalStyle(Style, TwinMaker):
    book: Phrasebook = field(repr=False)

    uses_labels = True
    searches_quickly = False

    def speak(self, walks: Walks, keys: Keys, count: int, unique: bool) -> Speech:
        keys = mix(keys, WORDS)
        if unique:
            fixing = self._fixing_routes(walks, keys)
            kept = sorted(fixing)
            routes = [fixing[at] for at in kept]
            return Speech(kept, *self._reworded(walks.scan, routes, keys[kept], count))

        def words(which: Ints, own: Keys) -> tuple[list[str], Ints]:
            # Where the other ways are not known, any turn may be one that matters.
            thorough = not walks.scan.shows_other_ways
            texts, counts = speak(self.book, plan(self.book, walks.take(which), own, thorough), own)
            names = walks.scan.names
            return [with_names(text, names) for text in texts] if names else texts, counts

        return Speech(range(len(walks)), *_distinct(words, keys, count))

    def _fixing_routes(self, walks: Walks, keys: Keys) -> dict[int, Claims]:
        """By walk, for those that have one that leads to no other goal."""
        found: dict[int, Claims] = {}
        poses, goals = walks.poses(), walks.goals.tolist()
        for attempt in range(TRIES):
            if rest := [at for at in range(len(walks)) if at not in found]:
                routes = plan(self.book, walks.take(rest), mix(keys[rest], attempt), attempt < 4)
                for at, route in zip(rest, routes.listed(), strict=True):
                    if leads_only_to(poses[at], route, self.book, [goals[at]]):
                        found[at] = route
        return found

    def _reworded(
        self, scan: Scan, routes: list[Claims], keys: Keys, count: int
    ) -> tuple[list[list[str]], Ints]:
        slots = menu_of(house_of(scan), self.book).slot_of

        def words(which: Ints, own: Keys) -> tuple[list[str], Ints]:
            return speak(self.book, ClaimRoutes.of([routes[at] for at in which], slots), own)

        return _distinct(words, keys, count)

    def parse(self, text: str) -> Claims:
        return parse(text, self.book).route

    def match(self, texts: Iterable[str], pose: Pose, path: Sequence[int]) -> Iterator[Match]:
        house, names = house_of(pose.scan), pose.scan.names
        steps = house.steps(path, pose.facing, pose.as_published)
        for text in texts:
            try:
                parsed = parse(with_labels(text, names), self.book)
            except Unreadable as error:
                yield Match("unreadable", problem=with_names(str(error), names))
                continue
            if (
                self.book.complete
                and Matcher(house, self.book, parsed.route, True).along(steps).true
            ):
                yield Match("true", parsed.route)
                continue
            matcher = Matcher(house, self.book, parsed.route, False)
            true, readings = matcher.along(steps)
            if true:
                yield Match("true", Incomplete(parsed.route))
            else:
                failed = failure(parsed, readings, matcher, steps)
                yield failed._replace(problem=with_names(failed.problem or "", names))

    def align(self, text: str, pose: Pose, path: Sequence[int]) -> list[Span] | None:
        try:
            parsed = parse(with_labels(text, pose.scan.names), self.book)
        except Unreadable:
            return None
        house = house_of(pose.scan)
        steps = house.steps(path, pose.facing, pose.as_published)
        fit = Matcher(house, self.book, parsed.route, complete=False).along(steps, eager=False)
        if not fit.true:
            return None
        claims, met = parsed.route, [reading[0] for reading in fit.readings]
        # How many steps it takes to meet each claim. A turn is made on the last of them.
        steps_to = np.searchsorted(met, range(1, len(claims) + 1)).clip(max=len(path) - 1).tolist()
        # A sentence that opens with a turn starts there, not at the unsaid steps before it.
        starts = [
            max(steps_to[first - 1], steps_to[first] - 1 if claims[first].turn else 0)
            for first in parsed.ends[:-1]
        ]
        bounds = [0, *starts, len(path) - 1]
        sentences = [range(first, end) for first, end in pairwise([0, *parsed.ends])]
        turns, moves = (
            [tuple(max(steps_to[at] - 1, 0) for at in own if says[at]) for own in sentences]
            for says in ([own.turn for own in claims], [own.act in MOVES for own in claims])
        )
        said = (with_names(sentence, pose.scan.names) for sentence in parsed.sentences)
        return list(map(Span, said, bounds, bounds[1:], turns, moves))

    def turns_said(self, text: str, pose: Pose, path: Sequence[int]) -> set[int] | None:
        try:
            claims = parse(with_labels(text, pose.scan.names), self.book).route
        except Unreadable:
            return None
        house = house_of(pose.scan)
        steps = house.steps(path, pose.facing, pose.as_published)
        true, readings = Matcher(house, self.book, claims, complete=False).along(steps)
        met = (claims[one[0] : other[0]] for one, other in pairwise(readings))
        return {at for at, own in enumerate(met) for claim in own if claim.turn} if true else None

    def follow(self, pose: Pose, route: Claims, every: bool = False) -> Iterator[list[int]]:
        """Those of which the text is complete; or all, if it is so of none or not of its own."""
        found = False
        if self.book.complete and not isinstance(route, Incomplete):
            for walk in follow(pose, route, self.book, True, every):
                found = True
                yield walk
        if not found:
            yield from follow(pose, route, self.book, False, every)

    def unsaid_labels(self, scan: Scan) -> set[str]:
        if scan.names:
            return set()
        objects = {OBJECT + sight.name for sights in scan.sights or () for sight in sights}
        why = {kind: self.book.why_unsaid(kind) for kind in {*(scan.rooms or ()), *objects} if kind}
        return {f'"{kind.removeprefix(OBJECT)}" ({own})' for kind, own in why.items() if own}

    def landmark_nouns(self) -> Iterator[tuple[str, str]]:
        for kind, nouns in self.book.nouns.items():
            telling = (noun for noun in nouns.weights if not self.book.is_vague(noun))
            yield from ((noun.lower(), kind.replace(SEVERAL, OBJECT)) for noun in telling)

    def without_sides(self, route: Claims) -> Claims:
        return tuple(
            claim._replace(side=0, turn=claim.turn and claim.turn.without_side()) for claim in route
        )

    def side_phrases(self) -> Iterator[tuple[str, Sequence[str]]]:
        return ((word, [self.book.sides[-side]]) for side, word in self.book.sides.items())

    def twin_candidates(self, walks: Walks) -> Iterator[tuple[int, int]]:
        # These words have no metres, but walks of like length are the likeliest to share them.
        paper = as_twin_maker(load_style("paper"))
        return iter(dict.fromkeys(chain(paper.twin_candidates(walks), forks(walks))))

    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        return list(plan_twins(pairs, self.book, unique))

    def speak_twins(self, pairs: Walks, twins: list[Twins], keys: Keys, count: int) -> Speech:
        routes = [route for pair in twins for route in pair.routes]
        return Speech(
            range(len(routes)), *self._reworded(pairs.scan, routes, keys.repeat(2), count)
        )


def _distinct(
    words: Callable[[Ints, Keys], tuple[list[str], Ints]], keys: Keys, count: int
) -> tuple[list[list[str]], Ints]:
    """`count` texts for each key, with repeats only where new ones are hard to come by."""
    if not len(keys):
        return [], np.zeros((0, 3), np.intp)
    owner, number = np.divmod(np.arange(len(keys) * count), count)
    keys = mix(keys[owner], number)
    texts, counts = words(owner, keys)
    for attempt in range(TRIES if count > 1 else 0):
        kept = {own: at for at, own in enumerate(zip(owner.tolist(), texts, strict=True))}
        if not len(again := np.delete(np.arange(len(texts)), [*kept.values()])):
            break
        new, counts[again] = words(owner[again], mix(keys[again], attempt))
        for at, text in zip(again.tolist(), new, strict=True):
            texts[at] = text
    return split(texts, np.full(len(texts) // count, count)), counts
