"""The list of scans on the left of Inspect."""

from __future__ import annotations

from functools import lru_cache, partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, QPointF, QRectF, QSize, QSizeF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QMouseEvent, QPainter
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QLineEdit,
    QListView,
    QStackedLayout,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from faceviewer.core.folders import is_synthetic
from faceviewer.core.problems import Cause, Status
from faceviewer.features.depth import HALF_HEIGHT_MM
from faceviewer.io.reading import stem_of
from faceviewer.pipeline.result import ScanResult
from faceviewer.pipeline.summary import ScanSummary
from faceviewer.ui.panels.choosing import ask_scan_folder
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, EmptyState, Segments
from faceviewer.ui.widgets.icons import STATUS_ICONS, drawing
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, tool_button
from faceviewer.ui.widgets.painting import RIGHT, draw_tag, draw_text
from faceviewer.ui.widgets.theme import INK, colours
from faceviewer.ui.widgets.thumbnails import relief
from faceviewer.ui.widgets.words import scans_in_words
from faceviewer.ui.workspaces.inspect.errors_panel import ErrorsPanel
from faceviewer.ui.workspaces.inspect.look import Viewing
from faceviewer.ui.workspaces.inspect.pair import LETTER_COLOURS, Pair
from faceviewer.ui.workspaces.inspect.scan_list import (
    Index,
    ScanList,
    causes_of,
    is_waiting,
)
from faceviewer.ui.workspaces.inspect.scoring import Scoring

HEIGHT = 64
MIN_WIDTHS = {"scans": 210, "errors": 296}


class ScanRow(QStyledItemDelegate):
    def __init__(self, state: AppState, scans: ScanList, pair: Pair) -> None:
        super().__init__(state)
        self._state, self._scans, self._pair = state, scans, pair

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
        for place, letter in enumerate(self._pair.letters_of(entry.path)):
            corner = box.topLeft() + QPointF(11 + 18 * place, 11)
            draw_tag(painter, corner, letter, INK, 12, LETTER_COLOURS[letter])

        line = QRectF(box.left() + 59, box.top() + 5, box.width() - 66, 17)
        name = self._state.name_of(entry.path, stem_of(entry.path))
        draw_text(painter, line, name, c.text, 13, bold=True)
        line.translate(0, 17)
        draw_text(painter, line.adjusted(0, 0, -36, 0), self._second_line(entry), c.muted)
        if not is_waiting(entry):
            draw_text(painter, line, f"{entry.confidence:.0%}", c.muted, align=RIGHT)
        _paint_status(painter, line.translated(0, 17), entry)
        painter.restore()

    def _second_line(self, entry: ScanResult) -> str:
        """Say whose scan it is, unless that is hidden or only repeats its name."""
        if not self._state.names_hidden and entry.subject != stem_of(entry.path):
            return entry.subject
        count = entry.summary.point_count
        return f"{count:,} points" if count else ""


def _paint_picture(painter: QPainter, box: QRectF, entry: ScanResult) -> None:
    painter.setBrush(QColor(colours().raised if is_waiting(entry) else colours().canvas))
    painter.drawRoundedRect(box, 6, 6)
    if image := _picture(entry.summary):
        size = QSizeF(image.size()).scaled(
            box.size() - QSizeF(3, 3), Qt.AspectRatioMode.KeepAspectRatio
        )
        place = QRectF(box.topLeft(), size)
        place.moveCenter(box.center())
        painter.drawImage(place, image)
    elif not is_waiting(entry):
        drawing("file", colours().faint).render(painter, box.adjusted(13, 17, -13, -17))


def _paint_status(painter: QPainter, line: QRectF, entry: ScanResult) -> None:
    c = colours()
    if is_waiting(entry):
        draw_text(painter, line, "Waiting", c.faint)
        return
    status = entry.status
    drawing(STATUS_ICONS[status], c.of_status(status)).render(
        painter, QRectF(line.left(), line.top() + 2.5, 12, 12)
    )
    text = next(
        (p.cause.value for p in entry.problems if p.severity is status is not Status.OK), "OK"
    )
    text = f"Manual · {text}" if entry.corrected else text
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


