"""If the take holds a T-pose, it says what "no rotation" means, which markers alone leave open by some degrees."""

import numpy as np

from takewright.arrays import Array, rotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.maths.rotations import about_z, heading_of
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

_LIMBS = rig.bones("Arm", "ForeArm", "UpLeg", "Leg", "Spine1")


def find_t_pose(pose: Pose, joints: Array, travel: Array) -> Array:
    """The best still T-pose among the frames, as an array of one index or none."""
    rotations, _ = pose.world(joints)
    rotations = _heading(pose.root_rotation).swapaxes(1, 2)[:, None] @ rotations[:, _LIMBS]
    straightness = (rotate(rotations, rig.ALONG[_LIMBS]) * rig.ALONG[_LIMBS]).sum(-1)
    unbent = pose.angles[:, rig.bones("ForeArm", "Leg"), 1].max(1) < CALIBRATION.straight
    held = np.flatnonzero(
        (straightness.min(1) > np.cos(CALIBRATION.straight)) & unbent & (travel < CALIBRATION.still_travel)
    )
    return held[np.argsort(-straightness[held].sum(1))[:1]]


def zeroed_at(model: MarkerModel, pose: Pose) -> tuple[MarkerModel, Array]:
    """The same actor, with rest axes in which the trunk, head, hands and feet of this one frame are unturned.

    Bones above a hinge keep their axes, which the motion has settled, so the upper arms' twists are returned too.
    """
    world = _heading(pose.root_rotation)[0].T @ pose.world(model.joints)[0][0]
    changes = np.tile(np.eye(3, dtype=np.float32), (len(model.joints), 1, 1))

    def adopt(bone: int, rotation: Array, most: float = CALIBRATION.largest_correction) -> None:
        if np.trace(rotation) > 1 + 2 * np.cos(most):
            changes[bone] = rotation

    for bone in rig.bones("Hips", "Spine", "Spine1", "Spine2", "Neck", "Head"):
        adopt(bone, world[bone])
    for collar in rig.bones("Shoulder"):
        adopt(collar, world[collar], np.pi)
    for foot in rig.bones("Foot"):
        adopt(foot, _heading(world[foot]).T @ world[foot])
        changes[rig.CHILD[foot]] = changes[foot] @ rotation_of(rig.CHILD[foot], pose.angles[0, rig.CHILD[foot]])
    for forearm in rig.bones("ForeArm") if len(model.joints) == rig.BODY_BONES else []:
        hand = rig.CHILD[forearm]
        adopt(forearm, rotation_of(forearm, angles_of(forearm, world[forearm]) * [1, 0, 0]), CALIBRATION.palms_down)
        changes[hand] = changes[forearm]
        adopt(hand, changes[forearm] @ rotation_of(hand, pose.angles[0, hand]), CALIBRATION.palms_down)
    joints = model.joints.copy()
    for bone, parent in enumerate(rig.PARENTS[1 : len(joints)], 1):
        joints[bone] = joints[parent] + changes[parent] @ (model.joints[bone] - model.joints[parent])
    rest_markers = joints[model.bones] + rotate(changes[model.bones], model.rest_markers - model.joints[model.bones])
    return MarkerModel(joints, model.bones, rest_markers), np.array(
        [angles_of(arm, world[arm])[0] for arm in rig.bones("Arm")]
    )


def _heading(rotations: Array) -> Array:
    return about_z(heading_of(rotations))
