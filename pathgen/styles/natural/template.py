"""Loading a natural template, and checking that all it can say reads back as it was meant."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import msgspec

from pathgen.files import read_text
from pathgen.registry import TEMPLATES
from pathgen.styles.loader import tomllib
from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    GAITS,
    HERE,
    MOVES,
    PLACES,
    PLAIN_TURN,
    TURN,
    Claim,
)
from pathgen.styles.natural.parse import grammar_of, normalised
from pathgen.styles.natural.phrasebook import (
    MEANINGFUL_SLOTS,
    NOUN_SLOTS,
    SIDE_SLOTS,
    SLOT,
    Form,
    Phrasebook,
    Template,
)
from pathgen.styles.style import TemplateFault, Unreadable

SLIGHTEST_DEGREES = 15


def load_phrasebook(keys: dict[str, Any], name: str, source: str) -> Phrasebook:
    """Raises TemplateFault, or msgspec's ValidationError, at the first fault."""
    template = msgspec.convert(keys, Template)
    built_in = read_text(TEMPLATES / "natural.toml")
    if source == built_in:  # The tests check it, which takes longer than wording 10,000 paths.
        return Phrasebook(name, template)
    template.migrate()
    template.odds = _with_defaults(template.odds, tomllib.loads(built_in)["odds"])
    book = Phrasebook(name, template)
    _check_acts_and_slots(template)
    _check_turns(template)
    _check_weights_and_nouns(book)
    _check_words(book)
    _check_any_walk_can_be_worded(book)
    for form, phrases in book.phrases.items():
        for phrase in phrases.weights:
            _check_reads_back(book, form, phrase)
    return book


def _check_choice(key: str, given: Iterable[str], choices: Iterable[str]) -> None:
    for name in given:
        if name not in choices:
            raise TemplateFault(f"{key}.{name}", f"choose from {', '.join(choices)}.")


def _with_defaults(
    given: dict[str, dict[str, Any]], defaults: dict[str, dict[str, float]]
) -> dict[str, dict[str, float]]:
    _check_choice("odds", given, defaults)
    for table, odds in given.items():
        _check_choice(f"odds.{table}", odds, defaults[table])
        for key, value in odds.items():
            if not (isinstance(value, int | float) and 0 <= value <= 1e6):
                raise TemplateFault(f"odds.{table}.{key}", "give a number from 0 to a million.")
    return {table: odds | given.get(table, {}) for table, odds in defaults.items()}


def _check_acts_and_slots(template: Template) -> None:
    _check_choice("say", template.say, sorted([*MOVES, *PLACES, TURN, AGAIN]))
    _check_choice("stop", template.stop, sorted([*PLACES, HERE]))
    for key, phrases in _clause_tables(template).items():
        for phrase in phrases:
            _check_slots(key, phrase, MEANINGFUL_SLOTS | template.words.keys())
    if template.leaves_out and template.leaves_out not in template.words:
        raise TemplateFault("leaves_out", "give the name of one of the [words].")


def _clause_tables(template: Template) -> dict[str, Iterable[str]]:
    tables = {"say": template.say, "stop": template.stop}
    return {f"{name}.{act}": table[act] for name, table in tables.items() for act in table}


def _check_slots(key: str, phrase: str, known: set[str]) -> None:
    slots = SLOT.findall(phrase)
    for slot in slots:
        if slot not in known:
            choices = ", ".join(sorted(known))
            raise TemplateFault(key, f'"{phrase}" has {{{slot}}}. Choose from {choices}.')
    for group in NOUN_SLOTS, SIDE_SLOTS, {"nth"}, {"other"}:
        if sum(slot in group for slot in slots) > 1:
            choices = ", ".join(sorted(group))
            raise TemplateFault(key, f'"{phrase}" may have one of {choices}. Split it.')


def _check_turns(template: Template) -> None:
    for phrase in template.again:
        _check_slots("again", phrase, {"way"})
        if "{way}" not in phrase:
            raise TemplateFault("again", "give {way} in all phrases.")
    for at, entry in enumerate(template.turn):
        key, (low, high) = f"turn[{at}]", entry.degrees
        for phrase in entry.say:
            _check_slots(key, phrase, {"way"})
        is_mixed = len({"{way}" in phrase for phrase in entry.say}) > 1
        if is_mixed or not SLIGHTEST_DEGREES <= low < high <= 180:
            raise TemplateFault(
                key, "give degrees from 15 to 180, and {way} in all phrases or none."
            )
        if entry.spoken and not low <= entry.spoken[0] <= entry.spoken[1] <= high:
            raise TemplateFault(key, "give `spoken` degrees that lie within its `degrees`.")
    phrases = [phrase for entry in template.turn for phrase in entry.say]
    for phrase, uses in Counter([*phrases, *template.ordinals]).items():
        if uses > 1:
            raise TemplateFault("turn", f'"{phrase}" has two meanings. Reword one.')


def _weighted_tables(book: Phrasebook) -> list[tuple[str, dict[str, float]]]:
    """Return the key and the weights of each table whose texts fill a slot."""
    tables = [(f"turn[{at}]", entry.say) for at, entry in enumerate(book.template.turn)]
    tables += [(f"words.{slot}", words.weights) for slot, words in book.words.items()]
    for kind, nouns in book.nouns.items():
        prefix, _, label = kind.rpartition(":")
        tables.append((f"{'objects' if prefix else 'rooms'}.{label}", nouns.weights))
    return tables


