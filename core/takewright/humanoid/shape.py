"""Recognises a humanoid's limbs, neck and head from its rest pose and from the words in its bones' names.

Limbs are the chains, on one side of the mirror, that best fit both a person's proportions and their own names. Either
kind of evidence is enough alone, and neither can overrule the other where that is plain. Lengths are in hip heights.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.humanoid.bone_names import ancestors, find_fork, lineage
from takewright.humanoid.name_words import NameWords, rank_name, read_names
from takewright.humanoid.symmetry import APART, find_mirror, find_twin
from takewright.maths.rotations import shortest_arc
from takewright.motion import Skeleton

ARM, LEG = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot")

_LONGEST_CHAIN = 16
_WORST_FIT = 20.0  # beyond which a chain is no limb. Misfits are in squared standard deviations
# Means and standard deviations.
_LEG = np.array([(0.5, 0.07), (0.1, 0.06), (0.1, 0.1), (0, 0.45)])  # knee along the leg, ankle height, hip out, splay
# The elbow's place along the arm, the logarithms of the arm's length and of the shoulder's way out, and its height.
_ARM = np.array([(0.53, 0.06), (np.log(0.58), 0.25), (np.log(0.19), 0.4), (0.5, 0.2)])
_STYLISED = 3.0  # standard deviations beyond which a measure counts for little more: a cartoon is far off in many
_TOE, _NECK = 0.15, 0.11  # from the ankle to the ball of the foot, and from the neck's base to the head's
# What a bone's name adds to the misfit, when it is taken for a joint of a limb.
_FAMILY_NAME, _OWN_WORD, _NEIGHBOURS_WORD, _WRONG_WORD = -1.0, -3.5, 2.0, 8.0
_EXTRA_WORD = 0.1  # of two like chains, the one with plainer names is the main one
_SKIPPED = 0.7  # for each bone inside a limb that would have to be a twist bone, and is not named so
_DETOUR = 60.0  # times the share of a limb's length that those bones add by lying beside its line
_NO_HAND = 4.0


class _Triples(NamedTuple):
    """Every three bones that follow one another in a chain. Rows are limbs that might be."""

    joints: Array  # (N, 3) the bones that start at the root, the middle and the end
    before_ends: Array  # (N,) the bone before the end
    leaves: Array  # (N,) the last real bone of the chain
    skipping: Array  # (N,) the misfit of the bones that lie between the joints


@dataclass(frozen=True, eq=False)
class _Half:
    """One side of an upright rig."""

    skeleton: Skeleton
    words: list[NameWords]
    family: Mapping[str, int]  # the bones whose names are those of a known family of rigs
    outwards: Array  # (J,) from the mirror
    chains: list[list[int]]  # from the trunk to each leaf

    def list_triples(self, chains: list[list[int]], may_lack_end: bool = False) -> _Triples:
        """A limb that lacks its end has its middle bone twice."""
        heads = self.skeleton.heads
        rows = {}
        for chain in chains:
            places = list(combinations(range(len(chain)), 3))
            # The bone that an exporter adds to mark the end of a chain may be anywhere.
            last = len(chain) - 1 - self.words[chain[-1]].is_helper
            if may_lack_end:
                places += [(top, last, last) for top in range(last)]
            travelled = np.r_[0, np.cumsum(length(np.diff(heads[chain], axis=0)))]
            for top, middle, end in places:
                inside = [bone for bone in chain[top + 1 : end] if bone != chain[middle]]
                skipped = sum(not self.words[bone].is_twist for bone in inside)
                path = travelled[end] - travelled[top]
                rows[chain[top], chain[middle], chain[end]] = chain[end - 1], chain[max(last, end)], skipped, path
        joints = np.array(list(rows), int).reshape(-1, 3)
        before_ends, leaves, skips, paths = np.reshape(list(rows.values()), (-1, 4)).T
        detours = 1 - length(np.diff(heads[joints], axis=1)).sum(1) / paths
        return _Triples(joints, before_ends.astype(int), leaves.astype(int), _SKIPPED * skips + _DETOUR * detours)

    def weigh_names(self, limb: tuple[str, ...]) -> Array:
        """(3, J): the misfit of each bone's name as each joint of the limb."""
        neighbours = {*limb, "Shoulder" if limb == ARM else "ToeBase"}
        costs = np.zeros((len(limb), len(self.words)))
        for row, part in zip(costs, limb, strict=True):
            for bone, name in enumerate(self.words):
                if name.is_twist or name.is_helper or (name.parts and neighbours.isdisjoint(name.parts)):
                    row[bone] = _WRONG_WORD
                elif name.parts:
                    row[bone] = _OWN_WORD if part in name.parts else _NEIGHBOURS_WORD
                    row[bone] += _EXTRA_WORD * name.stem.count(" ")
            row[[self.family[side + part] for side in ("Left", "Right") if side + part in self.family]] += _FAMILY_NAME
        return costs


