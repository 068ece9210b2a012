"""Starts the real command, and notes when it reaches each milestone."""

from __future__ import annotations

import contextlib
import time
from typing import Any

from faceviewer.cli import main
from faceviewer.ui.shell import launch as start_up


def launch(*arguments: str) -> dict[str, float]:
    figures: dict[str, float] = {}
    show_splash = start_up.show_splash

    # Qt may not be imported any sooner than the command imports it.
    def show_and_follow() -> Any:
        splash = show_splash()
        figures["splash_at"] = time.time()
        from PySide6.QtCore import QCoreApplication, QTimer

        QTimer.singleShot(0, lambda: _follow(QCoreApplication.instance(), figures))
        return splash

    start_up.show_splash = show_and_follow
    with contextlib.suppress(SystemExit):
        main(arguments)
    return figures


def _follow(application: Any, figures: dict[str, float]) -> None:
    from benchmarks.window.meters import Watch, wait_for
    from faceviewer.ui.shell.window import MainWindow

    (window,) = (w for w in application.topLevelWidgets() if isinstance(w, MainWindow))
    watch, jobs = Watch(window), window.state.jobs
    wait_for(window.windowHandle().isExposed)
    figures["responsive_at"] = time.time()
    watch.take_stall_s()
    document = window.state.document
    watch.seconds_to_draw(lambda: None, lambda: document.preview or document.current)
    figures["face_at"] = time.time()
    watch.seconds_to_draw(lambda: None, lambda: document.current)
    figures["on_screen_at"] = time.time()
    watch.seconds_to_draw(lambda: None, lambda: jobs.idle)
    figures["complete_at"] = time.time()
    figures["stall_s"] = watch.take_stall_s()
    window.close()
