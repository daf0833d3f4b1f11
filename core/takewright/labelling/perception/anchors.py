"""The places that the networks choose from, and how markers' places spread over them."""

from functools import cache

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length, squared_distances, unit
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.labelling.perception.settings import PERCEPTION

ELSEWHERE = 0.35  # metres on the template, past which two places are on different limbs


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
def region_centres() -> Array:
    """(regions, 3), unfolded. Anchors come in order of falling spacing, so the first few on each side cover it."""
    half, count = len(surface().body_anchors) // 2, PERCEPTION.region_count
    return surface().unfolded[anchor_vertices()[np.r_[:count, half : half + count]], :3]


@cache
def region_weights() -> Array:
    """(anchors, regions): broad, overlapping patches of the body."""
    apart = squared_distances(surface().unfolded[anchor_vertices(), :3], region_centres())
    return np.exp(-apart / (2 * PERCEPTION.region_radius**2))


def concentration(posteriors: Array | sparse.csr_array) -> Array:
    """For each posterior (rows, anchors), how much of it lies in one region."""
    return (posteriors @ region_weights()).max(1) / (posteriors.sum(1) + 1e-6)


def unfold(places: Array) -> Array:
    """Places with the legs moved apart, so that the distance between two says how alike they are."""
    body = surface()
    vertices = body.nearest(places)
    return (places + body.unfolded[vertices, :3] - body.skin[vertices]).astype(np.float32)


def on_fingers(places: Array) -> Array:
    body = surface()
    return body.bones[body.nearest(places), 0] >= rig.BODY_BONES


def signatures_of(places: Array, tolerances: Array) -> Array:
    """(markers, anchors): the mean posterior to expect of markers worn about these places."""
    spacing = _spacing()
    variance = tolerances[:, None] ** 2 + (0.5 * spacing) ** 2
    apart = squared_distances(unfold(places), surface().unfolded[anchor_vertices(), :3]) / variance
    density = (np.exp(-apart / 2) + PERCEPTION.tail_weight * np.exp(-apart / (2 * PERCEPTION.tail_variance))) / variance
    return (density * spacing**2 / (2 * np.pi)).astype(np.float32)


def places_of(signatures: Array) -> Array:
    """The place (markers, 3) of each mean posterior's mode, by mean shift."""
    body = surface()
    unfolded = body.unfolded[anchor_vertices(), :3]
    bandwidth = 2 * (PERCEPTION.mode_spacings * _spacing()) ** 2
    peaks = (signatures @ np.exp(-squared_distances(unfolded, unfolded) / PERCEPTION.mode_variance)).argmax(1)
    centres = unfolded[peaks]
    for _ in range(3):
        apart = squared_distances(centres, unfolded)
        weights = signatures * np.exp(-apart / np.maximum(bandwidth, PERCEPTION.mode_variance)) + 1e-20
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
    if bone >= rig.BODY_BONES or body.joint_at(place[None])[0] >= 0:
        tolerance = PERCEPTION.finger_tolerance
    elif bone in rig.bones("Arm", "ForeArm", "UpLeg", "Leg"):
        from_joint = np.abs((place - body.joints[[bone, rig.CHILD[bone]]]) @ rig.ALONG[bone]).min()
        tolerance = np.interp(from_joint, PERCEPTION.limb_distances, PERCEPTION.limb_tolerances)
    elif bone in rig.bones("Hand", "Foot", "ToeBase"):
        tolerance = PERCEPTION.extremity_tolerance
    else:
        tolerance = PERCEPTION.trunk_tolerance
    x, y, z = map(float, place)
    return Marker(name, (x, y, z), float(np.hypot(tolerance, scatter)))
