import numpy as np
import pytest
from numpy.testing import assert_allclose

from takewright.runtime.lapack import solve_banded


def test_a_banded_system_is_solved_as_the_dense_one_is(rng):
    band, right = np.c_[rng.uniform(6, 9, 20), rng.uniform(-1, 1, (20, 2))], rng.normal(size=20)
    upper = sum(np.diag(band[: 20 - apart, apart], apart) for apart in range(3))
    assert_allclose(solve_banded(band, right), np.linalg.solve(upper + np.triu(upper, 1).T, right), atol=1e-5)


def test_an_indefinite_system_has_no_solution_and_a_wrong_size_is_refused():
    assert solve_banded(np.array([[1.0, 2], [1, 0]]), np.ones(2)) is None
    with pytest.raises(ValueError, match="2 rows"):
        solve_banded(np.ones((2, 2)), np.ones(3))
