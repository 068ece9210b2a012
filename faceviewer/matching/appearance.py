"""Describe an unwrapped picture by features that tolerate lighting, and compare it elastically."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from faceviewer.features.texture import AZIMUTHS_DEG, ELEVATIONS_DEG, UNSEEN
from faceviewer.matching.matcher import Template

# Lengths are in the picture's cells, of about 2.2 mm.
FACING_COSINES = (0.25, 0.65)  # to the sensor: skin counts for nothing at one, fully at the other
DARK_LEVEL = 5.0  # keeps the logarithm from magnifying the noise in shadows
HEADLAMP_POWER = 0.25  # of that cosine: the shading that a light beside the sensor makes, halved
DIRECTIONS, ORIENTATIONS, WAVELENGTHS = 8, 4, (4.0, 8.0)
GRADIENT_UNIT, GABOR_UNIT, BAND_UNIT = 0.36, 0.19, 0.6  # typical differences between two people
MIRROR_SHARE = 0.25  # the weight of the other side's features
STEP, SHIFTS = 3, (-3, 0, 3)  # between the places compared, and how far each patch may move
PATCH_PLACES = 1.3  # the standard deviation of a patch's window
MIN_OVERLAP = 0.25  # of all the places' weights
SCANS_TOGETHER = 256  # bounds the memory of a search
_CENTRES = slice(STEP // 2, None, STEP)
_PADDED = (96, 96)  # so that the filters do not wrap around


def describe_picture(levels: np.ndarray, facing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return features (R, C, F) at each cell, and how well each is seen (R, C), from 0 to 1.

    They are oriented gradients, Gabor magnitudes and a difference of Gaussians. Each is of the
    logarithm of the grey `levels` and is normalised by the contrast about it, so that exposure,
    gamma and smooth shading drop out. `facing` is the cosine of the skin's angle to the sensor.
    """
    weights = ((levels != UNSEEN) * np.interp(facing, FACING_COSINES, (0, 1))).astype(np.float32)
    shading = HEADLAMP_POWER * np.log(facing.clip(0.2, 1))
    logs = (np.log(levels + DARK_LEVEL) - shading).astype(np.float32)
    energies = [_gradients(logs, weights), _gabor_magnitudes(logs, weights)]
    gradients, gabor = (np.sqrt(_blurred(each, weights, 1.4)) for each in energies)
    band = _normalised(_blurred(logs, weights, 1) - _blurred(logs, weights, 6), weights, 10, 0.05)
    features = np.concatenate([gradients / GRADIENT_UNIT, gabor / GABOR_UNIT, [band / BAND_UNIT]])

    own = _gaussian(weights, 1.4)
    other = MIRROR_SHARE * own[:, ::-1]
    features = (features * own + features[_mirrored(), :, ::-1] * other) / (own + other + 1e-6)
    return features.transpose(1, 2, 0), np.minimum(own + other, 1)


def at_places(image: np.ndarray) -> np.ndarray:
    """Return an image's values (P, ...) at the places that are compared."""
    return image[_CENTRES, _CENTRES].reshape(-1, *image.shape[2:])


class PictureSet:
    """Enrolled pictures, ready to compare: each template has "features" and "seen" at places."""

    def __init__(self, templates: Sequence[Template]) -> None:
        self._groups = [
            _terms(templates[start : start + SCANS_TOGETHER])
            for start in range(0, len(templates), SCANS_TOGETHER)
        ]

    def similarities(self, features: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Compare a probe's `describe_picture` with each: (G,), NaN if they share too little.

        A patch takes its least squared distance over the shifts. The similarity is minus the mean
        logarithm of those, so that a patch that a fringe or an open mouth spoils counts little.
        """
        reach = max(SHIFTS)
        padded = np.pad(features, ((reach, reach), (reach, reach), (0, 0)), mode="edge")
        rows, columns = seen.shape
        shifted = np.stack(
            [
                at_places(padded[reach + down :, reach + across :][:rows, :columns])
                for down in SHIFTS
                for across in SHIFTS
            ],
            axis=1,
        )
        squares = (shifted**2).sum(axis=2, keepdims=True)
        own = at_places(seen)[:, None]
        terms = np.concatenate([np.ones_like(squares), squares, -2 * shifted], axis=2)
        terms *= own[..., None]
        found = [np.empty(0, np.float32)]
        for group in self._groups:
            shared = own * group[:, 1]
            distances = _patches(terms @ group).min(axis=1) / (_patches(shared) + 1e-4)
            weights = shared * _importance()[:, None]
            total = weights.sum(axis=0)
            logs = (weights * np.log(np.maximum(distances, 1e-3))).sum(axis=0) / (total + 1e-9)
            found.append(np.where(total > MIN_OVERLAP * _importance().sum(), -logs, np.nan))
        return np.concatenate(found)


def _terms(templates: Sequence[Template]) -> np.ndarray:
    """Return (P, 2 + F, G), such that a product with a probe's gives weighted squared distances."""
    features = np.stack([each["features"] for each in templates], axis=2, dtype=np.float32)
    seen = np.stack([each["seen"] for each in templates], axis=1, dtype=np.float32)[:, None]
    squares = (features**2).sum(axis=1, keepdims=True)
    return np.concatenate([squares, np.ones_like(squares), features], axis=1) * seen


def _patches(values: np.ndarray) -> np.ndarray:
    """Sum values (P, ...) in a Gaussian window about each place."""
    down, across = (_window(len(a[_CENTRES]), PATCH_PLACES) for a in (ELEVATIONS_DEG, AZIMUTHS_DEG))
    summed = down @ values.reshape(len(down), -1)
    return (across @ summed.reshape(len(down), len(across), -1)).reshape(values.shape)


@cache
def _importance() -> np.ndarray:
    """The eyes and brows tell more than the mouth, and move less: they count twice."""
    by_row = np.interp(ELEVATIONS_DEG, (-7, 11), (1, 2)).astype(np.float32)
    return at_places(np.repeat(by_row[:, None], len(AZIMUTHS_DEG), axis=1))


def _gradients(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    down, across = np.gradient(_blurred(logs, weights, 0.6))
    sizes = np.hypot(down, across)
    angles = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype=np.float32)[:, None, None]
    along = np.maximum(across * np.cos(angles) + down * np.sin(angles), 0)
    return along**3 / (sizes**2 + 1e-9) / (_blurred(sizes, weights, 8) + 0.05)


def _gabor_magnitudes(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    detail = _normalised((logs - _blurred(logs, weights, 4)) * weights, weights, 8, 0.01)
    responses = np.fft.ifft2(np.fft.fft2(detail, _PADDED) * _gabor_filters())
    return np.abs(responses[:, : logs.shape[0], : logs.shape[1]]).astype(np.float32)


@cache
def _gabor_filters() -> np.ndarray:
    """Return each wavelength's and orientation's filter, in the frequency domain."""
    down, across = np.meshgrid(*map(np.fft.fftfreq, _PADDED), indexing="ij")
    angles = np.linspace(0, np.pi, ORIENTATIONS, endpoint=False)
    squares = [
        (across * length - np.cos(angle)) ** 2 + (down * length - np.sin(angle)) ** 2
        for length in WAVELENGTHS
        for angle in angles
    ]
    return np.exp(np.maximum(np.array(squares, np.float32) / (-2 * 0.35**2), -16))


@cache
def _mirrored() -> np.ndarray:
    """Return the feature that each becomes in a mirror."""
    gradients = (DIRECTIONS // 2 - np.arange(DIRECTIONS)) % DIRECTIONS
    scales = ORIENTATIONS * np.arange(len(WAVELENGTHS))[:, None]
    gabor = (scales + -np.arange(ORIENTATIONS) % ORIENTATIONS).ravel()
    return np.r_[gradients, DIRECTIONS + gabor, DIRECTIONS + len(gabor)]


def _normalised(detail: np.ndarray, weights: np.ndarray, cells: float, floor: float) -> np.ndarray:
    return detail / np.sqrt(_blurred(detail**2, weights, cells) + floor**2)


def _blurred(images: np.ndarray, weights: np.ndarray, cells: float) -> np.ndarray:
    return _gaussian(images * weights, cells) / (_gaussian(weights, cells) + 1e-4)


def _gaussian(images: np.ndarray, cells: float) -> np.ndarray:
    """Blur by products with band matrices, several times as fast as a filter at this size."""
    return _window(images.shape[-2], cells) @ images @ _window(images.shape[-1], cells)


@cache
def _window(size: int, sigma: float) -> np.ndarray:
    apart = np.subtract.outer(np.arange(size), np.arange(size)) / sigma
    bell = np.exp(-0.5 * apart**2) * (np.abs(apart) <= 3.5)
    return (bell / bell[size // 2].sum()).astype(np.float32)
