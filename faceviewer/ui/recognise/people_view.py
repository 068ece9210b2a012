"""Lists the gallery's people and their scans, and edits a gallery file."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from faceviewer.problems import Status
from faceviewer.ui.recognise.choosing import ask_gallery_file, regroup_gallery
from faceviewer.ui.recognise.editing import Editor
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.people_lists import Card, CardList
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.sources import Member
from faceviewer.ui.recognise.words import people_in_words, scans_in_words
from faceviewer.ui.widgets import (
    STRETCH,
    ElidedLabel,
    EmptyState,
    action,
    button,
    column,
    frame,
    label,
    row,
    tool_button,
)
from faceviewer.ui.workbench import Workbench


class PeopleView(QWidget):
    """The grid of people. Its `person` panel belongs beside it."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.shared(GalleryState)
        editor = bench.shared(Editor)
        self._cards: list[Card] = []
        self.grid = CardList(bench.shared(Portraits), "People", tiled=True)
        self.person = PersonPanel(bench)
        self.filter = QLineEdit(placeholderText="Find a person", clearButtonEnabled=True)
        self.filter.setFixedWidth(220)
        self.count = ElidedLabel(role="muted")
        self.add_open = button("Enrol the open scan…", editor.add_open_scan, "user-plus")
        self.add_files = button("Add scans…", editor.add_files, "plus")
        self.add_folder = button("Add a folder…", editor.add_folder, "folder-open", primary=True)
        self.regroup = button("Review the grouping…", partial(regroup_gallery, bench), "pencil")
        tip = "A gallery file can be edited, and needs none of the scans' own files"
        self.save = button("Save as a gallery file…", editor.save_folder, "download", tip, True)
        self._for_file = (self.add_open, self.add_files, self.add_folder)
        self._for_folder = (self.regroup, self.save)
        top = row(self.filter, 4, self.count, *self._for_file, *self._for_folder, margins=12)
        top.setStretchFactor(self.count, 1)
        self._top = frame(top, "bar")
        self._no_gallery = EmptyState(
            "users",
            "Start a gallery",
            "A gallery is one private file with the people to search for.",
            button("New gallery…", editor.create, "plus", primary=True),
            button("Open a gallery file…", partial(ask_gallery_file, bench)),
        )
        self._nobody = EmptyState("user-plus", "", "")
        self._pages = QStackedWidget()
        for page in (self._no_gallery, self._nobody, self.grid):
            self._pages.addWidget(page)
        self.setLayout(
            column(self._top, frame(row(self._pages, margins=(12, 10, 2, 0)), "canvas"), spacing=0)
        )

        action(self, "Find a person", self.filter.setFocus, "Ctrl+F")
        for command in (self.person.rename, self.person.remove):
            command.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            self.grid.addAction(command)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.filter.textChanged.connect(lambda: self._show_people())
        self.grid.selectionModel().selectionChanged.connect(self._show_selected)
        self._state.listed.connect(self._list)
        self._state.changed.connect(self._note_unusable)
        bench.document.opened.connect(self._enable)
        self._list()

    def _list(self) -> None:
        """Keep the place in the grid, as the gallery is listed again after each change."""
        roster, before = self._state.roster, self.person.names[:1]
        people = roster.people if roster else {}
        gallery = self._state.gallery
        unusable = {entry.subject for entry in gallery.skipped} if gallery else set()
        self._cards = [
            Card(
                scans[0].entry,
                name,
                scans_in_words(len(scans)),
                "failed" if name in unusable else "muted",
            )
            for name, scans in people.items()
        ]
        self._show_people(before[0] if before else "", max(0, self.grid.currentIndex().row()))
        self._enable()

    def _note_unusable(self) -> None:
        if self._state.gallery and self._state.gallery.skipped:
            self._list()

    def _enable(self) -> None:
        roster = self._state.roster
        self._top.setHidden(roster is None)
        is_file = bool(roster and roster.file)
        for choice in (*self._for_file, *self._for_folder):
            choice.setHidden(is_file == (choice in self._for_folder))
        self.add_open.setEnabled(self._bench.document.current is not None)

    def _show_people(self, name: str = "", place: int = 0) -> None:
        roster, wanted = self._state.roster, self.filter.text().strip().casefold()
        cards = [card for card in self._cards if wanted in card.title.casefold()]
        page = self._no_gallery if roster is None else self.grid if cards else self._nobody
        self._pages.setCurrentWidget(page)
        self.grid.show_cards(
            cards, next((i for i, c in enumerate(cards) if c.title == name), place)
        )
        total = people_in_words(len(self._cards))
        self.count.setText(f"{len(cards):,} of {total}" if wanted else total)
        self._nobody.title.setText(
            "Nobody has that name" if self._cards else "Nobody is enrolled yet"
        )
        advice = "Add a folder with one subfolder for each person, or single scans."
        self._nobody.text.setText("" if self._cards else advice)
        self._show_selected()

    def _show_selected(self) -> None:
        self.person.show_people([self.grid.cards[place].title for place in self.grid.selected])


