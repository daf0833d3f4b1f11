"""Helpers for arrays whose first axis is time."""

import numpy as np

from takewright.arrays import Array


def frames_in(seconds: float, rate: float) -> int:
    return max(round(seconds * rate), 1)


def per_frame(values: Array, like: Array) -> Array:
    """`values` with trailing axes added, so that it broadcasts against `like`."""
    return values.reshape(values.shape + (1,) * (like.ndim - values.ndim))


def smoothstep(share: Array) -> Array:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def neighbours(mask: Array) -> tuple[Array, Array]:
    """The nearest True frames at or before, and at or after, each frame; -1 and len(mask) where there is none."""
    frames = per_frame(np.arange(len(mask)), mask)
    before = np.maximum.accumulate(np.where(mask, frames, -1), axis=0)
    after = np.minimum.accumulate(np.where(mask, frames, len(mask))[::-1], axis=0)[::-1]
    return before, after


def run_totals(mask: Array, values: Array) -> Array:
    """At each True frame, the sum of `values` over its run; elsewhere 0."""
    before, after = neighbours(~mask)
    sums = np.concatenate([np.zeros_like(values[:1], int), np.cumsum(values, axis=0)])
    return (np.take_along_axis(sums, after, 0) - np.take_along_axis(sums, before + 1, 0)) * mask


def lasting(mask: Array, frames: int) -> Array:
    """Without the runs that are shorter than `frames`."""
    return run_totals(mask, mask) >= min(frames, len(mask))


def bridged(mask: Array, frames: int) -> Array:
    """With the breaks between runs closed, where they are shorter than `frames`."""
    before, after = neighbours(mask)
    return (before >= 0) & (after < len(mask)) & (after - before <= frames)


def velocity(values: Array, rate: float, reach: int = 1) -> Array:
    """By the difference over `reach` frames each way, or as many as there are."""
    frames = np.arange(len(values))
    early = np.maximum(frames - reach, 0)
    late = np.minimum(frames + reach, len(values) - 1)
    return (values[late] - values[early]) * per_frame(rate / np.maximum(late - early, 1), values)
