"""The open scan in figures: its pose, its points and its noise."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from faceviewer.analysis.spacing import point_spacing_mm
from faceviewer.analysis.stages import Analysis
from faceviewer.ui.state.app_state import AppState
from faceviewer.ui.state.derived import Derived, Plan
from faceviewer.ui.widgets.layout import STRETCH, column, frame, row
from faceviewer.ui.widgets.makers import label
from faceviewer.ui.widgets.words import signed
from faceviewer.ui.workspaces.inspect.stages import POSES, filled_share, other_poses

TIPS = {
    "Points": "In the file; of a frame, those about the head",
    "Frames fused": "Of the clip's, or the camera's",
    "Point spacing": "In the file: a mesh's mean edge, or between a cloud's points at the nose",
    "Estimated noise": "The scatter of the points about the skin, as a standard deviation",
    "Noise patch size": "How far along the skin the noise stays alike",
    "Units": "Of the file",
    "Yaw, pitch, roll": "The turn from the file's axes to the pose that is used",
    "Variance curves' pose": "The angle from the pose used to the one that the three curves pick",
    "Face model's pose": "The angle from the pose used to that of the fitted face model",
    "Holes filled in": "Share of the depth image that was not measured",
    "Contour depth": "Behind the nose tip",
}


class Facts(QWidget):
    """A line that does not apply to the scan is left out."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._document = state.document
        self._spacing = Derived(state.recomputer, self._plan_spacing, follows=True)
        self._spacing.changed.connect(self.refresh)
        self.values = {name: label() for name in TIPS}
        self._lines = {n: frame(row(label(n, "muted"), STRETCH, self.values[n])) for n in TIPS}
        for name, tip in TIPS.items():
            self._lines[name].setToolTip(tip)
        heading = label("This scan", "heading")
        self.setLayout(column(2, heading, 2, *self._lines.values(), spacing=7))

    def refresh(self) -> None:
        opened = self._document.shown
        texts = _texts(opened.analysis, self._spacing.value) if opened else {}
        for name, value in self.values.items():
            value.setText(texts.get(name, ""))
            self._lines[name].setVisible(name in texts)

    def _plan_spacing(self) -> Plan[float]:
        opened = self._document.shown
        if self._document.is_live or not (
            opened and (registration := opened.analysis.registration)
        ):
            return None
        inputs = opened.surface, registration.landmarks["nose_tip"]
        return inputs, lambda _: point_spacing_mm(opened.scan, registration)


def _texts(analysis: Analysis, spacing_mm: float | None) -> dict[str, str]:
    texts, registration = {"Points": f"{len(analysis.scan.points):,}"}, analysis.registration
    if used := analysis.scan.capture.frames_used:
        texts["Frames fused"] = f"{used:,}"
    if not (registration and analysis.depth and analysis.contour):
        return texts
    if registration.fit:
        texts["Estimated noise"] = f"{registration.fit.sensor.noise_mm:.2f} mm"
        texts["Noise patch size"] = f"{registration.fit.sensor.grain_mm:.1f} mm"
    for name, angle_deg in other_poses(analysis).items():
        texts[POSES[name].capitalize()] = f"{angle_deg:.1f}° away"
    return texts | {
        "Point spacing": "…" if spacing_mm is None else f"{spacing_mm:.2f} mm",
        "Units": registration.units or f"{registration.mm_per_unit:.4g} mm, estimated",
        "Yaw, pitch, roll": "  ".join(map(signed, registration.angles_deg)),
        "Holes filled in": f"{filled_share(analysis.depth):.1%}",
        "Contour depth": f"{analysis.contour.depth_mm:.1f} mm",
    }
