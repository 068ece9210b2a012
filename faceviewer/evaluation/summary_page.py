"""A `Summary` as one A4 page of PDF."""

from __future__ import annotations

import io
from datetime import date
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from faceviewer import __version__
from faceviewer.core.errors import FaceviewerError
from faceviewer.evaluation.drawing import COLOURS, STYLE, families_for
from faceviewer.evaluation.summary import Summary
from faceviewer.io.atomic import check_targets, write_bytes

WIDTH, HEIGHT, MARGIN = 595, 842, 56  # lengths are in points
RIGHT, SECOND_COLUMN = WIDTH - MARGIN, 160
CELL_ENDS, BAR = (280, 330, 430), (446, RIGHT)
INK, MUTED, RULE = "#1C2230", "#5A6373", "#D5D9E0"
LEADING = 1.45


def write_summary(summary: Summary, path: Path | str, overwrite: bool = False) -> None:
    """Save a summary as a PDF of one page.

    Parameters
    ----------
    summary : Summary
    path : path
        Ends in .pdf.
    overwrite : bool

    Examples
    --------
    >>> fv.write_summary(fv.summarise(fv.open_gallery("gallery")), "untested.pdf")
    """
    check_summary_target(Path(path), overwrite)
    families, missing = families_for("".join(summary.measured.values()))
    file = io.BytesIO()
    with matplotlib.rc_context(STYLE | {"font.family": families}):
        page = _Page({ord(letter): f"[U+{ord(letter):X}]" for letter in missing})
        _lay_out(page, summary)
        page.figure.savefig(file, format="pdf", bbox_inches=page.figure.bbox_inches)
    write_bytes(path, file.getvalue())


def check_summary_target(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".pdf":
        raise FaceviewerError(f"{path} must end in .pdf.")
    check_targets([path], overwrite)


def _lay_out(page: _Page, summary: Summary) -> None:
    page.paragraph("3-D face recognition: what was measured", size=19, weight="bold")
    page.y -= 6
    page.paragraph(summary.headline, size=12.5)
    page.heading("What was measured, and on whom")
    page.facts(summary.measured, SECOND_COLUMN - 20)

    page.heading(summary.HEADER[0])
    for text, end in zip(summary.HEADER[1:], CELL_ENDS, strict=True):
        page.text(text, end, size=8.5, color=MUTED, ha="right")
    for text, x, side in (("0", BAR[0], "left"), ("100%", BAR[1], "right")):
        page.text(text, x, size=8.5, color=MUTED, ha=side)
    page.y -= 20
    for name, rate in summary.rates.items():
        page.y -= 8 * (name == "strangers")
        page.text(rate.title, MARGIN)
        for text, end in zip(rate.cells[1:], CELL_ENDS, strict=True):
            page.text(text, end, ha="right", size=9.5 if len(text) < 17 else 8)
        if share := rate.estimate:
            low, value, high = (
                BAR[0] + (BAR[1] - BAR[0]) * each for each in (share.low, share.value, share.high)
            )
            page.line(*BAR, 3, color=RULE, linewidth=1)
            page.line(low, high, 3, color=COLOURS[0], alpha=0.4, linewidth=5)
            page.line(value, value, 3, color=COLOURS[0], marker="o", markersize=4.5)
        page.y -= 20
    page.paragraph(" ".join(summary.notes), size=9, color=MUTED)

    page.heading("What is untested")
    page.facts(summary.untested, SECOND_COLUMN + 60)
    page.y = MARGIN - 14
    foot = f"faceviewer {__version__}, {date.today().isoformat()}. It holds no names and no faces."
    page.text(foot, MARGIN, size=8, color=MUTED)


class _Page:
    """Writes from the top down. `spelled` stands in for the letters that no font has."""

    def __init__(self, spelled: dict[int, str]) -> None:
        self.figure = Figure((WIDTH / 72, HEIGHT / 72), dpi=288)
        FigureCanvasAgg(self.figure)
        self.y, self._spelled = float(HEIGHT - MARGIN - 16), spelled

    def text(self, text: str, x: float, **style: Any) -> Any:
        style = {"size": 9.5, "color": INK, **style}
        return self.figure.text(x / WIDTH, self.y / HEIGHT, text, **style)

    def line(self, start: float, end: float, above: float, **style: Any) -> None:
        xs, ys = [start / WIDTH, end / WIDTH], [(self.y + above) / HEIGHT] * 2
        self.figure.add_artist(Line2D(xs, ys, solid_capstyle="butt", **style))

    def paragraph(self, text: str, x: float = MARGIN, **style: Any) -> None:
        """Break at spaces, or anywhere in a word that is longer than a line."""
        rest = " ".join(text.translate(self._spelled).split())
        while rest:
            line, end = self.text(rest, x, **style), len(rest)
            while (excess := self._width(line) / (RIGHT - x)) > 1:
                end = min(int(1.1 * end / excess), end - 1)
                end = max(rest.rfind(" ", 0, end + 1), 0) or end
                line.set_text(rest[:end])
            rest = rest[end:].lstrip()
            self.y -= LEADING * line.get_size()

    def heading(self, text: str) -> None:
        self.y -= 22
        self.text(text, MARGIN, size=12, weight="bold")
        self.line(MARGIN, RIGHT, -7, color=RULE, linewidth=0.8)
        self.y -= 25

    def facts(self, facts: dict[str, str], x: float) -> None:
        for title, text in facts.items():
            self.text(title, MARGIN, weight="bold")
            self.paragraph(text, x)
            self.y -= 5

    def _width(self, text: Any) -> float:
        return float(text.get_window_extent().width) * 72 / self.figure.dpi
