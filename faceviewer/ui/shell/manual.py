"""The window that shows the manual. It reads only the installed pages and their pictures."""

from __future__ import annotations

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QFontDatabase,
    QHideEvent,
    QImage,
    QMouseEvent,
    QMovie,
    QResizeEvent,
    QShowEvent,
    QTextDocument,
)
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

from faceviewer.core.folders import MANUAL
from faceviewer.core.manual import manual_pages
from faceviewer.ui.shell.manual_html import html_of, style_sheet
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, label, tool_button
from faceviewer.ui.widgets.theme import colours, font, theme

FIRST_SIZE = QSize(1120, 860)
FRAME_ROOM = QSize(40, 60)
MAX_TEXT_WIDTH, MIN_MARGIN = 820, 28
REFIT_AFTER_MS = 80
IMAGE = QTextDocument.ResourceType.ImageResource


class Place(NamedTuple):
    """A page, and the share of its length that has scrolled out of view."""

    page: Path
    scrolled: float = 0


class PageView(QTextBrowser):
    """One page, in a column that is never too wide to read, with its pictures scaled to fit."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.page = MANUAL
        self._movies: list[QMovie] = []
        self._laid_out_for = 0  # the view's width at the time
        self._refit = QTimer(self, singleShot=True, interval=REFIT_AFTER_MS)
        self._refit.timeout.connect(self._fit)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        # Tables wrap, but rounding makes some a pixel too wide.
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFont(font(14))
        theme().changed.connect(self.redraw)

    @property
    def place(self) -> Place:
        return Place(self.page, self.verticalScrollBar().value() / self.document().size().height())

    def show_place(self, place: Place) -> None:
        self.page, self._laid_out_for = place.page, self.viewport().width()
        for movie in self._movies:
            movie.stop()
            movie.deleteLater()
        self._movies.clear()
        document = self.document()
        document.clear()  # and with it the pictures, as they were last scaled
        monospace = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        document.setDefaultStyleSheet(style_sheet(colours(), monospace))
        self.setHtml(html_of(place.page))
        margins = document.rootFrame().frameFormat()
        margins.setMargin(MIN_MARGIN)
        margins.setLeftMargin((self._laid_out_for - self._text_width) / 2)
        margins.setRightMargin(margins.leftMargin())
        document.rootFrame().setFrameFormat(margins)
        height = document.size().height()  # lays out all of it, which sets the bar's range
        self.verticalScrollBar().setValue(round(place.scrolled * height))

    def redraw(self) -> None:
        if self.page.is_file():
            self.show_place(self.place)

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        address = QUrl(name)
        path = self.page.parent / address.path()
        if not address.isRelative() or address.host() or not path.is_file():
            return QImage()
        if path.suffix == ".gif":
            movie = QMovie(str(path), parent=self)
            movie.frameChanged.connect(partial(self._show_frame, address, movie))
            self._movies.append(movie)
            QTimer.singleShot(0, movie, movie.start)
        return self._scaled(QImage(str(path)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._refit.start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        for movie in self._movies:
            movie.start()

    def hideEvent(self, event: QHideEvent) -> None:
        for movie in self._movies:
            movie.stop()

    def _fit(self) -> None:
        if self._laid_out_for != self.viewport().width():
            self.redraw()

    @property
    def _text_width(self) -> int:
        return min(self._laid_out_for - 2 * MIN_MARGIN, MAX_TEXT_WIDTH)

    def _scaled(self, image: QImage) -> QImage:
        """Qt would scale without smoothing, which makes a screenshot's text unreadable."""
        if image.isNull():
            return image
        room, ratio = self._text_width, self.devicePixelRatioF()
        pixels = int(min(image.width(), room - 1) * ratio)
        image = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(ratio)
        return image

    def _show_frame(self, address: QUrl, movie: QMovie, number: int) -> None:
        self.document().addResource(IMAGE, address, self._scaled(movie.currentImage()))
        self.viewport().update()


