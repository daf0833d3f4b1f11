"""Stands a placed track on a floor at zero, and asks the encoder for the motion there."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from takewright.arrays import Array, length
from takewright.egocentric.grounding.floor import (
    find_floor,
    find_lowest_soles,
    follow_floor,
    is_steady,
    measure_foot_heights,
)
from takewright.egocentric.grounding.placement import Placement, may_drift
from takewright.egocentric.grounding.sampling import SampledTrack
from takewright.egocentric.joints import ANKLES, FEET, HIPS, torso_frame
from takewright.egocentric.prior.encoder import KNOWN, SETTLED_TILT, Posterior, Sigmas, encode_mirrored
from takewright.egocentric.prior.features import RATE, EgoObservations, smooth
from takewright.egocentric.settings import DRIFT, FLOOR, SCALE
from takewright.egocentric.wearer import Wearer
from takewright.errors import TakewrightError
from takewright.humanoid.t_pose import UP
from takewright.maths.rotations import frame_from, shortest_arc


@dataclass(frozen=True)
class GroundedTrack:
    """A track in a level world, in metres, with the floor at zero, and the encoder's posterior there."""

    placement: Placement
    observations: EgoObservations
    posterior: Posterior
    heights: Array  # (4,) of `FEET` when they are flat on the floor
    floor: float  # its height in the tracker's world, at the start
    sigmas: Sigmas  # that the encoder was given
    floor_drift: float  # metres by which the tracker's height wandered, and was followed
    on_floor: Array | None  # (T,) where the encoder was told that guessed feet stand on the floor

    @property
    def is_scale_sure(self) -> bool:
        return self.placement.scale_sigma < SCALE.sure

    def with_observations(self, observations: EgoObservations) -> "GroundedTrack":
        posterior = encode_mirrored(observations, self.sigmas, FLOOR.overlap, self.on_floor)
        return replace(self, observations=observations, posterior=posterior)


def ground(sampled: SampledTrack, placement: Placement, given_floor: float | None, wearer: Wearer) -> GroundedTrack:
    """A world whose vertical is known keeps its origin and heading. Any other starts at the wearer, facing -Y."""
    knows_gravity = sampled.camera.up is not None
    shows_feet = sampled.observations.has(ANKLES)
    scale_sigma = KNOWN.scale if sampled.camera.scale else float(np.clip(placement.scale_sigma, *SCALE.settled))
    sigmas = Sigmas(scale_sigma, KNOWN.tilt if knows_gravity else SETTLED_TILT)

    # A first, rough posterior shows where the feet stand.
    rough = encode_mirrored(placement.apply(sampled), sigmas, FLOOR.first_overlap)
    planted = rough.planted * sampled.tracked[:, None]
    shifts = _join_at_feet(rough, sampled)
    joints = rough.joints + shifts[:, None]
    levelling = _level_floor(joints, planted) if shows_feet and not knows_gravity else np.eye(3)
    joints = joints @ levelling.T
    levels = find_lowest_soles(joints, planted)[:, 2]
    drift = np.zeros(len(levels))
    if shows_feet and given_floor is None:
        drift = follow_floor(levels, planted.max(1) > 0.5, knows_gravity)
        if not may_drift(rough.origins) and not is_steady(drift):
            drift[:] = 0
    joints = joints - np.outer(drift, UP)[:, None]
    found_floor, _ = find_floor(joints, planted, may_tilt=False)
    likely_floor = found_floor if shows_feet else wearer.find_floor(joints, found_floor)
    floor = _choose_floor(given_floor, likely_floor, sampled)

    placement = placement.move(np.eye(3), shifts).move(levelling, -np.outer(drift + floor, UP))
    if not knows_gravity:
        facing = _face_forwards(joints[0])
        hips = facing @ joints[0, HIPS].mean(0)
        placement = placement.move(facing, -hips * [1, 1, 0])

    observations = placement.apply(sampled)
    on_floor = None
    if shows_feet:
        observations = _keep_standing(observations, sampled)
    elif not wearer.is_seated:  # the floor tells a crouch from a step down
        on_floor = _find_ground_floor(levels - found_floor)
    posterior = encode_mirrored(observations, sigmas, FLOOR.overlap, on_floor)
    heights = measure_foot_heights(posterior.joints, posterior.planted)
    return GroundedTrack(placement, observations, posterior, heights, floor, sigmas, float(np.ptp(drift)), on_floor)


