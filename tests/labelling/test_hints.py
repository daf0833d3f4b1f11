import numpy as np
import pytest
from numpy.testing import assert_array_equal

import takewright
from takewright import MarkerCloud, Pin, TakewrightError
from takewright.demo.performance import perform
from takewright.demo.take import wear
from takewright.takes import Mend

CMU = takewright.load_layout("cmu-41")
AT = CMU.names.index


@pytest.fixture
def markers(rng):
    return wear(CMU, perform(6, 50), rng)


def swap(markers, one, other, frames=slice(None)):
    markers[frames, [AT(one), AT(other)]] = markers[frames, [AT(other), AT(one)]]


@pytest.mark.parametrize(
    "names", [CMU.names, [f"Zoë:{name.lower()}" for name in CMU.names], [f"dot {n} x" for n in range(41)]]
)
def test_a_labelled_take_keeps_its_names(markers, names):
    take = takewright.label(MarkerCloud(markers, 50, tuple(names)))
    assert take.mends == ()
    assert_array_equal(take.points[:, [take.names.index(name) for name in names]], markers)


def test_swaps_are_mended_and_reported(markers):
    true = markers.copy()
    swap(markers, "LTOE", "LHEE")
    swap(markers, "RWRA", "RWRB", slice(100, 180))
    take = takewright.label(MarkerCloud(markers, 50, CMU.names))
    assert_array_equal(take.points, true)
    whole, part = ("LTOE", "LHEE"), ("RWRA", "RWRB")
    assert set(take.mends) == {
        Mend(*whole, 0, 300),
        Mend(*whole[::-1], 0, 300),
        Mend(*part, 100, 180),
        Mend(*part[::-1], 100, 180),
    }


def test_a_half_labelled_take_is_completed(markers):
    points = np.concatenate([markers, np.full((300, 1, 3), np.nan)], axis=1)
    points[150:, [AT("LELB"), 41]] = points[150:, [41, AT("LELB")]]
    take = takewright.label(MarkerCloud(points, 50, (*CMU.names, "Unlabeled_7")))
    assert_array_equal(take.points, markers)
    assert take.mends == ()


def test_two_markers_of_one_name_are_both_kept(markers):
    take = takewright.label(MarkerCloud(markers, 50, tuple(name.replace("LMT5", "LTOE") for name in CMU.names)))
    assert_array_equal(
        take.points[:, [take.names.index("LTOE"), take.names.index("LTOE_2")]], markers[:, [AT("LTOE"), AT("LMT5")]]
    )


def test_a_pin_is_obeyed_and_informs_the_rest(markers):
    take = takewright.label(MarkerCloud(markers.copy(), 50), CMU, pins=[Pin("LWRA", AT("LWRB"), 40)])
    swap(markers, "LWRA", "LWRB")
    assert_array_equal(take.points, markers)
    assert take.confidence[40, AT("LWRA")] == 1


def test_pins_hold_however_unlikely(markers):
    pins = [Pin("LFHD", AT("RHEE"), 10, 20), Pin("RHEE", AT("RHEE"), 20, 300), Pin(None, AT("C7"), 50, 60)]
    take = takewright.label(MarkerCloud(markers, 50), CMU, pins=pins)
    assert (take.columns[10:20, AT("LFHD")] == AT("RHEE")).all()
    assert (take.columns[20:, AT("RHEE")] == AT("RHEE")).all()
    assert take.unlabelled[50:60, AT("C7")].all()


@pytest.mark.parametrize(
    ("pins", "cause"),
    [
        ([Pin("LFHD", 99, 0)], "outside"),
        ([Pin("nose", 0, 0)], "cannot pin"),
        ([Pin("Actor9:LFHD", 0, 0)], "cannot pin"),
        ([Pin("LFHD", 0, 0, 9), Pin("LFHD", 1, 5)], "contradicts"),
        ([Pin("LFHD", 0, 0, 9), Pin("RFHD", 0, 5)], "contradicts"),
    ],
)
def test_impossible_pins_are_refused(markers, pins, cause):
    with pytest.raises(TakewrightError, match=cause):
        takewright.label(MarkerCloud(markers[:60], 50), CMU, pins=pins)


def test_the_swap_in_a_real_file_is_found(recordings):
    take = takewright.label(takewright.read_markers(recordings / "files/raw/jstoecker_kick.c3d"))
    assert {(mend.was, mend.now, mend.stop - mend.start) for mend in take.mends} == {
        ("LTOE", "LHEE", 422),
        ("LHEE", "LTOE", 422),
    }
