"""From prose to motions: a tree of tokens for each kind of piece, and every way through a text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any, NamedTuple

from pathgen.routes.replay import Motion
from pathgen.styles.metric.legs import motion_of
from pathgen.styles.metric.prose.places import OF_THINGS
from pathgen.styles.metric.prose.template import TURN, Link, Prose, Wording
from pathgen.styles.metric.prose.wordings import PLURAL, SLOT, to_side
from pathgen.styles.style import GRAMMAR_TOKEN, TemplateFault, Unreadable, tokens_of
from pathgen.text.words import NUMBER, value_of

MAX_NUMBER = 1e6
_NUMBER = re.compile(NUMBER, re.IGNORECASE)


@dataclass(eq=False, slots=True)
class _Node:
    """A token or a slot leads to the next node. Pieces with these `meanings` end here."""

    after: dict[str, "_Node"] = field(default_factory=dict)
    slots: dict[str, "_Node"] = field(default_factory=dict)
    meanings: list[Any] = field(default_factory=list)

    def add(self, text: str, meaning: Any) -> list[Any]:
        """Return all that the text means by now."""
        for article, plural in product(
            ("a", "an")[: 1 + ("{a}" in text)], (r"\1", r"\2")[: 1 + ("[" in text)]
        ):
            node = self
            for at, part in enumerate(SLOT.split(PLURAL.sub(plural, text.replace("{a}", article)))):
                edges = [part.replace("units", "unit")] if at % 2 else tokens_of(part)
                for edge in edges:
                    ways = node.slots if at % 2 else node.after
                    node = ways.get(edge) or ways.setdefault(edge, _Node())
            if meaning not in node.meanings:
                node.meanings.append(meaning)
        return node.meanings


class Said(NamedTuple):
    """A clause: its Way, and its metres or degrees. A half turn may have no side."""

    way: int
    size: float
    has_side: bool = True


class Named(NamedTuple):
    slot: str
    name: str


class Reading(NamedTuple):
    """`sentences` has the words of each of the `motions`, and then of the stop. `sideless` lists
    the half turns with no side, and `places` each one named, after how many of the motions."""

    motions: list[Motion]
    sentences: list[str]
    sideless: set[int]
    places: list[tuple[int, Named]]

    def quoted(self, index: int) -> str:
        return f'part {index + 1} says "{self.sentences[index]}"'


class _Way(NamedTuple):
    """A way to some token: all that was `said`, and the token at which each clause starts."""

    said: tuple[Said | Named, ...] = ()
    starts: tuple[int, ...] = ()
    is_ambiguous: bool = False


class Reader:
    """Raises TemplateFault if a clause has two meanings."""

    def __init__(self, prose: Prose) -> None:
        self.prose, flows = prose, prose.flows.items
        self.first = _tree(link for flow in flows for link in flow.first.items)
        self.links = _tree(link for flow in flows for pool in flow[1:] for link in pool.items)
        self.places = _tree(prose.places.items)
        self.units, self.rooms, self.things = _Node(), _Node(), _Node()
        for unit in prose.units.items:
            if len({one.meters for one in self.units.add(unit.name, unit)}) > 1:
                raise TemplateFault("unit", f'"{unit.name}" has two lengths. Rename one.')
        for tree, names in (self.rooms, prose.rooms), (self.things, prose.things):
            for name in names:
                tree.add(name, name)
        self.clauses: dict[str, _Node] = {}
        for (way, form), pool in prose.clauses.items():
            for wording in pool.items:
                _add_clause(self.clauses.setdefault(form, _Node()), wording, way)

    def read(self, text: str) -> Reading:
        return _Text(self, text).reading()


def _tree(links: Iterable[Link]) -> _Node:
    root = _Node()
    for link in dict.fromkeys(links):
        root.add(link.text, link.form)
    return root


def _add_clause(root: _Node, wording: Wording, way: int) -> None:
    for side in (-1, 1) if wording.has_side else (0,):
        text = to_side(wording.text, side)
        if len(root.add(text, (way, side, wording.degrees))) > 1:
            raise TemplateFault(f"{wording.key}.say", f'"{text}" has two meanings. Reword one.')


class _Text:
    def __init__(self, reader: Reader, text: str) -> None:
        self.reader, self.text = reader, " ".join(unicodedata.normalize("NFC", text).split())
        self.found = list(GRAMMAR_TOKEN.finditer(self.text))
        self.tokens = [*(token[0].casefold() for token in self.found), ""]
        self.after_character = {token.end(): at + 1 for at, token in enumerate(self.found)}
        self.furthest = 0

    def reading(self) -> Reading:
        """Keep one way to the end of each clause, and note if another means something else."""
        ways, end = {0: _Way()}, len(self.found)
        whole: _Way | None = None
        while ways:
            at = min(ways)
            way = ways.pop(at)
            for after, said, start in self._steps(at):
                onward = _Way(way.said + said, (*way.starts, start), way.is_ambiguous)
                other = whole if after is None else ways.get(after)
                if other:
                    differs = onward.is_ambiguous or other.said != onward.said
                    onward = other._replace(is_ambiguous=other.is_ambiguous or differs)
                if after is None:
                    whole = onward
                else:
                    ways[after] = onward
        name = self.reader.prose.name
        if whole is None:
            near = " ".join(token[:20] for token in self.tokens[: self.furthest + 1][-5:]).strip()
            problem = "is unfinished in" if self.furthest == end else "is not in"
            raise Unreadable(f'the text {problem} style {name}, at "{near}"')
        if whole.is_ambiguous:
            raise Unreadable(f"the text has two meanings in style {name}. Reword its template")
        return self._as_motions(whole)

    def _steps(self, at: int) -> Iterator[tuple[int | None, tuple[Said | Named, ...], int]]:
        """Yield each link and clause from here: where it ends, what it says and where its words
        start. The stop ends at None."""
        reader = self.reader
        for linked, form, slots in self._pieces(reader.links if at else reader.first, at):
            marks = (
                mark + 1 for mark in range(at, linked - (not form)) if self.tokens[mark] in ".,;"
            )
            named, start = _named(slots), next(marks, at) if at else 0
            if not form:
                if linked == len(self.found):
                    yield None, named, start
                continue
            for end, (way, side, degrees), numbers in self._pieces(reader.clauses[form], linked):
                if way == TURN:
                    size = (side or 1) * (degrees or numbers["n"])
                    yield end, (*named, Said(way, size, bool(side))), start
                    continue
                metres = numbers["unit"].metres(numbers["n"], reader.prose.numbers.metres)
                said: tuple[Said | Named, ...] = (*named, Said(way, metres))
                yield end, said, start
                for placed, _, slots in self._pieces(reader.places, end):
                    yield placed, said + _named(slots), start

    def _pieces(self, root: _Node, start: int) -> list[tuple[int, Any, dict[str, Any]]]:
        """Return the end of each piece that starts here, its meaning, and what its slots hold."""
        pieces, tokens = [], self.tokens
        stack: list[tuple[_Node | None, int, dict[str, Any]]] = [(root, start, {})]
        while stack:
            node, at, held = stack.pop()
            while node:
                for meaning in node.meanings:
                    pieces.append((at, meaning, held))
                for slot, onward in node.slots.items():
                    stack += [
                        (onward, end, held | {slot: one}) for end, one in self._slot(slot, at)
                    ]
                node, at = node.after.get(tokens[at]), at + 1
            self.furthest = max(self.furthest, at - 1)
        return pieces

    def _slot(self, slot: str, at: int) -> list[tuple[int, Any]]:
        reader = self.reader
        if slot not in ("n", "i"):
            names = reader.things if slot in OF_THINGS else reader.rooms
            pieces = self._pieces(reader.units if slot == "unit" else names, at)
            return list({end: meaning for end, meaning, _ in pieces}.items())
        number = self.tokens[at] and _NUMBER.match(self.text, self.found[at].start())
        if number and number.end() in self.after_character and 0 < value_of(number[0]) < MAX_NUMBER:
            return [(self.after_character[number.end()], value_of(number[0]))]
        return []

    def _as_motions(self, way: _Way) -> Reading:
        reading, starts, cuts = Reading([], [], set(), []), iter(way.starts), []
        motions, has_just_turned = reading.motions, False
        for said in way.said:
            if isinstance(said, Named):
                reading.places.append((len(motions), said))
                continue
            start = next(starts)
            if said.way != TURN and has_just_turned:
                motions[-1] = motion_of(motions[-1].degrees, said.way, said.size)
            else:
                if not said.has_side:
                    reading.sideless.add(len(motions))
                is_turn = said.way == TURN
                motions.append(
                    Motion(said.size) if is_turn else motion_of(0.0, said.way, said.size)
                )
                cuts.append(start)
            has_just_turned = said.way == TURN
        for first, end in pairwise([*cuts, next(starts), len(self.found)]):
            words = self.text[self.found[first].start() : self.found[end - 1].end()]
            reading.sentences.append(words)
        return reading


def _named(slots: dict[str, Any]) -> tuple[Named, ...]:
    return tuple(Named(slot, name) for slot, name in slots.items() if slot != "i")
