"""A network corrects what the markers leave open: a constant turn of each bone.

A marker worn off its template position looks like a bone turned under it. Only the take's postures tell the two apart.
"""

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of
from takewright.maths.rotations import from_rotvec
from takewright.runtime.networks import Network
from takewright.solving.calibration.adjustment import Adjusted
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

BONES = rig.BODY_BONES
# A bone's features are triples on its `rig.AXES`: first those that mirror as rotations do, then as vectors, then not.
AXIAL, POLAR, FEATURES = 6, 5, 15
_AXES = rig.AXES[:BONES]
_HANDEDNESS = np.where(rig.SIDE[:BONES, None] < 0, -1, 1).astype(np.float32)  # makes mirrored vectors equal
_LEVER = 0.03  # metres: markers nearer each other than this say little of a turn

# The turns that no marker can see. A hinge settles the other axes of the bones on either side of it.
_OPEN_AXES = np.ones((BONES, 3), bool)
_OPEN_AXES[rig.bones("Arm", "UpLeg", "Leg")] = False, True, False
_OPEN_AXES[rig.bones("ForeArm")] = True, False, False
_OPEN_AXES[rig.bones("Foot", "ToeBase")] = False  # the floor settles these better


def correct_posture(prior: BodyPrior, fitted: Adjusted, guess: Pose) -> tuple[MarkerModel, Pose]:
    """The fitted body and poses as the network would have them. The markers stay where they are in the world."""
    if (prior.vertices < 0).any():  # joint centres were given, and leave nothing to correct
        return fitted.model, fitted.pose
    features = posture_features(prior, fitted, guess)
    turns = Network("posture")(features=features[None])[0][0]
    if fitted.model.has_fingers:  # markers on the fingers show how the hands lie
        turns[rig.bones("ForeArm", "Hand")] = 0
    return turn_bones(fitted.model, fitted.pose, CALIBRATION.turn_share * turns)


def posture_features(prior: BodyPrior, fitted: Adjusted, guess: Pose) -> Array:
    """(22, FEATURES, 3): how each bone is held, and how it and its markers differ from the prior's.

    The scales here are part of the trained network.
    """
    model = fitted.model
    # Products with these (22, M) give the sum, and the mean, over each bone's markers.
    sums = (np.arange(BONES)[:, None] == model.bones).astype(np.float32)
    counts = sums.sum(1, keepdims=True)
    means = sums / np.maximum(counts, 1)

    joint_shifts = model.joints - prior.model.joints
    marker_shifts = model.rest_markers - prior.model.rest_markers - joint_shifts[model.bones]
    stretches = (joint_shifts - joint_shifts[rig.PARENTS[: len(joint_shifts)].clip(0)])[:BONES]
    from_middle = model.offsets - sums.T @ (means @ model.offsets)

    def fit_turn(levers: Array) -> Array:
        """The turn of each bone that best explains its markers' shifts, if they are on these `levers` (M, 3)."""
        torque = unrotate(_AXES, sums @ np.cross(levers, marker_shifts))
        return torque / (sums @ (levers**2).sum(1, keepdims=True) + _LEVER**2)

    angles = fitted.pose.angles[:, :BONES]
    median = np.median(angles, axis=0)
    deviation = angles.std(0)
    skew = (angles.mean(0) - median) / (deviation + 0.05)
    from_guess = (guess.angles[:, :BONES] - angles).mean(0)
    rotations, _ = fitted.pose.world(model.joints)
    misses = means @ np.log(fitted.residual_rms / 0.003)[:, None]
    axial = [
        3 * median,
        2 * np.tanh(6 * median),
        2 * skew,
        12 * from_guess,
        15 * fit_turn(model.offsets),
        15 * fit_turn(from_middle),
    ]
    polar = [
        2 * rotations[:, :BONES, 2].mean(0),
        80 * stretches,
        80 * means @ marker_shifts,
        6 * means @ model.offsets,
        30 * (joint_shifts[:BONES] - joint_shifts[0]),
    ]
    even = [
        6 * deviation,
        20 * np.sqrt(np.abs(unrotate(_AXES, means @ from_middle**2))),
        np.c_[np.log1p(counts), misses, np.full(BONES, fitted.skin_share)],
        np.ones((BONES, 3)),
    ]
    polar_on_axes = _HANDEDNESS * unrotate(_AXES, np.array(polar))
    features = np.stack([*axial, *polar_on_axes, *even], axis=1).clip(-5, 5)
    return (features * model.is_marked[:BONES, None, None]).astype(np.float32)


def turn_bones(model: MarkerModel, pose: Pose, turns: Array) -> tuple[MarkerModel, Pose]:
    """The same markers and joints in the same poses, with the bones turned under them. Bare bones keep their angles.

    `turns` (22, 3) are rotation vectors on the bones' `rig.AXES`. Only what no marker can see of them is used.
    """
    changes = np.tile(np.eye(3, dtype=np.float32), (len(model.joints), 1, 1))
    changes[:BONES] = from_rotvec(rotate(_AXES, turns * _OPEN_AXES))
    local = pose.local_rotations()
    angles = pose.angles.copy()
    joints = model.joints.copy()
    for bone, parent in enumerate(rig.PARENTS[1 : len(joints)], 1):
        offset = model.joints[bone] - model.joints[parent]
        if model.is_marked[bone]:
            offset = offset @ changes[parent]
            turned = angles_of(bone, changes[parent].T @ local[:, bone] @ changes[bone])
            angles[:, bone] = np.clip(turned, rig.LOWER[bone], rig.UPPER[bone])
        joints[bone] = joints[parent] + offset
    rest_markers = joints[model.bones] + unrotate(changes[model.bones], model.offsets)
    return MarkerModel(joints, model.bones, rest_markers), Pose(pose.root, pose.root_rotation @ changes[0], angles)
