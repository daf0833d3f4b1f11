"""Motive CSV, Vicon CSV and Qualisys TSV."""

import re

import numpy as np
import pytest
from handmade_files import motive_rows, qualisys_rows, some_points, table_text, vicon_rows
from numpy.testing import assert_array_equal

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording

POINTS = some_points()
POINTS[1, 0] = POINTS[2, 2] = np.nan
NAMES = ("Zoë:LFHD", "右 肩", "C7")
MAKERS = {"motive": motive_rows, "vicon": vicon_rows, "qualisys": qualisys_rows}
MOTIVE, VICON, QUALISYS = (make(POINTS, NAMES, first=12) for make in MAKERS.values())


@pytest.fixture
def read(tmp_path):
    def read_text(content):
        text = table_text(content) if isinstance(content, list) else content
        (tmp_path / "take.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_recording(tmp_path / "take.csv")

    return read_text


def changed(rows, row, start, *cells):
    rows = [list(cells) for cells in rows]
    rows[row][start : start + len(cells)] = cells
    return rows


def padded(rows):
    return [row + [""] * (30 - len(row)) for row in rows]


RESAVED = {
    "plain": table_text,
    "tabs": lambda rows: table_text(rows, "\t"),
    "byte-order mark and CRLF": lambda rows: "\ufeff" + table_text(rows).replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda rows: table_text(rows, ";").replace(".", ","),
    "quotes and decimal commas": lambda rows: [[f'"{cell.replace(".", ",")}"' for cell in row] for row in rows],
    "padded rows": padded,
    "trimmed rows": lambda rows: re.sub(",+\n", "\n", table_text(rows)),
    "padded cells": lambda rows: table_text(rows, " , "),
    "title and blank rows": lambda rows: "Session 4\n" + table_text(rows).replace("\n", "\n,,\n\n"),
    "no last line break": lambda rows: table_text(rows)[:-1],
    "accents apart": lambda rows: table_text(rows).replace("ë", "e\N{COMBINING DIAERESIS}"),
    "letter case": lambda rows: [[cell if cell.startswith(NAMES) else cell.swapcase() for cell in row] for row in rows],
}


@pytest.mark.parametrize("form", RESAVED)
@pytest.mark.parametrize("maker", MAKERS)
def test_every_way_of_saving_reads_alike(read, maker, form):
    recording = read(RESAVED[form](MAKERS[maker](POINTS, NAMES, first=12)))
    assert_array_equal(recording.points, POINTS)
    assert (recording.names, recording.rate, recording.units) == (NAMES, 100, "mm")
    assert (recording.first_frame, recording.findings) == (12, ())
    events = [(event.label.title(), round(event.frame, 6)) for event in recording.extras.events]
    assert events == ([] if maker == "motive" else [("Foot Strike", 2)])


@pytest.mark.parametrize("maker", MAKERS)
@pytest.mark.parametrize("frames", [257, 600])
def test_a_long_file_that_is_cut(read, maker, frames):
    points = some_points(frames)
    recording = read(table_text(MAKERS[maker](points))[:-20])
    assert_array_equal(recording.points, points[:-1])
    told = "does not say how many it had" if maker == "vicon" else f"1 of its {frames} frames are missing"
    assert [(one.grade, one.text.endswith(told)) for one in recording.findings] == [("check", True)]


@pytest.mark.parametrize(("rows", "heading"), [(MOTIVE, 6), (QUALISYS, 7)])
def test_a_timecode_column(read, rows, heading):
    def third_cell(index):
        return "" if index < heading else "Timecode" if index == heading else f"10:20:30:{index - heading:02}.2"

    start = 2 if rows is MOTIVE else heading
    recording = read(rows[:start] + [[*row[:2], third_cell(at), *row[2:]] for at, row in enumerate(rows)][start:])
    assert recording.extras.timecode == "10:20:30:01.2"
    assert_array_equal(recording.points, POINTS)


def test_motive_notes_may_run_over_lines(read):
    assert_array_equal(read(changed(MOTIVE, 0, 3, '"one, two\nthree"')).points, POINTS)


def test_vicon_sections_may_come_in_any_order(read):
    recording = read(VICON[11:] + VICON[:11])
    assert_array_equal(recording.points, POINTS)
    (event,) = recording.extras.events
    assert (event.subject, event.context, event.description) == ("Ann", "Left", "The heel lands")


def test_vicon_velocities_are_not_markers(read):
    rows = changed(changed(changed(VICON, 13, 5, ""), 14, 5, "X'", "Y'", "Z'"), 15, 5, *["mm/s"] * 3)
    assert_array_equal(read(rows).points, POINTS[:, [0, 2]])


@pytest.mark.parametrize(("skipped", "first"), [(0, 12), (2, 1)])
def test_qualisys_without_column_headings(read, skipped, first):
    recording = read(QUALISYS[:7] + [row[skipped:] for row in QUALISYS[8:]])
    assert_array_equal(recording.points, POINTS)
    assert (recording.names, recording.first_frame) == (NAMES, first)


def test_qualisys_virtual_trajectories_are_left_out(read):
    recording = read(changed(QUALISYS, 6, 2, "Virtual"))
    assert (recording.names, recording.left_out) == (NAMES[::2], NAMES[1:2])


FAULTS = {
    "no row opens a Motive": "a,b\n1,2\n",
    "save it as UTF-8": table_text(VICON).encode("utf-16"),
    "line 4: a marker's name is not UTF-8": table_text(MOTIVE).encode("cp1252", "replace"),
    "line 8: it has 41 cells, and the header accounts for 21": [*MOTIVE[:7], [",".join(MOTIVE[7]).replace(".", ",")]],
    "export it again with Markers on": MOTIVE[:1] + [row[:12] for row in MOTIVE[1:]],
    "line 4: a marker's column has no name": changed(MOTIVE, 3, 15, "", "", ""),
    "no Export Frame Rate": changed(MOTIVE, 0, 4, "", "", "", ""),
    "no row starts with Frame and Time": MOTIVE[:6],
    "line 7: from column 13 on, the axes are not": changed(MOTIVE, 6, 13, "Z", "Y"),
    "cut short: 6 of its 6 frames are missing": MOTIVE[:7],
    "line 9: frame 14 follows frame 12": MOTIVE[:8] + MOTIVE[9:],
    "no Trajectories section": VICON[:11],
    "line 15: from column 9 on, the axes are not": changed(VICON, 14, 9, "YZ", ""),
    "line 23: a second Trajectories section": VICON + VICON[11:],
    "line 14: the names do not stand over": changed(VICON, 13, 1, "LFHD", ""),
    "line 16: the markers do not all have the same units": changed(VICON, 15, 5, "m", "m", "m"),
    "line 17: 'oops' is not a number": changed(VICON, 16, 5, "oops"),
    "it holds '6D' data": changed(QUALISYS, 3, 1, "6D"),
    "no FREQUENCY": changed(QUALISYS, 2, 1, "EXT"),
    "line 8: its 10 cells do not fit 3 markers": QUALISYS[:7] + [row[1:] for row in QUALISYS[8:]],
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(read, cause):
    with pytest.raises(TakewrightError, match=f"take.csv: .*{re.escape(cause)}"):
        read(FAULTS[cause])


@pytest.mark.parametrize("heading", ["Field #", "Frame"])
def test_the_older_vicon_table_opens(tmp_path, heading):
    rows = ["walk 2", "Date:,1/2/2003", "", "ANALYSIS", *["Ann,Left,Cadence,110"] * 60, "", "TRAJECTORIES", "50.0,Hz"]
    rows += [",C7,,,T10,,", f"{heading},X,Y,Z,X,Y,Z", "7,1,2,3,4,5,6", "8,,,,4,5,7", ""]
    (tmp_path / "old.csv").write_text("\n".join([*rows, "ANALOG", "1000,Hz", "Sample #,Fx", "1,0.5", ""]))
    old = read_recording(tmp_path / "old.csv")
    assert (old.names, old.rate, old.units, old.first_frame) == (("C7", "T10"), 50, "mm", 7)
    assert_array_equal(old.points, [[[1, 2, 3], [4, 5, 6]], [[np.nan] * 3, [4, 5, 7]]])
