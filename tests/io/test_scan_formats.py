import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from faceviewer.core.scan import Scan
from faceviewer.io.failures import ScanReadError
from faceviewer.io.ply import write_ply
from faceviewer.io.reading import read_scan, side_files
from faceviewer.io.text import read_numbers
from tests.io import samples
from tests.io.samples import COLOURS, FILES, GRID, POINTS, TRIANGLES, lines


def areas_from_front(scan):
    a, b, c = scan.points[scan.triangles.T]
    return np.cross(b - a, c - a)[:, 2] / 2


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_surface(name, save):
    make, has_faces, has_colours = FILES[name]
    scan = read_scan(save(name, make()))
    order = np.lexsort((scan.points[:, 0], -scan.points[:, 1]))
    assert_array_equal(scan.points[order], POINTS)
    assert_allclose(areas_from_front(scan), [1.125] * 24 * has_faces)
    assert_array_equal(scan.colours, COLOURS if has_colours else None)
    assert (scan.points.dtype, scan.triangles.dtype) == (np.float64, np.int32)
    assert scan.points.flags.carray and scan.triangles.flags.carray
    assert scan.source.name == name


@given(st.lists(st.floats(-1e12, 1e12)), st.sampled_from(["%r", "%.6f", "%+.9E", "%.30f"]))
def test_numbers_are_read_as_python_reads_them(values, pattern):
    words = [pattern % value for value in values]
    text = " ".join(words).encode() + b"\n"
    for written in (text, text.replace(b".", b",")):
        assert_allclose(read_numbers(written), list(map(float, words)), rtol=1e-14, atol=1e-290)


def test_spellings_of_a_missing_number():
    numbers = read_numbers(b"nan -NaN inf -1.#IND00 1.#QNAN nan(ind) Infinity .5 5.\n")
    assert_array_equal(numbers, [np.nan] * 7 + [0.5, 5])


def test_obj_counts_negative_indices_from_the_latest_vertex(save):
    text = "".join(
        lines("v %g %g %.3f", POINTS[t]) + "f -3//1 -2//1 \\\n -1//1\n" for t in TRIANGLES
    )
    scan = read_scan(save("blocks.obj", text))
    assert_array_equal(scan.points[scan.triangles], POINTS[TRIANGLES])


def test_obj_vertex_colours(save):
    scan = read_scan(save("a.obj", lines("v %g %g %g %f %f %f", np.c_[POINTS, COLOURS / 255])))
    assert_array_equal(scan.colours, COLOURS)


def test_missing_points_go_with_their_triangles_and_colours(tmp_path):
    points = POINTS.copy()
    points[0], points[7, 1] = np.nan, 3e38
    write_ply(tmp_path / "a.ply", Scan(points, TRIANGLES, COLOURS))
    scan = read_scan(tmp_path / "a.ply")
    whole = ~np.isin(TRIANGLES, (0, 7)).any(axis=1)
    assert_array_equal(scan.points[scan.triangles], POINTS[TRIANGLES[whole]])
    assert_array_equal(scan.colours, np.delete(COLOURS, (0, 7), axis=0))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.abs", samples.frgc),
        ("a.abs", lambda g: samples.frgc(g, 0)),
        ("a.bnt", samples.bosphorus),
    ],
)
def test_a_range_image_is_not_joined_over_holes_or_jumps(name, write, save):
    grid = GRID.copy()
    grid[0, 0] = np.nan
    grid[:, -1, 2] -= 80
    scan = read_scan(save(name, write(grid)))
    assert_array_equal(scan.points, grid.reshape(-1, 3)[1:])
    assert_allclose(areas_from_front(scan), [1.125] * 17)
    assert scan.units == "mm"


def test_vrml_2_places_each_use_of_a_part(save):
    text = samples.vrml2("scale 2 2 2 rotation 0 0 1 1.5707963268 translation 0 0 5")
    text += b"PROTO Unused [ field SFFloat a 1 ] { Group { children [ USE head ] } }\n"
    text += b"Transform { translation 100 0 0 children USE head }"
    scan = read_scan(save("a.wrl", text))
    placed = 2 * POINTS[:, [1, 0, 2]] * (-1, 1, 1) + (0, 0, 5)
    assert_allclose(scan.points, np.r_[placed, placed + (100, 0, 0)], atol=1e-6)
    assert_array_equal(scan.triangles, np.r_[TRIANGLES, TRIANGLES + len(POINTS)])


