"""From a labelled take, through the repairs, into the solve and the writers."""

from dataclasses import replace

import numpy as np
import pytest
from sample_tracks import hidden, tumbling

import takewright
from takewright.arrays import length
from takewright.extras import Event, Extras
from takewright.timecodes import timecode_after


def test_repairs_take_a_labelled_take_and_go_straight_into_the_solve_and_the_writers(demo_labelled, tmp_path):
    raw = demo_labelled.points.copy()
    for repair in (takewright.remove_spikes, takewright.filter_markers, takewright.find_spikes):
        repair(demo_labelled)
    filled = takewright.fill_gaps(demo_labelled)
    assert filled.filled.sum() > 0.8 * np.isnan(raw[..., 0]).sum()
    assert np.array_equal(demo_labelled.points, raw, equal_nan=True)
    tracks = takewright.resample_markers(filled, 30)
    motion = takewright.solve(tracks)
    assert (motion.rate, len(motion.root)) == (30, 240) and np.nanmedian(motion.residuals) < 0.01
    for write, name in ((takewright.write_labelled, "a.c3d"), (takewright.write_markers, "b.trc")):
        write(tmp_path / name, tracks)
        back = takewright.read_markers(tmp_path / name, units="mm", up="Z")
        assert back.names == tracks.names and np.allclose(back.points, tracks.points, atol=1e-5, equal_nan=True)


@pytest.mark.parametrize("start", [0, 150])
@pytest.mark.parametrize(("rate", "in_a_frame"), [(120, 10), (60, 20), (240, 5), (50, 24), (70, 18)])
def test_analog_data_events_and_timecode_keep_their_times(tmp_path, rate, in_a_frame, start):
    clock = (np.arange(3600, dtype=np.float32) / 1200).reshape(360, 10, 1)
    extras = Extras(360, "01:00:59:10", (Event("Early", 30), Event("Strike", 270)), clock)
    tracks = takewright.fill_gaps(hidden(replace(tumbling(seconds=3), extras=extras), ("A", (200, 210))))
    tracks = takewright.filter_markers(takewright.remove_spikes(tracks))
    takewright.write_markers(tmp_path / "a.c3d", takewright.resample_markers(tracks, rate, (start, 330)).to_cloud())
    back = takewright.read_markers(tmp_path / "a.c3d", units="mm", up="Z")

    analog, events = back.extras.analog, back.extras.events
    assert analog.shape == (len(back.points), in_a_frame, 1)
    assert np.allclose(analog.ravel(), start / 120 + np.arange(analog.size) / (rate * in_a_frame), atol=1e-5)
    assert [event.label for event in events] == ["Early", "Strike"][bool(start) :]
    assert events[-1].frame / rate == pytest.approx((270 - start) / 120, abs=1e-4)
    assert back.extras.timecode == (f"01:01:00:10.{round(rate / 4)}" if start else "01:00:59:10")
    assert length(back.points[0] - tracks.points[start]).max() < 0.001


@pytest.mark.parametrize(
    ("timecode", "samples", "rate", "later"),
    [
        ("23:59:59:05.3", 240, 120, "00:00:01:05.3"),
        ("00:00:10:00", 1200, 119.88, "00:00:20:00"),
        ("00:00:59;29", 5, 119.88, "00:01:00;02.1"),
        ("00:09:59;29", 4, 119.88, "00:10:00;00"),
        ("00:00:00;00", 4 * 17982, 119.88, "00:10:00;00"),
        ("", 10, 120, ""),
    ],
)
def test_a_timecode_moves_on(timecode, samples, rate, later):
    assert timecode_after(timecode, samples, rate) == later
