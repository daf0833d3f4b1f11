"""Fills, despikes and smooths the markers of a range. The results lie over the raw points, which stay as they are."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from takewright.arrays import runs
from takewright.editing.session import Repairs, Session
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.repair.filters import filter_markers
from takewright.repair.gaps import describe_gaps, fill_gaps
from takewright.repair.settings import SETTINGS
from takewright.repair.spikes import remove_spikes
from takewright.selection import Frames, Names, chosen
from takewright.spans import is_empty, overlap, widened, within
from takewright.tracks import MarkerTracks


def filled(
    session: Session,
    span: slice,
    markers: Names,
    method: str = "auto",
    longest: float | None = None,
    donors: Names = None,
    tolerance: float = SETTINGS.tolerance,
) -> tuple[Session, str]:
    """The session, and a line on what was filled and what was left."""
    window = _window(session, span, markers)
    before, inner = session.tracks(window), within(span, window)
    after = fill_gaps(
        before,
        method,
        (inner.start, inner.stop),
        markers,
        longest,
        guides(session, window),
        donors=donors,
        tolerance=tolerance,
    )
    return with_repairs(session, window, before, after), describe_gaps(after.gaps)


def despiked(session: Session, span: slice, markers: Names, threshold: float) -> Session:
    return _repaired(session, span, markers, lambda tracks, at: remove_spikes(tracks, at, markers, threshold))


def smoothed(session: Session, span: slice, markers: Names, cutoff: float) -> Session:
    return _repaired(session, span, markers, lambda tracks, at: filter_markers(tracks, cutoff, at, markers))


def dropped(session: Session, span: slice, markers: Names) -> Session:
    """With a gap in place of these samples."""
    return _repaired(session, span, markers, lambda tracks, at: tracks.without(tracks.selected(at, markers)))


def reverted(session: Session, span: slice, markers: Names) -> Session:
    samples = np.zeros(session.take.columns.shape, bool)
    samples[span, chosen(markers, session.take.names, "marker")] = True
    return replace(session, repairs=session.repairs and session.repairs.without(samples))


def guides(session: Session, window: slice) -> list[Motion]:
    """Each actor's motion in `window`, for a fill to follow. Their markers are NaN in frames that are not solved."""
    motions = []
    for solved in session.solves:
        if not is_empty(part := overlap(window, solved.span)):
            markers = np.full((window.stop - window.start, solved.residuals_mm.shape[1], 3), np.nan, np.float32)
            markers[within(part, window)] = solved.markers(part)
            motions.append(
                replace(solved.motion(slice(part.start, part.start + 1)), actor=solved.owner, markers=markers)
            )
    return motions


def with_repairs(session: Session, window: slice, before: MarkerTracks, after: MarkerTracks) -> Session:
    """`before` are the session's tracks in `window`, and `after` what a repair made of them."""
    changed = (after.present != before.present) | (after.present & (after.points != before.points).any(2))
    if not changed.any():
        return session
    earlier = session.repairs or Repairs.none(session.take.columns.shape)
    repairs = Repairs(earlier.points.copy(), earlier.filled.copy(), earlier.weights.copy())
    repairs.points[window][changed] = after.points[changed]
    repairs.filled[window][changed] = (after.filled | ~after.present)[changed]
    repairs.weights[window][changed] = after.weights[changed]
    return replace(session, repairs=repairs)


def _repaired(
    session: Session, span: slice, markers: Names, repair: Callable[[MarkerTracks, Frames], MarkerTracks]
) -> Session:
    window = _window(session, span, markers)
    before, inner = session.tracks(window), within(span, window)
    return with_repairs(session, window, before, repair(before, (inner.start, inner.stop)))


def _window(session: Session, span: slice, markers: Names) -> slice:
    """The range, with the whole of any gap that reaches into it, and the context that a fill is tried on."""
    unseen = session.take.columns[:, chosen(markers, session.take.names, "marker")] < 0
    gaps = [gap for marker in (unseen & ~unseen.all(0)).T for gap in runs(marker)]
    ends = [end for gap in gaps if gap[0] < span.stop and gap[1] > span.start for end in gap]
    whole = slice(min([span.start, *ends]), max([span.stop, *ends]))
    return widened(whole, frames_in(SETTINGS.trial_context, session.rate), session.span)
