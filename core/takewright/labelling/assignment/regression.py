"""Judges doubtful tracklets by where each marker's neighbours say that it is.

A marker's position is regressed on the vectors between a few neighbours and their cross products, which turn with the
body. That learns how this actor's skin moves, which a rigid skeleton cannot.
"""

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.assignment.fitting import TrackletFit
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.assignment.slots import Slots
from takewright.labelling.assignment.voting import labelled_positions
from takewright.labelling.perception.anchors import places_of
from takewright.runtime.threads import by_pieces


def regression_scores(fit: TrackletFit, slots: Slots, doubtful: Array) -> Array:
    """Log odds (K, slots) for the `doubtful` tracklets and their likely slots; NaN for the rest."""
    tracklets, votes = fit.tracklets, slots.votes
    certain = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.example_score)
    known = labelled_positions(tracklets, np.where(certain, votes.labels, -1), len(slots))
    likely = labelled_positions(
        tracklets, np.where(votes.scores > ASSIGNMENT.donor_score, votes.labels, -1), len(slots)
    )
    neighbours = Distances.learn(known[fit.keyframes], places_of(slots.signatures)).neighbours
    owners, frames = tracklets.samples(doubtful, ASSIGNMENT.skeleton_spacing)
    rows, labels = np.nonzero(votes.shares[owners] > ASSIGNMENT.possible_share)
    owners, frames = owners[rows], frames[rows]
    points = tracklets.position(owners, frames)
    offsets = np.linspace(-1, 1, ASSIGNMENT.local_frames) * ASSIGNMENT.local_time * tracklets.points.rate
    everywhere = spread_evenly(len(known), ASSIGNMENT.global_frames)

    def judged(span: slice) -> list[Array]:
        candidates = likely[frames[span, None], neighbours[labels[span]]]
        usable = length(candidates - points[span, None]) > 1e-5
        order = np.argsort(~usable, axis=1, kind="stable")[:, : ASSIGNMENT.donors]
        donors = np.take_along_axis(neighbours[labels[span]], order, axis=1)
        near = (frames[span, None] + offsets.astype(int)).clip(0, len(known) - 1)
        examples = np.c_[near, np.broadcast_to(everywhere, (len(near), len(everywhere)))]
        now = np.take_along_axis(np.where(usable[..., None], candidates, np.nan), order[..., None], axis=1)
        then = known[examples[..., None], donors[:, None]]
        return [_log_odds(now, points[span], then, known[examples, labels[span, None]])]

    scores = np.full(votes.shares.shape, np.nan, np.float32)
    if len(owners):
        (odds,) = by_pieces(judged, len(owners), 256)
        cells = (owners * len(slots) + labels)[np.isfinite(odds)]
        counts, totals = (np.bincount(cells, weights, scores.size) for weights in (None, odds[np.isfinite(odds)]))
        np.divide(totals, counts, out=scores.reshape(-1), where=counts > 0, casting="unsafe")
    return scores


def _features(donors: Array) -> Array:
    """(..., features, 3) from (..., donors, 3)."""
    arms = donors[..., 1:, :] - donors[..., :1, :]
    normals = np.cross(arms[..., :-1, :], arms[..., 1:, :]) / ASSIGNMENT.near_place
    return np.concatenate([arms, normals], axis=-2)


def _log_odds(donors: Array, points: Array, past_donors: Array, past_points: Array) -> Array:
    """Of `points` (N, 3) beside `donors` (N, D, 3), by ridge regression on examples (N, E, D, 3) and (N, E, 3)."""
    inputs, targets = _features(past_donors), past_points - past_donors[:, :, 0]
    shown = np.isfinite(inputs.sum((2, 3)) + targets.sum(2))
    share = (shown / np.maximum(shown.sum(1, keepdims=True), 1)) ** 0.5
    inputs = np.nan_to_num(inputs * share[..., None, None]).swapaxes(1, 2).reshape(len(points), inputs.shape[2], -1)
    targets = np.nan_to_num(targets * share[..., None]).reshape(len(points), -1, 1)
    inverse = np.linalg.inv(inputs @ inputs.swapaxes(1, 2) + ASSIGNMENT.ridge**2 * np.eye(inputs.shape[1]))
    weights = inverse @ (inputs @ targets)
    query = _features(donors)
    leverage = ((inverse @ query) * query).sum((1, 2)) / ASSIGNMENT.independent_examples
    variance = np.square(inputs.swapaxes(1, 2) @ weights - targets).sum((1, 2)) / 3 + ASSIGNMENT.regression_noise**2
    variance *= 1 + leverage
    squares = np.square(points - donors[:, 0] - (weights * query).sum(1)).sum(1) / variance
    return np.where(shown.sum(1) >= ASSIGNMENT.min_examples, prediction_odds(squares, 3 * np.log(variance)), np.nan)


def prediction_odds(squares: Array, log_determinants: Array) -> Array:
    """Log odds of a point under a Student's t with these squared Mahalanobis distances, against a vague prediction."""
    freedom = ASSIGNMENT.residual_freedom
    return (
        3 * np.log(ASSIGNMENT.vague_prediction) - log_determinants / 2 - (freedom + 3) / 2 * np.log1p(squares / freedom)
    )
