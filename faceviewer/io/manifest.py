"""Manifests: CSV files that give each scan a subject, a role and conditions."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from faceviewer.io.atomic import check_targets
from faceviewer.io.failures import BadContent, blaming
from faceviewer.io.finding import identity_of
from faceviewer.io.labels import ROLE_WORDS, Grouping, LabelledScan, Role
from faceviewer.io.tables import Row, read_table, write_table

_OTHER_NAMES = {
    "file": ("path", "filename", "file_name", "file_path", "filepath", "scan"),
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity", "name", "id"),
    "role": ("split", "set"),
}
_SAME_ROLES: dict[str, Role] = {**ROLE_WORDS, "test": "probe"}


def read_manifest(path: Path, folders: Sequence[Path] = ()) -> list[LabelledScan]:
    """Read a manifest. Its files are looked for beside it, then in each of `folders`.

    Raises
    ------
    ReadError
    """
    rows = read_table(path, ("file", "subject"), _OTHER_NAMES)
    scans: dict[str, LabelledScan] = {}
    with blaming(path):
        for row in rows:
            scan = _labelled(row, [path.parent, *folders])
            earlier = scans.setdefault(identity_of(scan.path), scan)
            if (earlier.subject, earlier.role) != (scan.subject, scan.role):
                raise BadContent(
                    f"line {row.line:,} lists {scan.path.name} again, with another subject or role",
                    "Keep one line for each file.",
                )
        if not scans:
            raise BadContent("it lists no scans", "Add a line for each scan below the header.")
    return list(scans.values())


def _labelled(row: Row, folders: list[Path]) -> LabelledScan:
    cells = dict(row.cells)
    file, subject, role = cells.pop("file"), cells.pop("subject"), cells.pop("role", "").casefold()
    if not file or not subject:
        missing = "subject" if file else "file"
        raise BadContent(f"line {row.line:,} has no {missing}", "Fill it in or remove the line.")
    if role and role not in _SAME_ROLES:
        raise BadContent(
            f"line {row.line:,} has the role {role!r}",
            "Use gallery, probe or training, or leave the cell empty.",
        )
    names = dict.fromkeys(
        [file.replace("\\", "/"), file, *(unicodedata.normalize(f, file) for f in ("NFC", "NFD"))]
    )
    places = [folder / name for folder in folders for name in names]
    return LabelledScan(
        next(filter(os.path.exists, places), places[0]),
        " ".join(unicodedata.normalize("NFC", subject).split()),
        _SAME_ROLES.get(role),
        {name: value for name, value in cells.items() if value},
    )


def write_manifest(path: Path, grouping: Grouping, *, overwrite: bool = False) -> None:
    """Save a grouping. Files at or below the manifest's folder get relative paths."""
    check_targets([path], overwrite, inputs=[scan.path for scan in grouping.scans])
    conditions = list(dict.fromkeys(name for scan in grouping.scans for name in scan.conditions))
    folder = path.parent.absolute()

    def cells(scan: LabelledScan) -> list[str | None]:
        file = scan.path.absolute()
        file = file.relative_to(folder) if file.is_relative_to(folder) else file
        return [file.as_posix(), scan.subject, scan.role, *map(scan.conditions.get, conditions)]

    header = ["file", "subject", "role", *conditions]
    write_table(path, header, map(cells, grouping.scans), overwrite=overwrite)
