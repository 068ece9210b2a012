"""What registration finds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.geometry import angles_of, apply, rotation_in, scale_of

LANDMARK_NAMES = (
    "nose_tip", "nasion", "subnasale", "chin",
    "eye_outer_right", "eye_inner_right", "eye_inner_left", "eye_outer_left",
    "mouth_right", "mouth_left",
)  # fmt: skip
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0}
LASER_NOISE_MM = 0.35  # a sensor with no more needs nothing done about its noise


@dataclass(frozen=True, eq=False)
class Landmark:
    """A point in the file's coordinates: on the scan if `measured`, else inferred by the model."""

    position: np.ndarray
    measured: bool


@dataclass(frozen=True)
class Confidence:
    """How far a fit can be trusted.

    Attributes
    ----------
    fit_mm : float
        Typical distance from the scan to the fitted face.
    coverage : float
        Share of the face that the scan shows and the fit explains, 0 to 1.
    symmetry_mm : float or None
        Typical distance from the scan to its mirror image; None if only one side is seen.
    score : float
        One figure for sorting, 0 (no face) to 1.
    """

    fit_mm: float
    coverage: float
    symmetry_mm: float | None
    score: float


@dataclass(frozen=True)
class Sensor:
    """How much a scan can tell, as estimated from the scan itself.

    Attributes
    ----------
    noise_mm : float
        Standard deviation across the skin, where the skin faces the scanner.
    grain_mm : float
        The size of the noise's blotches: at a distance h it correlates by exp(-(h / 2 grain)²).
    blur_mm : float
        Standard deviation of the blur that has taken the finest detail.
    slant_gain : float
        The noise grows as the cosine of the skin's angle to the scanner, to minus this power.
    direction : tuple
        Towards the scanner, in the model's frame.
    """

    noise_mm: float
    grain_mm: float
    blur_mm: float
    slant_gain: float
    direction: tuple[float, ...]

    @staticmethod
    def slant_of(normals: np.ndarray, direction: object) -> np.ndarray:
        """Return minus the log cosine of the angle to the scanner, for normals (N, 3)."""
        return -np.log(np.maximum(normals @ np.asarray(direction, normals.dtype), 0.3))

    def noise_at(self, normals: np.ndarray) -> np.ndarray:
        """Return the noise in millimetres on skin with these normals (N, 3)."""
        return self.noise_mm * np.exp(self.slant_gain * self.slant_of(normals, self.direction))


@dataclass(frozen=True)
class FoundFace:
    """One of a scan's faces. `Corrections(nose_tip=face.nose_tip)` picks it.

    `nose_tip` is in the file's coordinates, and `behind_mm` is how much further from the scanner
    it is than the nearest face.
    """

    nose_tip: tuple[float, float, float]
    behind_mm: float
    in_use: bool


@dataclass(frozen=True, eq=False)
class FaceFit:
    """The face model fitted to one scan. Shapes are in the model's frame, at about average size.

    Attributes
    ----------
    transform : ndarray of shape (4, 4)
        From the file's coordinates to the model's frame, the face's size included.
    coefficients : ndarray of shape (K,)
        Identity, then expression, in standard deviations.
    shape_mm : ndarray of shape (V, 3)
        The fitted face at each vertex of the model.
    offsets_mm : ndarray of shape (V,)
        How far outside that face the scan lies; NaN where nothing was measured.
    identity_covariance : ndarray of shape (I, I)
        What the scan leaves unknown about the identity coefficients.
    sensor : Sensor
        What the offsets show of the scanner.
    """

    transform: np.ndarray
    coefficients: np.ndarray
    shape_mm: np.ndarray
    offsets_mm: np.ndarray
    identity_covariance: np.ndarray
    sensor: Sensor


@dataclass(frozen=True, eq=False)
class Registration:
    """Where the face is.

    Attributes
    ----------
    transform : ndarray of shape (4, 4)
        From the file's coordinates to the registered frame, any scale included.
    units : str or None
        "mm", "cm" or "m"; None when the scale had to be fitted.
    landmarks : dict
        Always "nose_tip"; the rest of `LANDMARK_NAMES` when there is a `fit`.
    points_mm, spikes_mm : ndarray of shape (N, 3)
        The scan around the face, evenly resampled, and the outlier points taken out of it; both in
        the registered frame.
    spare_mm : ndarray of shape (N, 3)
        Further points, which the paper's registration would need.
    spacing_mm : float
        Distance between neighbours in `points_mm`.
    fit, confidence
        `fit` is None when the paper's registration ran on a scan where the model found no face.
    faces : tuple of FoundFace
        Every face in the scan, nearest first.
    """

    transform: np.ndarray
    units: str | None
    landmarks: dict[str, Landmark]
    points_mm: np.ndarray
    spikes_mm: np.ndarray
    spare_mm: np.ndarray
    spacing_mm: float
    fit: FaceFit | None
    confidence: Confidence
    faces: tuple[FoundFace, ...] = ()

    def __repr__(self) -> str:
        angles = ", ".join(f"{angle:.1f}°" for angle in self.angles_deg)
        return f"<Registration: turned by {angles}, confidence {self.confidence.score:.2f}>"

    @property
    def nose_tip(self) -> np.ndarray:
        return self.landmarks["nose_tip"].position

    @property
    def fitted_tip(self) -> np.ndarray:
        """Where the face model puts the nose tip, whichever tip is in force."""
        return np.array(next(face.nose_tip for face in self.faces if face.in_use))

    @property
    def mm_per_unit(self) -> float:
        return scale_of(self.transform)

    @property
    def angles_deg(self) -> tuple[float, float, float]:
        """The xz, yz and xy corrections in force, comparable with those that the sweeps pick."""
        return angles_of(rotation_in(self.transform))

    def from_model(self, points_mm: np.ndarray) -> np.ndarray:
        """Take points from the frame of `fit` to the registered frame."""
        assert self.fit is not None
        return apply(self.transform @ np.linalg.inv(self.fit.transform), points_mm)
