"""Labels a whole take: links its points into tracklets, finds the actors, and labels each of them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.body.layout import Layout, Marker, load_layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.findings import Finding
from takewright.labelling.actors.appearances import find_appearances
from takewright.labelling.actors.sharing import CastLabeller, LabelledActor
from takewright.labelling.as_named import label_as_named, label_clusters
from takewright.labelling.assignment.voting import tabulate_labels
from takewright.labelling.membership.accounting import account_for_points
from takewright.labelling.naming.centres import locate_centres
from takewright.labelling.naming.columns import (
    NamedColumns,
    account_for_names,
    find_named_columns,
    list_columns,
    sample_tracks,
)
from takewright.labelling.naming.hints import Pin, find_pinned_tracklets, tabulate_pins, with_pins
from takewright.labelling.orientation.pipeline import find_lone_clusters
from takewright.labelling.orientation.sampling import find_clearest_turn, find_mirror_height, measure_fit, sample_frames
from takewright.labelling.orientation.settings import ORIENTATION
from takewright.labelling.perception.alignment import align
from takewright.labelling.perception.evidence import MOST_POINTS, PointEvidence, infer_at_keyframes
from takewright.labelling.tracking.falls import find_falls
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.runtime.progress import Progress, part_of, silent
from takewright.runtime.threads import single_threaded_blas
from takewright.takes import LabelledTake, MarkerCloud


@single_threaded_blas()
def label(
    cloud: MarkerCloud,
    layout: Layout | str | Path | None = None,
    *,
    actors: int | None = None,
    pins: Sequence[Pin] = (),
    trust_labels: bool = False,
    recognise: bool = True,
    progress: Progress = silent,
) -> LabelledTake:
    """Say which marker each point is. Nothing is moved or filled.

    Args:
        cloud: The points, in metres with Z up. Names that its columns bear are kept, except in clear swaps.
        layout: The marker set: a built-in one's name, a file or a `Layout`. By default it is worked out.
        actors: How many people there are. By default they are counted.
        pins: Labels that the user has decided.
        trust_labels: Take the cloud's names exactly as they are: relabel nothing, and label no further point.
        recognise: Whether a built-in layout may be recognised. If not, unnamed markers are named by body part.
        progress: Called with a stage's name and the share that is done. Raise from it to cancel.
    """
    chosen = layout if layout is None or isinstance(layout, Layout) else load_layout(layout)
    if actors is not None and actors < 1:
        raise TakewrightError(f"the number of actors must be at least 1, not {actors}")
    most_points = cloud.seen.sum(1).max(initial=0)
    if most_points > MOST_POINTS:
        raise TakewrightError(f"a frame holds {most_points} points, and the limit is {MOST_POINTS}")
    if not most_points:
        raise NoBodyError("it has no points")
    pin_table = tabulate_pins(cloud, pins)
    named = find_named_columns(cloud)

    progress("Tracking points", 0)
    if not chosen and (clusters := find_lone_clusters(cloud)):
        take = account_for_points(label_clusters(cloud, named, clusters))
    elif trust_labels or (not chosen and _has_joint_centres(cloud, named)):
        take = account_for_points(label_as_named(cloud, named))
    else:
        uncut, last_worn = _track(cloud, is_pinned=pin_table >= 0)
        tracklets = _cut_between_names(uncut, cloud, named) if named else uncut
        tracklets = tracklets.cut_where_changed(pin_table) if pins else tracklets
        pinned = find_pinned_tracklets(pins, pin_table, tracklets, uncut)

        progress("Finding the body", 0.15)
        tracklets, evidence = _perceive(tracklets, part_of(progress, 0.15, 0.6))

        progress("Fitting to the actor", 0.6)
        appearances = find_appearances(tracklets, evidence)
        if not appearances:
            raise NoBodyError
        cast = CastLabeller(cloud, chosen, recognise, tracklets, evidence, named, pinned).label(appearances, actors)
        take = _assemble(cloud, tracklets, cast)
        falls = _report_falls(take, last_worn)
        take = replace(take, findings=take.findings + falls)
        take = account_for_names(take, {member.actor.name: member.actor.columns for member in cast}, falls)
        take = account_for_points(take, _tabulate_reasons(cloud, tracklets, cast))
    take = with_pins(take, pins)
    progress("Fitting to the actor", 1)
    return take


def _has_joint_centres(cloud: MarkerCloud, named: dict[str, NamedColumns]) -> bool:
    return any(locate_centres(list(columns), sample_tracks(cloud, columns)) for columns in named.values())


def _track(cloud: MarkerCloud, is_pinned: Array) -> tuple[Tracklets, list[tuple[int, int]]]:
    """The tracklets without reflections and fallen markers, and the frame and column where each was last worn."""
    is_real = cloud.points[..., 2] > find_mirror_height(cloud.points)
    points = Points.from_cloud(cloud, is_real | is_pinned)
    tracklets = Tracklets.from_links(points, link_frames(points))
    has_fallen = np.zeros(tracklets.ids.shape, bool)
    last_worn = []
    for fall in find_falls(tracklets):
        has_fallen[fall.frame :] |= tracklets.ids[fall.frame :] == fall.tracklet
        frame = fall.frame - 1
        columns = points.columns[frame, tracklets.ids[frame] == fall.tracklet]
        last_worn.append((frame, int(columns[0])))
    if last_worn:
        tracklets = tracklets.without(has_fallen & ~take_rows(is_pinned, points.columns, False))
    return tracklets, last_worn


def _perceive(tracklets: Tracklets, progress: Progress) -> tuple[Tracklets, PointEvidence]:
    """The network knows part of a body best when it is upright, so one that it finds vague is turned over for it."""
    evidence = infer_at_keyframes(tracklets, progress)
    points = tracklets.points
    if measure_fit(evidence) > ORIENTATION.clear_fit:
        return tracklets, evidence
    sample, _ = sample_frames(points.xyz)
    pooled = (sample - np.nanmedian(sample, axis=1, keepdims=True)).reshape(1, -1, 3)
    _, (heading,) = align(pooled, np.isfinite(pooled[..., 0]))
    turn = find_clearest_turn(sample @ heading) @ heading.T
    if turn[2, 2] > 0:
        return tracklets, evidence
    turned = replace(tracklets, points=replace(points, xyz=points.xyz @ turn.T.astype(np.float32)))
    return max((tracklets, evidence), (turned, infer_at_keyframes(turned)), key=lambda view: measure_fit(view[1]))


def _cut_between_names(tracklets: Tracklets, cloud: MarkerCloud, named: dict[str, NamedColumns]) -> Tracklets:
    """Ends a tracklet wherever it enters or leaves a named column."""
    identities = np.full(cloud.points.shape[1], -1, np.int16)
    for columns in map(list_columns, named.values()):
        identities[columns] = columns
    return tracklets.cut_where_changed(np.broadcast_to(identities, cloud.seen.shape))


def _report_falls(take: LabelledTake, last_worn: list[tuple[int, int]]) -> tuple[Finding, ...]:
    findings = []
    for frame, column in last_worn:
        for marker in np.flatnonzero(take.columns[frame] == column):
            name = take.names[marker]
            findings.append(Finding("fallen", "check", f"{name} fell off", frame + 1, len(take.columns), (name,)))
    return tuple(findings)


def _tabulate_reasons(cloud: MarkerCloud, tracklets: Tracklets, cast: list[LabelledActor]) -> Array:
    """(frames, columns): why each point has no label, or 0. Where actors disagree, the first reason in order counts."""
    reasons = np.ma.masked_equal([member.reasons for member in cast], 0).min(0).filled(0).astype(np.uint8)
    table = np.zeros((len(cloud.points), cloud.seen.shape[1] + 1), np.uint8)  # the last column takes the padding
    np.put_along_axis(table, tracklets.points.columns, reasons[tracklets.ids], axis=1)
    return table[:, :-1]


def _assemble(cloud: MarkerCloud, tracklets: Tracklets, cast: list[LabelledActor]) -> LabelledTake:
    """A tracklet that two actors want goes to the one that it fits better."""
    labels = np.full(len(tracklets), -1)
    confidence = np.zeros(len(tracklets), np.float32)
    best_scores = np.full(len(tracklets), -np.inf)
    markers: list[Marker] = []
    owners: list[str] = []
    findings: list[Finding] = []
    for member in cast:
        result = member.result
        ids = np.flatnonzero(member.offered)
        is_won = (result.labels >= 0) & (result.scores > best_scores[ids])
        labels[ids[is_won]] = result.labels[is_won] + len(markers)
        confidence[ids[is_won]] = result.confidence[is_won]
        best_scores[ids[is_won]] = result.scores[is_won]
        markers += result.markers
        owners += [member.actor.name] * len(result.markers)
        findings += result.findings
    table = tabulate_labels(tracklets, labels, len(markers))
    return LabelledTake(
        cloud,
        cast[0].result.layout,
        tuple(markers),
        tuple(owners),
        columns=take_rows(tracklets.points.columns, table, -1),
        confidence=take_rows(confidence[tracklets.ids], table, 0),
        findings=tuple(findings),
    )
