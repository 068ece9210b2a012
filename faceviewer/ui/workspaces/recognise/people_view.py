"""Lists the gallery's people and their scans, and edits a gallery file."""

from __future__ import annotations

from collections import Counter
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from faceviewer.ui.panels.cards import Card, CardList
from faceviewer.ui.panels.choosing import ask_gallery_file, regroup_gallery
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel, EmptyState
from faceviewer.ui.widgets.layout import column, frame, row
from faceviewer.ui.widgets.makers import action, button, tool_button
from faceviewer.ui.widgets.words import NOBODY, people_in_words, scans_in_words
from faceviewer.ui.workspaces.recognise.audit import AuditDialog
from faceviewer.ui.workspaces.recognise.person_panel import PersonPanel


class PeopleView(QWidget):
    """The grid of people. Its `person` panel belongs beside it."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state, self._gallery = state, state.gallery
        editor = Editor(state)
        self._subjects: list[str] = []  # of the cards on show
        self.grid = CardList(state.portraits, "People", 172, 128)
        self.person = PersonPanel(state)
        self.filter = QLineEdit(placeholderText="Find a person", clearButtonEnabled=True)
        self.filter.setToolTip("Any part of a name  (Ctrl+F)")
        self.filter.setFixedWidth(220)
        self.count = ElidedLabel(role="muted")
        self.add_open = button("Enrol the open scan…", editor.add_open_scan, "user-plus")
        self.add_files = button("Add scans…", editor.add_files, "plus")
        self.add_folder = button("Add a folder…", editor.add_folder, "folder-open", primary=True)
        self.regroup = button("Review the grouping…", partial(regroup_gallery, state), "pencil")
        tip = "A gallery file can be edited, and needs none of the scans' own files"
        self.save = button("Save as a gallery file…", editor.save_folder, "download", tip, True)
        self.audit = action(
            self, "Check", self._audit, icon="circle-check", tip="Find scans under a wrong name"
        )
        self._for_file = (self.add_open, self.add_files, self.add_folder)
        self._for_folder = (self.regroup, self.save)
        choices = (tool_button(self.audit, True), *self._for_file, *self._for_folder)
        top = row(self.filter, 4, self.count, *choices, margins=12)
        top.setStretchFactor(self.count, 1)
        self._top = frame(top, "bar")
        self._no_gallery = EmptyState(
            "users",
            "Start a gallery",
            "A gallery is one private file with the people to search for.",
            button("New gallery…", editor.create, "plus", primary=True),
            button("Open a gallery file…", partial(ask_gallery_file, state)),
        )
        self._nobody = EmptyState("user-plus", "", "")
        self._pages = QStackedWidget()
        for page in (self._no_gallery, self._nobody, self.grid):
            self._pages.addWidget(page)
        self.setLayout(
            column(self._top, frame(row(self._pages, margins=(12, 10, 2, 0)), "canvas"), spacing=0)
        )

        self.filter.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.filter.returnPressed.connect(self.grid.setFocus)
        action(self, "Find a person", self.filter.setFocus, "Ctrl+F")
        for command in (self.person.rename, self.person.remove):
            command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.grid.addAction(command)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.filter.textChanged.connect(lambda: self._list(0))
        self.grid.selectionModel().selectionChanged.connect(self._show_selected)
        self._gallery.listed.connect(self._list)
        self._gallery.changed.connect(self._note_unusable)
        state.names_switched.connect(self.filter.clear)
        state.names_switched.connect(self._list)
        state.document.opened.connect(self._enable)
        self._list()

    def _list(self, place: int | None = None) -> None:
        """Keep the place in the grid, as the gallery is listed again after each change."""
        roster, gallery, names = self._gallery.roster, self._gallery.opened.value, self._state
        people, wanted = roster.people if roster else {}, self.filter.text().strip().casefold()
        titles = {name: t for name in people if wanted in (t := names.person_name(name)).casefold()}
        unusable = Counter(entry.subject for entry in gallery.skipped) if gallery else Counter()
        subjects, before = list(titles), next(iter(self.person.subjects), None)
        if place is None:
            row_before = max(0, self.grid.currentIndex().row())
            place = subjects.index(before) if before in titles else row_before

        def card_at(place: int) -> Card:
            scans, failed = people[subjects[place]], unusable[subjects[place]]
            detail = scans_in_words(len(scans)) + f", {failed:,} unusable" * bool(failed)
            return Card(scans[0], detail, "failed" if failed else "muted")

        page = self._no_gallery if roster is None else self.grid if titles else self._nobody
        self._pages.setCurrentWidget(page)
        if self.grid.isVisible() and not self.filter.hasFocus():
            self.grid.setFocus()
        self._subjects = subjects
        self.grid.show_cards(list(titles.values()), card_at)
        self.grid.select(place)
        total = people_in_words(len(people))
        self.count.setText(f"{len(titles):,} of {total}" if wanted else total)
        self._nobody.title.setText("Nobody has that name" if people else NOBODY[0])
        self._nobody.text.setText("" if people else NOBODY[1])
        self._show_selected()
        self._enable()

    def _audit(self) -> None:
        dialog = AuditDialog(self._state)
        dialog.person_chosen.connect(self._go_to)
        dialog.open()

    def _go_to(self, subject: str) -> None:
        self.filter.clear()
        self.grid.select(self._subjects.index(subject))

    def _note_unusable(self) -> None:
        if self._gallery.opened.value and self._gallery.opened.value.skipped:
            self._list()

    def _enable(self) -> None:
        roster = self._gallery.roster
        wanted = () if roster is None else self._for_file if roster.file else self._for_folder
        for choice in (*self._for_file, *self._for_folder):
            choice.hide()  # all first: together they would widen the window
        for choice in wanted:
            choice.show()
        self._top.setHidden(roster is None)
        self.audit.setEnabled(bool(roster and roster.people))
        self.add_open.setEnabled(self._state.document.current is not None)

    def _show_selected(self) -> None:
        self.person.show_people([self._subjects[place] for place in self.grid.selected])
