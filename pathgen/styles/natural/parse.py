"""From everyday text to claims. Joins cut it into clauses, and each clause is one phrase."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from pathgen.styles.natural.claims import Claim, Claims
from pathgen.styles.natural.phrasebook import NOUN_SLOTS, SLOT, WAY_DEGREES, Form, Phrasebook
from pathgen.styles.style import Turn, Unreadable

MAX_CLAUSE_CHARACTERS = 300


class ParsedClaims(NamedTuple):
    """`clauses` has each claim's words, and `ends` counts the claims up to each full stop."""

    text: str
    route: Claims
    clauses: list[str]
    ends: list[int]

    @property
    def sentences(self) -> list[str]:
        return [
            sentence.strip() for sentence in re.findall(r"[^.]+\.?", self.text) if sentence.strip()
        ]


def plain(text: str) -> str:
    """Case and white space carry no meaning."""
    lower = unicodedata.normalize("NFC", text).lower()
    return " ".join(lower.replace(".", " . ").replace(",", " , ").split())


class Grammar:
    def __init__(self, book: Phrasebook) -> None:
        self._book = book
        self._turns = {
            text.replace("{way}", word): turn._replace(side=side * turn.side)
            for turn, texts in (*book.turns.items(), (Turn(1, *WAY_DEGREES), book.again))
            for text in texts.weights
            for side, word in book.sides.items()
        }
        self._sides = {word: side for side, word in book.sides.items()}
        slots = {name: f"(?:{_any(options.weights)})" for name, options in book.words.items()}
        meaningful: dict[str, Iterable[str]] = {
            "turn": self._turns,
            "way": self._sides,
            "side": self._sides,
            "flank": self._sides,
            "nth": book.ordinals,
            "straight": [book.straight],
            "forward": [book.forward],
        }
        slots |= {name: f"(?P<{name}>{_any(texts)})" for name, texts in meaningful.items()}
        slots |= dict.fromkeys(NOUN_SLOTS, "(?P<name>.+)") | {"other": "(?P<other>.+)"}
        slots["objects"] = f"(?P<name>{_any(book.plurals)})"
        phrases = [
            (text.removesuffix(",").replace(",", " ,"), form)
            for form, texts in book.phrases.items()
            for text in texts.weights
        ]
        # By the rarest word that a phrase spells out, so that a clause is tried on few of them.
        self._patterns: dict[str, list[tuple[re.Pattern[str], Form]]] = defaultdict(list)
        uses = Counter(word for text, _ in phrases for word in text.split() if "{" not in word)
        for text, form in phrases:
            parts = SLOT.split(text)
            parts[::2], parts[1::2] = (
                map(re.escape, parts[::2]),
                map(slots.__getitem__, parts[1::2]),
            )
            word = min(filter(uses.get, text.split()), key=uses.__getitem__, default="")
            self._patterns[word].append((re.compile("".join(parts)), form))
        join = f" (?:{_any([*book.joins.weights, book.then, '.'])})(?= )"
        self.join = re.compile(f"({join}(?:{join})*)")
        self.meanings = lru_cache(maxsize=50_000)(self._meanings)
        self.run_on = lru_cache(maxsize=50_000)(self._run_on)

    def _meanings(self, clause: str) -> list[Claim]:
        """What a clause can mean. A phrase that spells a noun out goes before one with a slot."""
        found = set()
        for word in {"", *clause.split()} if len(clause) < MAX_CLAUSE_CHARACTERS else ():
            for pattern, form in self._patterns.get(word, ()):
                if match := pattern.fullmatch(clause):
                    found.add(self._claim(form, match.groupdict()))
        spelled = [claim for claim in found if not claim.name]
        return spelled or [
            claim
            for claim in found
            if all(map(self._book.is_noun, {claim.name, claim.other} - {""}))
        ]

    def _run_on(self, clause: str) -> list[tuple[str, Claim]]:
        """Read a clause that leaves its verb out ("into the hall"), or two that share one."""
        if not self._book.leaves_out or len(clause) >= MAX_CLAUSE_CHARACTERS:
            return []
        verb, words = next(iter(self._book.words[self._book.leaves_out].weights)), clause.split()
        for cut in range(len(words)):
            head, tail = " ".join(words[:cut]), " ".join(words[cut:])
            if len(last := self.meanings(f"{verb} {tail}")) == 1:
                if not head:
                    return [(tail, last[0])]
                if len(first := self.meanings(head)) == 1:
                    return [(head, first[0]), (tail, last[0])]
        return []

    def _claim(self, form: Form, said: dict[str, str]) -> Claim:
        turn = Turn(self._sides[said["way"]], *WAY_DEGREES) if "way" in said else None
        return Claim(
            form.act,
            said.get("name", ""),
            # To walk to the left of a thing is to have it on one's right.
            self._sides.get(said.get("side", ""), 0) - self._sides.get(said.get("flank", ""), 0),
            self._book.ordinals.index(said["nth"]) + 1 if "nth" in said else 0,
            self._turns.get(said.get("turn", ""), turn),
            form.stops,
            "straight" in said or "forward" in said,
            said.get("other", ""),
        )


grammar = lru_cache(maxsize=8)(Grammar)


def parse(text: str, book: Phrasebook) -> ParsedClaims:
    claims: list[Claim] = []
    ends: list[int] = []
    rules, clauses = grammar(book), []
    pieces, at = rules.join.split(f"{plain(text)} "), 0

    def unreadable(problem: str, near: str) -> Unreadable:
        return Unreadable(f'sentence {len(ends) + 1} {problem} style {book.name}, at "{near[:80]}"')

    if pieces.pop().strip() or not pieces or pieces[-1] != " .":
        raise unreadable("is unfinished in", " ".join(plain(text).split()[-8:]))
    while at < len(pieces):
        clause = pieces[at].strip()
        if claims and claims[-1].stops:
            raise unreadable("comes after the stop, which ends a text in", clause)
        # A phrase may hold one join, as "at the top of the stairs, turn left" does.
        meanings = rules.meanings(clause)
        if (not meanings or meanings[0].stops) and at + 2 < len(pieces):
            longer = "".join(pieces[at : at + 3]).strip()
            if rules.meanings(longer) or not (meanings or rules.run_on(clause)):
                clause, at, meanings = longer, at + 2, rules.meanings(longer)
        if len(meanings) == 1:
            claims += meanings
            clauses.append(clause)
        elif not meanings and (read := rules.run_on(clause)):
            claims += (claim for _, claim in read)
            clauses += (words for words, _ in read)
        else:
            raise unreadable("has two meanings in" if meanings else "is not in", clause)
        if "." in pieces[at + 1]:
            ends.append(len(claims))
        at += 2
    return ParsedClaims(text, tuple(claims), clauses, ends)


def _any(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(map(plain, texts), key=len, reverse=True)))
