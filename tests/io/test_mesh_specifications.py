"""The less usual parts of the mesh formats: each is read rightly, or refused by name."""

import base64
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from faceviewer.core.scan import Scan
from faceviewer.io.failures import ScanReadError
from faceviewer.io.ply import ply_bytes
from faceviewer.io.reading import read_scan
from tests.io import samples
from tests.io.samples import COLOURS, COLUMNS, POINTS, QUADS, ROWS, TRIANGLES, lines, sized
from tests.io.test_scan_formats import areas_from_front

XYZ = lines("%g %g %.3f", POINTS)
VTK = "# vtk DataFile Version 4.2\nface\nASCII\nDATASET %s\n"
VTK_POINTS = f"POINTS 20 float\n{XYZ}"
VTK_FACES = f"POLYGONS 24 96\n{sized(TRIANGLES)}"
STRIPS = [[*(np.c_[row, row + COLUMNS].ravel()), -1] for row in np.arange(15).reshape(3, COLUMNS)]
WITH_A_TEN = POINTS.astype("<f4")
WITH_A_TEN.view(np.uint8)[3, 0] = ord("\n")


def text_ply(points, element, body, notes=""):
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat ascii 1.0\n{notes}element vertex {len(points)}\n{properties}{element}\n"
    return f"{header}end_header\n{lines('%g %g %.3f', points)}{body}"


def faces_named(name, count=24):
    return f"element face {count}\nproperty list uchar int {name}"


def vtp(points, polygons, kind="PolyData"):
    def array(name, values, dtype, more=""):
        data = np.asarray(values, dtype.lower()).tobytes()
        apart = (base64.b64encode(struct.pack("<I", len(data))) + base64.b64encode(data)).decode()
        return f'<DataArray type="{dtype}" Name="{name}" format="binary" {more}>{apart}</DataArray>'

    coordinates = array("Points", points, "Float32", 'NumberOfComponents="3"')
    corners = array("connectivity", np.concatenate(polygons), "Int32")
    ends = array("offsets", np.cumsum([len(polygon) for polygon in polygons]), "Int32")
    return (
        f'<VTKFile type="{kind}"><{kind}><Piece NumberOfPoints="{len(points)}" '
        f'NumberOfPolys="{len(polygons)}"><Points>{coordinates}</Points>'
        f"<Polys>{corners}{ends}</Polys></Piece></{kind}></VTKFile>"
    )


def shape(points=POINTS, faces=TRIANGLES):
    coordinates = f"Coordinate {{ point [{lines('%g %g %.3f,', points)}] }}"
    indices = f"coordIndex [{samples.indices(faces)}]"
    return f"Shape {{ geometry IndexedFaceSet {{ coord {coordinates} {indices} }} }}\n"


