"""Measured wrists: the arms reach them exactly, and their rotations turn the hands."""

import numpy as np

from takewright.arrays import Array, length, unit, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.egocentric.joints import WRISTS
from takewright.egocentric.prior.features import smooth
from takewright.egocentric.settings import HANDS
from takewright.maths.interpolation import fill_linear, interpolate_rotations
from takewright.maths.quaternions import slerp
from takewright.maths.rotations import frame_from, from_rotvec
from takewright.maths.series import neighbours
from takewright.maths.two_bone_ik import TwoBones

_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_ARMS = np.array([rig.bones(bone) for bone in ("Arm", "ForeArm", "Hand")]).T


def move_wrists(points: Array, measured: Array, rate: float) -> Array:
    """`points` (frames, 15, 3) with the wrists at `measured` (frames, 2, 3), and easing off where those are NaN."""
    seen = np.isfinite(measured[..., 0])
    misses = np.nan_to_num(fill_linear(measured - points[:, WRISTS], seen))
    moved = points.copy()
    moved[:, WRISTS] += misses * _fade(seen, rate)[..., None]
    return moved


def size_arms(pose: Pose, rest: Array, targets: Array, wrists: Array | None) -> tuple[Array, Array]:
    """The rest joints and the wrists' `targets` (frames, 2, 3), such that the arms seldom have to straighten.

    Where the devices are further away than the arms are long, the excess is shared between longer arms and a grip: a
    controller is held beyond the wrist.
    """
    positions = pose.world(rest)[1]
    shoulders, elbows, hands = _ARMS.T
    arm = float(length(rest[hands[0]] - rest[shoulders[0]]))
    reaches = np.quantile(length(targets - positions[:, shoulders]), HANDS.reach_quantile, axis=0)
    excess = max(reaches.max() / HANDS.extension - arm, 0)
    grip = 0.0
    if wrists is not None and np.isfinite(wrists[..., 0, 0]).any(0).all():
        grip = min(excess / 2, HANDS.longest_grip)
        forearms = targets - positions[:, elbows]
        fingers = np.stack([_point_fingers(wrists[:, side], forearms[:, side]) for side in range(2)], 1)
        targets = targets - grip * fill_linear(fingers, np.isfinite(fingers[..., 0]))
    growth = min((excess - grip) / arm, HANDS.most_growth)
    longer = rest.copy()
    for bones in (elbows, hands):
        longer[bones] += growth * (rest[bones] - rest[shoulders])
    return longer, targets


def pose_hands(pose: Pose, rest: Array, targets: Array, wrists: Array | None, rate: float) -> None:
    """Puts the rig's wrists at `targets` (frames, 2, 3), in place, and turns them by `wrists` (frames, 2, 3, 3)."""
    _reach_with_shoulders(pose, rest, targets)
    rotations, positions = pose.world(rest)
    for side, (upper, lower, hand) in enumerate(_ARMS):
        shoulder, elbow, wrist = (positions[:, bone] for bone in (upper, lower, hand))
        hinge = rotations[:, upper] @ rig.AXES[lower, :, 1]
        bones = TwoBones.from_vectors(elbow - shoulder, wrist - elbow, hinge)
        target = targets[:, side] - shoulder
        bend = np.copysign(bones.bend_to_reach(target), bones.bend)  # the elbow stays bent the way that it is
        arm_turn, forearm_turn = bones.rotations(bend, target)
        arm = arm_turn @ rotations[:, upper]
        forearm = forearm_turn @ rotations[:, lower]
        pose.angles[:, upper] = angles_of(upper, rotations[:, rig.PARENTS[upper]].swapaxes(1, 2) @ arm)
        pose.angles[:, lower] = angles_of(lower, arm.swapaxes(1, 2) @ forearm)
        if wrists is not None and np.isfinite(wrists[:, side]).any():
            _turn_hand(pose, arm, wrists[:, side], lower, hand, rate)


