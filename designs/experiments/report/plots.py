"""Plots described as data, and their rendering. A plot is one panel, so a page can reflow them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from math import ceil
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import numpy as np

from designs.experiments.report.font import SUPERSCRIPTS
from designs.simulation.intervals import Estimate
from expanders.graph import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The first six are Okabe and Ito's colours, which colour-blind readers can tell apart. The markers
# tell the series apart in grey print.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c6d31", "#7b6fd0")
_MARKERS = "os^DvP*X"
# The figure and a line of its legend, in inches.
_WIDTH, _HEIGHT, _LEGEND_LINE = 4.6, 3.5, 0.1925
# The markers and bars of one place stand this far apart, in points, so that none hides another.
_SPACING, _WIDEST_SPREAD = 2.5, 12.0
_RAISED = str.maketrans("-0123456789", SUPERSCRIPTS)
_INK = "#333333"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # A dollar sign in a user's name is a dollar sign.
}


@dataclass(frozen=True)
class Series:
    """Estimates get markers and bars. Plain numbers get a dashed line, unless `line` is given."""

    label: str
    x: Sequence[float]
    y: Sequence[Estimate] | Sequence[float]
    colour: int | None = None
    """A place in the palette, or None for black."""
    line: str | None = None
    marker: str | None = None


@dataclass(frozen=True)
class Shading:
    """Values on a grid of cells with these edges, drawn under the series."""

    x: Floats
    y: Floats
    values: Floats
    label: str = ""
    palette: str = "Greys"
    limits: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Plot:
    name: str
    """The name of its files."""
    title: str
    xlabel: str
    ylabel: str
    series: Sequence[Series] = ()
    log: str = ""
    """The logarithmic axes: "x", "y" or "xy"."""
    level: float | None = None
    """A height to rule across."""
    marks: Sequence[tuple[str, float]] = ()
    """Labelled places on the x axis."""
    shading: Shading | None = None
    categories: Sequence[str] = ()
    """If given, the x axis has these names at 0, 1, 2 and so on."""
    is_rate: bool = False
    """Whether the y axis runs from 0 to 1, whatever the values."""
    font: Path | None = None
    """A font file, in place of matplotlib's own."""

    @property
    def words(self) -> str:
        """All that is written on it, apart from the numbers at its ticks."""
        labels = [part.label for part in (*self.series, self.shading) if part]
        labels += [label for label, _ in self.marks]
        return " ".join([self.title, self.xlabel, self.ylabel, *self.categories, *labels])