VRML_1, VRML_2 = "#VRML V1.0 ascii\n", "#VRML V2.0 utf8\n"
SHAPE, OTHER = shape(), shape(POINTS + 6)
FACES_1 = (
    f"Coordinate3 {{ {samples.COORDINATES} }} "
    f"IndexedFaceSet {{ coordIndex [{samples.indices(QUADS)}] }}"
)
SURFACES = {
    "strips.ply": text_ply(
        POINTS,
        "element tristrips 1\nproperty list int int vertex_indices",
        sized([np.concatenate(STRIPS)]),
    ),
    "renamed.ply": text_ply(POINTS, faces_named("vertex_indexes"), sized(TRIANGLES)),
    "range.ply": text_ply(
        POINTS,
        "element range_grid 25\nproperty list uchar int vertex_indices",
        sized([[i] for i in range(20)] + [[]] * 5),
        f"obj_info num_cols {COLUMNS}\n",
    ),
    "padded.ply": samples.ply() + b"\n",
    "continued.obj": samples.obj().replace(b" -1", b" \\\r\n -1"),
    "comment.obj": b"# from C:\\scans\\\n" + samples.obj().replace(b"f ", b"fo "),
    "ended.stl": samples.binary_stl() + b"endsolid",
    "some_colours.off": f"OFF\n20 24 0\n{XYZ}".replace(
        "\n-3 7.25 -1200.000", "\n-3 7.25 -1200 1 0 0"
    )
    + sized(TRIANGLES[:1])
    + sized(TRIANGLES[1:2], " 255 0 0")
    + sized(TRIANGLES[2:], " 7"),
    "flowing.off": f"OFF 20 24 0\n{XYZ}{sized(TRIANGLES)}".replace("\n", " "),
    "no_keyword.off": f"20 12 0\n{XYZ}{sized(QUADS)}",
    "flowing.vtk": VTK % "POLYDATA" + (VTK_POINTS + VTK_FACES).replace("\n", " "),
    "unnamed.vtk": VTK % "POLYDATA"
    + f"{VTK_POINTS}METADATA\nCOMPONENT_NAMES\nX\n\nZ\n\n{VTK_FACES}",
    "pixels.vtk": VTK % "UNSTRUCTURED_GRID"
    + f"{VTK_POINTS}CELLS 12 60\n{sized(QUADS[:, [0, 1, 3, 2]])}CELL_TYPES 12\n{'8 ' * 12}",
    "blanked.vtk": VTK % "STRUCTURED_GRID"
    + f"DIMENSIONS {COLUMNS} {ROWS + 1} 1\nPOINTS 25 float\n{XYZ}{'0 1 -1200 ' * 5}\n"
    + f"POINT_DATA 25\nFIELD f 1\nvtkGhostType 1 25 unsigned_char\n{'0 ' * 20}{'2 ' * 5}",
    "apart.vtp": vtp(POINTS, QUADS),
    "transposed.npz": samples.npz(vertices=POINTS.T, faces=TRIANGLES.T),
    "counted.npz": samples.npz(points=POINTS, faces=np.c_[np.full(24, 3), TRIANGLES]),
    "switch.wrl": f"{VRML_2}Switch {{ choice [ {OTHER}{SHAPE} ] whichChoice 1 }}",
    "switched_off.wrl": f"{VRML_2}Switch {{ choice [ DEF a {SHAPE}{OTHER} ] }} USE a",
    "proxy.wrl": f"{VRML_2}Collision {{ proxy DEF a {OTHER} children [ {SHAPE} ] }}",
    "script.wrl": f"{VRML_2}DEF a {SHAPE} Script {{ field SFNode x USE a }}",
    "default.wrl": f"{VRML_2}PROTO P [ field SFNode a {OTHER} ] {{ Group {{ }} }} {SHAPE}",
    "switch_1.wrl": f"{VRML_1}Separator {{ Switch {{ Translation {{ translation 9 0 0 }} }}"
    f" Switch {{ whichChild -3 {FACES_1} }} }}",
    "separated_1.wrl": f"{VRML_1}Separator {{ TransformSeparator {{"
    f" Translation {{ translation 9 0 0 }} }} {FACES_1} }}",
}


@pytest.mark.parametrize("name", SURFACES)
def test_the_surface_is_the_plain_file_s(name, save):
    scan = read_scan(save(name, SURFACES[name]))
    assert_array_equal(scan.points[np.lexsort((scan.points[:, 0], -scan.points[:, 1]))], POINTS)
    assert_allclose(areas_from_front(scan), [1.125] * 24)