class ManualWindow(QWidget):
    def __init__(self, parent: QWidget) -> None:
        pages = manual_pages()
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("faceviewer manual")
        self._behind: list[Place] = []
        self._ahead: list[Place] = []
        self.view, self.contents = PageView(), QListWidget()
        self.contents.setAccessibleName("Pages")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._items: dict[Path, QListWidgetItem] = {}
        for section, members in groupby(pages, lambda page: page.section):
            heading = QListWidgetItem(section, self.contents)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(font(12, bold=True))
            heading.setSizeHint(QSize(0, 34))
            heading.setTextAlignment(Qt.AlignmentFlag.AlignBottom)
            for page in members:
                self._items[page.path.resolve()] = item = QListWidgetItem(page.title, self.contents)
                item.setSizeHint(QSize(0, 26))

        back = partial(self._travel, self._behind, self._ahead)
        forward = partial(self._travel, self._ahead, self._behind)
        self.back = action(self, "Back", back, "Alt+Left Back", "chevron-left")
        self.forward = action(self, "Forward", forward, "Alt+Right Forward", "chevron-right")
        self.search = QLineEdit(placeholderText="Find on this page", clearButtonEnabled=True)
        self.search.setFixedWidth(220)
        self.missing = label(role="small")
        action(self, "Find on this page", self._start_search, "Ctrl+F")
        action(self, "Close the manual", self.close, "Ctrl+W Esc")
        arrows = map(tool_button, (self.back, self.forward))
        tools = row(
            *arrows, STRETCH, self.missing, 6, self.search, spacing=2, margins=(10, 6, 10, 7)
        )
        side = frame(column(self.contents, margins=(10, 0, 10, 8)))
        side.setFixedWidth(236)
        self.setLayout(column(frame(tools, "bar"), row(side, self.view, spacing=0), spacing=0))
        self.setMinimumSize(640, 400)
        self.view.setFocus()
        self.resize(FIRST_SIZE.boundedTo(self.screen().availableSize() - FRAME_ROOM))

        self.view.anchorClicked.connect(self._follow_link)
        self.contents.currentItemChanged.connect(self._follow_contents)
        self.search.textEdited.connect(partial(self._find, False))
        self.search.returnPressed.connect(partial(self._find, True))

    def bring_forward(self) -> None:
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.show()
        self.raise_()
        self.activateWindow()

    def show_page(self, page: Path, anchor: str = "") -> None:
        """Come to the front, on a page or on one of its headings."""
        self.bring_forward()
        if self.view.page.is_file():
            self._behind.append(self.view.place)
        self._ahead.clear()
        self._show(Place(page.resolve()))
        if anchor:
            self.view.scrollToAnchor(anchor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        keys = {Qt.MouseButton.BackButton: self.back, Qt.MouseButton.ForwardButton: self.forward}
        if command := keys.get(event.button()):
            command.trigger()

    def _travel(self, towards: list[Place], away: list[Place]) -> None:
        if towards:
            away.append(self.view.place)
            self._show(towards.pop())

    def _show(self, place: Place) -> None:
        self.view.show_place(place)
        self.contents.setCurrentRow(
            self.contents.row(i) if (i := self._items.get(place.page)) else -1
        )
        self.back.setEnabled(bool(self._behind))
        self.forward.setEnabled(bool(self._ahead))
        self.missing.clear()

    def _follow_link(self, address: QUrl) -> None:
        page = self.view.page
        self.show_page(page.parent / address.path() if address.path() else page, address.fragment())

    def _follow_contents(self) -> None:
        for page, item in self._items.items():
            if item is self.contents.currentItem() and page != self.view.page:
                self.show_page(page)

    def _start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _find(self, is_next: bool, *_: object) -> None:
        cursor, words = self.view.textCursor(), self.search.text()
        start = cursor.selectionEnd() if is_next else cursor.selectionStart()
        found = self.view.document().find(words, start)
        found = self.view.document().find(words, 0) if found.isNull() else found
        if not found.isNull():
            self.view.setTextCursor(found)
        self.missing.setText("Not on this page" if words and found.isNull() else "")
