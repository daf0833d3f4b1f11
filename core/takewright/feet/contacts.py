"""Finds when the heels and toes are planted."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.errors import TakewrightError
from takewright.feet.floor import find_floor
from takewright.feet.settings import CONTACTS
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import bridged, frames_in, lasting, neighbours, run_totals, velocity
from takewright.motion import CONTACT_NAMES, Contacts, Motion
from takewright.selection import Frames, Names, chosen, frame_range


def find_contacts(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """The floor, and the frames in which each heel and toe is planted on it or on a step.

    The points returned are corrected for the error in the skeleton's `soles`, so that they rest on the floor.
    """
    soles = Soles.from_body(Humanoid.from_skeleton(motion.skeleton, bone_map))
    points, size, rate = soles.points(motion), soles.body.size, motion.rate
    hips = motion.joints[:, soles.body.both("UpLeg")].mean(1)
    travel = length(velocity(hips[:, :2], rate, frames_in(CONTACTS.travel_window, rate)))
    limit = CONTACTS.still_speed * np.sqrt(size) + CONTACTS.still_per_travel * travel
    speed = length(velocity(points, rate, frames_in(CONTACTS.speed_window, rate))) / limit[:, None]
    still = speed < CONTACTS.entry_share
    floor, bias = find_floor(points[..., 2], still, size, min(frames_in(0.1, rate), len(points)))
    points = points - np.outer(bias, UP)

    heights = (points[..., 2] - floor) / size
    lowest = heights.reshape(-1, 2, 2).min(2)
    brief = frames_in(CONTACTS.flicker_time, rate)
    resting = bridged((speed < 1) & (heights - lowest.repeat(2, 1) < CONTACTS.tipped), brief)
    resting = run_totals(resting, still) > 0
    standing = _upright(motion, soles) & (hips[:, 2:] - floor - lowest * size > 0.3 * soles.body.leg_length)
    planted = resting & _supported(resting[:, ::2] | resting[:, 1::2], lowest, standing, rate).repeat(2, 1)
    planted &= ~_creeping(planted, points / size, frames_in(CONTACTS.creep_time / 2, rate))
    return Contacts(lasting(bridged(planted, brief), brief), points, floor)


def contacts_of(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """Those that the motion carries, which may have been edited, or else those found in it."""
    if motion.contacts is None:
        return find_contacts(motion, bone_map)
    if len(motion.contacts.planted) != len(motion.root):
        raise TakewrightError(f"the contacts cover {len(motion.contacts.planted)} frames, not {len(motion.root)}")
    return motion.contacts


def set_contact(
    motion: Motion, points: Names, planted: bool, frames: Frames = None, bone_map: BoneMap = None
) -> Motion:
    """The motion with a contact added or removed. `points` are among `CONTACT_NAMES`."""
    contacts = contacts_of(motion, bone_map)
    edited = contacts.planted.copy()
    edited[frame_range(frames, len(edited)), chosen(points, CONTACT_NAMES, "contact")] = planted
    return replace(motion, contacts=replace(contacts, planted=edited))


def _upright(motion: Motion, soles: Soles) -> Array:
    """(frames, 2): whether each sole faces down."""
    ups = np.array([UP @ soles.t_pose[side + "Foot"] for side in SIDES])
    return rotate(motion.world_rotations[:, soles.body.both("Foot")], ups)[..., 2] > np.cos(
        np.radians(CONTACTS.upright_angle)
    )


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
