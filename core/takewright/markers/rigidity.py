"""The one model of which markers keep their distances from each other.

It is learned from the markers alone. It needs no solve, which a wrong label may have pulled along.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Self

import numpy as np

from takewright.arrays import Array, length, spread_evenly, unrotate
from takewright.markers.settings import RIGIDITY
from takewright.maths.rotations import frame_from
from takewright.maths.statistics import known_median, known_quantile

# Half of a normal distribution lies within the first many standard deviations, and 90% within the second.
_HALF_WITHIN = 0.67
_MOST_WITHIN = 1.64


@dataclass(frozen=True, eq=False)
class Rigidity:
    """Each pair's usual distance, and how much it varies. All four tables are (markers, markers) and symmetric.

    Lengths are in metres. They are NaN on the diagonal, for two markers of different groups, and for two that were
    never seen together.

    Args:
        distance: The median distance.
        spread: Its standard deviation, judged by the middle half of the samples, so that wrong labels do not count.
        wide_spread: The same judged by nine samples in ten, so that rare poses count, and frequent wrong labels too.
        counts: The number of frames in which both markers were seen.
    """

    distance: Array
    spread: Array
    wide_spread: Array
    counts: Array

    @classmethod
    def learn(
        cls, points: Array, groups: Sequence[str] | Array | None = None, samples: int = RIGIDITY.samples, lag: int = 0
    ) -> Self:
        """Measures the distances in some evenly spread frames.

        Args:
            points: (frames, markers, 3), with NaN where a marker is unseen.
            groups: Each marker's actor or bone, if only markers of the same one are to be compared.
            samples: The most frames to look at.
            lag: If given, the spreads are those of each distance's change over this many frames. A marker that
                moves on the body once then still counts as rigid with its neighbours.
        """
        count = points.shape[1]
        if len(points) <= lag:  # nothing can be known
            points = np.full((lag + 1, count, 3), np.nan)
        is_compared = np.ones((count, count), bool) if groups is None else np.equal.outer(groups, groups)
        first, second = np.nonzero(np.triu(is_compared, 1))
        frames = spread_evenly(len(points) - lag, samples)
        distances = _measure_pairs(points[frames], first, second)
        usual = known_median(distances)
        expected = _measure_pairs(points[frames + lag], first, second) if lag else usual[:, None]
        errors = np.abs(distances - expected)

        def tabulate(values: Array, blank: float = np.nan) -> Array:
            table = np.full((count, count), blank, values.dtype)
            table[first, second] = values
            table[second, first] = values
            return table

        return cls(
            distance=tabulate(usual),
            spread=tabulate(known_median(errors) / _HALF_WITHIN),
            wide_spread=tabulate(known_quantile(errors, 0.9) / _MOST_WITHIN),
            counts=tabulate(np.isfinite(errors).sum(-1), blank=0),
        )

    @cached_property
    def looseness(self) -> Array:
        """(markers, markers): how poorly one marker shows where another is. It is infinite if nothing is known."""
        most = self.counts.max(1, keepdims=True, initial=1)
        return _rate_looseness(self.distance, self.spread, self.counts / most)

    def neighbours(self, count: int = RIGIDITY.neighbours) -> Array:
        """(markers, count): those that hold each marker most tightly, the tightest first and unknown ones last."""
        return self._ranking[:, :count]

    def triads(self) -> tuple[Array, Array]:
        """The three neighbours that move most rigidly with each marker and each other, and are not in a line.

        Returns:
            The markers that have such a triad (K,), and their triads (K, 3).
        """
        neighbours = self.neighbours()
        if neighbours.shape[1] < 3:
            return np.zeros(0, int), np.zeros((0, 3), int)
        markers = np.arange(len(neighbours))
        triads = neighbours[:, list(combinations(range(neighbours.shape[1]), 3))]  # (markers, choices, 3)
        next_corners = np.roll(triads, 1, axis=-1)
        to_marker = self.looseness[markers[:, None, None], triads]
        costs = (to_marker + self.looseness[triads, next_corners]).sum(-1)
        costs[_triangle_height(self.distance[triads, next_corners]) <= RIGIDITY.least_height] = np.inf
        usable = markers[np.isfinite(costs.min(1))]
        return usable, triads[usable, costs[usable].argmin(1)]

    def strain(self, markers: Array | int, candidates: Array, others: Array) -> Array:
        """How far each candidate point is from keeping a marker's usual distances to its neighbours.

        Args:
            markers: (frames, N), or what broadcasts to that: the marker that each candidate is tried as.
            candidates: (frames, N, 3), or what broadcasts to that.
            others: (frames, markers, 3), where all the markers are in those frames.

        Returns:
            (frames, N) in metres, beyond the usual spread. It is NaN where fewer than two neighbours are seen.
        """
        neighbours = self.neighbours()[markers]
        pairs = np.asarray(markers)[..., None], neighbours
        frames = np.arange(len(others))[:, None, None]
        distances = length(others[frames, neighbours] - candidates[:, :, None])
        errors = np.abs(distances - self.distance[pairs])
        return known_median(np.maximum(errors - self.spread[pairs], 0), least=2)

    def total_strain(self, markers: Sequence[int], points: Array) -> float:
        """The sum for these markers as they are in `points` (frames, markers, 3), in a typical frame; 0 if unseen."""
        columns = np.array(markers)
        strains = self.strain(columns, points[:, columns], points)
        return float(np.nansum(known_median(strains.T)))

    def difference(self, other: "Rigidity", loosest: float = np.inf, least: int = 3) -> float:
        """The metres by which a typical distance differs. Below `RIGIDITY.same_person`, the two are one person.

        Args:
            other: A model of the same markers in the same order.
            loosest: Only pairs whose spread is smaller in both models are compared.
            least: With fewer such pairs, the result is NaN.
        """
        is_compared = np.triu(np.maximum(self.spread, other.spread) < loosest, 1)
        if is_compared.sum() < least:
            return np.nan
        return float(np.median(np.abs(self.distance - other.distance)[is_compared]))

    @cached_property
    def _ranking(self) -> Array:
        return np.argsort(self.looseness, axis=1)


def rank_neighbours(path: Array, others: Array, share_seen: Array) -> tuple[Array, Array]:
    """Ranks other markers by how tightly they hold one marker, at a small part of the cost of a whole model.

    The samples are trusted, so the spread is the plain standard deviation, in which a rare pose counts in full.

    Args:
        path: (frames, ..., 3) of the marker.
        others: (frames, ..., N, 3), with NaN where unseen.
        share_seen: (..., N) how much of the time each is seen. Those with 0 come last.

    Returns:
        The indices of the others (..., N), the tightest first, and the spreads of their distances in that order.
    """
    distances = length(others - path[..., None, :])
    usual = mean_of_known(distances)
    spread = np.sqrt(mean_of_known((distances - usual) ** 2))
    order = np.argsort(_rate_looseness(usual, spread, share_seen))
    return order, np.take_along_axis(spread, order, -1)


def mean_of_known(values: Array) -> Array:
    """Over the first axis, without the NaNs, and NaN if all are. It is several times as quick as `np.nanmean`."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(known, values, 0).sum(0) / known.sum(0, values.dtype)


