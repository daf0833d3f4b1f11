import io

import c3d
import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.c3d.writer import encode_c3d
from takewright.formats.markers.reading import read_recording
from takewright.formats.recording import Recording

pytestmark = pytest.mark.filterwarnings("ignore:No analog data")


def a_recording(frames=5, columns=3, first=1, units="mm"):
    points = np.random.default_rng(1).normal(0, 900, (frames, columns, 3))
    points[2, 0] = np.nan
    return Recording(points, 59.94, tuple(f"Zoë:肩{column}" for column in range(columns)), units, first)


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"units": None},
        {"columns": 600, "first": 705},
        {"first": 0},
        {"first": 65_533},
        {"frames": 66_001, "columns": 1},
    ],
    ids=str,
)
def written(request, tmp_path_factory):
    recording, path = a_recording(**request.param), tmp_path_factory.mktemp("written") / "take.c3d"
    path.write_bytes(encode_c3d(recording))
    return recording, path


def test_we_read_it_back(written):
    recording, path = written
    back = read_recording(path)
    assert_array_equal(back.points, recording.points.astype(np.float32))
    for field in ("rate", "names", "units", "first_frame", "findings"):
        assert getattr(back, field) == getattr(recording, field)
    assert back.extras.parameters["MANUFACTURER:SOFTWARE"].data == b"Takewright"


def test_ezc3d_reads_it_back(written):
    recording, path = written
    file = ezc3d.c3d(str(path))
    group = file["parameters"]["POINT"]
    assert_array_equal(file["data"]["points"][:3].T, recording.points.astype(np.float32))
    labels = [name for key in ("LABELS", "LABELS2", "LABELS3") if key in group for name in group[key]["value"]]
    assert tuple(labels) == recording.names
    assert group["UNITS"]["value"] == ([recording.units] if recording.units else [])
    assert group["RATE"]["value"][0] == pytest.approx(recording.rate)
    assert file["header"]["points"]["first_frame"] + 1 == max(recording.first_frame, 1)


def test_c3d_reads_it_back(written):
    recording, path = written
    reader = c3d.Reader(io.BytesIO(path.read_bytes()))
    assert (reader.first_frame, reader.frame_count) == (recording.first_frame, len(recording.points))
    assert tuple(label.strip() for label in reader.point_labels) == recording.names[:255]
    samples = np.array([points for _, points, _ in reader.read_frames()])
    points = np.where(samples[..., 3:4] < 0, np.nan, samples[..., :3])
    assert_array_equal(points, recording.points.astype(np.float32))


@pytest.mark.parametrize(("first", "stored"), [(0, 0), (8_640_000, 8_640_000), (-5, 1)])
def test_first_frames_at_the_edges(tmp_path, first, stored):
    (tmp_path / "take.c3d").write_bytes(encode_c3d(a_recording(first=first)))
    back = read_recording(tmp_path / "take.c3d")
    assert (back.first_frame, len(back.points)) == (stored, 5)


@pytest.mark.parametrize(
    ("shape", "names", "cause"),
    [
        ((1, 2), ("A",), "1 names were given for 2 columns"),
        ((0, 1), ("A",), "no points"),
        ((1, 1), ("x" * 129,), "over C3D's 128 bytes"),
        ((1, 2000), ("x" * 100,) * 2000, "do not fit"),
    ],
)
def test_what_cannot_be_stored_is_refused(shape, names, cause):
    with pytest.raises(TakewrightError, match=cause):
        encode_c3d(Recording(np.ones((*shape, 3)), 100, names, "mm"))
