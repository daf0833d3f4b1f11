"""Labels a window of the stream by the offline route, chooses whom to follow, and calibrates them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from takewright.arrays import Array
from takewright.body import rig
from takewright.body.layout import Layout, Marker
from takewright.body.surface import surface
from takewright.errors import NoBodyError
from takewright.importing import cloud_from_points
from takewright.labelling.naming.matching import recognise_by_names
from takewright.labelling.perception.anchors import marker_at, predict_signatures
from takewright.labelling.pipeline import label
from takewright.live.following.settings import FOLLOW
from takewright.live.following.window import Window
from takewright.solving.actor import Actor, size_of
from takewright.solving.calibration.body_prior import BodyPrior
from takewright.solving.marker_model import MarkerModel
from takewright.solving.matching import match_actors
from takewright.solving.pipeline import adapt, calibrate, weigh_markers
from takewright.takes import Convention, LabelledTake

_OTHER_MARKERS = "the markers are not where they were on {!r}, so the actor is calibrated from the stream instead"


@dataclass(frozen=True)
class Given:
    """What the user said. The rest is worked out."""

    layout: Layout | None
    actor: Actor | None
    units: str | None
    up: str | None


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that is needed to follow one person. The arrays have a row for each of their M markers."""

    actor: Actor
    basis: Actor  # whose skeleton `actor` has
    seconds: float  # of the stream that the basis was calibrated from
    markers: tuple[Marker, ...]  # the layout's, of which the actor may lack some that have not been seen yet
    model: MarkerModel
    weights: Array  # inverse variances, and 0 for those that the actor lacks
    misses: Array  # metres by which each usually misses the model
    track_ids: Array  # of the point that each last was, or -1
    convention: Convention
    is_convention_sure: bool
    notes: tuple[str, ...]

    @cached_property
    def is_worn(self) -> Array:
        return np.array([marker.name in self.actor.rows for marker in self.markers])

    @cached_property
    def posed_model(self) -> MarkerModel:
        """With only the markers that count in a fit."""
        return self.model.of_markers(np.flatnonzero(self.weights).tolist())

    @cached_property
    def signatures(self) -> Array:
        places = np.array([marker.place for marker in self.markers])
        return predict_signatures(places, np.array([marker.tolerance for marker in self.markers]))


def calibrate_window(window: Window, given: Given, last: Calibration | None) -> Calibration:
    """Raises a `TakewrightError` if the window shows nobody to follow."""
    table, rate = window.tabulate()
    points, track_ids, standings = table[..., :3], table[..., 3], table[..., 4]
    known = last.convention if last and last.is_convention_sure else given
    cloud = cloud_from_points(points, rate, units=known.units, up=known.up)
    take = label(cloud, given.layout or (_find_layout(given.actor) if given.actor else None))
    take = _choose_person(take, standings, given.actor, last)
    if last:
        take = _restore_markers(take, track_ids, last)

    if given.actor and _fits(take, given.actor):
        basis, seconds = given.actor, 0.0
        actor = _refit_markers(basis, take)
    elif last and _is_good_enough(last, take, window.seconds):
        basis, seconds = last.basis, last.seconds
        actor = _refit_markers(basis, take)
    else:
        basis = actor = calibrate(take, "")
        seconds = window.seconds

    is_long = window.seconds >= FOLLOW.sure_window
    notes = [finding.text for finding in cloud.findings]
    if given.actor and basis is not given.actor:
        notes.append(_OTHER_MARKERS.format(given.actor.name))
    is_seen = take.columns >= 0
    last_frames = len(is_seen) - 1 - is_seen[::-1].argmax(0)
    last_columns = take.columns[last_frames, np.arange(len(take.markers))]
    return Calibration(
        actor,
        basis,
        seconds,
        take.markers,
        *_dress(actor, take.markers),
        track_ids=np.where(last_columns >= 0, track_ids[last_frames, last_columns], -1),
        convention=cloud.convention,
        is_convention_sure=known is not given or (is_long and not cloud.findings),
        notes=tuple(notes) if is_long else (),
    )


