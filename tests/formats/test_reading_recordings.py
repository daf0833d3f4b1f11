import numpy as np
import pytest
from handmade_files import DEC, MIPS, c3d_bytes, some_points, trc_rows, trc_text
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats import limits
from takewright.formats.reading import read_recording

POINTS = some_points(12)
SAMPLES = {
    "intel.c3d": c3d_bytes(POINTS, extra={"TRIAL:ACTUAL_END_FIELD": [12, 0], "POINT:LONG_FRAMES": [12.0]}),
    "dec.c3d": c3d_bytes(POINTS, processor=DEC, analog=2),
    "mips.c3d": c3d_bytes(POINTS, processor=MIPS, scale=0.25),
    "take.trc": trc_text(trc_rows(POINTS)).encode(),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_the_suffix_may_be_in_any_case(tmp_path, name):
    path = tmp_path / f"prise é {name.upper()}"
    path.write_bytes(SAMPLES[name])
    assert_array_equal(read_recording(str(path)).points, POINTS)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("take.c3d", lambda path: None, "there is no such file"),
        ("take.c3d", lambda path: path.touch(), "it is empty"),
        ("take.trc", lambda path: path.mkdir(), "it is a folder"),
        ("take.fbx", lambda path: path.write_text("x"), "unknown file type '.fbx': choose from .c3d, .trc"),
    ],
)
def test_what_is_no_marker_file(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(TakewrightError) as caught:
        read_recording(tmp_path / name)
    assert str(caught.value) == f"cannot read {tmp_path / name}: {cause}"


@pytest.mark.parametrize("name", ["intel.c3d", "take.trc"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FRAMES", "MAX_COLUMNS", "MAX_SAMPLES"])
def test_limits_are_enforced(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(limits, limit, 2)
    (tmp_path / name).write_bytes(SAMPLES[name])
    with pytest.raises(TakewrightError, match=r"over the limit of 2$"):
        read_recording(tmp_path / name)


def test_half_an_hour_at_240_hz_with_300_columns_is_within_the_limits():
    frames, columns, text_bytes_a_sample = 30 * 60 * 240, 300, 36
    assert frames < limits.MAX_FRAMES and columns < limits.MAX_COLUMNS and frames * columns < limits.MAX_SAMPLES
    assert frames * columns * text_bytes_a_sample < limits.MAX_BYTES


def read_or_refuse(path, data):
    """A valid recording, or None after a one-line error that names the file."""
    path.unlink(missing_ok=True)  # overwriting makes some file systems wait for the disk
    path.write_bytes(data)
    try:
        recording = read_recording(path)
    except TakewrightError as error:
        assert path.name in str(error) and len(str(error).splitlines()) == 1
        return None
    assert recording.points.shape[1:] == (len(recording.names), 3)
    unseen = ~np.isfinite(recording.points)
    assert_array_equal(unseen.any(-1), np.isnan(recording.points).all(-1))
    assert not unseen.all() and limits.is_rate(recording.rate)
    return recording


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_cut_file_is_refused_or_accounts_for_every_frame(tmp_path, name):
    # A TRC file that is cut inside its very last number looks whole.
    for length in range(0, len(SAMPLES[name]) - 10, 5):
        if recording := read_or_refuse(tmp_path / name, SAMPLES[name][:length]):
            assert_array_equal(recording.points, POINTS[: len(recording.points)])
            assert len(recording.points) + recording.missing_frames == len(POINTS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_a_corrupted_file_is_refused_or_valid(tmp_path, name):
    rng = np.random.default_rng(2)
    original = np.frombuffer(SAMPLES[name], np.uint8)
    telling = np.flatnonzero(original)
    troublesome = np.frombuffer(b'\0\x01\x7f\x80\xff\t\n",.-e9', np.uint8)
    opened = 0
    for _ in range(400):
        data = original.copy()
        places = rng.choice(telling[: rng.choice([12, 150, len(telling)])], rng.integers(1, 5))
        data[places] = rng.choice(troublesome if rng.random() < 0.5 else 256, len(places))
        if rng.random() < 0.2:
            data = np.delete(data, slice(places[0], places[0] + rng.integers(1, 30)))
        opened += read_or_refuse(tmp_path / name, data.tobytes()) is not None
    assert 0 < opened < 400
