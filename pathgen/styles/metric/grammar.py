"""From text to legs: a tree of every sentence's tokens, and one pass down it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from pathgen.routes.replay import Motion
from pathgen.styles.metric.legs import ANY_VEER, NO_TURN, Leg, Legs, motion_of
from pathgen.styles.metric.phrases import STANDING, Phrase, PhraseTable
from pathgen.styles.style import GRAMMAR_TOKEN, NUMBER, TemplateFault, Unreadable, tokens_of

ANY_NUMBER = "0"
MAX_SENTENCES = 100_000

_TURN, _MOVE, _VEER = _COUNTS = "{t}", "{m}", "{v}"
_COUNT = re.compile(r"\{[tmv]\}")
_SLOT = re.compile(rf"{_COUNT.pattern}|{NUMBER}")
_LONE_ONE = re.compile(r"(?<![0-9.,])1(?![0-9]|[.,][0-9])")


def is_number(token: str) -> bool:
    return "0" <= token[0] <= "9"


class Said(NamedTuple):
    """A sentence's leg, or None for a stop. `motion` has its numbers, if none is missing, and
    `has_degrees` says whether its turn has one. Only a stop may follow one that `is_last`."""

    leg: Leg | None
    motion: Motion | None = None
    has_degrees: bool = False
    is_last: bool = False


class Pattern(NamedTuple):
    """What a sentence means; with no `move`, to stop. Each of its numbers has a slot, which holds
    the count of one of its phrases, or fixed digits."""

    turn: Phrase | None
    move: Phrase | None
    veer: Phrase | None
    slots: tuple[str, ...]

    @property
    def keys(self) -> str:
        return " with ".join(phrase.key for phrase in self[:3] if phrase) or "sentences.stop"

    def read(self, numbers: tuple[str, ...]) -> Said | None:
        """What it says with these numbers, or None if they don't belong."""
        said = dict.fromkeys(_COUNTS, "1")
        for slot, number in zip(self.slots, numbers, strict=True):
            if slot in said:
                said[slot] = number
            elif slot != number:
                return None
        if self.move is None:
            return Said(None)
        turn = self.turn.read(said[_TURN]) if self.turn else NO_TURN
        move = self.move.read(said[_MOVE])
        veer = self.veer.read(said[_VEER]) if self.veer else ANY_VEER
        if not (turn and move and veer):
            return None
        degrees = self.turn.size(said[_TURN]) if self.turn else 0.0
        metres, motion = self.move.size(said[_MOVE]), None
        if degrees is not None and metres is not None and not self.veer:
            motion = motion_of(degrees * (turn.side or -1), move.slope, metres)
        has_degrees = bool(self.turn and self.turn.step)
        return Said(Leg(turn, move, veer), motion, has_degrees, is_last=self.move is STANDING)

    def shares_numbers_with(self, other: "Pattern") -> bool:
        pairs = zip(self.slots, other.slots, strict=True)
        return all(not self._numbers(a).isdisjoint(other._numbers(b)) for a, b in pairs)

    def _numbers(self, slot: str) -> frozenset[str]:
        phrase = {_TURN: self.turn, _MOVE: self.move, _VEER: self.veer}.get(slot)
        return phrase.numbers if phrase else frozenset([slot])


@dataclass(eq=False)
class Node:
    """A sentence ends where there are `patterns`, and no other goes on from there."""

    example: tuple[str, Pattern] | None = None
    after: dict[str, "Node"] = field(default_factory=dict)
    patterns: list[Pattern] = field(default_factory=list)


@lru_cache(maxsize=8)
def grammar(table: PhraseTable) -> Node:
    """Raises TemplateFault if any text could be read in two ways."""
    root = Node()
    for text, turn, move, veer in _sentences(table):
        pattern = Pattern(turn, move, veer, tuple(_SLOT.findall(text)))
        spoken, shown = _COUNT.sub("1", text), _COUNT.sub("{n}", text)
        tokens = [ANY_NUMBER if is_number(token) else token for token in tokens_of(spoken)]
        if tokens.count(ANY_NUMBER) != len(pattern.slots):
            raise TemplateFault(pattern.keys, f'two numbers touch in "{shown}". Add a space.')
        _add(root, tokens, shown, pattern)
    return root


def _add(node: Node, tokens: list[str], text: str, pattern: Pattern) -> None:
    def overlap(node: Node) -> TemplateFault:
        assert node.example
        other_text, other = node.example
        return TemplateFault(
            pattern.keys,
            f'of "{text}" and "{other_text}" ({other.keys}), one begins with the other, so a '
            "reader cannot tell where it ends. End every sentence with a full stop.",
        )

    for token in tokens:
        if node.patterns:
            raise overlap(node)
        node = node.after.setdefault(token, Node((text, pattern)))
    if node.after:
        raise overlap(node)
    if pattern in node.patterns:
        return
    for other in node.patterns:
        if other.shares_numbers_with(pattern):
            problem = f'"{text}" has two meanings, this and that of {other.keys}. Reword one.'
            raise TemplateFault(pattern.keys, problem)
    node.patterns.append(pattern)


