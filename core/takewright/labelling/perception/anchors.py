"""The places that the networks choose from, and how markers' places spread over them."""

from functools import cache

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length, squared_distances, unit
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface

ELSEWHERE = 0.35  # metres on the template, past which two places are on different limbs
SURE = 0.62  # the mean `sureness` that only a human body gets


@cache
def anchor_vertices() -> Array:
    """The body labeller's anchors, then the hand labeller's on the left and on the right."""
    body = surface()
    return np.r_[body.body_anchors, body.hand_anchors, body.hand_anchors + len(body.skin) // 2]


@cache
def _spacing() -> Array:
    """How far each anchor is from its neighbours, within its own network's set."""
    body, gaps = surface(), []
    for vertices in (body.body_anchors, body.hand_anchors, body.hand_anchors):
        apart = squared_distances(body.unfolded[vertices], body.unfolded[vertices])
        gaps.append(np.sqrt(np.sort(apart, axis=1)[:, 1:5].mean(1)))
    return np.concatenate(gaps)


@cache
def region_weights() -> Array:
    """(anchors, regions): broad, overlapping patches of the body."""
    unfolded = surface().unfolded[anchor_vertices(), :3]
    half = len(surface().body_anchors) // 2
    centres = unfolded[np.r_[:40, half : half + 40]]  # anchors come in order of falling spacing
    return np.exp(-squared_distances(unfolded, centres) / (2 * 0.1**2))


def sureness(answers: Array | sparse.csr_array) -> Array:
    """For each of the network's answers (rows, anchors), how much of it lies in one region."""
    return (answers @ region_weights()).max(1) / (answers.sum(1) + 1e-6)


def unfold(places: Array) -> Array:
    """Places with the legs moved apart, so that the distance between two says how alike they are."""
    body = surface()
    vertices = body.nearest(places)
    return (places + body.unfolded[vertices, :3] - body.skin[vertices]).astype(np.float32)


def on_fingers(places: Array) -> Array:
    body = surface()
    return body.bones[body.nearest(places), 0] >= rig.BODY_BONES


def signatures_of(places: Array, tolerances: Array) -> Array:
    """(markers, anchors): what the networks should say, on average, of markers worn about these places."""
    spacing = _spacing()
    variance = tolerances[:, None] ** 2 + (0.5 * spacing) ** 2
    apart = squared_distances(unfold(places), surface().unfolded[anchor_vertices(), :3]) / variance
    density = (np.exp(-apart / 2) + 0.02 * np.exp(-apart / 12)) / variance
    return (density * spacing**2 / (2 * np.pi)).astype(np.float32)


def places_of(signatures: Array) -> Array:
    """The place (markers, 3) around which each signature gathers."""
    body = surface()
    unfolded = body.unfolded[anchor_vertices(), :3]
    reach = 2 * (2.2 * _spacing()) ** 2
    peaks = (signatures @ np.exp(-squared_distances(unfolded, unfolded) / 0.004)).argmax(1)
    centres = unfolded[peaks]
    for _ in range(3):
        apart = squared_distances(centres, unfolded)
        weights = signatures * np.exp(-apart / np.maximum(reach, 0.004)) + 1e-20
        weights /= weights.sum(1, keepdims=True)
        centres = weights @ unfolded
    # An average over a thin limb lies inside it: bring it back out to the skin.
    skin, normals = body.skin[anchor_vertices()], body.normals[anchor_vertices()]
    places, outwards = weights @ skin, weights @ normals
    depth = weights @ (skin * normals).sum(1) - (places * outwards).sum(1)
    return places + unit(outwards) * (depth / (1 + length(outwards)))[:, None]


def marker_at(name: str, place: Array, scatter: float = 0.0) -> Marker:
    """Bony landmarks are found again within a finger's width; a spot along a limb or on the back is not."""
    body = surface()
    bone = body.bones[body.nearest(place[None])[0], 0]
    if bone >= rig.BODY_BONES:
        tolerance = 0.01
    elif bone in rig.bones("Arm", "ForeArm", "UpLeg", "Leg"):
        from_joint = np.abs((place - body.joints[[bone, rig.CHILD[bone]]]) @ rig.ALONG[bone]).min()
        tolerance = np.interp(from_joint, [0.03, 0.1], [0.018, 0.04])
    else:
        tolerance = 0.017 if bone in rig.bones("Hand", "Foot", "ToeBase") else 0.026
    x, y, z = map(float, place)
    return Marker(name, (x, y, z), float(np.hypot(tolerance, scatter)))
