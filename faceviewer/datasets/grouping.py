"""Work out whose scan each file is."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from faceviewer.core.errors import FaceviewerError
from faceviewer.datasets.databases import Capture, Database, apply_rule, database_of, recognise
from faceviewer.datasets.finding import Paths, as_paths, find_scans, identity_of, scans_with_roots
from faceviewer.datasets.folder_subjects import Subject, folder_role, folder_subjects
from faceviewer.datasets.labels import Grouping, LabelledScan, UnclearSubjectsError
from faceviewer.datasets.manifest import read_manifest, with_clips
from faceviewer.io.reading import suffix_of

Scans = Path | str | Grouping | Iterable[Path | str | LabelledScan]
_NATIVE = (".abs", ".bnt", ".wrl", ".png")  # as the databases are published


def group_scans(
    paths: Paths, subject: str | None = None, manifest: str | os.PathLike[str] | None = None
) -> Grouping:
    """Find scans and label them. Raises `UnclearSubjectsError` if the folders are ambiguous.

    A subject comes from `subject`, else `manifest`, else a known database's file name, else the
    file's place. A folder named gallery, probes or training gives a role to scans that have none;
    without such folders, a known database gets the roles of its usual split.

    Parameters
    ----------
    paths : path or iterable of paths
    subject : str, optional
    manifest : path, optional
        A CSV file. Only the scans that it lists are taken: all of them, if `paths` is empty.

    Returns
    -------
    Grouping

    Examples
    --------
    >>> list(fv.group_scans("gallery").by_subject())
    ['Ada', 'Ben', 'Cyd', 'Dee']
    """
    given = as_paths(paths)
    roots = scans_with_roots(given)
    if manifest is None:
        grouping, ambiguity = _by_name(roots)
        if ambiguity and subject is None:
            raise UnclearSubjectsError(ambiguity, grouping)
    else:
        grouping = _by_manifest(Path(manifest), given, roots)
    if subject is not None:
        everyone = [scan.path for scan in grouping.scans]
        grouping = replace(grouping.with_subject(everyone, subject), scheme="given subject")
    return grouping


def _by_manifest(manifest: Path, given: list[Path], roots: dict[Path, Path]) -> Grouping:
    folders = [path for path in given if path.is_dir()]
    found = {identity_of(path): path for path in roots}
    listed = with_clips(read_manifest(manifest, [*folders, Path()]), singles=found)
    inside = tuple(os.path.normcase(folder.resolve()) + os.sep for folder in folders)
    by_name = defaultdict(list)
    for file in roots:
        by_name[file.name].append(file)

    scans = []
    for scan in listed:
        path = found.get(identity_of(scan.path))
        is_bare_name = scan.path.parent == manifest.parent and not os.path.lexists(scan.path)
        if path is None and is_bare_name and len(by_name[scan.path.name]) == 1:
            path = by_name[scan.path.name][0]
        # A listed file that is missing stays in, to be reported as a failure.
        if path or not given or identity_of(scan.path).startswith(inside):
            path = path or scan.path
            role = scan.role or folder_role(path, roots.get(path, manifest.parent))
            scans.append(replace(scan, path=path, role=role))
    taken = {scan.path for scan in scans}
    frames = (scan.path for scan in scans if scan.path not in roots)
    taken.update(found.get(identity_of(frame.parent), frame) for frame in frames)  # their clips
    unlisted = [path for path in roots if path not in taken]
    if unlisted and len(unlisted) == len(roots):
        raise FaceviewerError(
            f"{manifest} lists none of the scans, such as {unlisted[0]}. "
            "Write its paths relative to its own folder."
        )
    return Grouping(tuple(scans), "manifest", _left_out(unlisted, "not in the manifest"))


def _by_name(roots: dict[Path, Path]) -> tuple[Grouping, str]:
    """Return the grouping, and what is ambiguous about it."""
    known = {path: found for path in roots if (found := recognise(path))}
    subjects = folder_subjects({path: root for path, root in roots.items() if path not in known})
    schemes = list(dict.fromkeys(database.name for database, _ in known.values()))
    for path, (database, capture) in known.items():
        subjects[path] = Subject(capture.subject, (database.name,))
    subjects = _disambiguated(subjects)
    duplicates = _duplicate_meshes(known)
    conditions = {path: capture.conditions for path, (_, capture) in known.items()}
    scans = tuple(
        LabelledScan(path, subjects[path].name, folder_role(path, root), conditions.get(path, {}))
        for path, root in roots.items()
        if path not in duplicates
    )
    scheme = " and ".join(schemes + ["folders"] * (len(known) < len(roots) or not roots))
    notes = _left_out(list(duplicates), "as another mesh of the same capture is used")
    ambiguity = next((subject.ambiguity for subject in subjects.values() if subject.ambiguity), "")
    return _with_usual_roles(Grouping(scans, scheme, notes)), ambiguity


def _disambiguated(subjects: dict[Path, Subject]) -> dict[Path, Subject]:
    """Number a name that two places share: CASIA's 001 is not Texas's, but an Ada may be Ada."""
    places: dict[tuple[str, bool], dict[tuple[str, ...], Path]] = defaultdict(dict)
    for path, subject in subjects.items():
        places[subject.name, subject.has_role].setdefault(subject.place, path)

    def disambiguated(subject: Subject) -> Subject:
        namesakes = places[subject.name, subject.has_role]
        first, *others = namesakes.values()
        if not others:
            return subject
        ambiguity = f"{first} and {others[0]} may be of one {subject.name}, or of two."
        number = list(namesakes).index(subject.place) + 1
        return subject._replace(name=f"{subject.name} ({number})", ambiguity=ambiguity)

    return {path: disambiguated(subject) for path, subject in subjects.items()}


def _duplicate_meshes(known: dict[Path, tuple[Database, Capture]]) -> dict[Path, None]:
    """Pick one file name for each capture, lest a probe match its own twin; return the others."""
    meshes = defaultdict(list)
    for path, (database, capture) in known.items():
        meshes[database.name, capture.subject, capture.code].append(path)
    others: dict[Path, None] = {}
    for paths in meshes.values():
        best = min(paths, key=lambda p: (known[p][1].is_fallback, suffix_of(p) not in _NATIVE))
        others |= {path: None for path in paths if path.name != best.name}
    return others


def _with_usual_roles(grouping: Grouping) -> Grouping:
    found = database_of(grouping)
    if found is None or any(scan.role for scan in grouping.scans):
        return grouping
    database, captures = found
    split = {
        scan.path: scan for scan in apply_rule(database.split_rules[0], grouping, captures).scans
    }
    return replace(grouping, scans=tuple(split.get(scan.path, scan) for scan in grouping.scans))


def _left_out(paths: list[Path], why: str) -> tuple[str, ...]:
    if not paths:
        return ()
    others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
    return (f"Left out, {why}: {paths[0]}{others}.",)


def grouped(
    scans: Scans, manifest: Path | str | None = None, subject: str | None = None
) -> Grouping:
    """Label files and folders as `group_scans` does. What is labelled already passes as it is."""
    items = [scans] if isinstance(scans, str | os.PathLike | Grouping) else list(scans)
    paths = [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    grouping = scans if isinstance(scans, Grouping) else Grouping((), "given labels")
    if paths:
        grouping = group_scans(paths, subject, manifest)
    every = (*(item for item in items if isinstance(item, LabelledScan)), *grouping.scans)
    if not every:
        raise _no_scans(paths)
    return Grouping(every, grouping.scheme, grouping.notes)


def scans_in(paths: Sequence[Path]) -> list[Path]:
    """Do as `find_scans`, but refuse to find nothing. A missing file among others stays in."""
    if not any(path.exists() for path in paths):
        raise FaceviewerError(f"{paths[0]} does not exist.")
    if not (found := find_scans(paths)):
        raise _no_scans(paths)
    return found


def _no_scans(given: Iterable[Path]) -> FaceviewerError:
    where = ", ".join(map(str, given)) or "what was given"
    return FaceviewerError(f"There are no scans in {where}.")
