"""The look that all pictures share, and making and saving figures without pyplot's global state."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pathgen.errors import PathgenError, require
from pathgen.files import StrPath, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Colours that the colour-blind tell apart. Numbers and dashes repeat what they say.
# Okabe and Ito's, without the yellow, which is unreadable as text.
LEGS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
# Black, then dark ones of Paul Tol's.
AGENTS = ("#000000", "#882255", "#332288", "#999933")
INK = "#222222"
GRAPH = "#9A9A9A"
ROOM_NAME, THING, TREADS = "#666666", "#7A4510", "#8A8F99"
ELSEWHERE = 0.35  # The opacity of the route on other floors.

# With no dates, the same figure is the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LOOK: Any = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.solid_capstyle": "round",
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "svg.hashsalt": "pathgen",
}


def format_of(out: StrPath) -> str:
    require("matplotlib", "plot")
    ending = Path(out).suffix.lower().removeprefix(".")
    if ending not in _METADATA:
        raise PathgenError(f"Cannot draw into {out}. End its name in .png, .svg or .pdf.")
    return ending


@contextmanager
def drawing(width: float, height: float, out: StrPath | None, **options: Any) -> Iterator["Figure"]:
    """A figure of this many inches, saved to `out` when the block ends."""
    require("matplotlib", "plot")
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_LOOK):
        figure = Figure((width, height), **options)
        # A notebook shows a figure by itself only once pyplot has been used.
        figure._repr_png_ = lambda: _image(figure, "png", dpi=110)  # type: ignore[attr-defined]
        yield figure
        if out is not None:
            image = _image(figure, format_of(out), dpi=200)
            with writing(out) as stream:
                stream.write(image)


def _image(figure: "Figure", form: str, dpi: int) -> bytes:
    stream = io.BytesIO()
    with warnings.catch_warnings():
        # matplotlib would draw an empty box for the letter.
        warnings.filterwarnings("error", "Glyph .* missing from")
        try:
            figure.savefig(stream, format=form, dpi=dpi, metadata=_METADATA[form], facecolor="w")
        except UserWarning as missing:
            raise PathgenError(
                f"The figure's text cannot be drawn: {missing} In a matplotlibrc, set font.family "
                "to a font that has it. `pathgen view` shows any script."
            ) from None
    return stream.getvalue()


def plain(text: object, limit: int = 2000) -> str:
    """On one line, and without control characters, which an SVG file cannot hold."""
    line = " ".join("".join(char if char.isprintable() else " " for char in str(text)).split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def legend(figure: "Figure", handles: list[Any], labels: list[str], **options: Any) -> None:
    made = figure.legend(handles, ["?"] * len(labels), fontsize=8, **options)
    # Set afterwards, since matplotlib hides a label that starts with an underscore.
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)
