"""Files with a column for each tracklet are held narrow, and lose nothing by it."""

from dataclasses import replace

import numpy as np
import pytest
from handmade_files import c3d_bytes, motive_rows, some_points, table_text, trc_rows, trc_text
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright import source_columns
from takewright.cli import main
from takewright.editing.archive.parts import decode_changes, encode_changes
from takewright.editing.session import Session
from takewright.formats.c3d import reader
from takewright.formats.markers.reading import read_recording, summarise
from takewright.formats.markers.relabelling import Relabelling
from takewright.formats.markers.writing import encode_recording
from takewright.formats.recording import Recording
from takewright.formats.text import marker_rows
from takewright.labelling.tracking.linking import link_frames
from takewright.labelling.tracking.points import Points
from takewright.labelling.tracking.tracklets import Tracklets
from takewright.source_columns import SourceColumns
from takewright.storage import limits
from takewright.takes import LabelledTake

FRAMES, COLUMNS = 90, 60
CLUB, LASTING, EMPTY, ANGLES = 7, 11, 20, COLUMNS - 1
OWN_NAMES = {CLUB: "Club", LASTING: "Wand:Marker1", ANGLES: "LHipAngles"}
NAMES = tuple(OWN_NAMES.get(column, f"Unlabeled {1000 + column}") for column in range(COLUMNS))
LAYOUT = takewright.load_layout("cmu-41")


def random_spans(rng, count=COLUMNS):
    starts = rng.integers(0, FRAMES, count)
    return starts, np.minimum(starts + rng.integers(1, 12, count), FRAMES)


STARTS, STOPS = random_spans(np.random.default_rng(0))
STARTS[[LASTING, ANGLES, EMPTY]], STOPS[[LASTING, ANGLES, EMPTY]] = 0, (80, FRAMES, 0)
SEEN = (np.arange(FRAMES)[:, None] >= STARTS) & (np.arange(FRAMES)[:, None] < STOPS)
POINTS = np.where(SEEN[..., None], some_points(FRAMES, COLUMNS), np.nan)
WORDS = np.where(SEEN, np.random.default_rng(1).integers(1, 30_000, SEEN.shape), -1)
FILES = {
    "wide.c3d": c3d_bytes(np.nan_to_num(POINTS), scale=-0.25, residuals=WORDS, extra={"POINT:LABELS": list(NAMES)}),
    "wide.csv": table_text(motive_rows(POINTS, NAMES)).encode(),
    "wide.trc": trc_text(trc_rows(POINTS, NAMES)).encode(),
    "zeros.trc": trc_text(trc_rows(np.nan_to_num(POINTS), NAMES)).encode(),
}


@pytest.fixture(autouse=True)
def small_files_count_as_large(tmp_path, monkeypatch):
    monkeypatch.setattr(source_columns, "LEAST_SAVING", 1)
    monkeypatch.setattr(reader, "_BLOCK_FRAMES", 16)
    monkeypatch.setattr(marker_rows, "_BATCH_LINES", 16)
    monkeypatch.chdir(tmp_path)
    for name, data in FILES.items():
        (tmp_path / name).write_bytes(data)


def read(name="wide.c3d"):
    return takewright.read_markers(name, units="m", up="Z", mirrored=False)


def assert_is_source(cloud, frames=slice(None)):
    whole = cloud.unshared()
    assert whole.names == NAMES[:ANGLES]
    assert_array_equal(whole.points, POINTS[frames, :ANGLES])
    assert_array_equal(whole.extras.computed.values[:, 0], POINTS[frames, ANGLES])
    if cloud.extras.residuals and cloud.extras.residuals.step == 0.25:
        assert_array_equal(whole.extras.residuals.of(NAMES), WORDS[frames].clip(0))


@pytest.fixture
def labelled():
    """The lasting point is a marker, and so is one tracklet."""
    cloud = read()
    columns = np.where(SEEN, cloud.shared.followed_by(("",)).columns, -1)[:, [LASTING, 0]]
    return LabelledTake(cloud, LAYOUT, LAYOUT.markers[:2], ("", ""), columns, np.ones(columns.shape))


@pytest.mark.parametrize("seed", range(20))
def test_sharing_is_as_narrow_as_can_be_and_keeps_tracklets_apart(seed):
    starts, stops = random_spans(np.random.default_rng(seed), 5 + 10 * seed)
    shared = SourceColumns.share([f"*{index}" for index in range(len(starts))], starts, stops, FRAMES)
    frames = np.arange(FRAMES + 1)[:, None]
    is_held = (starts <= frames) & (frames <= stops)  # with the empty frame after each
    assert len(shared.cloud_names) == is_held.sum(1).max()
    assert all(len(set(shared.columns[row])) == row.sum() for row in is_held)
    assert_array_equal(shared.at(starts, shared.columns), np.arange(len(starts)))
    assert_array_equal(shared.at(stops - 1, shared.columns), np.arange(len(starts)))


