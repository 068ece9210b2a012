"""Results that are computed only while they are on show."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Signal

from faceviewer.ui.workbench import Workbench

Value = TypeVar("Value")


class Derived(QObject):
    """Keeps one result under each name, and forgets them all when another scan opens."""

    ready = Signal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._bench = bench
        self._asked: dict[str, object] = {}
        self._values: dict[str, Any] = {}
        bench.document.opened.connect(self._forget)

    def get(self, name: str, inputs: object, compute: Callable[[], Value]) -> Value | None:
        """Return the latest result for this scan. If `inputs` changed, a new one is on its way."""
        lane = f"derived {name}"

        def keep(value: Value | None) -> None:
            self._values[name] = value
            self.ready.emit()

        def fail(message: str) -> None:
            self._bench.report_error(message)
            keep(None)

        if self._asked.get(name) != inputs and not self._bench.jobs.is_running(lane):
            self._asked[name] = inputs
            self._bench.jobs.submit(lane, lambda _: compute(), keep, on_error=fail)
        return self._values.get(name)

    def _forget(self) -> None:
        for name in self._asked:
            self._bench.jobs.cancel(f"derived {name}")
        self._asked.clear()
        self._values.clear()
