"""The gallery's SQLite format, and the only way into such a file."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from faceviewer.core.errors import FaceviewerError

APPLICATION_ID = int.from_bytes(b"FVgl")
FORMAT_VERSION = 1
WAIT_FOR_OTHERS_S = 120.0
WAIT_FOR_READERS_MS = 3000

# Blobs are in the layout of `storage.packed`. They have tables of their own, so that listing
# people reads no templates and loading templates reads no faces.
SCHEMA = (
    """CREATE TABLE scans (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        subject TEXT NOT NULL,
        name TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        confidence REAL NOT NULL,
        corrected INTEGER NOT NULL,
        enrolled_at TEXT NOT NULL)""",
    """CREATE TABLE faces (
        scan INTEGER PRIMARY KEY REFERENCES scans ON DELETE CASCADE,
        data BLOB NOT NULL)""",
    """CREATE TABLE templates (
        scan INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
        kind TEXT NOT NULL,
        data BLOB NOT NULL,
        UNIQUE (scan, kind))""",
    """CREATE TABLE likenesses (
        scan INTEGER NOT NULL REFERENCES scans ON DELETE CASCADE,
        parts INTEGER NOT NULL,
        least REAL NOT NULL,
        middle REAL NOT NULL,
        most REAL NOT NULL)""",
    "CREATE INDEX templates_by_kind ON templates (kind)",
    "CREATE INDEX likenesses_by_size ON likenesses (parts, most)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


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
            connection.execute("PRAGMA page_size = 16384")
            connection.execute("BEGIN IMMEDIATE")
            if _is_blank(connection):
                _make_private(path)
                for statement in SCHEMA:
                    connection.execute(statement)
            connection.execute("COMMIT")


@contextmanager
def transaction(path: Path, writing: bool = False) -> Iterator[sqlite3.Connection]:
    """Give one consistent view of the gallery. Changes are kept whole or not at all."""
    with _connection(path) as connection:
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
        if _is_blank(connection):
            raise FaceviewerError(f"{path} is empty. Add people with faceviewer enroll.")
        _check_format(connection, path)
        yield connection
        connection.execute("COMMIT")


def compact(path: Path) -> None:
    """Rewrite the file from its live rows, which leaves no stale copy in any page or log.

    A plain VACUUM would copy every face to the temporary folder, which may be on another disk.
    """
    with _connection(path) as connection:
        if connection.execute("PRAGMA journal_mode").fetchone()[0] == "wal":
            _compact_in_memory(connection, path)
        else:
            # The rows are already overwritten, so a disk too full to compact on is no failure.
            with suppress(sqlite3.OperationalError, OSError):
                _compact_beside(connection, path.with_name(f"{path.name}-compacting"))


def _compact_beside(connection: sqlite3.Connection, copy: Path) -> None:
    connection.execute("BEGIN EXCLUSIVE")
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")  # nobody may write between the copies
    connection.execute("COMMIT")
    try:
        os.close(os.open(copy, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
        connection.execute("PRAGMA synchronous = OFF")  # the copy need not survive a power cut
        connection.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(copy.absolute()),))
        connection.execute("PRAGMA synchronous = FULL")
        with closing(sqlite3.connect(copy)) as compacted:
            compacted.backup(connection)
    finally:
        copy.unlink(missing_ok=True)


def _compact_in_memory(connection: sqlite3.Connection, path: Path) -> None:
    """Another program has set write-ahead logging, and may hold the file: it cannot be locked."""
    connection.execute("VACUUM")
    connection.execute(f"PRAGMA busy_timeout = {WAIT_FOR_READERS_MS}")
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        raise FaceviewerError(
            f"The removal is recorded, but another program is reading {path}, and the old bytes "
            "stay in the file until it is closed. Close that program."
        )


@contextmanager
def _connection(path: Path, options: str = "mode=rw") -> Iterator[sqlite3.Connection]:
    address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?{options}"
    try:
        connection = sqlite3.connect(address, WAIT_FOR_OTHERS_S, isolation_level=None, uri=True)
        with closing(connection):
            connection.execute("PRAGMA temp_store = MEMORY")
            yield connection
    except sqlite3.Error as error:
        raise FaceviewerError(_explained(error, path)) from error


def _is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _make_private(path: Path) -> None:
    try:
        if path.stat().st_mode & 0o077:
            path.chmod(0o600)
    except OSError as error:
        raise FaceviewerError(f"{path} cannot be made private: {error.strerror}.") from error


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise FaceviewerError(_foreign(path))
    version = connection.execute("PRAGMA user_version").fetchone()[0]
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
