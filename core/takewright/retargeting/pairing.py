"""One actor and their character: the pose that copying rotations gives, and both bodies as the goals see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.feet.contacts import body_contacts_of, contacts_of
from takewright.feet.locking import Footing, follow_footing
from takewright.feet.settings import LOCK
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt
from takewright.humanoid import landmarks
from takewright.humanoid.hierarchy import connect, prune
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import LIMBS, Contacts, Motion
from takewright.retargeting.character import Character
from takewright.retargeting.kinematics import BodyModel
from takewright.retargeting.settings import GOALS
from takewright.retargeting.skin import CAPSULE_RADII, SkinParts
from takewright.retargeting.solver import Goal
from takewright.retargeting.transfer import copy_rotations


@dataclass(frozen=True, eq=False)
class Pairing:
    """An actor's motion, over the frames that are worked on, and the character that is to take it."""

    motion: Motion
    contacts: Contacts  # the actor's, with `body`
    character: Character
    source: Soles
    target: Soles
    hovers: Array  # (2,) metres by which each sole of the actor's skeleton is above the floor when they stand on it

    @classmethod
    def from_motion(cls, motion: Motion, character: Character, source_map: BoneMap, window: slice) -> "Pairing":
        source = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, source_map))
        target = Soles.from_body(connect(Humanoid.from_skeleton(character.skeleton, character.bone_map)))
        contacts = contacts_of(motion, source_map).at(window)
        if len(contacts.planted) < len(motion.root):
            motion = excerpt(motion, window)
        if contacts.body is None:
            contacts = replace(contacts, body=body_contacts_of(replace(motion, contacts=contacts), source_map))
        biases = source.levelled(motion, contacts.points).radii - source.radii
        return cls(motion, contacts, character, source, target, biases.reshape(2, 2).mean(1))

    @property
    def scale(self) -> float:
        """The ratio of the character's height to the actor's, at the hips."""
        return self.target.hip_height / self.source.hip_height

    @property
    def girth(self) -> float:
        """The ratio of their hands and thickness. Between bodies of like size, limb lengths say little of those."""
        log_ratio = np.log(self.target.body.upper_size / self.source.body.upper_size)
        alike, unlike = np.log(GOALS.alike)
        return float(np.exp(log_ratio * smoothstep((np.abs(log_ratio) - alike) / (unlike - alike))))

    @property
    def reach(self) -> list[float]:
        """The reach of each of `LIMBS`."""
        return [self.character.reach.get(limb, 1.0) for limb in LIMBS]

    @property
    def foot_strengths(self) -> list[float]:
        """How firmly the left and the right foot are locked, from 0 to 1."""
        return self.reach[2:] if self.character.lock else [0.0, 0.0]

    @cached_property
    def _legs(self) -> tuple[Soles, list[int]]:
        """Forward kinematics is most of the cost, so work on the feet leaves the other bones out."""
        ends = [self.target.leg_bones(side)[-1] for side in range(len(SIDES))]
        legs, kept = prune(self.target.body, [self.target.body.bones["Hips"], *ends])
        return replace(self.target, body=legs), kept

    def copy_motion(self, travel_scale: float, settled: Array | None) -> tuple[Motion, list[int]]:
        """The motion on the character with its feet locked, and the bones that are driven.

        `settled` (frames, 4, 3) has the positions that its heels and toes must keep, and is NaN elsewhere.
        """
        motion = self.motion
        floor = self.contacts.floor
        soles, leg_bones = self._legs
        rotations, driven = copy_rotations(motion, self.contacts, self.source, self.target, self.character.posture)
        scale = np.array([travel_scale, travel_scale, self.scale])
        legs = Motion(soles.body.skeleton, np.zeros((len(rotations), 3)), rotations[:, leg_bones], motion.rate)
        # The character's lower foot stands on the floor.
        hips_above_floor = find_hips(motion, self.source.body) - (floor + self.hovers.min()) * UP
        root = floor * UP + scale * hips_above_floor - find_hips(legs, soles.body)
        if any(self.foot_strengths):
            footing = self._find_footing().scaled(floor, scale)
            legs = replace(legs, root=root)
            root, rotations[:, leg_bones] = follow_footing(legs, soles, footing, self.foot_strengths, settled)
        return Motion(self.target.body.skeleton, root, rotations, motion.rate, actor=motion.actor), driven

    def _find_footing(self) -> Footing:
        """The actor's. Their higher foot is brought down only a little, or a straight knee would have to bend."""
        footing = Footing.from_contacts(self.contacts, self.contacts.points, self.source.body.size, self.motion)
        floating = np.maximum(self.hovers - self.hovers.min() - LOCK.floor_lift, 0).repeat(2)
        return replace(footing, points=footing.points + np.outer(floating, UP), ground=footing.ground + floating)

    def find_sole_points(self, motion: Motion) -> Array:
        """The heels and toes (frames, 4, 3) of a motion on the character."""
        soles, leg_bones = self._legs
        return soles.points(Motion(soles.body.skeleton, motion.root, motion.rotations[:, leg_bones], motion.rate))


