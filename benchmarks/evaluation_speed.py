"""Time a whole evaluation from files, against pairwise ICP with small_gicp on as many cores.

With --all-pairs, time every pair of 4,007 scans instead. Those take 9 GB in the data folder.
"""

from __future__ import annotations

import json
import math
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import faceviewer as fv
from benchmarks.data import arguments, suite, truth_of
from benchmarks.processes import empty_home, measured
from benchmarks.report import table
from faceviewer.io.tables import write_table
from faceviewer.pipeline.pool import core_count

FRGC_SCANS, SCANS_A_SUBJECT = 4007, 3
PEER_SUBJECTS = 12
CROP_MM, REACH_MM, ITERATIONS = 80, 10.0, 25
VOXELS_MM = (2.0, 4.0)  # the peer's rate depends much on how far the faces are thinned
HEADER = ("Run", "Pairs", "Seconds", "Pairs a second", "Peak memory (MB)")


def icp_pairs(folder: Path, voxel_mm: float, share: int) -> tuple[int, float]:
    """Align probes with gallery scans. Return the pairs, and the seconds spent on aligning alone.

    The peer is given the true nose tip, and its reading, cropping, thinning and trees are free.
    """
    import small_gicp

    clouds: dict[bool, list] = {True: [], False: []}
    count = PEER_SUBJECTS * SCANS_A_SUBJECT
    for row in (truth_of(folder) * (share + 1))[share * count :][:count]:
        tip = np.array([float(row[f"nose_tip_{axis}"]) for axis in "xyz"])
        points = fv.read_scan(folder / row["file"]).points - tip
        face = points[np.linalg.norm(points, axis=1) < CROP_MM]
        cloud = small_gicp.voxelgrid_sampling(face, voxel_mm)
        clouds[row["condition"] == "gallery"].append((cloud, small_gicp.KdTree(cloud)))
    options = {"max_correspondence_distance": REACH_MM, "max_iterations": ITERATIONS}
    start = time.perf_counter()
    for (target, tree), (source, _) in product(clouds[True], clouds[False]):
        small_gicp.align(target, source, tree, registration_type="ICP", **options)
    return len(clouds[True]) * len(clouds[False]), time.perf_counter() - start


def evaluations(label: str, *options: object) -> list[tuple[str, int, float, float]]:
    rows = []
    for state in ("from files", "again, from the cache"):
        run = measured("faceviewer", "evaluate", *options, "--json")
        counts = json.loads(run.output)["counts"]
        pairs = counts["genuine_pairs"] + counts["impostor_pairs"]
        rows.append((f"{label}, {state}", pairs, run.seconds, run.peak_mb))
    return rows


def cells(label: str, pairs: int, seconds: float, peak_mb: float | None = None) -> list[str]:
    memory = f"{peak_mb:,.0f}" if peak_mb else ""
    return [label, f"{pairs:,}", f"{seconds:.1f}", f"{pairs / seconds:,.0f}", memory]


def against_icp(folder: Path) -> None:
    cores, peers = core_count(), []
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        for voxel_mm in VOXELS_MM:
            shares = pool.map(partial(icp_pairs, folder, voxel_mm), range(cores))
            pairs, seconds = np.transpose(list(shares))
            label = f"small_gicp, {voxel_mm:g} mm voxels, aligning alone"
            peers.append((label, int(pairs.sum()), seconds.mean()))
    ours = evaluations("`evaluate`", folder / "gallery", folder / "probes")
    rows = [
        [*cells(*row), *(f"{row[1] / row[2] / (peer[1] / peer[2]):,.1f}" for peer in peers)]
        for row in (*peers, *ours)
    ]
    ratios = (f"Times the rate at {voxel_mm:g} mm" for voxel_mm in VOXELS_MM)
    table(f"Evaluating simulated frgc on {cores} cores", (*HEADER, *ratios), rows)


def all_pairs(folder: Path, count: int, scratch: Path) -> None:
    rows = [(folder.absolute() / row["file"], row["subject"]) for row in truth_of(folder)[:count]]
    write_table(scratch / "manifest.csv", ("file", "subject"), rows)
    runs = evaluations(f"{count:,} scans", scratch / "manifest.csv", "--protocol", "leave-one-out")
    table(f"All pairs on {core_count()} cores", HEADER, [cells(*run) for run in runs])


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--all-pairs", type=int, nargs="?", const=FRGC_SCANS, metavar="SCANS")
    options = parser.parse_args()
    subjects = PEER_SUBJECTS if options.quick else None
    if options.all_pairs and options.all_pairs > 466 * SCANS_A_SUBJECT:
        subjects = math.ceil(options.all_pairs / SCANS_A_SUBJECT)
    folder = suite(options.data, "frgc", subjects=subjects)
    with empty_home(options.data) as scratch:
        # Compile now, as a user's first run does once.
        measured("faceviewer", "identify", *[folder / "gallery/s0001"] * 2, "--no-cache")
        if options.all_pairs:
            all_pairs(folder, options.all_pairs, scratch)
        else:
            against_icp(folder)


if __name__ == "__main__":
    main()
