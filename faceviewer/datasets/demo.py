"""The built-in demo: synthetic people, written as ordinary scan files."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
    recipe = f"{DEMO_VERSION} {CONDITIONS} {FAILURE_CASES} {load_model().fingerprint}"
    folder = cache_folder() / "demo" / fingerprint_of(recipe)
    conditions = list(CONDITIONS.items())
    probes = [(n, *conditions[n % len(conditions)]) for n in range(PEOPLE + IMPOSTORS)]
    probes += [(n + 1, *case) for n, case in enumerate(FAILURE_CASES.items())]
    gallery: list[tuple[int, str, dict[str, Any]]] = [(n, "enrolled", {}) for n in range(PEOPLE)]
    wanted = [
        (folder / role / f"Synthetic {person + 1:02d}" / f"{name}.ply", person, options)
        for role, scans in (("probes", probes), ("gallery", gallery))
        for person, name, options in scans
    ]
    for session, (path, person, options) in enumerate(wanted):
        if not path.exists():
            from faceviewer.model.synthetic import synthetic_scan  # spares later runs scipy

            write_ply(path, synthetic_scan(person, session, **options))
            if progress:
                progress(session + 1, len(wanted))
    return Demo(folder / "gallery", folder / "probes", wanted[0][0], wanted[PEOPLE + IMPOSTORS][0])
