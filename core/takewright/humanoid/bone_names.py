"""Recognises the bones of other rigs by name: HumanIK and Mixamo, Rigify, Unreal and Biped."""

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


_RIGIFY_DIGITS = _digits("thumb f_index f_middle f_ring f_pinky")
_RIGIFY = _family(
    "spine spine.004 spine.006",
    "shoulder upper_arm forearm hand thigh shin foot toe",
    "{bone}.{side}",
    "L R",
    _RIGIFY_DIGITS,
)
# A generated Rigify rig answers to three of these. The first of equals wins, and the controls are what artists key.
_FAMILIES = (
    _family(
        "torso neck head",
        "shoulder upper_arm_fk forearm_fk hand_fk thigh_fk shin_fk foot_fk toe_fk|toe",
        "{bone}.{side}",
        "L R",
        _RIGIFY_DIGITS,
    ),
    {ours: [f"DEF-{name}" for name in theirs] for ours, theirs in _RIGIFY.items()},
    _RIGIFY,
    _family(
        "Hips Neck Head",
        " ".join(_LIMBS) + "|Toe",
        "{side}{bone}",
        "Left Right",
        _digits("HandThumb HandIndex HandMiddle HandRing HandPinky", ("1", "2", "3")),
    ),
    _family(
        "pelvis neck_01 head",
        "clavicle upperarm lowerarm hand thigh calf foot ball",
        "{bone}_{side}",
        "l r",
        _digits("thumb index middle ring pinky"),
    ),
    _family(
        "Pelvis Neck Head",
        "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        "{side} {bone}",
        "L R",
        _digits("Finger0 Finger1 Finger2 Finger3 Finger4", ("", "1", "2")),
    ),
)


def match_bones(skeleton: Skeleton) -> dict[str, str]:
    """Our bone names, each with the skeleton's bone that plays its part. Bones with no match are left out."""
    known = _by_spelling(skeleton.names)
    found = max((_matches(family, known) for family in _FAMILIES), key=len)
    found |= _spine(skeleton, found)
    return {ours: skeleton.names[found[ours]] for ours in rig.NAMES if ours in found}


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
    """Bones by their plain names, with and without the prefix that most of them share, such as `mixamorig:`."""
    prefixes = [found.group() for name in names if (found := re.match(r".*[:|]|[^ _]+[ _]", name))]
    shared = max(dict.fromkeys(prefixes), key=prefixes.count, default="")
    if 2 * prefixes.count(shared) <= len(names):
        shared = ""
    last_first = list(enumerate(names))[::-1]
    return {_plain(name.removeprefix(prefix)): bone for prefix in (shared, "") for bone, name in last_first}


def _matches(family: dict[str, list[str]], known: dict[str, int]) -> dict[str, int]:
    return {ours: known[key] for ours, theirs in family.items() for key in map(_plain, theirs[::-1]) if key in known}


def _spine(skeleton: Skeleton, found: dict[str, int]) -> dict[str, int]:
    """The spine is whatever leads from the hips to the neck, so its bones may have any names and number."""
    top = next((found[name] for name in ("Neck", "Head", "LeftShoulder", "LeftArm") if name in found), None)
    above = [] if top is None else list(ancestors(skeleton, top))
    if found.get("Hips") not in above:
        return {}
    between = above[: above.index(found["Hips"])][::-1]
    chain = [bone for bone in between if not is_machinery(skeleton.names[bone])]
    if len(chain) > 3:
        chain = [chain[0], chain[(len(chain) - 1) // 2], chain[-1]]
    return dict(zip(_SPINE.get(len(chain), ()), chain, strict=True))
