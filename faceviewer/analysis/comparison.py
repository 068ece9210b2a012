"""Two registrations of one scan, side by side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.analysis.stages import Analysis, analyse_scan
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import angle_between_deg, apply
from faceviewer.core.settings import PRESETS, Settings


@dataclass(frozen=True, eq=False)
class RegistrationComparison:
    """How far the `other` analysis lies from the `first`; None unless both found a face."""

    first: Analysis
    other: Analysis

    @property
    def angle_deg(self) -> float | None:
        """The angle between the two poses."""
        ours, theirs = self.first.registration, self.other.registration
        return angle_between_deg(ours.transform, theirs.transform) if ours and theirs else None

    @property
    def tip_mm(self) -> float | None:
        """The distance between the two nose tips."""
        ours, theirs = self.first.registration, self.other.registration
        if not (ours and theirs):
            return None
        return float(np.linalg.norm(apply(ours.transform, theirs.nose_tip)))


def preset_of(settings: Settings) -> str | None:
    """Name the preset that registers as these settings do; None for a plug-in or a mixture."""
    alike = (p for p in PRESETS if settings.registered_as(p).pose_method == settings.pose_method)
    return next(alike, None)


def rival_of(preset: str | None) -> str:
    """Name the preset that a registration is compared with, unless another is chosen."""
    return "paper" if preset == "default" else "default"


def compare_registrations(
    analysis: Analysis, settings: Settings | str | None = None
) -> RegistrationComparison:
    """Register an analysed scan in another way, with no manual corrections.

    Parameters
    ----------
    analysis : Analysis
    settings : Settings or {"default", "variance", "paper"}, optional
        A preset's name takes its way to register and to find the keypoints, and keeps the rest of
        the analysis's settings, such as the units. By default the paper's registration is put
        beside the default, and the default beside any other.

    Returns
    -------
    RegistrationComparison

    Raises
    ------
    FaceviewerError
        If no preset has that name.

    Examples
    --------
    >>> both = fv.compare_registrations(fv.analyse("scan.ply"), "paper")
    >>> both.other.settings.registration, both.tip_mm < 8
    ('variance', True)
    """
    if settings is None:
        settings = rival_of(preset_of(analysis.settings))
    if isinstance(settings, str):
        if settings not in PRESETS:
            raise FaceviewerError(f"No preset is named {settings!r}. Use {', '.join(PRESETS)}.")
        settings = analysis.settings.registered_as(settings)
    other = analyse_scan(analysis.scan, settings, previous=analysis)
    return RegistrationComparison(analysis, other)
