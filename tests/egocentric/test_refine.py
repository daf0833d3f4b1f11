from dataclasses import replace

import numpy as np
import pytest
from ego_samples import LENSES
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import takewright
from takewright.arrays import length, rotate
from takewright.cli import main
from takewright.demo.ego import demo_ego, record_head_camera, run_demo, write_take
from takewright.egocentric.camera import CameraTrack
from takewright.egocentric.fisheye import Detections
from takewright.egocentric.fitting.skeleton_fit import RIG_JOINTS
from takewright.egocentric.grounding.sampling import resample
from takewright.egocentric.joints import LIMB_BONES, TOES, bone_lengths
from takewright.egocentric.pipeline import refine
from takewright.egocentric.reading import read_lens
from takewright.egocentric.result import summarise
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(scope="module")
def noisy():
    return demo_ego()


@pytest.fixture(scope="module")
def clean():
    return demo_ego(noise=0)


@pytest.fixture(scope="module")
def refined(noisy):
    return refine(noisy.track)


@pytest.fixture(scope="module")
def lens(tmp_path_factory):
    path = tmp_path_factory.mktemp("lens") / "lens.json"
    path.write_bytes(LENSES["lens.json"])
    return read_lens(path)


def with_camera(track, rows=slice(None), delay=0.0):
    camera = track.camera
    return replace(
        track,
        camera=CameraTrack.from_arrays(camera.times[rows] + delay, camera.rotations[rows], camera.positions[rows]),
    )


def shake(joints):
    return length(np.diff(joints, 2, axis=0)).mean()


def test_noise_is_removed_and_scale_and_vertical_are_found(noisy, refined):
    assert noisy.error(refined.points) < 0.75 * noisy.error(refined.before)  # most of what is left is the scale's
    assert noisy.error(refine(noisy.track, scale=noisy.scale).points) < 0.065
    assert shake(refined.points) < 0.15 * shake(refined.before)
    assert bone_lengths(refined.points)[:, LIMB_BONES].std(0).max() < 0.01
    assert refined.scale == pytest.approx(noisy.scale, rel=0.06)
    assert refined.up @ noisy.up > np.cos(np.radians(3))
    assert refined.points[..., 2].mean() == pytest.approx(noisy.joints[..., 2].mean(), abs=0.06)
    assert refined.is_scale_sure and refined.time_offset == 0 and not refined.notes


def test_the_skeleton_follows_the_joints_and_stands_on_the_floor(refined):
    assert length(refined.joints[:, RIG_JOINTS] - refined.points)[:, 1:].mean() < 0.006
    assert abs(refined.contacts.floor) < 0.01
    assert refined.contacts.planted.any(1).mean() > 0.8
    turned = (np.einsum("tjab,tjab->tj", refined.rotations[1:], refined.rotations[:-1]) - 1) / 2
    assert turned.min() > np.cos(np.radians(20))


def test_the_result_is_a_motion_like_any_other(refined):
    locked = takewright.lock_feet(refined)
    assert takewright.measure_feet(locked).drift.max() < 0.5 * takewright.measure_feet(refined).drift.max()
    hands = [refined.skeleton.names.index(name) for name in ("LeftHand", "RightHand")]
    assert_allclose(locked.joints[:, hands], refined.joints[:, hands], atol=1e-6)
    rig = replace(refined.skeleton, heads=1.2 * refined.skeleton.heads, tails=1.2 * refined.skeleton.tails, soles=None)
    played = takewright.retarget(refined, rig)
    assert_allclose(played.root[:, 2], 1.2 * refined.root[:, 2], atol=0.05)
    assert takewright.measure_feet(played).drift.max() < 0.5 * takewright.measure_feet(refined).drift.max()


def test_what_was_estimated_can_be_given(noisy, refined):
    given = {name: getattr(refined, name) for name in ("scale", "up", "floor", "time_offset")}
    again = refine(noisy.track, **given)
    assert all(np.allclose(getattr(again, name), value) for name, value in given.items())
    assert_allclose(again.points[..., 2], refined.points[..., 2], atol=0.02)


def test_a_world_that_is_level_and_in_metres_is_kept(clean):
    rotations = Rotation.from_rotvec([0.3, 0.1, 2]).as_matrix() + np.zeros((len(clean.joints), 1, 1))
    eyes = clean.joints[:, 0] + [0, 0, 0.25]
    local = (clean.joints - eyes[:, None]) @ rotations
    track = EgoTrack.from_arrays(
        local, CameraTrack.from_arrays(clean.track.times, rotations, eyes + np.array([50, 7, 3])), rate=30
    )
    assert length(refine(track, scale=1, up="Z", floor=3).points - [50, 7, 0] - clean.joints).mean() < 0.008


