"""Write one simulated scan as the files people really bring."""

from __future__ import annotations

import gzip
import json
import struct
import sys
from pathlib import Path

import numpy as np

from benchmarks.scanner.heads import Population
from benchmarks.scanner.make_scans import write_ply
from benchmarks.scanner.rangefinder import Sensor, measure, triangulate


def lines(pattern: str, rows: np.ndarray) -> str:
    return "".join(pattern % tuple(row) + "\n" for row in rows.tolist())


def frgc_abs(grid: np.ndarray) -> bytes:
    flags = " ".join(str(int(flag)) for flag in ~np.isnan(grid[..., 2]).ravel())
    axes = np.nan_to_num(grid.reshape(-1, 3).T, nan=-999999)
    body = "".join(" ".join(f"{value:.6f}" for value in axis) + " \n" for axis in axes)
    header = f"{grid.shape[0]} rows\n{grid.shape[1]} columns\npixels (flag X Y Z):\n"
    return f"{header}{flags} \n{body}".encode()


def bosphorus_bnt(grid: np.ndarray) -> bytes:
    rows, columns = grid.shape[:2]
    u, v = np.meshgrid(np.linspace(0, 1, columns), np.linspace(0, 1, rows))
    cells = np.dstack([np.nan_to_num(grid, nan=-1e9), u, v])[::-1].reshape(-1, 5)
    name = b"bs000_N_N_0.png"
    header = struct.pack(f"<HHdH{len(name)}sI", rows, columns, -1e9, len(name), name, cells.size)
    return header + cells.T.astype("<f8").tobytes()


def ply(points: np.ndarray, triangles: np.ndarray, order: str, kind: str, newline: str) -> bytes:
    faces = np.empty(len(triangles), [("corners", "u1"), ("index", f"{order}i4", 3)])
    faces["corners"], faces["index"] = 3, triangles
    header = [
        "ply", f"format binary_{'big' if order == '>' else 'little'}_endian 1.0",
        f"element vertex {len(points)}", *(f"property {kind} {axis}" for axis in "xyz"),
        f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header", "",
    ]  # fmt: skip
    data = points.astype(order + {"float": "f4", "double": "f8"}[kind]).tobytes()
    return newline.join(header).encode() + data + faces.tobytes()


def stl(points: np.ndarray, triangles: np.ndarray) -> bytes:
    facets = np.zeros(len(triangles), [("normal", "<f4", 3), ("xyz", "<f4", (3, 3)), ("_", "<u2")])
    facets["xyz"] = points[triangles]
    return b"solid but binary".ljust(80) + struct.pack("<I", len(facets)) + facets.tobytes()


def sample(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A range image of one face, and its nose tip."""
    rng, people = np.random.default_rng(seed), Population()
    head = people.sitting(people.person(rng), rng, expression={}, strength=1, pose=(12, -6, 3))
    offset = (15, -20, -1400)
    grid = measure(head, Sensor(1.4, 0.2, (240, 280)), rng)
    return grid + offset, head.landmarks["nose_tip"] + offset


def write_all(out: Path, seed: int = 0) -> None:
    grid, tip = sample(seed)
    points, triangles = triangulate(grid, 8)
    v, f = lines("v %.4f %.4f %.4f", points), lines("f %d %d %d", triangles + 1)
    xyz, index = lines("%.3f %.3f %.3f,", points), lines("%d, %d, %d, -1,", triangles)
    corners = np.stack([triangles + 1, np.arange(triangles.size).reshape(-1, 3) + 1], -1)
    clean = ply(points, triangles, "<", "float", "\n")
    with_nan = points.copy()
    with_nan[::997] = np.nan
    good: dict[str, str | bytes] = {
        "clean.ply": clean,
        "09001d12.abs": frgc_abs(grid),
        "09001d14.abs.gz": gzip.compress(frgc_abs(grid)),
        "bs000_N_N_0.bnt": bosphorus_bnt(grid),
        "cara1_frontal1.wrl": "#VRML V1.0 ascii\nSeparator {\n"
        "Transform { translation 0 0 0 scaleFactor 0.5 0.5 0.5 }\nGroup { Separator {\n"
        f"Coordinate3 {{ point [\n{xyz}] }}\n"
        f"IndexedFaceSet {{ coordIndex [\n{index}] }}\n}} }} }}\n",
        "001-001.wrl": "#VRML V2.0 utf8\nViewpoint { position 0 0 0 }\n"
        "Transform { children [ Shape { geometry IndexedFaceSet {\n"
        f"coord Coordinate {{ point [ {xyz[:-2]} ] }}\ncoordIndex [ {index[:-2]} ] }} }} ] }}\n",
        "byte_order_mark.obj": "\ufeff" + v + f,
        "decimal_commas.obj": v.replace(".", ",") + f,
        "negative_indices.obj": v + lines("f %d %d %d", triangles - len(points)),
        "vertex_colours_crlf.obj": (v.replace("\n", " 0.8 0.6 0.5\n") + f).replace("\n", "\r\n"),
        "seams_missing_mtl.obj": "mtllib gone.mtl\n" + v + "vt 0.5 0.5\n" * triangles.size
        + lines("f %d/%d %d/%d %d/%d", corners.reshape(-1, 6)),
        "big_endian_double.ply": ply(points, triangles, ">", "double", "\n"),
        "crlf_header.ply": ply(points, triangles, "<", "float", "\r\n"),
        "nan_vertices.ply": ply(with_nan, triangles, "<", "float", "\n"),
        "binary_named_solid.stl": stl(points, triangles),
        "Şule 顔 (1).PLY": clean,
        "points.xyz": lines("%.3f %.3f %.3f", points),
        "spreadsheet.csv": "Scan export\n\nX;Y;Z\n"
        + lines("%.3f;%.3f;%.3f", points).replace(".", ","),
    }  # fmt: skip
    wall = np.dstack([*np.meshgrid(np.arange(200.0), -np.arange(200.0)), np.zeros((200, 200))])
    bad: dict[str, str | bytes] = {
        "empty.obj": "",
        "cut_short.ply": clean[:-20],
        "cut_short.bnt": bosphorus_bnt(grid)[:5000],
        "cut_short.abs.gz": gzip.compress(frgc_abs(grid))[:5000],
        "claims_two_billion_points.ply": clean.replace(b"%d" % len(points), b"2000000000", 1),
        "index_out_of_range.obj": v + f + "f 1 2 9999999\n",
        "web_page.wrl": "<html><body>404 Not Found</body></html>",
        "a_wall.ply": ply(*triangulate(wall, 8), "<", "float", "\n"),
    }
    for folder, files in (("good", good), ("bad", bad)):
        (out / folder).mkdir(parents=True, exist_ok=True)
        for name, data in files.items():
            (out / folder / name).write_bytes(data.encode() if isinstance(data, str) else data)

    tips = dict.fromkeys(good, tip.tolist())
    turn = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    for name, matrix in (("metres.ply", np.eye(3) / 1000), ("z_up.ply", turn)):
        write_ply(out / "good" / name, points @ matrix.T, triangles)
        tips[name] = (matrix @ tip).tolist()
    (out / "nose_tips.json").write_text(json.dumps(tips, indent=1))


if __name__ == "__main__":
    write_all(Path(sys.argv[1]))
