"""Learn identity and expression variation from faces that share the model's grid."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from faceviewer.core.geometry import apply, superimpose
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import FINE_GRID, GRID
from faceviewer.registration.result import LANDMARK_NAMES

IDENTITY_COMPONENTS = 110
EXPRESSION_COMPONENTS = 60
TANGENTIAL_WEIGHT = 0.25  # a scan hardly shows sliding along the skin, so it earns few components
SENSOR_NOISE_MM = 0.15
NEUTRAL = "neutral"

_FINE = len(FINE_GRID.directions)
_VERTICES = FINE_GRID.every(2)
_KEPT = np.concatenate([_VERTICES, _FINE + np.arange(len(LANDMARK_NAMES))])
_SWAPPED = {"left": "right", "right": "left"}
_TWIN_NAMES = ["_".join(_SWAPPED.get(w, w) for w in name.split("_")) for name in LANDMARK_NAMES]
_LANDMARK_TWINS = np.array([LANDMARK_NAMES.index(name) for name in _TWIN_NAMES])


def learn_model(
    shapes: np.ndarray, subjects: Sequence[str], expressions: Sequence[str], template: np.ndarray
) -> FaceModel:
    """Build a morphable model by Procrustes alignment and two PCAs, with mirror images added.

    Identity is the PCA of each subject's reference scan, neutral if there is one. Expression is
    that of the other scans' differences from their reference.

    Parameters
    ----------
    shapes : ndarray of shape (S, F + 10, 3)
        From `register_template`, with a label for each in `subjects` and `expressions`.
    template : ndarray of shape (F, 3)
        Sets the frame.
    """
    labels = np.array(expressions)
    reference: dict[str, int] = {}
    for scan in np.argsort(labels != NEUTRAL, kind="stable"):
        reference.setdefault(subjects[scan], int(scan))
    others = np.array(sorted(set(range(len(shapes))) - set(reference.values())))
    partners = [reference[subjects[scan]] for scan in others]

    # Heads are aligned on the parts that expressions leave alone, found by a first, even pass.
    rigidity = np.ones(len(_VERTICES))
    for _ in range(3):
        aligned = {scan: _align(shapes[scan], template, rigidity) for scan in reference.values()}
        changes = np.array(
            [
                (_align(shapes[scan], aligned[partner], rigidity) - aligned[partner])[_KEPT]
                for scan, partner in zip(others, partners, strict=True)
            ]
        )
        rigidity = 1 / (0.3 + (changes[:, : len(_VERTICES)] ** 2).sum(axis=2).mean(axis=0))

    people = np.array(list(aligned.values()))
    mean = people.mean(axis=0)
    mean = (mean + _mirror(mean, FINE_GRID.mirrored)) / 2
    normals = GRID.normals(mean[_VERTICES])
    identity, _, identity_mm2 = _pca((people - mean)[:, _KEPT], normals, IDENTITY_COMPONENTS)
    expression, scores, expression_mm2 = _pca(changes, normals, EXPRESSION_COMPONENTS)

    labels = labels[others]
    neutral = scores[labels == NEUTRAL] if (labels == NEUTRAL).sum() > 1 else scores
    covariance = neutral.T @ neutral / len(neutral)
    basis = np.concatenate([identity, expression], axis=2).astype(np.float32)
    mean -= mean[_FINE]
    return FaceModel(
        fine_mean_mm=mean[:_FINE],
        basis_mm=basis[: len(_VERTICES)],
        landmark_mean_mm=mean[_FINE:],
        landmark_basis_mm=basis[len(_VERTICES) :],
        noise_mm=np.sqrt(identity_mm2 + expression_mm2 + SENSOR_NOISE_MM**2),
        neutral_covariance=0.7 * covariance + 0.3 * np.diag(np.diag(covariance) + 1e-4),
        expressions={str(name): scores[labels == name].mean(axis=0) for name in np.unique(labels)},
        matching={},
    )


def _align(shape: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return apply(superimpose(shape[_VERTICES], target[_VERTICES], weights).astype("f4"), shape)


def _mirror(shapes: np.ndarray, twins: np.ndarray) -> np.ndarray:
    order = np.concatenate([twins, len(twins) + _LANDMARK_TWINS])
    return shapes[..., order, :] * np.array([-1, 1, 1], np.float32)


def _pca(
    samples: np.ndarray, normals: np.ndarray, max_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return principal components (N, 3, K), scores (S, K), and the variance left per vertex."""
    both = np.concatenate([samples, _mirror(samples, GRID.mirrored)])
    surface = both[:, : len(normals)]
    along_normals = np.einsum("svi,vi->sv", surface, normals)
    weighted = np.hstack([along_normals, TANGENTIAL_WEIGHT * surface.reshape(len(both), -1)])
    count = min(max_count, len(samples))
    last = len(both) - 1
    vectors = eigh(weighted @ weighted.T, subset_by_index=(last - count + 1, last))[1][:, ::-1]
    basis = np.tensordot(both, vectors, (0, 0)) / np.sqrt(len(both))
    residuals = along_normals - vectors @ (vectors.T @ along_normals)
    return basis, vectors[: len(samples)] * np.sqrt(len(both)), (residuals**2).mean(axis=0)
