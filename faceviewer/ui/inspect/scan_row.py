"""Paints one row of the browser."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from faceviewer.features.depth import HALF_HEIGHT_MM
from faceviewer.io.reading import stem_of
from faceviewer.problems import Status
from faceviewer.ui.icons import STATUS_ICONS, drawing
from faceviewer.ui.inspect.scan_list import Entry, Index, ScanList
from faceviewer.ui.painting import RIGHT, draw_text
from faceviewer.ui.theme import colours
from faceviewer.ui.thumbnails import relief
from faceviewer.ui.workbench import Workbench

if TYPE_CHECKING:
    from faceviewer.batch.summary import ScanSummary

HEIGHT = 64


class ScanRow(QStyledItemDelegate):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench, self._scans = bench, bench.shared(ScanList)

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(120, HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, c = self._scans.rows[index.row()], colours()
        box = QRectF(option.rect).adjusted(6, 1, -4, -1)
        painter.save()
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        painter.setPen(Qt.PenStyle.NoPen)
        selected = option.state & QStyle.StateFlag.State_Selected
        if selected or option.state & QStyle.StateFlag.State_MouseOver:
            painter.setBrush(QColor(c.selected if selected else c.raised))
            painter.drawRoundedRect(box, 8, 8)
        _paint_picture(painter, QRectF(box.left() + 4, box.top() + 4, 46, 54), entry)

        line = QRectF(box.left() + 59, box.top() + 5, box.width() - 66, 17)
        name = self._bench.name_of(entry.path, stem_of(entry.path))
        draw_text(painter, line, name, c.text, 13, bold=True)
        line.translate(0, 17)
        draw_text(painter, line.adjusted(0, 0, -36, 0), self._second_line(entry), c.muted)
        if entry.summary:
            draw_text(painter, line, f"{entry.summary.confidence:.0%}", c.muted, align=RIGHT)
        _paint_status(painter, line.translated(0, 17), entry)
        painter.restore()

    def _second_line(self, entry: Entry) -> str:
        """Say whose scan it is, unless that is hidden or only repeats its name."""
        if not self._bench.names_hidden and entry.subject != stem_of(entry.path):
            return entry.subject
        count = entry.summary.point_count if entry.summary else 0
        return f"{count:,} points" if count else ""


def _paint_picture(painter: QPainter, box: QRectF, entry: Entry) -> None:
    painter.setBrush(QColor(colours().canvas if entry.summary else colours().raised))
    painter.drawRoundedRect(box, 6, 6)
    if entry.summary and (image := _picture(entry.summary)):
        size = QSizeF(image.size()).scaled(
            box.size() - QSizeF(3, 3), Qt.AspectRatioMode.KeepAspectRatio
        )
        place = QRectF(box.topLeft(), size)
        place.moveCenter(box.center())
        painter.drawImage(place, image)
    elif entry.summary:
        drawing("file", colours().faint).render(painter, box.adjusted(13, 17, -13, -17))


def _paint_status(painter: QPainter, line: QRectF, entry: Entry) -> None:
    c = colours()
    if entry.summary is None:
        draw_text(painter, line, "Waiting", c.faint)
        return
    status = entry.summary.status
    drawing(STATUS_ICONS[status], c.of_status(status)).render(
        painter, QRectF(line.left(), line.top() + 2.5, 12, 12)
    )
    text = entry.problem.cause.value if entry.problem and status is not Status.OK else "OK"
    text = f"Manual · {text}" if entry.summary.corrected else text
    draw_text(
        painter,
        line.adjusted(17, 0, 0, 0),
        text,
        c.muted if status is Status.OK else c.of_status(status),
    )


@lru_cache(maxsize=256)
def _picture(summary: ScanSummary) -> QImage | None:
    depths = summary.thumbnail_mm
    return None if depths is None else relief(depths, 2 * HALF_HEIGHT_MM / len(depths))
