"""Finds when the hands, elbows, knees, seat, back and head rest on something. Columns are `BODY_CONTACT_NAMES`."""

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
_SEAT, _BACK = BODY_CONTACT_NAMES.index("Seat"), BODY_CONTACT_NAMES.index("Back")
_KNEES = [BODY_CONTACT_NAMES.index(side + "Knee") for side in SIDES]
_LEVEL = 0.6  # sine of the slope under which a segment counts as level, not upright


def body_points(motion: Motion, bone_map: BoneMap = None) -> Array:
    """(frames, 9, 3): the underside of each part in `BODY_CONTACT_NAMES`, at an adult's thickness to scale."""
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    centres = Landmarks.from_body(body).positions(motion, CONTACT_LANDMARKS)
    return centres - np.outer(body.size * landmarks.RADII[CONTACT_LANDMARKS], UP)


def find_body_contacts(motion: Motion, body: Humanoid, feet: Contacts) -> Array:
    """(frames, 9). A part rests where it is still, and there is a reason to think that something is under it."""
    marks, rate, size = Landmarks.from_body(body), motion.rate, body.size
    centres = marks.positions(motion, CONTACT_LANDMARKS) / size
    heights = centres[..., 2] - landmarks.RADII[CONTACT_LANDMARKS]
    speed = length(velocity(centres, rate, frames_in(2 * CONTACTS.speed_window, rate)))
    still = speed < BODY_CONTACTS.still_speed
    supported = heights < feet.floor / size + BODY_CONTACTS.near_floor
    supported |= _on_steps(centres, heights, feet, size, still & _lowered(motion, body, centres))
    supported[:, _SEAT] |= lasting(
        still[:, _SEAT] & _seated(motion, body, centres, feet), frames_in(BODY_CONTACTS.seated_time, rate)
    )
    if marks.present[landmarks.both("Shoulder")].all():
        shoulders = marks.positions(motion, landmarks.both("Shoulder")) / size
        for side in range(2):
            supported[:, side] |= _braced(centres[:, side], shoulders[:, side], speed[:, side])
    brief = frames_in(BODY_CONTACTS.shortest, rate)
    resting = bridged(still & supported, brief)
    resting = run_totals(resting, speed < BODY_CONTACTS.entry_share * BODY_CONTACTS.still_speed) > 0
    return lasting(resting, brief) & marks.present[CONTACT_LANDMARKS]


def _lowered(motion: Motion, body: Humanoid, centres: Array) -> Array:
    """(frames, 9). Someone who merely stands beside a step has parts level with it, on upright legs and trunk."""
    hips, knees, ankles = (motion.joints[:, body.both(part)] for part in ("UpLeg", "Leg", "Foot"))
    sitting = (unit(hips - knees)[..., 2] < _LEVEL).all(1)
    stooping = unit(centres[:, _BACK] - centres[:, _SEAT])[:, 2] < _LEVEL
    lowered = np.repeat((sitting | stooping)[:, None], len(BODY_CONTACT_NAMES), axis=1)
    lowered[:, _KNEES], lowered[:, _SEAT] = unit(knees - ankles)[..., 2] < _LEVEL, sitting
    return lowered


def _on_steps(centres: Array, heights: Array, feet: Contacts, size: float, still: Array) -> Array:
    """Beside a raised footprint, and level with it: the feet show where the steps are."""
    landings = feet.planted & np.diff(feet.planted, axis=0, prepend=False)
    prints = feet.points[landings] / size
    prints = prints[prints[:, 2] > feet.floor / size + 2 * BODY_CONTACTS.near_floor]
    found, undersides = np.zeros(still.sum(), bool), np.c_[centres[still][:, :2], heights[still]]
    for footprint in np.unique((prints / CONTACTS.near_floor).round(), axis=0) * CONTACTS.near_floor:
        level = np.flatnonzero(np.abs(undersides[:, 2] - footprint[2]) < BODY_CONTACTS.near_floor)
        found[level] |= length(undersides[level] - footprint) < BODY_CONTACTS.step_reach
    on_steps = np.zeros_like(still)
    on_steps[still] = found
    return on_steps


def _seated(motion: Motion, body: Humanoid, centres: Array, feet: Contacts) -> Array:
    """With level thighs, and an upright trunk that is too far behind both feet for them to bear it."""
    hips, knees, ankles = (motion.joints[:, body.both(part)] / body.size for part in ("UpLeg", "Leg", "Foot"))
    thighs, trunk = unit(knees - hips), centres[:, _BACK] - centres[:, _SEAT]
    forward = unit(thighs.sum(1) * (1 - UP))
    behind = ((ankles - (centres[:, _SEAT] + trunk / 2)[:, None]) * forward[:, None]).sum(-1)
    unborne = (behind.min(1) > BODY_CONTACTS.seated_offset) | ~feet.planted.any(1)
    return unborne & (np.abs(thighs[..., 2]).max(1) < _LEVEL) & (unit(trunk)[:, 2] > _LEVEL)


def _braced(hand: Array, shoulder: Array, speed: Array) -> Array:
    """A hand that stays put while its shoulder moves is on a table, a wall or a rail."""
    braced = np.zeros(len(hand), bool)
    for start, stop in runs(speed < BODY_CONTACTS.braced_speed):
        if length(shoulder[start:stop] - shoulder[start]).max() > BODY_CONTACTS.braced_travel:
            moved, carried = (length(np.ptp(point[start:stop], axis=0)) for point in (hand, shoulder))
            braced[start:stop] = carried > BODY_CONTACTS.braced_ratio * moved
    return braced
