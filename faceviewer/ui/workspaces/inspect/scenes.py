"""Composes the panes' scenes from the open scan and the user's choices."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.analysis.stages import Analysis
from faceviewer.features.depth import DepthImage
from faceviewer.registration.variance import PLANES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.state.jobs import Job
from faceviewer.ui.viewport.scene import FEATURES, Curves, Scene, raw_pose
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.words import signed
from faceviewer.ui.workspaces.inspect.comparing import IN_USE, Side
from faceviewer.ui.workspaces.inspect.following import CAPTION
from faceviewer.ui.workspaces.inspect.look import Look, Viewing
from faceviewer.ui.workspaces.inspect.maps import (
    SCALES,
    overlaid_flowers,
    surface_colours,
    traced_curves,
)
from faceviewer.ui.workspaces.inspect.problems_panel import face_title
from faceviewer.ui.workspaces.inspect.references import References
from faceviewer.ui.workspaces.inspect.scan_list import ScanList
from faceviewer.ui.workspaces.inspect.stages import STEPS, swept_rotation
from faceviewer.ui.workspaces.inspect.tools import CLICKS

LATE_LAYERS = FEATURES | {"contour_plane"}


class Composer(QObject):
    """What is costly is computed only while it is on show. `changed` fires when some arrives."""

    changed = Signal()

    def __init__(
        self, state: AppState, viewing: Viewing, references: References, scans: ScanList
    ) -> None:
        super().__init__(state)
        self._document, self._viewing = state.document, viewing
        self._references, self._scans = references, scans
        self._colours = Derived(state.recomputer, self._plan_colours, follows=True)
        self._curves = Derived(state.recomputer, self._plan_curves, follows=True)
        for part in (self._colours, self._curves, viewing.comparing, references):
            part.changed.connect(self.changed)
        state.document.draw_with_frames(self._colours)
        state.document.draw_with_frames(self._curves)

    def scenes(self, opened: OpenScan, look: Look) -> list[Scene]:
        analysis = opened.analysis
        raw = Scene(
            opened.surface,
            raw_pose(opened.surface, analysis),
            analysis,
            caption=CAPTION if opened.tracked else STEPS["raw"].caption,
            textured=look.colouring != "plain",
            marks=tuple(zip(CLICKS.get(look.tool, ()), look.clicks, strict=False)),
            ruler=look.clicks if look.tool == "measure" else (),
        )
        if analysis.registration is None:
            return [raw]
        faces = analysis.registration.faces if len(analysis.registration.faces) > 1 else ()
        tags = ((face_title(n), np.array(face.nose_tip)) for n, face in enumerate(faces))
        tagged = replace(raw, marks=(*raw.marks, *tags), with_room=True)
        if sides := self._viewing.sides:
            return self._compared(sides, look, raw)
        staged = self._staged(IN_USE, analysis, look, tagged if look.stage == "raw" else raw)
        if self._document.is_live and look.stage == "keypoints":  # they follow the moving face
            tagged = replace(staged, pose=raw.pose, caption=CAPTION)
            if look.beside != "raw":
                return [tagged]
        if look.stage == "raw" or shows_depth_image(look):
            return [staged]
        return [tagged, staged] if look.beside == "raw" else [staged]

    def _staged(self, name: str, analysis: Analysis, look: Look, raw: Scene) -> Scene:
        """Show the chosen stage of an analysis, which goes by `name` in `_shown`."""
        assert analysis.registration is not None
        stage = look.stage
        scene = replace(
            raw,
            pose=raw_pose(raw.surface, analysis),
            analysis=analysis,
            caption=STEPS[stage].caption,
            layers=(look.layers if stage == "keypoints" else look.layers - LATE_LAYERS)
            | {"length_bar"},
            references=self._references.pairs if name == IN_USE else (),
            keypoint=look.keypoint,
        )
        if stage == "raw":
            scene = replace(scene, caption=raw.caption)
        elif stage == "cropped":
            tip = ("nose tip", analysis.registration.nose_tip)
            scene = replace(scene, layers=scene.layers | {"crop"}, marks=(*scene.marks, tip))
        elif stage in PLANES:
            pose = raw_pose(raw.surface, analysis, swept_rotation(analysis, stage, look.sweep_deg))
            at = "" if look.sweep_deg is None else f" at {signed(look.sweep_deg)}"
            scene = replace(scene, pose=pose, caption=scene.caption + at)
        else:
            scene = replace(scene, pose=analysis.registration.transform)

        if colours := (self._colours.value or {}).get(name):
            scene = replace(scene, rgb=colours[0], scale=colours[1])
        layers = scene.layers - {"flower"} if look.flowers and name == IN_USE else scene.layers
        return replace(scene, curves=(self._curves.value or {}).get(name, ()), layers=layers)

    def _compared(self, sides: tuple[Side, ...], look: Look, raw: Scene) -> list[Scene]:
        scenes = []
        for side in sides:
            if analysis := side.registered:
                scene = self._staged(side.name, analysis, look, raw)
                title = side.title + ", corrected" * bool(analysis.corrections)
                scenes.append(replace(scene, caption=f"{title}: {scene.caption.lower()}"))
            else:
                scenes.append(replace(raw, caption=f"{side.title}: {side.excuse}"))
        left, right = scenes
        caption, both = left.caption, self._viewing.comparing.difference
        if both and look.stage in ("refined", "keypoints"):  # so that a saved picture has it too
            caption += f", {both.angle_deg:.1f}° from {sides[1].title}"
        return [replace(left, caption=caption, layers=left.layers - {"length_bar"}), right]

    def _shown(self, opened: OpenScan) -> dict[str, Analysis]:
        """The analyses in the panes that got as far as a depth image."""
        named = {side.name: side.analysis for side in self._viewing.sides}
        named = named or {IN_USE: opened.analysis}
        return {name: analysis for name, analysis in named.items() if analysis and analysis.depth}

    def _plan_colours(self) -> Plan[dict[str, tuple[np.ndarray, ColourScale | None]]]:
        opened, look = self._document.shown, self._viewing.look
        colouring = look.colouring
        if colouring not in SCALES:
            colouring = {"cropped": "crop", "depth": "depth"}.get(
                look.stage, "crop" * (look.stage in PLANES)
            )
        if not (colouring and opened and (shown := self._shown(opened))):
            return None

        def work(job: Job) -> dict[str, tuple[np.ndarray, ColourScale | None]]:
            scale = SCALES.get(colouring)
            return {name: (surface_colours(each, colouring), scale) for name, each in shown.items()}

        return (opened.surface, _depths(shown), colouring), work

    def _plan_curves(self) -> Plan[dict[str, tuple[Curves, ...]]]:
        opened, look, scans = self._document.shown, self._viewing.look, self._scans
        if not (opened and (look.curves or look.flowers) and (shown := self._shown(opened))):
            return None
        others, depths = scans.entries if look.flowers else (), _depths(shown)
        flowers = look.flowers and (opened, look.flowers, scans.revision)

        def work(job: Job) -> dict[str, tuple[Curves, ...]]:
            curves = {name: traced_curves(depth, look.curves) for name, depth in depths.items()}
            if IN_USE in curves:  # the browser's flowers are of that registration alone
                curves[IN_USE] += overlaid_flowers(opened, others, look.flowers)
            return curves

        return (opened.surface, depths, look.curves, flowers), work


def _depths(analyses: dict[str, Analysis]) -> dict[str, DepthImage]:
    return {name: analysis.depth for name, analysis in analyses.items() if analysis.depth}


def shows_depth_image(look: Look) -> bool:
    return look.stage == "depth" or (look.beside == "depth" and look.stage != "raw")
