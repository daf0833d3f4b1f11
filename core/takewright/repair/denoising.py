"""Takes the noise out of markers and leaves fast motion alone, as Lee's adaptive filter does for images."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array
from takewright.maths.series import frames_in, lasting
from takewright.maths.statistics import known_median
from takewright.repair.filters import high_pass
from takewright.repair.settings import SETTINGS
from takewright.runtime.threads import in_parallel
from takewright.tracks import Labelled, MarkerTracks, as_tracks

_FOURTH_DIFFERENCE_GAIN = 70  # in the power of white noise: the sum of the squares of 1, 4, 6, 4, 1
_MEDIAN_POWER = 0.79  # of a normal vector in three dimensions, over its mean power


def denoise_markers(tracks: Labelled) -> MarkerTracks:
    """The tracks low-passed wherever that takes out no more than each marker's own noise, and less elsewhere.

    So an impact or a fast swing keeps its shape, and no sample moves by over 4 mm. Filled samples do not move.
    """
    tracks = as_tracks(tracks)
    points = tracks.points.astype(np.float32)
    measured = tracks.present & ~tracks.filled
    window = 2 * frames_in(0.5 / SETTINGS.denoise_cutoff, tracks.rate) + 1  # one period of the cutoff
    is_filtered = lasting(tracks.present, window + 1) & (len(points) > window)

    def denoise(marker: int) -> None:
        path = np.array(points[:, marker], order="F")
        noise_power = _estimate_noise_power(path, measured[:, marker])
        noise = _find_noise(path, is_filtered[:, marker], noise_power, window, tracks.rate)
        points[:, marker] = path - noise * measured[:, marker, None]

    list(in_parallel(denoise, np.flatnonzero(is_filtered.any(0)).tolist()))
    return replace(tracks, points=points)


def _find_noise(path: Array, present: Array, noise_power: float, window: int, rate: float) -> Array:
    """What to take out of a path (frames, 3): all that is above the cutoff, except where that is strong."""
    excess = high_pass(path, present, min(SETTINGS.denoise_cutoff, rate / 4), rate).astype(np.float32)
    power = (excess**2).sum(1) + 1e-14
    totals, counts = (np.convolve(values, np.ones(window, np.float32), "same") for values in (power, present))
    gain = np.minimum(SETTINGS.noise_margin * noise_power * counts / totals, 1) ** 2
    gain = np.minimum(gain, SETTINGS.largest_denoise / np.sqrt(power))
    return gain[:, None] * excess


def _estimate_noise_power(path: Array, measured: Array) -> float:
    """Mean square length of the noise, from the median fourth difference, in which real motion hardly shows."""
    powers = (np.diff(np.where(measured, path.T, np.nan), 4) ** 2).sum(0)
    power = known_median(powers) / (_FOURTH_DIFFERENCE_GAIN * _MEDIAN_POWER) if len(powers) else 0.0
    return float(np.fmax(power, SETTINGS.least_noise**2))
