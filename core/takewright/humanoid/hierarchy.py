"""Gives a rig the plain tree of bones that a motion needs.

A control rig has many bones with no parent, and ties its parts together with constraints: Rigify's fingers do not
descend from the hand control that moves them.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.mapping import Humanoid


def connect(body: Humanoid) -> Humanoid:
    """With one root, and each matched bone under the one that carries it. A plain tree is returned as it is."""
    skeleton = body.skeleton
    parents = np.r_[-1, np.maximum(skeleton.parents[1:], 0)]
    for name, bone in body.bones.items():
        carriers = [rig.NAMES[other] for other in np.flatnonzero(rig.CARRIES[:, rig.INDEX[name]])[:-1]]
        carrier = next((other for other in reversed(carriers) if other in body.bones), None)
        if carrier is None:
            continue
        # Limbs and the neck may hang from any bone of the trunk.
        is_on_trunk = not rig.SIDE[rig.INDEX[carrier]]
        allowed = set(body.bones.values()) if is_on_trunk else {body.bones[carrier]}
        if allowed.isdisjoint(ancestors(skeleton, bone)):
            parents[bone] = body.bones[carrier]
    if np.array_equal(parents, skeleton.parents):
        return body
    return _reorder(body, parents, _sort_parents_first(parents.tolist()))


def prune(body: Humanoid, bones: Iterable[int]) -> tuple[Humanoid, list[int]]:
    """Only these bones of a tree and those that carry them, and where each was in the whole."""
    kept = sorted({one for bone in bones for one in (bone, *ancestors(body.skeleton, bone))})
    return _reorder(body, body.skeleton.parents, kept), kept


def _reorder(body: Humanoid, parents: Array, order: list[int]) -> Humanoid:
    skeleton = body.skeleton
    new_index = np.full(len(parents), -1)
    new_index[order] = range(len(order))
    tree = replace(
        skeleton,
        names=tuple(skeleton.names[bone] for bone in order),
        parents=np.r_[-1, new_index[parents[order[1:]]]],
        heads=skeleton.heads[order],
        tails=skeleton.tails[order],
    )
    return Humanoid(tree, {name: int(new_index[bone]) for name, bone in body.bones.items() if bone in order})


def _sort_parents_first(parents: list[int]) -> list[int]:
    order = {-1: None}  # a set that keeps its order
    while ready := [bone for bone, parent in enumerate(parents) if bone not in order and parent in order]:
        order |= dict.fromkeys(ready)
    if len(order) <= len(parents):
        raise TakewrightError("the bone map puts a bone below one of its own children: check the order of each limb")
    return list(order)[1:]
