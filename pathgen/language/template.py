"""A style from the text of a TOML template. docs/templates.md is the reference."""

import math
import sys
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec

from pathgen.errors import PathgenError
from pathgen.language.natural.phrasebook import Phrasebook
from pathgen.language.route import Move, Side, Turn
from pathgen.language.soundness import check_style
from pathgen.language.style import Phrase, Style, TemplateFault, sentence
from pathgen.world.geometry import Slope

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

AnyStyle = Style | Phrasebook
MAX_PHRASES = 50
Text = Annotated[str, msgspec.Meta(max_length=200)]
Texts = Annotated[tuple[Text, ...], msgspec.Meta(min_length=1, max_length=1000)]


class _Sentences(msgspec.Struct, forbid_unknown_fields=True):
    move: Texts
    turn_and_move: Texts
    stop: Texts


class _Phrase(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    say: Texts
    say_one: tuple[Text, ...] = ()
    step: Annotated[float, msgspec.Meta(ge=0.01, le=1000)] | None = None
    detail: Annotated[int, msgspec.Meta(ge=0)] = 0


class _Turn(_Phrase, kw_only=True):
    side: Literal["left", "right", "either"]
    degrees: tuple[float, float]

    @property
    def covers(self) -> Turn:
        low, high = self.degrees
        from_zero = self.side == "either" and low == 0  # Dead ahead is in that range too.
        return Turn(int(Side[self.side.upper()]), -math.inf if from_zero else low, high)


class _Move(_Phrase, kw_only=True):
    slope: Literal["level", "up", "down"]
    meters: tuple[float, float] = (0.0, math.inf)

    @property
    def covers(self) -> Move:
        return Move(int(Slope[self.slope.upper()]), *self.meters)


class _Template(msgspec.Struct, forbid_unknown_fields=True):
    sentences: _Sentences
    turn: Annotated[list[_Turn], msgspec.Meta(max_length=MAX_PHRASES)]
    move: Annotated[list[_Move], msgspec.Meta(max_length=MAX_PHRASES)]
    veer: Annotated[list[_Turn], msgspec.Meta(max_length=MAX_PHRASES)] = []
    format: Literal[1] = 1
    decimal_mark: Literal[".", ","] = "."
    unique: bool = False


def style_from_toml(source: str, name: str) -> AnyStyle:
    try:
        table = tomllib.loads(source)
        if "kind" in table:
            from pathgen.language.natural.template import NaturalTemplate, phrasebook

            return phrasebook(msgspec.convert(table, NaturalTemplate), name, source)
        return _style(msgspec.convert(table, _Template), name, source)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PathgenError(f"{name} is not valid TOML: {error}. Correct that line.") from None
    except msgspec.ValidationError as error:
        raise PathgenError(
            f"{name}: {error}. docs/templates.md lists the keys and values."
        ) from None
    except TemplateFault as fault:
        raise PathgenError(f"{name}, {fault}") from None


def _style(template: _Template, name: str, source: str) -> Style:
    def phrases(table: str, entries: Sequence[Any]) -> tuple[Phrase, ...]:
        mark = template.decimal_mark
        return tuple(
            Phrase(f"{table}[{index}]", it.covers, it.say, it.say_one, it.step, it.detail, mark)
            for index, it in enumerate(entries)
        )

    style = Style(
        name,
        source,
        template.sentences.move,
        template.sentences.turn_and_move,
        tuple(dict.fromkeys(map(sentence, template.sentences.stop))),
        phrases("turn", template.turn),
        phrases("move", template.move),
        phrases("veer", template.veer),
        template.unique,
    )
    check_style(style)
    return style
