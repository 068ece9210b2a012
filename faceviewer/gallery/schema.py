"""The gallery's tables, laid out so that a deleted row leaves nothing behind.

SQLite keeps the start of a row in a B-tree page, and moves it about as the tree is rebalanced,
which leaves copies that `secure_delete` misses. The rest goes to overflow pages, which belong to
that row alone. So each row starts with a page of zeros, and no index holds anything of a person.
Under `auto_vacuum` there are no free pages either, where a rolled-back write would linger.
"""

from __future__ import annotations

import sqlite3

APPLICATION_ID = int.from_bytes(b"FVgl")
FORMAT_VERSION = 2
PAGE_BYTES = 2048  # larger pages waste more in padding, and smaller ones are slower to read
PADDING = f"zeroblob({PAGE_BYTES})"

# Blobs have tables of their own, so that listing people reads no templates and loading templates
# reads no faces.
_STATEMENTS = (
    """CREATE TABLE catalogue (
        block INTEGER PRIMARY KEY,
        padding BLOB NOT NULL,
        subjects TEXT NOT NULL,
        records TEXT NOT NULL)""",
    """CREATE TABLE faces (
        scan INTEGER PRIMARY KEY AUTOINCREMENT,
        padding BLOB NOT NULL,
        data BLOB NOT NULL)""",
    """CREATE TABLE templates (
        scan INTEGER NOT NULL REFERENCES faces ON DELETE CASCADE,
        kind TEXT NOT NULL,
        padding BLOB NOT NULL,
        data BLOB NOT NULL,
        UNIQUE (scan, kind))""",
    "CREATE INDEX templates_by_kind ON templates (kind)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


def begin_blank_file(db: sqlite3.Connection) -> None:
    """Begin a transaction that makes the tables, unless another program has just done so."""
    db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
    db.execute("BEGIN")
    db.execute("PRAGMA auto_vacuum = FULL")  # must be the first write, and so takes the lock
    if is_blank(db):
        for statement in _STATEMENTS:
            db.execute(statement)


def is_blank(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def version_of(db: sqlite3.Connection) -> int:
    return db.execute("PRAGMA user_version").fetchone()[0]
