"""Counts and distances as people read them."""

from __future__ import annotations

import math

NOBODY = (
    "Nobody is enrolled yet",
    "Add a folder with one subfolder for each person, or single scans.",
)


def people_in_words(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def scans_in_words(count: int) -> str:
    return f"{count:,} scan{'s' * (count != 1)}"


def distance_in_words(distance: float) -> str:
    if not math.isfinite(distance):
        return "–"
    decimals = 2 if abs(distance) < 10 else 1 if abs(distance) < 1000 else 0
    return f"{distance:.{decimals}f}".replace("-", "−")
