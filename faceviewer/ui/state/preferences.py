"""What the window remembers between runs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from faceviewer.core.folders import REMEMBERED_PATHS, preferences_file

FORMAT_VERSION = 1
RECENT_COUNT = 10


class Preferences:
    def __init__(self) -> None:
        self._store = QSettings(str(preferences_file()), QSettings.Format.IniFormat)
        self._store.setValue("version", FORMAT_VERSION)

    def get(self, name: str, default: Any) -> Any:
        """Return a remembered value, as the type of `default`."""
        return self._store.value(name, default, type(default))

    def set(self, name: str, value: Any) -> None:
        self._store.setValue(name, value)

    def save(self) -> None:
        self._store.sync()

    @property
    def theme(self) -> str:
        return "light" if self.get("theme", "") == "light" else "dark"

    @property
    def recent(self) -> list[Path]:
        return [Path(text) for text in self.get("recent", []) if text]

    def forget_paths(self) -> None:
        for name in REMEMBERED_PATHS:
            self._store.remove(name)
        self.save()

    def add_recent(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent])
        self.set("recent", [str(each) for each in paths][:RECENT_COUNT])
