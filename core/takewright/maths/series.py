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
    starts, lengths, is_set = _split_runs(mask)
    totals = np.add.reduceat(values.T.ravel(), starts, dtype=np.result_type(values, int))
    return _join_runs(totals * is_set, lengths, mask)


def lasting(mask: Array, frames: int) -> Array:
    """Without the runs that are shorter than `frames`."""
    _, lengths, is_set = _split_runs(mask)
    return _join_runs(is_set & (lengths >= min(frames, len(mask))), lengths, mask)


def bridged(mask: Array, frames: int) -> Array:
    """With the breaks between runs closed, where they are shorter than `frames`."""
    starts, lengths, is_set = _split_runs(mask)
    firsts = starts % max(len(mask), 1)
    is_between = (firsts > 0) & (firsts + lengths < len(mask))
    return _join_runs(is_set | (is_between & (lengths < frames)), lengths, mask)


def _split_runs(mask: Array) -> tuple[Array, Array, Array]:
    """The start, length and value of each run of True or of False, with the mask's columns laid end to end."""
    columns = np.ascontiguousarray(mask.T, bool)
    starts = np.flatnonzero(np.diff(columns, prepend=~columns[..., :1]))
    return starts, np.diff(starts, append=mask.size), columns.ravel()[starts]


def _join_runs(values: Array, lengths: Array, like: Array) -> Array:
    """The inverse of `_split_runs`, with a value for each run."""
    return values.repeat(lengths).reshape(like.shape[::-1]).T


def velocity(values: Array, rate: float, reach: int = 1) -> Array:
    """By the difference over `reach` frames each way, or as many as there are."""
    frames = np.arange(len(values))
    early = np.maximum(frames - reach, 0)
    late = np.minimum(frames + reach, len(values) - 1)
    rates = (rate / np.maximum(late - early, 1)).astype(np.result_type(values, np.float32))
    return (values.take(late, axis=0) - values.take(early, axis=0)) * per_frame(rates, values)
