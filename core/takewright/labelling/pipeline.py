"""Labels a whole take."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from takewright.arrays import take_rows
from takewright.body.layout import Layout, load_layout
from takewright.errors import NoBodyError, TakewrightError
from takewright.labelling.assignment.voting import label_table
from takewright.labelling.naming.hints import Pin, cut_where_changed, find_mends, pin_table, pinned_tracklets
from takewright.labelling.naming.learning import named_columns
from takewright.labelling.orientation.reflections import mirror_height
from takewright.labelling.perception.evidence import MOST_POINTS
from takewright.labelling.perception.keyframes import infer_at_keyframes
from takewright.labelling.segmentation.appearances import find_appearances
from takewright.labelling.subjects import Subject, SubjectLabeller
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
    progress: Progress = silent,
) -> LabelledTake:
    """Say which marker each point is. The layout and the number of actors are worked out unless they are given."""
    chosen = layout if layout is None or isinstance(layout, Layout) else load_layout(layout)
    if actors is not None and actors < 1:
        raise TakewrightError(f"the number of actors must be at least 1, not {actors}")
    if (most := cloud.seen.sum(1).max(initial=0)) > MOST_POINTS:
        raise TakewrightError(f"a frame holds {most} points, and the limit is {MOST_POINTS}")
    if not most:
        raise NoBodyError("it has no points")
    pinned, named = pin_table(cloud, pins), named_columns(cloud)

    progress("Tracking points", 0)
    points = Points.from_cloud(cloud, (cloud.points[..., 2] > mirror_height(cloud.points)) | (pinned >= 0))
    uncut = Tracklets.from_links(points, link_frames(points))
    tracklets = cut_where_changed(uncut, pinned) if pins else uncut
    progress("Finding the body", 0.15)
    evidence = infer_at_keyframes(tracklets, part_of(progress, 0.15, 0.6))
    progress("Fitting to the actor", 0.6)
    appearances = find_appearances(tracklets, evidence, bool(named))
    if not appearances:
        raise NoBodyError
    casting = SubjectLabeller(
        cloud, chosen, tracklets, evidence, named, pinned_tracklets(pins, pinned, tracklets, uncut)
    )
    take = _assemble(cloud, tracklets, casting.cast(appearances, actors))

    for pin in pins:
        if pin.name is not None:
            if pin.name not in take.names:
                raise TakewrightError(f"cannot pin {pin.name!r}: the actors are {', '.join(map(repr, take.actors))}")
            take.confidence[pin.frames, take.names.index(pin.name)][cloud.seen[pin.frames, pin.column]] = 1
    progress("Fitting to the actor", 1)
    return replace(take, mends=find_mends(named, take))


def _assemble(cloud: MarkerCloud, tracklets: Tracklets, cast: list[Subject]) -> LabelledTake:
    """A tracklet that two actors want goes to the one that it fits better."""
    count, offset = len(tracklets), 0
    labels, confidence, best = np.full(count, -1), np.zeros(count, np.float32), np.full(count, -np.inf)
    for member in cast:
        result, ids = member.result, np.flatnonzero(member.offered)
        won = (result.labels >= 0) & (result.scores > best[ids])
        labels[ids[won]], best[ids[won]] = result.labels[won] + offset, result.scores[won]
        confidence[ids[won]] = result.confidence[won]
        offset += len(result.markers)
    table = label_table(tracklets, labels, offset)
    return LabelledTake(
        cloud,
        cast[0].result.layout,
        tuple(marker for member in cast for marker in member.result.markers),
        tuple(member.name for member in cast for _ in member.result.markers),
        take_rows(tracklets.points.columns, table, -1),
        take_rows(confidence[tracklets.ids], table, 0),
    )
