"""Links each frame's points to those of the frame before. It uses no lengths, as the units may not be known yet."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.settings import TRACKING


class PointTracks:
    """The N points of the latest frame."""

    def __init__(self) -> None:
        self.points = np.zeros((0, 3))
        self.ids = np.zeros(0, int)  # each track has a number of its own
        self.ages = np.zeros(0)  # seconds
        self._sources = np.zeros(0, int)  # each point's index in the frame before, or -1
        self._velocities = np.zeros((0, 3))
        self._next_id = 0

    def advance(self, points: Array, elapsed: float) -> None:
        """A point goes on as the one nearest to where it was heading, if no other is nearly as near to either."""
        velocities = np.zeros_like(points)
        expected = self.points + elapsed * self._velocities
        self._sources = _match(expected, points)
        is_left = np.bincount(self._sources + 1, minlength=len(expected) + 1)[1:] == 0
        if is_left.any() and (self._sources < 0).any():
            # Those left over may have stopped. Without this, one false link's velocity is handed on for ever.
            second = _match(np.where(is_left[:, None], self.points, expected), points)
            is_found = (self._sources < 0) & np.r_[is_left, False][second]
            self._sources[is_found] = second[is_found]
        is_linked = self._sources >= 0
        if is_linked.any():
            velocities[is_linked] = (points[is_linked] - self.points[self._sources[is_linked]]) / elapsed
        if is_linked.any() and not is_linked.all():
            # A new point moves as its neighbour does, or it would never be linked in a sprint.
            neighbours = squared_distances(points[~is_linked], points[is_linked]).argmin(1)
            velocities[~is_linked] = velocities[is_linked][neighbours]
        self.points, self._velocities = points, velocities
        self.ages = self.carry(self.ages + elapsed)
        self.ids = np.where(is_linked, self.carry(self.ids), self._next_id + np.arange(len(points)))
        self._next_id += len(points)

    def carry(self, values: Array, blank: float = 0) -> Array:
        """Rows for the points of the frame before, as rows for the latest. New points get `blank`."""
        carried = np.full((len(self._sources), *values.shape[1:]), blank, values.dtype)
        is_linked = self._sources >= 0
        carried[is_linked] = values[self._sources[is_linked]]
        return carried


def _match(expected: Array, points: Array) -> Array:
    """For each of the `points`, its index among the `expected`, or -1."""
    if min(len(expected), len(points)) < 2:
        return np.full(len(points), -1)
    squares = squared_distances(points, expected)
    rows, nearest = np.arange(len(points)), squares.argmin(1)
    least = squares[rows, nearest]
    rival_sources = np.partition(squares, 1, axis=1)[:, 1]
    rival_points = np.partition(squares, 1, axis=0)[1, nearest]
    is_clear = TRACKING.rival_ratio**2 * least < np.minimum(rival_sources, rival_points)
    return np.where(is_clear, nearest, -1)
