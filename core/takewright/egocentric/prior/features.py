"""What the prior's encoder sees of a track. Arrays are (windows, frames, ...), at `RATE` frames a second."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length, unit, unrotate
from takewright.egocentric.joints import (
    COUNT,
    ELBOWS,
    FEET,
    HIPS,
    LIMB_BONES,
    PARENTS,
    SHOULDERS,
    TORSO,
    WRISTS,
    bone_vectors,
    torso_frame,
)
from takewright.maths.rotations import about_z, frame_from

RATE = 30.0
STRIDE = 2  # frames to a step of the latent
FEATURES = 228

# An upright body below its camera, which the network's poses are measured from.
_DROPS = np.array([0.2, *[0.23, 0.48, 0.6] * 2, *[0.7, 1.05, 1.4, 1.45] * 2])
CENTRE = np.c_[np.zeros(COUNT), np.full(COUNT, 0.15), -_DROPS].astype(np.float32)
SPREAD = 0.2  # metres to one unit of the network
SWING = 0.2  # and likewise of the log of the legs' swing
HEAD_AXES = np.diag([-1, 1, -1]).astype(np.float32)  # the head's left, back and up, in the frame of a level camera


@dataclass(frozen=True)
class EgoObservations:
    """Poses and the camera that saw them, in a world that is about level and about in metres.

    Where the poses show a torso the camera's axes may be any. Otherwise they are the head's: x right, y back, z down.
    """

    local: Array  # (..., 15, 3) in the camera's frame, with gaps filled; NaN for a joint that is never seen
    seen: Array  # (..., 15) bool
    confidence: Array  # (..., 15) from 0 to 1; NaN where there is none
    rotations: Array  # (..., 3, 3) camera to world
    positions: Array  # (..., 3)
    hands: Array | None = None  # (..., 2, 2, 3) as `find_hand_directions` gives them, in the camera's frame

    def __getitem__(self, frames: Array | slice | int) -> "EgoObservations":
        parts = (getattr(self, field.name) for field in fields(self))
        return EgoObservations(*(part[frames] for part in parts if part is not None))

    @property
    def relative(self) -> Array:
        """The joints from the camera, along the world's axes."""
        return self.local @ self.rotations.swapaxes(-1, -2)

    @property
    def world(self) -> Array:
        return self.relative + self.positions[..., None, :]

    def has(self, joints: list[int]) -> Array:
        """Whether each window, or the whole track, shows all of these joints at some time."""
        is_shown = np.isfinite(self.local[..., 0, :, 0])  # gaps are filled, so the first frame tells
        return np.asarray(is_shown[..., joints].all(-1))


def smooth(values: Array, frames: float, axis: int = 0) -> Array:
    """A Gaussian filter over time, with a standard deviation of `frames`, that holds the ends."""
    return gaussian_filter1d(values, frames, axis=axis, mode="nearest")


def find_hand_directions(rotations: Array, joints: Array) -> Array:
    """(T, 2, 2, 3) two directions that are fixed to each hand, whatever its device's axes; NaN where it is unseen.

    On average the first lies along the forearm, and the second across it, towards the shoulder.

    Args:
        rotations: (T, 2, 3, 3) of the left and the right wrist, or NaN.
        joints: (T, 15, 3) in the same world. A first guess at the elbows is enough.
    """
    forearms = unit(joints[:, WRISTS] - joints[:, ELBOWS])
    upper_arms = joints[:, SHOULDERS] - joints[:, ELBOWS]
    inner_sides = upper_arms - forearms * (upper_arms * forearms).sum(-1, keepdims=True)
    along, across = (np.nansum(unrotate(rotations, vectors), 0) + 1e-9 for vectors in (forearms, inner_sides))
    return (rotations @ frame_from(along, across)[..., :2]).swapaxes(2, 3)


def follow_heading(observations: EgoObservations) -> tuple[Array, Array]:
    """A level frame that smoothly follows the wearer: its rotations (..., 3, 3) and its origins (..., 3).

    It faces as the torso does, or else the shoulders, or else the head.
    """

    def to_sine_and_cosine(frame: Array) -> Array:
        return np.stack([frame[..., 1, 0] - frame[..., 0, 1], frame[..., 0, 0] + frame[..., 1, 1]])

    joints = np.nan_to_num(observations.relative)
    across = joints[..., SHOULDERS[0], :] - joints[..., SHOULDERS[1], :]
    by_shoulders = np.stack([across[..., 1], across[..., 0]])
    by_torso = to_sine_and_cosine(torso_frame(joints))
    by_body = np.where(observations.has(HIPS)[..., None], by_torso, by_shoulders)
    body_heading = np.arctan2(*smooth(by_body, 3, axis=-1))
    by_head = to_sine_and_cosine(observations.rotations @ HEAD_AXES)
    head_heading = smooth(np.unwrap(np.arctan2(*by_head)), 7, axis=-1)
    heading = np.where(observations.has(SHOULDERS)[..., None], body_heading, head_heading)
    return about_z(heading), smooth(observations.positions, 1.2, axis=-2)


