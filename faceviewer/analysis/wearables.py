"""A face mask and glasses, made to fit one face. All is in the frame of its fitted model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.core.geometry import unit
from faceviewer.model.face_model import load_model
from faceviewer.model.grid import CENTRE_MM, GRID, lattice_triangles
from faceviewer.registration.result import LANDMARK_NAMES, Registration

Mesh = tuple[np.ndarray, np.ndarray]  # points (N, 3) and triangles (M, 3)

MASK_HALF_ANGLE_DEG, LOOP_END_DEG = 54.0, 80.0  # of azimuth
MASK_GAP_MM, MASK_BULGE_MM, PLEAT_MM = 3.0, 5.0, 1.6
LENS_HALF_MM = np.array([25.0, 18.0])
RIM_RADIUS_MM, RIM_GAP_MM, BRIDGE_HALF_MM = 2.2, 5.0, 8.0
WRAP_RADIUS_MM, LENS_RADIUS_MM = 260.0, 90.0  # of the front's curve, and of each lens's own
GLARE_DEG = 4.5  # a lens that faces the beam this nearly throws it back, and blinds the sensor
REFRACTION_MM, LENS_NOISE_MM = 0.8, 0.15  # 2.4 mm of plastic of index 1.5 shifts depth by a third


@dataclass(frozen=True, eq=False)
class Wearer:
    """A face (V, 3) on the model's grid, its landmarks, and the transform from the scan's file."""

    skin_mm: np.ndarray
    landmarks_mm: dict[str, np.ndarray]
    transform: np.ndarray

    @classmethod
    def of(cls, registration: Registration) -> Wearer:
        """Take the fitted face, grown by any beard or bump; with no fit, the average one."""
        if (fit := registration.fit) is None:
            model = load_model()
            places = dict(zip(LANDMARK_NAMES, model.landmark_mean_mm, strict=True))
            return cls(model.mean_mm, places, registration.transform)
        bumps_mm = np.nan_to_num(fit.offsets_mm).clip(0, 5)[:, None] * GRID.normals(fit.shape_mm)
        places = {
            name: fit.transform[:3] @ np.append(landmark.position, 1)
            for name, landmark in registration.landmarks.items()
        }
        return cls(fit.shape_mm + bumps_mm, places, fit.transform)


def angles_deg_of(points_mm: np.ndarray) -> np.ndarray:
    """Return the azimuth and elevation (N, 2) of points, as seen from inside the head."""
    x, y, z = (points_mm - CENTRE_MM).T
    return np.degrees(np.stack([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))], axis=-1))


def face_mask(wearer: Wearer) -> list[Mesh]:
    """Return a pleated mask and its ear loops. Taut cloth lies on the face's convex hull."""
    from scipy.interpolate import RBFInterpolator  # deferred, as in `disturb`
    from scipy.spatial import ConvexHull

    skin, marks = wearer.skin_mm, wearer.landmarks_mm
    angles = angles_deg_of(skin)
    bridge = angles_deg_of(0.55 * marks["nasion"] + 0.45 * marks["nose_tip"])[1]
    chin = angles_deg_of(marks["chin"])[1] - 9
    skin_radius = RBFInterpolator(
        angles[::3], np.linalg.norm(skin - CENTRE_MM, axis=1)[::3], kernel="linear", smoothing=0.5
    )

    lattice = np.meshgrid(np.linspace(-1, 1, 141), np.linspace(0, 1, 101))
    across, down = (image.ravel() for image in lattice)
    top = bridge - 6 * (1 - np.exp(-((across / 0.3) ** 2))) - 3 * across**2
    bottom = chin + 13 * np.abs(across) ** 2.5
    cloth = np.column_stack([MASK_HALF_ANGLE_DEG * across, top + (bottom - top) * down])
    rays = _rays(cloth)
    planes = ConvexHull(
        np.vstack([skin[angles[:, 1] < bridge] - CENTRE_MM, [0, 0, -20], [0, 30, 0]])
    )
    reach = (rays @ (planes.equations[:, :3] / -planes.equations[:, 3:]).T).max(axis=1)
    on_skin = skin_radius(cloth)
    taut = np.maximum(1 / reach, on_skin)
    pinch = np.exp(-((down / 0.16) ** 2))  # the wire along the top edge
    slack = np.sin(np.pi * down) * (1 - across**2)
    pleats = np.abs(np.sin(5 * np.pi * down)) * (np.abs(down - 0.5) < 0.3)
    radius = taut + pinch * (on_skin - taut) + MASK_GAP_MM + MASK_BULGE_MM * slack
    meshes = [
        _sheet((CENTRE_MM + rays * (radius + PLEAT_MM * pleats)[:, None]).reshape(101, 141, 3))
    ]

    for corner, rise in zip(cloth[[0, 140, -141, -1]], (5, 5, 9, 9), strict=True):
        loop = np.linspace(corner, (np.sign(corner[0]) * LOOP_END_DEG, corner[1] + rise), 40)
        meshes.append(_tube(CENTRE_MM + _rays(loop) * (skin_radius(loop) + 2.5)[:, None], 1.5))
    return meshes


