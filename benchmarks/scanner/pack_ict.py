"""Make ict_face_model.npz from a checkout of ICT-FaceKit. Usage: pack_ict.py FaceXModel OUT.npz"""

import sys
from pathlib import Path

import numpy as np

# Vertex ranges from ICT-FaceKit's README: skin and sockets, front teeth, scleras.
PARTS = np.r_[0:14062, 17607:18679, 19814:20884, 21451:22221, 23021:23791]
MULTI_PIE_68 = [
    1225, 1888, 1052, 367, 1719, 1722, 2199, 1447, 966, 3661, 4390, 3927, 3924, 2608, 3272, 4088,
    3443, 268, 493, 1914, 2044, 1401, 3615, 4240, 4114, 2734, 2509, 978, 4527, 4942, 4857, 1140,
    2075, 1147, 4269, 3360, 1507, 1542, 1537, 1528, 1518, 1511, 3742, 3751, 3756, 3721, 3725, 3732,
    5708, 5695, 2081, 0, 4275, 6200, 6213, 6346, 6461, 5518, 5957, 5841, 5702, 5711, 5533, 6216,
    6207, 6470, 5517, 5966,
]  # fmt: skip


def rows(path: Path, kind: str) -> list[list[str]]:
    return [line.split()[1:] for line in path.read_text().splitlines() if line[:2] == f"{kind} "]


def points_mm(path: Path) -> np.ndarray:
    return 10 * np.array(rows(path, "v"), float)[PARTS, :3]


def pack(folder: Path, out: Path) -> None:
    neutral = folder / "generic_neutral_mesh.obj"
    mean = points_mm(neutral)
    polygons = [[int(corner.split("/")[0]) - 1 for corner in row] for row in rows(neutral, "f")]
    fans = np.array([(p[0], p[i], p[i + 1]) for p in polygons for i in range(1, len(p) - 1)])
    others = ("identity", "generic", "Pupil", "eyeLook")
    expressions = sorted(p for p in folder.glob("*.obj") if not p.name.startswith(others))
    np.savez_compressed(
        out,
        mean=mean.astype("f4"),
        triangles=np.searchsorted(PARTS, fans[np.isin(fans, PARTS).all(1)]).astype("i4"),
        identity=np.array([points_mm(p) - mean for p in sorted(folder.glob("identity*"))], "f2"),
        expression=np.array([points_mm(p) - mean for p in expressions], "f2"),
        expression_names=[p.stem for p in expressions],
        landmarks=MULTI_PIE_68,
    )


if __name__ == "__main__":
    pack(Path(sys.argv[1]), Path(sys.argv[2]))
