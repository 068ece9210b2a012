import numpy as np
import pytest
from scipy import ndimage

from faceviewer.features.image_loops import blurred, filled_from_nearest


@pytest.mark.parametrize("sigma", [0, 0.1, 1, 3.7, 30])
def test_the_blur_is_scipys(sigma):
    image = np.random.default_rng(0).normal(size=(31, 23)).astype(np.float32)
    expected = ndimage.gaussian_filter(image, sigma, truncate=3)
    assert blurred(image, sigma, truncate=3) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("known", [1, 12, 600])
def test_each_hole_takes_a_nearest_value(known):
    rng = np.random.default_rng(known)
    image = np.full(31 * 23, np.nan, np.float32)
    places = rng.permutation(image.size)[:known]
    image[places] = places  # so that a value tells where it came from
    image = image.reshape(31, 23)
    filled, gaps = filled_from_nearest(image)
    assert gaps == pytest.approx(ndimage.distance_transform_edt(np.isnan(image)), abs=1e-4)
    sources = np.divmod(filled.astype(int), 23)
    assert np.hypot(*(sources - np.indices(image.shape))) == pytest.approx(gaps, abs=1e-4)
