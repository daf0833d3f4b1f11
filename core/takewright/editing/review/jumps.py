"""Finds where a marker's path breaks: a step that differs from the steps around it."""

from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length
from takewright.editing.review.rigidity import known_median
from takewright.review.settings import SETTINGS

_REACH = 4  # steps on each side


class Jumps(NamedTuple):
    frames: Array  # (N,) the first after the jump, rising
    markers: Array  # (N,)
    offsets: Array  # (N, 3) in metres


def find_jumps(points: Array, rate: float) -> Jumps:
    """In `points` (frames, markers, 3), with NaN in the gaps."""
    limit, steps = SETTINGS.jump + SETTINGS.real_acceleration / rate**2, np.diff(points, axis=0, prepend=np.nan)
    changes = np.diff(steps, axis=0)
    is_kink = np.pad(np.einsum("fmi,fmi->fm", changes, changes) > limit**2, ((1, 1), (0, 0)))
    frames, markers = np.nonzero(is_kink[:-1] | is_kink[1:])
    around = np.clip(frames[:, None] + np.arange(-_REACH, _REACH + 1), 0, len(points) - 1)
    usual = known_median(steps[around, markers[:, None]].swapaxes(1, 2), least=_REACH + 1)
    offsets = steps[frames, markers] - usual
    kept = length(offsets) > limit + SETTINGS.speed_share * length(usual)
    return Jumps(frames[kept], markers[kept], offsets[kept])
