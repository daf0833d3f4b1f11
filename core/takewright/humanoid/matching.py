"""Bone maps: which of a rig's bones plays each part of our skeleton."""

from collections.abc import Mapping
from itertools import pairwise

from takewright.arrays import length
from takewright.body import rig
from takewright.humanoid.bone_names import ancestors, find_fork, find_spine, is_machinery, lineage, match_names
from takewright.humanoid.facing import has_sides_swapped
from takewright.humanoid.fingers import find_fingers
from takewright.humanoid.name_words import read_name
from takewright.humanoid.shape import ARM, LEG, match_shape
from takewright.humanoid.symmetry import find_twins
from takewright.humanoid.word_limbs import match_words
from takewright.motion import Skeleton
from takewright.selection import find_indices

_SIDES = ("Left", "Right")
REQUIRED = ("Hips", *(side + part for side in _SIDES for part in LEG))
_HIPS_REACH = 0.75  # of a leg's length: a bone that starts further from the hip joints is a root on the floor


def match_bones(skeleton: Skeleton, manual: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our bone names, each with the skeleton's bone that plays its part: by its name and its place in the body.

    Bones with no match are left out. The `manual` pairs are kept, and one whose value is "" stays unmatched.
    """
    manual = manual or {}
    find_indices(manual, rig.NAMES, "key in the bone map")
    kept = {ours: find_indices(theirs, skeleton.names, "bone")[0] for ours, theirs in manual.items() if theirs}
    found = match_names(skeleton.names)
    if not _has_plain_limbs(skeleton, found):
        found = _complete(skeleton, match_shape(skeleton, found) or match_words(skeleton), found)
    if agreement := _count_agreement(skeleton, kept, found):
        is_swapped = agreement < 0
    else:
        is_swapped = _has_legs(found) and has_sides_swapped(skeleton, found)
    found = _merge(kept, _swap_sides(found) if is_swapped else found)
    if _has_legs(found) and (hips := _find_hips(skeleton, found)) >= 0:
        found = _merge(kept, {"Hips": hips}, found)
    found = _merge(found, find_spine(skeleton, found), find_fingers(skeleton, found))
    return {ours: skeleton.names[found[ours]] for ours in rig.NAMES if ours in found and manual.get(ours) != ""}


def mirror_bones(skeleton: Skeleton, bone_map: Mapping[str, str], source: str = "Left") -> dict[str, str]:
    """The map with the pairs of the `source` side, "Left" or "Right", repeated on the other side of the skeleton."""
    find_indices(source, _SIDES, "side")
    find_indices(bone_map, rig.NAMES, "key in the bone map")
    own = {ours: theirs for ours, theirs in bone_map.items() if ours.startswith(source) and theirs}
    bones = [find_indices(theirs, skeleton.names, "bone")[0] for theirs in own.values()]
    twins = zip(own, bones, find_twins(skeleton, bones), strict=True)
    mirrored = {_opposite(ours): skeleton.names[twin] for ours, bone, twin in twins if twin != bone}
    return {ours: theirs for ours, theirs in bone_map.items() if theirs not in mirrored.values()} | mirrored


def unmatched_bones(bone_map: Mapping[str, str], fingers: bool = False) -> list[str]:
    """Our bones that have no match. Retargeting needs those in `REQUIRED`: the hips, and both legs down to the feet."""
    names = rig.NAMES if fingers else rig.NAMES[: rig.BODY_BONES]
    return [name for name in names if not bone_map.get(name)]


def _opposite(name: str) -> str:
    return rig.NAMES[rig.OPPOSITE[rig.INDEX[name]]]


def _merge(*maps: Mapping[str, int]) -> dict[str, int]:
    """Earlier pairs win, and no bone is used twice."""
    merged: dict[str, int] = {}
    for pairs in maps:
        merged |= {ours: bone for ours, bone in pairs.items() if ours not in merged and bone not in merged.values()}
    return merged


def _swap_sides(found: Mapping[str, int]) -> dict[str, int]:
    return {_opposite(ours): bone for ours, bone in found.items()}


def _count_agreement(skeleton: Skeleton, one: Mapping[str, int], other: Mapping[str, int]) -> int:
    """How many of one map's bones are on a limb that the other puts on the same side, less those on the opposite."""
    sides = {bone: rig.SIDE[rig.INDEX[ours]] for ours, bone in other.items()}
    agreement = 0
    for ours, bone in one.items():
        side = next((sides[carrier] for carrier in lineage(skeleton, bone) if carrier in sides), 0)
        agreement += side * rig.SIDE[rig.INDEX[ours]]
    return agreement


def _has_legs(found: Mapping[str, int]) -> bool:
    return all(side + part in found for side in _SIDES for part in LEG)


def _has_plain_limbs(skeleton: Skeleton, named: Mapping[str, int]) -> bool:
    """Whether a family's names give the head and every limb, with no bone inside one that could be a joint instead."""
    segments = [(side + top, side + end) for side in _SIDES for limb in (ARM, LEG) for top, end in pairwise(limb)]
    if "Head" not in named or not all(name in named for segment in segments for name in segment):
        return False
    for top, end in segments:
        above = list(ancestors(skeleton, named[end]))
        inside = above[: above.index(named[top])] if named[top] in above else []
        if not all(is_machinery(name) or read_name(name).is_twist for name in (skeleton.names[one] for one in inside)):
            return False
    return True


def _complete(skeleton: Skeleton, shaped: Mapping[str, int], named: Mapping[str, int]) -> dict[str, int]:
    """The `shaped` limbs, with the bones that a family's names add to them."""
    if _count_agreement(skeleton, named, shaped) < 0:
        shaped = _swap_sides(shaped)
    limbs = {ours: bone for ours, bone in shaped.items() if ours.endswith((*ARM, *LEG))}
    # A few names may fit by chance, and mean something else.
    is_family = all(name in named for name in REQUIRED)
    return _merge(limbs, named, shaped) if is_family else _merge(shaped, named)


def _find_hips(skeleton: Skeleton, found: Mapping[str, int]) -> int:
    """The bone that carries the legs and the trunk. One that is called the pelvis may carry only the legs."""
    thighs = [found[side + "UpLeg"] for side in _SIDES]
    carrier = find_fork(skeleton, *thighs, *(found[side + "Arm"] for side in _SIDES if side + "Arm" in found))
    if carrier >= 0:
        for bone in lineage(skeleton, carrier):
            if bone == found.get("Hips") or "Hips" in read_name(skeleton.names[bone]).parts:
                return bone
        seat = skeleton.heads[thighs].mean(0)
        leg = length(skeleton.heads[found["LeftFoot"]] - skeleton.heads[thighs[0]])
        if length(skeleton.heads[carrier] - seat) < _HIPS_REACH * leg:
            return carrier
    return found.get("Hips", carrier)
