"""Measured wrists: the arms reach them exactly, and their rotations turn the hands and swing the elbows."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.egocentric.joints import ELBOWS, SHOULDERS, WRISTS
from takewright.egocentric.prior.encoder import Posterior
from takewright.egocentric.settings import HANDS
from takewright.maths.interpolation import fill_linear, interpolate_rotations
from takewright.maths.quaternions import slerp
from takewright.maths.rotations import frame_from
from takewright.maths.series import neighbours
from takewright.maths.two_bone_ik import TwoBones

_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_ARMS = np.array([rig.bones(bone) for bone in ("Arm", "ForeArm", "Hand")]).T


def at_wrists(points: Array, measured: Array, rate: float) -> Array:
    """`points` (frames, 15, 3) with the wrists at `measured` (frames, 2, 3), and easing off where those are NaN."""
    seen, points = np.isfinite(measured[..., 0]), points.copy()
    points[:, WRISTS] += (
        np.nan_to_num(fill_linear(measured - points[:, WRISTS], seen)) * _presence(seen, rate)[..., None]
    )
    return points


def with_elbows_behind(posterior: Posterior, wrists: Array, rate: float) -> Posterior:
    """Each elbow swung about its arm, towards the line of the hand. `wrists` (T, 2, 3, 3) are rotations or NaN."""
    joints = posterior.joints.copy()
    for side, (shoulder, elbow, wrist) in enumerate(zip(SHOULDERS, ELBOWS, WRISTS, strict=True)):
        if not (seen := np.isfinite(wrists[:, side, 0, 0])).any():
            continue
        forearm, axis = joints[:, wrist] - joints[:, elbow], unit(joints[:, wrist] - joints[:, shoulder])
        fingers = wrists[:, side] @ _finger_axis(wrists[seen, side], forearm[seen])
        pull = np.nan_to_num(forearm - length(forearm)[:, None] * fingers)
        pull *= 1 / (1 + (HANDS.direction_sigma / posterior.errors[:, elbow, None]) ** 2)
        pull = gaussian_filter1d(pull, HANDS.fade * rate, axis=0, mode="nearest")
        out, pull = (part - axis * (part * axis).sum(-1, keepdims=True) for part in (-forearm, pull))
        joints[:, elbow] += unit(out + pull) * length(out)[:, None] - out
    return replace(posterior, joints=joints)


def pose_hands(pose: Pose, rest: Array, targets: Array, wrists: Array | None, rate: float) -> None:
    """Puts the rig's wrists at `targets` (frames, 2, 3), in place, and turns them by `wrists` (frames, 2, 3, 3)."""
    rotations, positions = pose.world(rest)
    for side, (upper, lower, hand) in enumerate(_ARMS):
        shoulder, elbow, wrist = (positions[:, bone] for bone in (upper, lower, hand))
        arm, forearm = _reaching(
            elbow - shoulder, wrist - elbow, targets[:, side] - shoulder, rotations[:, upper], lower
        )
        arm, forearm = arm @ rotations[:, upper], forearm @ rotations[:, lower]
        pose.angles[:, upper] = angles_of(upper, rotations[:, rig.PARENTS[upper]].swapaxes(1, 2) @ arm)
        pose.angles[:, lower] = angles_of(lower, arm.swapaxes(1, 2) @ forearm)
        if wrists is not None and np.isfinite(wrists[:, side]).any():
            _turn_hand(pose, arm, wrists[:, side], lower, hand, rate)


def _reaching(upper: Array, lower: Array, target: Array, arm: Array, elbow: int) -> tuple[Array, Array]:
    """The world rotations to add to the upper arm and the forearm. The elbow stays bent the way that it is."""
    bones = TwoBones.from_vectors(upper, lower, arm @ rig.AXES[elbow, :, 1])
    return bones.rotations(np.copysign(bones.bend_to_reach(target), bones.bend), target)


def _turn_hand(pose: Pose, arm: Array, wrist: Array, lower: int, hand: int, rate: float) -> None:
    """The forearm takes the twist, as far as it can, and the hand the rest."""
    seen, frames = np.isfinite(wrist[:, 0, 0]), np.arange(len(wrist))
    resting = rotation_of(lower, pose.angles[:, lower])
    untwisted = arm @ rotation_of(lower, pose.angles[:, lower] * [0, 1, 1])
    local = untwisted[seen].swapaxes(1, 2) @ wrist[seen]
    local = interpolate_rotations(frames, frames[seen], local @ _hand_axes(local, hand))
    local = slerp(untwisted.swapaxes(1, 2) @ arm @ resting, local, _presence(seen, rate))
    twist = (angles_of(lower, local)[:, 0] + np.pi) % (2 * np.pi) - np.pi
    twist = np.clip(twist, rig.LOWER[lower, 0], rig.UPPER[lower, 0]) * np.minimum((np.pi - np.abs(twist)) / 0.5, 1)
    pose.angles[:, lower, 0] = twist
    pose.angles[:, hand] = angles_of(hand, rotation_of(lower, np.outer(twist, [1, 0, 0])).swapaxes(1, 2) @ local)


def _hand_axes(local: Array, hand: int) -> Array:
    """(3, 3) from the rig's hand to the device's wrist, whose rotations on an untwisted forearm are `local`.

    Makers differ in these axes, so they are told from how a hand is usually held.
    """
    along = rig.ALONG[hand]
    fingers = _finger_axis(local, np.tile(along, (len(local), 1)))
    usual = np.array([0, -np.sin(HANDS.pronation), np.cos(HANDS.pronation)])  # the back of the hand, in the T-pose
    favoured = np.abs(_AXES[:, 1 if abs(fingers[1]) < 0.7 else 2])
    scores = _AXES @ (usual @ local).mean(0) + HANDS.normal_prior * favoured - 9 * (np.abs(_AXES @ fingers) > 0.7)
    return frame_from(fingers, _AXES[scores.argmax()]) @ frame_from(along, np.array([0.0, 0, 1])).T


def _finger_axis(wrists: Array, forearms: Array) -> Array:
    """(3,) in the wrist's own frame: a hand points along its forearm on average."""
    mean = unit(unrotate(wrists, unit(forearms)).mean(0))
    nearest = _AXES[(_AXES @ mean).argmax()]
    return nearest if nearest @ mean > np.cos(HANDS.snap) else mean


def _presence(seen: Array, rate: float) -> Array:
    """1 where `seen`, and fading to 0 away from there."""
    frames, (before, after) = np.indices(seen.shape)[0], neighbours(seen)
    away = np.minimum(
        np.where(before < 0, np.inf, frames - before), np.where(after == len(seen), np.inf, after - frames)
    )
    return np.exp(-((away / (HANDS.fade * rate)) ** 2) / 2)
