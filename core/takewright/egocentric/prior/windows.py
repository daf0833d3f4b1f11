"""Cuts a track into overlapping windows, and blends them back into one."""

import numpy as np

from takewright.arrays import Array
from takewright.maths.series import per_frame, smoothstep

WINDOW, OVERLAP = 32, 8  # frames, of the windows that the optimiser works on


def cover(count: int, size: int, overlap: int, stride: int = 1) -> Array:
    """(windows, size) the frames of windows that start on multiples of `stride` and leave none of `count` out."""
    spare = (count - size) // stride
    starts = np.linspace(0, spare, -(-spare * stride // (size - overlap)) + 1).round().astype(int)
    return stride * starts[:, None] + np.arange(size)


def blend(pieces: Array, frames: Array, overlap: int) -> Array:
    """The whole from `pieces` (windows, size, ...) that lie at `frames`, each fading over `overlap` at its ends."""
    middles = np.arange(frames.shape[1]) + 0.5
    fade = smoothstep(np.minimum(middles, middles[::-1]) / overlap)
    total, weight = np.zeros((frames.max() + 1, *pieces.shape[2:])), np.zeros(frames.max() + 1)
    for piece, (start, *_, last) in zip(pieces, frames, strict=True):
        total[start : last + 1] += per_frame(fade, piece) * piece
        weight[start : last + 1] += fade
    return total / per_frame(weight, total)
