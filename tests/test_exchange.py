from dataclasses import replace

import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright.extras import Event, Extras
from takewright.formats.markers.reading import read_recording
from takewright.maths.rotations import about_z
from takewright.takes import TO_Z_UP, Convention


@pytest.mark.parametrize("up", TO_Z_UP)
@pytest.mark.parametrize("units", ["mm", "cm", "m"])
def test_units_and_up_axis_are_worked_out(demo, units, up):
    cloud = takewright.cloud_from_points(Convention(units, up).outward(demo.cloud.points), demo.cloud.rate)
    assert (cloud.convention.units, cloud.convention.up) == (units, up)
    assert_allclose(cloud.points, demo.cloud.points, atol=1e-9)


@pytest.mark.parametrize("up", ["Z", "Y"])
def test_someone_who_lies_on_the_floor_is_not_stood_up(demo, up):
    upright = demo.cloud.points[:1, demo.truth[0] >= 0].repeat(30, axis=0)
    lying = (upright - upright.mean(1, keepdims=True)) @ TO_Z_UP["Y"].T @ about_z(np.array(0.5))
    lying[..., 2] += 0.02 - lying[..., 2].min()
    assert takewright.cloud_from_points(Convention("m", up).outward(lying), 30).convention.up == up


def test_stated_units_that_make_a_body_absurd_are_overruled_unless_given(demo, tmp_path):
    takewright.write_markers(tmp_path / "a.c3d", replace(demo.cloud, points=demo.cloud.points / 1000))
    assert takewright.read_markers(tmp_path / "a.c3d").convention.units == "m"
    assert takewright.read_markers(tmp_path / "a.c3d", units="MM", up="y").convention == Convention("mm", "Y")
    with pytest.raises(takewright.TakewrightError, match="choose from"):
        takewright.read_markers(tmp_path / "a.c3d", up="W")


def test_a_labelled_file_holds_exactly_the_points_that_came_in(demo, tmp_path):
    frames = len(demo.cloud.points)
    extras = Extras(frames, "01:02:03:04", (Event("Clap", 24),), np.arange(frames * 6.0).reshape(frames, 2, 3))
    source = replace(demo.cloud, convention=Convention("cm", "Y", 37), extras=extras)
    takewright.write_markers(tmp_path / "raw.c3d", source)
    take = takewright.label(takewright.read_markers(tmp_path / "raw.c3d"))
    takewright.write_labelled(tmp_path / "out.c3d", take)
    raw, out = read_recording(tmp_path / "raw.c3d"), read_recording(tmp_path / "out.c3d")
    assert (out.rate, out.units, out.first_frame) == (raw.rate, "cm", 37)
    assert (out.extras.timecode, out.extras.events) == (extras.timecode, extras.events)
    assert_array_equal(out.extras.analog, extras.analog)
    for before, after in zip(raw.points, out.points, strict=True):
        assert_array_equal(*(np.unique(frame[np.isfinite(frame[:, 0])], axis=0) for frame in (before, after)))
    names = ezc3d.c3d(str(tmp_path / "out.c3d"))["parameters"]["POINT"]["LABELS"]["value"]
    assert tuple(names[:41]) == demo.layout.names
    assert len(names) == len(set(names)) > 41
    assert all(name.startswith("*") for name in names[41:])
    with pytest.warns(UserWarning, match="TRC has no place"):
        takewright.write_labelled(tmp_path / "out.trc", take)
    assert_allclose(read_recording(tmp_path / "out.trc").points, out.points, atol=1e-6)


def test_a_file_cut_short_gives_its_whole_frames_with_a_warning(demo, tmp_path):
    takewright.write_markers(tmp_path / "a.c3d", demo.cloud.excerpt(slice(10)))
    (tmp_path / "a.c3d").write_bytes((tmp_path / "a.c3d").read_bytes()[:-600])
    with pytest.warns(UserWarning, match="a.c3d is cut short: 1 of its 10 frames are missing"):
        cloud = takewright.read_markers(tmp_path / "a.c3d")
    assert_allclose(cloud.points, demo.cloud.points[:9], atol=1e-6)
    assert ("cut", "check") in [(one.kind, one.grade) for one in cloud.findings]


def test_the_up_axis_of_every_real_take_is_found(recordings):
    rows = [line.split("\t") for line in (recordings / "takes/takes.tsv").read_text().splitlines()[1:]]
    found = {row[0]: takewright.read_markers(recordings / f"takes/{row[0]}.c3d").convention.up for row in rows}
    assert found == {row[0]: row[3] for row in rows}
