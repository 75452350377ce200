"""Reading a template of clauses, and checking that it has words for any turn and move."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from pathgen.routes.moves import Numbers
from pathgen.styles.metric.legs import Way
from pathgen.styles.metric.prose.places import AFTER_A_MOVE, AT_A_HALT
from pathgen.styles.metric.prose.wordings import PLURAL, SIDES, SLOT, Pool, expanded
from pathgen.styles.metric.template import MAX_PHRASES, Step, Text, Texts
from pathgen.styles.style import TemplateFault

ORDER = "order"  # The form that every motion must have.
TURN = Way.SPOT
Weight = Annotated[float, msgspec.Meta(gt=0, le=1e6)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Steps = Annotated[list[Step], msgspec.Meta(min_length=1, max_length=10)]
_SOME = msgspec.Meta(min_length=1, max_length=MAX_PHRASES)


class Unit(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """How one text writes its numbers: lengths in this unit of so many `meters`, to this `step`."""

    name: Text
    meters: Annotated[float, msgspec.Meta(ge=0.001, le=1000)] = 1.0
    step: Step = 0.01
    spelled: bool = False
    weight: Weight = 1.0

    def count(self, metres: float) -> float:
        return round(round(metres / self.meters / self.step) * self.step, 6)

    def metres(self, count: float, steps: Sequence[float]) -> float:
        """Return the roundest length that is written so: 9.8 feet are 3 m."""
        literal = round(count * self.meters, 6)
        near = (round(round(literal / step) * step, 6) for step in steps)
        return next((metres for metres in near if self.count(metres) == count), literal)


class _Clause(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    say: Texts
    form: str = ORDER
    after: Literal["any", "another", "same", "no half turn"] = "any"
    weight: Weight = 1.0


class _Turn(_Clause):
    degrees: Annotated[float, msgspec.Meta(gt=0, le=3600)] | None = None


class _Move(_Clause):
    way: Literal["level", "up", "down", "back", "rise", "sink"] = "level"


class _Flow(msgspec.Struct, forbid_unknown_fields=True):
    first: Texts
    after_turn: Texts
    after_move: Texts
    stop: Texts
    last: tuple[Text, ...] = ()
    weight: Weight = 1.0


class _Numbers(msgspec.Struct, forbid_unknown_fields=True):
    degrees: Steps
    meters: Steps
    in_two_parts: Share = 0.0


class _Places(msgspec.Struct, forbid_unknown_fields=True):
    say: tuple[Text, ...] = ()
    share: Share = 0.0
    rooms: tuple[Text, ...] = ()
    things: tuple[Text, ...] = ()


class _Template(msgspec.Struct, forbid_unknown_fields=True):
    numbers: _Numbers
    unit: Annotated[list[Unit], _SOME]
    flow: Annotated[list[_Flow], _SOME]
    turn: Annotated[list[_Turn], _SOME]
    move: Annotated[list[_Move], _SOME]
    words: dict[str, Texts] = {}
    places: _Places = msgspec.field(default_factory=_Places)
    format: Literal[1] = 1


class Wording(NamedTuple):
    """One way to say a turn or a move. A turn's `degrees` are None if it has {n}."""

    key: str
    text: str
    after: str
    degrees: float | None
    has_side: bool


class Link(NamedTuple):
    """Words between clauses. They may name a `place`, and call for a clause of some `form`."""

    text: str
    form: str
    place: str | None


class Flow(NamedTuple):
    """How the clauses of one text are joined. `last` leads to the last leg."""

    first: Pool[Link]
    after_turn: Pool[Link]
    after_move: Pool[Link]
    last: Pool[Link]
    stop: Pool[Link]


@dataclass(eq=False)
class Prose:
    """The wordings of the style `name`. `clauses` are by their Way and form."""

    name: str
    numbers: Numbers
    in_two_parts: float
    units: Pool[Unit]
    flows: Pool[Flow]
    clauses: dict[tuple[int, str], Pool[Wording]]
    places: Pool[Link]
    place_share: float
    rooms: frozenset[str]
    things: frozenset[str]


