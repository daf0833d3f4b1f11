"""A headset's recording in one file, in each form that loggers write, and with what goes wrong in them."""

import json

import numpy as np
import pytest
from ego_samples import npz, table
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from takewright.arrays import length
from takewright.body import rig
from takewright.cli import main
from takewright.demo.ego import perform_joints
from takewright.egocentric.joints import WRISTS
from takewright.egocentric.pipeline import refine
from takewright.egocentric.reading import is_headset_recording, read_camera, read_ego
from takewright.egocentric.wearer import measure_stature
from takewright.errors import TakewrightError

pytestmark = pytest.mark.filterwarnings("error")

# Someone stands and works with their hands, on OpenXR's axes and in metres.
TIMES = np.arange(240) / 60
DEVICES = ("head", "left_hand", "right_hand")
TO_UNITY, TO_UNREAL = np.diag([1.0, 1, -1]), np.array([[0, 0, -1.0], [1, 0, 0], [0, 1, 0]])


def work(times=TIMES, ahead=0.35):
    waves = np.sin(np.multiply.outer(times, np.linspace(1, 3, 9))).reshape(-1, 3, 3)
    positions = np.array([[0.3, 1.62, 0], [0.1, 1.2, -ahead], [0.5, 1.2, -ahead]]) + waves * [[0.02], [0.1], [0.1]]
    return positions, Rotation.from_rotvec(0.3 * waves[..., ::-1].reshape(-1, 3)).as_matrix().reshape(-1, 3, 3, 3)


POSITIONS, ROTATIONS = work()


def turns(rotations, convert):
    return convert(Rotation.from_matrix(rotations.reshape(-1, 3, 3))).reshape(*rotations.shape[:2], -1)


def log(positions=POSITIONS, rotations=ROTATIONS, clock=("time", TIMES), axes=None, devices=DEVICES, parts=None):
    if axes is not None:
        positions, rotations = positions @ axes.T, axes @ rotations @ axes.T
    suffixes, values = parts or ("_rot_x _rot_y _rot_z _rot_w", turns(rotations, Rotation.as_quat))
    headings = [device + suffix for device in devices for suffix in f"_pos_x _pos_y _pos_z {suffixes}".split()]
    cells = np.dstack([positions, values])[:, : len(devices)].reshape(len(positions), -1)
    return table([[clock[0], *headings], *([tick, *row] for tick, row in zip(clock[1], cells.tolist(), strict=True))])


@pytest.fixture
def read(tmp_path):
    def read_data(data, name="take.csv", **options):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_ego(tmp_path / name, **options)

    return read_data


def assert_is_the_work(track, atol=1e-5):
    """The hands are where they were, as the head sees them: to its right, behind it and below it."""
    camera = track.camera
    head_axes = camera.rotations_at(track.times) @ camera.head_axes
    seen = camera.scale * (track.joints[:, WRISTS] - camera.positions_at(track.times)[:, None]) @ head_axes
    positions, rotations = work(track.times - track.times[0])
    true = (positions[:, 1:] - positions[:, :1]) @ rotations[:, 0]
    assert np.linalg.det(camera.head_axes) > 0
    assert_allclose(seen, true[..., [0, 2, 1]] * [1, 1, -1], atol=atol)
    assert_allclose(camera.scale * camera.positions @ camera.up, 1.62, atol=0.021)


@pytest.mark.parametrize("axes", [np.eye(3), TO_UNITY, TO_UNREAL], ids=["openxr", "unity", "unreal"])
@pytest.mark.parametrize("per_metre", [1, 100])
def test_the_hands_show_the_engine_and_the_units(read, axes, per_metre):
    assert_is_the_work(read(log(per_metre * POSITIONS, axes=axes)))


@pytest.mark.parametrize("data", [log(*work(ahead=0), axes=TO_UNITY), log(devices=["hmd"])], ids=["hanging", "none"])
def test_where_the_hands_do_not_show_the_handedness_it_is_asked_for(read, data):
    with pytest.raises(TakewrightError, match="--engine"):
        read(data)
    assert read(data, engine="unity").camera.positions[0, 0] == pytest.approx(-0.3)


