"""Simulated egocentric takes, sound and with a tracker's faults, each with the truth that it was made from."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from takewright.arrays import Array, length, rotate, unrotate
from takewright.demo.ego import perform_joints, record_head_camera, record_headset
from takewright.egocentric.joints import WRISTS
from takewright.egocentric.prior.features import RATE
from takewright.egocentric.track import EgoTrack
from takewright.maths.quaternions import from_quaternions, to_quaternions
from takewright.maths.rotations import about_z, from_rotvec

X, Y, Z = np.eye(3)
_STRIDE = 34 / RATE  # seconds, of `walk`


class Wearer(NamedTuple):
    """True motion at 30 Hz, with the floor at zero."""

    joints: Array  # (frames, 15, 3)
    head: Array  # (frames, 3, 3)
    pivots: Array  # (frames, 3) of the head

    @property
    def times(self) -> Array:
        return np.arange(len(self.joints)) / RATE

    def pick(self, frames: Array | slice) -> "Wearer":
        return Wearer(self.joints[frames], self.head[frames], self.pivots[frames])

    def shift(self, path: Array) -> "Wearer":
        return Wearer(self.joints + path[:, None], self.head, self.pivots + path)

    def climb(self, metres: float, start: float, stop: float) -> "Wearer":
        return self.shift(np.outer(np.interp(self.times, [start, stop], [0, metres]), Z))

    def look(self, rotvecs: Array) -> "Wearer":
        return self._replace(head=self.head @ from_rotvec(rotvecs))

    def steer(self, radians_a_second: float) -> "Wearer":
        turns = about_z(radians_a_second * self.times)
        steps = rotate(turns, np.diff(self.pivots, axis=0, prepend=0))
        pivots = np.cumsum(steps, axis=0)
        joints = (self.joints - self.pivots[:, None]) @ turns.swapaxes(1, 2) + pivots[:, None]
        return Wearer(joints, turns @ self.head, pivots)

    def grow(self, factor: float) -> "Wearer":
        return Wearer(factor * self.joints, self.head, factor * self.pivots)

    def jolt(self, frames: Array, metres: Array) -> "Wearer":
        """Moved by this much in these frames alone."""
        path = np.zeros_like(self.pivots)
        path[frames] = metres
        return self.shift(path)

    def flinch(self, frames: Array, rotvec: Array) -> "Wearer":
        """With the head turned by this much in these frames alone."""
        rotvecs = np.zeros_like(self.pivots)
        rotvecs[frames] = rotvec
        return self.look(rotvecs)

    def hold_hands(self, left: list[float]) -> "Wearer":
        """With the left wrist here on the head's axes, and the right one opposite it."""
        joints = self.joints.copy()
        joints[:, WRISTS] = self.pivots[:, None] + np.array([left, left * (1 - 2 * X)]) @ self.head.swapaxes(1, 2)
        return self._replace(joints=joints)


@dataclass(frozen=True)
class EgoCase:
    track: EgoTrack
    joints: Array  # where they really were
    metre: float  # in the camera track's units
    up: Array  # in its world
    findings: tuple[str, ...] = ()  # the kinds that should be reported

    def expecting(self, *kinds: str) -> "EgoCase":
        return replace(self, findings=(*self.findings, *kinds))

    def with_camera(self, rows: Array | slice = slice(None), **fields: Any) -> "EgoCase":
        return replace(self, track=replace(self.track, camera=replace(self.track.camera, **fields)[rows]))


@cache
def perform(seconds: float) -> Wearer:
    return Wearer(*perform_joints(seconds))


def stand(seconds: float) -> Wearer:
    return perform(5).pick(np.full(round(seconds * RATE), 25))


@cache
def walk(seconds: float) -> Wearer:
    """The stride of the performance that ends most nearly as it starts, over and over."""
    joints, head, pivots = perform(5).pick(slice(30, 150))
    states = np.c_[joints - pivots[:, None] * (X + Y), 5 * np.gradient(joints, axis=0)]
    mismatch = length(states[:, None] - states).mean(-1)
    is_stride = np.triu(length(pivots[:, None] - pivots) > 0.5, 25)
    first, last = np.unravel_index(np.where(is_stride, mismatch, np.inf).argmin(), mismatch.shape)
    laps, frames = np.divmod(np.arange(round(seconds * RATE)), last - first)
    travel = np.outer(laps, (pivots[last] - pivots[first]) * (X + Y))
    return Wearer(joints, head, pivots).pick(first + frames).shift(travel)


def pace(seconds: float) -> Wearer:
    """Three seconds of walking, forwards and backwards in turn."""
    return walk(4).pick(np.abs(np.arange(round(seconds * RATE)) % 180 - 90))


def look_in_step(seconds: float) -> Wearer:
    """A walk in which the head swings once in each stride, so that every stride looks like the next."""
    wearer = walk(seconds)
    return wearer.look(0.3 * np.outer(np.sin(2 * np.pi * wearer.times / _STRIDE), Z))


def glance(wearer: Wearer, radians: float = 0.5) -> Wearer:
    return wearer.look(radians * np.c_[0.4 * np.sin(3.1 * wearer.times), 0 * wearer.times, np.sin(4.3 * wearer.times)])