def test_vrml_1_shapes_share_their_points(save):
    shapes = (f"IndexedFaceSet {{ coordIndex [{samples.indices([t])}] }}" for t in TRIANGLES)
    text = f"#VRML V1.0 ascii\nCoordinate3 {{ {samples.COORDINATES} }}" + "".join(shapes)
    scan = read_scan(save("a.wrl", text))
    assert_array_equal(scan.points, POINTS)
    assert_array_equal(scan.triangles, TRIANGLES)


def test_vrml_vertex_colours(save):
    table = lines("%f %f %f,", COLOURS / 255)
    versions = [
        samples.vrml2(extra=f"colorPerVertex TRUE color Color {{ color [{table}] }}"),
        samples.vrml1(
            f"Material {{ diffuseColor [{table}] }} MaterialBinding {{ value PER_VERTEX_INDEXED }}"
        ),
    ]
    for text in versions:
        assert_array_equal(read_scan(save("a.wrl", text)).colours, COLOURS)


def test_glb_places_its_parts(save):
    import trimesh

    scene, mesh = trimesh.Scene(), trimesh.Trimesh(POINTS, TRIANGLES, process=False)
    for shift in (0, 100):
        scene.add_geometry(
            mesh, transform=trimesh.transformations.translation_matrix((shift, 0, 0))
        )
    scan = read_scan(save("a.glb", scene.export(file_type="glb")))
    assert sorted(map(tuple, scan.points)) == sorted(map(tuple, [*POINTS, *POINTS + (100, 0, 0)]))
    assert_allclose(areas_from_front(scan), [1.125] * 48)


def test_texas_range_image(save):
    grey = np.array([[0, 250, 251], [252, 253, 255]], np.uint8)
    scan = read_scan(save("Clean_0001_002_20050913115022_Range.png", samples.picture(grey)))
    expected = [[1, 0, 250], [2, 0, 251], [0, -1, 252], [1, -1, 253], [2, -1, 255]]
    assert_allclose(scan.points, 0.32 * np.array(expected))
    assert len(scan.triangles) == 3


@pytest.mark.parametrize(
    "stated",
    [
        {"fx": 500, "fy": 250, "cx": 1, "cy": 0, "depth_unit_mm": 0.25},
        {"fx": 500, "fy": 250, "ppx": 1, "ppy": 0, "depth_scale": 0.00025},
        {"intrinsic_matrix": [500, 0, 0, 0, 250, 0, 1, 0, 1], "depth_scale": 4000, "width": 2},
    ],
)
@pytest.mark.parametrize(("name", "form"), [("d.png", "PNG"), ("d.tif", "TIFF"), ("d.pgm", "PPM")])
def test_depth_picture_with_intrinsics(stated, name, form, save):
    intrinsics = save("intrinsics.json", json.dumps(stated))
    path = save(name, samples.picture(np.array([[2000, 0], [4000, 2000]], np.uint16), form))
    assert_allclose(read_scan(path).points, [[-1, 0, -500], [-2, -4, -1000], [0, -2, -500]])
    assert side_files(path) == [intrinsics]


XYZ = lines("%g;%g;%.3f", POINTS)
NUMBERED = np.c_[np.arange(len(POINTS)), POINTS]


@pytest.mark.parametrize(
    "text",
    [
        "Scan export\n\nX;Y;Z\n" + XYZ.replace(".", ","),
        "sep=;\r\nX (mm);Y (mm);Z (mm);\r\n;;;\r\n" + XYZ.replace("\n", ";\r\n") + ";;;\r\n",
        "\ufeff" + XYZ.replace(";", "\t").replace(".", ",") + "End of data",
        XYZ.replace(";", "   ").replace(".", ",").replace("\n", "\r"),
        XYZ.replace(";", " , ") + "NA , NA , NA\n1,,3\n",
        "x;y;z\nmm;mm;mm\n" + XYZ.replace("-", "\N{MINUS SIGN}"),
        "20\n# made on 2020 01 02\n" + XYZ.replace(";", " "),
        "z,note,x,y\n" + lines('%.3f,"a, b",%g,%g', POINTS[:, [2, 0, 1]]),
        '"x","y","z"\n' + lines('"%g";"%g";"%.3f"', POINTS).replace(".", ",").replace(";", ","),
        "//X Y Z Nx Ny Nz\n" + lines("%g %g %.3f 0 0 1", POINTS),
        lines("%g %g %.3f 0.6 -0.1 0.8", POINTS),
        lines("%d,%g,%g,%.3f", NUMBERED),
        ",0,1,2\n" + lines("%d,%g,%g,%.3f", NUMBERED),
        lines("P%d %g %g %.3f", NUMBERED),
        "x;y;z\n" + XYZ.replace("\n", "\nx;y;z\n", 1),
    ],
)
def test_point_lists_as_people_save_them(text, save):
    scan = read_scan(save("points.csv", text))
    assert_array_equal(scan.points, POINTS)
    assert scan.colours is None


