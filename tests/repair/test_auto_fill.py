from dataclasses import replace

import numpy as np
import pytest
from sample_tracks import hidden, noisy, tumbling
from walkers import standing

from takewright.arrays import length
from takewright.repair.gaps import describe_gaps, fill_gaps


def test_each_gap_gets_the_method_that_suits_it():
    whole = tumbling(seconds=6)
    tracks = hidden(noisy(whole, 0.0002), ("A", (100, 300)), ("B", (0, 30)), ("E", (400, 406)), ("E", (500, 650)))
    result = fill_gaps(tracks)
    assert [(gap.marker, gap.method) for gap in result.gaps] == [
        ("B", "rigid"),
        ("A", "rigid"),
        ("E", "spline"),
        ("E", ""),
    ]
    assert length(result.points - whole.points)[result.filled].max() < 0.003
    assert np.array_equal(result.present, ~tracks.selected((500, 650), "E"))
    assert describe_gaps(result.gaps) == "Filled 3 of 4 gaps. Left 1 (E): no method is sure to within 20 mm."


def test_gaps_are_filled_in_a_batch_as_they_are_alone():
    starts = range(100, 7000, 1700)  # so far apart that no fill is a donor to another
    tracks = hidden(noisy(tumbling(seconds=60)), *(("A", (start, start + 33 + start // 250)) for start in starts))
    together = fill_gaps(tracks)
    assert len(together.gaps) == 5 and not together.unfilled
    for gap in together.gaps:
        alone = fill_gaps(tracks, frames=(gap.start, gap.stop))
        assert alone.gaps[0].error == pytest.approx(gap.error, rel=0.01)
        assert length(alone.points - together.points)[alone.filled].max() < 1e-4


def test_a_fill_is_a_donor_for_a_longer_gap_that_meets_it():
    whole = tumbling(seconds=8)
    tracks = hidden(noisy(whole, 0.0002), ("A", (400, 520)), ("B", (450, 454)))
    result = fill_gaps(tracks)
    assert [gap.method for gap in result.gaps if gap.marker == "A"] == ["rigid"]
    assert length(result.points - whole.points)[result.filled].max() < 0.005


def test_a_marker_that_moves_with_a_joint_is_followed_better_than_by_a_rigid_fill():
    whole = tumbling(seconds=8)
    bend = np.sin(np.arange(960) / 17)[:, None] * (whole.points[:, 1] - whole.points[:, 2])
    whole.points[:, 4] = whole.points[:, 3] + 0.5 * bend + 2 * (whole.points[:, 3] - whole.points[:, 1])
    whole.points[:, 0] += 0.1 * bend
    tracks = hidden(whole, ("A", (400, 500)))
    auto, rigid = (length(fill_gaps(tracks, method).points - whole.points).max() for method in ("auto", "rigid"))
    assert auto < 0.002 < 0.01 < rigid


def test_a_spline_is_not_trusted_where_the_body_moved_only_inside_the_gap():
    still = replace(tumbling(seconds=4), points=tumbling().points[:1].repeat(480, 0))
    still.points[200:260] += 0.2 * np.hanning(60)[:, None, None]
    result = fill_gaps(hidden(noisy(still, 0.0001), ("A", (195, 265))))
    assert length(result.points - still.points).max() < 0.002


def test_the_skeleton_guides_only_what_the_markers_bear_out_and_has_no_weight_of_its_own():
    whole = tumbling(seconds=4)
    tracks = hidden(whole, (None, (100, 220)), ("A", (300, 304)))
    result = fill_gaps(tracks, motion=replace(standing(480), markers=whole.points))
    assert len(result.unfilled) == 5 and result.filled[300:304, 0].all()
    forced = fill_gaps(tracks, "skeleton", motion=replace(standing(480), markers=whole.points))
    assert forced.present.all() and np.array_equal(forced.weights, tracks.present)
    assert np.array_equal(result.weights, tracks.present) and 0 < fill_gaps(tracks, "spline").weights[302, 0] < 1


@pytest.mark.parametrize("method", ["auto", "rigid"])
def test_donors_and_the_longest_gap_can_be_chosen(method):
    tracks = hidden(tumbling(seconds=4), ("A", (100, 220)))
    assert fill_gaps(tracks, method, donors=["B", "C", "D"]).present.all()
    assert not fill_gaps(tracks, method, donors=["B", "C", "E"]).filled.any()
    (left,) = fill_gaps(tracks, method, frames=(0, 150), longest=0.5).unfilled
    assert (left.marker, left.start, left.stop, left.reason) == ("A", 100, 150, "it is longer than 0.5 s")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_any_pattern_of_gaps_is_accounted_for_and_no_fill_is_wild(seed):
    random = np.random.default_rng(seed)
    whole = tumbling(random.choice([30, 120, 240]), random.choice([0.04, 0.3, 3]))
    run = random.choice([1, 5, 30])
    mask = (random.random((len(whole.points), 5)) < random.choice([0.1, 0.5, 0.9])).repeat(run, 0)[: len(whole.points)]
    result = fill_gaps(noisy(whole, 0.0002).without(mask))
    assert sum(gap.stop - gap.start for gap in result.gaps) == mask.sum()
    assert sum(gap.stop - gap.start for gap in result.unfilled) == (~result.present).sum()
    assert length(result.points - whole.points)[result.filled].max(initial=0) < 0.05
