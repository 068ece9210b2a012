"""Pair other people's landmarks with ours, and measure how far apart they are."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pykdtree.kdtree import KDTree

from faceviewer.analysis.stages import Analysis
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.registration.result import LANDMARK_NAMES, Registration

MAX_UNNAMED_MM = 10.0
MAX_OFF_SURFACE_MM = 10.0  # above the spacing of coarse meshes, and the holes at the eyes

# A label's words, sorted, without its side.
_KINDS = {
    "nose_tip": ("nose tip", "nosetip", "nose of the tip", "nose of tip", "pronasale", "prn"),
    "nasion": ("nasion", "n", "sellion", "se", "nose root", "bridge nose"),
    "subnasale": ("subnasale", "sn", "base nose"),
    "chin": ("chin", "chin middle", "chin tip", "pogonion", "pg", "gnathion", "gn"),
    "eye_outer": ("eye outer", "corner eye outer", "exocanthion", "ex", "canthus lateral"),
    "eye_inner": ("eye inner", "corner eye inner", "endocanthion", "en", "canthus medial"),
    "mouth": ("corner mouth", "corner lip", "cheilion", "chelion", "ch"),
}
_KIND_OF = {words: kind for kind, spellings in _KINDS.items() for words in spellings}
_SIDE_WORDS = {"left", "right", "l", "r", "a", "b"}
_UNNAMED = re.compile(r"(?:f|p|pt|lm|point|landmark|markups\w*?)?[-_ ]*\d+(?:-\d+)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class LandmarkPair:
    """One landmark from a file, and the one of ours that marks the same place, if any.

    Attributes
    ----------
    position, position_mm : ndarray of shape (3,)
        In the scan file's coordinates, and in the registered frame.
    ours, ours_mm, error_mm
        Our landmark's name, its place in the registered frame, and the distance between the two.
    paired_by : "name", "distance" or None
        A point that has only a number is paired with ours when each is the other's nearest,
        within 10 mm. Such pairs cannot show a larger error.
    """

    label: str
    position: np.ndarray
    position_mm: np.ndarray
    ours: str | None = None
    ours_mm: np.ndarray | None = None
    error_mm: float | None = None
    paired_by: Literal["name", "distance"] | None = None


def registration_of(analysis: Analysis) -> Registration:
    if analysis.registration is None:
        raise FaceviewerError(
            f"No face was found in {analysis.scan.source or 'the scan'}. "
            "Open it in the window and click the nose tip."
        )
    return analysis.registration


def landmarks_of(analysis: Analysis) -> dict[str, np.ndarray]:
    """Return our landmarks and the keypoints found, c1 to c9.

    Parameters
    ----------
    analysis : Analysis
        One with no face raises `FaceviewerError`.

    Returns
    -------
    dict of ndarray of shape (3,)
        By name, in the scan file's coordinates.

    Examples
    --------
    >>> fv.landmarks_of(fv.analyse("scan.ply"))["nose_tip"].shape
    (3,)
    """
    registration = registration_of(analysis)
    to_file = np.linalg.inv(registration.transform)
    landmarks = {name: landmark.position for name, landmark in registration.landmarks.items()}
    for keypoint in analysis.keypoints:
        if keypoint.position_mm is not None:
            landmarks[f"c{keypoint.number}"] = apply(to_file, np.asarray(keypoint.position_mm))
    return landmarks


def compare_landmarks(
    analysis: Analysis, theirs: Mapping[str, np.ndarray]
) -> tuple[LandmarkPair, ...]:
    """Pair landmarks with ours, by name or as mutual nearest neighbours, and measure the errors.

    Parameters
    ----------
    analysis : Analysis
    theirs : dict of ndarray of shape (3,)
        By label, in the scan file's coordinates.

    Returns
    -------
    tuple of LandmarkPair
        One for each of `theirs`.

    Examples
    --------
    >>> analysis = fv.analyse("scan.ply")
    >>> (pair,) = fv.compare_landmarks(analysis, {"prn": fv.landmarks_of(analysis)["nose_tip"]})
    >>> pair.ours, pair.paired_by, round(pair.error_mm)
    ('nose_tip', 'name', 0)
    """
    return pair_landmarks(registration_of(analysis).transform, landmarks_of(analysis), theirs)


def pair_landmarks(
    transform: np.ndarray, ours: Mapping[str, ArrayLike], theirs: Mapping[str, np.ndarray]
) -> tuple[LandmarkPair, ...]:
    """Do as `compare_landmarks`, given the 4 × 4 `transform` to the registered frame."""
    ours_mm, theirs_mm = _transformed(transform, ours), _transformed(transform, theirs)
    named = {label: _our_name(label, position) for label, position in theirs_mm.items()}
    unnamed = {label: theirs_mm[label] for label in theirs if _UNNAMED.fullmatch(label)}
    untaken = ours_mm.keys() - named.values()
    free = {name: ours_mm[name] for name in LANDMARK_NAMES if name in untaken}
    nearest = _mutually_nearest(unnamed, free)

    pairs = []
    for label, position in theirs_mm.items():
        name, place = nearest.get(label, named[label]), (label, np.asarray(theirs[label]), position)
        if name in ours_mm:
            error_mm = math.dist(position, ours_mm[name])
            by: Literal["name", "distance"] = "distance" if label in nearest else "name"
            pairs.append(LandmarkPair(*place, name, ours_mm[name], error_mm, by))
        else:
            pairs.append(LandmarkPair(*place))
    return tuple(pairs)


def may_be_nose_tip(label: str) -> bool:
    return _kind_of(label) == "nose_tip" or bool(_UNNAMED.fullmatch(label))


def _transformed(transform: np.ndarray, points: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
    positions = np.array(list(points.values()), float).reshape(-1, 3)
    return dict(zip(points, apply(transform, positions), strict=True))


def _our_name(label: str, position_mm: np.ndarray) -> str:
    """Files disagree on whose left is left, so only our own names are trusted with the side."""
    kind = _kind_of(label)
    if kind in ("eye_inner", "eye_outer", "mouth"):
        return f"{kind}_{'left' if position_mm[0] > 0 else 'right'}"
    return kind


@lru_cache(maxsize=1024)  # a folder's scans all have the same labels
def _kind_of(label: str) -> str:
    if re.fullmatch(r"(eye_inner|eye_outer|mouth)_(left|right)|c[1-9]", label):
        return label
    words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label).lower())
    return _KIND_OF.get(" ".join(sorted(set(words) - _SIDE_WORDS)), "")


def _mutually_nearest(theirs: dict[str, np.ndarray], ours: dict[str, np.ndarray]) -> dict[str, str]:
    if not theirs or not ours:
        return {}
    labels, their_points = list(theirs), np.array(list(theirs.values()))
    distances = np.linalg.norm(their_points[:, None] - np.array(list(ours.values())), axis=2)
    return {
        labels[row]: name
        for column, (name, row) in enumerate(zip(ours, distances.argmin(axis=0), strict=True))
        if distances[row].argmin() == column and distances[row, column] <= MAX_UNNAMED_MM
    }


def distances_to(scan: Scan, positions: np.ndarray) -> np.ndarray:
    """Return the distance from each of `positions` (K, 3) to the scan's nearest point."""
    return KDTree(np.ascontiguousarray(scan.points, float)).query(positions)[0]


def surface_distances(scan: Scan, landmarks: Mapping[str, np.ndarray]) -> dict[str, float]:
    distances = distances_to(scan, np.array(list(landmarks.values()), float))
    return dict(zip(landmarks, distances.tolist(), strict=True))


def off_surface_warning(distances: Mapping[str, float], mm_per_unit: float, file: str) -> str:
    """Name the landmarks that lie off the surface, given `surface_distances`; empty if none do."""
    off_mm = {
        label: distance * mm_per_unit
        for label, distance in distances.items()
        if distance * mm_per_unit > MAX_OFF_SURFACE_MM
    }
    if not off_mm:
        return ""
    labels = ", ".join(list(off_mm)[:5]) + ", …" * (len(off_mm) > 5)
    return (
        f"Of the {len(distances):,} points of {file}, {len(off_mm):,} "
        f"{'lies' if len(off_mm) == 1 else 'lie'} off the surface, "
        f"by up to {max(off_mm.values()):,.0f} mm ({labels})."
    )
