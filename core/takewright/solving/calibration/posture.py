"""A network corrects what the markers leave open: a constant turn of each bone.

A marker worn off its place looks like a bone turned under it. Only the whole take's postures tell the two apart.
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


def corrected(prior: BodyPrior, fitted: Adjusted, guess: Pose) -> tuple[MarkerModel, Pose]:
    """The fitted body and poses as the network would have them. The markers stay where they are in the world."""
    if (prior.vertices < 0).any():  # joint centres were given, and leave nothing to correct
        return fitted.model, fitted.pose
    turns = Network("posture")(features=posture_features(prior, fitted, guess)[None])[0][0]
    if len(fitted.model.joints) > BONES:  # markers on the fingers show how the hands lie
        turns[rig.bones("ForeArm", "Hand")] = 0
    return turned(fitted.model, fitted.pose, CALIBRATION.turn_share * turns)


def marked_bones(model: MarkerModel) -> Array:
    """(J,): those that move a marker."""
    return np.any(rig.CARRIES[: len(model.joints), model.bones], axis=1)


def posture_features(prior: BodyPrior, fitted: Adjusted, guess: Pose) -> Array:
    """(22, FEATURES, 3): how each bone is held, and how it and its markers differ from the prior's.

    The scales here are part of the trained network.
    """
    model, angles = fitted.model, fitted.pose.angles[:, :BONES]
    rotations, _ = fitted.pose.world(model.joints)
    owns = (np.arange(BONES)[:, None] == model.bones).astype(np.float32)
    counts = owns.sum(1, keepdims=True)
    means = owns / np.maximum(counts, 1)
    moves = model.joints - prior.model.joints
    strays = model.rest_markers - prior.model.rest_markers - moves[model.bones]
    levers = model.rest_markers - model.joints[model.bones]
    spokes = levers - owns.T @ (means @ levers)
    about_joint, about_middle = (
        unrotate(_AXES, owns @ np.cross(arms, strays)) / (owns @ (arms**2).sum(1, keepdims=True) + _LEVER**2)
        for arms in (levers, spokes)
    )
    spreads = np.sqrt(np.abs(unrotate(_AXES, means @ spokes**2)))
    middle, deviation = np.median(angles, axis=0), angles.std(0)
    skew = (angles.mean(0) - middle) / (deviation + 0.05)
    from_guess = (guess.angles[:, :BONES] - angles).mean(0)
    stretches = (moves - moves[rig.PARENTS[: len(moves)].clip(0)])[:BONES]
    is_marked, ones = marked_bones(model)[:BONES, None], np.ones((BONES, 1))
    misses = means @ np.log(fitted.residual_rms / 0.003)[:, None]
    axial = [3 * middle, 2 * np.tanh(6 * middle), 2 * skew, 12 * from_guess, 15 * about_joint, 15 * about_middle]
    polar = [2 * rotations[:, :BONES, 2].mean(0), 80 * stretches, 80 * means @ strays, 6 * means @ levers]
    polar.append(30 * (moves[:BONES] - moves[0]))
    even = [6 * deviation, 20 * spreads, np.c_[np.log1p(counts), misses, ones * fitted.skin_share], ones.repeat(3, 1)]
    features = np.stack([*axial, *(_HANDEDNESS * unrotate(_AXES, np.array(polar))), *even], axis=1)
    return (features.clip(-5, 5) * is_marked[..., None]).astype(np.float32)


def turned(model: MarkerModel, pose: Pose, turns: Array) -> tuple[MarkerModel, Pose]:
    """The same markers and joints in the same poses, with the bones turned under them. Bare bones keep their angles.

    `turns` (22, 3) are rotation vectors on the bones' `rig.AXES`. Only what no marker can see of them is used.
    """
    changes = np.tile(np.eye(3, dtype=np.float32), (len(model.joints), 1, 1))
    changes[:BONES] = from_rotvec(rotate(_AXES, turns * _OPEN_AXES))
    local, angles, joints = pose.local_rotations(), pose.angles.copy(), model.joints.copy()
    for bone, parent, is_marked in zip(range(1, len(joints)), rig.PARENTS[1:], marked_bones(model)[1:], strict=False):
        offset = model.joints[bone] - model.joints[parent]
        joints[bone] = joints[parent] + (offset @ changes[parent] if is_marked else offset)
        if is_marked:
            own = angles_of(bone, changes[parent].T @ local[:, bone] @ changes[bone])
            angles[:, bone] = np.clip(own, rig.LOWER[bone], rig.UPPER[bone])
    rest_markers = joints[model.bones] + unrotate(changes[model.bones], model.rest_markers - model.joints[model.bones])
    return MarkerModel(joints, model.bones, rest_markers), Pose(pose.root, pose.root_rotation @ changes[0], angles)
