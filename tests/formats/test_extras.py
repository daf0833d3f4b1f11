"""Analog data, events and timecode, from one C3D file to the next."""

import io
import json
from dataclasses import replace

import c3d
import ezc3d
import numpy as np
import pytest
from handmade_files import DEC, INTEL, MIPS, c3d_bytes, some_points
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright.extras import Event, Extras, Value
from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.markers.reading import read_recording
from takewright.formats.recording import Recording

POINTS = some_points(10)
ANALOG = np.arange(10 * 4 * 2).reshape(10, 4, 2) - 30
PARAMETERS = {
    "ANALOG:USED": [2],
    "ANALOG:LABELS": ["Fz", "EMG"],
    "ANALOG:SCALE": [0.5, 0.25],
    "ANALOG:OFFSET": [3, 0],
    "ANALOG:GEN_SCALE": [2.0],
    "FORCE_PLATFORM:ORIGIN": [1.5, 2.5, -40.0],
    "FORCE_PLATFORM:ZERO": [1, 3],
    "EVENT:USED": [1],
    "EVENT:LABELS": ["Foot Off", "stale"],
    "EVENT:CONTEXTS": ["Left", ""],
    "EVENT:ICON_IDS": [2, 0],
    "EVENT:TIMES": [1.0, 0.0625, 0.0, 0.0],
    "TIMECODE:TIMECODES": [10, 2, 3, 4],
    "TIMECODE:DROP_FRAMES": [1],
}
VOLTS = (ANALOG - [3, 0]) * [0.5, 0.25] * 2
FIRST = 7201  # one minute in, at 120 Hz
EVENTS = (Event("Foot Off", 7.5, "Left", icon=2), Event("RHS", 0))


@pytest.fixture
def cloud_of(tmp_path):
    def read(**how):
        settings = {"analog": ANALOG, "first": FIRST, "header": {"events": {"RHS": 60.0}}, "extra": PARAMETERS}
        (tmp_path / "in.c3d").write_bytes(c3d_bytes(POINTS, **settings | how))
        return takewright.read_markers(tmp_path / "in.c3d", units="mm", up="Z")

    return read


@pytest.fixture
def rewritten(tmp_path):
    def write_and_read(cloud):
        takewright.write_markers(tmp_path / "out.c3d", cloud)
        return read_recording(tmp_path / "out.c3d")

    return write_and_read


@pytest.mark.parametrize(("processor", "scale"), [(INTEL, -1.0), (DEC, -1.0), (MIPS, 0.25), (DEC, 0.25)])
def test_they_carry_through(cloud_of, rewritten, tmp_path, processor, scale):
    back = rewritten(cloud_of(processor=processor, scale=scale))
    assert (back.first_frame, back.extras.timecode, back.extras.events) == (FIRST, "10:02:03;04", EVENTS)
    file = ezc3d.c3d(str(tmp_path / "out.c3d"))
    assert_allclose(file["data"]["analogs"][0].T, VOLTS.reshape(-1, 2))
    groups = file["parameters"]
    assert (groups["ANALOG"]["LABELS"]["value"], groups["ANALOG"]["RATE"]["value"][0]) == (["Fz", "EMG"], 480)
    assert groups["FORCE_PLATFORM"]["ORIGIN"]["value"].tolist() == [1.5, 2.5, -40]
    assert groups["EVENT"]["TIMES"]["value"].tolist() == [[1, 1], [0.0625, 0]]
    reader = c3d.Reader(io.BytesIO((tmp_path / "out.c3d").read_bytes()))
    assert_allclose([analog.T for _, _, analog in reader.read_frames()], VOLTS)


def test_unsigned_samples_keep_their_size(cloud_of):
    cloud = cloud_of(scale=0.25, analog=ANALOG + 40_000, extra=PARAMETERS | {"ANALOG:FORMAT": ["UNSIGNED"]})
    assert_array_equal(cloud.extras.analog, ANALOG + 40_000)


def test_an_excerpt_keeps_them_in_step(cloud_of, rewritten):
    back = rewritten(cloud_of().excerpt(slice(4, 9)))
    assert_array_equal(back.extras.analog, ANALOG[4:9])
    assert (back.first_frame, back.extras.timecode) == (FIRST + 4, "10:02:03;05")
    assert back.extras.events == (replace(EVENTS[0], frame=3.5),)
    assert back.extras.parameters["FORCE_PLATFORM:ZERO"] == Value.of_words([0, 0])


@pytest.mark.parametrize(
    ("stated", "later"),
    [
        ({"TIMECODE:STANDARD": ["Film"], "TIMECODE:SUBFRAMESPERFRAME": [5]}, "10:03:00:00.2"),
        ({"TIMECODE:STANDARD": ["NTSC"]}, "10:02:59:24.3"),
        ({"TIMECODE:SUBFRAMESPERFRAME": [5]}, "10:03:00:00.2"),
        ({}, "10:02:59:23.7"),
    ],
)
def test_an_excerpt_keeps_the_timecode_standard_and_counts_in_it(cloud_of, rewritten, stated, later):
    source = cloud_of(extra={"TIMECODE:TIMECODES": [10, 2, 59, 23]} | stated)
    back = rewritten(source.excerpt(slice(7, 10)))
    assert back.extras.timecode == later
    assert all(back.extras.parameters[key] == source.extras.parameters[key] for key in stated)


@pytest.mark.parametrize("span", [slice(3, None), slice(5), slice(None, None, 2), slice(None, None, -1)], ids=str)
def test_a_bare_slice_drops_them(cloud_of, rewritten, span):
    cloud = cloud_of()
    back = rewritten(replace(cloud, points=cloud.points[span]))
    assert_allclose(back.points, POINTS[span])
    assert (back.extras.analog, back.extras.events, back.extras.timecode) == (None, (), "")


def test_they_can_be_stored_as_json_and_arrays(cloud_of):
    extras = cloud_of().extras
    header, arrays = extras.to_plain()
    back = Extras.from_plain(json.loads(json.dumps(header)), arrays)
    assert (back.frames, back.timecode, back.events, back.parameters) == (10, "10:02:03;04", EVENTS, extras.parameters)
    assert_array_equal(back.analog, ANALOG)


def test_many_events_and_a_timecode_from_a_text_file(rewritten):
    events = tuple(Event(f"é{number}", number) for number in range(300))
    back = rewritten(takewright.MarkerCloud(POINTS, 64, extras=Extras(10, "01:02:03:04.2", events)))
    assert (back.extras.events, back.extras.timecode) == (events, "01:02:03:04.2")


def test_analog_data_of_another_length_is_refused():
    with pytest.raises(takewright.TakewrightError, match="cannot be written with 10 frames"):
        encode_c3d(Recording(POINTS, 100, tuple("ABC"), "mm", extras=Extras(10, analog=ANALOG[:5])))


def test_parameters_that_do_not_fit_give_way_to_the_analog_ones(tmp_path):
    bulky = {f"NOTES:PAGE{page}": Value.of_texts(["x" * 100] * 255) for page in range(6)}
    extras = Extras(10, analog=ANALOG, parameters=bulky | {"ANALOG:GEN_SCALE": Value.of_floats(2)})
    (tmp_path / "out.c3d").write_bytes(encode_c3d(Recording(POINTS, 100, tuple("ABC"), "mm", extras=extras)))
    kept = read_recording(tmp_path / "out.c3d").extras.parameters
    assert kept["ANALOG:GEN_SCALE"] == Value.of_floats(2) and "NOTES:PAGE0" not in kept