def _level_floor(joints: Array, planted: Array) -> Array:
    """The rotation that levels the plane of the feet, unless they are no nearer to that than to a level one."""
    _, normal = find_floor(joints, planted, may_tilt=True)
    soles = find_lowest_soles(joints, planted)

    def measure_spread(direction: Array) -> float:
        heights = soles @ direction
        return float(np.abs(heights - np.median(heights)).mean())

    is_one_plane = measure_spread(normal) < max(DRIFT.climb, measure_spread(UP)) / 2
    return shortest_arc(normal, UP) if is_one_plane else np.eye(3)


def _choose_floor(given: float | None, found: float, sampled: SampledTrack) -> float:
    """Without feet to go by, a floor near a headset's origin is at it: the headset was shown where it is."""
    shows_feet = sampled.observations.has(ANKLES)
    if given is None:
        is_headset = not shows_feet and sampled.camera.scale and sampled.camera.up is not None
        return 0.0 if is_headset and abs(found) < FLOOR.guess_error else found
    if shows_feet and not abs(given - found) < FLOOR.wrong_floor:
        raise TakewrightError(f"the floor was given at {given:g} m, and the feet stand at {found:.2f} m")
    return given


def _find_ground_floor(heights: Array) -> Array:
    """(T,) whether guessed feet, at these `heights` over the floor, stand on it and not on another level."""
    lasting = median_filter(heights, round(FLOOR.level_time * RATE), mode="mirror")
    return np.abs(lasting) < FLOOR.guess_error


def _join_at_feet(posterior: Posterior, sampled: SampledTrack) -> Array:
    """(T, 3) shifts under which the feet neither slide nor change their level from one map to the next."""
    camera = sampled.camera
    steps = np.zeros((len(sampled.times), 3))
    if camera.map_starts is None:
        return steps
    weights = np.minimum(posterior.planted[1:], posterior.planted[:-1])[..., None] ** 2
    foot_steps = np.diff(posterior.joints[:, FEET], axis=0)
    slips = (weights * foot_steps).sum(1) / (weights.sum(1) + 0.1)
    levels = find_lowest_soles(posterior.joints, posterior.planted)[:, 2]
    reach = round(FLOOR.level_time * RATE)
    for start in camera.map_starts:
        lost = camera.times[camera.times < start][-1]
        first, last = np.searchsorted(sampled.times, [lost, start])
        if first > 0 and last < len(steps):
            before = np.median(levels[max(first - reach, 0) : first])
            after = np.median(levels[last : last + reach])
            steps[first : last + 1, :2] -= slips[first - 1 : last, :2]
            steps[first : last + 1, 2] -= (after - before) / (last + 1 - first)
    return np.cumsum(gaussian_filter1d(steps, 2, axis=0), axis=0)


def _keep_standing(observations: EgoObservations, sampled: SampledTrack) -> EgoObservations:
    """Where the camera was lost, it is as high as it must be for the feet to stay at the level at which they were."""
    tracked = sampled.tracked
    if tracked[sampled.times <= sampled.track_times[-1]].all():
        return observations
    lowest = smooth(observations.world[:, ANKLES, 2].min(1), 5)
    weights = tracked.astype(float)
    usual = gaussian_filter1d(lowest * weights, RATE) / (gaussian_filter1d(weights, RATE) + 1e-9)
    frames = np.arange(len(lowest))
    bridged = np.interp(frames, frames[tracked], usual[tracked])
    lift = smooth(np.where(tracked, 0, bridged - lowest), 3)
    return replace(observations, positions=observations.positions + np.outer(lift, UP))


def _face_forwards(joints: Array) -> Array:
    """The rotation about Z after which this pose (15, 3) faces -Y, as the rest pose does."""
    left = torso_frame(joints)[:, 0]
    return frame_from(UP, left).T[[1, 2, 0]] if length(left[:2]) > 1e-3 else np.eye(3)
