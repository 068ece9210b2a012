"""Changes that would mend a scan's problems. Each is tried on the scan before it is offered."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from faceviewer.analysis.comparison import preset_of
from faceviewer.analysis.diagnosis import OF_CONTOUR, OF_FEATURES, OF_SWEEPS, Diagnosis
from faceviewer.analysis.stages import Analysis, analyse_scan
from faceviewer.core.corrections import NO_NUDGE
from faceviewer.core.problems import Cause, Status, casts_doubt
from faceviewer.core.settings import Settings
from faceviewer.features.keypoints import MIN_DEPTH_MM, depth_within_scan
from faceviewer.features.regions import MIN_MEASURED_SHARE

UNSURE_OF_FACE = frozenset({Cause.NO_FACE, Cause.DOUBTFUL_FIT})
OF_POSE = UNSURE_OF_FACE | OF_SWEEPS | {Cause.WRONG_NOSE_TIP, Cause.WRONG_POSE, Cause.PLUG_IN}
SHALLOWER_MM = (0.5, 1, 1.5, 2, 3, 5)  # to clear a ledge, or a gap between two rays
SMALLER = (0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3)
MIN_POINTS_TO_CLICK = 50  # registration refuses a scan with fewer, whatever is clicked
LOWEST = {f.name: f.metadata["range"][0] for f in fields(Settings) if "range" in f.metadata}
REGISTRATIONS = {
    "variance": "Use the repaired registration",
    "default": "Use the default registration",
}


@dataclass(frozen=True)
class Remedy:
    """One thing to do, in the words of a button.

    Attributes
    ----------
    corrections : mapping
        Fields of the scan's `Corrections` to change.
    settings : Settings or None
        To use instead, for every scan.
    clicks : str
        What only the user can give: "nose" for the tip, "three" for it and the eye corners.
    """

    text: str
    corrections: Mapping[str, Any] = field(default_factory=dict)
    settings: Settings | None = None
    clicks: str = ""

    def tried_on(self, analysis: Analysis) -> Analysis:
        corrections = replace(analysis.corrections, **self.corrections)
        settings = self.settings or analysis.settings
        return analyse_scan(analysis.scan, settings, corrections, previous=analysis)


def find_remedies(analysis: Analysis, diagnosis: Diagnosis) -> list[Remedy]:
    """Return what would help against one cause, the least drastic first.

    A change helps if the scan, analysed again with it, loses a problem and gains none of the same
    kind. Where the pose is in doubt, nothing is offered for the keypoints, which depend on it.
    """
    if diagnosis.cause in OF_POSE:
        mends = (r for r in _for_pose(analysis) if _mends_pose(r.tried_on(analysis), diagnosis))
        return [*mends, *_clicks(analysis, diagnosis.cause)]
    found = []
    if diagnosis.causes & OF_FEATURES:
        found += _keypoint_reset(analysis, diagnosis)
    if causes := diagnosis.causes & OF_CONTOUR:
        found += _first_without(analysis, _contours(analysis), causes, OF_CONTOUR)
    if causes := diagnosis.causes & {Cause.REGION_OFF_SCAN}:
        found += _first_without(analysis, _radii(analysis), causes, OF_FEATURES)
    return found


def _causes(analysis: Analysis) -> set[Cause]:
    return {problem.cause for problem in analysis.problems}


def _for_pose(analysis: Analysis) -> Iterator[Remedy]:
    manual, settings, registration = analysis.corrections, analysis.settings, analysis.registration
    if any(manual.nudge_deg):
        yield Remedy("Reset the pose", {"nudge_deg": NO_NUDGE})
    # Keypoints that were placed about the old tip would mean nothing about the new one.
    if manual.nose_tip is not None:
        yield Remedy("Reset the nose tip", {"nose_tip": None, "eye_corners": None, "keypoints": ()})
    elif registration and Cause.WRONG_NOSE_TIP in _causes(analysis):
        tip = tuple(registration.fitted_tip.tolist())
        yield Remedy("Use the face model's nose tip", {"nose_tip": tip, "keypoints": ()})
    if settings.units != "auto":
        yield Remedy("Work out the units", settings=replace(settings, units="auto"))
    for preset, text in REGISTRATIONS.items():
        is_relevant = preset == "default" or settings.registration == "variance"
        if is_relevant and preset != preset_of(settings):
            yield Remedy(text, settings=settings.registered_as(preset))


def _mends_pose(after: Analysis, diagnosis: Diagnosis) -> bool:
    is_sound = after.status is not Status.FAILED and not casts_doubt(after.problems)
    return is_sound and diagnosis.cause not in _causes(after)


def _clicks(analysis: Analysis, cause: Cause) -> Iterator[Remedy]:
    if len(analysis.scan.points) < MIN_POINTS_TO_CLICK:
        return
    if cause in UNSURE_OF_FACE or cause is Cause.WRONG_NOSE_TIP:
        yield Remedy("Click the nose tip", clicks="nose")
    if cause in UNSURE_OF_FACE:
        yield Remedy("Click the nose and eye corners", clicks="three")


def _first_without(
    analysis: Analysis, tries: Iterable[Remedy], causes: frozenset[Cause], kind: frozenset[Cause]
) -> list[Remedy]:
    """Return the first try that ends all of `causes`, and starts no other of their `kind`."""
    banned = causes | (kind - _causes(analysis))
    mends = (remedy for remedy in tries if not banned & _causes(remedy.tried_on(analysis)))
    return [first] if (first := next(mends, None)) else []


def _keypoint_reset(analysis: Analysis, diagnosis: Diagnosis) -> list[Remedy]:
    """Offer to put back the moved keypoints that the diagnosis is about."""
    named = {problem.keypoint for problem in diagnosis.problems + diagnosis.effects}
    is_about_keypoints = bool(diagnosis.causes & OF_CONTOUR)
    if not any(k.manual and k.number in named for k in analysis.keypoints):
        return []
    moved = [
        k.number
        for k in analysis.keypoints
        if k.manual
        and (k.number in named or (is_about_keypoints and (k.inferred or k.position_mm is None)))
    ]
    kept = tuple(pair for pair in analysis.corrections.keypoints if pair[0] not in moved)
    remedy = Remedy(f"Reset {', '.join(f'c{number}' for number in moved)}", {"keypoints": kept})
    after = remedy.tried_on(analysis)
    helps = _shortfall(after) < _shortfall(analysis) or _causes(after) < _causes(analysis)
    return [remedy] if helps else []


def _shortfall(analysis: Analysis) -> tuple[int, int]:
    keypoints = analysis.keypoints
    return sum(k.position_mm is None for k in keypoints), sum(k.inferred for k in keypoints)


def _contours(analysis: Analysis) -> Iterator[Remedy]:
    assert analysis.contour is not None
    if analysis.corrections.iso_depth_mm is not None:
        yield Remedy("Reset the contour's depth", {"iso_depth_mm": None})
    now_mm, within_mm = analysis.contour.depth_mm, depth_within_scan(analysis.keypoints)
    if within_mm is None:
        return
    for less_mm in (0,) * bool(within_mm < now_mm) + SHALLOWER_MM:
        depth_mm = round(float(min(now_mm, within_mm) - less_mm), 1)
        if depth_mm >= MIN_DEPTH_MM:
            yield Remedy(f"Use a {depth_mm:g} mm contour", {"iso_depth_mm": depth_mm})


def _radii(analysis: Analysis) -> Iterator[Remedy]:
    off = {
        "centre_radius_mm" if region.number == 1 else "petal_radius_mm": region.radius_mm
        for region in analysis.regions
        if region.measured_share < MIN_MEASURED_SHARE
    }
    if any(getattr(analysis.corrections, name) for name in off):
        yield Remedy("Reset the regions' radii", dict.fromkeys(off))
    for share in SMALLER:
        radii = {name: float(max(np.floor(share * mm), LOWEST[name])) for name, mm in off.items()}
        (name, radius_mm), *others = radii.items()
        text = f"Use a {radius_mm:g} mm {name.partition('_')[0]} radius"
        yield Remedy("Use smaller regions" if others else text, radii)
