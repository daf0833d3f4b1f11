"""Recognises the bones of the usual families of rigs by name."""

import re
from collections.abc import Iterator

from takewright.body import rig
from takewright.motion import Skeleton

_LIMBS = ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
_SPINE = {1: ("Spine2",), 2: ("Spine1", "Spine2"), 3: ("Spine", "Spine1", "Spine2")}


def _family(centre: str, limbs: str, pattern: str, sides: str, digits: list[str]) -> dict[str, list[str]]:
    """Each of our bones' names in one family of rigs. Spaces part the bones, and | parts the spellings of one."""
    names = {ours: theirs.split("|") for ours, theirs in zip(("Hips", "Neck", "Head"), centre.split(), strict=True)}
    phalanges = [f"Hand{finger}{joint}" for finger in rig.FINGERS for joint in (1, 2, 3)]
    for side, mark in zip(("Left", "Right"), sides.split(), strict=True):
        for ours, theirs in zip([*_LIMBS, *phalanges], [*limbs.split(), *digits], strict=True):
            names[side + ours] = [pattern.format(side=mark, bone=spelling) for spelling in theirs.split("|")]
    return names


def _digits(fingers: str, joints: tuple[str, ...] = ("01", "02", "03")) -> list[str]:
    return [finger + joint for finger in fingers.split() for joint in joints]


_NUMBERS = ("1", "2", "3")
_RIGIFY_DIGITS = _digits("thumb f_index f_middle f_ring f_pinky")
_RIGIFY = _family(
    "hips|spine neck|spine.004 head|spine.006",
    "shoulder upper_arm forearm hand thigh shin foot toe",
    "{bone}.{side}",
    "L R",
    _RIGIFY_DIGITS,
)
_VRM_LIMBS = "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot Toes|ToeBase|Toe"
# VRM 1.0 names the thumb's bones one joint further in than VRM 0 and Unity do.
_VRM_DIGITS = [
    *("ThumbMetacarpal|ThumbProximal", "ThumbIntermediate|ThumbProximal", "ThumbDistal"),
    *_digits("Index Middle Ring Little", ("Proximal", "Intermediate", "Distal")),
]
_DAZ_DIGITS = _digits("Thumb Index Mid Ring Pinky", _NUMBERS)
_AUTO_RIG_DIGITS = [f"c_{name}|{name}" for name in _digits("thumb index middle ring pinky", _NUMBERS)]
# A control rig answers to several of these. The first of equals wins, and the controls are what artists key.
_FAMILIES = {
    "Rigify controls": _family(
        "torso neck head",
        "shoulder upper_arm_fk forearm_fk hand_fk thigh_fk shin_fk foot_fk toe_fk|toe",
        "{bone}.{side}",
        "L R",
        _RIGIFY_DIGITS,
    ),
    "Rigify deform bones": {ours: [f"DEF-{name}" for name in theirs] for ours, theirs in _RIGIFY.items()},
    "Rigify metarig": _RIGIFY,
    "HumanIK, Mixamo": _family(
        "Hips Neck Head",
        " ".join(_LIMBS) + "|Toe",
        "{side}{bone}",
        "Left Right",
        _digits("HandThumb HandIndex HandMiddle HandRing HandPinky", _NUMBERS),
    ),
    "Unreal": _family(
        "pelvis neck_01 head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        "{bone}_{side}",
        "l r",
        _digits("thumb index middle ring pinky"),
    ),
    "Biped": _family(
        "Pelvis Neck Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        "{side} {bone}",
        "L R",
        _digits("Finger0 Finger1 Finger2 Finger3 Finger4", ("", "1", "2")),
    ),
    "VRM, Unity": _family("Hips Neck Head", _VRM_LIMBS, "{side}{bone}", "Left Right", _VRM_DIGITS),
    "VRM in Blender": _family("Hips Neck Head", _VRM_LIMBS, "{bone}.{side}", "L R", _VRM_DIGITS),
    "VRoid": _family(
        "J_Bip_C_Hips J_Bip_C_Neck J_Bip_C_Head",
        _VRM_LIMBS,
        "J_Bip_{side}_{bone}",
        "L R",
        _digits("Thumb Index Middle Ring Little", _NUMBERS),
    ),
    "Character Creator": _family(
        "CC_Base_Hip CC_Base_NeckTwist01 CC_Base_Head",
        "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        "CC_Base_{side}_{bone}",
        "L R",
        _DAZ_DIGITS,
    ),
    "Daz Genesis": _family(
        "hip neckLower|neck1|neck head",
        "Collar|shoulder ShldrBend|Shldr|upperarm ForearmBend|Forearm Hand ThighBend|Thigh Shin Foot Toe|toes",
        "{side}{bone}",
        "l r",
        _DAZ_DIGITS,
    ),
    "Auto-Rig Pro controls": _family(
        "c_root_master.x c_neck.x c_head.x",
        "c_shoulder c_arm_fk c_forearm_fk c_hand_fk c_thigh_fk c_leg_fk c_foot_fk c_toes_fk",
        "{bone}.{side}",
        "l r",
        _AUTO_RIG_DIGITS,
    ),
    "Auto-Rig Pro export": _family(
        "root.x neck.x head.x",
        "shoulder arm_stretch|c_arm_stretch forearm_stretch hand thigh_stretch|c_thigh_stretch "
        "leg_stretch foot toes_01",
        "{bone}.{side}",
        "l r",
        _AUTO_RIG_DIGITS,
    ),
    "MakeHuman": _family(
        "root neck01 head",
        "clavicle upperarm01 lowerarm01 wrist upperleg01 lowerleg01 foot toe2-1|toe1-1",
        "{bone}.{side}",
        "L R",
        _digits("finger1- finger2- finger3- finger4- finger5-", _NUMBERS),
    ),
}
# Auto-Rig Pro's neck follows the chest through a constraint, so its spine cannot be read from the hierarchy.
_LOOSE_SPINE = re.compile(r"c_spine_\d+\.x")


