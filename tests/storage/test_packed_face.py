import numpy as np
import pytest
from scipy.spatial import KDTree

import faceviewer as fv
from faceviewer.storage import octree
from faceviewer.storage.packed import pack
from faceviewer.storage.packed_face import FACE_RADIUS_MM, pack_face, unpack_face
from tests.people import scan_of


@pytest.fixture(scope="module")
def arrays():
    return fv.Face.of(fv.analyse(scan_of(0))).to_arrays()


@pytest.mark.parametrize(("count", "span"), [(0, 1), (3, 1), (500, 4), (5000, 3000)])
def test_an_octree_gives_back_its_cells(count, span):
    cells = np.random.default_rng(0).integers(0, span, (count, 3))
    decoded = octree.decode(np.concatenate(octree.encode(cells)))
    assert sorted(map(tuple, decoded)) == sorted({*map(tuple, cells)})


def test_only_the_points_are_rounded(arrays):
    data = pack_face(arrays)
    stored = unpack_face(data)
    points, rounded = arrays["points_mm"].astype(float), stored.pop("points_mm")
    assert len(data) < 0.4 * len(pack(arrays))
    assert pack(dict(sorted(stored.items()))) == pack(
        {name: arrays[name] for name in sorted(arrays.keys() - {"points_mm"})}
    )
    assert rounded[:, 2].argmax() == 0 and (rounded[0] == points[0]).all()
    errors_mm = KDTree(rounded).query(points)[0]
    assert errors_mm[np.linalg.norm(points, axis=1) < FACE_RADIUS_MM - 1].max() < 0.15
    assert errors_mm.max() < 0.45


def test_a_whole_head_takes_no_more_room(arrays):
    directions = np.random.default_rng(0).normal(size=(60_000, 3))
    head = 90 * directions / np.linalg.norm(directions, axis=1, keepdims=True) - (0, 0, 90)
    assert len(pack_face(arrays | {"points_mm": np.vstack([(0, 0, 0), head])})) < 85_000


def test_damage_is_noticed(arrays):
    data = pack_face(arrays)
    for at in range(2000, len(data), 5000):
        with pytest.raises(ValueError, match="damaged"):
            unpack_face(data[:at] + bytes(40) + data[at + 40 :])
