"""Parts a motion's travel from its pose, as game engines want them."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.humanoid.t_pose import FORWARD, UP, turn_to_t_pose
from takewright.maths.easing import blurred
from takewright.maths.rotations import about_z, heading_of
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.retargeting.settings import CLIPS
from takewright.selection import find_indices

ROOT_MOTION_MODES = ("HIPS", "ROOT", "IN_PLACE")
_NO_TURN = np.radians(0.5)  # from one cycle to the next
_COMPASS_POINT = np.pi / 4  # a straight loop travels ahead, back, sideways, or half way between two of those
_NEARLY_SQUARE = np.radians(10)  # a rig that faces an axis to within this was meant to face it


@dataclass(frozen=True, eq=False)
class RootMotion:
    """A point of `motion` is in the world at `positions + about_z(headings) @ point`."""

    motion: Motion  # relative to the root
    positions: Array  # (frames, 3) metres, at Z = 0
    headings: Array  # (frames,) radians about Z, unwrapped; 0 faces as the skeleton does at rest


def split_root_motion(motion: Motion, mode: str, bone_map: BoneMap = None, loop: bool = False) -> RootMotion:
    """The path of a root bone, and the motion relative to it.

    "HIPS" leaves the motion as it is. "ROOT" gives the root the hips' travel and heading, smoothed so that their sway
    stays with them. "IN_PLACE" drops that travel. With `loop`, the last frame is taken to repeat the first. If such
    a loop does not turn, its root keeps one heading and moves along a straight line.
    """
    find_indices(mode, ROOT_MOTION_MODES, "kind of root motion")
    no_travel = np.zeros((len(motion.root), 3))
    no_turn = np.zeros(len(motion.root))
    if mode == "HIPS":
        return RootMotion(motion, no_travel, no_turn)
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    hips, headings = find_hips_path(motion, body)
    positions, headings = _smooth_path(hips * (1 - UP), headings, motion.rate, loop)
    if loop and abs(headings[-1] - headings[0]) < _NO_TURN:
        positions, headings = _straighten(positions, headings, body)
    at_rest = body.skeleton.heads[body.both("UpLeg")].mean(0) * (1 - UP)
    if mode == "IN_PLACE":
        return RootMotion(_make_relative(motion, positions - at_rest, no_turn), no_travel, no_turn)
    positions = positions - rotate(about_z(headings), at_rest)
    return RootMotion(_make_relative(motion, positions, headings), positions, headings)


def find_hips_path(motion: Motion, body: Humanoid) -> tuple[Array, Array]:
    """The point between the hip joints (frames, 3), and the pelvis's heading from rest (frames,), unwrapped."""
    to_t_pose = turn_to_t_pose(body)["Hips"]
    pelvis = motion.world_rotations[:, body.bones["Hips"]] @ to_t_pose.T
    # The twist about Z stays defined when the body lies down, as its forward direction seen from above does not.
    facing = np.c_[pelvis[:, 0, 0] + pelvis[:, 1, 1], pelvis[:, 1, 0] - pelvis[:, 0, 1]]
    facing = blurred(facing, min(frames_in(CLIPS.seam_time, motion.rate) // 4, len(facing) - 1))
    headings = np.unwrap(np.arctan2(facing[:, 1], facing[:, 0]))
    if abs((FORWARD @ to_t_pose)[2]) < 0.5:  # a rig that lies down at rest has no heading of its own
        headings = headings + heading_of(to_t_pose)
    return motion.joints[:, body.both("UpLeg")].mean(1), headings


def find_rest_heading(body: Humanoid) -> float:
    """Radians about Z from the X axis to the skeleton's left, at rest."""
    left = body.head("LeftUpLeg") - body.head("RightUpLeg")
    heading = float(np.arctan2(left[1], left[0]))
    square = round(heading / (np.pi / 2)) * np.pi / 2
    return square if abs(heading - square) < _NEARLY_SQUARE else heading


def find_cycle_step(positions: Array, headings: Array) -> tuple[Array, Array]:
    """The rotation about Z and the level shift that carry a path's first frame onto its last."""
    rotation = about_z(headings[-1] - headings[0])
    return rotation, (positions[-1] - rotation @ positions[0]) * (1 - UP)


def _make_relative(motion: Motion, positions: Array, headings: Array) -> Motion:
    """The motion as it is seen from a root bone that has these positions and headings."""
    turns = about_z(headings)
    rotations = motion.rotations.copy()
    rotations[:, 0] = turns.swapaxes(1, 2) @ rotations[:, 0]
    contacts = motion.contacts
    if contacts is not None:
        contacts = replace(contacts, points=unrotate(turns[:, None], contacts.points - positions[:, None]))
    root = unrotate(turns, motion.root - positions)
    return Motion(motion.skeleton, root, rotations, motion.rate, contacts, motion.actor)


def _straighten(positions: Array, headings: Array, body: Humanoid) -> tuple[Array, Array]:
    """The path of a loop that does not turn. What it leaves out, the sway and the swing, stays with the hips."""
    travel = positions[-1] - positions[0]
    centre = positions.mean(0)
    heading = headings.mean()
    if length(travel) < 1e-3 * body.leg_length:
        return np.tile(centre, (len(positions), 1)), np.full_like(headings, heading)
    bearing = np.arctan2(travel[1], travel[0]) - find_rest_heading(body)
    heading = bearing + _COMPASS_POINT * round((heading - bearing) / _COMPASS_POINT)
    direction = unit(travel)
    return centre + np.outer((positions - centre) @ direction, direction), np.full_like(headings, heading)


def _smooth_path(positions: Array, headings: Array, rate: float, loop: bool) -> tuple[Array, Array]:
    """A loop is smoothed among its neighbouring cycles."""
    count = len(positions)
    path_reach = frames_in(CLIPS.path_time, rate)
    heading_reach = frames_in(CLIPS.heading_time, rate)
    first = 0
    if loop and count > 1:
        period = count - 1
        rotation, shift = find_cycle_step(positions, headings)
        turn = headings[-1] - headings[0]
        while first < max(path_reach, heading_reach):
            earlier = (positions[:period] - shift) @ rotation
            later = positions[-period:] @ rotation.T + shift
            positions = np.r_[earlier, positions, later]
            headings = np.r_[headings[:period] - turn, headings, headings[-period:] + turn]
            first += period
    own = slice(first, first + count)
    return blurred(positions, path_reach)[own], blurred(headings, heading_reach)[own]
