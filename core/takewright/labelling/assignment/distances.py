"""The distances that one actor's markers keep from each other, and how well a point fits them."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.runtime.threads import in_parallel, spans

_NEIGHBOURS = 10
_WOBBLE_SPEED = 4.0  # metres a second at which skin and tracking errors have doubled
VAGUE = 0.06  # a distance that varies this much says nothing
_UNKNOWN = 1.0  # the spread of a pair that was hardly ever seen together


@dataclass(frozen=True)
class Distances:
    usual: Array  # (labels, labels)
    spread: Array
    neighbours: Array  # (labels, few) those that hold each label most tightly, tightest first

    @classmethod
    def learn(cls, markers: Array, places: Array, clean: bool = True, floor: float = 0.002) -> "Distances":
        """From labelled positions (frames, labels, 3), of which some may be wrong, and the labels' places.

        Unless they are nearly `clean`, rare distances are taken for mistakes rather than for rare poses.
        """
        markers = markers[spread_evenly(len(markers), 240)]
        apart = np.ascontiguousarray(np.sqrt(squared_distances(markers, markers)).transpose(1, 2, 0))
        counts = np.isfinite(apart).sum(-1)
        usual = _quantile(np.sort(apart), counts, 0.5)
        errors = np.sort(np.abs(apart - usual[..., None]))
        middle, most = _quantile(errors, counts, 0.5) / 0.67, _quantile(errors, counts, 0.9) / 1.64
        # A take may hold one pose for most of its length: what is far apart on the body is never quite rigid.
        least = floor + 0.025 * length(places[:, None] - places)
        spread = np.hypot(np.clip(most, middle, 4 * middle + 0.003 if clean else 1.2 * middle), least) * (
            1 + 4 / np.maximum(counts, 1)
        )
        spread = np.where((counts < min(3, len(markers))) | np.eye(len(places), dtype=bool), _UNKNOWN, spread).astype(
            np.float32
        )
        usual = np.nan_to_num(usual)
        return cls(usual, spread, np.argsort(spread * (1 + usual / 0.3), axis=1)[:, :_NEIGHBOURS])

    def scores(self, points: Array, speeds: Array, frames: Array, markers: Array) -> Array:
        """Log odds (points, labels) that each point is each label, given the other `markers` in its frame."""
        usual, spread = (
            np.take_along_axis(table, self.neighbours, 1).T[..., None] for table in (self.usual, self.spread)
        )
        worth, say = np.log(np.maximum(VAGUE / spread, 1)), 1 / spread

        def score(span: slice) -> Array:
            apart = length(markers[frames[span]] - points[span, None]).T
            apart[apart < 1e-5] = np.nan  # the point itself, under the label that it has now
            slack = 1 + speeds[span] / _WOBBLE_SPEED
            misses = (apart[self.neighbours.T] - usual) / spread
            there = np.isfinite(misses)
            costs = np.fmin(2.5 * np.log1p(misses * misses / (4 * slack * slack)), 6) - 0.4
            weights, count = there * say, there.sum(0, dtype=np.float32)
            # Three or so distances fix a point, so more of them count for no more.
            mean = (weights * (0.7 * worth - costs)).sum(0) / (weights.sum(0) + 1e-9) - 0.5 * np.log(slack)
            return (mean * np.minimum(count, 5)).T

        return np.concatenate(list(in_parallel(score, spans(len(points), 256))))

    def unlikeness(self) -> Array:
        """(labels, labels): by how much two labels differ in their distances to those that hold them both."""
        weights = (self.spread[:, None] ** 2 + self.spread**2 + 0.01**2) ** -2
        return np.sqrt((weights * (self.usual[:, None] - self.usual) ** 2).sum(-1) / weights.sum(-1))


def _quantile(ordered: Array, counts: Array, share: float) -> Array:
    return np.take_along_axis(ordered, (share * counts).astype(int)[..., None], -1)[..., 0]
