"""Registration: accuracy under both presets, awkward and real scans, and speed beside Open3D."""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks import real
from benchmarks.awkward_scans import Case, cases, turned
from benchmarks.data import accuracy_options, arguments_in_parts, suite, truth_of
from benchmarks.report import share, table
from faceviewer.core.geometry import angle_between_deg, rotation_in
from faceviewer.pipeline.pool import WorkerPool, core_count
from faceviewer.registration.result import LANDMARK_NAMES

PROFILES, FRONTAL = ("profile", "yaw90"), ("gallery", "neutral")
PEER_STRIDE = 5  # shares no factor with a subject's nine scans, so every pose is met
# A case's name, whether it was handled rightly, whether it was wrongly ok, and its time on a core.
Outcome = tuple[str, bool, bool, float]


def true_landmarks(row: dict[str, str]) -> np.ndarray:
    return np.array([[float(row[f"{name}_{axis}"]) for axis in "xyz"] for name in LANDMARK_NAMES])


def accuracy(folder: Path, preset: str) -> dict[str, str]:
    rows = truth_of(folder)
    files = [folder / row["file"] for row in rows]
    results = [r.summary for r in fv.analyse_files(files, fv.PRESETS[preset], ordered=True)]
    errors_mm, turns_deg = np.full((len(rows), 10), np.inf), np.full(len(rows), np.inf)
    enrolled: dict[str, np.ndarray] = {}
    for i, (row, result) in enumerate(zip(rows, results, strict=True)):
        if result.transform is not None:
            found = [result.landmarks.get(name, [np.inf] * 3) for name in LANDMARK_NAMES]
            errors_mm[i] = np.linalg.norm(found - true_landmarks(row), axis=1)
            truth = np.array([[float(row[f"r{j}{k}"]) for k in range(3)] for j in range(3)])
            pose = rotation_in(result.transform) @ truth
            turns_deg[i] = angle_between_deg(pose, enrolled.setdefault(row["subject"], pose))
    conditions = np.array([row["condition"] for row in rows])
    profile, frontal = np.isin(conditions, PROFILES), np.isin(conditions, FRONTAL)
    ok = np.array([result.status is fv.Status.OK for result in results])
    nine = np.array([np.isfinite(result.keypoints_mm).all() for result in results])
    others_mm = errors_mm[frontal, 1:]
    poses = (c for c in ("neutral", "up", "down", "expression") if c in conditions)
    return {
        "Nose tip within 5 mm, all but profiles": share(errors_mm[~profile, 0] <= 5),
        "Nose tip within 8 mm, profiles": share(errors_mm[profile, 0] <= 8),
        "Other landmarks, neutral, mean": f"{others_mm[np.isfinite(others_mm)].mean():.2f} mm",
        "More than 12 mm off, yet ok": f"{(ok & (errors_mm[:, 0] > 12)).sum()} of {len(rows)}",
        "Neutral frontal scans not ok": share(~ok[frontal]),
        "Neutral frontal scans with nine keypoints": share(nine[frontal]),
    } | {f"Pose, {c}, median": f"{np.median(turns_deg[conditions == c]):.2f}°" for c in poses}


def outcome(case: Case) -> Outcome:
    start = time.process_time()
    analysis = fv.analyse(case.scan)
    seconds, is_ok = time.process_time() - start, analysis.status is fv.Status.OK
    if case.tip is None or analysis.registration is None:
        refused = analysis.status is fv.Status.FAILED
        return case.name, refused and case.tip is None, is_ok, seconds
    error_mm = case.mm_per_unit * np.linalg.norm(analysis.registration.nose_tip - case.tip)
    return case.name, bool(error_mm <= 5), bool(error_mm > 12) and is_ok, seconds


def awkward_outcomes(seed: int, number: int) -> list[Outcome]:
    return [outcome(case) for case in cases(seed, number)]


def real_outcomes(folder: Path, turns: int, name: str) -> list[Outcome]:
    (_, mm_per_unit, tip), rng = real.SCANS[name], np.random.default_rng(0)
    case = Case(name, fv.read_scan(folder / name), np.array(tip), mm_per_unit)
    return [outcome(turned(case, rng)) for _ in range(turns)]


def tallied(batches: Iterator[list[Outcome]]) -> Iterator[tuple[str, str, int, str]]:
    by_name = defaultdict(list)
    for name, *verdicts in (each for batch in batches for each in batch):
        by_name[name].append(verdicts)
    for name, verdicts in by_name.items():
        right, wrongly_ok, seconds = zip(*verdicts, strict=True)
        yield name, share(right), sum(wrongly_ok), f"{np.median(seconds):.2f} s"


def speed(folder: Path) -> Iterator[tuple[str, ...]]:
    """The peer's start-up is left out and ours is not. It gets the better of its two ways."""
    from benchmarks.open3d_peer import nose_tip

    rows = truth_of(folder)
    start = time.perf_counter()
    command = [sys.executable, "-m", "faceviewer", "inspect", folder, "--json", "--no-cache"]
    subprocess.run(command, capture_output=True)
    ours = len(rows) / (time.perf_counter() - start)
    yield "faceviewer inspect", f"{ours:.1f}", "", ""

    sample = rows[::PEER_STRIDE]
    files, tips = [folder / row["file"] for row in sample], [true_landmarks(r)[0] for r in sample]
    with WorkerPool(core_count()) as pool:
        for way, each in (("its own threads", map), ("a process a core", pool.map)):
            list(each(nose_tip, files[:6]))
            start = time.perf_counter()
            errors_mm = np.linalg.norm(np.array(list(each(nose_tip, files))) - tips, axis=1)
            rate = len(files) / (time.perf_counter() - start)
            yield f"Open3D, {way}", f"{rate:.1f}", f"{ours / rate:.1f}", share(errors_mm <= 10)


def report_accuracy(options: argparse.Namespace) -> None:
    data, seed, people = options.data, options.seed, 3 if options.quick else None
    gavab, bosphorus = (suite(data, name, seed, people) for name in ("gavab", "bosphorus"))
    columns = {
        "gavab": accuracy(gavab, "default"),
        "bosphorus": accuracy(bosphorus, "default"),
        "gavab, extreme": accuracy(suite(data, "gavab", seed, people, "extreme"), "default"),
        "gavab, foreign": accuracy(suite(data, "gavab", seed, people, "foreign"), "default"),
        "gavab, paper preset": accuracy(gavab, "paper"),
    }
    rows = ([name, *(c.get(name, "") for c in columns.values())] for name in columns["gavab"])
    table("Registration, simulated", ["Measure", *columns], rows)

    header = ["Input, turned at random", "Tip within 5 mm, or refused if no face", "Wrong, yet ok"]
    header.append("Median time (target for a refusal: 0.5 s)")
    with ProcessPoolExecutor() as pool:
        awkward = pool.map(partial(awkward_outcomes, seed), range(people or 20))
        table("Awkward input, simulated", header, tallied(awkward))
        if options.real.is_dir():
            turns = pool.map(partial(real_outcomes, options.real, people or 20), real.SCANS)
            table("Real scans", header, tallied(turns))


def main() -> None:
    options = accuracy_options(arguments_in_parts(__doc__), real.FOLDER)
    if options.only != "speed":
        report_accuracy(options)
    if options.only != "accuracy":
        gavab = suite(options.data, "gavab", options.seed, 3 if options.quick else None)
        header = ["File to nose tip, all cores", "Scans a second", "Our ratio", "Tip within 10 mm"]
        table("Registration speed, gavab", header, speed(gavab))


if __name__ == "__main__":
    main()
