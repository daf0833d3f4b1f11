import numpy as np
import pytest

from takewright.baking.tracks import reduce_keys
from takewright.maths.interpolation import interpolate


@pytest.mark.parametrize("tolerance", [0.003, 0.05])
def test_no_dropped_key_is_further_off_than_the_tolerance(rng, tolerance):
    times = np.arange(3000) / 120
    values = np.sin(np.outer(times, (1, 2, 3))) + rng.normal(0, 2e-4, (3000, 3))
    kept = reduce_keys(times, values, tolerance)
    assert np.linalg.norm(interpolate(times, times[kept], values[kept]) - values, axis=1).max() <= tolerance
    assert len(kept) < len(times) / 3


def test_a_corner_keeps_three_keys_and_a_single_key_stays():
    times = np.arange(100.0)
    assert reduce_keys(times, np.abs(times - 37)[:, None], 0.01).tolist() == [0, 37, 99]
    assert reduce_keys(times[:1], np.zeros((1, 3)), 0.01).tolist() == [0]