def film(wearer: Wearer, noise: float = 0.065, seed: int = 0, is_known: bool = False) -> EgoCase:
    """Through a head camera and a pose estimator. With `is_known`, the track comes with its scale and vertical."""
    take = record_head_camera(*wearer, noise, np.random.default_rng(seed))
    case = EgoCase(take.track, take.joints, 1 / take.scale, take.up)
    return case.with_camera(scale=take.scale, up=take.up) if is_known else case


def wear(wearer: Wearer, given: list[int] = WRISTS, origin: Array = -Z) -> EgoCase:
    """Through a headset, whose world has its origin here."""
    moved = wearer.shift(np.tile(-origin, (len(wearer.joints), 1)))
    return EgoCase(record_headset(*moved, given), wearer.joints, 1.0, Z)


def turn_device(case: EgoCase, rotvec: Array) -> EgoCase:
    return case.with_camera(rotations=case.track.camera.rotations @ from_rotvec(rotvec))


def invert(case: EgoCase) -> EgoCase:
    rotations, positions = case.track.camera.rotations, case.track.camera.positions
    case = case.with_camera(rotations=rotations.swapaxes(1, 2), positions=-unrotate(rotations, positions))
    return case.expecting("inverted_track")


def reorder(case: EgoCase) -> EgoCase:
    rotations = from_quaternions(np.roll(to_quaternions(case.track.camera.rotations), 1, -1))
    return case.with_camera(rotations=rotations).expecting("quaternion_order")


def to_unity(case: EgoCase) -> EgoCase:
    world, device = np.diag([-1.0, 1, 1]), np.diag([1.0, 1, -1])
    camera = case.track.camera
    case = case.with_camera(rotations=world @ camera.rotations @ device, positions=camera.positions @ world)
    return replace(case, track=replace(case.track, joints=case.track.joints @ world)).expecting("left_handed")


def jump(case: EgoCase, frame: int, metres: Array, rotvec: Array = 0 * Z) -> EgoCase:
    rotations, positions = case.track.camera.rotations.copy(), case.track.camera.positions.copy()
    turn = from_rotvec(rotvec)
    rotations[frame:] = turn @ rotations[frame:]
    positions[frame:] = (positions[frame:] - positions[frame]) @ turn.T + positions[frame] + metres * case.metre
    return case.with_camera(rotations=rotations, positions=positions).expecting("camera_jump")


def knock(case: EgoCase, frame: int) -> EgoCase:
    """The camera really turns on the head, and slips sideways."""
    joints, rotations = case.track.joints.copy(), case.track.camera.rotations.copy()
    positions = case.track.camera.positions.copy()
    middle = joints[frame].mean(0)
    slip = middle @ from_rotvec(-0.5 * Z) - middle  # which leaves the body in the middle of the picture
    joints[frame:] += slip
    positions[frame:] -= rotations[frame:] @ (case.metre * slip)
    joints[frame:] @= from_rotvec(0.5 * Z)
    rotations[frame:] @= from_rotvec(0.5 * Z)
    return replace(case, track=replace(case.track, joints=joints)).with_camera(rotations=rotations, positions=positions)


def lose(case: EgoCase, start: int, stop: int) -> EgoCase:
    return case.with_camera(np.r_[:start, stop : len(case.joints)]).expecting("camera_gap")


def restart(case: EgoCase, start: int, stop: int, size: float = 1, origin: Array = 0 * Z) -> EgoCase:
    """The tracker is lost between two frames, and begins a new map."""
    rotations, positions = case.track.camera.rotations.copy(), case.track.camera.positions.copy()
    world = from_rotvec(np.array([1, 2, 0.5]))
    rotations[stop:] = world @ rotations[stop:]
    positions[stop:] = size * (positions[stop:] - positions[stop]) @ world.T + origin * case.metre
    return lose(case.with_camera(rotations=rotations, positions=positions), start, stop).expecting("new_map")


def drift(case: EgoCase, scale: float = 1, tilt: float = 0, height: float = 0) -> EgoCase:
    """By the end of the take the scale is off by this factor, the vertical by radians, and the height by metres."""
    camera = case.track.camera
    share = np.linspace(0, 1, len(camera.times))[:, None]
    across = np.cross(case.up, camera.positions[-1] - camera.positions[0])
    tilts = from_rotvec(tilt * share * across / length(across))
    steps = rotate(tilts, np.diff(camera.positions, axis=0, prepend=0)) * scale**share
    positions = np.cumsum(steps, axis=0) + height * case.metre * share * case.up
    return case.with_camera(rotations=tilts @ camera.rotations, positions=positions)


def misjudge_size(case: EgoCase, factor: float) -> EgoCase:
    """The estimator comes to see the body this much larger by the end of the take. The camera track is right."""
    factors = np.geomspace(1, factor, len(case.joints))[:, None, None]
    return replace(case, track=replace(case.track, joints=factors * case.track.joints))


def to_centimetres(case: EgoCase) -> EgoCase:
    """Of a headset with no joints, which does not say its units."""
    return case.with_camera(scale=None, positions=100 * case.track.camera.positions)


def delay(case: EgoCase, seconds: float) -> EgoCase:
    return case.with_camera(times=case.track.camera.times + seconds)
