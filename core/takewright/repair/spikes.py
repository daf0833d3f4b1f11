"""Finds samples that jump off a marker's path and back."""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from takewright.arrays import Array, length, runs
from takewright.maths.series import neighbours, run_totals
from takewright.repair.gaps import fill_gaps
from takewright.repair.settings import SETTINGS
from takewright.selection import Frames, Names, positive
from takewright.tracks import Labelled, MarkerTracks, as_tracks


def find_spikes(tracks: Labelled, frames: Frames = None, markers: Names = None, threshold: float = 0.01) -> Array:
    """A mask (frames, markers) of up to three samples in a row that jump off the marker's path and back.

    Args:
        tracks: A labelled take, or the result of another repair.
        frames: (start, stop), or None for all.
        markers: One name or several, or None for all.
        threshold: The least jump, in metres.
    """
    tracks = as_tracks(tracks)
    positive(threshold, "the threshold")
    wanted = tracks.selected(frames, markers)
    spikes = np.zeros_like(wanted)
    for marker in np.flatnonzero(wanted.any(0)):
        spikes[:, marker] = _spikes(tracks.points[:, marker], threshold + SETTINGS.real_acceleration / tracks.rate**2)
    return spikes & wanted


def remove_spikes(
    tracks: Labelled, frames: Frames = None, markers: Names = None, threshold: float = 0.01
) -> MarkerTracks:
    """The tracks with what `find_spikes` finds, given the same arguments, replaced by a spline and marked as filled.

    A spike at the edge of a gap becomes part of the gap.
    """
    tracks = as_tracks(tracks)
    cleared = tracks.without(find_spikes(tracks, frames, markers, threshold))
    beside_gap = run_totals(~cleared.present, ~tracks.present) > 0
    mended = fill_gaps(cleared, "spline", frames, markers, longest=2 * SETTINGS.widest_spike / tracks.rate)
    return replace(mended.without(beside_gap), gaps=tracks.gaps)


def remove_sure_spikes(tracks: Labelled) -> MarkerTracks:
    """As `remove_spikes`, but a jump stays unless the spline fits the nearest markers better than it does.

    A whip or an impact can look like a spike, but it keeps the distances between markers.
    """
    raw = as_tracks(tracks)
    mended, reach = remove_spikes(raw), SETTINGS.widest_spike
    real = mended.filled & ~raw.filled
    for marker in np.flatnonzero(real.any(0)):
        for start, stop in runs(real[:, marker]):
            around = mended.points[np.r_[max(start - reach, 0) : start, stop : min(stop + reach, len(real))]]
            distances = np.ma.masked_invalid(length(around - around[:, marker, None])).mean(0).filled(np.inf)
            witnesses = np.flatnonzero(raw.present[start:stop].all(0) & (distances > 0) & (distances < np.inf))
            witnesses = witnesses[np.argsort(distances[witnesses])[: SETTINGS.spike_witnesses]]
            before, after = (
                np.abs(length(points[:, witnesses] - points[:, marker, None]) - distances[witnesses]).sum()
                for points in (raw.points[start:stop], mended.points[start:stop])
            )
            real[start:stop, marker] = after > SETTINGS.spike_strain * before
    return replace(mended, points=np.where(real[..., None], raw.points, mended.points), filled=mended.filled & ~real)


def _spikes(path: Array, limit: float) -> Array:
    count, widest = len(path), SETTINGS.widest_spike
    padded = np.pad(path, ((widest + 1, widest + 1), (0, 0)), constant_values=np.nan)
    steps = np.diff(padded, axis=0, prepend=np.nan)  # into each frame
    median_steps = _running_median(steps)
    jumps = steps - median_steps
    size, present = length(jumps), np.isfinite(padded.sum(1))
    # With no jump back to confirm it, a jump must also stand out from the marker's speed.
    alone = size > limit + length(median_steps)
    spikes = np.zeros(len(padded), bool)
    for width in range(1, widest + 1):
        start = np.arange(count) + widest + 1
        stop, inside = start + width, start[:, None] + np.arange(width)
        smaller = np.minimum(size[start], size[stop])
        returns = (smaller > limit) & (length(jumps[start] + jumps[stop]) < smaller / 2)
        at_edge = (alone[start] & ~present[stop]) | (alone[stop] & ~present[start - 1])
        fresh = ~spikes[start - 1] & ~spikes[stop] & ~spikes[inside].any(1)
        spikes[inside[_every_other((returns | at_edge) & fresh & present[inside].all(1), width)]] = True
    return spikes[widest + 1 : widest + 1 + count]


def _every_other(starts: Array, width: int) -> Array:
    """The good samples between two spikes look like a spike too, but a jump that ends one does not start another."""
    chains = np.pad(starts, (0, -len(starts) % width)).reshape(-1, width)
    position = np.arange(len(chains))[:, None] - neighbours(~chains)[0]
    return (position % 2 == 1).ravel()[: len(starts)]


def _running_median(steps: Array) -> Array:
    """Of the known steps among seven; NaN where fewer than four are known."""
    windows = np.sort(sliding_window_view(np.pad(steps, ((3, 3), (0, 0)), constant_values=np.nan), 7, axis=0))
    known = np.isfinite(windows).sum(-1, keepdims=True)
    middle = np.take_along_axis(windows, np.concatenate([(known - 1) // 2, known // 2], -1), -1).mean(-1)
    return np.where(known[..., 0] >= 4, middle, np.nan)
