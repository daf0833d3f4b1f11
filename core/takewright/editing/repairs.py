"""Fills, despikes and smooths the markers of a range. The results lie over the raw points, which stay as they are."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from takewright.arrays import runs
from takewright.editing.feet import solved_part
from takewright.editing.session import Repairs, Session
from takewright.editing.spans import widened, within
from takewright.maths.series import frames_in
from takewright.repair.filters import filter_markers
from takewright.repair.gaps import fill_gaps
from takewright.repair.spikes import remove_spikes
from takewright.selection import Frames, Names, chosen
from takewright.tracks import MarkerTracks

_CONTEXT = 1.0  # seconds on each side of the range that a repair may look at


def filled(session: Session, span: slice, markers: Names, method: str, longest: float | None = None) -> Session:
    if method != "skeleton":
        return _repaired(session, span, lambda tracks, at, _: fill_gaps(tracks, method, at, markers, longest), markers)

    def from_bodies(tracks: MarkerTracks, _: Frames, window: slice) -> MarkerTracks:
        for solved in session.solves:
            part, guide = solved_part(solved, window), np.full(tracks.points.shape, np.nan)
            guide[within(part, window), session.markers_of(solved.owner)] = solved.markers(part)
            motion, at = replace(solved.motion(part), actor="", markers=guide), within(span, window)
            tracks = fill_gaps(tracks, method, (at.start, at.stop), markers, longest, motion)
        return tracks

    return _repaired(session, span, from_bodies, markers)


def despiked(session: Session, span: slice, markers: Names, threshold: float) -> Session:
    return _repaired(session, span, lambda tracks, at, _: remove_spikes(tracks, at, markers, threshold), markers)


def smoothed(session: Session, span: slice, markers: Names, cutoff: float) -> Session:
    return _repaired(session, span, lambda tracks, at, _: filter_markers(tracks, cutoff, at, markers), markers)


def reverted(session: Session, span: slice, markers: Names) -> Session:
    samples = np.zeros(session.take.columns.shape, bool)
    samples[span, chosen(markers, session.take.names, "marker")] = True
    return replace(session, repairs=session.repairs and session.repairs.without(samples))


def _repaired(
    session: Session, span: slice, repair: Callable[[MarkerTracks, Frames, slice], MarkerTracks], markers: Names
) -> Session:
    window = _window(session, span, chosen(markers, session.take.names, "marker"))
    before, inner = session.tracks(window), within(span, window)
    after = repair(before, (inner.start, inner.stop), window)
    changed = (after.present != before.present) | (after.present & (after.points != before.points).any(2))
    if not changed.any():
        return session
    repairs = session.repairs or Repairs.none(session.take.columns.shape)
    points, filled = repairs.points.copy(), repairs.filled.copy()
    points[window][changed], filled[window][changed] = after.points[changed], (after.filled | ~after.present)[changed]
    return replace(session, repairs=Repairs(points, filled))


def _window(session: Session, span: slice, markers: list[int]) -> slice:
    """The range, with the whole of any gap that reaches into it, and some context."""
    gaps = [gap for marker in markers for gap in runs(session.take.columns[:, marker] < 0)]
    ends = [end for gap in gaps if gap[0] < span.stop and gap[1] > span.start for end in gap]
    whole = slice(min([span.start, *ends]), max([span.stop, *ends]))
    return widened(whole, frames_in(_CONTEXT, session.cloud.rate), session.span)
