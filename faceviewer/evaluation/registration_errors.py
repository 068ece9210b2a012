"""How far each scan's nose tip, landmarks and pose lie from the known ones."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean, median
from typing import Literal, NamedTuple

import numpy as np

from faceviewer.analysis.landmarks import MAX_UNNAMED_MM, may_be_nose_tip, pair_landmarks
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import angle_between_deg, apply, rotation_in
from faceviewer.datasets.truth import ScanTruth, Truth
from faceviewer.pipeline.result import ScanResult

Frontal = Literal["folder", "person", "truth"]


class Measure(NamedTuple):
    title: str
    unit: str


MEASURES = {
    "nose_tip_mm": Measure("Nose tip", " mm"),
    "landmarks_mm": Measure("Landmarks", " mm"),
    "pose_deg": Measure("Pose", "°"),
}
FRONTALS: dict[Frontal, str] = {
    "folder": "measured from the offset that the scans share",
    "person": "measured from each person's most frontal scan",
    "truth": "measured from the known pose as it is given",
}
MIN_SCANS_FOR_OFFSET = 5  # fewer would each pull the offset far towards themselves
MEDIAN_STEPS = 100


@dataclass(frozen=True, eq=False)
class ScanError:
    """One scan's errors: infinite if it failed, and None where nothing is known to compare with.

    Attributes
    ----------
    result : ScanResult
    nose_tip_mm, landmarks_mm : float or None
        The distance to the known nose tip, and the mean of `each_mm`.
    pose_deg : float or None
        The angle of the rotation that is left between our pose and the known one.
    each_mm : dict
        By our name, the distance to each known landmark that pairs with one of ours.
    note : str
        Why its known landmarks gave no error.
    """

    result: ScanResult
    nose_tip_mm: float | None = None
    landmarks_mm: float | None = None
    pose_deg: float | None = None
    each_mm: Mapping[str, float] = field(default_factory=dict)
    note: str = ""


@dataclass(frozen=True, eq=False)
class Distribution:
    """One measure over the scans that have it.

    Attributes
    ----------
    scans : tuple of ScanError
        Those with a finite error, worst first.
    values : ndarray of shape (N,)
        Their errors.
    failed : tuple of ScanError
    median : float or None
        A failed scan counts as worse than any other, so it is infinite once half have failed.
    """

    scans: tuple[ScanError, ...] = field(repr=False)
    values: np.ndarray = field(repr=False)
    failed: tuple[ScanError, ...] = field(repr=False)
    median: float | None

    @property
    def count(self) -> int:
        return len(self.scans) + len(self.failed)

    @property
    def worst(self) -> float | None:
        """The largest error of a scan that did not fail."""
        return float(self.values[0]) if self.scans else None


@dataclass(frozen=True, eq=False)
class RegistrationErrors:
    """The errors of many scans.

    Attributes
    ----------
    scans : tuple of ScanError
        One for each result, in their order.
    frontal : {"folder", "person", "truth"}
        What the pose errors are measured from.
    offset_deg : float or None
        Under "folder", the angle between the truth's frontal pose and ours.
    notes : tuple of str
        What a reader of the figures should know. They name no scan.
    """

    scans: tuple[ScanError, ...]
    frontal: Frontal
    offset_deg: float | None
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"<RegistrationErrors of {len(self.scans):,} scans>"

    @property
    def pose_in_words(self) -> str:
        offset = "" if self.offset_deg is None else f" ({self.offset_deg:.1f}°)"
        return f"Pose error is {FRONTALS[self.frontal]}{offset}."

    def ranked(self, measure: str, worst_first: bool = True) -> list[ScanError]:
        """Sort by one of `MEASURES`. Failed scans are the worst; those without it come last."""
        known = [scan for scan in self.scans if getattr(scan, measure) is not None]
        known.sort(key=lambda scan: getattr(scan, measure), reverse=worst_first)
        return known + [scan for scan in self.scans if getattr(scan, measure) is None]

    def distribution(self, measure: str) -> Distribution:
        """Gather one of `MEASURES`: "nose_tip_mm", "landmarks_mm" or "pose_deg"."""
        known = [scan for scan in self.ranked(measure) if getattr(scan, measure) is not None]
        values = [getattr(scan, measure) for scan in known]
        failed = values.count(math.inf)
        middle = median(values) if values else None
        return Distribution(
            tuple(known[failed:]), np.array(values[failed:]), tuple(known[:failed]), middle
        )


def score_registration(
    results: Iterable[ScanResult], truth: Truth, frontal: Frontal = "folder"
) -> RegistrationErrors:
    """Measure each scan's nose tip, landmarks and pose against the known ones.

    With ``R`` our rotation from the file to the registered frame, and ``T`` the known one from
    the frontal head to the file, ``Q = R @ T`` takes the truth's frontal pose to ours. The two
    need not be the same, so the pose error is the angle from ``Q`` to a reference.

    Parameters
    ----------
    results : iterable of ScanResult
        From `analyse_files`. Only their summaries are used, so no scan is read.
    truth : Truth
        From `read_truth`.
    frontal : {"folder", "person", "truth"}
        The reference. "folder": the chordal median of all scans' ``Q``; with fewer than five,
        "truth" is used. "person": the ``Q`` of the person's scan whose known pose is nearest
        frontal, which itself gets no error. "truth": the identity.

    Returns
    -------
    RegistrationErrors

    Examples
    --------
    >>> lines = [f"{name}/turned.ply,12,0,0" for name in ("Ada", "Ben", "Cyd")]
    >>> _ = Path("probes/truth.csv").write_text("\\n".join(["file,yaw,pitch,roll", *lines]))
    >>> results = fv.analyse_files(fv.find_scans("probes"))
    >>> pose = fv.score_registration(results, fv.read_truth("probes")).distribution("pose_deg")
    >>> pose.count, len(pose.failed), pose.worst < 5
    (3, 0, True)
    """
    if frontal not in FRONTALS:
        raise FaceviewerError(f"frontal is {frontal!r}, but must be one of {', '.join(FRONTALS)}.")
    results, nothing = list(results), ScanTruth()
    known = [truth.scans.get(result.path.absolute(), nothing) for result in results]
    scored = [_landmark_errors(r, k) for r, k in zip(results, known, strict=True)]
    poses, used, offset_deg = _pose_errors(results, known, frontal)
    scans = tuple(replace(scan, pose_deg=poses.get(i)) for i, (scan, _) in enumerate(scored))
    counts = {
        "Scans of which nothing is known": sum(each is nothing for each in known),
        "Landmark files that cannot be read": sum(bool(each.trouble) for each in known),
        "Scans whose landmarks pair with none of ours": sum(
            scan.landmarks_mm is None and bool(each.landmarks)
            for scan, each in zip(scans, known, strict=True)
        ),
        f"Scans with unnamed points, which pair only within {MAX_UNNAMED_MM:g} mm": sum(
            by_distance for _, by_distance in scored
        ),
    }
    notes = tuple(f"{what}: {count:,}." for what, count in counts.items() if count)
    return RegistrationErrors(scans, used, offset_deg, notes)


def _transform_of(result: ScanResult) -> np.ndarray | None:
    return None if result.failed else result.summary.transform


def _landmark_errors(result: ScanResult, known: ScanTruth) -> tuple[ScanError, bool]:
    """Return the errors, and whether any of them is between points paired by distance."""
    if not known.landmarks:
        return ScanError(result, note=known.trouble), False
    if (transform := _transform_of(result)) is None:
        has_tip = any(map(may_be_nose_tip, known.landmarks))
        return ScanError(result, math.inf if has_tip else None, math.inf), False
    keypoints = apply(np.linalg.inv(transform), result.summary.keypoints_mm).tolist()
    found = {f"c{n}": point for n, point in enumerate(keypoints, 1) if not math.isnan(point[0])}
    pairs = pair_landmarks(transform, result.summary.landmarks | found, known.landmarks)
    each_mm = {p.ours: p.error_mm for p in pairs if p.ours and p.error_mm is not None}
    if not each_mm:
        return ScanError(result, note="None of its known landmarks pairs with one of ours."), False
    errors = ScanError(result, each_mm.get("nose_tip"), fmean(each_mm.values()), each_mm=each_mm)
    return errors, any(pair.paired_by == "distance" for pair in pairs)


def _pose_errors(
    results: Sequence[ScanResult], known: Sequence[ScanTruth], frontal: Frontal
) -> tuple[dict[int, float], Frontal, float | None]:
    """Return the errors by index, the reference that was used, and the folder's offset."""
    errors, residuals, turned = dict[int, float](), dict[int, np.ndarray](), dict[int, float]()
    for index, (result, each) in enumerate(zip(results, known, strict=True)):
        if each.rotation is None:
            continue
        if (transform := _transform_of(result)) is None:
            errors[index] = math.inf
        else:
            residuals[index] = rotation_in(transform) @ each.rotation
            turned[index] = angle_between_deg(each.rotation, np.eye(3))

    references, offset_deg = dict.fromkeys(residuals, np.eye(3)), None
    if frontal == "person":
        references, first = {}, dict[str, int]()
        for index in sorted(residuals, key=lambda i: (turned[i], results[i].path)):
            result = results[index]
            subject = known[index].subject or result.subject or str(result.path.parent)
            if first.setdefault(subject, index) != index:
                references[index] = residuals[first[subject]]
    elif frontal == "folder" and len(residuals) >= MIN_SCANS_FOR_OFFSET:
        offset = median_rotation(np.array(list(residuals.values())))
        references, offset_deg = (
            dict.fromkeys(residuals, offset),
            angle_between_deg(offset, np.eye(3)),
        )
    else:
        frontal = "truth"
    errors |= {i: angle_between_deg(residuals[i], to) for i, to in references.items()}
    return errors, frontal, offset_deg


def median_rotation(rotations: np.ndarray) -> np.ndarray:
    """Average rotations robustly, by Weiszfeld's algorithm.

    Parameters
    ----------
    rotations : ndarray of shape (N, 3, 3)

    Returns
    -------
    ndarray of shape (3, 3)
        The rotation ``M`` that minimises the sum of the Frobenius norms ``|R - M|``.
    """
    weights = np.ones(len(rotations))
    for _ in range(MEDIAN_STEPS):
        u, _, vt = np.linalg.svd(np.tensordot(weights, rotations, 1))
        u[:, 2] *= np.sign(np.linalg.det(u @ vt))
        weights = 1 / np.maximum(np.linalg.norm(rotations - u @ vt, axis=(1, 2)), 1e-6)
    return u @ vt


def error_in_words(error: float | None, unit: str = "") -> str:
    return "–" if error is None else "failed" if math.isinf(error) else f"{error:,.1f}{unit}"
