"""Goals from the artist's pins."""

import numpy as np

from takewright.arrays import Array, length
from takewright.feet.settings import LOCK
from takewright.maths.easing import eased, nearness
from takewright.maths.interpolation import interpolate
from takewright.maths.series import frames_in
from takewright.retargeting.character import LIMBS
from takewright.retargeting.performer import LIMB_ENDS, Performer
from takewright.retargeting.settings import GOALS, SOLVE
from takewright.retargeting.solver import Goal


def pin_goals(performer: Performer, frames: Array, stride: int, unpinned: Array) -> tuple[list[Goal], Array]:
    """The goals, and the weight (frames, L) with which each landmark is pinned.

    `frames` are the take's numbers for the performer's, `stride` apart. `unpinned` (frames, L, 3) is where the
    landmarks would be without pins.
    """
    goals, pinned = [], np.zeros(unpinned.shape[:2])
    for limb, point in zip(LIMBS, LIMB_ENDS, strict=True):
        shifts, held = np.zeros((len(frames), 3)), np.zeros(len(frames), bool)
        for pin in performer.pairing.character.pins:
            inside = (frames > pin.frames[0] - stride) & (frames < pin.frames[1] - 1 + stride)
            if pin.limb == limb and inside.any():
                start = interpolate(np.array(pin.frames[:1]), frames, unpinned[:, point])
                shifts[inside] = (start if pin.position is None else np.array(pin.position)) - unpinned[inside, point]
                held |= inside
        if held.any():
            travel_time = min(length(shifts).max() / performer.model.body.size / GOALS.pin_speed, SOLVE.context / 2)
            width = frames_in(max(LOCK.ease, travel_time), performer.rate)
            pinned[:, point] = nearness(held, width)
            target = unpinned[:, point] + eased(shifts, held, width)
            goals.append(performer.holding(point, target, pinned[:, point], GOALS.pin))
    return goals, pinned
