"""What tracking finds in one frame."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from faceviewer.core.frames import Frame
from faceviewer.core.geometry import angles_of, rotation_in
from faceviewer.core.problems import Cause, Problem, Stage, Status, overall_status
from faceviewer.core.scan import Capture, Scan
from faceviewer.io.grids import frame_scan

MAX_ABSENCE_S = 1.0  # live, someone who was away for longer starts afresh
SEVERAL_PEOPLE = Problem(
    Stage.READING,
    Cause.UNCLEAR_FACE,
    "The clip shows several people, and it is unclear who is meant, so nobody is named.",
    "Record one person at a time, or cut the clip.",
)


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """Where the face is in one frame. It holds no depths.

    Attributes
    ----------
    number, time_s
        The frame's.
    transform : ndarray of shape (4, 4) or None
        From the camera's coordinates to the registered frame. None if no face was found.
    landmarks : dict
        By name, the fitted face's, in the camera's coordinates.
    confidence : float
        0 to 1.
    person : int or None
        Counts the people in the order that they appear, from 0. Someone who comes back keeps
        their number only if the evidence for that is strong. None if the fit is doubtful.
    is_fused : bool
        The frame went into that person's scan.
    """

    number: int
    time_s: float
    problems: tuple[Problem, ...] = ()
    transform: np.ndarray | None = None
    landmarks: dict[str, np.ndarray] = field(default_factory=dict)
    confidence: float = 0.0
    person: int | None = None
    is_fused: bool = False

    @property
    def status(self) -> Status:
        return overall_status(self.problems)

    @property
    def angles_deg(self) -> tuple[float, float, float] | None:
        """The yaw, pitch and roll that turn the face frontal, as in a `Registration`."""
        return None if self.transform is None else angles_of(rotation_in(self.transform))

    def scan(self, frame: Frame) -> Scan:
        """Return this result's `frame` as a scan, whose analysis starts from the tracked pose."""
        return scan_of_frame(frame, Capture(self.transform, is_hasty=True))

    def __repr__(self) -> str:
        return f"<TrackedFrame {self.number}: {self.status}, confidence {self.confidence:.2f}>"


def scan_of_frame(frame: Frame, capture: Capture) -> Scan:
    return replace(frame_scan(frame), capture=capture)
