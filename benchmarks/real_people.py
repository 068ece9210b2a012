"""Six real people from a time-of-flight camera, one frame each enrolled, beside small_gicp.

Each person is reported with what the matcher learned from the other five. They are searched for
among all six, and as a stranger among the other five.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pykdtree.kdtree import KDTree

import faceviewer as fv
from benchmarks import naming
from benchmarks.data import arguments, real_frames, truth_of
from benchmarks.fit_variation import samples_of, simulated_part, with_real_people
from benchmarks.naming import Shot, searched, shots_of, true_tip
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import share, table
from faceviewer.core.registry import MATCHERS
from faceviewer.matching.displacements import load_variation
from faceviewer.matching.fused import template_of
from faceviewer.matching.recogniser import Identification
from faceviewer.model.face_model import load_model

CROP_MM, VOXEL_MM, REACH_MM, ITERATIONS = 80, 2.0, 20.0, 50
Trial = tuple[Shot, Identification | None, Identification | None]  # as a member, as a stranger


def trials_of(person: str, shots: Sequence[Shot], settings: fv.Settings) -> Iterator[Trial]:
    gallery = [shot for shot in shots if shot.is_enrolled]
    probes = [shot for shot in shots if shot.subject == person and not shot.is_enrolled]
    others = [shot for shot in gallery if shot.subject != person]
    as_member, as_stranger = (searched(among, probes, settings) for among in (gallery, others))
    return zip(probes, as_member, as_stranger, strict=True)


def held_out_shots(folder: Path, shots: Sequence[Shot]) -> Iterator[tuple[str, list[Shot]]]:
    """Yield each person, with their shots and the gallery's as the other five would teach."""
    samples, simulated = samples_of(folder), simulated_part(load_variation())
    for person in samples:
        variation = with_real_people(simulated, (s for p, s in samples.items() if p != person))
        measured = [
            replace(shot, template=shot.template | template_of(shot.face, load_model(), variation))
            if shot.template and shot.face
            else shot
            for shot in shots
            if shot.is_enrolled or shot.subject == person
        ]
        yield person, measured


def held_out_trials(folder: Path, shots: Sequence[Shot]) -> Iterator[Trial]:
    for person, theirs in held_out_shots(folder, shots):
        yield from trials_of(person, theirs, naming.DEFAULT)


def cells(trials: Sequence[Trial]) -> list[str]:
    return naming.cells([trial[:2] for trial in trials], [trial[2] for trial in trials])


def at_best_threshold(trials: Sequence[Trial]) -> list[str]:
    """Name at the lowest ratio that 1% of these very strangers pass, which no user could know."""

    def ratio(found: Identification | None) -> float:
        return (found and found.likelihood_ratio) or 0.0

    least = np.quantile([ratio(found) for _, _, found in trials], 0.99, method="higher")
    right = [f and f.candidates[0].subject == s.subject and ratio(f) > least for s, f, _ in trials]
    return ["", share(right), "", share([ratio(found) > least for _, _, found in trials])]


def peer_rank1(folder: Path, method: str) -> str:
    """Align the faces about their labelled noses, and rank by the distance that is left."""
    import small_gicp

    faces = []
    for row in truth_of(folder):
        if np.isfinite(true_tip(row)).all():
            points = fv.read_scan(folder / row["file"]).points - true_tip(row)
            face = points[np.linalg.norm(points, axis=1) < CROP_MM]
            faces.append((row, *small_gicp.preprocess_points(face, VOXEL_MM)))
    gallery = [(*f, KDTree(f[1].points()[:, :3])) for f in faces if f[0]["condition"] == "gallery"]
    options = {"max_correspondence_distance": REACH_MM, "max_iterations": ITERATIONS}
    hits = []
    for row, source, _ in (face for face in faces if face[0]["condition"] != "gallery"):
        left_mm = {}
        for enrolled, target, tree, lookup in gallery:
            moved = small_gicp.align(target, source, tree, registration_type=method, **options)
            points = np.ascontiguousarray((source.points() @ moved.T_target_source.T)[:, :3])
            left_mm[enrolled["subject"]] = np.median(lookup.query(points)[0])
        hits.append(min(left_mm, key=left_mm.__getitem__) == row["subject"])
    return share(hits)


def keypoint_spread_mm(shots: Sequence[Shot]) -> float:
    """Return how far c2 to c9 lie from their person's average, on neutral frames in any pose."""
    calm = [shot for shot in shots if shot.face and shot.row["expression"] == "neutral"]
    variances = [
        np.nanvar([s.face.keypoints_mm[1:, :2] for s in calm if s.face and s.subject == p], axis=0)
        for p in {shot.subject for shot in calm}
    ]
    return float(np.sqrt(np.mean(np.sum(variances, axis=2))))


def main() -> None:
    options = arguments(__doc__).parse_args()
    if not ARCHIVE.exists():
        print(f"Skipped: the real frames are not in {ARCHIVE}")
        return
    folder = real_frames(options.data)
    shots = shots_of(folder)
    nine = share([shot.face and np.isfinite(shot.face.keypoints_mm).all() for shot in shots])
    header = ["Nose within 12 mm", "Doubtful or failed", "Nine keypoints", "Their spread"]
    row = [*naming.nose_cells(shots, 12), nine, f"{keypoint_spread_mm(shots):.1f} mm"]
    table("Registration, real people", header, [row])

    trials = list(held_out_trials(folder, shots))
    rows = [["All", *cells(trials)], ["All, at the best threshold", *at_best_threshold(trials)]]
    for column in ("expression", "subject"):
        for value in sorted({shot.row[column] for shot in shots}):
            rows.append([value, *cells([t for t in trials if t[0].row[column] == value])])
    table("The default matcher, real people", ["Probes", *naming.HEADER], rows)
    if options.quick:
        return

    def others() -> Iterator[list[str]]:
        for settings in (fv.Settings(matcher=name) for name in [*MATCHERS.built_in][1:]):
            theirs = shots_of(folder, settings)
            people = {shot.subject for shot in theirs}
            yield [
                settings.matcher,
                *cells([t for p in people for t in trials_of(p, theirs, settings)]),
            ]
        for method in ("ICP", "GICP"):
            yield [f"small_gicp, {method}", peer_rank1(folder, method), "", "", ""]

    table("Other matchers and the peer, real people", ["Matcher", *naming.HEADER], others())


if __name__ == "__main__":
    main()
