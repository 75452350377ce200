"""The look that all pictures share, making and saving figures, and placing labels on a map."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from pathgen.errors import PathgenError, require
from pathgen.files import StrPath, writing
from pathgen.world.geometry import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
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

COVERED = 100  # The cost of hiding a label or a mark. That of hiding a dot of a line is 1.
LONGEST_LABEL = 40  # Characters.
# Twelve directions in which a label may lie from its spot, the best first.
_WAYS = np.exp(1j * np.pi / 6 * np.array([0, 6, 3, 9, 1, 5, 7, 11, 2, 4, 8, 10]))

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
def drawing(width: float, height: float, out: StrPath | None, **options: Any) -> Iterator[Figure]:
    """Yield a figure of this many inches, without pyplot's global state, and save it to `out`."""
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


def _image(figure: Figure, form: str, dpi: int) -> bytes:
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


def legend(figure: Figure, handles: list[Any], labels: list[str], **options: Any) -> None:
    made = figure.legend(handles, ["?"] * len(labels), fontsize=8, **options)
    # Set afterwards, since matplotlib hides a label that starts with an underscore.
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)


class Lettering:
    """Writes on a map, each label where it hides the least.

    Places are in metres and sizes in points, of which one is `point` metres.
    """

    def __init__(self, axes: Axes, bounds: Floats, point: float) -> None:
        self.axes, self.bounds, self.point = axes, bounds, point
        self._dots = np.empty((0, 2))
        self._boxes = np.empty((0, 4))  # Middles and half sizes.

    def avoid_line(self, points: Floats) -> None:
        counts = np.hypot(*np.diff(points, axis=0).T) // (3 * self.point) + 2
        each = zip(pairwise(points), counts.astype(int), strict=True)
        self._dots = np.vstack([self._dots, *(np.linspace(*ends, count) for ends, count in each)])

    def avoid_mark(self, spot: ArrayLike, radius: float) -> None:
        self._boxes = np.vstack([self._boxes, np.append(spot, [radius * self.point] * 2)])

    def around(self, spot: Floats, text: str, gaps: tuple[float, ...], size: float) -> Floats:
        """The places for a text at these distances from a spot."""
        half, ways = self._half(text, size), np.c_[_WAYS.real, _WAYS.imag]
        edge = ways / (abs(ways) / half).max(axis=1, keepdims=True)
        return np.vstack([spot + edge + ways * gap * self.point for gap in gaps])

    def beside(self, spot: Floats, text: str, gaps: tuple[float, ...], **look: Any) -> bool:
        """Write near a spot if there is room, and return whether there was."""
        places = self.around(spot, text, gaps, look["size"])
        return self.at(places, text, needed=False, **look) is not None

    def call_out(self, spot: Floats, text: str, here: bool, **look: Any) -> None:
        """Write on a line from a spot. It is dotted if the spot is not on the floor `here`."""
        places = self.around(spot, text, (10, 18, 30, 45), look["size"])
        line = np.array([spot, self.at(places, text, **look)])
        pin: dict[str, Any] = {"marker": "o", "ms": 3, "markevery": [0]}
        pin |= {} if here else {"ls": ":", "mfc": "white"}
        self.axes.plot(*line.T, color=look["color"], lw=0.7, zorder=6.5, **pin)
        self.avoid_line(line)

    def at(self, spots: ArrayLike, text: str, needed: bool = True, **look: Any) -> Floats | None:
        """Write on the clearest of these spots, and return it. Earlier ones are preferred."""
        spots, half = np.array(spots), self._half(text, look["size"])
        dots = (abs(spots[:, None] - self._dots) < half + 1.5 * self.point).all(axis=2).sum(axis=1)
        boxes = (abs(spots[:, None] - self._boxes[:, :2]) < half + self._boxes[:, 2:]).all(axis=2)
        outside = ((spots - half < self.bounds[0]) | (spots + half > self.bounds[1])).any(axis=1)
        costs = dots + COVERED * (boxes.sum(axis=1) + 3 * outside) + 0.1 * np.arange(len(spots))
        if costs.min() >= COVERED and not needed:
            return None
        spot = spots[costs.argmin()]
        self._boxes = np.vstack([self._boxes, np.append(spot, half)])
        label = plain(text, LONGEST_LABEL)
        self.axes.text(spot[0], spot[1], label, ha="center", va="center", zorder=9, **look)
        return spot

    def _half(self, text: str, size: float) -> Floats:
        return np.array([0.3 * len(plain(text, LONGEST_LABEL)) + 0.4, 0.75]) * size * self.point
