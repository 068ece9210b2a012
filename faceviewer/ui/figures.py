"""Numbers as the window writes them: with a true minus sign, and never as minus zero."""

from __future__ import annotations


def figure(value: float, form: str = ".1f") -> str:
    sign = "+" * form.startswith("+")
    return format(value, f"{sign}z{form.removeprefix('+')}").replace("-", "−")


def signed(angle_deg: float) -> str:
    return f"{figure(angle_deg, '+.1f')}°"


def share_in_words(share: float) -> str:
    """Round to a tenth of a percent, but so that 100% means all and 0% none."""
    percent = round(100 * share, 1)
    return f"{min(max(percent, 0.1), 99.9) if 0 < share < 1 else percent:g}%"
