"""One actor and their character: the pose that copying rotations gives, before anything is reached for."""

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
from takewright.humanoid.hierarchy import connected, pruned
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import smoothstep
from takewright.motion import Contacts, Motion
from takewright.retargeting.character import LIMBS, Character
from takewright.retargeting.settings import GOALS
from takewright.retargeting.transfer import copied_rotations


@dataclass(frozen=True, eq=False)
class Pairing:
    motion: Motion  # the actor's, over the frames that are worked on
    contacts: Contacts  # theirs, with `body`
    character: Character
    source: Soles
    target: Soles
    hovers: Array  # (2,) metres by which each sole of the actor's skeleton is above the floor when they stand on it

    @classmethod
    def from_motion(cls, motion: Motion, character: Character, source_map: BoneMap, window: slice) -> "Pairing":
        source = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, source_map))
        target = Soles.from_body(connected(Humanoid.from_skeleton(character.skeleton, character.bone_map)))
        contacts = contacts_of(motion, source_map).at(window)
        if len(contacts.planted) < len(motion.root):
            motion = excerpt(motion, window)
        if contacts.body is None:
            contacts = replace(contacts, body=body_contacts_of(replace(motion, contacts=contacts), source_map))
        levelled = source.levelled(motion, contacts.points)
        return cls(motion, contacts, character, levelled, target, (levelled.radii - source.radii).reshape(2, 2).mean(1))

    @property
    def scale(self) -> float:
        """Of the character's height to the actor's, at the hips."""
        return self.target.hip_height / (self.source.hip_height - self.hovers.mean())

    @property
    def girth(self) -> float:
        """Of its hands and thickness to the actor's. Between bodies of like size, limb lengths say little of those."""
        ratio, (alike, unlike) = np.log(self.target.body.size / self.source.body.size), np.log(GOALS.alike)
        return float(np.exp(ratio * smoothstep((np.abs(ratio) - alike) / (unlike - alike))))

    @property
    def reach(self) -> list[float]:
        """In the order of `LIMBS`."""
        return [self.character.reach.get(limb, 1.0) for limb in LIMBS]

    @property
    def foot_strengths(self) -> list[float]:
        return [self.character.lock * weight for weight in self.reach[2:]]

    @cached_property
    def _legs(self) -> tuple[Soles, list[int]]:
        """Forward kinematics is most of the cost, so work on the feet leaves the other bones out."""
        body = self.target.body
        ends = [body.bones.get(side + "ToeBase", body.bones[side + "Foot"]) for side in SIDES]
        legs, kept = pruned(body, [body.bones["Hips"], *ends])
        return replace(self.target, body=legs), kept

    def copied(self, travel_scale: float, fixed: Array | None) -> tuple[Motion, list[int]]:
        """With its feet locked, and the bones that are driven. `fixed` is as `follow_footing` takes it."""
        motion, (legs, kept), ground = self.motion, self._legs, self.contacts.floor * UP
        rotations, driven = copied_rotations(motion, self.source, self.target, self.contacts.floor)
        scale = np.array([travel_scale, travel_scale, self.scale])
        at_origin = Motion(legs.body.skeleton, np.zeros((len(rotations), 3)), rotations[:, kept], motion.rate)
        hips = _hips(motion, self.source.body) - self.hovers.min() * UP
        root = ground + scale * (hips - ground) - _hips(at_origin, legs.body)
        contacts = replace(self.contacts, points=ground + scale * (self.contacts.points - ground))
        if any(self.foot_strengths):
            footing = Footing.from_contacts(self.contacts, self.contacts.points, self.source.body.size, motion.rate)
            floating = np.maximum(self.hovers - self.hovers.min() - LOCK.floor_lift, 0).repeat(2)
            footing = replace(footing, points=footing.points + np.outer(floating, UP), ground=footing.ground + floating)
            footing = footing.scaled(self.contacts.floor, scale)
            unlocked = replace(at_origin, root=root)
            root, rotations[:, kept] = follow_footing(unlocked, legs, footing, self.foot_strengths, fixed)
        return Motion(self.target.body.skeleton, root, rotations, motion.rate, contacts, motion.actor), driven

    def sole_points(self, motion: Motion) -> Array:
        """(frames, 4, 3) of a motion on the character."""
        legs, kept = self._legs
        return legs.points(Motion(legs.body.skeleton, motion.root, motion.rotations[:, kept], motion.rate))

    def moving_part(self, driven: list[int]) -> tuple[Humanoid, list[int]]:
        """The bones that contacts depend on. Fingers matter only to a skin."""
        body = self.target.body
        limbs = [body.bones[name] for name in rig.NAMES[: rig.BODY_BONES] if name in body.bones]
        return pruned(body, limbs if self.character.skin is None else limbs + driven)


def prop_scale(pairings: Sequence[Pairing]) -> float:
    """Props are sized for the hands that hold them."""
    return float(np.mean([pairing.girth for pairing in pairings]))


def _hips(motion: Motion, body: Humanoid) -> Array:
    """Midway between the hip joints: rigs do not agree on where the Hips bone starts."""
    return motion.joints[:, body.both("UpLeg")].mean(1)
