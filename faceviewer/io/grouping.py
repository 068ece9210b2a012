"""Work out whose scan each file is."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from faceviewer.errors import FaceviewerError
from faceviewer.io.finding import Paths, as_paths, identity_of, scans_with_roots
from faceviewer.io.labels import ROLE_WORDS, Grouping, LabelledScan, Role
from faceviewer.io.manifest import read_manifest
from faceviewer.io.reading import stem_of

__all__ = ["Grouping", "LabelledScan", "group_scans"]

# Names that describe a capture, which many people's scans share.
_NAMES_NOBODY = re.compile(
    r"(neutral|frontal|front|smile|laugh|profile|expression)[-_ ]?\d*|scan|mesh|model|face|head",
    re.IGNORECASE,
)


def group_scans(
    paths: Paths, subject: str | None = None, manifest: str | os.PathLike[str] | None = None
) -> Grouping:
    """Find the scans in `paths` and label them.

    A scan's subject is `subject`, else its row's in `manifest`, else the one in a known database's
    file name, else its folder; a file loose in a given folder is its own subject. A manifest also
    selects: scans that it does not list are left out. With no `paths`, all that it lists are taken.
    A folder named gallery, probes or training gives a role to scans that have none.

    Raises
    ------
    FaceviewerError
        If the manifest cannot be read or lists none of the scans.
    """
    given = as_paths(paths)
    roots = scans_with_roots(given)
    if manifest is None:
        grouping = _by_name(roots)
    else:
        grouping = _by_manifest(Path(manifest), given, roots)
    if subject is not None:
        everyone = [scan.path for scan in grouping.scans]
        grouping = replace(grouping.with_subject(everyone, subject), scheme="given subject")
    return grouping


def _by_manifest(manifest: Path, given: list[Path], roots: dict[Path, Path]) -> Grouping:
    folders = [path for path in given if path.is_dir()]
    listed = read_manifest(manifest, [*folders, Path()])
    found = {identity_of(path): path for path in roots}
    inside = tuple(os.path.normcase(folder.resolve()) + os.sep for folder in folders)
    by_name = defaultdict(list)
    for path in roots:
        by_name[path.name].append(path)

    scans = []
    for scan in listed:
        path = found.get(identity_of(scan.path))
        is_bare_name = scan.path.parent == manifest.parent and not os.path.lexists(scan.path)
        if path is None and is_bare_name and len(by_name[scan.path.name]) == 1:
            path = by_name[scan.path.name][0]
        # A listed file that is missing stays in, to be reported as a failure.
        if path or not given or identity_of(scan.path).startswith(inside):
            path = path or scan.path
            role = scan.role or _role(path, roots.get(path, manifest.parent))
            scans.append(replace(scan, path=path, role=role))
    taken = {scan.path for scan in scans}
    unlisted = [path for path in roots if path not in taken]
    if unlisted and len(unlisted) == len(roots):
        raise FaceviewerError(
            f"{manifest} lists none of the scans, such as {unlisted[0]}. "
            "Write its paths relative to its own folder."
        )
    return Grouping(tuple(scans), "manifest", _left_out(unlisted, "not in the manifest"))


def _by_name(roots: dict[Path, Path]) -> Grouping:
    subjects = _folder_subjects(roots)
    scans = (LabelledScan(path, subjects[path], _role(path, root)) for path, root in roots.items())
    return Grouping(tuple(scans), "folders")


def _left_out(paths: list[Path], why: str) -> tuple[str, ...]:
    if not paths:
        return ()
    others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return (f"Left out, {why}: {paths[0]}{others}.",)


def _folders_below(path: Path, root: Path) -> tuple[str, ...]:
    return path.relative_to(root).parts[:-1] if path.is_relative_to(root) else ()


def _role(path: Path, root: Path) -> Role | None:
    names = (root.name, *_folders_below(path, root))
    return next((ROLE_WORDS[n.casefold()] for n in names[::-1] if n.casefold() in ROLE_WORDS), None)


def _folder_subjects(roots: dict[Path, Path]) -> dict[Path, str]:
    """Name each scan's subject by the end of its trail, and by more of it where two trails meet."""
    trails = {path: _trail(path, root) for path, root in roots.items()}
    by_end = defaultdict(set)
    for trail, shortest in trails.values():
        by_end[trail[-shortest:]].add(trail)
    names = {}
    for end, meeting in by_end.items():
        size = len(end)
        while len({trail[-size:] for trail in meeting}) < len(meeting):
            size += 1
        names |= {(trail, len(end)): "/".join(trail[-size:]) for trail in meeting}
    return {path: unicodedata.normalize("NFC", names[key]) for path, key in trails.items()}


def _trail(path: Path, root: Path) -> tuple[tuple[str, ...], int]:
    """Return the names that lead to a scan's subject, and how many of the last ones to show."""

    def telling(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if name.casefold() not in ROLE_WORDS)

    if below := telling(_folders_below(path, root)):
        return below, 1
    above, stem = path.parent.resolve().parts[1:], stem_of(path)
    if not _NAMES_NOBODY.fullmatch(stem) or not above or above[-1].casefold() in ROLE_WORDS:
        return (*telling(above), stem), 1
    return (telling(above), 1) if path == root else ((*telling(above), stem), 2)
