"""Decides which markers are worn, and moves those that the network put on the wrong part of the body."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning
from takewright.body.surface import surface
from takewright.errors import NoBodyError
from takewright.labelling.assignment.distances import Distances
from takewright.labelling.perception.alignment import WRIST
from takewright.labelling.perception.anchors import ELSEWHERE, concentration, places_of, unfold
from takewright.labelling.perception.settings import PERCEPTION
from takewright.labelling.vetting.riding import Riding, body_bones
from takewright.labelling.vetting.settings import VETTING
from takewright.solving.observations import LEAST_MARKERS

_BONES = np.arange(rig.BODY_BONES)
_ADJACENT = (
    (rig.PARENTS[_BONES, None] == _BONES) | (rig.PARENTS[_BONES] == _BONES[:, None]) | np.eye(len(_BONES), dtype=bool)
)
_FEET = np.isin(_BONES, rig.bones("Foot", "ToeBase"))
_LIMBS = rig.CARRIES[rig.bones("Arm", "UpLeg"), : rig.BODY_BONES]


@dataclass(frozen=True)
class Vetted:
    places: Array  # (M, 3)
    wands: Array  # (M,) metres by which a marker stands further off the skin than most do
    is_worn: Array  # (M,)
    is_unclear: Array  # (M,) the skeleton overruled the network or a name, or there was little to go by
    distances: Distances


def vet(points: Array, posteriors: Array, meanings: Sequence[Meaning] = (), expected: Array | bool = False) -> Vetted:
    """From markers (frames, M, 3) and each one's mean posterior. Raises `NoBodyError` if no skeleton carries them.

    The first markers have names, with these `meanings`. Those that a layout `expected` get the benefit of the doubt.
    """
    distances = Distances.learn(points, np.zeros((len(posteriors), 3)))
    places = _with_rigid_neighbours(places_of(posteriors), distances)
    beliefs = _Beliefs.of(posteriors, places, meanings, expected)
    bones, ranges, trusted = _bones_at(places), _ranges(points), beliefs.trusted
    in_room = _in_room(ranges, bones, beliefs)
    # A doubtful marker is judged by a skeleton that it has not pulled on, unless its bone has no other.
    used = ~in_room & (trusted | (beliefs.likely & ~np.isin(bones, bones[trusted & ~in_room])))
    if np.isfinite(points[:, used, 0]).sum(1).max() < LEAST_MARKERS:
        raise NoBodyError("too few of the points look like markers on a person")
    riding = Riding.on_skeleton(points, places, used)
    is_worn, places = _worn(riding, beliefs, places, ranges)
    # One that is where its name says stays, however badly it rides: the solve reports that.
    is_worn[: len(meanings)] |= (beliefs.vouched & trusted)[: len(meanings)]
    is_worn &= ~in_room
    is_worn &= ~_on_props(distances, is_worn, beliefs, places) | (
        riding.travels[np.arange(len(bones)), bones] < VETTING.travelled
    )
    is_worn &= ~_on_phantom_limbs(
        _bones_at(places), is_worn & trusted, is_worn & beliefs.likely & (ranges > VETTING.moved)
    )

    slide, stand_off = (np.nanmedian(_least_near(one, bones)[used]) for one in (riding.slides, riding.stand_offs))
    fits = slide < VETTING.human_slide and stand_off < VETTING.human_stand_off
    is_clear = concentration(posteriors[used]).mean() > VETTING.human_concentration
    if is_worn[used].mean() < VETTING.min_worn_share or not (fits or is_clear):
        raise NoBodyError("no human skeleton fits the points")
    wands = np.nan_to_num(_least_near(riding.stand_offs, _bones_at(places)) - VETTING.snug).clip(0, VETTING.pelvis_wand)
    is_doubtful = ~trusted & ~beliefs.vouched
    is_faint = is_doubtful & (posteriors.sum(1) < VETTING.faintly_worn) & (ranges < VETTING.moved)
    is_unclear = np.where(is_worn, is_faint | (is_doubtful & _is_alone(places, is_worn, trusted)), trusted)
    return Vetted(places, wands, is_worn, is_unclear, distances)


@dataclass(frozen=True)
class _Beliefs:
    """What the network and the names make of each marker, before a skeleton is asked."""

    vouched: Array  # for by its name or by a layout
    ghostly: Array
    likely: Array  # to be worn
    trusted: Array  # to be worn, at its place
    plain: Array  # the network has no doubt of it
    named_bones: Array  # (M, bones) where a name that disagrees with the network puts its marker

    @classmethod
    def of(cls, posteriors: Array, places: Array, meanings: Sequence[Meaning], expected: Array | bool) -> "_Beliefs":
        on_body, vouched = posteriors.sum(1), np.zeros(len(places), bool) | expected
        named_bones, skin = np.zeros((len(places), len(_BONES)), bool), surface().body_anchors
        for row, meaning in enumerate(meanings):
            on_body[row] *= VETTING.object_odds if meaning.is_object else 1
            if meaning.site:
                apart = meaning.distance(places[row, None])[0]
                vouched[row] = apart < VETTING.name_agreement
                named_bones[row, body_bones(skin[meaning.distance(surface().skin[skin]) == 0])] = apart > ELSEWHERE
        likely = on_body > np.where(vouched, VETTING.ghostly, VETTING.perhaps_worn)
        trusted = on_body > np.where(vouched, VETTING.perhaps_worn, VETTING.plainly_worn)
        trusted &= (concentration(posteriors) > VETTING.concentration) & ~named_bones.any(1)
        return cls(
            vouched,
            (on_body < VETTING.ghostly) & ~vouched,
            likely,
            trusted,
            on_body > VETTING.certainly_worn,
            named_bones,
        )


def _worn(riding: Riding, beliefs: _Beliefs, places: Array, ranges: Array) -> tuple[Array, Array]:
    """Which markers ride on the body, and their places. One that fails at its own goes to a bone that plainly suits."""
    bones, rows = _bones_at(places), np.arange(len(places))
    slide, stand_off = _least_near(riding.slides, bones), _least_near(riding.stand_offs, bones)
    limits = np.where(np.isin(bones, rig.bones("Hips", "Spine")), VETTING.pelvis_wand, VETTING.wand)
    is_near = ~(stand_off > np.where(_FEET[bones] & ~beliefs.trusted, VETTING.shoe, limits))
    left_behind = (ranges[:, None] < VETTING.fixed) & (riding.travels > VETTING.moved)
    stays = beliefs.likely & is_near & ~(slide > VETTING.loose_slide) & ~left_behind[rows, bones]

    costs = np.maximum(
        riding.slides / VETTING.firm_slide, riding.stand_offs / np.where(_FEET, VETTING.shoe, VETTING.snug)
    )
    # What looks like a ghost must be carried far, or else lie on the skin; but the room's markers lie beside the feet.
    is_proven = (riding.travels > VETTING.travelled) | ((riding.stand_offs < VETTING.on_skin) & ~_FEET)
    costs[left_behind | np.isnan(costs) | (beliefs.ghostly[:, None] & ~is_proven)] = np.inf
    costs[:, ~np.any(_ADJACENT[bones[stays & beliefs.trusted]], axis=0)] = np.inf  # those of a bare limb are guesses
    as_named: Array = (beliefs.named_bones & (costs < 1)).sum(1) > 0
    best = np.where(as_named[:, None] & ~beliefs.named_bones, np.inf, costs).argmin(1)
    moves = as_named | (~stays & (costs[rows, best] < 1))
    loose = beliefs.trusted & is_near & (slide < VETTING.loosest_slide) & ~left_behind[rows, bones]
    is_placed = moves & (~_ADJACENT[bones, best] | (length(places - riding.places[rows, best]) > VETTING.close))
    return stays | moves | loose, np.where(is_placed[:, None], riding.places[rows, best], places)


def _least_near(values: Array, bones: Array) -> Array:
    """Of (M, bones), over each marker's bone and its neighbours."""
    return np.fmin.reduce(np.where(_ADJACENT[bones], values, np.nan), axis=1)


