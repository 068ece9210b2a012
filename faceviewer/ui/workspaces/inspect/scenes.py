"""Composes the panes' scenes from the open scan and the user's choices."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from faceviewer.analysis.comparison import (
    RegistrationComparison,
    compare_registrations,
    rival_settings,
)
from faceviewer.core.settings import Settings
from faceviewer.registration.variance import PLANES
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.state.document import OpenScan
from faceviewer.ui.viewport.scene import FEATURES, Curves, Scene, raw_pose, registered_pose
from faceviewer.ui.widgets.colour_scale import ColourScale
from faceviewer.ui.widgets.words import signed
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


def _method_title(settings: Settings) -> str:
    return {"surface": "Default", "variance": "Paper"}.get(
        settings.registration, settings.registration
    )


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
        self._rival = Derived(state.recomputer, self._plan_rival, follows=True)
        for part in (self._colours, self._curves, self._rival, references):
            part.changed.connect(self.changed)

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

        if colours := self._colours.value:
            scene = replace(scene, rgb=colours[0], scale=colours[1])
        layers = scene.layers - {"flower"} if look.flowers else scene.layers
        return replace(scene, curves=self._curves.value or (), layers=layers)

    def _plan_colours(self) -> Plan[tuple[np.ndarray, ColourScale | None]]:
        opened, look = self._document.current, self._viewing.look
        name = look.colouring
        if name not in SCALES:
            name = {"cropped": "crop", "depth": "depth"}.get(
                look.stage, "crop" * (look.stage in PLANES)
            )
        if not (name and opened and opened.analysis.depth):
            return None
        inputs = opened.surface, opened.analysis.depth, name
        return inputs, lambda _: (surface_colours(opened.analysis, name), SCALES.get(name))

    def _plan_curves(self) -> Plan[tuple[Curves, ...]]:
        opened, look, scans = self._document.current, self._viewing.look, self._scans
        if not (opened and (depth := opened.analysis.depth) and (look.curves or look.flowers)):
            return None
        others = scans.entries if look.flowers else ()
        flowers = look.flowers and (opened, look.flowers, scans.revision)
        return (
            (opened.surface, depth, look.curves, flowers),
            lambda _: (
                traced_curves(depth, look.curves) + overlaid_flowers(opened, others, look.flowers)
            ),
        )

    def _plan_rival(self) -> Plan[RegistrationComparison]:
        opened = self._document.current
        if opened is None or self._viewing.look.beside != "paper":
            return None
        rival = rival_settings(opened.analysis.settings)
        return ((opened.surface, rival),), lambda _: compare_registrations(opened.analysis, rival)

    def _compared(self, opened: OpenScan, staged: Scene) -> list[Scene]:
        """Put the other method's result, with no corrections, beside the one in force."""
        analysis = opened.analysis
        both = self._rival.value and replace(self._rival.value, first=analysis)
        other, caption = (
            both.other if both else None,
            _method_title(rival_settings(analysis.settings)),
        )
        if both is None:
            caption += ": working…"
        elif both.angle_deg is None:
            caption += ": no face found"
        else:
            caption += f": poses {both.angle_deg:.1f}° apart, nose tips {both.tip_mm:.1f} mm"
        left = Scene(
            opened.surface,
            registered_pose(opened.surface, other) if other else raw_pose(opened.surface, analysis),
            other,
            staged.layers - {"length_bar", "crop"},
            caption,
            textured=staged.textured,
        )
        in_force = f"{_method_title(analysis.settings)}: {staged.caption.lower()}"
        return [left, replace(staged, caption=in_force)]


def shows_depth_image(look: Look) -> bool:
    return look.stage == "depth" or (look.beside == "depth" and look.stage != "raw")
