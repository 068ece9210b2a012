"""A Dask cluster as an executor. Dask is imported only once a cluster's address is given."""

from __future__ import annotations

import asyncio
import logging
import re
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from importlib import import_module
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

from faceviewer import __version__
from faceviewer.core.errors import ClusterError
from faceviewer.pipeline import remote
from faceviewer.pipeline.runner import HandedBack

WAIT_S = 30.0
POLL_S = 0.25
QUEUED_A_THREAD = 3  # enough to keep it busy; a task may hold a whole gallery's templates
_LOG = logging.getLogger("faceviewer")
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\w:.%]+\]):(?P<port>[0-9]{1,5})")


def connect_cluster(
    address: str,
    wait_s: float = WAIT_S,
    notify: Callable[[str], object] = _LOG.warning,
) -> Cluster:
    """Connect to a `dask.distributed` scheduler, for `Batch(executor=...)`. Faces travel there.

    Parameters
    ----------
    address : str
        "tcp://HOST:PORT" or "tls://HOST:PORT".
    wait_s : float
        How long to wait for the scheduler, or for a worker while there is none.
    notify : callable
        Told, on another thread, if the cluster is lost and this machine takes over.

    Returns
    -------
    Cluster
        Use it in a ``with`` block. Leaving that withdraws its tasks; the cluster runs on.

    Raises
    ------
    ClusterError
        If Dask is missing, or the cluster is out of reach, has no worker or has another release.

    Examples
    --------
    >>> with fv.connect_cluster("tcp://127.0.0.1:8786") as cluster:  # doctest: +SKIP
    ...     run = fv.evaluate("gallery", "probes", batch=fv.Batch(executor=cluster))
    """
    # Given no address, Dask would take one from its configuration, or start a cluster.
    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts["port"]) < 2**16:
        raise ClusterError(f"{address!r} is not a scheduler's address, such as tcp://HOST:8786.")
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise ClusterError(
            "A cluster needs Dask, which is not installed. Install faceviewer with its extra: "
            "pip install '.[cluster]' in its folder."
        ) from error
    try:
        client = distributed.Client(address, timeout=wait_s, set_as_default=False)
    except Exception as error:  # sockets, TLS and Dask's handshake each have their own
        raise ClusterError(
            f"No Dask scheduler could be reached at {address} ({error.__cause__ or error}). "
            "Check the address, that it runs, and any TLS settings."
        ) from error
    try:
        return Cluster(client, address, wait_s, notify)
    except BaseException:
        client.close()
        raise


class Cluster(Executor):
    """An executor on a Dask cluster, from `connect_cluster`.

    Dask itself repeats the work of a worker that dies. With no scheduler or no worker for too
    long, this is a broken executor, whose work local processes finish.
    """

    def __init__(
        self, client: Any, address: str, wait_s: float, notify: Callable[[str], object]
    ) -> None:
        self._client, self._address, self._wait_s, self._notify = client, address, wait_s, notify
        self._dask, self._distributed = import_module("dask"), import_module("distributed")
        self._check()
        self.max_queued = QUEUED_A_THREAD * max(sum(client.nthreads().values()), 1)
        self._loop, self._is_lost, self._is_closed = client.loop.asyncio_loop, False, False
        self._pending: set[asyncio.Task] = set()
        self._watcher = asyncio.run_coroutine_threadsafe(self._watch(), self._loop)

    def submit(self, fn: Callable[[Any], Any], task: Any, /) -> Future:  # type: ignore[override]
        if self._is_closed:
            raise ClusterError(f"The connection to {self._address} has been closed.")
        if self._is_lost:
            raise BrokenExecutor
        parcel = remote.Parcel.of(fn, task)
        return asyncio.run_coroutine_threadsafe(self._run(parcel), self._loop)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Disconnect, which withdraws any task that is left."""
        self._is_closed = True
        self._watcher.cancel()
        self._client.close()

    def _check(self) -> None:
        client, version = self._client, "faceviewer:__version__"
        try:
            client.wait_for_workers(1, self._wait_s)
        except TimeoutError as error:
            raise ClusterError(
                f"The cluster at {self._address} has no workers. "
                f"Start some with: dask worker {self._address}"
            ) from error
        # `resolve_name` is Python's own, so it runs where faceviewer is missing too.
        found = client.run(resolve_name, version, on_error="return")
        releases = {f"The worker {worker}": release for worker, release in found.items()}
        try:
            releases["The scheduler"] = client.run_on_scheduler(resolve_name, version)
        except ImportError as error:
            releases["The scheduler"] = error
        for who, release in releases.items():
            if release != __version__ and not isinstance(release, OSError):  # it has just left
                raise remote.other_release(who, release, __version__)

    async def _run(self, parcel: remote.Parcel) -> Any:
        assert (running := asyncio.current_task())
        self._pending.add(running)
        try:
            if self._is_lost or self._client.status != "running":
                raise CancelledError
            with self._dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
                work = remote.work, __version__, parcel.sealed
                future = self._client.submit(*work, key=f"faceviewer-{uuid4().hex}")
            try:
                answer = await future
            finally:
                future.release()
        except self._distributed.KilledWorker as error:
            raise HandedBack from error
        except (CancelledError, OSError) as error:
            self._lose("The connection to it broke")
            raise BrokenExecutor from error
        except Exception as error:
            raise ClusterError(
                f"The cluster at {self._address} cannot run the work ({error!r}). Install the "
                "same Python, Dask and faceviewer on all its machines as here."
            ) from error
        finally:
            self._pending.discard(running)
        return parcel.result_in(answer)

    async def _watch(self) -> None:
        """Dask would wait for ever for a worker, or for a scheduler that has gone silent."""
        staffed_at = time.monotonic()
        while time.monotonic() - staffed_at < self._wait_s:
            try:
                threads = await asyncio.wait_for(self._client.nthreads(), self._wait_s)
            except (OSError, RuntimeError):
                return self._lose("The connection to it broke")
            if threads:
                self.max_queued = QUEUED_A_THREAD * sum(threads.values())
            if threads or not self._pending:
                staffed_at = time.monotonic()
            await asyncio.sleep(POLL_S)
        return self._lose(f"It has had no worker for {self._wait_s:g} s")

    def _lose(self, why: str) -> None:
        if not (self._is_lost or self._is_closed):
            self._is_lost = True
            self._notify(
                f"The cluster at {self._address} is lost. {why}, so this machine does the rest."
            )
            for running in self._pending - {asyncio.current_task()}:
                running.cancel()
