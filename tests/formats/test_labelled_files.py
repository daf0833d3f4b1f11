"""A labelled file is its source with better labels."""

import json
from dataclasses import replace

import c3d
import numpy as np
import pytest
from handmade_files import c3d_bytes, some_points
from numpy.testing import assert_allclose, assert_array_equal

import takewright
from takewright.exporting import Output
from takewright.extras import Extras
from takewright.formats.c3d.header import read_header
from takewright.formats.markers.reading import read_recording
from takewright.formats.markers.relabelling import Relabelling
from takewright.takes import LabelledTake
from takewright.tracks import MarkerTracks

LAYOUT = takewright.load_layout("cmu-41")
ONE, TWO, THREE, ABSENT = LAYOUT.names[:4]
LABELS = ["Club", TWO, ONE, "Track 7", "old", "*5", "Unused", "Twist", "LHJC"]
POINTS = some_points(10, len(LABELS))
POINTS[:, 7, 1:], POINTS[3, 7] = 5, 0
WORDS = 256 * np.arange(1, 10) + np.arange(10, 100).reshape(10, 9)
WORDS[:, 5:7] = WORDS[4, 1] = -1
PARAMETERS = {
    "POINT:LABELS": LABELS,
    "POINT:DESCRIPTIONS": ["Driver", "Second", "First", "", "Third"],
    "POINT:ANGLES": ["Twist"],
    "POINT:ANGLE_UNITS": ["deg"],
    "MANUFACTURER:COMPANY": ["Maker"],
    "FORCE_PLATFORM:CORNERS": [100.0, 200.0, 300.0],
}


@pytest.fixture
def labelled(tmp_path):
    """The first two markers are swapped in the last frame, which leaves a ghost in the last but one."""

    def read(scale=-0.25, extra=PARAMETERS, owner=""):
        (tmp_path / "in.c3d").write_bytes(c3d_bytes(POINTS, scale=scale, residuals=WORDS, extra=extra))
        columns = np.tile([2, 1, 4, -1], (10, 1))
        columns[9, :2], columns[8, 0], columns[4, 1] = (1, 2), -1, -1
        cloud = takewright.read_markers(tmp_path / "in.c3d", units="mm", up="Z")
        return LabelledTake(cloud, LAYOUT, LAYOUT.markers[:4], (owner,) * 4, columns, np.ones((10, 4)))

    return read


@pytest.fixture
def written(tmp_path):
    def write(take, *options, name="out.c3d", **more):
        takewright.write_labelled(tmp_path / name, take, *options, **more)
        return read_recording(tmp_path / name)

    return write


def test_every_name_that_the_user_gave_stays_and_no_empty_column_is_added(labelled, written):
    take = labelled()
    out = written(take)
    assert out.names == ("Club", TWO, ONE, "Unused", THREE, f"*{ONE}", "*Track 7")
    assert Relabelling.of(take).renamed() == {"old": THREE, "Track 7": "*Track 7"}
    assert out.extras.descriptions == {"Club": "Driver", TWO: "Second", ONE: "First", THREE: "Third"}
    assert {"POINT:ANGLES", "POINT:ANGLE_UNITS", "MANUFACTURER:COMPANY"} <= out.extras.parameters.keys()
    assert out.left_out == ("Twist", "LHJC")
    assert_array_equal(out.extras.computed.values, POINTS[:, 7:])


@pytest.mark.filterwarnings("ignore:No analog data")
@pytest.mark.parametrize("scale", [-0.25, 0.25, -1.0])
def test_residuals_and_camera_masks_follow_their_samples(labelled, written, tmp_path, scale):
    residuals = written(labelled(scale)).extras.residuals
    words, before = residuals.of([ONE, "Club", "LHJC"]), WORDS[:, [2, 0, 8]]
    before[8:, 0] = 0, WORDS[9, 1]
    assert_array_equal(words >> 8, before >> 8)
    assert_allclose((words & 255) * residuals.step, (before & 255) * abs(scale), atol=0.2)
    with (tmp_path / "out.c3d").open("rb") as file:
        reader = c3d.Reader(file)
        assert -1 < reader.point_scale < 0
        assert next(reader.read_frames())[1][0, 3] == pytest.approx(10 * abs(scale), abs=0.2)


