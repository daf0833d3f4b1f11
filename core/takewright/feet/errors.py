"""How much the feet slide and sink.

Sliding and penetration follow section 1.7 of the supplement to RoMo (Pan et al., 2024): a foot's horizontal speed
while it is below a threshold height, and its depth while it is below the floor.
"""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length
from takewright.feet.contacts import contacts_of
from takewright.feet.treadmill import belt_travel
from takewright.humanoid.mapping import BoneMap
from takewright.maths.series import neighbours, velocity
from takewright.motion import Motion
from takewright.selection import check_positive


@dataclass(frozen=True, eq=False)
class FootErrors:
    """How far the feet are from a clean contact. Each array is (frames, 4), in the order of `CONTACT_NAMES`."""

    sliding: Array  # m/s
    penetration: Array  # metres, never negative
    drift: Array  # metres that a planted point is from where its contact began

    @property
    def mean_sliding(self) -> float:
        """The mean over the frames and the two balls of the feet."""
        return float(self.sliding[:, 1::2].mean())

    @property
    def mean_penetration(self) -> float:
        return float(self.penetration[:, 1::2].mean())


def measure_feet(motion: Motion, height: float = 0.025, bone_map: BoneMap = None) -> FootErrors:
    """The sliding, penetration and drift of the heels and toes in each frame of `motion`.

    A point counts as sliding while it is less than `height` metres above the floor, planted or not. On a treadmill,
    sliding and drift are measured against the belt.
    """
    check_positive(height, "the height")
    contacts = contacts_of(motion, bone_map)
    belt = belt_travel(contacts.points, motion.rate)
    points = contacts.points - belt[:, None]
    above = points[..., 2] - contacts.floor
    last_in_air = neighbours(~contacts.planted)[0]
    landed = np.minimum(last_in_air + 1, len(points) - 1)
    return FootErrors(
        sliding=length(velocity(points[..., :2], motion.rate)) * (above < height),
        penetration=np.maximum(-above, 0),
        drift=length(points - points[landed, np.arange(4)]) * contacts.planted,
    )
