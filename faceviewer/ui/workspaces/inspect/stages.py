"""The stages that a user can step through: their pose, their numbers and their time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import angle_between_deg, turn
from faceviewer.core.problems import Stage
from faceviewer.features.depth import DepthImage
from faceviewer.features.keypoints import Keypoint
from faceviewer.registration.variance import PLANES
from faceviewer.ui.plots.variance import variances_at
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.widgets.words import figure, signed


@dataclass(frozen=True)
class StageView:
    """`stages` are the parts of the analysis whose time and problems count as this step's."""

    title: str
    caption: str
    stages: tuple[Stage, ...]


STEPS = {
    "raw": StageView("Raw", "Raw scan", (Stage.READING,)),
    "cropped": StageView("Cropped", "Cropped at the nose tip", (Stage.NOSE_TIP,)),
    "xz": StageView("xz", "xz sweep (yaw)", (Stage.VARIANCE,)),
    "yz": StageView("yz", "yz sweep (pitch)", (Stage.VARIANCE,)),
    "xy": StageView("xy", "xy sweep (roll)", (Stage.VARIANCE,)),
    "refined": StageView("Final pose", "Registered", (Stage.REGISTRATION,)),
    "depth": StageView("Depth image", "Registered, by depth", (Stage.DEPTH,)),
    "keypoints": StageView(
        "Keypoints", "Registered", (Stage.CONTOUR, Stage.KEYPOINTS, Stage.REGIONS)
    ),
}
POSES = {"variance": "variance curves' pose", "surface": "face model's pose"}


def swept_rotation(analysis: Analysis, plane: str, angle_deg: float | None) -> np.ndarray:
    """Return the turn after the earlier sweeps and this one, at its pick or at `angle_deg`."""
    assert analysis.sweep is not None
    angles = list(analysis.sweep.picked_deg[: PLANES.index(plane) + 1])
    if angle_deg is not None:
        angles[-1] = angle_deg
    return turn(*angles)


def other_poses(analysis: Analysis) -> dict[str, float]:
    """Return the angle to each of `POSES` that there is, but the one that is used as it stands."""
    assert analysis.registration and analysis.sweep
    registration, poses = analysis.registration, {"variance": analysis.sweep.rotation}
    if registration.fit:
        poses["surface"] = registration.fit.transform
    if not any(analysis.corrections.nudge_deg):
        poses.pop(analysis.settings.registration, None)
    return {name: angle_between_deg(registration.transform, pose) for name, pose in poses.items()}


def how_inferred(analysis: Analysis, keypoint: Keypoint) -> str:
    """Say why a keypoint is inferred; nothing if it is not."""
    if not (keypoint.inferred and analysis.depth and keypoint.position_mm is not None):
        return ""
    if keypoint.ray is None:
        return "the scan has no skin there"
    is_off_scan = np.isnan(analysis.depth.sample(keypoint.position_mm[:2]))
    return "mirrored from the other side" if is_off_scan else "it lies in a filled-in hole"


def filled_share(depth: DepthImage) -> float:
    on_face = np.isfinite(depth.z_mm)
    return (on_face & ~depth.measured).sum() / max(on_face.sum(), 1)


def time_of(opened: OpenScan, name: str) -> str:
    seconds = opened.analysis.seconds
    times = [seconds[stage] for stage in STEPS[name].stages if stage in seconds]
    if not times:
        return "–"
    milliseconds = 1000 * sum(times) / (len(PLANES) if name in PLANES else 1)
    if milliseconds >= 1000:
        return f"{milliseconds / 1000:.1f} s"
    return f"{milliseconds:.{int(milliseconds < 10)}f} ms"


def numbers_of(analysis: Analysis, name: str, sweep_deg: float | None = None) -> list[str]:
    """Return a step's figures, as short phrases."""
    if name == "raw":
        return _raw_numbers(analysis)
    if analysis.registration is None or analysis.sweep is None or analysis.depth is None:
        return ["No face was found, so this stage did not run"]
    if name in PLANES:
        return _sweep_numbers(analysis, name, sweep_deg)
    describe = {
        "cropped": _crop_numbers,
        "refined": _refined_numbers,
        "depth": _depth_numbers,
        "keypoints": _keypoint_numbers,
    }
    return describe[name](analysis)


