"""Rotations as quaternions, scalar first, for blending and filtering."""

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.maths.rotations import from_quaternion_parts, from_rotvec


def to_quaternions(rotations: Array) -> Array:
    """With a scalar part that is not negative."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts. The row with the largest such part is the most exact.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    largest = rows[range(4), range(4)].argmax(0)
    best = np.take_along_axis(rows, largest[None, None], 0)[0]
    return unit(np.moveaxis(np.where(best[:1] < 0, -best, best), 0, -1))


def from_quaternions(quaternions: Array) -> Array:
    return from_quaternion_parts(*np.moveaxis(unit(quaternions), -1, 0))


def continuous_quaternions(rotations: Array) -> Array:
    """With signs chosen so that each frame is near the one before."""
    quaternions = to_quaternions(rotations)
    is_reversed = (quaternions[1:] * quaternions[:-1]).sum(-1) < 0
    flips = np.cumsum(is_reversed, axis=0) % 2
    quaternions[1:] *= (1 - 2 * flips)[..., None]
    return quaternions


def to_rotvec(rotations: Array) -> Array:
    """The logarithmic map: (..., 3) axes times angles, of at most half a turn."""
    quaternions = to_quaternions(rotations)
    sine = length(quaternions[..., 1:]) + 1e-12
    angle = 2 * np.arctan2(sine, quaternions[..., 0])
    return quaternions[..., 1:] * (angle / sine)[..., None]


def slerp(start: Array, end: Array, share: Array | float) -> Array:
    """`share` of the way from one rotation matrix to another (Shoemake, 1985); it broadcasts against leading axes."""
    turn = to_rotvec(start.swapaxes(-1, -2) @ end)
    return start @ from_rotvec(turn * np.asarray(share)[..., None])
