import numpy as np
import pytest
from scipy.spatial import KDTree

from faceviewer.registration.cell_list import CellList


def clouds():
    rng = np.random.default_rng(0)
    ball = rng.normal(size=(3000, 3))
    ball *= 80 / np.linalg.norm(ball, axis=1, keepdims=True)
    yield "a closed surface", ball
    yield "with strays", np.vstack([ball, rng.normal(0, 3e4, (20, 3))])
    for axis in range(3):
        yield f"flat across axis {axis}", ball * (np.arange(3) != axis)
    yield "a line", ball * (1, 0, 0)
    yield "one place", np.ones((300, 3))
    yield "few", ball[:5]


@pytest.mark.parametrize("points", [pytest.param(p, id=name) for name, p in clouds()])
def test_neighbours_are_those_of_a_kd_tree_from_near_and_far(points):
    rng, points = np.random.default_rng(1), points.astype(np.float32)
    queries = np.vstack([points[:100] + 0.3, rng.normal(0, 60, (100, 3)), [(5e3, -4e3, 0)]])
    squares, indices = CellList(points).nearest(queries, 4)
    true = KDTree(points).query(queries, 4)[0]
    assert np.sqrt(squares) == pytest.approx(true, rel=1e-4, abs=1e-2)
    named = np.linalg.norm(points[indices] - queries[:, None], axis=2)
    assert named == pytest.approx(true, rel=1e-4, abs=1e-2)


def test_slack_and_radius_bound_what_is_found():
    points = next(clouds())[1]
    queries = np.random.default_rng(2).normal(0, 50, (500, 3))
    found = np.sqrt(CellList(points).nearest(queries, 1, radius=20, slack=1.4)[0][:, 0])
    true = KDTree(points).query(queries)[0]
    assert (found <= np.minimum(1.4 * true, 20) + 1e-3).all()
    assert (found[true > 20] == 20).all()


def test_a_query_that_is_no_number_finds_nothing():
    queries = np.array([[np.nan] * 3, [np.inf, 0, 0], [0, 0, np.nan], [0, -np.inf, np.inf]])
    squares, indices = CellList(next(clouds())[1]).nearest(queries, 2)
    assert np.isinf(squares).all()
    assert not indices.any()
