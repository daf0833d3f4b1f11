"""Recognises a humanoid's bones from its rest pose alone: upright, with a left and a right that mirror each other.

Limbs are the chains, on one side of the mirror, that fit a person's proportions best. Lengths are in hip heights.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, length, squared_distances, unit
from takewright.body import rig
from takewright.humanoid.bone_names import ancestors
from takewright.motion import Skeleton

_APART = 0.012  # of the stature: joints nearer than this to the mirror are on it
_MIRRORED = 0.06  # and a joint's image may be this far from its twin
_LONGEST_CHAIN = 16
_WORST_FIT = 25.0  # sum of squared deviations beyond which a chain is no limb
# Means and standard deviations.
_LEG = np.array([(0.5, 0.07), (0.1, 0.05), (0.1, 0.1), (0, 0.45)])  # knee along the leg, ankle height, hip out, splay
_ARM = np.array([(0.53, 0.06), (0.58, 0.15), (0.19, 0.08), (0.5, 0.2)])  # elbow along the arm, length, shoulder out, up
_TOE, _NECK = 0.15, 0.11  # from the ankle to the ball of the foot, and from the neck's base to the head's


class _Limb(NamedTuple):
    misfit: float
    joints: tuple[int, int, int]  # the bones that start at its root, its middle and its end


_NO_LIMB = _Limb(np.inf, (0, 0, 0))


def match_shape(skeleton: Skeleton) -> dict[str, int]:
    """The skeleton's bones by our names, without the spine and the fingers; empty if it has no two legs."""
    heads = skeleton.heads.astype(float)
    side, images = _find_mirror(skeleton)
    outwards = (heads - heads[images]) @ side / 2
    is_near_side = outwards > _APART * np.ptp(heads[:, 2])
    chains = []
    for leaf in np.setdiff1d(np.flatnonzero(is_near_side), skeleton.parents[is_near_side]).tolist():
        chain = [bone for bone in reversed(_trace(skeleton, leaf)) if is_near_side[bone]]
        chains.append(chain[:_LONGEST_CHAIN])

    ground = min(heads[:, 2].min(), skeleton.tails[is_near_side, 2].min(initial=np.inf))
    leg = min(_score_legs(heads, outwards, chains, ground), default=_NO_LIMB)
    if leg.misfit > _WORST_FIT:
        return {}
    hip, _, ankle = leg.joints
    height = heads[hip, 2] - ground
    limbs = dict(zip(("UpLeg", "Leg", "Foot"), leg.joints, strict=True))
    limbs |= _find_toe(skeleton, chains, ankle, height)

    hips = _find_fork(skeleton, hip, images[hip])
    other_chains = [chain for chain in chains if hip not in chain]
    arm = min(_score_arms(skeleton, outwards / height, other_chains, heads[hip], height), default=_NO_LIMB)
    centre = {}
    if arm.misfit < _WORST_FIT:
        shoulder = arm.joints[0]
        limbs |= dict(zip(("Arm", "ForeArm", "Hand"), arm.joints, strict=True))
        shared = _trace(skeleton, images[shoulder])
        collar = [bone for bone in ancestors(skeleton, shoulder) if bone not in shared]
        if collar and length(heads[collar[-1]] - heads[shoulder]) > _APART * height:
            limbs["Shoulder"] = collar[-1]
        chest = _find_fork(skeleton, shoulder, images[shoulder])
        centre = _find_neck(skeleton, outwards == 0, chest, heads[shoulder, 2], height)
        hips = _find_fork(skeleton, hips, chest)
    if hips < 0:
        return {}

    # Toes point forwards. With nothing to go by, a rig faces -Y as Blender's do.
    toe = heads[limbs["ToeBase"]] if "ToeBase" in limbs else skeleton.tails[ankle]
    forward = (toe - heads[ankle]) @ np.cross(side, [0, 0, 1])
    is_left = forward > 0 if abs(forward) > _TOE / 4 * height else side[0] + side[1] > 0
    near, far = ("Left", "Right") if is_left else ("Right", "Left")
    near_limbs = {near + part: bone for part, bone in limbs.items()}
    far_limbs = {far + part: _find_twin(skeleton, images, bone) for part, bone in limbs.items()}
    return {"Hips": hips} | centre | near_limbs | far_limbs


