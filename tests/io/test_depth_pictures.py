import io
import json
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from faceviewer.core.colours import point_colours, unwrap
from faceviewer.datasets.finding import find_scans
from faceviewer.io.failures import ScanReadError
from faceviewer.io.reading import notices_of, read_scan
from tests.io import samples
from tests.io.test_textures import PIXELS, TEXTURED

ROW, COLUMN = np.indices((24, 32))
DEPTH = (500 + 2 * ROW + COLUMN).astype(np.uint16)
CAMERA = {"fx": 40, "fy": 50, "cx": 15, "cy": 11}
MATRIX = np.array([[40, 0, 15], [0, 50, 11], [0, 0, 1]])
RAYS = np.dstack([(COLUMN - 15) / 40, (11 - ROW) / 50, -np.ones(DEPTH.shape)])
POINTS = (RAYS * DEPTH[..., None]).reshape(-1, 3)
PNG = samples.picture(DEPTH)


@pytest.fixture
def read(save):
    def read(stated, content=PNG, name="depth.png"):
        save("intrinsics.json", json.dumps(stated))
        return read_scan(save(name, content))

    return read


def table(values, gap=","):
    return samples.lines(gap.join(["%g"] * values.shape[1]), values)


@pytest.mark.parametrize(
    "stated",
    [
        {"intrinsic_matrix": MATRIX.ravel().tolist()},
        {"intrinsic_matrix": MATRIX.T.ravel().tolist(), "width": 32, "height": 24},
        {"intrinsic_matrix": MATRIX.tolist()},
        {"intrinsicMatrix": MATRIX.T.tolist()},
        {"camera_matrix": {"data": MATRIX.ravel().tolist()}, "distortion_model": "plumb_bob"},
        {"cam_K": MATRIX.ravel().tolist(), "depth_scale": 1.0},
        {"intrinsics": CAMERA, "depth_unit": "mm"},
        CAMERA | {"model": "distortion.inverse_brown_conrady", "coeffs": [0] * 5},
    ],
)
def test_every_way_to_state_a_camera_gives_the_same_points(stated, read):
    assert_allclose(read(stated).points, POINTS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.pgm", b"P5\n# a note\n32 24\n4095\n" + DEPTH.astype(">u2").tobytes()),
        ("a.pgm", f"P2 32 24 1023\n{table(DEPTH, ' ')}"),
        ("a.tif", samples.picture(np.float32(DEPTH / 1000), "TIFF")),
        ("a.npy", samples.npy(DEPTH[..., None])),
        ("a.csv", table(DEPTH)),
        ("a.csv", table(DEPTH / 1000, ";").replace(".", ",")),
        ("a.csv", "," + table(COLUMN[:1]) + table(np.c_[ROW[:, 0], DEPTH])),
        ("a.txt", table(DEPTH, " ")),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_every_way_to_store_depths_gives_the_same_points(name, content, read):
    scan = read(CAMERA, content, name)
    assert_allclose(scan.points, POINTS, rtol=1e-6)
    assert find_scans(scan.source.parent) == [scan.source]


def test_an_unstated_unit_is_not_passed_off_as_millimetres(read):
    scan = read(CAMERA)
    assert scan.units is None and "No depth unit" in notices_of(scan.source)[0].message
    assert read(CAMERA | {"depth_unit_mm": 1}).units == "mm" and not notices_of(scan.source)


def test_a_frame_s_own_file_adds_to_the_folder_s(read, save):
    save("depth.json", '{"timestamp": 12.5}')
    assert_allclose(read(CAMERA).points, POINTS)
    save("depth.json", '{"depth_scale": 500}')
    assert_allclose(read(CAMERA | {"depth_unit_mm": 1}).points, 2 * POINTS)


def test_a_spreadsheet_s_error_cell_is_no_measurement(read):
    text = table(DEPTH).replace("500", "#DIV/0!", 1) + "," * 31
    assert_allclose(read(CAMERA, text, "a.csv").points, POINTS[1:])


def test_a_saturated_pixel_is_no_measurement(read):
    depth = np.where(ROW == 0, 65535, DEPTH).astype(np.uint16)
    assert_allclose(read(CAMERA, samples.picture(depth)).points, POINTS[32:])


@pytest.mark.parametrize(
    "stated",
    [
        {"model": "brown_conrady", "coeffs": [-0.3, 0.1, 0.01, -0.02, 0]},
        {"k1": -0.3, "k2": 0.1, "p1": 0.01, "p2": -0.02},
        {"distortion_coefficients": {"data": [-0.3, 0.1, 0.01, -0.02]}},
    ],
)
def test_points_project_through_the_stated_distortion_onto_their_pixels(stated, read):
    points = read(CAMERA | stated).points
    x, y = points[:, 0] / -points[:, 2], points[:, 1] / points[:, 2]
    r2 = x * x + y * y
    radial = 1 - 0.3 * r2 + 0.1 * r2 * r2
    seen_x = x * radial + 2 * 0.01 * x * y - 0.02 * (r2 + 2 * x * x)
    seen_y = y * radial + 0.01 * (r2 + 2 * y * y) - 2 * 0.02 * x * y
    assert_allclose([40 * seen_x + 15, 50 * seen_y + 11], [COLUMN.ravel(), ROW.ravel()], atol=1e-3)


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"cx": 60, "cy": 45}, "outside its 32 × 24"),
        ({"cx": 8, "cy": 6}, "far from the middle"),
        ({"cx": 12, "cy": 16}, "far from the middle"),
        ({"width": 64, "height": 48}, "64 × 48"),
        ({"model": "kannala_brandt4", "coeffs": [0] * 5}, "kannala_brandt4"),
        ({"model": "inverse_brown_conrady", "coeffs": [0.1]}, "inverse_brown_conrady"),
        ({"lensDistortionLookupTable": [0, 0.01]}, "lens distortion"),
        ({"depth_unit_mm": 1000}, "depth unit of 1000 mm"),
    ],
)
def test_intrinsics_that_do_not_fit_are_refused(stated, cause, read):
    with pytest.raises(ScanReadError, match=cause):
        read(CAMERA | stated)


