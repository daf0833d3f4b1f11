"""Keeps an actor's labels and pose from frame to frame."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from takewright.arrays import Array, length
from takewright.body.kinematics import Pose
from takewright.labelling.assignment.predictions import score_prediction
from takewright.live.following.calibration import Calibration
from takewright.live.following.point_tracks import PointTracks
from takewright.live.following.pose_filter import PoseFilter
from takewright.live.following.settings import FOLLOW


class Tracker:
    """A label is an index among the calibration's M markers, or -1. There is one for each of the frame's N points."""

    def __init__(self, calibration: Calibration, pose: Pose, points: Array, labels: Array) -> None:
        """Starts from a guess at the pose, and the labels of the `points` (N, 3)."""
        self.calibration = calibration
        self._noise = (FOLLOW.usual_miss**2 + calibration.misses**2 / 3)[:, None, None] * np.eye(3)
        self._hidden = np.where(calibration.is_worn, 0, np.inf)  # seconds since each was seen
        self._past = np.zeros((len(points), len(calibration.markers)))  # each point's recent scores
        self._held = np.zeros(len(points))  # seconds for which each point has had its label
        self.labels = labels
        self.restart(pose, points, labels)

    @property
    def pose(self) -> Pose:
        return self._filter.pose

    @property
    def is_proven(self) -> Array:
        """(N,): the points that have had their label for longer than a ghost usually lives."""
        return (self.labels >= 0) & (self._held > FOLLOW.proving_time)

    @property
    def is_newly_spare(self) -> Array:
        """(N,): the points that have come, or lost their label, a moment ago and have none."""
        return (self.labels < 0) & (self._held < FOLLOW.proving_time / 2)

    def extrapolate(self, elapsed: float) -> Pose:
        return self._filter.extrapolate(elapsed)

    def restart(self, pose: Pose, points: Array, labels: Array) -> None:
        """Goes on from another guess at this frame's pose and labels."""
        is_changed = labels != self.labels
        self._past[is_changed] = self._held[is_changed] = 0
        self.labels = labels
        self._filter = PoseFilter(self.calibration.model, self.calibration.weights, pose)
        targets = self._gather(points)
        self.markers = self._filter.settle(targets).markers  # the model's
        self.residuals = targets - self.markers  # NaN for those with no point

    def follow(self, tracks: PointTracks, points: Array, elapsed: float) -> None:
        """Goes on to the next frame, whose `points` are those of the `tracks` in metres with Z up."""
        self.labels = tracks.carry(self.labels, -1)
        self._past, self._held = tracks.carry(self._past), tracks.carry(self._held + elapsed)
        self.update(points, tracks.ages, elapsed)

    def update(self, points: Array, ages: Array, elapsed: float) -> None:
        """Fits the points that have labels, labels all of them by that fit, and fits again."""
        linked = self.labels
        targets = self._gather(points)
        self._filter.advance(elapsed)
        if (length(targets - self._filter.state.markers[0] - self.residuals) > FOLLOW.jolt).any():
            for loss_scale in FOLLOW.jolt_loss_scales:
                self._filter.refine(self._filter.fit(targets, loss_scale))
        fit = self._filter.fit(targets)

        scores = self._score_positions(points, *self._filter.predict_markers(fit, targets))
        self._past += (scores.clip(FOLLOW.worst_past, 0) - self._past) * min(elapsed / FOLLOW.proving_time, 1)
        self.labels = assign(scores + self._score_histories(ages))
        if (self.labels != linked).any():
            self._held[self.labels != linked] = 0
            targets = self._gather(points)
            fit = self._filter.fit(targets)
        self._filter.accept(fit)
        self.markers, self.residuals = fit.markers, targets - fit.markers
        self._hidden += elapsed
        self._hidden[self.labels[self.is_proven]] = 0

    def _gather(self, points: Array) -> Array:
        return gather(points, self.labels, len(self._hidden))

    def _score_positions(self, points: Array, expected: Array, covariances: Array) -> Array:
        """(N, M)"""
        covariances = covariances + self._noise
        residuals = points - expected[:, None]
        squares = ((residuals @ np.linalg.inv(covariances) * residuals) @ np.ones(3)).T
        return score_prediction(squares, np.linalg.slogdet(covariances)[1])

    def _score_histories(self, ages: Array) -> Array:
        """(N, M): a point keeps a label that it has had for long, and avoids one that it has long been far from."""
        scores = FOLLOW.even_score + FOLLOW.past_weight * self._past
        # Most gaps are short, and so are most ghosts' lives. After a long gap, a point must last to be believed.
        doubt = np.minimum(np.log1p(self._hidden / FOLLOW.usual_gap), FOLLOW.most_doubt)
        scores += np.minimum(ages / FOLLOW.ghost_life, FOLLOW.most_doubt)[:, None] - doubt
        rows = np.flatnonzero(self.labels >= 0)
        scores[rows, self.labels[rows]] += FOLLOW.held_score * np.minimum(self._held[rows] / FOLLOW.proving_time, 1)
        return scores


def assign(scores: Array) -> Array:
    """The labels (N,) with the best sum of `scores` (N, M), of which only those above zero are given."""
    labels = np.full(len(scores), -1)
    rows, columns = linear_sum_assignment(scores.clip(0), maximize=True)
    labels[rows] = np.where(scores[rows, columns] > 0, columns, -1)
    return labels


def gather(points: Array, labels: Array, count: int) -> Array:
    """The position (count, 3) of each label, and NaN where no point has it."""
    markers = np.full((count + 1, 3), np.nan)  # the last row takes the unlabelled
    markers[labels] = points
    return markers[:-1]
