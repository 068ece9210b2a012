"""Likelihood ratios as distances and in words, and how large one must be to name someone."""

from __future__ import annotations

import numpy as np

from faceviewer.core.settings import Settings

LOG_RATIO_SCALE = 16.0  # of the logistic curve in `distance_of`
# A stranger reaches a calibrated ratio R with a chance below 1 / R (Markov's inequality). It comes
# to this share of that only where a noisy camera meets people who are much alike.
MARKOV_SHARE = 0.6
MIN_ASSUMED_SCANS = 5  # fewer cannot show how alike their population is
MIN_MARGIN = np.log(20)  # of the best candidate's log ratio over the next one's
MAX_QUOTED_RATIO = 1e6  # no test has had the pairs to bear out a larger one
VERBAL_SCALE = ((0.0, "moderate"), (np.log(100), "strong"), (np.log(100_000), "very strong"))
# Lower, and more strangers pass under a name; higher, and more of a noisy camera's scans do not.
DIFFERENT_LOG_RATIO = np.log(1 / 300)
EXCLUSION_LOG_RATIO = np.log(1 / 20)  # if even the best candidate is, the person is unknown


def distance_of(log_ratios: np.ndarray | float) -> np.ndarray:
    """Map log-likelihood ratios to distances: 1 at zero, towards 0 if genuine, 2 if impostor."""
    return 2 / (1 + np.exp(np.clip(np.asarray(log_ratios, float) / LOG_RATIO_SCALE, -30, 30)))


def log_ratio_of(distances: np.ndarray | float) -> np.ndarray:
    return LOG_RATIO_SCALE * np.log(2 / np.asarray(distances, float) - 1)


def min_log_ratio(false_accept_rate: float, scans: int) -> float:
    """Return the log-likelihood ratio that an impostor reaches, in any of `scans`, at this rate."""
    return max(float(np.log(MARKOV_SHARE * max(scans, MIN_ASSUMED_SCANS) / false_accept_rate)), 1)


def ratio_in_words(log_ratio: float) -> str:
    """Round a likelihood ratio, or its inverse if that is larger, to one figure."""
    ratio = float(f"{np.exp(abs(log_ratio)):.1g}")
    times = "over a million" if ratio > MAX_QUOTED_RATIO else f"about {ratio:,.0f}"
    return f"{times} to 1"


def strength_of(log_ratio: float, scans: int) -> str:
    """Put a match's evidence in words. The scale does not move with the user's threshold."""
    margin = log_ratio - min_log_ratio(Settings.false_accept_rate, scans)
    return next((word for bound, word in reversed(VERBAL_SCALE) if margin >= bound), "weak")
