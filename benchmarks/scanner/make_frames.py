"""Write simulated depth-camera captures with ground truth."""

from __future__ import annotations

import argparse
import json
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.scanner.depth_camera import CAMERAS, photograph
from benchmarks.scanner.heads import DEFAULT_MODEL, EXPRESSIONS, Head
from benchmarks.scanner.make_scans import (
    GALLERY,
    NEUTRAL,
    Shot,
    landmark_columns,
    population,
    truth_row,
    write_database,
)
from benchmarks.scanner.unusual import POPULATIONS

SHOTS = (
    GALLERY, NEUTRAL,
    Shot("expression", "expression", "any"), Shot("turned", "turned", yaw=40, pitch=-10),
    Shot("glasses", "glasses", occluder="glasses"), Shot("beard", "beard", occluder="beard"),
)  # fmt: skip
CALIBRATION_ERROR = 0.007  # of depth, between one camera or day and the next


def film_subject(number: int, options: argparse.Namespace) -> list[dict[str, object]]:
    """Write one subject's captures and return their rows of truth.csv."""
    camera, people = CAMERAS[options.camera], population(options.model)
    person = people.person(np.random.default_rng([options.seed, number]))
    person = POPULATIONS[options.population](person, people, options.seed, number)
    subject, rows = f"s{number + 1:04d}", []
    for index, shot in enumerate(SHOTS):
        if options.shots and shot.name not in options.shots:
            continue
        day = [options.seed, number, 100 + index, list(CAMERAS).index(options.camera)]
        rng = np.random.default_rng([*day, 1])
        expression = shot.expression
        if expression == "any":
            expression = str(rng.choice(list(EXPRESSIONS)[1:]))
        start = (shot.yaw * rng.choice([-1, 1]), shot.pitch, 0) + rng.normal(0, (5, 6, 3))
        nose = np.array([*rng.normal(0, 30, 2), -rng.uniform(*camera.distances)])
        wall = rng.uniform(500, 1500) - nose[2]
        gain = 1 + rng.normal(0, CALIBRATION_ERROR)
        stem = Path("gallery" if shot is GALLERY else "probes", subject, shot.name)
        first: Head | None = None
        for frame in range(options.frames):
            phase = 2 * np.pi * frame / options.frames  # the head sways once, from side to side
            pose = start + (20 * np.sin(phase), 7 * np.sin(2 * phase), 0)
            head = people.sitting(
                person, np.random.default_rng([*day, 2]), expression=EXPRESSIONS[expression],
                strength=1, pose=tuple(pose), occluder=shot.occluder,
            )  # fmt: skip
            first = first or head
            offset = nose - first.landmarks["nose_tip"]
            depth = gain * photograph(head, offset, wall, camera, rng) / camera.depth_unit
            file = stem / f"{frame:04d}.png" if options.frames > 1 else stem.with_suffix(".png")
            (options.out / file).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(np.round(depth).astype("u2")).save(options.out / file, compress_level=1)
            row = truth_row(file, subject, shot, expression, pose, head)
            rows.append(row | landmark_columns(head, offset, gain))
        details = camera.intrinsics() | ({"fps": 15} if options.frames > 1 else {})
        (options.out / file).with_name("intrinsics.json").write_text(json.dumps(details))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("camera", choices=CAMERAS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--subjects", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--population", choices=POPULATIONS, default="usual")
    parser.add_argument("--frames", type=int, default=1, help="more than 1 writes clips")
    parser.add_argument("--shots", nargs="+", choices=[shot.name for shot in SHOTS])
    parser.add_argument("--model", type=Path, default=DEFAULT_MODEL)
    options = parser.parse_args()
    write_database(partial(film_subject, options=options), options.subjects, options.out)


if __name__ == "__main__":
    main()