def test_measured_samples_of_a_file_without_residuals_do_not_pass_for_made_up(labelled, written):
    take = labelled()
    residuals = written(replace(take, cloud=replace(take.cloud, extras=Extras(10)))).extras.residuals
    assert (residuals.of(["Club"]) == 1).all()
    assert residuals.step == pytest.approx(np.nanmax(take.cloud.points) * 1000 / 32000)


def test_repaired_tracks_keep_it_all_and_mark_what_was_made_up(labelled, written):
    take = labelled()
    tracks = MarkerTracks.from_take(take)
    tracks.points[4, 1], tracks.filled[4, 1] = 1, True
    tracks.points[0, 1] += 0.001
    plain, out = written(take), written(tracks)
    assert (out.names, out.left_out) == (plain.names, plain.left_out)
    assert_array_equal(out.points[4, 1], 1000)
    assert out.extras.residuals.of([TWO])[:5, 0].tolist() == [0, *WORDS[1:4, 1], 0]


def test_an_excerpt_and_a_stored_take_keep_it_all(labelled, written):
    take = labelled()
    header, arrays = take.cloud.extras.to_plain()
    stored = replace(take.cloud, extras=Extras.from_plain(json.loads(json.dumps(header)), arrays))
    whole, part = written(take).extras, written(replace(take, cloud=stored), frames=(2, 6)).extras
    assert_array_equal(part.residuals.words, whole.residuals.words[2:6])
    assert_array_equal(part.computed.values, whole.computed.values[2:6])
    assert part.descriptions == whole.descriptions


def test_other_axes_and_units_move_positions_and_leave_angles(labelled, written):
    out = written(labelled(), Output(up="y", units="m"))
    moved = POINTS[..., [0, 2, 1]] * [0.001, 0.001, -0.001]
    assert out.units == "m"
    assert_allclose(out.points[:, 0], moved[:, 0], atol=1e-6)
    assert_allclose(out.extras.computed.values, np.stack([POINTS[:, 7], moved[:, 8]], 1), atol=1e-6)
    assert_allclose(np.frombuffer(out.extras.parameters["FORCE_PLATFORM:CORNERS"].data, "<f4"), [0.1, 0.3, -0.2])
    assert out.extras.residuals.step == pytest.approx(0.00025)


def test_a_subjects_prefix_is_written_as_it_came(labelled, written, tmp_path):
    subjects = {"SUBJECTS:USES_PREFIXES": [1], "SUBJECTS:NAMES": ["Ann"], "SUBJECTS:LABEL_PREFIXES": ["A_"]}
    written(labelled(extra=subjects | {"POINT:LABELS": [f"A_{label}" for label in LABELS]}, owner="Ann"))
    with (tmp_path / "out.c3d").open("rb") as file:
        labels = read_header(file, (tmp_path / "out.c3d").stat().st_size).parameters.texts("POINT:LABELS")
    assert labels[:3] == ["A_Club", f"A_{TWO}", f"A_{ONE}"]


def test_computed_points_never_come_back_as_markers(labelled, written):
    take = labelled()
    undeclared = replace(take.cloud, extras=replace(take.cloud.extras, parameters={}))
    assert written(replace(take, cloud=undeclared)).left_out == ("Twist", "LHJC")
    with pytest.warns(UserWarning, match="1 computed points"):
        assert written(take, name="out.trc").left_out == ("LHJC",)


def test_another_rate_keeps_the_computed_points_and_invents_no_unlabelled_one(labelled, written):
    out = written(labelled(), Output(rate=240))
    assert (out.rate, len(out.points), out.left_out) == (240, 19, ("Twist", "LHJC"))
    assert_allclose(out.extras.computed.values[::2], POINTS[:, 7:])
    assert_allclose(out.points[::2, 0], POINTS[:, 0], atol=1e-3)
    assert np.isin(out.points[:, out.names.index("*Track 7")], POINTS[:, 3]).all()