@pytest.mark.parametrize("header", ["", "x y z i r g b\n"])
def test_point_list_with_colours(header, save):
    text = header + lines("%g %g %.3f -900 %d %d %d", np.c_[POINTS, COLOURS])
    assert_array_equal(read_scan(save("points.pts", text)).colours, COLOURS)


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("meshlab.off", "NCOFF\n20 0 0\n", "%g %g %.3f %d %d %d 255 0 -1 0"),
        ("open3d.off", "CNOFF\n20 0 0\n", "%g %g %.3f 0 -1 0 %d %d %d 255"),
        ("trimesh.xyz", "", "%g %g %.3f %d %d %d 255"),
        ("open3d.xyzrgb", "", "%g %g %.3f %d %d %d"),
    ],
)
def test_colours_are_found_where_each_program_puts_them(name, header, row, save):
    scan = read_scan(save(name, header + lines(row, np.c_[POINTS, COLOURS])))
    assert_array_equal(scan.colours, COLOURS)


@pytest.mark.parametrize(
    "row", ['5.029,4,"-1,474.5"', "5,029;4;-1.474,5", "5,029\t4\t-1\xa0474,5", "5.029,4,-1474.5"]
)
def test_thousands_marks_are_dropped_where_they_cannot_be_decimal_marks(row, save):
    assert read_scan(save("a.csv", f"{row}\n" * 3)).points.tolist() == [[5.029, 4, -1474.5]] * 3


def test_the_real_scans_agree_with_pyvista(real_scans):
    import pyvista

    for name in ("fran_cut.vtk", "infinite_head.ply", "meshmonk_demo_face.obj"):
        scan, mesh = read_scan(real_scans / name), pyvista.read(real_scans / name)
        assert_allclose(scan.points[scan.triangles], mesh.points[mesh.regular_faces], rtol=1e-6)


def test_a_binary_ply_loads_no_heavy_library(save):
    program = (
        "import sys; from faceviewer import read_scan; read_scan(sys.argv[1]);"
        "print([name for name in ('vtkmodules', 'numba', 'scipy', 'PIL') if name in sys.modules])"
    )
    command = [sys.executable, "-c", program, save("a.ply", samples.ply())]
    assert subprocess.check_output(command, text=True).strip() == "[]"


def test_colmap_s_points_end_in_lists_of_any_length(save):
    text = "#   POINT3D_ID, X, Y, Z, R, G, B, ERROR, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n"
    for i, row in enumerate(lines("%g %g %.3f %d %d %d", np.c_[POINTS, COLOURS]).splitlines()):
        text += f"{7 * i % 20} {row} 0.4{' 3 17' * (2 + i % 7)}\n"
    scan = read_scan(save("points3D.txt", text))
    assert_array_equal(scan.points, POINTS)
    assert_array_equal(scan.colours, COLOURS)


def test_identifiers_in_any_order_are_not_taken_for_x(save):
    text = lines("%d %.2f %.2f %.3f", np.c_[7 * np.arange(20) % 20, POINTS])
    assert_array_equal(read_scan(save("a.xyz", text)).points, POINTS)


def test_an_x_that_climbs_like_a_row_number_is_not_dropped(save):
    row, column = np.indices((6, 300)).reshape(2, -1)
    with pytest.raises(ScanReadError, match="columns are unclear"):
        read_scan(save("a.xyz", lines("%d %d 500.5 0.3", np.c_[column, row])))


def test_a_pts_file_with_fewer_points_than_it_states_is_cut_short(save):
    with pytest.raises(ScanReadError, match="cut short"):
        read_scan(save("a.pts", "21\n" + lines("%g %g %.3f", POINTS)))
