"""Finds when the heels and toes are planted, and edits contacts."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.errors import TakewrightError
from takewright.feet.body_contacts import find_body_contacts
from takewright.feet.floor import find_floor
from takewright.feet.settings import CONTACTS
from takewright.feet.soles import Soles
from takewright.feet.treadmill import belt_travel
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import bridged, frames_in, lasting, neighbours, run_totals, velocity
from takewright.motion import BODY_CONTACT_NAMES, CONTACT_NAMES, Contacts, Motion
from takewright.selection import Frames, Names, chosen, frame_range


def find_contacts(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """The floor, and the frames in which each heel, toe and other part rests on it, on a step or on a treadmill.

    The points returned are corrected for the error in the skeleton's `soles`, so that they rest on the floor.
    """
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, bone_map))
    points, size, rate = soles.points(motion), soles.body.size, motion.rate
    hips = motion.joints[:, soles.body.both("UpLeg")].mean(1)
    belt = belt_travel(points, rate)
    on_ground = points - belt[:, None]
    travel = length(velocity((hips - belt)[:, :2], rate, frames_in(CONTACTS.travel_window, rate)))
    limit = CONTACTS.still_speed * np.sqrt(size) + CONTACTS.still_per_travel * travel
    speed = length(velocity(on_ground, rate, frames_in(CONTACTS.speed_window, rate))) / limit[:, None]
    still = speed < CONTACTS.entry_share
    tilt, least = _tilt(motion, soles), min(frames_in(0.1, rate), len(points))
    level = still & (tilt < CONTACTS.level_angle).repeat(2, 1)
    is_seen = level.sum() >= least
    floor, bias = find_floor(points[..., 2], level if is_seen else still, size, least)
    if abs(floor) < size * (CONTACTS.zero_floor if is_seen else CONTACTS.zero_floor_unseen):
        floor, bias = 0.0, bias + floor
    points = points - np.outer(bias, UP)

    heights = (points[..., 2] - floor) / size
    lowest = heights.reshape(-1, 2, 2).min(2)
    brief = frames_in(CONTACTS.flicker_time, rate)
    resting = bridged((speed < 1) & (heights - lowest.repeat(2, 1) < CONTACTS.tipped), brief)
    resting = run_totals(resting, still) > 0
    standing = (tilt < CONTACTS.upright_angle) & (hips[:, 2:] - floor - lowest * size > 0.3 * soles.body.leg_length)
    planted = resting & _supported(resting[:, ::2] | resting[:, 1::2], lowest, standing, rate).repeat(2, 1)
    planted &= ~_creeping(planted, on_ground / size, frames_in(CONTACTS.creep_time / 2, rate))
    feet = Contacts(lasting(bridged(planted, brief), brief), points, floor)
    return replace(feet, body=find_body_contacts(motion, soles.body, feet))


def contacts_of(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """Those that the motion carries, which may have been edited, or else those found in it."""
    if motion.contacts is None:
        return find_contacts(motion, bone_map)
    if len(motion.contacts.planted) != len(motion.root):
        raise TakewrightError(f"the contacts cover {len(motion.contacts.planted)} frames, not {len(motion.root)}")
    return motion.contacts


def body_contacts_of(motion: Motion, bone_map: BoneMap = None) -> Array:
    """(frames, 9) in the order of `BODY_CONTACT_NAMES`: those that the motion carries, or else those found in it."""
    contacts = contacts_of(motion, bone_map)
    if contacts.body is None:
        return find_body_contacts(motion, Humanoid.from_skeleton(motion.skeleton, bone_map), contacts)
    return contacts.body


def set_contact(
    motion: Motion, points: Names, planted: bool, frames: Frames = None, bone_map: BoneMap = None
) -> Motion:
    """The motion with a contact added or removed over `frames`.

    `points` are one or more of `CONTACT_NAMES` and `BODY_CONTACT_NAMES`; None is all four of the feet's.
    """
    contacts = contacts_of(motion, bone_map)
    edited = np.c_[contacts.planted, body_contacts_of(replace(motion, contacts=contacts), bone_map)]
    columns = chosen(CONTACT_NAMES if points is None else points, CONTACT_NAMES + BODY_CONTACT_NAMES, "contact")
    edited[frame_range(frames, len(edited)), columns] = planted
    feet, body = np.split(edited, [len(CONTACT_NAMES)], axis=1)
    return replace(motion, contacts=replace(contacts, planted=feet, body=body))


def _tilt(motion: Motion, soles: Soles) -> Array:
    """(frames, 2): degrees by which each sole is from facing down."""
    ups = np.array([UP @ soles.t_pose[side + "Foot"] for side in SIDES])
    return np.degrees(np.arccos(rotate(motion.world_rotations[:, soles.body.both("Foot")], ups)[..., 2].clip(-1, 1)))


def _supported(resting: Array, heights: Array, standing: Array, rate: float) -> Array:
    """(frames, 2): whether each resting foot has something under it.

    Above the floor, the proof is that it carries the body for a while: no foot is lower. A foot held in the air
    always has the other one below it.
    """
    carrying = heights < heights[:, ::-1] + CONTACTS.near_floor / 2
    carrying &= standing | (heights < 3 * CONTACTS.near_floor)
    on_step = run_totals(resting, carrying) >= frames_in(CONTACTS.step_time, rate)
    return on_step | (resting & (heights < CONTACTS.near_floor))


def _creeping(planted: Array, points: Array, reach: int) -> Array:
    """Judged only well inside a contact, because its ends always move a little."""
    before, after = neighbours(~planted)
    frames = np.arange(len(planted))[:, None]
    inside = (frames - before > reach) & (after - frames > reach)
    return inside & (length(velocity(points[..., :2], 2 * reach, reach)) > CONTACTS.creep)
