"""Invents marker sets: the usual landmarks in random mixes, moved about, with clusters and arbitrary spots."""

from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, unit
from takewright.body import rig
from takewright.body.surface import surface

# Rough positions on the template's left side or midline, and how far studios differ on them (centimetres).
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

    @property
    def is_on_plate(self) -> Array:
        return self.vertices != self.carriers

    def __getitem__(self, kept: Array) -> "MarkerSet":
        return MarkerSet(self.vertices[kept], self.carriers[kept], self.offsets[kept])

    def __add__(self, other: "MarkerSet") -> "MarkerSet":
        return MarkerSet(
            np.r_[self.vertices, other.vertices],
            np.r_[self.carriers, other.carriers],
            np.r_[self.offsets, other.offsets],
        )


def draw_marker_set(rng: np.random.Generator, fingers: float = 0.15) -> MarkerSet:
    """`fingers` is the chance that the fingers are marked."""
    body = surface()
    has_plates = rng.random() < 0.3
    plates = [plate for plate in _draw_plates(rng) if has_plates and rng.random() < 0.7]
    positions = _draw_landmarks(rng) + _draw_on_limbs(rng, 0.25 if has_plates else 1) + _draw_anywhere(rng)
    if rng.random() < fingers:
        positions += _draw_on_fingers(rng)
    vertices = np.unique(body.nearest(np.array(positions)))

    luck = rng.random(len(vertices))
    is_incomplete = rng.random() < 0.3
    missing_share = rng.uniform(0, 0.2)
    if is_incomplete:
        vertices = vertices[luck > missing_share]
    is_low = body.skin[vertices, 2] < 1.1
    if rng.random() < 0.02 and is_low.sum() > 10:
        vertices = vertices[is_low]

    worn = MarkerSet(vertices, vertices, draw_stand_offs(vertices, rng).astype(np.float32))
    for centre, corners in plates:
        worn += _mount_plate(centre, corners, rng)
    return worn


def _mount_plate(centre: Array, corners: Array, rng: np.random.Generator) -> MarkerSet:
    """The plate lies flat on the skin, and roughly along the bone."""
    body = surface()
    (carrier,) = body.nearest(centre[None])
    normal = body.normals[carrier]
    along_bone = rig.ALONG[body.bones[carrier, 0]]
    along = unit(np.cross(normal, np.cross(along_bone, normal)) + rng.normal(0, 0.08, 3))
    offsets = (corners @ np.array([along, np.cross(normal, along), normal])).astype(np.float32)
    return MarkerSet(body.nearest(body.skin[carrier] + offsets), np.full(len(corners), carrier), offsets)


def _draw_pair(position: Array, spread: float, rng: np.random.Generator) -> list[Array]:
    """Near this template position and its mirror image, which stray partly alike."""
    position = position + rng.normal(0, 0.8 * spread, 3)
    return [(position + rng.normal(0, 0.5 * spread, 3)) * side for side in (1, rig.MIRROR)]


def _draw_landmarks(rng: np.random.Generator) -> list[Array]:
    sloppiness = rng.uniform(0.6, 1.3)
    positions = []
    for region in _REGIONS:
        odds = np.cumsum(list(region.values()))
        names = list(region)[np.searchsorted(odds, rng.uniform(0, odds[-1]))]
        for name in names.split():
            is_single = name not in _LANDMARKS
            metres = np.array(_LANDMARKS[name[:-1] if is_single else name]) / 100
            position, spread = metres[:3], sloppiness * metres[3]
            if position[0] == 0:
                positions.append(position + spread * rng.normal(0, (0.3, 1, 1)))
            elif is_single:
                left, right = _draw_pair(position, spread, rng)
                positions.append(right if rng.random() < 0.7 else left)
            else:
                positions += _draw_pair(position, spread, rng)
    return positions


def _locate_on_limb(name: str, along: float, around: float) -> Array:
    """The template position that is a share `along` the left limb, and `around` radians from its outer side."""
    joints = surface().joints
    bone = rig.INDEX[f"Left{name}"]
    radius, outer, quarter, _ = _LIMBS[name]
    on_bone = joints[bone] + along * (joints[rig.CHILD[bone]] - joints[bone])
    return on_bone + radius * (np.cos(around) * np.array(outer) + np.sin(around) * np.array(quarter))


def _draw_on_limbs(rng: np.random.Generator, odds: float) -> list[Array]:
    positions = []
    for name, (*_, chance) in _LIMBS.items():
        is_marked = rng.random() < odds * chance
        has_several = rng.random() < 0.12
        more = rng.integers(1, 5)
        if not is_marked:
            continue
        for _ in range(1 + more if has_several else 1):
            along = rng.uniform(0.25, 0.75)
            around = rng.normal(0, 0.75)
            for side in (1, rig.MIRROR):
                own_along = np.clip(along + rng.normal(0, 0.13), 0.15, 0.85)
                positions.append(side * _locate_on_limb(name, own_along, around + rng.normal(0, 0.3)))
    return positions


