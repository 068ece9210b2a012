"""The stages from a scan to its flower of regions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from faceviewer.core.corrections import NO_CORRECTIONS, Corrections
from faceviewer.core.display import html_of
from faceviewer.core.geometry import angle_between_deg, rotation_in, turn
from faceviewer.core.problems import Cause, Problem, Stage, Status, overall_status, timed
from faceviewer.core.scan import Scan
from faceviewer.core.settings import PRESETS, Settings
from faceviewer.core.threads import one_thread
from faceviewer.features.curves import Contour, contour_problems, trace_contour
from faceviewer.features.depth import DepthImage
from faceviewer.features.keypoints import Keypoint, cast_rays, depth_for_nose, find_keypoints
from faceviewer.features.regions import Region, cut_regions, region_problems
from faceviewer.registration.result import Registration
from faceviewer.registration.variance import VarianceSweep

MIN_MENDED_DEG, MENDED_SHARE = 5.0, 0.4  # the paper's error, and how much of it a mend may leave


@dataclass(frozen=True, eq=False)
class Analysis:
    """Every stage's result. A stage that could not run leaves None, or nothing, from there on.

    Attributes
    ----------
    corrections : Corrections
        Those given, sorted into those in force and those set aside.
    registration : Registration or None
        The nose tip, the pose and the fitted face model.
    sweep : VarianceSweep or None
        The three variance curves about that nose tip.
    depth, contour, keypoints, regions
        In the registered frame: the depth image, its iso-depth contour, c1 to c9, and the flower.
    problems : tuple of Problem
        The worst gives the `status`.
    seconds : dict
        The time of each stage.
    after_registration, after_depth : Analysis or None
        This analysis as it stood then, to resume from.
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

    def _repr_html_(self) -> str:
        return html_of(self)


def analyse_scan(
    scan: Scan,
    settings: Settings = PRESETS["default"],
    corrections: Corrections = NO_CORRECTIONS,
    previous: Analysis | None = None,
) -> Analysis:
    """Run each stage that `previous` has not run on the same inputs. See `faceviewer.analyse`."""
    corrections = _attributed(scan, settings, corrections).under(settings.pose_method)
    wanted = Analysis(scan, settings, corrections)

    def resume(done: Analysis | None, *stages: str) -> Analysis | None:
        if done and done.scan is scan and _inputs(done, stages) == _inputs(wanted, stages):
            return replace(done, settings=settings, corrections=corrections)
        return None

    previous = previous or wanted
    registered = resume(previous.after_registration, "registration") or _register(wanted)
    if registered.registration is None:
        problems = registered.problems + scan.capture.problems + scan.remarks
        return replace(registered, problems=problems, after_registration=registered)
    imaged = resume(previous.after_depth, "registration", "depth") or _image(registered)
    whole = _find_features(imaged)
    problems = whole.problems + scan.capture.problems + scan.remarks
    return replace(whole, problems=problems, after_registration=registered, after_depth=imaged)


def _attributed(scan: Scan, settings: Settings, corrections: Corrections) -> Corrections:
    """Take a nudge that names no registration to be the paper's, if it mends the paper's pose."""
    is_unmarked = any(corrections.nudge_deg) and not corrections.made_under
    if not is_unmarked or settings.registration != "surface":
        return corrections
    paper = settings.registered_as("paper")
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
    manual = analysis.corrections
    nudge = manual.nudge_deg if "depth" in stages else None
    return analysis.settings.of_stages(*stages), manual.nose_tip, manual.eye_corners, nudge


# The first two stages import numba, which a process that only draws or adjusts results can spare.
def _register(so_far: Analysis) -> Analysis:
    from faceviewer.registration.register import register

    seconds = {Stage.READING: so_far.scan.reading_s} if so_far.scan.reading_s else {}
    with timed(seconds, Stage.REGISTRATION), one_thread():
        registration, sweep, problems = register(
            so_far.scan, so_far.settings, so_far.corrections, seconds
        )
    return replace(
        so_far, registration=registration, sweep=sweep, problems=tuple(problems), seconds=seconds
    )


def _image(so_far: Analysis) -> Analysis:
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
    depth, settings, manual = so_far.depth, so_far.settings, so_far.corrections
    seconds = dict(so_far.seconds)
    with timed(seconds, Stage.CONTOUR):
        mirrors = settings.repairs("mirrored_keypoints")
        depth_mm = manual.iso_depth_mm or settings.iso_depth_mm
        if settings.adapts_iso_depth and manual.iso_depth_mm is None:
            depth_mm = depth_for_nose(
                cast_rays(depth.mirror_completed if mirrors else depth), depth_mm
            )
        contour = trace_contour(depth, depth_mm)
    with timed(seconds, Stage.KEYPOINTS):
        keypoints, misses = find_keypoints(depth, depth_mm, dict(manual.keypoints), mirrors)
    with timed(seconds, Stage.REGIONS):
        centre_mm = manual.centre_radius_mm or settings.centre_radius_mm
        petal_mm = manual.petal_radius_mm or settings.petal_radius_mm
        regions = cut_regions(depth, keypoints, centre_mm, petal_mm)
    # Where rays run off the scan, the open contour and the bare regions have the same cause.
    is_told = any(miss.cause in (Cause.MIRRORED_KEYPOINT, Cause.RAY_MISSES) for miss in misses)
    others = [] if is_told else contour_problems(contour) + region_problems(regions)
    problems = (*so_far.problems, *misses, *others)
    found = replace(so_far, contour=contour, keypoints=keypoints, regions=regions)
    return replace(found, problems=problems, seconds=seconds)
