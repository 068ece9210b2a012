"""Known landmarks and poses, against which results are scored. No analysis reads them."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PureWindowsPath

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import turn
from faceviewer.core.scan import Scan
from faceviewer.datasets.finding import Paths, as_paths, find_scans, identity_of
from faceviewer.datasets.manifest import FILE_ALIASES
from faceviewer.io.clip_files import clip_parts, is_clip, is_clip_folder
from faceviewer.io.clip_frames import frame_files
from faceviewer.io.clips import open_clip
from faceviewer.io.failures import FormatError, ReadError, read_errors
from faceviewer.io.grids import frame_scan
from faceviewer.io.landmark_formats import slicer_rows
from faceviewer.io.landmarks import LANDMARK_SUFFIXES, find_landmark_file, read_landmarks
from faceviewer.io.meshes import NO_MEASUREMENT
from faceviewer.io.reading import read_scan, stem_of
from faceviewer.io.tables import CsvRow, parse_number, parse_table, read_table
from faceviewer.io.text import read_text

MANIFEST_SUFFIXES = (".csv", ".tsv")
MATRIX = tuple(f"r{row}{column}" for row in range(3) for column in range(3))
ANGLES = ("yaw", "pitch", "roll")
MAX_STRETCH = 0.02  # of a rotation's axes; lets through one that was rounded to two decimals
HEAD_BYTES = 200_000  # of a table, enough to hold its header and a row
_ALIASES = {
    "file": FILE_ALIASES,
    "subject": ("subject_id", "subjectid", "person", "person_id", "identity"),
    **{name: (f"{name}_deg", f"{name}_degrees") for name in ANGLES},
}
_COORDINATE = re.compile(r"(.+)_([xyz])(?:_mm|_cm|_m)?")


@dataclass(frozen=True, eq=False)
class ScanTruth:
    """What is known of one scan.

    Attributes
    ----------
    landmarks : dict of ndarray of shape (3,)
        By label, in the scan file's coordinates.
    rotation : ndarray of shape (3, 3) or None
        Takes the frontal head to its pose in the file.
    subject : str
        Empty unless a manifest says.
    source : Path or None
        The manifest or landmark file that gave the landmarks.
    trouble : str
        Why the landmark file beside the scan could not be read.
    """

    landmarks: Mapping[str, np.ndarray] = field(default_factory=dict)
    rotation: np.ndarray | None = None
    subject: str = ""
    source: Path | None = None
    trouble: str = ""


@dataclass(frozen=True, eq=False)
class Truth:
    """Known landmarks and poses.

    Attributes
    ----------
    scans : dict of ScanTruth
        By absolute path. Scans of which nothing is known are absent.
    manifest : Path or None
    landmark_files : int
        How many scans have their landmarks from a file beside them.
    """

    scans: Mapping[Path, ScanTruth]
    manifest: Path | None = None
    landmark_files: int = 0

    def __repr__(self) -> str:
        return f"<Truth of {len(self.scans):,} scans>"


def read_truth(paths: Paths, manifest: str | os.PathLike[str] | None = None) -> Truth:
    """Read the known landmarks and poses of scans, from a manifest and from files beside them.

    Parameters
    ----------
    paths : path or iterable of paths
        Scans, or folders to search.
    manifest : path, optional
        A table with a `file` column and any of: landmarks as `nose_tip_x`, `nose_tip_y` and so
        on; a rotation as `r00` to `r22`; or `yaw`, `pitch` and `roll` in degrees. By default, the
        one such table that lies in the given folders. Its landmarks go before a file's.

    Returns
    -------
    Truth

    Examples
    --------
    >>> _ = Path("probes/truth.csv").write_text("file,yaw,pitch,roll\\nAda/turned.ply,12,0,0")
    >>> truth = fv.read_truth("probes")
    >>> truth.manifest.name, [path.parent.name for path in truth.scans]
    ('truth.csv', ['Ada'])
    """
    given = as_paths(paths)
    scans = find_scans(given)
    return truth_of(scans, lone_manifest(given, scans) if manifest is None else Path(manifest))


def truth_of(
    scans: Sequence[Path],
    manifest: Path | None,
    progress: Callable[[int, int], object] | None = None,
) -> Truth:
    """Do as `read_truth`, for scans that are already listed, and with no manifest but this."""
    scans = [scan.absolute() for scan in scans]
    known = {} if manifest is None else _read_manifest(manifest, scans)
    stems_in, files = cache(_landmark_stems), 0
    for done, scan in enumerate(scans):
        if progress:
            progress(done, len(scans))
        listed = known.get(scan, ScanTruth())
        may_have_file = _first_word(scan.name) in stems_in(scan.parent)
        if may_have_file and not listed.landmarks and (file := find_landmark_file(scan)):
            files += 1
            try:
                known[scan] = replace(listed, landmarks=_read_beside(file, scan), source=file)
            except ReadError as error:
                known[scan] = replace(listed, trouble=str(error))
    return Truth(known, manifest, files)


def lone_manifest(given: Iterable[Path], scans: Iterable[Path]) -> Path | None:
    """Return the table of landmarks or poses that lies in the given folders, if there is one."""
    taken = {stem_of(scan) for scan in scans}  # point lists, and single scans' landmarks
    tables = (
        folder / name
        for folder in dict.fromkeys(given)
        for name in _names_in(folder)
        if name.lower().endswith(MANIFEST_SUFFIXES) and not name.startswith((".", "~$"))
    )
    found = [path for path in tables if path.stem not in taken and _has_truth_columns(path)]
    return found[0] if len(found) == 1 else None


def _has_truth_columns(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            head = b"".join(file.readlines(HEAD_BYTES)).decode("utf-8-sig", "replace")
        rows = parse_table(head, ["file"], _ALIASES)
    except OSError:
        return False
    except FormatError:  # reading it will say what is wrong
        return bool(re.search(r"(?i)tip.x\b|\br00\b|\broll\b", head))
    return bool(rows and (_landmark_columns(rows[0].cells) or _pose_columns(rows[0].cells)))


def _read_manifest(path: Path, scans: list[Path]) -> dict[Path, ScanTruth]:
    rows = read_table(path, ["file"], _ALIASES)
    with read_errors(path):
        if not rows:
            raise FormatError("it lists no scans", "Add a line for each scan below the header.")
        landmarks, pose = _landmark_columns(rows[0].cells), _pose_columns(rows[0].cells)
        if not landmarks and not pose:
            advice = "Add nose_tip_x, _y and _z and the like; r00 to r22; or yaw, pitch and roll."
            raise FormatError("it has no columns of landmarks or poses", advice)
        for label, axes in _coordinate_columns(rows[0].cells).items():
            if len(axes) == 2 and "z" in axes:  # x and y alone are a place in a picture
                cause = f"{label} has no column {label}_{'y' if 'x' in axes else 'x'}"
                raise FormatError(cause, "Give each landmark its x, y and z.")
        clips = _clips_by_first_frame(scans)
        find = _scan_finder(path.parent, list(dict.fromkeys([*scans, *clips])))
        known, lines = {}, dict[Path, CsvRow]()
        for row in rows:
            if (scan := find(row.cells["file"])) is None:
                continue
            if lines.setdefault(scan, row).cells != row.cells:
                cause = f"lines {lines[scan].line:,} and {row.line:,} both list {scan.name}"
                raise FormatError(cause, "Keep one line for each file.")
            known[scan] = replace(_truth_in(row, landmarks, pose), source=path)
    firsts = {clip: known[frame] for frame, clip in clips.items() if frame in known}
    known = firsts | {scan: known[scan] for scan in scans if scan in known}
    if scans and not known:
        raise FaceviewerError(
            f"{path} lists none of the scans, such as {scans[0]}. "
            "Write its paths relative to its own folder."
        )
    return {scan: t for scan, t in known.items() if t.landmarks or t.rotation is not None}


def _clips_by_first_frame(scans: list[Path]) -> dict[Path, Path]:
    """A clip with no row of its own takes its first frame's."""
    clips = filter(is_clip_folder, scans)
    return {frame: clip for clip in clips for frame in frame_files(clip_parts(clip))[:1]}


