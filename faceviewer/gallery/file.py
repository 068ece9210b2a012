"""People and their scans in one gallery file."""

from __future__ import annotations

import difflib
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import forget_paths
from faceviewer.core.problems import Status
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.core.signatures import MomentSignature, same_capture
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery import catalogue, database
from faceviewer.gallery.catalogue import Record
from faceviewer.gallery.migration import delete_copies
from faceviewer.gallery.schema import PADDING
from faceviewer.storage.cache import clear_cache
from faceviewer.storage.last_work import forget_last_scans
from faceviewer.storage.packed import pack
from faceviewer.storage.packed_face import pack_face, unpack_face

if TYPE_CHECKING:
    from faceviewer.analysis.face import Face
    from faceviewer.matching.matcher import Template
    from faceviewer.pipeline.result import ScanResult

KINDS_KEPT = 8  # sets of templates, one for each matcher and settings used lately
MAX_NAME_LENGTH = 200
_KEEP_TEMPLATE = (
    f"INSERT OR REPLACE INTO templates SELECT scan, ?, {PADDING}, ? FROM faces WHERE scan = ?"
)

Change = Literal["added", "updated", "known", "held"]
# A result with its face; its templates by kind; and whether to hold it back if it is new.
NewRow = tuple["ScanResult", Mapping[str, "Template"], bool]


class GalleryFile:
    """A gallery on disk. It holds nothing open, so any thread or process may use it.

    Parameters
    ----------
    path : path
    create : bool
        Make the file if there is none.

    Examples
    --------
    >>> _ = fv.enroll("team.gallery", ["gallery/Ada/neutral.ply"])
    >>> file = fv.GalleryFile("team.gallery")
    >>> file.rename("Ada", "Ada L")
    >>> file.people()
    {'Ada L': 1}
    """

    def __init__(self, path: Path | str, create: bool = False) -> None:
        self.path = Path(path)
        database.prepare(self.path, create)

    def scans(self) -> list[LabelledScan]:
        """Return every scan, in the order of enrolment."""
        with database.transaction(self.path) as db:
            return [_labelled(record, self.path) for record in catalogue.everyone(db)]

    def people(self) -> dict[str, int]:
        """Return each person's number of scans, by name."""
        return dict(sorted(Counter(scan.subject for scan in self.scans()).items()))

    def face(
        self, scan_id: int, settings: Settings = PRESETS["default"], corrections: bool = True
    ) -> Face:
        """Return an enrolled face, as `settings` see it, with its manual `corrections` or not."""
        from faceviewer.pipeline.stored import restore_face  # listing people needs no analysis

        with database.transaction(self.path) as db:
            packed, (record,) = self._packed_face(db, scan_id), catalogue.with_ids(db, {scan_id})
        return restore_face(packed, settings, bool(record.corrected), plain=not corrections)

    def rename(self, subject: str, new_name: str, merge: bool = False) -> None:
        """Rename a person. A name in use is refused, unless the two are to `merge`."""
        new_name = checked_name(new_name)
        with database.transaction(self.path, writing=True) as db:
            theirs = self._of_person(db, subject)
            if new_name != theirs[0].subject and catalogue.of_subject(db, new_name) and not merge:
                raise FaceviewerError(
                    f"{new_name} is already in {self.path}. If the two are one person, merge them."
                )
            catalogue.update(db, {r.id: r._replace(subject=new_name) for r in theirs})

    def move_scan(self, scan_id: int, subject: str) -> None:
        """Give one scan to another person, new or not."""
        subject = checked_name(subject)
        with database.transaction(self.path, writing=True) as db:
            (record,) = self._by_id(db, [scan_id])
            catalogue.update(db, {scan_id: record._replace(subject=subject)})

    def remove_person(self, *subjects: str) -> int:
        """Erase people from the file, and empty the cache. Return how many scans they had."""
        return self._remove(lambda db: [r for name in subjects for r in self._of_person(db, name)])

    def remove_scans(self, scan_ids: Iterable[int]) -> int:
        """Erase scans from the file, and empty the cache. Return how many."""
        return self._remove(lambda db: self._by_id(db, scan_ids))

    def add(self, scans: Sequence[NewRow]) -> list[tuple[Change, str | None]]:
        """Store scans, all or none. Return what each changed, and whom it is enrolled as."""
        with database.transaction(self.path, writing=True) as db:
            writer = _Writer(db)
            changes = [writer.add(*row) for row in scans]
            catalogue.update(db, writer.changed)
        return changes

    def packed_face(self, scan_id: int) -> bytes:
        with database.transaction(self.path) as db:
            return self._packed_face(db, scan_id)

    def packed_templates(self, kind: str) -> dict[int | None, bytes]:
        """Return the templates of this kind, by scan id. Reads no face."""
        with database.transaction(self.path) as db:
            return dict(db.execute("SELECT scan, data FROM templates WHERE kind = ?", (kind,)))

    def keep_templates(self, kind: str, templates: Mapping[int | None, bytes]) -> None:
        """Store templates by scan id, for those scans that are still enrolled."""
        with database.transaction(self.path, writing=True) as db:
            db.executemany(_KEEP_TEMPLATE, [(kind, data, i) for i, data in templates.items()])
            db.execute(
                """DELETE FROM templates WHERE kind IN (SELECT kind FROM templates
                   GROUP BY kind ORDER BY max(rowid) DESC LIMIT -1 OFFSET ?)""",
                (KINDS_KEPT,),
            )

    def _packed_face(self, db: sqlite3.Connection, scan_id: int) -> bytes:
        row = db.execute("SELECT data FROM faces WHERE scan = ?", (scan_id,)).fetchone()
        if row is None:
            raise FaceviewerError(f"Scan {scan_id} is no longer in {self.path}.")
        return row[0]

    def _remove(self, choose: Callable[[sqlite3.Connection], list[Record]]) -> int:
        with database.transaction(self.path, writing=True) as db:
            chosen = dict.fromkeys(record.id for record in choose(db))
            db.executemany("DELETE FROM faces WHERE scan = ?", [(i,) for i in chosen])
            catalogue.update(db, chosen)
            delete_copies(self.path)
            # All of it, since nothing tells which cached probes and copies show these people.
            # Before the commit: should this fail, the person is still there for another try.
            clear_cache()
            forget_paths()
            forget_last_scans()
        database.empty_log(self.path)
        return len(chosen)

    def _of_person(self, db: sqlite3.Connection, subject: str) -> list[Record]:
        name = _tidied(subject)
        if theirs := catalogue.of_subject(db, name):
            return theirs
        close = difflib.get_close_matches(name, {r.subject for r in catalogue.everyone(db)}, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise FaceviewerError(f"Nobody in {self.path} is called {name}.{hint}")

    def _by_id(self, db: sqlite3.Connection, scan_ids: Iterable[int]) -> list[Record]:
        found = catalogue.with_ids(db, wanted := set(scan_ids))
        if unknown := wanted - {record.id for record in found}:
            raise FaceviewerError(f"{self.path} has no scan {min(unknown)}.")
        return found


def checked_name(name: str) -> str:
    """Return a person's name as it is stored, or refuse it."""
    name = _tidied(name)
    has_control = any(unicodedata.category(letter) == "Cc" for letter in name)
    if has_control or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise FaceviewerError(
            f"{name[:40]!r} cannot be a name. Use 1 to {MAX_NAME_LENGTH} characters on one line."
        )
    return name


def _tidied(text: str) -> str:
    # macOS spells accents in file names differently from a keyboard.
    return unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode()).strip()


