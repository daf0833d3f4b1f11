"""Parts a motion's travel from its pose, as game engines want them."""

from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.humanoid.t_pose import FORWARD, UP, t_pose
from takewright.maths.easing import blurred
from takewright.maths.rotations import about_z, heading_of
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.retargeting.settings import CLIPS
from takewright.selection import chosen

ROOT_MOTION_MODES = ("HIPS", "ROOT", "IN_PLACE")


@dataclass(frozen=True, eq=False)
class RootMotion:
    """A point of `motion` is in the world at `positions + about_z(headings) @ point`."""

    motion: Motion  # relative to the root
    positions: Array  # (frames, 3) metres, at Z = 0
    headings: Array  # (frames,) radians about Z, unwrapped; 0 faces as the skeleton does at rest


def split_root_motion(motion: Motion, mode: str, bone_map: BoneMap = None, loop: bool = False) -> RootMotion:
    """The path of a root bone, and the motion relative to it.

    "HIPS" leaves the motion as it is. "ROOT" gives the root the hips' travel and heading, smoothed so that their sway
    stays with them. "IN_PLACE" drops that travel. With `loop`, the last frame is taken to repeat the first.
    """
    chosen(mode, ROOT_MOTION_MODES, "kind of root motion")
    count = len(motion.root)
    still = np.zeros((count, 3)), np.zeros(count)
    if mode == "HIPS":
        return RootMotion(motion, *still)
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    hips, headings = hips_path(motion, body)
    positions, headings = _smoothed(hips * (1 - UP), headings, motion.rate, loop)
    rest = body.skeleton.heads[body.both("UpLeg")].mean(0) * (1 - UP)
    if mode == "IN_PLACE":
        return RootMotion(relative_to(motion, positions - rest, still[1]), *still)
    positions = positions - rotate(about_z(headings), rest)
    return RootMotion(relative_to(motion, positions, headings), positions, headings)


def hips_path(motion: Motion, body: Humanoid) -> tuple[Array, Array]:
    """The point between the hip joints (frames, 3), and the pelvis's heading from rest (frames,), unwrapped."""
    to_t_pose = t_pose(body)["Hips"]
    # The twist about Z stays defined when the body lies down, as its forward direction seen from above does not.
    (xx, xy), (yx, yy) = np.moveaxis((motion.world_rotations[:, body.bones["Hips"]] @ to_t_pose.T)[:, :2, :2], 0, -1)
    facing = blurred(np.c_[xx + yy, yx - xy], min(frames_in(CLIPS.seam_time, motion.rate) // 4, len(xx) - 1))
    at_rest = heading_of(to_t_pose) if abs((FORWARD @ to_t_pose)[2]) < 0.5 else 0
    return motion.joints[:, body.both("UpLeg")].mean(1), np.unwrap(np.arctan2(facing[:, 1], facing[:, 0])) + at_rest


def relative_to(motion: Motion, positions: Array, headings: Array) -> Motion:
    """The motion as it is seen from a frame that is at these positions and headings."""
    frames, rotations, contacts = about_z(headings), motion.rotations.copy(), motion.contacts
    rotations[:, 0] = frames.swapaxes(1, 2) @ rotations[:, 0]
    if contacts is not None:
        contacts = replace(contacts, points=unrotate(frames[:, None], contacts.points - positions[:, None]))
    root = unrotate(frames, motion.root - positions)
    return Motion(motion.skeleton, root, rotations, motion.rate, contacts, motion.actor)


def cycle_step(positions: Array, headings: Array) -> tuple[Array, Array]:
    """The rotation about Z and the level shift that carry a path's first frame onto its last."""
    rotation = about_z(headings[-1] - headings[0])
    return rotation, (positions[-1] - rotation @ positions[0]) * (1 - UP)


def _smoothed(positions: Array, headings: Array, rate: float, loop: bool) -> tuple[Array, Array]:
    count, reaches = len(positions), [frames_in(time, rate) for time in (CLIPS.path_time, CLIPS.heading_time)]
    first = 0
    if loop and count > 1:  # smoothed among its neighbouring cycles
        (rotation, shift), turn = cycle_step(positions, headings), headings[-1] - headings[0]
        while first < max(reaches):
            early, late = slice(0, count - 1), slice(1 - count, None)
            positions = np.r_[(positions[early] - shift) @ rotation, positions, positions[late] @ rotation.T + shift]
            headings, first = np.r_[headings[early] - turn, headings, headings[late] + turn], first + count - 1
    return blurred(positions, reaches[0])[first : first + count], blurred(headings, reaches[1])[first : first + count]
