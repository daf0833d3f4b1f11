"""Finds the scale of the camera's path, the vertical and the floor, from the way that the body moves."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, rotate, unit
from takewright.body.rotations import frame_from, shortest_arc
from takewright.egocentric.features import RATE, Sightings
from takewright.egocentric.floor import UP, find_floor, foot_heights
from takewright.egocentric.joints import ANKLES, HIPS, torso_frame
from takewright.egocentric.prior import Belief, encode, encode_both_ways
from takewright.egocentric.timing import Sampled
from takewright.errors import TakewrightError

SETTLED = 0.05, 0.025  # doubts of the log of the scale, and of the vertical, once they are estimated or given
_ROUNDS = (1.1, 0.3), (0.7, 0.15), (0.4, 0.1), (0.3, 0.1), (0.3, 0.1)
_USUAL_SPEED = 0.4  # m/s
_TELLING_TRAVEL = 0.1  # metres that the camera must typically be from its mean place, for its scale to show
_WRONG_FLOOR = 0.5  # metres between the feet and a floor that was given


@dataclass(frozen=True)
class Placement:
    """From the tracker's world to one that is level and in metres."""

    scale: float
    turn: Array  # (3, 3)
    lever: Array  # (3,) metres from the tracked point to the camera, on the camera's axes
    shift: Array = field(default_factory=lambda: np.zeros(3))

    def carry(self, turns: Array, places: Array) -> tuple[Array, Array]:
        return self.turn @ turns, (self.scale * places + rotate(turns, self.lever)) @ self.turn.T + self.shift

    def of(self, sightings: Sightings) -> Sightings:
        turns, places = self.carry(sightings.turns, sightings.places)
        return replace(sightings, turns=turns, places=places)

    def moved(self, turn: Array, shift: Array | float = 0) -> "Placement":
        return replace(self, turn=turn @ self.turn, shift=turn @ self.shift + shift)


@dataclass(frozen=True)
class Grounded:
    """A track in a level world, in metres, with the floor at zero, and what the encoder believes of it."""

    placement: Placement
    sightings: Sightings
    belief: Belief
    heights: Array  # (4,) of `FEET` when they are flat on the floor
    is_scale_sure: bool


def ground(sampled: Sampled, floor: float | None) -> Grounded:
    """A world whose vertical is known keeps its origin and heading. Any other starts at the wearer, facing -Y."""
    camera, placement = sampled.camera, _place(sampled)
    belief = encode_both_ways(placement.of(sampled.sightings), SETTLED, 0.2)
    height, normal = find_floor(belief.joints, belief.planted * sampled.tracked[:, None], camera.up is None)
    if floor is not None and not abs(floor - height) < _WRONG_FLOOR:
        raise TakewrightError(f"the floor was given at {floor:g} m, and the feet stand at {height:.2f} m")
    turn, shift = np.eye(3), -UP * (height if floor is None else floor)
    if camera.up is None:
        level = shortest_arc(normal, UP)
        turn = _facing_forwards(belief.joints[0] @ level.T) @ level
        shift[:2] = -(turn @ belief.joints[0, HIPS].mean(0))[:2]
    placement = placement.moved(turn, shift)
    sightings = placement.of(sampled.sightings)
    belief = encode_both_ways(sightings, SETTLED, 0.6)
    travel = length(sightings.places - sightings.places.mean(0)).mean()
    is_sure = camera.scale is not None or bool(travel > _TELLING_TRAVEL)
    return Grounded(placement, sightings, belief, foot_heights(belief.joints, belief.planted), is_sure)


def _place(sampled: Sampled) -> Placement:
    """The encoder says how wrong a guess is, and is asked again with the better one until it has no objection."""
    sightings, tracked, scale, up = sampled.sightings, sampled.tracked, sampled.camera.scale, sampled.camera.up
    around = sightings.around
    spine = (around[:, 0] - around[:, [*HIPS, *ANKLES]].mean(1)).mean(0)
    speed = length(np.diff(gaussian_filter1d(sightings.places, 3, axis=0), axis=0)).mean() * RATE
    first = scale or (_USUAL_SPEED / speed if speed > 1e-12 else 1.0)
    placement = Placement(first, _upright(spine if up is None else up), sampled.camera.lever)
    for index, guesses in enumerate(_ROUNDS if scale is None or up is None else ()):
        doubts = guesses[0] if scale is None else SETTLED[0], guesses[1] if up is None else SETTLED[1]
        belief = (encode_both_ways if index == len(_ROUNDS) - 1 else encode)(placement.of(sightings), doubts, 0.2)
        if scale is None and speed > 1e-12:
            placement = replace(placement, scale=placement.scale / _scale_error(belief, tracked, doubts[0]))
        if up is None:
            placement = placement.moved(_upright(np.average(belief.ups, axis=0, weights=tracked + 1e-3)))
    return placement


def _upright(up: Array) -> Array:
    """The least turn that takes `up` to Z."""
    return shortest_arc(up, UP) if unit(up)[2] > -1 + 1e-12 else np.diag([1.0, -1, -1])


def _scale_error(belief: Belief, tracked: Array, doubt: float) -> float:
    """Each window's verdict leans towards no error by the doubt that it was told of, which is mostly taken out."""
    trust, precision = tracked[belief.windows].mean(1) ** 4 + 1e-6, np.maximum(belief.scale_spreads**-2, doubt**-2)
    return float(np.exp((trust * precision) @ belief.scale_errors / (trust @ (precision - 0.5 * doubt**-2))))


def _facing_forwards(joints: Array) -> Array:
    """The turn about Z after which this pose faces -Y, as the rest pose does."""
    left = torso_frame(joints)[:, 0]
    return frame_from(UP, left).T[[1, 2, 0]] if length(left[:2]) > 1e-3 else np.eye(3)
