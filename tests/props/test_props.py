import os
from pathlib import Path

import numpy as np
import pytest

from takewright.arrays import length, rotate
from takewright.body.layout import Layout, Marker
from takewright.errors import TakewrightError
from takewright.importing import read_markers
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.props.finding import find_props, track_props
from takewright.props.prop import Prop, define_prop, load_prop
from takewright.props.tracking import prop_of_points, track_prop
from takewright.takes import LabelledTake, MarkerCloud

BAT = np.array([[0, 0, 0], [0.5, 0, 0], [0.3, 0.12, 0], [0.1, -0.05, 0.1], [0.7, 0.04, 0.06]])
CUP = np.array([[0, 0, 0], [0.16, 0, 0], [0.03, 0.08, 0]])
SQUARE = np.array([[0.1, 0.1, 0], [-0.1, 0.1, 0], [-0.1, -0.1, 0], [0.1, -0.1, 0]])
TIME = np.arange(360)[:, None] / 120
ROTATIONS = from_rotvec(1.5 * np.sin(TIME * [1.3, 2, 0.7]))
REFLECTIONS = np.tile([[2, 0, 0], [2.3, 0.1, 0], [2, 0.4, 0], [1.7, 0.7, 0]], (360, 1, 1))


def carried(shape, start=0):
    return (
        rotate(ROTATIONS[:, None], shape - shape.mean(0)) + (start + 0.6 * np.sin(TIME * [1, 2, 1.5] + start))[:, None]
    )


def captured(*groups, missing=0.03):
    """With noise, gaps of 10 frames and ghosts, shuffled in each frame."""
    random = np.random.default_rng(0)
    points = np.concatenate([*groups, random.uniform(-1, 2, (360, 2, 3))], axis=1)
    points += random.normal(0, 0.0004, points.shape)
    points[1:-9][(random.random((35, points.shape[1])) < missing).repeat(10, 0)] = np.nan
    return MarkerCloud(np.take_along_axis(points, random.random(points.shape[:2]).argsort(1)[..., None], 1), 120)


def markers_of(track):
    return track.positions[:, None] + rotate(track.rotations[:, None], track.prop.offsets)


def rotation_error(track):
    """Degrees, taking the first frame in which it is seen as right."""
    first = track.seen.argmax()
    return np.degrees(
        length(to_rotvec(track.rotations @ track.rotations[first].T @ (ROTATIONS @ ROTATIONS[first].T).swapaxes(1, 2)))
    )


def test_props_are_found_among_ghosts_and_reflections_are_not():
    bat, cup = find_props(captured(carried(BAT), carried(CUP, 1.5), REFLECTIONS))
    for track, shape, start in ((bat, BAT, 0), (cup, CUP, 1.5)):
        assert len(track.prop.markers) == len(shape) and track.seen.mean() > 0.8
        assert length(track.positions - carried(shape, start).mean(1)).max() < 0.01
        assert rotation_error(track)[track.seen].max() < 3
    assert find_props(captured(REFLECTIONS)) == []


def test_labelled_points_are_no_prop():
    cloud = MarkerCloud(np.concatenate([carried(CUP, 1.5), carried(BAT)], axis=1), 120)
    markers = tuple(Marker(name, (0, 0, 1)) for name in "ABC")
    take = LabelledTake(
        cloud, Layout("few", markers), markers, ("",) * 3, np.tile([0, 1, 2], (360, 1)), np.ones((360, 3))
    )
    (track,) = find_props(take)
    assert (np.sort(track.columns) == [3, 4, 5, 6, 7]).all()


def test_a_saved_prop_is_tracked_in_another_take_and_through_a_gap(tmp_path):
    define_prop("Bat", MarkerCloud(carried(BAT), 120, tuple("ABCDE")), ["A", "B", 2, 3, 4]).save(tmp_path / "bat.json")
    prop, points = load_prop(tmp_path / "bat.json"), carried(BAT, 1.0)
    points[100:110, 1:] = np.nan
    track = track_prop(prop, captured(points, REFLECTIONS, missing=0))
    assert (prop.name, prop.markers) == ("Bat", tuple("ABCDE"))
    assert np.flatnonzero(~track.seen).tolist() == list(range(100, 110))
    assert (
        length(track.positions[:, None] + rotate(track.rotations[:, None], prop.offsets) - carried(BAT, 1.0)).max()
        < 0.006
    )


