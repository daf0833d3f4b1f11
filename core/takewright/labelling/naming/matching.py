"""Matches the markers that an actor was found to wear to the names of a layout, and recognises built-in layouts.

Tables of scores are log odds (markers, names), against a marker being one that the layout lacks. A match is each
marker's index in the layout, or -1.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length, squared_distances
from takewright.body import rig
from takewright.body.layout import Layout, layout_names, load_layout
from takewright.body.surface import surface
from takewright.labelling.naming.settings import NAMING
from takewright.labelling.perception.anchors import find_bones, unfold
from takewright.labelling.settings import SHARED
from takewright.markers.rigidity import Rigidity
from takewright.maths.assignment import best_assignment
from takewright.maths.rotations import from_rotvec


def score_names(
    on_template: Array, rigidity: Rigidity, presence: Array, layout: Layout, plates: Array | float, is_chosen: bool
) -> Array:
    """Scores from all that is known.

    Args:
        on_template: (markers, 3)
        rigidity: Of the markers.
        presence: (markers,) the share of the actor's time in which each is seen.
        layout: Whose names are on offer.
        plates: Scores from the layout's rigid pairs.
        is_chosen: Whether the user chose the layout. It then gives its names more freely.
    """
    layout = _with_clusters_moved(layout, on_template[presence > SHARED.rare_presence])
    scores = _score_positions(on_template, layout)
    scores = scores + plates * _has_same_plate(rigidity, match_names(scores + plates), layout)

    # A leftover marker takes a leftover name on the same part of the body.
    apart = np.sqrt(squared_distances(unfold(on_template), unfold(layout.places))) / NAMING.same_part
    leftover = np.where(apart < (1 if is_chosen else 0.6), 2 - apart, -np.inf)
    rarity = np.log(presence.clip(0.01, 1))[:, None]
    return np.maximum(scores + 2 * rarity, leftover + rarity)


def match_names(scores: Array) -> Array:
    rows, names = best_assignment(np.maximum(scores, 0))
    match = np.full(len(scores), -1)
    match[rows] = np.where(scores[rows, names] > 0, names, -1)
    return match


def measure_confidence(scores: Array, match: Array) -> Array:
    """For each marker, the chance that its name is right, against trading with another or taking a free name."""
    table = np.c_[scores.clip(-NAMING.certain), np.zeros(len(scores))]  # the last column is for no name
    own = table[np.arange(len(match)), match]
    trading = table[:, match] + table[:, match].T - own[:, None] - own
    taking_free = np.delete(scores, match[match >= 0], axis=1) - own[:, None]
    gains = np.c_[trading, taking_free, -own].clip(max=0)
    return np.where(match >= 0, 1 / np.exp(NAMING.sharpness * gains).sum(1), 1)


def _score_positions(on_template: Array, layout: Layout) -> Array:
    variance = np.array([marker.tolerance for marker in layout.markers]) ** 2 + NAMING.network_error**2
    found, usual = unfold(on_template), unfold(layout.places)
    limit = NAMING.quadratic_limit

    def score_at(expected: Array) -> Array:
        costs = squared_distances(found, expected) / (2 * variance)
        # Squares keep a cluster's order when all of it is shifted; the slow tail lets a stray marker keep its name.
        costs = np.where(costs < limit, costs, limit + NAMING.tail_weight * np.log(costs / limit + 1e-9))
        return NAMING.exact_score - np.log(variance / SHARED.usual_tolerance**2) - costs

    # A marker on the trunk or head with no twin is there to tell left from right, and may be worn on either side.
    has_no_twin = squared_distances(usual * rig.MIRROR, usual).min(1) > (2 * SHARED.usual_tolerance) ** 2
    is_above_waist = (np.abs(layout.places[:, 0]) < 0.2) & (usual[:, 2] > 1)
    on_other_side = score_at(usual * rig.MIRROR) - NAMING.other_side_penalty
    return np.maximum(score_at(usual), np.where(has_no_twin & is_above_waist, on_other_side, -np.inf))


def _has_same_plate(rigidity: Rigidity, match: Array, layout: Layout) -> Array:
    """(names,): whose rigid pairs, and partners' pairs, all hold. Another person's plate matches some by chance."""
    marker_of = {layout.names[name]: marker for marker, name in enumerate(match.tolist()) if name >= 0}
    pairs = [pair for pair in layout.rigid if pair[0] in marker_of and pair[1] in marker_of]
    broken = set()
    for one, other, metres in pairs:
        if abs(rigidity.distance[marker_of[one], marker_of[other]] - metres) > SHARED.usual_error:
            broken |= {one, other}
    partners = [{one, other} for one, other, _ in pairs if broken & {one, other}]
    return ~np.isin(layout.names, list(broken.union(*partners)))


def _with_clusters_moved(layout: Layout, on_template: Array) -> Layout:
    """The layout with each limb's cluster slid and turned to where these markers have theirs.

    A cluster is strapped on a little higher or further round on each person. The move is from mean to mean, so it
    does not depend on which marker is which.
    """
    moved = layout.places
    for bone in rig.bones("Arm", "ForeArm", "UpLeg", "Leg"):
        axis, joint = rig.ALONG[bone], surface().joints[bone]
        in_cluster = _is_along_limb(bone, layout.places)
        usual = layout.places[in_cluster] - joint
        worn = on_template[_is_along_limb(bone, on_template)] - joint
        if len(usual) < NAMING.cluster_size or len(worn) != len(usual):
            continue
        slide = (worn.mean(0) - usual.mean(0)) @ axis
        before = usual.mean(0) - usual.mean(0) @ axis * axis
        after = worn.mean(0) - worn.mean(0) @ axis * axis
        # Markers all round a limb have no side to turn.
        is_sided = min(length(before), length(after)) > SHARED.firm_residual
        angle = np.arctan2(np.cross(before, after) @ axis, before @ after) if is_sided else 0
        moved[in_cluster] = joint + usual @ from_rotvec(angle * axis).T + slide * axis
    markers = [replace(marker, place=tuple(row)) for marker, row in zip(layout.markers, moved.tolist(), strict=True)]
    return replace(layout, markers=tuple(markers))


def _is_along_limb(bone: int, on_template: Array) -> Array:
    """Which template positions are on a long bone, and clear of its joints."""
    head, tail = surface().joints[[bone, rig.CHILD[bone]]]
    along = (on_template - head) @ rig.ALONG[bone]
    from_joint = np.minimum(along, length(tail - head) - along)
    return (find_bones(on_template) == bone) & (from_joint > NAMING.joint_margin)


def recognise_by_positions(on_template: Array) -> Layout | None:
    """The built-in layout that markers at these positions belong to, if any. Whole parts of the body may be bare."""
    if not len(on_template):
        return None
    layouts = [load_layout(name) for name in layout_names()]
    mismatches = [_measure_mismatch(on_template, layout) for layout in layouts]
    return layouts[np.argmin(mismatches)] if np.isfinite(min(mismatches)) else None


def _measure_mismatch(on_template: Array, layout: Layout) -> float:
    """About the number of markers that differ, or infinity if the layout is not the one worn."""
    scores = _score_positions(on_template, layout)
    match = match_names(scores)
    is_named = match >= 0
    added = (~is_named).sum()
    astray = np.clip(1 - scores[is_named, match[is_named]] / NAMING.exact_score, 0, 1).sum()
    is_unfound = ~np.isin(np.arange(len(layout.markers)), match)
    on_bare_part = squared_distances(unfold(layout.places), unfold(on_template)).min(1) > NAMING.same_part**2
    missing = (is_unfound & ~on_bare_part).sum()

    count = len(on_template)
    differs = max(missing, added + astray + 0.5 * missing) > NAMING.max_mismatch * count
    if differs or added > NAMING.max_added * count or is_unfound.sum() > count:
        return np.inf
    # Between near twins, the count of markers says more than their positions do.
    return float(added + 0.7 * is_unfound.sum() + 0.5 * astray)


def recognise_by_names(names: Collection[str]) -> Layout | None:
    """The built-in layout that has most of the names, if one does."""
    layouts = map(load_layout, layout_names())
    best = max(layouts, key=lambda layout: 3 * _count_shared(layout, names) - len(layout.markers))
    return best if shares_names(best, names, NAMING.shared_names) else None


def shares_names(layout: Layout, names: Collection[str], share: float = 0.5) -> bool:
    """Whether this share of the shorter of the two lists is in both, in upper or lower case."""
    return _count_shared(layout, names) >= max(share * min(len(names), len(layout.markers)), 1)


def _count_shared(layout: Layout, names: Collection[str]) -> int:
    return len(set(map(str.lower, names)) & set(map(str.lower, layout.names)))


def respell(layout: Layout, names: Collection[str]) -> Layout:
    """The layout with its names in the take's upper and lower case."""
    others = {name.lower(): name for name in names if name not in layout.names}
    spelling = {name: name if name in names else others.pop(name.lower(), name) for name in layout.names}
    markers = tuple(replace(marker, name=spelling[marker.name]) for marker in layout.markers)
    rigid = tuple((spelling[one], spelling[other], metres) for one, other, metres in layout.rigid)
    return Layout(layout.name, markers, rigid)
