"""Runs work off the window's thread, and never delivers a stale answer."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from faceviewer.core.cancelling import cancelled_by
from faceviewer.core.errors import FaceviewerError
from faceviewer.pipeline.progress import Batch

Result = TypeVar("Result")
PROGRESS_INTERVAL_S = 0.2
POLL_S = 0.05
TURN_S = 0.005  # a pause in which the window takes its input


class _Superseded(BaseException):
    """Unwinds a cancelled job. It is no `Exception`, so that no handler on the way swallows it."""


class Job:
    """One piece of work, and its ticket. The work may call these methods from its thread."""

    def __init__(
        self,
        runner: Jobs,
        lane: str,
        work: Callable[[Job], Any],
        on_done: Callable[[Any], object] | None,
        on_error: Callable[[str], object] | None,
        on_cancel: Callable[[], object] | None,
        title: str,
    ) -> None:
        self.lane, self.work, self.title = lane, work, title
        self.on_done, self.on_error, self.on_cancel = on_done, on_error, on_cancel
        self.done = self.total = 0
        self.cancelled = threading.Event()
        self._runner = runner
        self._reported_at = 0.0

    def check(self) -> None:
        """Stop here if the job was cancelled or superseded."""
        if self.cancelled.is_set():
            raise _Superseded

    def pause(self, seconds: float) -> None:
        """Wait in case a newer job comes, as one does while a slider moves."""
        self.cancelled.wait(seconds)
        self.check()

    def progress(self, done: int, total: int) -> None:
        """Report progress, and stop here if the job was cancelled."""
        self.check()
        self.done, self.total = done, total
        if time.monotonic() - self._reported_at > PROGRESS_INTERVAL_S:
            self._reported_at = time.monotonic()
            self.post(self._runner.changed.emit)

    def batch(self) -> Batch:
        """Return a batch that reports to this job and stops with it."""
        return Batch(
            lambda step: self.progress(step.done, step.total),
            self.cancelled,
            cache=self._runner.uses_cache,
        )

    def post(self, callback: Callable[..., object], *arguments: Any) -> None:
        """Call `callback` on the window's thread, unless the job is stale by then."""
        self._runner.posted.emit(self, lambda: callback(*arguments))

    def ask(self, question: Callable[[], Result]) -> Future[Result]:
        """Call `question` on the window's thread. `wait` gives the answer."""
        answer: Future[Result] = Future()

        def reply() -> None:
            try:
                answer.set_result(question())
            except Exception as error:
                answer.set_exception(error)

        self.post(reply)
        return answer

    def wait(self, answer: Future[Result]) -> Result:
        """Wait for an answer, and stop here if the job is cancelled meanwhile."""
        while not futures.wait([answer], POLL_S).done:
            self.check()
        return answer.result()


class Jobs(QObject):
    """Jobs run in named lanes, one at a time in each. A new job supersedes its lane's last."""

    changed = Signal()
    failed = Signal(str)
    posted = Signal(object, object)
    _ended = Signal(object, object, object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._wanted: dict[str, Job] = {}
        self._threads: dict[str, threading.Thread] = {}
        self._closed = False
        self.uses_cache = True
        self.posted.connect(self._deliver, Qt.ConnectionType.QueuedConnection)
        self._ended.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        lane: str,
        work: Callable[[Job], Result],
        on_done: Callable[[Result], object] | None = None,
        *,
        title: str = "",
        on_error: Callable[[str], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        """Run `work(job)` in a thread, then one of the callbacks on the window's thread.

        A job with a `title` shows in the status bar, where the user can cancel it. Without
        `on_error`, its error goes to `failed`. A superseded job calls nothing back.
        """
        if self._closed:
            return
        if lane in self._wanted:
            self._wanted[lane].cancelled.set()
        self._wanted[lane] = Job(self, lane, work, on_done, on_error, on_cancel, title)
        self._start(lane)
        self.changed.emit()

    def cancel(self, lane: str, quietly: bool = False) -> None:
        if job := self._wanted.pop(lane, None):
            job.cancelled.set()
            if job.on_cancel and not quietly:
                job.on_cancel()
            self.changed.emit()

    def linger(self, lane: str, patience_s: float) -> None:
        """Wait a moment for a job, so that a quick answer is drawn in the very next frame."""
        if thread := self._threads.get(lane):
            thread.join(patience_s)

    def is_running(self, lane: str) -> bool:
        return lane in self._wanted

    @property
    def idle(self) -> bool:
        """Whether every answer that is still wanted has been delivered."""
        return not self._wanted

    @property
    def titled(self) -> list[Job]:
        return [job for job in self._wanted.values() if job.title]

    def close(self, patience_s: float) -> bool:
        """Cancel everything, and tell whether all threads ended in time."""
        self._closed = True
        for job in self._wanted.values():
            job.cancelled.set()
        self._wanted.clear()
        deadline = time.monotonic() + patience_s
        for thread in self._threads.values():
            thread.join(max(0, deadline - time.monotonic()))
        return not any(thread.is_alive() for thread in self._threads.values())

    def _start(self, lane: str) -> None:
        if lane in self._wanted and lane not in self._threads:
            thread = threading.Thread(
                target=self._run, args=[self._wanted[lane]], name=f"job: {lane}", daemon=True
            )
            self._threads[lane] = thread
            thread.start()

    def _run(self, job: Job) -> None:
        result = message = None
        try:
            with cancelled_by(job.check):
                result = job.work(job)
        except _Superseded:
            pass
        except (FaceviewerError, OSError) as error:
            message = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("The job %r failed", job.lane)
            message = f"Something went wrong inside faceviewer: {error!r}"
        if not self._closed:
            self._ended.emit(job, result, message)

    def _deliver(self, job: Job, call: Callable[[], object]) -> None:
        if not job.cancelled.is_set():
            call()

    def _finish(self, job: Job, result: object, message: str | None) -> None:
        del self._threads[job.lane]
        if job.cancelled.is_set():
            self._start(job.lane)
            return
        del self._wanted[job.lane]
        if message is not None:
            (job.on_error or self.failed.emit)(message)
        elif job.on_done:
            job.on_done(result)
        self.changed.emit()