def _scan_finder(folder: Path, scans: list[Path]) -> Callable[[str], Path | None]:
    """An entry is a path from the manifest's folder or, if none is there, the end of one scan's."""
    by_place = {identity_of(scan): scan for scan in scans}
    by_name = defaultdict(list)
    for scan in scans:
        by_name[_parts(scan.name)].append(scan)

    def find(entry: str) -> Path | None:
        parts, place = _parts(entry), folder / entry.replace("\\", "/")
        if (named := by_name.get(parts[-1:])) is None:
            return None
        if os.path.lexists(place):
            return by_place.get(identity_of(place))
        ending = [scan for scan in named if _parts(str(scan))[-len(parts) :] == parts]
        return ending[0] if len(ending) == 1 else None

    return find


def _parts(path: str) -> tuple[str, ...]:
    return PureWindowsPath(unicodedata.normalize("NFC", path).casefold()).parts


def _coordinate_columns(columns: Iterable[str]) -> dict[str, dict[str, str]]:
    """Map each label, and then each axis, to its column."""
    axes = defaultdict[str, dict[str, str]](dict)
    for match in filter(None, map(_COORDINATE.fullmatch, columns)):
        axes[match[1]][match[2]] = match[0]
    return axes


def _landmark_columns(columns: Iterable[str]) -> dict[str, list[str]]:
    axes = _coordinate_columns(columns)
    return {label: [found[a] for a in "xyz"] for label, found in axes.items() if len(found) == 3}


