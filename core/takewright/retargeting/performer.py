"""An actor and their character side by side, in the frames at which corrections are solved."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.humanoid import landmarks
from takewright.humanoid.landmarks import Landmarks
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Contacts, Motion
from takewright.retargeting.flesh import CAPSULE_RADII, Flesh
from takewright.retargeting.kinematics import BodyModel
from takewright.retargeting.pairing import Pairing
from takewright.retargeting.settings import GOALS
from takewright.retargeting.solver import Goal

LIMB_ENDS = landmarks.both("Hand") + landmarks.both("Ankle")  # in the order of `LIMBS`


@dataclass(frozen=True, eq=False)
class Performer:
    pairing: Pairing
    model: BodyModel  # the character
    bones: list[int]  # of the whole rig, that the model has
    flesh: Flesh | None
    actor: Array  # (frames, L, 3) the actor's landmarks
    present: Array  # (L,) those that both have
    contacts: Contacts  # the actor's
    soles: Array  # (frames, 4, 3) the character's
    rate: float
    first: int  # the number of its first point in the take's `Problem`

    @classmethod
    def from_copy(
        cls, pairing: Pairing, copy: Motion, driven: list[int], keys: Array, rate: float, index: int
    ) -> "Performer":
        body, kept = pairing.moving_part(driven)
        sampled = Motion(copy.skeleton, copy.root[keys], copy.rotations[keys], rate)
        model = BodyModel(Motion(body.skeleton, sampled.root, sampled.rotations[:, kept], rate), body)
        character, marks = pairing.character, Landmarks.from_body(pairing.source.body)
        return cls(
            pairing,
            model,
            kept,
            None if character.skin is None else Flesh.from_skin(character.skin, character.skeleton, body),
            marks.positions(pairing.motion)[keys],
            marks.present & model.marks.present,
            pairing.contacts.at(keys),
            pairing.sole_points(sampled),
            rate,
            index * len(landmarks.NAMES),
        )

    @property
    def size(self) -> float:
        """The actor's."""
        return self.pairing.source.body.size

    @property
    def ease(self) -> int:
        return frames_in(GOALS.ease, self.rate)

    @property
    def extra_radii(self) -> Array:
        """Metres by which the character's capsules are thicker than `girth` accounts for."""
        return (
            0 * CAPSULE_RADII
            if self.flesh is None
            else self.flesh.radii - self.pairing.girth * self.size * CAPSULE_RADII
        )

    def reach_of(self, landmark: int) -> float:
        """That of the limb which it is on; 1 on the trunk."""
        name = landmarks.NAMES[landmark]
        if not name.startswith(("Left", "Right")):
            return 1.0
        return self.pairing.reach[name.startswith("Right") + 2 * name.endswith(("Hip", "Knee", "Ankle", "Toe"))]

    def holding(self, landmark: int, target: Array, weight: Array, deviation: float, axes: Array | int = 1) -> Goal:
        """A goal for one landmark of the character."""
        return Goal(
            [self.first + landmark], np.ones((len(weight), 1)), target, weight, axes * np.ones(3) / deviation**2
        )


def closeness(values: Array, bounds: tuple[float, float]) -> Array:
    """1 up to the first bound, falling smoothly to 0 at the second."""
    return smoothstep((bounds[1] - values) / (bounds[1] - bounds[0]))
