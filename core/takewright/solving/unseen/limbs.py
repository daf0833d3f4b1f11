"""Bones that move no marker rest in a neutral pose: arms hang, the trunk is upright, legs stand or sit."""

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.maths.rotations import frame_from
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import UNSEEN

_SPINE = rig.bones("Spine", "Spine1", "Spine2")


def rest_bare_bones(model: MarkerModel, pose: Pose, height: float) -> None:
    """Sets their angles in place. The pose's origin is `height` metres above the floor."""
    is_bare = ~np.any(rig.CARRIES[: rig.BODY_BONES, model.bones], axis=1)
    pose.angles[:, np.flatnonzero(is_bare)] = 0
    up = pose.root_rotation[:, 2]  # in the frame of the hips
    lean = np.arctan2(up[:, 1], up[:, 2])  # forwards
    if is_bare[_SPINE[0]] and abs(usual := np.median(lean)) < UNSEEN.largest_pelvic_tilt:
        pose.angles[:, _SPINE, 1] = -usual * np.array([0.6, 0.4, 0])
    if arms := [arm for arm in rig.bones("Arm") if is_bare[arm]]:
        _hang(model.joints, pose, arms)
    pose.angles[:, [bone for bone in rig.bones("ForeArm") if is_bare[bone]], 1] = UNSEEN.elbow_bend
    thighs = [bone for bone in rig.bones("UpLeg") if is_bare[bone]]
    if thighs and np.quantile(up[:, 2], 0.02) > np.cos(UNSEEN.largest_lean):  # or else they lie with the hips
        seated = np.pi / 2 * (len(thighs) == 2 and _is_seated(pose.root[:, 2] + height, model.joints[0, 2]))
        pose.angles[:, thighs, 1] = np.clip(lean + seated, rig.LOWER[thighs[0], 1], rig.UPPER[thighs[0], 1])[:, None]
        pose.angles[:, rig.CHILD[thighs], 1] = seated


def _hang(joints: Array, pose: Pose, arms: list[int]) -> None:
    """They hang from the line of the shoulders, whatever a marker there does to one collar bone."""
    collars = {arm: rotation_of(rig.PARENTS[arm], pose.angles[:, rig.PARENTS[arm]]) for arm in rig.bones("Arm")}
    left, right = (
        joints[rig.PARENTS[arm]] + collars[arm] @ (joints[arm] - joints[rig.PARENTS[arm]]) for arm in collars
    )
    girdle = frame_from(left - right, np.cross([0, 0, 1], left - right))
    for arm in arms:
        hanging = girdle @ rotation_of(arm, np.array([0, 0, UNSEEN.arm_drop]))
        pose.angles[:, arm] = angles_of(arm, collars[arm].swapaxes(1, 2) @ hanging)


def _is_seated(hip_heights: Array, standing: float) -> bool:
    lowest, highest = np.quantile(hip_heights / standing, [0.05, 0.95])
    return bool(UNSEEN.seat_heights[0] < lowest and highest < UNSEEN.seat_heights[1])
