"""Recognises a humanoid's bones from its rest pose alone: upright, with a left and a right that mirror each other.

Limbs are the chains, on one side of the mirror, that fit a person's proportions best. Lengths are in hip heights.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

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


def bones_by_shape(skeleton: Skeleton) -> dict[str, int]:
    """By our names, without the spine and the fingers; empty if it has no two legs."""
    heads, (side, images) = skeleton.heads.astype(float), _mirror(skeleton)
    out = (heads - heads[images]) @ side / 2
    sided = out > _APART * np.ptp(heads[:, 2])
    leaves = np.setdiff1d(np.flatnonzero(sided), skeleton.parents[sided])
    chains = [[bone for bone in (leaf, *ancestors(skeleton, leaf)) if sided[bone]][::-1] for leaf in leaves.tolist()]
    chains = [chain[:_LONGEST_CHAIN] for chain in chains]
    ground = min(heads[:, 2].min(), skeleton.tails[sided, 2].min(initial=np.inf))
    cost, leg = min(_legs(heads, out, chains, ground), default=(np.inf, (0, 0, 0)))
    if cost > _WORST_FIT:
        return {}
    hip, _, ankle = leg
    height, found = heads[hip, 2] - ground, dict(zip(("UpLeg", "Leg", "Foot"), leg, strict=True))
    beyond = {bone for one in chains if ankle in one for bone in one[one.index(ankle) + 1 :]}
    ahead = {bone: length((heads[bone] - heads[ankle])[:2]) / height for bone in sorted(beyond)}
    toes = [bone for bone in ahead if ahead[bone] > _TOE / 2]
    if toes:
        first = [bone for bone in toes if skeleton.parents[bone] not in toes]
        found["ToeBase"] = min(first, key=lambda bone: abs(ahead[bone] - _TOE))

    trunk = [_fork(skeleton, hip, images[hip])]
    others = [one for one in chains if hip not in one]
    cost, arm = min(_arms(skeleton, out / height, others, heads[hip], height), default=(np.inf, leg))
    centre = {}
    if cost < _WORST_FIT:
        found |= dict(zip(("Arm", "ForeArm", "Hand"), arm, strict=True))
        collar = [
            bone
            for bone in ancestors(skeleton, arm[0])
            if bone not in (images[arm[0]], *ancestors(skeleton, images[arm[0]]))
        ]
        if collar and length(heads[collar[-1]] - heads[arm[0]]) > _APART * height:
            found["Shoulder"] = collar[-1]
        trunk.append(_fork(skeleton, arm[0], images[arm[0]]))
        centre = _neck(skeleton, out == 0, trunk[1], heads[arm[0], 2], height)
    hips = _fork(skeleton, *trunk) if len(trunk) > 1 else trunk[0]
    if hips < 0:
        return {}

    # Toes point forwards. With nothing to go by, a rig faces -Y as Blender's do.
    foot = (heads[found["ToeBase"]] if toes else skeleton.tails[ankle]) - heads[ankle]
    forward = foot @ np.cross(side, [0, 0, 1])
    is_left = forward > 0 if abs(forward) > _TOE / 4 * height else side[0] + side[1] > 0
    near, far = ("Left", "Right") if is_left else ("Right", "Left")
    twins = {far + part: _twin(skeleton, images, bone) for part, bone in found.items()}
    return {"Hips": hips} | centre | {near + part: bone for part, bone in found.items()} | twins


def finger_bones(skeleton: Skeleton, found: Mapping[str, int]) -> dict[str, int]:
    """Those of each hand that has no finger matched yet, and four or five chains of bones below it."""
    fingers: dict[str, int] = {}
    for hand in ("LeftHand", "RightHand"):
        if hand not in found or any(name.startswith(hand) and name != hand for name in found):
            continue
        lines = (
            [leaf, *ancestors(skeleton, leaf)] for leaf in range(len(skeleton.names)) if leaf not in skeleton.parents
        )
        chains = [line[: line.index(found[hand])][::-1] for line in lines if found[hand] in line]
        chains = [[bone for bone in one if sum(bone in other for other in chains) == 1] for one in chains]
        chains = [chain for chain in chains if len(chain) > 1]
        if len(chains) not in (4, 5):
            continue
        points = skeleton.heads - skeleton.heads[found[hand]]
        tips = unit(points[[chain[-1] for chain in chains]])
        thumb = chains.pop(int((tips @ tips.sum(0)).argmin()))
        # A fourth bone is either in the palm, where it is the longest, or marks the tip.
        steps = [length(np.diff(points[chain], axis=0)) for chain in chains]
        chains = [
            one[int(len(one) > 3 and step[0] > length(points[one[0]])) :]
            for one, step in zip(chains, steps, strict=True)
        ]
        chains.sort(key=lambda chain: length(points[chain[0]] - points[thumb[1]]))
        for finger, chain in zip(rig.FINGERS, (thumb, *chains), strict=False):
            fingers |= {f"{hand}{finger}{joint}": bone for joint, bone in enumerate(chain[:3], 1)}
    return fingers


def mirror_images(skeleton: Skeleton, bones: Iterable[int]) -> list[int]:
    """Each bone's twin on the other side; itself where it has none."""
    images = _mirror(skeleton)[1]
    return [_twin(skeleton, images, bone) for bone in bones]


