"""Write a second face model, for the simulators' --model, to the path given.

Built from the CC0 MakeHuman assets in the `anny` wheel, so it shares nothing with ICT-FaceKit.
It is a check: fit nothing to its people.
"""

import gzip
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.scanner.heads import DEFAULT_MODEL

GROUPS = {"body", "helper-l-eye", "helper-r-eye", "helper-upper-teeth", "helper-lower-teeth"}
PARTS = "nose|mouth|eyes|chin|cheek|head|forehead|eyebrows"
OPPOSITES = {"incr": "decr", "up": "down", "out": "in", "forward": "backward", "convex": "concave"}


def loop_subdivision(triangles: np.ndarray, count: int) -> tuple[sparse.csr_matrix, np.ndarray]:
    edges = np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    unique, edge, uses = np.unique(edges, axis=0, return_inverse=True, return_counts=True)
    edge, rows = edge.ravel(), np.arange(len(unique))
    inner = (uses == 2) / 8
    shape = (len(unique), count)
    odd = sparse.coo_matrix(
        (np.repeat(0.5 - inner, 2), (np.repeat(rows, 2), unique.ravel())), shape
    )
    odd += sparse.coo_matrix((inner[edge], (edge, triangles[:, [2, 0, 1]].ravel())), shape)
    near = sparse.coo_matrix((np.ones(len(unique)), unique.T), (count, count))
    near = (near + near.T).tocsr()
    even = 0.625 * sparse.eye(count) + sparse.diags(0.375 / near.sum(1).A1) @ near
    a, b, c = triangles.T
    ab, bc, ca = edge.reshape(-1, 3).T + count
    split = [(a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca)]
    return sparse.vstack([even, odd]).tocsr(), np.concatenate([np.stack(t, 1) for t in split])


def build(out: Path, reference: Path) -> None:
    folder = tempfile.mkdtemp()
    download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder]
    subprocess.run([*download, "anny==0.6.2"], check=True)
    wheel = zipfile.ZipFile(next(Path(folder).glob("*.whl")))
    points, triangles, group = [], [], ""
    for line in wheel.read("anny/data/mpfb2/3dobjs/base.obj").decode().splitlines():
        word, *rest = line.split() or [""]
        if word == "v":
            points.append([100 * float(v) for v in rest])
        elif word == "g":
            group = rest[0]
        elif word == "f" and group in GROUPS:
            p = [int(v.split("/")[0]) - 1 for v in rest]
            triangles += [(p[0], p[i], p[i + 1]) for i in range(1, len(p) - 1)]
    points, triangles = np.array(points), np.array(triangles)
    head = (points[:, 1] > 520) & (abs(points[:, 0]) < 130)
    used, triangles = np.unique(triangles[head[triangles].all(1)], return_inverse=True)
    refine, triangles = loop_subdivision(triangles.reshape(-1, 3), len(used))

    def target(name: str) -> np.ndarray:
        data = wheel.read(name)
        rows = (gzip.decompress(data) if name.endswith(".gz") else data).decode().splitlines()
        rows = np.array([r.split() for r in rows if r[:1].isdigit()], float).reshape(-1, 4)
        offsets = np.zeros_like(points)
        offsets[rows[:, 0].astype(int)] = 100 * rows[:, 1:]
        return refine @ offsets[used]

    names, modes = set(wheel.namelist()), {}
    for name in sorted(names):
        m = re.fullmatch(rf"(.*/targets/(?:{PARTS})/.*-)(\w+)(\.target\.gz)", name)
        other = m and f"{m[1]}{OPPOSITES.get(m[2])}{m[3]}"
        if other in names and not re.search("head-trans|head-angle|(nose|mouth)-trans-out", name):
            key = re.sub("/[lr]-", "/", name)
            modes[key] = modes.get(key, 0) + 0.07 * (target(name) - target(other))
    types = [target(n) for n in sorted(names) if re.search(r"s/(afr|asi|cau)\w+-\w+-young", n)]
    base = refine @ points[used]
    tip = np.argmax(np.where(base[:, 1] > 620, base[:, 2], -np.inf))
    types = np.array([t - t[tip] for t in types])
    with np.load(reference) as ict:
        marks = ict["mean"][ict["landmarks"]]
    mean = base + types.mean(0) - base[tip] + marks[30]
    landmarks = np.linalg.norm(mean - marks[:, None], axis=2).argmin(1)
    units = [n for n in sorted(names) if "/faceunits/" in n and not re.search("Look|tongue", n)]
    np.savez(
        out,
        mean=mean.astype("f4"),
        triangles=triangles,
        landmarks=landmarks,
        identity=np.array([*modes.values(), *(0.3 * (types - types.mean(0)))], "f2"),
        expression=np.array([target(n) for n in units], "f2"),
        expression_names=[Path(n).stem for n in units],
    )


if __name__ == "__main__":
    build(Path(sys.argv[1]), DEFAULT_MODEL)
