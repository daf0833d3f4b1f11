"""Analytic IK for two bones with a hinge between them, by the law of cosines."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.maths.rotations import from_rotvec, shortest_arc


@dataclass(frozen=True, eq=False)
class TwoBones:
    """As they are posed, in the world. Vectors are (frames, 3)."""

    upper: Array
    lower: Array
    hinge: Array  # the joint bends by turning the lower bone about this
    bend: Array  # (frames,) negative where it is bent backwards
    # The squared distance from end to end is `middle + swing * cos(bend)`.
    middle: Array
    swing: Array

    @classmethod
    def from_vectors(cls, upper: Array, lower: Array, hinge: Array) -> "TwoBones":
        axial = (upper * hinge).sum(1) * (lower * hinge).sum(1)
        cosine = (upper * lower).sum(1) - axial
        sine = (np.cross(upper, lower) * hinge).sum(1)
        middle = length(upper) ** 2 + length(lower) ** 2 + 2 * axial
        return cls(upper, lower, hinge, np.arctan2(sine, cosine), middle, 2 * np.hypot(sine, cosine))

    def bend_to_reach(self, target: Array) -> Array:
        """The size of the bend at which the ends are as far apart as `target` is long, or as near that as they get."""
        return np.arccos(np.clip((length(target) ** 2 - self.middle) / self.swing, -1, 1))

    def rotations(self, bend: Array, target: Array) -> tuple[Array, Array]:
        """World rotations to add to the upper and the lower bone, so that they have this bend and point at `target`."""
        at_hinge = from_rotvec(self.hinge * (bend - self.bend)[:, None])
        at_root = shortest_arc(self.upper + rotate(at_hinge, self.lower), target)
        return at_root, at_root @ at_hinge
