import pytest
from damaged_files import POINTS, SAMPLES
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording
from takewright.storage import limits

MARKER_FILES = [name for name in SAMPLES if not name.endswith(".bvh")]


@pytest.mark.parametrize("name", MARKER_FILES)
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
        (
            "take.fbx",
            lambda path: path.write_text("x"),
            "unknown file type '.fbx': choose from .c3d, .trc, .csv, .tsv, .csm, .v3d, .txt",
        ),
    ],
)
def test_what_is_no_marker_file(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(TakewrightError) as caught:
        read_recording(tmp_path / name)
    assert str(caught.value) == f"cannot read {tmp_path / name}: {cause}"


@pytest.mark.parametrize("name", ["intel.c3d", "take.trc", "motive.csv", "vicon.csv", "qualisys.tsv"])
@pytest.mark.parametrize("limit", ["MAX_STREAMED_BYTES", "MAX_FRAMES", "MAX_COLUMNS", "MAX_SAMPLES"])
def test_limits_are_enforced(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(limits, limit, 2)
    (tmp_path / name).write_bytes(SAMPLES[name])
    with pytest.raises(TakewrightError, match=r"over the limit of 2$"):
        read_recording(tmp_path / name)


def test_an_overlong_text_file_is_refused_before_its_rows_are_read(tmp_path):
    (tmp_path / "take.csv").write_bytes(SAMPLES["vicon.csv"] + b"x\n" * limits.MAX_LINES)
    with pytest.raises(TakewrightError, match="lines are over the limit of 5,000,000"):
        read_recording(tmp_path / "take.csv")


def test_half_an_hour_at_240_hz_with_300_columns_is_within_the_limits():
    frames, columns, text_bytes_a_sample = 30 * 60 * 240, 300, 36
    assert frames < limits.MAX_FRAMES and columns < limits.MAX_COLUMNS and frames * columns < limits.MAX_SAMPLES
    assert frames * columns * text_bytes_a_sample < limits.MAX_STREAMED_BYTES
