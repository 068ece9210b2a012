from types import SimpleNamespace

import numpy as np
import pytest

from faceviewer.core.geometry import turn
from faceviewer.evaluation.copies import captures_of


def entry(key, points, tip):
    offsets = points - tip
    patch = offsets[np.argsort(np.linalg.norm(offsets, axis=1))[:120]]
    return SimpleNamespace(key=key, signatures=(), template={"patch_mm": patch.astype("f4")})


def nose_on_a_lattice(rng):
    x, y = (np.mgrid[-10:11, -10:11].reshape(2, -1) + rng.random((2, 1))) * 1.2
    return np.column_stack([x, y, rng.normal(0, 0.05, x.size) - (x * x + y * y) / 40])


@pytest.mark.parametrize("seed", range(10))
def test_a_rounded_copy_is_known_though_a_lattice_makes_many_points_alike(seed):
    rng = np.random.default_rng(seed)
    first, again = nose_on_a_lattice(rng), nose_on_a_lattice(rng)
    copy = (first @ turn(20, 10).T).round(2) @ turn(20.5, 10)
    entries = [entry("a", first, 0), entry("b", copy, (0.2, 0.2, 0)), entry("c", again, 0)]
    original, copied, other = captures_of(entries)
    assert original == copied != other
