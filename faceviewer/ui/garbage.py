"""Keeps Python's cycle collector on the window's thread."""

from __future__ import annotations

import gc
from itertools import count

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 500
TICKS_TO_FULL = 20


def collect_garbage_on_this_thread(owner: QObject) -> None:
    """Collect on a timer, since Qt and VTK objects crash if a job's thread happens to free them.

    What the libraries loaded so far is frozen, which keeps each collection brief.
    """
    gc.disable()
    gc.freeze()
    ticks = count(1)
    timer = QTimer(owner, interval=INTERVAL_MS)
    timer.timeout.connect(lambda: gc.collect(1 if next(ticks) % TICKS_TO_FULL else 2))
    timer.start()
