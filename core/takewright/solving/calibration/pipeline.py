"""Calibration: fit the body to varied frames on skin that deforms, and then fix the markers to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.solving.actor import Actor
from takewright.solving.calibration.adjustment import adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.frames import (
    Trial,
    choose_frames,
    choose_varied_frames,
    find_candidates,
    is_guessed_static,
    is_static,
)
from takewright.solving.calibration.zero import restore_zero
from takewright.solving.settings import CALIBRATION

_SIZED_BY = rig.bones("Leg", "Foot", "ForeArm", "Hand", "Neck")
_FEET = rig.bones("Foot", "ToeBase")


@dataclass(frozen=True)
class Sketch:
    """A quick calibration that takes no account of posture, and the F poses that it solved."""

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
    is_unfitted = find_unfitted(markers, actor.residual_rms)
    if not is_unfitted.any():
        return actor
    trials = [replace(trial, points=np.where(is_unfitted[:, None], np.nan, trial.points)) for trial in trials]
    again = _calibrate_once(name, markers, trials)
    return replace(again, residual_rms=np.where(is_unfitted, actor.residual_rms, again.residual_rms))


def find_unfitted(markers: Sequence[Marker], residual_rms: Array) -> Array:
    """(M,): the markers that fit no bone. A joint's centre is never one, since nothing else would hold that joint."""
    is_unfitted = residual_rms >= CALIBRATION.unfitted
    if is_unfitted.mean() >= CALIBRATION.most_unfitted:
        is_unfitted[:] = False
    return is_unfitted & (surface().joint_at(np.array([marker.place for marker in markers])) < 0)


def _calibrate_once(name: str, markers: Sequence[Marker], trials: Sequence[Trial]) -> Actor:
    poses = max(CALIBRATION.poses // len(trials), CALIBRATION.least_poses)
    candidates = [find_candidates(markers, trial, poses) for trial in trials]
    size = float(np.mean([guess.stretch[_SIZED_BY] for _, guess in candidates]))
    prior = BodyPrior.for_markers(markers, size)
    points, guess, stances = choose_frames(prior.model, trials, candidates, poses)

    on_skin = adjust(prior, points, guess, CALIBRATION.joint_stages, stances)
    fitted = adjust(replace(prior, model=on_skin.model), points, on_skin.pose, CALIBRATION.offset_stages)
    model = restore_zero(fitted.model, fitted.pose, on_skin.pose)

    # The rest pose stands on the origin.
    lift = (size * surface().joints[_FEET, 2] - model.joints[_FEET, 2]).mean()
    shift = np.r_[-model.joints[0, :2], lift].astype(np.float32)
    model = replace(model, joints=model.joints + shift, rest_markers=model.rest_markers + shift)

    stood_still = is_static(fitted.pose, model.bones)
    stood_still = stood_still and all(is_guessed_static(guess, model.bones) for _, guess in candidates)
    names = tuple(marker.name for marker in markers)
    return Actor(name, names, model, fitted.residual_rms, is_static=stood_still)
