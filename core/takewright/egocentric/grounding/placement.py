"""Finds the scale of the camera's path and the vertical, from the way that the body moves. Both may drift."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit, unrotate
from takewright.egocentric.grounding.sampling import SampledTrack
from takewright.egocentric.joints import ANKLES, FEET, HIPS, SHOULDERS, TORSO
from takewright.egocentric.prior.encoder import KNOWN, Posterior, Sigmas, encode, encode_mirrored
from takewright.egocentric.prior.features import RATE, EgoObservations, smooth
from takewright.egocentric.settings import DRIFT, ENERGY, SCALE, SEARCH
from takewright.humanoid.t_pose import UP
from takewright.maths.interpolation import interpolate
from takewright.maths.rotations import shortest_arc

_SECOND = round(RATE)


@dataclass(frozen=True)
class Placement:
    """From the tracker's world to one that is level and in metres, at each of T frames."""

    scales: Array  # (T,)
    rotations: Array  # (T, 3, 3)
    shifts: Array  # (T, 3)
    scale_sigma: float  # the standard deviation of the log of the scale
    feet_sigma: float = np.inf  # the same if only the planted feet are believed, which clean poses make far smaller

    @property
    def scale(self) -> float:
        return float(np.exp(np.log(self.scales).mean()))

    @property
    def up(self) -> Array:
        return unit(self.rotations[:, 2].mean(0))

    @property
    def agrees_with_metres(self) -> bool:
        """Whether one steady scale of 1 is within the doubt of this estimate."""
        sigma = min(self.scale_sigma, self.feet_sigma)
        leeway = min(SCALE.metric_sigmas * sigma, np.log(SCALE.most_metric))
        return bool(sigma < SCALE.untold and np.abs(np.log(self.scales)).max() < leeway)

    def apply(self, sampled: SampledTrack) -> EgoObservations:
        """The track in the level world. Each step of the path is scaled and turned as its own frame is."""
        observations = sampled.observations
        steps = np.diff(observations.positions, axis=0, prepend=0)
        steps = self.scales[:, None] * rotate(self.rotations, steps)
        rotations = self.rotations @ observations.rotations
        positions = np.cumsum(steps, axis=0) + rotations @ sampled.lever + self.shifts
        return replace(observations, rotations=rotations, positions=positions)

    def move(self, rotation: Array, shift: Array) -> "Placement":
        """This placement, followed by a rotation and a shift (3,) or (T, 3)."""
        return replace(self, rotations=rotation @ self.rotations, shifts=self.shifts @ rotation.T + shift)


class _ScaleError(NamedTuple):
    """The log of the factor by which the camera's path is too large, and its standard deviation."""

    mean: float
    sigma: float


def guess_placement(sampled: SampledTrack) -> Placement:
    """What is given, or else a usual speed, and the mean direction of the body or of the head."""
    observations, camera = sampled.observations, sampled.camera
    if camera.up is not None:
        up = camera.up
    elif observations.has(TORSO):
        joints = observations.relative
        up = (joints[:, SHOULDERS].mean(1) - np.nanmean(joints[:, [*HIPS, *ANKLES]], 1)).mean(0)
    else:
        up = -observations.rotations[..., 2].mean(0)
    speed = _measure_speed(sampled)
    scale = camera.scale or (SCALE.usual_speed / speed if speed else 1.0)
    count = len(sampled.times)
    rotations = np.tile(_turn_upright(up), (count, 1, 1))
    return Placement(np.full(count, scale), rotations, np.zeros((count, 3)), 0 if camera.scale else np.inf)