class ScanListView(QListView):
    """A click with Ctrl or Shift picks a second row, and leaves the first as it is."""

    second_picked = Signal(int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        adding = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        if not event.modifiers() & adding:
            super().mousePressEvent(event)
        elif (index := self.indexAt(event.position().toPoint())).isValid():
            self.second_picked.emit(index.row())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not (event.buttons() and event.modifiers()):  # or the least slip would open the row
            super().mouseMoveEvent(event)


class Browser(QFrame):
    def __init__(
        self, state: AppState, viewing: Viewing, scans: ScanList, scoring: Scoring, pair: Pair
    ) -> None:
        super().__init__()
        self.setProperty("role", "panel")
        self._state, self.scans = state, scans
        self._wanted = state.document.current.path if state.document.current else None
        self._following = self._backwards = False
        self._stand_in: Path | None = None  # shown unasked, until the worst scan is known
        self.title, self.count = ElidedLabel(role="strong"), ElidedLabel(role="small")
        self.search = QLineEdit(placeholderText="Find by name", clearButtonEnabled=True)
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.causes = QComboBox()
        self.causes.setToolTip("Show only the scans with this problem")
        self.causes.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.causes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.order = action(
            self,
            "Worst first",
            self._arrange,
            icon="arrow-down-wide-narrow",
            checked=True,
            tip="Worst first, by status and confidence; off for order of name",
        )
        self.resume = button("Analyse the rest", self._resume)
        self.list = ScanListView(uniformItemSizes=True)
        self.list.setMouseTracking(True)
        self.list.setModel(self.scans)
        self.list.setItemDelegate(ScanRow(state, scans, pair))
        self.list.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.verticalScrollBar().setSingleStep(20)

        self.errors, self._scoring = ErrorsPanel(state, scans, scoring), scoring
        self._has_shown_errors = False
        self.offer = button(
            "Compare with the truth",
            partial(self.show_view, "errors"),
            "ruler",
            "Landmarks or poses of these scans were found",
        )
        self.views = Segments({"scans": "Scans", "errors": "Errors"})
        self.views.buttons["errors"].setToolTip("Against known landmarks or poses  (E)")

        tip = "Compare two scans  (Ctrl+D, or Ctrl+click a second scan)"
        self.compare = tool_button(action(self, "Compare two scans", pair.open, "", "users", tip))
        ask = partial(ask_scan_folder, state)
        opener = tool_button(action(self, "Open folder…", ask, icon="folder-open"))
        names = column(self.title, self.count, spacing=0)
        head = column(
            row(names, STRETCH, self.compare, opener, spacing=0, margins=(4, 0, 0, 2)),
            self.views,
            self.resume,
            spacing=6,
            margins=(10, 5, 8, 6),
        )
        filters = column(
            self.offer,
            self.search,
            row(self.causes, tool_button(self.order), spacing=4),
            spacing=6,
            margins=(10, 0, 8, 6),
        )
        self._listed = frame(column(filters, self.list, spacing=0))
        self.nearby = button("List this scan's folder", self._list_nearby)
        self.empty = EmptyState(
            "folder-open",
            "Check a folder",
            "Its scans are listed here, with the worst first.",
            frame(column(self.nearby, button("Open a folder…", ask))),
        )
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.empty)
        self._pages.addWidget(frame(column(head, self._listed, self.errors, spacing=0)))
        self.show_view("scans")

        self.views.chosen.connect(self.show_view)
        self.errors.chosen.connect(self._open_path)
        scoring.truth.changed.connect(self._offer_errors)
        self.search.textChanged.connect(self._filter)
        self.search.returnPressed.connect(self.list.setFocus)
        self.causes.activated.connect(self._filter)
        self.list.selectionModel().currentChanged.connect(self._open)
        self.list.second_picked.connect(lambda number: pair.choose(scans.rows[number].path))
        pair.changed.connect(self.list.viewport().update)
        pair.switched.connect(self._leave_be)
        self.scans.modelReset.connect(self._mark_current)
        self.scans.listed.connect(self._show_listing)
        self.scans.revised.connect(self._count)
        self.scans.finished.connect(self._show_worst)
        state.document.opened.connect(self._follow_document)
        state.document.history.indexChanged.connect(self._leave_be)
        viewing.changed.connect(self._leave_be)
        state.playhead.moved.connect(self._leave_for_frame)
        state.camera.changed.connect(self._follow_camera)
        state.document.closed.connect(self._follow_camera)
        state.names_switched.connect(self.search.clear)
        state.names_switched.connect(self._name_listing)

    def show_view(self, name: str) -> None:
        self.views.set_current(name)
        self._listed.setVisible(name == "scans")
        self.errors.setVisible(name == "errors")
        self.setMinimumWidth(MIN_WIDTHS[name])
        self._has_shown_errors |= name == "errors"
        self._offer_errors()

    def switch_view(self) -> None:
        self.show_view("errors" if self.views.current == "scans" else "scans")

    def step(self, by: int) -> None:
        if self._shows_errors:
            if path := self.errors.neighbour(by):
                self._backwards = by < 0
                self._open_path(path)
        elif self.scans.rows:
            number = min(max(self.list.currentIndex().row() + by, 0), len(self.scans.rows) - 1)
            self.list.setCurrentIndex(self.scans.index(number))

    def _open(self, index: QModelIndex, previous: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._backwards = index.row() < previous.row()
            self._open_path(self.scans.rows[index.row()].path)

    def _open_path(self, path: Path) -> None:
        self._stand_in, self._wanted = None, path
        self.errors.mark(path)
        self._state.document.open(path)

    @property
    def _shows_errors(self) -> bool:
        return self.errors.isVisible() and bool(self.errors.model.rows)

    def _offer_errors(self) -> None:
        """Point out that there is something to compare with, until the user has seen the page."""
        truth = self._scoring.truth.value
        self.offer.setVisible(bool(truth and truth.scans) and not self._has_shown_errors)

    def _follow_document(self) -> None:
        assert self._state.document.current is not None
        self._wanted = self._state.document.current.path
        self.nearby.setHidden(self._state.document.current.in_memory)
        self._mark_current()
        self.errors.mark(self._wanted)
        by, following = -1 if self._backwards else 1, None
        if (number := self.scans.row_of(self._wanted)) is not None:
            self.list.scrollTo(self.scans.index(number))
            if 0 <= number + by < len(self.scans.rows):
                following = self.scans.rows[number + by].path
        if following := self.errors.neighbour(by) if self._shows_errors else following:
            self._state.document.preload(following)

    def _mark_current(self) -> None:
        """Highlight the open scan's row, without opening it again or scrolling."""
        number = self.scans.row_of(self._wanted) if self._wanted else None
        self._following = True
        self.list.setAutoScroll(False)
        self.list.setCurrentIndex(QModelIndex() if number is None else self.scans.index(number))
        self.list.setAutoScroll(True)
        self._following = False

    def _show_listing(self) -> None:
        state, entries = self._state, self.scans.entries
        for first in () if entries else state.browsed[:1]:
            state.report_error(f"There are no scans in {first}. Choose a folder that has some.")
        self._pages.setCurrentIndex(int(bool(entries)))
        self._name_listing()
        self.search.clear()
        self.list.scrollToTop()
        current = state.document.current
        is_listed = current is not None and current.path in self.scans
        if entries and not is_listed and state.wants_listed_scan:
            self.list.setCurrentIndex(self.scans.index(0))
            self._stand_in = self._wanted

    def _name_listing(self) -> None:
        for first in self._state.browsed[:1]:
            title = first.name if first.is_dir() and not self._state.names_hidden else "Scans"
            self.title.setText("Synthetic demo" if is_synthetic(first) else title)
        self.list.viewport().update()

    def _list_nearby(self) -> None:
        if current := self._state.document.current:
            self._state.open_paths([current.path.parent])

    def _follow_camera(self) -> None:
        """No row is the camera's, and a click on any row leaves it."""
        current, is_live = self._state.document.current, self._state.camera.is_open
        self._stand_in, self._wanted = None, None if is_live or not current else current.path
        self.nearby.setVisible(bool(current and not current.in_memory))
        self._mark_current()

    def _leave_for_frame(self) -> None:
        if self._state.playhead.number is not None:
            self._leave_be()

    def _leave_be(self) -> None:
        self._stand_in = None

    def _show_worst(self) -> None:
        """Go to the top of the sorted list, unless the user has set to work meanwhile."""
        if self._stand_in is not None and self._stand_in == self._wanted:
            readable = (
                n for n, e in enumerate(self.scans.rows) if Cause.UNREADABLE not in causes_of(e)
            )
            self.list.setCurrentIndex(self.scans.index(next(readable, 0)))
            self._backwards = False

    def _resume(self) -> None:
        self.scans.analysis.retry()
        self.resume.hide()

    def _filter(self) -> None:
        self._arrange()
        self.list.scrollToTop()

    def _arrange(self) -> None:
        self.scans.search, self.scans.cause = self.search.text(), self.causes.currentData() or ""
        self.scans.worst_first = self.order.isChecked()
        self.scans.arrange()
        self._count()

    def _count(self) -> None:
        scans = self.scans
        total, shown = len(scans.entries), len(scans.rows)
        listed = scans_in_words(total) if shown == total else f"{shown:,} of {total:,}"
        self.count.setText(listed + (f" · {scans.troubled:,} to check" if scans.troubled else ""))
        self.resume.setVisible(scans.waiting > 0 and not scans.analysis.is_running)
        if not self.causes.view().isVisible():
            self.causes.clear()
            self.causes.addItem("All scans", "")
            for cause, count in scans.cause_counts.most_common():
                self.causes.addItem(f"{cause.value} ({count:,})", cause.value)
            self.causes.setCurrentIndex(max(0, self.causes.findData(scans.cause)))
            self.causes.view().setMinimumWidth(self.causes.view().sizeHintForColumn(0) + 30)
