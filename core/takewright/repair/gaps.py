"""Fills the gaps in marker tracks, and accounts for those that it leaves."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError
from takewright.motion import Motion
from takewright.repair.auto_fill import fill_automatically
from takewright.repair.fills import GapFill, fill_by_skeleton, fill_by_spline
from takewright.repair.rigid_fills import fill_rigidly
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, check_positive, find_indices, frame_range
from takewright.spans import Stretch, find_stretches
from takewright.tracks import FILL_WEIGHT, Gap, Labelled, MarkerTracks, as_tracks

_WHY_LEFT = {
    "auto": "the marker is seen too little around it",
    "spline": "it is at an end of the take",
    "rigid": "no three donors are present throughout",
    "skeleton": "the marker is not on the solved body",
}
FILL_METHODS = tuple(_WHY_LEFT)
_MOST_NAMED = 6


def fill_gaps(
    tracks: Labelled,
    method: str = "auto",
    frames: Frames = None,
    markers: Names = None,
    longest: float | None = None,
    motion: Motion | Sequence[Motion] | None = None,
    *,
    donors: Names = None,
    tolerance: float = SETTINGS.tolerance,
) -> MarkerTracks:
    """The tracks with gaps filled and marked in `filled`. Their `gaps` say what was done, and `unfilled` what was not.

    Args:
        tracks: A labelled take, or the result of another repair.
        method: "spline" continues the marker's own curve, "rigid" follows three markers that move with it, and
            "skeleton" follows the solved body. "auto" measures each around the gap, and weighs them by their errors.
            A later solve follows spline and rigid fills loosely, and the others not at all.
        frames: (start, stop), or None for all.
        markers: One name or several, or None for all.
        longest: In seconds. Longer gaps are left.
        motion: The solve of the same take, or one for each actor. "skeleton" needs it, and "auto" gains by it.
        donors: The three or more markers that a rigid fill may follow, or None for any.
        tolerance: In metres. "auto" leaves a gap whose expected error is larger.
    """
    tracks = as_tracks(tracks)
    find_indices(method, FILL_METHODS, "fill method")
    check_positive(tolerance, "the tolerance")
    if longest is not None:
        check_positive(longest, "the longest gap")
    span = frame_range(frames, len(tracks.points))
    found = _list_gaps(tracks, span, markers)
    most_frames = np.inf if longest is None else longest * tracks.rate + 1e-9
    fills = _find_fills(tracks, [gap for gap in found if gap.length <= most_frames], method, motion, donors)
    # What came from a solve can tell it nothing. Nor can a default risk harm: where markers are hidden the pose is
    # loosely held, and even a fill that is right to 3 mm sometimes takes a joint centimetres the wrong way.
    weight = 0 if method in ("auto", "skeleton") else FILL_WEIGHT

    points = tracks.points.copy()
    filled = tracks.filled.copy()
    weights = tracks.weights.copy()
    gaps = []
    for gap in found:
        start, stop, marker = max(gap.start, span.start), min(gap.stop, span.stop), gap.column
        account = partial(Gap, tracks.names[marker], start, stop)
        fill = fills.get(gap)
        if gap.length > most_frames:
            gaps.append(account(reason=f"it is longer than {longest:g} s"))
        elif fill is None or np.isnan(fill.path).all():
            gaps.append(account(reason=_WHY_LEFT[method]))
        elif fill.error > tolerance:
            gaps.append(account(error=fill.error, reason=f"no method is sure to within {1000 * tolerance:g} mm"))
        else:
            path = fill.path[start - gap.start : stop - gap.start]
            points[start:stop, marker] = path
            filled[start:stop, marker] = np.isfinite(path[:, 0])
            weights[start:stop, marker] = weight
            gaps.append(account(fill.method, fill.error))
    gaps.sort(key=lambda gap: (gap.start, gap.stop))
    return replace(tracks, points=points, filled=filled, fill_weights=weights, gaps=tuple(gaps))


def describe_gaps(gaps: Sequence[Gap]) -> str:
    """One line on how many gaps were filled, which markers' were left, and why."""
    if not gaps:
        return "No gaps to fill."
    reasons = Counter(gap.reason for gap in gaps if not gap.method)
    noun = "gap" if len(gaps) == 1 else "gaps"
    sentences = [f"Filled {len(gaps) - reasons.total()} of {len(gaps)} {noun}."]
    for reason, count in reasons.most_common():
        names = list(dict.fromkeys(gap.marker for gap in gaps if gap.reason == reason))
        listed = ", ".join(names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            listed += f" and {len(names) - _MOST_NAMED} more"
        sentences.append(f"Left {count} ({listed}): {reason}.")
    return " ".join(sentences)


def _list_gaps(tracks: MarkerTracks, span: slice, markers: Names) -> list[Stretch]:
    """Each whole gap that reaches into the span, in the column of its marker."""
    wanted = set(find_indices(markers, tracks.names, "marker"))
    gaps = find_stretches(~tracks.present)
    return [gap for gap in gaps if gap.column in wanted and gap.start < span.stop and gap.stop > span.start]


def _find_fills(
    tracks: MarkerTracks, gaps: list[Stretch], method: str, motion: Motion | Sequence[Motion] | None, donors: Names
) -> dict[Stretch, GapFill]:
    """For those of the gaps that the method can fill."""
    allowed = np.isin(np.arange(len(tracks.names)), find_indices(donors, tracks.names, "donor"))
    if donors is not None and allowed.sum() < 3:
        raise TakewrightError(f"a rigid fill needs three or more donors, not {allowed.sum()}")
    motions = [motion] if isinstance(motion, Motion) else motion or []
    if method == "auto":
        return fill_automatically(tracks, gaps, allowed, _gather_body_markers(tracks, motions) if motions else None)

    find_path: Callable[[int, slice], Array | None]
    if method == "spline":
        find_path = partial(fill_by_spline, tracks)
    elif method == "rigid":
        find_path = partial(fill_rigidly, tracks, allowed)
    else:
        find_path = partial(fill_by_skeleton, tracks, _gather_body_markers(tracks, motions))
    paths = {gap: find_path(gap.column, gap.span) for gap in gaps}
    return {gap: GapFill(method, path) for gap, path in paths.items() if path is not None}


def _gather_body_markers(tracks: MarkerTracks, motions: Sequence[Motion]) -> Array:
    """(frames, markers, 3): where the solved bodies put the markers; NaN for those of other actors."""
    if not motions:
        raise TakewrightError("a fill from the skeleton needs `motion`, the solve of the same take")
    on_body = np.full(tracks.points.shape, np.nan, np.float32)
    for motion in motions:
        if motion.markers is None:
            raise TakewrightError("a fill needs `motion` as `solve` gives it: this one has no markers")
        # A motion of no one in particular may cover all the markers. One of another person must not be used.
        covers_all = tracks.actors == ("",) or not (motion.actor or "" in tracks.actors)
        own = list(range(len(tracks.names))) if covers_all else tracks.indices_of(motion.actor)
        if motion.markers.shape[:2] != (len(tracks.points), len(own)):
            raise TakewrightError(
                f"the motion was solved from {motion.markers.shape[1]} markers in {len(motion.markers)} frames, "
                f"and the tracks have {len(own)} in {len(tracks.points)}"
            )
        if len(motions) == 1 and len(own) == len(tracks.names):
            return np.ascontiguousarray(motion.markers)
        on_body[:, own] = motion.markers
    return on_body