def test_euler_angles_are_read_as_their_engine_has_them(read):
    unity = turns(TO_UNITY @ ROTATIONS @ TO_UNITY, lambda turn: turn.as_euler("YXZ", degrees=True)[:, [1, 0, 2]])
    data = log(axes=TO_UNITY, parts=("_rot_x _rot_y _rot_z", unity % 360))
    with pytest.raises(TakewrightError, match=r"Euler angles.*--engine"):
        read(data)
    assert_is_the_work(read(data, engine="unity"))
    unreal = turns(TO_UNREAL @ ROTATIONS @ TO_UNREAL.T, lambda turn: turn.as_euler("ZYX", degrees=True) * [1, -1, -1])
    assert_is_the_work(read(log(axes=TO_UNREAL, parts=(".Yaw .Pitch .Roll", unreal)), engine="unreal"))


def matrices(rotations=ROTATIONS):
    whole = np.tile(np.eye(4), (len(TIMES), 3, 1, 1))
    whole[..., :3, :3], whole[..., :3, 3] = rotations, POSITIONS
    return whole


@pytest.mark.parametrize("is_transposed", [False, True])
def test_matrices_in_a_table(read, is_transposed):
    headings = [f"{device}_m{row}{column}" for device in DEVICES for row in range(4) for column in range(4)]
    cells = (matrices().swapaxes(2, 3) if is_transposed else matrices()).reshape(len(TIMES), -1)
    assert_is_the_work(read(table([["time", *headings], *np.c_[TIMES, cells].tolist()])))


def test_vision_pros_matrices(read):
    camera, left, right = matrices(ROTATIONS * [1, -1, -1]).swapaxes(0, 1)
    arrays = {"transforms/camera": camera, "transforms/leftHand": left, "transforms/rightHand": right}
    assert_is_the_work(read(npz(fps=60, **arrays), "take.npz"))


def test_webvrs_json(read):
    angles = turns(ROTATIONS, lambda turn: turn.as_euler("YXZ", degrees=True)[:, [1, 0, 2]])

    def pose(frame, device):
        position, rotation = (dict(zip("xyz", part[frame, device], strict=True)) for part in (POSITIONS, angles))
        return {"timestamp": 5000 + 1000 * TIMES[frame], "position": position, "rotation": rotation}

    names = ("camera", "leftHand", "right")
    devices = {name: {"poses": [pose(frame, at) for frame in range(len(TIMES))]} for at, name in enumerate(names)}
    assert_is_the_work(read(json.dumps({"recording": devices}), "take.json"))
    del devices["right"]["poses"][3]["rotation"]
    with pytest.raises(TakewrightError, match="a pose of 'right' lacks"):
        read(json.dumps(devices), "take.json")


@pytest.mark.parametrize(
    "clock",
    [
        ("timestamp", 1000 * TIMES),
        ("timestamp", 1.7e12 + 1000 * TIMES),
        ("timestamp", [133_000_000_000_000_000 + round(1e7 * time) for time in TIMES]),
        ("delta_time_ms", 1000 * TIMES),
        ("deltaTime", np.full(len(TIMES), 1 / 60)),
    ],
    ids=["ms", "ms since 1970", "FILETIME", "ms since the start", "steps"],
)
def test_clocks(read, clock):
    track = read(log(clock=clock))
    assert track.rate == pytest.approx(60, abs=0.01)
    assert_is_the_work(track, atol=1e-4)


def test_uneven_and_repeated_times_are_resampled_and_not_warped(read, rng):
    times = np.repeat(np.cumsum(np.r_[0, rng.uniform(0.004, 0.03, 200)]), rng.integers(1, 3, 201))
    track = read(log(*work(times), clock=("time", times)))
    assert np.ptp(np.diff(track.times)) < 1e-9
    assert_is_the_work(track, atol=0.001)


@pytest.mark.parametrize("fault", ["placeholder", "frozen", "flag"])
def test_a_lost_hand_is_a_gap_and_is_reported(read, fault):
    positions, flags = POSITIONS.copy(), np.ones((len(TIMES), 3, 1))
    positions[100:160, 1] = {"placeholder": 0, "frozen": POSITIONS[99, 1], "flag": POSITIONS[100:160, 1]}[fault]
    flags[100:160, 1] = fault != "flag"
    parts = "_qx _qy _qz _qw _is_tracked", np.dstack([turns(ROTATIONS, Rotation.as_quat), flags])
    track = read(log(positions, parts=parts))
    assert np.flatnonzero(np.isnan(track.joints[:, WRISTS, 0]).any(1)).tolist() == list(range(100, 160))
    assert "the left hand was not tracked for 1.0 s" in refine(track).notes[0]


def test_a_lost_head_is_bridged_and_its_hands_are_still_reached(read):
    positions = POSITIONS.copy()
    positions[60:180, 0] = 0
    motion = refine(read(log(positions)))
    assert np.ptp(motion.joints[:, 0, 2]) < 0.05 and "gaps in the camera track" in motion.notes[0]
    assert length(motion.joints[:, rig.bones("Hand")] - motion.before[:, WRISTS]).max() < 0.005


