"""Write files so that they are whole or absent, and readable by their owner alone."""

from __future__ import annotations

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from faceviewer.core.errors import FaceviewerError

# By target: its content, and the temporary file that holds it. None where it is to be absent.
Contents = Mapping[Path, bytes | str | None]
Staged = dict[Path, Path | None]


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
    with writing(path):
        _prepare_target(path, overwrite)
        temporary = path.with_name(f".partial-{secrets.token_hex(6)}{path.suffix}")
        try:
            temporary.touch(0o600, exist_ok=False)
            yield temporary
            with temporary.open("r+b") as written:
                os.fsync(written.fileno())
            check_targets([path], overwrite)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors into one that names `path`."""
    try:
        yield
    except OSError as error:
        raise FaceviewerError(
            f"{path} cannot be written: {(error.strerror or str(error)).lower()}. "
            "Check the folder and its free space, or choose another place."
        ) from error


def _prepare_target(path: Path, overwrite: bool) -> None:
    check_targets([path], overwrite)
    if path.exists() and not path.is_file():
        raise FaceviewerError(f"{path} is not an ordinary file. Choose another name.")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def staging_folder(parent: Path, name: str = "") -> Iterator[Path]:
    """Yield a hidden folder for `stage` to make, and remove it with whatever is left in it."""
    folder = parent / f".partial-{name or secrets.token_hex(6)}"
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def stage(contents: Contents, folder: Path) -> Staged:
    """Write a set of files into a `staging_folder`, ready for `commit`."""
    staged: Staged = dict.fromkeys(contents)
    for target, content in contents.items():
        if content is not None:
            with writing(target):
                folder.mkdir(0o700, parents=True, exist_ok=True)
                handle, name = tempfile.mkstemp(dir=folder)
                with os.fdopen(handle, "wb") as file:
                    file.write(content.encode() if isinstance(content, str) else content)
                    file.flush()
                    os.fsync(handle)
            staged[target] = folder / Path(name).name
    return staged


def commit(staged: Staged, overwrite: bool) -> list[Path]:
    """Move a set of files into place and list them. Ctrl+C does not leave half of the set."""
    for target in staged:
        with writing(target):
            _prepare_target(target, overwrite)
    try:
        _move(staged)
    except KeyboardInterrupt:
        _move({target: file for target, file in staged.items() if not file or file.exists()})
        raise
    return [target for target, file in staged.items() if file]


def _move(staged: Staged) -> None:
    for target, file in staged.items():
        with writing(target):
            if file is None:
                target.unlink(missing_ok=True)  # An earlier set's file would pass for this one's.
            else:
                file.replace(target)


def write_bytes(path: str | os.PathLike[str], data: bytes, *, overwrite: bool = True) -> None:
    with replacing(path, overwrite=overwrite) as temporary:
        temporary.write_bytes(data)


def write_text(path: str | os.PathLike[str], text: str, *, overwrite: bool = True) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"), overwrite=overwrite)
