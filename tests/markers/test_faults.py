import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from takewright.body.layout import Marker
from takewright.markers.faults import find_faults
from takewright.markers.jumps import find_jumps
from takewright.solving.slips import find_slips

RATE = 100
NAMES = tuple(f"{bone}{number}" for bone in "AB" for number in range(6))
SHAPE = np.array([[0, 0, 0], [0.12, 0, 0], [0.2, 0.1, 0], [0.05, 0.15, 0], [0, 0.1, 0.12], [0.15, 0.05, 0.2]])


@pytest.fixture
def points():
    """Six seconds of two bones that sway and travel, a metre above the floor."""
    time = np.arange(6 * RATE)[:, None] / RATE
    turns = [Rotation.from_rotvec(0.6 * np.sin(time * speeds)).as_matrix() for speeds in ([3, 2, 1], [1, 4, 2])]
    bones = [SHAPE @ turn.swapaxes(1, 2) + [0.5 * index, 0, 1] for index, turn in enumerate(turns)]
    travel = time[:, None] * [0, 0.5, 0]
    return np.concatenate(bones, axis=1) + travel + np.random.default_rng(0).normal(0, 0.0004, (len(time), 12, 3))


def listed(points, residuals=None):
    return [(one.kind, one.markers, one.start, one.stop) for one in find_faults(points, RATE, NAMES, residuals)]


def outwards(points, marker, metres):
    away = points[:, marker] - points[:, :6].mean(1)
    return metres * away / np.linalg.norm(away, axis=1, keepdims=True)


def test_each_kind_of_fault_is_found_with_its_frames(points):
    assert not listed(points)
    points[50:52, 1] += outwards(points, 1, 0.04)[50:52]
    points[100:160, [2, 8]] = points[100:160, [8, 2]]
    points[250:290, 4] += outwards(points, 4, 0.06)[250:290]
    assert listed(points) == [("pop", ("A1",), 50, 52), ("swap", ("A2", "B2"), 100, 160), ("slip", ("A4",), 250, 290)]
    pop, _, slip = find_faults(points, RATE, NAMES)
    assert (pop.size, slip.size) == pytest.approx((0.04, 0.06), abs=0.003)
    assert (pop.grade, slip.grade) == ("good", "check")


def test_a_jolt_of_a_whole_bone_is_no_pop_and_its_lasting_shift_is_a_step(points):
    points[100:102, :6] += 0.04
    assert not listed(points)
    points[300:, :6] += 0.04
    assert listed(points) == [("step", (name,), 290, 310) for name in NAMES[:6]]


def test_a_slip_that_keeps_the_distances_is_known_by_its_jump_back(points):
    points[:, 5] = 2.5 * points[:, 5] - 1.5 * points[:, :5].mean(1)  # far from the rest, as on a finger
    sideways = np.cross(outwards(points, 5, 1), points[:, 0] - points[:, 1])
    points[250:270, 5] += 0.06 * (sideways / np.linalg.norm(sideways, axis=1, keepdims=True))[250:270]
    assert listed(points) == [("slip", ("A5",), 250, 270)]


def test_a_swap_from_the_first_frame_is_put_on_the_right_side(points):
    points[:200, [0, 9]] = points[:200, [9, 0]]
    assert listed(points) == [("swap", ("A0", "B3"), 0, 200)]


def test_residuals_show_a_swap_between_gaps_and_it_is_followed_over_another(points):
    points[100:200, [2, 8]] = points[100:200, [8, 2]]
    points[np.r_[90:100, 140:150, 200:210][:, None], [2, 8]] = np.nan
    residuals = np.full(points.shape[:2], np.nan)
    assert not listed(points, residuals)
    residuals[100:140, 2] = 0.3
    assert listed(points, residuals) == [("swap", ("A2", "B2"), 100, 200)]


def test_a_marker_that_drops_alone_has_fallen_but_a_bone_that_lands_has_not(points):
    landed = points.copy()
    drop = np.minimum(4.9 * (np.arange(200) / RATE) ** 2, 0.8)[:, None] * [0, 0, 1]
    points[400:, 3] = points[400, 3] - drop
    [(kind, markers, start, stop)] = listed(points)
    assert (kind, markers, stop) == ("fall", ("A3",), 600) and abs(start - 400) <= 3
    landed[400:, :6] = landed[400, :6] - drop[:, None]
    assert "fall" not in [kind for kind, *_ in listed(landed)]


def test_a_lasting_slip_is_found_unless_the_marker_was_there_before(points):
    markers = [Marker(name, (0, 0, 1)) for name in NAMES]
    shift = outwards(points, 4, 0.03)
    points[400:, 4] += shift[400:]
    assert [(slip.marker, slip.frame) for slip in find_slips(points, markers, RATE)] == [(4, 400)]
    points[100:180, 4] += shift[100:180]
    assert not find_slips(points, markers, RATE)


def test_noise_is_no_fault_and_hides_no_larger_one(points):
    points += np.random.default_rng(1).normal(0, 0.008, points.shape)
    points[100:160, [2, 8]] = points[100:160, [8, 2]]
    assert listed(points) == [("swap", ("A2", "B2"), 100, 160)]


def test_a_jump_in_the_last_frame_or_between_batches_is_found():
    points = np.zeros((5000, 1, 3), np.float32)
    for frame in (2049, 4096, 4999):
        points[frame:] += 0.05
    assert find_jumps(points, RATE).frames.tolist() == [2049, 4096, 4999]


@pytest.mark.parametrize("frames", [0, 1, 2, 50])
def test_short_and_empty_takes_have_no_faults(points, frames):
    assert not listed(points[:frames]) and not listed(points[:frames] * np.nan, np.ones((frames, 12)))
