import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import RIGIDITY

SHAPE = np.array([[0, 0, 0], [0.1, 0, 0], [0.2, 0, 0], [0.1, 0.15, 0], [0, 0.1, 0.12], [0.15, 0.05, 0.2]])


def two_bones(scale=1.0, frames=300):
    """Six markers on each of two bodies that tumble about their own centres."""
    rng = np.random.default_rng(0)
    turns = [Rotation.random(frames, rng).as_matrix() for _ in range(2)]
    bodies = [scale * SHAPE @ turn.swapaxes(1, 2) + [0.3 * index, 0, 1] for index, turn in enumerate(turns)]
    return np.concatenate(bodies, axis=1) + rng.normal(0, 0.0005, (frames, 12, 3))


def test_distances_and_spreads_survive_gaps_and_wrong_labels():
    points = two_bones()
    points[:60, [0, 7]] = points[:60, [7, 0]]
    points[200:, 1] = np.nan
    rigidity = Rigidity.learn(points, samples=300)
    assert rigidity.distance[0, 1] == pytest.approx(0.1, abs=0.001)
    assert rigidity.spread[0, 1] < 0.002 < 0.02 < rigidity.wide_spread[0, 1]
    assert rigidity.spread[2, 3] == pytest.approx(0.0005 * np.sqrt(2), rel=0.2)
    assert rigidity.counts[0, 1] == 200
    assert set(rigidity.neighbours()[2]) == {0, 1, 3, 4, 5}


def test_a_marker_that_is_seldom_seen_is_a_poor_neighbour():
    points = two_bones()
    assert Rigidity.learn(points).neighbours()[0, 0] == 1
    points[60:, 1] = np.nan
    assert 1 not in Rigidity.learn(points).neighbours(4)[0]


def test_other_groups_and_unseen_markers_are_never_neighbours():
    points = two_bones()
    points[:, 5] = np.nan
    rigidity = Rigidity.learn(points, ["a"] * 3 + ["b"] * 9)
    assert np.isnan(rigidity.distance[[0, 3, 4], [3, 5, 4]]).all()
    assert set(rigidity.neighbours(2)[0]) == {1, 2}


def test_a_triad_is_on_the_same_bone_and_not_in_a_line():
    markers, triads = Rigidity.learn(two_bones()).triads()
    assert markers.tolist() == list(range(12))
    assert (triads // 6 == markers[:, None] // 6).all()
    assert not any(set(triad % 6) == {0, 1, 2} for triad in triads)
    assert not Rigidity.learn(two_bones()[:, :3]).triads()[0].size


@pytest.mark.parametrize(("frames", "markers"), [(0, 6), (2, 6), (50, 0), (50, 1)])
def test_too_few_frames_or_markers_give_a_model_that_knows_nothing(frames, markers):
    rigidity = Rigidity.learn(two_bones()[:frames, :markers], lag=3)
    assert not rigidity.triads()[0].size and np.isnan(rigidity.difference(rigidity))


def test_a_lag_keeps_a_marker_that_moved_once_rigid():
    points = two_bones()
    points[150:, 0] += 0.5 * (points[150:, 0] - points[150:, 1])
    assert Rigidity.learn(points, lag=3).spread[0, 1] < 0.002 < 0.02 < Rigidity.learn(points).spread[0, 1]


def test_strain_tells_a_marker_from_other_points():
    points = two_bones()
    rigidity = Rigidity.learn(points)
    strains = np.median(rigidity.strain(4, points, points), axis=0)
    assert strains[4] < 0.001 < 0.012 < np.delete(strains, 4).min()
    points[:, :4] = np.nan
    assert np.isnan(rigidity.strain(4, points[:, [4]], points)).all()
    assert rigidity.total_strain([4], points) == 0


def test_the_difference_tells_two_people_apart():
    one, again, taller = (Rigidity.learn(two_bones(*arguments)) for arguments in ((1, 300), (1, 90), (1.1, 300)))
    assert one.difference(again, loosest=0.01) < 0.001 < RIGIDITY.same_person < one.difference(taller, loosest=0.01)
    assert np.isnan(one.difference(taller, loosest=1e-6))
