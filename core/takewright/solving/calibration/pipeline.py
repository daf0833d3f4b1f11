"""Calibration from start to end: pick varied frames, fit the body to them, and take a T-pose as zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from takewright.arrays import Array, length, spread_evenly, squared_distances
from takewright.body import rig
from takewright.body.kinematics import Pose
from takewright.body.layout import Marker
from takewright.solving.actor import Actor
from takewright.solving.calibration.adjustment import adjust
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.calibration.t_pose import find_t_pose, zeroed_at
from takewright.solving.estimate import estimate
from takewright.solving.frame_fit import fit_frames
from takewright.solving.least_squares import marker_weights
from takewright.solving.settings import CALIBRATION, UNSEEN

_SIZED_BY = rig.bones("Leg", "Foot", "ForeArm", "Hand", "Neck")


@dataclass(frozen=True)
class Sketch:
    """A calibration with no search for a T-pose, and the F poses that it solved."""

    actor: Actor
    frames: Array  # (F,)
    rotations: Array  # (F, J, 3, 3) in the world
    joints: Array  # (F, J, 3) in the world


def sketch_actor(markers: Sequence[Marker], points: Array, origin: Array, poses: int) -> Sketch:
    """From `points` (T, M, 3) about `origin`, of which about `poses` frames are fitted."""
    prior, frames, pose = _first_guess(markers, points, poses)
    chosen = _varied_frames(pose, np.isfinite(points[frames, :, 0]), poses)
    model, residual_rms, solved = adjust(prior, points[frames[chosen]], pose[chosen])
    rotations, joints = solved.world(model.joints)
    actor = Actor("", tuple(marker.name for marker in markers), model, residual_rms)
    return Sketch(actor, frames[chosen], rotations, joints + origin)


def _first_guess(markers: Sequence[Marker], points: Array, poses: int) -> tuple[BodyPrior, Array, Pose]:
    """The body prior at the network's size, and candidate frames with the network's poses."""
    seen = np.isfinite(points[..., 0])
    shown = seen.sum(1)
    full = np.flatnonzero(shown >= UNSEEN.clear_share * np.percentile(shown[shown > 0], 90))
    candidates = np.union1d(full[spread_evenly(len(full), CALIBRATION.candidates_per_pose * poses)], seen.argmax(0))
    frames, guess = estimate(points, markers, candidates)
    prior = BodyPrior.for_markers(markers, float(np.mean(guess.stretch[_SIZED_BY])))
    return prior, frames, guess.pose(prior.model.joints)


def calibrate_actor(name: str, markers: Sequence[Marker], points: Array, poses: int, rate: float | None) -> Actor:
    """From `points` (T, M, 3), of which about `poses` frames are fitted. Given their `rate`, a T-pose is looked for."""
    actor = _calibrated(name, markers, points, poses, rate)
    unfitted = actor.residual_rms >= CALIBRATION.unfitted
    if not 0 < unfitted.mean() < CALIBRATION.most_unfitted:
        return actor
    again = _calibrated(name, markers, np.where(unfitted[:, None], np.nan, points), poses, rate)
    return replace(again, residual_rms=np.where(unfitted, actor.residual_rms, again.residual_rms))


def _calibrated(name: str, markers: Sequence[Marker], points: Array, poses: int, rate: float | None) -> Actor:
    prior, frames, pose = _first_guess(markers, points, poses)
    t_pose = find_t_pose(pose, prior.model.joints, _travel(points, frames, rate)) if rate else np.zeros(0, int)
    chosen = np.r_[_varied_frames(pose, np.isfinite(points[frames, :, 0]), poses), t_pose]
    model, residual_rms, solved = adjust(prior, points[frames[chosen]], pose[chosen])
    rolls = np.zeros(2)
    if rate and len(t_pose) and len(find_t_pose(solved[-1:], model.joints, np.zeros(1))):
        # Weighed as a solve will weigh them, or the two would share a straight arm's twist differently.
        held = fit_frames(model, solved[-1:], points[frames[t_pose]], marker_weights(residual_rms), rate)
        model, rolls = zeroed_at(model, held)
    # The rest pose stands on the origin.
    lift = (prior.model.joints - model.joints)[rig.bones("Foot", "ToeBase"), 2].mean()
    shift = np.r_[-model.joints[0, :2], lift].astype(np.float32)
    model = replace(model, joints=model.joints + shift, rest_markers=model.rest_markers + shift)
    left, right = rolls.tolist()
    return Actor(name, tuple(marker.name for marker in markers), model, residual_rms, (left, right))


def _varied_frames(pose: Pose, seen: Array, count: int) -> Array:
    """Frames that show most markers: half spread over time, half by farthest-point sampling, some for rare markers."""
    shown = seen.sum(1)
    usable = np.flatnonzero(shown >= np.percentile(shown, CALIBRATION.fullest_percentile))
    angles = pose.angles[usable, : rig.BODY_BONES].reshape(len(usable), -1)
    chosen = np.linspace(0, len(usable) - 1, count // 2).astype(int).tolist()
    gaps = squared_distances(angles, angles[chosen]).min(1)
    while len(chosen) < count:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, ((angles - angles[chosen[-1]]) ** 2).sum(1))
    frames = usable[chosen]
    for marker in np.flatnonzero(seen.any(0)):
        if seen[frames, marker].sum() < 3:
            there = np.flatnonzero(seen[:, marker])
            frames = np.r_[frames, there[np.linspace(0, len(there) - 1, 5).astype(int)[1:-1]]]
    return np.unique(frames)


def _travel(points: Array, frames: Array, rate: float) -> Array:
    """How far the markers go around each of the frames, on average. One that is hidden is not known to be still."""
    reach = max(round(rate * CALIBRATION.still_window / 2), 1)
    before, after = (points[(frames + step).clip(0, len(points) - 1)] for step in (-reach, reach))
    return np.nan_to_num(length(after - before), nan=CALIBRATION.still_travel).mean(1)
