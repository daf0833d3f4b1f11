"""Works out which appearances to the stage are by the same actor."""

from collections.abc import Mapping, Sequence

import numpy as np

from takewright.arrays import Array
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.segmentation.appearances import Appearance
from takewright.labelling.segmentation.settings import SEGMENTATION


def together_at_once(appearances: Sequence[Appearance], rate: float) -> bool:
    return max(appearance.start for appearance in appearances) + SEGMENTATION.overlap * rate < min(
        appearance.stop for appearance in appearances
    )


def group_appearances(
    appearances: Sequence[Appearance], distances: Mapping[int, Distances], most: int | None, rate: float
) -> list[list[int]]:
    """The appearances of each actor, in order of first appearance. `most` limits the number of actors.

    `distances` lacks the appearances that could not be labelled.
    """
    groups: list[list[int]] = []
    for index, appearance in enumerate(appearances):
        free = [
            group
            for group in groups
            if all(appearances[other].stop <= appearance.start + SEGMENTATION.overlap * rate for other in group)
        ]
        gaps = [min(_difference(distances.get(index), distances.get(other)) for other in group) for group in free]
        if free and (min(gaps) < SEGMENTATION.same_within or (most is not None and len(groups) >= most)):
            free[int(np.argmin(gaps))].append(index)
        else:
            groups.append([index])
    weights = [sum(appearances[index].weight for index in group) for group in groups]
    return [groups[index] for index in sorted(np.argsort(weights)[::-1][:most])]


def _difference(one: Distances | None, other: Distances | None) -> float:
    """How far apart the two are in the distances that both hold rigid. With too few to tell, they pass as the same."""
    if one and other:
        rigid: Array = np.triu(np.maximum(one.scale, other.scale) < SEGMENTATION.rigid_scale)
        if rigid.sum() >= SEGMENTATION.min_rigid_pairs:
            return float(np.median(np.abs(one.median - other.median)[rigid]))
    return 0.99 * SEGMENTATION.same_within