def match_shape(skeleton: Skeleton, family: Mapping[str, int]) -> dict[str, int]:
    """The limbs, neck and head by our names; empty if there are no two legs. Either side may be called the left.

    `family` has the bones whose names are those of a known family of rigs.
    """
    words = read_names(skeleton.names)
    skeleton = _stand_up(skeleton, words)
    heads = skeleton.heads
    side, images = find_mirror(skeleton)
    outwards = (heads - heads[images]) @ side / 2
    is_near_side = outwards > APART * np.ptp(heads[:, 2])
    half = _Half(skeleton, words, family, outwards, _list_chains(skeleton, words, is_near_side))

    # A foot reaches a little below its last joint, but some rigs' tails are far too long.
    lowest = heads[:, 2].min()
    ground = np.clip(skeleton.tails[is_near_side, 2].min(initial=lowest), lowest - 0.05 * np.ptp(heads[:, 2]), lowest)
    limbs = _find_leg(half, ground)
    if not limbs:
        return {}
    height = heads[limbs["UpLeg"], 2] - ground
    limbs |= _find_toe(half, limbs["Foot"], height)
    limbs |= _find_arm(half, limbs["UpLeg"], height)
    centre = {}
    if "Arm" in limbs:
        shoulder = limbs["Arm"]
        chest = find_fork(skeleton, shoulder, images[shoulder])
        trunk = lineage(skeleton, images[shoulder])
        collar = [bone for bone in ancestors(skeleton, shoulder) if bone not in trunk]
        if collar and length(heads[collar[-1]] - heads[shoulder]) > APART * height:
            limbs["Shoulder"] = min(collar[::-1], key=lambda bone: rank_name(words[bone], "Shoulder"))
        centre = _find_neck(half, chest, heads[shoulder, 2], height)
    near_limbs = {"Left" + part: bone for part, bone in limbs.items()}
    far_limbs = {"Right" + part: find_twin(skeleton, images, bone) for part, bone in limbs.items()}
    return centre | near_limbs | far_limbs


def _stand_up(skeleton: Skeleton, words: list[NameWords]) -> Skeleton:
    """Turned so that its elbows are above its knees, if its names show those and it leans or lies."""
    parts = [() if name.is_helper else name.parts for name in words]
    elbows, knees = ([bone for bone, own in enumerate(parts) if part in own] for part in ("ForeArm", "Leg"))
    rotation = np.eye(3)
    if len(elbows) > 1 and len(knees) > 1:
        up = unit(np.median(skeleton.heads[elbows], axis=0) - np.median(skeleton.heads[knees], axis=0))
        if up[2] < np.cos(np.radians(30)):
            rotation = shortest_arc(up, rotation[2])
    return replace(skeleton, heads=skeleton.heads @ rotation.T, tails=skeleton.tails @ rotation.T)


def _list_chains(skeleton: Skeleton, words: list[NameWords], is_near_side: Array) -> list[list[int]]:
    """From the trunk to each leaf. A foot that hangs from the root, to be an IK target, continues its leg's chain."""
    chains = []
    for leaf in np.setdiff1d(np.flatnonzero(is_near_side), skeleton.parents[is_near_side]).tolist():
        chain = [bone for bone in reversed(lineage(skeleton, leaf)) if is_near_side[bone]]
        chains.append(chain[:_LONGEST_CHAIN])
    loose_feet = [chain for chain in chains if "Foot" in words[chain[0]].parts]
    for chain in chains.copy():
        leg = [bone for bone in chain if not words[bone].is_helper]
        if leg and "Leg" in words[leg[-1]].parts:
            chains += [leg + foot for foot in loose_feet]
    return chains


def _measure_misfits(measures: list[Array], model: Array, triples: _Triples) -> Array:
    """(N,) the squared deviations from `model`, softened, and the cost of the bones that are skipped."""
    means, deviations = model.T
    squares = ((np.stack(measures, 1) - means) / deviations) ** 2
    return (_STYLISED**2 * np.log1p(squares / _STYLISED**2)).sum(1) + triples.skipping


def _choose_limb(limb: tuple[str, ...], triples: _Triples, misfits: Array) -> dict[str, int]:
    if not (misfits < _WORST_FIT).any():
        return {}
    joints = dict.fromkeys(triples.joints[np.nanargmin(misfits)].tolist())
    return dict(zip(limb, joints, strict=False))


