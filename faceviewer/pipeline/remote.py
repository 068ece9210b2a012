"""A task's trip to another machine, which must give what this machine would have given."""

from __future__ import annotations

import hashlib
import pickle
import platform
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from faceviewer import __version__
from faceviewer.core.errors import ClusterError, FaceviewerError
from faceviewer.core.problems import Cause
from faceviewer.core.registry import REGISTRATIONS
from faceviewer.core.settings import Settings
from faceviewer.io.reading import READER_VERSION, notices_of, side_files
from faceviewer.matching.function import get_matcher
from faceviewer.pipeline.examine import ScanTask, digest_of
from faceviewer.pipeline.runner import HandedBack

SAMPLE_BYTES = 16_384  # with its size, tells a file from a namesake without reading it all


@dataclass(frozen=True)
class Parcel:
    """A task as it is, and `sealed` for `work`."""

    task: Any
    sealed: bytes

    @classmethod
    def of(cls, function: Callable[[Any], object], task: Any) -> Parcel:
        """A worker has another working folder, so it is given whole paths."""
        scans = [_at(each, each.result.path.absolute()) for each in _scan_tasks(task)]
        used = {each.request.settings for each in scans}
        used |= {task.settings} if hasattr(task, "settings") else set()  # one that compares
        methods = {settings: _method_stamp(settings) for settings in used}
        paths = {each.result.path for each in scans if each.stored_face is None}
        has_colour = any(settings.reads_colour for settings in used)
        files = {(path, has_colour): _file_stamp(path, has_colour) for path in paths}
        sent = _like(task, scans) if scans else task
        return cls(task, pickle.dumps((function, sent, methods, files)))

    def result_in(self, answer: bytes) -> Any:
        """Return what `work` found, or raise what it met."""
        result, error = pickle.loads(answer)
        if error is not None:
            raise error
        if not (scans := _scan_tasks(self.task)):
            return result
        outputs = result if isinstance(self.task, list) else [result]
        # A worker may lack a reader or the memory, so only this machine calls a file unreadable.
        if any(p.cause is Cause.UNREADABLE for each in outputs for p in each.result.problems):
            raise HandedBack
        pairs = zip(outputs, scans, strict=True)
        return _like(self.task, [_at(output, scan.result.path) for output, scan in pairs])


def work(release: str, sealed: bytes) -> bytes:
    """Do a parcel's task on a worker. Errors are returned, since Dask would log them with it."""
    try:
        who = f"The worker on {platform.node()}"
        if release != __version__:
            raise other_release(who, __version__, release)
        function, task, methods, files = pickle.loads(sealed)
        for settings, stamp in methods.items():
            _check_method(who, settings, stamp)
        for (path, has_colour), stamp in files.items():
            if _file_stamp(path, has_colour) != stamp:
                raise ClusterError(
                    f"{who} cannot see {path} as this machine does. The scans and the files "
                    "beside them must be at the same paths there, as on a shared disk."
                )
        return pickle.dumps((function(task), None))
    except FaceviewerError as error:
        return pickle.dumps((None, error))


def other_release(who: str, theirs: object, ours: str) -> ClusterError:
    has = f"faceviewer {theirs}" if isinstance(theirs, str) else "no faceviewer"
    return ClusterError(f"{who} has {has}, and this machine has {ours}. Install the same there.")


def _check_method(who: str, settings: Settings, stamp: str) -> None:
    try:
        is_same = _method_stamp(settings) == stamp
    except FaceviewerError as error:
        raise ClusterError(f"{who} lacks a model file or a plug-in. {error}") from error
    if not is_same:
        raise ClusterError(
            f"{who} has another build of faceviewer, or another face model. Install the same there."
        )


def _method_stamp(settings: Settings) -> str:
    REGISTRATIONS.load(settings.registration)
    return f"{READER_VERSION} {get_matcher(settings).fingerprint}"


def _file_stamp(path: Path, has_colour: bool) -> str | None:
    """Name a scan's files in a way that holds on any machine; None if they cannot be read."""
    try:
        files = [file for file in (path, *side_files(path)) if file.is_file()]
        beside = _listing(path.parent, path.parent.stat().st_mtime_ns) if has_colour else ""
        return digest_of(([*map(_sample, files)], notices_of(path), beside)) if files else None
    except (OSError, ValueError, FaceviewerError):
        return None


@lru_cache(maxsize=64)
def _listing(folder: Path, changed_ns: int) -> str:
    """Name what a folder holds, once for all its scans until it changes."""
    return digest_of(sorted(each.name for each in folder.iterdir()))


def _sample(file: Path) -> tuple[int, str]:
    size, digest = file.stat().st_size, hashlib.sha256()
    with file.open("rb") as stream:
        for start in (0, size // 2):
            stream.seek(start)
            digest.update(stream.read(SAMPLE_BYTES))
    return size, digest.hexdigest()


def _scan_tasks(task: object) -> list[ScanTask]:
    return [t for t in (task if isinstance(task, list) else [task]) if isinstance(t, ScanTask)]


def _like(task: object, items: list[Any]) -> Any:
    """Return `items` as a list or as one, as `task` is."""
    return items if isinstance(task, list) else items[0]


def _at(holder: Any, path: Path) -> Any:
    """Return a `ScanTask` or a `TaskOutput` under another name for its file."""
    return replace(holder, result=replace(holder.result, path=path))
