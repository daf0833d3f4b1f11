"""Goals from the ground: heights near the floor are kept, nothing sinks into it, and what rests does not slide."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.feet.body_contacts import CONTACT_LANDMARKS
from takewright.feet.settings import BODY_CONTACTS, LOCK
from takewright.humanoid import landmarks
from takewright.humanoid.mapping import SIDES
from takewright.humanoid.t_pose import UP
from takewright.maths.easing import eased, envelope, nearness
from takewright.maths.series import frames_in
from takewright.retargeting.flesh import Flesh
from takewright.retargeting.kinematics import BodyModel
from takewright.retargeting.performer import Performer, closeness
from takewright.retargeting.settings import GOALS
from takewright.retargeting.solver import Goal

_HANDS, _ANKLES = landmarks.both("Hand"), landmarks.both("Ankle")
_KINDS = [name.removeprefix(SIDES[0]).removeprefix(SIDES[1]) for name in landmarks.NAMES]
_GUARDED = np.array(
    [kind not in ("Neck", "Fingers", "Hip", "Toe") for kind in _KINDS]
)  # those go with their neighbours


@dataclass(frozen=True, eq=False)
class Ground:
    """Goals for the heights of one character's landmarks. Arrays are (frames, L)."""

    floor: float
    model: BodyModel
    flesh: Flesh | None
    clearances: Array  # from each landmark down to its lowest skin
    undersides: Array  # the heights that that skin should have, by
    amounts: Array  # this share of the way from where it was
    precisions: Array
    guarded: Array  # (L,) those that are kept out of the floor

    @classmethod
    def from_performer(cls, performer: Performer, pinned: Array) -> "Ground":
        """`pinned` (frames, L) is how much a pin takes the place of the other goals."""
        pairing, floor, size = performer.pairing, performer.contacts.floor, performer.size
        heights, copied = np.maximum(performer.actor[..., 2] - floor, 0), performer.model.points[..., 2]
        # A part that is lower than an adult's thickness allows shows how thick it is.
        thickness = np.minimum(heights, size * landmarks.RADII)
        # A hand is one piece: what counts is its lowest point, at the wrist or at the fingertips.
        tips = heights[:, landmarks.both("Fingers")] - size * landmarks.RADII[landmarks.both("Fingers")]
        thickness[:, _HANDS] = np.maximum(thickness[:, _HANDS], heights[:, _HANDS] - np.maximum(tips, 0))
        gaps, resting = heights - thickness, np.zeros(heights.shape, bool)
        resting[:, CONTACT_LANDMARKS] = performer.contacts.body
        amounts = envelope(np.maximum(closeness(gaps / size, GOALS.near_floor), resting), performer.ease)
        amounts *= [performer.reach_of(point) * (kind in GOALS.heights) for point, kind in enumerate(_KINDS)]
        if performer.flesh:  # the mesh is brought down to rest, whatever the actor's thickness was
            on_floor = resting & (gaps < BODY_CONTACTS.near_floor * size)
            gaps = gaps * (1 - envelope(on_floor.astype(float), performer.ease))
        precisions = (amounts / [GOALS.heights.get(kind, 1) for kind in _KINDS]) ** 2

        clearances = pairing.girth * thickness
        soles = performer.soles[..., 2].reshape(-1, 2, 2).min(2)
        # A foot that was locked is on its own ground, which may be lower than the floor.
        is_locked = np.array(pairing.foot_strengths) > 0
        clearances[:, _ANKLES] = copied[:, _ANKLES] - np.where(is_locked, np.maximum(soles, floor), soles)
        low = np.maximum(
            closeness((soles - floor) / performer.model.body.size, (GOALS.floor_margin, GOALS.near_floor[0])),
            _planted(performer),
        )
        precisions[:, _ANKLES] = (low / np.where(pairing.foot_strengths, GOALS.foot, GOALS.touch)) ** 2
        precisions *= performer.present * (1 - pinned)
        undersides = floor + pairing.scale * gaps
        return cls(
            floor,
            performer.model,
            performer.flesh,
            clearances,
            undersides,
            amounts,
            precisions,
            _GUARDED & performer.present,
        )

    def measure_skin(self, frames: Array, unknowns: Array) -> None:
        if self.flesh:
            lowest, give = (
                self.flesh.lowest(*self.model.bone_heights(frames, unknowns)),
                self.model.body.size * GOALS.give,
            )
            points = self.model.pose(frames, unknowns).points if unknowns.any() else self.model.points[frames]
            self.clearances[frames[:, None], self.flesh.parts] = points[:, self.flesh.parts, 2] - lowest - give

    def goals(self, frames: Array, heights: Array) -> tuple[Array, Array]:
        wanted, least = self._bounds(frames)
        barrier = (
            self.guarded
            * (closeness((heights - least) / self.model.body.size, (0, GOALS.floor_margin)) / GOALS.floor) ** 2
        )
        pulls = self.precisions[frames] * (wanted - heights) + barrier * np.maximum(least - heights, 0)
        precisions = self.precisions[frames] + barrier
        return pulls / np.maximum(precisions, 1e-9), precisions

    def misses(self, heights: Array) -> Array:
        wanted, least = self._bounds(slice(None))
        return np.maximum(
            self.amounts * (self.precisions > 0) * np.abs(wanted - heights), self.guarded * (least - heights)
        )

    def _bounds(self, frames: Array | slice) -> tuple[Array, Array]:
        """The height that each landmark should have, and the least that it may."""
        clearances, copied = self.clearances[frames], self.model.points[frames, :, 2]
        least = self.floor + clearances
        return np.maximum(copied + self.amounts[frames] * (self.undersides[frames] + clearances - copied), least), least


def holds(performer: Performer, pinned: Array) -> list[Goal]:
    """Locked feet stay where they were put, and any other part that rests stays in one place."""
    points, width, goals = performer.model.points, frames_in(LOCK.ease, performer.rate), []
    for ankle, weight, strength in zip(_ANKLES, _planted(performer).T, performer.pairing.foot_strengths, strict=True):
        goals.append(
            performer.holding(ankle, points[:, ankle], strength * weight * (1 - pinned[:, ankle]), GOALS.foot, 1 - UP)
        )
    assert performer.contacts.body is not None
    for point, resting in zip(CONTACT_LANDMARKS, performer.contacts.body.T, strict=True):
        if _KINDS[point] in GOALS.holds and performer.present[point] and resting.any():
            shifts, reach = np.zeros((len(resting), 3)), performer.reach_of(point)
            for start, stop in runs(resting):
                shifts[start:stop] = np.median(points[start:stop, point], axis=0) - points[start:stop, point]
            target = points[:, point] + reach * eased(shifts, resting, width)
            weight = reach * nearness(resting, width) * (1 - pinned[:, point])
            goals.append(performer.holding(point, target, weight, GOALS.holds[_KINDS[point]], 1 - UP))
    return goals


def _planted(performer: Performer) -> Array:
    """(frames, 2): 1 while each foot is down, and fading around that."""
    down = performer.contacts.planted.reshape(-1, 2, 2).any(2)
    return envelope(down.astype(float), performer.ease)
