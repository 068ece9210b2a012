"""A depth camera that needs no hardware: it films synthetic people before a wall."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter

from faceviewer.core.compiled import kernel
from faceviewer.core.frames import Frame, FrameSource, Intrinsics
from faceviewer.core.geometry import turn, unit
from faceviewer.datasets.demo import IMPOSTORS, PEOPLE
from faceviewer.datasets.z_buffer import z_buffer
from faceviewer.model.grid import CENTRE_MM, lattice_triangles
from faceviewer.model.synthetic import MESH, sample_face

VISITOR = PEOPLE + IMPOSTORS  # the first person of whom the demo has no scan
SHAPE, FOCAL = (480, 640), 580.0
STEP_MM = 0.25  # of the depths
INTRINSICS = Intrinsics(FOCAL, FOCAL, 319.5, 239.5, unit_mm=STEP_MM, shape=SHAPE)
NOSE_MM = np.array([0.0, 20.0, -560.0])
WALL_MM = 1600.0
NOISE_MM = 0.5  # at the nose's distance; as in any triangulating camera, it grows with the square
MAX_SLOPE = 5.0  # skin that is turned further from the camera, about 79°, returns nothing
WALK_S, WALK_MM = 0.2, 650.0  # from the middle of the picture to out of sight
PIVOT_MM = np.array([0.0, -50.0, -125.0])  # the top of the neck, in the registered frame
_NOISE_MARGIN = 256  # each frame's noise is cut from a picture that is this much larger


@dataclass(frozen=True, eq=False)
class _Bust:
    """A mesh in the registered frame: the head, which turns, and then the body."""

    head_mm: np.ndarray
    body_mm: np.ndarray
    triangles: np.ndarray


class SimulatedCamera(FrameSource):
    """Films a synthetic person who sways gently, at 640 × 480 pixels and 15 frames a second.

    Parameters
    ----------
    person : int or None
        Who is in view at first; None is an empty room. Person 0 is the demo's "Synthetic 01", and
        those from 32 on are in no demo gallery.
    paced : bool
        If false, frames come as fast as they are asked for, and their times are simulated.
    seed : int
        Of the noise, and of the small changes in a face from one visit to the next.
    """

    name = "Simulated camera"
    fps = 15.0
    is_synthetic = True

    def __init__(self, person: int | None = VISITOR, paced: bool = True, seed: int = 0) -> None:
        self._paced, self._seed = paced, seed
        self._closed = threading.Event()
        self._visits = [person]

    @property
    def person(self) -> int | None:
        """Who is in view, or on their way in."""
        return self._visits[-1]

    def show(self, person: int | None) -> None:
        """Have whoever is in view leave, and `person` step in. Any thread may call this."""
        self._visits.append(person)

    def close(self) -> None:
        self._closed.set()

    def __iter__(self) -> Iterator[Frame]:
        rng = np.random.default_rng(self._seed)
        noise = gaussian_filter(rng.standard_normal(np.add(SHAPE, _NOISE_MARGIN), np.float32), 0.7)
        noise *= NOISE_MM / NOSE_MM[2] ** 2 / noise.std()
        visit = len(self._visits) - 1
        bust, away, last_s = self._bust(visit), 0.0, 0.0
        for number in self._numbers():
            time_s = number / self.fps
            stride, last_s = (time_s - last_s) / WALK_S, time_s
            # `away` runs from -1 to 0 as a person steps in, and on to 1 as they leave.
            if visit == len(self._visits) - 1:
                away = min(away + stride, 0.0)
            elif bust and away < 1:
                away = min(away + stride, 1.0) if away >= 0 else 1.0
            else:
                visit = len(self._visits) - 1
                bust, away = self._bust(visit), -1.0
            depth_mm = np.full(SHAPE, WALL_MM, np.float32)
            if bust:
                _draw(depth_mm, _posed(bust, time_s, away), bust.triangles)
            _add_noise(depth_mm, noise, *rng.integers(_NOISE_MARGIN, size=2))
            yield Frame(depth_mm, INTRINSICS, number, time_s)

    def _numbers(self) -> Iterator[int]:
        """Wait for each frame's moment, and skip those that have passed."""
        number, start_s = 0, None
        while not self._closed.is_set():
            yield number
            number += 1
            if self._paced:
                start_s = start_s or time.monotonic()  # The first frame compiles the rasteriser.
                number = max(number, int((time.monotonic() - start_s) * self.fps))
                self._closed.wait(start_s + number / self.fps - time.monotonic())

    def _bust(self, visit: int) -> _Bust | None:
        person = self._visits[visit]
        if person is None:
            return None
        return _make_bust(person, np.random.default_rng([15, self._seed, person, visit]))


