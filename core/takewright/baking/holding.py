"""Bends the limbs so that what rests on the floor stays there, when a correction moves the trunk."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.baking.posing import RigPose
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel
from takewright.body import rig as human
from takewright.feet.settings import LOCK
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.t_pose import turn_to_t_pose
from takewright.maths.easing import nearness
from takewright.maths.quaternions import continuous_quaternions, slerp
from takewright.maths.series import frames_in, smoothstep
from takewright.maths.two_bone_ik import TwoBones
from takewright.motion import LIMBS, Contacts

_FADE = 2 * LOCK.ease  # seconds: a stride's flight is held throughout, and a jump is let go
_SOFT = 0.02  # share of a limb's length over which it slows as it straightens, so that its joint does not snap
_SETTLED = 0.01  # metres of correction by which a joint that was bent backwards has come round
_HAND = 0.2  # metres from an adult's wrist to their fingertips
_PLAIN_BEND = 10.0  # how much more a bent limb's plane says of its hinge than the T-pose does
_LIMB_JOINTS = [  # in the order of `LIMBS`
    [side + part for part in parts]
    for parts in (("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot"))
    for side in SIDES
]
# For each of `BODY_CONTACT_NAMES`, the joint that shows whether it has moved, and the part of the body that it is in.
_BODY_JOINTS = (
    ("LeftHand", "LeftArm"), ("RightHand", "RightArm"), ("LeftForeArm", "LeftArm"), ("RightForeArm", "RightArm"),
    ("LeftLeg", "LeftLeg"), ("RightLeg", "RightLeg"), ("Hips", "Body"), ("Spine", "Body"), ("Head", "Body"),
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Limb:
    name: str  # one of `LIMBS`
    top: Bone
    middle: Bone
    end: Bone
    hinge: Array  # at rest


def list_limbs(body: Humanoid, bones: Mapping[str, Bone]) -> list[Limb]:
    """Those that have all three joints."""
    limbs = []
    for name, parts in zip(LIMBS, _LIMB_JOINTS, strict=True):
        if set(parts) <= body.bones.keys():
            top, middle, end = (bones[body.skeleton.names[body.bones[part]]] for part in parts)
            flexing_axis = human.AXES[human.INDEX[parts[1]], :, 1]
            limbs.append(Limb(name, top, middle, end, flexing_axis @ turn_to_t_pose(body)[parts[0]]))
    return limbs


def find_resting_limbs(contacts: Contacts, pinned: Array) -> Array:
    """(frames, 4): where the hand or foot of each of `LIMBS` is in contact, or is `pinned`."""
    hands = np.zeros((len(pinned), 2), bool) if contacts.body is None else contacts.body[:, :2]
    return pinned | np.c_[hands, contacts.planted.reshape(-1, 2, 2).any(2)]


def hold_limb(
    limb: Limb, before: RigPose, after: RigPose, parents: Mapping[str, str], weights: Array, clearances: Array
) -> list[Channel]:
    """The rotations that take the limb's end from where the corrected pose has it, back to where it was.

    Args:
        limb: It must not have corrections of its own in `after`, since those are meant to move it.
        before: The pose with no corrections.
        after: The corrected pose.
        parents: Each bone's.
        weights: (frames,) how far it is taken back.
        clearances: (frames,) metres by which the end can be lower than it was, and stay out of the floor.
    """
    top, middle, end = (after.head(bone) for bone in (limb.top, limb.middle, limb.end))
    former = before.head(limb.end)
    goal = end + weights[:, None] * (former - end)
    goal[:, 2] = np.maximum(goal[:, 2], former[:, 2] - clearances)
    if np.allclose(goal, end) and not weights.any():
        return []

    above_middle = after.rotations(parents[limb.middle.name])
    usual_hinge = above_middle @ limb.hinge
    normal = np.cross(unit(middle - top), unit(end - middle))
    hinge = unit(usual_hinge + _PLAIN_BEND * normal * (normal * usual_hinge).sum(1, keepdims=True))
    bones = TwoBones.from_vectors(middle - top, end - middle, hinge)
    target = _soften(bones, goal - top)
    # A joint that is a little past straight must not flip at the first touch, nor bend on backwards.
    backward_bend = np.minimum(bones.bend, 0) * (1 - smoothstep(length(goal - end) / _SETTLED))
    bend = bones.bend_to_reach(target) + 2 * backward_bend
    upper_turn, lower_turn = bones.rotations(bend, target)

    end_rotations = slerp(after.rotations(limb.end.name), before.rotations(limb.end.name), weights)
    in_world = (
        (limb.top, after.rotations(parents[limb.top.name]), upper_turn @ after.rotations(limb.top.name)),
        (limb.middle, upper_turn @ above_middle, lower_turn @ after.rotations(limb.middle.name)),
        (limb.end, lower_turn @ after.rotations(parents[limb.end.name]), end_rotations),
    )
    return [Channel(bone, continuous_quaternions(above.swapaxes(1, 2) @ own)) for bone, above, own in in_world]


def weigh_holds(resting: Array, rate: float) -> Array:
    """(frames, 4), from `find_resting_limbs`. A foot that swings is held while the other stands, or it would drag."""
    is_standing = resting[:, 2] | resting[:, 3]
    held = resting[:, 0], resting[:, 1], is_standing, is_standing
    return np.stack([nearness(mask, frames_in(_FADE, rate)) for mask in held], axis=1).clip(0, 1)


def measure_clearances(limb: Limb, pose: RigPose, contacts: Contacts, size: float) -> Array:
    """(frames,) metres between the floor and the limb's sole, or its fingertips if they point down."""
    if limb.name.endswith("Arm"):
        lowest = pose.head(limb.end)[:, 2] - size * _HAND
    else:
        lowest = contacts.points[..., 2].reshape(-1, 2, 2).min(2)[:, int(limb.name.startswith("Right"))]
    return np.maximum(lowest - contacts.floor, 0)


def measure_lost_contacts(
    joints: Mapping[str, Bone], before: RigPose, held: RigPose, contacts: Contacts, resting: Array
) -> dict[str, Array]:
    """For the body and each limb, the metres (frames,) by which it has left a contact. `joints` go by our names."""
    watched = [(parts[2], limb, mask) for parts, limb, mask in zip(_LIMB_JOINTS, LIMBS, resting.T, strict=True)]
    if contacts.body is not None:
        watched += [(joint, part, mask) for (joint, part), mask in zip(_BODY_JOINTS, contacts.body.T, strict=True)]
    errors: dict[str, Array] = {}
    for joint, part, mask in watched:
        if joint in joints and mask.any():
            moved = mask * length(held.head(joints[joint]) - before.head(joints[joint]))
            errors[part] = np.maximum(errors.get(part, 0), moved)
    return errors


def _soften(bones: TwoBones, target: Array) -> Array:
    """The target, drawn in where it is nearly or wholly out of reach, but no nearer than the limb's end is now."""
    longest = np.sqrt(bones.middle + bones.swing)
    soft_from = np.maximum(length(bones.upper + bones.lower), (1 - _SOFT) * longest)
    slack = np.maximum(longest - soft_from, 1e-9)
    distance = length(target)
    beyond = np.maximum(distance - soft_from, 0)
    return unit(target) * (distance - beyond + slack * np.tanh(beyond / slack))[:, None]
