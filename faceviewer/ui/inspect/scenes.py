"""Composes the panes' scenes from the open scan and the user's choices."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from faceviewer.corrections import NO_CORRECTIONS
from faceviewer.geometry import angle_between_deg, apply
from faceviewer.registration.variance import PLANES
from faceviewer.settings import PRESETS, Settings
from faceviewer.ui.figures import signed
from faceviewer.ui.inspect.derived import Derived
from faceviewer.ui.inspect.face_picker import face_title
from faceviewer.ui.inspect.flowers import overlaid_flowers
from faceviewer.ui.inspect.maps import SCALES, surface_colours, traced_curves
from faceviewer.ui.inspect.references import References
from faceviewer.ui.inspect.scan_list import ScanList
from faceviewer.ui.inspect.stages import STEPS, swept_rotation
from faceviewer.ui.inspect.state import Look
from faceviewer.ui.inspect.tools import CLICKS
from faceviewer.ui.loading import OpenScan
from faceviewer.ui.viewport.scene import FEATURES, Scene, raw_pose, registered_pose
from faceviewer.ui.workbench import Workbench

LATE_LAYERS = FEATURES | {"contour_plane"}
METHODS = {"surface": "Default", "variance": "Paper"}


class Composer:
    def __init__(self, bench: Workbench) -> None:
        self._derived = bench.shared(Derived)
        self._references = bench.shared(References)
        self._scans = bench.shared(ScanList)

    def scenes(self, opened: OpenScan, look: Look) -> list[Scene]:
        analysis = opened.analysis
        raw = Scene(
            opened.surface,
            raw_pose(opened.surface, analysis),
            analysis,
            caption=STEPS["raw"].caption,
            textured=look.colouring != "plain",
            marks=tuple(zip(CLICKS.get(look.tool, ()), look.clicks, strict=False)),
            ruler=look.clicks if look.tool == "measure" else (),
        )
        if analysis.registration is None:
            return [raw]
        faces = analysis.registration.faces if len(analysis.registration.faces) > 1 else ()
        tags = ((face_title(n), np.array(face.nose_tip)) for n, face in enumerate(faces))
        tagged = replace(raw, marks=(*raw.marks, *tags), with_room=True)
        staged = self._staged(opened, look, tagged if look.stage == "raw" else raw)
        if look.stage == "raw" or shows_depth_image(look):
            return [staged]
        if look.beside == "paper":
            return self._compared(opened, staged)
        return [tagged, staged] if look.beside == "raw" else [staged]

    def _staged(self, opened: OpenScan, look: Look, raw: Scene) -> Scene:
        analysis, stage = opened.analysis, look.stage
        assert analysis.registration is not None
        scene = replace(
            raw,
            caption=STEPS[stage].caption,
            layers=(look.layers if stage == "keypoints" else look.layers - LATE_LAYERS)
            | {"length_bar"},
            references=self._references.pairs,
            keypoint=look.keypoint,
        )
        if stage == "cropped":
            tip = ("nose tip", analysis.registration.nose_tip)
            scene = replace(scene, layers=scene.layers | {"crop"}, marks=(*scene.marks, tip))
        elif stage in PLANES:
            pose = raw_pose(
                opened.surface, analysis, swept_rotation(analysis, stage, look.sweep_deg)
            )
            at = "" if look.sweep_deg is None else f" at {signed(look.sweep_deg)}"
            scene = replace(scene, pose=pose, caption=scene.caption + at)
        elif stage != "raw":
            scene = replace(scene, pose=analysis.registration.transform)

        colouring = look.colouring
        if colouring not in SCALES:
            colouring = {"cropped": "crop", "depth": "depth"}.get(stage, "crop" * (stage in PLANES))
        return self._with_curves(opened, look, self._coloured(opened, colouring, scene))

    def _coloured(self, opened: OpenScan, colouring: str, scene: Scene) -> Scene:
        if not colouring:
            return scene
        analysis = opened.analysis
        made = self._derived.get(
            "colours",
            (analysis.depth, colouring),
            lambda: (surface_colours(analysis, colouring), SCALES.get(colouring)),
        )
        return replace(scene, rgb=made[0], scale=made[1]) if made else scene

    def _with_curves(self, opened: OpenScan, look: Look, scene: Scene) -> Scene:
        depth, entries = opened.analysis.depth, self._scans.entries
        if depth is None or not (look.curves or look.flowers):
            return scene
        curves = self._derived.get(
            "curves",
            (
                depth,
                look.curves,
                look.flowers,
                opened.analysis.settings,
                look.flowers and self._scans.revision,
            ),
            lambda: (
                traced_curves(depth, look.curves) + overlaid_flowers(opened, entries, look.flowers)
            ),
        )
        layers = scene.layers - {"flower"} if look.flowers else scene.layers
        return replace(scene, curves=curves or (), layers=layers)

    def _compared(self, opened: OpenScan, staged: Scene) -> list[Scene]:
        """Put the other method's result, with no corrections, beside the one in force."""
        analysis = opened.analysis
        rival = rival_settings(analysis.settings)
        other = self._derived.get(
            "rival", rival, lambda: opened.reanalysed(rival, NO_CORRECTIONS).analysis
        )
        caption = METHODS[rival.registration]
        if other is None:
            caption += ": working…"
        elif other.registration and analysis.registration:
            apart = angle_between_deg(other.registration.transform, analysis.registration.transform)
            tips_mm = np.linalg.norm(
                apply(analysis.registration.transform, other.registration.nose_tip)
            )
            caption += f": poses {apart:.1f}° apart, nose tips {tips_mm:.1f} mm"
        else:
            caption += ": no face found"
        left = Scene(
            opened.surface,
            registered_pose(opened.surface, other) if other else raw_pose(opened.surface, analysis),
            other,
            staged.layers - {"length_bar", "crop"},
            caption,
            textured=staged.textured,
        )
        in_force = f"{METHODS[analysis.settings.registration]}: {staged.caption.lower()}"
        return [left, replace(staged, caption=in_force)]


def shows_depth_image(look: Look) -> bool:
    return look.stage == "depth" or (look.beside == "depth" and look.stage != "raw")


def rival_settings(settings: Settings) -> Settings:
    """Swap the paper's registration and contour for the default's, or the other way round."""
    preset = PRESETS["paper" if settings.registration == "surface" else "default"]
    swapped = ("registration", "iso_depth_mm", "iso_depth_mode")
    return replace(settings, **{name: getattr(preset, name) for name in swapped})
