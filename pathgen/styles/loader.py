"""Finding a style, by its name or in a user's template. docs/templates.md is the reference."""

import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import msgspec

from pathgen.errors import PathgenError
from pathgen.files import StrPath, read_text, reading
from pathgen.overwrites import protect
from pathgen.registry import STYLES, TEMPLATES
from pathgen.styles.style import Style, TemplateFault

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

DEFAULT_STYLE = "paper"
MAX_TEMPLATE_CHARACTERS = 1_000_000
# A template's `kind` names the folder here whose `style.py` has its `from_template`.
KINDS = "metric", "natural"
LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*")


def load_style(style: StrPath) -> Style:
    if style in STYLES:
        return _built_in(str(style))
    if not Path(style).exists():
        raise PathgenError(
            f"There is no style {style}. Choose from {', '.join(STYLES)}, "
            "or give the path of a TOML template."
        )
    protect(style)
    with reading(style) as stream:
        source = stream.read(MAX_TEMPLATE_CHARACTERS + 1)
    if len(source) > MAX_TEMPLATE_CHARACTERS:
        raise PathgenError(
            f"{style} has over {MAX_TEMPLATE_CHARACTERS:,} characters, the limit for a template. "
            "Check that it is the right file."
        )
    return style_from_toml(source, str(style))


@cache
def _built_in(name: str) -> Style:
    return style_from_toml(read_text(TEMPLATES / f"{name}.toml"), name)


@cache
def style_from_toml(source: str, name: str) -> Style:
    try:
        template = tomllib.loads(source)
        kind = template.pop("kind", "metric")
        if kind not in KINDS:
            raise TemplateFault("kind", f"choose from {', '.join(KINDS)}.")
        replaces = msgspec.convert(template.pop("replaces", []), list[str])
        language = template.pop("language", None)
        if language is not None and not LANGUAGE_TAG.fullmatch(msgspec.convert(language, str)):
            raise TemplateFault("language", 'give a tag such as "en-US" or "zh-CN".')
        style = import_module(f"pathgen.styles.{kind}.style").from_template(template, name, source)
        style.replaces, style.language = replaces, language
        return style
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PathgenError(f"{name} is not valid TOML: {error}. Correct that line.") from None
    except msgspec.ValidationError as error:
        page = "natural" if kind == "natural" else "templates"
        raise PathgenError(f"{name}: {error}. docs/{page}.md lists the keys and values.") from None
    except TemplateFault as fault:
        raise PathgenError(f"{name}, {fault}") from None
