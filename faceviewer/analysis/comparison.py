"""Two registrations of one scan, side by side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.analysis.stages import Analysis, analyse_scan
from faceviewer.core.geometry import angle_between_deg, apply
from faceviewer.core.settings import Settings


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


def rival_settings(settings: Settings) -> Settings:
    """Swap the default's registration for the paper's, or any other for the default's."""
    return settings.registered_as("paper" if settings.registration == "surface" else "default")


def compare_registrations(
    analysis: Analysis, settings: Settings | None = None
) -> RegistrationComparison:
    """Register an analysed scan in another way, with no manual corrections.

    Parameters
    ----------
    analysis : Analysis
    settings : Settings, optional
        By default the paper's registration beside the default, and the default beside any other.

    Returns
    -------
    RegistrationComparison

    Examples
    --------
    >>> both = fv.compare_registrations(fv.analyse("scan.ply"))
    >>> both.other.settings.registration, both.tip_mm < 8
    ('variance', True)
    """
    settings = settings or rival_settings(analysis.settings)
    other = analyse_scan(analysis.scan, settings, previous=analysis)
    return RegistrationComparison(analysis, other)
