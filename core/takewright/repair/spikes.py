"""Finds and removes samples that jump off a marker's path and back."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, length
from takewright.markers.jumps import find_spike_samples
from takewright.markers.rigidity import Rigidity, mean_of_known
from takewright.markers.settings import FAULTS
from takewright.repair.fills import fill_by_spline
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, check_positive
from takewright.spans import find_stretches
from takewright.tracks import FILL_WEIGHT, Labelled, MarkerTracks, as_tracks


def find_spikes(tracks: Labelled, frames: Frames = None, markers: Names = None, threshold: float = 0.01) -> Array:
    """A mask (frames, markers) of up to three samples in a row that jump off the marker's path and back.

    Args:
        tracks: A labelled take, or the result of another repair.
        frames: (start, stop), or None for all.
        markers: One name or several, or None for all.
        threshold: The least jump, in metres.
    """
    tracks = as_tracks(tracks)
    check_positive(threshold, "the threshold")
    wanted = tracks.selected(frames, markers)
    spikes = np.zeros_like(wanted)
    columns = np.flatnonzero(wanted.any(0))
    points = tracks.points if markers is None else tracks.points[:, columns]
    spikes[:, columns] = find_spike_samples(points, tracks.rate, threshold)
    return spikes & wanted


def remove_spikes(
    tracks: Labelled, frames: Frames = None, markers: Names = None, threshold: float = 0.01
) -> MarkerTracks:
    """The tracks with what `find_spikes` finds, given the same arguments, replaced by a spline and marked as filled.

    A spike at the edge of a gap becomes part of the gap.
    """
    tracks = as_tracks(tracks)
    spikes = find_spikes(tracks, frames, markers, threshold)
    if not spikes.any():
        return tracks
    cleared = tracks.without(spikes)
    points, filled, weights = cleared.points.copy(), cleared.filled.copy(), tracks.weights.copy()
    for spike in find_stretches(spikes):
        is_alone = tracks.present[max(spike.start - 1, 0) : spike.stop + 1, spike.column].all()
        path = fill_by_spline(cleared, spike.column, spike.span) if is_alone else None
        if path is not None:
            cells = spike.span, spike.column
            points[cells], filled[cells], weights[cells] = path, True, FILL_WEIGHT
    return replace(cleared, points=points, filled=filled, fill_weights=weights)


def remove_sure_spikes(tracks: Labelled) -> MarkerTracks:
    """As `remove_spikes`, but a jump stays unless the spline fits its rigid neighbours better than it does.

    A whip or an impact can look like a spike, but it keeps the distances between markers.
    """
    raw = as_tracks(tracks)
    smooth = remove_spikes(raw)
    replaced = smooth.filled & ~raw.filled
    if not replaced.any():
        return smooth
    neighbours = Rigidity.learn(raw.points).neighbours()
    is_real = np.zeros_like(replaced)
    for spike in find_stretches(replaced):
        span, marker = spike.span, spike.column
        is_real[span, marker] = _is_real_motion(raw, smooth, span, marker, neighbours[marker])
    points = np.where(is_real[..., None], raw.points, smooth.points)
    return replace(smooth, points=points, filled=smooth.filled & ~is_real)


def _is_real_motion(raw: MarkerTracks, smooth: MarkerTracks, span: slice, marker: int, neighbours: Array) -> bool:
    """Whether the spline fails to restore the distances that the marker has just before and after the span."""
    reach = FAULTS.widest_pop
    around = np.r_[max(span.start - reach, 0) : span.start, span.stop : min(span.stop + reach, len(raw.points))]
    is_witness = raw.present[span, neighbours].all(0) & smooth.present[span.start - 1, neighbours]
    witnesses = neighbours[is_witness]

    def measure_distances(points: Array) -> Array:
        return length(points[:, witnesses] - points[:, marker, None])

    usual = mean_of_known(measure_distances(smooth.points[around]))
    raw_change = np.abs(measure_distances(raw.points[span]) - usual).sum()
    smooth_change = np.abs(measure_distances(smooth.points[span]) - usual).sum()
    return bool(smooth_change > SETTINGS.spike_strain * raw_change)
