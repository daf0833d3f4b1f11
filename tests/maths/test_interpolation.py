import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from takewright.maths.interpolation import fill_linear, interpolate, interpolate_rotations, upsample


def test_vectors_and_rotations_agree_with_numpy_and_scipy_and_hold_their_ends(rng):
    times, wanted = np.sort(rng.uniform(0, 1, 9)), rng.uniform(-0.2, 1.2, 50)
    values, rotations = rng.normal(size=(9, 2)), Rotation.from_rotvec(rng.normal(size=(9, 3)))
    assert np.allclose(interpolate(wanted, times, values)[:, 1], np.interp(wanted, times, values[:, 1]))
    expected = Slerp(times, rotations)(wanted.clip(times[0], times[-1])).as_matrix()
    assert np.allclose(interpolate_rotations(wanted, times, rotations.as_matrix()), expected)
    assert np.allclose(interpolate(wanted, times[:1], values[:1]), values[0])


def test_gaps_are_filled_along_any_axis(rng):
    values, seen = rng.normal(size=(2, 30, 4, 3)), rng.random((2, 30, 4)) < 0.4
    filled, known = fill_linear(np.where(seen[..., None], values, np.nan), seen, -2), np.flatnonzero(seen[1, :, 2])
    assert np.allclose(filled[1, :, 2], interpolate(np.arange(30), known, values[1, known, 2]))


def test_upsampling_passes_through_the_samples_and_follows_a_parabola_inside():
    parabola = (np.arange(21) / 4)[:, None] ** 2
    dense = upsample(parabola[::4], 4)
    assert np.allclose(dense[::4], parabola[::4]) and np.allclose(dense[4:17], parabola[4:17])
