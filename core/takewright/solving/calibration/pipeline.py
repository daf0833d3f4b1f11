"""Calibration from start to end: fit the body to varied frames, and take a T-pose as zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.kinematics import Pose, concatenated
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.solving.actor import Actor
from takewright.solving.calibration.adjustment import Adjusted, adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.frames import candidate_frames, is_static, travel, varied_frames
from takewright.solving.calibration.posture import corrected
from takewright.solving.calibration.stance import planted_feet
from takewright.solving.calibration.t_pose import find_t_pose, zeroed_at
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.settings import CALIBRATION

_SIZED_BY = rig.bones("Leg", "Foot", "ForeArm", "Hand", "Neck")
_FEET = rig.bones("Foot", "ToeBase")


@dataclass(frozen=True)
class Trial:
    """One take's samples of the markers that are calibrated."""

    points: Array  # (T, M, 3)
    rate: float | None = None  # without it, no T-pose is looked for


@dataclass(frozen=True)
class JointFit:
    """The adjustment that finds the joints, and the F frames that it was given."""

    prior: BodyPrior
    size: float  # of the body as the network saw it, as a multiple of the template's
    frames: Array  # each one's number in its trial; a T-pose is not listed
    points: Array  # (F, M, 3)
    is_planted: Array  # (F, 2)
    guess: Pose
    fitted: Adjusted
    t_pose_rate: float | None  # if the last frame may be a T-pose, its trial's rate


@dataclass(frozen=True)
class Sketch:
    """A calibration with no search for a T-pose, and the F poses that it solved."""

    actor: Actor
    frames: Array  # (F,)
    rotations: Array  # (F, J, 3, 3) in the world
    joints: Array  # (F, J, 3) in the world


def sketch_actor(markers: Sequence[Marker], points: Array, origin: Array, poses: int) -> Sketch:
    """From `points` (T, M, 3) about `origin`, of which about `poses` frames are fitted."""
    frames, guess = candidate_frames(markers, points, poses)
    prior = BodyPrior.for_markers(markers, float(np.mean(guess.stretch[_SIZED_BY])))
    pose = guess.pose(prior.model.joints)
    chosen = varied_frames(pose, np.isfinite(points[frames, :, 0]), poses)
    fitted = adjust(prior, points[frames[chosen]], pose[chosen], CALIBRATION.sketch_stages)
    rotations, joints = fitted.pose.world(fitted.model.joints)
    actor = Actor("", tuple(marker.name for marker in markers), fitted.model, fitted.residual_rms)
    return Sketch(actor, frames[chosen], rotations, joints + origin)


def calibrate_actor(name: str, markers: Sequence[Marker], trials: Sequence[Trial], poses: int) -> Actor:
    """From about `poses` frames of each trial. Markers that fit no bone are found, and then left out."""
    actor = _calibrated(name, markers, trials, poses)
    unfitted = actor.residual_rms >= CALIBRATION.unfitted
    if not 0 < unfitted.mean() < CALIBRATION.most_unfitted:
        return actor
    trials = [replace(trial, points=np.where(unfitted[:, None], np.nan, trial.points)) for trial in trials]
    again = _calibrated(name, markers, trials, poses)
    return replace(again, residual_rms=np.where(unfitted, actor.residual_rms, again.residual_rms))


def fit_joints(markers: Sequence[Marker], trials: Sequence[Trial], poses: int) -> JointFit:
    """The first half of a calibration, from about `poses` frames of each trial."""
    candidates = [candidate_frames(markers, trial.points, poses) for trial in trials]
    size = float(np.mean([guess.stretch[_SIZED_BY] for _, guess in candidates]))
    prior = BodyPrior.for_markers(markers, size)
    guesses, samples, planted, numbers, t_poses = [], [], [], [], []
    for trial, (frames, guess) in zip(trials, candidates, strict=True):
        pose, points = guess.pose(prior.model.joints), trial.points[frames]
        # Beside a moving trial, a static one's frames are all alike.
        count = max(poses // 8, 2) if len(trials) > 1 and is_static(pose, prior.model.bones) else poses
        chosen = varied_frames(pose, np.isfinite(points[..., 0]), count)
        guesses.append(pose[chosen])
        samples.append(points[chosen])
        numbers.append(frames[chosen])
        planted.append(planted_feet(points, prior.model.bones)[chosen])
        if trial.rate and len(found := find_t_pose(pose, prior.model.joints, travel(trial.points, frames, trial.rate))):
            t_poses.append((pose[found], points[found], trial.rate))
    for pose, points, _ in t_poses[:1]:
        guesses.append(pose)
        samples.append(points)
        planted.append(np.ones((1, 2), bool))
    points, guessed, is_planted = np.concatenate(samples), concatenated(guesses), np.concatenate(planted)
    fitted = adjust(prior, points, guessed, CALIBRATION.joint_stages, is_planted)
    t_pose_rate = t_poses[0][2] if t_poses else None
    return JointFit(prior, size, np.concatenate(numbers), points, is_planted, guessed, fitted, t_pose_rate)


def _calibrated(name: str, markers: Sequence[Marker], trials: Sequence[Trial], poses: int) -> Actor:
    first = fit_joints(markers, trials, poses)
    (model, pose), size = corrected(first.prior, first.fitted, first.guess), first.size
    fitted = adjust(replace(first.prior, model=model), first.points, pose, CALIBRATION.offset_stages, first.is_planted)
    model, residual_rms, solved = fitted.model, fitted.residual_rms, fitted.pose
    left = right = 0.0
    if first.t_pose_rate and len(find_t_pose(solved[-1:], model.joints, np.zeros(1))):
        # Weighed as a solve will weigh them, or the two would share a straight arm's twist differently.
        held = fit_frames(model, solved[-1:], first.points[-1:], marker_weights(residual_rms), first.t_pose_rate)
        model, (left, right) = zeroed_at(model, held)
    # The rest pose stands on the origin.
    lift = (size * surface().joints[_FEET, 2] - model.joints[_FEET, 2]).mean()
    shift = np.r_[-model.joints[0, :2], lift].astype(np.float32)
    model = replace(model, joints=model.joints + shift, rest_markers=model.rest_markers + shift)
    names = tuple(marker.name for marker in markers)
    return Actor(name, names, model, residual_rms, (float(left), float(right)), is_static(solved, model.bones))
