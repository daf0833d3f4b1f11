"""Finds when the hands, elbows, knees, seat, back and head rest on something.

Columns are in the order of `BODY_CONTACT_NAMES`. Positions are divided by the body's size, so they are an adult's.
"""

from typing import NamedTuple, Self

import numpy as np

from takewright.arrays import Array, length, runs, unit
from takewright.feet.settings import BODY_CONTACTS, CONTACTS
from takewright.humanoid import landmarks
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import bridged, frames_in, lasting, run_totals, velocity
from takewright.motion import BODY_CONTACT_NAMES, Contacts, Motion

CONTACT_LANDMARKS = [landmarks.INDEX[name] for name in BODY_CONTACT_NAMES]
_RADII = landmarks.RADII[CONTACT_LANDMARKS]
_SEAT = BODY_CONTACT_NAMES.index("Seat")
_BACK = BODY_CONTACT_NAMES.index("Back")
_KNEES = [BODY_CONTACT_NAMES.index(side + "Knee") for side in SIDES]
_LEVEL = 0.6  # sine of the slope under which a segment counts as level, not upright


def body_points(motion: Motion, bone_map: BoneMap = None) -> Array:
    """(frames, 9, 3): the underside of each part in `BODY_CONTACT_NAMES`, at an adult's thickness to scale."""
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    centres = Landmarks.from_body(body).positions(motion, CONTACT_LANDMARKS)
    return centres - np.outer(body.size * _RADII, UP)


class BodyPaths(NamedTuple):
    """Where the parts are that contacts are judged by."""

    centres: Array  # (frames, 9, 3)
    shoulders: Array  # (frames, 2, 3)
    hips: Array
    knees: Array
    ankles: Array

    @classmethod
    def measure(cls, motion: Motion, body: Humanoid, marks: Landmarks) -> Self:
        upper = [marks.positions(motion, rows) for rows in (CONTACT_LANDMARKS, landmarks.both("Shoulder"))]
        legs = [motion.joints[:, body.both(part)] for part in ("UpLeg", "Leg", "Foot")]
        return cls(*((path / body.size).astype(np.float32, copy=False) for path in (*upper, *legs)))


def find_body_contacts(paths: BodyPaths, body: Humanoid, marks: Landmarks, feet: Contacts, rate: float) -> Array:
    """(frames, 9). A part rests where it is still, and there is a reason to think that something is under it."""
    centres = paths.centres
    reach = frames_in(2 * CONTACTS.speed_window, rate)
    speed = np.stack([length(velocity(path, rate, reach)) for path in centres.swapaxes(0, 1)], axis=1)
    still = speed < BODY_CONTACTS.still_speed
    stopped = speed < CONTACTS.entry_share * BODY_CONTACTS.still_speed

    supported = centres[..., 2] < _RADII + feet.floor / body.size + CONTACTS.near_floor
    supported |= _is_on_step(centres, still & _is_lowered(paths), feet, body.size)
    seated = still[:, _SEAT] & _is_seated(paths, feet)
    supported[:, _SEAT] |= lasting(seated, frames_in(BODY_CONTACTS.seated_time, rate))
    if marks.present[landmarks.both("Shoulder")].all():
        for side in range(2):
            supported[:, side] |= _is_braced(centres[:, side], paths.shoulders[:, side], speed[:, side])

    brief = frames_in(CONTACTS.step_time, rate)
    resting = bridged(still & supported, brief)
    resting = run_totals(resting, stopped) > 0
    return lasting(resting, brief) & marks.present[CONTACT_LANDMARKS]


def _is_lowered(paths: BodyPaths) -> Array:
    """(frames, 9). Someone who merely stands beside a step has parts level with it, on upright legs and trunk."""
    centres, _, hips, knees, ankles = paths
    sitting = (unit(hips - knees)[..., 2] < _LEVEL).all(1)
    stooping = unit(centres[:, _BACK] - centres[:, _SEAT])[:, 2] < _LEVEL
    lowered = np.repeat((sitting | stooping)[:, None], len(BODY_CONTACT_NAMES), axis=1)
    lowered[:, _KNEES] = unit(knees - ankles)[..., 2] < _LEVEL
    lowered[:, _SEAT] = sitting
    return lowered


def _is_on_step(centres: Array, candidates: Array, feet: Contacts, size: float) -> Array:
    """Which `candidates` are beside a raised footprint and level with it. The feet show where the steps are."""
    landings = feet.planted & np.diff(feet.planted, axis=0, prepend=False)
    footprints = feet.points[landings] / size
    footprints = footprints[footprints[:, 2] > feet.floor / size + 2 * CONTACTS.near_floor]
    # A long take treads on the same spots again and again.
    footprints = np.unique((footprints / CONTACTS.near_floor).round(), axis=0) * CONTACTS.near_floor
    points = centres[candidates] - np.outer(_RADII[np.nonzero(candidates)[1]], UP)
    found = np.zeros(len(points), bool)
    for footprint in footprints:
        level = np.flatnonzero(np.abs(points[:, 2] - footprint[2]) < CONTACTS.near_floor)
        found[level] |= length(points[level] - footprint) < BODY_CONTACTS.step_reach
    on_step = np.zeros_like(candidates)
    on_step[candidates] = found
    return on_step


def _is_seated(paths: BodyPaths, feet: Contacts) -> Array:
    """Whether the thighs are level, under an upright trunk that is too far behind both feet for them to bear it."""
    centres, _, hips, knees, ankles = paths
    thighs = unit(knees - hips)
    trunk = centres[:, _BACK] - centres[:, _SEAT]
    trunk_middle = centres[:, _SEAT] + trunk / 2
    forward = unit(thighs.sum(1) * (1 - UP))
    feet_ahead = np.einsum("tsa,ta->ts", ankles - trunk_middle[:, None], forward).min(1)
    off_feet = (feet_ahead > BODY_CONTACTS.seated_offset) | ~feet.planted.any(1)
    has_level_thighs = np.abs(thighs[..., 2]).max(1) < _LEVEL
    return off_feet & has_level_thighs & (unit(trunk)[:, 2] > _LEVEL)


def _is_braced(hand: Array, shoulder: Array, speed: Array) -> Array:
    """A hand that stays put while its shoulder moves is on a table, a wall or a rail."""
    braced = np.zeros(len(hand), bool)
    for start, stop in runs(speed < BODY_CONTACTS.braced_speed):
        if length(shoulder[start:stop] - shoulder[start]).max() > BODY_CONTACTS.braced_travel:
            hand_travel = length(np.ptp(hand[start:stop], axis=0))
            shoulder_travel = length(np.ptp(shoulder[start:stop], axis=0))
            braced[start:stop] = shoulder_travel > BODY_CONTACTS.braced_ratio * hand_travel
    return braced
