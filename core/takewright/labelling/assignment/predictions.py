"""Settles the tracklets that distances leave uncertain, by predicting where each hidden marker is.

One prediction is a skeleton's, which knows how joints move. The other regresses a marker on a few neighbours, which
learns how this actor's skin moves. Together they beat dropping the labels of low confidence; neither does alone.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from takewright.arrays import Array, length, rotate, spread_evenly
from takewright.labelling.assignment.distances import learn_distances, rank_neighbours
from takewright.labelling.assignment.fitting import Adjust, TrackletFit
from takewright.labelling.assignment.voting import Candidates, gather_markers, is_lasting
from takewright.labelling.perception.anchors import locate_on_template, number_markers
from takewright.labelling.settings import ASSIGNMENT, PERCEPTION, SHARED
from takewright.labelling.tracking.tracklets import Tracklets, averaging_matrix
from takewright.markers.settings import RIGIDITY
from takewright.runtime.threads import by_pieces
from takewright.solving.actor import Actor
from takewright.solving.observations import LEAST_MARKERS, Observations
from takewright.solving.prediction import predict_markers

_POSE_CHOICES = 2000  # frames among which the skeleton's poses are chosen


def settle_uncertain(fit: TrackletFit, candidates: Candidates, adjust: Adjust = np.asarray) -> Candidates:
    """The skeleton is asked once. The regression is cheap, and is asked again as its neighbours' labels get better."""
    votes = candidates.votes
    lengths = fit.tracklets.lengths
    best_shares = votes.shares.max(1)
    is_certain = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.certain_score)
    uncertain = np.flatnonzero(~is_certain & (best_shares > PERCEPTION.negligible))
    in_balance = lengths[uncertain] @ (1 - np.abs(2 * best_shares[uncertain] - 1))
    if in_balance < ASSIGNMENT.worth_checking * lengths.sum():
        return candidates
    skeleton = SkeletonCheck.calibrate(fit, candidates, is_certain)
    if skeleton is None:
        return candidates
    by_skeleton = skeleton.score(votes.labels, uncertain).clip(ASSIGNMENT.worst_prediction)
    for _ in range(ASSIGNMENT.regression_rounds):
        by_regression = score_by_regression(fit, candidates, uncertain).clip(ASSIGNMENT.worst_prediction)
        mean = (np.fmin(by_skeleton, by_regression) + np.fmax(by_skeleton, by_regression)) / 2  # of those not NaN
        candidates = fit.improve(candidates, adjust, predicted=mean)
    return _without_unreachable(candidates, skeleton)


def _without_unreachable(candidates: Candidates, skeleton: "SkeletonCheck") -> Candidates:
    """Unlabels ghosts. A real marker in a rare pose scores poorly too, but a skeleton can reach it."""
    votes = candidates.votes
    is_young = skeleton.tracklets.seconds < ASSIGNMENT.ghost_age
    weak = np.flatnonzero((votes.labels >= 0) & (votes.scores < SHARED.weak_score) & is_young)
    if not len(weak):
        return candidates
    is_ghost = skeleton.measure_residuals(votes.labels, weak) > SHARED.firm_residual
    return candidates.with_labels(np.where(is_ghost, -1, votes.labels))


def score_prediction(squares: Array, log_determinants: Array) -> Array:
    """Log odds of a point under a Student's t with these squared Mahalanobis distances, against a vague prediction."""
    freedom = ASSIGNMENT.residual_freedom
    sharpness = 3 * np.log(ASSIGNMENT.vague_spread) - log_determinants / 2
    return sharpness - (freedom + 3) / 2 * np.log1p(squares / freedom)


