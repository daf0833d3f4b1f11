"""Works out which appearances to the stage are by the same actor."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.segmentation.appearances import Appearance

_OVERLAP = 0.2  # seconds
_SAME_WITHIN = 0.008  # metres: markers are never put on two people that much alike


def together_at_once(appearances: Sequence[Appearance], rate: float) -> bool:
    return max(appearance.start for appearance in appearances) + _OVERLAP * rate < min(
        appearance.stop for appearance in appearances
    )


def group_appearances(
    appearances: Sequence[Appearance], distances: Sequence[Distances], most: int | None, rate: float
) -> list[list[int]]:
    """The appearances of each actor, in order of first appearance. `most` limits the number of actors."""
    groups: list[list[int]] = []
    for index, appearance in enumerate(appearances):
        free = [
            group
            for group in groups
            if all(appearances[other].stop <= appearance.start + _OVERLAP * rate for other in group)
        ]
        gaps = [min(_difference(distances[index], distances[other]) for other in group) for group in free]
        if free and (min(gaps) < _SAME_WITHIN or (most is not None and len(groups) >= most)):
            free[int(np.argmin(gaps))].append(index)
        else:
            groups.append([index])
    weights = [
        sum(appearances[index].claims.sum() * (appearances[index].stop - appearances[index].start) for index in group)
        for group in groups
    ]
    return [groups[index] for index in sorted(np.argsort(weights)[::-1][:most])]


def _difference(one: Distances, other: Distances) -> float:
    """How far apart the two are in the distances that both hold rigid. With too few to tell, they pass as the same."""
    rigid: Array = np.maximum(one.scale, other.scale) < 0.01
    return float(np.median(np.abs(one.median - other.median)[rigid])) if rigid.sum() >= 30 else 0.99 * _SAME_WITHIN
