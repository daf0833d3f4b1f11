"""What the prior's encoder sees of a track. Arrays are (windows, frames, ...), at `RATE` frames a second."""

from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import gaussian_filter1d

from takewright.arrays import Array, length
from takewright.egocentric.joints import COUNT, FEET, LIMB_BONES, bone_vectors, torso_frame
from takewright.maths.rotations import about_z

RATE = 30.0
STRIDE = 2  # frames to a step of the latent
FEATURES = 190

# An upright body below its camera, which the network's poses are measured from.
_DROPS = np.array([0.2, *[0.23, 0.48, 0.6] * 2, *[0.7, 1.05, 1.4, 1.45] * 2])
CENTRE = np.c_[np.zeros(COUNT), np.full(COUNT, 0.15), -_DROPS].astype(np.float32)
SPREAD = 0.2  # metres to one unit of the network


@dataclass(frozen=True)
class Observations:
    """Poses and the camera that saw them, in a world that is about level and about in metres."""

    local: Array  # (..., 15, 3) in the camera's frame, with gaps filled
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


def heading_frames(observations: Observations) -> tuple[Array, Array]:
    """A level frame that smoothly follows the wearer: its turns (..., 3, 3) and its origins (..., 3)."""
    torso = torso_frame(observations.relative)
    facing = np.stack([torso[..., 1, 0] - torso[..., 0, 1], torso[..., 0, 0] + torso[..., 1, 1]])
    heading = np.arctan2(*gaussian_filter1d(facing, 3, axis=-1, mode="nearest"))
    return about_z(heading), gaussian_filter1d(observations.positions, 1.2, axis=-2, mode="nearest")


def describe(observations: Observations, frames: Array, origins: Array, sigmas: Array) -> Array:
    """(windows, frames, FEATURES). `sigmas` (windows, 2): how wrong the log of the scale and the vertical may be."""
    rotations = frames.swapaxes(-1, -2) @ observations.rotations
    lead = (observations.positions - origins)[..., None, :] @ frames
    joints = observations.local @ rotations.swapaxes(-1, -2) + lead
    bones = bone_vectors(joints)
    lengths = length(bones)
    mount = torso_frame(observations.local.mean(1, keepdims=True))  # so that the camera's own axes do not matter
    feet = joints[..., FEET, :] @ frames.swapaxes(-1, -2) + origins[..., None, :]
    speeds = np.gradient(np.concatenate([feet, origins[..., None, :]], -2), axis=1) @ frames * RATE
    roughness = length(np.diff(observations.local, 2, axis=1))[:, np.r_[0, : joints.shape[1] - 2, -1]]
    rated = np.isfinite(observations.confidence) & observations.seen
    confidence = np.where(rated, observations.confidence, 0.5).clip(0.01, 0.99)
    per_frame = [
        (joints - CENTRE) / SPREAD,
        bones / (lengths[..., None] + 0.01),
        (lengths - 0.3) * 6,
        np.log(confidence / (1 - confidence)) / 2,
        ~observations.seen,
        np.log(roughness + 0.004) / 2 + 1.5,
        np.arcsinh(2 * speeds),
        np.arcsinh(30 * lead),
        np.arcsinh(4 * (origins[..., 2] - origins[..., 2].mean(1, keepdims=True))),
        (np.gradient(frames[..., 0], axis=1) * frames[..., 1]).sum(-1) * RATE / 2,
        2 * (rotations @ mount - np.eye(3, dtype=np.float32)),
        (observations.local[..., [0, 1, 4], :] @ mount - CENTRE[[0, 1, 4]]) * 6,
    ]
    per_window = [
        rated.any((1, 2)),
        *(np.log(sigmas.T) / 1.5 + 1.5),
        np.log(lengths[..., LIMB_BONES].std(1).mean(-1) + 0.001) / 1.5 + 2.5,
        np.log(roughness.mean((1, 2)) + 0.002) + 3.5,
        np.log(length(speeds[..., -1, :]).mean(1) + 0.01) / 2 + 0.5,
    ]
    shape = joints.shape[:2]
    steady = np.broadcast_to(np.stack(per_window, -1)[:, None], (*shape, len(per_window)))
    return np.concatenate([part.reshape(*shape, -1) for part in (*per_frame, steady)], -1, dtype=np.float32)
