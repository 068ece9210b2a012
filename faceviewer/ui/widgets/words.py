"""Numbers, counts and distances as the window writes them."""

from __future__ import annotations

import math


def figure(value: float, form: str = ".1f") -> str:
    sign = "+" * form.startswith("+")
    return format(value, f"{sign}z{form.removeprefix('+')}").replace("-", "−")


def signed(angle_deg: float) -> str:
    return f"{figure(angle_deg, '+.1f')}°"


def share_in_words(share: float) -> str:
    """Round to a tenth of a percent, but so that 100% means all and 0% none."""
    percent = round(100 * share, 1)
    return f"{min(max(percent, 0.1), 99.9) if 0 < share < 1 else percent:g}%"


NOBODY = (
    "Nobody is enrolled yet",
    "Add a folder with one subfolder for each person, or single scans.",
)


def people_in_words(count: int) -> str:
    return f"{count:,} {'person' if count == 1 else 'people'}"


def scans_in_words(count: int) -> str:
    return f"{count:,} scan{'s' * (count != 1)}"


def frames_in_words(count: int) -> str:
    return f"{count:,} frame{'s' * (count != 1)}"


def distance_in_words(distance: float) -> str:
    if not math.isfinite(distance):
        return "–"
    decimals = 2 if abs(distance) < 10 else 1 if abs(distance) < 1000 else 0
    return f"{distance:.{decimals}f}".replace("-", "−")


def shortened(name: str, letters: int) -> str:
    """Keep the end of a long name, where a plug-in's function is."""
    return name if len(name) <= letters else f"…{name[1 - letters :]}"
