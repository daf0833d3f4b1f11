"""Reads the words in any bone's name: its side, and the parts of a body that it may be."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_SIDES = dict.fromkeys(("l", "left", "lf", "lt", "左"), 1) | dict.fromkeys(("r", "right", "rt", "右"), -1)
# The first row that fits decides. The Japanese words are those of MikuMikuDance.
_PARTS = (
    (r"toes?|ball|つま先|足先", "ToeBase"),
    (r"thumb|親指", "Thumb"),
    (r"index|pointer|fore(?= \d| finger)|人差?指", "Index"),
    (r"(?<!leg )(?<!arm )(middle|mid)(?! (leg|arm|spine))|中指", "Middle"),
    (r"ring|third|薬指", "Ring"),
    (r"pinky|pinkie|little|小指", "Pinky"),
    (r"fingers?", "Finger"),
    (r"(fore|lower|low|lo) ?arm|arm ?(fore|lower|low)|elbow|ひじ|肘", "ForeArm"),
    (r"(upper|up) ?arm|arm ?(upper|up)|biceps?|humerus", "Arm"),
    (r"clavicle|clav|collar|collarbone|scapula", "Shoulder"),
    (r"shoulder|shldr|肩", "Shoulder Arm"),
    (r"hand|wrist|palm(?! \d)|手首", "Hand"),
    (r"arm|腕", "Arm ForeArm"),
    (r"(upper|up) ?leg|leg ?(upper|up)|thigh|femur", "UpLeg"),
    (r"(lower|low|lo) ?leg|leg ?(lower|low)|shin|calf|knee|tibia|ひざ|膝", "Leg"),
    (r"foot|ankle|足首", "Foot"),
    (r"leg|足", "UpLeg Leg"),
    (r"hips?|pelvis|腰|下半身", "Hips UpLeg"),
    (r"hair|skirt|tail|wing|cape|ear|eye|breast|髪|スカート", "Appendage"),
    (r"neck|首", "Neck"),
    (r"head|頭", "Head"),
)
_TWIST = r"twist|roll|[腕手]捩"
_HELPER = r"ik|pole|target|end|nub|tip|mch|org|tweak|socket|slot"


class NameWords(NamedTuple):
    side: int  # 1 left, -1 right, 0 if it does not say
    stem: str  # the other words, which a bone shares with its twin
    parts: tuple[str, ...]  # our names without a side, or a finger's
    is_twist: bool
    is_helper: bool  # a control, a socket or the mark at the end of a chain


def read_names(names: Sequence[str]) -> list[NameWords]:
    return [read_name(name) for name in without_node_numbers(names)]


@lru_cache(maxsize=4096)
def read_name(name: str) -> NameWords:
    plain = unicodedata.normalize("NFKC", name).rpartition(":")[2]
    words = re.findall(r"[Ll]eft|[Rr]ight|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[左右]|[^\W\d_A-Za-z左右]+", plain)
    words = [word.lower() for word in words]
    side = next((_SIDES[word] for word in words if word in _SIDES), 0)
    stem = " ".join(word for word in words if word not in _SIDES)
    parts = next((parts for pattern, parts in _PARTS if _holds(stem, pattern)), "")
    is_twist = bool(re.search(_TWIST, stem))
    return NameWords(side, stem, tuple(parts.split()), is_twist, bool(re.search(rf"\b({_HELPER})\b", stem)))


def rank_name(name: NameWords, part: str) -> tuple[bool, int]:
    """Whether it fails to name that part, and then how many words it has to spare. The plainest name is the lowest."""
    fits = part in name.parts and not (name.is_helper or name.is_twist)
    return not fits, fits * name.stem.count(" ")


def without_node_numbers(names: Sequence[str]) -> Sequence[str]:
    """Some glTF converters end every name with a number."""
    if all(re.search(r"_\d+$|rootJoint$", name) for name in names):
        return [re.sub(r"_\d+$", "", name) for name in names]
    return names


def _holds(stem: str, pattern: str) -> bool:
    """Whether it has one of these words, perhaps run together with a letter for the side."""
    return bool(re.search(rf"\b[lr]?({pattern})[lr]?\b", stem))
