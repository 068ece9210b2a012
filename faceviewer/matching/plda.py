"""Probabilistic linear discriminant analysis (PLDA), with each scan's own uncertainty.

A scan's displacements are ``x = U z + e``. The latent identity ``z`` (D,) is Gaussian about the
mean of the gallery's people, and ``e`` has the scan's own covariance ``W``. The likelihood ratio is
``p(probe | the enrolled person) / p(probe | another person like those in the gallery)``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

# `U` is wide, so that it reaches anyone; populations vary by 0.1 to 0.4 of it. To take one as
# narrow is the cautious side.
IDENTITY_VARIANCE = 0.12
PRIOR_PEOPLE = 0.6  # the average face counts as this many people towards the gallery's mean
DEGREES_OF_FREEDOM = 6.0  # of Student's t, since a scan's errors may be larger than estimated
# The impostor density is a scale mixture, since a stranger may be more or less usual than most.
SCALES = np.array([0.25, 0.5, 1, 2, 4], np.float32)
MAX_MODES, MODE_PRIOR_PEOPLE = 30, 25
# The errors are not quite as the model says. This line, by logistic regression, makes up for it.
CALIBRATION_SLOPE, CALIBRATION_OFFSET = 0.8, 0.8
SCORED_TOGETHER = 512  # so that the work stays in the processor's cache


@dataclass(frozen=True, eq=False)
class IdentityEstimate:
    """One scan's estimate of `z`: `values` (D,) along `axes` (D, D), with error `variances`."""

    axes: np.ndarray
    values: np.ndarray
    variances: np.ndarray

    @classmethod
    def from_normal_equations(cls, information: np.ndarray, projection: np.ndarray) -> Self:
        """Solve by generalised least squares, from ``U' W⁻¹ U`` (D, D) and ``U' W⁻¹ x`` (D,)."""
        precisions, axes = np.linalg.eigh(information)
        variances = 1 / np.maximum(precisions, 1e-3)
        return cls(axes, variances * (projection @ axes), variances)

    @property
    def weights(self) -> np.ndarray:
        """The precision with which each value tells the mean of the population."""
        return 1 / (IDENTITY_VARIANCE + self.variances)

    def gain_matrix(self) -> np.ndarray:
        """Return the Kalman gain (D, D), ``K = A diag(gain) A'``, where ``A`` is the axes."""
        axes = self.axes.astype(np.float32)
        return (axes * (IDENTITY_VARIANCE * self.weights)) @ axes.T

    def expanded(self) -> IdentityEstimate:
        return self

    def posterior(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean (D,) of ``z - mean``, and the share (D,) left of its variance."""
        axes, gain = self.axes.astype(np.float32), IDENTITY_VARIANCE * self.weights
        return axes @ (gain * (self.values - mean @ axes)), axes**2 @ (1 - gain)


@dataclass(frozen=True, eq=False)
class CompactEstimate:
    """An estimate in under a third of the bytes, by its Kalman gain ``K``.

    The posterior mean is ``K A values - K mean``. The first term is kept exactly, so rounding `K`
    only touches the population's mean, which is small.

    Attributes
    ----------
    gains : ndarray of int8, of shape (D (D + 1) / 2,)
        The lower triangle of `K`, with a zero diagonal, in units of ``outer(roots, roots)``.
    moments : ndarray of shape (3, D)
        The roots, the diagonal of `K`, and ``K A values``.
    """

    gains: np.ndarray
    moments: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, estimate: IdentityEstimate) -> Self:
        matrix = estimate.gain_matrix()
        shrunk = estimate.posterior(np.zeros(len(matrix), np.float32))[0]
        diagonal = matrix.diagonal().copy()
        np.fill_diagonal(matrix, 0)
        roots = np.sqrt(np.abs(matrix).max(axis=0) / 127 + 1e-12)
        gains = np.rint(matrix / np.outer(roots, roots))[_lower(len(matrix))]
        moments = np.array([roots, diagonal, shrunk], np.float32)
        return cls(gains.astype(np.int8), moments, estimate.variances)

    def gain_matrix(self) -> np.ndarray:
        roots, diagonal, _ = self.moments
        triangle = self._triangle()
        return (triangle + triangle.T) * np.outer(roots, roots) + np.diag(diagonal)

    def expanded(self) -> IdentityEstimate:
        axes, shrunk = np.linalg.eigh(self.gain_matrix())[1], self.moments[2]
        variances = np.sort(self.variances)[::-1]  # as the gains rise
        values = shrunk @ axes * (1 + variances / IDENTITY_VARIANCE)
        return IdentityEstimate(axes, values, variances)

    def posterior(self, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        roots, diagonal, shrunk = self.moments
        triangle, scaled = self._triangle(), roots * mean
        product = roots * (triangle @ scaled + scaled @ triangle) + diagonal * mean
        return shrunk - product, 1 - diagonal

    def _triangle(self) -> np.ndarray:
        lower = _lower(len(self.variances))
        triangle = np.zeros(lower.shape, np.int8)
        triangle[lower] = self.gains
        return triangle.astype(np.float32)


Estimate = IdentityEstimate | CompactEstimate


@cache
def _lower(size: int) -> np.ndarray:
    return np.tri(size, dtype=bool)


class Population:
    """The prior on `z`, adapted to some people with one estimate each.

    Attributes
    ----------
    mean, variances : ndarray of shape (D,)
        The posterior of the mean identity.
    modes : ndarray of shape (K, D)
        Their principal components, as a covariance factor. A stranger probably varies along them
        too, so to share one of them with someone proves little.
    """

    def __init__(self, people: Sequence[Estimate], size: int) -> None:
        precision = np.eye(size) * PRIOR_PEOPLE / IDENTITY_VARIANCE
        weighted_sum = np.zeros(size)
        for person in people:
            precision += person.gain_matrix() / IDENTITY_VARIANCE
            weighted_sum += person.posterior(np.zeros(size, np.float32))[0] / IDENTITY_VARIANCE
        covariance = np.linalg.inv(precision)
        self.mean = (covariance @ weighted_sum).astype(np.float32)
        self.variances = np.diag(covariance).astype(np.float32)
        _, singular_values, modes = np.linalg.svd(self.posteriors(people)[0], full_matrices=False)
        modes = (singular_values[:, None] * modes)[:MAX_MODES]
        self.modes = modes / (len(people) + MODE_PRIOR_PEOPLE) ** 0.5

    def posteriors(self, scans: Sequence[Estimate]) -> tuple[np.ndarray, np.ndarray]:
        """Return the posterior means (G, D) of ``z - mean``, and their variances (G, D)."""
        means, variances = np.empty((2, len(scans), len(self.mean)), np.float32)
        for row, scan in enumerate(scans):
            means[row], shrinkage = scan.posterior(self.mean)
            variances[row] = shrinkage * (IDENTITY_VARIANCE + shrinkage * self.variances)
        return means, variances


class PldaScorer:
    """The posteriors of G enrolled scans, ready to score a probe."""

    def __init__(self, scans: Sequence[Estimate], population: Population) -> None:
        self._population = population
        self._means, self._variances = population.posteriors(scans)

    def add(self, scan: Estimate) -> None:
        mean, variances = self._population.posteriors([scan])
        self._means = np.concatenate([self._means, mean])
        self._variances = np.concatenate([self._variances, variances])

    def log_ratios(self, probe: Estimate) -> np.ndarray:
        """Return the calibrated log-likelihood ratio (natural) against each scan, of shape (G,).

        Both densities are Student's t in the probe's eigenbasis. The genuine one is diagonal. The
        impostor one adds the population's modes, and is inverted by the Woodbury identity.
        """
        probe = probe.expanded()
        axes, size = probe.axes.astype(np.float32), len(probe.values)
        values, shares = probe.values - self._population.mean @ axes, axes**2
        squares, log_determinants = np.empty((2, len(self._means)))
        ones = np.ones(size, np.float32)  # a product sums rows four times as fast as `sum`
        for start in range(0, len(squares), SCORED_TOGETHER):
            some = slice(start, start + SCORED_TOGETHER)
            variances = self._variances[some] @ shares + probe.variances
            squares[some] = ((values - self._means[some] @ axes) ** 2 / variances) @ ones
            log_determinants[some] = np.log(variances) @ ones
        genuine = _log_student(squares, log_determinants, size)

        between = SCALES[:, None] * (IDENTITY_VARIANCE + self._population.variances @ shares)
        variances, modes = between + probe.variances, self._population.modes @ axes
        weighted = modes / variances[:, None]
        inner, projections = np.eye(len(modes)) + weighted @ modes.T, weighted @ values
        solved = np.linalg.solve(inner, projections[..., None])[..., 0]
        squares = (values**2 / variances).sum(axis=1) - (projections * solved).sum(axis=1)
        log_determinants = np.log(variances).sum(axis=1) + np.linalg.slogdet(inner)[1]
        impostor = _log_student(squares, log_determinants, size) - np.log(len(SCALES))
        return CALIBRATION_SLOPE * (genuine - np.logaddexp.reduce(impostor)) + CALIBRATION_OFFSET


def _log_student(squares: np.ndarray, log_determinants: np.ndarray, size: int) -> np.ndarray:
    """Return the log density of Student's t at squared Mahalanobis distances, less a constant."""
    power = DEGREES_OF_FREEDOM + size
    return -0.5 * (power * np.log1p(squares / DEGREES_OF_FREEDOM) + log_determinants)
