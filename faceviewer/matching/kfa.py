"""Kernel Fisher Analysis."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.settings import Settings

REGULARISATION = 0.2  # of the centred kernel's mean diagonal


@dataclass(frozen=True, eq=False)
class Kernel:
    """The kernel between any vectors and the training samples, kept as `mean` + `deviations`.

    `kind` is "fractional", "gaussian" or "linear". Products are formed about the mean, so that
    single precision is enough.
    """

    kind: str
    exponent: float
    mean: np.ndarray
    deviations: np.ndarray

    @cached_property
    def _along_mean(self) -> np.ndarray:
        return self.deviations @ self.mean

    @cached_property
    def _squares(self) -> np.ndarray:
        return np.einsum("ij,ij->i", self.deviations, self.deviations)

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        vectors = (vectors - self.mean).astype(np.float32)
        products = (vectors @ self.deviations.T).astype(float)
        if self.kind == "fractional":
            products += (vectors @ self.mean + self.mean @ self.mean)[:, None] + self._along_mean
            return np.sign(products) * np.abs(products) ** self.exponent
        if self.kind == "gaussian":
            apart = np.einsum("ij,ij->i", vectors, vectors)[:, None] + self._squares - 2 * products
            return np.exp(-apart / (8 * self._squares.mean() + 1e-9))
        return products


@dataclass(frozen=True, eq=False)
class FisherSpace:
    kernel: Kernel
    axes: np.ndarray
    origin: np.ndarray

    def project(self, vectors: np.ndarray) -> np.ndarray:
        """Take vectors (N, D) to descriptors (N, classes - 1)."""
        similarities = self.kernel(vectors) - self.origin
        similarities -= similarities.mean(axis=1, keepdims=True)
        return similarities.astype(np.float32) @ self.axes


def fit_fisher_space(samples: np.ndarray, classes: np.ndarray, settings: Settings) -> FisherSpace:
    """Find the directions that best part the `classes` (0 to C - 1) of samples (N, D).

    The regularised discriminants lie in the span of a kernel ridge regression onto the classes, so
    one solve and a C × C eigenproblem replace the usual N × N one.
    """
    mean = samples.mean(axis=0, dtype=float)
    kernel = Kernel(settings.kernel, settings.kernel_exponent, mean, (samples - mean).astype("f4"))
    gram = kernel(samples)
    means = gram.mean(axis=0)
    gram += means.mean() - means - means[:, None]
    members = np.eye(classes.max() + 1)[classes] / np.sqrt(np.bincount(classes))
    members -= members.mean(axis=0)
    ridge = REGULARISATION * np.abs(np.diag(gram)).mean() + 1e-12
    solved = np.linalg.solve(gram + ridge * np.eye(len(gram)), members)
    separation, directions = np.linalg.eigh(members.T @ members - ridge * members.T @ solved)
    kept = np.argsort(np.abs(separation))[1:]
    # The fractional kernel is not quite positive, so a few values stray out of range.
    separation = np.clip(separation[kept], 1e-3, 1 - 1e-3)
    axes = solved @ directions[:, kept] / np.sqrt(separation * (1 - separation))
    return FisherSpace(kernel, axes.astype(np.float32), means)
