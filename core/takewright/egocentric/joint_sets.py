"""Finds our fifteen joints among those of another estimator or rig, by name."""

import re
from collections.abc import Sequence

import numpy as np

from takewright.arrays import Array
from takewright.egocentric.joints import COUNT, HIPS, NAMES, SHOULDERS
from takewright.errors import TakewrightError
from takewright.names import split_name


def _both(parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts.split() for side in ("left", "right")]


# The order of the joints in files that do not name them.
JOINT_SETS = {
    "ego": list(NAMES),
    "hands": _both("wrist"),
    "coco": ["nose", *_both("eye ear shoulder elbow wrist hip knee ankle")],
    "mediapipe": [
        "nose",
        *(f"{side}_eye{part}" for side in ("left", "right") for part in ("_inner", "", "_outer")),
        *_both("ear mouth shoulder elbow wrist pinky index thumb hip knee ankle heel foot_index"),
    ],
    "h36m": [
        "pelvis",
        *(f"{side}_{part}" for side in ("right", "left") for part in ("hip", "knee", "ankle")),
        *("spine", "thorax", "nose", "head"),
        *(f"{side}_{part}" for side in ("left", "right") for part in ("shoulder", "elbow", "wrist")),
    ],
}
# What else each joint is called, the surest first. A rig names a bone after the limb that starts at the joint.
_ALIASES = {
    "neck": ("thorax", "neck1", "neck", "neck01", "neckbase"),
    "shoulder": ("upperarm", "armupper", "arm", "shoulder"),
    "elbow": ("elbow", "forearm", "lowerarm", "armlower"),
    "wrist": ("wrist", "handwrist", "handwristroot", "wristroot", "hand", "handanchor", "controller"),
    "hip": ("upleg", "thigh", "upperleg", "hip"),
    "knee": ("knee", "shin", "calf", "lowerleg", "leg"),
    "ankle": ("ankle", "footankle", "foot"),
    "toe": ("toebase", "toe", "toes", "ball", "football", "footindex", "bigtoe", "foot"),
}
_SIDES = {"l": "left", "left": "left", "r": "right", "right": "right"}
# What OpenXR, Meta's Unity SDK and ARKit write around a joint's name.
_WRAPPING = re.compile(r"^(xr )?((full )?body|hand)( joint)? | (fb|meta|ext|joint)$")


def names_for(count: int, joint_set: str | None) -> list[str]:
    """The names of `count` unnamed joints."""
    if joint_set is not None and joint_set not in JOINT_SETS:
        raise TakewrightError(f"there is no joint set {joint_set!r}: choose from {', '.join(JOINT_SETS)}")
    fitting = [name for name, joints in JOINT_SETS.items() if len(joints) == count and joint_set in (None, name)]
    if len(fitting) > 1:
        raise TakewrightError(f"{count} unnamed joints could be {' or '.join(fitting)}: give the joint set")
    if not fitting:
        sets = (f"{len(joints)} for {name}" for name, joints in JOINT_SETS.items() if joint_set in (None, name))
        raise TakewrightError(f"the poses have {count} unnamed joints, and need {', '.join(sets)}, or names")
    return JOINT_SETS[fitting[0]]


def match_joints(names: Sequence[str]) -> Array:
    """(15,) the index in `names` of each of our joints; -1 where there is none."""
    keys = [_key(name) for name in names]
    found = np.full(COUNT, -1)
    for joint, name in enumerate(NAMES):
        side, _, part = name.rpartition("_")
        for alias in _ALIASES[part]:
            columns = [index for index, key in enumerate(keys) if key == (side, alias) and index not in found]
            if len(columns) > 1:
                raise TakewrightError(f"both {names[columns[0]]!r} and {names[columns[1]]!r} name the {name} joint")
            if columns:
                found[joint] = columns[0]
                break
    if (found < 0).all():
        shown = ", ".join(repr(name[:30]) for name in names[:4])
        raise TakewrightError(f"none of its joints ({shown}) is known: name them as in left_wrist or LeftHand")
    return found


def picked(values: Array, columns: Array) -> Array:
    """(frames, 15, ...) from (frames, joints, ...), with NaN for the joints that are not there."""
    chosen = values[:, columns]
    chosen[:, columns < 0] = np.nan
    return chosen


def with_neck(joints: Array) -> Array:
    """Where the neck was never seen it is put between the shoulders, a little towards the head."""
    if np.isfinite(joints[:, 0]).any():
        return joints
    shoulders, hips = joints[:, SHOULDERS].mean(1), joints[:, HIPS].mean(1)
    return np.concatenate([(shoulders + 0.1 * (shoulders - hips))[:, None], joints[:, 1:]], 1)


def _key(name: str) -> tuple[str, str]:
    """The side and the part in names such as LEFT_WRIST, LWrist, lwrist, hand.L and Body_LeftHandWrist."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_name(name)[1])
    words = re.findall(r"[a-z0-9]+", spaced.lower())
    if len(words) > 2:
        words = _WRAPPING.sub("", " ".join(words)).split()
    side = next((_SIDES[word] for word in words if word in _SIDES), "")
    part = "".join(word for word in words if word not in _SIDES)
    for prefix in () if side else _SIDES:
        if part.startswith(prefix) and any(part[len(prefix) :] in aliases for aliases in _ALIASES.values()):
            return _SIDES[prefix], part[len(prefix) :]
    return side, part
