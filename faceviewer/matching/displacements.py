"""What `fused` compares: normal displacements from the mean face, and their covariances."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from faceviewer.analysis.face import Face
from faceviewer.core.folders import RESOURCES
from faceviewer.model.face_model import FaceModel, fingerprint_of
from faceviewer.model.grid import GRID
from faceviewer.registration.result import LANDMARK_NAMES

VERTICES = GRID.every(2)
MIRRORED = np.searchsorted(VERTICES, GRID.mirrored[VERTICES])
OFFSET_BLUR_CELLS = 0.85  # so that the vertices in between count too
# On a nearly neutral face, the fitted expression is partly the person's own shape, so some is kept.
KEPT_EXPRESSION, MAX_NEUTRAL_MM = 0.7, 1.5
VARIATION_FILE = RESOURCES / "variation.npz"

# The terms of the within-person covariance, set for the least error in telling people apart on
# real frames and simulated cameras. Halving or doubling any one changes that error little.
POSE_MM, AFFINE_STRAIN = 5.0, 0.004
SESSION_FIELDS_MM = ((0.3, 50), (0.12, 14))  # standard deviation and length scale of each
WHITE_MM, MODEL_NOISE_SHARE = 0.2, 0.2
NEUTRAL_SHARE, ANY_EXPRESSION_SHARE = 0.6, 0.1
HAIR_MM, HAIR_LENGTH_MM = 3.0, 10
MOVED_SHARE, MOVED_LENGTH_MM, NEUTRAL_MM = 0.2, 12, 0.5
EYE_MM, EYE_LENGTH_MM, EYE_RADII_MM = 0.7, 4, (14, 7)
JAW_MM, JAW_LENGTH_MM = 2.5, 25
# The fit takes long-range noise for shape, so the offsets show less noise than there is.
NOISE_GAIN, USUAL_GRAIN_MM = 1.3, 1.5
# Of the scans that `Variation` was learned from:
CAMERA_NOISE_MM, CAMERA_BLUR_MM, TURNED_SINE = 0.72, 2.0, 0.6


class DisplacementBasis:
    """The mean face at C `VERTICES`, and how the model and the pose move it along its normals.

    Attributes
    ----------
    points_mm, normals : ndarray of shape (C, 3)
    identity_mm, expression_mm : ndarray of shapes (C, I) and (C, E)
        The model's modes.
    affine, similarity : ndarray of shapes (C, 9) and (C, 7)
        Jacobians by a linear map, and by rotation, translation and scale (each of about 1 mm).
    """

    def __init__(self, model: FaceModel) -> None:
        self.model = model
        self.points_mm = model.mean_mm[VERTICES]
        self.normals = GRID.normals(model.mean_mm, VERTICES)
        modes = np.einsum("vi,vik->vk", self.normals, model.basis_mm[VERTICES])
        self.identity_mm, self.expression_mm = np.split(modes, [model.identities], axis=1)
        centred = self.points_mm - self.points_mm.mean(axis=0)
        self.affine = (self.normals[:, :, None] * centred[:, None]).reshape(-1, 9)
        rotations, scaling = np.cross(centred, self.normals), (centred * self.normals).sum(axis=1)
        self.similarity = np.column_stack([rotations / 50, self.normals, scaling / 50])

    def displacements(self, face: Face) -> np.ndarray:
        """Return the face's (C,) displacements in mm, without expression; NaN where unseen."""
        identity, expression = np.split(face.coefficients, [self.model.identities])
        seen = np.isfinite(face.offsets_mm)
        offsets = GRID.blur_known(face.offsets_mm, OFFSET_BLUR_CELLS)
        kept = KEPT_EXPRESSION * np.clip(MAX_NEUTRAL_MM - self.expression_rms_mm(face), 0, 1)
        fitted = self.identity_mm @ identity + kept * self.expression_mm @ expression
        return np.where(seen[VERTICES], fitted + offsets[VERTICES, 0], np.nan)

    def expression_rms_mm(self, face: Face) -> float:
        """Return the root mean square displacement that the fitted expression makes."""
        displacements = self.expression_mm @ face.coefficients[self.model.identities :]
        return float(np.sqrt(np.mean(displacements**2)))

    def kernel(self, length_mm: float) -> np.ndarray:
        """Return the squared-exponential kernel (C, C): ``exp(-d**2 / (2 * length_mm**2))``."""
        # The floor keeps clear of denormal numbers, which make products many times slower.
        return np.exp(np.maximum(self._distances_mm2 / np.float32(-2 * length_mm**2), -16))

    @cached_property
    def _distances_mm2(self) -> np.ndarray:
        return np.sum([(axis[:, None] - axis) ** 2 for axis in self.points_mm.T], axis=0)


@lru_cache(maxsize=2)
def displacement_basis(model: FaceModel) -> DisplacementBasis:
    return DisplacementBasis(model)


