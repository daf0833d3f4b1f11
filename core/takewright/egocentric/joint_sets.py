"""Finds our fifteen joints among those of another estimator or rig, by name."""

import re
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.joints import ANKLES, BONES, COUNT, ELBOWS, HIPS, KNEES, NAMES, SHOULDERS, WRISTS
from takewright.errors import TakewrightError
from takewright.humanoid.bone_names import list_spellings, match_names
from takewright.names import split_name


def _on_both_sides(parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts.split() for side in ("left", "right")]


# The order of the joints in files that do not name them.
JOINT_SETS = {
    "ego": list(NAMES),
    "hands": _on_both_sides("wrist"),
    "coco": ["nose", *_on_both_sides("eye ear shoulder elbow wrist hip knee ankle")],
    "mediapipe": [
        "nose",
        *(f"{side}_eye{part}" for side in ("left", "right") for part in ("_inner", "", "_outer")),
        *_on_both_sides("ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"),
    ],
    "h36m": [
        "pelvis",
        *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
        *("spine", "thorax", "nose", "head"),
        *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
    ],
}
# The words for each joint, the surest first. Rigs name a bone after the limb that starts at the joint.
_WORDS = {
    "neck": ("thorax", "neck1", "neck", "neck01", "neckbase"),
    "shoulder": ("armupper", *list_spellings("Arm"), "shoulder"),
    "elbow": ("elbow", *list_spellings("ForeArm"), "armlower"),
    "wrist": ("wrist", "handwrist", "handwristroot", "wristroot", *list_spellings("Hand"), "handanchor", "controller"),
    "hip": (*list_spellings("UpLeg"), "hip"),
    "knee": ("knee", *list_spellings("Leg")),
    "ankle": ("ankle", "footankle", *list_spellings("Foot")),
    "toe": (*list_spellings("ToeBase"), "football", "footindex", "bigtoe", "foot"),
}
_HEADSETS = ("hmd", "headset", "camera", "centereye", "centereyeanchor", "head")
_ALL_WORDS = {word for words in _WORDS.values() for word in words}
_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
# What OpenXR, Meta's Unity SDK and ARKit write around a joint's name.
_WRAPPING = re.compile(r"^(xr )?((full )?body|hand)( joint)? | (fb|meta|ext|joint)$")


def name_joints(count: int, joint_set: str | None) -> list[str]:
    """The names of `count` unnamed joints, which are those of `joint_set`, or else of the one set of that size."""
    if joint_set is not None and joint_set not in JOINT_SETS:
        raise TakewrightError(f"there is no joint set {joint_set!r}: choose from {', '.join(JOINT_SETS)}")
    choices = list(JOINT_SETS) if joint_set is None else [joint_set]
    fitting = [name for name in choices if len(JOINT_SETS[name]) == count]
    if len(fitting) > 1:
        raise TakewrightError(f"{count} unnamed joints could be {' or '.join(fitting)}: give the joint set")
    if not fitting:
        sizes = ", ".join(f"{len(JOINT_SETS[name])} for {name}" for name in choices)
        raise TakewrightError(f"the poses have {count} unnamed joints, and need {sizes}, or names")
    return JOINT_SETS[fitting[0]]


def match_joints(names: Sequence[str]) -> Array:
    """(15,) the index in `names` of each of our joints; -1 where there is none.

    Where a whole limb is named as in a family of rigs, that family decides. Otherwise the words in each name do,
    since a `left_hand` beside a `left_wrist` is no wrist.
    """
    bones = match_names(names)
    by_family = np.array([bones.get(bone, -1) for bone in BONES])
    is_rig = (by_family[[SHOULDERS, ELBOWS, WRISTS]] >= 0).all(0) | (by_family[[HIPS, KNEES, ANKLES]] >= 0).all(0)
    found = by_family.copy() if is_rig.any() else np.full(COUNT, -1)
    found[0] = -1  # a rig may have several neck bones, of which the first is too low

    keys = [_split_side(name) for name in names]
    for joint in np.flatnonzero(found < 0):
        side, _, part = NAMES[joint].rpartition("_")
        for word in _WORDS[part]:
            columns = [index for index, key in enumerate(keys) if key == (side, word) and index not in found]
            if len(columns) > 1:
                first, second = (names[column] for column in columns[:2])
                raise TakewrightError(f"both {first!r} and {second!r} name the {NAMES[joint]} joint")
            if columns:
                found[joint] = columns[0]
                break
    is_left_over = (found < 0) & ~np.isin(by_family, found)
    found[is_left_over] = by_family[is_left_over]
    if (found < 0).all():
        shown = ", ".join(repr(name[:30]) for name in names[:4])
        raise TakewrightError(f"none of its joints ({shown}) is known: name them as in left_wrist or LeftHand")
    return found


def find_head(names: Sequence[str]) -> int | None:
    """Which of a recording's devices is the headset."""
    keys = [_split_side(name) for name in names]
    return next((keys.index(("", word)) for word in _HEADSETS if ("", word) in keys), None)


def with_neck(joints: Array) -> Array:
    """Where the neck was never seen it is put between the shoulders, a little towards the head."""
    if np.isfinite(joints[:, 0]).any():
        return joints
    shoulders, hips = joints[:, SHOULDERS].mean(1), joints[:, HIPS].mean(1)
    neck = shoulders + 0.1 * (shoulders - hips)
    return np.concatenate([neck[:, None], joints[:, 1:]], 1)


def _split_side(name: str) -> tuple[str, str]:
    """The side and the part in names such as LEFT_WRIST, LWrist, lwrist, hand.L and Body_LeftHandWrist."""
    _, bare = split_name(name)
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare)
    words = re.findall(r"[a-z0-9]+", spaced.lower())
    if len(words) > 2:
        words = _WRAPPING.sub("", " ".join(words)).split()
    sides = [_SIDES[word] for word in words if word in _SIDES]
    part = "".join(word for word in words if word not in _SIDES)
    if sides:
        return sides[0], part
    for prefix, side in _SIDES.items():
        if part.startswith(prefix) and part.removeprefix(prefix) in _ALL_WORDS:
            return side, part.removeprefix(prefix)
    return "", part
