"""Learn how one person's scans differ, and write the file that the default matcher reads.

It learns from simulated cameras and laser scans of the same people, and from the real frames.
Only differences between one person's scans are used, so nobody's shape is in the result.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

import faceviewer as fv
from benchmarks.data import arguments, frames, real_frames, suite, truth_of
from benchmarks.scanner.depth_camera import CAMERAS
from faceviewer.matching.displacements import (
    MIRRORED,
    VARIATION_FILE,
    Variation,
    base_covariance,
    displacement_basis,
)
from faceviewer.model.face_model import load_model

FIRST_SEED, PEOPLE = 210, 50  # for each camera
IDENTITY_RANK, RANK = 120, 50
UNKNOWN_PEOPLE_MM = ((0.7, 25), (0.57, 12), (0.35, 6))  # symmetric fields that widen the model
ASYMMETRY_MM = (0.15, 15)
CALM_EXPRESSIONS = ("neutral", "frown", "eyes-closed")
FRAME = displacement_basis(load_model())
CALM = base_covariance(FRAME).astype(float)
NOISY = CALM + 0.25 * FRAME.kernel(3)


@dataclass(frozen=True, eq=False)
class Sample:
    row: dict[str, str]
    face: fv.Face
    relief: np.ndarray


def samples_of(folder: Path) -> dict[str, list[Sample]]:
    """Return each person's sure fits."""
    rows, people = truth_of(folder), defaultdict(list)
    results = fv.analyse_files([folder / row["file"] for row in rows], faces=True, ordered=True)
    for row, result in zip(rows, results, strict=True):
        if result.face and not result.face.doubtful:
            people[row["subject"]].append(
                Sample(row, result.face, FRAME.displacements(result.face))
            )
    return people


def aligned(difference: np.ndarray) -> np.ndarray:
    """Take the pose and the size out of a difference between reliefs."""
    known = np.isfinite(difference)
    motion = np.linalg.lstsq(FRAME.similarity[known], difference[known])[0]
    return difference - FRAME.similarity @ motion


def mean_of(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.ma.masked_invalid(list(rows)).mean(axis=0).filled(np.nan)


def usual_relief(samples: Sequence[Sample]) -> np.ndarray:
    mean = mean_of(sample.relief for sample in samples)
    for _ in range(3):
        mean += mean_of(aligned(sample.relief - mean) for sample in samples)
    return mean


def covariance_of(differences: Sequence[np.ndarray], mirror: bool = True) -> np.ndarray:
    rows = np.array(differences)
    rows = np.vstack([rows, rows[:, MIRRORED]]) if mirror else rows
    rows = np.nan_to_num(rows) / np.sqrt(np.isfinite(rows).sum(axis=0) + 0.03 * len(rows))
    return rows.T @ rows


def factor_of(
    covariance: np.ndarray, against: np.ndarray, rank: int, floor: float = 0.5
) -> np.ndarray:
    """Return the `rank` directions in which a covariance most exceeds `floor` times another."""
    last = len(against) - 1
    ratios, vectors = eigh(covariance, against, subset_by_index=(last - rank + 1, last))
    return (against @ vectors * np.sqrt(np.maximum(ratios - floor, 0)))[:, ::-1].astype("f4")


def simulated_differences(data: Path) -> dict[str, list[np.ndarray]]:
    """Return, by condition, how scans differ from their person's calm laser scans."""
    found = defaultdict(list)
    for seed, camera in enumerate(CAMERAS, FIRST_SEED):
        laser = samples_of(suite(data, "everyday", seed, PEOPLE, "varied"))
        for person, filmed in samples_of(frames(data, camera, seed, PEOPLE, "varied")).items():
            calm = [s for s in laser[person] if s.row["condition"] in ("gallery", "turned")]
            usual = usual_relief(calm)
            found["sitting"] += [aligned(s.relief - calm[0].relief) / 2**0.5 for s in calm[1:]]
            for sample in (*filmed, *(s for s in laser[person] if s not in calm)):
                difference, condition = aligned(sample.relief - usual), sample.row["condition"]
                if condition == "turned" and sample.face.sensor.direction[0] < 0:
                    difference = difference[MIRRORED]
                found[condition.replace("gallery", "neutral")].append(difference)
    return found


def identity_factor(camera: np.ndarray) -> np.ndarray:
    """Widen the model's people, and keep the directions that a scan measures best."""
    between = FRAME.identity_mm @ FRAME.identity_mm.T
    between += ASYMMETRY_MM[0] ** 2 * FRAME.kernel(ASYMMETRY_MM[1])
    for size_mm, length_mm in UNKNOWN_PEOPLE_MM:
        kernel = FRAME.kernel(length_mm)
        between += size_mm**2 * (kernel + kernel[:, MIRRORED]) / 2
    posed = np.linalg.qr(FRAME.similarity)[0]
    unposed = np.eye(len(posed)) - posed @ posed.T
    usual_errors = CALM + 0.15 * FRAME.kernel(3) + 0.35 * camera @ camera.T
    return factor_of(unposed @ between @ unposed, usual_errors, IDENTITY_RANK, floor=0)


def simulated_variation(data: Path) -> Variation:
    found = simulated_differences(data)

    def excess(condition: str, share: float) -> np.ndarray:
        covariance = covariance_of(found[condition], mirror=condition != "turned")
        return share**0.5 * factor_of(covariance, NOISY, RANK)

    def cover(condition: str) -> np.ndarray:
        average = np.nan_to_num(mean_of(found[condition]) - mean_of(found["neutral"]))
        average = (average + average[MIRRORED]) / 2
        scatter = covariance_of([difference - average for difference in found[condition]])
        return np.column_stack([average, factor_of(scatter, NOISY, RANK - 1)]).astype("f4")

    camera = excess("neutral", 0.8)
    return Variation(
        identity=identity_factor(camera),
        sitting=0.5**0.5 * factor_of(covariance_of(found["sitting"]), CALM, RANK),
        movement=excess("expression", 0.5),
        camera=camera,
        turned=excess("turned", 0.7),
        glasses=cover("glasses"),
        beard=cover("beard"),
    )


def simulated_part(variation: Variation) -> Variation:
    """Undo `with_real_people`."""
    camera, movement = variation.camera[:, :RANK], variation.movement[:, :RANK]
    return replace(variation, camera=camera, movement=movement)


def with_real_people(simulated: Variation, people: Iterable[Sequence[Sample]]) -> Variation:
    """Add how each of these people's real frames differ from each other."""
    calm, moving = [], []
    for samples in people:
        still = [sample for sample in samples if sample.row["expression"] in CALM_EXPRESSIONS]
        usual = usual_relief(still)
        for sample in samples:
            (calm if sample in still else moving).append(aligned(sample.relief - usual))
    camera = 0.45**0.5 * factor_of(covariance_of(calm), NOISY, 2 * RANK)
    movement = 0.15**0.5 * factor_of(covariance_of(moving), NOISY, 2 * RANK)
    return replace(
        simulated,
        camera=np.hstack([simulated.camera, camera]),
        movement=np.hstack([simulated.movement, movement]),
    )


def main() -> None:
    data = arguments(__doc__).parse_args().data
    real = samples_of(real_frames(data))
    with_real_people(simulated_variation(data), real.values()).save(VARIATION_FILE)


if __name__ == "__main__":
    main()
