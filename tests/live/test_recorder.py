import shutil

import ezc3d
import numpy as np
import pytest
from mock_servers import wait_until

from takewright.errors import TakewrightError
from takewright.formats.c3d.reader import read_c3d
from takewright.live.growing_c3d import GrowingC3d
from takewright.live.link import Frame
from takewright.live.recorder import Recorder


def assert_holds(path, points):
    """Both readers find the points, and beside them only empty columns."""
    ours = read_c3d(path)
    assert (ours.findings, ours.units) == ((), "mm")
    for read in (ours.points, ezc3d.c3d(str(path))["data"]["points"][:3].T):
        np.testing.assert_allclose(read[:, : points.shape[1]], points, rtol=1e-6)
        assert np.isnan(read[:, points.shape[1] :]).all()


def frame_at(number, ids=(1,), rate=120, arrived=None):
    """Each point's X is its id, and its Y is one more than the frame's number."""
    points = np.array([(one, number + 1, 1) for one in ids]).reshape(-1, 3) / 1000
    time = round(number / rate, 6)
    return Frame(number, time, np.array(ids, int), points, time if arrived is None else arrived)


def record(path, frames):
    recorder = Recorder(path)
    for frame in frames:
        recorder.add(frame)
    recorder.close()
    return recorder


def test_the_file_is_whole_after_each_addition_however_wide_it_grows(tmp_path, rng):
    points = np.full((60, 300, 3), np.nan)
    file = GrowingC3d(tmp_path / "take.c3d", overwrite=False)
    for start, width in zip(range(0, 60, 10), (0, 3, 40, 10, 300, 20), strict=True):
        points[start : start + 10, :width] = rng.normal(0, 1000, (10, width, 3))
        file.append(points[start : start + 10, :width], 120)
        left_by_a_kill = shutil.copy(file.path, tmp_path / "killed.c3d")
        assert_holds(left_by_a_kill, points[: start + 10, : 300 if start >= 40 else 40 if start >= 20 else 3])
    file.trim()
    file.close()
    assert_holds(file.path, points)
    assert read_c3d(file.path).points.shape == points.shape
    assert sorted(path.name for path in tmp_path.iterdir()) == ["killed.c3d", "take.c3d"]


def test_a_recording_goes_past_65535_frames(tmp_path, rng):
    points = rng.normal(0, 1000, (66_000, 2, 3))
    file = GrowingC3d(tmp_path / "take.c3d", overwrite=False)
    for part in np.split(points, [65_000, 65_535, 65_536]):
        file.append(part, 240)
        assert len(read_c3d(file.path).points) == file.frames
    file.trim()
    file.close()
    assert_holds(file.path, points)


def test_a_file_is_replaced_only_if_asked_and_only_once_frames_come(tmp_path):
    path = tmp_path / "take.c3d"
    late = Recorder(path)
    record(path, map(frame_at, range(10)))
    before = path.read_bytes()
    with pytest.raises(TakewrightError, match="is kept"):
        Recorder(path)
    for number in range(20):
        late.add(frame_at(number))
    late.close()
    assert "is kept" in str(late.error)
    Recorder(path, overwrite=True).close()
    assert path.read_bytes() == before

    replacing = Recorder(path, overwrite=True)
    for number in range(20):
        replacing.add(frame_at(number))
    replacing.close()
    assert len(read_c3d(path).points) == 20


def test_a_point_keeps_its_column_and_a_new_one_never_continues_it(tmp_path):
    ids = [(1, 2), (2, 1), (3, 2), (4, 3, 2), (), (5, 5)]
    record(tmp_path / "take.c3d", [frame_at(number, one) for number, one in enumerate(ids)])
    held = np.nan_to_num(read_c3d(tmp_path / "take.c3d").points[..., 0])
    assert held.tolist() == [[1, 2, 0], [1, 2, 0], [0, 2, 3], [4, 2, 3], [0, 0, 0], [5, 5, 0]]


@pytest.mark.parametrize("rate", [30, 59.94, 119.88, 120, 360])
def test_the_rate_comes_from_the_timestamps_even_if_frames_are_lost(tmp_path, rate):
    numbers = [number for number in range(5000, 5080) if number % 3]
    recorder = record(tmp_path / "take.c3d", [frame_at(number, rate=rate) for number in numbers])
    read = read_c3d(recorder.path)
    assert read.rate == rate
    assert (np.flatnonzero(np.isfinite(read.points[:, 0, 0])) + 5000).tolist() == numbers
    assert recorder.missing == len(read.points) - len(numbers)


def test_a_restart_or_a_jump_leaves_the_gap_that_the_clock_saw_up_to_five_seconds(tmp_path):
    frames = [frame_at(1000 + step, arrived=step / 120) for step in range(61)]
    frames += [frame_at(0, arrived=1.5), frame_at(90_000, arrived=1.5), frame_at(0, arrived=3600)]
    points = read_c3d(record(tmp_path / "take.c3d", frames).path).points
    assert np.flatnonzero(np.isfinite(points[:, 0, 0]))[-4:].tolist() == [60, 180, 181, 781]


def test_a_change_of_rate_ends_the_recording_and_keeps_it(tmp_path):
    recorder = Recorder(tmp_path / "take.c3d")
    for number in range(100):
        recorder.add(frame_at(number))
    wait_until(lambda: recorder.frames == 100)
    for number in range(100, 200):
        recorder.add(frame_at(number, rate=240))
    recorder.close()
    assert "no longer 120 Hz" in str(recorder.error)
    assert len(read_c3d(recorder.path).points) >= 160


def test_a_full_disk_ends_the_recording_and_leaves_it_whole(tmp_path):
    resource = pytest.importorskip("resource")
    recorder = Recorder(tmp_path / "take.c3d")
    for number in range(100):
        recorder.add(frame_at(number))
    wait_until(lambda: recorder.frames == 100)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2 * recorder.path.stat().st_size, limits[1]))
    try:
        recorder.add(frame_at(600))
        recorder.close()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "ended after 100 frames" in str(recorder.error)
    assert_holds(recorder.path, np.array([[(1, number + 1, 1)] for number in range(100)]))