@dataclass(frozen=True, eq=False)
class Glasses:
    """The rims, bridge and arms, and the centres (2, 3) of the lenses."""

    frame: list[Mesh]
    lenses_mm: np.ndarray

    @classmethod
    def on(cls, wearer: Wearer) -> Glasses:
        skin = wearer.skin_mm
        eyes = np.mean([p for name, p in wearer.landmarks_mm.items() if name[:3] == "eye"], axis=0)
        around = np.linspace(0, 2 * np.pi, 160)
        circle = np.column_stack([np.cos(around), np.sin(around)])
        outline = LENS_HALF_MM * circle / np.linalg.norm(circle, 3.2, axis=1, keepdims=True)
        outline[:, 0] *= 1 + 0.05 * outline[:, 1] / LENS_HALF_MM[1]  # wider at the brow
        centre = np.array([BRIDGE_HALF_MM + LENS_HALF_MM[0], -1])

        def sag(x_mm: np.ndarray) -> np.ndarray:
            return x_mm**2 / (2 * WRAP_RADIUS_MM)

        x, y = (skin - eyes)[:, :2].T
        is_behind = (np.abs(np.abs(x) - centre[0]) < LENS_HALF_MM[0] - 3) & (np.abs(y) < 18)
        is_behind |= (np.abs(x) < BRIDGE_HALF_MM) & (np.abs(y - 8) < 4)
        front_mm = (skin[:, 2] + sag(x))[is_behind].max() + RIM_GAP_MM

        def on_front(xy: np.ndarray) -> np.ndarray:
            return np.column_stack([xy + eyes[:2], front_mm - sag(xy[:, 0])])

        span = np.linspace(-1, 1, 20)
        paths = [on_front(np.column_stack([(BRIDGE_HALF_MM + 1) * span, 9 - 3 * span**2]))]
        temple_mm = max(np.abs(x[np.abs(y - 8) < 8]).max() + 3, centre[0] + LENS_HALF_MM[0] + 6)
        for side in (-1, 1):
            paths.append(on_front((outline + centre) * (side, 1)))
            start = on_front(np.array([[side * (centre[0] + LENS_HALF_MM[0]), 8]]))[0]
            back = np.linspace(0, 1, 110) ** 2
            out = side * temple_mm + eyes[0] - start[0]
            flare = 0.5 * (1 - np.exp(-40 * back)) + 0.5 * np.sin(np.pi / 2 * back)
            paths.append(start + np.column_stack([out * flare, -4 * back, -95 * back]))
        lenses = on_front(np.array([centre * (-1, 1), centre]))
        return cls([_tube(path, RIM_RADIUS_MM) for path in paths], lenses)

    def look_through(self, points_mm: np.ndarray, beam: np.ndarray) -> tuple[np.ndarray, ...]:
        """Tell which points (N, 3) lie behind a lens, and which behind its glare.

        `beam` (3,) is the unit vector towards the scanner.
        """
        behind, in_glare = np.zeros((2, len(points_mm)), bool)
        for centre in self.lenses_mm:
            normal = unit(np.array([centre[0] / WRAP_RADIUS_MM, 0, 1]))
            if normal @ beam < 0.1:
                continue
            along = (centre - points_mm) @ normal / (normal @ beam)
            on_lens = points_mm + along[:, None] * beam - centre
            inside = (along > 0) & (np.linalg.norm(on_lens[:, :2] / LENS_HALF_MM, 3.2, axis=1) < 1)
            facing = unit(normal + on_lens / LENS_RADIUS_MM) @ beam
            behind |= inside
            in_glare |= inside & (facing > np.cos(np.radians(GLARE_DEG)))
        return behind, in_glare


def _rays(angles_deg: np.ndarray) -> np.ndarray:
    azimuth, elevation = np.radians(angles_deg).T
    level = np.cos(elevation)
    return np.column_stack([level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)])


def _sheet(image_mm: np.ndarray) -> Mesh:
    rows, columns, _ = image_mm.shape
    return image_mm.reshape(-1, 3), lattice_triangles(np.arange(rows * columns).reshape(rows, -1))


def _tube(path_mm: np.ndarray, radius_mm: float) -> Mesh:
    tangents = unit(np.gradient(path_mm, axis=0))
    least_followed = np.eye(3)[np.abs(tangents).max(axis=0).argmin()]
    first = unit(np.cross(tangents, least_followed))[:, None]
    second = np.cross(first, tangents[:, None])
    around = np.linspace(0, 2 * np.pi, 15)[:, None]
    return _sheet(path_mm[:, None] + radius_mm * (first * np.cos(around) + second * np.sin(around)))
