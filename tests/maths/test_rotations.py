import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from takewright.arrays import rotate, unit
from takewright.maths import rotations


def test_rotation_vectors_agree_with_scipy(rng):
    rotvec = np.r_[rng.normal(size=(200, 3)), np.zeros((1, 3))]
    assert_allclose(rotations.from_rotvec(rotvec), Rotation.from_rotvec(rotvec).as_matrix(), atol=1e-9)


def test_twist_comes_before_swing_and_both_are_recovered(rng):
    angles = rng.uniform(-2, 2, (500, 3))
    twist, swing = (Rotation.from_rotvec(angles * mask) for mask in ([1, 0, 0], [0, 1, 1]))
    turns = rotations.from_twist_swing(angles)
    assert_allclose(turns, (swing * twist).as_matrix(), atol=1e-9)
    assert_allclose(rotations.to_twist_swing(turns), angles, atol=1e-7)


def test_shortest_arc_turns_one_direction_onto_another_about_their_normal(rng):
    start, end = unit(rng.normal(size=(2, 100, 3)))
    arc = rotations.shortest_arc(start, end)
    assert_allclose(rotate(arc, start), end, atol=1e-9)
    assert_allclose(rotate(arc, np.cross(start, end)), np.cross(start, end), atol=1e-9)


def test_rigid_fit_finds_the_motion_and_ignores_points_without_weight(rng):
    rest, turns, shifts = (
        rng.normal(size=(6, 3)),
        rotations.from_rotvec(rng.normal(size=(50, 3))),
        rng.normal(size=(50, 3)),
    )
    points = rest @ turns.swapaxes(1, 2) + shifts[:, None]
    points[:, 3:] = 99  # three points are left, whose mirror image fits as well
    found, shifted = rotations.kabsch(rest, points, np.tile([1.0, 1, 1, 0, 0, 0], (50, 1)))
    assert_allclose(found, turns, atol=1e-7)
    assert_allclose(shifted, shifts, atol=1e-7)