@pytest.mark.parametrize(("sway", "is_worn"), [(0, False), (0.01, True)], ids=["on a table", "crouching"])
def test_a_headset_that_is_put_down_ends_the_take(read, sway, is_worn):
    times = np.arange(480) / 60
    positions, rotations = work(times)
    lowered = np.clip(times - 5, 0, 1)[:, None, None]
    rest = POSITIONS[0] - [0, 0.7, 0] + sway * np.sin(3 * times)[:, None, None]
    track = read(log(positions + lowered * (rest - positions), rotations, ("time", times)))
    assert track.times[-1] == pytest.approx(8 if is_worn else 5.05, abs=0.05)
    assert any("put down" in note for note in refine(track).notes) != is_worn


def test_the_head_stays_under_the_headset(read):
    motion = refine(read(log()))
    head = rig.INDEX["Head"]
    eyes = np.einsum("tab,ta->tb", motion.world_rotations[:, head], motion.camera_positions - motion.joints[:, head])
    assert np.ptp(eyes, axis=0).max() < 0.015


def test_long_reaches_are_shared_by_the_arms_the_shoulders_and_a_grip(read):
    outstretched = POSITIONS + np.array([[0, 0, 0], [-0.55, 0.15, 0.2], [0.55, 0.15, 0.2]])
    outstretched[100:104, 2] += [0, 0.15, -0.45]  # further than the arm is made for
    motion = refine(read(log(outstretched), engine="openxr"))
    shoulders, elbows, wrists = (motion.joints[:, rig.bones(bone)] for bone in ("Arm", "ForeArm", "Hand"))
    extension = length(wrists - shoulders) / (length(elbows - shoulders) + length(wrists - elbows))
    assert (extension > 0.995).mean() < 0.05
    grips = length(wrists - motion.before[:, WRISTS])
    assert grips.mean() > 0.01 and np.ptp(grips) < 0.06


@pytest.mark.parametrize("height", [1.55, 1.9])
@pytest.mark.parametrize("seated", [False, True])
def test_the_height_and_a_chair_are_obeyed(read, height, seated):
    motion = refine(read(log(POSITIONS - [0, 4, 0])), height=height, seated=seated)
    assert measure_stature(motion.points) == pytest.approx(height, rel=0.04)
    hips, knees, toes = (motion.joints[:, rig.bones(bone), 2].mean() for bone in ("UpLeg", "Leg", "ToeBase"))
    assert (hips - knees < 0.12) == seated and 0 < toes < 0.06


def test_a_given_floor_is_trusted(read):
    assert refine(read(log()), floor=1.2).floor == 1.2


def test_one_file_is_all_that_the_command_needs(tmp_path, capsys):
    (tmp_path / "take.csv").write_text(log(clock=("time", 3 * TIMES)))
    assert not main(["ego", str(tmp_path / "take.csv"), "-o", str(tmp_path / "take.bvh")])
    assert "at 40 Hz" in capsys.readouterr().out


def test_a_table_of_markers_is_no_headsets_recording(tmp_path):
    (tmp_path / "take.csv").write_text(log())
    (tmp_path / "markers.csv").write_text("Time,Head_X,Head_Y,Head_Z\n0,1,2,3\n")
    assert is_headset_recording(tmp_path / "take.csv") and not is_headset_recording(tmp_path / "markers.csv")


def test_euroc_and_kitti_tracks(tmp_path):
    _, rotations, positions = perform_joints(1)
    headings = ["#timestamp", *(f" p_RS_R_{axis} [m]" for axis in "xyz"), *(f" q_RS_{axis} []" for axis in "wxyz")]
    poses = np.c_[positions, np.roll(Rotation.from_matrix(rotations).as_quat(), 1, 1)].tolist()
    rows = [[1403636580000000000 + frame * 5000000, *pose] for frame, pose in enumerate(poses)]
    (tmp_path / "data.csv").write_text(table([headings, *rows]))
    np.savetxt(tmp_path / "00.txt", np.dstack([rotations, positions]).reshape(-1, 12))
    for name, step in (("data.csv", 0.005), ("00.txt", 0.1)):
        camera = read_camera(tmp_path / name, rate=10)
        assert_allclose(np.diff(camera.times), step, atol=1e-6)
        assert_allclose(camera.positions, positions, atol=1e-6)
        assert_allclose(camera.rotations, rotations, atol=1e-5)
