"""How people usually hold themselves, as evidence of how the markers sit on them.

Zero is the template body's own rest pose. A marker that is worn off its template position looks like a bone that is
turned under it, and only the person's posture tells the two apart. So each bone's mean angle over the take is expected
near its usual one. A T-pose and a planted foot say the same of the same zero, only more surely.
"""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, rotate, unit
from takewright.body import rig
from takewright.body.freedoms import ROOT
from takewright.body.kinematics import Pose
from takewright.maths.rotations import about_z, heading_of
from takewright.solving.braces import COLLARS, usual_collar_angles
from takewright.solving.marker_model import Linearised, MarkerModel
from takewright.solving.settings import CALIBRATION, POSTURE, UNSEEN

_LIMBS = rig.bones("Arm", "ForeArm", "UpLeg", "Leg", "Spine1")
_CHEST, _NECK = rig.bones("Spine2", "Neck")


@dataclass(frozen=True)
class Stances:
    """What is known of each of F frames."""

    is_planted: Array  # (F, 2) the soles that are flat on the floor
    is_t_pose: Array  # (F,)

    def __getitem__(self, frames: Array | slice) -> "Stances":
        return Stances(self.is_planted[frames], self.is_t_pose[frames])


@dataclass(frozen=True)
class _Angles:
    """E angles in each of F frames, measured from their usual values."""

    values: Array  # (F, E)
    jacobian: Array  # (F, E, unknowns)
    deviations: Array  # (F, E) standard, of the values; infinite where a frame says nothing


def posture_equations(model: MarkerModel, pose: Pose, state: Linearised, stances: Stances) -> tuple[Array, Array]:
    """Whitened linear equations for the steps of all F poses, which would make the mean posture the usual one.

    Returns:
        Their rows (E, F, unknowns) and their right sides (E,).
    """
    lean, bend = _measure_bending(model, state.rotations)
    usual_pitch = POSTURE.lean_share * lean
    unusual = pose.angles.copy()
    unusual[:, COLLARS] -= usual_collar_angles(pose)
    unusual[:, rig.bones("ForeArm"), 0] -= POSTURE.pronation
    equations = []
    for is_chosen, spreads in ((~stances.is_t_pose, POSTURE.moving), (stances.is_t_pose, POSTURE.t_pose)):
        slack = np.where(is_chosen, bend, np.inf)
        equations.append(_average(_measure_joints(model, unusual, spreads.joints, slack)))
        for name, degrees in spreads.tilts.items():
            for bone in rig.bones(name):
                equations.append(_average(_measure_tilt(model, state, bone, degrees, slack, usual_pitch)))
    for bone, is_level in _find_level_bones(model, pose, state.rotations, stances.is_planted).items():
        tilts = _measure_tilt(model, state, bone, POSTURE.level, np.where(is_level, 0, np.inf), 0)
        equations.append(_average(tilts, is_sure=True))
    rows, sides = zip(*equations, strict=True)
    return np.concatenate(rows), np.concatenate(sides)


def _find_level_bones(model: MarkerModel, pose: Pose, rotations: Array, is_planted: Array) -> dict[int, Array]:
    """By bone, the frames (F,) in which it is level: a planted foot, or a standing pelvis under a bare trunk."""
    uprightness = rotations[..., 2, 2]
    feet = zip(rig.bones("Foot"), is_planted.T, strict=True)
    level = {foot: planted & (uprightness[:, foot] > np.cos(CALIBRATION.straight)) for foot, planted in feet}
    if not model.is_marked[rig.INDEX["Spine"]]:
        is_standing = np.any(is_planted & (pose.angles[:, rig.bones("Leg"), 1] < CALIBRATION.straight), axis=1)
        level[0] = is_standing & (uprightness[:, 0] > np.cos(UNSEEN.largest_pelvic_tilt))
    return level


