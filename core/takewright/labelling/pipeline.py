"""Labels a whole take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import Array, take_rows
from takewright.body.layout import Layout, load_layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.findings import Finding
from takewright.labelling.assignment.voting import label_table
from takewright.labelling.named_places import take_as_named
from takewright.labelling.naming.centres import centre_places
from takewright.labelling.naming.columns import Columns, flat, named_columns, tracks_of
from takewright.labelling.naming.hints import (
    Pin,
    Pinned,
    cut_where_changed,
    pin_table,
    pinned_tracklets,
    with_pins,
)
from takewright.labelling.naming.mends import with_names_accounted_for
from takewright.labelling.orientation.reflections import mirror_height
from takewright.labelling.perception.evidence import MOST_POINTS
from takewright.labelling.perception.keyframes import infer_at_keyframes
from takewright.labelling.segmentation.appearances import find_appearances
from takewright.labelling.subjects import Subject, SubjectLabeller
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
        trust_labels: Take the cloud's names exactly as they are: mend nothing, and label no further point.
        recognise: Whether a built-in layout may be recognised. If not, unnamed markers are named by body part.
        progress: Called with a stage's name and the share that is done. Raise from it to cancel.
    """
    chosen = layout if layout is None or isinstance(layout, Layout) else load_layout(layout)
    if actors is not None and actors < 1:
        raise TakewrightError(f"the number of actors must be at least 1, not {actors}")
    if (most := cloud.seen.sum(1).max(initial=0)) > MOST_POINTS:
        raise TakewrightError(f"a frame holds {most} points, and the limit is {MOST_POINTS}")
    if not most:
        raise NoBodyError("it has no points")
    pinned, named = pin_table(cloud, pins), named_columns(cloud)
    progress("Tracking points", 0)
    if trust_labels or (not chosen and any(centre_places(list(one), tracks_of(cloud, one)) for one in named.values())):
        take = with_pins(take_as_named(cloud, named), pins)
    else:
        tracklets, in_pins, falls = _tracked(cloud, named, pins, pinned)
        progress("Finding the body", 0.15)
        evidence = infer_at_keyframes(tracklets, part_of(progress, 0.15, 0.6))
        progress("Fitting to the actor", 0.6)
        if not (appearances := find_appearances(tracklets, evidence, bool(named))):
            raise NoBodyError
        labeller = SubjectLabeller(cloud, chosen, recognise, tracklets, evidence, named, in_pins)
        subjects = labeller.label(appearances, actors)
        take = _assemble(cloud, tracklets, subjects)
        fallen = _fallen(take, falls)
        take = replace(take, findings=take.findings + fallen)
        take = with_pins(with_names_accounted_for(take, {one.name: one.columns for one in subjects}, fallen), pins)
    progress("Fitting to the actor", 1)
    return take


def _tracked(
    cloud: MarkerCloud, named: dict[str, Columns], pins: Sequence[Pin], pinned: Array
) -> tuple[Tracklets, list[Pinned], list[tuple[int, int]]]:
    """The tracklets without reflections and fallen markers, the pins on them, and where those were last worn."""
    points = Points.from_cloud(cloud, (cloud.points[..., 2] > mirror_height(cloud.points)) | (pinned >= 0))
    tracklets = Tracklets.from_links(points, link_frames(points))
    falls, fallen = [], np.zeros(tracklets.ids.shape, bool)
    for fall in find_falls(tracklets):
        fallen[fall.frame :] |= tracklets.ids[fall.frame :] == fall.tracklet
        falls.append(
            (fall.frame - 1, int(points.columns[fall.frame - 1, tracklets.ids[fall.frame - 1] == fall.tracklet][0]))
        )
    if falls:
        tracklets = tracklets.without(fallen & (take_rows(pinned, points.columns, -1) < 0))
    whole = tracklets
    if named:
        columns = np.arange(cloud.points.shape[1])
        identities = np.where(np.isin(columns, [column for one in named.values() for column in flat(one)]), columns, -1)
        tracklets = cut_where_changed(tracklets, np.broadcast_to(identities.astype(np.int16), pinned.shape))
    tracklets = cut_where_changed(tracklets, pinned) if pins else tracklets
    return tracklets, pinned_tracklets(pins, pinned, tracklets, whole), falls


def _fallen(take: LabelledTake, falls: list[tuple[int, int]]) -> tuple[Finding, ...]:
    """`falls` holds frames and columns of the cloud."""
    worn = [(frame, take.names[at]) for frame, column in falls for at in np.flatnonzero(take.columns[frame] == column)]
    return tuple(
        Finding("fallen", "check", f"{name} fell off", frame + 1, len(take.columns), (name,)) for frame, name in worn
    )


def _assemble(cloud: MarkerCloud, tracklets: Tracklets, subjects: list[Subject]) -> LabelledTake:
    """A tracklet that two actors want goes to the one that it fits better."""
    count, offset = len(tracklets), 0
    labels, confidence, best = np.full(count, -1), np.zeros(count, np.float32), np.full(count, -np.inf)
    for subject in subjects:
        result, ids = subject.result, np.flatnonzero(subject.offered)
        won = (result.labels >= 0) & (result.scores > best[ids])
        labels[ids[won]], best[ids[won]] = result.labels[won] + offset, result.scores[won]
        confidence[ids[won]] = result.confidence[won]
        offset += len(result.markers)
    table = label_table(tracklets, labels, offset)
    return LabelledTake(
        cloud,
        subjects[0].result.layout,
        tuple(marker for subject in subjects for marker in subject.result.markers),
        tuple(subject.name for subject in subjects for _ in subject.result.markers),
        take_rows(tracklets.points.columns, table, -1),
        take_rows(confidence[tracklets.ids], table, 0),
        findings=tuple(one for subject in subjects for one in subject.result.findings),
    )
