"""Reading a metric template, and checking that it can word every walk in one way only."""

import math
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec

from pathgen.styles.metric.grammar import grammar
from pathgen.styles.metric.legs import Move, Way
from pathgen.styles.metric.phrases import STANDING, Phrase, PhraseTable
from pathgen.styles.style import Side, TemplateFault, Turn, tokens_of
from pathgen.text.words import capitalised
from pathgen.world.geometry import TURN_DEGREES

MAX_PHRASES, MAX_METRES = 50, 10_000
Text = Annotated[str, msgspec.Meta(max_length=200)]
Texts = Annotated[tuple[Text, ...], msgspec.Meta(min_length=1, max_length=1000)]
Step = Annotated[float, msgspec.Meta(ge=0.01, le=1000)]


class _Sentences(msgspec.Struct, forbid_unknown_fields=True):
    move: Texts
    turn_and_move: Texts
    stop: Texts
    last_turn: tuple[Text, ...] = ()


class _Phrase(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    say: Texts
    say_one: tuple[Text, ...] = ()
    step: Step | Annotated[list[Step], msgspec.Meta(max_length=10)] = []
    detail: Annotated[int, msgspec.Meta(ge=0)] = 0

    @property
    def steps(self) -> list[float]:
        return sorted(self.step) if isinstance(self.step, list) else [self.step]


class _Turn(_Phrase, kw_only=True):
    side: Literal["left", "right", "either"]
    degrees: tuple[float, float]

    @property
    def covers(self) -> Turn:
        low, high = self.degrees
        from_zero = self.side == "either" and low == 0  # Dead ahead is in that range too.
        return Turn(int(Side[self.side.upper()]), -math.inf if from_zero else low, high)


class _Move(_Phrase, kw_only=True):
    slope: Literal["level", "up", "down"] = "level"
    gait: Literal["back", "rise", "sink"] | None = None
    meters: tuple[float, float] = (0.0, math.inf)

    def __post_init__(self) -> None:
        if self.gait and self.slope != "level":
            raise ValueError("Only a move forwards takes stairs. Give `gait` or `slope`, not both")

    @property
    def covers(self) -> Move:
        return Move(int(Way[(self.gait or self.slope).upper()]), *self.meters)


class _Tables(msgspec.Struct, forbid_unknown_fields=True):
    turn: Annotated[list[_Turn], msgspec.Meta(max_length=MAX_PHRASES)]
    move: Annotated[list[_Move], msgspec.Meta(max_length=MAX_PHRASES)]


class _Template(_Tables):
    sentences: _Sentences
    veer: Annotated[list[_Turn], msgspec.Meta(max_length=MAX_PHRASES)] = []
    trajectory: _Tables | None = None
    format: Literal[1] = 1
    decimal_mark: Literal[".", ","] = "."
    unique: bool = False


def phrase_tables(keys: dict[str, Any], name: str) -> tuple[PhraseTable, PhraseTable | None]:
    """Return the phrases for graphs, and those for trajectories if the template has such.

    It raises TemplateFault, or msgspec's ValidationError, at the first fault.
    """
    template = msgspec.convert(keys, _Template)

    def phrases(kind: str, entries: Sequence[Any]) -> tuple[Phrase, ...]:
        return tuple(
            Phrase(
                f"{kind}[{index}]",
                entry.covers,
                entry.say,
                entry.say_one,
                min(entry.steps, default=None),
                entry.detail,
                template.decimal_mark,
                keeps_zeros=not kind.startswith("trajectory"),
                rounder=tuple(entry.steps[1:]),
            )
            for index, entry in enumerate(entries)
        )

    def table_of(tables: _Tables, veers: Sequence[_Turn], prefix: str = "") -> PhraseTable:
        sentences = template.sentences
        table = PhraseTable(
            name,
            sentences.move,
            sentences.turn_and_move,
            sentences.last_turn,
            tuple(dict.fromkeys(map(capitalised, sentences.stop))),
            phrases(f"{prefix}turn", tables.turn),
            phrases(f"{prefix}move", tables.move) + (STANDING,) * bool(sentences.last_turn),
            phrases("veer", veers),
            template.unique,
            prefix,
        )
        _check_table(table, 0 if prefix else TURN_DEGREES)
        return table

    table = table_of(template, template.veer)
    return table, table_of(template.trajectory, (), "trajectory.") if template.trajectory else None


def _check_table(table: PhraseTable, least_turn: float) -> None:
    _check_texts("sentences.move", table.move_frames, "{move}")
    _check_texts("sentences.turn_and_move", table.turn_frames, "{move}", "{turn}")
    _check_texts("sentences.last_turn", table.last_turn_frames, "{turn}")
    _check_texts("sentences.stop", table.stops)
    for phrase in table.phrases:
        if phrase is not STANDING:
            _check_phrase(phrase, least_turn, is_veer=phrase in table.veers)
    for side in Side.LEFT, Side.RIGHT:
        turns = [turn for turn in table.turns if turn.covers.side in (side, Side.EITHER)]
        _check_ranges("turn", f"{side.name.lower()} turns", turns, least_turn, 180, "degrees")
        veers = [veer for veer in table.veers if veer.covers.side in (side, Side.EITHER)]
        _check_ranges("veer", "veers", veers, 0, 0, "degrees")
    if not any(turn.covers.fits(-180.0) for turn in table.turns if turn.detail == 0):
        raise TemplateFault(
            "turn",
            'straight back is neither left nor right. Give the widest turns side = "either".',
        )
    for way in Way:
        moves = [move for move in table.moves if move.covers.slope == way]
        if moves or way <= Way.UP:  # The others are missed only when a route needs them.
            what = f'{"slope" if way <= Way.UP else "gait"} "{way.name.lower()}"'
            _check_ranges("move", what, moves, 0, math.inf, "meters")
    turn_of = {tuple(tokens_of(text)): turn.key for turn in table.turns for text in turn.say}
    for move in table.moves:
        for text in move.say:
            if turn := turn_of.get(tuple(tokens_of(text))):
                problem = f'"{text}" has two meanings, this and that of {turn}. Reword one.'
                raise TemplateFault(f"{move.key}.say", problem)
    grammar(table)


def _check_texts(key: str, texts: Iterable[str], *slots: str) -> None:
    for text in texts:
        if not text.strip() or len(f"{text}.".splitlines()) > 1:
            raise TemplateFault(key, f"{text!r} is empty or has a line break. Write one line.")
        if sorted(re.findall(r"\{[^{}]*\}|[{}]", text)) != list(slots):
            needs = f"{' and '.join(slots)} once, and no other braces" if slots else "no braces"
            hint = " {n} and `step` go together." if "say" in key else ""
            raise TemplateFault(key, f'"{text}" must hold {needs}.{hint}')


def _check_phrase(phrase: Phrase, least_turn: float, is_veer: bool) -> None:
    slots = ["{move}"] if is_veer else []
    _check_texts(f"{phrase.key}.say", phrase.say, *slots, *(["{n}"] if phrase.step else []))
    ones = (text.replace("{n}", "1", 1) for text in phrase.say_one)
    _check_texts(f"{phrase.key}.say_one", ones, *slots)
    if is_veer and not phrase.detail:
        raise TemplateFault(f"{phrase.key}.detail", "a veer is a detail. Give 1 or more.")
    if phrase.say_one and not phrase.step:
        raise TemplateFault(f"{phrase.key}.say_one", "it needs a `step`. Add one, or remove this.")
    if phrase.rounder and least_turn:
        raise TemplateFault(f"{phrase.key}.step", "a list is for [[trajectory.*]]. Give one step.")
    if any(round(step / (phrase.step or 1), 6) % 1 for step in phrase.rounder):
        raise TemplateFault(f"{phrase.key}.step", "give steps that are multiples of the finest.")
    _, low, high = phrase.covers
    if isinstance(phrase.covers, Turn):
        least = 0 if is_veer else least_turn
        most = 180 if least_turn else 360  # Only a log shows a turn the long way round.
        if not least <= (0 if low == -math.inf else low) < high <= most:
            raise TemplateFault(
                f"{phrase.key}.degrees", f"give [low, high], rising, within {least:g} to {most}."
            )
    elif not (0 <= low < high and low < MAX_METRES and not MAX_METRES < high < math.inf):
        raise TemplateFault(
            f"{phrase.key}.meters", f"give [low, high], rising, within 0 to {MAX_METRES} or inf."
        )


def _check_ranges(
    key: str, what: str, phrases: Sequence[Phrase], low: float, high: float, unit: str
) -> None:
    """Within a level of detail no ranges overlap, and those of detail 0 leave no gap."""
    ordered = sorted(phrases, key=lambda phrase: (phrase.detail, phrase.covers.low))
    for first, second in pairwise(ordered):
        if first.detail == second.detail and second.covers.low < first.covers.high:
            raise TemplateFault(
                f"{second.key}.{unit}",
                f"it overlaps {first.key}. Part the ranges, put both wordings in one `say`, or "
                "give the finer phrase a higher `detail`.",
            )
    plain = [phrase.covers for phrase in ordered if phrase.detail == 0]
    ends = [low, *(covered.high for covered in plain)]
    starts = [*(covered.low for covered in plain), high]
    for end, start in zip(ends, starts, strict=True):
        if end < start:
            raise TemplateFault(
                key, f"no phrase covers {what} from {end:g} to {start:g} {unit}. Add one."
            )
