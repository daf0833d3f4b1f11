"""Takes the noise out of markers and leaves fast motion alone, as Lee's adaptive filter does for images."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, runs
from takewright.maths.series import frames_in
from takewright.repair.filters import low_pass
from takewright.repair.settings import SETTINGS
from takewright.tracks import Labelled, MarkerTracks, as_tracks

_FOURTH_DIFFERENCE_GAIN = 70  # in the power of white noise: the sum of the squares of 1, 4, 6, 4, 1
_MEDIAN_POWER = 0.79  # of a normal vector in three dimensions, over its mean power


def denoise_markers(tracks: Labelled) -> MarkerTracks:
    """The tracks low-passed wherever that takes out no more than each marker's own noise, and less elsewhere.

    So an impact or a fast swing keeps its shape, and no sample moves by over 4 mm. Filled samples do not move.
    """
    tracks = as_tracks(tracks)
    points = tracks.points.copy()
    measured = tracks.present & ~tracks.filled
    window = 2 * frames_in(0.5 / SETTINGS.denoise_cutoff, tracks.rate) + 1  # one period of the cutoff
    for marker in range(len(tracks.names)):
        path = points[:, marker].astype(float)
        noise_power = _estimate_noise_power(np.where(measured[:, marker, None], path, np.nan))
        for start, stop in runs(tracks.present[:, marker]):
            if stop - start > window:
                noise = _find_noise(path[start:stop], noise_power, window, tracks.rate)
                points[start:stop, marker] -= np.where(measured[start:stop, marker, None], noise, 0)
    return replace(tracks, points=points)


def _find_noise(path: Array, noise_power: float, window: int, rate: float) -> Array:
    """What to take out of an unbroken path (frames, 3): all that is above the cutoff, except where that is strong."""
    from scipy.ndimage import uniform_filter1d

    excess = path - low_pass(path, min(SETTINGS.denoise_cutoff, rate / 4), rate)
    power = (excess**2).sum(1) + 1e-14
    local_power = np.maximum(uniform_filter1d(power, window), 1e-14)
    gain = np.minimum(SETTINGS.noise_margin * noise_power / local_power, 1) ** 2
    gain = np.minimum(gain, SETTINGS.largest_denoise / np.sqrt(power))
    return gain[:, None] * excess


def _estimate_noise_power(path: Array) -> float:
    """Mean square length of the noise, from the median fourth difference, in which real motion hardly shows."""
    powers = (np.diff(path, 4, axis=0) ** 2).sum(1)
    powers = powers[np.isfinite(powers)]
    measured = float(np.median(powers)) / (_FOURTH_DIFFERENCE_GAIN * _MEDIAN_POWER) if len(powers) else 0.0
    return max(measured, SETTINGS.least_noise**2)
