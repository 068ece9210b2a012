"""What a user has set by hand for one scan."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field, replace
from typing import NamedTuple

Point = tuple[float, float, float]
Keypoints = tuple[tuple[int, tuple[float, float]], ...]
NO_NUDGE = (0.0, 0.0, 0.0)


class SetAside(NamedTuple):
    """A nudge and keypoints that wait for the registration that they were made under."""

    made_under: str
    nudge_deg: Point
    keypoints: Keypoints


@dataclass(frozen=True)
class Corrections:
    """Manual corrections. False when none is in force.

    Parameters
    ----------
    nose_tip : (x, y, z), optional
        In the file's coordinates. The fit restarts from it, and it becomes the origin.
    eye_corners : pair of (x, y, z), optional
        The outer corners of the subject's right and left eye, in the file's coordinates. With
        `nose_tip` they give the fit its starting pose.
    nudge_deg : tuple of 3 floats
        Yaw, pitch and roll about the nose tip, applied after registration.
    keypoints : tuple
        Pairs of a number, 2 to 9, and an (x, y) in the registered frame.
    iso_depth_mm, centre_radius_mm, petal_radius_mm : float, optional
        Replace the settings of the same name. The depth is used as given.
    made_under : str, optional
        The `Settings.pose_method` in whose frame the nudge and the keypoints hold; None if unsaid.
    set_aside : tuple of SetAside
        The nudges and keypoints that were made under other methods.

    Examples
    --------
    >>> moved = fv.Corrections(keypoints=((2, (14.0, 1.0)),))
    >>> fv.analyse("scan.ply", corrections=moved).keypoints[1].position_mm[:2].tolist()
    [14.0, 1.0]
    """

    nose_tip: Point | None = None
    eye_corners: tuple[Point, Point] | None = None
    nudge_deg: Point = NO_NUDGE
    keypoints: Keypoints = ()
    iso_depth_mm: float | None = None
    centre_radius_mm: float | None = None
    petal_radius_mm: float | None = None
    made_under: str | None = field(default=None, compare=False)
    set_aside: tuple[SetAside, ...] = ()

    def __bool__(self) -> bool:
        return replace(self, set_aside=()) != NO_CORRECTIONS

    def under(self, pose_method: str) -> Corrections:
        """Put in force the nudge and keypoints of this method, and set aside any other's."""
        here = SetAside(self.made_under or pose_method, self.nudge_deg, self.keypoints)
        made = (each for each in (*self.set_aside, here) if any(each.nudge_deg) or each.keypoints)
        by_method = {each.made_under: each for each in made}
        _, nudge_deg, keypoints = by_method.pop(pose_method, ("", NO_NUDGE, ()))
        return replace(
            self,
            nudge_deg=nudge_deg,
            keypoints=keypoints,
            made_under=pose_method,
            set_aside=tuple(sorted(by_method.values())),
        )

    def to_json(self, **more: object) -> str:
        values = more | asdict(self)
        return json.dumps(values, allow_nan=False, default=lambda number: number.tolist())

    @classmethod
    def from_json(cls, text: str | bytes) -> Corrections:
        """Raises ValueError, TypeError or KeyError if the text is damaged."""
        stored = json.loads(text)

        def length(name: str) -> float | None:
            return None if stored[name] is None else float(stored[name])

        nose_tip, eyes = stored["nose_tip"], stored["eye_corners"]
        return cls(
            nose_tip=None if nose_tip is None else _point(nose_tip),
            eye_corners=None if eyes is None else (_point(eyes[0]), _point(eyes[1])),
            nudge_deg=_point(stored["nudge_deg"]),
            keypoints=_keypoints(stored["keypoints"]),
            iso_depth_mm=length("iso_depth_mm"),
            centre_radius_mm=length("centre_radius_mm"),
            petal_radius_mm=length("petal_radius_mm"),
            made_under=stored.get("made_under"),
            set_aside=tuple(
                SetAside(str(method), _point(nudge_deg), _keypoints(keypoints))
                for method, nudge_deg, keypoints in stored.get("set_aside", ())
            ),
        )


NO_CORRECTIONS = Corrections()


def _point(values: list[float]) -> Point:
    x, y, z = map(float, values)
    return x, y, z


def _keypoints(pairs: list[tuple[int, list[float]]]) -> Keypoints:
    return tuple((int(number), (float(x), float(y))) for number, (x, y) in pairs)
