"""A Phrasebook from a TOML template. docs/natural.md is the reference."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import repeat
from typing import Annotated, Any, Literal

import msgspec

from pathgen.files import read_text
from pathgen.labels import plain_label
from pathgen.registry import STYLES, TEMPLATES
from pathgen.styles.loader import tomllib
from pathgen.styles.natural.claims import (
    AGAIN,
    CLIMBS,
    HERE,
    MOVES,
    OBJECT,
    PLACES,
    SEVERAL,
    TURN,
    Claim,
)
from pathgen.styles.natural.parse import grammar, parse, plain
from pathgen.styles.natural.phrasebook import (
    MEANINGFUL_SLOTS,
    NOUN_SLOTS,
    SIDE_SLOTS,
    SLOT,
    WAY_DEGREES,
    Form,
    Options,
    Phrasebook,
)
from pathgen.styles.natural.speak import filled
from pathgen.styles.style import TemplateFault, Turn, Unreadable

SLIGHTEST_DEGREES = 15
Text = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
Weights = Annotated[dict[Text, Weight], msgspec.Meta(min_length=1, max_length=100)]


class _Turn(msgspec.Struct, forbid_unknown_fields=True):
    degrees: tuple[float, float]
    say: Weights
    spoken: tuple[float, float] | None = None
    odds: Weight | None = None


class _Object(msgspec.Struct, forbid_unknown_fields=True):
    salience: Weight = 1
    wall: bool = False
    one: Weights | None = None
    several: Weights | None = None


class _Template(msgspec.Struct, forbid_unknown_fields=True):
    left: Text
    right: Text
    ordinals: tuple[Text, ...]
    joins: Weights
    straight: Text
    turn: Annotated[list[_Turn], msgspec.Meta(max_length=20)]
    say: dict[str, Weights]
    stop: dict[str, Weights]
    forward: str = ""
    leaves_out: str = ""
    # Templates of 0.2.0 have these two, for phrases that are only read.
    then: str = "."
    again: dict[Text, Weight] = {}
    words: dict[str, Weights] = {}
    rooms: dict[str, Weights] = {}
    objects: dict[str, _Object] = {}
    odds: dict[str, dict[str, Any]] = {}
    prefers: dict[str, tuple[str, ...]] = {}
    format: Literal[1] = 1
    unique: bool = False
    complete: bool = False


def phrasebook(keys: dict[str, Any], name: str) -> Phrasebook:
    """Raises TemplateFault unless all that it can say reads back as meant."""
    template = msgspec.convert(keys, _Template)
    phrases: dict[Form, dict[str, float]] = defaultdict(dict)
    for table, acts in ("say", {*MOVES, *PLACES, TURN, AGAIN}), ("stop", {*PLACES, HERE}):
        for act, texts in getattr(template, table).items():
            if act not in acts:
                raise TemplateFault(f"{table}.{act}", f"choose from {', '.join(sorted(acts))}.")
            for text, weight in texts.items():
                slots = _slots(f"{table}.{act}", text, MEANINGFUL_SLOTS | template.words.keys())
                meant = (
                    "straight" if own == "forward" else own for own in slots & MEANINGFUL_SLOTS
                )
                phrases[Form(act, table == "stop", frozenset(meant))][text] = weight
    if template.leaves_out and template.leaves_out not in template.words:
        raise TemplateFault("leaves_out", "give the name of one of the [words].")
    book = Phrasebook(
        name,
        {-1: template.left, 1: template.right},
        template.ordinals,
        _options("joins", template.joins),
        template.straight,
        template.forward or template.straight,
        template.leaves_out,
        template.then,
        Options(template.again.items()),
        {key: _options(f"words.{key}", weights) for key, weights in template.words.items()},
        dict(_turns(template)),
        {
            turn: (*(own.spoken or own.degrees), _usual(turn) if own.odds is None else own.odds)
            for (turn, _), own in zip(_turns(template), template.turn, strict=True)
        },
        _nouns(template),
        {plain_label(label): own.salience for label, own in template.objects.items()},
        frozenset(plain_label(label) for label, own in template.objects.items() if own.wall),
        template.odds if name == "natural" else _odds(template.odds),
        template.prefers,
        {form: Options(weights.items()) for form, weights in phrases.items()},
        template.unique,
        template.complete,
    )
    if name in STYLES:  # The tests check these, and checking takes longer than wording 10,000.
        return book
    _check_words(template, book)
    _check_needs(book)
    for form, texts in phrases.items():
        for text in texts:
            _check_reads_back(book, form, text)
    return book


def _options(key: str, weights: dict[str, float]) -> Options[str]:
    if not any(weights.values()):
        raise TemplateFault(key, "give one of them a weight above 0.")
    return Options(weights.items())


def _nouns(template: _Template) -> dict[str, Options[str]]:
    """Keys are spelt as labels are, so two spellings of one label share their nouns."""
    nouns: dict[str, dict[str, float]] = defaultdict(dict)
    for key, weights in template.rooms.items():
        nouns[plain_label(key) or key] |= weights
    found = {kind: _options(f"rooms.{kind}", weights) for kind, weights in nouns.items()}
    for key, own in template.objects.items():
        label = plain_label(key)
        found[OBJECT + label] = _options(f"objects.{key}", own.one or {label: 1})
        for noun in {*(own.one or ()), *(own.several or ())} & set().union(*nouns.values()):
            raise TemplateFault(f"objects.{key}", f'"{noun}" is a room\'s noun. Choose another.')
        if own.several:
            found[SEVERAL + label] = _options(f"objects.{key}", own.several)
    return found


def _usual(turn: Turn) -> float:
    """The odds of a turn that gives none: plain turns are commoner, but for turning around."""
    return 4.0 if not turn.side else 1.0 if turn[1:] == WAY_DEGREES else 0.3


def _odds(own: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """Those that a template leaves out are the built-in one's."""
    usual = tomllib.loads(read_text(TEMPLATES / "natural.toml"))["odds"]
    for table, odds in own.items():
        if table not in usual:
            raise TemplateFault(f"odds.{table}", f"choose from {', '.join(usual)}.")
        for key in odds.keys() - usual[table].keys():
            raise TemplateFault(f"odds.{table}.{key}", f"choose from {', '.join(usual[table])}.")
        for key, value in odds.items():
            if not (isinstance(value, int | float) and 0 <= value <= 1e6):
                raise TemplateFault(f"odds.{table}.{key}", "give a number from 0 to a million.")
    return {table: odds | own.get(table, {}) for table, odds in usual.items()}


