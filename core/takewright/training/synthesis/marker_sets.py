"""Invents marker sets: the usual landmarks in random mixes, moved about, with clusters and arbitrary spots."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, unit
from takewright.body import rig
from takewright.body.surface import surface

# Rough places on the template's left side or midline, and how far studios differ on them (centimetres).
_LANDMARKS = {
    "crown": (0, -4, 175, 2), "forehead": (0, -14, 168, 2), "occiput": (0, 6, 165, 2), "ear": (8, -4, 167, 2),
    "temple": (6, -11, 168, 1.5), "back_head": (6, 3, 166, 1.5),
    "c7": (0, 4.5, 149, 1.5), "t4": (0, 7.5, 138, 3), "t10": (0, 6.5, 124, 4), "lumbar": (0, 6, 112, 5),
    "notch": (0, -7.5, 142, 2), "sternum": (0, -13, 126, 3), "scapula": (8, 8, 135, 3.5), "rib_back": (9, 6, 121, 3),
    "collar": (5, -8, 141, 2), "acromion": (17, -1, 146, 1.5), "front_shoulder": (14, -7, 141, 2),
    "back_shoulder": (14, 6, 141, 2),
    "asis": (12, -9, 98, 2), "psis": (5, 8, 101, 1.8), "back_waist": (10, 7, 100, 2.5), "crest": (16, -1, 100, 2),
    "sacrum": (0, 9, 99, 2), "belly": (0, -12, 98, 2), "trochanter": (18, 0, 89, 2.5),
    "elbow": (45, 0.5, 144, 1.3), "inner_elbow": (45, 0, 135, 1.2), "olecranon": (44.5, 4, 141, 1.3),
    "radius": (68, -3.7, 140.5, 0.9), "ulna": (68, 2.2, 140.5, 0.9), "wrist": (68, -1, 142, 1),
    "hand": (78, -1.5, 141.5, 1.2), "knuckle2": (79, -3.7, 141, 0.8),
    "hand_base2": (72.5, -3.5, 141, 1), "hand_base5": (72, 1.5, 141, 1), "knuckle5": (77, 3.2, 141, 1),
    "thumb_base": (74.5, -5, 140, 0.8),
    "knee": (17, 0, 51, 1.6), "inner_knee": (5.5, 0, 51, 1.4), "kneecap": (11, -6, 53, 1.5),
    "tuberosity": (11, -4, 44, 2),
    "ankle": (14.7, 1.5, 8, 1.1), "inner_ankle": (8, 0.5, 8.5, 1), "heel": (11.3, 6.5, 4, 1.2),
    "outer_heel": (15, 3, 3, 1), "inner_heel": (8.3, 3, 3, 1), "instep": (11.5, -6, 7.5, 1.5),
    "toe": (10.5, -12.5, 4.5, 1.6), "mt1": (7, -12, 3, 1.1), "mt5": (16.5, -10, 2.5, 1.4), "midfoot": (16, -4, 3, 1.3),
    "toe_tip": (9.5, -18, 3, 1.2),
}  # fmt: skip

# For each region, the ways that it is marked and their odds. A landmark off the midline goes on both sides,
# unless its name ends in 1.
_REGIONS: list[dict[str, float]] = [
    {"temple back_head": 8, "temple back_head crown": 3, "forehead crown ear1": 2, "forehead occiput ear": 1.5,
     "forehead ear": 0.7, "forehead crown ear": 0.5, "crown": 0.4, "forehead occiput crown": 0.6, "": 2.5},
    {"c7 t10 notch sternum scapula1": 7, "c7 t10 notch sternum": 4, "t4 rib_back sternum": 2, "c7 notch": 1.5,
     "c7 collar": 0.8, "c7 t4 t10 lumbar notch sternum": 1, "c7 t10 notch": 1, "c7 scapula rib_back notch sternum": 1,
     "c7": 0.6, "sternum": 0.5, "": 1},
    {"acromion": 10, "front_shoulder back_shoulder": 3, "acromion back_shoulder": 2.5,
     "acromion front_shoulder back_shoulder": 1},
    {"asis psis": 7, "asis back_waist": 4, "asis sacrum": 1.5, "asis back_waist crest": 2, "asis psis trochanter": 1,
     "asis back_waist belly sacrum": 1.5, "asis psis crest": 1, "crest": 0.4, "": 0.5},
    {"elbow": 9, "elbow inner_elbow": 5, "olecranon": 2, "": 1},
    {"radius ulna": 12, "wrist": 2, "ulna": 0.5},
    {"hand": 8, "knuckle2 knuckle5": 4, "knuckle5": 1.5, "hand_base2 hand_base5": 1,
     "knuckle2 knuckle5 thumb_base": 0.7, "": 2.5},
    {"knee": 10, "knee inner_knee": 4, "knee kneecap": 0.7, "knee tuberosity": 1, "": 1},
    {"ankle": 12, "ankle inner_ankle": 2, "": 0.3},
    {"heel toe": 5, "heel toe mt5": 4, "heel toe_tip mt5": 2, "heel toe_tip mt1 mt5": 5, "heel mt1 mt5": 1.5,
     "heel toe mt1 mt5": 1, "heel instep midfoot mt1 mt5 toe_tip": 1, "heel instep midfoot toe": 1, "mt1 mt5": 0.5,
     "heel outer_heel inner_heel mt1 mt5 toe": 0.6, "toe": 0.3},
]  # fmt: skip

# Each limb's radius, its outer side, the side a quarter turn from that, and the odds of a lone marker on it.
_LIMBS = {
    "Arm": (0.045, (0, 0.4, 0.9), (0, 0.9, -0.4), 0.85),
    "ForeArm": (0.035, (0, 0, 1), (0, 1, 0), 0.65),
    "UpLeg": (0.075, (0.92, -0.4, 0), (-0.4, -0.92, 0), 0.92),
    "Leg": (0.05, (0.87, -0.5, 0), (-0.5, -0.87, 0), 0.92),
}
# Finger markers as (finger, distance along it in joints).
_FINGER_SETS = [
    [(finger, along) for finger in range(5) for along in (1, 2.6)],
    [(finger, along) for finger in range(5) for along in (0.6, 1.7)],
    [(finger, along) for finger in range(5) for along in ((0.3, 2.6) if finger == 2 else (1, 2.6))],
    [(finger, along) for finger in range(5) for along in (0.1, 1.5, 2.7)],
    [(finger, 2.5) for finger in range(5)],
    [(0, 2.4), (1, 2), (4, 2)],
    [(0, 2.4), (2, 2)],
]


@dataclass
class MarkerSet:
    vertices: Array  # (M,) the vertex under each marker
    carriers: Array  # (M,) the vertex that it moves with: the markers of one plate share theirs
    offsets: Array  # (M, 3) from the carrier, in the rest pose

    def __getitem__(self, kept: Array) -> "MarkerSet":
        return MarkerSet(self.vertices[kept], self.carriers[kept], self.offsets[kept])

    def __add__(self, other: "MarkerSet") -> "MarkerSet":
        return MarkerSet(
            np.r_[self.vertices, other.vertices],
            np.r_[self.carriers, other.carriers],
            np.r_[self.offsets, other.offsets],
        )


def random_marker_set(rng: np.random.Generator, fingers: float = 0.15) -> MarkerSet:
    """`fingers` is the chance that the fingers are marked."""
    body = surface()
    plated = rng.random() < 0.3
    plates = [plate for plate in _plates(rng) if plated and rng.random() < 0.7]
    places = _landmarks(rng) + _limb_places(rng, 0.25 if plated else 1) + _arbitrary_places(rng)
    places += _finger_places(rng) if rng.random() < fingers else []
    vertices = np.unique(body.nearest(np.array(places)))
    vertices = vertices[rng.random(len(vertices)) > (rng.random() < 0.3) * rng.uniform(0, 0.2)]
    if rng.random() < 0.02 and (low := body.skin[vertices, 2] < 1.1).sum() > 10:
        vertices = vertices[low]
    carriers, offsets = [vertices], [stand_off(vertices, rng)]
    for centre, corners in plates:
        carrier = body.nearest(centre[None])[0]
        normal = body.normals[carrier]
        down = unit(np.cross(normal, np.cross(rig.ALONG[body.bones[carrier, 0]], normal)) + rng.normal(0, 0.08, 3))
        carriers.append(np.full(len(corners), carrier))
        offsets.append(corners @ np.array([down, np.cross(normal, down), normal]))
    carrier_of, offset_of = np.concatenate(carriers), np.concatenate(offsets).astype(np.float32)
    on_plates = body.nearest((body.skin[carrier_of] + offset_of)[len(vertices) :])
    return MarkerSet(np.concatenate([vertices, on_plates]), carrier_of, offset_of)


def _both_sides(place: Array, spread: float, rng: np.random.Generator) -> list[Array]:
    place = place + rng.normal(0, 0.8 * spread, 3)
    return [(place + rng.normal(0, 0.5 * spread, 3)) * side for side in (1, rig.MIRROR)]


def _landmarks(rng: np.random.Generator) -> list[Array]:
    places, care = [], rng.uniform(0.6, 1.3)
    for region in _REGIONS:
        odds = np.cumsum(list(region.values()))
        for name in list(region)[np.searchsorted(odds, rng.uniform(0, odds[-1]))].split():
            single = name not in _LANDMARKS
            *place, spread = np.array(_LANDMARKS[name[:-1] if single else name]) / 100
            if place[0] == 0:
                places.append(place + care * spread * rng.normal(0, (0.3, 1, 1)))
            else:
                pair = _both_sides(np.array(place), care * spread, rng)
                places += [pair[int(rng.random() < 0.7)]] if single else pair
    return places


def _on_limb(name: str, along: float, around: float) -> Array:
    joints, bone = surface().joints, rig.INDEX[f"Left{name}"]
    radius, outer, quarter, _ = _LIMBS[name]
    start = joints[bone] + along * (joints[rig.CHILD[bone]] - joints[bone])
    return start + radius * (np.cos(around) * np.array(outer) + np.sin(around) * np.array(quarter))


def _limb_places(rng: np.random.Generator, odds: float) -> list[Array]:
    places = []
    for name, (*_, chance) in _LIMBS.items():
        for _ in range((rng.random() < odds * chance) * (1 + (rng.random() < 0.12) * rng.integers(1, 5))):
            along, around = rng.uniform(0.25, 0.75), rng.normal(0, 0.75)
            for side in (1, rig.MIRROR):
                own = np.clip(along + rng.normal(0, 0.13), 0.15, 0.85)
                places.append(side * _on_limb(name, own, around + rng.normal(0, 0.3)))
    return places


def _plates(rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Centres of rigid clusters, with their markers as (along, across, out)."""
    centres = [[np.array([0, 0.08, height])] for height in (rng.normal(1, 0.03), rng.uniform(1.12, 1.4))]
    for name in _LIMBS:
        along, around = rng.uniform(0.35, 0.7), rng.normal(0, 0.55)
        centres.append([side * _on_limb(name, along, around + rng.normal(0, 0.2)) for side in (1, rig.MIRROR)])
    centres.append(_both_sides(np.array([0.13, -0.09, 0.06]), 0.015, rng))
    plates = []
    for group in centres[: len(centres) - (rng.random() < 0.6)]:
        size = rng.uniform((0.025, 0.018), (0.06, 0.05) if group[0][2] > 0.1 else (0.03, 0.028))
        corners = (np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) + rng.normal(0, 0.18, (4, 2))) * size
        corners = np.c_[corners, np.full(4, rng.uniform(0.005, 0.03))][rng.permutation(4)[int(rng.random() < 0.3) :]]
        plates += [(centre, corners) for centre in group]
    return plates