def describe(observations: EgoObservations, headings: Array, origins: Array, sigmas: Array, heights: Array) -> Array:
    """(windows, frames, FEATURES), which are zero for a joint that a window never shows.

    Each is scaled to about unit size. The trained weights depend on their order and on every number here.

    Args:
        observations: (windows, frames, ...).
        headings: the rotations that `follow_heading` gives.
        origins: the origins that it gives.
        sigmas: (windows, 2) the standard deviations of the log of the scale and of the vertical.
        heights: (windows, frames) of the origins over the floor, or NaN.
    """
    seen, positions = observations.seen, observations.positions
    local = np.nan_to_num(observations.local)
    shown = np.asarray(seen.any(1, keepdims=True))
    has_bone = shown[..., 1:] & shown[..., PARENTS[1:]]
    has_torso = observations.has(TORSO)

    # The camera and the body, in the frame of the heading.
    to_heading = headings.swapaxes(-1, -2)
    rotations = to_heading @ observations.rotations
    lead = (positions - origins)[..., None, :] @ headings
    sway = (positions - smooth(positions, 7, axis=1))[..., None, :] @ headings
    joints = local @ rotations.swapaxes(-1, -2) + lead
    bones = bone_vectors(joints) * has_bone[..., None]
    lengths = length(bones)
    mount = np.where(has_torso[:, None, None, None], torso_frame(local.mean(1, keepdims=True)), HEAD_AXES)
    yoke = [0, 1, 4]  # the neck and the shoulders, which show where the camera sits on the head

    hands = np.full((*heights.shape, 2, 2, 3), np.nan) if observations.hands is None else observations.hands
    has_hand = np.isfinite(hands[..., 0, 0]) & seen[..., WRISTS]
    hands = np.nan_to_num(hands) @ rotations[:, :, None].swapaxes(-1, -2) * has_hand[..., None, None]
    behind_hands = joints[..., WRISTS, :] - 0.25 * hands[..., 0, :]  # where the elbows are if the wrists are straight

    # Their rates of change.
    ends = [*FEET, *WRISTS]
    ends_in_world = joints[..., ends, :] @ to_heading + origins[..., None, :]
    velocities = np.gradient(ends_in_world, axis=1) @ headings * RATE * shown[..., ends, None]
    travel = np.gradient(origins, axis=1)[..., None, :] @ headings * RATE
    turning = (np.gradient(headings[..., 0], axis=1) * headings[..., 1]).sum(-1) * RATE
    spin = np.gradient(observations.rotations, axis=1) @ rotations.swapaxes(-1, -2)
    spin = (to_heading @ spin)[..., [2, 0, 1], [1, 2, 0]] * RATE

    # How far the estimator can be trusted.
    roughness = np.pad(length(np.diff(local, 2, axis=1)), [(0, 0), (1, 1), (0, 0)], "edge") * shown
    is_rated = np.isfinite(observations.confidence) & seen
    confidence = np.where(is_rated, observations.confidence, 0.5).clip(0.01, 0.99)

    def average(values: Array, counted: Array) -> Array:
        return values.sum(-1) / np.maximum(counted[:, 0].sum(-1), 1)

    def repeat(per_window: Array) -> Array:
        return np.broadcast_to(per_window[:, None], heights.shape)

    limb_wobble = average(lengths[..., LIMB_BONES].std(1), has_bone[..., LIMB_BONES])
    mean_roughness = average(roughness.mean(1), shown)
    parts = [
        (joints - CENTRE) / SPREAD * shown[..., None],
        bones / (lengths[..., None] + 0.01),
        (lengths - 0.3) * 6 * has_bone,
        np.log(confidence / (1 - confidence)) / 2,
        ~seen,
        (np.log(roughness + 0.004) / 2 + 1.5) * shown,
        np.arcsinh(2 * velocities[..., :4, :]),
        np.arcsinh(2 * travel),
        np.arcsinh(30 * lead),
        np.arcsinh(4 * (origins[..., 2] - origins[..., 2].mean(1, keepdims=True))),
        turning / 2,
        2 * (rotations @ mount - np.eye(3, dtype=np.float32)),
        (local[..., yoke, :] @ mount - CENTRE[yoke]) * 6 * shown[..., yoke, None],
        repeat(is_rated.sum((1, 2)) > 0),
        *map(repeat, np.log(sigmas.T) / 1.5 + 1.5),
        repeat(np.log(limb_wobble + 0.001) / 1.5 + 2.5),
        repeat(np.log(mean_roughness + 0.002) + 3.5),
        repeat(np.log(length(travel).mean((1, 2)) + 0.01) / 2 + 0.5),
        np.isfinite(heights),
        np.nan_to_num(np.arcsinh(6 * (heights - 1.5))),
        repeat(~has_torso),
        repeat(1 - shown.mean((1, 2))),
        np.arcsinh(2 * velocities[..., 4:, :]),
        (length(local[..., WRISTS, :]) - 0.6) * 6 * shown[..., WRISTS],
        np.arcsinh(1.5 * spin),
        np.arcsinh(60 * sway),
        has_hand,
        1.5 * hands,
        (behind_hands - CENTRE[ELBOWS]) / SPREAD * has_hand[..., None],
    ]
    return np.concatenate([part.reshape(*heights.shape, -1) for part in parts], -1, dtype=np.float32)