def _pose_columns(columns: Iterable[str]) -> list[tuple[str, ...]]:
    return [names for names in (MATRIX, ANGLES) if set(names) <= set(columns)]


def _truth_in(
    row: CsvRow, landmarks: Mapping[str, Sequence[str]], pose: Iterable[Sequence[str]]
) -> ScanTruth:
    def numbers(columns: Sequence[str]) -> np.ndarray | None:
        values = [parse_number(row.cells[column], row.line) for column in columns]
        return np.array(values) if all(abs(v) < NO_MEASUREMENT for v in values) else None

    placed = {label: xyz for label in landmarks if (xyz := numbers(landmarks[label])) is not None}
    values = next((given for given in map(numbers, pose) if given is not None), None)
    rotation = None if values is None else _rotation(values, row.line)
    return ScanTruth(placed, rotation, " ".join(row.cells.get("subject", "").split()))


def _rotation(values: np.ndarray, line: int) -> np.ndarray:
    if len(values) == len(ANGLES):
        yaw, pitch, roll = values
        return turn(yaw_deg=yaw) @ turn(pitch_deg=pitch) @ turn(roll_deg=roll)
    u, stretches, vt = np.linalg.svd(values.reshape(3, 3))
    if np.abs(stretches - 1).max() > MAX_STRETCH or np.linalg.det(u @ vt) < 0:
        cause = f"r00 to r22 on line {line:,} are not a rotation"
        raise FormatError(cause, "Give it row by row, with no scale or mirroring.")
    return u @ vt


def _read_beside(file: Path, scan: Path) -> dict[str, np.ndarray]:
    """Only Slicer's files need the scan's points, to tell RAS from LPS; the rest need its name."""
    name = file.name.lower()
    with read_errors(file):
        is_table = name.endswith(".csv")
        is_slicers = slicer_rows(read_text(file)) if is_table else name.endswith((".fcsv", ".json"))
    if is_slicers and is_clip(scan):
        with read_errors(scan), open_clip(scan) as clip:
            return read_landmarks(file, replace(frame_scan(clip[0]), source=scan))
    return read_landmarks(
        file, read_scan(scan) if is_slicers else Scan(np.zeros((1, 3)), source=scan)
    )


def _landmark_stems(folder: Path) -> set[str]:
    """One listing of a folder spares each of its scans the dozens of names that a file may have."""
    return {_first_word(n) for n in _names_in(folder) if n.lower().endswith(LANDMARK_SUFFIXES)}


def _first_word(name: str) -> str:
    return re.split(r"[._]", unicodedata.normalize("NFC", name).casefold())[0]


def _names_in(folder: Path) -> list[str]:
    try:
        return [path.name for path in folder.iterdir()]
    except OSError:
        return []
