"""Files as their makers saved them, from the folder that TAKEWRIGHT_DATA names."""

import csv
import io
import os
from pathlib import Path

import c3d
import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording
from takewright.formats.markers.writing import encode_recording

DATA = Path(os.environ.get("TAKEWRIGHT_DATA", ""))
if not (DATA / "files/files.tsv").exists():
    pytest.skip("TAKEWRIGHT_DATA names no data folder", allow_module_level=True)

UNITS = {"": None, "mm": "mm", "m": "m", "Millimeters": "mm", "Meters": "m"}
NO_POINTS = "c3d/c3dorg_emgwl.c3d"
MISREAD_BY_EZC3D = {"c3d/c3dorg_kyowadengyo.c3d", "c3d/c3dorg_standing.C3D"}
LISTED = [
    row
    for row in csv.DictReader((DATA / "files/files.tsv").read_text().splitlines(), delimiter="\t")
    if row["frames"] and row["file"] != NO_POINTS
]


def assert_agrees_with_ezc3d(path):
    """Each of our columns is one of theirs, in the same order."""
    theirs = ezc3d.c3d(str(path))["data"]["points"][:3].T
    theirs[(theirs == 0).all(-1) | np.isnan(theirs).any(-1)] = np.nan
    remaining = iter(theirs.swapaxes(0, 1))
    for ours in read_recording(path).points.swapaxes(0, 1):
        assert any(np.allclose(ours, column, rtol=1e-6, atol=0, equal_nan=True) for column in remaining)


@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["file"])
def test_frames_rate_and_scale(row):
    recording = read_recording(DATA / "files" / row["file"])
    listed_units = "mm" if row["format"] == "Qualisys TSV" else UNITS[row["units"]]
    assert (len(recording.points), recording.units) == (int(row["frames"]), listed_units)
    assert recording.rate == pytest.approx(float(row["rate"]), abs=1e-3)
    metres = np.nanmax(np.abs(recording.points)) * (1 if recording.units == "m" else 0.001)
    assert 0.5 < metres < 30
    if row["file"] in MISREAD_BY_EZC3D:
        assert np.nanpercentile(np.abs(np.diff(recording.points, axis=0)), 99) < 100  # a slipped column jumps further
    elif row["ezc3d_1.7.2"] == "ok":
        assert_agrees_with_ezc3d(DATA / "files" / row["file"])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("row", LISTED, ids=lambda row: row["file"])
def test_a_converted_file_reads_alike_everywhere(row, tmp_path):
    source, path = read_recording(DATA / "files" / row["file"]), tmp_path / "out.c3d"
    path.write_bytes(encode_recording(source, path))
    points, back, theirs = source.points.astype(np.float32), read_recording(path), ezc3d.c3d(str(path))
    assert (back.names, back.first_frame, back.units) == (source.names, source.first_frame, source.units)
    assert_allclose(*([event.frame for event in one.extras.events] for one in (back, source)), atol=1e-3)
    assert_array_equal(back.points, points)
    assert (back.left_out, back.extras.descriptions) == (source.left_out, source.extras.descriptions)
    assert_array_equal(theirs["data"]["points"][:3].T[:, : len(back.names)], points)
    _, samples, analog = next(c3d.Reader(io.BytesIO(path.read_bytes())).read_frames())
    samples = samples[: len(back.names)]
    assert_array_equal(np.where(samples[:, 3:4] < 0, np.nan, samples[:, :3]), points[0])
    if source.extras.analog is not None:
        assert_array_equal(back.extras.analog, source.extras.analog)
        assert_allclose(analog, theirs["data"]["analogs"][0, :, : analog.shape[1]], rtol=1e-5, atol=1e-9)
        if row["ezc3d_1.7.2"] == "ok" and row["file"] not in MISREAD_BY_EZC3D:
            original = ezc3d.c3d(str(DATA / "files" / row["file"]))
            assert_allclose(theirs["data"]["analogs"], original["data"]["analogs"], rtol=1e-6)
            for key in ("USED", "TYPE", "CORNERS", "ORIGIN", "CHANNEL"):
                assert_array_equal(*(one["parameters"]["FORCE_PLATFORM"][key]["value"] for one in (theirs, original)))


@pytest.mark.parametrize("path", sorted(DATA.glob("takes/*.c3d")), ids=lambda path: path.name)
def test_a_take_keeps_every_marker(path):
    recording, file = read_recording(path), ezc3d.c3d(str(path))
    assert list(recording.names) == file["parameters"]["POINT"]["LABELS"]["value"]
    assert recording.rate == pytest.approx(file["parameters"]["POINT"]["RATE"]["value"][0])
    assert_array_equal(recording.points, file["data"]["points"][:3].T)


@pytest.mark.parametrize("encoding", ["pc_int", "dec_int", "dec_real", "sgi_int", "sgi_real"])
def test_one_take_in_six_encodings(encoding):
    one, other = (read_recording(DATA / f"files/c3d/c3dorg_{name}.c3d") for name in ("pc_real", encoding))
    assert one.names == other.names
    assert_allclose(one.points, other.points, atol=0.29)  # one integer step


@pytest.mark.parametrize(("name", "markers"), [("c3dorg_gait-pig", 13), ("biomechzoo_ti003", 46)])
def test_model_outputs_are_left_out(name, markers):
    assert len(read_recording(DATA / f"files/c3d/{name}.c3d").names) == markers


def test_a_file_with_no_points_is_refused():
    with pytest.raises(TakewrightError, match="no points"):
        read_recording(DATA / "files" / NO_POINTS)
