"""Marker sets for the part of a body that a laboratory studies, and for systems that export joint centres."""

import numpy as np

from takewright.arrays import Array, length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.training.synthesis.marker_sets import MarkerSet, draw_marker_set, draw_stand_offs, is_mid_leg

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


def choose_coverage(odds: dict[str, float], rng: np.random.Generator) -> str:
    return str(rng.choice(list(odds), p=list(odds.values())))


def draw_covering(coverage: str, rng: np.random.Generator) -> MarkerSet:
    """A whole set, cut down to the part of the body that is studied. That part often gets more markers."""
    body = surface()
    region = _draw_region(coverage, rng)
    whole = draw_marker_set(rng, fingers=0.15 if coverage in ("whole", "upper") else 0.03)
    kept = region[whole.vertices]
    if coverage == "no arms" and rng.random() < 0.5:  # only a few markers above the pelvis
        is_low = body.skin[whole.vertices, 2] < _PELVIS_TOP
        kept &= is_low | (rng.random(len(kept)) < 0.35)
    elif coverage in ("whole", "no arms") and rng.random() < 0.15:  # clusters with few landmarks between them
        kept &= whole.is_on_plate | (rng.random(len(kept)) < 0.75)
    worn = whole[kept]
    if rng.random() < _LOOSE_CLUSTER_ODDS[coverage]:
        worn += _draw_loose_clusters(region, worn, rng)
    (sacrum,) = body.nearest(np.array([_SACRUM]))
    if region[sacrum] and rng.random() < 0.05:
        worn += _draw_sacral_wand(rng)
    if coverage != "whole" and rng.random() < 0.2:  # wands on the thighs and shanks
        on_wand = ~worn.is_on_plate & is_mid_leg(worn.vertices)
        worn.offsets[on_wand] += body.normals[worn.vertices[on_wand]] * rng.uniform(0.03, 0.11)
    return worn if len(worn.vertices) >= _LEAST_MARKERS else draw_covering(coverage, rng)


def draw_skin_keypoints(rng: np.random.Generator) -> Array:
    """Template positions (N, 3) of the foot, face and hand points that markerless systems add to their joints."""
    is_given = rng.random(len(_SKIN_KEYPOINTS)) < list(_SKIN_KEYPOINTS.values())
    left = np.array(list(_SKIN_KEYPOINTS))[is_given]
    middle = [_NOSE, _CROWN][: rng.integers(1, 3)]
    return np.r_[left, left * rig.MIRROR, middle]


def draw_keypoints(rng: np.random.Generator) -> MarkerSet:
    """Joint centres and skin keypoints. A centre counts as the skin beside it, where a marker would be."""
    body = surface()
    on_skin = draw_skin_keypoints(rng)
    trunk_joints = rig.bones("Neck", "Hips") if rng.random() < 0.6 else []
    centres = body.joints[LIMB_JOINTS + trunk_joints]
    # The skin is above the arms' joints, outside the legs' and behind the trunk's.
    to_skin = np.where(centres[:, 2:] > 1.2, [0, 0, 0.04], np.sign(centres[:, :1]) * [0.06, 0, 0])
    to_skin[centres[:, 0] == 0, 1] = 0.08
    vertices = body.nearest(np.r_[centres + to_skin, on_skin])
    offsets = np.r_[centres, on_skin] - body.skin[vertices] + rng.normal(0, 0.01, (len(vertices), 3))
    return MarkerSet(vertices, vertices, offsets.astype(np.float32))


def _draw_region(coverage: str, rng: np.random.Generator) -> Array:
    """(V,) the vertices that may bear markers."""
    x, _, z = surface().skin.T
    arm = (np.abs(x) > 0.22) & (z > 1.2)
    bare_side = rng.choice([-1, 1]) * x < 0

    def spare_head(region: Array, chance: float) -> Array:
        return region & (z <= _CHIN) if rng.random() < chance else region

    match coverage:
        case "legs":
            return z < _PELVIS_TOP
        case "one leg":
            return (z < _PELVIS_TOP) & ~((z < _PELVIS_BOTTOM) & bare_side)
        case "no arms":
            return spare_head(~arm, 0.8)
        case "upper":
            return spare_head(z > rng.choice([_PELVIS_BOTTOM, _PELVIS_TOP]), 0.4)
        case "one arm":
            lowest = rng.choice([_PELVIS_BOTTOM, _PELVIS_TOP, _PELVIS_TOP])
            return spare_head((z > lowest) & ~(arm & bare_side), 0.6)
    return np.ones(len(x), bool)


def _draw_loose_clusters(region: Array, worn: MarkerSet, rng: np.random.Generator) -> MarkerSet:
    """Threes and fours stuck on the skin, roughly alike on both sides, clear of the markers that are there."""
    body = surface()
    anchors = body.body_anchors[region[body.body_anchors] & (body.skin[body.body_anchors, 2] < _CHIN)]
    clusters = []
    for centre in body.skin[rng.choice(anchors, rng.integers(2, 7))]:
        spread = rng.uniform(0.025, 0.06)
        clusters.append(centre + rng.normal(0, spread, (rng.integers(2, 5), 3)))
    one_side = np.concatenate(clusters)
    other_side = one_side * rig.MIRROR + rng.normal(0, 0.012, one_side.shape)
    candidates = body.nearest(np.r_[one_side, other_side])
    taken = list(worn.vertices)
    for vertex in candidates[region[candidates]]:
        if length(body.skin[taken] - body.skin[vertex]).min(initial=1) > 0.03:
            taken.append(vertex)
    vertices = np.array(taken[len(worn.vertices) :], int)
    return MarkerSet(vertices, vertices, draw_stand_offs(vertices, rng).astype(np.float32))


def _draw_sacral_wand(rng: np.random.Generator) -> MarkerSet:
    base = surface().nearest(_SACRUM + rng.normal(0, (0, 0, 0.02), (1, 3)))
    vertices = np.repeat(base, rng.integers(1, 4))
    tip = [0, rng.uniform(0.06, 0.25), 0.02]
    offsets = rng.normal(tip, [0.04, 0.03, 0.03], (len(vertices), 3))
    return MarkerSet(vertices, vertices, offsets.astype(np.float32))
