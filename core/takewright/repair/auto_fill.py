"""Fills gaps by each method, measures each on the frames around them, and weighs them by their errors."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, fill_where
from takewright.repair.fills import GapFill
from takewright.repair.regression import fill_by_regression, find_donors
from takewright.repair.settings import SETTINGS
from takewright.repair.trials import INSIDE, GapTrials
from takewright.runtime.threads import in_parallel, single_threaded_blas, spans
from takewright.spans import Stretch
from takewright.tracks import MarkerTracks

_METHODS = ("spline", "rigid", "skeleton")
_ROWS_AT_ONCE = 12_000  # of all the gaps of a batch, whose arrays then stay in the processor's cache


class _Fills(NamedTuple):
    """One method's fills of a batch of gaps."""

    paths: Array  # (gaps, rows of `INSIDE`, 3)
    errors: Array  # expected, in metres; infinite where the method cannot be used


@single_threaded_blas()
def fill_automatically(
    tracks: MarkerTracks, gaps: Sequence[Stretch], allowed: Array, on_body: Array | None
) -> dict[Stretch, GapFill]:
    """The fills of those gaps around which the marker is seen enough to measure a method.

    Args:
        tracks: With the gaps.
        gaps: Whole gaps, each in the column of its marker.
        allowed: (markers,) those that may be donors.
        on_body: (frames, markers, 3) where the solved bodies put the markers.
    """
    points = np.ascontiguousarray(tracks.points, np.float32)
    is_donor = np.ascontiguousarray((tracks.weights > 0) & allowed)
    donors = points.copy()
    fill_where(donors, ~is_donor, np.nan)

    def fill(batch: list[Stretch]) -> list[tuple[Stretch, GapFill]]:
        trials = GapTrials.around(np.array(batch), tracks.present, tracks.rate)
        kept = np.flatnonzero(trials.is_trial.sum(1) >= SETTINGS.fewest_trials)
        if not len(kept):
            return []
        trials = trials[kept]
        paths = trials.read(points, trials.markers)
        methods = _try_methods(trials, paths, find_donors(donors, is_donor, paths, trials), on_body)
        return list(zip([batch[index] for index in kept], _blend(methods, trials), strict=True))

    fills = {}
    for wave in _plan_waves(gaps, len(points)):
        most = max(_ROWS_AT_ONCE // (INSIDE.start + wave[-1].length), 1)
        batches = list(in_parallel(fill, [wave[span] for span in spans(len(wave), most)]))
        for gap, one in (pair for batch in batches for pair in batch):
            fills[gap] = one
            if one.error < SETTINGS.donor_error and allowed[gap.column]:
                donors[gap.span, gap.column] = one.path
                is_donor[gap.span, gap.column] = True
    return fills


def _plan_waves(gaps: Sequence[Stretch], frames: int) -> Iterator[list[Stretch]]:
    """Sets of gaps of similar length, no two of which meet in time.

    A good fill becomes a donor for the later ones, so of two gaps that do meet, the shorter comes in an earlier wave.
    """
    shortest_first = sorted(gaps, key=lambda gap: (gap.length, gap.column, gap.start))
    for _, alike in groupby(shortest_first, lambda gap: (gap.length // SETTINGS.brief_gap).bit_length()):
        waves: list[list[Stretch]] = []
        waves_so_far = np.zeros(frames, int)  # that fill something in each frame
        for gap in alike:
            wave = int(waves_so_far[max(gap.start - 1, 0) : gap.stop + 1].max())
            waves_so_far[gap.span] = wave + 1
            if wave == len(waves):
                waves.append([])
            waves[wave].append(gap)
        yield from waves


def _try_methods(trials: GapTrials, paths: Array, donors: Array, on_body: Array | None) -> list[_Fills]:
    """In the order of `_METHODS`, from the hidden markers' `paths` (gaps, rows, 3) and their `find_donors`."""
    donor_counts = np.isfinite(donors[:, INSIDE.start, :, 0]).sum(1)
    spline = _try_spline(trials, paths, donors[:, :, 0], donor_counts > 0)
    rigid = _Fills(np.zeros_like(spline.paths), np.full(len(paths), np.inf))
    tried = np.flatnonzero((donor_counts >= 3) & (spline.errors > SETTINGS.least_noise))
    if len(tried):
        rigid.paths[tried], rigid.errors[tried] = fill_by_regression(donors[tried], paths[tried], trials[tried])
    if on_body is None:
        return [spline, rigid]
    is_rigid = rigid.errors < spline.errors
    rival = _Fills(np.where(is_rigid[:, None, None], rigid.paths, spline.paths), np.fmin(rigid.errors, spline.errors))
    return [spline, rigid, _try_skeleton(trials, paths, trials.read(on_body, trials.markers), rival)]


def _try_spline(trials: GapTrials, paths: Array, witnesses: Array, has_witness: Array) -> _Fills:
    """The best donor is a witness of what the body did meanwhile, and shows how far a spline would miss that."""
    splines, errors = trials.bridge(paths)
    errors *= trials.stretches  # a free path strays by the square of the time
    witness_splines, witness_errors = trials.bridge(witnesses)
    misses = trials.rms_inside(witness_splines - witnesses[:, INSIDE]) * np.isfinite(witness_errors)
    return _Fills(splines, np.where(has_witness, np.maximum(errors, misses), errors * SETTINGS.unwitnessed))


def _try_skeleton(trials: GapTrials, paths: Array, on_body: Array, rival: _Fills) -> _Fills:
    """The solve had the marker in the pretended gaps, so those flatter it. It knows no more than its best rival."""
    shifts, errors = trials.bridge(paths - on_body)
    shifted = on_body[:, INSIDE] + shifts
    least_errors = np.maximum(rival.errors, trials.rms_inside(shifted - rival.paths))
    return _Fills(shifted, np.hypot(errors, least_errors))


def _blend(methods: list[_Fills], trials: GapTrials) -> list[GapFill]:
    """By inverse variance, and named after the best. Methods that disagree add to its error."""
    errors = np.array([method.errors for method in methods])
    errors[np.isnan(errors)] = np.inf
    shares = (errors + SETTINGS.least_error) ** -2
    shares /= shares.sum(0)
    paths = np.nan_to_num([method.paths for method in methods])
    blended = np.einsum("mg,mgri->gri", shares, paths)
    disagreements = (shares * [trials.rms_inside(own - blended) ** 2 for own in paths]).sum(0)
    expected = np.sqrt(errors.min(0) ** 2 + disagreements)
    rows = zip(errors.argmin(0), blended, trials.counts, expected.tolist(), strict=True)
    return [GapFill(_METHODS[best], path[:count], error) for best, path, count, error in rows]
