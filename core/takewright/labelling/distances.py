"""The distances that one actor's markers keep from each other, and how well a point fits them."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.runtime.threads import in_parallel, spans

_NEIGHBOURS = 10
_UNKNOWN = 1.0  # the spread of a pair that was hardly ever seen together


@dataclass(frozen=True)
class Distances:
    usual: Array  # (labels, labels)
    spread: Array
    neighbours: Array  # (labels, few) those that hold each label most tightly, tightest first

    @classmethod
    def learn(cls, markers: Array, places: Array) -> "Distances":
        """From labelled positions (frames, labels, 3), of which some may be wrong, and the labels' places."""
        markers = markers[spread_evenly(len(markers), 240)]
        apart = np.ascontiguousarray(np.sqrt(squared_distances(markers, markers)).transpose(1, 2, 0))
        counts = np.isfinite(apart).sum(-1)
        usual = _quantile(np.sort(apart), counts, 0.5)
        errors = np.sort(np.abs(apart - usual[..., None]))
        middle, most = _quantile(errors, counts, 0.5) / 0.67, _quantile(errors, counts, 0.9) / 1.64
        # A take may hold one pose for most of its length: what is far apart on the body is never quite rigid.
        floor = 0.002 + 0.02 * length(places[:, None] - places)
        spread = np.hypot(np.clip(most, middle, 3 * middle + 0.002), floor) * (1 + 4 / np.maximum(counts, 1))
        spread = np.where((counts < 3) | np.eye(len(places), dtype=bool), _UNKNOWN, spread).astype(np.float32)
        usual = np.nan_to_num(usual)
        return cls(usual, spread, np.argsort(spread * (1 + usual / 0.3), axis=1)[:, :_NEIGHBOURS])

    def scores(self, points: Array, frames: Array, markers: Array) -> Array:
        """Log odds (points, labels) that each point is each label, given the other `markers` in its frame."""
        usual, spread = (
            np.take_along_axis(table, self.neighbours, 1).T[..., None] for table in (self.usual, self.spread)
        )
        worth = np.log(np.maximum(0.06 / spread, 1))

        def score(span: slice) -> Array:
            apart = length(markers[frames[span]] - points[span, None]).T
            apart[apart < 1e-5] = np.nan  # the point itself, under the label that it has now
            misses = ((apart[self.neighbours.T] - usual) / spread) ** 2
            there = np.isfinite(misses)
            costs = np.where(there, np.minimum(2.5 * np.log1p(misses / 4), 6) - 0.4, 0).sum(0)
            # Three distances fix a point, so more of them add no credit, though each can still object.
            total, count = (there * worth).sum(0), there.sum(0)
            return (total * np.minimum(3.5 / np.maximum(count, 1), 1) - 0.7 * costs).T.astype(np.float32)

        return np.concatenate(list(in_parallel(score, spans(len(points), 256))))


def _quantile(ordered: Array, counts: Array, share: float) -> Array:
    return np.take_along_axis(ordered, (share * counts).astype(int)[..., None], -1)[..., 0]
