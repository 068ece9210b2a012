"""Make a scan harder to recognise: turn the head, add noise, or hide part of the face."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from faceviewer.analysis.landmarks import registration_of
from faceviewer.analysis.stages import Analysis
from faceviewer.analysis.wearables import LENS_NOISE_MM, REFRACTION_MM, Glasses, Wearer, face_mask
from faceviewer.core.errors import FaceviewerError
from faceviewer.core.geometry import apply, rigid, rotation_in, turn, unit
from faceviewer.core.scan import Scan
from faceviewer.model.grid import lattice_triangles
from faceviewer.registration.result import Registration

# Centre x and y, half width and half height of each cover, in the registered frame.
COVERS_MM = {
    "eyes": (0.0, 37.0, 68.0, 18.0),
    "mouth": (0.0, -52.0, 58.0, 33.0),
    "nose": (0.0, 6.0, 27.0, 32.0),
    "half": (40.0, 2.0, 34.0, 78.0),
}
COVER_GAP_MM = 7.0
COVER_BEND_MM = (62.0, 260.0)  # its radii of curvature, across and upwards
NECK_MM = np.array([0.0, 0.0, -60.0])  # the head turns about this point
FIELD_MM = 250.0  # the scanner sees this far to each side of the nose
CELL_MM = 1.2
HIDDEN_BEHIND_MM = 2.5
MIN_FACING = 0.12  # a beam that grazes the skin more than this does not come back
MIN_POINTS_SEEN, MAX_SAMPLES = 10, 600_000


@dataclass(frozen=True)
class Disturbance:
    """What `disturb` does to a scan: a change of pose, sensor noise and an occlusion.

    Parameters
    ----------
    turn_deg : float
        Yaw. Positive turns the nose towards the scanner's right.
    noise_mm : float
        Standard deviation along the scanner's beam.
    cover : {"eyes", "mouth", "nose", "half"} or None
        An occluder is held in front of that part, and is scanned too.
    mask : bool
        A face mask is worn over the nose, mouth and chin.
    glasses : bool
        Their frame is scanned. The skin behind a lens seems deeper and noisier, and is lost where
        the lens glares.

    Examples
    --------
    >>> fv.Disturbance(turn_deg=30, cover="eyes")
    Disturbance(turn_deg=30, noise_mm=0.0, cover='eyes', mask=False, glasses=False)
    """

    turn_deg: float = 0.0
    noise_mm: float = 0.0
    cover: str | None = None
    mask: bool = False
    glasses: bool = False

    @property
    def occludes(self) -> bool:
        return bool(self.cover or self.mask or self.glasses)

    @property
    def hides_nose(self) -> bool:
        return self.mask or self.cover == "nose"

    def __post_init__(self) -> None:
        if not (abs(self.turn_deg) <= 180 and 0 <= self.noise_mm <= 50):
            raise FaceviewerError("Turn by at most 180°, and add 0 to 50 mm of noise.")
        if self.cover is not None and self.cover not in COVERS_MM:
            raise FaceviewerError(f"cover is {self.cover!r}, but must be in {list(COVERS_MM)}.")


UNDISTURBED = Disturbance()


@dataclass(frozen=True, eq=False)
class Disturbed:
    """The new scan, in the coordinates of the old, and which of its points lie on an occluder."""

    scan: Scan
    on_cover: np.ndarray


def scanner_frame(registration: Registration) -> np.ndarray:
    """Return the transform from the file to millimetres, nose tip at zero and scanner on +z.

    The file's axes are kept, unless they show the head from behind or lying down.
    """
    rotation, axes = rotation_in(registration.transform), np.eye(3)
    if rotation[1, 1] < 0.6 or rotation[2, 2] < -0.3:
        choices = (
            np.eye(3)[list(order)] * signs
            for order, signs in product(permutations(range(3)), product((1, -1), repeat=3))
        )
        axes = max(choices, key=lambda choice: (np.linalg.det(choice), np.vdot(choice, rotation)))
    return rigid(axes * registration.mm_per_unit, registration.nose_tip)


def head_turn(turn_deg: float) -> np.ndarray:
    """Return the transform that turns the head on its neck, in the scanner's frame."""
    transform = rigid(turn(turn_deg), NECK_MM)
    transform[:3, 3] += NECK_MM
    return transform


