"""The selected person's scans, and what can be done with them."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.problems import Status
from faceviewer.ui.recognise.candidates import SIDES
from faceviewer.ui.recognise.cards import Card, CardList
from faceviewer.ui.recognise.editing import Editor
from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.recognise.names import Names
from faceviewer.ui.recognise.portraits import Portraits
from faceviewer.ui.recognise.sources import Member
from faceviewer.ui.recognise.words import people_in_words
from faceviewer.ui.widgets import (
    STRETCH,
    ElidedLabel,
    action,
    button,
    column,
    frame,
    label,
    row,
    tool_button,
)
from faceviewer.ui.workbench import Workbench


class PersonPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._state, self._names = bench.shared(GalleryState), bench.shared(Names)
        editor = bench.shared(Editor)
        self.subjects: list[str] = []
        self._members: list[Member] = []
        self.title = ElidedLabel(role="title")
        self.scans = CardList(bench.shared(Portraits), "Scans", 64)
        self.rename = action(
            self, "Rename…", lambda: editor.rename(self.subjects[0]), "F2", "pencil"
        )
        self.remove = action(
            self, "Remove…", lambda: editor.remove_people(self.subjects), "Del", "trash"
        )
        self.add = button(
            "Add…", lambda: editor.add_files(self.subjects[0]), tip="Add scans of this person"
        )
        self.move_scan = button(
            "Move…", lambda: editor.move(self._scan), tip="Give this scan to another person"
        )
        self.remove_scan = button(
            "Remove…", lambda: editor.remove_scan(self._scan), tip="Remove this scan"
        )
        self._edits = frame(
            row(self.add, self.move_scan, self.remove_scan, spacing=6, margins=SIDES)
        )
        self._tools = frame(row(tool_button(self.rename), tool_button(self.remove), spacing=2))
        self._note = label(
            "A folder is used as it is. Save it as a gallery file to edit it.", "small", True
        )
        self._note.setContentsMargins(*SIDES)
        top = row(self.title, STRETCH, self._tools, margins=(12, 0, 10, 0))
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

    def show_people(self, subjects: list[str]) -> None:
        roster, gallery, names = self._state.roster, self._state.gallery, self._names
        self.subjects, is_one = subjects, len(subjects) == 1
        self._members = roster.people[subjects[0]] if roster and is_one else []
        several = people_in_words(len(subjects)) if subjects else ""
        self.title.setText(names.of(subjects[0]) if is_one else several)
        unusable = {entry.label: entry for entry in gallery.skipped} if gallery else {}
        cards = []
        for member in self._members:
            detail, tone = member.enrolled_on and f"Enrolled {member.enrolled_on}", "muted"
            if failed := unusable.get(member.entry.label):
                detail, tone = (
                    names.of_trouble(" ".join(p.message for p in failed.problems)),
                    "failed",
                )
            elif member.status is Status.WARNING:
                detail, tone = f"{detail}, with warnings", "warning"
            if member.entry.stored and member.entry.corrected and not failed:
                detail += ", corrected"
            cards.append(Card(member.entry, detail, tone))
        titles = [
            names.unless_hidden(member.entry.name, f"Scan {number}")
            for number, member in enumerate(self._members, 1)
        ]
        self.scans.show_cards(titles, cards.__getitem__)
        self.scans.select(0)
        self._enable()

    @property
    def _scan(self) -> Member:
        return self._members[self.scans.selected[0]]

    def _enable(self) -> None:
        roster = self._state.roster
        is_file = bool(roster and roster.file)
        self._tools.setVisible(is_file and bool(self.subjects))
        self._edits.setVisible(is_file and bool(self._members))
        self._note.setVisible(roster is not None and not is_file)
        self.rename.setEnabled(is_file and len(self.subjects) == 1)
        self.remove.setEnabled(is_file and bool(self.subjects))
        for choice in (self.move_scan, self.remove_scan):
            choice.setEnabled(bool(self.scans.selected))