def named_bones(skeleton: Skeleton) -> dict[str, int]:
    """By our names, the bones of the family that the skeleton's names fit best, without the spine's."""
    known = _by_spelling(skeleton.names)
    return max((_matches(family, known) for family in _FAMILIES.values()), key=len)


def ancestors(skeleton: Skeleton, bone: int) -> Iterator[int]:
    """From the bone's parent up to its root."""
    while 0 <= skeleton.parents[bone] < bone:
        bone = int(skeleton.parents[bone])
        yield bone


def is_machinery(name: str) -> bool:
    """Rigify puts such bones between its controls, and drives them itself."""
    return name.startswith(("MCH-", "ORG-", "tweak_"))


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _by_spelling(names: tuple[str, ...]) -> dict[str, int]:
    """Bones by their plain names, with and without the prefix that most of them share, such as `mixamorig:`.

    Some glTF converters number every node, so a number that ends all of the names is dropped too.
    """
    if all(re.search(r"_\d+$|rootJoint$", name) for name in names):
        names = tuple(re.sub(r"_\d+$", "", name) for name in names)
    prefixes = [found.group() for name in names if (found := re.match(r".*[:|]|[^ _]+[ _]", name))]
    shared = max(dict.fromkeys(prefixes), key=prefixes.count, default="")
    if 2 * prefixes.count(shared) <= len(names):
        shared = ""
    last_first = list(enumerate(names))[::-1]
    return {_plain(name.removeprefix(prefix)): bone for prefix in (shared, "") for bone, name in last_first}


def _matches(family: dict[str, list[str]], known: dict[str, int]) -> dict[str, int]:
    return {ours: known[key] for ours, theirs in family.items() for key in map(_plain, theirs[::-1]) if key in known}


def spine_bones(skeleton: Skeleton, found: dict[str, int]) -> dict[str, int]:
    """The spine is whatever leads from the hips to the neck, so its bones may have any names and number."""
    top = next((found[name] for name in ("Neck", "Head", "LeftShoulder", "LeftArm") if name in found), None)
    above = [] if top is None else list(ancestors(skeleton, top))
    between = above[: above.index(found["Hips"])][::-1] if found.get("Hips") in above else []
    loose = [bone for bone, name in enumerate(skeleton.names) if _LOOSE_SPINE.fullmatch(name)]
    chain = [bone for bone in loose or between if not is_machinery(skeleton.names[bone]) and bone not in found.values()]
    if len(chain) > 3:
        chain = [chain[0], chain[(len(chain) - 1) // 2], chain[-1]]
    return dict(zip(_SPINE.get(len(chain), ()), chain, strict=True))