def find_placement(sampled: SampledTrack) -> Placement:
    """Each round asks the encoder for the vertical, the scale and the contacts under a guess, and improves it."""
    placement = guess_placement(sampled)
    seeks_scale = sampled.camera.scale is None and _measure_speed(sampled) > 0
    seeks_up = sampled.camera.up is None
    if not seeks_scale and not seeks_up:
        return placement
    rounds = SCALE.rounds if seeks_scale else SCALE.rounds[-3:]
    for index, (scale_sigma, tilt_sigma) in enumerate(rounds):
        sigmas = Sigmas(KNOWN.scale if sampled.camera.scale else scale_sigma, tilt_sigma if seeks_up else KNOWN.tilt)
        placed = placement.apply(sampled)
        ask = encode_mirrored if index == len(rounds) - 1 else encode
        posterior = ask(placed, sigmas, SCALE.overlap)
        if seeks_scale:
            error = _ask_encoder(posterior, sampled.tracked, sigmas.scale)
            drift: Array | float = 0.0
            if index > 0 and placed.has(ANKLES):  # the first round's contacts are too rough
                by_feet, drift = _ask_feet(placed, posterior, sampled.tracked)
                swing_sigma = SCALE.swing_share * float(posterior.swing_sigmas.mean())
                error = _fuse(error, by_feet, swing_sigma)
                placement = replace(placement, feet_sigma=float(np.hypot(by_feet.sigma, swing_sigma)))
            scales = placement.scales * np.exp(-error.mean - drift)
            placement = replace(placement, scales=_steady(scales), scale_sigma=error.sigma)
        if seeks_up:
            placement = _level(placement, posterior, sampled.tracked, may_drift(placed.positions))
    return placement


def _measure_speed(sampled: SampledTrack) -> float:
    """The camera's mean speed in its own units, which is zero if it stands still."""
    path = gaussian_filter1d(sampled.observations.positions, 3, axis=0)
    speed = float(length(np.diff(path, axis=0)).mean() * RATE)
    return speed if speed > 1e-12 else 0.0


def _ask_encoder(posterior: Posterior, tracked: Array, prior_sigma: float) -> _ScaleError:
    """From the feet, the head's height and its bounce together. Sound from any start, but biased on unfamiliar motion.

    Each window's answer leans towards no error by the `prior_sigma` that it was given, which is mostly taken out.
    """
    weights = tracked[posterior.windows].mean(1) ** 4 + 1e-6
    precisions = np.maximum(posterior.scale_sigmas**-2, prior_sigma**-2)
    own_precisions = precisions - 0.5 * prior_sigma**-2
    mean = (weights * precisions) @ posterior.scale_errors / (weights @ own_precisions)
    return _ScaleError(float(mean), float(np.average(precisions, weights=weights) ** -0.5))


