import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from damaged_files import POINTS, SAMPLES
from handmade_files import c3d_bytes
from numpy.testing import assert_allclose, assert_array_equal

from takewright.cli import main
from takewright.formats.markers.reading import read_recording


@pytest.fixture(autouse=True)
def in_a_folder_of_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in SAMPLES.items():
        Path(name).write_bytes(data)


def test_info(capsys):
    assert main(["info", "intel.c3d"]) == 0
    said = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert said.pop("Extent").startswith(f"X {POINTS[..., 0].min():g} to {POINTS[..., 0].max():g}, Y")
    assert said == {
        "Frames": "12, numbered 1 to 12",
        "Rate": "120 Hz, 0.10 s",
        "Timecode": "01:02:03:04.1",
        "Units": "mm",
        "Seen": "100.0% of the samples; 3 to 3 points in a frame",
        "Markers": "3: M0, M1, M2",
        "Analog": "2 channels at 240 Hz; force platforms: 0",
        "Event": "Go at frame 7.0",
    }


def test_info_names_computed_points_and_tames_terminal_codes(capsys):
    Path("a.c3d").write_bytes(c3d_bytes(POINTS, extra={"POINT:LABELS": ["A\x1b[2J", "LHJC", "B"]}))
    assert main(["info", "a.c3d"]) == 0
    assert "Markers   2: A\\x1b[2J, B\nComputed  1: LHJC\n" in capsys.readouterr().out


@pytest.mark.parametrize("output", ["out.c3d", "out é.TRC"])
@pytest.mark.parametrize("name", ["mips.c3d", "take.trc", "motive.csv", "vicon.csv", "qualisys.tsv"])
def test_convert_changes_no_number(name, output):
    assert main(["convert", name, output]) == 0
    source, result = read_recording(name), read_recording(output)
    assert_array_equal(result.points, POINTS)
    assert (result.names, result.rate, result.units) == (source.names, source.rate, "mm")


def test_convert_guesses_no_units(capsys):
    Path("a.c3d").write_bytes(c3d_bytes(POINTS, extra={"POINT:UNITS": None}))
    assert main(["convert", "a.c3d", "b.c3d"]) == 0 and read_recording("b.c3d").units is None
    assert main(["convert", "a.c3d", "a.trc"]) == 1 and "--units" in capsys.readouterr().err
    assert main(["convert", "a.c3d", "a.trc", "--units", "Metres"]) == 0
    assert read_recording("a.trc").units == "m" and np.array_equal(read_recording("a.trc").points, POINTS)


@pytest.mark.filterwarnings("always")
def test_convert_says_what_is_missing_and_what_is_lost(capsys):
    Path("cut.c3d").write_bytes(SAMPLES["intel.c3d"][:-512])
    assert main(["convert", "cut.c3d", "out.trc"]) == 0
    assert capsys.readouterr().err.splitlines() == [
        "takewright: warning: cut.c3d is cut short: 4 of its 12 frames are missing",
        "takewright: warning: TRC has no place for analog data, events, timecode: write a C3D to keep them",
    ]
    for words in (["convert", "cut.c3d", "out.c3d", "--frames", "2:"], ["info", "cut.c3d"]):
        assert main(words) == 0 and "".join(capsys.readouterr()).count("cut short") == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["convert", "take.trc", "take.trc"], "it is an input"),
        (["convert", "take.trc", "out.csv"], "must end in .c3d or .trc"),
        (["convert", "take.trc", "nowhere/out.c3d"], "no folder"),
        (["convert", "take.trc", "out.c3d", "--units", "yd"], "unknown units 'yd'"),
        (["convert", "take.bvh", "out.c3d"], "unknown file type"),
        (["convert", "take.trc", "dec.c3d"], "may be a raw take"),
        (["convert", "dec.c3d", "take.trc"], "may be a raw take"),
        (["convert", "take.trc", "out.c3d", "--frames", "50:"], "numbered 1 to 12"),
        (["convert", "take.trc", "out.c3d", "--out-up", "W"], "unknown up axis"),
        (["convert", "take.trc", "out.c3d", "--out-rate", "0"], "frame rate is 0"),
        (["info", "missing.c3d"], "no such file"),
    ],
)
def test_a_fault_ends_in_one_line_and_changes_no_file(words, cause, capsys):
    assert main(words) == 1
    assert re.fullmatch(f"takewright: error: .*{cause}.*\n", capsys.readouterr().err)
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == SAMPLES


@pytest.mark.filterwarnings("ignore:TRC has no place")
@pytest.mark.parametrize("output", ["dec.c3d", "take.trc"])
def test_convert_replaces_only_its_own_unchanged_file_of_the_same_take_unless_told(output, capsys):
    assert main(["convert", "mips.c3d", output, "--overwrite"]) == 0
    assert main(["convert", "mips.c3d", output, "--frames", "1:5"]) == 0
    assert main(["convert", "vicon.csv", output]) == 1 and "the result of" in capsys.readouterr().err
    Path(output).write_bytes(Path(output).read_bytes().replace(b"M1", b"MY"))
    assert main(["convert", "mips.c3d", output]) == 1 and "has been changed" in capsys.readouterr().err
    assert read_recording(output).names == ("M0", "MY", "M2")


def test_convert_changes_range_axes_and_units():
    words = ["--frames", "3:7", "--up", "Z", "--out-up", "Y", "--out-units", "m"]
    assert main(["convert", "take.trc", "a.trc", *words]) == 0
    out = read_recording("a.trc")
    assert (out.first_frame, out.units) == (3, "m")
    assert_allclose(out.points, POINTS[2:7][..., [0, 2, 1]] * [0.001, 0.001, -0.001])


@pytest.mark.parametrize("is_closed", [False, True])
def test_neither_a_closed_pipe_nor_a_narrow_code_page_ends_a_command(is_closed):
    reader, writer = os.pipe()
    if is_closed:
        os.close(reader)
    words, narrow = ["convert", "take.trc", "太郎.c3d"], os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-m", "takewright", *words], stdout=writer, stderr=-1, env=narrow)
    os.close(writer)
    assert (done.returncode, done.stderr, Path("太郎.c3d").exists()) == (0, b"", True)
    if not is_closed:
        with os.fdopen(reader, "rb") as said:
            assert rb"\u592a" in said.read()
