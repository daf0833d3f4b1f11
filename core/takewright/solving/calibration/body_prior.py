"""What an actor is likely to be before the motion is looked at: a template body, with markers at their places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.solving.calibration.landmarks import landmark_equations
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

_LONG_BONES = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")


@dataclass(frozen=True)
class BodyPrior:
    """A Gaussian over the rest positions of the joints and then the markers, flattened."""

    model: MarkerModel  # its mean
    precision: Array  # (3 (J + M), 3 (J + M))
    keeps_bone: Array  # (M,) the markers that may not move to another
    vertices: Array  # (M,) the skin under each marker, or -1

    @classmethod
    def for_markers(cls, markers: Sequence[Marker], size: float) -> "BodyPrior":
        """For a body that is about `size` times the template."""
        body = surface()
        places = np.array([marker.place for marker in markers])
        vertices, centres = body.nearest(places), body.joint_at(places)
        is_centre, at_head = centres >= 0, centres == rig.INDEX["Head"]
        bones = np.select([at_head, is_centre], [centres, rig.PARENTS[centres].clip(0)], carrying_bones(vertices))
        count = len(rig.NAMES) if max(bones.max(), centres.max()) >= rig.BODY_BONES else rig.BODY_BONES
        normals, joints = body.normals[vertices], body.joints[:count].copy()
        joints[rig.bones("UpLeg", "Leg", "Foot", "ToeBase"), 0] -= CALIBRATION.hip_inset * np.tile([1, -1], 4)
        skin = body.skin[vertices].copy()
        skin[:, 0] -= CALIBRATION.hip_inset * (rig.CARRIES[rig.bones("UpLeg")].any(0) * rig.SIDE)[bones]
        stand_off = np.where(bones >= rig.BODY_BONES, CALIBRATION.finger_stand_off, CALIBRATION.stand_off)
        rest_markers = np.where(
            is_centre[:, None], size * joints[centres.clip(0)], size * skin + stand_off[:, None] * normals
        )
        model = MarkerModel((size * joints).astype(np.float32), bones, rest_markers.astype(np.float32))

        modes = size * np.concatenate([body.joint_modes[:, :count], body.skin_modes[:, vertices]], axis=1)
        scaling = CALIBRATION.size * np.r_[model.joints, model.rest_markers]
        factors = np.concatenate([scaling[None], modes, size * _proportions(model, centres)])
        factors[:, count + np.flatnonzero(is_centre)] = factors[:, centres[is_centre]]
        factors = factors.reshape(len(factors), -1).astype(float)
        covariance = factors.T @ factors + CALIBRATION.independent**2 * np.eye(factors.shape[1])
        for index, (marker, normal, centre) in enumerate(zip(markers, normals, centres, strict=True)):
            block = slice(3 * (count + index), 3 * (count + index + 1))
            covariance[block, block] += _placement(marker, normal, centre)
        rows, sides = landmark_equations(markers, model)
        precision, mean = np.linalg.inv(covariance) + rows.T @ rows, model.rest_positions
        if len(rows):
            mean += np.linalg.solve(precision, (sides - rows @ mean) @ rows)
        return cls(model.at_rest(mean), precision, is_centre, np.where(is_centre, -1, vertices))


def _placement(marker: Marker, normal: Array, centre: int) -> Array:
    """(3, 3): the covariance of where a marker is put, or of a computed point about the joint `centre`."""
    if centre >= 0:
        in_limb = rig.SIDE[centre] and centre not in rig.bones("Shoulder")
        return (CALIBRATION.centre_error if in_limb else CALIBRATION.trunk_centre_error) ** 2 * np.eye(3)
    along, on_wand = CALIBRATION.along_skin * marker.tolerance, marker.tolerance > CALIBRATION.wand_tolerance
    outwards = along * (CALIBRATION.off_skin_on_wand if on_wand else CALIBRATION.off_skin)
    return along**2 * np.eye(3) + (outwards**2 - along**2) * np.outer(normal, normal)


def carrying_bones(vertices: Array) -> Array:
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
    bones = np.select([on_pelvis, on_ribs], [rig.INDEX["Hips"], rig.INDEX["Spine2"]], bones)
    for limb in rig.bones("Arm", "UpLeg", "Spine"):
        on_limb = rig.CARRIES[limb, bones]
        reach = (skin[on_limb] - body.joints[limb]) @ rig.ALONG[limb]
        if (bones[on_limb] == limb).all() and (reach < CALIBRATION.girdle_reach).all():
            bones[on_limb] = rig.PARENTS[limb]  # markers at the root of a bare limb or trunk
    return bones


def _proportions(model: MarkerModel, centres: Array) -> Array:
    """(factors, J + M, 3): a standard deviation of each joint's position, alike on both sides or, less, unlike."""
    count, factors = len(model.joints), []
    carried = np.r_[np.arange(count), model.bones]
    for bone in np.flatnonzero(rig.SIDE[:count] >= 0)[1:]:
        reach: Array | float = CALIBRATION.short_bone
        pivot = CALIBRATION.deep_pivot if bone in rig.bones("UpLeg", "Head") else CALIBRATION.pivot
        if bone >= rig.BODY_BONES:
            reach, pivot = CALIBRATION.finger_bone, CALIBRATION.finger_pivot
        elif (parent := rig.PARENTS[bone]) in _LONG_BONES:
            reach = CALIBRATION.long_bone[0] + CALIBRATION.long_bone[1] * np.abs(rig.ALONG[parent])
        if bone in centres or rig.OPPOSITE[bone] in centres:
            reach, pivot = CALIBRATION.measured_joint * reach, CALIBRATION.measured_joint * pivot
        # A joint may move with all that hangs from it, or by itself under the skin.
        for spread, moved in (
            (reach, rig.CARRIES[:, carried]),
            (pivot, np.eye(len(rig.NAMES), len(carried)) * (np.arange(len(carried)) < count)),
        ):
            for shift in np.eye(3) * spread:
                own, other = np.outer(moved[bone], shift), np.outer(moved[rig.OPPOSITE[bone]], shift * rig.MIRROR)
                factors += (
                    [own + other, CALIBRATION.asymmetry * (own - other)]
                    if rig.SIDE[bone]
                    else [own * [CALIBRATION.off_midline, 1, 1]]
                )
    return np.array(factors)