def _slots(key: str, text: str, known: set[str]) -> frozenset[str]:
    slots = SLOT.findall(text)
    for slot in slots:
        if slot not in known:
            raise TemplateFault(
                key, f'"{text}" has {{{slot}}}. Choose from {", ".join(sorted(known))}.'
            )
    for group in NOUN_SLOTS, SIDE_SLOTS, {"nth"}, {"other"}:
        if sum(slot in group for slot in slots) > 1:
            raise TemplateFault(
                key, f'"{text}" may have one of {", ".join(sorted(group))}. Split it.'
            )
    return frozenset(slots)


def _turns(template: _Template) -> Iterator[tuple[Turn, Options[str]]]:
    if not all(_slots("again", text, {"way"}) for text in template.again):
        raise TemplateFault("again", "give {way} in all phrases.")
    for at, turn in enumerate(template.turn):
        key = f"turn[{at}]"
        sided = {bool(_slots(key, text, {"way"})) for text in turn.say}
        if len(sided) > 1 or not SLIGHTEST_DEGREES <= turn.degrees[0] < turn.degrees[1] <= 180:
            raise TemplateFault(
                key, "give degrees from 15 to 180, and {way} in all phrases or none."
            )
        if (
            turn.spoken
            and not turn.degrees[0] <= turn.spoken[0] <= turn.spoken[1] <= turn.degrees[1]
        ):
            raise TemplateFault(key, "give `spoken` degrees that lie within its `degrees`.")
        yield Turn(int(sided.pop()), *turn.degrees), _options(key, turn.say)


