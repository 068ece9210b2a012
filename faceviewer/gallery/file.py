"""People and their scans in one gallery file."""

from __future__ import annotations

import difflib
import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from faceviewer.core.corrections import NO_CORRECTIONS
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import forget_paths
from faceviewer.core.problems import Status
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.core.signatures import SIGNATURE_TOLERANCE, MomentSignature, same_capture
from faceviewer.datasets.labels import LabelledScan
from faceviewer.gallery import database
from faceviewer.storage.cache import clear_cache
from faceviewer.storage.last_work import forget_last_scans
from faceviewer.storage.packed import pack, unpack

if TYPE_CHECKING:
    from faceviewer.analysis.face import Face
    from faceviewer.matching.matcher import Template
    from faceviewer.pipeline.result import ScanResult

KINDS_KEPT = 8  # sets of templates, one for each matcher and settings used lately
MAX_NAME_LENGTH = 200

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
            return _scans(db, self.path)

    def people(self) -> dict[str, int]:
        """Return each person's number of scans, by name."""
        return dict(sorted(Counter(scan.subject for scan in self.scans()).items()))

    def face(
        self, scan_id: int, settings: Settings = PRESETS["default"], corrections: bool = True
    ) -> Face:
        """Return an enrolled face, as `settings` see it, with its manual `corrections` or not."""
        from faceviewer.pipeline.stored import restore_face  # listing people needs no analysis

        corrected, packed = self._stored_face(scan_id)
        return restore_face(packed, settings, bool(corrected), plain=not corrections)

    def rename(self, subject: str, new_name: str, merge: bool = False) -> None:
        """Rename a person. A name in use is refused, unless the two are to `merge`."""
        new_name = checked_name(new_name)
        with database.transaction(self.path, writing=True) as db:
            people = {scan.subject for scan in _scans(db, self.path)}
            subject = self._known(subject, people)
            if new_name in people - {subject} and not merge:
                raise FaceviewerError(
                    f"{new_name} is already in {self.path}. If the two are one person, merge them."
                )
            db.execute("UPDATE scans SET subject = ? WHERE subject = ?", (new_name, subject))

    def move_scan(self, scan_id: int, subject: str) -> None:
        """Give one scan to another person, new or not."""
        subject = checked_name(subject)
        with database.transaction(self.path, writing=True) as db:
            self._by_id([scan_id], _scans(db, self.path))
            db.execute("UPDATE scans SET subject = ? WHERE id = ?", (subject, scan_id))

    def remove_person(self, *subjects: str) -> int:
        """Erase people from the file, and empty the cache. Return how many scans they had."""

        def theirs(scans: list[LabelledScan]) -> list[LabelledScan]:
            people = {scan.subject for scan in scans}
            names = {self._known(subject, people) for subject in subjects}
            return [scan for scan in scans if scan.subject in names]

        return self._remove(theirs)

    def remove_scans(self, scan_ids: Iterable[int]) -> int:
        """Erase scans from the file, and empty the cache. Return how many."""
        return self._remove(lambda scans: self._by_id(scan_ids, scans))

    def add(self, scans: Sequence[NewRow]) -> list[tuple[Change, str | None]]:
        """Store scans, all or none. Return what each changed, and whom it is enrolled as."""
        with database.transaction(self.path, writing=True) as db:
            return [_add(db, *row) for row in scans]

    def packed_face(self, scan_id: int) -> bytes:
        return self._stored_face(scan_id)[1]

    def packed_templates(self, kind: str) -> dict[int | None, bytes]:
        """Return the templates of this kind, by scan id. Reads no face."""
        with database.transaction(self.path) as db:
            return dict(db.execute("SELECT scan, data FROM templates WHERE kind = ?", (kind,)))

    def signatures(self) -> dict[int | None, list[MomentSignature]]:
        """Return, by scan id, what each scan's copies share with it."""
        found = defaultdict(list)
        with database.transaction(self.path) as db:
            for scan_id, *values in db.execute("SELECT * FROM likenesses"):
                found[scan_id].append(MomentSignature(*values))
        return found

    def keep_templates(self, kind: str, templates: Mapping[int | None, bytes]) -> None:
        """Store templates by scan id, for those scans that are still enrolled."""
        with database.transaction(self.path, writing=True) as db:
            db.executemany(
                "INSERT OR REPLACE INTO templates SELECT id, ?, ? FROM scans WHERE id = ?",
                [(kind, data, scan_id) for scan_id, data in templates.items()],
            )
            db.execute(
                """DELETE FROM templates WHERE kind IN (SELECT kind FROM templates
                   GROUP BY kind ORDER BY max(rowid) DESC LIMIT -1 OFFSET ?)""",
                (KINDS_KEPT,),
            )

    def _stored_face(self, scan_id: int) -> tuple[int, bytes]:
        query = "SELECT corrected, data FROM scans JOIN faces ON scan = id WHERE id = ?"
        with database.transaction(self.path) as db:
            row = db.execute(query, (scan_id,)).fetchone()
        if row is None:
            raise FaceviewerError(f"Scan {scan_id} is no longer in {self.path}.")
        return row

    def _remove(self, choose: Callable[[list[LabelledScan]], list[LabelledScan]]) -> int:
        with database.transaction(self.path, writing=True) as db:
            chosen = choose(_scans(db, self.path))
            db.executemany("DELETE FROM scans WHERE id = ?", [(scan.id,) for scan in chosen])
            # All of it, since nothing tells which cached probes and copies show these people.
            # Before the commit: should this fail, the person is still there for another try.
            clear_cache()
            forget_paths()
            forget_last_scans()
        database.compact(self.path)
        return len(chosen)

    def _known(self, subject: str, people: set[str]) -> str:
        name = _tidied(subject)
        if name not in people:
            close = difflib.get_close_matches(name, people, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise FaceviewerError(f"Nobody in {self.path} is called {name}.{hint}")
        return name

    def _by_id(self, scan_ids: Iterable[int], scans: list[LabelledScan]) -> list[LabelledScan]:
        wanted = set(scan_ids)
        if unknown := wanted - {scan.id or 0 for scan in scans}:
            raise FaceviewerError(f"{self.path} has no scan {min(unknown)}.")
        return [scan for scan in scans if scan.id in wanted]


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


def _scans(db: sqlite3.Connection, path: Path) -> list[LabelledScan]:
    rows = db.execute(
        """SELECT id, subject, name, key, status, confidence, corrected, enrolled_at
           FROM scans ORDER BY id"""
    )
    return [
        LabelledScan(
            path,
            subject,
            id=number,
            enrolled_name=name,
            enrolled_at=at,
            key=key,
            status=Status(status),
            confidence=confidence,
            corrected=bool(corrected),
        )
        for number, subject, name, key, status, confidence, corrected, at in rows
    ]


def _add(
    db: sqlite3.Connection, scan: ScanResult, templates: Mapping[str, Template], held: bool
) -> tuple[Change, str | None]:
    assert scan.face is not None
    subject, face = checked_name(scan.subject), pack(scan.face.to_arrays())
    corrected = scan.face.corrections != NO_CORRECTIONS  # those that are set aside count too
    change: Change = "added"
    known = db.execute(
        "SELECT id, subject, corrected, data FROM scans JOIN faces ON scan = id WHERE key = ?",
        (scan.key,),
    ).fetchone()
    if known:
        old_id, enrolled_as, was_corrected, old_face = known
        if enrolled_as != subject or not _supersedes(
            scan.face, old_face, corrected or was_corrected
        ):
            return "known", enrolled_as
        # It gets a new id, so that a template still being built from the old face is not kept.
        db.execute("DELETE FROM scans WHERE id = ?", (old_id,))
        change = "updated"
    elif owner := _owner_of_copy(db, scan.signatures):
        return "known", owner
    elif held:
        return "held", None
    now = datetime.now(UTC).isoformat(timespec="seconds")
    quality = (scan.status.value, scan.confidence, corrected)
    scan_id = db.execute(
        "INSERT INTO scans VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (subject, _tidied(scan.name), scan.key, *quality, now),
    ).lastrowid
    db.execute("INSERT INTO faces VALUES (?, ?)", (scan_id, face))
    db.executemany(
        "INSERT INTO templates VALUES (?, ?, ?)",
        [(scan_id, kind, pack(template)) for kind, template in templates.items()],
    )
    db.executemany(
        "INSERT INTO likenesses VALUES (?, ?, ?, ?, ?)",
        [(scan_id, *signature) for signature in scan.signatures],
    )
    return change, subject


def _supersedes(face: Face, stored: bytes, is_corrected: bool) -> bool:
    """Tell whether a scan that is enrolled again brings other corrections, or a new picture."""
    if not is_corrected and face.texture is None:
        return False
    try:
        old = unpack(stored)
    except ValueError:
        return True
    arrays = face.to_arrays()
    names = arrays if is_corrected else ["texture"]
    return any(name not in old or old[name].tobytes() != arrays[name].tobytes() for name in names)


def _owner_of_copy(db: sqlite3.Connection, signatures: Iterable[MomentSignature]) -> str | None:
    for signature in signatures:
        near = db.execute(
            """SELECT subject, parts, least, middle, most FROM likenesses JOIN scans ON scan = id
               WHERE parts = ?1 AND most BETWEEN ?2 * (1 - ?3) AND ?2 * (1 + ?3)""",
            (signature.size, signature.major, SIGNATURE_TOLERANCE),
        )
        for subject, *theirs in near.fetchall():
            if same_capture(signature, theirs).any():
                return subject
    return None
