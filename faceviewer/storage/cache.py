"""The private, bounded cache of what was computed from scans.

As in ccache, names are spread over 256 folders, each trimmed on its own, so a write costs the same
however full the cache is. The cache is a convenience: trouble with it never fails a batch.
"""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import cache_folder

DEFAULT_LIMIT_MB = 8000
SHARDS = 256
CLEARED = "cleared"


@dataclass(frozen=True)
class Cache:
    """Named blobs, of which the least recently used give way. Names start with two hex digits.

    Once the cache is cleared after `cleared_at`, this writes no more: a batch that is under way
    must not bring back a person who was erased.
    """

    folder: Path
    limit_bytes: int
    cleared_at: int = 0

    def has(self, name: str) -> bool:
        return os.access(self.folder / name[:2] / name, os.R_OK)

    def read(self, name: str) -> bytes | None:
        path = self.folder / name[:2] / name
        try:
            data = path.read_bytes()
            os.utime(path)
        except OSError:
            return None
        return data

    def write(self, blobs: Mapping[str, bytes]) -> None:
        if _cleared_at(self.folder) != self.cleared_at:
            return
        with contextlib.suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            for name, data in blobs.items():
                shard = self.folder / name[:2]
                shard.mkdir(mode=0o700, exist_ok=True)
                # Not synced to disk, unlike users' files: a cut-off entry is noticed on reading.
                handle, partial = tempfile.mkstemp(prefix=name, dir=shard)
                try:
                    with os.fdopen(handle, "wb") as file:
                        file.write(data)
                    Path(partial).replace(shard / name)
                except OSError:
                    Path(partial).unlink()
                    raise
            for prefix in {name[:2] for name in blobs}:
                self._trim(self.folder / prefix)

    def _trim(self, shard: Path) -> None:
        with os.scandir(shard) as listing:
            files = [(entry.stat(), entry.path) for entry in listing]
        excess = sum(status.st_size for status, _ in files) - self.limit_bytes // SHARDS
        for status, path in sorted(files, key=lambda file: file[0].st_mtime_ns):
            if excess <= 0:
                break
            Path(path).unlink(missing_ok=True)
            excess -= status.st_size


def scan_cache() -> Cache | None:
    """Return this user's cache, or None if it is switched off."""
    limit = os.environ.get("FACEVIEWER_CACHE_MB", str(DEFAULT_LIMIT_MB)).strip()
    if not limit.isdecimal():
        raise FaceviewerError(f"FACEVIEWER_CACHE_MB is {limit!r}, but must be a whole number.")
    return Cache(_folder(), int(limit) * 1_000_000, _cleared_at(_folder())) if int(limit) else None


def cache_bytes() -> int:
    """Return the size of the cache."""
    return sum(path.stat().st_size for path in _folder().glob("*/*"))


def clear_cache() -> None:
    """Delete all that is cached of any scan. Galleries and corrections stay.

    Examples
    --------
    >>> fv.clear_cache()
    """
    with contextlib.suppress(OSError):
        (mark := _folder().with_name(CLEARED)).mkdir(mode=0o700, exist_ok=True)
        os.utime(mark)
    try:
        for path in _folder().glob("*/*"):  # File by file, as a running batch may be adding some.
            path.unlink(missing_ok=True)
    except OSError as error:
        raise FaceviewerError(
            f"{error.filename} could not be deleted from the cache: {error.strerror}."
        ) from error


def _cleared_at(folder: Path) -> int:
    try:
        return folder.with_name(CLEARED).stat().st_mtime_ns
    except OSError:
        return 0


def _folder() -> Path:
    return cache_folder() / "scans"
