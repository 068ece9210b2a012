"""Bring a gallery of format 1 to today's, whole or not at all."""

from __future__ import annotations

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from faceviewer.gallery import catalogue
from faceviewer.gallery.schema import PADDING, begin_blank_file, version_of


def migrate(db: sqlite3.Connection, path: Path) -> None:
    """Build the new file beside the old, then copy it over the old in one transaction.

    A rename would cut off links, and other programs that are waiting for the file. Faces and
    templates are carried over byte for byte. The file stays locked until `db` is closed.
    """
    db.execute("PRAGMA journal_mode = DELETE")  # with a write-ahead log, pages keep their size
    db.execute("BEGIN EXCLUSIVE")
    if version_of(db) != 1:  # another program came first
        return
    db.execute("PRAGMA user_version = 1")  # so that a read-only file fails before the long work
    db.execute("PRAGMA locking_mode = EXCLUSIVE")
    db.execute("ROLLBACK")
    copy = _beside(path, "upgrading")
    try:
        os.close(os.open(copy, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600))
        with closing(sqlite3.connect(copy, isolation_level=None)) as new:
            # The copy need not survive a kill or a power cut.
            new.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            _fill(new, db)
            new.backup(db)
    finally:
        delete_copies(path)


def delete_copies(path: Path) -> None:
    """Delete what a killed migration, or a killed removal in format 1, left beside the file."""
    for purpose in ("upgrading", "compacting"):
        _beside(path, purpose).unlink(missing_ok=True)


def _beside(path: Path, purpose: str) -> Path:
    return Path(f"{path.resolve()}-{purpose}")


def _fill(new: sqlite3.Connection, old: sqlite3.Connection) -> None:
    begin_blank_file(new)
    last_id = old.execute("SELECT seq FROM sqlite_sequence WHERE name = 'scans'")
    new.executemany("INSERT INTO sqlite_sequence VALUES ('faces', ?)", last_id)
    catalogue.update(new, {record.id: record for record in catalogue.everyone(old)})
    faces = old.execute("SELECT scan, data FROM faces")
    new.executemany(f"INSERT INTO faces VALUES (?, {PADDING}, ?)", faces)
    templates = old.execute("SELECT scan, kind, data FROM templates ORDER BY rowid")
    new.executemany(f"INSERT INTO templates VALUES (?, ?, {PADDING}, ?)", templates)
    new.execute("COMMIT")
