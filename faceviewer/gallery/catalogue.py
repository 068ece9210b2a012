"""Who and what each scan of a gallery is.

An index would keep traces of the removed, so there is none. Instead the records lie in blocks,
whose names are few enough bytes to search whole.
"""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from faceviewer.gallery.schema import PADDING, version_of

BLOCK_SCANS = 256


class Record(NamedTuple):
    """One scan. The order of the fields is part of the gallery format."""

    subject: str
    id: int
    name: str
    key: str
    status: str
    confidence: float
    corrected: bool
    enrolled_at: str
    signatures: Sequence[Sequence[float]]


def everyone(db: sqlite3.Connection) -> Iterator[Record]:
    """Yield every record, in the order of enrolment."""
    return _records(db, "1") if version_of(db) > 1 else _records_of_format_1(db)


def of_subject(db: sqlite3.Connection, subject: str) -> list[Record]:
    found = _records(db, "instr(subjects, ?)", _json(subject))
    return [record for record in found if record.subject == subject]


def with_ids(db: sqlite3.Connection, ids: Collection[int]) -> list[Record]:
    if version_of(db) == 1:
        return [record for i in ids for record in _records_of_format_1(db, f"id = {i:d}")]
    blocks = {i // BLOCK_SCANS for i in ids}
    return [r for block in blocks for r in _records(db, f"block = {block:d}") if r.id in ids]


def update(db: sqlite3.Connection, changes: Mapping[int, Record | None]) -> None:
    """Store the records by id. None deletes one."""
    by_block: dict[int, dict[int, Record | None]] = defaultdict(dict)
    for scan_id, record in changes.items():
        by_block[scan_id // BLOCK_SCANS][scan_id] = record
    for block, changed in by_block.items():
        by_id = {record.id: record for record in _records(db, "block = ?", block)} | changed
        db.execute("DELETE FROM catalogue WHERE block = ?", (block,))
        if kept := [record for _, record in sorted(by_id.items()) if record]:
            texts = _json([r.subject for r in kept]), _json([r[1:] for r in kept])
            db.execute(f"INSERT INTO catalogue VALUES (?, {PADDING}, ?, ?)", (block, *texts))


def _json(value: str | Iterable[object]) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _records(db: sqlite3.Connection, condition: str, *values: object) -> Iterator[Record]:
    query = f"SELECT subjects, records FROM catalogue WHERE {condition} ORDER BY block"
    for texts in db.execute(query, values):
        try:
            block = [Record(s, *rest) for s, rest in zip(*map(json.loads, texts), strict=True)]
        except (ValueError, TypeError) as error:
            raise sqlite3.DatabaseError("its list of scans cannot be read") from error
        yield from block


def _records_of_format_1(db: sqlite3.Connection, condition: str = "1") -> Iterator[Record]:
    signatures = defaultdict(list)
    query = f"SELECT likenesses.* FROM likenesses JOIN scans ON scan = id WHERE {condition}"
    for scan_id, *signature in db.execute(query):
        signatures[scan_id].append(signature)
    rows = db.execute(
        f"""SELECT subject, id, name, key, status, confidence, corrected, enrolled_at
            FROM scans WHERE {condition} ORDER BY id"""
    )
    return (Record._make((*row, signatures[row[1]])) for row in rows)