def test_a_name_and_a_pivot_are_stored_and_move_no_marker(tmp_path):
    points = carried(BAT)
    bat = define_prop("Bat", MarkerCloud(points, 120, tuple("ABCDE")), range(5))
    bat.renamed("Sword").with_pivot((1, 2, 3)).with_pivot("E").save(tmp_path / "sword.json")
    sword = load_prop(tmp_path / "sword.json")
    assert sword.name == "Sword" and np.allclose(sword.pivot, BAT[4] - BAT.mean(0), atol=1e-4)
    assert np.allclose(sword.with_pivot((0, 0.1, 0)).pivot, (0, 0.1, 0))
    points[100:140] = np.nan
    centred, track = (track_prop(prop, MarkerCloud(points, 120)) for prop in (bat, sword))
    assert length(track.positions - points[:, 4])[track.seen].max() < 1e-4
    assert length(markers_of(track) - markers_of(centred)).max() < 1e-4


def test_a_pivot_and_axes_can_be_set_in_the_world_and_hold_in_the_next_take():
    cloud = MarkerCloud(carried(BAT), 120)
    (found,) = find_props(cloud)
    track = found.with_pivot_at(200, (1, 2, 3), np.eye(3))
    assert np.allclose(markers_of(track), markers_of(found))
    for one in (track, track_prop(track.prop, cloud)):
        assert np.allclose(one.positions[200], (1, 2, 3), atol=1e-4)
        assert np.allclose(one.rotations[200], np.eye(3), atol=1e-4)


def test_defined_and_found_props_are_tracked_together_and_own_their_points():
    cloud = MarkerCloud(np.concatenate([carried(CUP, 1.5), carried(BAT), REFLECTIONS], axis=1), 120)
    bat, absent = Prop("Prop1", tuple("ABCDE"), BAT), Prop("Tray", tuple("ABCD"), 3 * SQUARE)
    part_of_the_bat = Prop("Handle", tuple("ABC"), BAT[:3])
    tracks = track_props(cloud, [absent, part_of_the_bat, bat])
    assert [track.prop.name for track in tracks] == ["Prop1", "Prop2"] and tracks[0].prop is bat
    assert (prop_of_points(tracks, cloud) == [1] * 3 + [0] * 5 + [-1] * 4).all()
    assert len(track_props(cloud, [bat], find=False)) == 1


@pytest.mark.parametrize("shape", [SQUARE, np.array([[0.1, 0, 0], [-0.1, 0, 0], [0, 0.3, 0]])])
def test_a_symmetric_prop_does_not_flip(shape):
    track = track_prop(Prop("Tray", tuple("ABCD")[: len(shape)], shape), captured(carried(shape), missing=0.1))
    assert rotation_error(track).max() < 5


def test_what_cannot_be_a_prop_is_refused(tmp_path):
    cloud = MarkerCloud(np.concatenate([carried(BAT), REFLECTIONS], axis=1), 120)
    (tmp_path / "new.json").write_text('{"format": "takewright-prop", "version": 2}')
    for call, message in (
        (lambda: define_prop("A", cloud, [0, 1, 1]), "three or more different"),
        (lambda: define_prop("A", cloud, [0, 1, 9]), "from 0 to 8"),
        (lambda: define_prop("A", cloud, [0, 1, 6]), "do not move rigidly"),
        (lambda: Prop("A", tuple("ABC"), np.outer([0, 1, 3], [0.1, 0.1, 0])), "in a line"),
        (lambda: track_prop(Prop("Cup", tuple("ABC"), CUP), cloud), "not in the take"),
        (lambda: Prop("Cup", tuple("ABC"), CUP).with_pivot((1, 2)), "three numbers"),
        (lambda: Prop("Cup", tuple("ABC"), CUP).renamed(" "), "needs a name"),
        (lambda: load_prop(tmp_path / "new.json"), "version 2"),
    ):
        with pytest.raises(TakewrightError, match=message):
            call()


@pytest.mark.skipif("TAKEWRIGHT_DATA" not in os.environ, reason="TAKEWRIGHT_DATA is not set")
@pytest.mark.parametrize(("file", "starts"), [("biomechzoo_ti003", "Stick"), ("gears_C3D_TA_Driver", "Marker_")])
def test_a_real_stick_and_club_are_found(file, starts):
    whole = read_markers(Path(os.environ["TAKEWRIGHT_DATA"]) / "files" / "c3d" / f"{file}.c3d")
    (track,) = find_props(MarkerCloud(whole.points[:, [name.startswith(starts) for name in whole.names]], whole.rate))
    assert len(track.prop.markers) == 6 and track.seen.mean() > 0.95
