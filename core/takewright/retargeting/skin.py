"""A character's mesh, as far as contacts need it: how thick it is, and how low it reaches in a pose."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from takewright.arrays import Array, unit
from takewright.errors import TakewrightError
from takewright.feet.contacts import contacts_of
from takewright.humanoid.mapping import BoneMap
from takewright.motion import Motion, Skeleton
from takewright.runtime.threads import by_pieces

_DIRECTIONS = unit(np.array([step for step in product(range(-2, 3), repeat=3) if 2 in np.abs(step)], float))
_CELL = 0.006  # of the mesh's size: of two outermost vertices this close, one is enough
_PIECE = 2**22  # vertices times frames that are posed at a time


@dataclass(frozen=True, eq=False)
class Skin:
    """V vertices under linear blend skinning, each moved by up to K bones of a skeleton."""

    vertices: Array  # (V, 3) at rest, in metres, where the skeleton's `heads` are
    bones: Array  # (V, K) indices into the skeleton's `names`
    weights: Array  # (V, K) in any scale; a vertex with none is left out

    def __post_init__(self) -> None:
        shape = np.shape(self.bones)
        if len(shape) != 2 or np.shape(self.weights) != shape or np.shape(self.vertices) != (shape[0], 3):
            raise TakewrightError("a skin needs vertices (V, 3), and bones and weights that are both (V, K)")
        if not (np.isfinite(self.vertices).all() and np.isfinite(self.weights).all()):
            raise TakewrightError("the skin holds numbers that are not finite")
        if not (self.weights > 0).any():
            raise TakewrightError("no vertex of the skin is weighted to a bone")

    def __getitem__(self, rows: Array) -> "Skin":
        return Skin(self.vertices[rows], self.bones[rows], self.weights[rows])

    @property
    def main_bones(self) -> Array:
        """(V,) the bone that moves each vertex most."""
        return np.take_along_axis(self.bones, self.weights.argmax(1)[:, None], 1)[:, 0]

    def thinned(self) -> "Skin":
        """The outermost vertices of each bone, which meet a floor as the whole mesh does, to a few millimetres."""
        main, kept = np.where(self.weights.sum(1) > 0, self.main_bones, -1), []
        cell = _CELL * np.ptp(self.vertices, axis=0).max() + 1e-9
        for bone in np.unique(main[main >= 0]):
            rows = np.flatnonzero(main == bone)
            centred = self.vertices[rows] - self.vertices[rows].mean(0)
            spread, axes = np.linalg.eigh(centred.T @ centred / len(rows))
            whitened = (
                centred @ axes / np.sqrt(np.abs(spread) + (cell / 10) ** 2)
            )  # or a long bone would keep only its ends
            outer = rows[np.unique((whitened @ _DIRECTIONS.T).argmax(0))]
            kept.append(outer[np.unique((self.vertices[outer] / cell).round(), axis=0, return_index=True)[1]])
        return self[np.sort(np.concatenate(kept))]

    def check_fits(self, skeleton: Skeleton) -> None:
        if not 0 <= self.bones.min() <= self.bones.max() < len(skeleton.names):
            raise TakewrightError(f"the skin's bones must be indices into the skeleton's {len(skeleton.names)} bones")

    def height_matrix(self, skeleton: Skeleton) -> Array:
        """(J * 4, V), which `vertex_heights` takes."""
        self.check_fits(skeleton)
        weights = self.weights / np.maximum(self.weights.sum(1, keepdims=True), 1e-12)
        offsets = self.vertices[:, None] - skeleton.heads[self.bones]
        matrix = np.zeros((len(skeleton.names), len(weights), 4), np.float32)
        terms = weights[..., None] * np.concatenate([offsets, np.ones_like(offsets[..., :1])], -1)
        np.add.at(matrix, (self.bones, np.arange(len(weights))[:, None]), terms)
        return matrix.swapaxes(1, 2).reshape(-1, len(weights))


def vertex_heights(matrix: Array, up_rows: Array, joint_heights: Array) -> Array:
    """(frames, V), from the last row of each bone's world rotation (frames, J, 3) and its joint's height."""
    return np.concatenate([up_rows, joint_heights[..., None]], -1, dtype=np.float32).reshape(len(up_rows), -1) @ matrix


def floor_depth(motion: Motion, skin: Skin, bone_map: BoneMap = None) -> Array:
    """(frames,) metres by which the lowest vertex of the `skin`, on the motion's skeleton, is under the floor."""
    matrix = skin[skin.weights.sum(1) > 0].height_matrix(motion.skeleton)
    rotations, joints = motion.world_rotations, motion.joints
    (lowest,) = by_pieces(
        lambda span: [vertex_heights(matrix, rotations[span, :, 2], joints[span, :, 2]).min(1)],
        len(joints),
        max(_PIECE // matrix.shape[1], 1),
    )
    return np.maximum(contacts_of(motion, bone_map).floor - lowest, 0)
