"""Kernel Fisher Analysis (KFA): linear discriminant analysis in a kernel's feature space."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faceviewer.core.settings import Settings

REGULARISATION = 0.2  # of the centred kernel's mean diagonal


@dataclass(frozen=True, eq=False)
class Kernel:
    """The kernel between any vectors and the training samples, kept as `mean` + `deviations`.

    `kind` is "fractional", ``sign(x·y) |x·y|**exponent``; "gaussian"; or "linear". Products are
    formed about the mean, so that single precision is enough.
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
            squares = np.einsum("ij,ij->i", vectors, vectors)[:, None] + self._squares
            return np.exp(-(squares - 2 * products) / (8 * self._squares.mean() + 1e-9))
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
    """Find the kernel discriminants, which maximise between-class over within-class scatter.

    The regularised discriminants lie in the span of a kernel ridge regression onto the classes, so
    one solve and a C × C eigenproblem replace the usual N × N one.

    Parameters
    ----------
    samples, classes : ndarray of shapes (N, D) and (N,)
        The classes are numbered from 0 to C - 1.

    Returns
    -------
    FisherSpace
        Of C - 1 dimensions, whitened within classes, under the `settings`' kernel.
    """
    mean = samples.mean(axis=0, dtype=float)
    kernel = Kernel(settings.kernel, settings.kernel_exponent, mean, (samples - mean).astype("f4"))
    gram = kernel(samples)
    means = gram.mean(axis=0)
    gram += means.mean() - means - means[:, None]
    indicators = np.eye(classes.max() + 1)[classes] / np.sqrt(np.bincount(classes))
    indicators -= indicators.mean(axis=0)
    ridge = REGULARISATION * np.abs(np.diag(gram)).mean() + 1e-12
    solved = np.linalg.solve(gram + ridge * np.eye(len(gram)), indicators)
    between = indicators.T @ indicators - ridge * indicators.T @ solved
    eigenvalues, eigenvectors = np.linalg.eigh(between)
    kept = np.argsort(np.abs(eigenvalues))[1:]
    # The fractional kernel is not quite positive, so a few values stray out of range.
    eigenvalues = np.clip(eigenvalues[kept], 1e-3, 1 - 1e-3)
    axes = solved @ eigenvectors[:, kept] / np.sqrt(eigenvalues * (1 - eigenvalues))
    return FisherSpace(kernel, axes.astype(np.float32), means)
