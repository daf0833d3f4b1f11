"""Pairs each bone of a rig with its twin on the other side: by their names, or else as mirror images at rest."""

from collections.abc import Iterable

import numpy as np

from takewright.arrays import Array, squared_distances
from takewright.humanoid.bone_names import ancestors, lineage
from takewright.humanoid.name_words import read_names
from takewright.motion import Skeleton

APART = 0.012  # of the stature: joints nearer than this to the mirror are on it
_MIRRORED = 0.06  # and a joint's image may be this far from its twin
_LIMB_BONES = 6  # pairs of names that are enough to show the mirror, even in a lopsided rest pose


def find_twins(skeleton: Skeleton, bones: Iterable[int]) -> list[int]:
    """Each bone's twin on the other side; itself where it has none."""
    _, images = find_mirror(skeleton)
    return [find_twin(skeleton, images, bone) for bone in bones]


def find_mirror(skeleton: Skeleton) -> tuple[Array, Array]:
    """The level axis across which the skeleton is most nearly symmetric, and the bone at each joint's image."""
    heads = skeleton.heads - np.median(skeleton.heads, axis=0)
    bones = np.arange(len(heads))
    by_name = _pair_names(skeleton)
    is_named = by_name != bones
    if is_named.sum() >= 2 * _LIMB_BONES:
        axes = [_find_widest_axis(heads - heads[by_name])]
    else:
        axes = [*np.eye(3)[:2], _find_widest_axis(heads)]
    depths = _count_depths(skeleton)
    stature = np.ptp(heads[:, 2]) + 1e-9
    best_score, best_side, best_images = -np.inf, np.zeros(3), bones
    for side in axes:
        outwards = heads @ side - np.median(heads @ side)
        mirrored = heads - 2 * np.outer(outwards, side)
        apart = np.sqrt(squared_distances(mirrored, heads)) / stature
        apart[depths[:, None] != depths] += _MIRRORED
        has_twin = (apart.min(1) < _MIRRORED) & (np.abs(outwards) > APART * stature)
        images = np.where(has_twin, apart.argmin(1), bones)
        score = (1 - apart.min(1) / _MIRRORED)[images != bones].sum()
        if score > best_score + 1e-6:
            best_score, best_side, best_images = score, side, images
    return best_side, np.where(is_named, by_name, best_images)


def find_twin(skeleton: Skeleton, images: Array, bone: int) -> int:
    """Of the bones that start at a joint's image, that whose descendants match. A clavicle may start on the mirror."""
    by_name = int(_pair_names(skeleton)[bone])
    if by_name != bone:
        return by_name
    below = [other for other in range(len(images)) if images[other] != other and bone in ancestors(skeleton, other)]
    if not below:
        return int(images[bone])
    generations = lineage(skeleton, below[-1]).index(bone)
    twin_line = lineage(skeleton, images[below[-1]])
    return int(twin_line[generations] if generations < len(twin_line) else images[bone])


def _pair_names(skeleton: Skeleton) -> Array:
    """For each bone, the one whose name differs only in its side; itself if there is none."""
    words = read_names(skeleton.names)
    bone_of = {(name.side, name.stem): bone for bone, name in enumerate(words) if name.side}
    twins = np.array([bone_of.get((-name.side, name.stem), bone) for bone, name in enumerate(words)])
    depths = _count_depths(skeleton)  # some rigs number their two arms from opposite ends
    return np.where(depths[twins] == depths, twins, np.arange(len(twins)))


def _count_depths(skeleton: Skeleton) -> Array:
    return np.array([len(lineage(skeleton, bone)) for bone in range(len(skeleton.names))])


def _find_widest_axis(points: Array) -> Array:
    _, axes = np.linalg.eigh(np.cov(points[:, :2].T, bias=True))
    return np.r_[axes[:, -1], 0]
