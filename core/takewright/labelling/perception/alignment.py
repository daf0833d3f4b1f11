"""Takes the position and heading out of each frame's points, alike for training and for use."""

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.maths.rotations import about_z, kabsch

# The networks were trained with these, so they are not settings.
WRIST = 0.64  # the hand labeller takes over from this far out along the template's arm
_HAND_RADIUS = 0.2
_STRAY_VARIANCE = 0.5


def align(points: Array, seen: Array) -> tuple[Array, Array]:
    """Centres (frames, N, 3) and turns its widest horizontal direction onto x. Also gives that turn (frames, 3, 3)."""
    weights = seen.astype(np.float32)
    points = np.where(seen[..., None], points, 0).astype(np.float32)
    for _ in range(3):  # iteratively reweighted, so that far strays count for little
        centres = np.einsum("fn,fna->fa", weights, points) / (weights.sum(1, keepdims=True) + 1e-9)
        points -= centres[:, None]
        x, y = points[..., 0], points[..., 1]
        weights = seen / (1 + (x**2 + y**2) / _STRAY_VARIANCE) ** 2
    twice_angle = np.arctan2((2 * weights * x * y).sum(1), (weights * (x * x - y * y)).sum(1))
    heading = about_z(0.5 * twice_angle)
    return (points @ heading * seen[..., None]).astype(np.float32), heading


def align_hand(points: Array, on_template: Array, weights: Array) -> Array:
    """Puts (frames, N, 3) in the frame of a left hand, given each point's rough template position and its weight."""
    palm = surface().joints[rig.bones("LeftHand", "LeftHandMiddle1")].mean(0)
    rotation, shift = kabsch(on_template - palm, points, weights)
    return ((points - shift[:, None]) @ rotation).astype(np.float32)


def near_hand(aligned: Array) -> Array:
    """The points that the hand labeller is shown."""
    return length(aligned) < _HAND_RADIUS