@dataclass(frozen=True, eq=False)
class SampledPairing:
    """An actor and their character side by side, in the frames at which corrections are solved."""

    pairing: Pairing
    model: BodyModel  # the character
    bones: list[int]  # of the whole rig, that the model has
    skin: SkinParts | None
    actor: Array  # (frames, L, 3) the actor's landmarks
    present: Array  # (L,) the landmarks that both have
    contacts: Contacts  # the actor's
    soles: Array  # (frames, 4, 3) the character's
    rate: float
    first: int  # the number of its first point among all those of the take

    @classmethod
    def from_copy(
        cls, pairing: Pairing, copy: Motion, driven: list[int], keys: Array, rate: float, index: int
    ) -> "SampledPairing":
        """`keys` are the frames of the `copy` that are taken, at `rate`. `index` counts the actors of the take."""
        character = pairing.character
        target = pairing.target.body
        limbs = [target.bones[name] for name in rig.NAMES[: rig.BODY_BONES] if name in target.bones]
        # Fingers matter only to a skin.
        body, bones = prune(target, limbs if character.skin is None else limbs + driven)
        sampled = Motion(copy.skeleton, copy.root[keys], copy.rotations[keys], rate)
        model = BodyModel(Motion(body.skeleton, sampled.root, sampled.rotations[:, bones], rate), body)
        marks = Landmarks.from_body(pairing.source.body)
        return cls(
            pairing=pairing,
            model=model,
            bones=bones,
            skin=None if character.skin is None else SkinParts.from_skin(character.skin, character.skeleton, body),
            actor=marks.positions(pairing.motion)[keys],
            present=marks.present & model.marks.present,
            contacts=pairing.contacts.at(keys),
            soles=pairing.find_sole_points(sampled),
            rate=rate,
            first=index * len(landmarks.NAMES),
        )

    @property
    def size(self) -> float:
        """The actor's size, with 1 for an adult."""
        return self.pairing.source.body.size

    @property
    def ease(self) -> int:
        """Frames, each way, over which a goal's weight is spread."""
        return frames_in(GOALS.ease, self.rate)

    @property
    def extra_radii(self) -> Array:
        """Metres by which the character's capsules are thicker than `girth` accounts for."""
        if self.skin is None:
            return np.zeros_like(CAPSULE_RADII)
        return self.skin.radii - self.pairing.girth * self.size * CAPSULE_RADII

    def reach_of(self, landmark: int) -> float:
        """The reach of the limb that a landmark is on; 1 on the trunk."""
        name = landmarks.NAMES[landmark]
        limb = "Leg" if name.endswith(("Hip", "Knee", "Ankle", "Toe")) else "Arm"
        side = next((side for side in SIDES if name.startswith(side)), "")
        return self.pairing.character.reach.get(side + limb, 1.0)

    def hold(self, landmark: int, target: Array, weight: Array, deviation: float, axes: Array | int = 1) -> Goal:
        """The goal that holds one of the character's landmarks at `target` (frames, 3), along the `axes` that are 1."""
        precision = axes * np.ones(3) / deviation**2
        return Goal([self.first + landmark], np.ones((len(weight), 1)), target, weight, precision)


def find_prop_scale(pairings: Sequence[Pairing]) -> float:
    """Props are sized for the hands that hold them."""
    return float(np.mean([pairing.girth for pairing in pairings]))


def closeness(values: Array, bounds: tuple[float, float]) -> Array:
    """1 up to the first bound, falling smoothly to 0 at the second."""
    return smoothstep((bounds[1] - values) / (bounds[1] - bounds[0]))


def find_hips(motion: Motion, body: Humanoid) -> Array:
    """Midway between the hip joints, because rigs do not agree on where the Hips bone starts."""
    return motion.joints[:, body.both("UpLeg")].mean(1)
