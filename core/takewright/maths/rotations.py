"""Batched rotation maths. Matrices are (..., 3, 3); quaternions are (..., 4), scalar first."""

import numpy as np

from takewright.arrays import Array, length, unit

_OWN_AXES = np.eye(3, dtype=np.float32)


def from_quaternion_parts(w: Array, x: Array, y: Array, z: Array) -> Array:
    xx, yy, zz = x * x, y * y, z * z
    xy, xz, yz = x * y, x * z, y * z
    wx, wy, wz = w * x, w * y, w * z
    halves = [0.5 - yy - zz, xy - wz, xz + wy, xy + wz, 0.5 - xx - zz, yz - wx, xz - wy, yz + wx, 0.5 - xx - yy]
    return np.multiply(np.moveaxis(np.array(halves), 0, -1), 2, order="C").reshape(*np.shape(xx), 3, 3)


def from_rotvec(rotvec: Array) -> Array:
    """The exponential map: (..., 3) axes times angles in radians."""
    half = 0.5 * length(rotvec) + 1e-12
    x, y, z = np.moveaxis(rotvec, -1, 0) * (0.5 * np.sin(half) / half)
    return from_quaternion_parts(np.cos(half), x, y, z)


def from_twist_swing(angles: Array, axes: Array = _OWN_AXES) -> Array:
    """Angles (twist, flex, side): a twist about x, then the swing whose rotation vector is (0, flex, side).

    Those three axes are the columns of `axes`.
    """
    twist, flex, side = np.moveaxis(angles, -1, 0)
    half = 0.5 * np.sqrt(flex * flex + side * side) + 1e-12
    scale = 0.5 * np.sin(half) / half
    # The swing's quaternion is (w, 0, y, z), and the twist's is (cos, sin, 0, 0).
    w, y, z = np.cos(half), flex * scale, side * scale
    cos, sin = np.cos(0.5 * twist), np.sin(0.5 * twist)
    x, y, z = w * sin, y * cos + z * sin, z * cos - y * sin
    turned = (axes[..., row, 0] * x + axes[..., row, 1] * y + axes[..., row, 2] * z for row in range(3))
    return from_quaternion_parts(w * cos, *turned)


def swing_to(direction: Array) -> Array:
    """The angles (0, flex, side) that take the x axis to `direction` by the shortest way."""
    x, y, z = np.moveaxis(direction, -1, 0)
    across = np.hypot(y, z) + 1e-12
    scale = np.arctan2(across, x) / across
    return np.stack([np.zeros_like(x), -z * scale, y * scale], axis=-1)


def to_twist_swing(rotations: Array) -> Array:
    """The inverse of `from_twist_swing`, about the rotations' own axes."""
    angles = swing_to(rotations[..., 0])
    sine = rotations[..., 2, 1] - rotations[..., 1, 2]
    cosine = rotations[..., 1, 1] + rotations[..., 2, 2]
    angles[..., 0] = np.arctan2(sine, cosine)
    return angles


def frame_from(first: Array, second: Array) -> Array:
    """The right-handed frame whose x is along `first`, and whose y is as near `second` as can be."""
    x = unit(first)
    z = unit(np.cross(x, second))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def shortest_arc(start: Array, end: Array) -> Array:
    """The least rotation that takes the direction `start` to `end`."""
    start, end = unit(start), unit(end)
    axis = np.cross(start, end)
    angle = np.arctan2(length(axis), (start * end).sum(-1))
    return from_rotvec(unit(axis) * angle[..., None])


def about_z(angle: Array) -> Array:
    return from_rotvec(np.multiply.outer(angle, np.array([0, 0, 1], np.float32)))


def heading_of(rotations: Array) -> Array:
    """Radians about Z by which each rotation turns the X axis, seen from above."""
    return np.arctan2(rotations[..., 1, 0], rotations[..., 0, 0])


def nearest_rotation(matrices: Array) -> Array:
    """By polar decomposition."""
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def kabsch(rest: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """The rotation and translation that best carry `rest` (..., N, 3) onto `points` (Kabsch, 1976)."""
    share = (weights / np.maximum(weights.sum(-1, keepdims=True), 1e-12))[..., None]
    rest_centre = (share * rest).sum(-2, keepdims=True)
    centre = (share * points).sum(-2, keepdims=True)
    covariance = (share * (points - centre)).swapaxes(-1, -2) @ (rest - rest_centre)
    rotation = nearest_rotation(covariance)
    return rotation, (centre - rest_centre @ rotation.swapaxes(-1, -2))[..., 0, :]
