"""Cuts a camera's frame down to what is worth drawing. It touches no widget."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from faceviewer.core.frames import Frame
from faceviewer.core.geometry import apply
from faceviewer.core.scan import Scan
from faceviewer.pipeline.tracking import TrackedFrame
from faceviewer.ui.viewport.framing import HEAD_CENTRE_MM

HEAD_REACH_MM = 175.0  # from the middle of the head: beyond the hair, the nose and the chin
DRAFT_PIXELS = 30_000  # about half are on a head, which then draws quickly with no graphics card
MIN_PIXELS = 3


def head_scan(frame: Frame, tracked: TrackedFrame, is_draft: bool = False) -> Scan:
    """Return the head in a frame, or a draft of the whole frame if it shows no face.

    A draft skips rows and columns. With nothing measured, the scan has no points.
    """
    depth_mm, lens, top, left = frame.depth_mm, frame.intrinsics, 0, 0
    if tracked.transform is not None:
        centre = apply(np.linalg.inv(tracked.transform), HEAD_CENTRE_MM.astype(float))
        (row,), (column,) = lens.project(centre[None])
        reach = HEAD_REACH_MM * max(lens.fx, lens.fy) / -centre[2]
        top, left, bottom, right = (
            max(round(middle + side), 0) for side in (-reach, reach) for middle in (row, column)
        )
        depth_mm = depth_mm[top:bottom, left:right]
        depth_mm = np.where(depth_mm < HEAD_REACH_MM - centre[2], depth_mm, np.nan)
    is_draft |= tracked.transform is None
    step = max(math.ceil(math.sqrt(depth_mm.size / DRAFT_PIXELS)), 1) if is_draft else 1
    depth_mm = depth_mm[::step, ::step]
    if np.isfinite(depth_mm).sum() < MIN_PIXELS:
        return Scan(np.empty((0, 3)), units="mm")
    lens = replace(
        lens,
        fx=lens.fx / step,
        fy=lens.fy / step,
        skew=lens.skew / step,
        cx=(lens.cx - left) / step,
        cy=(lens.cy - top) / step,
        shape=None,
    )
    return tracked.scan(replace(frame, depth_mm=depth_mm, intrinsics=lens))
