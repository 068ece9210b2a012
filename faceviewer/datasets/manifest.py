"""Manifests: CSV files that give each scan a subject, a role and conditions."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from faceviewer.datasets.finding import identity_of
from faceviewer.datasets.labels import ROLE_WORDS, Grouping, LabelledScan, Role
from faceviewer.io.atomic import check_targets
from faceviewer.io.failures import FormatError, read_errors
from faceviewer.io.tables import CsvRow, read_table, write_table

FILE_ALIASES = ("path", "filename", "file_name", "file_path", "filepath", "scan")
_ALIASES = {
    "file": FILE_ALIASES,
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity", "name", "id"),
    "role": ("split", "set"),
}
_ROLES: dict[str, Role] = {**ROLE_WORDS, "test": "probe"}


def read_manifest(path: Path, folders: Sequence[Path] = ()) -> list[LabelledScan]:
    """Read a manifest, or raise `ReadError`. Its files are sought beside it, then in `folders`."""
    rows = read_table(path, ("file", "subject"), _ALIASES)
    scans: dict[str, LabelledScan] = {}
    with read_errors(path):
        for row in rows:
            scan = _labelled(row, [path.parent, *folders])
            earlier = scans.setdefault(identity_of(scan.path), scan)
            if (earlier.subject, earlier.role) != (scan.subject, scan.role):
                raise FormatError(
                    f"line {row.line:,} lists {scan.path.name} again, with another subject or role",
                    "Keep one line for each file.",
                )
        if not scans:
            raise FormatError("it lists no scans", "Add a line for each scan below the header.")
    return list(scans.values())


def _labelled(row: CsvRow, folders: list[Path]) -> LabelledScan:
    cells = dict(row.cells)
    file, subject, role = cells.pop("file"), cells.pop("subject"), cells.pop("role", "").casefold()
    if not file or not subject:
        missing = "subject" if file else "file"
        raise FormatError(f"line {row.line:,} has no {missing}", "Fill it in or remove the line.")
    if role and role not in _ROLES:
        cause = f"line {row.line:,} has the role {role!r}"
        raise FormatError(cause, "Use gallery, probe or training, or leave the cell empty.")
    names = dict.fromkeys(
        [file.replace("\\", "/"), file, *(unicodedata.normalize(f, file) for f in ("NFC", "NFD"))]
    )
    candidates = [folder / name for folder in folders for name in names]
    return LabelledScan(
        next(filter(os.path.exists, candidates), candidates[0]),
        " ".join(unicodedata.normalize("NFC", subject).split()),
        _ROLES.get(role),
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
