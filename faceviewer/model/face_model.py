"""The fitted face model and its file."""

from __future__ import annotations

import hashlib
import io
import zipfile
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from faceviewer.core.errors import FaceviewerError
from faceviewer.core.folders import RESOURCES
from faceviewer.model.grid import FINE_GRID, GRID

BUILT_IN = RESOURCES / "face_model.npz"
FORMAT_VERSION = 1
HAIRLINE_MM, SIDEBURN_MM = 47.0, 72.0  # hair may begin this far above, or behind, the nose tip
LOWER_LIP_MM = -44.0
# Each field's name and type in the file. Users keep these files, so the stored names never change.
STORED_ARRAYS = {
    "fine_mean_mm": ("fine_mean_mm", "f4"),
    "basis_mm": ("basis_mm", "f2"),
    "landmark_mean_mm": ("landmark_mean_mm", "f4"),
    "landmark_basis_mm": ("landmark_basis_mm", "f4"),
    "noise_mm": ("noise_mm", "f4"),
    "neutral_covariance": ("calm_covariance", "f4"),
}


@dataclass(frozen=True, eq=False)
class FaceModel:
    """A linear 3-D morphable model of identity and expression, in the registered frame.

    A face is `mean_mm + basis_mm @ coefficients`. The first `identities` coefficients tell people
    apart; the rest are expression and day-to-day change. Each has a standard deviation of one.

    Attributes
    ----------
    fine_mean_mm : ndarray of shape (F, 3)
        The average face on `FINE_GRID`.
    basis_mm : ndarray of shape (V, 3, K)
        On `GRID`.
    landmark_mean_mm, landmark_basis_mm : ndarray of shapes (10, 3) and (10, 3, K)
        The same model for the points of `LANDMARK_NAMES`.
    noise_mm : ndarray of shape (V,)
        What the model leaves unexplained at each vertex.
    neutral_covariance : ndarray of shape (K - identities, K - identities)
        Of the expression coefficients on a neutral face.
    expressions : dict
        Name to typical expression coefficients.
    matching : dict
        Weights and thresholds of the matchers, as arrays.
    """

    fine_mean_mm: np.ndarray
    basis_mm: np.ndarray
    landmark_mean_mm: np.ndarray
    landmark_basis_mm: np.ndarray
    noise_mm: np.ndarray
    neutral_covariance: np.ndarray
    expressions: dict[str, np.ndarray]
    matching: dict[str, np.ndarray]

    @cached_property
    def mean_mm(self) -> np.ndarray:
        return self.fine_mean_mm[FINE_GRID.every(2)]

    @property
    def size(self) -> int:
        return self.basis_mm.shape[2]

    @property
    def identities(self) -> int:
        return self.size - len(self.neutral_covariance)

    @cached_property
    def fingerprint(self) -> str:
        """Names the shape model; the matchers' weights are left out."""
        return fingerprint_of(self.fine_mean_mm, self.landmark_basis_mm, self.noise_mm)

    @cached_property
    def size_mode(self) -> np.ndarray:
        """The coefficients (K,) that double the average face's size, by ridge regression."""
        basis = self.basis_mm[::4, :, : self.identities]
        basis = (basis - basis.mean(axis=0)).reshape(-1, self.identities)
        mean = self.mean_mm[::4] - self.mean_mm[::4].mean(axis=0)
        gram = basis.T @ basis + 4 * np.eye(self.identities)
        return np.pad(np.linalg.solve(gram, mean.ravel() @ basis), (0, self.size - self.identities))

    @cached_property
    def occlusion_prior(self) -> np.ndarray:
        """For each vertex (V,), from 0 on bare skin to 1 where hair or clothes may be."""
        _, y, z = self.mean_mm.T
        under_chin = (y < LOWER_LIP_MM) * (-GRID.normals(self.mean_mm)[:, 1] - 0.6) / 0.2
        beyond = [(y - HAIRLINE_MM) / 12, (-z - SIDEBURN_MM) / 15, under_chin]
        return np.max(beyond, axis=0).clip(0, 1)

    def shape(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the face (V, 3) that `coefficients` (K,) describe."""
        moves = self.basis_mm.reshape(-1, self.size) @ coefficients.astype(np.float32)
        return self.mean_mm + moves.reshape(-1, 3)

    def landmarks(self, coefficients: np.ndarray) -> np.ndarray:
        return self.landmark_mean_mm + self.landmark_basis_mm @ coefficients

    def neutralise(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the coefficients of the same person with no expression."""
        return np.where(np.arange(self.size) < self.identities, coefficients, 0)

    def relative_size(self, coefficients: np.ndarray) -> float:
        """Return the size of this person's face, the average face being one."""
        weights = np.append(1, coefficients[: self.identities])
        return float(np.sqrt(weights @ self._scatter @ weights / self._scatter[0, 0]))

    @cached_property
    def _scatter(self) -> np.ndarray:
        """The inner products of the average face and the identity modes, each about its centre."""
        shapes = np.dstack([self.mean_mm, self.basis_mm[..., : self.identities]])
        shapes = (shapes - shapes.mean(axis=0)).reshape(-1, shapes.shape[2])
        return (shapes.T @ shapes).astype(float)

    def to_bytes(self) -> bytes:
        arrays: dict[str, np.ndarray] = {"format_version": np.array(FORMAT_VERSION)}
        for field, (stored, dtype) in STORED_ARRAYS.items():
            arrays[stored] = getattr(self, field).astype(dtype)
        for group, members in (("expressions", self.expressions), ("matching", self.matching)):
            arrays |= {f"{group}/{name}": array for name, array in members.items()}
        stream = io.BytesIO()
        np.savez(stream, **arrays)  # type: ignore[arg-type]
        return stream.getvalue()


def fingerprint_of(*parts: np.ndarray | str) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part.tobytes())
    return digest.hexdigest()[:16]


def load_model(path: Path | None = None) -> FaceModel:
    """Read a model made by `faceviewer fit-model`, or the built-in one."""
    path = path or BUILT_IN
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise FaceviewerError(
            f"{path} cannot be read as a face model ({error}). Make one with `faceviewer "
            "fit-model`, or clear the `model` setting."
        ) from error


@lru_cache(maxsize=2)
def _read(path: Path, _modified_ns: int) -> FaceModel:
    with np.load(path, allow_pickle=False) as file:
        if file["format_version"] != FORMAT_VERSION:
            raise ValueError(f"its format is version {file['format_version']}")
        groups: dict[str, dict[str, np.ndarray]] = {"expressions": {}, "matching": {}}
        for key in file:
            group, _, name = key.partition("/")
            if name:
                groups[group][name] = file[key]
        arrays = {field: file[stored].astype("f4") for field, (stored, _) in STORED_ARRAYS.items()}
    return FaceModel(**arrays, expressions=groups["expressions"], matching=groups["matching"])