def _restore_markers(take: LabelledTake, track_ids: Array, last: Calibration) -> LabelledTake:
    """A marker that has no point at all gets those that it had last time. A still take can hide that it is worn."""
    last_ids = {marker.name: track for marker, track in zip(last.markers, last.track_ids, strict=True)}
    columns = take.columns.copy()
    for index in np.flatnonzero(columns.max(0) < 0):
        is_marker = take.unlabelled & (track_ids == last_ids.get(take.markers[index].name, -1))
        columns[:, index] = np.where(is_marker.any(1), is_marker.argmax(1), -1)
    return replace(take, columns=columns)


def _refit_markers(actor: Actor, take: LabelledTake) -> Actor:
    """The skeleton stays. Offsets are fitted as a static trial's are, since markers shift between takes."""
    return adapt(replace(actor, is_static=True), take)


def _is_good_enough(last: Calibration, take: LabelledTake, seconds: float) -> bool:
    """Whether a skeleton from this take would be no better, as it is hardly longer and shows no further marker."""
    seen = compress(take.markers, take.columns.max(0) >= 0)
    has_all = all(marker.name in last.basis.rows for marker in seen)
    # A still actor may have begun to move in a window of the same length.
    needed = last.seconds * (1 + FOLLOW.growth / 2 * (-1 if last.basis.is_static else 1))
    return has_all and seconds < needed and _fits(take, last.basis)


def _dress(actor: Actor, markers: Sequence[Marker]) -> tuple[MarkerModel, Array, Array]:
    """The model, weights and usual misses of the markers. One that the actor lacks is where the layout has it."""
    joints = actor.edited_model.joints
    template = BodyPrior.for_markers(markers, size_of(joints)).model
    bones = rig.within(template.bones, len(joints))
    rest_markers = template.rest_markers + joints[bones] - template.joints[bones]
    weights = np.zeros(len(markers), np.float32)
    misses = np.array([2 * marker.tolerance for marker in markers])

    is_worn = np.array([marker.name in actor.rows for marker in markers])
    worn = list(compress(markers, is_worn))
    rows = [actor.rows[marker.name] for marker in worn]
    bones[is_worn], rest_markers[is_worn] = actor.edited_model.bones[rows], actor.edited_model.rest_markers[rows]
    weights[is_worn], _ = weigh_markers(actor, worn, rows)
    misses[is_worn] = actor.residual_rms[rows]
    return MarkerModel(joints, bones, rest_markers), weights, misses


def _fits(take: LabelledTake, actor: Actor) -> bool:
    return match_actors([take], [actor])[0] is not None


def _choose_person(
    take: LabelledTake, standings: Array, wanted: Actor | None, last: Calibration | None
) -> LabelledTake:
    """The `wanted` actor, or else whoever is being followed, or was; or else the person who is seen most."""

    def rank(person: LabelledTake) -> tuple[bool, float, bool, int]:
        own = standings[take.cloud.seen & ~person.unlabelled]
        is_wanted = wanted is not None and _fits(person, wanted)
        is_last = last is not None and _fits(person, last.actor)
        return is_wanted, np.sign(own.sum()), is_last, len(own)

    people = [take.only(name) for name in take.actors]
    (is_wanted, standing, _, _), best = max(zip(map(rank, people), people, strict=True), key=lambda pair: pair[0])
    if standing < 0 and not is_wanted:
        raise NoBodyError("only another person is in view")
    return best


def _find_layout(actor: Actor) -> Layout:
    """The built-in layout that has all the actor's markers, or else one of where their calibration has them."""
    built_in = recognise_by_names(actor.markers)
    if built_in and set(actor.markers) <= set(built_in.names):
        return built_in
    body, model = surface(), actor.model
    places = body.skin[body.nearest(body.joints[model.bones] + model.offsets / size_of(model.joints))]
    return Layout(actor.name, tuple(map(marker_at, actor.markers, places)))
