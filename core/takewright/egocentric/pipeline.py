"""Refines a whole egocentric take."""

from dataclasses import dataclass, field, replace

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.camera import Vector
from takewright.egocentric.checks import check_body, check_headset, check_tracker
from takewright.egocentric.fitting.energy import build_terms, weigh_data
from takewright.egocentric.fitting.hands import move_wrists, pose_hands, size_arms
from takewright.egocentric.fitting.latent_fit import fit_latent, plant_feet
from takewright.egocentric.fitting.lens import aim_at_detections, build_lens_terms
from takewright.egocentric.fitting.skeleton_fit import fit_rig, to_motion
from takewright.egocentric.grounding.conventions import correct_conventions
from takewright.egocentric.grounding.ground import GroundedTrack, ground
from takewright.egocentric.grounding.lag import find_lag_by_shake, find_lag_by_uncertainty
from takewright.egocentric.grounding.maps import join_maps
from takewright.egocentric.grounding.placement import find_placement
from takewright.egocentric.grounding.sampling import SampledTrack, guess_offset, resample, sample
from takewright.egocentric.joints import ANKLES, ELBOWS, KNEES, TORSO, WRISTS
from takewright.egocentric.prior.features import RATE, find_hand_directions
from takewright.egocentric.result import EgoMotion
from takewright.egocentric.settings import CLOCK, ENERGY, LENS
from takewright.egocentric.track import EgoTrack
from takewright.egocentric.wearer import Wearer
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.maths.interpolation import interpolate_rotations
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import single_threaded_blas
from takewright.solving.frame_fit import interpolate_pose


@dataclass(frozen=True)
class Given:
    """What `refine` was told, besides what its camera track holds."""

    floor: float | None = None
    time_offset: float | None = None
    camera_offset: Vector | None = None
    wearer: Wearer = field(default_factory=Wearer)
    may_be_metric: bool = True


@single_threaded_blas()
def refine(
    track: EgoTrack,
    *,
    scale: float | str | None = None,
    up: Vector | str | None = None,
    floor: float | None = None,
    time_offset: float | None = None,
    camera_offset: Vector | None = None,
    forward: Vector | str | None = None,
    height: float | None = None,
    seated: bool = False,
    progress: Progress = silent,
) -> EgoMotion:
    """A whole body in steady motion on a level floor at zero. What is not given is estimated.

    Args:
        track: a head's path, with any joints or none. Each of its frames comes out.
        scale: metres to a unit of the camera track. An estimate that agrees with 1 gives way to it, unless this is
            "auto".
        up: against gravity in that track's world: a direction, or an axis such as "Z" or "-Y".
        floor: the floor's height along `up` in metres, from that world's origin.
        time_offset: seconds to add to the poses' times to reach the camera's clock.
        camera_offset: where the poses' camera is on the tracked device: metres, and then a quaternion xyzw or not.
        forward: the way that a headset looks, on its own axes, as `up` is given. Poses with a torso do not need it.
        height: the wearer's, in metres.
        seated: whether they sit on a chair throughout. It is for a take that does not show their legs.
        progress: called with a stage's name and the share that is done.
    """
    if isinstance(scale, str) and scale != "auto":
        raise TakewrightError(f"the scale must be a number or 'auto', not {scale!r}")
    wearer = Wearer(height, seated and not track.has(KNEES))
    camera = track.camera.with_known(None if isinstance(scale, str) else scale, up, forward)
    given = Given(floor, time_offset, camera_offset, wearer, may_be_metric=scale != "auto")
    track, sampled, grounded, repairs = ground_track(replace(track, camera=camera), given, progress)
    motion = _fit_body(track, sampled, grounded, wearer, progress)
    progress("Solving", 1)
    return replace(motion, findings=(*check_body(grounded, motion), *repairs))


def ground_track(
    track: EgoTrack, given: Given, progress: Progress = silent
) -> tuple[EgoTrack, SampledTrack, GroundedTrack, list[Finding]]:
    """The first half of `refine`: the repaired track, its samples, those on a level floor, and what was repaired."""
    progress("Finding scale and floor", 0)
    offset = guess_offset(track) if given.time_offset is None else given.time_offset
    dropouts = list(check_headset(track)) if track.space == "world" else []
    may_lag = given.time_offset is None and track.space == "camera" and track.has(TORSO)  # a headset has one clock
    track, corrections = correct_conventions(track, offset, given.camera_offset)
    track = replace(track, joints=track.joints * given.wearer.growth(track.joints))
    track, jumps = join_maps(track, offset)
    sampled, grounded = _ground_at(track, offset, given)
    if may_lag:
        progress("Matching the clocks", 0.2)
        sampled, grounded = _synchronise(track, sampled, grounded, given)
    return track, sampled, grounded, [*corrections, *dropouts, *check_tracker(sampled, grounded, jumps)]


