"""What a pose is likely to be where the markers do not say."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.freedoms import ROOT
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import SOLVE

# Standard deviations of twist, flex and side, in radians.
_USUAL = 0.9
_SPREADS = {
    "Spine": (0.25, 0.4, 0.25), "Spine1": (0.25, 0.4, 0.25), "Spine2": (0.25, 0.4, 0.25), "Neck": (0.5, 0.5, 0.4),
    "Head": (0.5, 0.5, 0.4), "Shoulder": (0.04, 0.25, 0.25), "Hand": (0.1, 0.5, 0.3), "Foot": (0.25, 0.5, 0.3),
    "ToeBase": (1, 0.3, 1), "UpLeg": (0.4, 0.9, 0.5),
}  # fmt: skip
# Joints that bend together: the first's angles stay near the second's times a ratio, within a spread.
_COUPLED = [("Spine1", "Spine", 0.8, 0.1), ("Spine2", "Spine1", 0.8, 0.1), ("Neck", "Head", 0.8, 0.25)] + [
    (f"{side}Hand{finger}{joint}", f"{side}Hand{finger}{joint - 1}", ratio, spread)
    for side in ("Left", "Right")
    for finger in rig.FINGERS[1:]
    for joint, ratio, spread in ((3, 0.65, 0.15), (2, 1.0, 0.6))
]
_UNOBSERVED_TWISTS = rig.bones("Shoulder", "Hand")


@dataclass(frozen=True)
class PosePrior:
    """A Gaussian over the free angles."""

    mean: Array  # (angles,) or (T, angles)
    precision: Array  # (angles, angles)
    is_unobserved: Array | bool = False  # twists that no marker shows, whose mean stays at zero

    @classmethod
    def anatomical(cls, model: MarkerModel, mean: Array) -> "PosePrior":
        """About `mean`, with the usual spread of each joint, and with joints that bend together coupled."""
        spreads = np.full((len(rig.NAMES), 3), _USUAL)
        spreads[rig.BODY_BONES :] = 0.25, 0.7, 0.25
        for name, spread in _SPREADS.items():
            spreads[rig.bones(name)] = spread
        precision = np.diag(spreads[model.free] ** -2.0)
        bones, axes = model.free
        for one, other, ratio, deviation in _COUPLED:
            for axis in range(3):
                first = (bones == rig.INDEX[one]) & (axes == axis)
                second = (bones == rig.INDEX[other]) & (axes == axis)
                if first.any() and second.any():
                    row = (first - ratio * second) / deviation
                    precision += np.outer(row, row)
        is_unobserved = np.isin(bones, _UNOBSERVED_TWISTS) & (axes == 0)
        return cls(mean.astype(np.float32), precision.astype(np.float32), is_unobserved)

    def centred_on(self, angles: Array) -> "PosePrior":
        """With the same changes from frame to frame, about the mean of these `angles` (T, angles)."""
        return replace(self, mean=self.mean + (angles - self.mean).mean(0))

    def with_statistics_of(self, angles: Array, weight: float) -> "PosePrior":
        """With how the joints move together in these `angles` (T, angles): in a walk, one leg tells of the other."""
        mean = angles.mean(0)
        covariance = (angles - mean).T @ (angles - mean) / len(angles) + SOLVE.least_variation**2 * np.eye(len(mean))
        precision = weight * (self.precision + np.linalg.inv(covariance))
        mean[self.is_unobserved] = 0
        return PosePrior(mean.astype(np.float32), precision.astype(np.float32))

    def add_to(self, hessians: Array, descent: Array, angles: Array) -> None:
        """Adds its term at `angles` (T, angles) to the frames' normal equations, in place."""
        hessians[:, ROOT:, ROOT:] += self.precision
        descent[:, ROOT:] += (self.mean - angles) @ self.precision
