"""Run one function over many jobs, on all cores, whatever the jobs do to the workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from typing import Generic, TypeVar

from faceviewer.batch.pool import WorkerPool, core_count
from faceviewer.batch.progress import Meter
from faceviewer.errors import FaceviewerError

Job = TypeVar("Job")
Result = TypeVar("Result")

FEW_JOBS = 16  # done here in less time than workers take to start
QUEUED_ELSEWHERE = 1024  # a caller's executor may have any number of workers
POLL_S = 0.05


def run_jobs(
    function: Callable[[Job], Result],
    jobs: Iterable[Job],
    count: int,
    meter: Meter,
    few: int = FEW_JOBS,
) -> Iterator[tuple[Job, Result | None]]:
    """Yield each job with its result, as they finish; None for a job that kills its worker.

    `jobs` is drawn on only as workers become free. The caller advances `meter`.
    """
    batch = meter.batch
    if batch.executor is None and (batch.workers == 1 or (count <= few and not batch.workers)):
        for job in jobs:
            meter.advance(0)
            yield job, function(job)
    elif count:
        workers = min(batch.workers or core_count(), count)
        yield from _Dispatcher(function, jobs, meter, workers).results()


class _Dispatcher(Generic[Job, Result]):
    def __init__(
        self, function: Callable[[Job], Result], jobs: Iterable[Job], meter: Meter, workers: int
    ) -> None:
        self._function, self._jobs, self._meter = function, iter(jobs), meter
        self._workers = workers
        self._pool: WorkerPool | None = None
        self._running: dict[Future[Result], Job] = {}
        # Jobs under way when a worker died. Each is run again alone, to find the one at fault.
        self._suspects: deque[Job] = deque()
        self._alone = False
        self._warm = False

    def results(self) -> Iterator[tuple[Job, Result | None]]:
        try:
            executor = self._meter.batch.executor or self._new_pool()
            self._submit(executor)
            while self._running:
                broken = False
                for future in self._finished():
                    job = self._running.pop(future)
                    if not isinstance(future.exception(), BrokenExecutor):
                        self._warm = True
                        yield job, future.result()
                        continue
                    broken = True
                    if self._alone:
                        yield job, None
                    else:
                        self._suspects.append(job)
                if broken:
                    self._suspects.extend(self._running.values())
                    self._running.clear()
                    executor = self._new_pool()
                self._submit(executor)
        finally:
            if self._pool is not None:
                self._pool.stop()
            else:
                for future in self._running:
                    future.cancel()

    def _submit(self, executor: Executor) -> None:
        self._alone = bool(self._suspects)
        if self._alone:
            source, room = iter([self._suspects.popleft()]), 1
        elif self._pool is None:
            source, room = self._jobs, QUEUED_ELSEWHERE
        else:
            # The first job may compile. It goes alone, and the other workers load what it saves.
            source, room = self._jobs, 3 * self._workers if self._warm else 1
        while len(self._running) < room and (job := next(source, None)) is not None:
            self._meter.batch.check()
            try:
                future = executor.submit(self._function, job)
            except BrokenExecutor as error:
                future, room = Future(), 0
                future.set_exception(error)
            self._running[future] = job

    def _finished(self) -> set[Future[Result]]:
        while not (done := wait(self._running, POLL_S, FIRST_COMPLETED).done):
            self._meter.advance(0)
        return done

    def _new_pool(self) -> WorkerPool:
        if self._pool is not None:
            self._pool.stop()
        self._pool = WorkerPool(self._workers)
        greetings = [self._pool.submit(_load, self._function) for _ in range(self._workers)]
        while wait(greetings, POLL_S).not_done:
            self._meter.advance(0)
        if any(greeting.exception() for greeting in greetings):
            raise FaceviewerError("Worker processes cannot start here. Try with one worker.")
        return self._pool


def _load(function: Callable[..., object]) -> None:
    """Do nothing: receiving `function` has made the worker import its module."""