def _ground_at(track: EgoTrack, offset: float, given: Given) -> tuple[SampledTrack, GroundedTrack]:
    sampled = sample(track, offset)
    placement = find_placement(sampled)
    # Most trackers are metric, more exactly than we can tell. But maps that we joined each got a size of their own.
    if given.may_be_metric and track.camera.map_starts is None and placement.agrees_with_metres:
        sampled = replace(sampled, camera=sampled.camera.with_known(1.0, None))
        placement = replace(placement, scales=np.ones_like(placement.scales), scale_sigma=0.0)
    return sampled, ground(sampled, placement, given.floor, given.wearer)


def _synchronise(
    track: EgoTrack, sampled: SampledTrack, grounded: GroundedTrack, given: Given
) -> tuple[SampledTrack, GroundedTrack]:
    """Each of two searches may propose a lag, which is kept if the encoder is then more certain."""
    is_clean = weigh_data(grounded.observations, grounded.posterior) == ENERGY.most_weight
    searches = [find_lag_by_shake] if is_clean else [find_lag_by_shake, find_lag_by_uncertainty]
    for search in searches:
        lag = search(sampled, grounded)
        if not lag:
            continue
        lagged, regrounded = _ground_at(track, sampled.offset + lag, given)
        if _is_surer(regrounded, grounded, sampled.tracked & lagged.tracked):
            sampled, grounded = lagged, regrounded
    return sampled, grounded


def _is_surer(this: GroundedTrack, that: GroundedTrack, frames: Array) -> bool:
    """An estimator's own errors can pass for a lag that gains a few percent."""
    return bool(this.posterior.errors[frames].sum() < (1 - CLOCK.least_gain) * that.posterior.errors[frames].sum())


def _fit_body(
    track: EgoTrack, sampled: SampledTrack, grounded: GroundedTrack, wearer: Wearer, progress: Progress
) -> EgoMotion:
    """The second half of `refine`: joints of least energy, and a skeleton through them, in the track's own frames."""
    observations, placement, times = grounded.observations, grounded.placement, sampled.track_times
    camera_rotations = interpolate_rotations(times, sampled.times, placement.rotations) @ sampled.track_rotations
    camera_positions = resample(observations.positions, sampled.times, times)
    before = track.joints @ camera_rotations.swapaxes(1, 2) + camera_positions[:, None]
    wrists = None if track.wrist_rotations is None else camera_rotations[:, None] @ track.wrist_rotations
    if wrists is not None and not track.has(ELBOWS):
        hands = find_hand_directions(wrists[sampled.nearest], grounded.posterior.joints)
        grounded = grounded.with_observations(replace(observations, hands=hands @ observations.rotations[:, None]))

    latent, terms = build_problem(track, sampled, grounded)
    joints = fit_latent(latent, terms, part_of(progress, 0.3, 0.7))
    if wearer.is_seated:
        joints = wearer.seat(joints)
    elif not track.has(ANKLES):
        joints = plant_feet(joints, terms)
    points = resample(joints, sampled.times, times)
    outweighs_encoder = weigh_data(observations, grounded.posterior) > 1
    is_measured = outweighs_encoder and not track.has([*TORSO, *ANKLES])
    if is_measured:
        points = move_wrists(points, before[:, WRISTS], track.rate)

    model, pose = fit_rig(joints, grounded.heights, observations, part_of(progress, 0.7, 1))
    pose = interpolate_pose(pose, np.arange(len(pose)), (times - sampled.times[0]) * RATE)
    if is_measured or wrists is not None:
        rest, targets = size_arms(pose, model.joints, points[:, WRISTS], wrists)
        model = replace(model, joints=rest)
        pose_hands(pose, rest, targets, wrists, track.rate)
    motion = to_motion(model, pose, track.rate)
    return EgoMotion(
        skeleton=motion.skeleton,
        root=motion.root,
        rotations=motion.rotations,
        rate=motion.rate,
        contacts=motion.contacts,
        is_estimated=True,
        points=points,
        before=before,
        camera_rotations=camera_rotations,
        camera_positions=camera_positions,
        scale=placement.scale,
        scale_sigma=placement.scale_sigma,
        is_scale_sure=grounded.is_scale_sure,
        up=placement.up,
        floor=grounded.floor,
        time_offset=sampled.offset,
    )


def build_problem(track: EgoTrack, sampled: SampledTrack, grounded: GroundedTrack) -> tuple[Array, dict[str, Array]]:
    """The latent to start from, and the terms of the energy."""
    lens_terms = {}
    if track.detections:
        detections = track.detections[sampled.nearest]
        grounded, merit = aim_at_detections(grounded, detections)
        lens_terms = build_lens_terms(grounded.observations, detections, merit * LENS.weight)
    terms = build_terms(grounded.observations, grounded.posterior, sampled.tracked, grounded.heights)
    return grounded.posterior.latent, terms | lens_terms
