"""Find the places in a scene that are shaped like a head, by a Hough transform for spheres.

Each patch of curved surface votes for a centre one head's radius behind it. A wall votes for
nothing, and the votes of an edge or a limb come from too few directions. Nothing here needs the
scanner's place, so a point cloud or a mesh of a room serves as well as a depth picture.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from faceviewer.compute import kernel
from faceviewer.registration.cloud import least_axis
from faceviewer.registration.cubes import cubes_of

PATCH_MM = 16.0
MIN_PATCH_POINTS = 4
MAX_THICKNESS_MM = 6.5  # thicker is a cloud of noise, such as a far wall, and no surface
HEAD_RADIUS_MM = 70.0
BALLOT_MM = 28.0
MIN_VOTES = 5.0  # whole heads get 6 to 45
MIN_SEPARATION_MM = 100.0
MAX_HEADS = 12
_MATRIX = [4, 7, 8, 7, 5, 9, 8, 9, 6]  # the second moments among `_moments`, row by row


@dataclass(frozen=True, eq=False)
class Heads:
    """The centres (H, 3) of likely heads, likeliest first, and about the whole scene's area."""

    centres_mm: np.ndarray
    area_mm2: float


def find_heads(points_mm: np.ndarray) -> Heads:
    """Return the likely heads among points of shape (N, 3)."""
    patches = cubes_of(points_mm, PATCH_MM)
    area_mm2 = len(patches.keys) * PATCH_MM**2 / 1.5  # a surface cuts most cubes aslant
    means, solid = patches.means(), np.flatnonzero(patches.sums[:, 3] >= MIN_PATCH_POINTS)
    share = np.minimum(patches.sums[:, 3:] / 3, 1)  # so that dust hardly counts
    moments = patches.pooled(share * _moments(means.astype(float)), solid)
    inwards, weights = np.empty((len(solid), 3)), np.empty(len(solid))
    _face_inwards(moments, means[solid], inwards, weights)
    voting = weights > 0.1
    if not voting.any():
        return Heads(np.empty((0, 3)), area_mm2)

    ballots = cubes_of(means[solid[voting]] + HEAD_RADIUS_MM * inwards[voting], BALLOT_MM)
    directions = np.zeros((len(ballots.keys), 10))
    np.add.at(directions, ballots.members, weights[voting, None] * _moments(inwards[voting]))
    around = ballots.pooled(np.hstack([directions, ballots.sums]), np.arange(len(directions)))
    around = around[around[:, 0] > 3 * MIN_VOTES]
    spreads = np.linalg.eigvalsh(around[:, _MATRIX].reshape(-1, 3, 3)).clip(0)
    votes, centres = np.sqrt(spreads[:, 0] * spreads[:, 1]), around[:, 10:13] / around[:, 13:]

    best: list[int] = []
    while len(best) < MAX_HEADS and votes.max(initial=0) >= MIN_VOTES:
        best.append(int(votes.argmax()))
        votes[np.linalg.norm(centres - centres[best[-1]], axis=1) < MIN_SEPARATION_MM] = 0
    return Heads(centres[best], area_mm2)


def _moments(vectors: np.ndarray) -> np.ndarray:
    x, y, z = vectors.T
    return np.column_stack([np.ones_like(x), x, y, z, x * x, y * y, z * z, x * y, x * z, y * z])


@kernel
def _face_inwards(
    moments: np.ndarray, points: np.ndarray, inwards: np.ndarray, weights: np.ndarray
) -> None:
    """Give each patch its normal on the hollow side, and a weight for being a curved sheet."""
    for i in range(len(points)):
        count = moments[i, 0]
        x, y, z = moments[i, 1] / count, moments[i, 2] / count, moments[i, 3] / count
        xx, yy = moments[i, 4] / count - x * x, moments[i, 5] / count - y * y
        zz, xy = moments[i, 6] / count - z * z, moments[i, 7] / count - x * y
        xz, yz = moments[i, 8] / count - x * z, moments[i, 9] / count - y * z
        u, v, w = least_axis(xx, yy, zz, xy, xz, yz)
        variance = xx * u * u + yy * v * v + zz * w * w + 2 * (xy * u * v + xz * u * w + yz * v * w)
        rise_mm = (x - points[i, 0]) * u + (y - points[i, 1]) * v + (z - points[i, 2]) * w
        sign = 1.0 if rise_mm > 0 else -1.0
        inwards[i, 0], inwards[i, 1], inwards[i, 2] = sign * u, sign * v, sign * w
        thin = min(max((MAX_THICKNESS_MM - np.sqrt(abs(variance))) / 2, 0.0), 1.0)
        weights[i] = min(abs(rise_mm), 1.0) * thin * min(max(count / 4 - 1, 0.0), 1.0)
