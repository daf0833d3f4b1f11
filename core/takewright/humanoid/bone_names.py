"""Recognises the bones of the usual families of rigs by name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from takewright.arrays import unit
from takewright.body import rig
from takewright.humanoid.name_words import without_node_numbers
from takewright.motion import Skeleton

_LIMBS = ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
_SPINE = {1: ("Spine2",), 2: ("Spine1", "Spine2"), 3: ("Spine", "Spine1", "Spine2")}


class _Family(NamedTuple):
    """By our bone names, the spellings in one family of rigs, the likeliest first."""

    names: dict[str, list[str]]
    sideless: dict[str, list[str]]  # those of the limbs and fingers, without their side


def _build_family(centre: str, limbs: str, pattern: str, sides: str, digits: list[str]) -> _Family:
    """One family of rigs. In each text, spaces part the bones, and | parts the spellings of one.

    Args:
        centre: its hips, neck and head.
        limbs: its bones for `_LIMBS`, without a side.
        pattern: how a `side` and a `bone` make a name.
        sides: its marks for left and right.
        digits: the three bones of each finger, from the thumb on.
    """
    names = {ours: theirs.split("|") for ours, theirs in zip(("Hips", "Neck", "Head"), centre.split(), strict=True)}
    phalanges = [f"Hand{finger}{joint}" for finger in rig.FINGERS for joint in (1, 2, 3)]
    sideless = {}
    for ours, theirs in zip([*_LIMBS, *phalanges], [*limbs.split(), *digits], strict=True):
        sideless[ours] = theirs.split("|")
        for side, mark in zip(("Left", "Right"), sides.split(), strict=True):
            names[side + ours] = [pattern.format(side=mark, bone=spelling) for spelling in sideless[ours]]
    return _Family(names, sideless)


def _number_digits(fingers: str, joints: tuple[str, ...] = ("01", "02", "03")) -> list[str]:
    return [finger + joint for finger in fingers.split() for joint in joints]


_NUMBERS = ("1", "2", "3")
_RIGIFY_DIGITS = _number_digits("thumb f_index f_middle f_ring f_pinky")
_RIGIFY = _build_family(
    "hips|spine neck|spine.004 head|spine.006",
    "shoulder upper_arm forearm hand thigh shin foot toe",
    "{bone}.{side}",
    "L R",
    _RIGIFY_DIGITS,
)
_RIGIFY_DEFORM = {ours: [f"DEF-{name}" for name in theirs] for ours, theirs in _RIGIFY.names.items()}
_VRM_LIMBS = "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot Toes|ToeBase|Toe"
# VRM 1.0 names the thumb's bones one joint further in than VRM 0 and Unity do.
_VRM_DIGITS = [
    *("ThumbMetacarpal|ThumbProximal", "ThumbIntermediate|ThumbProximal", "ThumbDistal"),
    *_number_digits("Index Middle Ring Little", ("Proximal", "Intermediate", "Distal")),
]
_DAZ_DIGITS = _number_digits("Thumb Index Mid Ring Pinky", _NUMBERS)
_AUTO_RIG_DIGITS = [f"c_{name}|{name}" for name in _number_digits("thumb index middle ring pinky", _NUMBERS)]
# A control rig answers to several of these. The first of equals wins, and the controls are what artists key.
FAMILIES = {
    "Rigify controls": _build_family(
        "torso neck head",
        "shoulder upper_arm_fk forearm_fk hand_fk thigh_fk shin_fk foot_fk toe_fk|toe",
        "{bone}.{side}",
        "L R",
        _RIGIFY_DIGITS,
    ),
    "Rigify deform bones": _RIGIFY._replace(names=_RIGIFY_DEFORM),
    "Rigify metarig": _RIGIFY,
    "HumanIK, Mixamo": _build_family(
        "Hips Neck Head",
        " ".join(_LIMBS) + "|Toe",
        "{side}{bone}",
        "Left Right",
        _number_digits("HandThumb HandIndex HandMiddle HandRing HandPinky", _NUMBERS),
    ),
    "Unreal": _build_family(
        "pelvis neck_01 head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        "{bone}_{side}",
        "l r",
        _number_digits("thumb index middle ring pinky"),
    ),
    "Biped": _build_family(
        "Pelvis Neck Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        "{side} {bone}",
        "L R",
        _number_digits("Finger0 Finger1 Finger2 Finger3 Finger4", ("", "1", "2")),
    ),
    "VRM, Unity": _build_family("Hips Neck Head", _VRM_LIMBS, "{side}{bone}", "Left Right", _VRM_DIGITS),
    "VRM in Blender": _build_family("Hips Neck Head", _VRM_LIMBS, "{bone}.{side}", "L R", _VRM_DIGITS),
    "VRoid": _build_family(
        "J_Bip_C_Hips J_Bip_C_Neck J_Bip_C_Head",
        _VRM_LIMBS,
        "J_Bip_{side}_{bone}",
        "L R",
        _number_digits("Thumb Index Middle Ring Little", _NUMBERS),
    ),
    "Character Creator": _build_family(
        "CC_Base_Hip CC_Base_NeckTwist01 CC_Base_Head",
        "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        "CC_Base_{side}_{bone}",
        "L R",
        _DAZ_DIGITS,
    ),
    "Daz Genesis": _build_family(
        "hip neckLower|neck1|neck head",
        "Collar|shoulder ShldrBend|Shldr|upperarm ForearmBend|Forearm Hand ThighBend|Thigh Shin Foot Toe|toes",
        "{side}{bone}",
        "l r",
        _DAZ_DIGITS,
    ),
    "Auto-Rig Pro controls": _build_family(
        "c_root_master.x c_neck.x c_head.x",
        "c_shoulder c_arm_fk c_forearm_fk c_hand_fk c_thigh_fk c_leg_fk c_foot_fk c_toes_fk",
        "{bone}.{side}",
        "l r",
        _AUTO_RIG_DIGITS,
    ),
    "Auto-Rig Pro export": _build_family(
        "root.x neck.x head.x",
        "shoulder arm_stretch|c_arm_stretch forearm_stretch hand thigh_stretch|c_thigh_stretch "
        "leg_stretch foot toes_01",
        "{bone}.{side}",
        "l r",
        _AUTO_RIG_DIGITS,
    ),
    "MakeHuman": _build_family(
        "root neck01 head",
        "clavicle upperarm01 lowerarm01 wrist upperleg01 lowerleg01 foot toe2-1|toe1-1",
        "{bone}.{side}",
        "L R",
        _number_digits("finger1- finger2- finger3- finger4- finger5-", _NUMBERS),
    ),
}
# Auto-Rig Pro's neck follows the chest through a constraint, so its spine cannot be read from the hierarchy.
_LOOSE_SPINE = re.compile(r"c_spine_\d+\.x")


def match_names(names: Sequence[str]) -> dict[str, int]:
    """By our bone names, the index in `names` of each bone of the family that they fit best, without the spine's."""
    known = _index_names(names)
    return max((_match_family(family, known) for family in FAMILIES.values()), key=len)