def _measure_bending(model: MarkerModel, rotations: Array) -> tuple[Array, Array]:
    """(F,) each, in radians: how far the trunk leans forwards, and how far the person is from standing upright."""
    spine = np.arange(_NECK)
    trunk = unit(rotate(rotations[:, spine], np.diff(model.joints[: _NECK + 1], axis=0)).sum(1))
    if not model.is_marked[_CHEST]:
        trunk[:] = 0, 0, 1
    forward = np.cross(rotations[:, 0, :, 0], [0, 0, 1])
    lean = np.arctan2((trunk * forward).sum(1), trunk[:, 2])
    thighs = unit(rotations[..., 2][:, rig.bones("UpLeg")].sum(1))
    trunk_tilt, thigh_tilt = np.arccos(np.clip([trunk[:, 2], thighs[:, 2]], -1, 1))
    return lean, np.hypot(trunk_tilt, POSTURE.thigh_share * thigh_tilt)


def _measure_joints(model: MarkerModel, angles: Array, spreads: dict[str, tuple[float, ...]], slack: Array) -> _Angles:
    """The free `angles` (F, J, 3) that have `spreads`, which grow by `slack` (F,)."""
    table = np.full((len(rig.NAMES), 3), np.inf)
    for name, degrees in spreads.items():
        table[rig.bones(name)] = np.radians(degrees)
    columns = np.flatnonzero(np.isfinite(table[model.free]))
    jacobian = np.eye(len(model.unknowns), dtype=np.float32)[ROOT + columns]
    deviations = np.hypot(table[model.free][columns], POSTURE.joint_slack * slack[:, None])
    return _Angles(angles[:, *model.free][:, columns], jacobian[None], deviations)


def _measure_tilt(
    model: MarkerModel, state: Linearised, bone: int, spreads: tuple[float, ...], slack: Array, pitch: Array | float
) -> _Angles:
    """How far a bone is turned from level about its own X and Y, beyond its usual `pitch` (F,)."""
    rotation = state.rotations[:, bone]
    up = rotation[:, 2]
    tilts = np.c_[np.arctan2(up[:, 1], up[:, 2]) - pitch, np.arctan2(-up[:, 0], up[:, 2])]
    turns_bone = np.r_[np.ones(ROOT, bool), rig.CARRIES[model.free[0], bone]] & model.is_marked[bone]
    jacobian = rotation[..., :2].swapaxes(1, 2) @ state.spins * turns_bone
    return _Angles(tilts, jacobian, np.hypot(np.radians(spreads), POSTURE.tilt_slack * slack[:, None]))


def _average(angles: _Angles, is_sure: bool = False) -> tuple[Array, Array]:
    """One equation for each angle that any frame speaks of. The surest frames lead, and a restless joint says less.

    Unless the angles' usual values are sure, a mean that is far from its own is reweighted as by Student's t.
    """
    is_known = np.isfinite(angles.deviations).any(0)
    values, deviations = angles.values[:, is_known], angles.deviations[:, is_known]
    weights = deviations**-4
    weights /= weights.sum(0)
    means = (weights * values).sum(0)
    variances = 1 / (weights / deviations**2).sum(0)
    variances += POSTURE.restless_share * (weights * (values - means) ** 2).sum(0)
    if not is_sure:
        variances = (POSTURE.tail * variances + means**2) / (POSTURE.tail + 1)
    whitening = variances**-0.5
    rows = (weights * whitening)[..., None] * angles.jacobian[:, is_known]
    return rows.swapaxes(0, 1).astype(np.float32), -means * whitening


def find_t_poses(pose: Pose, joints: Array) -> Array:
    """(F,): the frames in which the trunk and every limb are straight, and point as they do at rest."""
    rotations, _ = pose.world(joints)
    rotations = about_z(-heading_of(pose.root_rotation))[:, None] @ rotations[:, _LIMBS]
    cosines = (rotate(rotations, rig.ALONG[_LIMBS]) * rig.ALONG[_LIMBS]).sum(-1)
    is_straight = pose.angles[:, rig.bones("ForeArm", "Leg"), 1].max(1) < CALIBRATION.straight
    return is_straight & (cosines.min(1) > np.cos(CALIBRATION.straight))
