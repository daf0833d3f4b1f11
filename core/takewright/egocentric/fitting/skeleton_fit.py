"""Puts the rig through the fifteen joints, with the solver that markers go through."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.body import rig
from takewright.body.kinematics import Pose, angles_of, rotation_of
from takewright.body.surface import surface
from takewright.egocentric.joints import BONES, FEET, HIPS, NAMES, SHOULDERS, TORSO, pair, torso_frame
from takewright.egocentric.prior.features import HEAD_AXES, RATE, EgoObservations, smooth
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

RIG_JOINTS = np.array([rig.INDEX[bone] for bone in BONES])
_VISOR = np.array([[0.08, 0, -0.03], [-0.08, 0, -0.03], [0, 0, 0.06]])  # metres from the eyes, at rest
_SIGMAS = np.array([SKELETON.neck_sigma, *SKELETON.arm_sigmas * 2, *SKELETON.leg_sigmas * 2], np.float32)


def fit_rig(
    joints: Array, heights: Array, observations: EgoObservations, progress: Progress
) -> tuple[MarkerModel, Pose]:
    """Sizes and poses the rig, from `joints` at `RATE`, the `heights` (4,) of flat feet, and the camera on the head."""
    model = _build_body(joints, heights)
    centre = joints[:, 0].mean(0)
    points = (joints - centre).astype(np.float32)
    pose = _guess_pose(points, model.joints)
    prior = _make_prior(model)
    times = np.arange(len(pose)) / RATE
    for index, loss_scale in enumerate(SKELETON.loss_scales):
        progress("Solving", index / len(SKELETON.loss_scales))
        pose = step_trajectory(model, pose, points, _SIGMAS**-2, prior, times, loss_scale)
    _turn_head(pose, model.joints, observations)
    if not observations.has(TORSO):
        pose = _follow_headset(model, pose, points, replace(observations, positions=observations.positions - centre))
    pose.angles[:, rig.bones("Hand", "ToeBase")] = 0  # no joint shows them
    return model, Pose(pose.root + centre, pose.root_rotation, pose.angles)


def to_motion(model: MarkerModel, pose: Pose, rate: float) -> Motion:
    """The posed rig as a motion, with its contacts."""
    actor = Actor("", NAMES, model, _SIGMAS)
    motion = Motion(actor.skeleton(), pose.root, actor.rotations(pose), rate)
    return replace(motion, contacts=find_contacts(motion))


def _make_prior(model: MarkerModel) -> PosePrior:
    prior = PosePrior.anatomical(model, np.zeros(len(model.free[0])))
    return replace(prior, precision=SKELETON.prior_weight * prior.precision)


def _follow_headset(model: MarkerModel, pose: Pose, points: Array, observations: EgoObservations) -> Pose:
    """Bends the neck and the trunk until the head stays under its headset, which becomes three markers on it."""
    head = rig.INDEX["Head"]
    rotations, positions = pose.world(model.joints)
    eyes = np.median(unrotate(rotations[:, head], observations.positions - positions[:, head]), axis=0)
    measured = observations.positions[:, None] + _VISOR @ (observations.rotations @ HEAD_AXES).swapaxes(1, 2)
    rest_markers = np.r_[model.rest_markers, model.joints[head] + eyes + _VISOR].astype(np.float32)
    worn = MarkerModel(model.joints, np.r_[model.bones, [head] * len(_VISOR)], rest_markers)
    is_held = np.isfinite(observations.local[0, :, 0]) | np.isin(np.arange(len(_SIGMAS)), FEET)
    sigmas = np.r_[np.where(is_held, _SIGMAS, SKELETON.guess_sigma), [SKELETON.headset_sigma] * len(_VISOR)]
    targets = np.concatenate([points, measured], 1).astype(np.float32)
    prior = _make_prior(worn)
    times = np.arange(len(pose)) / RATE
    for loss_scale in SKELETON.loss_scales[:2]:
        pose = step_trajectory(worn, pose, targets, sigmas.astype(np.float32) ** -2, prior, times, loss_scale)
    return pose


def _build_body(joints: Array, heights: Array) -> MarkerModel:
    """The template with the wearer's proportions, and the fifteen joints on it as markers."""

    def measure_bone(start: str, end: str) -> float:
        return float(np.median(length(joints[:, pair(start)] - joints[:, pair(end)])))

    shoulders, hips = joints[:, SHOULDERS], joints[:, HIPS]
    ankle_height, toe_height = heights[:2]
    knee_height = ankle_height + measure_bone("ankle", "knee")
    hip_height = knee_height + measure_bone("knee", "hip")
    trunk = np.quantile(length(shoulders.mean(1) - hips.mean(1)), SKELETON.trunk_quantile)
    foot = np.sqrt(max(measure_bone("ankle", "toe") ** 2 - (ankle_height - toe_height) ** 2, 1e-4))

    # The template is scaled to the trunk, about its hips. The limbs are then laid out anew.
    template = surface().joints[: rig.BODY_BONES]
    arm, leg = template[rig.bones("LeftArm", "LeftUpLeg")]
    rest = (template - leg * [0, 1, 1]) * trunk / (arm - leg)[2] + np.array([0, 0, hip_height])
    sides = np.array([1, -1])
    half_shoulders = np.median(length(shoulders[:, 0] - shoulders[:, 1])) / 2
    reaches = np.cumsum([half_shoulders, measure_bone("shoulder", "elbow"), measure_bone("elbow", "wrist")])
    for bone, reach in zip(("Arm", "ForeArm", "Hand"), reaches, strict=True):
        rest[rig.bones(bone), 0] = sides * reach
    half_hips = np.median(length(hips[:, 0] - hips[:, 1])) / 2
    for bone in ("UpLeg", "Leg", "Foot", "ToeBase"):
        rest[rig.bones(bone), 0] = sides * half_hips
    rest[rig.bones("Leg"), 2] = knee_height
    rest[rig.bones("Foot"), 2] = ankle_height
    rest[rig.bones("ToeBase"), 1:] = -foot, toe_height

    markers = rest[RIG_JOINTS]
    neck = np.median(unrotate(torso_frame(joints), joints[:, 0] - shoulders.mean(1)), axis=0)
    markers[0] = markers[SHOULDERS].mean(0) + neck * [0, 1, 1]
    return MarkerModel(rest.astype(np.float32), rig.PARENTS[RIG_JOINTS], markers.astype(np.float32))


