"""The anchors on the template body that the networks choose from, and how markers spread over them.

A marker's template position is where it is worn, on the template in its T-pose. Its signature is its mean posterior.
"""

from functools import cache

import numpy as np
from scipy import sparse

from takewright.arrays import Array, length, squared_distances, unit
from takewright.body import rig
from takewright.body.layout import Marker
from takewright.body.surface import surface
from takewright.labelling.settings import PERCEPTION, SHARED

_FAINTEST = 30  # e-folds
ELSEWHERE = 0.35  # metres on the template, past which two positions are on different limbs


@cache
def anchor_vertices() -> Array:
    """The body labeller's anchors, then the hand labeller's on the left and on the right."""
    body = surface()
    return np.r_[body.body_anchors, body.hand_anchors, body.hand_anchors + len(body.skin) // 2]


def anchor_positions() -> Array:
    return surface().skin[anchor_vertices()]


def _unfolded_anchors() -> Array:
    return surface().unfolded[anchor_vertices(), :3]


@cache
def _anchor_spacing() -> Array:
    """How far each anchor is from its neighbours, within its own network's set."""
    body = surface()
    gaps = []
    for vertices in (body.body_anchors, body.hand_anchors, body.hand_anchors):
        squares = squared_distances(body.unfolded[vertices], body.unfolded[vertices])
        gaps.append(np.sqrt(np.sort(squares, axis=1)[:, 1:5].mean(1)))
    return np.concatenate(gaps)


@cache
def region_centres() -> Array:
    """(regions, 3), unfolded."""
    # Anchors come in order of falling spacing, so the first few on each side cover it.
    left = np.arange(PERCEPTION.region_count)
    right = left + len(surface().body_anchors) // 2
    return _unfolded_anchors()[np.r_[left, right]]


@cache
def region_weights() -> Array:
    """(anchors, regions): broad, overlapping patches of the body."""
    return np.exp(-squared_distances(_unfolded_anchors(), region_centres()) / (2 * SHARED.near**2))


def measure_concentration(posteriors: Array | sparse.csr_array) -> Array:
    """For each posterior (rows, anchors), the share of it that lies in one region."""
    return (posteriors @ region_weights()).max(1) / (posteriors.sum(1) + 1e-6)


def unfold(on_template: Array) -> Array:
    """Template positions with the legs moved apart, so that the distance between two says how alike they are."""
    body = surface()
    vertices = body.nearest(on_template)
    return (on_template + body.unfolded[vertices, :3] - body.skin[vertices]).astype(np.float32)


def find_bones(on_template: Array) -> Array:
    """The bone under each template position."""
    return surface().bones[surface().nearest(on_template), 0]


def on_fingers(on_template: Array) -> Array:
    return find_bones(on_template) >= rig.BODY_BONES


def predict_signatures(on_template: Array, tolerances: Array | float) -> Array:
    """(markers, anchors): the mean posterior to expect of markers that are worn about these template positions."""
    spacing = _anchor_spacing()
    variance = np.reshape(tolerances, (-1, 1)) ** 2 + (0.5 * spacing) ** 2
    squares = squared_distances(unfold(on_template), _unfolded_anchors()) / variance
    core = np.exp(-squares / 2)
    tail = PERCEPTION.tail_weight * np.exp(-squares / (2 * PERCEPTION.tail_variance))
    return ((core + tail) / variance * spacing**2 / (2 * np.pi)).astype(np.float32)


@cache
def _smoothing() -> Array:
    """(anchors, anchors). Its tails are cut off, since products of denormal numbers are very slow."""
    squares = squared_distances(_unfolded_anchors(), _unfolded_anchors()) / PERCEPTION.mode_variance
    return np.exp(-squares.clip(max=_FAINTEST))


def locate_on_template(signatures: Array) -> Array:
    """The template position (markers, 3) of each signature's mode, by mean shift."""
    anchors = _unfolded_anchors()
    modes = anchors[(signatures @ _smoothing()).argmax(1)]
    bandwidth = np.maximum(2 * (PERCEPTION.mode_spacings * _anchor_spacing()) ** 2, PERCEPTION.mode_variance)
    for _ in range(3):
        weights = signatures * np.exp(-squared_distances(modes, anchors) / bandwidth) + 1e-20
        weights /= weights.sum(1, keepdims=True)
        modes = weights @ anchors

    # An average over a thin limb lies inside it, so it is brought back out to the skin.
    skin = anchor_positions()
    normals = surface().normals[anchor_vertices()]
    inside = weights @ skin
    outwards = weights @ normals
    depth = weights @ (skin * normals).sum(1) - (inside * outwards).sum(1)
    return inside + unit(outwards) * (depth / (1 + length(outwards)))[:, None]


def marker_at(name: str, on_template: Array, scatter: float = 0.0) -> Marker:
    """A marker at a template position, with the tolerance that is usual there, widened by `scatter` metres.

    Bony landmarks are found again within a finger's width. A spot along a limb or on the back is not.
    """
    body = surface()
    (bone,) = find_bones(on_template[None])
    is_joint_centre = body.joint_at(on_template[None])[0] >= 0
    if bone >= rig.BODY_BONES or is_joint_centre:
        tolerance = PERCEPTION.finger_tolerance
    elif bone in rig.bones("Arm", "ForeArm", "UpLeg", "Leg"):
        ends = body.joints[[bone, rig.CHILD[bone]]]
        from_joint = np.abs((on_template - ends) @ rig.ALONG[bone]).min()
        limits = PERCEPTION.landmark_tolerance, PERCEPTION.limb_tolerance
        tolerance = np.interp(from_joint, PERCEPTION.limb_distances, limits)
    elif bone in rig.bones("Hand", "Foot", "ToeBase"):
        tolerance = PERCEPTION.extremity_tolerance
    else:
        tolerance = PERCEPTION.trunk_tolerance
    x, y, z = map(float, on_template)
    return Marker(name, (x, y, z), float(np.hypot(tolerance, scatter)))


def number_markers(on_template: Array) -> list[Marker]:
    """Markers at these template positions, with numbers for names."""
    return [marker_at(str(number), position) for number, position in enumerate(on_template)]
