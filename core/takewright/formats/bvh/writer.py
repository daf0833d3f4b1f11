"""Writes motion as a BVH file: centimetres, Y up, and only the root translates."""

import re
from collections.abc import Iterator

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.formats.text.printing import LARGEST, encode_rows
from takewright.maths.euler import continuous_angles, safest_order
from takewright.motion import Motion, Skeleton

_CENTIMETRES = 100
_CHUNK_FRAMES = 256
_AXES, _SIGNS = np.array([0, 2, 1]), np.array([1, 1, -1], np.float32)  # (x, y, z) becomes (x, z, -y)


def encode_bvh(motion: Motion) -> bytes:
    _check(motion)
    bones = list(_depth_first(motion.skeleton, 0))
    channels = np.empty((1 + len(bones), 3, len(motion.root)))
    channels[0] = _places(motion.root).T
    orders, by_bone = {}, _frames_last(motion.rotations)
    for slot, bone in enumerate(bones, 1):
        turns = _turns(by_bone[bone])
        orders[bone] = safest_order(turns)
        np.degrees(continuous_angles(turns, orders[bone]), out=channels[slot])
    lines = [
        "HIERARCHY",
        *_hierarchy(motion.skeleton, orders, 0),
        "MOTION",
        f"Frames: {len(motion.root)}",
        f"Frame Time: {1 / motion.rate:.12f}",
        "",
    ]
    return b"".join(["\n".join(lines).encode(), *encode_rows(channels.reshape(-1, len(motion.root)).T)])


def _check(motion: Motion) -> None:
    if not len(motion.root):
        raise TakewrightError("the motion has no frames to write")
    if not 0 < motion.rate < np.inf:
        raise TakewrightError(f"the frame rate must be above zero, not {motion.rate}")
    bound = LARGEST / _CENTIMETRES
    for values in (motion.root, motion.rotations, motion.skeleton.heads, motion.skeleton.tails):
        if not -bound < values.min() <= values.max() < bound:
            raise TakewrightError("the motion holds numbers that are not finite or far too large for a BVH file")


def _places(points: Array) -> Array:
    return points[..., _AXES].astype(float) * _SIGNS * _CENTIMETRES


def _frames_last(rotations: Array) -> Array:
    """(frames, bones, 3, 3) to (bones, 3, 3, frames), in pieces that stay in the processor's cache."""
    moved = np.empty((*rotations.shape[1:], len(rotations)), rotations.dtype)
    for start in range(0, len(rotations), _CHUNK_FRAMES):
        moved[..., start : start + _CHUNK_FRAMES] = np.moveaxis(rotations[start : start + _CHUNK_FRAMES], 0, -1)
    return moved


def _turns(rotations: Array) -> Array:
    """(3, 3, frames) from our axes to the file's."""
    return rotations[_AXES[:, None], _AXES] * np.outer(_SIGNS, _SIGNS)[..., None]


def _children(skeleton: Skeleton, bone: int) -> list[int]:
    return np.flatnonzero(skeleton.parents == bone).tolist()


def _depth_first(skeleton: Skeleton, bone: int) -> Iterator[int]:
    yield bone
    for child in _children(skeleton, bone):
        yield from _depth_first(skeleton, child)


def _hierarchy(skeleton: Skeleton, orders: dict[int, str], bone: int) -> list[str]:
    head, parent = skeleton.heads[bone], skeleton.parents[bone]
    rotations = " ".join(f"{axis}rotation" for axis in orders[bone])
    if parent < 0:
        kind, body = "ROOT", ["OFFSET 0 0 0", f"CHANNELS 6 Xposition Yposition Zposition {rotations}"]
    else:
        kind, body = "JOINT", [_offset(head - skeleton.heads[parent]), f"CHANNELS 3 {rotations}"]
    below = [line for child in _children(skeleton, bone) for line in _hierarchy(skeleton, orders, child)]
    body += below or _block("End Site", [_offset(skeleton.tails[bone] - head)])
    # Readers split on white space and count braces, so a name may hold neither.
    name = re.sub(r"[^\w:.-]", "_", skeleton.names[bone]) or f"Bone{bone}"
    return _block(f"{kind} {name}", body)


def _block(title: str, body: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in body), "}"]


def _offset(vector: Array) -> str:
    return "OFFSET " + " ".join(f"{value:z.5f}" for value in _places(vector).tolist())
