"""Turns measurements into colours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps

from faceviewer.ui.widgets.theme import OTHER_PERSON, SAME_PERSON, rgb_of

UNKNOWN_RGB = (118, 122, 130)


@dataclass(frozen=True)
class ColourScale:
    """A range of values and its colours. `palette` is the name of a matplotlib colour map."""

    title: str
    low: float
    high: float
    palette: str = "viridis"
    unit: str = "mm"

    def rgb(self, values: np.ndarray) -> np.ndarray:
        """Return 8-bit colours of shape (..., 3); NaN is grey."""
        shares = (np.asarray(values) - self.low) / (self.high - self.low)
        rgb = colormaps[self.palette](shares, bytes=True)[..., :3].copy()
        rgb[np.isnan(shares)] = UNKNOWN_RGB
        return rgb


RAMP = {0.0: SAME_PERSON, 0.16: "#8CC3EC", 0.36: "#F1EBDD", 0.68: OTHER_PERSON, 1.0: "#C2410C"}
NEUTRALISING_MATCHERS = (
    "fused",
    "texture",
    "multimodal",
    "statistical",
)  # these matchers undo the expression before they compare
# The more a matcher explains away, the smaller the gaps that it leaves between two people.
MAX_MM = {**dict.fromkeys(NEUTRALISING_MATCHERS, 1.2), "region": 2.0}
USUAL_WIDEST_MM = 5.0
NEARBY_MM = 4.0


class _Agreement(ColourScale):
    def rgb(self, values: np.ndarray) -> np.ndarray:
        shares = (np.asarray(values) - self.low) / (self.high - self.low)
        channels = np.transpose([rgb_of(colour) for colour in RAMP.values()])
        rgb = np.stack([np.interp(shares, list(RAMP), channel) for channel in channels], axis=-1)
        return np.where(np.isnan(rgb), UNKNOWN_RGB, rgb).astype(np.uint8)


def gaps_nearby(difference_mm: np.ndarray, pixel_mm: float) -> np.ndarray:
    """Return the root mean square gap around each cell that was compared.

    The plain size of the gap would fall to zero, as if the faces agreed, wherever they cross.
    """
    from scipy.ndimage import gaussian_filter  # start-up does without scipy

    known = np.isfinite(difference_mm)
    squares, weights = (
        gaussian_filter(np.where(known, image, 0.0), NEARBY_MM / pixel_mm)
        for image in (difference_mm**2, 1.0)
    )
    return np.sqrt(squares / np.where(known, weights, np.nan))


def difference_scale(matcher: str) -> ColourScale:
    return _Agreement("Gap (grey: not compared)", 0, MAX_MM.get(matcher, USUAL_WIDEST_MM))
