"""Finds the fingers among the bones below a hand: by the words in their names, or else by how they fan out."""

from collections import Counter
from collections.abc import Mapping

from takewright.arrays import Array, length, unit
from takewright.body import rig
from takewright.humanoid.bone_names import lineage
from takewright.humanoid.name_words import NameWords, read_names
from takewright.motion import Skeleton


def find_fingers(skeleton: Skeleton, found: Mapping[str, int]) -> dict[str, int]:
    """The fingers' bones of each hand that has no finger matched yet."""
    fingers: dict[str, int] = {}
    for hand in ("LeftHand", "RightHand"):
        if hand not in found or any(name.startswith(hand) and name != hand for name in found):
            continue
        words = read_names(skeleton.names)
        points = skeleton.heads - skeleton.heads[found[hand]]
        for finger, chain in _name_chains(_list_branches(skeleton, found[hand]), words, points).items():
            bones = [bone for bone in chain if not words[bone].is_helper]
            if finger != "Thumb" and _starts_in_palm(chain, points):
                bones = bones[1:]
            first = 2 if finger == "Thumb" and len(bones) == 2 else 1  # a short thumb lacks the bone in the palm
            fingers |= {f"{hand}{finger}{joint}": bone for joint, bone in enumerate(bones[:3], first)}
    return fingers


def _list_branches(skeleton: Skeleton, root: int) -> list[list[int]]:
    """The chains that lead to each leaf below `root`, without the bones that they share."""
    lines = [lineage(skeleton, leaf) for leaf in range(len(skeleton.names)) if leaf not in skeleton.parents]
    chains = [line[: line.index(root)][::-1] for line in lines if root in line[1:]]
    uses = Counter(bone for chain in chains for bone in chain)
    return [[bone for bone in chain if uses[bone] == 1] for chain in chains]


def _name_chains(chains: list[list[int]], words: list[NameWords], points: Array) -> dict[str, list[int]]:
    """By the names in `rig.FINGERS`. Chains that do not say which finger they are follow on from the thumb."""
    named: dict[str, list[int]] = {}
    for chain in chains:
        for finger in {part for bone in chain for part in words[bone].parts}.intersection(rig.FINGERS):
            named.setdefault(finger, chain)
    others = [chain for chain in chains if chain not in named.values()]
    others = [chain for chain in others if len(chain) > 1 or "Finger" in words[chain[0]].parts]
    if not named and len(others) in (4, 5):
        tips = unit(points[[chain[-1] for chain in others]])
        named["Thumb"] = others.pop(int((tips @ tips.sum(0)).argmin()))
    if list(named) == ["Thumb"]:
        thumb = points[named["Thumb"][:2][-1]]
        others.sort(key=lambda chain: length(points[chain[:2][-1]] - thumb))
        named |= dict(zip(rig.FINGERS[1:], others, strict=False))
    return named


def _starts_in_palm(chain: list[int], points: Array) -> bool:
    """A finger's fourth bone is either in the palm, where it is the longest, or marks the tip."""
    return len(chain) > 3 and bool(length(points[chain[1]] - points[chain[0]]) > length(points[chain[0]]))
