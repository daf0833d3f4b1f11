"""What the membership network is shown of each of M points. The scales here are part of the trained network."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning
from takewright.labelling.membership.carrying import (
    ADJACENT,
    BONES,
    BoneFit,
    find_body_bones,
    measure_travel,
    take_least_nearby,
)
from takewright.labelling.perception.anchors import anchor_positions, measure_concentration, on_fingers
from takewright.markers.rigidity import Rigidity

PROP, ROOM, COMPUTED, GHOST = range(
    rig.BODY_BONES, rig.BODY_BONES + 4
)  # the network's classes, after one for each bone
_PARTNERS = 5  # of each kind


@dataclass(frozen=True)
class Sightings:
    """What is known of the points before a skeleton is fitted."""

    points: Array  # (frames, M, 3)
    posteriors: Array  # (M, anchors) each one's mean
    meanings: Sequence[Meaning] = ()  # of the names that the first ones have
    is_expected: Array | bool = False  # by a layout
    presence: Array | float = 1.0  # the share of the actor's time in which each is seen
    steadiness: Array | float = 1.0  # the share of its samples that are in lasting tracklets


def describe(seen: Sightings, on_template: Array, fit: BoneFit) -> dict[str, Array]:
    """The inputs: features of the points (M, F), of each on each bone (M, bones, F), and of pairs (M, partners, F)."""
    count = len(on_template)
    bones = find_body_bones(on_template)
    names = np.zeros((count, 5))
    from_site = np.zeros((count, len(BONES)))
    for row, meaning in enumerate(seen.meanings):
        agreement = np.exp(-meaning.distance(np.vstack([on_template[row], fit.nearest_skin[row]])) / 0.05)
        agreement = (2 * agreement - 1) * bool(meaning.site)
        on_side = meaning.side * np.tanh(on_template[row, 0] / 0.05)
        names[row] = 1, meaning.is_object, bool(meaning.site), on_side, agreement[0]
        from_site[row] = agreement[1:]

    on_body, travels = seen.posteriors.sum(1), measure_travel(seen.points)
    slides, stand_offs = (take_least_nearby(table, bones) for table in (fit.slides, fit.stand_offs))
    heights = np.fmin.reduce(seen.points[..., 2])
    usual_slide, usual_travel = np.nanmedian(slides[fit.used]), np.median(travels[fit.used])
    own = [
        *(on_body, _log(on_body), measure_concentration(seen.posteriors), on_fingers(on_template), fit.used),
        *(2 * np.abs(on_template[:, 0]), 5 * on_template[:, 1], on_template[:, 2] - 1),
        *(seen.is_expected, np.minimum(seen.presence, 1), seen.steadiness, *names.T, *names[:, 2:4].mean(0)),
        *(_log(travels), _log(slides), _soften(stand_offs), _soften(heights - heights[fit.used].min())),
        *(_log(usual_slide), _log(usual_travel), np.log(fit.used.sum() / 30), np.isnan(slides)),
        *(_measure_asymmetry(on_template, on_body, radius) for radius in (0.07, 0.16)),
    ]

    shares = seen.posteriors @ np.equal.outer(find_body_bones(anchor_positions()), BONES)
    others_on_bone = np.bincount(bones[fit.used], minlength=len(BONES)) - fit.used[:, None] * (bones[:, None] == BONES)
    on_bones = [
        *(_log(fit.slides), _log(fit.slides) - _log(usual_slide), _soften(fit.stand_offs), _log(fit.travels)),
        *(_log(fit.travels) - _log(travels)[:, None], _soften(length(fit.nearest_skin - on_template[:, None]))),
        *(np.sqrt(shares), ADJACENT[bones], np.log1p(others_on_bone), np.log1p(others_on_bone @ ADJACENT), from_site),
    ]
    return {"points": _stack(own), "bones": _stack(on_bones)} | _describe_pairs(seen.points, on_template, fit)


def _measure_asymmetry(on_template: Array, on_body: Array, radius: float) -> Array:
    """About how many more points there are around each than at the same place on the other side."""
    around = np.exp(-squared_distances(on_template, on_template) / radius**2)
    opposite = np.exp(-squared_distances(on_template * rig.MIRROR, on_template) / radius**2)
    return np.arcsinh((around - opposite) @ on_body + 1 - on_body)


def _describe_pairs(points: Array, on_template: Array, fit: BoneFit) -> dict[str, Array]:
    """A point's partners are those that it is most rigid with, the nearest, and the one opposite it on the body."""
    rigidity = Rigidity.learn(points, samples=48)
    apart = np.nan_to_num(rigidity.distance / fit.size, nan=3)
    spread = np.where(rigidity.counts >= min(4, len(points)), rigidity.wide_spread, 0.3)
    usual_spread = np.median(spread[fit.used].min(1))
    expected = length(on_template[:, None] - on_template)
    from_mirror = length(on_template[:, None] * rig.MIRROR - on_template)
    rankings = np.argsort([spread / (0.05 + apart.clip(max=0.5)), apart, from_mirror], axis=2)
    partners = np.c_[rankings[0, :, :_PARTNERS], rankings[1, :, :_PARTNERS], rankings[2, :, :1]]
    pairs = [
        *(_log(apart), _log(spread), _log(rigidity.spread), _log(spread) - _log(usual_spread)),
        *(_soften(apart - expected), _log(expected), _soften(from_mirror), np.minimum(rigidity.counts / 12, 1)),
    ]
    return {"pairs": np.take_along_axis(_stack(pairs), partners[..., None], axis=1), "partners": partners}


def _log(metres: Array) -> Array:
    return 0.5 * np.log(metres + 3e-4) + 2


def _soften(metres: Array) -> Array:
    return 0.5 * np.arcsinh(metres / 0.03)


def _stack(features: list) -> Array:
    return np.nan_to_num(np.stack(np.broadcast_arrays(*features), axis=-1).astype(np.float32))