def _draw_plates(rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Centres of rigid clusters, with their markers as (along, across, out)."""
    sacrum = np.array([0, 0.08, rng.normal(1, 0.03)])
    back = np.array([0, 0.08, rng.uniform(1.12, 1.4)])
    groups = [[sacrum], [back]]  # the plates of one group have the same shape
    for name in _LIMBS:
        along = rng.uniform(0.35, 0.7)
        around = rng.normal(0, 0.55)
        groups.append([side * _locate_on_limb(name, along, around + rng.normal(0, 0.2)) for side in (1, rig.MIRROR)])
    feet = _draw_pair(np.array([0.13, -0.09, 0.06]), 0.015, rng)
    if rng.random() >= 0.6:
        groups.append(feet)
    plates = []
    for group in groups:
        is_low = group[0][2] <= 0.1
        size = rng.uniform((0.025, 0.018), (0.03, 0.028) if is_low else (0.06, 0.05))
        square = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) + rng.normal(0, 0.18, (4, 2))
        corners = np.c_[square * size, np.full(4, rng.uniform(0.005, 0.03))][rng.permutation(4)]
        if rng.random() < 0.3:
            corners = corners[1:]
        plates += [(centre, corners) for centre in group]
    return plates


def _draw_anywhere(rng: np.random.Generator) -> list[Array]:
    body = surface()
    count = rng.integers(1, 12) if rng.random() < 0.3 else 0
    positions = body.skin[rng.choice(body.body_anchors, count)] + rng.normal(0, 0.015, (count, 3))
    on_each_foot = rng.integers(4, 14) if rng.random() < 0.04 else 0  # gait laboratories cover the feet
    feet = rng.uniform((0.06, -0.17, 0.02), (0.17, 0.06, 0.08), (on_each_foot, 3))
    return [*positions, *(positions[: count // 2] * rig.MIRROR), *feet, *(feet * rig.MIRROR)]


def _draw_on_fingers(rng: np.random.Generator) -> list[Array]:
    chosen = _FINGER_SETS[rng.integers(len(_FINGER_SETS))]
    if rng.random() < 0.25:
        chosen = [(int(rng.integers(5)), rng.uniform(0, 2.8)) for _ in range(rng.integers(2, 11))]
    near_slide, far_slide = rng.normal(0, 0.25, 2)
    positions = []
    for finger, along in chosen:
        slide = far_slide if along > 1.5 else near_slide
        along = np.clip(along + slide + rng.normal(0, 0.15), -0.2, 2.9)
        knuckle = rig.BODY_BONES + 3 * finger
        link = int(along >= 1)
        start, end = surface().joints[knuckle + link : knuckle + link + 2]
        back = rig.AXES[knuckle, :, 2]
        positions += _draw_pair(start + (along - link) * (end - start) + 0.011 * back, 0.002, rng)
    return positions


def is_mid_leg(vertices: Array) -> Array:
    """Which are about halfway down a thigh or a shank, where markers are often worn on wands."""
    heights = surface().skin[vertices, 2]
    return (np.abs(heights - 0.7) < 0.13) | (np.abs(heights - 0.3) < 0.13)


def draw_stand_offs(vertices: Array, rng: np.random.Generator) -> Array:
    """Markers stand off the skin (M, 3) by their own size, and by clothes, hair, shoes, wands and wrist bars."""
    body = surface()
    bones = body.bones[vertices, 0]
    normals = body.normals[vertices]
    clothes = np.zeros(len(rig.NAMES))
    clothes[rig.bones("Head", "Hips", "Spine", "Spine1", "Spine2")] = rng.uniform(0, 0.018, 5)
    clothes[rig.bones("Foot", "ToeBase")] = rng.uniform(0, 0.02)
    heights = (rng.uniform(0.007, 0.02) + clothes[bones]) * rng.uniform(0.75, 1.25, len(vertices))
    heights[bones >= rig.BODY_BONES] = rng.uniform(0.003, 0.009)
    if rng.random() < 0.08:
        heights[is_mid_leg(vertices)] += rng.uniform(0.03, 0.1)
    offsets = normals * heights[:, None]
    if rng.random() < 0.25:  # a bar on each wrist
        on_wrist = np.abs(np.abs(body.skin[vertices, 0]) - 0.675) < 0.03
        offsets[on_wrist, 1] += np.sign(normals[on_wrist, 1]).astype(float) * rng.uniform(0, 0.03)
        offsets[on_wrist, 2] += rng.uniform(0, 0.03)
    return offsets + rng.normal(0, 0.12, offsets.shape) * heights[:, None].clip(0, 0.025)
