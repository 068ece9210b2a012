"""What Inspect shows until a scan is open."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QFrame

from faceviewer.ui.commands import ask_scan_folder, ask_scans
from faceviewer.ui.widgets import EmptyState, button, column
from faceviewer.ui.workbench import Workbench

IDLE = "Drop a face scan here", "PLY, OBJ, STL, VTK, the face databases' formats and more."
FIRST_TIME = "The very first launch takes some seconds longer."
LANES = ("demo", "list", "open")


class Welcome(QFrame):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.setProperty("role", "canvas")
        self._jobs = bench.jobs
        self._buttons = (
            button("Open scan…", partial(ask_scans, bench), primary=True),
            button("Open folder…", partial(ask_scan_folder, bench)),
            button("Try the demo", bench.open_demo),
        )
        self._message = EmptyState("scan-face", *IDLE, *self._buttons)
        self.setLayout(column(self._message))
        bench.jobs.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        busy = [job.title for job in self._jobs.titled if job.lane in LANES]
        title, text = (f"{busy[0]}…", FIRST_TIME) if busy else IDLE
        self._message.title.setText(title)
        self._message.text.setText(text)
        for choice in self._buttons:
            choice.setVisible(not busy)
