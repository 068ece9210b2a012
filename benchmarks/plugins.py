"""The threshold that a gallery gives an outside matcher, on three simple functions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import faceviewer as fv
from benchmarks.data import arguments, real_frames, suite
from benchmarks.naming import Shot, searched, shots_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import table

SIZES, DRAWS = (5, 8, 15, 30), 40


def grid(face: fv.Face) -> np.ndarray:
    return face.depth.sample(np.mgrid[-50:51:5, -40:61:5].reshape(2, -1).T)


def midline(face: fv.Face) -> np.ndarray:
    return face.depth.sample(np.linspace((0, -40), (0, 60), 51))


def keypoints(face: fv.Face) -> np.ndarray:
    return face.keypoints_mm[1:, :2]


def cell(shots: Sequence[Shot], settings: fv.Settings, size: int) -> str:
    """Return the strangers named, and the members named among those ranked first."""
    enrolled, probes = ([s for s in shots if s.is_enrolled is want] for want in (True, False))
    if size >= len(enrolled):
        return ""
    rng, strangers, members = np.random.default_rng(size), [], []
    for _ in range(DRAWS):
        gallery = [enrolled[i] for i in rng.permutation(len(enrolled))[:size]]
        people = {shot.subject for shot in gallery}
        for shot, found in zip(probes, searched(gallery, probes, settings), strict=True):
            if found and shot.subject not in people:
                strangers.append(found.match is not None)
            elif found and found.candidates and found.candidates[0].subject == shot.subject:
                members.append(found.match == shot.subject)
    return f"{np.mean(strangers):.2%}, {np.mean(members):.0%}"


def main() -> None:
    options = arguments(__doc__).parse_args()
    data, few = options.data, 6 if options.quick else None
    folders = {"Real": real_frames(data)} if ARCHIVE.exists() else {}
    folders["Usual, simulated"] = suite(data, "gavab", 0, few)
    folders["Second, simulated"] = suite(data, "gavab", 1, few or 40, "second")
    rows = (
        [name, people, *(cell(shots, settings, size) for size in SIZES)]
        for name in ("grid", "midline", "keypoints")
        for settings in [fv.Settings(matcher=f"benchmarks.plugins:{name}")]
        for people, folder in folders.items()
        for shots in [shots_of(folder, settings)]
    )
    header = ["Function", "People", *(f"{size} enrolled" for size in SIZES)]
    table("Strangers named, and members named of those ranked first", header, rows)


if __name__ == "__main__":
    main()
