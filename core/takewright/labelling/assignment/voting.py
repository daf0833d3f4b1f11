"""Gives each tracklet a label by the q-norm of its probabilities, and each label to one tracklet at a time.

The vote is that of RoMo (Pan et al., 2024).
"""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.sinkhorn import sinkhorn
from takewright.labelling.tracking.points import frames_per_batch
from takewright.labelling.tracking.tracklets import Tracklets, averaging
from takewright.runtime.networks import batch_size
from takewright.runtime.threads import by_pieces

_ALL = slice(None)


@dataclass(frozen=True)
class Votes:
    labels: Array  # (K,) or -1
    shares: Array  # (K, labels) each tracklet's mean probability of each label
    scores: Array  # (K,) the log odds of its own label

    @property
    def confidence(self) -> Array:
        return np.where(self.labels >= 0, self.shares[np.arange(len(self.labels)), self.labels], 0)


def vote(tracklets: Tracklets, scores: Array, frames: Array, q: float = 2) -> Votes:
    """Match the tracklets present in each of `frames` to labels by their log odds `scores` (K, labels), and tally."""
    ids = tracklets.ids[frames]
    padded = np.vstack([scores, np.full(scores.shape[1], -np.inf)], dtype=np.float32)
    (posteriors,) = by_pieces(
        lambda span: [sinkhorn(padded[ids[span]])], len(ids), frames_per_batch(batch_size(64), ids.shape[1])
    )
    labels, shares = tally(tracklets, ids.ravel(), posteriors.reshape(ids.size, -1), q, scores)
    return Votes(labels, shares, scores[np.arange(len(labels)), labels])


def tally(tracklets: Tracklets, voters: Array, posteriors: Array, q: float, scores: Array) -> tuple[Array, Array]:
    """`posteriors` (votes, labels) were cast by the tracklets `voters`. With q = 0 only favourites count."""
    mean = averaging(voters, len(tracklets))
    shares = mean @ posteriors
    powers = (
        posteriors**q if q else (posteriors == posteriors.max(1, keepdims=True)) & (posteriors > ASSIGNMENT.min_share)
    )
    # The q-norm along the whole tracklet, but a long poor fit must not push out a short perfect one.
    strength = (mean @ powers) * tracklets.lengths[:, None] * np.clip(scores, 1, 100)
    candidates, wanted = np.nonzero(shares > ASSIGNMENT.min_share)
    order = np.argsort(-strength[candidates, wanted], kind="stable")
    labels, taken = [-1] * len(tracklets), [bytearray(len(tracklets.ids)) for _ in range(shares.shape[1])]
    starts, stops = tracklets.starts.tolist(), tracklets.stops.tolist()
    for tracklet, label in zip(candidates[order].tolist(), wanted[order].tolist(), strict=True):
        start, stop = starts[tracklet], stops[tracklet]
        if labels[tracklet] < 0 and taken[label].count(1, start, stop) <= ASSIGNMENT.max_overlap * (stop - start):
            labels[tracklet] = label
            taken[label][start:stop] = b"\1" * (stop - start)
    return np.array(labels, int), shares


def label_table(tracklets: Tracklets, labels: Array, count: int, frames: Array | slice = _ALL) -> Array:
    """(frames, count): the index of the point that has each label; -1 if none has, or if two overlap in having it."""
    ids, padded = tracklets.ids[frames], np.r_[labels, -1]
    indices = np.arange(ids.shape[1], dtype=np.int32)

    def table_of(span: slice) -> list[Array]:
        assigned = padded[ids[span]]
        table = np.full((len(assigned), count + 1), -1, np.int32)
        np.put_along_axis(table, assigned, indices, axis=1)
        rows, losers = np.nonzero(np.take_along_axis(table, assigned, axis=1) != indices)
        table[rows, assigned[rows, losers]] = -1
        return [table[:, :-1]]

    return by_pieces(table_of, len(ids), 8192)[0]


def labelled_positions(tracklets: Tracklets, labels: Array, count: int, frames: Array | slice = _ALL) -> Array:
    """(frames, count, 3), NaN where no point has the label."""
    return take_rows(tracklets.points.xyz[frames], label_table(tracklets, labels, count, frames))
