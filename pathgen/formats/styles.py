"""Finding a style's template file."""

from functools import cache
from pathlib import Path

import pathgen
from pathgen.errors import PathgenError
from pathgen.files import read_text
from pathgen.language.style import Style
from pathgen.language.template import style_from_toml

_PACKAGE = Path(pathgen.__file__).parent
# Inside the package once installed, and beside it in a checkout.
TEMPLATES = (_PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent) / "templates"


def built_in_styles() -> list[str]:
    return sorted(path.stem for path in TEMPLATES.glob("*.toml"))


@cache
def load_style(name: str) -> Style:
    if name not in built_in_styles():
        raise PathgenError(f"There is no style {name}. Choose from {', '.join(built_in_styles())}.")
    return style_from_toml(read_text(TEMPLATES / f"{name}.toml"), name)
