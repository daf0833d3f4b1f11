"""Keeps the zero that a calibration has found, while the markers' offsets are fitted again.

The motion hardly shows how the markers are turned on the pelvis, the trunk, the head or a hand. So a fit that is free
to will turn them by ten degrees for a tenth of a millimetre.
"""

import numpy as np

from takewright.arrays import Array, rotate, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec, nearest_rotation
from takewright.solving.marker_model import MarkerModel

_LEAST_LEVER = 0.03  # metres: markers that are nearer to an axis say little of a turn about it
_CLUSTERS = rig.bones("Hips", "Spine2", "Head", "ForeArm", "Foot")

# The turns, on a bone's `rig.AXES`, that no marker can see. A hinge settles the bones on either side of it.
_IS_OPEN = np.zeros((len(rig.NAMES), 3), bool)
_IS_OPEN[rig.bones("Spine", "Spine1", "Spine2", "Neck", "Head", "Shoulder", "Hand", "Foot")] = True
_IS_OPEN[rig.bones("Hips")] = False, True, False  # any other turn would leave the legs uneven at rest
_IS_OPEN[rig.bones("ForeArm")] = True, False, False


def restore_zero(model: MarkerModel, pose: Pose, wanted: Pose) -> MarkerModel:
    """The model with its bones turned under their markers, so that on average its `pose` becomes the `wanted` one.

    The markers and joints stay where they are in the world, so the fit is as good as it was.
    """
    count = len(model.joints)
    differences = pose.world(model.joints)[0].swapaxes(2, 3) @ wanted.world(model.joints)[0]
    turns = unrotate(rig.AXES[:count], to_rotvec(nearest_rotation(differences.mean(0))))
    turns *= _IS_OPEN[:count] & model.is_marked[:, None]
    if model.has_fingers:  # their hinges settle the hands
        turns[rig.bones("Hand")] = 0
    changes = from_rotvec(rotate(rig.AXES[:count], turns))
    changes[rig.bones("ToeBase")] = changes[rig.bones("Foot")]

    joints = model.joints.copy()
    for bone, parent in enumerate(rig.PARENTS[1:count], 1):
        joints[bone] = joints[parent] + (model.joints[bone] - model.joints[parent]) @ changes[parent]
    rest_markers = joints[model.bones] + unrotate(changes[model.bones], model.offsets)
    return MarkerModel(joints, model.bones, rest_markers.astype(np.float32))


def measure_cluster_turns(model: MarkerModel) -> Array:
    """(E, 3 (J + M)): the radians by which a change of the `rest_positions` turns each bone's markers together."""
    rows = []
    for bone in _CLUSTERS:
        is_on_bone = model.bones == bone
        middle = is_on_bone @ model.rest_markers / max(is_on_bone.sum(), 1)
        levers = is_on_bone[:, None] * (model.rest_markers - middle)
        moves = np.cross(np.eye(3)[:, None], levers).reshape(3, -1)  # by a turn about each axis
        rows.append(np.linalg.solve(moves @ moves.T + _LEAST_LEVER**2 * np.eye(3), moves))
    return np.pad(np.concatenate(rows), ((0, 0), (model.joints.size, 0)))
