"""Likelihood ratios by probabilistic linear discriminant analysis, each scan with its own errors.

A relief is ``U z + e``. The identity ``z`` (D,) is Gaussian about the mean of the gallery's people,
and ``e`` has the scan's own covariance. The ratio for a probe and an enrolled scan is
``p(probe | the same person) / p(probe | another person like those in the gallery)``.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

# `U` is wide, so that it reaches anyone; populations vary by 0.1 to 0.4 of it. To take one as
# narrow is the cautious side.
IDENTITY_VARIANCE = 0.12
PRIOR_PEOPLE = 0.6  # the average face counts as this many people towards the gallery's mean
DEGREES_OF_FREEDOM = 6.0  # of Student's t, since a scan's errors may be larger than estimated
WIDTHS = np.array(
    [0.25, 0.5, 1, 2, 4], np.float32
)  # a stranger may be more or less usual than most
MAX_MODES, MODE_PRIOR_PEOPLE = 30, 25
# The errors are not quite as the model says. This line, by logistic regression, makes up for it.
CALIBRATION_SLOPE, CALIBRATION_OFFSET = 0.8, 0.8


@dataclass(frozen=True, eq=False)
class Measurement:
    """What one scan says of `z`: `values` (D,) along `axes` (D, D), with errors of `variances`."""

    axes: np.ndarray
    values: np.ndarray
    variances: np.ndarray

    @classmethod
    def of(cls, information: np.ndarray, projection: np.ndarray) -> Measurement:
        """From ``U' W⁻¹ U`` and ``U' W⁻¹ x``, for a relief ``x`` whose errors have covariance W."""
        precisions, axes = np.linalg.eigh(information)
        variances = 1 / np.maximum(precisions, 1e-3)
        return cls(axes, variances * (projection @ axes), variances)

    @property
    def weights(self) -> np.ndarray:
        """The precision with which each value tells the mean of the population."""
        return 1 / (IDENTITY_VARIANCE + self.variances)


class Population:
    """What some people, one measurement each, show of the population that they come from.

    Attributes
    ----------
    mean, variances : ndarray of shape (D,)
        The mean identity, and how uncertain it is.
    modes : ndarray of shape (K, D)
        The main ways in which they differ, as a covariance factor. A stranger probably differs in
        those ways too, so to share one of them with someone proves little.
    """

    def __init__(self, people: Sequence[Measurement], size: int) -> None:
        precision = np.eye(size) * PRIOR_PEOPLE / IDENTITY_VARIANCE
        pull = np.zeros(size)
        for person in people:
            axes = person.axes.astype(np.float32)
            precision += (weighted := axes * person.weights) @ axes.T
            pull += weighted @ person.values
        covariance = np.linalg.inv(precision)
        self.mean = (covariance @ pull).astype(np.float32)
        self.variances = np.diag(covariance).astype(np.float32)
        _, lengths, modes = np.linalg.svd(self.posteriors(people)[0], full_matrices=False)
        self.modes = (lengths[:, None] * modes)[:MAX_MODES] / (
            len(people) + MODE_PRIOR_PEOPLE
        ) ** 0.5

    def posteriors(self, scans: Sequence[Measurement]) -> tuple[np.ndarray, np.ndarray]:
        """Return each scan's likeliest departure from the mean (G, D), and its variances."""
        means, variances = np.empty((2, len(scans), len(self.mean)), np.float32)
        for row, scan in enumerate(scans):
            axes, heeded = scan.axes.astype(np.float32), IDENTITY_VARIANCE * scan.weights
            means[row] = axes @ (heeded * (scan.values - self.mean @ axes))
            unknown = axes**2 @ (1 - heeded)
            variances[row] = unknown * (IDENTITY_VARIANCE + unknown * self.variances)
        return means, variances


class Enrolled:
    """G scans, ready to be compared with a probe."""

    def __init__(self, scans: Sequence[Measurement], population: Population) -> None:
        self._population = population
        self._means, self._variances = population.posteriors(scans)

    def add(self, scan: Measurement) -> None:
        mean, variances = self._population.posteriors([scan])
        self._means = np.concatenate([self._means, mean])
        self._variances = np.concatenate([self._variances, variances])

    def log_ratios(self, probe: Measurement) -> np.ndarray:
        """Return the natural logarithm of each scan's likelihood ratio, of shape (G,)."""
        axes = probe.axes.astype(np.float32)
        values, shares = probe.values - self._population.mean @ axes, axes**2
        gaps, variances = values - self._means @ axes, self._variances @ shares + probe.variances
        same = _log_student(
            (gaps**2 / variances).sum(axis=1), np.log(variances).sum(axis=1), len(axes)
        )

        # By the Woodbury identity, once for each width.
        spreads = WIDTHS[:, None] * (IDENTITY_VARIANCE + self._population.variances @ shares)
        variances, modes = spreads + probe.variances, self._population.modes @ axes
        weighted = modes / variances[:, None]
        inner, pulls = np.eye(len(modes)) + weighted @ modes.T, weighted @ values
        explained = (pulls * np.linalg.solve(inner, pulls[..., None])[..., 0]).sum(axis=1)
        squares = (values**2 / variances).sum(axis=1) - explained
        log_volumes = np.log(variances).sum(axis=1) + np.linalg.slogdet(inner)[1]
        others = _log_student(squares, log_volumes, len(axes)) - np.log(len(WIDTHS))
        return CALIBRATION_SLOPE * (same - np.logaddexp.reduce(others)) + CALIBRATION_OFFSET


def _log_student(squares: np.ndarray, log_determinants: np.ndarray, size: int) -> np.ndarray:
    """Return the log density of Student's t at squared Mahalanobis distances, less a constant."""
    power = DEGREES_OF_FREEDOM + size
    return -0.5 * (power * np.log1p(squares / DEGREES_OF_FREEDOM) + log_determinants)
