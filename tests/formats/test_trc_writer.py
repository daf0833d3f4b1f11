import csv
import io

import numpy as np
import pytest
from numpy.testing import assert_allclose

from takewright.formats.markers.reading import read_recording
from takewright.formats.recording import Recording
from takewright.formats.text.trc import encode_trc


def read_back(folder, recording):
    (folder / "take.trc").write_bytes(encode_trc(recording))
    return read_recording(folder / "take.trc")


@pytest.mark.parametrize(("units", "size", "first"), [("mm", 900, 705), ("m", 0.9, 0), ("cm", 1e5, -3)])
def test_it_reads_back(tmp_path, rng, units, size, first):
    points = rng.normal(0, size, (3400, 3, 3))
    points[2, 0] = points[-1, -1] = points[7] = np.nan
    back = read_back(tmp_path, Recording(points, 59.94, ("Zoë:肩", "T8", "T8"), units, first))
    assert_allclose(back.points, points, rtol=0, atol=1e-8)
    assert (back.rate, back.names, back.units, back.first_frame) == (59.94, ("Zoë:肩", "T8", "T8"), units, first)


def test_the_cells_are_what_other_readers_expect():
    points = np.array([[[1.5, -0.25, 1234.000001]], [[np.nan] * 3]])
    lines = encode_trc(Recording(points, 50, ("C7",), "mm", 11), "a.trc").decode().split("\n")
    assert lines[2:] == [
        "50\t50\t2\t1\tmm\t50\t11\t2",
        "Frame#\tTime\tC7\t\t",
        "\t\tX1\tY1\tZ1",
        "",
        "11\t0.2000\t1.5000\t-0.2500\t1234.000001",
        "12\t0.2200\t\t\t\t",  # OpenSim does not count an empty last cell
        "",
    ]


def test_names_stay_text_and_read_back(tmp_path):
    names = ("=1+1", "+A", "-B", "@SUM(A1)", "'=C", '"=D"', "E,=1", "'F", " =G", "H\t=1\n=2")
    recording = Recording(np.ones((1, len(names), 3)), 100, names, "mm")
    rows = list(csv.reader(io.StringIO(encode_trc(recording, "=cmd.trc").decode()), delimiter="\t"))
    assert len(rows) == 7 and not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)
    assert read_back(tmp_path, recording).names == (*names[:-2], "=G", "H =1 =2")
