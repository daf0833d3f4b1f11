"""Plain CSV, 3ds Max CSM and Visual3D text."""

import numpy as np
import pytest
from handmade_files import some_points, table_text
from numpy.testing import assert_allclose

from takewright.errors import TakewrightError
from takewright.formats.markers.reading import read_recording

POINTS = some_points()
POINTS[1, 0] = np.nan
NAMES = ("Zoë:LFHD", "Left_X", "C7")
CELLS = [["" if np.isnan(value) else f"{value:.4f}" for value in frame.ravel()] for frame in POINTS]


@pytest.fixture
def read(tmp_path):
    def read_text(text, suffix=".csv", rate=None):
        path = tmp_path / f"take{suffix}"
        path.write_text(text, "utf-8")
        return read_recording(path, rate)

    return read_text


def plain(heading="{}_{}", clock=None, ticks=(), cells=CELLS):
    rows = [[heading.format(name, axis) for name in NAMES for axis in "XYZ"], *cells]
    if clock:
        rows = [[str(tick), *row] for tick, row in zip([clock, *ticks], rows, strict=False)]
    return rows


def csm(header="$FirstFrame 12\n$Rate 120\n"):
    points = [["DROPOUT" if not row[at] else "  ".join(row[at : at + 3]) for at in (0, 3, 6)] for row in CELLS]
    rows = "".join(f"{frame}  {' '.join(row)}\n" for frame, row in enumerate(points, 12))
    return f"$Comments\nThe order of points\n{header}$Order\n{NAMES[0]} {NAMES[1]}\n{NAMES[2]} \n\n$Points\n{rows}"


def visual3d(kinds, files=("a.c3d",) * 3):
    header = [["", *(cell for cell in row for _ in "XYZ")] for row in (files, NAMES, kinds, ["ORIGINAL"] * 3)]
    return [*header, ["ITEM", *"XYZ" * 3], *([str(frame), *row] for frame, row in enumerate(CELLS, 1))]


@pytest.mark.parametrize("heading", ["{}_{}", "{} ({})", "{}.{}", "{} {}", "{}[{}]"])
@pytest.mark.parametrize("separator", ",;\t")
def test_plain_headings(read, heading, separator):
    text = table_text(plain(heading), separator)
    recording = read("Session 4\n" + text, rate=60)
    assert (recording.names, recording.rate, recording.units) == (NAMES, 60, None)
    assert_allclose(recording.points, POINTS, atol=1e-4)


def test_plain_units_and_frame_numbers(read):
    recording = read(table_text(plain("{}_{} (cm)", "Frame #", range(7, 99))), ".txt", rate=60)
    assert (recording.names, recording.units, recording.first_frame) == (NAMES, "cm", 7)


@pytest.mark.parametrize("rate", [24, 59.94, 100, 120, 125, 240])
@pytest.mark.parametrize(("clock", "per_second", "decimals"), [("Time", 1, 3), ("time_s", 1, 6), ("Time (ms)", 1e3, 0)])
def test_the_rate_comes_from_rounded_times(read, rate, clock, per_second, decimals):
    times = np.round((5 + np.arange(300) / rate) * per_second, decimals)
    assert read(table_text(plain("{}_{}", clock, times, CELLS[:1] * 300)), rate=10).rate == rate


@pytest.mark.parametrize("rows", [plain(), plain("{}_{}", "Time", range(0, 999, 10))], ids=["none", "not seconds"])
def test_a_rate_is_never_guessed(read, rows):
    with pytest.raises(TakewrightError, match="give the rate"):
        read(table_text(rows))


def test_a_missing_row_shows_in_the_times(read):
    times = np.delete(np.arange(21) / 100, 10)
    with pytest.raises(TakewrightError, match=r"line 12: the time 0\.11 follows 0\.09"):
        read(table_text(plain("{}_{}", "Time", times, CELLS[:1] * 20)))


def test_csm(read):
    recording = read(csm(), ".csm")
    assert (recording.names, recording.rate, recording.units, recording.first_frame) == (NAMES, 120, "mm", 12)
    assert_allclose(recording.points, POINTS, atol=1e-4)
    assert not recording.findings


def test_a_csm_that_is_cut_short_says_so(read):
    assert read(csm("$FirstFrame 12\n$LastFrame 99\n$Rate 120\n"), ".csm").findings[0].kind == "cut"


def test_visual3d_reads_targets_and_skips_angles(read):
    recording = read(table_text(visual3d(["TARGET", "LINK_MODEL_BASED", "TARGET"]), "\t"), ".v3d", rate=100)
    assert (recording.names, recording.units) == (NAMES[::2], "m")
    assert_allclose(recording.points, POINTS[:, ::2], atol=1e-4)


def test_visual3d_landmarks_are_computed_only_beside_targets(read):
    assert read(table_text(visual3d(["TARGET", "LANDMARK", "TARGET"]), "\t"), rate=100).left_out == NAMES[1:2]
    assert read(table_text(visual3d(["LANDMARK"] * 3), "\t"), rate=100).names == NAMES


def test_visual3d_times_give_the_rate(read):
    clock = ["a.c3d", "TIME", "FRAME_NUMBERS", "ORIGINAL", "0", *map(str, np.arange(len(CELLS)) / 200)]
    rows = [[*row, cell] for row, cell in zip(visual3d(["TARGET"] * 3), clock, strict=True)]
    assert read(table_text(rows, "\t")).rate == 200


def test_visual3d_trials_side_by_side_are_refused(read):
    with pytest.raises(TakewrightError, match="several files"):
        read(table_text(visual3d(["TARGET"] * 3, ["a.c3d", "a.c3d", "b.c3d"]), "\t"), rate=100)


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".csv", table_text(plain("{}_{}", "Time", np.arange(99) / 100))),
        (".csm", csm()),
        (".v3d", table_text(visual3d(["TARGET"] * 3), "\t")),
    ],
    ids=["plain", "csm", "visual3d"],
)
def test_damage_gives_a_recording_or_a_message(read, suffix, text):
    rng = np.random.default_rng(0)
    refused = 0
    for _ in range(150):
        start = rng.integers(len(text))
        damaged = text[:start] + rng.choice(["", "\n", "\t", ",", "$", "X", "1e999"]) + text[start + rng.integers(30) :]
        try:
            assert read(damaged, suffix, rate=100).points.shape[2] == 3
        except TakewrightError:
            refused += 1
    assert 0 < refused < 150
