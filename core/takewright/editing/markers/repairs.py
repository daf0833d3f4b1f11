"""Fills, despikes and smooths the markers of a range. The results lie over the raw points, which stay as they are."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace

import numpy as np

from takewright.editing.session import Proposal, Repairs, Session, split_summary
from takewright.maths.series import frames_in
from takewright.motion import Motion
from takewright.repair.filters import filter_markers
from takewright.repair.gaps import describe_gaps, fill_gaps
from takewright.repair.settings import SETTINGS
from takewright.repair.spikes import remove_spikes
from takewright.selection import Frames, Names, find_indices
from takewright.spans import covering, is_empty, overlap, widened, with_whole_runs, within
from takewright.tracks import FILL_WEIGHT, MarkerTracks


def fill(
    session: Session,
    span: slice,
    markers: Names,
    method: str = "auto",
    longest: float | None = None,
    donors: Names = None,
    tolerance: float = SETTINGS.tolerance,
) -> tuple[Session, str]:
    """Fills the gaps that reach into `span`, as `fill_gaps` does. Also returns a line on what was filled and left."""
    window = _find_window(session, span, markers)
    before = session.working_tracks(window)
    inner = within(span, window)
    frames = (inner.start, inner.stop)
    motions = make_guides(session, window)
    after = fill_gaps(before, method, frames, markers, longest, motions, donors=donors, tolerance=tolerance)
    del motions
    return with_repairs(session, window, before, after), describe_gaps(after.gaps)


def despike(session: Session, span: slice, markers: Names, threshold: float) -> Session:
    return _apply(session, span, markers, lambda tracks, at: remove_spikes(tracks, at, markers, threshold))


def smooth(session: Session, span: slice, markers: Names, cutoff: float) -> Session:
    return _apply(session, span, markers, lambda tracks, at: filter_markers(tracks, cutoff, at, markers))


def drop(session: Session, span: slice, markers: Names) -> Session:
    """With a gap in place of these samples."""
    return _apply(session, span, markers, lambda tracks, at: tracks.without(tracks.selected(at, markers)))


def weigh_fills(session: Session, span: slice, markers: Names) -> Session:
    """With the fills among these samples pulling on the solve, as those of a spline do."""
    if session.repairs is None:
        return session
    weights = session.repairs.weights.copy()
    weights[span, find_indices(markers, session.take.names, "marker")] = FILL_WEIGHT
    return replace(session, repairs=replace(session.repairs, weights=weights))


def revert(session: Session, span: slice, markers: Names) -> Session:
    samples = np.zeros(session.take.columns.shape, bool)
    samples[span, find_indices(markers, session.take.names, "marker")] = True
    return replace(session, repairs=session.repairs and session.repairs.without(samples))


def preview(session: Session, edit: Callable[[Session], Session | tuple[Session, str]]) -> Proposal:
    """What an edit to the markers would change."""
    edited, summary = split_summary(edit(session))
    changed = edited.changed_since(session, to_the_solver=False)
    span = covering(changed)
    points = np.where(changed[span, :, None], edited.points(span), np.nan)
    return Proposal(span, points.astype(np.float32), summary or f"Changes {changed.sum():,} samples")


def make_guides(session: Session, window: slice) -> list[Motion]:
    """Each actor's motion in `window`, for a fill to follow. Their markers are NaN in frames that are not solved."""
    motions = []
    for solved in session.solves:
        part = overlap(window, solved.span)
        if is_empty(part):
            continue
        markers = np.full((window.stop - window.start, solved.residuals_mm.shape[1], 3), np.nan, np.float32)
        markers[within(part, window)] = solved.markers(part)
        one_frame = solved.motion(slice(part.start, part.start + 1))  # a fill reads nothing of the pose
        motions.append(replace(one_frame, actor=solved.owner, markers=markers))
    return motions


def with_repairs(session: Session, window: slice, before: MarkerTracks, after: MarkerTracks) -> Session:
    """`before` are the session's tracks in `window`, and `after` what a repair made of them."""
    differs = after.points != before.points
    changed = (differs[..., 0] | differs[..., 1] | differs[..., 2]) & (after.present | before.present)
    if not changed.any():
        return session
    repairs = deepcopy(session.repairs) or Repairs.none(session.take.columns.shape)
    np.copyto(repairs.points[window], after.points, where=changed[..., None])
    np.copyto(repairs.filled[window], after.filled | ~after.present, where=changed)
    np.copyto(repairs.weights[window], after.weights, where=changed)
    return replace(session, repairs=repairs)


def _apply(
    session: Session, span: slice, markers: Names, repair: Callable[[MarkerTracks, Frames], MarkerTracks]
) -> Session:
    window = _find_window(session, span, markers)
    before = session.working_tracks(window)
    inner = within(span, window)
    return with_repairs(session, window, before, repair(before, (inner.start, inner.stop)))


def _find_window(session: Session, span: slice, markers: Names) -> slice:
    """The range, with the whole of any gap that reaches into it, and the context that a fill is tried on."""
    unseen = session.take.columns[:, find_indices(markers, session.take.names, "marker")] < 0
    whole = with_whole_runs(span, unseen, session.span)
    return widened(whole, frames_in(SETTINGS.trial_context, session.rate), session.span)
