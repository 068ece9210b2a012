"""Likelihood ratios as distances and in words, and how large one must be to name someone."""

from __future__ import annotations

import numpy as np

from faceviewer.settings import Settings

LOG_RATIO_A_UNIT = 16.0
# A stranger reaches a calibrated ratio R with a chance below 1 / R (Markov's inequality). It comes
# to this share of that only where a noisy camera meets people who are much alike.
CHANCE_SHARE = 0.6
MIN_ASSUMED_SCANS = 5  # fewer cannot show how alike their population is
MIN_LEAD = np.log(20)  # over the next person
STRENGTHS = ((0.0, "moderate"), (np.log(100), "strong"), (np.log(100_000), "very strong"))
RULED_OUT = np.log(1 / 20)  # if even the best candidate is, the person is unknown


def distance_of(log_ratios: np.ndarray | float) -> np.ndarray:
    """Map evidence to a distance: 1 for none either way, towards 0 for one person, 2 for two."""
    return 2 / (1 + np.exp(np.clip(np.asarray(log_ratios, float) / LOG_RATIO_A_UNIT, -30, 30)))


def log_ratio_of(distances: np.ndarray | float) -> np.ndarray:
    return LOG_RATIO_A_UNIT * np.log(2 / np.asarray(distances, float) - 1)


def min_log_ratio(false_accept_rate: float, scans: int) -> float:
    """Return the evidence that a stranger reaches, against any of `scans`, at this rate."""
    return max(float(np.log(CHANCE_SHARE * max(scans, MIN_ASSUMED_SCANS) / false_accept_rate)), 1)


def strength_of(log_ratio: float, scans: int) -> str:
    """Put a match's evidence in words. The scale does not move with the user's threshold."""
    margin = log_ratio - min_log_ratio(Settings.false_accept_rate, scans)
    return next((word for least, word in reversed(STRENGTHS) if margin >= least), "weak")
