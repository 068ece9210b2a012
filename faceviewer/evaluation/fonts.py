"""Fonts for labels in any script."""

from __future__ import annotations

import contextlib
from functools import cache
from importlib.metadata import files

from matplotlib.font_manager import findfont, fontManager
from matplotlib.ft2font import FT2Font

USUAL_FAMILY = "DejaVu Sans"


def families_for(text: str) -> tuple[list[str], set[str]]:
    """Return the font families that together draw `text`, and the letters that none has."""
    families = [USUAL_FAMILY]
    missing = _lacking(findfont(USUAL_FAMILY), {letter for letter in text if letter.isprintable()})
    for family, path in _installed().items() if missing else ():
        if missing and (still := _lacking(path, missing)) != missing:
            families, missing = [*families, family], still
    return families, missing


@cache
def _installed() -> dict[str, str]:
    """Return a file of each family: the machine's, then one with kanji, which servers lack."""
    for file in files("matplotlib-fontja") or ():
        if file.suffix == ".ttf":
            fontManager.addfont(str(file.locate()))
    # A "last resort" font has a box for every letter.
    return {f.name: f.fname for f in fontManager.ttflist if "last" not in f.name.lower()}


def _lacking(path: str, letters: set[str]) -> set[str]:
    with contextlib.suppress(OSError, RuntimeError):  # removed since it was listed
        font = FT2Font(path)
        return {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters
