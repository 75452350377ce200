"""A natural style: claims about rooms, doors, stairs and objects, in everyday words.

what is true   facts.py tabulates it for each edge, and house.py makes it quick to ask
speaking       plan.py fills a draft from the menu of clear facts, and speak.py words it
proving        parse.py reads claims back, and truth.py checks their conditions along the steps
               of known paths or, for search.py, of every way on
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np

from pathgen.routes.routes import Pose, Routes, split
from pathgen.routes.walks import Walks
from pathgen.seeding import WORDS, Keys, mix
from pathgen.styles.loader import load_style, style_from_toml
from pathgen.styles.natural.claims import OBJECT, SEVERAL, ClaimBatch, Claims
from pathgen.styles.natural.house import house_of
from pathgen.styles.natural.menu import menu_of
from pathgen.styles.natural.parse import ParsedClaims, grammar_of
from pathgen.styles.natural.phrasebook import Phrasebook
from pathgen.styles.natural.plan import plan
from pathgen.styles.natural.search import Quest, follow, lead_only_to
from pathgen.styles.natural.speak import speak
from pathgen.styles.natural.steps import Steps
from pathgen.styles.natural.template import load_phrasebook
from pathgen.styles.natural.truth import Matcher
from pathgen.styles.natural.twins import forks, plan_twins
from pathgen.styles.natural.verdicts import Incomplete, judge, spans_of, steps_with_said_turns
from pathgen.styles.style import (
    Found,
    Match,
    Settles,
    Speech,
    Style,
    Texts,
    TwinMaker,
    Twins,
    Unreadable,
    as_twin_maker,
)
from pathgen.text.words import Span, any_of, capitalised
from pathgen.world.geometry import Ints
from pathgen.world.layout import Layout

# Draws in search of claims that fix the goal, or of a new text. The first few say every turn.
TRIES, THOROUGH_TRIES = 6, 4
# A follower tries so many readings one by one, so that it meets each claim as soon as it can.
FOLLOWERS_PATIENCE = 500


def from_template(template: dict[str, Any], name: str, source: str) -> Style:
    book = load_phrasebook(template, name, source)
    return NaturalStyle(name, source, book.template.unique, book)


@dataclass(eq=False)
class NaturalStyle(Style, TwinMaker):
    book: Phrasebook = field(repr=False)

    uses_labels = True
    searches_quickly = False

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker loads it once, and so keeps what it has parsed from one task to the next."""
        return style_from_toml, (self.source, self.name)

    def speak(self, routes: Routes, keys: Keys, count: int, unique: bool) -> Speech:
        keys = mix(keys, WORDS)
        if unique:
            fixing = self._claims_that_fix_goals(routes, keys)
            kept = sorted(fixing)
            planned = [fixing[at] for at in kept]
            return Speech(kept, *self._reworded(routes.layout, planned, keys[kept], count))

        def words(which: Ints, keys: Keys) -> tuple[list[str], Ints]:
            texts, counts = speak(self.book, plan(self.book, routes.take(which), keys), keys)
            names = routes.layout.names
            return [_with_names(text, names) for text in texts] if names else texts, counts

        return Speech(range(len(routes)), *_distinct_texts(words, keys, count))

    def _claims_that_fix_goals(self, routes: Routes, keys: Keys) -> dict[int, Claims]:
        """Return, by route, claims that lead to no other goal, where some were found."""
        found: dict[int, Claims] = {}
        poses, goals = routes.poses(), routes.goals.tolist()
        # A plan and a search have a fixed cost, so the later tries share theirs.
        for attempts in range(1), range(1, THOROUGH_TRIES), range(THOROUGH_TRIES, TRIES):
            rest = [at for at in range(len(routes)) if at not in found]
            if tried := rest * len(attempts):
                salted = mix(keys[tried], np.repeat(attempts, len(rest)))
                thorough = attempts[0] < THOROUGH_TRIES
                texts = plan(self.book, routes.take(tried), salted, thorough).tolist()
                starts, ends = [poses[at] for at in tried], [[goals[at]] for at in tried]
                fixes = lead_only_to(starts, texts, self.book, ends)
                for at, claims in compress(zip(tried, texts, strict=True), fixes):
                    found.setdefault(at, claims)
        return found

    def _reworded(
        self, layout: Layout, planned: list[Claims], keys: Keys, count: int
    ) -> tuple[list[list[str]], Ints]:
        """Return `count` wordings of each route's one plan."""
        slot_of = menu_of(house_of(layout), self.book).slot_of

        def words(which: Ints, keys: Keys) -> tuple[list[str], Ints]:
            return speak(self.book, ClaimBatch.of([planned[at] for at in which], slot_of), keys)

        return _distinct_texts(words, keys, count)

    def parse(self, text: str) -> Claims:
        return grammar_of(self.book).parse(text).claims

    def _parse_all(
        self, routes: Routes, texts: Texts
    ) -> tuple[list[ParsedClaims], Ints, dict[int, str]]:
        """Return the texts that can be read, the route of each, and why each other one cannot."""
        parsed, problems, names = [], {}, routes.layout.names
        parse = grammar_of(self.book).parse
        for at, text in enumerate(chain.from_iterable(texts)):
            try:
                parsed.append(parse(_with_labels(text, names) if names else text))
            except Unreadable as error:
                problems[at] = str(error)
        route = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        return parsed, np.delete(route, list(problems)), problems

    def match_all(self, routes: Routes, texts: Texts) -> list[Match]:
        parsed, route, problems = self._parse_all(routes, texts)
        matches = judge(parsed, self.book, routes, route) if parsed else []
        for at, problem in problems.items():
            matches.insert(at, Match("unreadable", problem=problem))
        if names := routes.layout.names:
            for at, match in enumerate(matches):
                if match.problem:
                    matches[at] = match._replace(problem=_with_names(match.problem, names))
        return matches

    def _true_readings(
        self, routes: Routes, texts: Texts, eagerly: bool
    ) -> list[tuple[ParsedClaims, list[int]] | None]:
        """Return each true text, with how many of its claims are met at each viewpoint."""
        parsed, route, problems = self._parse_all(routes, texts)
        readings: list[tuple[ParsedClaims, list[int]] | None] = []
        if parsed:
            house = house_of(routes.layout)
            matcher = Matcher(house, self.book, [text.claims for text in parsed], complete=False)
            fits = matcher.read(Steps.along(house, routes), routes, route, eagerly)
            readings += (
                (text, fits.met(at)) if fits.true[at] else None for at, text in enumerate(parsed)
            )
        for at in problems:
            readings.insert(at, None)
        return readings

    def align_all(self, routes: Routes, texts: Texts) -> list[list[Span] | None]:
        readings, names = self._true_readings(routes, texts, eagerly=False), routes.layout.names
        return [
            reading and spans_of(*reading, _sentences(text, names))
            for reading, text in zip(readings, chain.from_iterable(texts), strict=True)
        ]

    def turns_said(self, routes: Routes, texts: Texts) -> list[set[int] | None]:
        readings = self._true_readings(routes, texts, eagerly=True)
        return [reading and steps_with_said_turns(*reading) for reading in readings]

    def follow_all(
        self,
        poses: Sequence[Pose],
        texts: Sequence[Claims],
        settles: Settles,
        every: bool = False,
        patience: int = 1,
    ) -> list[Found]:
        """Find the walks that each text describes completely.

        If there are none, or it leaves steps of its path unsaid, find all of which it is true.
        """
        found = [Found([], False)] * len(texts)

        def search(which: list[int], complete: bool) -> None:
            starts, claims = [poses[at] for at in which], [texts[at] for at in which]
            quest = Quest(complete, every, patience)
            results = follow(
                starts, claims, self.book, quest, lambda at, end: settles(which[at], end)
            )
            for at, result in zip(which, results, strict=True):
                found[at] = result

        if self.book.template.complete:
            search([at for at, text in enumerate(texts) if not isinstance(text, Incomplete)], True)
        search([at for at, result in enumerate(found) if not any(result)], False)
        return found

    def best_walks(self, poses: Sequence[Pose], texts: Sequence[Claims]) -> list[list[int] | None]:
        found = self.follow_all(poses, texts, lambda *_: True, patience=FOLLOWERS_PATIENCE)
        return [next(iter(walks), None) for walks, _ in found]

    def unsaid_labels(self, layout: Layout) -> set[str]:
        if layout.names:
            return set()
        kinds = [*filter(None, layout.room_kinds()), *map(OBJECT.__add__, layout.thing_kinds())]
        reasons = ((kind.removeprefix(OBJECT), self.book.why_unsaid(kind)) for kind in kinds)
        return {f'"{label}" ({reason})' for label, reason in reasons if reason}

    def landmark_nouns(self) -> Iterator[tuple[str, str]]:
        for kind, nouns in self.book.nouns.items():
            telling = (noun for noun in nouns.weights if not self.book.is_vague(noun))
            yield from ((noun.lower(), kind.replace(SEVERAL, OBJECT)) for noun in telling)

    def without_sides(self, clauses: Claims) -> Claims:
        return tuple(
            claim._replace(side=0, turn=claim.turn and claim.turn.without_side())
            for claim in clauses
        )

    def side_phrases(self) -> Iterator[tuple[str, Sequence[str]]]:
        return ((word, [self.book.sides[-side]]) for side, word in self.book.sides.items())

    def twin_candidates(self, walks: Walks) -> Iterator[tuple[int, int]]:
        # These words have no metres, but walks of like length are the likeliest to share them.
        paper = as_twin_maker(load_style("paper"))
        return iter(dict.fromkeys(chain(paper.twin_candidates(walks), forks(walks))))

    def plan_twins(self, pairs: Walks, unique: bool) -> list[Twins | None]:
        return plan_twins(pairs, self.book, unique)

    def speak_twins(self, pairs: Walks, twins: list[Twins], keys: Keys, count: int) -> Speech:
        planned = [claims for pair in twins for claims in pair.routes]
        texts, counts = self._reworded(pairs.layout, planned, keys.repeat(2), count)
        return Speech(range(len(planned)), texts, counts)