def _arbitrary_places(rng: np.random.Generator) -> list[Array]:
    body = surface()
    count = rng.integers(1, 12) if rng.random() < 0.3 else 0
    places = body.skin[rng.choice(body.body_anchors, count)] + rng.normal(0, 0.015, (count, 3))
    dense = rng.integers(4, 14) if rng.random() < 0.04 else 0  # gait laboratories cover the feet
    feet = rng.uniform((0.06, -0.17, 0.02), (0.17, 0.06, 0.08), (dense, 3))
    return [*places, *(places[: count // 2] * rig.MIRROR), *feet, *(feet * rig.MIRROR)]


def _finger_places(rng: np.random.Generator) -> list[Array]:
    chosen = _FINGER_SETS[rng.integers(len(_FINGER_SETS))]
    if rng.random() < 0.25:
        chosen = [(int(rng.integers(5)), rng.uniform(0, 2.8)) for _ in range(rng.integers(2, 11))]
    joints, places = surface().joints[rig.BODY_BONES :], []
    slide = rng.normal(0, 0.25, 2)
    for finger, along in chosen:
        chain = joints[3 * finger : 3 * finger + 3]
        along = np.clip(along + slide[int(along > 1.5)] + rng.normal(0, 0.15), -0.2, 2.9)
        link = int(along >= 1)
        back = rig.AXES[rig.BODY_BONES + 3 * finger, :, 2]
        places += _both_sides(chain[link] + (along - link) * (chain[link + 1] - chain[link]) + 0.011 * back, 0.002, rng)
    return places


def stand_off(vertices: Array, rng: np.random.Generator) -> Array:
    """Markers stand off the skin by their own size, and by clothes, hair, shoes, wands and wrist bars."""
    body = surface()
    bone, normals = body.bones[vertices, 0], body.normals[vertices]
    extra = np.zeros(len(rig.NAMES))
    extra[rig.bones("Head", "Hips", "Spine", "Spine1", "Spine2")] = rng.uniform(0, 0.018, 5)
    extra[rig.bones("Foot", "ToeBase")] = rng.uniform(0, 0.02)
    height = (rng.uniform(0.007, 0.02) + extra[bone]) * rng.uniform(0.75, 1.25, len(vertices))
    height[bone >= rig.BODY_BONES] = rng.uniform(0.003, 0.009)
    x, z = np.abs(body.skin[vertices, 0]), body.skin[vertices, 2]
    if rng.random() < 0.08:
        height += ((np.abs(z - 0.7) < 0.13) | (np.abs(z - 0.3) < 0.13)) * rng.uniform(0.03, 0.1)
    offsets = normals * height[:, None]
    if rng.random() < 0.25:
        bar = np.outer(np.sign(normals[:, 1]), [0, rng.uniform(0, 0.03), 0]) + np.array([0, 0, rng.uniform(0, 0.03)])
        offsets += bar * (np.abs(x - 0.675) < 0.03)[:, None]
    return offsets + rng.normal(0, 0.12, offsets.shape) * height[:, None].clip(0, 0.025)
