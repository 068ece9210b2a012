"""Simulated depth cameras and laser scans of the second population; wrong scales; whole rooms."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks import naming
from benchmarks.data import arguments, frames, suite, truth_of
from benchmarks.naming import Shot, nose_cells, open_set, shots_of
from benchmarks.report import share, table
from benchmarks.scanner.depth_camera import CAMERAS
from benchmarks.scanner.make_scans import population
from benchmarks.scanner.rooms import frame_of, furniture
from faceviewer.core.problems import Cause
from faceviewer.matching.function import get_matcher

SCALES = {"0.75 to 1.25": (0.75, 1.25), "0.001 to 1,000": (1e-3, 1e3)}
BYSTANDER_BEHIND_MM = {"Alone": None, "Another behind": (150, 700), "Side by side": (-30, 30)}


def sensors(data: Path, seed: int, people: int) -> Iterator[list[str]]:
    laser = shots_of(suite(data, "gavab", seed, people, "second"))
    yield ["laser", *nose_cells(laser, 8), *open_set(laser, laser)]
    for camera in CAMERAS:
        shots = shots_of(frames(data, camera, seed, people, "second"))
        yield [camera, *nose_cells(shots, 8), *open_set(shots, shots)]
        yield [f"{camera}, laser gallery", "", "", *open_set(laser, shots)]


def rescaled(folder: Path, scales: tuple[float, float], number: int, row: dict[str, str]) -> Shot:
    scale = np.exp(np.random.default_rng(number).uniform(*np.log(scales)))
    scan = fv.read_scan(folder / row["file"])
    analysis = fv.analyse(replace(scan, points=scan.points * scale))
    if analysis.status is fv.Status.FAILED:
        return Shot(row, None)
    return Shot(row, get_matcher(naming.DEFAULT).describe(fv.Face.of(analysis)))


def wrong_scales(folder: Path, pool: Executor) -> Iterator[list[str]]:
    """Every scan, enrolled or probe, gets a scale of its own."""
    rows = truth_of(folder)
    for label, scales in SCALES.items():
        shots = list(pool.map(partial(rescaled, folder, scales), range(len(rows)), rows))
        yield [label, *open_set(shots, shots)]


def room(
    model: Path, seed: int, behind_mm: tuple[float, float] | None, number: int
) -> tuple[bool, bool, bool, float]:
    """Return whether the right face was used, all were counted and it was unclear; and the time."""
    rng, people = np.random.default_rng([seed, number]), population(model)
    camera = list(CAMERAS.values())[number % len(CAMERAS)]
    noses = [np.array([*rng.normal(0, 20, 2), -max(rng.uniform(*camera.distances), 550)])]
    if behind_mm:
        noses[0][0] -= (side := rng.choice([-1, 1])) * 110
        back_mm = rng.uniform(*behind_mm)
        noses.append(noses[0] + (side * (220 + max(back_mm, 0) / 8), rng.normal(0, 20), -back_mm))
    sitting = partial(people.sitting, expression={}, strength=1)
    heads = [sitting(people.person(rng), rng, pose=rng.normal(0, (12, 6, 3))) for _ in noses]
    wall_mm = rng.uniform(300, 3000) - noses[-1][2]
    things = [] if behind_mm else furniture(noses[0], wall_mm, rng)
    scan = frame_of(list(zip(heads, noses, strict=True)), things, wall_mm, camera, rng)
    start = time.process_time()
    analysis = fv.analyse(scan)
    seconds, found = time.process_time() - start, analysis.registration
    is_unclear = any(problem.cause is Cause.UNCLEAR_FACE for problem in analysis.problems)
    is_right = bool(found and not is_unclear and np.linalg.norm(found.nose_tip - noses[0]) < 8)
    return is_right, bool(found and len(found.faces) == len(noses)), is_unclear, seconds


def rooms(model: Path, seed: int, count: int, pool: Executor) -> Iterator[list[str]]:
    for label, behind_mm in BYSTANDER_BEHIND_MM.items():
        *flags, seconds = zip(
            *pool.map(partial(room, model, seed, behind_mm), range(count)), strict=True
        )
        yield [label, *map(share, flags), f"{np.median(seconds):.2f} s"]


def frame_seconds(folder: Path) -> list[str]:
    """From the file to the template, on one core."""
    seconds, describe = [], get_matcher(naming.DEFAULT).describe
    for row in truth_of(folder)[::5]:
        start = time.process_time()
        analysis = fv.analyse(fv.read_scan(folder / row["file"]))
        if analysis.status is not fv.Status.FAILED:
            describe(fv.Face.of(analysis))
        seconds.append(time.process_time() - start)
    return [f"{value:.2f} s" for value in np.quantile(seconds[1:], [0.5, 0.9])]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--seed", type=int, default=1)  # seed 0 was looked at during the design
    options = parser.parse_args()
    data, seed, people = options.data, options.seed, 4 if options.quick else 40
    header = ["Sensor", "Nose within 8 mm", "Doubtful or failed", *naming.HEADER]
    table("The second population, simulated", header, sensors(data, seed, people))
    with ProcessPoolExecutor() as pool:
        rows = wrong_scales(suite(data, "gavab", seed, 4 if options.quick else None), pool)
        table("gavab at wrong scales, simulated", ["Scale", *naming.HEADER], rows)
        header = ["Room", "The nearest used", "Faces counted rightly", "Unclear", "Median time"]
        table("Rooms, simulated", header, rooms(data / "second-population.npz", seed, people, pool))
    rows = ([c, *frame_seconds(frames(data, c, seed, people, "second"))] for c in CAMERAS)
    table("A whole frame on one core", ["Camera", "Median", "Nine in ten"], rows)


if __name__ == "__main__":
    main()
