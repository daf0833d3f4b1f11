"""Refines a whole egocentric take."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.camera import Vector
from takewright.egocentric.checks import check_body, check_tracker
from takewright.egocentric.fitting.aiming import aimed
from takewright.egocentric.fitting.energy import data_weight, lens_terms, terms_for
from takewright.egocentric.fitting.hands import at_wrists, pose_hands, with_elbows_behind
from takewright.egocentric.fitting.latent_fit import fit_latent
from takewright.egocentric.fitting.planting import with_feet_planted
from takewright.egocentric.fitting.skeleton_fit import as_motion, fit_rig
from takewright.egocentric.grounding.conventions import conventional
from takewright.egocentric.grounding.ground import Grounded, ground
from takewright.egocentric.grounding.lag import lag_by_shake, lag_by_uncertainty
from takewright.egocentric.grounding.maps import in_one_world
from takewright.egocentric.grounding.timing import Sampled, resampled, sample, start_offset
from takewright.egocentric.joints import ANKLES, ELBOWS, TORSO, WRISTS
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.result import EgoMotion
from takewright.egocentric.settings import ENERGY, LENS
from takewright.egocentric.track import EgoTrack
from takewright.maths.interpolation import interpolate_rotations
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import single_threaded_blas
from takewright.solving.frame_fit import interpolate


@single_threaded_blas()
def refine(
    track: EgoTrack,
    *,
    scale: float | None = None,
    up: Vector | str | None = None,
    floor: float | None = None,
    time_offset: float | None = None,
    camera_offset: Vector | None = None,
    forward: Vector | str | None = None,
    progress: Progress = silent,
) -> EgoMotion:
    """A whole body in steady motion on a level floor at zero. What is not given is estimated.

    Args:
        track: a head's path, with any joints or none. Each of its frames comes out.
        scale: metres to a unit of the camera track.
        up: against gravity in that track's world: a direction, or an axis such as "Z" or "-Y".
        floor: the floor's height along `up` in metres, from that world's origin.
        time_offset: seconds to add to the poses' times to reach the camera's clock.
        camera_offset: where the poses' camera is on the tracked device: metres, and then a quaternion xyzw or not.
        forward: the way that a headset looks, on its own axes, as `up` is given. Poses with a torso do not need it.
        progress: called with a stage's name and the share that is done.
    """
    progress("Finding scale and floor", 0)
    offset = start_offset(track) if time_offset is None else time_offset
    may_lag = time_offset is None and track.space == "camera" and track.has(TORSO)  # a headset has one clock
    track = replace(track, camera=track.camera.knowing(scale, up, forward))
    track, corrections = conventional(track, offset, camera_offset)
    track, jumps = in_one_world(track, offset)
    sampled = sample(track, offset)
    grounded = ground(sampled, floor)
    if may_lag:
        progress("Matching the clocks", 0.2)
        sampled, grounded = _synchronised(track, sampled, grounded, floor)

    observations, times = grounded.observations, sampled.track_times
    rotations = interpolate_rotations(times, sampled.times, grounded.placement.rotations) @ sampled.track_rotations
    positions = resampled(observations.positions, sampled.times, times)
    before = track.joints @ rotations.swapaxes(1, 2) + positions[:, None]
    wrists = None if track.wrist_rotations is None else rotations[:, None] @ track.wrist_rotations
    if wrists is not None and not track.has(ELBOWS):
        grounded = replace(grounded, posterior=with_elbows_behind(grounded.posterior, wrists[sampled.nearest], RATE))

    latent, terms = latent_problem(track, sampled, grounded)
    joints = fit_latent(latent, terms, part_of(progress, 0.3, 0.7))
    if not track.has(ANKLES):
        joints = with_feet_planted(joints, terms)
    points = resampled(joints, sampled.times, times)
    is_measured = not track.has([*TORSO, *ANKLES]) and data_weight(observations, grounded.posterior) > ENERGY.measured
    if is_measured:
        points = at_wrists(points, before[:, WRISTS], track.rate)
    model, pose = fit_rig(joints, grounded.heights, observations, part_of(progress, 0.7, 1))
    pose = interpolate(pose, np.arange(len(pose)), (times - sampled.times[0]) * RATE)
    if is_measured or wrists is not None:
        pose_hands(pose, model.joints, points[:, WRISTS], wrists, track.rate)
    motion = as_motion(model, pose, track.rate)
    progress("Solving", 1)
    return EgoMotion(
        **{name: getattr(motion, name) for name in ("skeleton", "root", "rotations", "rate", "contacts")},
        points=points,
        before=before,
        camera_rotations=rotations,
        camera_positions=positions,
        scale=grounded.placement.scale,
        scale_sigma=grounded.placement.scale_sigma,
        is_scale_sure=grounded.is_scale_sure,
        up=grounded.placement.up,
        floor=grounded.floor,
        time_offset=sampled.offset,
        findings=(*corrections, *check_body(grounded, motion), *check_tracker(sampled, grounded, jumps)),
    )


def _synchronised(
    track: EgoTrack, sampled: Sampled, grounded: Grounded, floor: float | None
) -> tuple[Sampled, Grounded]:
    """Each of two searches may propose a lag, which is kept if the encoder is then more certain."""
    is_clean = data_weight(grounded.observations, grounded.posterior) == ENERGY.most_weight
    for search in (lag_by_shake,) if is_clean else (lag_by_shake, lag_by_uncertainty):
        if lag := search(sampled, grounded):
            lagged = sample(track, sampled.offset + lag)
            other, shared = ground(lagged, floor), sampled.tracked & lagged.tracked
            if other.posterior.errors[shared].sum() < grounded.posterior.errors[shared].sum():
                sampled, grounded = lagged, other
    return sampled, grounded


def latent_problem(track: EgoTrack, sampled: Sampled, grounded: Grounded) -> tuple[Array, dict[str, Array]]:
    """The latent to start from, and the terms of the energy."""
    lens = {}
    if track.detections:
        detections = track.detections[sampled.nearest]
        grounded, merit = aimed(grounded, detections)
        lens = lens_terms(grounded.observations, detections, merit * LENS.weight)
    terms = terms_for(grounded.observations, grounded.posterior, sampled.tracked, grounded.heights)
    return grounded.posterior.latent, terms | lens
