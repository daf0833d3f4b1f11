"""Analytic two-bone IK for a leg whose knee is a hinge."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.feet.settings import LOCK
from takewright.maths.rotations import from_rotvec, shortest_arc


@dataclass(frozen=True, eq=False)
class Leg:
    """As it is posed, in the world. Vectors are (frames, 3)."""

    hip: Array
    thigh: Array
    shin: Array
    hinge: Array  # the knee bends by turning the shin about this
    bend: Array  # (frames,) negative where the knee is locked backwards
    # The squared distance from hip to ankle is `middle + swing * cos(bend)`.
    middle: Array
    swing: Array

    @classmethod
    def from_joints(cls, hip: Array, knee: Array, ankle: Array, hinge: Array) -> "Leg":
        thigh, shin = knee - hip, ankle - knee
        axial = (thigh * hinge).sum(1) * (shin * hinge).sum(1)
        cosine, sine = (thigh * shin).sum(1) - axial, (np.cross(thigh, shin) * hinge).sum(1)
        middle = length(thigh) ** 2 + length(shin) ** 2 + 2 * axial
        return cls(hip, thigh, shin, hinge, np.arctan2(sine, cosine), middle, 2 * np.hypot(sine, cosine))

    def reach(self, correction: Array) -> Array:
        """How far the ankle may be from the hip, when it has to be moved by `correction` metres.

        A knee that is nearly straight turns by degrees for each millimetre, which is what pops. So a correction may
        use up only half of the length that is left, and the larger it is the more bend the knee keeps.
        """
        full = np.sqrt(self.middle + self.swing)
        slack = np.minimum(correction, LOCK.knee_slack * full)
        return np.minimum((length(self.thigh + self.shin) + full) / 2, full - slack)

    def solve(self, to_ankle: Array, engaged: Array) -> tuple[Array, Array]:
        """World rotations to add to the thigh and to the shin, so that the ankle is at `to_ankle` from the hip.

        Knees bend forwards. One that is locked backwards comes round as `engaged` goes from 0 to 1.
        """
        bend = np.arccos(np.clip((length(to_ankle) ** 2 - self.middle) / self.swing, -1, 1))
        bend -= (1 - engaged) * (np.abs(self.bend) - self.bend)
        knee = from_rotvec(self.hinge * (bend - self.bend)[:, None])
        hip = shortest_arc(self.thigh + rotate(knee, self.shin), to_ankle)
        return hip, hip @ knee
