"""Turns measurements into colours."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps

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
