"""Scans that ordinary databases lack, and surfaces that are no face at all."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from benchmarks.scanner.heads import EXPRESSIONS, Head, ellipsoid, grid_triangles, smooth_field
from benchmarks.scanner.make_scans import population
from benchmarks.scanner.rangefinder import Sensor, measure, triangulate
from faceviewer import Scan

SENSOR = Sensor(1.2, 0.25, (260, 300))


@dataclass(frozen=True)
class Case:
    """`tip` is in the scan's coordinates, or None where there is no face."""

    name: str
    scan: Scan
    tip: np.ndarray | None
    mm_per_unit: float = 1.0


def turned(case: Case, rng: Generator) -> Case:
    rotation = Rotation.random(random_state=rng).as_matrix().T
    scan = Scan(case.scan.points @ rotation, case.scan.triangles)
    return Case(
        case.name, scan, None if case.tip is None else case.tip @ rotation, case.mm_per_unit
    )


def cases(seed: int, number: int) -> Iterator[Case]:
    """Yield every kind of case for one simulated person, each under a random rotation."""
    rng, people = np.random.default_rng([seed, number, 2000]), population()
    person = people.person(rng)

    def posed(yaw: float = 0, expression: str = "neutral", capped: bool = False) -> Head:
        pose = (yaw + rng.normal(0, 8), rng.normal(0, 8), rng.normal(0, 4))
        shapes = EXPRESSIONS[expression]
        return people.sitting(person, rng, expression=shapes, strength=1, pose=pose, capped=capped)

    faces = _faces(posed(), posed(expression="surprise"), rng)
    for case in (*faces, *_others(posed(capped=True), posed(180), rng)):
        yield turned(case, rng)


def _scanned(head: Head, rng: Generator, sensor: Sensor = SENSOR) -> Scan:
    return Scan(*triangulate(measure(head, sensor, rng), 6 * sensor.spacing))


def _faces(head: Head, gaping: Head, rng: Generator) -> Iterator[Case]:
    scan, tip = _scanned(head, rng), head.landmarks["nose_tip"]
    points, triangles = scan.points, scan.triangles
    yield Case("point cloud, shuffled", Scan(rng.permutation(points)), tip)
    yield Case("reversed winding", Scan(points, triangles[:, ::-1]), tip)
    yield Case("closed head and shoulders", Scan(head.points, head.triangles), tip)
    yield Case("open mouth", _scanned(gaping, rng), gaping.landmarks["nose_tip"])
    close = points[np.linalg.norm(points - tip, axis=1) < 110]
    yield Case("2,000 points of a face", Scan(rng.permutation(close)[:2000]), tip)
    yield Case("2,000 points of a bust", Scan(rng.permutation(points)[:2000]), tip)
    yield Case("noise of 1 mm", _scanned(head, rng, Sensor(1.2, 1.0, SENSOR.field)), tip)
    inner = points[np.linalg.norm(points - tip, axis=1) < 60]
    yield Case("cropped to 60 mm", Scan(inner), tip)
    wall = _sheet(900, 4.0, rng)[0] + tip + (150, 0, -450)
    litter = [ellipsoid(tip + rng.normal(0, 40, 3) + (0, 0, 150), (15, 9, 12))[0] for _ in range(4)]
    yield Case("a wall and fragments", Scan(np.concatenate([points, wall, *litter])), tip)
    odd = float(np.exp(rng.uniform(np.log(20), np.log(500))))
    for name, size in (("centimetres", 10), ("metres", 1000), ("inches", 25.4), ("any scale", odd)):
        yield Case(name, Scan(points / size, triangles), tip / size, size)


def _others(bald: Head, away: Head, rng: Generator) -> Iterator[Case]:
    yield Case("wall", Scan(*_sheet(300, 1.5, rng)), None)
    points, triangles = _sheet(300, 1.5, rng)
    folds = smooth_field(points, rng, rng.uniform(12, 35), 9) * (0, 0, 1)
    yield Case("crumpled cloth", Scan(points + folds, triangles), None)
    yield Case("sphere", Scan(*ellipsoid(np.zeros(3), (rng.uniform(60, 130),) * 3)), None)
    yield Case("back of a head", _scanned(away, rng), None)
    tip = bald.landmarks["nose_tip"]
    behind = ((bald.points - tip) @ bald.rotation)[:, 2] < -85
    kept = bald.triangles[behind[bald.triangles].all(axis=1)]
    used, kept = np.unique(kept, return_inverse=True)
    yield Case("skull and ears", Scan(bald.points[used], kept.reshape(-1, 3)), None)
    torso = _scanned(bald, rng, Sensor(2.0, 0.3, (500, 900))).points
    yield Case("torso", Scan(torso[torso[:, 1] < bald.landmarks["chin"][1] - 15]), None)


def _sheet(size_mm: float, spacing_mm: float, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    steps = np.arange(-size_mm / 2, size_mm / 2, spacing_mm)
    x, y = np.meshgrid(steps, -steps)
    points = np.dstack([x, y, rng.normal(0, 0.3, x.shape)]).reshape(-1, 3)
    return points, grid_triangles(*x.shape)