def _reach_with_shoulders(pose: Pose, rest: Array, targets: Array) -> None:
    """Turns each collar bone, in place, towards a target that its arm alone would have to straighten for."""
    rotations, positions = pose.world(rest)
    for side, (upper, _, hand) in enumerate(_ARMS):
        collar = rig.PARENTS[upper]
        to_target = targets[:, side] - positions[:, upper]
        excess = np.maximum(length(to_target) - HANDS.extension * length(rest[hand] - rest[upper]), 0)
        # Turning about this axis brings the shoulder nearer by its length, for each radian.
        axis = np.cross(positions[:, upper] - positions[:, collar], unit(to_target))
        leverage = length(axis)
        angle = np.minimum(excess * leverage / (leverage**2 + 0.003), HANDS.most_shrug)
        turned = from_rotvec(unit(axis) * angle[:, None]) @ rotations[:, collar]
        pose.angles[:, collar] = angles_of(collar, rotations[:, rig.PARENTS[collar]].swapaxes(1, 2) @ turned)


def _turn_hand(pose: Pose, arm: Array, wrist: Array, lower: int, hand: int, rate: float) -> None:
    """Turns the hand to `wrist` (frames, 3, 3). The forearm takes the twist as far as it can, and the hand the rest."""
    seen = np.isfinite(wrist[:, 0, 0])
    frames = np.arange(len(wrist))
    to_untwisted = (arm @ rotation_of(lower, pose.angles[:, lower] * [0, 1, 1])).swapaxes(1, 2)
    guessed = to_untwisted @ arm @ rotation_of(lower, pose.angles[:, lower])
    measured = to_untwisted[seen] @ wrist[seen]
    measured = interpolate_rotations(frames, frames[seen], measured @ _find_hand_axes(measured, hand))
    local = slerp(guessed, measured, _fade(seen, rate))

    twist = (angles_of(lower, local)[:, 0] + np.pi) % (2 * np.pi) - np.pi
    near_flip = np.minimum((np.pi - np.abs(twist)) / 0.5, 1)  # towards half a turn the twist lets go, or it would pop
    twist = np.clip(twist, rig.LOWER[lower, 0], rig.UPPER[lower, 0]) * near_flip
    twist = smooth(twist, HANDS.twist_time * rate)
    pose.angles[:, lower, 0] = twist
    twisted = rotation_of(lower, np.outer(twist, [1, 0, 0]))
    pose.angles[:, hand] = angles_of(hand, twisted.swapaxes(1, 2) @ local)


def _find_hand_axes(local: Array, hand: int) -> Array:
    """(3, 3) from the rig's hand to the device's wrist, whose rotations on an untwisted forearm are `local`.

    Makers differ in these axes, so they are told from how a hand is usually held.
    """
    along = rig.ALONG[hand]
    fingers = _find_finger_axis(local, np.tile(along, (len(local), 1)))
    usual_back = np.array([0, -np.sin(HANDS.pronation), np.cos(HANDS.pronation)])  # of the hand, in the T-pose
    customary = 1 if abs(fingers[1]) < 0.7 else 2  # Y, unless the fingers point along it
    scores = _AXES @ (usual_back @ local).mean(0) + HANDS.normal_prior * np.abs(_AXES[:, customary])
    scores[np.abs(_AXES @ fingers) > 0.7] = -np.inf
    return frame_from(fingers, _AXES[scores.argmax()]) @ frame_from(along, np.array([0.0, 0, 1])).T


def _point_fingers(wrists: Array, forearms: Array) -> Array:
    """(frames, 3) the way that the fingers point in the world; NaN where the `wrists` (frames, 3, 3) are."""
    seen = np.isfinite(wrists[:, 0, 0])
    return wrists @ _find_finger_axis(wrists[seen], forearms[seen])


def _find_finger_axis(wrists: Array, forearms: Array) -> Array:
    """(3,) the way that the fingers point in the wrist's own frame: along the forearm, on average."""
    mean = unit(unrotate(wrists, unit(forearms)).mean(0))
    nearest = _AXES[(_AXES @ mean).argmax()]
    return nearest if nearest @ mean > np.cos(HANDS.snap) else mean


def _fade(seen: Array, rate: float) -> Array:
    """1 where `seen` (frames, ...), and fading to 0 away from there."""
    frames = np.indices(seen.shape)[0]
    before, after = neighbours(seen)
    since = np.where(before < 0, np.inf, frames - before)
    until = np.where(after == len(seen), np.inf, after - frames)
    return np.exp(-((np.minimum(since, until) / (HANDS.fade * rate)) ** 2) / 2)
