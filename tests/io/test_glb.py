import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from faceviewer.io.failures import ScanReadError
from faceviewer.io.reading import read_scan
from tests.io.samples import POINTS, TRIANGLES
from tests.io.test_scan_formats import areas_from_front

COMPONENTS = {"uint8": 5121, "int16": 5122, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Builder:
    """A GLB file of one mesh, whose `contents`, `node`, `mesh` and `primitive` a test changes."""

    def __init__(self, points=POINTS):
        self.data, self.views, self.accessors = b"", [], []
        self.attributes = {"POSITION": self.add(points)}
        indices = self.add(TRIANGLES.reshape(-1, 1), "uint32")
        self.primitive = {"attributes": self.attributes, "indices": indices}
        self.node, self.mesh = {"mesh": 0}, {"primitives": [self.primitive]}
        self.contents = {"scenes": [{"nodes": [0]}], "nodes": [self.node], "meshes": [self.mesh]}

    def add(self, values, dtype="float32", **more):
        values = np.asarray(values, dtype)
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        self.data += values.tobytes() + bytes(-values.nbytes % 4)
        kinds = {"componentType": COMPONENTS[dtype], "type": TYPES[values.shape[1]]}
        self.accessors.append({"bufferView": len(self.views) - 1, "count": len(values)})
        self.accessors[-1] |= kinds | more
        return len(self.accessors) - 1

    def __bytes__(self):
        fixed = {"asset": {"version": "2.0"}, "buffers": [{"byteLength": len(self.data)}]}
        arrays = {"bufferViews": self.views, "accessors": self.accessors}
        text = json.dumps(fixed | arrays | self.contents).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


@pytest.fixture
def read(save):
    return lambda glb: read_scan(save("a.glb", bytes(glb)))


def test_morph_targets_take_the_mesh_s_weights_or_else_the_node_s(read):
    glb = Builder()
    glb.primitive["targets"] = [{"POSITION": glb.add(np.ones((20, 3)))}]
    glb.mesh["weights"] = [0.5]
    assert_array_equal(read(glb).points, POINTS + 0.5)
    glb.node["weights"] = [2]
    assert_array_equal(read(glb).points, POINTS + 2)


def test_a_sparse_target_moves_only_its_points(read):
    glb = Builder()
    indices = {"bufferView": glb.add([[3], [7]], "uint8"), "componentType": COMPONENTS["uint8"]}
    sparse = {"count": 2, "indices": indices, "values": {"bufferView": glb.add([[0, 0, 5]] * 2)}}
    glb.accessors.append({"count": 20, "type": "VEC3", "componentType": 5126, "sparse": sparse})
    glb.primitive["targets"], glb.mesh["weights"] = [{"POSITION": len(glb.accessors) - 1}], [1]
    assert_array_equal((read(glb).points - POINTS)[:, 2], 5 * np.isin(range(20), (3, 7)))


def test_quantised_positions_are_fractions(read):
    glb, middle = Builder(), POINTS.mean(axis=0)
    stored = np.rint(np.c_[(POINTS - middle) / 4, np.zeros(20)] * 32767)
    glb.attributes["POSITION"] = glb.add(stored, "int16", type="VEC3", normalized=True)
    glb.views[-1]["byteStride"] = 8
    glb.node |= {"translation": middle.tolist(), "scale": [4] * 3}
    glb.contents["extensionsRequired"] = ["KHR_mesh_quantization"]
    assert_allclose(read(glb).points, POINTS, atol=1e-4)


@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
def test_strips_and_fans(mode, order, read):
    glb = Builder(np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])[order])
    glb.primitive["mode"] = mode
    del glb.primitive["indices"]
    assert_array_equal(areas_from_front(read(glb)), [0.5, 0.5])


def test_only_the_default_scene_is_read_with_its_nested_transforms(read):
    glb = Builder()
    glb.node |= {"scale": [2, 1, 1], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]}
    shift = [*np.eye(4)[:3].ravel(), 0, 0, 7, 1]
    glb.contents["nodes"] += [{"children": [0], "matrix": shift}, {"mesh": 0}]
    glb.contents |= {"scene": 1, "scenes": [{"nodes": [2]}, {"nodes": [1]}]}
    assert_allclose(read(glb).points, POINTS[:, [1, 0, 2]] * (-1, 2, 1) + (0, 0, 7), atol=1e-9)


def test_a_skin_s_joints_place_the_mesh(read):
    glb = Builder()
    glb.attributes["JOINTS_0"] = glb.add([[0, 1, 0, 0]] * 20, "uint8")
    glb.attributes["WEIGHTS_0"] = glb.add([[0.75, 0.25, 0, 0]] * 20)
    inverse_bind = glb.add([[*np.eye(4)[:3].ravel(), 0, -1, 0, 1]] * 2)
    glb.node |= {"skin": 0, "translation": [99, 0, 0]}
    glb.contents["nodes"] += [{"translation": [0, 1, 0]}, {"translation": [8, 1, 0]}]
    glb.contents["skins"] = [{"joints": [1, 2], "inverseBindMatrices": inverse_bind}]
    assert_allclose(read(glb).points, POINTS + (2, 0, 0))


def test_primitives_share_their_points(read):
    glb = Builder()
    glb.mesh["primitives"] *= 2
    assert_array_equal(read(glb).points, POINTS)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "KHR_draco"),
        ({"extensionsRequired": ["ACME_displacement"]}, "ACME_displacement"),
        ({"extensionsUsed": ["EXT_mesh_gpu_instancing"]}, "EXT_mesh_gpu_instancing"),
        ({"buffers": [{"uri": "face.bin"}]}, "face.bin"),
        ({"nodes": [{"mesh": 0, "children": [0]}]}, "tree"),
    ],
)
def test_what_would_give_another_shape_is_refused_by_name(contents, cause, read):
    glb = Builder()
    glb.contents |= contents
    with pytest.raises(ScanReadError, match=cause):
        read(glb)