def _check_words(template: _Template, book: Phrasebook) -> None:
    """Only a slot may name a side, since only slots are checked against the house."""
    sides = {template.left, template.right}
    if len(sides) < 2 or template.words.keys() & MEANINGFUL_SLOTS:
        raise TemplateFault("words", "left and right must differ, and no word takes a slot's name.")
    tables = {"joins": template.joins, "ordinals": template.ordinals, "left and right": sides}
    tables |= {
        "again": template.again,
        "straight": {book.straight, book.forward},
        "joins (then)": {template.then} - {"."},
    }
    tables |= {f"turn[{at}]": turn.say for at, turn in enumerate(template.turn)}
    for table in "words", "rooms", "say", "stop":
        tables |= {f"{table}.{key}": weights for key, weights in getattr(template, table).items()}
    for key, own in template.objects.items():
        tables[f"objects.{key}"] = (own.one or {plain_label(key): 1}) | (own.several or {})
    for key, texts in tables.items():
        for text in texts:
            words = SLOT.sub("x", text.removesuffix(",") if key.startswith("say") else text)
            if plain(words).replace(" ,", ",") != words or not re.fullmatch(r"[\w, ]+", words):
                raise TemplateFault(key, f'write "{text}" in lower-case words and commas alone.')
            if texts is not sides and not sides.isdisjoint(plain(words).split()):
                raise TemplateFault(key, f'"{text}" names a side. Write {{way}} or {{side}}.')
            inner = not key.startswith(("say", "stop", "joins"))
            if inner and grammar(book).join.search(f" {plain(words)} "):
                raise TemplateFault(key, f'"{text}" holds a join. Reword it.')
    said = [text for turn in template.turn for text in turn.say]
    said += [*template.again, *template.ordinals]
    for text in said:
        if said.count(text) > 1:
            raise TemplateFault("turn", f'"{text}" has two meanings. Reword one.')


def _check_needs(book: Phrasebook) -> None:
    """Any walk at all can be worded with these."""
    side = Turn(1, *WAY_DEGREES)
    if side not in book.turns:
        raise TemplateFault("turn", "give one with degrees = [30, 150] and {way}, for plain turns.")
    needed = [Claim("ahead"), Claim("up"), Claim("down"), Claim(HERE, stops=True)]
    needed += [Claim(TURN, turn=turn) for turn in book.turns]
    for claim in needed:
        if not book.phrases_for(claim, "").total:
            table = "stop" if claim.stops else "say"
            raise TemplateFault(f"{table}.{claim.act}", "it needs a phrase that names no landmark.")
    for degrees in range(round(WAY_DEGREES[1]) * 2 + 1, 361):
        if not any(
            turn.fits(degrees / 2) and (not turn.side or degrees < 360) for turn in book.turns
        ):
            raise TemplateFault("turn", f"none fits {degrees / 2}°. Widen one.")


def _check_reads_back(book: Phrasebook, form: Form, text: str) -> None:
    key = f"{'stop' if form.stops else 'say'}.{form.act}"
    turns = (
        [*book.turns]
        if "turn" in form.slots
        else [Turn(1, *WAY_DEGREES) if "way" in form.slots else None]
    )
    act, name = form.act, "qq" if form.slots & NOUN_SLOTS else ""
    name = next(iter(book.plurals), name) if "objects" in form.slots else name
    if ("other" in form.slots) != (act == "with" or (act == "between" and name == "qq")):
        raise TemplateFault(key, f'"{text}": with, and between two kinds of thing, have {{other}}.')
    if form.slots & {"side", "flank"} and form.act not in ("pass", "by"):
        raise TemplateFault(key, f'"{text}": only pass and by have a {{side}}. Write {{way}}.')
    is_counted = bool(turns[0]) != (act in CLIMBS)
    if (form.stops and turns[0]) or ("nth" in form.slots and not (is_counted and book.ordinals)):
        raise TemplateFault(
            key, f'"{text}": a stop has no turn, and {{nth}} needs a turn or stairs. Reword it.'
        )
    claim = Claim(
        act,
        name,
        int(bool(form.slots & {"side", "flank"})),
        int("nth" in form.slots),
        turns[0],
        form.stops,
        "straight" in form.slots,
        "zz" * ("other" in form.slots),
    )
    for draw in 0.0, 0.99:
        said = filled(book, text, claim, repeat(draw).__next__).format(name, claim.other)
        try:
            fault = (
                ""
                if parse(f"{said.removesuffix(',')}.", book).route == (claim,)
                else "it reads as another"
            )
        except Unreadable as error:
            fault = str(error)
        if fault:
            raise TemplateFault(key, f'"{said}" does not read back: {fault}. Reword it.')
