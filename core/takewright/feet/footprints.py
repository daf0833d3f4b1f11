"""Chooses the position at which each contact of one foot is held. Arrays are (frames, 2, ...): heel, then ball."""

import numpy as np

from takewright.arrays import Array, length, runs, unit
from takewright.feet.settings import LOCK
from takewright.humanoid.t_pose import UP


def footprints(points: Array, planted: Array, heights: Array, radii: Array, near_floor: float) -> Array:
    """Where the planted points belong, with the floor at zero.

    `heights` say at what level each contact is made. A heel and a ball that are down together are one foot's length
    apart, measured at `radii` above the ground.
    """
    lifted = points + np.outer(radii, UP)
    foot_length = float(length(lifted[0, 1] - lifted[0, 0]))
    targets = lifted.copy()
    for start, stop in runs(planted[:, 0] | planted[:, 1]):
        stance = slice(start, stop)
        levels = _levels(heights[stance], planted[stance], near_floor, foot_length) + radii
        targets[stance] = _stance(lifted[stance], planted[stance], levels, foot_length)
    return targets - np.outer(radii, UP)


def _contacts(planted: Array) -> list[tuple[int, int, int]]:
    """Start, stop and point, in the order in which they begin."""
    return sorted((start, stop, point) for point in range(2) for start, stop in runs(planted[:, point]))


def _levels(heights: Array, planted: Array, near_floor: float, foot_length: float) -> Array:
    """The floor for contacts that are near it, and otherwise the contact's own height, as on a step.

    A pointed foot rests on the tips of its toes, so its ball keeps its height too.
    """
    levels, pointed = np.full(heights.shape, np.inf), np.zeros_like(planted)
    for start, stop, point in _contacts(planted):
        levels[start:stop, point] = np.median(heights[start:stop, point])
        rise = np.median(heights[start:stop, 0] - heights[start:stop, 1])
        pointed[start:stop, point] = point == 1 and rise > LOCK.pointed * foot_length
    # Heel and ball must agree about being on the floor, or the foot would be tipped.
    reach = near_floor * (2 if levels.min() < near_floor else 1)
    return np.where(planted & (levels >= np.where(pointed, 0, reach)), levels, 0)


def _stance(points: Array, planted: Array, levels: Array, foot_length: float) -> Array:
    """Each contact is placed from the one that it overlaps, and then all are shifted to where the foot really was."""
    targets, placed = points.copy(), np.zeros_like(planted)
    for start, stop, point in _contacts(planted):
        span, other = slice(start, stop), 1 - point
        if placed[start, other]:
            together = start + np.flatnonzero(placed[span, other])
            heading = unit((points[together, point] - points[together, other]).mean(0) * (1 - UP))
            rise = np.clip(levels[start, point] - targets[start, other, 2], -foot_length, foot_length)
            targets[span, point] = targets[start, other] + heading * np.sqrt(foot_length**2 - rise**2) + rise * UP
        else:
            targets[span, point] = np.r_[np.median(points[span, point, :2], axis=0), levels[start, point]]
        placed[span, point] = True
    return targets + (points - targets)[planted].mean(0) * (1 - UP)
