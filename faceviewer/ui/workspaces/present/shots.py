"""What the 3-D view shows at each moment of each step."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from faceviewer.analysis.stages import Analysis
from faceviewer.core.geometry import angles_of, rigid, rotation_in, turn
from faceviewer.ui.state.gallery import VOTING_MATCHERS
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.framing import framed
from faceviewer.ui.viewport.scene import Curves, Scene
from faceviewer.ui.widgets.theme import CONTOUR
from faceviewer.ui.workspaces.present.story import Step
from faceviewer.ui.workspaces.present.trial import Trial

WHOLE = Camera(y_mm=0, reach_mm=112)
CLOSE = Camera(y_mm=4, z_mm=-15, reach_mm=62)
FADE_MM = 8.0  # lifts the chin clear of the slide's faded edge
MIN_PETAL_MM = 0.5
TURNED_AT, MENDED_AT = 0.7, 0.85  # shares of the turn's motion


def eased(share: float, start: float = 0, end: float = 1) -> float:
    """Rise gently from 0 to 1 as `share` goes from `start` to `end`."""
    share = min(max((share - start) / (end - start), 0), 1)
    return share * share * (3 - 2 * share)


def camera_at(step: Step, share: float, trial: Trial) -> Camera:
    """Frame the head of the `trial`, or an average face until it has one."""
    head = WHOLE
    if (take := trial.take) and (registration := take.opened.analysis.registration):
        poses = registration.transform, trial.raw_pose
        head = framed(WHOLE, take.head, poses)
        head = replace(head, y_mm=head.y_mm - FADE_MM)
    roomy = replace(head, reach_mm=1.05 * head.reach_mm)
    start, end = {
        Step.SCAN: (replace(head, yaw_deg=45, pitch_deg=6, reach_mm=1.18 * head.reach_mm), head),
        Step.TURN: (head, head),
        Step.CONTOUR: (head, CLOSE),
        Step.FLOWER: (CLOSE, CLOSE),
        Step.RESULT: (roomy, roomy),
    }.get(step, (WHOLE, WHOLE))
    return start.towards(end, eased(share, 0, 0.6 if step is Step.CONTOUR else 1))


def scenes_at(step: Step, share: float, trial: Trial, line_width: float) -> list[Scene | None]:
    """Faces are drawn without their own colours: shape is all that is compared."""
    take, outcome = trial.take, trial.outcome
    assert take is not None
    turns = {Step.SCAN: 0.0, Step.TURN: eased(share, 0, TURNED_AT), Step.RESULT: 1 - eased(share)}
    pose = _part_way(trial.raw_pose, trial.frontal_pose, turns.get(step, 1.0))
    analysis = outcome.analysis if outcome else None
    probe = Scene(take.surface, pose, analysis, rgb=take.rgb, textured=False)
    if step is Step.RESULT:
        return [probe, take.imitated or (outcome.matched if outcome else None)]
    if outcome is None or step is Step.SCAN or (step is Step.TURN and share < MENDED_AT):
        return [probe]
    if outcome.mended and not take.disturbance.occludes:  # it would not show the cover as such
        probe = outcome.mended
    analysis = probe.analysis
    assert analysis is not None
    is_whole_face = step is Step.SEARCH and analysis.settings.matcher not in VOTING_MATCHERS
    if step is Step.TURN or is_whole_face or analysis.contour is None:
        return [probe]
    line_mm = analysis.contour.points_mm
    if step is Step.CONTOUR:
        line_mm = line_mm[: round(len(line_mm) * eased(share, 0.25))]
    else:
        analysis = _bloom(analysis, share) if step is Step.FLOWER else analysis
        probe, line_width = replace(probe, layers=frozenset({"flower"})), 0.6 * line_width
    return [replace(probe, analysis=analysis, curves=(Curves((line_mm,), CONTOUR, line_width),))]


def _part_way(start: np.ndarray, end: np.ndarray, share: float) -> np.ndarray:
    if share == 1:
        return end
    move = end @ np.linalg.inv(start)
    part = rigid(turn(*share * np.array(angles_of(rotation_in(move)))))
    part[:3, 3] = share * move[:3, 3]
    return part @ start


def _bloom(analysis: Analysis, share: float) -> Analysis:
    """Grow the regions one after another."""
    if share == 1:
        return analysis
    starts = np.linspace(0, 0.6, len(analysis.regions))
    regions = (
        replace(region, radius_mm=region.radius_mm * eased(share, start, start + 0.4))
        for region, start in zip(analysis.regions, starts, strict=True)
    )
    return replace(analysis, regions=tuple(r for r in regions if r.radius_mm > MIN_PETAL_MM))
