"""Finds the scale of the camera's path, the vertical and the floor, from the way that the body moves."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit
from takewright.egocentric.grounding.floor import UP, find_floor, foot_heights
from takewright.egocentric.grounding.scale import error_by_encoder, error_by_feet
from takewright.egocentric.grounding.timing import Sampled
from takewright.egocentric.joints import ANKLES, FEET, HIPS, torso_frame
from takewright.egocentric.prior.encoder import SETTLED, Posterior, encode, encode_mirrored
from takewright.egocentric.prior.features import RATE, Observations
from takewright.egocentric.settings import FLOOR
from takewright.errors import TakewrightError
from takewright.maths.rotations import frame_from, shortest_arc

OVERLAP = 0.6  # of the encoder's windows, in the pass whose belief is kept
_ROUNDS = (1.1, 0.3), (0.7, 0.15), (0.4, 0.1), (0.3, 0.1), (0.3, 0.1)
_USUAL_SPEED = 0.4  # m/s
_TELLING_TRAVEL = 0.1  # metres that the camera must typically be from its mean place, for its scale to show


@dataclass(frozen=True)
class Placement:
    """From the tracker's world to one that is level and in metres."""

    scale: float
    rotation: Array  # (3, 3)
    lever: Array  # (3,) metres from the tracked point to the camera, on the camera's axes
    shift: Array = field(default_factory=lambda: np.zeros(3))

    def of(self, observations: Observations) -> Observations:
        positions = self.scale * observations.positions + rotate(observations.rotations, self.lever)
        return replace(
            observations,
            rotations=self.rotation @ observations.rotations,
            positions=positions @ self.rotation.T + self.shift,
        )

    def moved(self, rotation: Array, shift: Array | float = 0) -> "Placement":
        return replace(self, rotation=rotation @ self.rotation, shift=rotation @ self.shift + shift)


@dataclass(frozen=True)
class Grounded:
    """A track in a level world, in metres, with the floor at zero, and what the encoder believes of it."""

    placement: Placement
    observations: Observations
    posterior: Posterior
    heights: Array  # (4,) of `FEET` when they are flat on the floor
    is_scale_sure: bool


def ground(sampled: Sampled, floor: float | None) -> Grounded:
    """A world whose vertical is known keeps its origin and heading. Any other starts at the wearer, facing -Y."""
    camera, placement = sampled.camera, _place(sampled)
    posterior = encode_mirrored(placement.of(sampled.observations), SETTLED, 0.2)
    height, normal = find_floor(posterior.joints, posterior.planted * sampled.tracked[:, None], camera.up is None)
    if floor is not None and not abs(floor - height) < FLOOR.wrong_floor:
        raise TakewrightError(f"the floor was given at {floor:g} m, and the feet stand at {height:.2f} m")
    rotation, shift = np.eye(3), -UP * (height if floor is None else floor)
    if camera.up is None:
        level = shortest_arc(normal, UP)
        rotation = _facing_forwards(posterior.joints[0] @ level.T) @ level
        shift[:2] = -(rotation @ posterior.joints[0, HIPS].mean(0))[:2]
    placement = placement.moved(rotation, shift)
    observations = placement.of(sampled.observations)
    if not sampled.tracked[sampled.times <= sampled.track_times[-1]].all():
        observations = _standing(observations, sampled.tracked)
    posterior = encode_mirrored(observations, SETTLED, OVERLAP)
    path = observations.positions[sampled.tracked]
    is_sure = camera.scale is not None or bool(
        len(path) > RATE and length(path - path.mean(0)).mean() > _TELLING_TRAVEL
    )
    return Grounded(placement, observations, posterior, foot_heights(posterior.joints, posterior.planted), is_sure)


def _standing(observations: Observations, tracked: Array) -> Observations:
    """Where the camera was lost, it is as high as it must be for the feet to stay at the level at which they were."""
    lowest = gaussian_filter1d(observations.world[:, FEET, 2].reshape(-1, 2, 2).mean(2).min(1), 5, mode="nearest")
    frames, known = np.arange(len(lowest)), tracked.astype(float)
    usual = (gaussian_filter1d(lowest * known, RATE) / (gaussian_filter1d(known, RATE) + 1e-9))[tracked]
    lift = (np.interp(frames, frames[tracked], usual) - lowest) * ~tracked
    return replace(
        observations, positions=observations.positions + np.outer(gaussian_filter1d(lift, 3, mode="nearest"), UP)
    )


def _place(sampled: Sampled) -> Placement:
    """Each round asks the encoder for the vertical and the contacts under a guess, and so gets a better guess."""
    observations, tracked, scale, up = sampled.observations, sampled.tracked, sampled.camera.scale, sampled.camera.up
    relative = observations.relative
    spine = (relative[:, 0] - relative[:, [*HIPS, *ANKLES]].mean(1)).mean(0)
    speed = length(np.diff(gaussian_filter1d(observations.positions, 3, axis=0), axis=0)).mean() * RATE
    first = scale or (_USUAL_SPEED / speed if speed > 1e-12 else 1.0)
    placement = Placement(first, _upright(spine if up is None else up), sampled.camera.lever)
    for index, guesses in enumerate(_ROUNDS if scale is None or up is None else ()):
        sigmas = guesses[0] if scale is None else SETTLED[0], guesses[1] if up is None else SETTLED[1]
        placed = placement.of(observations)
        posterior = (encode_mirrored if index == len(_ROUNDS) - 1 else encode)(placed, sigmas, 0.1)
        if scale is None and speed > 1e-12:
            error = (
                error_by_feet(placed, posterior, tracked) if index else error_by_encoder(posterior, tracked, sigmas[0])
            )
            placement = replace(placement, scale=placement.scale / error)
        if up is None:
            placement = placement.moved(_upright(np.average(posterior.ups, axis=0, weights=tracked + 1e-3)))
    return placement


def _upright(up: Array) -> Array:
    """The least turn that takes `up` to Z."""
    return shortest_arc(up, UP) if unit(up)[2] > -1 + 1e-12 else np.diag([1.0, -1, -1])


def _facing_forwards(joints: Array) -> Array:
    """The turn about Z after which this pose faces -Y, as the rest pose does."""
    left = torso_frame(joints)[:, 0]
    return frame_from(UP, left).T[[1, 2, 0]] if length(left[:2]) > 1e-3 else np.eye(3)
