"""Simulated people: a head mesh for each subject, sitting and expression.

Millimetres; x towards the subject's left, y up, z along the gaze.
"""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

DEFAULT_MODEL = Path(os.environ.get("ICT_FACE_MODEL", "ict_face_model.npz"))  # from pack_ict

# Indices into the model's 68 Multi-PIE landmarks.
LANDMARKS = {
    "nose_tip": 30, "nasion": 27, "subnasale": 33, "chin": 8,
    "eye_outer_right": 36, "eye_inner_right": 39, "eye_inner_left": 42, "eye_outer_left": 45,
    "mouth_right": 48, "mouth_left": 54,
}  # fmt: skip

# Blend-shape weights at full strength; a name matches its left and right shape.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"mouthSmile": 0.9, "cheekSquint": 0.5, "mouthDimple": 0.2, "eyeSquint": 0.3},
    "laugh": {"mouthSmile": 1.0, "jawOpen": 0.5, "cheekSquint": 0.8, "mouthUpperUp": 0.6,
              "eyeSquint": 0.6, "noseSneer": 0.2},
    "anger": {"browDown": 1.0, "eyeSquint": 0.7, "mouthPress": 0.8, "noseSneer": 0.4,
              "mouthShrugLower": 0.6, "jawForward": 0.3},
    "disgust": {"noseSneer": 1.0, "mouthUpperUp": 0.9, "browDown": 0.8, "mouthFrown": 0.5,
                "cheekSquint": 0.6, "jawOpen": 0.1},
    "fear": {"browInnerUp": 1.0, "eyeWide": 0.9, "mouthStretch": 0.9, "jawOpen": 0.3,
             "mouthLowerDown": 0.5},
    "sadness": {"browInnerUp": 0.9, "mouthFrown": 1.0, "mouthShrugLower": 0.8, "browDown": 0.4},
    "surprise": {"browInnerUp": 1.0, "browOuterUp": 1.0, "eyeWide": 1.0, "jawOpen": 0.8},
    "puff": {"cheekPuff": 1.0, "mouthPucker": 0.4, "mouthPress": 0.3},
}  # fmt: skip


@dataclass(frozen=True)
class Head:
    """One posed person. `rotation` turns the frontal head into this pose."""

    points: np.ndarray
    triangles: np.ndarray
    hair: np.ndarray  # per point, 0 (skin) to 1 (hair)
    rotation: np.ndarray
    landmarks: dict[str, np.ndarray]


def smooth_field(points: np.ndarray, rng: Generator, length: float, rms: float) -> np.ndarray:
    """A random displacement of about `rms` mm an axis that varies over `length` mm."""
    waves = 32
    phase = points @ rng.normal(0, 1 / length, (3, waves)) + rng.uniform(0, 2 * np.pi, waves)
    return np.cos(phase.astype("f4")) @ rng.normal(0, rms * np.sqrt(2 / waves), (waves, 3))


def ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def ellipsoid(centre: np.ndarray, radii: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    n = 40
    u, v = np.meshgrid(np.linspace(0, 2 * np.pi, n), np.linspace(0, np.pi, n))
    unit = np.stack([np.sin(v) * np.cos(u), np.cos(v), np.sin(v) * np.sin(u)], -1)
    return unit.reshape(-1, 3) * radii + centre, grid_triangles(n, n)


def grid_triangles(rows: int, columns: int) -> np.ndarray:
    """Counter-clockwise triangles of a grid whose first row is at the top."""
    a = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    b, c, d = a + 1, a + columns, a + columns + 1
    return np.concatenate([np.stack([a, c, b], 1), np.stack([b, c, d], 1)])


class Population:
    """People drawn from a linear face model, each with detail the model cannot express."""

    def __init__(self, model: Path = DEFAULT_MODEL) -> None:
        with np.load(model) as data:
            self.mean = data["mean"]
            self.triangles = data["triangles"]
            self.identity = data["identity"].astype("f4")
            self.expression = data["expression"].astype("f4")
            self.expression_names = [str(name) for name in data["expression_names"]]
            self.multi_pie = data["landmarks"]
        self.landmarks = {name: int(self.multi_pie[i]) for name, i in LANDMARKS.items()}

    def person(self, rng: Generator) -> np.ndarray:
        weights = rng.normal(size=len(self.identity)).astype("f4")
        shape = self.mean + np.tensordot(weights, self.identity, 1)
        return shape + smooth_field(shape, rng, 45, 0.6) + smooth_field(shape, rng, 10, 0.15)

    def sitting(
        self,
        person: np.ndarray,
        rng: Generator,
        *,
        expression: dict[str, float],
        strength: float,
        pose: tuple[float, float, float],
        occluder: str = "",
        capped: bool = False,
    ) -> Head:
        """The person on one day. `pose` is yaw, pitch and roll in degrees; a cap hides hair.

        `occluder` is empty, `hand_mouth`, `hand_eye`, `glasses` or `beard`.
        """
        face = person + self._expression(person, rng, expression, strength)
        face += smooth_field(face, rng, 50, 0.5) + smooth_field(face, rng, 14, 0.15)
        marks = {name: face[i].copy() for name, i in self.landmarks.items()}
        near_tip = face[np.linalg.norm(face - marks["nose_tip"], axis=1) < 8]
        marks["nose_tip"] = near_tip[near_tip[:, 2] > near_tip[:, 2].max() - 0.3].mean(0)

        face, hair = (face, np.zeros(len(face))) if capped else _grow_hair(face, marks, rng)
        if occluder == "beard":
            face, hair = _grow_beard(face, hair, marks, rng)
        neck = marks["nose_tip"] + (0, -70, -115)
        yaw, pitch, roll = pose
        body = Rotation.from_euler("y", 0.8 * yaw, degrees=True)
        head = Rotation.from_euler("YXZ", (yaw, -pitch, roll), degrees=True)

        def turn(points: np.ndarray, rotation: Rotation) -> np.ndarray:
            return (points - neck) @ rotation.as_matrix().T

        follows = ramp(self.mean[:, 1] + 0.5 * (self.mean[:, 2] - 60), -135, -85)[:, None]
        chest = ellipsoid(neck + (0, -215, rng.uniform(-25, 5)), (230, 150, 115))
        parts = [
            (follows * turn(face, head) + (1 - follows) * turn(face, body), self.triangles),
            (turn(chest[0], body), chest[1]),
            *((turn(p, head), t) for p, t in _occluder(occluder, marks, rng)),
        ]
        starts = np.cumsum([0] + [len(p) for p, _ in parts])
        return Head(
            points=np.concatenate([p for p, _ in parts]),
            triangles=np.concatenate([t + s for (_, t), s in zip(parts, starts, strict=False)]),
            hair=np.pad(hair, (0, starts[-1] - len(hair))),
            rotation=head.as_matrix(),
            landmarks={name: turn(point, head) for name, point in marks.items()},
        )

    def _expression(
        self, person: np.ndarray, rng: Generator, shapes: dict[str, float], strength: float
    ) -> np.ndarray:
        weights = np.abs(rng.normal(0, 0.035, len(self.expression)))  # nobody is quite neutral
        for stem, weight in shapes.items():
            weight *= strength * rng.uniform(0.7, 1.2)
            for i, shape in enumerate(self.expression_names):
                weights[i] += shape.startswith(stem) * weight * rng.uniform(0.85, 1.15)
        movement = np.tensordot(weights.astype("f4"), self.expression, 1)
        return movement * (1 + smooth_field(person, rng, 35, 0.15))


def _grow_hair(
    face: np.ndarray, marks: dict[str, np.ndarray], rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    _, y, z = (face - marks["nasion"]).T
    fringe = rng.random() < 0.25
    hairline = rng.uniform(18, 35) if fringe else rng.uniform(50, 68)
    sides = ramp(-z, 65, 85) * ramp(y, -rng.uniform(10, 110), 0)
    hair = np.maximum(ramp(y + 0.25 * np.maximum(-z - 20, 0), hairline, hairline + 12), sides)
    outwards = face - (marks["nasion"] + (0, 0, -90))
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    thickness = rng.uniform(6, 28) + smooth_field(face, rng, 14, 3.0)[:, 0]
    return face + outwards * (hair * np.maximum(thickness, 1))[:, None], hair


def _grow_beard(
    face: np.ndarray, hair: np.ndarray, marks: dict[str, np.ndarray], rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    mouth = (marks["mouth_left"] + marks["mouth_right"]) / 2
    x, y, z = (face - marks["subnasale"]).T
    lips = np.hypot(x / 27, (face[:, 1] - mouth[1]) / 7)
    beard = ramp(-y + 0.15 * np.abs(x), 2, 12) * ramp(y, -105, -85) * ramp(z, -95, -75)
    beard *= ramp(lips, 0.8, 1.4)
    outwards = face - (mouth + (0, 10, -75))
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    thickness = rng.uniform(3, 10) * (1 + smooth_field(face, rng, 8, 0.2)[:, 0])
    return face + outwards * (beard * thickness)[:, None], np.maximum(hair, 0.45 * beard)


def _glasses(marks: dict[str, np.ndarray], rng: Generator) -> list[tuple[np.ndarray, np.ndarray]]:
    """Two rims, a bridge and two arms. The lenses are clear."""
    bridge = marks["nasion"] + (0, -2, rng.uniform(4, 7))
    width, height, wire = rng.uniform(23, 27), rng.uniform(15, 22), rng.uniform(1.5, 3)
    parts = [ellipsoid(bridge, (11, wire, wire))]
    u, v = np.meshgrid(np.linspace(0, 2 * np.pi, 40), np.linspace(0, 2 * np.pi, 10))
    for side in (-1, 1):
        x = side * (width + 9) + (width + wire * np.cos(v)) * np.cos(u)
        y = -6 + (height + wire * np.cos(v)) * np.sin(u)
        rim = np.stack([x, y, wire * np.sin(v) - x**2 / 500], -1).reshape(-1, 3)
        parts.append((bridge + rim, grid_triangles(*u.shape)))
        parts.append(ellipsoid(bridge + (side * (2 * width + 22), 0, -60), (wire, 2 * wire, 55)))
    return parts


def _occluder(
    kind: str, marks: dict[str, np.ndarray], rng: Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    if kind in ("", "beard"):
        return []
    if kind == "glasses":
        return _glasses(marks, rng)
    side = rng.choice([-1, 1])
    tip = marks["nose_tip"]
    centre = {
        "hand_mouth": tip + (12 * side, -52, 4),
        "hand_eye": tip + (52 * side, 42, -12),
    }[kind] + rng.normal(0, 3, 3)
    fingers = [ellipsoid(centre + (0, dy, 0), (44, 10, 10)) for dy in (-24, -8, 8, 24)]
    return [*fingers, ellipsoid(centre + (52 * side, -4, -12), (46, 42, 16))]
