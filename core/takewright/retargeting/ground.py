"""Goals from the ground: heights near the floor are kept, nothing sinks into it, and what rests does not slide."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.feet.body_contacts import CONTACT_LANDMARKS
from takewright.feet.settings import CONTACTS, LOCK
from takewright.humanoid import landmarks
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import eased, envelope, nearness
from takewright.maths.series import frames_in
from takewright.retargeting.pairing import SampledPairing, closeness
from takewright.retargeting.settings import GOALS
from takewright.retargeting.solver import Goal

_HANDS = landmarks.both("Hand")
_FINGERS = landmarks.both("Fingers")
_ANKLES = landmarks.both("Ankle")
_KINDS = [name.removeprefix("Left").removeprefix("Right") for name in landmarks.NAMES]
# The others are kept out of the floor by their neighbours.
_GUARDED = np.array([kind not in ("Neck", "Fingers", "Hip", "Toe") for kind in _KINDS])


@dataclass(frozen=True, eq=False)
class HeightGoals:
    """Goals for the heights of one character's landmarks. Arrays are (frames, L)."""

    pair: SampledPairing
    clearances: Array  # metres from each landmark down to its lowest skin
    undersides: Array  # the heights that that skin should have
    shares: Array  # how much of the way there it should go, from where it was
    precisions: Array

    @classmethod
    def from_pair(cls, pair: SampledPairing, pinned: Array) -> "HeightGoals":
        """`pinned` (frames, L) is how much a pin takes the place of the other goals."""
        floor = pair.contacts.floor
        heights = np.maximum(pair.actor[..., 2] - floor, 0)
        thickness = _measure_undersides(heights, pair.size)
        gaps = heights - thickness
        resting = np.zeros(heights.shape, bool)
        resting[:, CONTACT_LANDMARKS] = pair.contacts.body
        shares = envelope(np.maximum(closeness(gaps / pair.size, GOALS.near_floor), resting), pair.ease)
        shares *= [pair.reach_of(point) if kind in GOALS.heights else 0 for point, kind in enumerate(_KINDS)]
        if pair.skin:  # the mesh is brought down to rest, whatever the actor's thickness was
            on_floor = resting & (gaps < CONTACTS.near_floor * pair.size)
            gaps = gaps * (1 - envelope(on_floor.astype(float), pair.ease))
        precisions = (shares / [GOALS.heights.get(kind, 1) for kind in _KINDS]) ** 2
        clearances = pair.pairing.girth * thickness

        soles = pair.soles[..., 2].reshape(-1, 2, 2).min(2)
        is_locked = np.array(pair.pairing.foot_strengths) > 0
        # A foot that was locked is on its own ground, which may be lower than the floor.
        clearances[:, _ANKLES] = pair.model.points[:, _ANKLES, 2] - np.where(is_locked, np.maximum(soles, floor), soles)
        sole_heights = (soles - floor) / pair.model.body.size
        low = np.maximum(closeness(sole_heights, (GOALS.floor_margin, GOALS.near_floor[0])), _weigh_stances(pair))
        precisions[:, _ANKLES] = (low / np.where(is_locked, LOCK.planted, GOALS.touch)) ** 2
        precisions *= pair.present * (1 - pinned)
        return cls(pair, clearances, floor + pair.pairing.scale * gaps, shares, precisions)

    def measure_skin(self, frames: Array, unknowns: Array) -> None:
        skin, model = self.pair.skin, self.pair.model
        if skin:
            lowest = skin.find_lowest(*model.find_bone_heights(frames, unknowns))
            points = model.pose(frames, unknowns).points if unknowns.any() else model.points[frames]
            give = model.body.size * GOALS.give
            self.clearances[frames[:, None], skin.parts] = points[:, skin.parts, 2] - lowest - give

    def find_errors(self, frames: Array, heights: Array) -> tuple[Array, Array]:
        wanted, least = self._find_bounds(frames)
        near_floor = closeness((heights - least) / self.pair.model.body.size, (0, GOALS.floor_margin))
        barrier = _GUARDED * self.pair.present * (near_floor / LOCK.ground) ** 2
        # What is deep in the floor, such as a pack that is lain on, outweighs all that would rest on it.
        barrier = barrier * np.clip((least - heights) / GOALS.floor_margin, 1, GOALS.deep_weight)
        pulls = self.precisions[frames] * (wanted - heights) + barrier * np.maximum(least - heights, 0)
        precisions = self.precisions[frames] + barrier
        return pulls / np.maximum(precisions, 1e-9), precisions

    def measure_misses(self, heights: Array) -> Array:
        wanted, least = self._find_bounds(slice(None))
        off_goal = self.shares * (self.precisions > 0) * np.abs(wanted - heights)
        under_floor = _GUARDED * self.pair.present * (least - heights)
        return np.maximum(off_goal, under_floor)

    def _find_bounds(self, frames: Array | slice) -> tuple[Array, Array]:
        """The height that each landmark should have, and the least that it may."""
        clearances = self.clearances[frames]
        copied = self.pair.model.points[frames, :, 2]
        wanted = copied + self.shares[frames] * (self.undersides[frames] + clearances - copied)
        least = self.pair.contacts.floor + clearances
        return np.maximum(wanted, least), least


def make_rest_goals(pair: SampledPairing, pinned: Array) -> list[Goal]:
    """Locked feet stay where they were put, and any other part that rests stays in one place."""
    points = pair.model.points
    width = frames_in(LOCK.ease, pair.rate)
    goals = []
    for ankle, stance, strength in zip(_ANKLES, _weigh_stances(pair).T, pair.pairing.foot_strengths, strict=True):
        weight = strength * stance * (1 - pinned[:, ankle])
        goals.append(pair.hold(ankle, points[:, ankle], weight, LOCK.planted, 1 - UP))
    assert pair.contacts.body is not None
    for point, resting in zip(CONTACT_LANDMARKS, pair.contacts.body.T, strict=True):
        if _KINDS[point] in GOALS.holds and pair.present[point] and resting.any():
            path = points[:, point]
            shifts = np.zeros(path.shape)
            for start, stop in runs(resting):
                shifts[start:stop] = np.median(path[start:stop], axis=0) - path[start:stop]
            reach = pair.reach_of(point)
            target = path + reach * eased(shifts, resting, width)
            weight = reach * nearness(resting, width) * (1 - pinned[:, point])
            goals.append(pair.hold(point, target, weight, GOALS.holds[_KINDS[point]], 1 - UP))
    return goals


def _measure_undersides(heights: Array, size: float) -> Array:
    """(frames, L) metres from each of an actor's landmarks down to its skin, given their heights above the floor."""
    # A part that is lower than an adult's thickness allows shows how thick it is.
    thickness = np.minimum(heights, size * landmarks.RADII)
    # A hand is one piece: what counts is its lowest point, at the wrist or at the fingertips.
    fingertips = np.maximum(heights[:, _FINGERS] - size * landmarks.RADII[_FINGERS], 0)
    thickness[:, _HANDS] = np.maximum(thickness[:, _HANDS], heights[:, _HANDS] - fingertips)
    return thickness


def _weigh_stances(pair: SampledPairing) -> Array:
    """(frames, 2): 1 while each foot is down, and fading around that."""
    down = pair.contacts.planted.reshape(-1, 2, 2).any(2)
    return envelope(down.astype(float), pair.ease)
