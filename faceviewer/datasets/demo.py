"""The built-in demo: synthetic people, written as ordinary scan files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from faceviewer.core.folders import cache_folder
from faceviewer.io.ply import write_ply
from faceviewer.model.face_model import fingerprint_of, load_model

PEOPLE = 32
IMPOSTORS = 2
DEMO_VERSION = 1
_SCATTERED_HOLES = [(-32, 32, 8), (30, 50, 9), (42, -18, 13), (-22, -52, 10)]
CONDITIONS: dict[str, dict[str, Any]] = {
    "turned": {"yaw_deg": 14, "pitch_deg": 8, "roll_deg": -7, "smile": 0.3, "min_facing": -0.4},
    "smiling": {"yaw_deg": -7, "roll_deg": 4, "smile": 1.1},
    "damaged": {
        "yaw_deg": 9,
        "pitch_deg": -4,
        "holes": _SCATTERED_HOLES,
        "spikes": 12,
        "noise_mm": 0.08,
    },
    "looking up": {"pitch_deg": 24, "yaw_deg": -10},
    "laughing": {"expression": "laugh", "yaw_deg": 12},
    "neutral": {"yaw_deg": -4, "pitch_deg": 3},
    "surprised": {"expression": "surprise", "yaw_deg": -16, "roll_deg": 7},
    "profile": {"yaw_deg": -75},
}
FAILURE_CASES: dict[str, dict[str, Any]] = {
    "hole beside the nose": {
        "yaw_deg": -8,
        "holes": [(x, 2 - x / 9, 5 + x / 4) for x in range(20, 80, 6)],
    },
    "nose missing": {"yaw_deg": 6, "holes": [(0, 0, 17)]},
    "very noisy": {"yaw_deg": 40, "expression": "laugh", "noise_mm": 0.7},
    "only a cheek": {"yaw_deg": -30, "holes": [(-60, y, 85) for y in (-60, 0, 60)]},
}


@dataclass(frozen=True)
class Demo:
    """Folders of scans, one subfolder a person; a scan to open first, and one to debug."""

    gallery: Path
    probes: Path
    first_probe: Path
    failing_probe: Path


def write_demo(progress: Callable[[int, int], object] | None = None) -> Demo:
    """Write the demo's files to the cache, unless they are there already.

    Parameters
    ----------
    progress : callable, optional
        Called with the number of scans written, and their total.

    Returns
    -------
    Demo

    Examples
    --------
    >>> fv.write_demo().first_probe.parent.name
    'Synthetic 01'
    """
    folder, scans = _recipes()
    for session, recipe in enumerate(scans):
        if _write(recipe, session) and progress:
            progress(session + 1, len(scans))
    return Demo(
        folder / "gallery", folder / "probes", scans[0].path, scans[PEOPLE + IMPOSTORS].path
    )


def write_first_probe() -> Path:
    """Write only the scan that is opened first, so that it can be shown ahead of the rest."""
    first = _recipes()[1][0]
    _write(first, 0)
    return first.path


class _Recipe(NamedTuple):
    path: Path
    person: int
    options: dict[str, Any]


def _recipes() -> tuple[Path, list[_Recipe]]:
    """Return the demo's folder and its scans, the probes first."""
    version = f"{DEMO_VERSION} {CONDITIONS} {FAILURE_CASES} {load_model().fingerprint}"
    folder = cache_folder() / "demo" / fingerprint_of(version)
    conditions = list(CONDITIONS.items())
    probes = [(n, *conditions[n % len(conditions)]) for n in range(PEOPLE + IMPOSTORS)]
    probes += [(n + 1, *case) for n, case in enumerate(FAILURE_CASES.items())]
    gallery: list[tuple[int, str, dict[str, Any]]] = [(n, "enrolled", {}) for n in range(PEOPLE)]
    return folder, [
        _Recipe(folder / role / f"Synthetic {person + 1:02d}" / f"{name}.ply", person, options)
        for role, scans in (("probes", probes), ("gallery", gallery))
        for person, name, options in scans
    ]


def _write(recipe: _Recipe, session: int) -> bool:
    """Tell whether the scan was missing."""
    if recipe.path.exists():
        return False
    from faceviewer.model.synthetic import synthetic_scan  # spares later runs scipy

    write_ply(recipe.path, synthetic_scan(recipe.person, session, **recipe.options))
    return True