def find_fingers(skeleton: Skeleton, found: Mapping[str, int]) -> dict[str, int]:
    """The fingers' bones of each hand that has no finger matched yet, and four or five chains of bones below it."""
    fingers: dict[str, int] = {}
    for hand in ("LeftHand", "RightHand"):
        if hand not in found or any(name.startswith(hand) and name != hand for name in found):
            continue
        chains = _list_branches(skeleton, found[hand])
        if len(chains) not in (4, 5):
            continue
        points = skeleton.heads - skeleton.heads[found[hand]]
        tips = unit(points[[chain[-1] for chain in chains]])
        thumb = chains.pop(int((tips @ tips.sum(0)).argmin()))
        for chain in chains:
            # A fourth bone is either in the palm, where it is the longest, or marks the tip.
            if len(chain) > 3 and length(points[chain[1]] - points[chain[0]]) > length(points[chain[0]]):
                del chain[0]
        chains.sort(key=lambda chain: length(points[chain[0]] - points[thumb[1]]))
        for finger, chain in zip(rig.FINGERS, (thumb, *chains), strict=False):
            fingers |= {f"{hand}{finger}{joint}": bone for joint, bone in enumerate(chain[:3], 1)}
    return fingers


def find_twins(skeleton: Skeleton, bones: Iterable[int]) -> list[int]:
    """Each bone's twin on the other side; itself where it has none."""
    _, images = _find_mirror(skeleton)
    return [_find_twin(skeleton, images, bone) for bone in bones]


def _trace(skeleton: Skeleton, bone: int) -> list[int]:
    """From the bone itself up to its root."""
    return [bone, *ancestors(skeleton, bone)]


def _list_branches(skeleton: Skeleton, root: int) -> list[list[int]]:
    """The chains of two bones or more that lead to each leaf below `root`, without the bones that they share."""
    lines = [_trace(skeleton, leaf) for leaf in range(len(skeleton.names)) if leaf not in skeleton.parents]
    chains = [line[: line.index(root)][::-1] for line in lines if root in line]
    uses = Counter(bone for chain in chains for bone in chain)
    branches = ([bone for bone in chain if uses[bone] == 1] for chain in chains)
    return [branch for branch in branches if len(branch) > 1]


def _find_mirror(skeleton: Skeleton) -> tuple[Array, Array]:
    """The level axis across which the skeleton is most nearly symmetric, and the bone at each joint's image."""
    heads = skeleton.heads - np.median(skeleton.heads, axis=0)
    bones = np.arange(len(heads))
    depths = np.array([len(_trace(skeleton, bone)) for bone in bones.tolist()])
    stature = np.ptp(heads[:, 2]) + 1e-9
    widest = np.linalg.eigh(np.cov(heads[:, :2].T, bias=True)).eigenvectors[:, -1]
    best_score, best_side, best_images = -np.inf, np.zeros(3), bones
    for side in (*np.eye(3)[:2], np.r_[widest, 0]):
        outwards = heads @ side - np.median(heads @ side)
        mirrored = heads - 2 * np.outer(outwards, side)
        apart = np.sqrt(squared_distances(mirrored, heads)) / stature
        apart[depths[:, None] != depths] += _MIRRORED
        has_twin = (apart.min(1) < _MIRRORED) & (np.abs(outwards) > _APART * stature)
        images = np.where(has_twin, apart.argmin(1), bones)
        score = (1 - apart.min(1) / _MIRRORED)[images != bones].sum()
        if score > best_score + 1e-6:
            best_score, best_side, best_images = score, side, images
    return best_side, best_images


def _find_twin(skeleton: Skeleton, images: Array, bone: int) -> int:
    """Of the bones that start at a joint's image, that whose descendants match. A clavicle may start on the mirror."""
    below = [other for other in range(len(images)) if bone in ancestors(skeleton, other) and images[other] != other]
    if not below:
        return int(images[bone])
    generations = _trace(skeleton, below[-1]).index(bone)
    return int(_trace(skeleton, images[below[-1]])[generations])


def _find_fork(skeleton: Skeleton, one: int, other: int) -> int:
    """The nearest bone that carries both; -1 if none does."""
    line = _trace(skeleton, other)
    return next((bone for bone in _trace(skeleton, one) if bone in line), -1)


def _list_triples(chains: list[list[int]]) -> Iterable[tuple[tuple[int, int, int], list[int]]]:
    """Every three bones that follow one another in a chain, with one such chain."""
    return {triple: chain for chain in chains for triple in combinations(chain, 3)}.items()


