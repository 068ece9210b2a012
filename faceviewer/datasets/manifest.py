"""Manifests: CSV files that give each scan a subject, a role and conditions."""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path

from faceviewer.datasets.finding import identity_of, named
from faceviewer.datasets.labels import ROLE_WORDS, Grouping, LabelledScan, Role
from faceviewer.io.atomic import check_targets
from faceviewer.io.clip_files import clip_parts, is_clip_folder, is_numbered
from faceviewer.io.clip_frames import frame_files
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


def with_clips(scans: Sequence[LabelledScan], singles: Container[str]) -> list[LabelledScan]:
    """Put each clip in the place of its frames, with its own row or else its first frame's.

    Frames stay scans of their own if they differ in subject or role, if only some are listed, or
    if one's `identity_of` is in `singles`.
    """
    by_folder: dict[Path, dict[str, LabelledScan]] = defaultdict(dict)
    for scan in scans:
        if is_numbered(scan.path.name):
            by_folder[scan.path.parent][scan.path.name] = scan
    clips: dict[Path, LabelledScan] = {}
    own_rows = {scan.path: scan for scan in scans}
    for folder in filter(is_clip_folder, by_folder):
        rows, frames = by_folder[folder], frame_files(clip_parts(folder))
        is_whole = frames and all(frame.name in rows for frame in frames)
        is_of_one = len({(row.subject, row.role) for row in rows.values()}) == 1
        if is_whole and is_of_one and not any(identity_of(frame) in singles for frame in frames):
            clip = own_rows.get(folder) or replace(rows[frames[0].name], path=named(folder))
            clips |= {row.path: clip for row in rows.values()}
    merged = (clips.get(scan.path, scan) for scan in scans)
    return list({scan.path: scan for scan in merged}.values())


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
