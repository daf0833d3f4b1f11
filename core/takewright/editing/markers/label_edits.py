"""Corrects labels by hand. Whatever the artist decides is pinned, so that labelling again keeps it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from takewright.arrays import Array, runs
from takewright.editing.session import Labels, Session
from takewright.errors import TakewrightError
from takewright.labelling.naming.hints import Pin
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.spans import widened
from takewright.takes import MarkerCloud

_FIRST_REACH = 120  # frames each way in which a tracklet's ends are first looked for


@dataclass(frozen=True, eq=False)
class PointRun:
    """The points that an edit is about: one column of the cloud for each of some frames."""

    frames: Array
    columns: Array


def find_tracklet(cloud: MarkerCloud, frame: int, column: int) -> PointRun:
    """The unbroken run of points through one point, whichever columns it passes through."""
    count, width = cloud.points.shape[:2]
    if not (0 <= frame < count and 0 <= column < width) or np.isnan(cloud.points[frame, column, 0]):
        raise TakewrightError("the picked point is not seen at this frame")
    reach = _FIRST_REACH
    while True:
        window = widened(slice(frame, frame + 1), reach, slice(0, count))
        points = Points.from_cloud(replace(cloud, points=cloud.points[window]))
        ids = Tracklets.from_links(points, link_frames(points)).ids
        row = frame - window.start
        picked_id = ids[row, points.columns[row] == column]
        rows, indices = np.nonzero(ids == picked_id)
        frames = rows + window.start
        may_start_earlier = window.start > 0 and frames[0] == window.start
        may_end_later = window.stop < count and frames[-1] + 1 == window.stop
        if not (may_start_earlier or may_end_later):
            return PointRun(frames, points.columns[rows, indices])
        reach *= 4


def find_run(session: Session, frame: int, column: int, span: slice | None) -> PointRun:
    """A point's tracklet, or its part in `span`. A labelled point is followed through `span` by its label."""
    markers = np.flatnonzero(session.take.columns[frame] == column)
    if span is not None and column >= 0 and len(markers):
        return find_marker_run(session, markers[0], span)
    run = find_tracklet(session.cloud, frame, column)
    if span is None:
        return run
    kept = (run.frames >= span.start) & (run.frames < span.stop)
    return PointRun(run.frames[kept], run.columns[kept])


def find_marker_run(session: Session, marker: int, span: slice) -> PointRun:
    frames = span.start + np.flatnonzero(session.take.columns[span, marker] >= 0)
    return PointRun(frames, session.take.columns[frames, marker])


def assign(session: Session, run: PointRun, name: str | None) -> Session:
    """Gives the points a label, or with None makes them ghosts. Points that had the label are left without one."""
    if not len(run.frames):
        raise TakewrightError("the picked point is not seen in that range")
    labels = _copy(session.labelled)
    take = labels.take
    rows, former_markers = np.nonzero(take.columns[run.frames] == run.columns[:, None])
    lost = run.frames[rows], former_markers
    take.columns[lost] = -1
    _set_pinned(labels, lost)
    labels.ghosts[run.frames, run.columns] = name is None
    if name is not None:
        given = run.frames, session.marker(name)
        take.columns[given] = run.columns
        _set_pinned(labels, given)
    return with_labels(session, labels)


def assign_point(session: Session, frame: int, column: int, name: str | None, span: slice | None) -> Session:
    """Labels the point in a `column` of the cloud at `frame`, through `span` or else through its tracklet."""
    return assign(session, find_run(session, frame, column, span), name)


def swap_tracklet(session: Session, first: str, second: str, frame: int) -> Session:
    """Swaps two labels for as long as the first marker's point at `frame` is tracked without a break."""
    column = session.take.columns[frame, session.marker(first)]
    frames = find_tracklet(session.cloud, frame, column).frames
    return swap(session, first, second, slice(frames[0], frames[-1] + 1))


def swap(session: Session, first: str, second: str, span: slice) -> Session:
    pair = [session.marker(first), session.marker(second)]
    if first == second:
        raise TakewrightError("a swap needs two different markers")
    labels = _copy(session.labelled)
    labels.take.columns[span, pair] = labels.take.columns[span, pair[::-1]]
    _set_pinned(labels, (span, pair))
    return with_labels(session, labels)


def confirm(session: Session, names: tuple[str, ...], span: slice) -> Session:
    """Pins the labels as they are."""
    labels = _copy(session.labelled)
    _set_pinned(labels, (span, [session.marker(name) for name in names]))
    return replace(session, labels=labels)


def unpin(session: Session, span: slice) -> Session:
    """The labels stay as they are until the take is labelled again."""
    labels = _copy(session.labelled)
    labels.pinned[span] = False
    labels.ghosts[span] = False
    return replace(session, labels=labels)


def with_labels(session: Session, labels: Labels) -> Session:
    """A repair was made for the point that its marker had then, so it goes when the label moves."""
    repairs = None
    if session.repairs and labels.take.names == session.take.names:
        repairs = session.repairs.without(labels.take.columns != session.take.columns)
    return replace(session, labels=labels, repairs=repairs)


def list_pins(labels: Labels, span: slice) -> list[Pin]:
    """The artist's labels and ghosts as the labeller takes them, with frames counted from the start of `span`."""
    take = labels.take.with_actor_names(labels.aliases)
    pins = []
    for marker in np.flatnonzero(labels.pinned[span].any(0)):
        columns = np.where(labels.pinned[span, marker], take.columns[span, marker], -1)
        for column in np.unique(columns[columns >= 0]).tolist():
            pins += [Pin(take.names[marker], column, *ends) for ends in runs(columns == column)]
    for column in np.flatnonzero(labels.ghosts[span].any(0)).tolist():
        pins += [Pin(None, column, *ends) for ends in runs(labels.ghosts[span, column])]
    return pins


def _set_pinned(labels: Labels, samples: tuple[Any, Any]) -> None:
    """Makes the labels certain and pinned at `samples`, an index of frames and markers. A gap is neither."""
    is_labelled = labels.take.columns[samples] >= 0
    labels.take.confidence[samples] = is_labelled
    labels.pinned[samples] = is_labelled


def _copy(labels: Labels) -> Labels:
    take = replace(labels.take, columns=labels.take.columns.copy(), confidence=labels.take.confidence.copy())
    return replace(labels, take=take, pinned=labels.pinned.copy(), ghosts=labels.ghosts.copy())
