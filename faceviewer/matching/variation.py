"""How reliefs differ between people, and between one person's scans, as learned from scans."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from faceviewer.model.face_model import fingerprint_of

BUILT_IN = Path(__file__).parents[1] / "resources" / "variation.npz"


@dataclass(frozen=True, eq=False)
class Variation:
    """Covariance factors, each of shape (C, rank), in millimetres.

    Attributes
    ----------
    identity
        Between people. The rest are within one person.
    sitting, movement
        From day to day, and what the fit leaves of an expression.
    camera, turned
        What a depth camera adds, and what it adds to a head turned to its right.
    glasses, beard
        The first column is the average effect, by which the cover is noticed.
    """

    identity: np.ndarray
    sitting: np.ndarray
    movement: np.ndarray
    camera: np.ndarray
    turned: np.ndarray
    glasses: np.ndarray
    beard: np.ndarray

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint_of(*asdict(self).values())

    def save(self, path: Path) -> None:
        np.savez(path, **{name: factor.astype("f2") for name, factor in asdict(self).items()})


@cache
def load_variation() -> Variation:
    with np.load(BUILT_IN, allow_pickle=False) as file:
        return Variation(**{name: file[name].astype("f4") for name in file})
