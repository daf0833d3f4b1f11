"""Puts the rig through the fifteen joints, with the solver that markers go through."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.body.surface import surface
from takewright.egocentric.joints import COUNT, HIPS, NAMES, SHOULDERS, TORSO, pair, torso_frame
from takewright.egocentric.prior.features import HEAD_AXES, RATE, Observations
from takewright.egocentric.settings import SKELETON
from takewright.feet.contacts import find_contacts
from takewright.maths.rotations import frame_from, nearest_rotation, shortest_arc
from takewright.motion import Motion
from takewright.runtime.progress import Progress
from takewright.solving.actor import Actor
from takewright.solving.marker_model import MarkerModel
from takewright.solving.pose_prior import PosePrior
from takewright.solving.trajectory import step_trajectory
from takewright.solving.twist_swing import twist_swing_ik

# The bone of the rig that starts at each joint.
_BONES = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand"}
_BONES |= {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase"}
RIG_JOINTS = np.full(COUNT, rig.INDEX["Neck"])
for _part, _bone in _BONES.items():
    RIG_JOINTS[pair(_part)] = rig.bones(_bone)

_SIGMAS = np.array([SKELETON.neck_sigma, *SKELETON.arm_sigmas * 2, *SKELETON.leg_sigmas * 2], np.float32)


def fit_rig(joints: Array, heights: Array, observations: Observations, progress: Progress) -> tuple[MarkerModel, Pose]:
    """From joints at `RATE`, the heights (4,) of flat feet, and the camera that the head follows."""
    model = _body(joints, heights)
    centre = joints[:, 0].mean(0)
    points = (joints - centre).astype(np.float32)
    pose = _first_pose(points, model.joints)
    prior = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    prior = replace(prior, precision=SKELETON.prior_weight * prior.precision)
    for index, loss_scale in enumerate(SKELETON.loss_scales):
        progress("Solving", index / len(SKELETON.loss_scales))
        pose = step_trajectory(model, pose, points, _SIGMAS**-2, prior, RATE, loss_scale)
    pose.angles[:, rig.bones("Hand", "ToeBase")] = 0  # no joint shows them
    _turn_head(pose, model.joints, observations)
    return model, Pose(pose.root + centre, pose.root_rotation, pose.angles)


def as_motion(model: MarkerModel, pose: Pose, rate: float) -> Motion:
    """With its contacts."""
    actor = Actor("", NAMES, model, _SIGMAS)
    motion = Motion(actor.skeleton(), pose.root, actor.rotations(pose), rate)
    return replace(motion, contacts=find_contacts(motion))


def _body(joints: Array, heights: Array) -> MarkerModel:
    """The template with the wearer's proportions, and the fifteen joints on it as markers."""

    def span(one: str, other: str) -> float:
        return float(np.median(length(joints[:, pair(one)] - joints[:, pair(other)])))

    template, sides = surface().joints[: rig.BODY_BONES], np.array([1, -1])[:, None]
    shoulders, hips = joints[:, SHOULDERS], joints[:, HIPS]
    ankle, toe = heights[:2]
    hip_height = ankle + span("ankle", "knee") + span("knee", "hip")
    trunk = np.quantile(length(shoulders.mean(1) - hips.mean(1)), SKELETON.trunk_quantile)
    arm, leg = template[rig.bones("LeftArm", "LeftUpLeg")]
    rest = (template - leg * [0, 1, 1]) * trunk / (arm - leg)[2] + np.array([0, 0, hip_height])
    reach = np.median(length(shoulders[:, 0] - shoulders[:, 1])) / 2
    for bone, limb in (("Arm", 0), ("ForeArm", span("shoulder", "elbow")), ("Hand", span("elbow", "wrist"))):
        reach += limb
        rest[rig.bones(bone), :1] = sides * reach
    rest[rig.bones("UpLeg", "Leg", "Foot", "ToeBase"), :1] = (
        np.tile(sides, (4, 1)) * np.median(length(hips[:, 0] - hips[:, 1])) / 2
    )
    rest[rig.bones("Leg"), 2], rest[rig.bones("Foot"), 2] = ankle + span("ankle", "knee"), ankle
    rest[rig.bones("ToeBase"), 1:] = -np.sqrt(max(span("ankle", "toe") ** 2 - (ankle - toe) ** 2, 1e-4)), toe
    markers = rest[RIG_JOINTS]
    neck = np.median(unrotate(torso_frame(joints), joints[:, 0] - shoulders.mean(1)), axis=0)
    markers[0] = markers[SHOULDERS].mean(0) + neck * [0, 1, 1]
    return MarkerModel(rest.astype(np.float32), rig.PARENTS[RIG_JOINTS], markers.astype(np.float32))


def _first_pose(points: Array, rest: Array) -> Pose:
    """A straight back, and limbs that bend in the plane of their three joints."""
    torso, hips = torso_frame(points), points[:, HIPS]
    pelvis = frame_from(torso[..., 2], hips[:, 0] - hips[:, 1])[..., [1, 2, 0]]
    rotations = np.repeat(torso[:, None], rig.BODY_BONES, 1)
    rotations[:, 0] = pelvis
    positions = hips.mean(1)[:, None] + (rest - rest[RIG_JOINTS[HIPS]].mean(0)) @ torso.swapaxes(1, 2)
    positions[:, RIG_JOINTS[1:]] = points[:, 1:]
    for lower in rig.bones("ForeArm", "Leg"):
        upper, end, axis = rig.PARENTS[lower], rig.CHILD[lower], rig.AXES[lower, :, 1]
        first, second = unit(positions[:, lower] - positions[:, upper]), unit(positions[:, end] - positions[:, lower])
        if rig.NAMES[lower].endswith("Leg"):
            likely = np.cross(unit(positions[:, rig.CHILD[end]] - positions[:, end]), second)
        else:
            likely = rotate(torso @ shortest_arc(rig.ALONG[upper], unrotate(torso, first)), axis)
        hinge = gaussian_filter1d(np.cross(first, second) + SKELETON.hinge_prior * likely, 2, axis=0)
        for bone, direction in ((upper, first), (lower, second)):
            rotations[:, bone] = frame_from(direction, hinge) @ frame_from(rig.ALONG[bone], axis).T
        rotations[:, rig.CARRIES[end, : rig.BODY_BONES]] = rotations[:, lower, None]
    return twist_swing_ik(positions, (rotations @ rig.AXES[: rig.BODY_BONES, :, :2]).swapaxes(2, 3), rest)


def _turn_head(pose: Pose, rest: Array, observations: Observations) -> None:
    """The head follows the camera, and the neck takes half of the rotation."""
    chest = pose.world(rest)[0][:, rig.INDEX["Spine2"]]
    turned = chest.swapaxes(1, 2) @ gaussian_filter1d(observations.rotations, 1, axis=0, mode="nearest")
    # A camera that sees the torso may be mounted in any way, so on average the head faces as the chest does.
    turned = nearest_rotation(turned @ (nearest_rotation(turned.mean(0)).T if observations.has(TORSO) else HEAD_AXES))
    neck, skull = rig.bones("Neck", "Head")
    pose.angles[:, neck] = np.clip(angles_of(neck, turned) / 2, rig.LOWER[neck], rig.UPPER[neck])
    left_over = rotation_of(neck, pose.angles[:, neck]).swapaxes(1, 2) @ turned
    pose.angles[:, skull] = np.clip(angles_of(skull, left_over), rig.LOWER[skull], rig.UPPER[skull])