def _make_bust(person: int, session: Generator) -> _Bust:
    face = sample_face(person, session)[0].reshape(MESH.rows, MESH.columns, 3)[::2, ::2]
    neck = _ellipsoid((0, -110, -128), (54, 130, 56))
    shoulders = _ellipsoid((0, -330, -150), (225, 190, 110))
    lattices = [face, _skull(face), neck, shoulders]
    starts = np.cumsum([0, *(lattice[..., 0].size for lattice in lattices)])
    triangles = [
        lattice_triangles(np.arange(start, stop).reshape(len(lattice), -1))
        for lattice, start, stop in zip(lattices, starts, starts[1:], strict=False)
    ]
    points = np.concatenate([lattice.reshape(-1, 3) for lattice in lattices])
    return _Bust(points[: starts[2]], points[starts[2] :], np.concatenate(triangles))


def _skull(face: np.ndarray) -> np.ndarray:
    """Continue a face (rows, columns, 3) from its rim towards the back of the head, in rings."""
    rim = np.concatenate([face[0], face[:, -1], face[-1, ::-1], face[::-1, 0]]) - CENTRE_MM
    back = np.linspace(0, 0.45, 6)[:, None, None]  # The camera never sees further round.
    directions = unit((1 - back) * unit(rim) + back * (0, 0, -1))
    skull_mm = 1 / np.linalg.norm(directions / (78, 106, 102), axis=2, keepdims=True)
    excess_mm = np.linalg.norm(rim, axis=1, keepdims=True) - skull_mm[0]
    return CENTRE_MM + directions * (skull_mm + excess_mm * (1 - back) ** 3)


def _ellipsoid(centre_mm: tuple[float, ...], radii_mm: tuple[float, ...]) -> np.ndarray:
    """Return the part that the camera can see, as a lattice."""
    around, up = np.meshgrid(np.linspace(-1.6, 1.6, 24), np.linspace(np.pi / 2, -0.6, 18))
    sphere = np.dstack([np.cos(up) * np.sin(around), np.sin(up), np.cos(up) * np.cos(around)])
    return centre_mm + sphere * radii_mm


def _posed(bust: _Bust, time_s: float, away: float) -> np.ndarray:
    """Return the vertices in the camera's frame. The periods differ, so no pose soon returns."""
    yaw, pitch, roll, *drift = np.sin(2 * np.pi * time_s / np.array([4.0, 2.9, 7.3, 6.1, 9.7]))
    rotation = turn(20 * yaw, 8 * pitch, 2 * roll)
    head = bust.head_mm @ rotation.T + (PIVOT_MM - rotation @ PIVOT_MM)
    shift_mm = (10 * drift[0] + WALK_MM * away * abs(away), 0, 15 * drift[1])
    return np.concatenate([head, bust.body_mm]) + (NOSE_MM + shift_mm)


def _draw(depth_mm: np.ndarray, points: np.ndarray, triangles: np.ndarray) -> None:
    """Draw a mesh into the part of the picture that it covers."""
    rows, columns = INTRINSICS.project(points)
    top, bottom = np.clip([rows.min() - 2, rows.max() + 3], 0, SHAPE[0]).astype(int)
    left, right = np.clip([columns.min() - 2, columns.max() + 3], 0, SHAPE[1]).astype(int)
    window = depth_mm[top:bottom, left:right]
    if min(window.shape) < 3:
        return
    pixels = np.column_stack([columns - left, rows - top])
    nearness = z_buffer(pixels, -1 / points[:, 2], triangles, window.shape)[0]
    _paste(window, nearness)


@kernel
def _paste(depth_mm: np.ndarray, nearness: np.ndarray) -> None:
    """Write the depths of a z-buffer, but for its outline and its steep slopes, which are lost."""
    for row in range(nearness.shape[0]):
        above, below = max(row - 1, 0), min(row + 1, nearness.shape[0] - 1)
        for column in range(1, nearness.shape[1] - 1):
            if nearness[row, column] > 0:
                down = nearness[below, column] - nearness[above, column]
                across = nearness[row, column + 1] - nearness[row, column - 1]
                is_seen = down**2 + across**2 < (2 * MAX_SLOPE / FOCAL * nearness[row, column]) ** 2
                depth_mm[row, column] = 1 / nearness[row, column] if is_seen else np.nan


@kernel
def _add_noise(depth_mm: np.ndarray, noise: np.ndarray, top: int, left: int) -> None:
    step_mm = np.float32(STEP_MM)
    for row in range(depth_mm.shape[0]):
        line, errors = depth_mm[row], noise[top + row][left:]
        for column in range(len(line)):
            noisy = line[column] + line[column] * line[column] * errors[column]
            line[column] = np.rint(noisy / step_mm) * step_mm
