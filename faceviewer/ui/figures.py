"""Numbers as the window writes them: with a true minus sign, and never as minus zero."""

from __future__ import annotations


def figure(value: float, form: str = ".1f") -> str:
    sign = "+" * form.startswith("+")
    return format(value, f"{sign}z{form.removeprefix('+')}").replace("-", "−")


def signed(angle_deg: float) -> str:
    return f"{figure(angle_deg, '+.1f')}°"
