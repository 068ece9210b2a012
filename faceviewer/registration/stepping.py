"""Robust point-to-plane steps that bring the face model nearer a scan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.geometry import cross, rotation_of
from faceviewer.model.face_model import FaceModel
from faceviewer.model.grid import GRID
from faceviewer.registration.cloud import Cloud
from faceviewer.registration.result import Sensor

OUTLIER_SPREADS = 3.5
SKIN_RADIUS_MM = 20.0  # how fast the skin curves away from its tangent plane
NEIGHBOURS = 3
POSE = 7  # a turn, a shift and a scale come before the coefficients
POSE_DAMPING = (10.0, 10.0, 10.0, 0.01, 0.01, 0.01, 400.0)
SCALES = (0.55, 1.6)
OWN_GRAIN_MM = 1.5  # coarser noise is shared by more vertices than the weights allow for


@dataclass(frozen=True, eq=False)
class Level:
    """Some vertices and components. `coverable` is 1 where hair or clothes may be."""

    vertices: np.ndarray
    components: np.ndarray
    whole_basis: np.ndarray
    basis: np.ndarray
    noise_mm2: np.ndarray
    coverable: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class State:
    """A point of the model lies on the scan at `scale * rotation @ point + shift`."""

    rotation: np.ndarray
    shift: np.ndarray
    scale: float
    coefficients: np.ndarray

    def place(self, points: np.ndarray) -> np.ndarray:
        """Take points (..., 3) from the model's frame to the scan's."""
        return self.scale * points @ self.rotation.T + self.shift

    def unplace(self, points: np.ndarray) -> np.ndarray:
        return (points - self.shift) @ self.rotation / self.scale


@dataclass(frozen=True, eq=False)
class Settled(State):
    information: np.ndarray
    heights_mm: np.ndarray
    trust: np.ndarray
    seen: np.ndarray


def settle(
    cloud: Cloud,
    model: FaceModel,
    state: State,
    level: Level,
    looks: tuple[tuple[float, ...], ...],
    sensor: Sensor | None = None,
) -> Settled:
    """Take one Gauss-Newton step for each slack of each look, allowing for the `sensor`."""
    prior = np.diag(np.r_[POSE_DAMPING, np.ones(len(level.components))])
    rotation, shift, scale = state.rotation, state.shift, state.scale
    coefficients = state.coefficients.copy()
    for slacks_mm in looks:
        state = State(rotation, shift, scale, coefficients)
        look = _Look(cloud, model, state, level, slacks_mm[0], sensor)
        for slack_mm in slacks_mm:
            trust, variances = look.trust(slack_mm)
            heeded = np.flatnonzero(level.weights * trust > 1e-3)
            roots = np.sqrt(level.weights * trust / variances).astype(np.float32)[heeded]
            slopes = look.slopes.take(heeded, axis=0)
            slopes *= roots[:, None]
            information = slopes.T @ slopes + prior
            pull = ((roots * look.heights[heeded]) @ slopes).astype(float)
            pull[POSE:] -= coefficients[level.components]
            step = np.linalg.solve(information, pull)
            coefficients[level.components] += step[POSE:]
            rotation, shift = rotation @ rotation_of(step[:3]), shift + scale * rotation @ step[3:6]
            scale = float(np.clip(scale * np.exp(step[6]), *SCALES))
            look.heights -= look.slopes @ step.astype(np.float32)
    trust = look.trust(slack_mm)[0]
    return Settled(
        rotation, shift, scale, coefficients, information, look.heights, trust, look.seen
    )


class _Look:
    """The scan's `heights` over the vertices, and their `slopes` with the pose and coefficients."""

    def __init__(
        self,
        cloud: Cloud,
        model: FaceModel,
        state: State,
        level: Level,
        slack_mm: float,
        sensor: Sensor | None,
    ) -> None:
        used = state.coefficients[level.components].astype(np.float32)
        shape = model.mean_mm + (level.whole_basis.reshape(-1, len(used)) @ used).reshape(-1, 3)
        points, normals = shape.take(level.vertices, axis=0), GRID.normals(shape, level.vertices)
        self.slopes = np.empty((len(points), POSE + len(used)), np.float32)
        self.slopes[:, :3], self.slopes[:, 3:6] = cross(points, normals), normals
        self.slopes[:, 6] = np.einsum("vi,vi->v", points, normals)
        np.matmul(normals[:, None], level.basis, out=self.slopes[:, None, POSE:])

        turned = state.rotation.T.astype(np.float32)
        placed = state.scale * points @ turned + state.shift.astype(np.float32)
        reach_mm = 8 * slack_mm + 2 * cloud.spacing_mm
        gaps = (cloud.around(placed, reach_mm, NEIGHBOURS) - placed) / state.scale
        each = np.einsum("kvi,vi->kv", gaps, normals @ turned)
        aside_mm2 = np.maximum(np.einsum("kvi,kvi->kv", gaps, gaps) - each**2, 0)
        shares = 1 / (1 + aside_mm2) ** 2
        self.heights = (shares * each).sum(axis=0) / shares.sum(axis=0)

        # A nearest point that lies off to the side is the rim of a hole, not skin over the vertex.
        aside_mm2, blind_mm2 = aside_mm2.min(axis=0), max(2.0, 0.9 * cloud.spacing_mm) ** 2
        self.seen = aside_mm2 < blind_mm2 + slack_mm**2 + 0.25 * self.heights**2
        self.seen &= np.abs(self.heights) < reach_mm
        self._noise_mm2 = level.noise_mm2 + (aside_mm2 / (2 * SKIN_RADIUS_MM)) ** 2
        self._sensor_mm2 = sensor.noise_at(normals) ** 2 if sensor else 0
        self._shared = max(1, (sensor.grain_mm / OWN_GRAIN_MM) ** 2) if sensor else 1
        self._coverable = level.coverable

    def trust(self, slack_mm: float) -> tuple[np.ndarray, np.ndarray]:
        """Return how far each height is believed, 0 to 1, and its variance."""
        variances = self._noise_mm2 + np.maximum(slack_mm**2, self._sensor_mm2)
        # Where the skin may be covered, anything that stands out is doubted at once.
        outside = self._coverable * np.maximum(self.heights, 0) ** 2
        oddness = (self.heights / OUTLIER_SPREADS) ** 2 + outside
        return self.seen / (1 + oddness / variances) ** 2, variances + (
            self._shared - 1
        ) * self._sensor_mm2


def cost(state: Settled, level: Level) -> float:
    """Return what the steps minimise: the robust misfit, and how odd the face is."""
    misfit = OUTLIER_SPREADS**2 * level.weights @ (1 - np.sqrt(state.trust))
    return float(misfit + state.coefficients @ state.coefficients)
