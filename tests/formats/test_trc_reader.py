import re

import numpy as np
import pytest
from handmade_files import some_points, trc_rows, trc_text
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording

POINTS = some_points()
POINTS[1, 0] = POINTS[2, 2] = np.nan
NAMES = ("Zoë:LFHD", "右 肩", "C7")
ROWS = trc_rows(POINTS, NAMES, first=12)
TEXT = trc_text(ROWS)
FIRST_DATA_ROW = 6


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        (tmp_path / "take.trc").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_recording(tmp_path / "take.trc")

    return read_text


def with_cells(row, start, *cells):
    rows = [list(cells) for cells in ROWS]
    rows[row][start : start + len(cells)] = cells
    return trc_text(rows)


RESAVED = {
    "plain": TEXT,
    "byte-order mark": "\ufeff" + TEXT.split("\n", 1)[1],
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "blank rows": TEXT.replace("\n", "\n\t\t\n\n"),
    "title": "Session 4\n" + TEXT,
    "trailing tabs": TEXT.replace("\n", "\t\t\t\t\n"),
    "no trailing tabs": re.sub("\t+\n", "\n", TEXT),
    "no last line break": TEXT[:-1],
    "no axis row": trc_text(ROWS[:4] + ROWS[5:]),
    "decimal commas": TEXT.replace(".", ","),
    "semicolons": TEXT.replace(".", ",").replace("\t", ";"),
    "commas": TEXT.replace("\t", ","),
    "quotes": trc_text([[f'"{cell}"' for cell in row] for row in ROWS]),
    "padded cells": TEXT.replace("\t", " \t "),
    "letter case": TEXT.replace("Frame#\tTime", "FRAME#\ttime").replace("DataRate", "datarate").replace("mm", "MM"),
    "values lined up": TEXT.replace("100.00\t", "  100.00\t\t"),
    "names side by side": trc_text([*ROWS[:3], ["Frame#", "Time", *NAMES], *ROWS[4:]]),
    "NUL after a name": with_cells(3, 8, "C7\0"),
    "zeros for gaps": with_cells(7, 2, "0.0", "0", "-0.0"),
    "words for gaps": with_cells(7, 2, "NaN", "#N/A", "nan"),
    "zero beside blanks": with_cells(7, 2, "0.0"),
    "header understates": with_cells(2, 2, "2"),
    "code page in the path": TEXT.encode().replace(b"take.trc", "C:\\José.trc".encode("cp1252")),
}


@pytest.mark.parametrize("form", RESAVED)
def test_every_way_of_saving_reads_alike(read, form):
    recording = read(RESAVED[form])
    assert_array_equal(recording.points, POINTS)
    assert (recording.names, recording.rate, recording.units) == (NAMES, 100, "mm")
    assert (recording.first_frame, recording.findings) == (12, ())


def test_blank_units(read):
    assert read(with_cells(2, 4, "")).units is None


def test_columns_with_no_name_are_kept_if_they_are_ever_seen(read):
    recording = read(with_cells(8, 11, "", "", "", "1.0", "2.0", "3.0"))
    assert recording.names == (*NAMES, "*4")
    assert recording.points[2, 3].tolist() == [1, 2, 3]


def test_computed_points_are_left_out(read):
    assert_array_equal(read(with_cells(3, 5, "V_Mid_Hip")).points, POINTS[:, [0, 2]])


def test_a_header_that_overstates(read):
    recording = read(with_cells(2, 2, "10"))
    assert len(recording.points) == 6 and "4 of its 10 frames are missing" in recording.findings[0].text


def timed(data_rate, camera_rate, times, step=1):
    rows = trc_rows(some_points(len(times)))
    rows[2][:2], rows[2][5] = (str(data_rate), str(camera_rate)), ""
    for number, (row, time) in enumerate(zip(rows[FIRST_DATA_ROW:], times, strict=True)):
        row[:2] = str(1 + step * number), time
    return trc_text(rows)


def times_at(rate, decimals=3, count=90, start=0):
    return [f"{start + frame / rate:.{decimals}f}" for frame in range(count)]


@pytest.mark.parametrize(
    ("rate", "times"),
    [
        (400, times_at(400)),
        (960, times_at(960, count=3)),
        (120, times_at(120, 2, start=49.625)),
        (60, times_at(60, 1, count=20)),
        (60, times_at(59.94, 6)),
        (120, times_at(1 / 0.008)),
        (100, ["0"] * 9),
        (100, [""] * 9),
    ],
)
def test_times_that_are_rounded_or_absent_raise_no_word(read, rate, times):
    recording = read(timed(rate, "unknown", times))
    assert (recording.rate, recording.findings) == (rate, ())


@pytest.mark.parametrize(
    ("data_rate", "camera_rate", "step", "rate", "grade"),
    [(50, 100, 1, 100, "good"), (200, 200, 2, 100, "good"), (50, 50, 1, 50, "check"), (120, 120, 1, 120, "check")],
)
def test_a_rate_that_the_times_gainsay_is_put_right_or_told(read, data_rate, camera_rate, step, rate, grade):
    recording = read(timed(data_rate, camera_rate, times_at(100), step))
    (finding,) = recording.findings
    assert (recording.rate, finding.grade) == (rate, grade)
    assert f"{data_rate} Hz by DataRate but 100 Hz by its Time column" in finding.text


def test_a_resampled_take_may_keep_its_frame_numbers(read):
    rows = ROWS[:FIRST_DATA_ROW] + [[str(2 * int(row[0])), *row[1:]] for row in ROWS[FIRST_DATA_ROW:]]
    assert_array_equal(read(trc_text(rows)).points, POINTS)


FAULTS = {
    "line 8: 'oops' is not a number": with_cells(7, 5, "oops"),
    "line 8: '1,234' has ',' in a table whose decimal mark is '.'": with_cells(7, 5, "1,234"),
    "line 7: point 2 has only some of its three coordinates": with_cells(6, 6, ""),
    "line 9: it does not start with a whole frame number": with_cells(8, 0, ""),
    "line 9: frame 15 follows frame 13": trc_text(ROWS[:8] + ROWS[9:]),
    "line 5: the axes are not in the order X, Y, Z": with_cells(4, 3, "Z1", "Y1"),
    "line 4: the 4 names are not three cells apart": with_cells(3, 3, "stray"),
    "line 4: spaces separate the cells": TEXT.replace("\t", " "),
    "line 4: a marker's name is not UTF-8": TEXT.encode("cp1252", "replace"),
    "line 3: 7 values stand under 6 headings": with_cells(2, 6, "9"),
    "not saved as UTF-8": TEXT.encode("utf-16"),
    "no DataRate": trc_text(ROWS[3:]),
    "the frame rate is 0": with_cells(2, 0, "0"),
    "rows are far too short": trc_text(trc_rows(POINTS, ["A"] * 9000)[:6] + [[str(n), "0"] for n in range(2000)]),
    "cut short: 6 of its 6 frames are missing": trc_text(ROWS[:FIRST_DATA_ROW]),
    "9,000,000,000 frames are over the limit": with_cells(2, 2, "9000000000"),
    "line 1: it is over the limit of 16,000,000 characters": "x" * 16_000_001,
    "no marker is seen": trc_text(trc_rows(POINTS * np.nan)),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(read, cause):
    with pytest.raises(TakewrightError, match=f"take.trc: .*{re.escape(cause)}"):
        read(FAULTS[cause])
