"""Analytic two-bone IK for a leg whose knee is a hinge."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.maths.two_bone_ik import TwoBones


@dataclass(frozen=True, eq=False)
class Leg:
    """As it is posed, in the world. Vectors are (frames, 3)."""

    hip: Array
    bones: TwoBones

    @classmethod
    def from_joints(cls, hip: Array, knee: Array, ankle: Array, hinge: Array) -> "Leg":
        return cls(hip, TwoBones.from_vectors(knee - hip, ankle - knee, hinge))

    def solve(self, to_ankle: Array, engaged: Array) -> tuple[Array, Array]:
        """World rotations to add to the thigh and to the shin, so that the ankle is at `to_ankle` from the hip.

        Knees bend forwards. One that is locked backwards comes round as `engaged` goes from 0 to 1.
        """
        backwards = (1 - engaged) * (np.abs(self.bones.bend) - self.bones.bend)
        return self.bones.rotations(self.bones.bend_to_reach(to_ankle) - backwards, to_ankle)
