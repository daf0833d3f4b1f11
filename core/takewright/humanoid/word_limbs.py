"""Follows each limb up from its end by the words in its names, for a rig whose rest pose is no pose of a body."""

from collections.abc import Iterable

from takewright.humanoid.bone_names import ancestors
from takewright.humanoid.name_words import rank_name, read_names
from takewright.motion import Skeleton

_FROM_THE_END = (("Hand", "ForeArm", "Arm", "Shoulder"), ("Foot", "Leg", "UpLeg"))


def match_words(skeleton: Skeleton) -> dict[str, int]:
    """The limbs, neck and head by our names, on the sides that their own names give."""
    words = read_names(skeleton.names)
    everywhere = range(len(words))
    found: dict[str, int] = {}

    def choose(side: str, part: str, bones: Iterable[int]) -> bool:
        sign = {"Left": 1, "Right": -1, "": 0}[side]
        fitting = [bone for bone in bones if words[bone].side == sign and not rank_name(words[bone], part)[0]]
        if fitting:  # the first, unless it is a numbered segment of the next
            found[side + part] = min(fitting, key=lambda bone: sum(map(str.isdigit, words[bone].stem.split())))
        return bool(fitting)

    for side in ("Left", "Right"):
        for parts in _FROM_THE_END:
            bones: Iterable[int] = everywhere
            for part in parts:
                if choose(side, part, bones):
                    bones = list(ancestors(skeleton, found[side + part]))
        choose(side, "ToeBase", everywhere)
    choose("", "Neck", everywhere)
    choose("", "Head", everywhere)
    return found
