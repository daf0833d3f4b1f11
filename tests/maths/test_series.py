import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from takewright.arrays import length, rotate, runs, unit
from takewright.feet.lifting import lifting_angle
from takewright.maths.easing import blurred, eased, envelope
from takewright.maths.quaternions import continuous_quaternions, from_quaternions, slerp, to_quaternions, to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import bridged, lasting, run_totals
from takewright.maths.two_bone_ik import TwoBones


@pytest.fixture
def random():
    return np.random.default_rng(1)


def test_quaternions_round_trip_even_at_half_turns(random):
    turns = from_rotvec(np.r_[random.normal(size=(500, 3)), np.pi * np.eye(3), np.zeros((1, 3))])
    assert np.allclose(from_quaternions(to_quaternions(turns)), turns)
    assert np.allclose(to_rotvec(turns[:500]), Rotation.from_matrix(turns[:500]).as_rotvec())


def test_quaternions_stay_continuous_through_many_turns():
    quaternions = continuous_quaternions(from_rotvec(np.outer(np.linspace(0, 20, 400), [0.6, 0, 0.8])))
    assert length(np.diff(quaternions, axis=0)).max() < 0.03


def test_slerp_goes_its_share_of_the_way(random):
    start, end = from_rotvec(random.normal(size=(2, 100, 3)))
    whole, part = (to_rotvec(start.swapaxes(1, 2) @ other) for other in (end, slerp(start, end, 0.3)))
    assert np.allclose(part, 0.3 * whole)


def test_run_helpers_agree_with_a_plain_loop(random):
    mask, values = random.random((2, 300)) < 0.6
    totals, long_runs, closed = np.zeros(300), np.zeros(300, bool), mask.copy()
    for start, stop in runs(mask):
        totals[start:stop], long_runs[start:stop] = values[start:stop].sum(), stop - start >= 3
    for start, stop in runs(~mask):
        closed[start:stop] = start > 0 and stop < 300 and stop - start < 3
    assert np.array_equal(run_totals(mask, values), totals)
    assert np.array_equal(lasting(mask, 3), long_runs)
    assert np.array_equal(bridged(mask, 3), closed)


def test_easing_keeps_what_is_known_and_leaves_it_without_a_kink():
    ramp, known = np.arange(200.0) / 100, (np.arange(200) >= 80) & (np.arange(200) < 120)
    curve = eased(ramp, known, 50)
    assert np.array_equal(curve[known], ramp[known])
    assert not curve[:30].any() and not curve[170:].any()
    assert np.abs(np.diff(curve, 2)).max() < 0.005


def test_blurring_leaves_steady_travel_alone_and_an_envelope_covers_its_values(random):
    assert np.allclose(blurred(np.arange(9.0), 20), np.arange(9.0))
    values = random.random(200) ** 8
    assert (envelope(values, 10) >= values).all()
    assert np.abs(np.diff(envelope(values, 10)))[10:-10].max() < 0.1


def test_two_bones_reach_their_target_about_the_hinge_alone(random):
    hinge = unit(random.normal(size=(200, 3)))
    upper = 0.45 * unit(np.cross(hinge, random.normal(size=(200, 3))))
    lower = rotate(from_rotvec(hinge * random.uniform(-0.2, 2.5, (200, 1))), 0.9 * upper) + 0.02 * hinge
    target = unit(random.normal(size=(200, 3))) * random.uniform(0.2, 0.85, (200, 1))
    bones = TwoBones.from_vectors(upper, lower, hinge)
    at_root, at_hinge = bones.rotations(bones.bend_to_reach(target), target)
    assert np.allclose(rotate(at_root, upper) + rotate(at_hinge, lower), target)
    assert np.allclose(rotate(at_root, hinge), rotate(at_hinge, hinge))


def test_the_lifting_angle_brings_a_low_end_exactly_to_the_height(random):
    vectors, height = unit(random.normal(size=(200, 3))), random.uniform(-0.9, 0, 200)
    axes = unit(np.cross(vectors, [0, 0, 1]))
    lifted = rotate(from_rotvec(axes * lifting_angle(vectors, axes, height)[:, None]), vectors)
    assert np.allclose(lifted[:, 2], np.maximum(vectors[:, 2], height))
