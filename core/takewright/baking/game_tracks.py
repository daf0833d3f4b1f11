"""Turns animations into the tracks of a plain armature, leaving out those that never change."""

from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array, length
from takewright.baking.animations import OBJECT, Animation
from takewright.baking.keying import KeyTrack
from takewright.maths.quaternions import continuous_quaternions
from takewright.motion import Skeleton

_STILL = 1e-4  # metres, or parts of a quaternion or of a scale


def make_tracks(
    animations: Sequence[Animation], skeleton: Skeleton, rests: Array, placement: Array
) -> list[list[KeyTrack]]:
    """The tracks of each animation.

    All have the same ones, since an engine may leave a bone that a clip does not key as the last clip posed it.

    Args:
        animations: Their moves are of the skeleton's bones.
        skeleton: Its top bones have the parent -1.
        rests: (bones + 1, 4, 4) from each bone's own space, and last from the armature's, to that of the moves.
        placement: (4, 4) the armature object's own transform at rest.
    """
    if not animations:
        return []
    metres_per_unit = np.cbrt(np.linalg.det(rests[OBJECT]))
    tracks: list[list[KeyTrack]] = [[] for _ in animations]
    frames = [one.first_frame + np.arange(len(one.moves)) for one in animations]
    for node, name in [(OBJECT, ""), *enumerate(skeleton.names)]:
        bases = [_find_basis(one.moves, skeleton, rests[node], node) for one in animations]
        location, rotation, scale = _decompose(np.concatenate(bases))
        changes = (location * metres_per_unit, rotation[:, 1:], scale - 1)
        is_changing = [np.abs(change).max() > _STILL for change in changes]
        if node == OBJECT and any(is_changing):  # a turn about the origin moves an object that stands elsewhere
            is_changing[:2] = True, True
        for own, times, basis in zip(tracks, frames, bases, strict=True):
            parts = _decompose(placement @ basis if node == OBJECT else basis)
            channels = zip(("location", "rotation_quaternion", "scale"), parts, is_changing, strict=True)
            own += [KeyTrack(name, path, times, values) for path, values, is_kept in channels if is_kept]
    for own, times in zip(tracks, frames, strict=True):
        if not own:  # an animation with no track would not be written
            own.append(KeyTrack(skeleton.names[0], "location", times, np.zeros((len(times), 3))))
    return tracks


def _find_basis(moves: Array, skeleton: Skeleton, rest: Array, node: int) -> Array:
    """(frames, 4, 4) the node's pose relative to its rest, in its own space."""
    if node == OBJECT:
        return np.linalg.inv(rest) @ moves[:, node] @ rest
    carrier = moves[:, skeleton.parents[node]] @ rest
    is_flat = np.abs(np.linalg.det(carrier)).min() < 1e-15  # a bone may be hidden by a scale of 0
    return (np.linalg.pinv if is_flat else np.linalg.inv)(carrier) @ moves[:, node] @ rest


def _decompose(matrices: Array) -> tuple[Array, Array, Array]:
    scale = length(matrices[:, :3, :3].swapaxes(1, 2))
    quaternions = continuous_quaternions(matrices[:, :3, :3] / np.maximum(scale, 1e-9)[:, None])
    return matrices[:, :3, 3], quaternions, np.where(np.abs(scale - 1) < _STILL, 1, scale)