@pytest.mark.parametrize("name", FILES)
def test_a_wide_file_is_held_narrow(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SAMPLES", FRAMES * COLUMNS // 2)
    cloud = read(name)
    assert cloud.names[:2] == ("Club", "Wand:Marker1") and len(cloud.names) < 15
    assert_array_equal(cloud.points[:, :2], POINTS[:, [CLUB, LASTING]])
    assert_is_source(cloud)
    for frame in (0, 45, 89):
        names = np.array(cloud.names_at(frame))[cloud.seen[frame]]
        assert set(names) == set(np.array(NAMES)[:ANGLES][SEEN[frame, :ANGLES]])


def test_a_file_that_would_gain_little_keeps_its_columns(monkeypatch):
    monkeypatch.setattr(source_columns, "LEAST_SAVING", FRAMES * COLUMNS)
    assert read().names == NAMES[:ANGLES]


@pytest.mark.parametrize("suffix", [".c3d", ".trc"])
@pytest.mark.parametrize("options", [[], ["--frames", "20:70"], ["--out-rate", "240"], ["--out-units", "m"]])
def test_convert_and_info_are_as_without_sharing(tmp_path, monkeypatch, suffix, options):
    results = []
    for least_saving in (1, np.inf):
        monkeypatch.setattr(source_columns, "LEAST_SAVING", least_saving)
        assert main(["convert", "wide.c3d", f"out{suffix}", "--overwrite", *options]) == 0
        results.append(((tmp_path / f"out{suffix}").read_bytes(), list(summarise(read_recording("wide.c3d")))))
    assert results[0] == results[1]


def test_an_excerpt_and_a_stored_take_keep_the_names():
    assert_is_source(read().excerpt(slice(30, 50)), slice(30, 50))
    stored = decode_changes(encode_changes(Session(read()))).cloud
    assert stored.points.shape == read().points.shape
    assert_is_source(stored)


def test_other_frames_or_columns_lose_the_table_and_no_point():
    cloud = read()
    for points in (cloud.points[5:], cloud.points[::-1]):
        assert replace(cloud, points=points).shared is None
    assert replace(cloud, points=cloud.points[:, 1:], names=cloud.names[1:]).shared is None
    filled = replace(cloud, points=np.nan_to_num(cloud.points, nan=1))
    assert filled.unshared().seen.sum() == filled.seen.size


def test_tracklets_know_their_column_of_the_file():
    points = Points.from_cloud(read())
    tracklets = Tracklets.from_links(points, link_frames(points))
    firsts = POINTS[tracklets.starts, tracklets.first_source_columns]
    assert_array_equal(firsts, read().points[tracklets.starts, tracklets.first_columns])


@pytest.mark.parametrize("frames", [None, (40, 55)])
def test_a_labelled_c3d_is_narrow_and_keeps_each_name_and_residual(labelled, frames):
    takewright.write_labelled("out.c3d", labelled, frames=frames)
    out = read("out.c3d")
    assert len(out.names) < 15
    whole = out.unshared()
    rows = slice(*frames or (None,))
    renamed = Relabelling.of(labelled).renamed()
    assert (renamed[NAMES[LASTING]], renamed[NAMES[0]], renamed[NAMES[1]]) == (*labelled.names, f"*{NAMES[1]}")
    for source in set(range(ANGLES)) - {EMPTY}:
        name = renamed.get(NAMES[source], NAMES[source])
        assert_array_equal(whole.points[:, whole.names.index(name)], POINTS[rows, source])
        assert_array_equal(whole.extras.residuals.of([name])[:, 0], WORDS[rows, source].clip(0))


def test_a_labelled_trc_has_a_column_for_each_name(labelled):
    takewright.write_labelled("out.trc", labelled)
    out = read("out.trc").unshared()
    assert_allclose(out.points[:, out.names.index(f"*{NAMES[1]}")], POINTS[:, 1])


def test_a_list_of_tracklets_that_no_longer_fits_its_file_is_ignored(labelled, tmp_path):
    takewright.write_labelled("out.c3d", labelled)
    (tmp_path / "edited.c3d").write_bytes((tmp_path / "out.c3d").read_bytes().replace(b"*Shared 5", b"Left shoe"))
    assert read("edited.c3d").shared is None
    assert_array_equal(read("edited.c3d").points, read("out.c3d").points)


@pytest.mark.parametrize("suffix", [".c3d", ".trc"])
def test_more_names_than_a_file_can_hold_are_told_of(tmp_path, suffix):
    count = 12_000
    starts = 2 * np.arange(count)
    shared = SourceColumns.share([f"Unlabeled {index}" for index in range(count)], starts, starts + 1, 2 * count)
    recording = Recording(some_points(2 * count, 1), 120, shared.cloud_names, "mm", shared=shared)
    path = tmp_path / f"out{suffix}"
    with pytest.warns(UserWarning, match="names of so many unlabelled tracklets"):
        path.write_bytes(encode_recording(recording, path))
    assert_array_equal(read_recording(path).points, recording.points)


def test_a_prop_is_defined_by_the_files_names(tmp_path):
    points = np.full((FRAMES, 6, 3), np.nan)
    points[:20, :3], points[30:50, 3:] = np.eye(3), 2 * np.eye(3)
    (tmp_path / "props.trc").write_text(trc_text(trc_rows(points, [f"Track {index}" for index in range(6)])))
    cloud = read("props.trc")
    prop = takewright.define_prop("Box", cloud, ["Track 3", "Track 4", "Track 5"])
    assert (len(cloud.names), prop.markers) == (3, ("Track 3", "Track 4", "Track 5"))
    assert_allclose(prop.offsets, 2 * np.eye(3) - 2 / 3, atol=1e-9)
