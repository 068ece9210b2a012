"""A face's arrays in the few bytes that a gallery has for them.

The points are rounded to a grid, and lose their order. Every other array comes back bit for bit.
This is part of the gallery format.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping

import numpy as np

from faceviewer.storage import octree
from faceviewer.storage.packed import pack, unpack

POINTS_BYTES = 45_000  # what a scan of 100 KB can spare; the grid is as fine as this allows
MIN_STEP_MM, MAX_STEP_MM = 0.1, 0.4
# Beyond the face lie hair, neck and ears, which only guide a registration.
FACE_RADIUS_MM, OUTER_STEPS = 100.0, 3
ZONES = ("inner", "outer")


def pack_face(arrays: Mapping[str, np.ndarray]) -> bytes:
    """Return the arrays of `Face.to_arrays` as one string of bytes."""
    rest = dict(arrays)
    points_mm = rest.pop("points_mm", None)
    coded = {} if points_mm is None else _coded_points(points_mm, rest["guides_mm"][0])
    if "z_mm" in rest:
        rest["z_mm"] = _residuals(rest["z_mm"])
    halves = {name: rest.pop(name) for name, a in list(rest.items()) if a.dtype == np.float16}
    for name, array in halves.items():  # high bytes are alike, and low ones are not
        planes = np.moveaxis(array.astype("<f2")[..., None].view(np.uint8), -1, 0)
        coded[f"planes/{name}"] = _deflated([pack({name: planes})])
    return pack(coded | {"deflated": _deflated([pack(rest)], zlib.Z_DEFAULT_STRATEGY)})


def unpack_face(data: bytes) -> dict[str, np.ndarray]:
    """Return a face's arrays, as any release stored them. Raises ValueError if they are damaged."""
    coded = unpack(data)
    if "deflated" not in coded:
        return coded
    try:
        arrays = unpack(zlib.decompress(coded["deflated"].data))
        for key in (key for key in coded if key.startswith("planes/")):
            ((name, planes),) = unpack(zlib.decompress(coded[key].data)).items()
            arrays[name] = np.stack([*planes], axis=-1).view("<f2")[..., 0]
        if "z_mm" in arrays:
            arrays["z_mm"] = _summed(arrays["z_mm"])
        return arrays | ({"points_mm": _points_in(coded)} if "first_mm" in coded else {})
    except (zlib.error, KeyError) as error:
        raise ValueError("The stored face is damaged.") from error


def _coded_points(points_mm: np.ndarray, tip_mm: np.ndarray) -> dict[str, np.ndarray]:
    """The first point is the foremost, and so the paper's nose tip. It stays first, and exact."""
    first_mm = points_mm[0].astype(np.float32)
    offsets_mm = points_mm[1:].astype(np.float32) - first_mm
    is_inner = np.zeros(len(offsets_mm), bool)
    for centre_mm in (0, tip_mm - first_mm):
        is_inner |= np.linalg.norm(offsets_mm - centre_mm, axis=1) < FACE_RADIUS_MM
    zones, step_mm = (offsets_mm[is_inner], offsets_mm[~is_inner]), MIN_STEP_MM
    while True:
        coded = {"first_mm": first_mm}
        for name, zone_mm, step in zip(ZONES, zones, (step_mm, OUTER_STEPS * step_mm), strict=True):
            cells = np.rint(zone_mm / step).astype(np.int32)
            corner = np.array([axis.min(initial=0) for axis in cells.T])
            coded[f"{name}/grid"] = np.array([step, *corner])
            coded[f"{name}/octree"] = _deflated(octree.encode(cells - corner))
        excess = sum(array.nbytes for array in coded.values()) - POINTS_BYTES
        if excess <= 0 or step_mm == MAX_STEP_MM:
            return coded
        # Twice the step saves at most three bits a point.
        step_mm = min(1.04 * step_mm * 2 ** (8 * excess / (3 * len(points_mm))), MAX_STEP_MM)


def _points_in(coded: Mapping[str, np.ndarray]) -> np.ndarray:
    offsets_mm = [np.zeros((1, 3))]
    for name in ZONES:
        occupancy = np.frombuffer(zlib.decompress(coded[f"{name}/octree"].data), np.uint8)
        step_mm, *corner = coded[f"{name}/grid"]
        offsets_mm.append(step_mm * (octree.decode(occupancy) + corner))
    return (coded["first_mm"] + np.concatenate(offsets_mm)).astype(np.float32)


def _residuals(image: np.ndarray) -> np.ndarray:
    """Predict each half float's bits from three neighbours (Lorenzo), and zigzag the errors."""
    bits = np.pad(image.view(np.int16), ((1, 0), (1, 0)))
    errors = np.diff(np.diff(bits, axis=0), axis=1)
    return ((errors << 1) ^ (errors >> 15)).view(np.float16)


def _summed(residuals: np.ndarray) -> np.ndarray:
    zigzag = residuals.view(np.uint16)
    errors = (zigzag >> 1) ^ -(zigzag & 1)
    return errors.cumsum(0, np.uint16).cumsum(1, np.uint16).view(np.float16)


def _deflated(parts: Iterable[bytes | np.ndarray], strategy: int = zlib.Z_RLE) -> np.ndarray:
    """Compress the parts as one stream, in which each has a Huffman code of its own."""
    stream = zlib.compressobj(strategy=strategy)
    blocks = [stream.compress(bytes(part)) + stream.flush(zlib.Z_BLOCK) for part in parts]
    return np.frombuffer(b"".join(blocks) + stream.flush(), np.uint8)