class PersonPanel(QWidget):
    """The selected person's scans, and what can be done with them."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench, self._state = bench, bench.shared(GalleryState)
        editor = bench.shared(Editor)
        self.names: list[str] = []
        self._members: list[Member] = []
        self.title = ElidedLabel(role="title")
        self.scans = CardList(bench.shared(Portraits), "Scans", tiled=False)
        self.rename = action(self, "Rename…", lambda: editor.rename(self.names[0]), "F2", "pencil")
        self.remove = action(
            self, "Remove…", lambda: editor.remove_people(self.names), "Del", "trash"
        )
        self.add = button(
            "Add…", lambda: editor.add_files(self.names[0]), tip="Add scans of this person"
        )
        self.move_scan = button(
            "Move…", lambda: editor.move(self._scan), tip="Give this scan to another person"
        )
        self.remove_scan = button(
            "Remove…", lambda: editor.remove_scan(self._scan), tip="Remove this scan"
        )
        self._edits = frame(
            row(self.add, self.move_scan, self.remove_scan, spacing=6, margins=(12, 0, 12, 0))
        )
        self._tools = frame(row(tool_button(self.rename), tool_button(self.remove), spacing=2))
        self._note = label(
            "A folder is used as it is. Save it as a gallery file to edit it.", "small", True
        )
        self._note.setContentsMargins(12, 0, 12, 0)
        top = row(self.title, STRETCH, self._tools, margins=(12, 4, 10, 0))
        self.setLayout(
            column(
                top,
                row(self.scans, margins=(4, 0, 4, 0)),
                self._edits,
                self._note,
                margins=(0, 0, 0, 12),
            )
        )
        self.scans.selectionModel().selectionChanged.connect(self._enable)

    def show_people(self, names: list[str]) -> None:
        roster, gallery = self._state.roster, self._state.gallery
        self.names = names
        self._members = roster.people[names[0]] if roster and len(names) == 1 else []
        self.title.setText(people_in_words(len(names)) if len(names) > 1 else "".join(names))
        unusable = {entry.label: entry for entry in gallery.skipped} if gallery else {}
        cards = []
        for member in self._members:
            detail, tone = member.enrolled_on and f"Enrolled {member.enrolled_on}", "muted"
            if failed := unusable.get(member.entry.label):
                detail, tone = " ".join(p.message for p in failed.problems), "failed"
            elif member.status is Status.WARNING:
                detail, tone = f"{detail}, with warnings", "warning"
            cards.append(Card(member.entry, member.entry.name, detail, tone))
        self.scans.show_cards(cards)
        self._enable()

    @property
    def _scan(self) -> Member:
        return self._members[self.scans.selected[0]]

    def _enable(self) -> None:
        roster = self._state.roster
        is_file = bool(roster and roster.file)
        self._tools.setVisible(is_file and bool(self.names))
        self._edits.setVisible(is_file and bool(self._members))
        self._note.setVisible(roster is not None and not is_file)
        self.rename.setEnabled(is_file and len(self.names) == 1)
        self.remove.setEnabled(is_file and bool(self.names))
        for choice in (self.move_scan, self.remove_scan):
            choice.setEnabled(bool(self.scans.selected))
