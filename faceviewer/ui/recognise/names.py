"""What to call people and scans, since the user may have asked to hide their names."""

from __future__ import annotations

from faceviewer.ui.recognise.gallery_state import GalleryState
from faceviewer.ui.workbench import Workbench


class Names:
    """Get it with `bench.shared(Names)`, and repaint on `bench.names_switched`."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._state = bench, bench.shared(GalleryState)

    def of(self, subject: str) -> str:
        """A hidden person goes by their place in the gallery."""
        roster = self._state.roster
        number = roster.numbers.get(subject) if roster else None
        return self.unless_hidden(subject, f"Person {number}" if number else "Someone")

    def unless_hidden(self, text: str, instead: str) -> str:
        """For text that may hold a name, as any path does."""
        return instead if self._bench.names_hidden else text

    def of_trouble(self, message: str) -> str:
        return self._bench.of_trouble(message)
