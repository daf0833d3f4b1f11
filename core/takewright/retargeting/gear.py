"""Turns a wrist so that what the hand holds, such as a sword or a shield, stays out of the floor.

Lifting the arm by a sword's length would spoil the pose, so the arm is left only what the wrist cannot do.
"""

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.maths.easing import blurred, dilated
from takewright.maths.interpolation import upsample
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion
from takewright.retargeting.pairing import SampledPairing
from takewright.retargeting.settings import GEAR
from takewright.retargeting.steadying import limit_steps


def turn_held_gear(pair: SampledPairing, copy: Motion, stride: int) -> bool:
    """Changes the hands' rotations in the `copy`, of which the `pair` has every `stride`th frame. Says if it did."""
    is_turned = False
    for hand, points in pair.skin.held.items() if pair.skin else ():
        heights = pair.model.joints[:, hand, 2] - pair.contacts.floor
        turns = _find_turns(points, pair.model.world[:, hand, 2], heights, pair.ease)
        if turns.any():
            turns = limit_steps(turns, np.radians(GEAR.speed) / pair.rate)
            rotations = copy.rotations[:, pair.bones[hand]]
            rotations[:] = rotations @ from_rotvec(upsample(turns, stride)[: len(rotations)])
            is_turned = True
    return is_turned


def _find_turns(points: Array, ups: Array, heights: Array, ease: int) -> Array:
    """Rotation vectors (frames, 3), in the hand's own frame, that lift its `points` (K, 3) to the floor.

    Args:
        points: From the wrist, at rest.
        ups: (frames, 3) the world's up in the hand's frame.
        heights: (frames,) of the wrist above the floor.
        ease: Frames, each way, over which a turn is spread.
    """
    turns = np.zeros(ups.shape)
    lowest = np.minimum(GEAR.margin * length(points).max() - heights, 0)[:, None]  # from the wrist
    frames = np.flatnonzero(dilated((ups @ points.T < lowest).any(1), 2 * ease))
    for iteration in range(GEAR.iterations if len(frames) else 0):
        rotations = from_rotvec(turns[frames])
        turned_ups = unrotate(rotations, ups[frames])
        depths = np.maximum(lowest[frames] - turned_ups @ points.T, 0)
        # The deepest points decide. Each asks for the turn that would just lift it.
        shares = depths**2 / np.maximum((depths**2).sum(1, keepdims=True), 1e-12)
        axes = rotate(rotations, np.cross(shares @ points, turned_ups))
        angles = np.minimum(depths.max(1) / np.maximum(length(axes), 1e-6), np.radians(GEAR.step))
        turns[frames] += angles[:, None] * unit(axes)
        turns *= np.minimum(np.radians(GEAR.most_turn) / np.maximum(length(turns), 1e-9), 1)[:, None]
        turns = blurred(turns, ease if iteration < GEAR.iterations // 2 else 1)
    return turns