@dataclass(frozen=True)
class SkeletonCheck:
    """A skeleton that is calibrated on the certain tracklets."""

    tracklets: Tracklets
    candidate_count: int
    certain_labels: Array
    certain: Observations  # in some frames
    actor: Actor

    @classmethod
    def calibrate(cls, fit: TrackletFit, candidates: Candidates, is_certain: Array) -> "SkeletonCheck | None":
        """None if too few labels are certain."""
        labels = np.where(is_certain, candidates.votes.labels, -1)
        frames = fit.tracklets.cover(np.flatnonzero(is_certain), spread_evenly(len(fit.tracklets.ids), _POSE_CHOICES))
        points = gather_markers(fit.tracklets, labels, len(candidates), frames)
        if np.isfinite(points[..., 0]).sum(1).max() < LEAST_MARKERS:
            return None
        certain = Observations.from_points(points, number_markers(locate_on_template(fit.pool(candidates))))
        return cls(fit.tracklets, len(candidates), labels, certain, certain.sketch(ASSIGNMENT.skeleton_poses).actor)

    def score(self, labels: Array, uncertain: Array) -> Array:
        """Log odds (K, candidates) from where the certain markers put each one; NaN where it has no opinion."""
        owners, residuals, covariances = self._predict(labels, uncertain, is_reaching=False)
        squares = (residuals * rotate(np.linalg.inv(covariances), residuals)).sum(-1)
        by_sample = score_prediction(squares, np.linalg.slogdet(covariances)[1])
        by_tracklet = averaging_matrix(owners, len(labels)) @ by_sample
        checked = np.unique(owners)
        scores = np.full((len(labels), self.candidate_count), np.nan, np.float32)
        scores[np.ix_(checked, self.certain.indices)] = by_tracklet[checked]
        return scores

    def measure_residuals(self, labels: Array, uncertain: Array) -> Array:
        """(K,) metres by which each uncertain tracklet is off, even when the skeleton reaches for it; else 0."""
        owners, residuals, _ = self._predict(labels, uncertain, is_reaching=True)
        is_own = self.certain.indices == labels[owners, None]
        return averaging_matrix(owners, len(labels)) @ (length(residuals) * is_own).sum(1)

    def _predict(self, labels: Array, uncertain: Array, is_reaching: bool) -> tuple[Array, Array, Array]:
        """Samples of the uncertain tracklets: each one's tracklet, and its residual and covariance for every marker."""
        tracklets, certain = self.tracklets, self.certain
        sampled = uncertain if is_reaching else uncertain[is_lasting(tracklets)[uncertain]]
        _, spaced = tracklets.sample(sampled, ASSIGNMENT.lasting_time)
        frames = tracklets.cover(uncertain, np.unique(spaced))
        # The first guess uses the uncertain labels too, or a limb that has no others would be judged in a wrong pose.
        labelled = self._gather(labels, frames)
        posed, guess = replace(certain, points=labelled).estimate(np.arange(len(frames)))
        frames = frames[posed]
        targets = labelled[posed] if is_reaching else self._gather(self.certain_labels, frames)
        expected, covariances = predict_markers(self.actor, targets, guess.pose(self.actor.model.joints))

        rows, indices = np.nonzero(np.isin(tracklets.ids[frames], uncertain))
        points = tracklets.points.xyz[frames[rows], indices] - certain.origin
        return tracklets.ids[frames[rows], indices], points[:, None] - expected[rows], covariances[rows]

    def _gather(self, labels: Array, frames: Array) -> Array:
        """The labelled markers as the skeleton takes them."""
        markers = gather_markers(self.tracklets, labels, self.candidate_count, frames)
        return (markers[:, self.certain.indices] - self.certain.origin).astype(np.float32)


