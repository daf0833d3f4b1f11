"""Judges whether a point is a marker by its distances to that marker's neighbours.

This needs no solve, which a wrong label may have pulled along.
"""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length, spread_evenly
from takewright.review.settings import SETTINGS


def known_median(values: Array, least: int = 1) -> Array:
    """Along the last axis, and NaN where fewer than `least` are known. Far quicker than `np.nanmedian`."""
    ordered, known = np.sort(values), np.isfinite(values).sum(-1, keepdims=True)
    middle = np.take_along_axis(ordered, np.concatenate([(known - 1) // 2, known // 2], -1), -1).mean(-1)
    return np.where(known[..., 0] >= least, middle, np.nan)


class Rigidity:
    def __init__(self, points: Array, owners: Sequence[str], span: slice) -> None:
        """Learns from the frames `span` of `points` (frames, markers, 3)."""
        sample = points[span][spread_evenly(span.stop - span.start, SETTINGS.learned_from)].swapaxes(0, 1)
        distances = length(sample[:, None] - sample)
        usual = known_median(distances)
        spread = known_median(np.abs(distances - usual[..., None]))
        costs = np.nan_to_num(spread + SETTINGS.distance_cost * usual, nan=np.inf)
        costs[np.not_equal.outer(owners, owners) | np.eye(len(owners), dtype=bool)] = np.inf
        self._neighbours = costs.argsort(1)[:, : SETTINGS.neighbours]
        self._usual, self._spread = (
            np.take_along_axis(np.where(np.isinf(costs), np.nan, one), self._neighbours, 1) for one in (usual, spread)
        )

    def strain(self, markers: Array | int, candidates: Array, others: Array) -> Array:
        """(frames, N) in metres: how ill each of the `candidates` would suit its marker. NaN if too little is seen.

        `markers` is (frames, N) and `candidates` (frames, N, 3), or they broadcast to that. `others` is (frames,
        markers, 3).
        """
        neighbours = others[np.arange(len(others))[:, None, None], self._neighbours[markers]]
        errors = np.abs(length(neighbours - candidates[:, :, None]) - self._usual[markers])
        return known_median(np.maximum(errors - self._spread[markers], 0), least=2)

    def total_strain(self, markers: list[int], points: Array) -> float:
        """Of these markers as they are in `points` (frames, markers, 3), in a typical frame; 0 if there is none."""
        strains = known_median(self.strain(np.array(markers), points[:, markers], points).T)
        return float(np.nansum(strains))