def _guess_pose(points: Array, rest: Array) -> Pose:
    """A straight back, and limbs that bend in the plane of their three joints."""
    torso = torso_frame(points)
    hips = points[:, HIPS]
    pelvis = frame_from(torso[..., 2], hips[:, 0] - hips[:, 1])[..., [1, 2, 0]]
    rotations = np.repeat(torso[:, None], rig.BODY_BONES, 1)
    rotations[:, 0] = pelvis
    positions = hips.mean(1)[:, None] + (rest - rest[RIG_JOINTS[HIPS]].mean(0)) @ torso.swapaxes(1, 2)
    positions[:, RIG_JOINTS[1:]] = points[:, 1:]
    for lower in rig.bones("ForeArm", "Leg"):
        upper, end = rig.PARENTS[lower], rig.CHILD[lower]
        axis = rig.AXES[lower, :, 1]
        first = unit(positions[:, lower] - positions[:, upper])
        second = unit(positions[:, end] - positions[:, lower])
        # A straight limb shows no plane. A knee then hinges across its foot, and an elbow as in an untwisted arm.
        if rig.NAMES[lower].endswith("Leg"):
            likely = np.cross(unit(positions[:, rig.CHILD[end]] - positions[:, end]), second)
        else:
            likely = rotate(torso @ shortest_arc(rig.ALONG[upper], unrotate(torso, first)), axis)
        hinge = gaussian_filter1d(np.cross(first, second) + SKELETON.hinge_prior * likely, 2, axis=0)
        for bone, direction in ((upper, first), (lower, second)):
            rotations[:, bone] = frame_from(direction, hinge) @ frame_from(rig.ALONG[bone], axis).T
        rotations[:, rig.CARRIES[end, : rig.BODY_BONES]] = rotations[:, lower, None]
    return twist_swing_ik(positions, (rotations @ rig.AXES[: rig.BODY_BONES, :, :2]).swapaxes(2, 3), rest)


def _turn_head(pose: Pose, rest: Array, observations: EgoObservations) -> None:
    """The head follows the camera, and the neck takes half of the rotation."""
    chest = pose.world(rest)[0][:, rig.INDEX["Spine2"]]
    turned = chest.swapaxes(1, 2) @ smooth(observations.rotations, 1)
    # A camera that sees the torso may be mounted in any way, so on average the head faces as the chest does.
    to_head = nearest_rotation(turned.mean(0)).T if observations.has(TORSO) else HEAD_AXES
    turned = nearest_rotation(turned @ to_head)
    neck, skull = rig.bones("Neck", "Head")
    pose.angles[:, neck] = np.clip(angles_of(neck, turned) / 2, rig.LOWER[neck], rig.UPPER[neck])
    left_over = rotation_of(neck, pose.angles[:, neck]).swapaxes(1, 2) @ turned
    pose.angles[:, skull] = np.clip(angles_of(skull, left_over), rig.LOWER[skull], rig.UPPER[skull])
