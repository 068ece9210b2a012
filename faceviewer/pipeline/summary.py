"""The few kilobytes that lists, reports and commands need of an analysed scan."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace

import numpy as np

from faceviewer.analysis.spacing import point_spacing_mm
from faceviewer.analysis.stages import Analysis
from faceviewer.core.problems import Problem, Status, overall_status
from faceviewer.core.signatures import MomentSignature, signatures_of
from faceviewer.registration.result import FoundFace, Sensor
from faceviewer.registration.variance import in_crop
from faceviewer.storage.packed import pack, unpack

THUMBNAIL_CELLS = 64
SAMPLE = 20_000  # points behind a raw thumbnail


@dataclass(frozen=True, eq=False)
class ScanSummary:
    """One scan in brief. What its analysis did not reach is None.

    Attributes
    ----------
    key : str
        Names the scan by its points; empty if the file could not be read.
    confidence : float
        0 (no face) to 1.
    corrected : bool
        Whether manual corrections were used.
    thumbnail_mm : ndarray, at most 64 by 64
        Depth, row 0 on top, NaN off the face. With no face, the raw scan seen along -z.
    transform : ndarray of shape (4, 4)
        From the file's coordinates to the registered frame.
    landmarks : dict
        Name to [x, y, z], in the file's coordinates.
    variance_deg : dict
        The corrections that the "xz", "yz" and "xy" sweeps pick.
    keypoints_mm : ndarray of shape (9, 3)
        In the registered frame, NaN where not found.
    inferred : sequence of str
        The landmarks and keypoints, such as "chin" or "c2", that lie on nothing measured.
    iso_depth_mm : float
        Of the contour that they lie on.
    covariance_mm2 : ndarray of shape (3, 3)
        Of the registered crop. It gives every variance curve.
    box_mm : ndarray of shape (3,)
        The whole scan's bounding box.
    signatures : tuple
        What its copies share with it.
    resolution_mm : float
        Mean edge length of a mesh; distance between neighbours at the nose for a point cloud.
    faces, sensor
        As in `Registration` and `FaceFit`.

    Examples
    --------
    >>> (result,) = fv.analyse_files(["scan.ply"])
    >>> result.summary.transform.shape, result.summary.keypoints_mm.shape
    ((4, 4), (9, 3))
    """

    key: str
    problems: tuple[Problem, ...]
    confidence: float = 0.0
    corrected: bool = False
    point_count: int = 0
    thumbnail_mm: np.ndarray | None = None
    transform: np.ndarray | None = None
    landmarks: dict[str, list[float]] = field(default_factory=dict)
    variance_deg: dict[str, float] | None = None
    keypoints_mm: np.ndarray = field(default_factory=lambda: np.full((9, 3), np.nan))
    covariance_mm2: np.ndarray | None = None
    box_mm: np.ndarray | None = None
    signatures: tuple[MomentSignature, ...] = ()
    resolution_mm: float | None = None
    faces: tuple[FoundFace, ...] = ()
    sensor: Sensor | None = None
    iso_depth_mm: float | None = None
    inferred: Sequence[str] = ()

    @property
    def status(self) -> Status:
        return overall_status(self.problems)

    def __repr__(self) -> str:
        return f"<ScanSummary: {self.status}, confidence {self.confidence:.2f}>"

    @classmethod
    def of(cls, analysis: Analysis) -> ScanSummary:
        scan, registration, sweep = analysis.scan, analysis.registration, analysis.sweep
        key, corrected, count = scan.key, bool(analysis.corrections), len(scan.points)
        if registration is None:
            return cls(key, analysis.problems, 0.0, corrected, count, _raw_thumbnail(scan.points))

        scale = registration.mm_per_unit
        papers_crop = replace(analysis.settings, soft_crop="off")
        crop_mm = registration.points_mm.compress(in_crop(registration.points_mm, papers_crop), 0)
        keypoints_mm = np.full((9, 3), np.nan)
        for keypoint in analysis.keypoints:
            if keypoint.position_mm is not None:
                keypoints_mm[keypoint.number - 1] = keypoint.position_mm
        depth = analysis.depth
        return cls(
            key=key,
            problems=analysis.problems,
            confidence=float(registration.confidence.score),
            corrected=corrected,
            point_count=count,
            thumbnail_mm=_raw_thumbnail(scan.points) if depth is None else thumbnail(depth.z_mm),
            transform=registration.transform,
            landmarks={name: m.position.tolist() for name, m in registration.landmarks.items()},
            variance_deg=None if sweep is None else {c.plane: c.picked_deg for c in sweep.curves},
            keypoints_mm=keypoints_mm,
            covariance_mm2=np.cov(crop_mm, rowvar=False, bias=True) if len(crop_mm) > 2 else None,
            box_mm=np.array([np.ptp(axis) for axis in scan.points.T]) * scale,
            signatures=signatures_of(scan),
            resolution_mm=point_spacing_mm(scan, registration),
            inferred=[
                *(
                    name
                    for name, landmark in registration.landmarks.items()
                    if not landmark.measured
                ),
                *(f"c{keypoint.number}" for keypoint in analysis.keypoints if keypoint.inferred),
            ],
            faces=registration.faces,
            sensor=registration.fit.sensor if registration.fit else None,
            iso_depth_mm=analysis.contour.depth_mm if analysis.contour else None,
        )

    def to_bytes(self) -> bytes:
        values = {f.name: getattr(self, f.name) for f in fields(self)}
        arrays = {name: v for name, v in values.items() if isinstance(v, np.ndarray)}
        plain = {name: v for name, v in values.items() if name not in arrays}
        plain["problems"] = [asdict(problem) for problem in self.problems]
        plain["faces"] = [asdict(face) for face in self.faces]
        plain["sensor"] = self.sensor and asdict(self.sensor)
        text = json.dumps(plain, default=lambda number: number.tolist())
        return pack({**arrays, "plain": np.frombuffer(text.encode(), np.uint8)})

    @classmethod
    def from_bytes(cls, data: bytes) -> ScanSummary:
        arrays = unpack(data)
        values = json.loads(arrays.pop("plain").tobytes()) | arrays
        values["signatures"] = tuple(MomentSignature(*row) for row in values["signatures"])
        values["problems"] = tuple(map(Problem.from_record, values["problems"]))
        values["faces"] = tuple(
            FoundFace(**face | {"nose_tip": tuple(face["nose_tip"])}) for face in values["faces"]
        )
        if sensor := values["sensor"]:
            values["sensor"] = Sensor(**sensor | {"direction": tuple(sensor["direction"])})
        return cls(**values)


def thumbnail(z_mm: np.ndarray) -> np.ndarray:
    """Shrink a depth image to at most 64 cells a side."""
    step = math.ceil(max(z_mm.shape) / THUMBNAIL_CELLS)
    return z_mm[step // 2 :: step, step // 2 :: step].astype(np.float16)


def _raw_thumbnail(points: np.ndarray) -> np.ndarray | None:
    """The nearest point in each cell, scaled as if the scan were as large as a face."""
    sample = points[:: len(points) // SAMPLE + 1].astype(float)
    if not len(sample):
        return None
    low, high = np.percentile(sample, [0.5, 99.5], axis=0)
    size = float((high - low)[:2].max())
    if not 0 < size < np.inf:
        return None
    cells = int(np.clip(np.sqrt(len(sample)) / 2, 8, THUMBNAIL_CELLS))
    x, y, z = np.clip((sample - (low + high) / 2) / size, -0.499, 0.499).T
    image = np.full((cells, cells), np.nan)
    np.fmax.at(image, (((0.5 - y) * cells).astype(int), ((x + 0.5) * cells).astype(int)), z * 160)
    return (image - np.nanmax(image)).astype(np.float16)