def _raw_numbers(analysis: Analysis) -> list[str]:
    scan, registration = analysis.scan, analysis.registration
    faces = f"{len(scan.triangles):,} triangles" if len(scan.triangles) else "a point cloud"
    if registration is None:
        units = "units unknown"
    elif registration.units:
        units = f"in {registration.units}"
    else:
        units = f"scale fitted: {registration.mm_per_unit:.4g} mm a unit"
    return [f"{len(scan.points):,} points", faces, units]


def _crop_numbers(analysis: Analysis) -> list[str]:
    assert analysis.registration and analysis.sweep
    s = analysis.settings
    sphere = "soft-edged " * s.repairs("soft_crop") + f"sphere of radius {s.crop_radius_mm:g} mm"
    box = f"box {s.crop_width_mm:g} × {s.crop_height_mm:g} × {s.crop_depth_mm:g} mm"
    tip = ", ".join(figure(value, ".4g") for value in analysis.registration.nose_tip)
    return [
        f"Nose tip at ({tip}) in the file",
        sphere if s.has_round_crop else box,
        f"{len(analysis.sweep.crop_mm):,} resampled points",
    ]


def _sweep_numbers(analysis: Analysis, plane: str, sweep_deg: float | None) -> list[str]:
    assert analysis.registration and analysis.sweep
    curve = analysis.sweep.curves[PLANES.index(plane)]
    picked = signed(curve.picked_deg)
    if sweep_deg is None:
        used = signed(analysis.registration.angles_deg[PLANES.index(plane)])
        variance = f"{plane[0]} variance {curve.designated_mm2:,.0f} mm²"
        return [f"Sweep picks {picked}", variance, f"pose used {used}"]
    own, other = variances_at(curve, sweep_deg)
    variances = [f"{plane[0]} variance {own:,.0f} mm²", f"{plane[1]} variance {other:,.0f} mm²"]
    return [f"Turned {signed(sweep_deg)}", *variances, f"sweep picks {picked}"]


def _refined_numbers(analysis: Analysis) -> list[str]:
    assert analysis.registration
    yaw, pitch, roll = map(signed, analysis.registration.angles_deg)
    sources = {"surface": "from the face model", "variance": "from the variance curves"}
    source = sources.get(analysis.settings.registration, "from the plug-in")
    source += ", then turned by hand" * any(analysis.corrections.nudge_deg)
    others = (
        f"{angle:.1f}° off the {POSES[name]}" for name, angle in other_poses(analysis).items()
    )
    return [f"Yaw {yaw}, pitch {pitch}, roll {roll}", source, *others]


def _depth_numbers(analysis: Analysis) -> list[str]:
    assert analysis.registration and analysis.depth
    depth = analysis.depth
    rows, columns = depth.z_mm.shape
    return [
        f"{columns} × {rows} cells of {depth.pixel_mm:g} mm",
        f"{filled_share(depth):.1%} filled in",
        f"{len(analysis.registration.spikes_mm):,} stray points removed",
    ]


def _keypoint_numbers(analysis: Analysis) -> list[str]:
    assert analysis.contour
    found = sum(keypoint.position_mm is not None for keypoint in analysis.keypoints)
    manual = sum(keypoint.manual for keypoint in analysis.keypoints)
    inferred = sum(keypoint.inferred for keypoint in analysis.keypoints)
    counts = {"inferred": inferred, "moved by hand": manual}
    shape = "closed" if analysis.contour.closed else "open"
    return [
        f"{found} of 9 keypoints" + "".join(f", {n} {how}" for how, n in counts.items() if n),
        f"{shape} contour {analysis.contour.depth_mm:.1f} mm deep",
        f"{len(analysis.regions)} regions",
    ]
