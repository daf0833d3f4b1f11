"""Stands a placed track on a floor at zero, and asks the encoder for the motion there."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from takewright.arrays import Array, length
from takewright.egocentric.grounding.drift import floor_drift
from takewright.egocentric.grounding.floor import UP, find_floor, foot_heights, lowest_feet
from takewright.egocentric.grounding.placement import Placement, place
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.joints import ANKLES, FEET, HIPS, torso_frame
from takewright.egocentric.prior.encoder import KNOWN, SETTLED, Posterior, encode_mirrored
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import DRIFT, FLOOR, MAPS, SCALE
from takewright.errors import TakewrightError
from takewright.maths.rotations import frame_from, shortest_arc


@dataclass(frozen=True)
class Grounded:
    """A track in a level world, in metres, with the floor at zero, and the encoder's posterior there."""

    placement: Placement
    observations: Observations
    posterior: Posterior
    heights: Array  # (4,) of `FEET` when they are flat on the floor
    floor: float  # its height in the tracker's world, at the start
    sigmas: tuple[float, float]  # that the encoder was given

    @property
    def is_scale_sure(self) -> bool:
        return self.placement.scale_sigma < SCALE.sure

    def encoded(self, observations: Observations) -> "Grounded":
        posterior = encode_mirrored(observations, self.sigmas, FLOOR.overlap)
        return replace(self, observations=observations, posterior=posterior)


def ground(sampled: Sampled, floor: float | None) -> Grounded:
    """A world whose vertical is known keeps its origin and heading. Any other starts at the wearer, facing -Y."""
    camera, placement, shows_feet = sampled.camera, place(sampled), sampled.observations.has(ANKLES)
    sigmas = (
        KNOWN[0] if camera.scale else float(np.clip(placement.scale_sigma, *SCALE.settled)),
        SETTLED[1] if camera.up is None else KNOWN[1],
    )
    posterior = encode_mirrored(placement.of(sampled), sigmas, FLOOR.first_overlap)
    planted, shifts = posterior.planted * sampled.tracked[:, None], _joined_at_feet(posterior, sampled)
    placement, joints = placement.moved(np.eye(3), shifts), posterior.joints + shifts[:, None]
    level = _levelling(joints, planted) if camera.up is None and shows_feet else np.eye(3)
    levels = lowest_feet(joints @ level.T, planted)[:, 2]
    drift = floor_drift(levels, planted.max(1) > 0.5, camera.up is not None) * (shows_feet and floor is None)
    joints = joints @ level.T - np.outer(drift, UP)[:, None]
    height = find_floor(joints, planted, False)[0]
    floor = _chosen_floor(floor, height, sampled)
    placement = placement.moved(level, -np.outer(drift + floor, UP))
    if camera.up is None:
        facing = _facing_forwards(joints[0])
        placement = placement.moved(facing, -(facing @ joints[0, HIPS].mean(0)) * [1, 1, 0])
    observations, on_floor = placement.of(sampled), None
    if not shows_feet:  # the floor tells a crouch from a step down
        on_floor = np.abs(median_filter(levels - height, round(FLOOR.storey_time * RATE), mode="mirror")) < FLOOR.storey
    elif not sampled.tracked[sampled.times <= sampled.track_times[-1]].all():
        observations = _standing(observations, sampled.tracked)
    posterior = encode_mirrored(observations, sigmas, FLOOR.overlap, on_floor)
    heights = foot_heights(posterior.joints, posterior.planted)
    return Grounded(placement, observations, posterior, heights, floor, sigmas)


def _levelling(joints: Array, planted: Array) -> Array:
    """The rotation that levels the plane of the feet, unless they are no nearer to that than to a level one."""
    normal, feet = find_floor(joints, planted, True)[1], lowest_feet(joints, planted)
    tilted, level = (np.abs(heights - np.median(heights)).mean() for heights in (feet @ normal, feet[:, 2]))
    return shortest_arc(normal, UP) if tilted < max(DRIFT.climb / 2, level / 2) else np.eye(3)


def _chosen_floor(given: float | None, found: float, sampled: Sampled) -> float:
    """Without feet to go by, a floor near a headset's origin is at it: the headset was shown where it is."""
    shows_feet, camera = sampled.observations.has(ANKLES), sampled.camera
    if given is None:
        is_staged = not shows_feet and camera.scale and camera.up is not None and abs(found) < FLOOR.stage
        return 0.0 if is_staged else found
    if not abs(given - found) < (FLOOR.wrong_floor if shows_feet else 2 * FLOOR.wrong_floor):
        raise TakewrightError(f"the floor was given at {given:g} m, and the feet stand at {found:.2f} m")
    return given


def _joined_at_feet(posterior: Posterior, sampled: Sampled) -> Array:
    """(T, 3) shifts under which the feet neither slide nor change their level from one map to the next."""
    steps, camera, reach = np.zeros((len(sampled.times), 3)), sampled.camera, round(MAPS.level_time * RATE)
    if camera.map_starts is None:
        return steps
    weights = np.minimum(posterior.planted[1:], posterior.planted[:-1])[..., None] ** 2
    slips = (weights * np.diff(posterior.joints[:, FEET], axis=0)).sum(1) / (weights.sum(1) + 0.1)
    levels = lowest_feet(posterior.joints, posterior.planted)[:, 2]
    for start in camera.map_starts:
        first, last = np.searchsorted(sampled.times, [camera.times[camera.times < start][-1], start])
        if first > 0 and last < len(steps):
            steps[first : last + 1, :2] -= slips[first - 1 : last, :2]
            rise = np.median(levels[last : last + reach]) - np.median(levels[max(first - reach, 0) : first])
            steps[first : last + 1, 2] -= rise / (last + 1 - first)
    return np.cumsum(gaussian_filter1d(steps, 2, axis=0), axis=0)


def _standing(observations: Observations, tracked: Array) -> Observations:
    """Where the camera was lost, it is as high as it must be for the feet to stay at the level at which they were."""
    lowest = gaussian_filter1d(observations.world[:, ANKLES, 2].min(1), 5, mode="nearest")
    frames, known = np.arange(len(lowest)), tracked.astype(float)
    usual = (gaussian_filter1d(lowest * known, RATE) / (gaussian_filter1d(known, RATE) + 1e-9))[tracked]
    lift = gaussian_filter1d((np.interp(frames, frames[tracked], usual) - lowest) * ~tracked, 3, mode="nearest")
    return replace(observations, positions=observations.positions + np.outer(lift, UP))


def _facing_forwards(joints: Array) -> Array:
    """The rotation about Z after which this pose faces -Y, as the rest pose does."""
    left = torso_frame(joints)[:, 0]
    return frame_from(UP, left).T[[1, 2, 0]] if length(left[:2]) > 1e-3 else np.eye(3)
