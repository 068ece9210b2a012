"""From the paper preset to the variance preset, one repair at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks import naming, real_people
from benchmarks.data import arguments, real_frames, suite
from benchmarks.naming import Shot, open_set, searched, shots_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from faceviewer.core.geometry import angle_between_deg
from faceviewer.core.settings import REPAIRS

CONDITIONS = ("neutral", "down", "up", "expression")
VARIANCE = fv.PRESETS["variance"]


def steps() -> Iterator[tuple[str, fv.Settings]]:
    settings = fv.PRESETS["paper"]
    yield "`paper`", settings
    for name in REPAIRS:
        yield f"+ `{name}`", (settings := replace(settings, **{name: "on"}))
    yield "+ its contour and petals: `variance`", VARIANCE


def frontal_shots(folder: Path, settings: fv.Settings) -> list[Shot]:
    return [shot for shot in shots_of(folder, settings) if shot.row["condition"] != "profile"]


def disagreement_deg(shots: Sequence[Shot]) -> float:
    """Return the median angle between a probe's head and its gallery scan's, both registered."""

    def pose(shot: Shot) -> np.ndarray | None:
        truth = [[float(shot.row[f"r{i}{j}"]) for j in range(3)] for i in range(3)]
        return shot.face and shot.face.rotation @ truth

    enrolled = {shot.subject: pose(shot) for shot in shots if shot.is_enrolled}
    pairs = ((pose(shot), enrolled[shot.subject]) for shot in shots if not shot.is_enrolled)
    return np.median([180 if a is None or b is None else angle_between_deg(a, b) for a, b in pairs])


def simulated_cells(folder: Path, settings: fv.Settings) -> list[str]:
    shots = frontal_shots(folder, settings)
    gallery, probes = ([s for s in shots if s.is_enrolled is want] for want in (True, False))
    hits = {condition: [] for condition in CONDITIONS}
    for shot, found in zip(probes, searched(gallery, probes, settings), strict=True):
        best = found and found.candidates and found.candidates[0].subject
        hits[shot.row["condition"]].append(best == shot.subject)
    named = open_set(shots, shots, settings)[1:]
    return [f"{disagreement_deg(shots):.1f}°", *map(share, hits.values()), *named]


def real_cells(folder: Path, settings: fv.Settings) -> list[str]:
    shots = shots_of(folder, settings)
    people = sorted({shot.subject for shot in shots})
    return real_people.cells([t for p in people for t in real_people.trials_of(p, shots, settings)])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    few = 6 if options.quick else None
    usual = suite(options.data, "gavab", options.seed, few)
    second = suite(options.data, "gavab", 1, few or 40, "second")
    header = ["Settings", "Pose disagreement", *CONDITIONS, *naming.HEADER[1:]]
    table("Simulated gavab", header, ([n, *simulated_cells(usual, s)] for n, s in steps()))
    ends = [(f"`{name}`", fv.PRESETS[name]) for name in ("paper", "variance")]
    table("The second population", header, ([n, *simulated_cells(second, s)] for n, s in ends))
    if ARCHIVE.exists():
        rows = ([name, *real_cells(real_frames(options.data), s)] for name, s in ends)
        table("Real people", ["Settings", *naming.HEADER], rows)


if __name__ == "__main__":
    main()
