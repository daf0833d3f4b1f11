"""Finds the floor and when the heels and toes are planted, and edits contacts.

Arrays of the feet are (frames, 4), in the order of `CONTACT_NAMES`, or (frames, 2) for the left and the right foot.
"""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.errors import TakewrightError
from takewright.feet.body_contacts import BodyPaths, find_body_contacts
from takewright.feet.settings import CONTACTS
from takewright.feet.soles import Soles
from takewright.feet.splicing import excerpt
from takewright.feet.treadmill import belt_travel
from takewright.humanoid.landmarks import Landmarks
from takewright.humanoid.mapping import SIDES, BoneMap, Humanoid
from takewright.humanoid.t_pose import UP
from takewright.maths.series import bridged, frames_in, lasting, neighbours, run_totals, velocity
from takewright.motion import BODY_CONTACT_NAMES, CONTACT_NAMES, Contacts, Motion
from takewright.runtime.threads import by_pieces
from takewright.selection import Frames, Names, find_indices, frame_range


def find_contacts(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """The floor, and the frames in which each heel, toe and other part rests on it, on a step or on a treadmill.

    The points returned are corrected for the error in the skeleton's `soles`, so that they rest on the floor.
    """
    body = Humanoid.from_skeleton(motion.skeleton, bone_map)
    soles, marks = Soles.from_body(body), Landmarks.from_body(body)
    points, tilts, paths = _measure_body(motion, soles, marks)
    feet = _find_foot_contacts(points, tilts, body.size * paths.hips.mean(1), body, motion.rate)
    return replace(feet, body=find_body_contacts(paths, body, marks, feet, motion.rate))


def _find_foot_contacts(points: Array, tilts: Array, hips: Array, body: Humanoid, rate: float) -> Contacts:
    """From what `_measure_body` gives, and the middle of the `hips` (frames, 3). It corrects the `points` in place."""
    belt = belt_travel(points, rate)
    on_belt = (points - belt[:, None]).astype(np.float32)

    hips_speed = length(velocity((hips - belt)[:, :2], rate, frames_in(CONTACTS.speed_window, rate)))
    speed_limit = CONTACTS.still_speed * np.sqrt(body.size) + CONTACTS.still_per_travel * hips_speed
    speed = length(velocity(on_belt, rate, frames_in(CONTACTS.speed_window, rate)))
    relative_speed = speed / speed_limit[:, None]
    still = relative_speed < CONTACTS.entry_share
    floor, biases = _find_floor(points[..., 2], still, tilts, body.size, rate)
    points[..., 2] -= biases

    heights = (points[..., 2] - floor) / body.size
    foot_heights = heights.reshape(-1, 2, 2).min(2)
    is_low_end = heights - foot_heights.repeat(2, 1) < CONTACTS.tipped
    brief = frames_in(CONTACTS.flicker_time, rate)
    resting = bridged((relative_speed < 1) & is_low_end, brief)
    resting = run_totals(resting, still) > 0

    hips_above_feet = hips[:, 2:] - floor - foot_heights * body.size
    standing = (tilts < CONTACTS.upright_angle) & (hips_above_feet > 0.3 * body.leg_length)
    supported = _is_supported(resting[:, ::2] | resting[:, 1::2], foot_heights, standing, rate)
    planted = resting & supported.repeat(2, 1)
    planted &= ~_is_dragged(planted, on_belt / body.size, rate)
    return Contacts(lasting(bridged(planted, brief), brief), points, floor)


def contacts_of(motion: Motion, bone_map: BoneMap = None) -> Contacts:
    """The contacts that the motion carries, which may have been edited, or else those found in it."""
    if motion.contacts is None:
        return find_contacts(motion, bone_map)
    if len(motion.contacts.planted) != len(motion.root):
        raise TakewrightError(f"the contacts cover {len(motion.contacts.planted)} frames, not {len(motion.root)}")
    return motion.contacts


def body_contacts_of(motion: Motion, bone_map: BoneMap = None) -> Array:
    """(frames, 9) in the order of `BODY_CONTACT_NAMES`: those that the motion carries, or else those found in it."""
    contacts = contacts_of(motion, bone_map)
    if contacts.body is None:
        body = Humanoid.from_skeleton(motion.skeleton, bone_map)
        marks = Landmarks.from_body(body)
        return find_body_contacts(BodyPaths.measure(motion, body, marks), body, marks, contacts, motion.rate)
    return contacts.body


def set_contact(
    motion: Motion, points: Names, planted: bool, frames: Frames = None, bone_map: BoneMap = None
) -> Motion:
    """The motion with a contact added or removed over `frames`.

    `points` are one or more of `CONTACT_NAMES` and `BODY_CONTACT_NAMES`; None is all four of the feet's.
    """
    contacts = contacts_of(motion, bone_map)
    body_contacts = body_contacts_of(replace(motion, contacts=contacts), bone_map)
    edited = np.c_[contacts.planted, body_contacts]
    columns = find_indices(CONTACT_NAMES if points is None else points, CONTACT_NAMES + BODY_CONTACT_NAMES, "contact")
    edited[frame_range(frames, len(edited)), columns] = planted
    feet, body = np.split(edited, [len(CONTACT_NAMES)], axis=1)
    return replace(motion, contacts=replace(contacts, planted=feet, body=body))


def _measure_body(motion: Motion, soles: Soles, marks: Landmarks) -> tuple[Array, Array, BodyPaths]:
    """The points on the soles, the degrees (frames, 2) by which each sole is from facing down, and the other parts.

    The frames are posed a few at a time, since all the bones' world rotations would take more memory than the motion.
    """
    feet = soles.body.both("Foot")
    ups_at_rest = np.array([UP @ soles.t_pose[side + "Foot"] for side in SIDES])

    def measure(span: slice) -> list[Array]:
        piece = excerpt(motion, span)
        rotations = piece.world_rotations[:, feet]
        tilts = np.degrees(np.arccos(rotate(rotations, ups_at_rest)[..., 2].clip(-1, 1)))
        return [soles.place(rotations, piece.joints[:, feet]), tilts, *BodyPaths.measure(piece, soles.body, marks)]

    points, tilts, *paths = by_pieces(measure, len(motion.root))
    return points, tilts, BodyPaths(*paths)


def _is_supported(resting: Array, heights: Array, standing: Array, rate: float) -> Array:
    """(frames, 2): whether each resting foot has something under it.

    Above the floor, the proof is that it carries the body for a while: no foot is lower. A foot held in the air
    always has the other one below it.
    """
    carrying = heights < heights[:, ::-1] + CONTACTS.near_floor / 2
    carrying &= standing | (heights < 3 * CONTACTS.near_floor)
    on_step = run_totals(resting, carrying) >= frames_in(CONTACTS.step_time, rate)
    on_floor = resting & (heights < CONTACTS.near_floor)
    return on_step | on_floor


def _is_dragged(planted: Array, points: Array, rate: float) -> Array:
    """Whether a point keeps moving. It is judged only well inside a contact, because the ends always move a little."""
    reach = frames_in(CONTACTS.creep_time / 2, rate)
    before, after = neighbours(~planted)
    frames = np.arange(len(planted))[:, None]
    inside = (frames - before > reach) & (after - frames > reach)
    travel = length(velocity(points[..., :2], 2 * reach, reach))
    return inside & (travel > CONTACTS.creep)


def _find_floor(heights: Array, still: Array, tilts: Array, size: float, rate: float) -> tuple[float, Array]:
    """The floor's height, and the height (4,) above it at which each point of the skeleton's soles rests."""
    least_frames = min(frames_in(0.1, rate), len(heights))
    level = still & (tilts < CONTACTS.level_angle).repeat(2, 1)
    is_seen = level.sum() >= least_frames
    floor, biases = _fit_floor(heights, level if is_seen else still, size, least_frames)
    near_zero = CONTACTS.zero_floor if is_seen else CONTACTS.zero_floor_unseen
    if abs(floor) < size * near_zero:
        return 0.0, biases + floor
    return floor, biases


def _fit_floor(heights: Array, still: Array, size: float, least_frames: int) -> tuple[float, Array]:
    """The lowest level at which feet rest for `least_frames`, and the height above it at which each point does."""
    if still.sum() < least_frames:  # as in a glide
        return float(np.quantile(heights.min(1), 0.1)), np.zeros(4)
    tolerance = CONTACTS.near_floor * max(size, 1)
    biases = np.zeros(4)
    levels = np.zeros(2)
    for side, foot in enumerate(([0, 1], [2, 3])):
        heel_rise = _measure_heel_rise(heights[:, foot], still[:, foot], tolerance)
        biases[foot] = heel_rise / 2, -heel_rise / 2
        flat = heights[:, foot] - biases[foot]
        bearing = still[:, foot] & (flat <= flat.min(1, keepdims=True))
        levels[side] = _find_lowest_level(flat[bearing], least_frames, tolerance)
    if not np.isfinite(levels).any():
        return float(heights[still].min()), np.zeros(4)
    on_floor = levels < levels.min() + tolerance * 2 / 3  # the other foot may never leave its step
    floor = float(levels[on_floor].mean())
    return floor, biases + np.where(on_floor, levels - floor, 0).repeat(2)


def _measure_heel_rise(heights: Array, still: Array, tolerance: float) -> float:
    """How far one foot's heel reads above its toe when it is flat; 0 if it never is."""
    rises = (heights[:, 0] - heights[:, 1])[still.all(1)]
    rises = rises[np.abs(rises) < tolerance]
    if not len(rises):
        return 0.0
    # Heels lift far more often than toes do, so a flat foot lies towards the low end.
    is_flat = rises <= np.quantile(rises, 0.25) + tolerance / 4
    return float(np.median(rises[is_flat]))


def _find_lowest_level(heights: Array, least_frames: int, tolerance: float) -> float:
    """The middle of the lowest cluster of heights, which is reached by climbing from the lowest samples."""
    if not len(heights):
        return np.inf
    heights = np.sort(heights)
    level = heights[min(least_frames, len(heights)) // 2]
    for _ in range(3):
        level = np.median(heights[heights <= level + tolerance])
    return float(level)
