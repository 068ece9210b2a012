"""Where visitors are enrolled, listed, forgotten and saved."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QMenu, QProgressBar

from faceviewer.gallery.file import MAX_NAME_LENGTH
from faceviewer.gallery.visitors import Visitor
from faceviewer.ui.panels import dialogs
from faceviewer.ui.panels.choosing import GALLERY_FILES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.widgets.layout import column, row
from faceviewer.ui.widgets.makers import action, button, label, set_tone
from faceviewer.ui.workspaces.present.live_story import name_in_words

IN_MEMORY = "Visitors are kept in memory only, and are forgotten on exit, unless saved."


class Desk(QFrame):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self._state, self._visitors = state, state.visitors
        self.name = QLineEdit(placeholderText="Name", maxLength=MAX_NAME_LENGTH)
        self.name.setAccessibleName("The visitor's name")
        self.enrol = button("", self._enrol, tip="Scan the person in view  (Enter)", primary=True)
        self.progress = QProgressBar(textVisible=False)
        self.refusal, self.promise = label(wrap=True), label(IN_MEMORY, wrap=True)
        set_tone(self.refusal, "failed")
        set_tone(self.promise, "accent")
        self.heading, self.list = label(role="strong"), QListWidget()
        self.list.setAccessibleName("Visitors")
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # keeps the marks at the end
        self.list.setMinimumHeight(30)
        self.forget = button("Forget", lambda: self._visitors.forget(self._chosen))
        self.forget_all = button("Forget all", self._forget_all)
        self.save = button("Save to a gallery…", tip="Write this visitor's name and face to a file")
        self.save_menu = QMenu(self)
        self.save_menu.aboutToShow.connect(self._fill_menu)
        self.save.setMenu(self.save_menu)
        action(self, "Type a name, then enrol", self._enter, "Return Enter")
        entry = row(self.name, self.enrol), self.progress, self.refusal
        choices = row(self.forget, self.forget_all), self.save
        layout = column(*entry, 2, self.heading, self.list, *choices, self.promise, margins=14)
        layout.setStretchFactor(self.list, 1)
        self.setLayout(layout)
        self._visitors.changed.connect(self._refresh)
        self._visitors.listed.connect(self._list)
        self._visitors.enrolled.connect(self._welcome)
        state.names_switched.connect(self._list)
        self._list()

    def escape(self) -> bool:
        """Cancel the enrolment, or leave the name box. Tell whether there was either to do."""
        is_busy = self._visitors.is_enrolling or self.name.hasFocus()
        self._visitors.cancel()
        self.setFocus()
        return is_busy

    @property
    def _chosen(self) -> Visitor:
        return list(self._visitors.badges)[self.list.currentRow()]

    def _enter(self) -> None:
        if self.name.hasFocus():
            self.enrol.click()
        else:
            self.name.setFocus()
            self.name.selectAll()

    def _enrol(self) -> None:
        if self._visitors.is_enrolling:
            self._visitors.cancel()
            return
        self._visitors.enrol(self.name.text())
        (self if self._visitors.is_enrolling else self.name).setFocus()

    def _welcome(self) -> None:
        self.name.setText("")  # unlike `clear`, this leaves nothing to undo
        self.list.setCurrentRow(self.list.count() - 1)

    def _forget_all(self) -> None:
        detail = "This cannot be undone. Anyone who was saved stays in their gallery."
        if dialogs.confirm("Forget all visitors?", detail, "Forget all"):
            self._visitors.forget(*self._visitors.badges)

    def _fill_menu(self) -> None:
        menu, roster, visitor = self.save_menu, self._state.gallery.roster, self._chosen

        def save(*paths: Path | None) -> None:
            for path in filter(None, paths):
                self._visitors.save(visitor, path)

        title = "Save the visitor"
        menu.clear()
        if roster and roster.file:
            menu.addAction("The gallery in use", lambda: save(roster.path))
        menu.addAction("A gallery file…", lambda: save(*dialogs.ask_files(title, GALLERY_FILES)))
        menu.addAction(
            "A new gallery file…",
            lambda: save(dialogs.ask_new_file(title, "visitors.gallery", GALLERY_FILES)),
        )

    def _list(self) -> None:
        badges, place = self._visitors.badges, self.list.currentRow()
        self.list.clear()
        for visitor, badge in badges.items():
            marks = ["synthetic"] * badge.is_synthetic + ["saved"] * bool(badge.saved_in)
            self.list.addItem(" · ".join([name_in_words(visitor.name, self._state), *marks]))
        self.list.setCurrentRow(min(max(place, 0), len(badges) - 1))
        self.heading.setText(f"Visitors: {len(badges)}" if badges else "No visitors yet")
        for command in (self.forget, self.forget_all, self.save):
            command.setEnabled(bool(badges))
        modes = QLineEdit.EchoMode
        self.name.setEchoMode(modes.Password if self._state.names_hidden else modes.Normal)
        self._refresh()

    def _refresh(self) -> None:
        visitors = self._visitors
        self.enrol.setText("Cancel" if visitors.is_enrolling else "Enrol")
        self.enrol.setEnabled(self._state.camera.is_on)
        self.name.setEnabled(not visitors.is_enrolling)
        self.progress.setVisible(visitors.is_enrolling)
        self.progress.setValue(round(100 * visitors.progress) if visitors.is_enrolling else 0)
        self.refusal.setText(visitors.refusal)
        self.refusal.setVisible(bool(visitors.refusal))
