"""Gives a solved motion fingers if it has none, and lays hand poses over ranges of its frames.

Blender loads this module, so it must not need SciPy.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.body.hands import FINGER_BONES, HAND_POSES, finger_rotations
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.maths.easing import nearness
from takewright.maths.quaternions import from_quaternions, to_quaternions
from takewright.maths.series import frames_in, smoothstep
from takewright.motion import BODY_CONTACT_NAMES, Contacts, Motion, Skeleton
from takewright.selection import Frames, Names, find_indices, frame_range

HANDS = ("Left", "Right")
EASE = 0.2  # seconds in which a hand takes up a pose before its range, and lets it go after
_FINGER_TIP = 0.024  # metres from the last joint, on the template
_PALMS = [BODY_CONTACT_NAMES.index(side + "Hand") for side in HANDS]


class HandPose(NamedTuple):
    """One of `HANDS` holds one of `HAND_POSES` from the frame `start` up to `stop`."""

    side: str
    pose: str
    start: int
    stop: int


def pose_hands(motion: Motion, pose: str = "relaxed", sides: Names = None, frames: Frames = None) -> Motion:
    """A solved motion with its hands in a pose. If it has no fingers it gains them, relaxed in all other frames.

    Args:
        motion: an actor's. Pose the hands before retargeting, and the character's fingers follow.
        pose: "relaxed", "fist", "grip" or "flat".
        sides: "Left" or "Right"; by default both.
        frames: the start and stop of the range in which the pose is held. It eases in before them, and out after.
    """
    span = frame_range(frames, len(motion.root))
    poses = list_hand_poses(pose, sides, span)
    skeleton = with_fingers(motion.skeleton)
    if skeleton is motion.skeleton:
        fingers = to_quaternions(motion.rotations[:, rig.BODY_BONES :])
    else:
        fingers = make_idle_fingers(weigh_resting_hands(motion.contacts, len(motion.root), motion.rate))
    lay_poses(fingers, poses, motion.rate)
    rotations = np.concatenate([motion.rotations[:, : rig.BODY_BONES], from_quaternions(fingers)], axis=1)
    return replace(motion, skeleton=skeleton, rotations=rotations)


def list_hand_poses(pose: str, sides: Names, span: slice) -> list[HandPose]:
    find_indices(pose, HAND_POSES, "hand pose")
    return [HandPose(HANDS[side], pose, span.start, span.stop) for side in find_indices(sides, HANDS, "hand")]


def with_fingers(skeleton: Skeleton) -> Skeleton:
    """A solved skeleton with all 52 bones. Fingers that it lacks are the template's, sized to its arms."""
    if skeleton.names == rig.NAMES:
        return skeleton
    if skeleton.names != rig.NAMES[: rig.BODY_BONES]:
        raise TakewrightError("hands can be posed only on a motion that Takewright solved: do it before retargeting")
    template = surface().joints
    arms = rig.bones("ForeArm", "Hand")
    own_arms, template_arms = (length(at[arms] - at[rig.PARENTS[arms]]).sum() for at in (skeleton.heads, template))
    fingers = np.arange(rig.BODY_BONES, len(rig.NAMES))
    wrists = rig.within(fingers, rig.BODY_BONES)
    tips = template[fingers] + _FINGER_TIP * rig.ALONG[fingers]
    ends = np.where(rig.CHILD[fingers, None] < 0, tips, template[rig.CHILD[fingers]])
    from_wrists = np.array([template[fingers], ends]) - template[wrists]
    heads, tails = skeleton.heads[wrists] + own_arms / template_arms * from_wrists
    return Skeleton(rig.NAMES, rig.PARENTS, np.r_[skeleton.heads, heads], np.r_[skeleton.tails, tails], skeleton.soles)


def weigh_resting_hands(contacts: Contacts | None, count: int, rate: float) -> Array:
    """(frames, 2): 1 while a hand rests on the floor or on a seat, and fading around that."""
    if contacts is None or contacts.body is None:
        return np.zeros((count, len(HANDS)))
    return np.stack([nearness(contacts.body[:, palm], frames_in(EASE, rate)) for palm in _PALMS], axis=1)


def make_idle_fingers(resting: Array) -> Array:
    """Quaternions (frames, 30, 4) of fingers that have no data: relaxed, and flat as far as a hand is `resting`."""
    fingers = np.tile(_find_quaternions("relaxed"), (len(resting), 1, 1))
    for side, weights in zip(HANDS, resting.T, strict=True):
        _blend(fingers, side, "flat", weights)
    return fingers


def lay_poses(fingers: Array, poses: Iterable[HandPose], rate: float, first: int = 0) -> None:
    """Changes the quaternions `fingers` (frames, 30, 4), which begin at the frame `first`. Later poses lie on top."""
    frames = first + np.arange(len(fingers))
    ease = frames_in(EASE, rate)
    for side, pose, start, stop in poses:
        outside = np.maximum(start - frames, frames - (stop - 1))
        _blend(fingers, side, pose, smoothstep(1 - outside / ease))


def _find_quaternions(pose: str) -> Array:
    return to_quaternions(finger_rotations(pose)).astype(np.float32)


def _blend(fingers: Array, side: str, pose: str, weights: Array) -> None:
    first = HANDS.index(side) * FINGER_BONES
    hand = slice(first, first + FINGER_BONES)
    rows = np.flatnonzero(weights)
    before, goal = fingers[rows, hand], _find_quaternions(pose)[hand]
    goals = np.where((before * goal).sum(2, keepdims=True) < 0, -goal, goal)
    fingers[rows, hand] = unit(before + weights[rows, None, None] * (goals - before))