def prose_of(keys: dict[str, Any], name: str) -> Prose:
    """Raises TemplateFault, or msgspec's ValidationError, at the first fault."""
    template = msgspec.convert(keys, _Template)
    words, numbers, places = template.words, template.numbers, template.places
    weighted: dict[tuple[int, str], list[tuple[Wording, float]]] = defaultdict(list)
    for kind, entries in ("turn", template.turn), ("move", template.move):
        for index, entry in enumerate(entries):
            way = Way[entry.way.upper()] if isinstance(entry, _Move) else TURN
            weighted[way, entry.form] += _wordings(f"{kind}[{index}]", entry, words)
    clauses = {key: Pool(wordings) for key, wordings in weighted.items()}
    _check_coverage(clauses, template)
    forms = {form for _, form in clauses}

    def links(key: str, patterns: Sequence[str], *slots: str, leads: bool = True) -> Pool[Link]:
        each = expanded(key, patterns, words).items()
        pool = Pool(
            (_link(key, text, forms if leads else (), slots), share) for text, share in each
        )
        plain = [one.text for one in pool.items if not one.place and one.form == ORDER * leads]
        if key.startswith("flow") and patterns and all(text[:1] == " " for text in plain):
            need = f", and ends in {{{ORDER}}}" * leads
            raise TemplateFault(key, f"add a text that begins with no space, names no place{need}.")
        return pool

    flows = [
        Flow(
            links(f"flow[{at}].first", flow.first, *AT_A_HALT),
            links(f"flow[{at}].after_turn", flow.after_turn),
            links(f"flow[{at}].after_move", flow.after_move),
            links(f"flow[{at}].last", flow.last),
            links(f"flow[{at}].stop", flow.stop, *AT_A_HALT, leads=False),
        )
        for at, flow in enumerate(template.flow)
    ]
    return Prose(
        name,
        Numbers(sorted(numbers.degrees, reverse=True), sorted(numbers.meters, reverse=True)),
        numbers.in_two_parts,
        Pool((unit, unit.weight) for unit in template.unit),
        Pool(zip(flows, (flow.weight for flow in template.flow), strict=True)),
        clauses,
        links("places.say", places.say, *AT_A_HALT, *AFTER_A_MOVE, leads=False),
        places.share,
        frozenset(map(str.lower, places.rooms)),
        frozenset(map(str.lower, places.things)),
    )


def _wordings(key: str, entry: _Clause, words: dict[str, Any]) -> Iterator[tuple[Wording, float]]:
    degrees = entry.degrees if isinstance(entry, _Turn) else None
    needs = [["n", "unit"], ["n", "units"]] if isinstance(entry, _Move) else [["n"] * (not degrees)]
    for text, share in expanded(f"{key}.say", entry.say, words).items():
        slots, sides = _slots(f"{key}.say", text), len(SIDES.findall(text))
        if sorted(slot for slot in slots if slot != "a") not in needs:
            need = (
                " and ".join(f"{{{slot}}}" for slot in needs[-1]) or "no {n}, as it has `degrees`"
            )
            raise TemplateFault(f"{key}.say", f'"{text}" must hold {need}, and no other slot.')
        if sides != isinstance(entry, _Turn) and (sides or degrees != 180):
            raise TemplateFault(
                f"{key}.say",
                f'"{text}" has {sides} sides. A turn has one, as <left|right>, and a move has '
                "none. Only a turn with `degrees = 180` may go without.",
            )
        yield Wording(key, text, entry.after, degrees, bool(sides)), share * entry.weight


def _link(key: str, text: str, forms: Collection[str], allowed: Sequence[str]) -> Link:
    slots, form = [slot for slot in _slots(key, text) if slot != "i"], ""
    if forms:
        form = slots.pop() if slots else ""
        if form not in forms or not text.endswith(f"{{{form}}}"):
            named = ", ".join(f"{{{form}}}" for form in sorted(forms))
            raise TemplateFault(key, f'"{text}" must end in the form of its clause: {named}.')
    if len(slots) > 1 or not {*slots} <= {*allowed} or re.search(r"[<\[]", text):
        named = ", ".join(f"{{{slot}}}" for slot in allowed) or "none here"
        raise TemplateFault(key, f'"{text}" may hold no side or plural, and one place: {named}.')
    return Link(text.removesuffix(f"{{{form}}}"), form, slots[0] if slots else None)


def _slots(key: str, text: str) -> list[str]:
    rest = SLOT.sub("", PLURAL.sub("", SIDES.sub("", text)))
    if not text.strip() or len(f"{text}.".splitlines()) > 1 or re.search(r"[{}<>\[\]|]", rest):
        raise TemplateFault(key, f"{text!r} is empty, or has a line break or a stray bracket.")
    return SLOT.findall(text)


def _check_coverage(clauses: dict[tuple[int, str], Pool[Wording]], template: _Template) -> None:
    """The other ways to move are missed only when a route needs them."""
    for way in {TURN, Way.LEVEL, *(way for way, _ in clauses)}:
        pool = clauses.get((way, ORDER), Pool([]))
        sizes = {(one.degrees, one.has_side) for one in pool.items if one.after == "any"}
        if not sizes >= ({(None, True), (180, False)} if way == TURN else {(None, False)}):
            what = "any turn, and for 180 degrees with no side" if way == TURN else Way(way).name
            raise TemplateFault(
                "turn" if way == TURN else "move",
                f"add a table with no `form` or `after` for {what.lower()}.",
            )
    finest = min(template.numbers.meters)
    if not any(
        unit.meters == 1 and round(finest / unit.step, 6) % 1 == 0 for unit in template.unit
    ):
        raise TemplateFault("unit", f"add one of `meters = 1`, whose `step` can say {finest:g}.")