@dataclass(frozen=True, eq=False)
class Variation:
    """Learned covariance factors (C, rank), in mm. The fields' names are the file's keys.

    Attributes
    ----------
    identity
        The between-person subspace. The rest are within one person.
    sitting, movement
        Variation between sessions, and what the fit leaves of an expression.
    camera, turned
        What a depth camera adds, and what it adds to a head turned to its right.
    glasses, beard
        Nuisance subspaces. The first column is the mean effect, by which each is detected.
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
    with np.load(VARIATION_FILE, allow_pickle=False) as file:
        return Variation(**{name: file[name].astype("f4") for name in file})


class WithinPersonCovariance:
    """The covariance of one scan's displacements about its person's true ones.

    It is a sum of fixed terms, low-rank or Gaussian-process, each weighted by the scan's sensor
    noise, expression or yaw.
    """

    def __init__(self, basis: DisplacementBasis, variation: Variation) -> None:
        self._basis, self._kernel = basis, cache(basis.kernel)
        model, expression = basis.model, basis.expression_mm
        self._constant = base_covariance(basis) + _gram(variation.sitting) + _eye_covariance(basis)
        self._camera = _gram(variation.camera) + _gram(AFFINE_STRAIN * basis.affine)
        self._movement = _gram(variation.movement) + ANY_EXPRESSION_SHARE * _gram(expression)
        self._turned = _gram(variation.turned), _gram(variation.turned[MIRRORED])
        self._expression_basis_mm = model.basis_mm[VERTICES, :, model.identities :]
        jaw_mm = JAW_MM * np.clip((-basis.points_mm[:, 1] - 15) / 25, 0, 1)
        self._jaw = np.outer(jaw_mm, jaw_mm) * basis.kernel(JAW_LENGTH_MM)
        x, y, _ = model.mean_mm.T
        mouth = (np.abs(x) < 20) & (np.abs(y + 47) < 19)
        self._mouth_halves = mouth & (x > 0), mouth & (x < 0)

    def of(self, face: Face) -> np.ndarray:
        """Return the covariance (C, C), in square millimetres. Glasses and beards are left out."""
        sensor, yaw = face.sensor, face.sensor.direction[0] / TURNED_SINE
        blurred = min(sensor.blur_mm / CAMERA_BLUR_MM, 1) ** 4 / 2  # as a smoothed mesh is, too
        camera = max((sensor.noise_mm / CAMERA_NOISE_MM) ** 3, blurred)
        noise_mm2 = (NOISE_GAIN * sensor.noise_mm) ** 2 * sensor.grain_mm / USUAL_GRAIN_MM
        noise = self._kernel(2**0.5 * float(np.hypot(sensor.grain_mm, USUAL_GRAIN_MM)))
        open_mouth = self._open_mouth(face)
        excess_mm = max(self._basis.expression_rms_mm(face) - NEUTRAL_MM, 0)

        expression = face.coefficients[self._basis.model.identities :].astype(np.float32)
        moved_mm = MOVED_SHARE * np.linalg.norm(self._expression_basis_mm @ expression, axis=1)
        total = np.outer(moved_mm, moved_mm) * self._kernel(MOVED_LENGTH_MM) + self._constant
        for share, part in (
            (noise_mm2, noise),
            (camera, self._camera),
            (yaw**2 * min(2 * camera, 1), self._turned[yaw < 0]),
            (0.05 + excess_mm**2 / 1.2 + open_mouth**2, self._movement),
            (open_mouth**2, self._jaw),
        ):
            if share > 0.01:
                total += np.float32(share) * part
        return total

    def _open_mouth(self, face: Face) -> float:
        """Return 0 to 1 for a mouth that the fit could not follow; the chin is then in doubt."""
        unexplained = ~(np.abs(face.offsets_mm) < 2)
        share = min(unexplained[half].mean() for half in self._mouth_halves)
        return float(np.clip((share - 0.05) / 0.15, 0, 1))


def base_covariance(basis: DisplacementBasis) -> np.ndarray:
    """Return the terms (C, C) that every scan has: pose, slight expression, hair and noise."""
    model, expression = basis.model, basis.expression_mm
    hair_mm = HAIR_MM * model.occlusion_prior[VERTICES]
    total = _gram(POSE_MM * basis.similarity)
    total += NEUTRAL_SHARE * expression @ model.neutral_covariance @ expression.T
    total += sum(size**2 * basis.kernel(length) for size, length in SESSION_FIELDS_MM)
    total += np.outer(hair_mm, hair_mm) * basis.kernel(HAIR_LENGTH_MM)
    return total + np.diag(WHITE_MM**2 + (MODEL_NOISE_SHARE * model.noise_mm[VERTICES]) ** 2)


def _eye_covariance(basis: DisplacementBasis) -> np.ndarray:
    """Lids move, eyes reflect badly, and a modelled head has surfaces behind its lids."""
    corners = [LANDMARK_NAMES.index(name) for name in ("eye_outer_left", "eye_inner_left")]
    centre_mm = basis.model.landmark_mean_mm[corners, :2].mean(axis=0)
    x, y, _ = basis.points_mm.T
    offsets = (np.column_stack([np.abs(x), y]) - centre_mm) / EYE_RADII_MM
    sizes_mm = (EYE_MM * np.exp(-0.5 * (offsets**2).sum(axis=1))).astype(np.float32)
    return np.outer(sizes_mm, sizes_mm) * basis.kernel(EYE_LENGTH_MM)


def _gram(factor: np.ndarray) -> np.ndarray:
    return factor @ factor.T
