"""Checks where the network puts an actor's markers against how they really move."""

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.labelling.anchors import ELSEWHERE, marker_at, unfold
from takewright.labelling.distances import Distances
from takewright.solving.worn_markers import LEAST_MARKERS, WornMarkers

_CLOSE, _RIGID = 0.1, 0.008  # metres
_LOOSEST = 0.036  # metres by which a marker may miss its bone
_POSES = 20


def company_of(distances: Distances) -> Array:
    """(markers, markers): which are close together and move as one."""
    return (distances.usual < _CLOSE) & (distances.spread < _RIGID)


def relocated(places: Array, distances: Distances) -> Array:
    """A marker that keeps close company with several on another limb is on that limb too."""
    company = company_of(distances)
    strangers = company & (squared_distances(unfold(places), unfold(places)) > ELSEWHERE**2)
    astray = strangers.sum(1) >= np.maximum(3, 0.6 * company.sum(1))
    nearest = np.where(strangers & ~astray, distances.usual, np.inf)
    return np.where((astray & np.isfinite(nearest).any(1))[:, None], places[nearest.argmin(1)], places)


def riding_on_skeleton(points: Array, places: Array) -> Array:
    """Which of the markers (frames, M, 3) a human skeleton can carry at their places. A prop's it cannot."""
    rides = np.zeros(len(places), bool)
    if np.isfinite(points[..., 0]).sum(1).max() >= LEAST_MARKERS:
        worn = WornMarkers.from_points(points, [marker_at(str(index), place) for index, place in enumerate(places)])
        rides[worn.indices] = worn.calibrate("", _POSES).spreads < _LOOSEST
    return rides