@np.errstate(divide="ignore", invalid="ignore")
def _find_leg(half: _Half, ground: float) -> dict[str, int]:
    heads = half.skeleton.heads
    triples = half.list_triples(half.chains)
    hips, knees, ankles = heads[triples.joints.T]
    heights = hips[:, 2] - ground
    thighs, shins = length(knees - hips), length(ankles - knees)
    last_links = ankles - heads[triples.before_ends]  # a toe is reached by a level one
    splay = length(unit(np.array([knees - hips, ankles - knees, last_links]))[..., :2]).sum(0)
    hips_out = half.outwards[triples.joints[:, 0]]
    measures = [thighs / (thighs + shins), (ankles[:, 2] - ground) / heights, hips_out / heights, splay]
    # Of two like fits, the longer leg: the other starts at a twist bone, or is a toe.
    shortness = np.maximum(0.6 - heights / (heads[:, 2].max() - ground), 0)
    names = np.take_along_axis(half.weigh_names(LEG), triples.joints.T, 1).sum(0)
    misfits = _measure_misfits(measures, _LEG, triples) + 12 * shortness + names
    return _choose_limb(LEG, triples, np.where(np.min([thighs, shins, heights], 0) > 0, misfits, np.inf))


@np.errstate(divide="ignore", invalid="ignore")
def _find_arm(half: _Half, hip: int, height: float) -> dict[str, int]:
    heads = half.skeleton.heads / height
    triples = half.list_triples([chain for chain in half.chains if hip not in chain], may_lack_end=True)
    tops, middles, ends = triples.joints.T
    has_hand = ends != middles
    upper = length(heads[middles] - heads[tops])
    lower = np.where(has_hand, length(heads[ends] - heads[middles]), upper)
    whole = upper + lower
    measures = [upper / whole, np.log(whole), np.log(half.outwards[tops] / height), heads[tops, 2] - heads[hip, 2]]
    hand = length(heads[triples.leaves] - heads[ends]) / whole  # it is short, and fingers branch from it
    children = np.bincount(half.skeleton.parents + 1, minlength=len(heads) + 1)[1:]
    branching = np.clip(children[ends] - 1, 0, 2)
    hanging = np.maximum(-unit(heads[middles] - heads[tops])[:, 2] - 0.9, 0)  # as hair does
    penalty = 20 * np.maximum(hand - 0.45, 0) - 2 * branching + 20 * hanging
    as_top, as_middle, as_end = half.weigh_names(ARM)
    names = as_top[tops] + as_middle[middles] + np.where(has_hand, as_end[ends], _NO_HAND)
    misfits = _measure_misfits(measures, _ARM, triples) + penalty + names
    return _choose_limb(ARM, triples, np.where(np.minimum(upper, lower) > 0, misfits, np.inf))


def _find_toe(half: _Half, ankle: int, height: float) -> dict[str, int]:
    """The first bone beyond the ankle that is named as a toe, or lies about as far from it as the ball of a foot."""
    skeleton = half.skeleton
    beyond = {bone for chain in half.chains if ankle in chain for bone in chain[chain.index(ankle) + 1 :]}
    ahead = length((skeleton.heads - skeleton.heads[ankle])[:, :2]) / height
    toes = [bone for bone in sorted(beyond) if ahead[bone] > _TOE / 2 and not half.words[bone].is_helper]
    roots = [bone for bone in toes if skeleton.parents[bone] not in toes]
    roots.sort(key=lambda bone: (rank_name(half.words[bone], "ToeBase"), abs(ahead[bone] - _TOE)))
    return {"ToeBase": roots[0]} if roots else {}


def _find_neck(half: _Half, chest: int, shoulder_height: float, height: float) -> dict[str, int]:
    """The neck and the head, among the bones on the mirror that lead up from the `chest`."""
    skeleton, words = half.skeleton, half.words
    heights = skeleton.heads[:, 2]
    above = [bone for bone in np.flatnonzero(half.outwards == 0).tolist() if chest in ancestors(skeleton, bone)]
    if chest < 0 or not above:
        return {}
    named_heads = [bone for bone in above if "Head" in words[bone].parts and not words[bone].is_helper]
    named_heads.sort(key=lambda bone: rank_name(words[bone], "Head"))
    line = lineage(skeleton, named_heads[0] if named_heads else max(above, key=lambda bone: heights[bone]))[::-1]
    line = line[line.index(chest) :]
    named_necks = [place for place, bone in enumerate(line) if "Neck" in words[bone].parts]
    is_chest_a_neck = heights[chest] >= shoulder_height
    neck, *higher = line[named_necks[0] if named_necks else int(not is_chest_a_neck) :]
    if not higher:
        return {"Head": neck}
    branching = [bone for bone in higher if (skeleton.parents == bone).sum() > 1]  # as into a face's bones
    likeliest = min(higher, key=lambda bone: abs((heights[bone] - heights[neck]) / height - _NECK))
    head = [*named_heads, *branching, likeliest][0]
    is_at_head = length(skeleton.heads[higher] - skeleton.heads[head]) < APART * height
    return {"Neck": neck, "Head": head if named_heads else higher[is_at_head.argmax()]}
