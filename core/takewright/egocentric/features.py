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
class Sightings:
    """Poses and the camera that saw them, in a world that is about level and about in metres."""

    local: Array  # (..., 15, 3) in the camera's frame, with gaps filled
    seen: Array  # (..., 15) bool
    confidence: Array  # (..., 15) from 0 to 1; NaN where there is none
    turns: Array  # (..., 3, 3) camera to world
    places: Array  # (..., 3)

    def __getitem__(self, frames: Array | slice | int) -> "Sightings":
        return Sightings(*(getattr(self, field.name)[frames] for field in fields(self)))

    @property
    def around(self) -> Array:
        """The joints from the camera, along the world's axes."""
        return self.local @ self.turns.swapaxes(-1, -2)

    @property
    def world(self) -> Array:
        return self.around + self.places[..., None, :]


def following_frames(sightings: Sightings) -> tuple[Array, Array]:
    """A level frame that smoothly follows the wearer: its turns (..., 3, 3) and its origins (..., 3)."""
    torso = torso_frame(sightings.around)
    facing = np.stack([torso[..., 1, 0] - torso[..., 0, 1], torso[..., 0, 0] + torso[..., 1, 1]])
    heading = np.arctan2(*gaussian_filter1d(facing, 3, axis=-1, mode="nearest"))
    return about_z(heading), gaussian_filter1d(sightings.places, 1.2, axis=-2, mode="nearest")


def filled(values: Array, seen: Array) -> Array:
    """(..., frames, joints, 3), with straight lines over what is not `seen` (..., frames, joints)."""
    count = seen.shape[-2]
    frames = np.arange(count)[:, None]
    before = np.maximum.accumulate(np.where(seen, frames, -1), axis=-2)
    after = np.flip(np.minimum.accumulate(np.flip(np.where(seen, frames, count), -2), axis=-2), -2)
    before, after = np.where(before < 0, after, before), np.where(after == count, before, after)
    start, stop = (np.take_along_axis(values, at.clip(0, count - 1)[..., None], -3) for at in (before, after))
    share = ((frames - before) / np.maximum(after - before, 1)).clip(0, 1).astype(values.dtype)
    return start + share[..., None] * (stop - start)


def describe(sightings: Sightings, frames: Array, origins: Array, doubts: Array) -> Array:
    """(windows, frames, FEATURES). `doubts` (windows, 2): how wrong the log of the scale and the vertical may be."""
    turns = frames.swapaxes(-1, -2) @ sightings.turns
    lead = (sightings.places - origins)[..., None, :] @ frames
    joints = sightings.local @ turns.swapaxes(-1, -2) + lead
    bones = bone_vectors(joints)
    lengths = length(bones)
    mount = torso_frame(sightings.local.mean(1, keepdims=True))  # so that the camera's own axes do not matter
    feet = joints[..., FEET, :] @ frames.swapaxes(-1, -2) + origins[..., None, :]
    speeds = np.gradient(np.concatenate([feet, origins[..., None, :]], -2), axis=1) @ frames * RATE
    roughness = length(np.diff(sightings.local, 2, axis=1))[:, np.r_[0, : joints.shape[1] - 2, -1]]
    rated = np.isfinite(sightings.confidence) & sightings.seen
    confidence = np.where(rated, sightings.confidence, 0.5).clip(0.01, 0.99)
    per_frame = [
        (joints - CENTRE) / SPREAD,
        bones / (lengths[..., None] + 0.01),
        (lengths - 0.3) * 6,
        np.log(confidence / (1 - confidence)) / 2,
        ~sightings.seen,
        np.log(roughness + 0.004) / 2 + 1.5,
        np.arcsinh(2 * speeds),
        np.arcsinh(30 * lead),
        np.arcsinh(4 * (origins[..., 2] - origins[..., 2].mean(1, keepdims=True))),
        (np.gradient(frames[..., 0], axis=1) * frames[..., 1]).sum(-1) * RATE / 2,
        2 * (turns @ mount - np.eye(3, dtype=np.float32)),
        (sightings.local[..., [0, 1, 4], :] @ mount - CENTRE[[0, 1, 4]]) * 6,
    ]
    per_window = [
        rated.any((1, 2)),
        *(np.log(doubts.T) / 1.5 + 1.5),
        np.log(lengths[..., LIMB_BONES].std(1).mean(-1) + 0.001) / 1.5 + 2.5,
        np.log(roughness.mean((1, 2)) + 0.002) + 3.5,
        np.log(length(speeds[..., -1, :]).mean(1) + 0.01) / 2 + 0.5,
    ]
    shape = joints.shape[:2]
    steady = np.broadcast_to(np.stack(per_window, -1)[:, None], (*shape, len(per_window)))
    return np.concatenate([part.reshape(*shape, -1) for part in (*per_frame, steady)], -1, dtype=np.float32)
