import numpy as np
import pytest

from faceviewer.registration.cloud import Cloud, resample

SQUARE = np.array([[0.0, 0, 0], [100, 0, 0], [100, 100, 0], [0, 100, 0]])
NO_TRIANGLES = np.empty((0, 3), np.int32)


def sheet(spacing):
    steps = np.arange(0, 100, spacing)
    return np.pad(np.dstack(np.meshgrid(steps, steps)).reshape(-1, 2), ((0, 0), (0, 1)))


def test_large_triangles_are_filled_evenly():
    cloud = resample(SQUARE, np.array([[0, 1, 2], [0, 2, 3]]))
    assert cloud.nearest(sheet(1.0))[0].max() < 2.5
    assert not cloud.points[:, 2].any()


def test_crowded_points_are_merged():
    assert len(resample(sheet(0.2), NO_TRIANGLES).points) == pytest.approx(
        100**2 / 1.3**2, rel=0.05
    )


@pytest.mark.parametrize("spacing", [1.5, 4.0])
def test_spacing_is_measured(spacing):
    assert Cloud(sheet(spacing)).spacing_mm == pytest.approx(spacing, rel=0.25)


def test_spikes_are_split_off_and_the_surface_is_kept():
    spikes = np.array([[20.0, 20, 25], [70, 30, -40], [70.5, 30, -40]])
    kept, strays = Cloud(np.concatenate([sheet(1.5), spikes])).without_outliers()
    assert strays == pytest.approx(spikes)
    assert len(kept.points) == len(sheet(1.5))


def test_normals_of_a_sphere_are_radial():
    directions = np.random.default_rng(0).normal(size=(20_000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    normals = Cloud(50 * directions).normals_at(50 * directions[:100])
    assert np.abs((normals * directions[:100]).sum(axis=1)).min() > 0.99
