"""What an actor is likely to be before the motion is looked at: the template body, wearing the layout's markers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.nomenclature.reading import read_names
from takewright.body.surface import surface
from takewright.solving.marker_model import MarkerModel
from takewright.solving.settings import CALIBRATION, SOLVE

_LONG_BONES = rig.bones("Arm", "ForeArm", "UpLeg", "Leg")
# Metres past its joint up to which a marker belongs to the bone above.
_JOINT_MARGINS = {"Arm": 0.035, "ForeArm": 0.04, "Hand": 0.025, "Leg": 0.04, "ToeBase": 0.025, "HandThumb1": 0.012}
# Joints that lie between two landmarks. The wrist does not: its markers are up the arm, and often on a bar.
_BETWEEN = {"knee": "Leg", "ankle": "Foot", "elbow": "ForeArm"}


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
        rows, sides = _measure_landmarks(markers, model)
        precision = np.linalg.inv(covariance) + rows.T @ rows
        mean = model.rest_positions
        if len(rows):
            mean += np.linalg.solve(precision, (sides - rows @ mean) @ rows)
        is_centre = centres >= 0
        return cls(model.at_rest(mean), precision, is_centre, np.where(is_centre, -1, vertices))


def carrying_bones(vertices: Array) -> Array:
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
        [centres == rig.INDEX["Head"], is_centre], [centres, rig.PARENTS[centres].clip(0)], carrying_bones(vertices)
    )
    has_fingers = max(bones.max(), centres.max()) >= rig.BODY_BONES
    joints = body.joints[: len(rig.NAMES) if has_fingers else rig.BODY_BONES].copy()
    skin = body.skin[vertices]
    leg_insets = CALIBRATION.hip_inset * rig.LEG_SIDE
    joints[:, 0] -= leg_insets[: len(joints)]
    skin[:, 0] -= leg_insets[bones]
    stand_off = np.where(bones >= rig.BODY_BONES, CALIBRATION.finger_stand_off, CALIBRATION.stand_off)
    on_skin = size * skin + stand_off[:, None] * body.normals[vertices]
    rest_markers = np.where(is_centre[:, None], size * joints[centres.clip(0)], on_skin)
    return MarkerModel((size * joints).astype(np.float32), bones, rest_markers.astype(np.float32))


def _build_covariance(
    model: MarkerModel, markers: Sequence[Marker], vertices: Array, centres: Array, size: float
) -> Array:
    """Of the model's `rest_positions`: bodies differ in size, build and proportions, and markers are put on by hand."""
    body = surface()
    bone_count = len(model.joints)
    scaling = CALIBRATION.size * np.r_[model.joints, model.rest_markers]
    builds = size * np.concatenate([body.joint_modes[:, :bone_count], body.skin_modes[:, vertices]], axis=1)
    factors = np.concatenate([scaling[None], builds, size * _vary_proportions(model, centres)])
    computed = np.flatnonzero(centres >= 0)
    factors[:, bone_count + computed] = factors[:, centres[computed]]  # each goes where its joint goes
    factors = factors.reshape(len(factors), -1).astype(float)
    # No coordinate is known more exactly than a marker is measured.
    covariance = factors.T @ factors + SOLVE.marker_noise**2 * np.eye(factors.shape[1])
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


def _measure_landmarks(markers: Sequence[Marker], model: MarkerModel) -> tuple[Array, Array]:
    """What markers on named bony landmarks say of the joints.

    Returns:
        Whitened linear equations (E, 3 (J + M)) in the model's `rest_positions`, and their right sides (E,).
    """
    # Each is the matrix (3, 3 (J + M)) that picks one point out of the rest positions.
    count = len(model.joints) + len(markers)
    points = np.eye(3 * count).reshape(count, 3, -1)
    landmarks = {key: points[len(model.joints) + index] for key, index in _find_landmarks(markers).items()}
    rows, sides = [], []
    for name, bone in _BETWEEN.items():
        for joint in rig.bones(bone):
            outer = landmarks.get((name, rig.SIDE[joint]))
            inner = landmarks.get((f"inner_{name}", rig.SIDE[joint]))
            if outer is not None and inner is not None:
                rows += list(points[joint] - (outer + inner) / 2)
                sides += [0.0, 0.0, 0.0]
    # How far each hip is from the middle of the pelvis, by the regression of Harrington et al. (2007).
    left, right = landmarks.get(("asis", 1)), landmarks.get(("asis", -1))
    if left is not None and right is not None:
        for hip in rig.bones("UpLeg"):
            beyond = points[hip] - (left + right) / 2 - 0.33 * rig.SIDE[hip] * (left - right)
            rows.append(beyond[0])
            sides.append(0.0073 * rig.SIDE[hip])
    error = CALIBRATION.landmark_error
    return np.reshape(rows, (-1, 3 * count)) / error, np.array(sides) / error


def _find_landmarks(markers: Sequence[Marker]) -> dict[tuple[str, int], int]:
    """By landmark and side, the index of the marker that is named after it and worn there, if only one is."""
    found = defaultdict(list)
    meanings = read_names([marker.name for marker in markers])
    for index, (marker, meaning) in enumerate(zip(markers, meanings, strict=True)):
        is_there = meaning.landmark and np.linalg.norm(meaning.place - marker.place) < CALIBRATION.near_joint
        if is_there and not marker.joint:
            found[meaning.landmark, meaning.side].append(index)
    return {key: indices[0] for key, indices in found.items() if len(indices) == 1}