def test_clean_input_is_not_harmed_and_a_punch_keeps_its_speed_and_time(clean):
    joints, frames = clean.joints[:60].copy(), np.arange(60)
    jab = Rotation.from_rotvec(np.outer(1.5 * np.exp(-(((frames - 40) / 3.5) ** 2)), [-1, 0, 0])).as_matrix()
    joints[:, 2:4] = joints[:, 1:2] + rotate(jab[:, None], joints[:, 2:4] - joints[:, 1:2])
    head = np.eye(3) + np.zeros((60, 1, 1))
    take = record_head_camera(joints, head, joints[:, 0] + [0, 0, 0.1], 0, np.random.default_rng(0))
    motion = refine(take.track)
    assert take.error(motion.points) < 0.015
    true, found = (length(np.diff(path[:41, 3], axis=0)) for path in (joints, motion.joints[:, RIG_JOINTS]))
    assert 30 * true.max() > 4 and found.max() > 0.9 * true.max() and found.argmax() == true.argmax()


def test_a_wearer_who_stands_still_stays_sane_and_is_reported(clean, rng):
    joints = clean.joints[np.full(150, 25)]
    take = record_head_camera(joints, np.eye(3) + np.zeros((150, 1, 1)), joints[:, 0] + [0, 0, 0.1], 0.065, rng)
    for track in (take.track, replace(take.track, camera=replace(take.track.camera, positions=np.zeros((150, 3))))):
        motion = refine(track)
        assert not motion.is_scale_sure and "it needs clear steps" in motion.notes[0]
        assert np.ptp(motion.root, axis=0).max() < 0.12 and take.error(motion.points) < 0.07


@pytest.mark.parametrize("delay", [0.3, -0.2, 1.7e9])
def test_a_time_offset_is_found(noisy, refined, delay):
    motion = refine(with_camera(noisy.track, slice(None, None, 2), delay))
    assert motion.time_offset - delay == pytest.approx(0, abs=0.035)
    assert noisy.error(motion.points) < 1.15 * noisy.error(refined.points)


def test_tracks_that_do_not_overlap_need_their_offset(noisy, refined):
    track = replace(with_camera(noisy.track, delay=100), is_timed=True)
    with pytest.raises(TakewrightError, match="do not overlap in time"):
        refine(track)
    assert_allclose(refine(track, time_offset=100).points, refined.points, atol=0.003)


def test_gaps_in_either_track_are_bridged_and_reported(noisy):
    joints = noisy.track.joints.copy()
    joints[200:224], joints[:, TOES] = np.nan, np.nan
    track = replace(with_camera(noisy.track, np.r_[:60, 104:300]), joints=joints)
    assert refine(track).scale == pytest.approx(noisy.scale, rel=0.1)  # three seconds of steps are left
    motion = refine(track, scale=noisy.scale)
    assert noisy.error(motion.points) < 0.08 and abs(motion.contacts.floor) < 0.02
    assert "camera track were bridged: 1.5 s" in motion.notes[0] and "poses were bridged: 0.8 s" in motion.notes[1]
    found = [(one.kind, one.grade, one.start, one.stop) for one in motion.findings]
    assert found == [("camera_gap", "check", 59, 104), ("pose_gap", "check", 200, 224)]


@pytest.mark.parametrize(("rate", "frames"), [(12.5, 51), (59.94, 230), (30, 2), (30, 33)])
def test_every_frame_comes_out_at_any_rate_and_length(clean, rate, frames):
    times = 1 + np.arange(frames) / rate
    local, true = (resample(joints, clean.track.times, times) for joints in (clean.track.joints, clean.joints))
    motion = refine(EgoTrack.from_arrays(local, clean.track.camera, times=times), scale=clean.scale)
    assert (len(motion.root), len(motion.camera_rotations), motion.rate) == (frames, frames, rate)
    assert replace(clean, joints=true).error(motion.joints[:, RIG_JOINTS]) < 0.015


