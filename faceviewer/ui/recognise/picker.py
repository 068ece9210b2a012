"""The controls that choose the gallery and the matcher."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QSizePolicy, QWidget

from faceviewer.settings import MATCHERS
from faceviewer.ui.icons import drawing
from faceviewer.ui.painting import draw_text
from faceviewer.ui.recognise import choosing
from faceviewer.ui.recognise.candidates import SIDES
from faceviewer.ui.recognise.editing import Editor
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.sources import Source
from faceviewer.ui.recognise.words import people_in_words, scans_in_words
from faceviewer.ui.theme import colours
from faceviewer.ui.widgets import ignore_wheel, plain_tip, row
from faceviewer.ui.workbench import Workbench


def fill_gallery_menu(menu: QMenu, bench: Workbench) -> None:
    state = bench.shared(GalleryState)
    roster, last = state.roster, Path(bench.preferences.get("gallery", ""))
    menu.addAction("Open a gallery file…", partial(choosing.ask_gallery_file, bench))
    menu.addAction("Use a folder of scans…", partial(choosing.ask_gallery_folder, bench))
    menu.addAction("New gallery…", bench.shared(Editor).create)
    if last.is_file() and not (roster and roster.path.absolute() == last):
        name = bench.shared(Names).unless_hidden(last.name, "the last gallery")
        menu.addAction(f"Reopen {name}".replace("&", "&&"), lambda: state.load(Source(last)))
    if (listed := bench.listed_gallery()) and not (roster and roster.path == listed[0]):
        menu.addAction("Use the open folder's gallery", lambda: bench.request_gallery(*listed))
    if not state.is_synthetic:
        menu.addAction("Use the demo", bench.open_demo)
    if roster:
        menu.addSeparator()
        if roster.grouping:
            menu.addAction("Review the grouping…", partial(choosing.regroup_gallery, bench))
        menu.addAction("Choose probes for the CMC…", partial(choosing.ask_probes, bench))
        menu.addAction("Read the gallery again", lambda: state.reload())


class SearchChoices(QWidget):
    """The gallery and the matcher, side by side."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.gallery, self.matcher = GalleryPicker(bench), MatcherChoice(bench)
        self.matcher.setFixedHeight(self.gallery.sizeHint().height())
        self.setLayout(row(self.gallery, self.matcher, spacing=6, margins=SIDES))


class GalleryPicker(QPushButton):
    """Names the gallery in use, and offers others."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.shared(GalleryState)
        self.title = self.detail = ""
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill_menu)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for signal in (self._state.changed, bench.document.opened, bench.names_switched):
            signal.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(150, 46)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        middle = self.height() / 2
        tone = colours().warning if self._state.is_stand_in else colours().muted
        line = QRectF(11, middle - 17, self.width() - 38, 18)
        with QPainter(self) as painter:
            draw_text(painter, line, self.title, colours().text, 13, bold=True)
            draw_text(painter, line.translated(0, 17), self.detail, tone, 11)
            arrow = QRectF(self.width() - 23, middle - 7, 14, 14)
            drawing("chevron-down", colours().muted).render(painter, arrow)

    def _fill_menu(self) -> None:
        self.menu().clear()
        fill_gallery_menu(self.menu(), self._bench)

    def _refresh(self) -> None:
        roster, gallery = self._state.roster, self._state.gallery
        self.title, self.detail, tip = "No gallery", "Choose one", "The people to search"
        if roster:
            names = self._bench.shared(Names)
            title = names.unless_hidden(roster.path.absolute().name, "Gallery")
            self.title = "Synthetic demo" if self._state.is_synthetic else title
            self.detail = people_in_words(len(roster.people))
            if self._state.is_stand_in:
                self.detail = "Choose your own"
            elif gallery and gallery.skipped:
                self.detail += f", {len(gallery.skipped):,} unusable"
            elif roster.scan_count != len(roster.people):
                self.detail += f", {scans_in_words(roster.scan_count)}"
            scheme = f"\nNamed by {roster.grouping.scheme}" if roster.grouping else ""
            tip = names.unless_hidden(f"{roster.path}{scheme}", tip)
        self.setToolTip(plain_tip(tip))
        self.setAccessibleName(f"Gallery: {self.title}, {self.detail}")
        self.update()


class MatcherChoice(QComboBox):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._document = bench.document
        for place, name in enumerate(MATCHERS):
            self.addItem(name)
            self.setItemData(place, MATCHERS[name], Qt.ItemDataRole.ToolTipRole)
        self.setAccessibleName("Matcher")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        ignore_wheel(self)
        self.textActivated.connect(partial(choosing.use_matcher, bench))
        self._document.settings_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        name = self._document.settings.matcher
        self.setCurrentText(name)
        self.setToolTip(f"Matcher. {MATCHERS[name]}")
