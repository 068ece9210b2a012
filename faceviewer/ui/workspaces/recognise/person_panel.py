"""The selected person's scans, and what can be done with them."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.core.problems import Status
from faceviewer.datasets.labels import LabelledScan
from faceviewer.ui.panels.cards import Card, CardList
from faceviewer.ui.panels.editing import Editor
from faceviewer.ui.panels.verdict import SIDES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.controls import ElidedLabel
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import action, button, label, tool_button
from faceviewer.ui.widgets.words import people_in_words


class PersonPanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._gallery, self._state = state.gallery, state
        editor = Editor(state)
        self.subjects: list[str] = []
        self._members: list[LabelledScan] = []
        self.title = ElidedLabel(role="title")
        self.scans = CardList(state.portraits, "Scans", 64)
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
        roster, gallery, names = self._gallery.roster, self._gallery.opened.value, self._state
        self.subjects, is_one = subjects, len(subjects) == 1
        self._members = roster.people[subjects[0]] if roster and is_one else []
        several = people_in_words(len(subjects)) if subjects else ""
        self.title.setText(names.person_name(subjects[0]) if is_one else several)
        unusable = {entry.label: entry for entry in gallery.skipped} if gallery else {}
        cards = []
        for member in self._members:
            detail, tone = member.enrolled_at and f"Enrolled {member.enrolled_at[:10]}", "muted"
            if failed := unusable.get(member.label):
                detail, tone = (
                    names.of_trouble(" ".join(p.message for p in failed.problems)),
                    "failed",
                )
            elif member.status is Status.WARNING:
                detail, tone = f"{detail}, with warnings", "warning"
            if member.corrected and not failed:
                detail += ", corrected"
            cards.append(Card(member, detail, tone))
        titles = [
            names.unless_hidden(member.name, f"Scan {number}")
            for number, member in enumerate(self._members, 1)
        ]
        self.scans.show_cards(titles, cards.__getitem__)
        self.scans.select(0)
        self._enable()

    @property
    def _scan(self) -> LabelledScan:
        return self._members[self.scans.selected[0]]

    def _enable(self) -> None:
        roster = self._gallery.roster
        is_file = bool(roster and roster.file)
        self._tools.setVisible(is_file and bool(self.subjects))
        self._edits.setVisible(is_file and bool(self._members))
        self._note.setVisible(roster is not None and not is_file)
        self.rename.setEnabled(is_file and len(self.subjects) == 1)
        self.remove.setEnabled(is_file and bool(self.subjects))
        for choice in (self.move_scan, self.remove_scan):
            choice.setEnabled(bool(self.scans.selected))
