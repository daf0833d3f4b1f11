"""Continuous Euler angles for one bone's rotations over time.

An order "ZXY" means Rz @ Rx @ Ry. Gimbal lock is where the middle angle reaches a quarter turn.
"""

import numpy as np

from takewright.arrays import Array, spread_evenly

ORDERS = ("ZXY", "ZYX", "YXZ", "YZX", "XYZ", "XZY")  # the most usual in BVH files first

_SAFE_SINE = np.sin(np.radians(60))
_LOCKED_COSINE = 1e-5
_FRAMES_TO_WEIGH = 4000


def safest_order(rotations: Array) -> str:
    """The first order that keeps (3, 3, frames) well away from gimbal lock, or else the one that does best."""
    sines = {order: rotations["XYZ".index(order[0]), "XYZ".index(order[2])] for order in ORDERS}
    for order in ORDERS:
        if np.abs(sines[order]).max() < _SAFE_SINE:
            return order
    some = spread_evenly(rotations.shape[2], _FRAMES_TO_WEIGH)
    return min(ORDERS, key=lambda order: (1 / (1.001 - sines[order][some] ** 2)).sum())


def continuous_angles(rotations: Array, order: str) -> Array:
    """Radians (3, frames) for (3, 3, frames), each frame's as near to the one before as they can be."""
    angles = _find_principal_angles(rotations, order)
    # Every rotation has a second set of angles, (a + pi, pi - b, c + pi). Change over wherever that is nearer.
    steps = np.abs(_wrap(np.diff(angles)))
    outer_steps = steps[0] + steps[2]
    staying = outer_steps + steps[1]
    changing = 2 * np.pi - outer_steps + np.pi - np.abs(angles[1, 1:] + angles[1, :-1])
    on_second = 1 + np.flatnonzero(np.logical_xor.accumulate(changing < staying))
    angles[:, on_second] = np.pi + angles[:, on_second] * [[1], [-1], [1]]
    angles[:, 1:] -= 2 * np.pi * np.rint(np.diff(angles) / (2 * np.pi)).cumsum(1)
    return angles


def _find_principal_angles(rotations: Array, order: str) -> Array:
    i, j, k = map("XYZ".index, order)
    sign = 1 if (j - i) % 3 == 1 else -1
    # Those of the first angle, times the middle one's cosine.
    sine = -sign * rotations[j, k]
    cosine = rotations[k, k]
    middle_cosine = np.sqrt(sine * sine + cosine * cosine)
    free = middle_cosine > _LOCKED_COSINE
    if not free.any():
        sine, cosine = np.zeros_like(sine), np.ones_like(sine)
    elif not free.all():
        # In gimbal lock the first angle may be anything, so it keeps the value that it had.
        held = np.maximum.accumulate(np.where(free, np.arange(len(free)), free.argmax()))
        sine, cosine = sine[held], cosine[held]
    # The last angle is what remains once the first is undone, which stays exact near the lock.
    last = np.arctan2(
        sign * cosine * rotations[j, i] + sine * rotations[k, i],
        cosine * rotations[j, j] + sign * sine * rotations[k, j],
    )
    middle = np.arctan2(sign * rotations[i, k], middle_cosine)
    return np.array([np.arctan2(sine, cosine), middle, last], float)


def _wrap(angles: Array) -> Array:
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
