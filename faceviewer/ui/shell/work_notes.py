"""Notes in the status bar that stay: settings that are not the default, and missing files."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from faceviewer.core.settings import PRESETS, Settings
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.project import ProjectState
from faceviewer.ui.widgets.icons import set_icon
from faceviewer.ui.widgets.layout import row
from faceviewer.ui.widgets.makers import action, plain_tip, set_tone, tool_button
from faceviewer.ui.widgets.words import shortened

CHANGES_NAMED = 2


class WorkNotes(QFrame):
    def __init__(
        self, state: AppState, project: ProjectState, edit_settings: Callable[[], object]
    ) -> None:
        super().__init__()
        self._document, self._project = state.document, project
        self.missing = tool_button(action(self, "", project.say_missing), with_text=True)
        self.settings = tool_button(action(self, "", edit_settings), with_text=True)
        for note, icon, tone in (
            (self.missing, "triangle-alert", "warning"),
            (self.settings, "sliders-horizontal", "accent"),
        ):
            note.setProperty("role", "note")
            set_icon(note.defaultAction(), icon, tone)
            set_tone(note, tone)
        self.setLayout(row(self.missing, self.settings, spacing=4))
        project.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        changes, count = changes_in_words(self._document.settings), len(self._project.missing)
        more = [f"{len(changes) - CHANGES_NAMED} more"] * (len(changes) > CHANGES_NAMED)
        text = f"Settings: {', '.join(changes[:CHANGES_NAMED] + more)}"
        tip = "\n".join(["Not the default. Click to change:", *changes])
        _word(self.settings.defaultAction(), text, tip)
        _word(self.missing.defaultAction(), f"{count:,} missing", "List what was not found")
        self.settings.setVisible(bool(changes))
        self.missing.setVisible(bool(count))


def changes_in_words(settings: Settings) -> list[str]:
    """Name the nearest preset, and what differs from it, the matcher first."""
    differences = {
        preset: {name: v for name, v in vars(settings).items() if v != getattr(usual, name)}
        for preset, usual in PRESETS.items()
    }
    preset = min(differences, key=lambda name: len(differences[name]))
    changes = sorted(differences[preset].items(), key=lambda item: item[0] != "matcher")
    return [f"{preset} preset"] * (preset != "default") + [_change(*item) for item in changes]


def _change(name: str, value: str | float) -> str:
    if name == "model":  # its path may name someone
        return "own face model"
    if name == "matcher" and Settings(matcher=str(value)).reads_colour:
        return f"matcher {value} (keeps pictures of faces)"
    shown = shortened(value, 30) if isinstance(value, str) else f"{value:g}"
    return f"{name.removesuffix('_mm').replace('_', ' ')} {shown}{' mm' * name.endswith('_mm')}"


def _word(command: QAction, text: str, tip: str) -> None:
    command.setText(text)
    command.setIconText(f" {text}")
    command.setToolTip(plain_tip(tip))
