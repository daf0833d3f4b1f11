"""What an actor is likely to be before the motion is looked at: the template body, wearing the layout's markers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import stand_offs, surface
from takewright.solving.calibration.landmarks import landmark_equations
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION

_LONG_BONES = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")
# Metres past its joint up to which a marker belongs to the bone above.
_JOINT_MARGINS = {"Arm": 0.035, "ForeArm": 0.04, "Hand": 0.025, "Leg": 0.04, "ToeBase": 0.025, "HandThumb1": 0.012}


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
        positions = np.array([marker.place for marker in markers])
        vertices = surface().nearest(positions)
        centres = surface().joint_at(positions)  # the joint that each computed point stands for, or -1
        model = _dress_template(vertices, centres, size)
        covariance = _build_covariance(model, markers, vertices, centres, size)
        rows, sides = landmark_equations(markers, len(model.joints))
        # The landmarks change the body's shape. Its size is left out meanwhile, or shrinking would meet them best.
        mean = model.rest_positions
        gains = covariance @ rows.T
        mean += gains @ np.linalg.solve(rows @ gains + np.eye(len(rows)), sides - rows @ mean)
        covariance += CALIBRATION.size**2 * np.outer(mean.astype(float), mean)
        precision = np.linalg.inv(covariance) + rows.T @ rows
        is_centre = centres >= 0
        return cls(model.at_rest(mean), precision, is_centre, np.where(is_centre, -1, vertices))

    def without_places(self, is_misplaced: Array) -> "BodyPrior":
        """Knowing next to nothing of where these markers (M,) are worn."""
        rows = self.precision[np.r_[np.zeros(len(self.model.joints), bool), is_misplaced].repeat(3)]
        own = rows[:, self.model.joints.size :][:, is_misplaced.repeat(3)]
        # By Woodbury's identity, this adds a square metre to their variances.
        precision = self.precision - rows.T @ np.linalg.solve(own + np.eye(len(own)), rows)
        return replace(self, precision=precision, vertices=np.where(is_misplaced, -1, self.vertices))


def _find_carriers(vertices: Array) -> Array:
    """The bone under each vertex, except that a marker on a joint belongs to the bone above it."""
    body = surface()
    skin = body.skin[vertices]
    height = skin[:, 2]
    bones = body.bones[vertices, 0]

    margins = np.full(len(rig.NAMES), -np.inf)
    margins[rig.BODY_BONES :] = 0.004
    for name, metres in _JOINT_MARGINS.items():
        margins[rig.bones(name)] = metres
    past_joint = ((skin - body.joints[bones]) * rig.ALONG[bones]).sum(1)
    on_ankle = np.isin(bones, rig.bones("Foot")) & (height > 0.06) & (np.abs(past_joint) < 0.035)
    bones = np.where((past_joint < margins[bones]) | on_ankle, rig.PARENTS[bones], bones)

    on_pelvis = np.isin(bones, rig.bones("Spine", "UpLeg")) & (np.abs(height - 1.0) < 0.08)
    on_ribs = np.isin(bones, rig.bones("Neck", "Spine1")) & (np.abs(height - 1.38) < 0.16)
    bones = np.select([on_pelvis, on_ribs], [rig.INDEX["Hips"], rig.INDEX["Spine2"]], bones)

    # A limb or trunk whose markers are all at its root is bare.
    for limb in rig.bones("Arm", "UpLeg", "Spine"):
        on_limb = rig.CARRIES[limb, bones]
        reach = (skin[on_limb] - body.joints[limb]) @ rig.ALONG[limb]
        if (bones[on_limb] == limb).all() and (reach < CALIBRATION.near_joint).all():
            bones[on_limb] = rig.PARENTS[limb]
    return bones


def _dress_template(vertices: Array, centres: Array, size: float) -> MarkerModel:
    """The template at this size, with a marker over each of the `vertices`, or at each of the joint `centres`."""
    body = surface()
    is_centre = centres >= 0
    bones = np.select(
        [centres == rig.INDEX["Head"], is_centre], [centres, rig.PARENTS[centres].clip(0)], _find_carriers(vertices)
    )
    has_fingers = max(bones.max(), centres.max()) >= rig.BODY_BONES
    joints = body.joints[: len(rig.NAMES) if has_fingers else rig.BODY_BONES].copy()
    skin = body.skin[vertices]
    leg_insets = CALIBRATION.hip_inset * rig.LEG_SIDE
    joints[:, 0] -= leg_insets[: len(joints)]
    skin[:, 0] -= leg_insets[bones]
    on_skin = size * skin + stand_offs(bones)[:, None] * body.normals[vertices]
    rest_markers = np.where(is_centre[:, None], size * joints[centres.clip(0)], on_skin)
    return MarkerModel((size * joints).astype(np.float32), bones, rest_markers.astype(np.float32))


def _build_covariance(
    model: MarkerModel, markers: Sequence[Marker], vertices: Array, centres: Array, size: float
) -> Array:
    """Of the model's `rest_positions`, at one size: builds and proportions differ, and markers are put on by hand."""
    body = surface()
    bone_count = len(model.joints)
    builds = size * np.concatenate([body.joint_modes[:, :bone_count], body.skin_modes[:, vertices]], axis=1)
    factors = np.concatenate([builds, size * _vary_proportions(model, centres)])
    computed = np.flatnonzero(centres >= 0)
    factors[:, bone_count + computed] = factors[:, centres[computed]]  # each goes where its joint goes
    factors = factors.reshape(len(factors), -1).astype(float)
    covariance = factors.T @ factors + CALIBRATION.least_deviation**2 * np.eye(factors.shape[1])
    for index, marker in enumerate(markers):
        block = slice(3 * (bone_count + index), 3 * (bone_count + index + 1))
        covariance[block, block] += _vary_placement(marker, body.normals[vertices[index]], centres[index])
    return covariance