def _check_weights_and_nouns(book: Phrasebook) -> None:
    for key, weights in ("joins", book.joins.weights), *_weighted_tables(book):
        if not any(weights.values()):
            raise TemplateFault(key, "give one of them a weight above 0.")
    room_nouns = set().union(*book.template.rooms.values())
    for label, entry in book.template.objects.items():
        if shared := room_nouns & {*(entry.one or ()), *(entry.several or ())}:
            problem = f'"{min(shared)}" is a room\'s noun. Choose another.'
            raise TemplateFault(f"objects.{label}", problem)


def _check_words(book: Phrasebook) -> None:
    """Only a slot may name a side, since only slots are checked against the house."""
    sides = set(book.sides.values())
    if len(sides) < 2 or book.words.keys() & MEANINGFUL_SLOTS:
        raise TemplateFault("words", "left and right must differ, and no word takes a slot's name.")
    fillers = [
        ("left and right", sides),
        ("ordinals", book.ordinals),
        ("again", book.template.again),
        ("straight", (book.straight, book.forward)),
        *_weighted_tables(book),
    ]
    clauses = _clause_tables(book.template).items()
    for key, texts in ("joins", book.joins.weights), *fillers, *clauses:
        for text in texts:
            words = SLOT.sub("x", text.removesuffix(",") if key.startswith("say") else text)
            if normalised(words).replace(" ,", ",") != words or re.search(r"[^\w, ]|^$", words):
                raise TemplateFault(key, f'write "{text}" in lower-case words and commas alone.')
            if texts is not sides and not sides.isdisjoint(normalised(words).split()):
                raise TemplateFault(key, f'"{text}" names a side. Write {{way}} or {{side}}.')
    for key, texts in fillers:
        for text in texts:
            if grammar_of(book).join.search(f" {normalised(text)} "):
                raise TemplateFault(key, f'"{text}" holds a join. Reword it.')


def _check_any_walk_can_be_worded(book: Phrasebook) -> None:
    if PLAIN_TURN not in book.turns:
        raise TemplateFault("turn", "give one with degrees = [30, 150] and {way}, for plain turns.")
    needed = [Claim("ahead"), Claim("up"), Claim("down"), Claim(HERE, stops=True)]
    needed += [Claim(TURN, turn=turn) for turn in book.turns]
    for claim in needed:
        if not book.phrases_for(claim, "").total:
            raise TemplateFault(_key_of(claim), "it needs a phrase that names no landmark.")
    for half_degrees in range(round(2 * PLAIN_TURN.high) + 1, 361):
        if not any(turn.fits(half_degrees / 2) for turn in book.turns):
            raise TemplateFault("turn", f"none fits {half_degrees / 2}°. Widen one.")


def _key_of(claim: Claim) -> str:
    return f"{'stop' if claim.stops else 'say'}.{claim.act}"


def _check_reads_back(book: Phrasebook, form: Form, phrase: str) -> None:
    claim = _example_of(book, form)
    key, act = _key_of(claim), claim.act
    is_between_two_kinds = act == "between" and claim.name and claim.name not in book.plurals
    if bool(claim.other) != bool(act == "with" or is_between_two_kinds):
        raise TemplateFault(
            key, f'"{phrase}": with, and between two kinds of thing, have {{other}}.'
        )
    if claim.side and act not in ("pass", "by"):
        raise TemplateFault(key, f'"{phrase}": only pass and by have a {{side}}. Write {{way}}.')
    if act in GAITS and form.slots not in ([{"turn"}, {"way"}] if act == "spot" else [set()]):
        raise TemplateFault(key, f'"{phrase}": spot has a {{turn}}, and no gait says more.')
    can_be_counted = book.ordinals and bool(claim.turn) != (act in CLIMBS)
    if (claim.stops and claim.turn) or (claim.nth and not can_be_counted):
        raise TemplateFault(
            key, f'"{phrase}": a stop has no turn, and {{nth}} needs a turn or stairs. Reword it.'
        )
    for draw in 0.0, 0.99:  # The first word of each slot, and one of the last.
        said = book.fill(phrase, claim, repeat(draw).__next__).format(claim.name, claim.other)
        try:
            if grammar_of(book).parse(f"{said.removesuffix(',')}.").claims == (claim,):
                continue
            fault = "it reads as another"
        except Unreadable as error:
            fault = str(error)
        raise TemplateFault(key, f'"{said}" does not read back: {fault}. Reword it.')


def _example_of(book: Phrasebook, form: Form) -> Claim:
    """Return a claim of this form, with made-up nouns."""
    slots = form.slots
    name = "qq" if slots & NOUN_SLOTS else ""
    turn = PLAIN_TURN if "way" in slots else None
    return Claim(
        form.act,
        name=next(iter(book.plurals), name) if "objects" in slots else name,
        side=int("side" in slots or "flank" in slots),
        nth=int("nth" in slots),
        turn=next(iter(book.turns)) if "turn" in slots else turn,
        stops=form.stops,
        straight="straight" in slots,
        other="zz" if "other" in slots else "",
    )
