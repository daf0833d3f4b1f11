"""The second half of the decision: a candidate is worn if a bone of a fitted skeleton carries it, near its skin.

A candidate that the network put on the wrong part of the body is moved to the bone that carries it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from takewright.arrays import Array, length, rotate, squared_distances, unrotate
from takewright.body import rig
from takewright.body.nomenclature.reading import Meaning
from takewright.body.surface import surface
from takewright.errors import NoBodyError
from takewright.findings import Finding
from takewright.labelling.assignment.distances import learn_distances
from takewright.labelling.perception.alignment import WRIST
from takewright.labelling.perception.anchors import (
    ELSEWHERE,
    find_bones,
    locate_on_template,
    measure_concentration,
    number_markers,
)
from takewright.labelling.settings import MEMBERSHIP, SHARED
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import FAULTS
from takewright.maths.statistics import known_median, known_quantile
from takewright.solving.actor import size_of
from takewright.solving.observations import LEAST_MARKERS, Observations

_BONES = np.arange(rig.BODY_BONES)
_IS_CHILD = rig.PARENTS[_BONES, None] == _BONES
_ADJACENT = _IS_CHILD | _IS_CHILD.T | np.eye(len(_BONES), dtype=bool)
_FEET = np.isin(_BONES, rig.bones("Foot", "ToeBase"))


@dataclass(frozen=True)
class Membership:
    """What was decided for each of M candidates."""

    is_worn: Array  # (M,)
    is_unclear: Array  # (M,) the skeleton overruled the network or a name, or there was little to go by
    on_template: Array  # (M, 3)
    stand_offs: Array  # (M,) metres by which a marker stands further off the skin than most do
    rigidity: Rigidity
    findings: tuple[Finding, ...]  # about the body as a whole


def vet(
    points: Array, posteriors: Array, meanings: Sequence[Meaning] = (), expected: Array | bool = False
) -> Membership:
    """Decides which candidates are worn. It raises `NoBodyError` if no skeleton carries them.

    Args:
        points: (frames, M, 3)
        posteriors: (M, anchors), each candidate's mean.
        meanings: Of the names that the first candidates have.
        expected: (M,) those that a layout expects, which need less evidence.
    """
    on_template = locate_on_template(posteriors)
    beliefs = _Beliefs.weigh(posteriors, on_template, meanings, expected)
    bones = _find_body_bones(on_template)
    # An uncertain marker is judged by a skeleton that it has not pulled on, unless its bone has no other.
    used = beliefs.is_trusted | (beliefs.is_likely & ~np.isin(bones, bones[beliefs.is_trusted]))
    if np.isfinite(points[:, used, 0]).sum(1).max() < LEAST_MARKERS:
        raise NoBodyError("too few of the points look like markers on a person")
    fit = _BoneFit.measure(points, on_template, used)

    rigidity = learn_distances(points)
    is_worn, on_template = _find_carriers(fit, beliefs, on_template)
    is_worn |= _is_confirmed_by_name(beliefs, len(meanings))
    has_travelled = fit.travels[np.arange(len(bones)), bones] >= MEMBERSHIP.travelled
    is_worn &= ~(_is_on_prop(rigidity, is_worn, beliefs, on_template) & has_travelled)

    slide = np.nanmedian(_take_least_nearby(fit.slides, bones)[used])
    stand_off = np.nanmedian(_take_least_nearby(fit.stand_offs, bones)[used])
    findings = _judge_body(slide, stand_off, is_worn[used].mean(), measure_concentration(posteriors[used]).mean())

    bones = _find_body_bones(on_template)
    stand_offs = np.nan_to_num(_take_least_nearby(fit.stand_offs, bones) - MEMBERSHIP.usual_stand_off)
    is_faint = (posteriors.sum(1) < MEMBERSHIP.probably_worn) & (fit.ranges < MEMBERSHIP.moved)
    drives_alone = ~_ADJACENT[bones][:, bones[is_worn & beliefs.is_trusted]].any(1)
    is_shaky = ~beliefs.is_trusted & ~beliefs.is_expected & (is_faint | drives_alone)
    is_unclear = np.where(is_worn, is_shaky, beliefs.is_trusted)
    stand_offs = stand_offs.clip(0, MEMBERSHIP.pelvis_stand_off)
    return Membership(is_worn, is_unclear, on_template, stand_offs, rigidity, findings)


def _judge_body(slide: float, stand_off: float, worn_share: float, concentration: float) -> tuple[Finding, ...]:
    """Refuses what is no person, and reports a body that the network accepts but no skeleton can follow."""
    fits = slide < MEMBERSHIP.human_slide and stand_off < MEMBERSHIP.human_stand_off
    if worn_share < MEMBERSHIP.least_worn_share or not (fits or concentration > SHARED.sure_concentration):
        raise NoBodyError("no human skeleton fits the points")
    if not slide > MEMBERSHIP.human_slide:
        return ()
    text = f"the points do not move like markers on a person: a typical one slides {1000 * slide:.0f} mm on its bone"
    return (Finding("body", "bad", text, size=float(slide)),)


@dataclass(frozen=True)
class _Beliefs:
    """What the network and the names make of each candidate, before a skeleton is asked. Each is a mask (M,)."""

    is_expected: Array  # where it is, by its name or by a layout
    looks_like_ghost: Array
    is_likely: Array  # to be worn
    is_trusted: Array  # to be worn, at its template position

    @classmethod
    def weigh(
        cls, posteriors: Array, on_template: Array, meanings: Sequence[Meaning], expected: Array | bool
    ) -> "_Beliefs":
        on_body = posteriors.sum(1)
        is_expected = np.zeros(len(on_body), bool) | expected
        is_located = measure_concentration(posteriors) > SHARED.least_concentration
        for row, meaning in enumerate(meanings):
            if meaning.is_object:
                on_body[row] *= MEMBERSHIP.object_odds
            if meaning.site:
                (from_site,) = meaning.distance(on_template[row, None])
                is_expected[row] = from_site < SHARED.usual_tolerance
                is_located[row] &= from_site <= ELSEWHERE
        return cls(
            is_expected,
            looks_like_ghost=(on_body < MEMBERSHIP.hardly_worn) & ~is_expected,
            is_likely=on_body > np.where(is_expected, MEMBERSHIP.hardly_worn, MEMBERSHIP.perhaps_worn),
            is_trusted=is_located & (on_body > np.where(is_expected, MEMBERSHIP.perhaps_worn, MEMBERSHIP.surely_worn)),
        )


@dataclass(frozen=True)
class _BoneFit:
    """How well each bone of a sketched skeleton carries each candidate.

    The tables are (M, body bones), in metres on the template. They are NaN for one that no fitted frame shows.
    """

    slides: Array  # how far the candidate strays from one spot on the bone
    stand_offs: Array  # how far that spot is from the bone's skin
    travels: Array  # how far that spot moves in the world
    nearest_skin: Array  # (M, body bones, 3)
    ranges: Array  # (M,) how far the candidate itself gets from its mean position

    @classmethod
    def measure(cls, points: Array, on_template: Array, used: Array) -> "_BoneFit":
        """Of `points` (frames, M, 3), on the skeleton that the `used` ones give."""
        # Fitting fingers is slow, and needless on a hand that has another marker to show where it points.
        exact_bones = find_bones(on_template)
        is_needless = (exact_bones >= rig.BODY_BONES) & np.isin(_find_body_bones(on_template), exact_bones[used])
        observations = Observations.from_points(points, number_markers(on_template), used & ~is_needless)
        sketch = observations.sketch(MEMBERSHIP.skeleton_poses)
        size = size_of(sketch.actor.model.joints)
        rotations = sketch.rotations[:, None, : rig.BODY_BONES]
        joints = sketch.joints[:, None, : rig.BODY_BONES]

        local = unrotate(rotations, points[sketch.frames, :, None] - joints) / size  # (frames, M, bones, 3)
        spots = known_median(np.moveaxis(local, 0, -1))
        slides = known_quantile(np.moveaxis(length(local - spots), 0, -1), MEMBERSHIP.slide_quantile)
        paths = np.where(np.isnan(local), np.nan, joints / size + rotate(rotations, spots))
        travels = length(np.fmax.reduce(paths) - np.fmin.reduce(paths))
        stand_offs, nearest_skin = zip(*map(_measure_from_skin, _BONES.tolist(), spots.swapaxes(0, 1)), strict=True)

        seen = np.isfinite(points[..., :1])
        means = np.where(seen, points, 0).sum(0) / seen.sum(0).clip(1)
        ranges = np.fmax.reduce(length(points - means))
        return cls(slides, np.stack(stand_offs, axis=1), travels, np.stack(nearest_skin, axis=1), ranges)


def _find_carriers(fit: _BoneFit, beliefs: _Beliefs, on_template: Array) -> tuple[Array, Array]:
    """Which candidates a bone carries, and their template positions. One that fails at its own may suit another."""
    rows = np.arange(len(on_template))
    bones = _find_body_bones(on_template)
    slide = _take_least_nearby(fit.slides, bones)
    on_pelvis = np.isin(bones, rig.bones("Hips", "Spine"))
    furthest = np.where(on_pelvis, MEMBERSHIP.pelvis_stand_off, MEMBERSHIP.limb_stand_off)
    furthest[_FEET[bones] & ~beliefs.is_trusted] = MEMBERSHIP.shoe_stand_off
    is_left_behind = _is_left_behind(fit)
    # Negated, so that a candidate which no fitted frame shows passes.
    is_near = ~(_take_least_nearby(fit.stand_offs, bones) > furthest) & ~is_left_behind[rows, bones]
    stays = beliefs.is_likely & is_near & ~(slide > MEMBERSHIP.loose_slide)
    is_loose = beliefs.is_trusted & is_near & (slide < MEMBERSHIP.loosest_slide)

    usual_stand_offs = np.where(_FEET, MEMBERSHIP.shoe_stand_off, MEMBERSHIP.usual_stand_off)
    costs = np.maximum(fit.slides / SHARED.firm_residual, fit.stand_offs / usual_stand_offs)
    costs[np.isnan(costs) | is_left_behind | _is_unproven(fit, beliefs)] = np.inf
    costs[:, _is_bare(bones[stays & beliefs.is_trusted])] = np.inf
    best = costs.argmin(1)
    moves = ~stays & (costs[rows, best] < 1)
    on_best = fit.nearest_skin[rows, best]
    is_relocated = moves & (~_ADJACENT[bones, best] | (length(on_template - on_best) > SHARED.near))
    return stays | is_loose | moves, np.where(is_relocated[:, None], on_best, on_template)


def _is_left_behind(fit: _BoneFit) -> Array:
    """(M, bones): a point that stays put while the bone moves belongs to the room."""
    return (fit.ranges[:, None] < FAULTS.rest_radius) & (fit.travels > MEMBERSHIP.moved)


def _is_unproven(fit: _BoneFit, beliefs: _Beliefs) -> Array:
    """(M, bones): what looks like a ghost must be carried far, or lie on the skin and not by a foot on the floor."""
    is_on_skin = (fit.stand_offs < MEMBERSHIP.human_stand_off) & ~_FEET
    return beliefs.looks_like_ghost[:, None] & ~(is_on_skin | (fit.travels > MEMBERSHIP.travelled))


def _is_bare(marked_bones: Array) -> Array:
    """(bones,): those with no marker on or beside them. Their poses are guesses, so they can carry nothing."""
    return ~_ADJACENT[marked_bones].any(0)


def _is_confirmed_by_name(beliefs: _Beliefs, name_count: int) -> Array:
    """A marker that is where its name says stays, however badly it is carried. The solve reports that."""
    has_name = np.arange(len(beliefs.is_trusted)) < name_count
    return has_name & beliefs.is_expected & beliefs.is_trusted


def _is_on_prop(rigidity: Rigidity, is_worn: Array, beliefs: _Beliefs, on_template: Array) -> Array:
    """A marker that moves as one with two that are not worn is on the same thing, such as a club or a box."""
    may_be_held = (np.abs(on_template[:, 0]) > WRIST) & ~beliefs.is_expected
    limits = np.where(beliefs.is_trusted, MEMBERSHIP.held_spread, MEMBERSHIP.prop_spread)
    rigid_partners = (rigidity.spread[:, ~is_worn] < limits[:, None]).sum(1)
    return (may_be_held | ~beliefs.is_likely) & (rigid_partners >= 2)


def _take_least_nearby(table: Array, bones: Array) -> Array:
    """The least of (M, bones) over each candidate's bone and the adjacent ones."""
    return np.fmin.reduce(np.where(_ADJACENT[bones], table, np.nan), axis=1)


def _find_body_bones(on_template: Array) -> Array:
    return rig.within(find_bones(on_template), rig.BODY_BONES)


@cache
def _sample_skin(bone: int) -> Array:
    vertices = np.arange(0, len(surface().skin), 3)
    return vertices[rig.within(surface().bones[vertices, 0], rig.BODY_BONES) == bone]


def _measure_from_skin(bone: int, spots: Array) -> tuple[Array, Array]:
    """The stand-offs of spots (M, 3) in a bone's frame, and the nearest points of its skin."""
    body = surface()
    positions = body.joints[bone] + spots
    vertices = _sample_skin(bone)
    nearest = vertices[squared_distances(np.nan_to_num(positions), body.skin[vertices]).argmin(1)]
    away = positions - body.skin[nearest]
    height = (away * body.normals[nearest]).sum(1)
    beside = length(away) - MEMBERSHIP.vertex_spacing + height.clip(-MEMBERSHIP.depth, 0)
    return np.maximum(height, beside), body.skin[nearest]