def list_spellings(part: str) -> list[str]:
    """What any family calls a limb's bone such as "ForeArm": lower case, without a side, and the longest first."""
    spellings = {_simplify(name) for family in FAMILIES.values() for name in family.sideless[part]}
    return sorted(spellings, key=lambda name: (-len(name), name))


def ancestors(skeleton: Skeleton, bone: int) -> Iterator[int]:
    """From the bone's parent up to its root."""
    while 0 <= skeleton.parents[bone] < bone:
        bone = int(skeleton.parents[bone])
        yield bone


def lineage(skeleton: Skeleton, bone: int) -> list[int]:
    """From the bone itself up to its root."""
    return [bone, *ancestors(skeleton, bone)]


def find_fork(skeleton: Skeleton, *bones: int) -> int:
    """The nearest bone that carries them all; -1 if none does."""
    first, *others = (lineage(skeleton, bone) for bone in bones)
    return next((bone for bone in first if all(bone in line for line in others)), -1)


def points_at(skeleton: Skeleton, bone: int, other: int) -> bool:
    """Whether a bone's tail lies towards another's head."""
    to_tail, to_other = unit(np.array([skeleton.tails[bone], skeleton.heads[other]]) - skeleton.heads[bone])
    return bool(to_tail @ to_other > 0.9)


def is_machinery(name: str) -> bool:
    """Rigify puts such bones between its controls, and drives them itself."""
    return name.startswith(("MCH-", "ORG-", "tweak_"))


def find_spine(skeleton: Skeleton, found: dict[str, int]) -> dict[str, int]:
    """The spine is whatever leads from the hips to the neck, so its bones may have any names and number."""
    chain = [bone for bone, name in enumerate(skeleton.names) if _LOOSE_SPINE.fullmatch(name)]
    tops = [found[name] for name in ("Neck", "Head", "LeftShoulder", "LeftArm") if name in found]
    if tops and not chain:
        from_root = list(ancestors(skeleton, tops[0]))[::-1]
        if found.get("Hips") in from_root:
            chain = from_root[from_root.index(found["Hips"]) + 1 :]
    chain = [bone for bone in chain if not is_machinery(skeleton.names[bone]) and bone not in found.values()]
    if len(chain) > 3:
        chain = [chain[0], chain[(len(chain) - 1) // 2], chain[-1]]
    return dict(zip(_SPINE.get(len(chain), ()), chain, strict=True))


def _simplify(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _index_names(names: Sequence[str]) -> dict[str, int]:
    """Bones by their simplified names, with and without the prefix that most of them share, such as `mixamorig:`.

    Of two that are spelled alike the later is taken, as a control hangs nearer to the root than the bone it moves.
    """
    names = without_node_numbers(names)
    matches = (re.match(r".*[:|]|[^ _]+[ _]", name) for name in names)
    prefixes = Counter(match.group() for match in matches if match)
    shared = next((prefix for prefix, count in prefixes.items() if 2 * count > len(names)), "")
    return {_simplify(name.removeprefix(prefix)): bone for prefix in (shared, "") for bone, name in enumerate(names)}


def _match_family(family: _Family, known: dict[str, int]) -> dict[str, int]:
    found = {}
    for ours, spellings in family.names.items():
        bones = [known[key] for key in map(_simplify, spellings) if key in known]
        if bones:
            found[ours] = bones[0]
    return found
