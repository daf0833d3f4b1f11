"""Poses the bones that move no marker: the trunk is upright, arms hang, legs stand or sit, and toes meet the floor."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.hands import finger_angles
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.findings import Finding
from takewright.maths.easing import blurred
from takewright.maths.interpolation import fill_linear
from takewright.maths.rotations import frame_from
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import Contacts, Motion
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import UNSEEN

_SPINE = rig.bones("Spine", "Spine1", "Spine2")


def rest_bare_bones(model: MarkerModel, pose: Pose, origin_height: float) -> list[Finding]:
    """Sets their angles in place, and reports any doubt about bare legs. The pose's origin is that far above Z = 0."""
    is_bare = ~model.is_marked[: rig.BODY_BONES]
    pose.angles[:, np.flatnonzero(is_bare)] = 0
    bare_fingers = np.flatnonzero(~model.is_marked[rig.BODY_BONES :])
    pose.angles[:, rig.BODY_BONES + bare_fingers] = finger_angles("relaxed")[bare_fingers]
    up = pose.root_rotation[:, 2]  # in the frame of the hips
    forward_lean = np.arctan2(up[:, 1], up[:, 2])

    usual_lean = np.median(forward_lean)
    if is_bare[_SPINE[0]] and abs(usual_lean) < UNSEEN.largest_pelvic_tilt:
        pose.angles[:, _SPINE, 1] = -usual_lean * np.array([0.6, 0.4, 0])

    for arm in rig.bones("Arm"):
        if is_bare[arm]:
            _hang_arm(model.joints, pose, arm)
        if is_bare[rig.CHILD[arm]]:
            pose.angles[:, rig.CHILD[arm], 1] = UNSEEN.relaxed_arm

    thighs = [thigh for thigh in rig.bones("UpLeg") if is_bare[thigh]]
    is_upright = np.quantile(up[:, 2], 0.02) > np.cos(UNSEEN.largest_lean)
    if not thighs or not is_upright:  # the legs of someone who lies down stay in line with the hips
        return []
    is_seated, findings = _judge_seat(model, pose, origin_height) if len(thighs) == 2 else (False, [])
    bend = np.pi / 2 if is_seated else 0.0
    hip_flexion = np.clip(forward_lean + bend, rig.LOWER[thighs[0], 1], rig.UPPER[thighs[0], 1])
    pose.angles[:, thighs, 1] = hip_flexion[:, None]
    pose.angles[:, rig.CHILD[thighs], 1] = bend
    return findings


def _hang_arm(joints: Array, pose: Pose, arm: int) -> None:
    """It hangs from the line of the shoulders, whatever a marker there does to one collar bone."""
    collar_rotations = {}
    shoulders = []
    for bone in rig.bones("Arm"):
        collar = rig.PARENTS[bone]
        collar_rotations[bone] = rotation_of(collar, pose.angles[:, collar])
        shoulders.append(joints[collar] + collar_rotations[bone] @ (joints[bone] - joints[collar]))
    across = shoulders[0] - shoulders[1]
    girdle = frame_from(across, np.cross([0, 0, 1], across))
    hanging = girdle @ rotation_of(arm, np.array([0, 0, np.pi / 2 - UNSEEN.relaxed_arm]))
    pose.angles[:, arm] = angles_of(arm, collar_rotations[arm].swapaxes(1, 2) @ hanging)


def _judge_seat(model: MarkerModel, pose: Pose, origin_height: float) -> tuple[bool, list[Finding]]:
    """Whether someone with no markers on their legs sits, and a finding if their height and their motion disagree.

    Hips at a seat's height are not enough, as the floor may be below Z = 0. But a seat keeps the hips in one spot, and
    a wheelchair keeps them level. Only legs both carry them about and lift them.
    """
    heights = (pose.root[:, 2] + origin_height) / model.joints[0, 2]
    lowest, highest = np.quantile(heights, [0.05, 0.95])
    if lowest <= UNSEEN.seat_heights[0] or highest >= UNSEEN.seat_heights[1]:
        return False, []
    neck = pose.world(model.joints)[1][:, rig.INDEX["Neck"]]
    trunk_range = _measure_range(neck - pose.root)
    hip_range = _measure_range(pose.root)
    if not model.has_pelvis_markers:  # the hips are then guessed from the chest, and swing as it bends
        hip_range = np.maximum(hip_range - trunk_range, 0)
    least_sway, most_seated_sway = UNSEEN.hip_sway
    if length(hip_range) > most_seated_sway and hip_range[2] > least_sway:
        text = "the hips are as low as a seat but move as if standing, so the floor is taken to be below the origin"
        return False, [Finding("floor", "check", text)]
    # In standing the hips sway about as far as the trunk above them, and on a seat far less.
    if length(hip_range) > max(least_sway, length(trunk_range) / 2):
        text = "the legs are seated because the hips are low, which is wrong if the floor is below the origin"
        return True, [Finding("floor", "check", text)]
    return True, []


def _measure_range(path: Array) -> Array:
    """The extent (3,) of a path (T, 3), without its outliers."""
    lowest, highest = np.quantile(path, [0.05, 0.95], axis=0)
    return highest - lowest


def bend_bare_toes(motion: Motion, contacts: Contacts, bones: Array) -> Motion:
    """The motion with its `contacts`. The toes that are not among the markers' `bones` are bent in its rotations.

    They stay on the ground as the heel lifts, and straighten as the foot leaves it.
    """
    for side, toe in enumerate(rig.bones("ToeBase")):
        ball = 2 * side + 1
        planted = contacts.planted[:, ball]
        if toe in bones or not planted.any():
            continue
        height = contacts.points[:, ball, 2:]
        clearance = (height - fill_linear(height, planted))[:, 0]  # above the floor, or above a step
        foot = motion.pose_bones([rig.PARENTS[toe]])[0][:, 0]
        heel_lift = np.arctan2(foot[:, 2, 1], foot[:, 2, 2])
        release = np.arcsin(np.clip(clearance / UNSEEN.toe_release, 0, 1))
        is_on_sole = smoothstep(1 + foot[:, 2, 2] / UNSEEN.instep)  # a foot that is past upright lies on its instep
        angle = np.clip(heel_lift - release, 0, rig.UPPER[toe, 1]) * is_on_sole
        angle = blurred(angle, frames_in(UNSEEN.toe_smoothing, motion.rate))
        motion.rotations[:, toe] = rotation_of(toe, np.outer(angle, [0, 1, 0])) @ motion.rotations[:, toe]
    return replace(motion, contacts=contacts)
