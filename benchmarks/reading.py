"""Time each reader against the usual way to read the same file."""

from __future__ import annotations

import gzip
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyvista
import trimesh

from benchmarks.data import arguments
from benchmarks.report import table
from faceviewer.io.reading import read_scan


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


def compare(path: Path, peer: Callable[[Path], object], clock: Callable[[], float]) -> list[str]:
    """Return the best milliseconds of alternating runs, ours and the peer's, and their ratio."""
    runs: list[list[float]] = []
    while len(runs) < 3 or (len(runs) < 15 and np.sum(runs) < 1):
        runs.append([])
        for reader in (read_scan, peer):
            start = clock()
            reader(path)
            runs[-1].append(clock() - start)
    ours, theirs = np.min(runs, axis=0)
    return [f"{1000 * ours:,.1f}", f"{1000 * theirs:,.1f}", f"{ours / theirs:.2f}"]


def frgc_rows(folder: Path, clock: Callable[[], float]) -> Iterator[list[str]]:
    for share in (0.3, 1.0):
        write_frgc(path := folder / "00001d1.abs.gz", share)
        yield [f"{share:.0%}", *compare(path, read_frgc_plainly, clock)]


def mesh_rows(folder: Path, counts: list[int], clock: Callable[[], float]) -> Iterator[list[str]]:
    for count in counts:
        for path in write_meshes(folder, count):
            yield [
                f"{path.stem} `{path.suffix}`",
                f"{count:,}",
                *compare(path, pyvista.read, clock),
            ]
            path.unlink()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--points", type=int, nargs="+", default=[10_000, 300_000])
    parser.add_argument("--cpu-time", action="store_true", help="steadier on a busy machine")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    counts = options.points[: 1 if options.quick else None]
    with tempfile.TemporaryDirectory() as name:
        header = ["Cells measured", "Ours (ms)", "gzip and loadtxt (ms)", "Ratio"]
        table("Reading a 480 × 640 .abs.gz", header, frgc_rows(Path(name), clock))
        header = ["Format", "Points", "Ours (ms)", "PyVista (ms)", "Ratio"]
        table("Reading meshes", header, mesh_rows(Path(name), counts, clock))


if __name__ == "__main__":
    main()
