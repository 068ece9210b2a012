"""The main figures of an analysis, at a glance."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from faceviewer.geometry import angle_between_deg
from faceviewer.ui.figures import signed
from faceviewer.ui.inspect.stages import filled_share
from faceviewer.ui.widgets import STRETCH, column, frame, label, row

if TYPE_CHECKING:
    from faceviewer.analysis import Analysis
    from faceviewer.registration.result import Registration

TIPS = {
    "Turned by": "Yaw, pitch and roll from the file's axes to frontal, in degrees",
    "From the sweeps": "The angle between this pose and the one that the sweeps about its tip pick",
    "Points": "In the file",
    "Units": "Of the file",
    "Noise": "Estimated from this scan: its height across the skin, and the size of its blotches",
    "Filled in": "Share of the depth image that was not measured",
    "Iso depth": "Of the contour, in mm behind the nose tip",
}


class Facts(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.values = {name: label() for name in TIPS}
        lines = column(2, label("This scan", "heading"), 2, spacing=7)
        for name, tip in TIPS.items():
            line = frame(row(label(name, "muted"), STRETCH, self.values[name]))
            line.setToolTip(tip)
            lines.addWidget(line)
        self.setLayout(lines)

    def show_analysis(self, analysis: Analysis) -> None:
        registration, sweep, contour = analysis.registration, analysis.sweep, analysis.contour
        self.setVisible(contour is not None)
        if registration and sweep and analysis.depth and contour:
            texts = (
                "  ".join(map(signed, registration.angles_deg)),
                f"{angle_between_deg(registration.transform, sweep.rotation):.1f}°",
                f"{len(analysis.scan.points):,}",
                registration.units or f"{registration.mm_per_unit:.4g} mm, fitted",
                _noise(registration),
                f"{filled_share(analysis.depth):.1%}",
                f"{contour.depth_mm:.1f} mm",
            )
            for value, text in zip(self.values.values(), texts, strict=True):
                value.setText(text)


def _noise(registration: Registration) -> str:
    if registration.fit is None:
        return "–"
    sensor = registration.fit.sensor
    return f"{sensor.noise_mm:.2f} mm, grain {sensor.grain_mm:.1f} mm"