def _vary_placement(marker: Marker, normal: Array, centre: int) -> Array:
    """(3, 3): the covariance of where a marker is put, or of a computed point about the joint `centre`."""
    if centre >= 0:
        is_in_limb = rig.SIDE[centre] and centre not in rig.bones("Shoulder")
        error = CALIBRATION.centre_error if is_in_limb else CALIBRATION.trunk_centre_error
        return error**2 * np.eye(3)
    along = CALIBRATION.along_skin * marker.tolerance
    may_be_on_wand = marker.tolerance > CALIBRATION.wand_tolerance
    outwards = along if may_be_on_wand else along * CALIBRATION.off_skin
    return along**2 * np.eye(3) + (outwards**2 - along**2) * np.outer(normal, normal)


def _vary_proportions(model: MarkerModel, centres: Array) -> Array:
    """(factors, J + M, 3): a standard deviation of each joint's position, alike on both sides or, less, unlike."""
    bone_count = len(model.joints)
    # A joint may move with all that hangs from it, or by itself under the skin. Both are (bones, J + M).
    with_limb = rig.CARRIES[:, np.r_[np.arange(bone_count), model.bones]]
    alone = np.eye(bone_count, with_limb.shape[1])
    factors = []
    for bone in np.flatnonzero(rig.SIDE[:bone_count] >= 0)[1:]:
        parent, opposite = rig.PARENTS[bone], rig.OPPOSITE[bone]
        limb_spread: Array | float = CALIBRATION.bone
        if parent in _LONG_BONES:
            limb_spread = CALIBRATION.bone + CALIBRATION.along_long_bone * np.abs(rig.ALONG[parent])
        pivot_spread = CALIBRATION.deep_pivot if bone in rig.bones("UpLeg", "Head") else CALIBRATION.pivot
        slack = CALIBRATION.measured_joint if bone in centres or opposite in centres else 1
        for spread, moved in ((limb_spread, with_limb), (pivot_spread, alone)):
            for shift in np.eye(3) * (slack * spread):
                own = np.outer(moved[bone], shift)
                if rig.SIDE[bone]:
                    mirrored = np.outer(moved[opposite], shift * rig.MIRROR)
                    factors += [own + mirrored, CALIBRATION.asymmetry * (own - mirrored)]
                else:
                    factors.append(own * [CALIBRATION.asymmetry, 1, 1])
    return np.array(factors)
