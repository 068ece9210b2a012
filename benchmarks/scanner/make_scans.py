"""Write a simulated 3-D face database with ground truth."""

from __future__ import annotations

import argparse
import csv
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.scanner.heads import DEFAULT_MODEL, EXPRESSIONS, Head, Population
from benchmarks.scanner.rangefinder import Sensor, measure, triangulate
from benchmarks.scanner.unusual import POPULATIONS


@dataclass(frozen=True)
class Shot:
    name: str
    condition: str  # the subset that results are reported under
    expression: str = "neutral"  # "any" draws one that is not neutral
    strength: float = 1.0
    yaw: float = 0.0
    pitch: float = 0.0  # positive looks up
    occluder: str = ""


@dataclass(frozen=True)
class Suite:
    subjects: int
    sensor: Sensor
    shots: tuple[Shot, ...]


GALLERY = Shot("neutral1", "gallery")
NEUTRAL = Shot("neutral2", "neutral")
EMOTIONS = ("anger", "disgust", "fear", "laugh", "sadness", "surprise")
SUITES = {
    "gavab": Suite(61, Sensor(1.5, 0.3, (300, 320)), (
        GALLERY, NEUTRAL,
        Shot("up", "up", pitch=35), Shot("down", "down", pitch=-35),
        Shot("left", "profile", yaw=90), Shot("right", "profile", yaw=-90),
        Shot("smile", "expression", "smile"), Shot("laugh", "expression", "laugh"),
        Shot("gesture", "expression", "any"),
    )),
    "frgc": Suite(466, Sensor(0.9, 0.25, (330, 380)), (
        GALLERY, NEUTRAL, Shot("expression", "expression", "any"),
    )),
    "bosphorus": Suite(105, Sensor(1.0, 0.2, (230, 250)), (
        GALLERY, NEUTRAL,
        *(Shot(f"yaw{yaw}", f"yaw{abs(yaw)}", yaw=yaw) for yaw in (10, 20, 30, 45, -45, 90, -90)),
        Shot("hand_mouth", "occlusion", occluder="hand_mouth"),
        Shot("hand_eye", "occlusion", occluder="hand_eye"),
    )),
    "everyday": Suite(50, Sensor(1.5, 0.3, (300, 320)), (
        GALLERY, Shot("up", "turned", yaw=25, pitch=25), Shot("down", "turned", yaw=-25, pitch=-25),
        Shot("expression", "expression", "any"), Shot("glasses", "glasses", occluder="glasses"),
        Shot("beard", "beard", occluder="beard"),
    )),
    "bu3dfe": Suite(100, Sensor(1.5, 0.15, (190, 230)), (
        GALLERY,
        *(Shot(f"{e}{n}", f"level{n}", e, n / 4) for e in EMOTIONS for n in (1, 2, 3, 4)),
    )),
}  # fmt: skip

population = cache(Population)


def write_ply(path: Path, points: np.ndarray, triangles: np.ndarray) -> None:
    faces = np.empty(len(triangles), [("corners", "u1"), ("index", "<i4", 3)])
    faces["corners"], faces["index"] = 3, triangles
    header = (
        f"ply\nformat binary_little_endian 1.0\nelement vertex {len(points)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    path.write_bytes(header.encode() + points.astype("<f4").tobytes() + faces.tobytes())


def truth_row(
    file: Path, subject: str, shot: Shot, expression: str, pose: Sequence[float], head: Head
) -> dict[str, object]:
    """One row of truth.csv, without its landmarks."""
    row: dict[str, object] = {
        "file": file.as_posix(), "subject": subject, "condition": shot.condition,
        "expression": expression,
    }  # fmt: skip
    row |= dict(zip(("yaw", "pitch", "roll"), np.round(pose, 3), strict=True))
    return row | {f"r{i}{j}": round(value, 7) for (i, j), value in np.ndenumerate(head.rotation)}


def landmark_columns(head: Head, offset: np.ndarray, gain: float = 1) -> dict[str, object]:
    return {
        f"{name}_{axis}": round(gain * value, 3)
        for name, point in head.landmarks.items()
        for axis, value in zip("xyz", point + offset, strict=True)
    }


def write_database(scan: Callable[[int], list[dict[str, object]]], count: int, out: Path) -> None:
    """Scan subjects 0 to `count` on all cores, and write their rows to truth.csv."""
    with ProcessPoolExecutor() as pool:
        rows = [row for batch in pool.map(scan, range(count)) for row in batch]
    with (out / "truth.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    print(f"{len(rows)} scans of {count} subjects in {out}")


def scan_subject(number: int, options: argparse.Namespace) -> list[dict[str, object]]:
    """Write one subject's scans and return their rows of truth.csv."""
    suite, people = SUITES[options.suite], population(options.model)
    person = people.person(np.random.default_rng([options.seed, number]))
    person = POPULATIONS[options.population](person, people, options.seed, number)
    subject = f"s{number + 1:04d}"
    rows = []
    for index, shot in enumerate(suite.shots):
        rng = np.random.default_rng([options.seed, number, index + 1])
        expression = shot.expression
        if expression == "any":
            expression = str(rng.choice(list(EXPRESSIONS)[1:]))
        pose = (shot.yaw + rng.normal(0, 4), shot.pitch + rng.normal(0, 5), rng.normal(0, 3))
        head = people.sitting(
            person, rng, expression=EXPRESSIONS[expression], strength=shot.strength, pose=pose,
            occluder=shot.occluder,
        )  # fmt: skip
        grid = measure(head, suite.sensor, rng)
        points, triangles = triangulate(grid, 6 * suite.sensor.spacing)
        offset = rng.normal((0, 0, -1500), (30, 30, 100))
        file = Path("gallery" if shot is GALLERY else "probes", subject, f"{shot.name}.ply")
        (options.out / file).parent.mkdir(parents=True, exist_ok=True)
        write_ply(options.out / file, points + offset, triangles[: 0 if options.points else None])
        row = truth_row(file, subject, shot, expression, pose, head)
        rows.append(row | landmark_columns(head, offset))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--subjects", type=int, help="default: as many as the real database")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--population", choices=POPULATIONS, default="usual")
    parser.add_argument("--points", action="store_true", help="point clouds, not meshes")
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    options = parser.parse_args()
    count = options.subjects or SUITES[options.suite].subjects
    write_database(partial(scan_subject, options=options), count, options.out)


if __name__ == "__main__":
    main()
