"""What a user has set by hand for one scan."""

from __future__ import annotations

from dataclasses import dataclass

Point = tuple[float, float, float]


@dataclass(frozen=True)
class Corrections:
    """Manual corrections. False when there are none.

    Attributes
    ----------
    nose_tip
        In the file's coordinates. The fit restarts from it, and it becomes the origin.
    eye_corners
        The outer corners of the subject's right and left eye, in the file's coordinates. With
        `nose_tip` they give the fit its starting pose.
    nudge_deg
        Yaw, pitch and roll about the nose tip, applied after registration.
    keypoints
        Pairs of a number, 2 to 9, and an (x, y) in the registered frame.
    iso_depth_mm, centre_radius_mm, petal_radius_mm
        Replace the settings of the same name. The depth is used as given.
    """

    nose_tip: Point | None = None
    eye_corners: tuple[Point, Point] | None = None
    nudge_deg: Point = (0.0, 0.0, 0.0)
    keypoints: tuple[tuple[int, tuple[float, float]], ...] = ()
    iso_depth_mm: float | None = None
    centre_radius_mm: float | None = None
    petal_radius_mm: float | None = None

    def __bool__(self) -> bool:
        return self != NO_CORRECTIONS


NO_CORRECTIONS = Corrections()
