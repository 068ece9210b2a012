"""Who is ranked first and who is named, for members of a gallery and for strangers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks.data import truth_of
from benchmarks.report import share
from faceviewer.matching.matcher import Template
from faceviewer.matching.recogniser import Identification, Recogniser

DEFAULT = fv.PRESETS["default"]
HEADER = ("Rank-1", "Named", "Named wrongly", "Strangers named")


@dataclass(frozen=True, eq=False)
class Shot:
    """A row of truth.csv, and what became of its scan. A failed one has no template."""

    row: dict[str, str]
    template: Template | None
    nose_error_mm: float = np.inf
    face: fv.Face | None = None

    @property
    def subject(self) -> str:
        return self.row["subject"]

    @property
    def is_enrolled(self) -> bool:
        return self.row["condition"] == "gallery"


def true_tip(row: dict[str, str]) -> np.ndarray:
    return np.array([float(row[f"nose_tip_{axis}"]) for axis in "xyz"])


def shots_of(folder: Path, settings: fv.Settings = DEFAULT) -> list[Shot]:
    rows = truth_of(folder)
    files = [folder / row["file"] for row in rows]
    results = fv.analyse_files(files, settings, templates=True, faces=True, ordered=True)
    return [
        Shot(row, r.template, float(np.linalg.norm(tip - true_tip(row))), r.face)
        for row, r in zip(rows, results, strict=True)
        for tip in [r.summary.landmarks.get("nose_tip", np.inf)]
    ]


def searched(
    gallery: Iterable[Shot], probes: Iterable[Shot], settings: fv.Settings = DEFAULT
) -> list[Identification | None]:
    enrolled = [(shot.template, shot.subject) for shot in gallery if shot.template]
    try:
        recogniser = Recogniser(settings, [t for t, _ in enrolled], [name for _, name in enrolled])
    except fv.CannotMatchError:  # too few could be enrolled, so every search is a miss
        return [None for _ in probes]
    return [recogniser.identify(shot.template) if shot.template else None for shot in probes]


def cells(
    members: Sequence[tuple[Shot, Identification | None]],
    strangers: Sequence[Identification | None],
) -> list[str]:
    """Return the figures of `HEADER`. A failed scan is a miss."""
    return [
        share(
            [
                found and [c.subject for c in found.candidates[:1]] == [s.subject]
                for s, found in members
            ]
        ),
        share([found and found.match == s.subject for s, found in members]),
        share([found and found.match not in (None, s.subject) for s, found in members]),
        share([found and found.match for found in strangers]),
    ]


def open_set(
    gallery: Sequence[Shot], probes: Sequence[Shot], settings: fv.Settings = DEFAULT
) -> list[str]:
    """Rank-1 among everyone; the rest with each half of the people enrolled in turn."""
    gallery, probes = (
        [s for s in gallery if s.is_enrolled],
        [s for s in probes if not s.is_enrolled],
    )
    members, strangers = [], []
    for half in (gallery[::2], gallery[1::2]):
        people = {shot.subject for shot in half}
        for shot, found in zip(probes, searched(half, probes, settings), strict=True):
            members += [(shot, found)] * (shot.subject in people)
            strangers += [found] * (shot.subject not in people)
    among_all = list(zip(probes, searched(gallery, probes, settings), strict=True))
    return [cells(among_all, [])[0], *cells(members, strangers)[1:]]


def nose_cells(shots: Sequence[Shot], within_mm: float) -> list[str]:
    """Return the share of noses found, of those with a label, and of doubtful or failed scans."""
    errors_mm = [shot.nose_error_mm for shot in shots if np.isfinite(true_tip(shot.row)).all()]
    doubtful = [shot.face is None or shot.face.doubtful for shot in shots]
    return [share([error <= within_mm for error in errors_mm]), share(doubtful)]
