"""What all figures share: their look, their caption, and files that are the same on every run."""

import contextlib
import io
import textwrap
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.textpath import text_to_path
from PIL import Image

from pcc_bench.text import printable, safe_filename

# Okabe and Ito's palette, which readers with any kind of colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00")
INK, MUTED = "#1A1A1A", "#666666"
WIDTH = 6.5  # inches: the text block of a paper

_DPI = 200
_TITLE_POINTS, _CAPTION_POINTS = 11.5, 7.5
_LONGEST_LABEL = 40
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with two $ in it stays text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
}


@dataclass
class Chart:
    """A figure that is yet to be drawn. `draw` fills a blank one of `size` inches."""

    key: str  # the stem of its files
    title: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Figure], None]

    def __post_init__(self) -> None:
        self.key = safe_filename(self.key)  # a user's measure is part of it


def render(chart: Chart, formats: Iterable[str], bare: bool) -> dict[str, bytes]:
    """The contents of the chart's "png" or "pdf" files."""
    with house_style():
        figure = compose(chart, bare)
        return {kind: _encode(figure, kind) for kind in formats}


@contextlib.contextmanager
def house_style() -> Iterator[None]:
    """The same look whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # they show as boxes
        yield


def compose(chart: Chart, bare: bool = False) -> Figure:
    """The chart between its title and its caption, or `bare` of both."""
    width, height = chart.size
    title = [] if bare else _wrapped(chart.title, width, _TITLE_POINTS)
    caption = [] if bare else _wrapped(chart.caption, width, _CAPTION_POINTS)
    above, below = (0.0, 0.0) if bare else (0.12 + 0.19 * len(title), 0.12 + 0.135 * len(caption))
    total = above + height + below
    figure = Figure(figsize=(width, total), dpi=_DPI)
    FigureCanvasAgg(figure)
    layout = ConstrainedLayoutEngine(rect=(0, below / total, 1, height / total), w_pad=0.06)
    # One typeface throughout: embedding a bold one would double the time that a PDF takes.
    left, top, bottom = 0.08 / width, 1 - 0.08 / total, 0.06 / total
    figure.text(left, top, "\n".join(title), size=_TITLE_POINTS, va="top")
    figure.text(left, bottom, "\n".join(caption), size=_CAPTION_POINTS, color=MUTED, va="bottom")
    chart.draw(figure)
    layout.execute(figure)  # once, where a figure's own engine would run for each file
    return figure


def label(name: str) -> str:
    """A name short enough for an axis. Both ends stay, since either may tell it from others."""
    name, half = printable(name), _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"


def text_width(text: str, points: float = 9) -> float:
    """In inches."""
    font = FontProperties(family="DejaVu Sans", size=points)
    with warnings.catch_warnings(action="ignore"):  # about missing glyphs
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 72


def _wrapped(text: str, width: float, points: float) -> list[str]:
    characters = int(width * 72 / (0.53 * points))
    text = printable(text).replace(" = ", "\N{NBSP}=\N{NBSP}")
    while True:
        lines = textwrap.wrap(text, characters, break_on_hyphens=False)
        if all(text_width(line, points) < width - 0.25 for line in lines):
            return lines
        characters -= 4


def _encode(figure: Figure, kind: str) -> bytes:
    raw, packed = io.BytesIO(), io.BytesIO()
    if kind == "pdf":
        figure.savefig(packed, format="pdf", metadata={"CreationDate": None})
    else:  # with a palette, which takes a third of the space
        figure.savefig(raw, format="png", dpi=_DPI, pil_kwargs={"compress_level": 0})
        image = Image.open(raw).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        image.save(packed, "png", dpi=(_DPI, _DPI))
    return packed.getvalue()