REFUSED = {
    "as_text.ply": (ply_bytes(Scan(WITH_A_TEN)).replace(b"\n", b"\r\n"), "copied as text"),
    "mesh_as_text.ply": (samples.ply().replace(b"\n", b"\r\n"), "copied as text"),
    "undeclared.ply": (
        text_ply(POINTS, faces_named("vertex_indices"), sized(TRIANGLES, " 3 1 1 1")),
        "more numbers than its header",
    ),
    "unnamed.ply": (text_ply(POINTS, faces_named("other"), sized(TRIANGLES)), "vertex_indices"),
    "spline.obj": (samples.obj([]) + b"cstype bspline\ndeg 3 3\nsurf 0 1 0 1 1 2 3\n", "free-form"),
    "call.obj": (samples.obj() + b"call other.obj\n", "other.obj"),
    "miscounted.stl": (samples.binary_stl().replace(b"\x18\0\0\0", b"\x10\0\0\0", 1), "longer"),
    "quads.stl": (
        "solid\n" + f"outer loop\n{lines('vertex %g %g %g', POINTS[:4])}endloop\n" * 3 + "endsolid",
        "not three whole vertices",
    ),
    "four.off": ("4OFF\n1 0 0\n1 2 3 4\n", "4OFF"),
    "binary.off": (b"OFF BINARY\n\0\0\0\1", "OFF BINARY"),
    "miscounted.off": (f"OFF\n20 20 0\n{XYZ}{sized(TRIANGLES)}", "longer"),
    "miscounted.pcd": (samples.pcd("ascii").replace(b"POINTS 20", b"POINTS 10"), "longer"),
    "undeclared.pcd": (samples.pcd("binary").replace(b"POINTS 20", b"POINTS 10"), "longer"),
    "long.bnt": (samples.bosphorus() + b"\1", "longer"),
    "tetrahedra.vtk": (
        VTK % "UNSTRUCTURED_GRID" + f"{VTK_POINTS}CELLS 1 5\n4 0 1 5 7\nCELL_TYPES 1\n10\n",
        "tetrahedra",
    ),
    "volume.vtk": (VTK % "STRUCTURED_GRID" + f"DIMENSIONS 5 2 2\n{VTK_POINTS}", "a volume"),
    "miscounted.vtk": (VTK % "POLYDATA" + VTK_POINTS + VTK_FACES.replace("24", "20", 1), "longer"),
    "grid.vtp": (vtp(POINTS, QUADS, "UnstructuredGrid"), "UnstructuredGrid"),
    "no_faces.vtp": (vtp(POINTS, QUADS).replace("Polys>", "Other>"), "cut short"),
    "remote.wrl": (f'{VRML_2}{SHAPE}Inline {{ url "scans/other.wrl" }}', "other.wrl"),
    "loop.wrl": (f'{VRML_2}{SHAPE}Inline {{ url "loop.wrl" }}', "lead back"),
    "extrusion.wrl": (f"{VRML_2}{SHAPE}Shape {{ geometry Extrusion {{ }} }}", "Extrusion"),
    "proto.wrl": (f"{VRML_2}PROTO Ear [ ] {{ {OTHER} }} {SHAPE} Ear {{ }}", "PROTO Ear"),
    "extern.wrl": (f'{VRML_2}EXTERNPROTO Ear [ ] "a.wrl" {SHAPE} Ear {{ }}', "EXTERNPROTO Ear"),
    "undefined.wrl": (f"{VRML_2}{SHAPE}USE ear", "no DEF"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_would_give_another_shape_is_refused_by_name(name, save):
    content, cause = REFUSED[name]
    with pytest.raises(ScanReadError, match=cause):
        read_scan(save(name, content))


POLYGON_WRITERS = {
    "a.obj": lambda p, f: lines("v %g %g %g", p) + "f " + " ".join(str(i + 1) for i in f),
    "a.ply": lambda p, f: text_ply(p, faces_named("vertex_indices", 1), sized([f])),
    "a.off": lambda p, f: f"OFF\n{len(p)} 1 0\n{lines('%g %g %g', p)}{sized([f])}",
    "a.vtk": lambda p, f: (
        VTK % "POLYDATA"
        + f"POINTS {len(p)} float\n{lines('%g %g %g', p)}POLYGONS 1 {len(f) + 1}\n{sized([f])}"
    ),
    "a.vtp": lambda p, f: vtp(p, [f]),
    "a.wrl": lambda p, f: VRML_2 + shape(p, [f]),
    "a.npz": lambda p, f: samples.npz(points=p, faces=[f]),
}


@pytest.mark.parametrize("name", POLYGON_WRITERS)
@pytest.mark.parametrize(
    ("outline", "area"),
    [
        ([[3, 0], [3, 1], [1, 1], [1, 3], [0, 3], [0, 0]], 5),
        ([[3, 0], [3, 1], [2, 1], [1, 1], [1, 3], [0, 3], [0, 0]], 5),
        ([[4, 0], [1, 1], [0, 4], [0, 0]], 4),
    ],
)
def test_concave_polygons_keep_their_area_and_winding(name, outline, area, save):
    points = np.c_[outline, np.ones(len(outline))]
    for sign in (1, -1):
        for start in range(len(points)):
            face = np.roll(np.arange(len(points))[::sign], start).tolist()
            areas = sign * areas_from_front(
                read_scan(save(name, POLYGON_WRITERS[name](points, face)))
            )
            assert areas.min() >= 0 and areas.sum() == area


def test_a_concave_polygon_s_texture_follows_its_corners(save):
    outline = np.array([[3, 0], [3, 1], [1, 1], [1, 3], [0, 3], [0, 0]])
    save("a.mtl", "newmtl a\nmap_Kd a.png\n")
    save("a.png")
    text = "mtllib a.mtl\n" + lines("v %g %g 1", outline) + lines("vt %g %g", outline[::-1] / 4)
    scan = read_scan(save("a.obj", text + "f 1/6 2/5 3/4 4/3 5/2 6/1"))
    assert_array_equal(4 * scan.texture.uv[scan.texture.corners], outline[scan.triangles])


def test_zeros_that_fill_a_camera_s_frame_are_dropped_but_a_point_at_the_origin_is_not(save):
    filled = np.r_[np.zeros((40, 3)), POINTS]
    for scan in (Scan(filled), Scan(filled, np.r_[TRIANGLES + 40, [[0, 40, 41]]])):
        read = read_scan(save("a.ply", ply_bytes(scan)))
        assert_array_equal(read.points, POINTS)
        assert_array_equal(read.triangles, TRIANGLES[: len(scan.triangles)])
    assert len(read_scan(save("a.ply", ply_bytes(Scan(POINTS - POINTS[7])))).points) == 20


@pytest.mark.parametrize(("top", "over"), [(1, 1.02), (255, 256)])
def test_one_colour_past_the_top_does_not_darken_the_rest(top, over, save):
    colours = COLOURS / 255 * top
    colours[0] = over
    scan = read_scan(save("a.obj", lines("v %g %g %g %f %f %f", np.c_[POINTS, colours])))
    assert_array_equal(scan.colours, [[255] * 3, *COLOURS[1:]])


def test_a_splat_s_colour_is_its_first_spherical_harmonic(save):
    properties = "\n".join(f"property float f_dc_{i}" for i in range(3))
    text = text_ply(POINTS[:1], properties, " 1 0 -1")
    assert read_scan(save("a.ply", text)).colours.tolist() == [[199, 128, 56]]


def test_an_inline_is_placed_by_the_node_above_it(save):
    save("parts/other.wrl", VRML_2 + SHAPE)
    inline = 'Transform { translation 6 6 6 children Inline { url [ "parts/other.wrl" ] } }'
    scan = read_scan(save("a.wrl", VRML_2 + SHAPE + inline))
    assert_array_equal(scan.points, np.r_[POINTS, POINTS + 6])
    assert len(scan.triangles) == 48


def test_an_elevation_grid_faces_up(save):
    grid = "ElevationGrid { xDimension 3 zDimension 2 xSpacing 2 height [ 1 2 3 4 5 6 ] }"
    scan = read_scan(save("a.wrl", f"{VRML_2}Shape {{ geometry {grid} }}"))
    assert scan.points[[1, 5]].tolist() == [[2, 2, 0], [4, 6, 1]]
    a, b, c = scan.points[scan.triangles.T]
    assert np.cross(b - a, c - a)[:, 1].tolist() == [2] * 4


def test_a_vrml_1_point_set_takes_the_points_that_it_names(save):
    text = (
        f"{VRML_1}Coordinate3 {{ {samples.COORDINATES} }} PointSet {{ startIndex 2 numPoints 3 }}"
    )
    assert_array_equal(read_scan(save("a.wrl", text)).points, POINTS[2:5])
