import numpy as np
import pytest
from handmade_files import DEC, INTEL, MIPS, c3d_bytes, some_points
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording

POINTS = some_points()


@pytest.fixture
def read(tmp_path):
    def read_bytes(data):
        (tmp_path / "take.c3d").write_bytes(data)
        return read_recording(tmp_path / "take.c3d")

    return read_bytes


@pytest.mark.parametrize("processor", [INTEL, DEC, MIPS])
@pytest.mark.parametrize("scale", [-0.1, 0.25])
def test_every_processor_and_number_type(read, processor, scale):
    points = POINTS * [1, -1, 1]
    recording = read(c3d_bytes(points, processor=processor, scale=scale, analog=5, first=40_000))
    assert_array_equal(recording.points, points)
    assert (recording.rate, recording.units, recording.first_frame) == (120, "mm", 40_000)
    assert (recording.names, recording.findings) == (("M0", "M1", "M2"), ())


@pytest.mark.parametrize("scale", [-1.0, 0.25])
def test_negative_residuals_and_zeros_are_gaps(read, scale):
    points, residuals = POINTS.copy(), np.zeros((6, 3))
    points[1, 0], points[3, 2, :2], residuals[2, 1] = 0, 0, -1
    recording = read(c3d_bytes(points, scale=scale, residuals=residuals))
    points[1, 0] = points[2, 1] = np.nan
    assert_array_equal(recording.points, points)


@pytest.mark.parametrize("value", [np.nan, np.inf, -3.697314e28])
def test_an_impossible_coordinate_makes_the_whole_sample_a_gap(read, value):
    points = POINTS.copy()
    points[2, 1, 1] = value
    assert np.argwhere(np.isnan(read(c3d_bytes(points)).points)).tolist() == [[2, 1, 0], [2, 1, 1], [2, 1, 2]]


@pytest.mark.parametrize(("stated", "units"), [(None, None), (["  "], None), (["Meters"], "m"), (["CM", "CM"], "cm")])
def test_units(read, stated, units):
    assert read(c3d_bytes(POINTS, extra={"POINT:UNITS": stated})).units == units


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["T8", "T8", "Zoë:LFHD"], ("T8", "T8", "Zoë:LFHD")),
        (["A", "B", "C", "spare"], ("A", "B", "C")),
        (["", "B"], ("*0", "B", "*2")),
        (None, ("*0", "*1", "*2")),
    ],
)
def test_labels(read, labels, names):
    assert read(c3d_bytes(POINTS, extra={"POINT:LABELS": labels})).names == names


def test_a_declared_prefix_becomes_a_subject(read):
    subjects = {"SUBJECTS:USES_PREFIXES": [1], "SUBJECTS:NAMES": ["Ann"], "SUBJECTS:LABEL_PREFIXES": ["Ann_"]}
    recording = read(c3d_bytes(POINTS, extra=subjects | {"POINT:LABELS": ["Ann_C7", "Ann_T10", "Ball"]}))
    assert recording.names == ("Ann:C7", "Ann:T10", "Ball")


def test_labels_go_on_past_255(read):
    recording = read(c3d_bytes(some_points(2, 257), extra={"POINT:LABELS2": ["Y", "Z"]}))
    assert recording.names[254:] == ("M254", "Y", "Z")


@pytest.mark.parametrize(
    "extra",
    [
        {"POINT:ANGLES": ["M1"]},
        {"POINT:TYPE_GROUPS": ["ENERGIES", "ENERGY"], "POINT:ENERGIES": ["M1"]},
        {"POINT:DESCRIPTIONS": ["V.Sacral", "V_R.Hip_JC", ""]},
        {"POINT:LABELS": ["M0", "CentreOfMass", "M2"]},
    ],
)
def test_computed_points_are_left_out(read, extra):
    recording = read(c3d_bytes(POINTS, extra=extra))
    assert recording.names == ("M0", "M2")
    assert_array_equal(recording.points, POINTS[:, [0, 2]])


@pytest.mark.parametrize("last", [0xFFFF, 70_001 & 0xFFFF], ids=["stuck", "wrapped"])
@pytest.mark.parametrize(
    "extra",
    [
        {"TRIAL:ACTUAL_START_FIELD": [1, 0], "TRIAL:ACTUAL_END_FIELD": [70_001 & 0xFFFF, 1]},
        {"POINT:LONG_FRAMES": [70_001.0]},
        {"POINT:FRAMES": [70_001.0]},
        {},
    ],
)
def test_over_65535_frames(read, last, extra):
    points = some_points(70_001, 1)
    assert_array_equal(read(c3d_bytes(points, header={"last": last}, extra=extra)).points, points)


