"""A pool of worker processes that is safe to start from anywhere and can be stopped at once."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from multiprocessing.queues import SimpleQueue
from types import ModuleType
from typing import Any

from threadpoolctl import threadpool_limits

THREAD_COUNTS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)  # fmt: skip
MAX_WORKERS = 61  # Windows waits on no more

HALF_SENT_S = 0.5
_starting, _closing = threading.Lock(), threading.Lock()


def core_count() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class WorkerPool(ProcessPoolExecutor):
    """Spawned workers with one thread each, which end when their parent does."""

    def __init__(self, workers: int) -> None:
        self._context = _Context()
        super().__init__(min(workers, MAX_WORKERS), self._context, initializer=_prepare_worker)

    def stop(self) -> None:
        """End the workers without waiting for their tasks."""
        for process in self._context.processes:
            if process.pid is not None:
                process.kill()
        # If a worker died half-way through sending a result, the pool would wait for the rest.
        release = threading.Timer(HALF_SENT_S, self._context.results.close)
        release.start()
        self.shutdown(cancel_futures=True)
        release.cancel()


class _Worker(SpawnProcess):
    def start(self) -> None:
        # A spawned process runs its parent's main script again. Workers need nothing from it,
        # and a script with no `if __name__ == "__main__"` would repeat all its work in each.
        with _starting:
            script = sys.modules["__main__"]
            sys.modules["__main__"] = ModuleType("__main__")
            try:
                super().start()
            finally:
                sys.modules["__main__"] = script


class _ResultQueue(SimpleQueue):
    def close(self) -> None:
        with _closing:  # the pool closes it too, from another thread
            super().close()


class _Context(SpawnContext):
    """Keeps hold of the processes and the queue of results that it makes for a pool."""

    def __init__(self) -> None:
        self.processes: list[_Worker] = []
        self.results = _ResultQueue(ctx=self)

    def SimpleQueue(self) -> Any:
        return self.results

    def Process(self, *args: Any, **kwargs: Any) -> _Worker:  # type: ignore[override]
        self.processes.append(_Worker(*args, **kwargs))
        return self.processes[-1]


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl+C
    os.environ.update(dict.fromkeys(THREAD_COUNTS, "1"))  # for libraries still to load
    threadpool_limits(1)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