def _sentences(
    table: PhraseTable,
) -> Iterator[tuple[str, Phrase | None, Phrase | None, Phrase | None]]:
    """Yield every sentence, with a slot for each count, and its turn, move and veer."""
    turns = {turn: _wordings(turn, _TURN) for turn in table.turns}
    moves = {move: _wordings(move, _MOVE) for move in table.moves}
    veers = {veer: _wordings(veer, _VEER) for veer in table.veers}
    ways_to_turn, ways_to_move, ways_to_veer = (
        sum(map(len, wordings.values())) for wordings in (turns, moves, veers)
    )
    openings = len(table.move_frames) + len(table.turn_frames) * ways_to_turn
    if (size := openings * ways_to_move * (1 + ways_to_veer)) > MAX_SENTENCES:
        raise TemplateFault(
            "sentences",
            f"they and the phrases make {size:,} sentences, and the limit is {MAX_SENTENCES:,}. "
            "Remove some.",
        )
    for stop in table.stops:
        yield stop, None, None, None
    for (veer, veering), move, (turn, turning) in product(
        [(None, []), *veers.items()], moves, [(None, []), *turns.items()]
    ):
        if veer and move is STANDING:
            continue
        for text in table.framed(turning, moves[move], veering):
            yield text, turn, move, veer


def _wordings(phrase: Phrase, slot: str) -> list[str]:
    # "3 meter" is read too, so that it is judged by its number and not by its grammar.
    ones = [text if "{n}" in text else _LONE_ONE.sub("{n}", text, 1) for text in phrase.say_one]
    return [text.replace("{n}", slot) for text in (*phrase.say, *ones)]


class ParsedLegs(NamedTuple):
    """`ends` counts the tokens up to the end of each sentence: one a leg, then the stop."""

    text: str
    route: Legs
    ends: list[int]
    said: list[Said]
    table: PhraseTable

    @property
    def has_degrees(self) -> bool:
        """Whether a turn has its number, or its table gives every turn one."""
        return self.table.reckons or any(said.has_degrees for said in self.said)

    @property
    def stops(self) -> bool:
        return len(self.ends) > len(self.route)

    @property
    def motions(self) -> list[Motion] | None:
        """Its numbers, if every turn and move has one."""
        motions = [said.motion for said in self.said if said.motion]
        return motions if len(motions) == len(self.route) else None

    @property
    def sentences(self) -> list[str]:
        text = unicodedata.normalize("NFC", self.text)
        tokens = list(GRAMMAR_TOKEN.finditer(text))
        return [text[tokens[a].start() : tokens[b - 1].end()] for a, b in pairwise([0, *self.ends])]

    def quoted(self, index: int) -> str:
        """For a message about one sentence."""
        said = f'says "{self.sentences[index]}"' if index < len(self.ends) else "is missing"
        return f"sentence {index + 1} {said}"


class Stuck(Unreadable):
    """Text that leaves the grammar at this `token`."""

    token = 0


def parse(text: str, table: PhraseTable) -> ParsedLegs:
    tokens = tokens_of(text)
    root = node = grammar(table)
    legs: list[Leg] = []
    ends: list[int] = []
    said: list[Said] = []
    numbers: tuple[str, ...] = ()

    def unreadable(problem: str, at: int) -> Stuck:
        near = " ".join(token[:20] for token in tokens[max([at - 4, 0, *ends[-1:]]) : at + 1])
        error = Stuck(f'sentence {len(ends) + 1} {problem} style {table.name}, at "{near}"')
        error.token = at
        return error

    for at, token in enumerate(tokens):
        if token in node.after and token != ANY_NUMBER:
            node = node.after[token]
        elif is_number(token) and ANY_NUMBER in node.after:
            numbers, node = (*numbers, token), node.after[ANY_NUMBER]
        else:
            raise unreadable("is not in", at)
        if node.patterns:
            meant = _meaning(node, numbers)
            if meant is None:
                raise unreadable(f"has a number ({', '.join(numbers)[:40]}) that is not in", at)
            if meant.leg:
                if said and said[-1].is_last:
                    raise unreadable("comes after a turn on the spot, which is last in", at)
                legs.append(meant.leg)
            said.append(meant)
            ends.append(at + 1)
            node, numbers = root, ()
            if not meant.leg and at + 1 < len(tokens):
                raise unreadable("comes after the stop, which ends a text in", at + 1)
    if node is not root or not tokens:
        raise unreadable("is unfinished in", len(tokens) - 1)
    return ParsedLegs(text, tuple(legs), ends, said, table)


@lru_cache(maxsize=20_000)
def _meaning(end: Node, numbers: tuple[str, ...]) -> Said | None:
    return next(filter(None, (pattern.read(numbers) for pattern in end.patterns)), None)
