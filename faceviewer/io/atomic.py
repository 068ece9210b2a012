"""Write files so that they are whole or absent, and readable by their owner alone."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from faceviewer.errors import FaceviewerError


class WouldOverwriteError(FaceviewerError):
    """The files in `paths` exist, and nothing was written. Ask, then pass `overwrite=True`."""

    def __init__(self, paths: tuple[Path, ...]) -> None:
        super().__init__(paths)
        self.paths = paths

    def __str__(self) -> str:
        others = f" and {len(self.paths) - 1:,} more files" if len(self.paths) > 1 else ""
        return f"This would replace {self.paths[0]}{others}. Choose another place, or allow it."


def check_targets(targets: Iterable[Path], overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse to replace any of `inputs`, and any other file unless `overwrite`."""
    existing = tuple(target for target in targets if os.path.lexists(target))
    protected = {_file_id(path) for path in inputs if path.exists()} if existing else set()
    for target in existing:
        if target.exists() and _file_id(target) in protected:
            raise FaceviewerError(f"{target} is an input and is never replaced. Write elsewhere.")
    if existing and not overwrite:
        raise WouldOverwriteError(existing)


def _file_id(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def replacing(path: str | os.PathLike[str], *, overwrite: bool = True) -> Iterator[Path]:
    """Yield a temporary path, with the same ending, that becomes `path` if all goes well."""
    path = Path(path)
    try:
        check_targets([path], overwrite)
        if path.exists() and not path.is_file():
            raise FaceviewerError(f"{path} is not an ordinary file. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        handle, name = tempfile.mkstemp(path.suffix, ".partial-", path.parent)
        os.close(handle)
        temporary = Path(name)
        try:
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            check_targets([path], overwrite)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise FaceviewerError(
            f"{path} cannot be written: {(error.strerror or str(error)).lower()}. "
            "Check the folder and its free space, or choose another place."
        ) from error


def write_bytes(path: str | os.PathLike[str], data: bytes, *, overwrite: bool = True) -> None:
    with replacing(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(data)


def write_text(path: str | os.PathLike[str], text: str, *, overwrite: bool = True) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"), overwrite=overwrite)