def _measure_misfit(measures: list[Array | float], model: Array, triple: tuple[int, ...], chain: list[int]) -> float:
    """The squared deviations from `model`, and a small cost for each bone that would have to be a twist bone."""
    means, deviations = model.T
    skipped = chain.index(triple[2]) - chain.index(triple[0]) - 2
    return float((((np.array(measures) - means) / deviations) ** 2).sum()) + 0.7 * skipped


def _score_legs(heads: Array, outwards: Array, chains: list[list[int]], ground: float) -> Iterator[_Limb]:
    stature = heads[:, 2].max() - ground
    for triple, chain in _list_triples(chains):
        hip, knee, ankle = heads[list(triple)]
        height = hip[2] - ground
        thigh, shin = length(knee - hip), length(ankle - knee)
        if not min(thigh, shin, height) > 0:
            continue
        last_link = ankle - heads[chain[chain.index(triple[2]) - 1]]  # a toe is reached by a level one
        splay = sum(length(unit(link)[:2]) for link in (knee - hip, ankle - knee, last_link))
        measures = [thigh / (thigh + shin), (ankle[2] - ground) / height, outwards[triple[0]] / height, splay]
        # Of two like fits, the longer leg: the other starts at a twist bone, or is a toe.
        shortness = max(0.6 - height / stature, 0)
        yield _Limb(_measure_misfit(measures, _LEG, triple, chain) + 12 * shortness, triple)


def _score_arms(
    skeleton: Skeleton, outwards: Array, chains: list[list[int]], hip: Array, height: float
) -> Iterator[_Limb]:
    heads = skeleton.heads / height
    children = np.bincount(skeleton.parents + 1, minlength=len(heads) + 1)[1:]
    for triple, chain in _list_triples(chains):
        shoulder, elbow, wrist = heads[list(triple)]
        upper, lower = length(elbow - shoulder), length(wrist - elbow)
        if not min(upper, lower) > 0:
            continue
        measures = [upper / (upper + lower), upper + lower, outwards[triple[0]], shoulder[2] - hip[2] / height]
        hand = length(heads[chain[-1]] - wrist) / (upper + lower)  # it is short, and fingers branch from it
        branching = np.clip(children[triple[2]] - 1, 0, 2)
        hanging = max(unit(elbow - shoulder) @ [0, 0, -1] - 0.9, 0)  # as hair does
        penalty = 20 * max(hand - 0.45, 0) - 2 * branching + 20 * hanging
        yield _Limb(_measure_misfit(measures, _ARM, triple, chain) + penalty, triple)


def _find_toe(skeleton: Skeleton, chains: list[list[int]], ankle: int, height: float) -> dict[str, int]:
    """The first bone beyond the ankle that lies about as far from it as the ball of a foot, if there is one."""
    beyond = {bone for chain in chains if ankle in chain for bone in chain[chain.index(ankle) + 1 :]}
    ahead = length((skeleton.heads - skeleton.heads[ankle])[:, :2]) / height
    toes = [bone for bone in sorted(beyond) if ahead[bone] > _TOE / 2]
    roots = [bone for bone in toes if skeleton.parents[bone] not in toes]
    return {"ToeBase": min(roots, key=lambda bone: abs(ahead[bone] - _TOE))} if roots else {}


def _find_neck(skeleton: Skeleton, central: Array, chest: int, shoulder_height: float, height: float) -> dict[str, int]:
    """The neck and the head, among the `central` bones that lead from the `chest` to the highest of them."""
    heights = skeleton.heads[:, 2]
    above = [bone for bone in np.flatnonzero(central).tolist() if chest in ancestors(skeleton, bone)]
    if chest < 0 or not above:
        return {}
    line = _trace(skeleton, max(above, key=lambda bone: heights[bone]))[::-1]
    is_chest_a_neck = heights[chest] >= shoulder_height
    neck, *higher = line[line.index(chest) :] if is_chest_a_neck else line[line.index(chest) + 1 :]
    if not higher:
        return {"Head": neck}
    branching = [bone for bone in higher if (skeleton.parents == bone).sum() > 1]  # as into a face's bones
    if branching:
        return {"Neck": neck, "Head": branching[0]}
    head = min(higher, key=lambda bone: abs((heights[bone] - heights[neck]) / height - _NECK))
    return {"Neck": neck, "Head": head}