def _mirror(skeleton: Skeleton) -> tuple[Array, Array]:
    """The level axis across which the skeleton is most nearly symmetric, and the bone at each joint's image."""
    heads = skeleton.heads - np.median(skeleton.heads, axis=0)
    depths = np.array([len(list(ancestors(skeleton, bone))) for bone in range(len(heads))])
    widest, stature = np.linalg.eigh(np.cov(heads[:, :2].T, bias=True))[1][:, -1], np.ptp(heads[:, 2]) + 1e-9
    best = -np.inf, np.zeros(3), np.arange(len(heads))
    for side in (*np.eye(3)[:2], np.r_[widest, 0]):
        out = heads @ side - np.median(heads @ side)
        apart = np.sqrt(squared_distances(heads - 2 * np.outer(out, side), heads)) / stature
        apart += _MIRRORED * (depths[:, None] != depths)
        twinned = (apart.min(1) < _MIRRORED) & (np.abs(out) > _APART * stature)
        images = np.where(twinned, apart.argmin(1), np.arange(len(heads)))
        score = (1 - apart.min(1) / _MIRRORED)[images != np.arange(len(heads))].sum()
        best = (score, side, images) if score > best[0] + 1e-6 else best
    return best[1:]


def _twin(skeleton: Skeleton, images: Array, bone: int) -> int:
    """Of the bones that start at a joint's image, that whose descendants match. A clavicle may start on the mirror."""
    below = [other for other in range(len(images)) if bone in ancestors(skeleton, other) and images[other] != other]
    if not below:
        return int(images[bone])
    line, twin_line = ([one, *ancestors(skeleton, one)] for one in (below[-1], images[below[-1]]))
    return int(twin_line[line.index(bone)])


def _fork(skeleton: Skeleton, one: int, other: int) -> int:
    """The nearest bone that carries both; -1 if none does."""
    line = {other, *ancestors(skeleton, other)}
    return next((bone for bone in (one, *ancestors(skeleton, one)) if bone in line), -1)


_Candidate = tuple[float, tuple[int, int, int]]  # the misfit, and three joints


def _triples(chains: list[list[int]]) -> Iterator[tuple[tuple[int, int, int], list[int]]]:
    yield from {triple: chain for chain in chains for triple in combinations(chain, 3)}.items()


def _misfit(measures: list[Array | float], model: Array) -> float:
    return float((((np.array(measures) - model[:, 0]) / model[:, 1]) ** 2).sum())


def _skipped(triple: tuple[int, int, int], chain: list[int]) -> float:
    """A small cost for each bone that would have to be a twist bone."""
    return 0.7 * (chain.index(triple[2]) - chain.index(triple[0]) - 2)


def _legs(heads: Array, out: Array, chains: list[list[int]], ground: float) -> Iterator[_Candidate]:
    stature = heads[:, 2].max() - ground
    for triple, chain in _triples(chains):
        hip, knee, ankle = heads[list(triple)]
        height, thigh, shin = hip[2] - ground, length(knee - hip), length(ankle - knee)
        if min(thigh, shin, height) > 0:
            last_link = ankle - heads[chain[chain.index(triple[2]) - 1]]  # a toe is reached by a level one
            splay = sum(length(unit(link)[:2]) for link in (knee - hip, ankle - knee, last_link))
            measures = [thigh / (thigh + shin), (ankle[2] - ground) / height, out[triple[0]] / height, splay]
            # Of two like fits, the longer leg: the other starts at a twist bone, or is a toe.
            yield _misfit(measures, _LEG) + 12 * max(0.6 - height / stature, 0) + _skipped(triple, chain), triple


def _arms(skeleton: Skeleton, out: Array, chains: list[list[int]], hip: Array, height: float) -> Iterator[_Candidate]:
    heads, children = skeleton.heads / height, np.bincount(skeleton.parents + 1, minlength=len(out) + 1)[1:]
    for triple, chain in _triples(chains):
        shoulder, elbow, wrist = heads[list(triple)]
        upper, lower = length(elbow - shoulder), length(wrist - elbow)
        if min(upper, lower) > 0:
            measures = [upper / (upper + lower), upper + lower, out[triple[0]], shoulder[2] - hip[2] / height]
            beyond = length(heads[chain[-1]] - wrist) / (upper + lower)  # a hand is short, and fingers branch from it
            branching = np.clip(children[triple[2]] - 1, 0, 2)
            hanging = max(unit(elbow - shoulder) @ [0, 0, -1] - 0.9, 0)  # as hair does
            penalty = 20 * max(beyond - 0.45, 0) - 2 * branching + 20 * hanging + _skipped(triple, chain)
            yield _misfit(measures, _ARM) + penalty, triple


def _neck(skeleton: Skeleton, central: Array, chest: int, shoulder_height: float, height: float) -> dict[str, int]:
    heights = skeleton.heads[:, 2]
    above = [bone for bone in np.flatnonzero(central).tolist() if chest in ancestors(skeleton, bone)]
    if chest < 0 or not above:
        return {}
    top = max(above, key=lambda bone: heights[bone])
    line = [top, *ancestors(skeleton, top)]
    chain = [bone for bone in line[line.index(chest) :: -1] if bone != chest or heights[bone] >= shoulder_height]
    if len(chain) == 1:
        return {"Head": chain[0]}
    face = [bone for bone in chain[1:] if (skeleton.parents == bone).sum() > 1]
    head = min(face[:1] or chain[1:], key=lambda bone: abs((heights[bone] - heights[chain[0]]) / height - _NECK))
    return {"Neck": chain[0], "Head": head}
