"""Lay the real frames out as a database with ground truth."""

from __future__ import annotations

import csv
import json
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

ARCHIVE = Path(__file__).parents[2] / "shared" / "real_people" / "kinect2_frames.zip"
FOCAL = 365.5  # pixels; the sensor's nominal value
ENROLLED = 26  # frontal and neutral
EXPRESSIONS = ("mouth-wide", "mouth-open", "neutral", "smile", "frown", "eyes-closed")
LANDMARKS = {
    "eye_outer_right": 0, "eye_inner_right": 2, "eye_inner_left": 4, "eye_outer_left": 6,
    "nose_tip": 8, "mouth_right": 11, "mouth_left": 13,
}  # fmt: skip


def unpack(archive: Path, out: Path) -> None:
    source, subjects, rows = zipfile.ZipFile(archive), {}, []
    for line in source.read("labels.txt").decode().splitlines():
        name, *numbers = line.split()
        person, number = name.split("/")[0], int(name.split("/")[1])
        subject = subjects.setdefault(person, f"p{len(subjects) + 1}")
        file = Path("gallery" if number == ENROLLED else "probes", subject, f"{number:02d}.png")
        target = out / file
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read(f"{name}_depth.png"))
        depth = np.array(Image.open(target), float)
        light = np.array(Image.open(source.open(f"{name}_long_exposure_infrared.png")), float)
        grey = 255 * np.clip(light / np.percentile(light, 99.5), 0, 1) ** 0.7
        Image.fromarray(grey.astype("u1")).save(target.with_suffix(".colour.png"))
        cy, cx = (np.array(depth.shape) - 1) / 2
        camera = {"fx": FOCAL, "fy": FOCAL, "cx": cx, "cy": cy, "depth_unit_mm": 1}
        target.with_suffix(".json").write_text(json.dumps(camera))

        expression, frontal = EXPRESSIONS[number % 6], number // 6 == ENROLLED // 6
        kind = "neutral" if expression == "neutral" else "expression"
        condition = "gallery" if number == ENROLLED else kind if frontal else f"turned-{kind}"
        row = {
            "file": file.as_posix(), "subject": subject, "condition": condition,
            "expression": expression,
        }  # fmt: skip
        pixels = np.array(numbers[4:], int).reshape(-1, 2)
        for landmark, index in LANDMARKS.items():
            u, v = pixels[index]
            z = depth[v, u] or np.nan
            point = ((u - cx) * z / FOCAL, (cy - v) * z / FOCAL, -z)
            row |= {f"{landmark}_{a}": round(c, 1) for a, c in zip("xyz", point, strict=True)}
        rows.append(row)
    with (out / "truth.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