def _is_alone(places: Array, is_worn: Array, trusted: Array) -> Array:
    """Which markers are on a bone that no trusted one is on, so that they alone drive it."""
    bones = _bones_at(places)
    return ~np.any(_ADJACENT[bones][:, bones[is_worn & trusted]], axis=1)


def _bones_at(places: Array) -> Array:
    return body_bones(surface().nearest(places))


def _ranges(points: Array) -> Array:
    """(M,) how far each marker gets from its mean position."""
    seen = np.isfinite(points[..., :1])
    means = np.where(seen, points, 0).sum(0) / seen.sum(0).clip(1)
    return np.fmax.reduce(length(points - means), axis=0)


def _in_room(ranges: Array, bones: Array, beliefs: _Beliefs) -> Array:
    """Doubtful points that are stiller than a person can be. Nobody keeps still, but a planted foot does."""
    body = np.nan_to_num(ranges[beliefs.trusted])
    aloft = body[~_FEET[bones[beliefs.trusted]]]
    walks = (body > VETTING.travelled).sum() > 0.9 * len(body)
    is_stiller = ~_FEET[bones] & (VETTING.stiller * ranges < (np.percentile(aloft, 25) if len(aloft) else 0))
    return (ranges < VETTING.fixed) & ~beliefs.vouched & ((walks & ~beliefs.trusted) | (is_stiller & ~beliefs.plain))


