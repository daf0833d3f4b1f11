import numpy as np
import pytest

from takewright.maths.statistics import known_median, known_quantile


@pytest.mark.parametrize("share", [0, 0.15, 0.5, 0.9, 1])
def test_a_quantile_is_numpys(rng, share):
    values = rng.normal(size=(5, 7, 30)).astype(np.float32)
    values[rng.random(values.shape) < 0.4] = np.nan
    found = known_quantile(values, share)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found, np.nanquantile(values, share, axis=-1), atol=1e-6)


def test_too_few_known_values_give_nan():
    values = np.array([[np.nan, np.nan, np.nan], [1, np.nan, np.nan], [1, np.nan, 3]])
    np.testing.assert_array_equal(known_median(values, least=2), [np.nan, np.nan, 2])
