"""Corrects labels by hand. Whatever the artist decides is pinned, so that labelling again keeps it."""

from dataclasses import dataclass, replace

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


def tracklet_at(cloud: MarkerCloud, frame: int, column: int) -> PointRun:
    """The unbroken run of points through one point, whichever columns it passes through."""
    whole, reach = slice(0, len(cloud.points)), _FIRST_REACH
    if not (0 <= frame < whole.stop and 0 <= column < cloud.points.shape[1]) or np.isnan(
        cloud.points[frame, column, 0]
    ):
        raise TakewrightError("the picked point is not seen at this frame")
    while True:
        window = widened(slice(frame, frame + 1), reach, whole)
        points = Points.from_cloud(replace(cloud, points=cloud.points[window]))
        ids = Tracklets.from_links(points, link_frames(points)).ids
        row = frame - window.start
        rows, indices = np.nonzero(ids == ids[row, points.columns[row] == column])
        frames = rows + window.start
        if not (frames[0] == window.start > 0 or frames[-1] + 1 == window.stop < whole.stop):
            return PointRun(frames, points.columns[rows, indices])
        reach *= 4


def run_of(session: Session, frame: int, column: int, span: slice | None) -> PointRun:
    """A point's tracklet, or its part in `span`. A labelled point is followed through `span` by its label."""
    wearer = np.flatnonzero(session.take.columns[frame] == column)
    if span is not None and column >= 0 and len(wearer):
        return run_of_marker(session, wearer[0], span)
    run, span = tracklet_at(session.cloud, frame, column), span or session.span
    kept = (run.frames >= span.start) & (run.frames < span.stop)
    return PointRun(run.frames[kept], run.columns[kept])


def run_of_marker(session: Session, marker: int, span: slice) -> PointRun:
    frames = span.start + np.flatnonzero(session.take.columns[span, marker] >= 0)
    return PointRun(frames, session.take.columns[frames, marker])


def assign(session: Session, run: PointRun, name: str | None) -> Session:
    """Give the points a label, or with None make them ghosts. Points that had the label are left without one."""
    if not len(run.frames):
        raise TakewrightError("the picked point is not seen in that range")
    labels = _copied(session.labelled)
    take = labels.take
    rows, losers = np.nonzero(take.columns[run.frames] == run.columns[:, None])
    lost = run.frames[rows], losers
    take.columns[lost], take.confidence[lost], labels.pinned[lost] = -1, 0, False
    labels.ghosts[run.frames, run.columns] = name is None
    if name is not None:
        given = run.frames, session.marker(name)
        take.columns[given], take.confidence[given], labels.pinned[given] = run.columns, 1, True
    return with_labels(session, labels)


def swap(session: Session, first: str, second: str, span: slice) -> Session:
    pair, labels = [session.marker(first), session.marker(second)], _copied(session.labelled)
    if first == second:
        raise TakewrightError("a swap needs two different markers")
    columns = labels.take.columns
    columns[span, pair] = columns[span, pair[::-1]]
    labels.take.confidence[span, pair] = labels.pinned[span, pair] = columns[span, pair] >= 0
    return with_labels(session, labels)


def confirm(session: Session, names: tuple[str, ...], span: slice) -> Session:
    """Pins the labels as they are."""
    markers, labels = [session.marker(name) for name in names], _copied(session.labelled)
    labels.take.confidence[span, markers] = labels.pinned[span, markers] = labels.take.columns[span, markers] >= 0
    return replace(session, labels=labels)


def unpin(session: Session, span: slice) -> Session:
    """The labels stay as they are until the take is labelled again."""
    labels = _copied(session.labelled)
    labels.pinned[span], labels.ghosts[span] = False, False
    return replace(session, labels=labels)


def with_labels(session: Session, labels: Labels) -> Session:
    """A repair was made for the point that its marker had then, so it goes when the label moves."""
    repairs = session.repairs if session.labels and labels.take.names == session.take.names else None
    return replace(
        session, labels=labels, repairs=repairs and repairs.without(labels.take.columns != session.take.columns)
    )


def pins_in(labels: Labels, span: slice) -> list[Pin]:
    """For the labeller, with frames counted from the start of `span`."""
    take, pins = labels.take.with_actor_names(labels.aliases), []
    for marker in np.flatnonzero(labels.pinned[span].any(0)):
        columns = np.where(labels.pinned[span, marker], take.columns[span, marker], -1)
        for column in np.unique(columns[columns >= 0]).tolist():
            pins += [Pin(take.names[marker], column, *ends) for ends in runs(columns == column)]
    for column in np.flatnonzero(labels.ghosts[span].any(0)).tolist():
        pins += [Pin(None, column, *ends) for ends in runs(labels.ghosts[span, column])]
    return pins


def _copied(labels: Labels) -> Labels:
    take = replace(labels.take, columns=labels.take.columns.copy(), confidence=labels.take.confidence.copy())
    return replace(labels, take=take, pinned=labels.pinned.copy(), ghosts=labels.ghosts.copy())
