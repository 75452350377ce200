"""From everyday text to claims. Joins cut it into clauses, and each clause is one phrase."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pathgen.styles.natural.claims import AGAIN, PLAIN_TURN, Claim, Claims, plain_turn
from pathgen.styles.natural.phrasebook import NOUN_SLOTS, SLOT, Form, Phrasebook
from pathgen.styles.style import Unreadable
from pathgen.text.words import any_of

MAX_CLAUSE_CHARACTERS = 300


class ParsedClaims(NamedTuple):
    """`clauses` has each claim's words, and `ends` counts the claims up to each full stop."""

    claims: Claims
    clauses: list[str]
    ends: list[int]


def parse(text: str, book: Phrasebook) -> ParsedClaims:
    """Raises Unreadable if the text is outside the grammar."""
    claims: list[Claim] = []
    clauses: list[str] = []
    ends: list[int] = []

    def unreadable(problem: str, near: str) -> Unreadable:
        return Unreadable(f'sentence {len(ends) + 1} {problem} style {book.name}, at "{near[:80]}"')

    grammar = grammar_of(book)
    *pieces, rest = grammar.join.split(f"{normalised(text)} ")  # Clauses and joins, in turn.
    if rest.strip() or not pieces or pieces[-1] != " .":
        raise unreadable("is unfinished in", " ".join(normalised(text).split()[-8:]))
    at = 0
    while at < len(pieces):
        clause = pieces[at].strip()
        if claims and claims[-1].stops:
            raise unreadable("comes after the stop, which ends a text in", clause)
        meanings = grammar.meanings(clause)
        # A phrase may hold one join, as "at the top, turn left" and "stop and wait" do.
        if (not meanings or meanings[0].stops) and at + 2 < len(pieces):
            longer = "".join(pieces[at : at + 3]).strip()
            stands_alone = meanings or grammar.read_loosely(clause)
            if grammar.meanings(longer) or not stands_alone:
                clause, at, meanings = longer, at + 2, grammar.meanings(longer)
        if len(meanings) > 1:
            raise unreadable("has two meanings in", clause)
        if meanings:
            claims += meanings
            clauses.append(clause)
        elif parts := grammar.read_loosely(clause):
            claims += (claim for _, claim in parts)
            clauses += (words for words, _ in parts)
        else:
            raise unreadable("is not in", clause)
        if "." in pieces[at + 1]:
            ends.append(len(claims))
        at += 2
    return ParsedClaims(tuple(claims), clauses, ends)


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
        self._patterns = self._patterns_by_rarest_word()
        join = f" (?:{_any_of([*book.joins.weights, '.'])})(?= )"
        self.join = re.compile(f"({join}(?:{join})*)")
        self.meanings = lru_cache(maxsize=50_000)(self._meanings)
        self.read_loosely = lru_cache(maxsize=50_000)(self._read_loosely)

    def _slot_patterns(self) -> dict[str, str]:
        book = self._book
        meaningful: dict[str, Iterable[str]] = {
            **dict.fromkeys(("way", "side", "flank"), self._sides),
            "turn": self._turns,
            "nth": book.ordinals,
            "straight": [book.straight],
            "forward": [book.forward],
        }
        return {
            **{slot: f"(?:{_any_of(words.weights)})" for slot, words in book.words.items()},
            **{slot: f"(?P<{slot}>{_any_of(texts)})" for slot, texts in meaningful.items()},
            **dict.fromkeys(NOUN_SLOTS, "(?P<name>.+)"),
            "objects": f"(?P<name>{_any_of(book.plurals)})",
            "other": "(?P<other>.+)",
        }

    def _patterns_by_rarest_word(self) -> dict[str, list[tuple[re.Pattern[str], Form]]]:
        """File each phrase under a word that it spells out, so that a clause is tried on few."""
        phrases = [
            (phrase.removesuffix(",").replace(",", " ,"), form)
            for form, options in self._book.phrases.items()
            for phrase in options.weights
        ]
        uses = Counter(word for phrase, _ in phrases for word in phrase.split() if "{" not in word)
        slot_patterns, patterns = self._slot_patterns(), defaultdict(list)
        for phrase, form in phrases:
            parts = SLOT.split(phrase)  # Words and slots, in turn.
            parts[::2] = map(re.escape, parts[::2])
            parts[1::2] = (slot_patterns[slot] for slot in parts[1::2])
            rarest = min(filter(uses.get, phrase.split()), key=uses.__getitem__, default="")
            patterns[rarest].append((re.compile("".join(parts)), form))
        return patterns

    def _meanings(self, clause: str) -> list[Claim]:
        """Return what a clause can mean. A phrase that spells its noun out goes before a slot."""
        if len(clause) >= MAX_CLAUSE_CHARACTERS:
            return []
        found = set()
        for word in {"", *clause.split()}:
            for pattern, form in self._patterns.get(word, ()):
                if match := pattern.fullmatch(clause):
                    found.add(self._claim(form, match.groupdict()))
        spelled_out = [claim for claim in found if not claim.name]
        return spelled_out or [claim for claim in found if self._has_nouns(claim)]

    def _has_nouns(self, claim: Claim) -> bool:
        return all(self._book.is_noun(noun) for noun in (claim.name, claim.other) if noun)

    def _claim(self, form: Form, said: dict[str, str]) -> Claim:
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
        name, other = said.get("name", ""), said.get("other", "")
        return Claim(form.act, name, side, nth, turn, form.stops, straight, other)

    def _read_loosely(self, clause: str) -> list[tuple[str, Claim]]:
        """Return the words and the claim of each part of a clause that is not one phrase."""
        if len(clause) >= MAX_CLAUSE_CHARACTERS:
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