def test_the_camera_may_sit_elsewhere_on_the_tracked_device(noisy):
    camera, place, turn = noisy.track.camera, np.array([0.1, -0.05, 0.08]), Rotation.from_rotvec([1.2, 0.3, 0])
    rotations = camera.rotations @ turn.inv().as_matrix()
    device = replace(camera, rotations=rotations, positions=camera.positions - rotations @ place / noisy.scale)
    moved = refine(replace(noisy.track, camera=device), scale=noisy.scale, camera_offset=[*place, *turn.as_quat()])
    assert_allclose(moved.points, refine(noisy.track, scale=noisy.scale).points, atol=0.003)


def test_mirrored_poses_and_a_wrong_vertical_or_scale_are_remarked_on(noisy):
    mirrored = refine(replace(noisy.track, joints=noisy.track.joints * [-1, 1, 1])).findings[0]
    assert "mirrored" in mirrored.text and mirrored.grade == "bad"
    upside_down = refine(noisy.track, up=-noisy.up).findings[0]
    assert "upside down" in upside_down.text and upside_down.grade == "bad"
    assert "a foot is planted in only" in refine(noisy.track, scale=100 * noisy.scale).notes[-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": 0}, "above zero"),
        ({"scale": np.nan}, "above zero"),
        ({"up": "sky"}, "up cannot be"),
        ({"up": [0, 0, 0]}, "not all zero"),
        ({"floor": 5}, "the feet stand at"),
        ({"time_offset": np.nan}, "do not overlap"),
        ({"camera_offset": [0, 0]}, "X Y Z"),
        ({"camera_offset": [0, 0, 0, 1, 1, 1, 1]}, "unit quaternion"),
    ],
)
def test_bad_options_are_refused(noisy, options, cause):
    with pytest.raises(TakewrightError, match=cause):
        refine(noisy.track, **options)


def test_good_detections_help_and_poor_ones_do_no_harm(noisy, clean, lens, rng):
    def error(pixels):
        track = noisy.track if pixels is None else replace(noisy.track, detections=Detections.from_points(lens, pixels))
        return noisy.error(refine(track, scale=noisy.scale).points)

    pixels, without = lens.project(clean.track.joints), error(None)
    assert error(pixels) < 0.75 * without
    assert error(pixels + rng.normal(0, 50, pixels.shape)) < 1.05 * without
    with pytest.raises(TakewrightError, match="degrees from the 3D joints"):
        error(pixels / 4)


def test_heatmaps_give_their_peaks(lens, rng):
    centres, cells = rng.uniform(10, 54, (2, 15, 2)), np.stack(np.meshgrid(np.arange(64), np.arange(64)), -1)
    maps = 0.8 * np.exp(-(length(cells - centres[:, :, None, None]) ** 2) / (2 * 2**2))
    maps[0, 0] = 0
    found = Detections.from_heatmaps(lens, maps)
    assert np.isnan(found.pixels[0, 0]).all()
    assert_allclose(found.pixels[1], 16 * centres[1] + [128 + 7.5, 7.5], atol=2)
    assert_allclose(found.spreads[1], 32, rtol=0.15)
    assert_allclose(found.peaks[1], 0.8, atol=0.06)


def test_the_command_writes_the_skeleton_and_the_joints_and_never_over_an_input(noisy, refined, tmp_path, capsys):
    poses, camera, skeleton, joints = (tmp_path / name for name in ("in.npz", "in.txt", "out.bvh", "out.npz"))
    write_take(noisy.track, poses, camera)
    words = ["ego", str(poses), "--camera", str(camera), "-o", str(skeleton), "--joints"]
    assert main([*words, str(poses)]) == 1
    assert "it is an input" in capsys.readouterr().err and not skeleton.exists()
    assert main([*words, str(joints)]) == 0
    with np.load(joints) as written:
        assert_allclose(written["joints"], refined.points, atol=0.003)
    assert_allclose(takewright.read_bvh(skeleton).root, refined.root, atol=0.003)


def test_the_demo_scores_itself(tmp_path):
    assert any(line.startswith("Against the truth") for line in run_demo(tmp_path))
    assert len(takewright.read_bvh(tmp_path / "ego-solved.bvh").root) == 300


@pytest.mark.parametrize(
    ("size", "scale", "is_metric"), [(1.03, None, True), (1.03, "auto", False), (1.2, None, False)]
)
def test_a_scale_that_agrees_with_metres_is_taken_to_be_1(noisy, size, scale, is_metric):
    camera = replace(noisy.track.camera, positions=noisy.track.camera.positions * noisy.scale / size)
    motion = refine(replace(noisy.track, camera=camera), scale=scale)
    assert (motion.scale == 1) == is_metric == ("metric" in summarise(motion)[1])