def _labelled(record: Record, path: Path) -> LabelledScan:
    return LabelledScan(
        path,
        record.subject,
        id=record.id,
        enrolled_name=record.name,
        enrolled_at=record.enrolled_at,
        key=record.key,
        status=Status(record.status),
        confidence=record.confidence,
        corrected=bool(record.corrected),
        signatures=tuple(map(MomentSignature._make, record.signatures)),
    )


class _Writer:
    """Adds scans within one transaction. The catalogue has yet to hear what has `changed`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.changed: dict[int, Record | None] = {}
        self._db, self._packed = db, cache(lambda face: pack_face(face.to_arrays()))
        self._by_key: dict[str, Record] = {}
        self._by_size: dict[float, list[tuple[Sequence[float], str]]] = defaultdict(list)
        for record in catalogue.everyone(db):
            self._index(record)

    def add(
        self, scan: ScanResult, templates: Mapping[str, Template], held: bool
    ) -> tuple[Change, str | None]:
        assert scan.face is not None
        db, subject = self._db, checked_name(scan.subject)
        corrected = scan.face.corrections != NO_CORRECTIONS  # those that are set aside count too
        if old := self._by_key.get(scan.key):
            if old.subject != subject or not self._supersedes(scan.face, old, corrected):
                return "known", old.subject
            # It gets a new id, so that a template still being built from the old face is not kept.
            db.execute("DELETE FROM faces WHERE scan = ?", (old.id,))
            self.changed[old.id] = None
        elif owner := self._owner_of_copy(scan.signatures):
            return "known", owner
        elif held:
            return "held", None
        insert = f"INSERT INTO faces VALUES (NULL, {PADDING}, ?)"
        scan_id = db.execute(insert, (self._packed(scan.face),)).lastrowid or 0
        db.executemany(_KEEP_TEMPLATE, [(kind, pack(t), scan_id) for kind, t in templates.items()])
        now = datetime.now(UTC).isoformat(timespec="seconds")
        quality = (scan.status.value, float(scan.confidence), corrected)
        new = Record(subject, scan_id, _tidied(scan.name), scan.key, *quality, now, scan.signatures)
        self.changed[scan_id] = new
        self._index(new)
        return "updated" if old else "added", subject

    def _index(self, record: Record) -> None:
        self._by_key[record.key] = record
        for signature in record.signatures:
            self._by_size[signature[0]].append((signature, record.subject))

    def _supersedes(self, face: Face, old: Record, is_corrected: bool) -> bool:
        """Tell whether a scan that is enrolled again brings other corrections, or a new picture."""
        is_corrected = is_corrected or old.corrected
        if not is_corrected and face.texture is None:
            return False
        row = self._db.execute("SELECT data FROM faces WHERE scan = ?", (old.id,)).fetchone()
        try:
            stored = unpack_face(row[0])
        except (TypeError, ValueError):  # missing, or damaged
            return True
        arrays = face.to_arrays()
        names = arrays.keys() - {"points_mm"} if is_corrected else {"texture"}  # those are rounded
        return any(n not in stored or stored[n].tobytes() != arrays[n].tobytes() for n in names)

    def _owner_of_copy(self, signatures: Iterable[MomentSignature]) -> str | None:
        for signature in signatures:
            if alike := self._by_size.get(signature.size):
                is_copy = same_capture(signature, np.array([theirs for theirs, _ in alike]))
                if is_copy.any():
                    return alike[is_copy.argmax()][1]
        return None
