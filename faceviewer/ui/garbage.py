"""Keeps Python's cycle collector on the window's thread."""

from __future__ import annotations

import gc
import sys
from itertools import count

from PySide6.QtCore import QObject, QTimer

INTERVAL_MS = 500
TICKS_TO_FULL = 20
MODULES_IN_A_LIBRARY = 30


def collect_garbage_on_this_thread(owner: QObject) -> None:
    """Collect on a timer, since Qt and VTK objects crash if a job's thread happens to free them.

    Whatever libraries have loaded is frozen, which keeps each collection brief.
    """
    gc.disable()
    gc.freeze()
    ticks, modules = count(1), len(sys.modules)

    def collect() -> None:
        nonlocal modules
        if len(sys.modules) > modules + MODULES_IN_A_LIBRARY:
            modules = len(sys.modules)
            gc.freeze()
        gc.collect(1 if next(ticks) % TICKS_TO_FULL else 2)

    timer = QTimer(owner, interval=INTERVAL_MS)
    timer.timeout.connect(collect)
    timer.start()