def _distinct_texts(
    words: Callable[[Ints, Keys], tuple[list[str], Ints]], keys: Keys, count: int
) -> tuple[list[list[str]], Ints]:
    """Return `count` texts for each key, with repeats only where new ones are hard to come by.

    `words` takes indices of routes and a key for each, and gives their texts and word counts.
    """
    if not len(keys):
        return [], np.zeros((0, 3), np.intp)
    route, number = np.divmod(np.arange(len(keys) * count), count)
    keys = mix(keys[route], number)
    texts, counts = words(route, keys)
    for attempt in range(TRIES if count > 1 else 0):
        last_use = {text: at for at, text in enumerate(zip(route.tolist(), texts, strict=True))}
        repeats = np.delete(np.arange(len(texts)), list(last_use.values()))
        if not len(repeats):
            break
        new_texts, counts[repeats] = words(route[repeats], mix(keys[repeats], attempt))
        for at, text in zip(repeats.tolist(), new_texts, strict=True):
            texts[at] = text
    return split(texts, np.full(len(texts) // count, count)), counts


# A name that a user gave on a map, such as "Room 101", is no noun that the grammar can read. So its
# room or thing has a made-up label, and the name takes that label's place only in finished text.
_MADE_UP_LABEL = re.compile(r"(?i)(\b(?:the|a|this|that) )?\b(qz[a-j]{4})\b")


_NUMBERED = r"\d\S*$| [A-Z]$"
_DETERMINED = r"^(?i:the|an?|my|our|your) "
_PERSONS = r"^(?!(Men|Women|Gentlemen|Children)\b)([A-Z][\w.]* )*[A-Z]\w*['\u2019]s\b"


def _is_proper(name: str) -> bool:
    """Whether it takes no article: "Lab 3B" and "Ada's desk", but not "men's restroom"."""
    return bool(re.search(f"{_NUMBERED}|{_DETERMINED}|{_PERSONS}", name))


def _with_names(text: str, names: Mapping[str, str]) -> str:
    def spoken(found: re.Match[str]) -> str:
        name = names[found[2].lower()]
        words = name if _is_proper(name) else f"the {name}"
        return capitalised(words) if found[0][0].isupper() else words

    return _MADE_UP_LABEL.sub(spoken, text) if names else text


def _with_labels(text: str, names: Mapping[str, str]) -> str:
    """Undo `_with_names`."""
    if not names:
        return text
    labels = {name.lower(): label for label, name in names.items()}

    def labelled(found: re.Match[str]) -> str:
        label = labels[found[2].lower()]
        # With no article, a name of plain words may be the style's word, as "exit" is.
        is_name = found[1] or _is_proper(names[label]) or re.search(r"[\d'\u2019]", found[2])
        return f"the {label}" if is_name else found[0]

    return re.sub(rf"(?i)(?<!\w)(the )?({any_of(labels)})(?!\w)", labelled, text)


def _sentences(text: str, names: Mapping[str, str]) -> list[str]:
    """A full stop in a name, as in "Dr. Lee's office", ends none."""
    dotted = [name for name in names.values() if "." in name]
    sentences = re.findall(rf"(?i)(?:{any_of(dotted)}|[^.])+\.?" if dotted else r"[^.]+\.?", text)
    return list(filter(None, map(str.strip, sentences)))
