"""The stages from a scan to its flower of regions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from faceviewer.corrections import NO_CORRECTIONS, Corrections
from faceviewer.features.contour import Contour, contour_problems, trace_contour
from faceviewer.features.depth import DepthImage
from faceviewer.features.keypoints import Keypoint, cast_rays, depth_for_nose, find_keypoints
from faceviewer.features.regions import Region, cut_regions, region_problems
from faceviewer.geometry import angle_between_deg, rotation_in, turn
from faceviewer.problems import Problem, Stage, Status, overall_status
from faceviewer.scan import Scan
from faceviewer.settings import PRESETS, Settings
from faceviewer.timing import timed

if TYPE_CHECKING:
    from faceviewer.registration.result import Registration
    from faceviewer.registration.variance import VarianceSweep

MIN_MENDED_DEG, MENDED_SHARE = 5.0, 0.4  # the paper's error, and how much of it a mend may leave


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every stage's result. A stage that could not run leaves None, or nothing, from there on.

    `corrections` are those given, sorted into those in force and those set aside. `seconds` holds
    the time of each stage. `after_registration` and `after_depth` are this analysis as it stood
    then, for `analyse` to resume from.
    """

    scan: Scan
    settings: Settings
    corrections: Corrections
    registration: Registration | None = None
    sweep: VarianceSweep | None = None
    depth: DepthImage | None = None
    contour: Contour | None = None
    keypoints: tuple[Keypoint, ...] = ()
    regions: tuple[Region, ...] = ()
    problems: tuple[Problem, ...] = ()
    seconds: dict[Stage, float] = field(default_factory=dict)
    after_registration: Analysis | None = field(default=None, repr=False)
    after_depth: Analysis | None = field(default=None, repr=False)

    @property
    def status(self) -> Status:
        return overall_status(self.problems)

    def __repr__(self) -> str:
        found = sum(keypoint.position_mm is not None for keypoint in self.keypoints)
        causes = "".join(f", {c}" for c in dict.fromkeys(p.cause.lower() for p in self.problems))
        return f"<Analysis of {self.scan}: {self.status}, {found} of 9 keypoints{causes}>"


def analyse(
    scan: Scan,
    settings: Settings = PRESETS["default"],
    corrections: Corrections = NO_CORRECTIONS,
    previous: Analysis | None = None,
) -> Analysis:
    """Register a scan, and find its depth image, contour, keypoints and regions.

    A scan with no face does not raise: see the result's `status` and `problems`. Given the
    `previous` analysis of the same scan, only the stages that a change affects are run again.
    """
    corrections = _attributed(scan, settings, corrections).under(settings.pose_method)
    wanted = Analysis(scan, settings, corrections)

    def resume(done: Analysis | None, *stages: str) -> Analysis | None:
        if (
            done is None
            or done.scan is not scan
            or _inputs(done, stages) != _inputs(wanted, stages)
        ):
            return None
        return replace(done, settings=settings, corrections=corrections)

    registered = resume(previous and previous.after_registration, "registration") or _register(
        wanted
    )
    if registered.registration is None:
        return replace(registered, after_registration=registered)
    imaged = resume(previous and previous.after_depth, "registration", "depth") or _image(
        registered
    )
    return replace(_find_features(imaged), after_registration=registered, after_depth=imaged)


def _attributed(scan: Scan, settings: Settings, corrections: Corrections) -> Corrections:
    """Take a nudge that names no registration to be the paper's, if it mends the paper's pose."""
    if (
        corrections.made_under
        or not any(corrections.nudge_deg)
        or settings.registration != "surface"
    ):
        return corrections
    paper = replace(settings, registration="variance")
    swept = _register(Analysis(scan, paper, corrections)).registration
    if swept is None or swept.fit is None:
        return corrections
    before_deg, after_deg = (
        angle_between_deg(nudge @ rotation_in(swept.transform), swept.fit.transform)
        for nudge in (turn(), turn(*corrections.nudge_deg))
    )
    is_mended = before_deg > MIN_MENDED_DEG and after_deg < MENDED_SHARE * before_deg
    return replace(corrections, made_under=paper.pose_method) if is_mended else corrections


def _inputs(analysis: Analysis, stages: tuple[str, ...]) -> tuple[object, ...]:
    hand = analysis.corrections
    nudge = hand.nudge_deg if "depth" in stages else None
    return analysis.settings.of_stages(*stages), hand.nose_tip, hand.eye_corners, nudge


# The first two stages import numba, which a process that only draws or adjusts results can spare.
def _register(so_far: Analysis) -> Analysis:
    from faceviewer.compute import one_thread
    from faceviewer.registration.register import register

    seconds: dict[Stage, float] = {}
    with timed(seconds, Stage.REGISTRATION), one_thread():
        registration, sweep, problems = register(
            so_far.scan, so_far.settings, so_far.corrections, seconds
        )
    return replace(
        so_far, registration=registration, sweep=sweep, problems=tuple(problems), seconds=seconds
    )


def _image(so_far: Analysis) -> Analysis:
    from faceviewer.compute import one_thread
    from faceviewer.features.depth_fitting import make_depth_image
    from faceviewer.registration.register import discounted, nudged, pose_problems

    assert so_far.registration is not None
    seconds = dict(so_far.seconds)
    with timed(seconds, Stage.DEPTH), one_thread():
        registration = discounted(nudged(so_far.registration, so_far.corrections.nudge_deg))
        depth = make_depth_image(registration, so_far.settings)
    problems = (*so_far.problems, *pose_problems(registration))
    return replace(
        so_far, registration=registration, depth=depth, problems=problems, seconds=seconds
    )


def _find_features(so_far: Analysis) -> Analysis:
    assert so_far.depth is not None
    depth, settings, hand = so_far.depth, so_far.settings, so_far.corrections
    seconds = dict(so_far.seconds)
    with timed(seconds, Stage.CONTOUR):
        rays = cast_rays(depth)
        depth_mm = hand.iso_depth_mm or settings.iso_depth_mm
        if settings.adapts_iso_depth and hand.iso_depth_mm is None:
            depth_mm = depth_for_nose(rays, depth_mm)
        contour = trace_contour(depth, depth_mm)
    with timed(seconds, Stage.KEYPOINTS):
        keypoints, misses = find_keypoints(depth, rays, depth_mm, dict(hand.keypoints))
    with timed(seconds, Stage.REGIONS):
        regions = cut_regions(
            depth,
            keypoints,
            hand.centre_radius_mm or settings.centre_radius_mm,
            hand.petal_radius_mm or settings.petal_radius_mm,
        )
    problems = (*so_far.problems, *contour_problems(contour), *misses, *region_problems(regions))
    return replace(
        so_far,
        contour=contour,
        keypoints=keypoints,
        regions=regions,
        problems=problems,
        seconds=seconds,
    )
