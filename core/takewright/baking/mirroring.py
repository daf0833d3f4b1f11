"""The mirror image of an animation, on a skeleton whose two sides need not be alike at rest."""

from collections.abc import Mapping
from difflib import SequenceMatcher

import numpy as np

from takewright.arrays import Array, length, rotate
from takewright.humanoid.bone_names import ancestors
from takewright.maths.rotations import shortest_arc
from takewright.motion import Skeleton

_NEAR = 0.02  # of the skeleton's height: how far from its mirror image a bone's twin may lie
_RIGID = 1e-3  # metres by which a bone may stray from one that carries it


def reflection_through(point: Array, normal: Array) -> Array:
    """(4, 4), in the plane through `point`."""
    reflection = np.eye(4)
    reflection[:3, :3] -= 2 * np.outer(normal, normal)
    reflection[:3, 3] = 2 * (point @ normal) * normal
    return reflection


def mirror_moves(moves: Array, skeleton: Skeleton, reflection: Array, named_twins: Mapping[str, str]) -> Array:
    """Each bone does what its twin did. One with no twin, such as a weapon's socket, stays with what carries it.

    Args:
        moves: (frames, bones + 1, 4, 4) from rest to pose, with the armature object's last.
        skeleton: Its top bones have the parent -1.
        reflection: (4, 4) that exchanges the skeleton's sides.
        named_twins: The twins that are known. The others are found by their places.
    """
    images = _transform(reflection, skeleton.heads)
    twins = _find_twins(skeleton, images, named_twins)
    alignments = _align_twins(skeleton, images, twins)
    mirrored = np.empty_like(moves)
    for bone, twin in twins.items():
        mirrored[:, bone] = reflection @ moves[:, twin] @ reflection @ alignments[bone]
    for bone in range(len(skeleton.names)):
        if bone not in twins:
            nearest_first = np.argsort(length(skeleton.heads - skeleton.heads[bone])).tolist()
            candidates = [int(skeleton.parents[bone]), *(other for other in nearest_first if other in twins)]
            carrier = _find_carrier(moves, skeleton, bone, candidates)
            mirrored[:, bone] = mirrored[:, carrier] @ np.linalg.pinv(moves[:, carrier]) @ moves[:, bone]
    return mirrored


def _find_twins(skeleton: Skeleton, images: Array, named: Mapping[str, str]) -> dict[int, int]:
    """A bone on the middle line is its own twin. `images` are the mirror images of the bones' heads."""
    index = {name: bone for bone, name in enumerate(skeleton.names)}
    twins = {-1: -1} | {index[one]: index[other] for one, other in named.items() if {one, other} <= index.keys()}
    above_trunk = {one for bone, twin in twins.items() if bone == twin >= 0 for one in ancestors(skeleton, bone)}
    tolerance = _NEAR * np.ptp(skeleton.heads[:, 2])
    for bone, parent in enumerate(skeleton.parents.tolist()):
        if bone in twins or parent not in twins:
            continue
        errors = length(skeleton.heads - images[bone])
        is_candidate = (skeleton.parents == twins[parent]) & (errors < tolerance)
        candidates = [other for other in np.flatnonzero(is_candidate).tolist() if other not in twins]
        if candidates:
            # Bones that start at one place, as a limb and its twist bone do, are told apart by their names.
            nearest = [other for other in candidates if errors[other] < errors[candidates].min() + tolerance / 10]
            likeness = [SequenceMatcher(None, skeleton.names[bone], skeleton.names[one]).ratio() for one in nearest]
            twin = nearest[int(np.argmax(likeness))]
            twins |= {bone: twin, twin: bone}
        elif bone in above_trunk and twins[parent] == parent:
            twins[bone] = bone  # such as a root, which may lie anywhere
    return twins


def _align_twins(skeleton: Skeleton, images: Array, twins: dict[int, int]) -> Array:
    """(bones + 1, 4, 4) that lay each bone at rest on the image of its twin. On a symmetric rig they do nothing."""
    alignments = np.tile(np.eye(4), (len(skeleton.names) + 1, 1, 1))
    for bone, parent in enumerate(skeleton.parents):
        twin = twins.get(bone, bone)
        if twin == bone:
            continue
        rotation = alignments[parent, :3, :3]
        children = [child for child in np.flatnonzero(skeleton.parents == bone).tolist() if child in twins]
        if children:
            along = skeleton.heads[children].mean(0) - skeleton.heads[bone]
            wanted = images[[twins[child] for child in children]].mean(0) - images[twin]
            if min(length(along), length(wanted)) > _RIGID:
                rotation = shortest_arc(rotation @ along, wanted) @ rotation
        alignments[bone, :3, :3] = rotation
        alignments[bone, :3, 3] = images[twin] - rotation @ skeleton.heads[bone]
    return alignments


def _find_carrier(moves: Array, skeleton: Skeleton, bone: int, candidates: list[int]) -> int:
    """The first of the candidates that the bone moves with rigidly, or else the first."""
    path = _transform(moves[:, bone], skeleton.heads[bone])
    for other in candidates:
        seen_from_other = _transform(np.linalg.pinv(moves[:, other]), path)
        if np.ptp(seen_from_other, axis=0).max() < _RIGID:
            return other
    return candidates[0]


def _transform(matrices: Array, points: Array) -> Array:
    return rotate(matrices[..., :3, :3], points) + matrices[..., :3, 3]
