"""Finds the scale of the camera's path and the vertical, from the way that the body moves. Both may drift."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit
from takewright.egocentric.grounding.drift import explores, local_sums
from takewright.egocentric.grounding.floor import UP
from takewright.egocentric.grounding.scale import by_encoder, by_feet, fused
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.joints import ANKLES, HIPS, SHOULDERS, TORSO
from takewright.egocentric.prior.encoder import KNOWN, Posterior, encode, encode_mirrored
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import DRIFT, SCALE
from takewright.maths.rotations import shortest_arc


@dataclass(frozen=True)
class Placement:
    """From the tracker's world to one that is level and in metres, at each of T frames."""

    scales: Array  # (T,)
    rotations: Array  # (T, 3, 3)
    shifts: Array  # (T, 3)
    scale_sigma: float  # the standard deviation of the log of the scale

    @property
    def scale(self) -> float:
        return float(np.exp(np.log(self.scales).mean()))

    @property
    def up(self) -> Array:
        return unit(self.rotations[:, 2].mean(0))

    def of(self, sampled: Sampled) -> Observations:
        """Each step of the path is scaled and turned as its own frame is."""
        observations = sampled.observations
        steps = self.scales[:, None] * rotate(self.rotations, np.diff(observations.positions, axis=0, prepend=0))
        rotations = self.rotations @ observations.rotations
        positions = np.cumsum(steps, axis=0) + rotations @ sampled.lever + self.shifts
        return replace(observations, rotations=rotations, positions=positions)

    def moved(self, rotation: Array, shift: Array | float = 0) -> "Placement":
        return replace(self, rotations=rotation @ self.rotations, shifts=self.shifts @ rotation.T + shift)


def first_placement(sampled: Sampled) -> Placement:
    """What is given, or else a usual speed, and the mean direction of the body or of the head."""
    observations, camera, count = sampled.observations, sampled.camera, len(sampled.times)
    up = camera.up
    if up is None and observations.has(TORSO):
        relative = observations.relative
        up = (relative[:, SHOULDERS].mean(1) - np.nanmean(relative[:, [*HIPS, *ANKLES]], 1)).mean(0)
    elif up is None:
        up = -observations.rotations[..., 2].mean(0)
    speed = _speed(sampled)
    scales = np.full(count, camera.scale or (SCALE.usual_speed / speed if speed else 1.0))
    return Placement(scales, np.tile(upright(up), (count, 1, 1)), np.zeros((count, 3)), 0 if camera.scale else np.inf)


def place(sampled: Sampled) -> Placement:
    """Each round asks the encoder for the vertical, the scale and the contacts under a guess, and improves it."""
    placement, camera, tracked = first_placement(sampled), sampled.camera, sampled.tracked
    seeks_scale, seeks_up = camera.scale is None and _speed(sampled) > 0, camera.up is None
    for index, guesses in enumerate(SCALE.rounds if seeks_scale else SCALE.rounds[-3:] if seeks_up else ()):
        sigmas = KNOWN[0] if camera.scale else guesses[0], guesses[1] if seeks_up else KNOWN[1]
        placed, is_last = placement.of(sampled), guesses is SCALE.rounds[-1]
        posterior = (encode_mirrored if is_last else encode)(placed, sigmas, SCALE.overlap)
        if seeks_scale:
            encoder = by_encoder(posterior, tracked, sigmas[0])
            feet, drift = by_feet(placed, posterior, tracked) if index else (None, 0.0)
            error, sigma = fused(encoder, feet, posterior)
            scales = placement.scales * np.exp(-error - drift)
            placement = replace(placement, scales=_drifting_or_steady(scales), scale_sigma=sigma)
        if seeks_up:
            placement = _levelled(placement, posterior, tracked, explores(placed.positions))
    return placement


def _speed(sampled: Sampled) -> float:
    path = gaussian_filter1d(sampled.observations.positions, 3, axis=0)
    speed = float(length(np.diff(path, axis=0)).mean() * RATE)
    return speed if speed > 1e-12 else 0.0


def _drifting_or_steady(scales: Array) -> Array:
    logs = np.log(scales)
    return scales if np.ptp(logs) > DRIFT.least_scale else np.full_like(scales, np.exp(logs.mean()))


def _levelled(placement: Placement, posterior: Posterior, tracked: Array, may_drift: bool) -> Placement:
    ups = rotate(placement.rotations.swapaxes(1, 2), posterior.ups) * (
        tracked[:, None] + 1e-3
    )  # in the tracker's world
    mean, middle = unit(ups.sum(0)), placement.rotations[len(ups) // 2]
    rotations = np.tile(upright(middle @ mean) @ middle, (len(ups), 1, 1))
    if may_drift and ((local := unit(local_sums(ups))) @ mean).min() < np.cos(DRIFT.least_tilt):
        rotations = rotations @ shortest_arc(local, mean)
    return replace(placement, rotations=rotations)


def upright(up: Array) -> Array:
    """The least rotation that takes `up` to Z."""
    return shortest_arc(up, UP) if unit(up)[2] > -1 + 1e-12 else np.diag([1.0, -1, -1])
