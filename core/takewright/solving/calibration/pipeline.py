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
from takewright.solving.calibration.frames import (
    Trial,
    choose_varied_frames,
    find_candidates,
    find_planted_feet,
    find_still_frames,
    is_guessed_static,
    is_static,
)
from takewright.solving.calibration.posture import correct_posture
from takewright.solving.calibration.t_pose import find_t_pose, zero_at_t_pose
from takewright.solving.estimate import PoseEstimate
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.settings import CALIBRATION

_SIZED_BY = rig.bones("Leg", "Foot", "ForeArm", "Hand", "Neck")
_FEET = rig.bones("Foot", "ToeBase")


@dataclass(frozen=True)
class JointFit:
    """The adjustment that finds the joints, and the F frames that it was given."""

    prior: BodyPrior
    size: float  # of the body as the network saw it, as a multiple of the template's
    estimates: list[PoseEstimate]  # of each trial's candidate frames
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
    frames, guess = find_candidates(markers, Trial(points), poses)
    prior = BodyPrior.for_markers(markers, float(np.mean(guess.stretch[_SIZED_BY])))
    pose = guess.pose(prior.model.joints)
    chosen = choose_varied_frames(pose, np.isfinite(points[frames, :, 0]), poses)
    fitted = adjust(prior, points[frames[chosen]], pose[chosen], CALIBRATION.sketch_stages)
    rotations, joints = fitted.pose.world(fitted.model.joints)
    actor = Actor("", tuple(marker.name for marker in markers), fitted.model, fitted.residual_rms)
    return Sketch(actor, frames[chosen], rotations, joints + origin)


def calibrate_actor(name: str, markers: Sequence[Marker], trials: Sequence[Trial]) -> Actor:
    """From a few frames of each trial. Markers that fit no bone are found, and then left out."""
    actor = _calibrate_once(name, markers, trials)
    is_unfitted = actor.residual_rms >= CALIBRATION.unfitted
    if not 0 < is_unfitted.mean() < CALIBRATION.most_unfitted:
        return actor
    trials = [replace(trial, points=np.where(is_unfitted[:, None], np.nan, trial.points)) for trial in trials]
    again = _calibrate_once(name, markers, trials)
    return replace(again, residual_rms=np.where(is_unfitted, actor.residual_rms, again.residual_rms))


def fit_joints(markers: Sequence[Marker], trials: Sequence[Trial]) -> JointFit:
    """The first half of a calibration."""
    poses = max(CALIBRATION.poses // len(trials), CALIBRATION.least_poses)
    candidates = [find_candidates(markers, trial, poses) for trial in trials]
    estimates = [guess for _, guess in candidates]
    size = float(np.mean([guess.stretch[_SIZED_BY] for guess in estimates]))
    prior = BodyPrior.for_markers(markers, size)
    joints, bones = prior.model.joints, prior.model.bones

    guesses, samples, planted, numbers, t_poses = [], [], [], [], []
    for trial, (frames, guess) in zip(trials, candidates, strict=True):
        pose = guess.pose(joints)
        points = trial.points[frames]
        # Beside a moving trial, a static one's frames are all alike.
        count = max(poses // 8, 2) if len(trials) > 1 and is_static(pose, bones) else poses
        chosen = choose_varied_frames(pose, np.isfinite(points[..., 0]), count)
        guesses.append(pose[chosen])
        samples.append(points[chosen])
        planted.append(find_planted_feet(points, bones)[chosen])
        numbers.append(frames[chosen])
        if trial.rate:
            found = find_t_pose(pose, joints, find_still_frames(trial.points, frames, trial.rate))
            if len(found):
                t_poses.append((pose[found], points[found], trial.rate))
    t_pose_rate = None
    if t_poses:
        pose, points, t_pose_rate = t_poses[0]
        guesses.append(pose)
        samples.append(points)
        planted.append(np.ones((1, 2), bool))

    points = np.concatenate(samples)
    pose = concatenated(guesses)
    is_planted = np.concatenate(planted)
    fitted = adjust(prior, points, pose, CALIBRATION.joint_stages, is_planted)
    return JointFit(prior, size, estimates, np.concatenate(numbers), points, is_planted, pose, fitted, t_pose_rate)


def _calibrate_once(name: str, markers: Sequence[Marker], trials: Sequence[Trial]) -> Actor:
    first = fit_joints(markers, trials)
    model, pose = correct_posture(first.prior, first.fitted, first.guess)
    fitted = adjust(replace(first.prior, model=model), first.points, pose, CALIBRATION.offset_stages, first.is_planted)
    model = fitted.model

    elbow_rolls = (0.0, 0.0)
    last_pose = fitted.pose[-1:]
    if first.t_pose_rate and len(find_t_pose(last_pose, model.joints)):
        # Weighed as a solve will weigh them, or the two would share a straight arm's twist differently.
        weights = marker_weights(fitted.residual_rms)
        t_pose = fit_frames(model, last_pose, first.points[-1:], weights, first.t_pose_rate)
        model, elbow_rolls = zero_at_t_pose(model, t_pose)

    # The rest pose stands on the origin.
    lift = (first.size * surface().joints[_FEET, 2] - model.joints[_FEET, 2]).mean()
    shift = np.r_[-model.joints[0, :2], lift].astype(np.float32)
    model = replace(model, joints=model.joints + shift, rest_markers=model.rest_markers + shift)

    stood_still = is_static(fitted.pose, model.bones)
    stood_still = stood_still and all(is_guessed_static(guess, model.bones) for guess in first.estimates)
    names = tuple(marker.name for marker in markers)
    return Actor(name, names, model, fitted.residual_rms, elbow_rolls, stood_still)