def _with_rigid_neighbours(places: Array, distances: Distances) -> Array:
    """A marker that keeps close to several on another limb is on that limb too. Less will do on a lone hand."""
    outwards, (shoulder, wrist) = np.abs(places[:, 0]), PERCEPTION.elbow_reach
    on_arm = np.sign(places[(outwards > shoulder) & (outwards < wrist), 0])
    is_lone = (outwards > wrist) & ~np.isin(np.sign(places[:, 0]), on_arm)
    neighbours = (distances.median < VETTING.close * (1 + is_lone[:, None])) & (distances.scale < VETTING.rigid)
    strangers = neighbours & ~is_lone & (squared_distances(unfold(places), unfold(places)) > ELSEWHERE**2)
    # A hand that hangs beside a thigh is no stranger to it, but one that never leaves the head or the other hand is.
    strangers[is_lone] &= (outwards > wrist) | (places[:, 2] > surface().joints[rig.INDEX["Head"], 2])
    astray = strangers.sum(1) >= np.where(is_lone, 2, np.maximum(3, 0.6 * neighbours.sum(1)))
    nearest = np.where(strangers & ~astray, distances.median, np.inf)
    return np.where((astray & np.isfinite(nearest).any(1))[:, None], places[nearest.argmin(1)], places)


def _on_props(distances: Distances, is_worn: Array, beliefs: _Beliefs, places: Array) -> Array:
    """A marker that moves as one with two that are not worn is on the same thing, such as a club or a box."""
    is_held = (np.abs(places[:, 0]) > WRIST) & ~beliefs.vouched
    limits = np.where(beliefs.trusted, VETTING.held_rigid * is_held, VETTING.prop_rigid * (is_held | ~beliefs.likely))
    return (distances.scale[:, ~is_worn] < limits[:, None]).sum(1) >= 2


def _on_phantom_limbs(bones: Array, trusted: Array, moving: Array) -> Array:
    """A limb with no trusted marker, nor several likely ones that move, is bare: it is a chair or a stand."""
    bare = ~_LIMBS[:, bones[trusted]].any(1) & (_LIMBS[:, bones[moving]].sum(1) < VETTING.limb_markers)
    return _LIMBS[bare][:, bones].sum(0) > 0