def render(plot: Plot) -> dict[str, bytes]:
    """The plot as "png" and as "pdf"."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH, _HEIGHT))
        _draw(plot, figure)
        for text in figure.findobj(Text):
            text.get_fontproperties().set_file(plot.font)
        png, pdf = BytesIO(), BytesIO()
        figure.savefig(png, format="png", dpi=170)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def _draw(plot: Plot, figure: "Figure") -> None:
    from matplotlib import colormaps, ticker
    from matplotlib.colors import ListedColormap

    axes = figure.subplots()
    axes.set(title=_short(plot.title, 46), xlabel=plot.xlabel, ylabel=plot.ylabel)
    for name in plot.log:
        getattr(axes, f"set_{name}scale")("log", nonpositive="mask")
    if shading := plot.shading:
        # Under series the palette itself is paler, as an image on uneven cells ignores its alpha.
        tones = colormaps[shading.palette](np.linspace(0, 1, 256), 0.6 if plot.series else 1)
        mesh = axes.pcolorfast(shading.x, shading.y, shading.values, cmap=ListedColormap(tones))
        mesh.set(clim=shading.limits)
        if shading.label:
            figure.colorbar(mesh, label=shading.label)
        if not plot.series:  # A matrix, whose first row is at the top.
            axes.invert_yaxis()
    else:
        axes.grid(color="#ececec")
    if count := len(plot.categories):
        names = [_short(name, max(8, 60 // count)) for name in plot.categories]
        axes.set_xticks(range(count), names, size=9 if count < 5 else 7)
        axes.set_xlim(-0.5, count - 0.5)
    elif not plot.log.startswith("x") and all(isinstance(x, int) for s in plot.series for x in s.x):
        axes.xaxis.set_major_locator(
            ticker.MaxNLocator("auto", integer=True, min_n_ticks=1, steps=(1, 2, 5))
        )
    if plot.is_rate:
        axes.set_ylim(-0.04, 1.04)
    if plot.level is not None:
        axes.axhline(plot.level, color=_INK, linewidth=0.8)
    for label, place in plot.marks:
        axes.axvline(place, color="#999999", linewidth=0.8, linestyle=":")
        where = axes.get_xaxis_transform()
        axes.text(place, 0.02, label, transform=where, rotation=90, size=7, ha="right")
    shifted = zip(plot.series, _shifts(plot), strict=True)
    lines = [(_draw_series(series, axes, shift), series.label) for series, shift in shifted]
    named = [(line, _short(label, 28)) for line, label in lines if label]
    columns = 3 if all(len(label) < 18 for _, label in named) and len(named) != 4 else 2
    if named:
        figure.legend(*zip(*named, strict=True), loc="lower center", ncols=columns)
    # The margins are fixed, since an automatic layout takes as long as the drawing.
    legend_lines = ceil(len(named) / columns)
    height = _HEIGHT + _LEGEND_LINE * max(0, legend_lines - 2)
    bottom = (0.145 * _HEIGHT + _LEGEND_LINE * legend_lines) / height
    figure.set_figheight(height)
    figure.subplots_adjust(left=0.15, right=0.95, top=1 - 0.08 * _HEIGHT / height, bottom=bottom)
    for name in plot.log:
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        if high > 4 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 2000 * low else (1,)))
        else:
            axis.set_major_locator(ticker.MaxNLocator(6, steps=(1, 2, 5)))
        axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: _tick(value)))
        axis.set_minor_locator(ticker.NullLocator())


def _tick(value: float) -> str:
    """The label on a logarithmic axis, short enough for the fixed margin."""
    if 1e-3 <= value < 1e4:
        return f"{value:g}"
    digits, exponent = f"{value:.3e}".split("e")
    power = f"10{str(int(exponent)).translate(_RAISED)}"
    return power if float(digits) == 1 else f"{float(digits):g}·{power}"


def _shifts(plot: Plot) -> list[float]:
    """How far to the right each series' markers and bars are drawn, in points."""
    has_bars = np.array([any(isinstance(y, Estimate) for y in s.y) for s in plot.series], bool)
    count = has_bars.sum()
    spacing = 0 if plot.categories else min(_SPACING, _WIDEST_SPREAD / max(1, count - 1))
    return list(has_bars * spacing * (has_bars.cumsum() - (count + 1) / 2))


def _draw_series(series: Series, axes: "Axes", shift: float) -> Any:
    from matplotlib.transforms import ScaledTranslation

    place = series.colour or 0
    colour = _INK if series.colour is None else _COLOURS[place % len(_COLOURS)]
    estimates = [y for y in series.y if isinstance(y, Estimate)]
    heights = [y.value if isinstance(y, Estimate) else y for y in series.y]
    line, marker = ("-", _MARKERS[place % len(_MARKERS)]) if estimates else ("--", "")
    style: Any = {"color": colour, "markersize": 4, "linewidth": 1.2, "clip_on": False}
    line = line if series.line is None else series.line
    marker = marker if series.marker is None else series.marker
    # The line stays in its true place, or on a slope one series would seem to lie above another.
    [curve] = axes.plot(series.x, heights, linestyle=line, **style)
    [points] = axes.plot(series.x, heights, linestyle="", marker=marker, **style)
    if estimates:
        ends = np.array([(y.low, y.high) for y in estimates]).T
        # An interval of a few trials can be vast, and must not flatten the curves.
        if axes.get_yscale() == "log":
            ends = np.clip(ends, np.divide(heights, 10), np.multiply(heights, 10))
        bars = axes.vlines(series.x, *np.ma.masked_invalid(ends), color=colour, linewidth=0.8)
        # The shift comes last, since the axes take their limits from the true places.
        offset = ScaledTranslation(shift / 72, 0, axes.figure.dpi_scale_trans)
        for artist in (points, bars):
            artist.set_transform(axes.transData + offset)
    return curve, points


def _short(text: str, width: int) -> str:
    """One line of at most `width` characters, keeping both ends, where file names differ."""
    text = shorten(text, 10_000)
    return text if len(text) <= width else f"{text[: width // 2]}…{text[1 - width // 2 :]}"