def disturb(analysis: Analysis, disturbance: Disturbance, seed: int = 0) -> Disturbed:
    """Return what a scanner would measure of the disturbed face: its shape, without colours.

    What turns away from the scanner, or lies behind the nose or the cover, is lost (a z-buffer).
    Nothing of the registration is passed on: it only says where the face is.

    Parameters
    ----------
    analysis : Analysis
    disturbance : Disturbance
    seed : int
        Of the noise.

    Returns
    -------
    Disturbed
        With the new `scan`, and `on_cover` (N,), true of its points on a cover, mask or glasses.

    Examples
    --------
    >>> harder = fv.disturb(fv.analyse("scan.ply"), fv.Disturbance(turn_deg=20, cover="mouth"))
    >>> fv.open_gallery("gallery").search(harder.scan).match
    'Ada'
    """
    scan, registration = analysis.scan, registration_of(analysis)
    random, frame = np.random.default_rng(seed), scanner_frame(registration)
    to_scanner = head_turn(disturbance.turn_deg) @ frame
    points, triangles = apply(to_scanner, scan.points), scan.triangles
    worn, wearer = [], Wearer.of(registration)
    from_wearer = to_scanner @ np.linalg.inv(wearer.transform)
    behind_lens = in_glare = np.zeros(len(points), bool)
    if disturbance.mask:
        worn += face_mask(wearer)
    if disturbance.glasses:
        glasses, beam = Glasses.on(wearer), rotation_in(from_wearer)[2]
        behind_lens, in_glare = glasses.look_through(apply(wearer.transform, scan.points), beam)
        worn += glasses.frame
    occluders = [(apply(from_wearer, vertices), facets) for vertices, facets in worn]
    if disturbance.cover:
        from_face = to_scanner @ np.linalg.inv(registration.transform)
        under = [apply(np.linalg.inv(from_face), vertices) for vertices, _ in occluders]
        under_mm = np.concatenate([registration.points_mm, *under])
        plate, facets = _occluder(under_mm, *COVERS_MM[disturbance.cover])
        occluders.append((apply(from_face, plate), facets))
    for vertices, facets in occluders:
        if len(triangles):
            triangles = np.concatenate([triangles, facets + len(points)])
        points = np.concatenate([points, vertices])

    seen = (np.abs(points[:, :2]) < FIELD_MM).all(axis=1)
    glare = np.flatnonzero(in_glare)
    if len(triangles):
        triangles = triangles[seen[triangles].all(axis=1)]
        a, b, c = (points[corner] for corner in triangles.T)
        normals = np.cross(b - a, c - a)
        surface = np.concatenate([points[seen], _samples(a, b, c, normals, random)])
        seen[seen] = ~_is_hidden(points[seen], surface, CELL_MM)
        seen[glare] = False
        is_facing = np.abs(unit(normals)[:, 2]) > MIN_FACING
        triangles = triangles[is_facing & seen[triangles].all(axis=1)]
        seen = np.bincount(triangles.ravel(), minlength=len(points)) > 0
        triangles = (np.cumsum(seen, dtype=np.int32) - 1)[triangles]
    else:
        cell_mm = max(CELL_MM, registration.spacing_mm)
        seen[seen] = ~_is_hidden(points[seen], points[seen], cell_mm)
        seen[glare] = False

    if seen.sum() < MIN_POINTS_SEEN:
        raise FaceviewerError("The scanner would see nothing of this scan from there.")
    points[:, 2] += random.normal(0, disturbance.noise_mm, len(points))
    refracted = np.flatnonzero(behind_lens)
    points[refracted, 2] -= random.normal(REFRACTION_MM, LENS_NOISE_MM, len(refracted))
    measured = apply(np.linalg.inv(frame), points[seen])
    on_cover = np.flatnonzero(seen) >= len(scan.points)
    return Disturbed(Scan(measured, triangles, units=scan.units), on_cover)


def _occluder(
    face_mm: np.ndarray, x_mm: float, y_mm: float, half_width_mm: float, half_height_mm: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the points and triangles of a bent plate with round corners, just off the face."""
    rows, columns = round(2 * half_height_mm), round(2 * half_width_mm)
    square = np.stack(np.meshgrid(np.linspace(-1, 1, columns), np.linspace(-1, 1, rows)), axis=-1)
    square = square.reshape(-1, 2)
    rounding = np.abs(square).max(axis=1) / (np.linalg.norm(square, 4, axis=1) + 1e-12)
    centre, half = np.array([x_mm, y_mm]), np.array([half_width_mm, half_height_mm])
    xy = centre + half * square * rounding[:, None]

    def sag(places: np.ndarray) -> np.ndarray:
        return (places**2 / COVER_BEND_MM).sum(axis=1) / 2

    under = face_mm[np.linalg.norm((face_mm[:, :2] - centre) / half, 4, axis=1) < 1]
    height = np.percentile(under[:, 2] + sag(under[:, :2]), 99.5) if len(under) else 0.0
    triangles = lattice_triangles(np.arange(rows * columns).reshape(rows, columns))
    return np.column_stack([xy, height + COVER_GAP_MM - sag(xy)]), triangles


def _samples(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, normals: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Scatter points over the triangles that are too large to hide anything by their corners."""
    counts = np.abs(normals[:, 2]) / CELL_MM**2  # two to each cell that the scanner sees of them
    counts *= MAX_SAMPLES / max(counts.sum(), MAX_SAMPLES)
    owners = np.repeat(np.arange(len(a)), np.round(counts).astype(int))
    first, second = np.sort(random.random((2, len(owners), 1)), axis=0)
    return a[owners] * first + b[owners] * (second - first) + c[owners] * (1 - second)


def _is_hidden(points: np.ndarray, surface: np.ndarray, cell_mm: float) -> np.ndarray:
    """Tell which `points` lie behind the `surface` samples (M, 3), by a z-buffer."""
    from scipy import ndimage  # deferred: making a `Disturbance` need not load scipy

    def cells(some: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(((some[:, :2] + FIELD_MM) / cell_mm).astype(int).T)

    z_buffer = np.full([int(2 * FIELD_MM / cell_mm) + 1] * 2, -np.inf)
    np.maximum.at(z_buffer, cells(surface), surface[:, 2])
    # Dilation closes the holes between samples. A wider erosion keeps a slope from hiding itself.
    z_buffer = ndimage.minimum_filter(ndimage.maximum_filter(z_buffer, 3), 5)
    return z_buffer[cells(points)] > points[:, 2] + HIDDEN_BEHIND_MM