def test_an_absurd_first_frame_is_ignored(read):
    absurd = {"TRIAL:ACTUAL_START_FIELD": [1e30], "TRIAL:ACTUAL_END_FIELD": [1e30]}
    recording = read(c3d_bytes(POINTS, header={"last": 0xFFFF}, extra=absurd))
    assert (len(recording.points), recording.first_frame) == (6, 1)


def test_a_stale_trial_group_is_ignored(read):
    stale = {"TRIAL:ACTUAL_START_FIELD": [9, 0], "TRIAL:ACTUAL_END_FIELD": [500, 1]}
    recording = read(c3d_bytes(POINTS, extra=stale))
    assert (len(recording.points), recording.first_frame, recording.findings) == (6, 1, ())


@pytest.mark.parametrize(
    "fault",
    [
        {"extra": {"POINT:USED": [4]}},
        {"header": {"columns": 4}},
        {"header": {"rate": 0.0, "scale": 0.0}},
        {"extra": {"POINT:RATE": None, "POINT:SCALE": None}},
        {"header": {"data_block": 0}, "extra": {"POINT:DATA_START": [3]}},
        {"extra": {"EVENT:RUBBISH": b"\x63\x09"}},
    ],
)
def test_a_fact_that_is_wrong_in_one_place_is_taken_from_the_other(read, fault):
    points = some_points(50)
    recording = read(c3d_bytes(points, **fault))
    assert_array_equal(recording.points, points)
    assert recording.rate == 120


@pytest.mark.parametrize("pad", [True, False])
def test_a_header_that_overstates(read, pad):
    recording = read(c3d_bytes(POINTS, header={"last": 1000}, pad=pad))
    assert_array_equal(recording.points, POINTS)
    assert "994 of its 1,000 frames are missing" in recording.findings[0].text


def test_frames_that_the_header_does_not_count_are_a_finding(read):
    whole = c3d_bytes(some_points(50))
    assert read(whole + bytes(2048)).findings == read(whole + b"rubbish").findings == ()
    recording = read(c3d_bytes(some_points(50), header={"last": 10}))
    assert [(one.kind, one.grade) for one in recording.findings] == [("surplus", "check")]


@pytest.mark.parametrize(("analog_rate", "rate", "grade"), [(0.0, 60, "check"), (120.0, 120, "good")])
def test_two_rates_are_a_finding_and_the_analog_rate_settles_them(read, analog_rate, rate, grade):
    recording = read(c3d_bytes(POINTS, analog=2, extra={"POINT:RATE": [60.0], "ANALOG:RATE": [analog_rate]}))
    assert (recording.rate, [one.grade for one in recording.findings]) == (rate, [grade])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (c3d_bytes(POINTS)[: 1024 + 47], "cut short: 6 of its 6 frames are missing"),
        (c3d_bytes(POINTS)[:1024], "cut short: 6 of its 6 frames are missing"),
        (c3d_bytes(POINTS)[:600], "cut short.*every frame is missing"),
        (c3d_bytes(POINTS)[:100], "cut short.*every frame is missing"),
        (b"just some text" * 100, "not a C3D file"),
        (c3d_bytes(POINTS, processor=3), "3 is no processor type"),
        (c3d_bytes(POINTS, extra={"POINT:LABELS": b"\x63\x09"}), "parameter section is damaged"),
        (c3d_bytes(POINTS, header={"scale": 1.0}), "integers or floats"),
        (c3d_bytes(POINTS, header={"rate": 0.0}, extra={"POINT:RATE": None}), "frame rate is 0"),
        (c3d_bytes(POINTS, header={"data_block": 1}), "where the frames start"),
        (c3d_bytes(POINTS, header={"columns": 90}, extra={"POINT:USED": [80]}), "90 points and the parameters 80"),
        (c3d_bytes(POINTS[:, :0], analog=4, extra={"POINT:LABELS": None}), "no points, only analog"),
        (c3d_bytes(POINTS, residuals=-1), "no marker is seen"),
        (c3d_bytes(POINTS[:0]), "no frames"),
        (c3d_bytes(some_points(1, 10_001)), "10,001 points in a frame are over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(read, data, cause):
    with pytest.raises(TakewrightError, match=f"take.c3d: .*{cause}"):
        read(data)
