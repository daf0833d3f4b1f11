"""Gives each tracklet a label by the q-norm of its probabilities, and each label to one tracklet at a time.

The vote is that of RoMo (Pan et al., 2024). A label here is the index of a candidate marker, which has no name yet.
"""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.labelling.settings import ASSIGNMENT
from takewright.labelling.tracking.points import frames_per_batch
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix
from takewright.runtime.networks import Network, batch_size
from takewright.runtime.threads import by_pieces

_ALL = slice(None)


@dataclass(frozen=True)
class Votes:
    """The outcome for each of K tracklets."""

    labels: Array  # (K,) or -1
    shares: Array  # (K, labels) each tracklet's mean probability of each label
    scores: Array  # (K,) the log odds of its own label

    @property
    def confidence(self) -> Array:
        own_shares = self.shares[np.arange(len(self.labels)), self.labels]
        return np.where(self.labels >= 0, own_shares, 0)


@dataclass(frozen=True)
class Candidates:
    """The markers that one actor seems to wear, and which of them each tracklet is."""

    signatures: Array  # (candidates, anchors) the mean posterior of each
    votes: Votes
    expected: int  # so many of the first were there from the start; the rest are extras
    named: int = 0  # and so many stand for names that the take came with, and are never dropped

    def __len__(self) -> int:
        return len(self.signatures)

    def extend(self, signatures: Array) -> "Candidates":
        shares = np.pad(self.votes.shares, ((0, 0), (0, len(signatures))))
        votes = replace(self.votes, shares=shares)
        return replace(self, signatures=np.vstack([self.signatures, signatures]), votes=votes)

    def with_labels(self, labels: Array) -> "Candidates":
        return replace(self, votes=replace(self.votes, labels=labels))

    def measure_shares(self, tracklets: Tracklets) -> Array:
        """(candidates, K): each tracklet's share of the time for which a candidate is seen."""
        return averaging_matrix(self.votes.labels, len(self), tracklets.lengths).toarray()

    def measure_steadiness(self, tracklets: Tracklets) -> Array:
        """The share of each candidate's samples that are in lasting tracklets."""
        return averaging_matrix(self.votes.labels, len(self), tracklets.lengths) @ is_lasting(tracklets)

    def measure_presence(self, tracklets: Tracklets) -> Array:
        """The share of the actor's time in which each candidate is seen."""
        frames_seen = np.bincount(self.votes.labels + 1, tracklets.lengths, len(self) + 1)[1:]
        return frames_seen / max(np.percentile(frames_seen, 90), 1)


def is_lasting(tracklets: Tracklets) -> Array:
    """(K,) whether each tracklet lives longer than a ghost usually does."""
    least = min(ASSIGNMENT.lasting_time * tracklets.points.rate, ASSIGNMENT.lasting_share * len(tracklets.ids))
    return tracklets.lengths >= least


def sinkhorn(scores: Array) -> Array:
    """Soft one-to-one matching with a reject bin. Its rows and columns sum to at most one.

    Args:
        scores: (frames, points, labels), the log odds of each match against leaving both unmatched.
    """
    return Network("sinkhorn")(scores=scores)[0]


def vote(tracklets: Tracklets, scores: Array, frames: Array, q: float = 2) -> Votes:
    """Matches the tracklets in each of `frames` to labels by their log odds `scores` (K, labels), and tallies."""
    ids = tracklets.ids[frames]
    padded = np.vstack([scores, np.full(scores.shape[1], -np.inf)], dtype=np.float32)
    batch = frames_per_batch(batch_size(64), ids.shape[1])
    (chances,) = by_pieces(lambda span: [sinkhorn(padded[ids[span]])], len(ids), batch)
    labels, shares = tally(tracklets, ids.ravel(), chances.reshape(ids.size, -1), q, scores)
    return Votes(labels, shares, scores[np.arange(len(labels)), labels])


def tally(tracklets: Tracklets, voters: Array, chances: Array, q: float, scores: Array) -> tuple[Array, Array]:
    """Each tracklet's label, and its shares of all labels.

    `chances` (votes, labels) were cast by the tracklets `voters`. With q = 0 only favourites count.
    """
    by_tracklet = averaging_matrix(voters, len(tracklets))
    shares = by_tracklet @ chances
    powers = chances**q if q else _is_favourite(chances)
    # The q-norm along the whole tracklet, but a long poor fit must not push out a short perfect one.
    strength = (by_tracklet @ powers) * tracklets.lengths[:, None] * np.clip(scores, 1, 100)
    claimants, wanted = np.nonzero(shares > ASSIGNMENT.least_share)
    order = np.argsort(-strength[claimants, wanted], kind="stable")

    # Plain lists and bytes, since this loop is too fine-grained for numpy.
    labels = [-1] * len(tracklets)
    taken = [bytearray(len(tracklets.ids)) for _ in range(shares.shape[1])]
    starts, stops = tracklets.starts.tolist(), tracklets.stops.tolist()
    for tracklet, label in zip(claimants[order].tolist(), wanted[order].tolist(), strict=True):
        start, stop = starts[tracklet], stops[tracklet]
        if labels[tracklet] < 0 and taken[label].count(1, start, stop) <= ASSIGNMENT.max_overlap * (stop - start):
            labels[tracklet] = label
            taken[label][start:stop] = b"\1" * (stop - start)
    return np.array(labels, int), shares


def _is_favourite(chances: Array) -> Array:
    return (chances == chances.max(1, keepdims=True)) & (chances > ASSIGNMENT.least_share)


def tabulate_labels(tracklets: Tracklets, labels: Array, count: int, frames: Array | slice = _ALL) -> Array:
    """(frames, count): the index of the point that has each label; -1 if none has, or if two overlap in having it."""
    ids = tracklets.ids[frames]
    padded = np.r_[labels, -1]
    indices = np.arange(ids.shape[1], dtype=np.int32)

    def tabulate(span: slice) -> list[Array]:
        assigned = padded[ids[span]]
        table = np.full((len(assigned), count + 1), -1, np.int32)  # the last column takes the unlabelled
        np.put_along_axis(table, assigned, indices, axis=1)
        rows, overwritten = np.nonzero(np.take_along_axis(table, assigned, axis=1) != indices)
        table[rows, assigned[rows, overwritten]] = -1
        return [table[:, :-1]]

    return by_pieces(tabulate, len(ids), 8192)[0]


def gather_markers(tracklets: Tracklets, labels: Array, count: int, frames: Array | slice = _ALL) -> Array:
    """The labelled positions (frames, count, 3), NaN where no point has the label."""
    return take_rows(tracklets.points.xyz[frames], tabulate_labels(tracklets, labels, count, frames))
