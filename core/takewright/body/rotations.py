"""Batched rotation maths. Matrices are (..., 3, 3); quaternions are (..., 4), scalar first."""

import numpy as np

from takewright.arrays import Array, length, unit


def from_quaternion_parts(w: Array, x: Array, y: Array, z: Array) -> Array:
    rows = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def from_rotvec(rotvec: Array) -> Array:
    half = 0.5 * length(rotvec) + 1e-12
    return from_quaternion_parts(np.cos(half), *(np.moveaxis(rotvec, -1, 0) * (0.5 * np.sin(half) / half)))


def from_twist_swing(angles: Array) -> Array:
    """Angles (twist, flex, side): a twist about x, then the swing whose rotation vector is (0, flex, side)."""
    twist, flex, side = np.moveaxis(angles, -1, 0)
    half = 0.5 * np.sqrt(flex * flex + side * side) + 1e-12
    w, scale = np.cos(half), 0.5 * np.sin(half) / half
    y, z, cos, sin = flex * scale, side * scale, np.cos(0.5 * twist), np.sin(0.5 * twist)
    return from_quaternion_parts(w * cos, w * sin, y * cos + z * sin, z * cos - y * sin)


def swing_to(direction: Array) -> Array:
    """The angles (0, flex, side) that take the x axis to `direction` by the shortest way."""
    x, y, z = np.moveaxis(direction, -1, 0)
    across = np.hypot(y, z) + 1e-12
    scale = np.arctan2(across, x) / across
    return np.stack([np.zeros_like(x), -z * scale, y * scale], axis=-1)


def to_twist_swing(turns: Array) -> Array:
    angles = swing_to(turns[..., 0])
    angles[..., 0] = np.arctan2(turns[..., 2, 1] - turns[..., 1, 2], turns[..., 1, 1] + turns[..., 2, 2])
    return angles


def frame_from(first: Array, second: Array) -> Array:
    """The right-handed frame whose x is along `first`, and whose y is as near `second` as can be."""
    x = unit(first)
    z = unit(np.cross(x, second))
    return np.stack([x, np.cross(z, x), z], axis=-1)


def shortest_arc(start: Array, end: Array) -> Array:
    start, end = unit(start), unit(end)
    axis = np.cross(start, end)
    return from_rotvec(unit(axis) * np.arctan2(length(axis), (start * end).sum(-1))[..., None])


def about_z(angle: Array) -> Array:
    return from_rotvec(np.multiply.outer(angle, np.array([0, 0, 1], np.float32)))


def nearest_rotation(matrices: Array) -> Array:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def rigid_fit(rest: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """The turn and shift that best carry `rest` (..., N, 3) onto `points`, under `weights` (..., N)."""
    share = (weights / np.maximum(weights.sum(-1, keepdims=True), 1e-12))[..., None]
    rest_centre, centre = (share * rest).sum(-2, keepdims=True), (share * points).sum(-2, keepdims=True)
    turn = nearest_rotation((share * (points - centre)).swapaxes(-1, -2) @ (rest - rest_centre))
    return turn, (centre - rest_centre @ turn.swapaxes(-1, -2))[..., 0, :]