def score_by_regression(fit: TrackletFit, candidates: Candidates, uncertain: Array) -> Array:
    """Log odds (K, candidates) for the `uncertain` tracklets and their possible labels; NaN for the rest."""
    tracklets, votes = fit.tracklets, candidates.votes
    scores = np.full(votes.shares.shape, np.nan, np.float32)
    owners, frames = tracklets.sample(uncertain, ASSIGNMENT.lasting_time)
    rows, labels = np.nonzero(votes.shares[owners] > PERCEPTION.negligible)
    if not len(rows):
        return scores
    owners, frames = owners[rows], frames[rows]
    points = tracklets.position(owners, frames)

    is_example = (votes.confidence > ASSIGNMENT.certain_confidence) & (votes.scores > ASSIGNMENT.example_score)
    gather_known = partial(gather_markers, tracklets, np.where(is_example, votes.labels, -1), len(candidates))
    ranked = rank_neighbours(learn_distances(gather_known(fit.keyframes), locate_on_template(candidates.signatures)))
    examples = gather_known(spread_evenly(len(tracklets.ids), SHARED.sample_frames)).swapaxes(0, 1)
    judged_frames, rows = np.unique(frames, return_inverse=True)
    likely_labels = np.where(votes.scores > SHARED.misfit_score, votes.labels, -1)
    likely = gather_markers(tracklets, likely_labels, len(candidates), judged_frames)

    def judge(span: slice) -> list[Array]:
        neighbours = ranked[labels[span]]
        positions = likely[rows[span, None], neighbours]
        is_usable = length(positions - points[span, None]) > 1e-5  # seen, and not the point itself
        positions[~is_usable] = np.nan
        best = np.argsort(~is_usable, axis=1, kind="stable")[:, : RIGIDITY.neighbours]
        past_neighbours = examples[np.take_along_axis(neighbours, best, axis=1)].swapaxes(1, 2)
        positions = np.take_along_axis(positions, best[..., None], axis=1)
        return [_regress(positions, points[span], past_neighbours, examples[labels[span]])]

    (by_sample,) = by_pieces(judge, len(owners), 256)
    is_judged = np.isfinite(by_sample)
    cells = (owners * len(candidates) + labels)[is_judged]
    counts = np.bincount(cells, minlength=scores.size)
    totals = np.bincount(cells, by_sample[is_judged], scores.size)
    np.divide(totals, counts, out=scores.reshape(-1), where=counts > 0, casting="unsafe")
    return scores


def _make_features(neighbours: Array) -> Array:
    """The vectors between (..., neighbours, 3) and their cross products, all of which turn with the body."""
    arms = neighbours[..., 1:, :] - neighbours[..., :1, :]
    normals = np.cross(arms[..., :-1, :], arms[..., 1:, :]) / SHARED.near
    return np.concatenate([arms, normals], axis=-2)


def _regress(neighbours: Array, points: Array, past_neighbours: Array, past_points: Array) -> Array:
    """The log odds of `points` (N, 3) beside `neighbours` (N, D, 3), by ridge on (N, E, D, 3) and (N, E, 3)."""
    inputs = _make_features(past_neighbours)
    targets = past_points - past_neighbours[:, :, 0]
    is_whole = np.isfinite(inputs.sum((2, 3)) + targets.sum(2))
    weights = (is_whole / np.maximum(is_whole.sum(1, keepdims=True), 1)) ** 0.5
    feature_count = inputs.shape[2]
    inputs = np.nan_to_num(inputs * weights[..., None, None]).swapaxes(1, 2).reshape(len(points), feature_count, -1)
    targets = np.nan_to_num(targets * weights[..., None]).reshape(len(points), -1, 1)
    inverse = np.linalg.inv(inputs @ inputs.swapaxes(1, 2) + SHARED.usual_error**2 * np.eye(feature_count))
    coefficients = inverse @ (inputs @ targets)

    query = _make_features(neighbours)
    misfit = np.square(inputs.swapaxes(1, 2) @ coefficients - targets).sum((1, 2)) / 3
    leverage = ((inverse @ query) * query).sum((1, 2)) / ASSIGNMENT.least_examples
    variance = (misfit + ASSIGNMENT.regression_noise**2) * (1 + leverage)
    residuals = points - neighbours[:, 0] - (coefficients * query).sum(1)
    scores = score_prediction(np.square(residuals).sum(1) / variance, 3 * np.log(variance))
    return np.where(is_whole.sum(1) >= ASSIGNMENT.least_examples, scores, np.nan)
