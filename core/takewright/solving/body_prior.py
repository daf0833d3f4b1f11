"""What an actor is likely to be before the motion is looked at: a template body, with markers at their places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.solving.marker_model import MarkerModel

_STAND_OFF, _FINGER_STAND_OFF = 0.016, 0.006
_HIP_INSET = 0.015  # the template's hip joints lie wider than a skeleton's
_LONG_BONES = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")


@dataclass(frozen=True)
class BodyPrior:
    """A Gaussian over the rest positions of the joints and then the markers, flattened."""

    model: MarkerModel  # its mean
    precision: Array

    @classmethod
    def for_markers(cls, markers: Sequence[Marker], size: float) -> "BodyPrior":
        body = surface()
        vertices = body.nearest(np.array([marker.place for marker in markers]))
        bones = _carrying_bones(vertices)
        count = len(rig.NAMES) if bones.max() >= rig.BODY_BONES else rig.BODY_BONES
        normals, joints = body.normals[vertices], body.joints[:count].copy()
        joints[rig.bones("UpLeg", "Leg", "Foot", "ToeBase"), 0] -= np.tile([_HIP_INSET, -_HIP_INSET], 4)
        skin = body.skin[vertices].copy()
        skin[:, 0] -= _HIP_INSET * (rig.CARRIES[rig.bones("UpLeg")].any(0) * rig.SIDE)[bones]
        on_finger = bones >= rig.BODY_BONES
        rest_markers = size * skin + np.where(on_finger, _FINGER_STAND_OFF, _STAND_OFF)[:, None] * normals
        model = MarkerModel((size * joints).astype(np.float32), bones, rest_markers.astype(np.float32))

        modes = size * np.concatenate([body.joint_modes[:, :count], body.skin_modes[:, vertices]], axis=1)
        ways = np.concatenate([0.15 * np.r_[model.joints, model.rest_markers][None], modes, size * _proportions(model)])
        ways = ways.reshape(len(ways), -1).astype(float)
        covariance = ways.T @ ways + 0.0015**2 * np.eye(ways.shape[1])
        for index, (marker, normal) in enumerate(zip(markers, normals, strict=True)):
            along = 0.7 * marker.tolerance
            outwards = along * (0.8 if marker.tolerance > 0.03 else 0.5)  # mid-limb markers may be on wands
            block = slice(3 * (count + index), 3 * (count + index + 1))
            covariance[block, block] += along**2 * np.eye(3) + (outwards**2 - along**2) * np.outer(normal, normal)
        return cls(model, np.linalg.inv(covariance))


def _carrying_bones(vertices: Array) -> Array:
    """The bone under each vertex, except that a marker on a joint belongs to the bone above it."""
    body = surface()
    bones, skin = body.bones[vertices, 0], body.skin[vertices]
    past_joint = ((skin - body.joints[bones]) * rig.ALONG[bones]).sum(1)
    margin = np.full(len(rig.NAMES), -np.inf)
    for name, metres in {"Arm": 0.035, "ForeArm": 0.04, "Hand": 0.025, "Leg": 0.04, "ToeBase": 0.025}.items():
        margin[rig.bones(name)] = metres
    margin[rig.BODY_BONES :] = 0.004
    margin[rig.bones("HandThumb1")] = 0.012
    on_ankle = np.isin(bones, rig.bones("Foot")) & (skin[:, 2] > 0.06) & (np.abs(past_joint) < 0.035)
    bones = np.where((past_joint < margin[bones]) | on_ankle, rig.PARENTS[bones], bones)
    on_pelvis = np.isin(bones, rig.bones("Spine", "UpLeg")) & (np.abs(skin[:, 2] - 1.0) < 0.08)
    on_ribs = np.isin(bones, rig.bones("Neck", "Spine1")) & (np.abs(skin[:, 2] - 1.38) < 0.16)
    return np.select([on_pelvis, on_ribs], [rig.INDEX["Hips"], rig.INDEX["Spine2"]], bones)


def _proportions(model: MarkerModel) -> Array:
    """(ways, J + M, 3): one standard deviation of each joint's place, alike on both sides or, far less, unlike."""
    count, ways = len(model.joints), []
    carried = np.r_[np.arange(count), model.bones]
    for bone in np.flatnonzero(rig.SIDE[:count] >= 0)[1:]:
        parent, is_finger = rig.PARENTS[bone], bone >= rig.BODY_BONES
        along = np.abs(rig.ALONG[parent])
        reach = 0.003 if is_finger else 0.004 + 0.01 * along if parent in _LONG_BONES else 0.005
        pivot = 0.002 if is_finger else 0.009 if bone in rig.bones("UpLeg", "Head") else 0.004
        # A joint may move with all that hangs from it, or by itself under the skin.
        for spread, moved in (
            (reach, rig.CARRIES[:, carried]),
            (pivot, np.eye(len(rig.NAMES), len(carried)) * (np.arange(len(carried)) < count)),
        ):
            for shift in np.eye(3) * spread:
                own, other = np.outer(moved[bone], shift), np.outer(moved[rig.OPPOSITE[bone]], shift * rig.MIRROR)
                ways += [own + other, 0.4 * (own - other)] if rig.SIDE[bone] else [own * [0.2, 1, 1]]
    return np.array(ways)
