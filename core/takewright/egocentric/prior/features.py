"""What the prior's encoder sees of a track. Arrays are (windows, frames, ...), at `RATE` frames a second."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length
from takewright.egocentric.joints import (
    COUNT,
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
from takewright.maths.rotations import about_z

RATE = 30.0
STRIDE = 2  # frames to a step of the latent
FEATURES = 208

# An upright body below its camera, which the network's poses are measured from.
_DROPS = np.array([0.2, *[0.23, 0.48, 0.6] * 2, *[0.7, 1.05, 1.4, 1.45] * 2])
CENTRE = np.c_[np.zeros(COUNT), np.full(COUNT, 0.15), -_DROPS].astype(np.float32)
SPREAD = 0.2  # metres to one unit of the network
SWING = 0.2  # and likewise of the log of the legs' swing
HEAD_AXES = np.diag([-1, 1, -1]).astype(np.float32)  # the head's left, back and up, in the frame of a level camera


@dataclass(frozen=True)
class Observations:
    """Poses and the camera that saw them, in a world that is about level and about in metres.

    Where the poses show a torso the camera's axes may be any. Otherwise they are the head's: x right, y back, z down.
    """

    local: Array  # (..., 15, 3) in the camera's frame, with gaps filled; NaN for a joint that is never seen
    seen: Array  # (..., 15) bool
    confidence: Array  # (..., 15) from 0 to 1; NaN where there is none
    rotations: Array  # (..., 3, 3) camera to world
    positions: Array  # (..., 3)

    def __getitem__(self, frames: Array | slice | int) -> "Observations":
        return Observations(*(getattr(self, field.name)[frames] for field in fields(self)))

    @property
    def relative(self) -> Array:
        """The joints from the camera, along the world's axes."""
        return self.local @ self.rotations.swapaxes(-1, -2)

    @property
    def world(self) -> Array:
        return self.relative + self.positions[..., None, :]

    def has(self, joints: list[int]) -> Array:
        """Whether each window, or the whole track, shows all of these joints at some time."""
        return np.asarray(np.isfinite(self.local[..., 0, :, 0][..., joints]).all(-1))


def heading_frames(observations: Observations) -> tuple[Array, Array]:
    """A level frame that smoothly follows the wearer: its rotations (..., 3, 3) and its origins (..., 3).

    It faces as the torso does, or else the shoulders, or else the head.
    """
    joints, head = np.nan_to_num(observations.relative), observations.rotations @ HEAD_AXES
    torso, shoulders = torso_frame(joints), joints[..., SHOULDERS[0], :] - joints[..., SHOULDERS[1], :]

    def facing(frame: Array) -> Array:
        return np.stack([frame[..., 1, 0] - frame[..., 0, 1], frame[..., 0, 0] + frame[..., 1, 1]])

    by_body = np.where(
        observations.has(HIPS)[..., None], facing(torso), np.stack([shoulders[..., 1], shoulders[..., 0]])
    )
    by_body = np.arctan2(*gaussian_filter1d(by_body, 3, axis=-1, mode="nearest"))
    by_head = gaussian_filter1d(np.unwrap(np.arctan2(*facing(head))), 7, axis=-1, mode="nearest")
    heading = np.where(observations.has(SHOULDERS)[..., None], by_body, by_head)
    return about_z(heading), gaussian_filter1d(observations.positions, 1.2, axis=-2, mode="nearest")


def describe(observations: Observations, headings: Array, origins: Array, sigmas: Array, heights: Array) -> Array:
    """(windows, frames, FEATURES), which are zero for a joint that a window never shows.

    `sigmas` (windows, 2) are the standard deviations of the log of the scale and of the vertical, and `heights`
    (windows, frames) those of the origins over the floor, or NaN.
    """
    seen, local, positions = observations.seen, np.nan_to_num(observations.local), observations.positions
    shown = np.asarray(seen.any(1, keepdims=True))
    whole = shown[..., 1:] & shown[..., PARENTS[1:]]  # bones with both ends
    has_torso = observations.has(TORSO)
    rotations = headings.swapaxes(-1, -2) @ observations.rotations
    lead = (positions - origins)[..., None, :] @ headings
    sway = (positions - gaussian_filter1d(positions, 7, axis=1, mode="nearest"))[..., None, :] @ headings
    joints = local @ rotations.swapaxes(-1, -2) + lead
    bones = bone_vectors(joints) * whole[..., None]
    lengths = length(bones)
    mount = np.where(has_torso[:, None, None, None], torso_frame(local.mean(1, keepdims=True)), HEAD_AXES)
    ends = joints[..., [*FEET, *WRISTS], :] @ headings.swapaxes(-1, -2) + origins[..., None, :]
    velocities = np.gradient(ends, axis=1) @ headings * RATE * shown[..., [*FEET, *WRISTS], None]
    travel = np.gradient(origins, axis=1)[..., None, :] @ headings * RATE
    spin = np.gradient(observations.rotations, axis=1) @ rotations.swapaxes(-1, -2)
    spin = (headings.swapaxes(-1, -2) @ spin)[..., [2, 0, 1], [1, 2, 0]] * RATE
    roughness = length(np.diff(local, 2, axis=1))[:, np.r_[0, : joints.shape[1] - 2, -1]] * shown
    rated = np.isfinite(observations.confidence) & seen
    confidence = np.where(rated, observations.confidence, 0.5).clip(0.01, 0.99)

    def steady(values: Array) -> Array:
        return np.broadcast_to(values[:, None], heights.shape)

    def mean(values: Array, counted: Array) -> Array:
        return values.sum(-1) / np.maximum(counted[:, 0].sum(-1), 1)

    parts = [
        (joints - CENTRE) / SPREAD * shown[..., None],
        bones / (lengths[..., None] + 0.01),
        (lengths - 0.3) * 6 * whole,
        np.log(confidence / (1 - confidence)) / 2,
        ~seen,
        (np.log(roughness + 0.004) / 2 + 1.5) * shown,
        np.arcsinh(2 * velocities[..., :4, :]),
        np.arcsinh(2 * travel),
        np.arcsinh(30 * lead),
        np.arcsinh(4 * (origins[..., 2] - origins[..., 2].mean(1, keepdims=True))),
        (np.gradient(headings[..., 0], axis=1) * headings[..., 1]).sum(-1) * RATE / 2,
        2 * (rotations @ mount - np.eye(3, dtype=np.float32)),
        (local[..., [0, 1, 4], :] @ mount - CENTRE[[0, 1, 4]]) * 6 * shown[..., [0, 1, 4], None],
        steady(rated.sum((1, 2)) > 0),
        *map(steady, np.log(sigmas.T) / 1.5 + 1.5),
        steady(np.log(mean(lengths[..., LIMB_BONES].std(1), whole[..., LIMB_BONES]) + 0.001) / 1.5 + 2.5),
        steady(np.log(mean(roughness.mean(1), shown) + 0.002) + 3.5),
        steady(np.log(length(travel).mean((1, 2)) + 0.01) / 2 + 0.5),
        np.isfinite(heights),
        np.nan_to_num(np.arcsinh(6 * (heights - 1.5))),
        steady(~has_torso),
        steady(1 - shown.mean((1, 2))),
        np.arcsinh(2 * velocities[..., 4:, :]),
        (length(local[..., WRISTS, :]) - 0.6) * 6 * shown[..., WRISTS],
        np.arcsinh(1.5 * spin),
        np.arcsinh(60 * sway),
    ]
    return np.concatenate([part.reshape(*heights.shape, -1) for part in parts], -1, dtype=np.float32)
