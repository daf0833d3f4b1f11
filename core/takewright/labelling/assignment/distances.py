"""The distances that one actor's markers keep from each other, and how well a point fits them."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.labelling.assignment.settings import ASSIGNMENT
from takewright.labelling.tracking.points import frames_per_batch
from takewright.runtime.threads import by_pieces, in_parallel, spans

UNKNOWN = 1.0  # the scale of a pair that was hardly ever seen together


@dataclass(frozen=True)
class Distances:
    median: Array  # (labels, labels)
    scale: Array  # a robust standard deviation
    neighbours: Array  # (labels, few) those that hold each label most tightly, tightest first

    @classmethod
    def learn(
        cls, markers: Array, places: Array, clean: bool = True, floor: float = ASSIGNMENT.min_scale
    ) -> "Distances":
        """From labelled positions (frames, labels, 3), of which some may be wrong, and the labels' places.

        Unless they are nearly `clean`, rare distances are taken for mistakes rather than for rare poses.
        """
        markers = markers[
            spread_evenly(len(markers), frames_per_batch(ASSIGNMENT.learning_frames, len(places) // 2 + 1))
        ]
        apart = np.ascontiguousarray(np.sqrt(squared_distances(markers, markers)).transpose(1, 2, 0))
        counts = np.isfinite(apart).sum(-1)
        median = _quantile(np.sort(apart), counts, 0.5)
        errors = np.sort(np.abs(apart - median[..., None]))
        # Two estimates of a normal's deviation, from its 50% and 90% points.
        middle, most = _quantile(errors, counts, 0.5) / 0.67, _quantile(errors, counts, 0.9) / 1.64
        least = floor + ASSIGNMENT.scale_per_separation * length(places[:, None] - places)
        scale = np.hypot(np.clip(most, middle, 4 * middle + 0.003 if clean else 1.2 * middle), least) * (
            1 + 4 / np.maximum(counts, 1)
        )
        scale = np.where((counts < min(3, len(markers))) | np.eye(len(places), dtype=bool), UNKNOWN, scale).astype(
            np.float32
        )
        median = np.nan_to_num(median)
        return cls(
            median,
            scale,
            np.argsort(scale * (1 + median / ASSIGNMENT.neighbour_reach), axis=1)[:, : ASSIGNMENT.neighbours],
        )

    def scores(self, points: Array, speeds: Array, frames: Array, markers: Array) -> Array:
        """Log odds (points, labels) that each point is each label, given the other `markers` in its frame."""
        median, scale = (
            np.take_along_axis(table, self.neighbours, 1).T[..., None] for table in (self.median, self.scale)
        )
        information, precision = np.log(np.maximum(ASSIGNMENT.vague_scale / scale, 1)), 1 / scale

        def score(span: slice) -> Array:
            apart = length(markers[frames[span]] - points[span, None]).T
            apart[apart < 1e-5] = np.nan  # the point itself, under the label that it has now
            slack = 1 + speeds[span] / ASSIGNMENT.wobble_speed
            residuals = (apart[self.neighbours.T] - median) / scale
            there = np.isfinite(residuals)
            costs = (
                np.fmin(2.5 * np.log1p(residuals * residuals / (4 * slack * slack)), ASSIGNMENT.max_distance_cost) - 0.4
            )
            weights, count = there * precision, there.sum(0, dtype=np.float32)
            mean = (weights * (ASSIGNMENT.distance_gain * information - costs)).sum(0) / (
                weights.sum(0) + 1e-9
            ) - 0.5 * np.log(slack)
            return (mean * np.minimum(count, ASSIGNMENT.max_neighbours_counted)).T

        return np.concatenate(list(in_parallel(score, spans(len(points), 256))))

    def dissimilarity(self) -> Array:
        """(labels, labels): by how much two labels differ in their distances to those that hold them both."""

        def rows(span: slice) -> list[Array]:
            weights = (self.scale[span, None] ** 2 + self.scale**2 + ASSIGNMENT.twin_difference**2) ** -2
            return [np.sqrt((weights * (self.median[span, None] - self.median) ** 2).sum(-1) / weights.sum(-1))]

        return by_pieces(rows, len(self.scale), 64)[0]


def _quantile(ordered: Array, counts: Array, share: float) -> Array:
    return np.take_along_axis(ordered, (share * counts).astype(int)[..., None], -1)[..., 0]
