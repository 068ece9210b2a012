"""The one way in which the window recomputes what a change has made stale."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QObject, Signal, SignalInstance

from faceviewer.ui.state.jobs import Job, Jobs

Value = TypeVar("Value")
# All that a value depends on, its subject first; and the work that makes it from them.
Plan = tuple[tuple[object, ...], Callable[[Job], Value]] | None
_lanes = count()


class Recomputer(QObject):
    """Keeps every `Derived` value in step. Whoever changes what one may depend on calls `sync`."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.jobs = jobs
        self.values: list[Derived[Any]] = []
        self._unsent: dict[SignalInstance, None] = {}
        self._is_updating = self._is_due = False

    def sync(self, *signals: SignalInstance) -> None:
        """Withdraw what is stale and start its work. Only then emit `signals`, and theirs.

        So no view ever sees a new scan beside the old one's match.
        """
        self._unsent |= dict.fromkeys(signals)
        self._is_due = True
        if self._is_updating:
            return
        self._is_updating = True
        try:
            while self._is_due:
                self._is_due = False
                self._unsent |= {value.changed: None for value in self.values if value.update()}
        finally:
            self._is_updating = False
        unsent, self._unsent = self._unsent, {}
        for signal in unsent:
            signal.emit()


class Derived(QObject, Generic[Value]):
    """A value that is computed off the window's thread, and never shown for other inputs.

    Parameters
    ----------
    plan : callable
        Returns the value's `Plan` as things stand, or None while it is not wanted. It is called
        often, so it only gathers. It may read the values that were made before this one.
    title : str
        Shows the work in the status bar, where the user can cancel it.
    follows : bool
        While the subject stays the same, keep the last value on show and let work under way
        finish, so that a moving slider is followed.
    has_error_view : bool
        A view shows `error`; otherwise it goes to the banner.
    linger_s : float
        Wait this long for the answer, so that a quick one is drawn in the very next frame.
    """

    changed = Signal()

    def __init__(
        self,
        recomputer: Recomputer,
        plan: Callable[[], Plan[Value]],
        title: str = "",
        *,
        follows: bool = False,
        has_error_view: bool = False,
        linger_s: float = 0,
    ) -> None:
        super().__init__(recomputer)
        self.value: Value | None = None
        self.error = ""
        self.inputs: tuple[object, ...] | None = None
        self._recomputer, self._jobs, self._plan, self._title = (
            recomputer,
            recomputer.jobs,
            plan,
            title,
        )
        self._follows, self._has_error_view, self._linger_s = follows, has_error_view, linger_s
        self.lane, self._is_void = "", False
        recomputer.values.append(self)

    @property
    def is_running(self) -> bool:
        return self._jobs.is_running(self.lane)

    def retry(self) -> None:
        """Compute it again from the same inputs."""
        self._is_void = True
        self._recomputer.sync()

    def update(self) -> bool:
        """Start the work if the inputs have changed. Tell whether views must look again."""
        inputs, work = self._plan() or (None, None)
        is_same_subject = bool(inputs and self.inputs and inputs[:1] == self.inputs[:1])
        is_following = self._follows and is_same_subject
        if not self._is_void and (inputs == self.inputs or (is_following and self.is_running)):
            return False
        is_news = not self._follows or (self.value is not None and not is_following)
        self.inputs, self.error, self._is_void = inputs, "", False
        self.value = self.value if is_following else None
        self._jobs.cancel(self.lane, quietly=True)
        if inputs and work:
            # Work that cannot be interrupted must not hold up that on another subject.
            self.lane = self.lane if is_same_subject else f"derived {next(_lanes)}"
            cancelled = partial(self._finish, None, f"{self._title} was cancelled.")
            self._jobs.submit(
                self.lane,
                work,
                self._finish,
                title=self._title,
                on_error=self._fail,
                on_cancel=cancelled,
            )
            self._jobs.linger(self.lane, self._linger_s)
        return is_news

    def _fail(self, message: str) -> None:
        if not self._has_error_view:
            self._jobs.failed.emit(message)
        self._finish(self.value, message)

    def _finish(self, value: Value | None, error: str = "") -> None:
        self.value, self.error = value, error
        self._recomputer.sync(self.changed)
