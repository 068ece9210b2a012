"""Charts as PNG, SVG and PDF, for print."""

from __future__ import annotations

import contextlib
import io
import math
from collections.abc import Iterable
from functools import cache
from importlib.metadata import files
from itertools import product
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, fontManager
from matplotlib.ft2font import FT2Font
from matplotlib.layout_engine import ConstrainedLayoutEngine

from faceviewer.evaluation.charts import Chart, Series

PLOT_FORMATS = ("png", "svg", "pdf")

# Okabe and Ito's colour-blind-safe set, in the order of the window's.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#6F5BD6", "#8FA32B", "#555555")
LINE_STYLES = list(product(("-", "--", ":", "-."), COLOURS))
LEGEND: dict[str, Any] = {"loc": "lower center", "columnspacing": 1.4, "handlelength": 1.7}
MAX_LEGEND_LETTERS = 74  # in a row
DEFAULT_FAMILY = "DejaVu Sans"
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8A93A3",
    "xtick.color": "#8A93A3",
    "ytick.color": "#8A93A3",
    "xtick.labelcolor": "#2B3240",
    "ytick.labelcolor": "#2B3240",
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E4E7EC",
    "legend.frameon": False,
    "text.parse_math": False,  # a "$" in a label is a "$"
    "text.usetex": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "faceviewer",
}


def draw(chart: Chart, formats: Iterable[str] = PLOT_FORMATS) -> dict[str, bytes]:
    """Return the chart as a file in each format."""
    files = {file_format: io.BytesIO() for file_format in formats}
    families, missing = families_for("".join(_texts_of(chart)))
    with matplotlib.rc_context(STYLE | {"font.family": families}):
        figure = _figure(chart, {ord(letter): f"[U+{ord(letter):X}]" for letter in missing})
        for file_format, file in files.items():
            figure.savefig(file, format=file_format, dpi=300)
    return {file_format: file.getvalue() for file_format, file in files.items()}


def _texts_of(chart: Chart) -> list[str]:
    ticks = (text for axis in (chart.x, chart.y) for _, text in axis.ticks or ())
    return [chart.title, chart.x.title, chart.y.title, *ticks, *(s.label for s in chart.series)]


def _figure(chart: Chart, spelled: dict[int, str]) -> Figure:
    """`spelled` stands in for the letters that no font has, so that labels stay distinct."""
    figure = Figure(figsize=(5.4, 4.0))
    axes = figure.add_subplot()
    axes.set_title(chart.title.translate(spelled), loc="left", fontweight="bold")
    marks = [_add(axes, s, *LINE_STYLES[i % len(LINE_STYLES)]) for i, s in enumerate(chart.series)]
    if chart.threshold is not None:
        axes.axvline(chart.threshold, color=COLOURS[-1], linestyle="--", linewidth=1)
    sides = (axes.xaxis, chart.x, axes.set_xlim), (axes.yaxis, chart.y, axes.set_ylim)
    for axis, ours, limit in sides:
        axis.set_label_text(ours.title.translate(spelled))
        if ours.ticks:
            places, texts = zip(*ours.ticks, strict=True)
            axis.set_ticks(places, [text[:24].translate(spelled) for text in texts])
        low, high = ours.limits
        limit(low - (high - low) / 50, high + (high - low) / 50)
    if sum(len(text) + 2 for _, text in chart.x.ticks or ()) > 66:
        for tick in axes.get_xticklabels():
            tick.set(rotation=40, ha="right", rotation_mode="anchor")
    # Below the axes, where it can hide no curve, in rows of even length.
    labels = [series.label.translate(spelled) for series in chart.series]
    per_row = max(MAX_LEGEND_LETTERS // (max(map(len, labels), default=0) + 6), 1)
    rows = math.ceil(len(labels) / per_row)
    share = 0.0
    if labels:
        legend = figure.legend(marks, labels, ncols=math.ceil(len(labels) / rows), **LEGEND)
        share = legend.get_window_extent().height / figure.bbox.height + 0.01
    # Laid out once here, since a figure's own engine would run again for each file.
    ConstrainedLayoutEngine(rect=(0, share, 1, 1 - share)).execute(figure)
    return figure


def _add(axes: Axes, series: Series, dashes: str, colour: str) -> Any:
    x, y = series.x, series.y
    if series.style == "bars":
        return axes.bar(x, y, x[1] - x[0], color=colour, alpha=0.65, linewidth=0)
    if series.style in ("line", "guide"):
        if series.low is not None and series.high is not None:
            axes.fill_between(x, series.low, series.high, color=colour, alpha=0.18, linewidth=0)
        return axes.plot(x, y, color=colour, linestyle=dashes, linewidth=1.6)[0]
    errors = np.abs(np.array([series.low, series.high]) - y)
    line = dashes if series.style == "joined" else "none"
    return axes.errorbar(
        x, y, errors, color=colour, linestyle=line, marker="o", markersize=4, elinewidth=0.8
    )


def families_for(text: str) -> tuple[list[str], set[str]]:
    """Return the font families that together draw `text`, and the letters that none has."""
    families = [DEFAULT_FAMILY]
    missing = _lacking(
        findfont(DEFAULT_FAMILY), {letter for letter in text if letter.isprintable()}
    )
    for family, path in _installed().items() if missing else ():
        if missing and (still := _lacking(path, missing)) != missing:
            families, missing = [*families, family], still
    return families, missing


@cache
def _installed() -> dict[str, str]:
    """Return a file of each family: the machine's, then one with kanji, which servers lack."""
    for file in files("matplotlib-fontja") or ():
        if file.suffix == ".ttf":
            fontManager.addfont(str(file.locate()))
    # A "last resort" font has a box for every letter.
    return {f.name: f.fname for f in fontManager.ttflist if "last" not in f.name.lower()}


def _lacking(path: str, letters: set[str]) -> set[str]:
    with contextlib.suppress(OSError, RuntimeError):  # removed since it was listed
        font = FT2Font(path)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters
