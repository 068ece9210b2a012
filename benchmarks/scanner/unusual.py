"""People outside the simulator's usual population.

`varied` goes into training. `extreme` and `foreign` are kept for testing: they use other, stronger
deformations, so a method that only knows the usual population shows it there.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from benchmarks.scanner.heads import Population, ramp, smooth_field


def _near(points: np.ndarray, centre: np.ndarray, radii: tuple[float, ...]) -> np.ndarray:
    return np.exp(-0.5 * (((points - centre) / radii) ** 2).sum(axis=1, keepdims=True))


def _paired_field(points: np.ndarray, rng: Generator, length: float, rms: float) -> np.ndarray:
    """A smooth random displacement that is the same on both sides, as most of anatomy is."""
    mirror = np.array([-1, 1, 1])
    here, there = np.split(smooth_field(np.r_[points, points * mirror], rng, length, rms), 2)
    return (here + there * mirror) / np.sqrt(2)


def _reshape_features(
    shape: np.ndarray, people: Population, rng: Generator, spread: float
) -> np.ndarray:
    """Move and resize the nose, chin, brow and mouth, each as a whole."""
    mark = {name: shape[i] for name, i in people.landmarks.items()}
    for centre, radii, shift_mm, stretch in (
        (mark["nose_tip"], (13, 17, 14), (0.3, 1.5, 2.5), (0.14, 0.06, 0.05)),
        (mark["nasion"], (11, 16, 14), (0.1, 1.0, 1.8), (0.10, 0.03, 0.03)),
        (mark["chin"], (30, 20, 30), (0.3, 2.0, 3.0), (0.08, 0.03, 0.03)),
        (mark["nasion"] + (0, 18, 0), (45, 12, 25), (0.1, 1.0, 1.8), (0.03, 0.03, 0.03)),
        (mark["subnasale"] - (0, 22, 0), (24, 12, 22), (0.2, 1.0, 2.0), (0.08, 0.10, 0.03)),
    ):
        move = rng.normal(0, shift_mm) + rng.normal(0, stretch) * (shape - centre)
        shape = shape + spread * _near(shape, centre, radii) * move
    return shape


def varied(person: np.ndarray, people: Population, seed: int, number: int) -> np.ndarray:
    """Other sizes and proportions, and smooth detail that the linear model lacks."""
    rng = np.random.default_rng([seed, number, 1000])
    spread = rng.choice([0.3, 0.8, 1.3])
    shape = _reshape_features(person, people, rng, spread)
    for length, rms in ((45, 1.8), (22, 0.9), (11, 0.35)):
        shape = shape + _paired_field(shape, rng, length, spread * rms)
    shape = shape + smooth_field(shape, rng, 30, spread * 0.4)
    return shape * np.exp(spread * (rng.normal(0, 0.07) + rng.normal(0, 0.04, 3)))


def extreme(person: np.ndarray, people: Population, seed: int, number: int) -> np.ndarray:
    """From a child's size to a giant's, broad or narrow, with a very flat or very long nose."""
    rng = np.random.default_rng([seed, number, 1001])
    tip, base = (person[people.landmarks[name]] for name in ("nose_tip", "subnasale"))
    shape = person.copy()
    standing_out = np.maximum(person[:, 2] - (base[2] - 10), 0)
    on_nose = ramp(np.linalg.norm((person - tip)[:, :2] / (1, 1.6) - (0, 5), axis=1), 28, 12)
    shape[:, 2] += rng.uniform(-0.45, 0.5) * standing_out * on_nose
    shape[:, 0] *= 1 + rng.uniform(-0.12, 0.12) * np.tanh((person[:, 1] - tip[1]) / 60)
    shape += _paired_field(shape, rng, 30, 2.0)
    return shape * rng.uniform(0.78, 1.22) * rng.uniform(0.88, 1.12, 3)


def foreign(person: np.ndarray, people: Population, seed: int, number: int) -> np.ndarray:
    """A population of its own: one odd average, and differences mostly unknown to the model."""
    shared = np.random.default_rng([seed, 1002])
    average = _reshape_features(people.mean, people, shared, 1.5)
    for length, rms in ((35, 2.5), (14, 1.0), (7, 0.35)):
        average = average + _paired_field(people.mean, shared, length, rms)
    rng = np.random.default_rng([seed, number, 1002])
    shape = average + 0.3 * (person - people.mean)
    for length, rms in ((32, 1.8), (16, 0.9), (8, 0.3)):
        shape = shape + _paired_field(people.mean, rng, length, rms)
    return shape * rng.normal(1, 0.03, 3)


POPULATIONS = {
    "usual": lambda person, *_: person,
    "varied": varied,
    "extreme": extreme,
    "foreign": foreign,
}
