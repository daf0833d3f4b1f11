"""Writes motion as a BVH file: by default in centimetres with Y up. Only the root translates."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.text.printing import LARGEST, encode_rows
from takewright.maths.euler import continuous_angles, safest_order
from takewright.motion import Motion, Skeleton
from takewright.runtime.threads import in_parallel, spans
from takewright.takes import METRES, TO_Z_UP, Convention

_PIECE_FRAMES = 2048  # that one thread prints at a time


@dataclass(frozen=True)
class _FileAxes:
    """Each of the file's axes is one of ours, with a sign: with Y up, (x, y, z) becomes (x, z, -y)."""

    ours: Array
    signs: Array
    per_metre: float

    @classmethod
    def of(cls, convention: Convention) -> "_FileAxes":
        matrix = TO_Z_UP[convention.up]
        return cls(np.abs(matrix).argmax(0), matrix.sum(0).astype(np.float32), 1 / METRES[convention.units])

    def positions(self, points: Array) -> Array:
        return points[..., self.ours].astype(float) * self.signs * self.per_metre

    def rotations(self, matrices: Array) -> Array:
        """Of (3, 3, frames)."""
        return matrices[self.ours[:, None], self.ours] * np.outer(self.signs, self.signs)[..., None]

    def offset(self, vector: Array) -> str:
        return "OFFSET " + " ".join(f"{value:z.5f}" for value in self.positions(vector).tolist())


def encode_bvh(
    motion: Motion,
    up: str = "Y",
    units: str = "cm",
    *,
    t_pose: bool = False,
    root_offset: bool = False,
    order: str | None = None,
) -> bytes:
    """`t_pose` puts one frame of the rest pose before the motion. `order` is every bone's order of rotations.

    `root_offset` is for a motion that must bind to an existing rig: the root's offset is then its rest position, not
    zero, and the bones' names keep their spaces. The position channels are absolute either way.
    """
    axes = _FileAxes.of(Convention(units, up))
    _check(motion, LARGEST / 1e4 / axes.per_metre)
    if t_pose:
        rest = np.broadcast_to(np.eye(3, dtype=motion.rotations.dtype), motion.rotations[:1].shape)
        root = np.concatenate([motion.skeleton.heads[:1], motion.root])
        rotations = np.concatenate([rest, motion.rotations])
        motion = Motion(motion.skeleton, root, rotations, motion.rate)
    bones = list(_depth_first(motion.skeleton, 0))
    channels = np.empty((1 + len(bones), 3, len(motion.root)))
    channels[0] = axes.positions(motion.root).T

    def fill_channels(index: int) -> str:
        matrices = axes.rotations(np.moveaxis(motion.rotations[:, bones[index]], 0, -1).copy())
        chosen = order or safest_order(matrices)
        np.degrees(continuous_angles(matrices, chosen), out=channels[1 + index])
        return chosen

    orders = dict(zip(bones, in_parallel(fill_channels, range(len(bones))), strict=True))
    lines = [
        "HIERARCHY",
        *_hierarchy(motion.skeleton, orders, axes, root_offset, 0),
        "MOTION",
        f"Frames: {len(motion.root)}",
        f"Frame Time: {1 / motion.rate:.12f}",
        "",
    ]
    table = channels.reshape(-1, len(motion.root)).T
    is_fine = METRES[units] > METRES["in"]
    pieces = spans(len(table), _PIECE_FRAMES)
    file = io.BytesIO()
    file.write("\n".join(lines).encode())
    for rows in in_parallel(lambda span: list(encode_rows(table[span], is_fine=is_fine)), pieces):
        file.writelines(rows)
    return file.getvalue()


def _check(motion: Motion, bound: float) -> None:
    if not len(motion.root):
        raise TakewrightError("the motion has no frames to write")
    if not 0 < motion.rate < np.inf:
        raise TakewrightError(f"the frame rate must be above zero, not {motion.rate}")
    for values in (motion.root, motion.rotations, motion.skeleton.heads, motion.skeleton.tails):
        if not -bound < values.min() <= values.max() < bound:
            raise TakewrightError("the motion holds numbers that are not finite or far too large for a BVH file")


def _children(skeleton: Skeleton, bone: int) -> list[int]:
    return np.flatnonzero(skeleton.parents == bone).tolist()


def _depth_first(skeleton: Skeleton, bone: int) -> Iterator[int]:
    yield bone
    for child in _children(skeleton, bone):
        yield from _depth_first(skeleton, child)


def _hierarchy(skeleton: Skeleton, orders: dict[int, str], axes: _FileAxes, is_rig: bool, bone: int) -> list[str]:
    """The lines of a bone and all below it. `orders` has each bone's order of rotations, such as "ZXY"."""
    head = skeleton.heads[bone]
    parent = skeleton.parents[bone]
    rotations = " ".join(f"{axis}rotation" for axis in orders[bone])
    if parent < 0:
        kind = "ROOT"
        offset = axes.offset(head) if is_rig else "OFFSET 0 0 0"
        body = [offset, f"CHANNELS 6 Xposition Yposition Zposition {rotations}"]
    else:
        kind = "JOINT"
        body = [axes.offset(head - skeleton.heads[parent]), f"CHANNELS 3 {rotations}"]
    below = [line for child in _children(skeleton, bone) for line in _hierarchy(skeleton, orders, axes, is_rig, child)]
    body += below or _block("End Site", [axes.offset(skeleton.tails[bone] - head)])
    # Readers split on white space and count braces, so only a rig's own names may hold spaces.
    unsafe = r"[{}]|[^\S ]" if is_rig else r"[^\w:.-]"
    name = re.sub(unsafe, "_", skeleton.names[bone]) or f"Bone{bone}"
    return _block(f"{kind} {name}", body)


def _block(title: str, body: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in body), "}"]
