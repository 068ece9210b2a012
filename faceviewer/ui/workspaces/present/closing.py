"""The closing page, as the audience sees it. Its words and figures are the `Summary`'s."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLabel, QWidget

from faceviewer.evaluation.summary import Summary
from faceviewer.ui.widgets.layout import STRETCH, column
from faceviewer.ui.widgets.makers import label, set_tone
from faceviewer.ui.widgets.theme import font

TEXT_PIXELS, MIN_PIXELS = 20, 8


class ClosingPage(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._holder = column(margins=0)
        self.setLayout(self._holder)
        self._sheet = QWidget()
        self._holder.addWidget(self._sheet)
        self._shown: tuple[Summary, QSize] | None = None

    def show_summary(self, summary: Summary, unit: float) -> None:
        """Use the largest text that fits."""
        if self._shown == (summary, self.size()):
            return
        self._shown = summary, self.size()
        for pixels in range(max(round(TEXT_PIXELS * unit), MIN_PIXELS), MIN_PIXELS - 1, -1):
            sheet = _sheet(summary, pixels)
            self._holder.replaceWidget(self._sheet, sheet)
            self._sheet.hide()
            self._sheet.deleteLater()
            self._sheet = sheet
            sheet.show()
            if sheet.heightForWidth(self.contentsRect().width()) <= self.contentsRect().height():
                break
        self._holder.activate()  # now, as a recording takes its picture at once


def _sheet(summary: Summary, pixels: int) -> QWidget:
    def line(text: str, role: str = "", bold: bool = False, wrap: bool = False) -> QLabel:
        made = label(text, role, wrap)
        made.setFont(font(pixels, bold))
        made.setAlignment(Qt.AlignmentFlag.AlignTop)
        return made

    def section(title: str) -> QGridLayout:
        grid, heading = QGridLayout(), line(title, bold=True)
        set_tone(heading, "accent")
        grid.setHorizontalSpacing(pixels)
        grid.setVerticalSpacing(pixels // 5)
        grid.addWidget(heading, 0, 0)
        return grid

    def facts(title: str, sentences: dict[str, str]) -> QGridLayout:
        grid = section(title)
        for place, (name, text) in enumerate(sentences.items(), 1):
            grid.addWidget(line(name), place, 0)
            grid.addWidget(line(text, "muted", wrap=True), place, 1)
        grid.setColumnStretch(1, 1)
        return grid

    rates = section(summary.HEADER[0])
    for place, cells in enumerate([summary.HEADER, *(r.cells for r in summary.rates.values())]):
        for across, text in list(enumerate(cells))[place == 0 :]:
            cell = line(text, "" if place and across < 3 else "muted", bool(place and across == 2))
            if across:
                cell.setAlignment(Qt.AlignmentFlag.AlignRight)
            rates.addWidget(cell, place, across)
    notes = line(" ".join(summary.notes), "muted", wrap=True)
    notes.setFont(font(round(0.85 * pixels)))
    measured, untested = facts("Measured", summary.measured), facts("Untested", summary.untested)
    parts = measured, STRETCH, rates, notes, STRETCH, untested
    sheet = QWidget()
    sheet.setLayout(column(*parts, spacing=pixels // 2, margins=round(1.3 * pixels)))
    return sheet
