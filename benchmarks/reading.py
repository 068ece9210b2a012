"""Time each reader against the usual way to read the same file.

python -m benchmarks.reading [--points 10000 300000 3000000] [--cpu-time]
"""

from __future__ import annotations

import argparse
import gzip
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyvista
import trimesh

from faceviewer.io import read_scan

FRGC_TARGET = 0.5  # our time over the peer's
PYVISTA_TARGET = 1.3


def range_image(rows: int, columns: int) -> np.ndarray:
    """Return a noisy dome (rows, columns, 3) in millimetres, as far away as a scanned face."""
    y, x = np.meshgrid(np.linspace(150, -150, rows), np.linspace(-200, 200, columns), indexing="ij")
    z = -1500 + 100 * np.exp(-(x * x + y * y) / 100**2)
    return np.dstack([x, y, z]) + np.random.default_rng(0).normal(0, 0.05, (rows, columns, 3))


def write_frgc(path: Path, measured_share: float) -> None:
    grid = range_image(480, 640).reshape(-1, 3)
    radii = np.hypot(grid[:, 0], grid[:, 1])
    valid = radii <= np.quantile(radii, measured_share)
    grid[~valid] = -999999
    with gzip.open(path, "wt", compresslevel=6) as file:
        file.write("480 rows\n640 columns\npixels (flag X Y Z):\n")
        np.savetxt(file, [valid], "%d")
        np.savetxt(file, grid.T, "%.6f")


def read_frgc_plainly(path: Path) -> np.ndarray:
    with gzip.open(path, "rt") as file:
        return np.loadtxt(file, skiprows=3)


def write_meshes(folder: Path, count: int) -> Iterator[Path]:
    """Write one mesh in each format that PyVista reads, one file at a time."""
    side = round(count**0.5)
    grid = pyvista.StructuredGrid(*np.moveaxis(range_image(side, side), 2, 0).astype(np.float32))
    mesh = grid.extract_surface(algorithm="dataset_surface").triangulate()
    mesh.clear_data()
    for suffix in ("ply", "stl", "vtk", "vtp"):
        for kind in ("binary", "text"):
            mesh.save(folder / f"{kind}.{suffix}", binary=kind == "binary")
            yield folder / f"{kind}.{suffix}"
    points, triangles = np.asarray(mesh.points), mesh.regular_faces
    for name in ("text.obj", "binary.glb"):
        trimesh.Trimesh(points, triangles, process=False).export(folder / name)
        yield folder / name
    with (folder / "text.wrl").open("w") as file:
        file.write("#VRML V2.0 utf8\nShape { geometry IndexedFaceSet {\n")
        np.savetxt(
            file, points, "%.4f %.4f %.4f,", header="coord Coordinate { point [", comments=""
        )
        np.savetxt(file, triangles, "%d, %d, %d, -1,", header="] } coordIndex [", comments="")
        file.write("] } }\n")
    yield folder / "text.wrl"
    np.savetxt(folder / "text.pts", points, "%.4f", header=str(len(points)), comments="")
    yield folder / "text.pts"


def compare(
    label: str,
    path: Path,
    peer: Callable[[Path], object],
    target: float,
    clock: Callable[[], float],
) -> bool:
    """Print the best times of alternating runs, and return whether the target is met."""
    runs: list[list[float]] = []
    while len(runs) < 3 or (len(runs) < 15 and np.sum(runs) < 1):
        runs.append([])
        for reader in (read_scan, peer):
            start = clock()
            reader(path)
            runs[-1].append(clock() - start)
    ours, theirs = np.min(runs, axis=0)
    verdict = "" if ours <= target * theirs else f"  misses {target}"
    print(f"{label:<34}{1000 * ours:9.1f}{1000 * theirs:9.1f}{ours / theirs:8.2f}{verdict}")
    return not verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, nargs="+", default=[10_000, 300_000])
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter

    print(f"{'':<34}{'ours ms':>9}{'peer ms':>9}{'ratio':>8}")
    met = []
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "00001d1.abs.gz")
        for share in (0.3, 1.0):
            write_frgc(path, share)
            label = f"480 x 640 abs.gz, {share:.0%} measured"
            met.append(compare(label, path, read_frgc_plainly, FRGC_TARGET, clock))
        for count in options.points:
            for path in write_meshes(Path(name), count):
                label = f"{path.stem} {path.suffix}, {count:,} points"
                met.append(compare(label, path, pyvista.read, PYVISTA_TARGET, clock))
                path.unlink()
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
