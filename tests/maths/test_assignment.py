import pytest
from scipy.optimize import linear_sum_assignment

from takewright.maths.assignment import best_assignment


def test_the_best_assignment_gains_what_the_hungarian_method_does(rng):
    for trial in range(200):
        gains = rng.normal(size=rng.integers(0, 30, 2)).clip(0 if trial % 2 else -9)
        assert gains[best_assignment(gains)].sum() == pytest.approx(
            gains[linear_sum_assignment(-gains)].sum(), abs=1e-4
        )
        assert len(best_assignment(gains)[0]) == min(gains.shape)
