from dataclasses import asdict, fields, replace

import numpy as np
import pytest

from takewright import TakewrightError
from takewright.demo.ego import demo_ego
from takewright.editing import archive, ego_tracks
from takewright.editing.ego_refined import SceneCamera
from takewright.editing.session import Session
from takewright.egocentric.fisheye import Detections, Fisheye
from takewright.egocentric.joints import NAMES


@pytest.fixture(scope="module")
def track():
    return demo_ego(2).track


def test_a_track_comes_back_from_storage_with_its_lens(track, rng):
    lens = Fisheye(rng.random(3), rng.random(4), np.array([5.0, 6]), np.array([10.0, 12]), np.eye(2))
    detections = Detections.from_points(lens, rng.random((len(track.joints), 15, 2)))
    for whole in (track, replace(track, camera=track.camera.with_known(2.5, "Y"), detections=detections)):
        back = archive.decode_changes(archive.encode_changes(Session(whole))).ego
        np.testing.assert_allclose(back.joints, whole.joints, atol=1e-6)
        np.testing.assert_equal(asdict(replace(back, joints=whole.joints)), asdict(whole))


def test_the_stored_names_are_those_of_saved_files(track):
    stored = {"track": ("confidence", "times", "is_timed"), "camera": ("times", "turns", "places", "is_timed")}
    arrays = archive.unpack(archive.encode_changes(Session(track))["ego"])[1]
    assert arrays.keys() >= {f"{one}/{name}" for one in stored for name in stored[one]}
    assert [one.name for one in fields(Fisheye)] == ["to_ray", "to_radius", "centre", "size", "affine"]


def test_points_are_known_to_be_in_the_world_or_in_the_cameras_frame(track):
    rotations, positions = track.camera.rotations, track.camera.positions + 2
    matrices = np.concatenate([rotations @ ego_tracks.SCENE_CAMERA, positions[..., None]], axis=2)
    camera = SceneCamera(track.camera.times, matrices)
    in_world = track.joints @ rotations.swapaxes(1, 2) + positions[:, None]
    for points in (track.joints, in_world):
        found = ego_tracks.adopt_poses(points, track.times, NAMES, camera, "AUTO", None).ego
        np.testing.assert_allclose(found.joints, track.joints, atol=1e-4)
    with pytest.raises(TakewrightError, match="not a camera file"):
        ego_tracks.adopt_poses(in_world, track.times, NAMES, "camera.txt", "WORLD", None)
