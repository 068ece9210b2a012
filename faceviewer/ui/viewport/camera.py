"""Where the viewer stands. The projection is parallel, so that lengths on screen are true."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from faceviewer.core.geometry import turn

NARROWEST = 0.86  # the width that a turned face needs, over its height
CLOSE_UP_MM = 70.0


@dataclass(frozen=True)
class Camera:
    """Looks at (x, y, z) from a direction, and shows `reach_mm` above and below that point."""

    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    x_mm: float = 0.0
    y_mm: float = 5.0
    z_mm: float = -45.0
    reach_mm: float = 108.0

    @property
    def centre_mm(self) -> np.ndarray:
        return np.array([self.x_mm, self.y_mm, self.z_mm])

    @cached_property
    def axes(self) -> np.ndarray:
        """Rows: right, up, and towards the viewer."""
        return (turn(yaw_deg=self.yaw_deg) @ turn(pitch_deg=self.pitch_deg)).T

    def looking_at(self, centre_mm: np.ndarray, reach_mm: float | None = None) -> Camera:
        x, y, z = map(float, centre_mm)
        return Camera(self.yaw_deg, self.pitch_deg, x, y, z, reach_mm or self.reach_mm)

    def turned(self, right_deg: float, up_deg: float) -> Camera:
        """Turn what is shown, as a drag to the right and upwards does."""
        return replace(self, yaw_deg=self.yaw_deg - right_deg, pitch_deg=self.pitch_deg - up_deg)

    def zoomed(self, wheel_delta: float, fixed_mm: np.ndarray) -> Camera:
        """Zoom as a turn of the mouse wheel asks, keeping one point where it is on screen."""
        reach = float(np.clip(self.reach_mm * 0.9987**wheel_delta, 5, 1500))
        return self.looking_at(
            fixed_mm + (self.centre_mm - fixed_mm) * reach / self.reach_mm, reach
        )

    def pixels_per_mm(self, width: float, height: float) -> float:
        return max(min(height, width / NARROWEST), 1) / (2 * self.reach_mm)

    def towards(self, goal: Camera, share: float) -> Camera:
        """Return the camera `share` of the way to `goal`, turning the short way round."""
        step = np.subtract(astuple(goal), astuple(self))
        step[:2] = (step[:2] + 180) % 360 - 180
        return Camera(*(astuple(goal) - (1 - share) * step).tolist())


VIEWS = {
    "front": Camera(),
    "side": Camera(yaw_deg=90),
    "top": Camera(pitch_deg=90),
    "nose": Camera(y_mm=3, z_mm=-10, reach_mm=50),
}