def _ask_feet(observations: EgoObservations, posterior: Posterior, tracked: Array) -> tuple[_ScaleError, Array | float]:
    """Seen from the camera, a planted foot moves back by as much as the camera moves on. By robust regression.

    The second result is how the error drifts about its mean, in each frame.
    """
    feet = _denoise_feet(observations, posterior, tracked)
    camera_steps = np.diff(smooth(observations.positions[:, None], 1), axis=0)
    foot_steps = np.diff(smooth(-feet, 1), axis=0)
    confidence = np.nan_to_num(observations.confidence, nan=1) * observations.seen
    planted = posterior.planted**1.5 * confidence[:, FEET] * tracked[:, None]
    planted = np.minimum(planted[1:], planted[:-1]) + 1e-9

    # Movement along the viewing ray is seen worst, and counts less.
    rays = unit(feet[1:])
    along_rays = rays * (rays * camera_steps).sum(-1, keepdims=True)
    counted = camera_steps - (1 - ENERGY.along_ray**-2) * along_rays
    products = np.stack([(counted * foot_steps).sum(-1), (counted * camera_steps).sum(-1)], -1)
    weights = planted
    for _ in range(4):
        sums = (weights[..., None] * products).sum(1)  # (steps, 2) the travel by the feet and by the camera
        by_feet, by_camera = sums.sum(0) + SCALE.inertia
        ratio = by_feet / by_camera
        slips = length(foot_steps - ratio * camera_steps)
        usual_slip = np.exp(np.average(np.log(slips + 1e-5), weights=planted))
        weights = planted / (1 + (slips / (2 * usual_slip)) ** 2)

    # Errors last for about half a second, so the residuals of such blocks give the standard deviation.
    residuals = np.add.reduceat(sums @ [1, -ratio], np.arange(0, len(sums), _SECOND // 2))
    sigma = (length(residuals) + SCALE.inertia) / max(by_feet, SCALE.inertia)
    error = _ScaleError(float(_to_log_error(ratio)), float(sigma))
    return error, _follow_scale(sums, ratio) if may_drift(observations.positions) else 0.0


def _denoise_feet(observations: EgoObservations, posterior: Posterior, tracked: Array) -> Array:
    """(T, 4, 3) `FEET` from the camera: a mix of the given ones and the encoder's, whose share falls on a long walk."""
    steps = length(np.diff(observations.positions, axis=0))
    walked = steps @ (posterior.planted.max(1) * tracked)[1:]
    share = SCALE.denoised / (1 + walked / SCALE.halving_walk)
    believed = posterior.joints - observations.positions[:, None]
    return ((1 - share) * np.nan_to_num(observations.relative) + share * believed)[:, FEET]


def _follow_scale(sums: Array, ratio: float) -> Array:
    """(T,) how the log error drifts about that of the whole take's `ratio`, from `_ask_feet`'s sums (T - 1, 2)."""
    nearby = _sum_nearby(np.pad(sums, [(0, 1), (0, 0)])) + SCALE.drift_inertia * np.array([ratio, 1])
    return _to_log_error(nearby[:, 0] / nearby[:, 1]) - _to_log_error(ratio)


def _to_log_error(ratio: Array | float) -> Array:
    """From the travel that the feet show, as a share of the camera's."""
    return np.log((1 - SCALE.foot_roll) / np.clip(ratio, 1 / SCALE.largest, SCALE.largest))


def _fuse(encoder: _ScaleError, feet: _ScaleError, swing_sigma: float) -> _ScaleError:
    """The feet are the more exact, but only as far as the estimator shows the whole of their swing."""
    share = encoder.sigma**2 / (encoder.sigma**2 + feet.sigma**2 + swing_sigma**2)
    apart = feet.mean - encoder.mean
    sigma = SCALE.calibration * np.sqrt(encoder.sigma**2 + (apart / 2) ** 2 + swing_sigma**2)
    return _ScaleError(encoder.mean + share * apart, float(sigma))


def _steady(scales: Array) -> Array:
    """The scales, or their mean if they hardly drift."""
    logs = np.log(scales)
    return scales if np.abs(logs - logs.mean()).max() > DRIFT.least else np.full_like(scales, np.exp(logs.mean()))


def _level(placement: Placement, posterior: Posterior, tracked: Array, follows_drift: bool) -> Placement:
    """Turns the placement so that the encoder's vertical points up: on average, or in every part of the take."""
    ups = unrotate(placement.rotations, posterior.ups)  # in the tracker's world
    ups *= tracked[:, None] + 1e-3
    mean_up = unit(ups.sum(0))
    middle = placement.rotations[len(ups) // 2]
    rotations = np.tile(_turn_upright(middle @ mean_up) @ middle, (len(ups), 1, 1))
    if follows_drift:
        nearby_ups = unit(_sum_nearby(ups))
        if (nearby_ups @ mean_up).min() < np.cos(DRIFT.least):
            rotations = rotations @ shortest_arc(nearby_ups, mean_up)
    return replace(placement, rotations=rotations)


def _turn_upright(up: Array) -> Array:
    """The least rotation that takes `up` to Z."""
    is_upside_down = unit(up)[2] <= -1 + 1e-12
    return np.diag([1.0, -1, -1]) if is_upside_down else shortest_arc(up, UP)


def may_drift(positions: Array) -> bool:
    """Whether the scale, the vertical and the height can drift. Within one room a tracker keeps seeing its own map."""
    spread = np.sqrt(positions.var(0).sum())
    return len(positions) > SEARCH.long * RATE and bool(spread > DRIFT.room)


def _sum_nearby(values: Array) -> Array:
    """(T, ...) Gaussian-weighted sums of `values` around each frame, for kernel regression."""
    starts = np.arange(0, len(values), _SECOND)
    sums = gaussian_filter1d(np.add.reduceat(values, starts), DRIFT.smoothing, axis=0, mode="constant")
    return interpolate(np.arange(len(values)), starts + _SECOND / 2, sums)
