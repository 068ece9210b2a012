"""Run one function over many tasks, on all cores, whatever the tasks do to the workers."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, wait
from importlib import import_module
from itertools import chain
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

from faceviewer.core.cancelling import cancelled_by
from faceviewer.core.errors import FaceviewerError
from faceviewer.pipeline.pool import WorkerPool, core_count
from faceviewer.pipeline.progress import Batch, ProgressMeter

Task = TypeVar("Task")
Result = TypeVar("Result")

FEW_TASKS = 16  # done here in less time than workers take to start
QUEUED_ELSEWHERE = 1024  # a caller's executor may have any number of workers, or a `max_queued`
POLL_S = 0.05


class HandedBack(Exception):
    """From a caller's executor: this task is to be done by a local process."""


def run_tasks(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    count: int,
    meter: ProgressMeter,
    few: int = FEW_TASKS,
    batch: Batch | None = None,
) -> Generator[tuple[Task, Result | None]]:
    """Yield each task with its result, as they finish; None for a task that kills its worker.

    `tasks` is drawn on only as workers become free. The caller advances `meter`, whose batch says
    where they run unless `batch` is given.
    """
    batch = batch or meter.batch
    if batch.executor is None and (batch.workers == 1 or (count <= few and not batch.workers)):
        for task in tasks:
            meter.advance(0)
            with cancelled_by(batch.check):
                result = function(task)
            yield task, result
    elif count:
        workers = min(batch.workers or core_count(), count)
        yield from _Dispatcher(function, tasks, meter, workers).results(batch.executor)


class _Dispatcher(Generic[Task, Result]):
    def __init__(
        self,
        function: Callable[[Task], Result],
        tasks: Iterable[Task],
        meter: ProgressMeter,
        workers: int,
    ) -> None:
        self._function, self._meter, self._workers = function, meter, workers
        self._tasks: Iterator[Task] = iter(tasks)
        self._pool: WorkerPool | None = None
        self._running: dict[Future[Result], Task] = {}
        self._ended: SimpleQueue[Future[Result]] = SimpleQueue()
        # Tasks under way when a worker died. Each is run again alone, to find the one at fault.
        self._suspects: deque[Task] = deque()
        self._alone = False
        self._warm = False

    def results(self, executor: Executor | None) -> Iterator[tuple[Task, Result | None]]:
        """Use the caller's executor. A pool of our own does whatever that leaves undone."""
        try:
            if executor is not None:
                yield from self._results_elsewhere(executor)
            if (first := next(self._tasks, None)) is not None:
                self._tasks = chain([first], self._tasks)
                yield from self._results_here()
        finally:
            if self._pool is not None:
                self._pool.stop()

    def _results_elsewhere(self, executor: Executor) -> Iterator[tuple[Task, Result]]:
        undone = []
        try:
            while True:
                self._fill(executor, self._tasks, getattr(executor, "max_queued", QUEUED_ELSEWHERE))
                if not self._running:
                    break
                future = self._finished()
                if future.cancelled() or isinstance(future.exception(), BrokenExecutor):
                    break
                task = self._running.pop(future)
                if isinstance(future.exception(), HandedBack):
                    undone.append(task)
                else:
                    yield task, future.result()
        finally:
            for future in self._running:
                future.cancel()
        self._tasks = chain(undone, [*self._running.values()], self._tasks)
        self._running.clear()

    def _results_here(self) -> Iterator[tuple[Task, Result | None]]:
        pool = self._new_pool()
        self._submit(pool)
        while self._running:
            future = self._finished()
            task = self._running.pop(future)
            if not isinstance(future.exception(), BrokenExecutor):
                self._warm = True
                yield task, future.result()
            else:
                if self._alone:
                    yield task, None
                else:
                    self._suspects.extend([task, *self._running.values()])
                self._running.clear()
                pool = self._new_pool()
            self._submit(pool)

    def _submit(self, pool: WorkerPool) -> None:
        self._alone = bool(self._suspects)
        if self._alone:
            self._fill(pool, iter([self._suspects.popleft()]), 1)
        else:
            # The first task may compile. It goes alone, and the other workers load what it saves.
            self._fill(pool, self._tasks, 3 * self._workers if self._warm else 1)

    def _fill(self, executor: Executor, source: Iterator[Task], room: int) -> None:
        while len(self._running) < room and (task := next(source, None)) is not None:
            self._meter.batch.check()
            try:
                future = executor.submit(self._function, task)
            except BrokenExecutor as error:
                future, room = Future(), 0
                future.set_exception(error)
            self._running[future] = task
            future.add_done_callback(self._ended.put)

    def _finished(self) -> Future[Result]:
        while True:
            try:
                future = self._ended.get(timeout=POLL_S)
            except Empty:
                self._meter.advance(0)
            else:
                if future in self._running:
                    return future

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
    """Import numba now, while the first task is elsewhere. Receiving `function` loaded the rest."""
    if function.__module__.startswith("faceviewer."):
        import_module("numba")
