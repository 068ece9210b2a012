import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faceviewer.core.scan import Scan
from faceviewer.ui.panels.pictures import picture_of
from faceviewer.ui.viewport.camera import Camera
from faceviewer.ui.viewport.layers import LAYERS
from faceviewer.ui.viewport.layers.base import Layer
from faceviewer.ui.viewport.part import Tier
from faceviewer.ui.viewport.picking import pick
from faceviewer.ui.viewport.surface import MOVING_POINTS, prepare_surface
from tests.ui.driving import analysis, colour_at, open_scan, pixels, press, scan_file


def ball(steps, radius=50.0):
    down, around = np.meshgrid(np.linspace(0, np.pi, steps), np.linspace(0, 2 * np.pi, steps))
    points = np.dstack([np.sin(down) * np.cos(around), np.sin(down) * np.sin(around), np.cos(down)])
    corner = np.arange(steps**2).reshape(steps, steps)[:-1, :-1].reshape(-1, 1)
    triangles = (corner + [0, 1, steps, 1, steps + 1, steps]).reshape(-1, 3)
    return Scan(radius * points.reshape(-1, 3), triangles.astype(np.int32))


BALL = prepare_surface(ball(120))
offsets = st.floats(-30, 30)


@given(st.floats(-180, 180), st.floats(-180, 180), offsets, offsets)
def test_picking_finds_the_near_side_from_any_direction(yaw, pitch, x, y):
    axes = Camera(yaw, pitch).axes
    hit = pick(BALL.still, np.array([x, y, 0]) @ axes, axes)
    assert np.allclose(axes @ hit, (x, y, np.sqrt(50**2 - x**2 - y**2)), atol=0.06)


def test_picking_beside_the_scan_finds_nothing():
    assert pick(BALL.still, np.array([51.0, 0, 0]), np.eye(3)) is None


def test_a_large_scan_is_thinned_for_moving_and_keeps_its_shape():
    surface = prepare_surface(ball(500))
    assert len(surface.still.points) == 250_000
    assert MOVING_POINTS / 2 < len(surface.moving.points) < 2 * MOVING_POINTS
    assert np.allclose(np.linalg.norm(surface.moving.points, axis=1), 50, atol=0.05)


@pytest.mark.parametrize(
    "points", [[[1, 2, 3]], [[0, 0, 0]] * 5, [[0, 0, 0], [1, 0, 0], [2, 0, 0]]]
)
def test_a_degenerate_cloud_can_still_be_drawn(points):
    surface = prepare_surface(Scan(np.array(points, float)))
    assert np.isfinite(surface.framing).all()
    assert surface.still.data.n_points == len(points)


@pytest.mark.parametrize("yaw_deg", [0, 25])
def test_the_contour_does_not_sink_into_a_noisy_scan(window, tmp_path, yaw_deg):
    inspect = open_scan(window, scan_file(tmp_path, noise_mm=0.4))
    inspect.viewing.update(layers=frozenset({"contour", "flower"}), beside="none")
    viewport = inspect.canvas.viewport
    viewport.set_camera(Camera(yaw_deg, z_mm=-10, reach_mm=50))
    picture, pane = pixels(picture_of(viewport, 2)), viewport.panes[0]
    near_side = [point for point in analysis(window).contour.points_mm if point[0] > 0]
    places = [2 * pane.registered_to_screen(point) for point in near_side]
    assert min(picture[int(at.y()), int(at.x())].min() for at in places) > 215  # white, smoothed


def test_a_pane_that_did_not_change_stays_on_screen_during_a_draft(window, tmp_path, qtbot):
    inspect = open_scan(window, scan_file(tmp_path))
    viewport = inspect.canvas.viewport
    raw_half = slice(viewport.width() // 2 - 2)
    before = pixels(viewport.plotter.grabFramebuffer())[:, raw_half]
    for number in (2, 3, 4):
        with qtbot.waitSignal(viewport.plotter.frameSwapped):
            inspect.viewing.select_keypoint(number)
    after = pixels(viewport.plotter.grabFramebuffer())[:, raw_half]
    assert before.std() > 30
    assert np.abs(after - before).mean() < 2


class MidlineLayer(Layer):
    """The example in the contributors' page."""

    name, title, keys = "midline", "Midline", "D"
    about = "The skin along x = 0"

    def build(self, scene):
        if scene.analysis and (depth := scene.analysis.depth):
            line = depth.drape(np.column_stack([0 * depth.y_mm, depth.y_mm]))
            self.part(Tier.LINE).show_lines([line], "#00A0FF", width=3)


@pytest.fixture
def midline(monkeypatch):
    for module in ("viewport.view", "workspaces.inspect.toolbar"):
        monkeypatch.setattr(f"faceviewer.ui.{module}.LAYERS", (*LAYERS, MidlineLayer))


def test_a_listed_layer_gets_a_switch_and_is_drawn(midline, window, tmp_path):
    viewport = open_scan(window, scan_file(tmp_path)).canvas.viewport
    brow = viewport.panes[-1].registered_to_screen(np.array([0, 65.0, 0]))
    assert colour_at(viewport, brow).argmax() == 0
    press(window, "D")
    assert tuple(colour_at(viewport, brow)) == (0, 160, 255)
