"""The only way into a gallery's SQLite file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from faceviewer.core.errors import FaceviewerError
from faceviewer.gallery.migration import migrate
from faceviewer.gallery.schema import (
    APPLICATION_ID,
    FORMAT_VERSION,
    begin_blank_file,
    is_blank,
    version_of,
)

WAIT_FOR_OTHERS_S = 120.0
WAIT_FOR_READERS_MS = 3000


def prepare(path: Path, create: bool) -> None:
    """Make sure that `path` is a gallery of a version that we know. Other files stay untouched."""
    if path.is_dir():
        raise FaceviewerError(f"{path} is a folder. Give a gallery file, such as people.gallery.")
    if create:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        except OSError as error:
            raise FaceviewerError(f"{path} cannot be created: {error.strerror}.") from error
    if not path.is_file():
        raise FaceviewerError(f"There is no gallery at {path}. Make one with faceviewer enroll.")
    if path.stat().st_size:
        # As immutable, SQLite neither locks the file nor replays another program's journal.
        with _connection(path, "mode=ro&immutable=1") as connection:
            connection.execute("PRAGMA writable_schema = ON")  # a writer may be half-way through
            _check_format(connection, path)
    if create:
        with _connection(path) as connection:
            if is_blank(connection):
                _make_private(path)
                begin_blank_file(connection)
                connection.execute("COMMIT")


@contextmanager
def transaction(path: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """Give one consistent view of the gallery. Changes are kept whole or not at all.

    A file of an earlier format is read as it is, and migrated before it is written.
    """
    if writing:
        _migrate_if_old(path)
    with _connection(path) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        if is_blank(connection):
            raise FaceviewerError(f"{path} is empty. Add people with faceviewer enroll.")
        _check_format(connection, path)
        yield connection
        connection.execute("COMMIT")


def empty_log(path: Path) -> None:
    """Leave no old page in the file or its write-ahead log, if another program has set one up."""
    with _connection(path) as connection:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            return
        connection.execute(f"PRAGMA busy_timeout = {WAIT_FOR_READERS_MS}")
        if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise FaceviewerError(
                f"The removal is recorded, but another program is reading {path}, and the old "
                "bytes stay in the file until it is closed. Close that program."
            )


def _migrate_if_old(path: Path) -> None:
    with _connection(path) as connection:
        if version_of(connection) == 1:
            _check_format(connection, path)
            try:
                migrate(connection, path)
            except OSError as error:
                raise FaceviewerError(
                    f"{path} is of an earlier format, and the copy that upgrades it cannot be "
                    f"made beside it: {error.strerror}. It was left as it is."
                ) from error


@contextmanager
def _connection(path: Path, options: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?{options}"
    try:
        connection = sqlite3.connect(address, WAIT_FOR_OTHERS_S, isolation_level=None, uri=True)
        with closing(connection):
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("PRAGMA trusted_schema = OFF")
            yield connection
    except sqlite3.Error as error:
        raise FaceviewerError(_explained(error, path)) from error


def _make_private(path: Path) -> None:
    try:
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)
    except OSError as error:
        raise FaceviewerError(f"{path} cannot be made private: {error.strerror}.") from error


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise FaceviewerError(_foreign(path))
    version = version_of(connection)
    if version > FORMAT_VERSION:
        raise FaceviewerError(
            f"{path} was saved by a newer faceviewer (gallery format {version}; this one reads up "
            f"to {FORMAT_VERSION}) and was left untouched. Update faceviewer."
        )


def _foreign(path: Path) -> str:
    return (
        f"{path} is not a faceviewer gallery, and was left untouched. "
        "The gallery comes first in a command, before the scans."
    )


def _explained(error: sqlite3.Error, path: Path) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return _foreign(path)
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return (
                f"{path} could not be saved ({error}); the disk may be full. What was enrolled "
                "before is intact. Free some space and run this again."
            )
        case sqlite3.SQLITE_BUSY:
            return f"{path} is being changed by another program. Try again when it has finished."
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return f"{path} cannot be used ({error}). Check its permissions and its folder's."
    return f"{path} is damaged ({error}). Restore it from a backup, or enrol the scans again."