def is_collinear(points: Array) -> Array:
    """Whether the points (..., N, 3) are so nearly in a line that a roll about it cannot be seen."""
    centred = points - points.mean(-2, keepdims=True)
    across = np.linalg.svd(centred)[2][..., 1:, :]
    return length(centred @ across.swapaxes(-1, -2)).max(-1) < RIGIDITY.least_spread


def triangle_axes(corners: Array) -> Array:
    """The rotation (..., 3, 3) of a frame that is fixed to three points (..., 3, 3)."""
    first = corners[..., 0, :]
    return frame_from(corners[..., 1, :] - first, corners[..., 2, :] - first)


def locate_in_triad(point: Array, corners: Array) -> Array:
    """Where a point (..., 3) is from the centre of three others (..., 3, 3), along their own axes."""
    return unrotate(triangle_axes(corners), point - (corners[..., 0, :] + corners[..., 1, :] + corners[..., 2, :]) / 3)


def measure_sides(corners: Array) -> Array:
    """The lengths (..., 3) of the sides of triangles (..., 3, 3)."""
    return length(corners - corners[..., [1, 2, 0], :])


def _rate_looseness(distance: Array, spread: Array, share_seen: Array) -> Array:
    """From pairs' usual distances, their spreads and how often they are seen. It is infinite where one is NaN."""
    # A neighbour that is often hidden is of little use, and its few samples make it seem more rigid than it is.
    looseness = (spread + RIGIDITY.distance_cost * distance) / np.maximum(share_seen, 1e-9) ** 2
    return np.where(np.isnan(looseness) | (share_seen == 0), np.inf, looseness)


def _measure_pairs(points: Array, first: Array, second: Array) -> Array:
    """The distances (pairs, frames) between the markers `first` and `second` of `points` (frames, markers, 3)."""
    squares = np.zeros((len(first), len(points)), np.float32)
    # An axis at a time, with the frames last, keeps the arrays small and the sorts quick.
    for coordinates in np.ascontiguousarray(points.T, np.float32):
        offsets = coordinates[first] - coordinates[second]
        squares += offsets * offsets
    return np.sqrt(squares, out=squares)


def _triangle_height(sides: Array) -> Array:
    """Over the longest of the `sides` (..., 3), by Heron's formula."""
    half = sides.sum(-1) / 2
    area = np.sqrt(np.abs(half * (half[..., None] - sides).prod(-1)))
    return 2 * area / np.maximum(sides.max(-1), 1e-9)
