"""What the automatic clean-up does to real takes that need none, and to the same takes with noise and spikes added.

TAKEWRIGHT_DATA=FOLDER PYTHONPATH=benchmarks python -m cleanup.auto_clean
"""

import time
from dataclasses import replace

import numpy as np
from real_data import data_folder
from tables import print_head, print_row

import takewright
from cleanup.gap_filling import real_takes
from takewright.arrays import Array, length, unit
from takewright.auto_clean import clean_markers, clean_take
from takewright.maths.series import frames_in, velocity

NOISE, SPIKE, SPIKE_SHARE = 0.001, 0.05, 0.001  # metres on each axis, metres, share of the samples


def peak_speeds(points: Array, rate: float) -> Array:
    """Of each marker, in m/s, over a sixtieth of a second."""
    return np.nanmax(length(velocity(points, rate, frames_in(1 / 120, rate))), axis=0)


def main() -> None:
    rng = np.random.default_rng(0)
    print_head(
        *("Take", "Spikes", "Markers move: mean, most", "Top speed", "Of it kept", "Jitter left"),
        *("Spoiled: spikes found", "Error before, after", "CPU ms a frame"),
    )
    for name, whole in real_takes(data_folder()):
        start = time.process_time()
        clean = clean_take(whole)
        spent = 1000 * (time.process_time() - start) / len(whole.points)
        moved = 1000 * length(clean.tracks.points - whole.points)[whole.present & ~clean.spikes]
        motions = (clean.motions[0], takewright.solve(whole))
        jitter = np.divide(*(np.median(length(np.diff(motion.joints, 3, axis=0))) for motion in motions))
        before, after = (
            peak_speeds(one.without(~whole.present | clean.spikes).points, whole.rate) for one in (whole, clean.tracks)
        )
        fastest = np.nanargmax(before)

        spikes = (rng.random(whole.present.shape) < SPIKE_SHARE) & whole.present
        noise = rng.normal(0, NOISE, whole.points.shape)
        spoiled = replace(whole, points=whole.points + noise + SPIKE * unit(noise) * spikes[..., None])
        mended = clean_markers(spoiled)
        errors = (1000 * np.sqrt(np.nanmean(length(t.points - whole.points) ** 2)) for t in (spoiled, mended.tracks))
        print_row(
            *(name, clean.spikes.sum(), f"{moved.mean():.2f}, {moved.max():.1f} mm"),
            *(f"{before[fastest]:.1f} m/s", f"{after[fastest] / before[fastest]:.1%}"),
            *(f"{jitter:.0%}", f"{mended.spikes[spikes].mean():.0%}"),
            *("{:.1f}, {:.1f} mm".format(*errors), f"{spent:.2f}"),
        )


if __name__ == "__main__":
    main()
