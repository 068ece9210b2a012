"""Write the scans that the built-in face model is fitted to.

They imitate a studio rig: hair under a cap, three views merged, and landmarks in truth.csv.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from benchmarks.scanner.heads import DEFAULT_MODEL, EXPRESSIONS, LANDMARKS, Head, Population
from benchmarks.scanner.make_scans import landmark_columns, population, write_database, write_ply
from benchmarks.scanner.rangefinder import Sensor, measure
from benchmarks.scanner.unusual import varied
from faceviewer.core.geometry import turn

VIEWS_DEG = ((52, -8), (-52, -8), (0, 22))
OUTER_LANDMARKS = 60  # the rest are on the inner lips, which touch and part
SITTINGS = 3


def merged_views(head: Head, sensor: Sensor, rng: Generator) -> np.ndarray:
    views = []
    for rotation in (turn(*angles) for angles in VIEWS_DEG):
        marks = {name: rotation @ point for name, point in head.landmarks.items()}
        seen = replace(head, points=head.points @ rotation.T, rotation=rotation, landmarks=marks)
        points = measure(seen, sensor, rng).reshape(-1, 3)
        views.append(points[~np.isnan(points[:, 2])] @ rotation)
    return np.concatenate(views)


def draw_expression(people: Population, rng: Generator) -> tuple[str, dict[str, float]]:
    """A named expression, a random mixture of movements, or none."""
    kind = rng.choice(["named", "mixed", "neutral"], p=[0.5, 0.35, 0.15])
    if kind == "mixed":
        stems = sorted({name.split("_")[0] for name in people.expression_names} - {"mouthClose"})
        movements = [*rng.choice(stems, 4), *rng.choice(people.expression_names, 2)]
        return "mixed", {str(name): rng.uniform(0.2, 1) for name in movements}
    name = str(rng.choice(list(EXPRESSIONS)[1:])) if kind == "named" else "neutral"
    return name, EXPRESSIONS[name]


def scan_subject(number: int, options: argparse.Namespace) -> list[dict[str, object]]:
    people = population(options.model)
    for index in set(range(OUTER_LANDMARKS)) - set(LANDMARKS.values()):
        people.landmarks[f"point{index}"] = int(people.multi_pie[index])
    rng = np.random.default_rng([options.seed, number])
    person = varied(people.person(rng), people, options.seed, number)
    size = np.ptp(person[:, 1]) / np.ptp(people.mean[:, 1])
    sensor = Sensor(1.8 * size, 0.1, (230 * size, 270 * size))
    rows = []
    for sitting in range(SITTINGS):
        name, shapes = draw_expression(people, rng) if sitting else ("neutral", {})
        head = people.sitting(
            person, rng, expression=shapes, strength=rng.uniform(0.5, 1.2), pose=(0, 0, 0),
            capped=True,
        )  # fmt: skip
        file = Path(f"s{number + 1:04d}", f"{sitting}.ply")
        (options.out / file).parent.mkdir(parents=True, exist_ok=True)
        write_ply(options.out / file, merged_views(head, sensor, rng), np.empty((0, 3), int))
        row = {"file": file.as_posix(), "subject": file.parent.name, "expression": name}
        rows.append(row | landmark_columns(head, np.zeros(3)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--subjects", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    options = parser.parse_args()
    write_database(partial(scan_subject, options=options), options.subjects, options.out)


if __name__ == "__main__":
    main()
