"""Bone maps: which of a rig's bones plays each part of our skeleton."""

from collections.abc import Iterator, Mapping

from takewright.body import rig
from takewright.humanoid.bone_names import find_spine, match_names
from takewright.humanoid.shape import find_fingers, find_twins, match_shape
from takewright.motion import Skeleton
from takewright.selection import find_indices

REQUIRED = ("Hips", *(side + part for side in ("Left", "Right") for part in ("UpLeg", "Leg", "Foot")))

_LIMB_JOINTS = [rig.NAMES[bone] for bone in rig.bones("Hips", "Head", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")]


def match_bones(skeleton: Skeleton, manual: Mapping[str, str] | None = None) -> dict[str, str]:
    """Our bone names, each with the skeleton's bone that plays its part: by name, and by shape where names say nothing.

    Bones with no match are left out. The `manual` pairs are kept, and one whose value is "" stays unmatched.
    """
    manual = manual or {}
    find_indices(manual, rig.NAMES, "key in the bone map")
    kept = {ours: find_indices(theirs, skeleton.names, "bone")[0] for ours, theirs in manual.items() if theirs}
    found = _merge(kept, match_names(skeleton.names))
    if not all(name in found for name in _LIMB_JOINTS):
        shaped = match_shape(skeleton)
        faces_back = any(shaped.get(_opposite(ours)) == bone != shaped.get(ours) for ours, bone in found.items())
        if faces_back:
            shaped = {_opposite(ours): bone for ours, bone in shaped.items()}
        # A few names may fit by chance, and mean something else.
        found = _merge(found, shaped) if all(name in found for name in REQUIRED) else _merge(kept, shaped, found)
    found = _merge(found, find_spine(skeleton, found), find_fingers(skeleton, found))
    return {ours: skeleton.names[found[ours]] for ours in rig.NAMES if ours in found and manual.get(ours) != ""}


def mirror_bones(skeleton: Skeleton, bone_map: Mapping[str, str], source: str = "Left") -> dict[str, str]:
    """The map with the pairs of the `source` side, "Left" or "Right", repeated on the other side of the skeleton."""
    find_indices(source, ("Left", "Right"), "side")
    find_indices(bone_map, rig.NAMES, "key in the bone map")
    own = {ours: theirs for ours, theirs in bone_map.items() if ours.startswith(source) and theirs}
    bones = [find_indices(theirs, skeleton.names, "bone")[0] for theirs in own.values()]
    mirrored = {}
    for (ours, theirs), by_shape in zip(own.items(), find_twins(skeleton, bones), strict=True):
        twin = next(_swap_sides(theirs, skeleton.names), skeleton.names[by_shape])
        if twin != theirs:
            mirrored[_opposite(ours)] = twin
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


def _swap_sides(name: str, names: tuple[str, ...]) -> Iterator[str]:
    """The names that differ from this one only in a word or letter for the side."""
    for pair in (("Left", "Right"), ("left", "right"), ("LEFT", "RIGHT"), ("L", "R"), ("l", "r")):
        for old, new in (pair, pair[::-1]):
            swaps = (name[:at] + new + name[at + len(old) :] for at in range(len(name)) if name.startswith(old, at))
            yield from (swap for swap in swaps if swap in names)
