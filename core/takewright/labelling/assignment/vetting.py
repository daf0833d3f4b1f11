"""Checks where the network puts an actor's markers against how they really move."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.perception.anchors import ELSEWHERE, marker_at, unfold
from takewright.solving.observations import LEAST_MARKERS, Observations

_CLOSE, _RIGID = 0.1, 0.008  # metres
_LOOSEST, _TYPICAL = 0.036, 0.008  # metres by which any marker, and the median one, may miss its bone
_POSES = 20


def rigid_neighbours(distances: Distances) -> Array:
    """(markers, markers): which are close together and move as one."""
    return (distances.median < _CLOSE) & (distances.scale < _RIGID)


def relocated(places: Array, distances: Distances) -> Array:
    """A marker that keeps close company with several on another limb is on that limb too."""
    company = rigid_neighbours(distances)
    strangers = company & (squared_distances(unfold(places), unfold(places)) > ELSEWHERE**2)
    astray = strangers.sum(1) >= np.maximum(3, 0.6 * company.sum(1))
    nearest = np.where(strangers & ~astray, distances.median, np.inf)
    return np.where((astray & np.isfinite(nearest).any(1))[:, None], places[nearest.argmin(1)], places)


def riding_on_skeleton(points: Array, places: Array, sure: bool = True) -> Array:
    """Which of the markers (frames, M, 3) a human skeleton can carry at their places. A prop's it cannot.

    Unless the network is `sure` of the places, they are taken to be all wrong if the typical marker rides loosely.
    """
    rides = np.zeros(len(places), bool)
    if np.isfinite(points[..., 0]).sum(1).max() >= LEAST_MARKERS:
        worn = Observations.from_points(points, [marker_at(str(index), place) for index, place in enumerate(places)])
        misses = worn.calibrate("", _POSES).residual_rms
        rides[worn.indices] = (misses < _LOOSEST) & (sure or np.median(misses) < _TYPICAL)
    return rides
