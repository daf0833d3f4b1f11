"""Marker sets for the part of a body that a laboratory studies, and for systems that export joint centres."""

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.training.synthesis.marker_sets import MarkerSet, random_marker_set, stand_off

LIMB_JOINTS = rig.bones("UpLeg", "Leg", "Foot", "Arm", "ForeArm", "Hand")

_LEAST_MARKERS = 8
_PELVIS_BOTTOM, _PELVIS_TOP, _CHIN = 0.86, 1.1, 1.56  # heights on the template
_SACRUM = (0, 0.09, 0.99)
_LOOSE_CLUSTER_ODDS = {"whole": 0.08, "legs": 0.3, "no arms": 0.3, "upper": 0.3, "one arm": 0.8, "one leg": 0.6}
# Keypoints on the skin of the left side, and the odds of each: heel, big toe, little toe, ear, eye and hand.
_SKIN_KEYPOINTS = {
    (0.113, 0.065, 0.04): 0.8, (0.095, -0.18, 0.03): 0.9, (0.165, -0.1, 0.025): 0.5, (0.08, -0.04, 1.64): 0.5,
    (0.03, -0.13, 1.66): 0.3, (0.78, -0.015, 1.41): 0.3,
}  # fmt: skip
_NOSE, _CROWN = (0, -0.15, 1.62), (0, -0.04, 1.75)


def covering(coverage: str, rng: np.random.Generator) -> MarkerSet:
    """A whole set, cut down to the part of the body that is studied. That part often gets more markers."""
    body, region = surface(), _region(coverage, rng)
    heights = body.skin[:, 2]
    whole = random_marker_set(rng, fingers=0.15 if coverage in ("whole", "upper") else 0.03)
    kept = region[whole.vertices]
    if coverage == "no arms" and rng.random() < 0.5:  # only a few markers above the pelvis
        kept &= (heights[whole.vertices] < _PELVIS_TOP) | (rng.random(len(kept)) < 0.35)
    elif coverage in ("whole", "no arms") and rng.random() < 0.15:  # clusters with few landmarks between them
        kept &= (whole.vertices != whole.carriers) | (rng.random(len(kept)) < 0.75)
    worn = whole[kept]
    if rng.random() < _LOOSE_CLUSTER_ODDS[coverage]:
        worn += _loose_clusters(region, worn, rng)
    if region[body.nearest(np.array([_SACRUM]))[0]] and rng.random() < 0.05:
        worn += _sacral_wand(rng)
    if coverage != "whole" and rng.random() < 0.2:  # wands on the thighs and shanks
        height = heights[worn.vertices]
        on_wand = (worn.vertices == worn.carriers) & ((np.abs(height - 0.7) < 0.13) | (np.abs(height - 0.3) < 0.13))
        worn.offsets += on_wand[:, None] * body.normals[worn.vertices] * rng.uniform(0.03, 0.11)
    return worn if len(worn.vertices) >= _LEAST_MARKERS else covering(coverage, rng)


def skin_keypoints(rng: np.random.Generator) -> Array:
    """Places (N, 3) of the foot, face and hand points that markerless systems add to their joint centres."""
    left = np.array(list(_SKIN_KEYPOINTS))[rng.random(len(_SKIN_KEYPOINTS)) < list(_SKIN_KEYPOINTS.values())]
    return np.r_[left, left * rig.MIRROR, [_NOSE, _CROWN][: rng.integers(1, 3)]]


def keypoints(rng: np.random.Generator) -> MarkerSet:
    """Joint centres and skin keypoints. A centre counts as the skin beside it, where a marker would be."""
    body, outer = surface(), skin_keypoints(rng)
    inner = body.joints[LIMB_JOINTS + (rig.bones("Neck", "Hips") if rng.random() < 0.6 else [])]
    outwards = np.where(inner[:, 2:] > 1.2, [0, 0, 0.04], np.sign(inner[:, :1]) * [0.06, 0, 0])
    outwards += (inner[:, :1] == 0) * np.array([0, 0.08, 0])
    vertices = body.nearest(np.r_[inner + outwards, outer])
    offsets = np.r_[inner, outer] - body.skin[vertices] + rng.normal(0, 0.01, (len(vertices), 3))
    return MarkerSet(vertices, vertices, offsets.astype(np.float32))


def _region(coverage: str, rng: np.random.Generator) -> Array:
    """(V,) the vertices that may bear markers."""
    x, _, z = surface().skin.T
    arm, head, bare_side = (np.abs(x) > 0.22) & (z > 1.2), z > _CHIN, rng.choice([-1, 1]) * x < 0
    match coverage:
        case "legs":
            return z < _PELVIS_TOP
        case "one leg":
            return (z < _PELVIS_TOP) & ~((z < _PELVIS_BOTTOM) & bare_side)
        case "no arms":
            return ~arm & ~(head & (rng.random() < 0.8))
        case "upper":
            return (z > rng.choice([_PELVIS_BOTTOM, _PELVIS_TOP])) & ~(head & (rng.random() < 0.4))
        case "one arm":
            lowest = rng.choice([_PELVIS_BOTTOM, _PELVIS_TOP, _PELVIS_TOP])
            return (z > lowest) & ~(arm & bare_side) & ~(head & (rng.random() < 0.6))
    return np.ones(len(x), bool)


def _loose_clusters(region: Array, worn: MarkerSet, rng: np.random.Generator) -> MarkerSet:
    """Threes and fours stuck on the skin, roughly alike on both sides, clear of the markers that are there."""
    body = surface()
    anchors = body.body_anchors[region[body.body_anchors] & (body.skin[body.body_anchors, 2] < _CHIN)]
    centres = body.skin[rng.choice(anchors, rng.integers(2, 7))]
    places = np.concatenate([one + rng.normal(0, rng.uniform(0.025, 0.06), (rng.integers(2, 5), 3)) for one in centres])
    candidates = body.nearest(np.r_[places, places * rig.MIRROR + rng.normal(0, 0.012, places.shape)])
    taken = list(worn.vertices)
    for vertex in candidates[region[candidates]]:
        if length(body.skin[taken] - body.skin[vertex]).min(initial=1) > 0.03:
            taken.append(vertex)
    vertices = np.array(taken[len(worn.vertices) :], int)
    return MarkerSet(vertices, vertices, stand_off(vertices, rng).astype(np.float32))


def _sacral_wand(rng: np.random.Generator) -> MarkerSet:
    base = surface().nearest(_SACRUM + rng.normal(0, (0, 0, 0.02), (1, 3)))
    vertices = np.repeat(base, rng.integers(1, 4))
    offsets = rng.normal([0, rng.uniform(0.06, 0.25), 0.02], [0.04, 0.03, 0.03], (len(vertices), 3))
    return MarkerSet(vertices, vertices, offsets.astype(np.float32))
