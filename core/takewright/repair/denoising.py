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
    from scipy.ndimage import uniform_filter1d

    tracks = as_tracks(tracks)
    points, cutoff = tracks.points.copy(), min(SETTINGS.denoise_cutoff, tracks.rate / 4)
    window = 2 * frames_in(SETTINGS.denoise_reach, tracks.rate) + 1
    for marker, measured in enumerate((tracks.present & ~tracks.filled).T):
        path = points[:, marker].astype(float)
        noise = max(_noise_power(np.where(measured[:, None], path, np.nan)), SETTINGS.least_noise**2)
        for start, stop in runs(tracks.present[:, marker]):
            if stop - start > window:
                excess = path[start:stop] - low_pass(path[start:stop], cutoff, tracks.rate)
                power = (excess**2).sum(1) + 1e-14
                gain = SETTINGS.noise_margin * noise / np.maximum(uniform_filter1d(power, window), 1e-14)
                gain = np.minimum(np.minimum(gain, 1) ** 2, SETTINGS.largest_denoise / np.sqrt(power))
                points[start:stop, marker] -= (gain * measured[start:stop])[:, None] * excess
    return replace(tracks, points=points)


def _noise_power(path: Array) -> float:
    """Mean square length of the noise, from the median fourth difference, in which real motion hardly shows."""
    powers = (np.diff(path, 4, axis=0) ** 2).sum(1)
    powers = powers[np.isfinite(powers)]
    return float(np.median(powers)) / (_FOURTH_DIFFERENCE_GAIN * _MEDIAN_POWER) if len(powers) else 0.0
