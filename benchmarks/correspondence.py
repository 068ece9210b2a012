"""Dense correspondence: the errors of the exported mesh, and its rate beside MeshMonk's."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyvista
from scipy.spatial.distance import cdist

import faceviewer as fv
from benchmarks.data import arguments_in_parts, real_frames, suite, truth_of
from benchmarks.real_frames import ARCHIVE
from benchmarks.report import table
from faceviewer.core.geometry import apply
from faceviewer.core.threads import one_thread
from faceviewer.model.face_model import load_model
from faceviewer.registration.result import LANDMARK_NAMES

Row = dict[str, str]
CROP_MM = 130.0


def neutral_rows(folder: Path) -> list[Row]:
    """Return the scans with no expression: simulated frontal ones, and real ones in any pose."""
    rows = (row for row in truth_of(folder) if row["expression"] == "neutral")
    return [row for row in rows if row["condition"] not in ("up", "down", "profile")]


def true_landmarks(row: Row) -> np.ndarray:
    """Return (10, 3) in the file's coordinates; NaN where there is no label."""
    return np.array(
        [[float(row.get(f"{name}_{axis}") or "nan") for axis in "xyz"] for name in LANDMARK_NAMES]
    )


def surface_of(scan: fv.Scan) -> pyvista.PolyData:
    return pyvista.PolyData.from_regular_faces(scan.points, scan.triangles)


def distances_mm(points: np.ndarray, scan: fv.Scan) -> np.ndarray:
    """Return how far each point is from the scan's triangles, by VTK."""
    closest = surface_of(scan).find_closest_cell(points, return_closest_point=True)[1]
    return np.linalg.norm(closest - points, axis=1)


def mesh_errors(folder: Path, row: Row) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the distances of each landmark to each vertex, and of some vertices to the scan.

    Last comes the share of the vertices that are inferred.
    """
    analysis = fv.analyse(folder / row["file"])
    mesh = fv.dense_mesh(analysis)
    points = apply(np.linalg.inv(analysis.registration.transform), mesh.points_mm)
    apart = distances_mm(points[~mesh.inferred][::17], analysis.scan)
    return cdist(true_landmarks(row), points).astype(np.float32), apart, mesh.inferred.mean()


def accuracy(folder: Path, rows: Sequence[Row]) -> list[str]:
    """Where labels mean other places than ours, the best vertices still show correspondence."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        errors, apart, inferred = zip(*pool.map(partial(mesh_errors, folder), rows), strict=True)
    mesh, apart = fv.dense_mesh(fv.analyse(folder / rows[0]["file"])), np.concatenate(apart)
    means = np.ma.masked_invalid(errors).mean(axis=0)
    each = means[range(len(means)), list(mesh.landmarks.values())]
    figures = (*each, each.mean(), means.min(axis=1).mean())
    return [
        str(len(rows)),
        *("" if mm is np.ma.masked else f"{mm:.2f}" for mm in figures),
        *(f"{mm:.2f}" for mm in (np.mean(apart), np.quantile(apart, 0.99))),
        f"{np.mean(inferred):.0%}",
    ]


def ours(file: Path, row: Row) -> np.ndarray:
    """From a file to the exported files. Returns the vertices in the scan's coordinates."""
    analysis = fv.analyse(file)
    with tempfile.TemporaryDirectory() as out:
        points = fv.read_scan(fv.export_analysis(analysis, out, parts=["mesh"])[0]).points
    return apply(np.linalg.inv(analysis.registration.transform), points)


def theirs(template: fv.DenseMesh, file: Path, row: Row) -> np.ndarray:
    """MeshMonk cannot find a face, so it is given the true pose, and a crop about the true tip."""
    import meshmonk

    rotation = np.array([[float(row[f"r{i}{j}"]) for j in range(3)] for i in range(3)])
    tip, scan = true_landmarks(row)[0], fv.read_scan(file)
    points = (scan.points - tip) @ rotation
    kept = scan.triangles[(np.linalg.norm(points, axis=1) < CROP_MM)[scan.triangles].all(axis=1)]
    used, triangles = np.unique(kept, return_inverse=True)
    triangles = triangles.reshape(-1, 3).astype(np.int32)
    start = load_model().fine_mean_mm.copy()
    start[list(template.landmarks.values())] = load_model().landmark_mean_mm
    result = meshmonk.pyramid_register(
        floating_features=meshmonk.features_from_vertices(start, template.triangles),
        target_features=meshmonk.features_from_vertices(points[used], triangles),
        floating_faces=template.triangles,
        target_faces=triangles,
        rigid_params={"use_scaling": True},
    )
    return result.aligned_vertices @ rotation.T + tip


def race(folder: Path, rows: Sequence[Row]) -> Iterator[list[str]]:
    template = fv.dense_mesh(fv.analyse(folder / rows[0]["file"]))  # also compiles the loops
    methods = {"faceviewer": ours, "MeshMonk": partial(theirs, template)}
    seconds, errors = ({name: [] for name in methods} for _ in range(2))
    for row in rows:
        for name, method in methods.items():
            start = time.perf_counter(), time.process_time()
            with one_thread():
                points = method(folder / row["file"], row)
            seconds[name].append(np.subtract((time.perf_counter(), time.process_time()), start))
            found = points[list(template.landmarks.values())]
            errors[name].append(np.linalg.norm(found - true_landmarks(row), axis=1))
    for name in methods:
        wall_s, cpu_s = np.mean(seconds[name], axis=0)
        ratio = cpu_s / np.mean(seconds["faceviewer"], axis=0)[1]
        yield [name, *(f"{v:.2f}" for v in (np.mean(errors[name]), wall_s, cpu_s)), f"{ratio:.1f}"]


def main() -> None:
    parser = arguments_in_parts(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data, seed, quick = options.data, options.seed, options.quick
    gavab = suite(data, "gavab", seed, 6 if quick else None)
    if options.only != "speed":
        folders = {"gavab, simulated": gavab}
        folders["Second population"] = suite(data, "gavab", seed, 6 if quick else 40, "second")
        if ARCHIVE.exists():
            folders["Real people"] = real_frames(data)
        header = ["Neutral scans", "Count", *LANDMARK_NAMES, "Mean", "With the best vertices"]
        header += ["Measured vertices to the scan, mean", "99th percentile", "Inferred"]
        rows = ([name, *accuracy(f, neutral_rows(f))] for name, f in folders.items())
        table("From each fixed vertex to its landmark, in mm", header, rows)
    if options.only != "accuracy":
        rows = [row for row in truth_of(gavab) if row["condition"] == "gallery"][
            : 2 if quick else 5
        ]
        header = ["", "Landmark error, mm", "Seconds a scan", "CPU seconds", "Our ratio, by CPU"]
        table(f"File to mesh on one core, {len(rows)} simulated scans", header, race(gavab, rows))


if __name__ == "__main__":
    main()
