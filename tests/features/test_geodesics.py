import numpy as np
import pytest

from faceviewer.features.geodesics import geodesic_matrix

ROWS, COLUMNS = np.mgrid[:41, :41]
PLACES = np.argwhere((ROWS % 8 == 4) & (COLUMNS % 6 == 2))
FLAT_MM = 2 * np.linalg.norm(PLACES[:, None] - PLACES, axis=2)


def plane():
    return 2.0 * np.dstack([COLUMNS, -ROWS, 0 * ROWS])


def assert_just_above(found, true, excess=0.014):
    assert (found >= 0.998 * true).all() and (found <= (1 + excess) * true).all()


@pytest.mark.parametrize("stride", [1, 2])
def test_a_plane_keeps_its_distances_when_rolled_into_a_cylinder(stride):
    angles = 2 * COLUMNS / 20
    cylinder = np.dstack([20 * np.sin(angles), -2 * ROWS, 20 * np.cos(angles)])
    for surface in (plane(), cylinder):
        assert_just_above(geodesic_matrix(surface, PLACES, stride), FLAT_MM)


def test_paths_on_a_sphere_are_great_circles():
    latitude, longitude = np.radians([2 * ROWS - 40, 2 * COLUMNS - 40])
    level = np.cos(latitude)
    sphere = np.dstack([level * np.sin(longitude), np.sin(latitude), level * np.cos(longitude)])
    points = sphere[*PLACES.T]
    arcs = 2 * np.arcsin(np.linalg.norm(points[:, None] - points, axis=2) / 2)
    assert_just_above(geodesic_matrix(80 * sphere, PLACES, 2), 80 * arcs, 0.02)


@pytest.mark.parametrize("stride", [1, 2])
def test_paths_go_round_a_cut_however_thin(stride):
    surface, places = plane(), np.array([(14, 20), (28, 20)])
    surface[21, 9:32] = np.nan  # between the nodes, if the stride is 2
    detour_mm = 2 * 2 * np.hypot(7, 12)
    assert_just_above(geodesic_matrix(surface, places, stride)[0, 1], detour_mm, 0.05)
    surface[21] = np.nan
    assert geodesic_matrix(surface, places, stride)[0, 1] == np.inf
