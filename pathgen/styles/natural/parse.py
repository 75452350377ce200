"""From everyday text to claims. Joins cut it into clauses, and each clause is one phrase."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache, reduce
from operator import and_
from typing import Any, NamedTuple

from pathgen.styles.natural.claims import AGAIN, PLAIN_TURN, Claim, Claims, plain_turn
from pathgen.styles.natural.phrasebook import SLOT, Form, Phrasebook
from pathgen.styles.style import Unreadable
from pathgen.text.words import any_of

MAX_CLAUSE_CHARACTERS = 300
CLAUSES_KEPT = 200_000


class ParsedClaims(NamedTuple):
    """`clauses` has each claim's words, and `joins` those that follow it."""

    claims: Claims
    clauses: list[str]
    joins: list[str]

    @property
    def ends(self) -> list[int]:
        """How many claims there are up to each full stop."""
        return [at + 1 for at, join in enumerate(self.joins) if "." in join]


def normalised(text: str) -> str:
    """Return the text in lower case, with one space between words, commas and full stops."""
    lower = unicodedata.normalize("NFC", text).lower()
    return " ".join(lower.replace(".", " . ").replace(",", " , ").split())


class Grammar:
    """A phrasebook as regular expressions: one for the `join`s, and one for each phrase."""

    def __init__(self, book: Phrasebook) -> None:
        self._book = book
        self._sides = {word: side for side, word in book.sides.items()}
        self._turns = {
            phrase.replace("{way}", word): turn._replace(side=side * turn.side)
            for turn, phrases in book.turns.items()
            for phrase in phrases.weights
            for word, side in self._sides.items()
        }
        self._index_phrases()
        join = f" (?:{_any_of([*book.joins.weights, '.'])})(?= )"
        self.join = re.compile(f"({join}(?:{join})*) ")
        # Millions of texts have only some ten thousand distinct clauses.
        self.meanings = lru_cache(maxsize=CLAUSES_KEPT)(self._meanings)
        self.read_loosely = lru_cache(maxsize=CLAUSES_KEPT)(self._read_loosely)
        self._plain: dict[str, Claim] = {}  # The clauses so far that are one phrase, and no stop.
        self._claim = lru_cache(maxsize=CLAUSES_KEPT)(self._new_claim)

    def parse(self, text: str) -> ParsedClaims:
        """Raises Unreadable if the text is outside the grammar."""
        try:  # Only normalised words can be read, and for most texts this is all that it takes.
            return self._parse(text.lower().replace(".", " .").replace(",", " ,"))
        except Unreadable:
            return self._parse(normalised(text))

    def _parse(self, text: str) -> ParsedClaims:
        pieces = self.join.split(f"{text} ")  # Clauses and joins, in turn.
        if pieces.pop() or not pieces or pieces[-1] != " .":
            raise self._unreadable([], "is unfinished in", " ".join(text.split()[-8:]))
        clauses, joins = pieces[::2], pieces[1::2]
        claims: list[Any] = [*map(self._plain.get, clauses)]
        if len(last := self.meanings(clauses[-1])) == 1:
            claims[-1] = last[0]
        for at, claim in enumerate(claims):
            if not claim:
                self._read_clause(at, claims, clauses, joins)
        return ParsedClaims(tuple(claims), clauses, joins)

    def _read_clause(
        self, at: int, claims: list[Any], clauses: list[str], joins: list[str]
    ) -> None:
        """Fill in one of the `claims`. That may cut its clause in two, or join it to the next."""
        clause, meanings = clauses[at], self.meanings(clauses[at])
        if len(meanings) == 1 and not meanings[0].stops:
            if len(self._plain) >= CLAUSES_KEPT:
                self._plain.clear()
            self._plain[clause] = meanings[0]
        # A phrase may hold one join, as "at the top, turn left" and "stop and wait" do.
        elif at + 1 < len(clauses) and (not meanings or meanings[0].stops):
            longer = f"{clause}{joins[at]} {clauses[at + 1]}"
            if self.meanings(longer) or not (meanings or self.read_loosely(clause)):
                clauses[at], clause, meanings = longer, longer, self.meanings(longer)
                del claims[at + 1], clauses[at + 1], joins[at]
        if len(meanings) > 1:
            raise self._unreadable(joins[:at], "has two meanings in", clause)
        if meanings:
            claims[at] = meanings[0]
        elif parts := self.read_loosely(clause):
            clauses[at : at + 1], claims[at : at + 1] = zip(*parts, strict=True)
            joins[at:at] = [""] * (len(parts) - 1)
            at += len(parts) - 1
        else:
            raise self._unreadable(joins[:at], "is not in", clause)
        if claims[at].stops and at + 1 < len(clauses):
            problem = "comes after the stop, which ends a text in"
            raise self._unreadable(joins[: at + 1], problem, clauses[at + 1])

    def _unreadable(self, joins: list[str], problem: str, near: str) -> Unreadable:
        name, number = self._book.name, 1 + sum("." in join for join in joins)
        return Unreadable(f'sentence {number} {problem} style {name}, at "{near[:80]}"')

    def _slot_words(self) -> dict[str, Iterable[str]]:
        """Return what may stand in each slot, but for those that take any noun."""
        book = self._book
        return {
            **{slot: words.weights for slot, words in book.words.items()},
            **dict.fromkeys(("way", "side", "flank"), self._sides),
            "turn": self._turns,
            "nth": book.ordinals,
            "straight": [book.straight],
            "forward": [book.forward],
            "objects": book.plurals,
        }

    def _index_phrases(self) -> None:
        """Note in which phrases each word may stand, so that a clause is
        tried on few. A set of phrases is a number with a bit for each."""
        book, slots, patterns, words = self._book, self._slot_words(), {}, {}
        for slot, texts in slots.items():
            texts = list(map(normalised, texts))
            group = "?:" if slot in book.words else f"?P<{'name' if slot == 'objects' else slot}>"
            patterns[slot] = f"({group}{any_of(texts)})"
            words[f"{{{slot}}}"] = {word for text in texts for word in text.split()}
        patterns |= {"room": "(?P<name>.+)", "object": "(?P<name>.+)", "other": "(?P<other>.+)"}

        self._phrases: list[tuple[str, Form]] = []
        with_token: dict[str, int] = defaultdict(int)
        for form, options in book.phrases.items():
            for phrase in options.weights:
                phrase = phrase.removesuffix(",").replace(",", " ,")
                for token in phrase.split():
                    with_token[token] |= 1 << len(self._phrases)
                parts = SLOT.split(phrase)  # Words and slots, in turn.
                parts[::2] = map(re.escape, parts[::2])
                parts[1::2] = map(patterns.__getitem__, parts[1::2])
                self._phrases.append(("".join(parts), form))
        self._with_word: dict[str, int] = defaultdict(int)
        self._with_noun = self._with_any = 0
        for token, phrases in with_token.items():
            if token in ("{room}", "{object}", "{other}"):
                self._with_noun |= phrases
            elif token in words or "{" not in token:
                for word in words.get(token, [token]):
                    self._with_word[word] |= phrases
            else:  # A slot is only a part of this word.
                self._with_any |= phrases
        self._phrases_with = lru_cache(maxsize=CLAUSES_KEPT)(self._find_phrases_with)
        self._compiled = cache(re.compile)

    def _find_phrases_with(self, word: str) -> int:
        as_noun = self._with_noun if self._book.is_noun(word) else 0
        return self._with_word.get(word, 0) | as_noun | self._with_any

    def _meanings(self, clause: str) -> list[Claim]:
        """Return what a clause can mean. A phrase that spells its noun out goes before a slot."""
        if len(clause) >= MAX_CLAUSE_CHARACTERS:
            return []
        found: list[Claim] = []
        phrases = reduce(and_, map(self._phrases_with, clause.split(" ")))
        while phrases:
            pattern, form = self._phrases[at := phrases.bit_length() - 1]
            phrases ^= 1 << at
            if match := self._compiled(pattern).fullmatch(clause):
                claim = self._claim(form, *match.groupdict().items())
                if claim and claim not in found:
                    found.append(claim)
        return found if len(found) < 2 else [claim for claim in found if not claim.name] or found

    def _new_claim(self, form: Form, *groups: tuple[str, str]) -> Claim | None:
        """Return None if what stands for a noun is none."""
        said = dict(groups)
        name, other = said.get("name", ""), said.get("other", "")
        if not all(self._book.is_noun(noun) for noun in (name, other) if noun):
            return None
        turn, side = None, 0
        if "turn" in said:
            turn = self._turns.get(said["turn"])
        elif "way" in said:
            turn = plain_turn(self._sides[said["way"]])
        elif "side" in said:
            side = self._sides[said["side"]]
        elif "flank" in said:  # To walk to the left of a thing is to have it on one's right.
            side = -self._sides[said["flank"]]
        nth = self._book.ordinals.index(said["nth"]) + 1 if "nth" in said else 0
        straight = "straight" in said or "forward" in said
        return Claim(form.act, name, side, nth, turn, form.stops, straight, other)

    def _read_loosely(self, clause: str) -> list[tuple[str, Claim]]:
        """Return the words and the claim of each part of a clause that is not one phrase."""
        if len(clause) >= MAX_CLAUSE_CHARACTERS or clause != normalised(clause):
            return []
        return self._read_without_verb(clause) or self._read_with_again(clause)

    def _read_without_verb(self, clause: str) -> list[tuple[str, Claim]]:
        """Read "into the hall", or "walk down the hall past the stairs", which is two claims."""
        verbs = self._book.words.get(self._book.template.leaves_out)
        if not verbs:
            return []
        verb, words = next(iter(verbs.weights)), clause.split()
        for cut in range(len(words)):
            head, tail = " ".join(words[:cut]), " ".join(words[cut:])
            if len(last := self.meanings(f"{verb} {tail}")) == 1:
                if not head:
                    return [(tail, last[0])]
                if len(first := self.meanings(head)) == 1:
                    return [(head, first[0]), (tail, last[0])]
        return []

    def _read_with_again(self, clause: str) -> list[tuple[str, Claim]]:
        """Read "at the top, take another left" as "at the top, turn left"."""
        repeats = self._book.phrases.get(Form(AGAIN, False, frozenset(["way"])))
        turning = self._book.turns[PLAIN_TURN].pick(0)
        for phrase in repeats.weights if repeats else ():
            for way in self._sides:
                again = phrase.replace("{way}", way)
                if again in clause:
                    meanings = self.meanings(clause.replace(again, turning.replace("{way}", way)))
                    if len(meanings) == 1:
                        return [(clause, meanings[0])]
        return []


grammar_of = lru_cache(maxsize=8)(Grammar)


def _any_of(texts: Iterable[str]) -> str:
    return any_of(map(normalised, texts))
