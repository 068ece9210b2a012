"""The controls that choose the gallery and the matcher."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QMenu, QPushButton, QSizePolicy, QWidget

from faceviewer.core.registry import MATCHERS
from faceviewer.ui.panels import choosing
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.panels.verdict import SIDES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.gallery import FolderChoice
from faceviewer.ui.widgets.controls import ignore_wheel
from faceviewer.ui.widgets.icons import drawing
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.makers import plain_tip
from faceviewer.ui.widgets.painting import draw_text
from faceviewer.ui.widgets.theme import colours
from faceviewer.ui.widgets.words import people_in_words, scans_in_words, shortened


def fill_gallery_menu(menu: QMenu, state: AppState) -> None:
    gallery_state = state.gallery
    roster, last = gallery_state.roster, Path(state.preferences.get("gallery", ""))
    menu.addAction("Open a gallery file…", partial(choosing.ask_gallery_file, state))
    menu.addAction("Use a folder of scans…", partial(choosing.ask_gallery_folder, state))
    menu.addAction("New gallery…", Editor(state).create)
    if last.is_file() and not (roster and roster.path.absolute() == last):
        name = state.unless_hidden(last.name, "the last gallery")
        menu.addAction(
            f"Reopen {name}".replace("&", "&&"), lambda: gallery_state.load(FolderChoice(last))
        )
    if (listed := state.listed_gallery()) and not (roster and roster.path == listed[0]):
        menu.addAction("Use the open folder's gallery", lambda: state.gallery.open(*listed))
    if not gallery_state.is_synthetic:
        menu.addAction("Use the demo", state.open_demo)
    if roster:
        menu.addSeparator()
        if roster.grouping:
            menu.addAction("Review the grouping…", partial(choosing.regroup_gallery, state))
        menu.addAction("Choose probes for the CMC…", partial(choosing.ask_probes, state))
        menu.addAction("Read the gallery again", lambda: gallery_state.reload())


class SearchChoices(QWidget):
    """The gallery and the matcher, side by side."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.gallery, self.matcher = GalleryPicker(state), MatcherChoice(state)
        self.matcher.setFixedHeight(self.gallery.sizeHint().height())
        self.setLayout(row(self.gallery, self.matcher, spacing=6, margins=SIDES))


class GalleryPicker(QPushButton):
    """Names the gallery in use, and offers others."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._gallery = state, state.gallery
        self.title = self.detail = ""
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._fill_menu)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        for signal in (self._gallery.changed, state.document.opened, state.names_switched):
            signal.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(150, 46)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        middle = self.height() / 2
        tone = colours().warning if self._gallery.is_stand_in else colours().muted
        line = QRectF(11, middle - 17, self.width() - 38, 18)
        with QPainter(self) as painter:
            draw_text(painter, line, self.title, colours().text, 13, bold=True)
            draw_text(painter, line.translated(0, 17), self.detail, tone, 11)
            arrow = QRectF(self.width() - 23, middle - 7, 14, 14)
            drawing("chevron-down", colours().muted).render(painter, arrow)

    def _fill_menu(self) -> None:
        self.menu().clear()
        fill_gallery_menu(self.menu(), self._state)

    def _refresh(self) -> None:
        roster, gallery = self._gallery.roster, self._gallery.opened.value
        self.title, self.detail, tip = "No gallery", "Choose one", "The people to search"
        if roster:
            names = self._state
            title = names.unless_hidden(roster.path.absolute().name, "Gallery")
            self.title = "Synthetic demo" if self._gallery.is_synthetic else title
            self.detail = people_in_words(len(roster.people))
            if self._gallery.is_stand_in:
                self.detail = "Choose your own"
            elif gallery and gallery.skipped:
                self.detail += f", {len(gallery.skipped):,} unusable"
            elif len(roster.members) != len(roster.people):
                self.detail += f", {scans_in_words(len(roster.members))}"
            scheme = f"\nNamed by {roster.grouping.scheme}" if roster.grouping else ""
            tip = names.unless_hidden(f"{roster.path}{scheme}", tip)
        self.setToolTip(plain_tip(tip))
        self.setAccessibleName(f"Gallery: {self.title}, {self.detail}")
        self.update()


class MatcherChoice(QComboBox):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._document = state.document
        for name in MATCHERS:
            self._offer(name)
        self.setAccessibleName("Matcher")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        ignore_wheel(self)
        self.activated.connect(lambda place: choosing.use_matcher(state, self.itemData(place)))
        self._document.settings_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        name = self._document.settings.matcher
        if self.findData(name) < 0:
            self._offer(name)
        self.setCurrentIndex(self.findData(name))
        self.setToolTip(plain_tip(f"Matcher. {MATCHERS.about(name)}"))

    def _offer(self, name: str) -> None:
        self.addItem(shortened(name, 11), name)
        tip = plain_tip(MATCHERS.about(name))
        self.setItemData(self.count() - 1, tip, Qt.ItemDataRole.ToolTipRole)
