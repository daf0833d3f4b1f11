"""If the take holds a T-pose, it says what "no rotation" means, which markers alone leave open by some degrees."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.maths.rotations import about_z, heading_of
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

_LIMBS = rig.bones("Arm", "ForeArm", "UpLeg", "Leg", "Spine1")


def find_t_pose(pose: Pose, joints: Array, is_still: Array | bool = True) -> Array:
    """The best T-pose among the frames that are still, as an array of one index or none."""
    rotations, _ = pose.world(joints)
    rotations = _find_heading(pose.root_rotation).swapaxes(1, 2)[:, None] @ rotations[:, _LIMBS]
    cosines = (rotate(rotations, rig.ALONG[_LIMBS]) * rig.ALONG[_LIMBS]).sum(-1)  # of each limb with its rest pose
    is_spread = cosines.min(1) > np.cos(CALIBRATION.straight)
    is_straight = pose.angles[:, rig.bones("ForeArm", "Leg"), 1].max(1) < CALIBRATION.straight
    frames = np.flatnonzero(is_spread & is_straight & is_still)
    return frames[np.argsort(-cosines[frames].sum(1))[:1]]


def zero_at_t_pose(model: MarkerModel, pose: Pose) -> tuple[MarkerModel, tuple[float, float]]:
    """The same actor, with rest axes in which the trunk, head, hands and feet of this one frame are unturned.

    Bones above a hinge keep their axes, which the motion has settled, so the upper arms' twists are returned too.
    """
    rotations, _ = pose.world(model.joints)
    world = _find_heading(pose.root_rotation)[0].T @ rotations[0]
    changes = np.tile(np.eye(3, dtype=np.float32), (len(model.joints), 1, 1))

    def adopt(bone: int, rotation: Array, largest_angle: float = CALIBRATION.straight) -> None:
        if np.trace(rotation) > 1 + 2 * np.cos(largest_angle):
            changes[bone] = rotation

    for bone in rig.bones("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"):
        adopt(bone, world[bone])
    for collar in rig.bones("Shoulder"):
        changes[collar] = world[collar]
    for foot in rig.bones("Foot"):
        toe = rig.CHILD[foot]
        adopt(foot, _find_heading(world[foot]).T @ world[foot])
        changes[toe] = changes[foot] @ rotation_of(toe, pose.angles[0, toe])
    if not model.has_fingers:  # markers on the fingers show how the hands lie
        for forearm in rig.bones("ForeArm"):
            hand = rig.CHILD[forearm]
            twist = angles_of(forearm, world[forearm]) * [1, 0, 0]
            adopt(forearm, rotation_of(forearm, twist), CALIBRATION.palms_down)
            changes[hand] = changes[forearm]
            adopt(hand, changes[forearm] @ rotation_of(hand, pose.angles[0, hand]), CALIBRATION.palms_down)

    joints = model.joints.copy()
    for bone, parent in enumerate(rig.PARENTS[1 : len(joints)], 1):
        joints[bone] = joints[parent] + changes[parent] @ (model.joints[bone] - model.joints[parent])
    rest_markers = joints[model.bones] + rotate(changes[model.bones], model.offsets)
    left, right = (float(angles_of(arm, world[arm])[0]) for arm in rig.bones("Arm"))
    return MarkerModel(joints, model.bones, rest_markers), (left, right)


def _find_heading(rotations: Array) -> Array:
    """The part of each rotation that turns about Z."""
    return about_z(heading_of(rotations))