def test_a_crop_that_states_its_size_may_be_off_centre(read):
    scan = read(CAMERA | {"cx": -5, "width": 12, "height": 24}, samples.picture(DEPTH[:, 20:]))
    assert_allclose(scan.points, POINTS[COLUMN.ravel() >= 20])


def test_depths_that_cannot_be_placed_are_refused(read, save):
    with pytest.raises(ScanReadError, match="no intrinsics"):
        read_scan(save("a.csv", table(DEPTH)))
    with pytest.raises(ScanReadError, match="empty cells"):
        read(CAMERA, table(DEPTH).replace(",510,", ",,"), "a.csv")
    with pytest.raises(ScanReadError, match="above its maxval"):
        read(CAMERA, b"P5 32 24 4095\n" + DEPTH.astype("<u2").tobytes(), "a.pgm")
    stack, frame = io.BytesIO(), Image.fromarray(DEPTH)
    frame.save(stack, "TIFF", save_all=True, append_images=[frame])
    with pytest.raises(ScanReadError, match="2 frames"):
        read(CAMERA, stack.getvalue(), "a.tif")


def test_reading_pictures_never_changes_the_filters_that_all_threads_share(read, save, monkeypatch):
    during, open_picture = [], Image.open

    def watched(*arguments, **options):
        during.append(warnings.filters)
        return open_picture(*arguments, **options)

    monkeypatch.setattr(Image, "open", watched)
    read(CAMERA)
    save("a.png", samples.picture(PIXELS))
    unwrap(read_scan(save("a.bnt", TEXTURED["a.bnt"])))
    assert [filters is warnings.filters for filters in during] == [True, True]


@pytest.mark.parametrize("name", ["depth.colour.png", "depth.color.png", "depth.COLOUR.PNG"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_picture_beside_a_depth_picture_is_its_colour_and_no_scan(read, save, name, dtype):
    light = np.where(COLUMN < 16, 0, np.iinfo(dtype).max // 2).astype(dtype)
    save(name, samples.picture(light))
    scan = read(CAMERA)
    assert ((point_colours(scan)[:, 0] > 100) == (COLUMN.ravel() >= 16)).all()
    assert find_scans(scan.source.parent) == [scan.source]


@pytest.mark.parametrize("content", [samples.picture(np.zeros((18, 32), np.uint8)), b"damaged"])
def test_a_picture_of_another_view_is_left_out_with_a_notice(read, save, content):
    save("depth.colour.png", content)
    scan = read(CAMERA | {"depth_unit_mm": 1})
    assert scan.texture is None
    assert "depth.colour.png" in notices_of(scan.source)[0].message
