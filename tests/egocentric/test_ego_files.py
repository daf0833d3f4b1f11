import io
import json
import zipfile

import ego_samples as samples
import numpy as np
import pytest
from ego_samples import CAMERAS, CONFIDENCE, HANDS, JOINTS, LENSES, POSES, POSITIONS, ROTATIONS, TIMES, npz, table
from numpy.testing import assert_allclose

from takewright.arrays import length, unit
from takewright.egocentric.joint_sets import JOINT_SETS, match_joints
from takewright.egocentric.joints import NAMES, SHOULDERS, TOES, WRISTS
from takewright.egocentric.reading import read_camera, read_ego, read_lens
from takewright.errors import TakewrightError
from takewright.formats.poses import pose_limits


@pytest.fixture
def saved(tmp_path):
    def save(name, data):
        (tmp_path / name).unlink(missing_ok=True)
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@pytest.fixture
def read(saved):
    camera = saved("camera.txt", CAMERAS["tum.txt"])
    return lambda name, data, **options: read_ego(saved(name, data), camera, **options)


RESAVED = {
    "as is": lambda text: text,
    "mark and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(" ", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t").replace(" ", "\t"),
    "upper case": str.upper,
    "title and blank rows": lambda text: "Take 3, second try\n\n" + text.replace("\n", "\n\n"),
    "no last line break": str.rstrip,
}


@pytest.mark.parametrize("name", POSES)
def test_every_format_gives_the_same_poses(read, name):
    track = read(name, POSES[name])
    assert_allclose(track.joints, JOINTS)
    assert_allclose(track.confidence, CONFIDENCE)
    assert track.rate == 25


@pytest.mark.parametrize("change", RESAVED)
def test_tables_may_be_saved_again(read, saved, change):
    for name in ("wide.csv", "long.csv"):
        assert_allclose(read(name, RESAVED[change](POSES[name].decode())).joints, JOINTS)
    for name in ("tum.txt", "aria.csv"):
        camera = read_camera(saved(name, RESAVED[change](CAMERAS[name].decode())))
        assert_allclose(np.c_[camera.times, camera.positions], np.c_[TIMES, POSITIONS])


@pytest.mark.parametrize("heading", ["{name}.{part}", "{part}_{name}", "{name} {part} (m)", "{name}{part}"])
def test_headings_may_be_spelled_otherwise(read, heading):
    assert_allclose(read("a.csv", table(samples.wide_rows(heading, "XYZ"))).joints, JOINTS)


def test_frames_that_a_table_skips_come_out_unseen(read):
    rows = np.c_[np.arange(8) + 100, JOINTS.reshape(8, -1)][[0, 1, 2, 5, 6, 7]]
    track = read("bare.csv", table(rows.tolist()), rate=25)
    assert_allclose(track.joints[5:], JOINTS[5:])
    assert np.isnan(track.joints[3:5]).all() and not track.is_timed


@pytest.mark.parametrize("factor", [100, 1000])
def test_centimetres_and_millimetres_are_recognised(read, factor):
    assert_allclose(read("a.npz", npz(joints=factor * JOINTS, fps=25)).joints, JOINTS)


@pytest.mark.parametrize("joint_set", ["coco", "mediapipe", "h36m"])
def test_other_joint_sets_are_mapped_and_a_missing_neck_is_inferred(read, joint_set):
    ours = {"thorax": 0, "left_foot_index": 14, "right_foot_index": 10} | {name: i for i, name in enumerate(NAMES)}
    names = JOINT_SETS[joint_set]
    theirs = JOINTS[:, [ours.get(name, 3) for name in names]]
    by_order = read("a.npz", npz(joints=theirs, fps=25), joint_set=joint_set).joints
    by_name = read("a.npz", npz(joints=theirs[:, ::-1], fps=25, names=[name.upper() for name in names[::-1]])).joints
    assert_allclose(by_order, by_name)
    limbs = np.setdiff1d(np.arange(1, 15), TOES)
    assert_allclose(by_name[:, limbs], JOINTS[:, limbs])
    assert np.isnan(by_name[:, TOES]).all() == (joint_set != "mediapipe")
    assert length(by_name[:, 0] - JOINTS[:, SHOULDERS].mean(1)).max() < 0.12


def test_a_rigs_bones_are_known_by_the_joints_at_which_they_start():
    parts = ["Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase"]
    names = ["mixamorig:Neck", *(f"mixamorig:{side}{part}" for side in ("Left", "Right") for part in parts)]
    assert match_joints(names).tolist() == [0, 10, 11, 12, 2, 3, 4, 13, 14, 15, 16, 5, 6, 7, 8]


# Each maker's names for the left side: those of our seven joints, and then some that are not ours.
_OPENXR = "ARM_UPPER ARM_LOWER HAND_WRIST UPPER_LEG LOWER_LEG FOOT_ANKLE FOOT_BALL SHOULDER HAND_WRIST_TWIST HAND_PALM"
_UNREAL = "upperarm lowerarm hand thigh calf foot ball clavicle ik_hand ik_foot"
_ARKIT = "arm forearm hand upLeg leg foot toes shoulder_1 toesEnd"
MAKERS = {
    "OpenXR": [f"XR_FULL_BODY_JOINT_LEFT_{part}_META" for part in _OPENXR.split()],
    "Quest in Unity": [f"FullBody_Left{part.title().replace('_', '')}" for part in _OPENXR.split()],
    "Unreal": [f"{part}_l" for part in _UNREAL.split()],
    "SMPL": [
        f"left_{part}" for part in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "foot", "hand", "collar")
    ],
    "ARKit": [f"left_{part}_joint" for part in _ARKIT.split()],
}


@pytest.mark.parametrize("maker", MAKERS)
def test_makers_joint_names_are_known(maker):
    assert match_joints(MAKERS[maker])[[4, 5, 6, 11, 12, 13, 14]].tolist() == list(range(7))


@pytest.mark.parametrize(
    "names",
    [
        ["left.forearmArm", "left.forearmWrist", "left.wrist", "right.wrist"],
        [
            "XR_BODY_JOINT_HEAD_FB",
            "XR_BODY_JOINT_ROOT_FB",
            *(f"XR_BODY_JOINT_{s}_HAND_WRIST_FB" for s in ("LEFT", "RIGHT")),
        ],
        ["CenterEyeAnchor", "LeftEyeAnchor", "LeftHandAnchor", "RightHandAnchor"],
    ],
)
def test_hands_alone_are_known(names):
    assert match_joints(names).tolist() == [-1, -1, -1, 3, -1, -1, 2, *[-1] * 8]


@pytest.mark.parametrize("name", ["hand_tracking_results.csv", "wrist_and_palm_poses.csv"])
def test_arias_hands_are_read_and_a_lost_one_is_unseen(read, name):
    track = read(name, HANDS[name])
    expected = JOINTS[:, WRISTS].copy()
    expected[3, 0] = np.nan
    assert track.rate == 50  # twice the file's, which is under 30
    assert_allclose(track.joints[::2, WRISTS], expected)
    assert_allclose(track.times[::2], TIMES)
    assert_allclose(track.wrist_rotations[::2, 1], ROTATIONS.as_matrix(), atol=1e-3)
    assert np.isnan(track.wrist_rotations[5:8, 0]).all()


def test_wrists_rotations_are_read_from_tables_and_arrays(read):
    values = np.dstack([JOINTS[:, WRISTS], np.stack([ROTATIONS.as_quat()] * 2, 1)])
    headings = [
        f"{side}_wrist_{part}" for side in ("left", "right") for part in ("x", "y", "z", "qx", "qy", "qz", "qw")
    ]
    files = {
        "a.csv": table([headings, *values.reshape(8, -1).tolist()]),
        "a.npz": npz(joints=values[..., :3], rotations=values[..., 3:]),
        "a.json": json.dumps({"joints": values[..., :3].tolist(), "rotations": values[..., 3:].tolist()}),
    }
    for name, data in files.items():
        assert_allclose(read(name, data, rate=30).wrist_rotations[:, 0], ROTATIONS.as_matrix(), atol=1e-6)


def test_arias_new_maps_are_read(saved):
    rows = samples.aria_rows()
    for row in rows[6:]:
        row[0] = "c-d"
    assert_allclose(read_camera(saved("aria.csv", table(rows))).map_starts, TIMES[5:6])


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"joints": JOINTS.reshape(8, 45)}, r"shape \(frames, joints, 3\), not \(8, 45\)"),
        ({"joints": JOINTS[..., :2]}, "shape"),
        ({"joints": JOINTS[:, :14]}, "14 unnamed joints"),
        ({"joints": JOINTS[:, np.arange(17) % 15]}, "coco or h36m"),
        ({"joints": JOINTS[:1]}, "two frames"),
        ({"joints": JOINTS * np.nan}, "every one is NaN"),
        ({"joints": JOINTS * 10}, "units"),
        ({"joints": JOINTS - JOINTS[:, [7, 11]].mean(1, keepdims=True)}, "camera on the head"),
        ({"joints": JOINTS, "confidence": CONFIDENCE.T}, "confidence must have the shape"),
        ({"joints": JOINTS, "fps": 0}, "frame rate is 0"),
        ({"joints": JOINTS, "times": TIMES[::-1]}, "must rise"),
        ({"joints": JOINTS, "times": TIMES * 1000}, "in seconds"),
        ({"joints": JOINTS, "names": np.array([{}], object)}, "Python objects"),
        ({"joints": JOINTS[:, :2], "names": ["tail", "fin"]}, "none of its joints"),
        ({"points": JOINTS}, "no `joints`"),
    ],
)
def test_bad_poses_are_refused_with_their_cause(read, arrays, cause):
    with pytest.raises(TakewrightError, match=f"bad.npz: .*{cause}"):
        read("bad.npz", npz(**{"fps": 25} | arrays))


def test_nothing_is_allocated_on_a_headers_word(read):
    array, archive = io.BytesIO(), io.BytesIO()
    np.lib.format.write_array_header_1_0(array, {"descr": "<f8", "fortran_order": False, "shape": (10**12, 15, 3)})
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("joints.npy", array.getvalue())
    with pytest.raises(TakewrightError, match="not a whole NumPy array"):
        read("vast.npz", archive.getvalue())


def test_limits_are_stated(read, monkeypatch):
    with pytest.raises(TakewrightError, match="over the limit of 7,200"):
        read("long.npz", npz(joints=JOINTS, times=np.r_[TIMES[:7], 1e6]))
    monkeypatch.setattr(pose_limits, "MAX_POSES", 5)
    with pytest.raises(TakewrightError, match="8 frames are over the limit of 5"):
        read("wide.csv", POSES["wide.csv"])


@pytest.mark.parametrize("name", CAMERAS)
def test_every_format_gives_the_same_camera(saved, name):
    camera = read_camera(saved(name, CAMERAS[name]), rate=25)
    assert_allclose(np.c_[camera.times, camera.positions], np.c_[TIMES, POSITIONS], atol=1e-5)
    assert_allclose(camera.rotations, ROTATIONS.as_matrix(), atol=1e-5)
    assert (camera.scale, camera.up is not None) == ((1, True) if name == "aria.csv" else (None, False))


def test_colmap_images_are_timed_by_their_numbers_so_that_lost_ones_leave_a_gap(saved):
    numbers = np.array([3, 4, 5, 8, 9, 10, 11, 12])
    camera = read_camera(saved("images.txt", samples.colmap_text("take 2/{}.jpg", numbers)), rate=10)
    assert_allclose(np.c_[camera.times, camera.positions], np.c_[(numbers - 1) / 10, POSITIONS], atol=1e-5)


def test_nanoseconds_since_1970_and_lost_poses_are_understood(saved):
    rows = [[f"{1e9 * row[0]:.0f}", *row[1:]] for row in samples.tum_rows(1.7e9)]
    rows[3][1:] = [0] * 7
    assert_allclose(read_camera(saved("a.txt", table(rows, " "))).times - 1.7e9, np.delete(TIMES, 3), atol=1e-5)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([row[1:] for row in samples.tum_rows()], "7 numbers"),
        ([[*row[:4], 1, 2, 3, 4] for row in samples.tum_rows()], "unit quaternion"),
        ([[row[0], *["nan"] * 7] for row in samples.tum_rows()], "fewer than two poses"),
        ([*samples.tum_rows(), ["#DIV/0!", 1, 2, 3, 0, 0, 0, 1]], "line 9: '#DIV/0!' is not a number"),
        ([*samples.tum_rows(), [1, 2, 3]], "line 9: it has 3 cells"),
    ],
)
def test_bad_camera_tracks_are_refused_with_their_cause(saved, rows, cause):
    with pytest.raises(TakewrightError, match=f"bad.txt: .*{cause}"):
        read_camera(saved("bad.txt", table(rows, " ")))


@pytest.mark.parametrize("name", LENSES)
def test_a_lens_projects_and_unprojects(saved, name):
    lens = read_lens(saved(name, LENSES[name]))
    radius = 330 * np.pi / 4
    assert_allclose(lens.project(np.array([1.0, 0, 1])), [650 + radius, 520 + 0.002 * radius])
    assert_allclose(lens.rays(lens.project(JOINTS[:, 7:])), unit(JOINTS[:, 7:]), atol=1e-3)


def test_a_lens_whose_polynomials_disagree_is_refused(saved):
    with pytest.raises(TakewrightError, match="each other's inverse"):
        read_lens(saved("a.json", json.dumps(samples.lens_fields() | {"polynomialW2C": [600, 380]})))


@pytest.mark.filterwarnings("error", "ignore:the table is cut short")
@pytest.mark.parametrize("name", [*POSES, *HANDS, *CAMERAS, *LENSES])
def test_a_cut_or_corrupted_file_is_refused_or_valid(read, saved, name):
    original, rng = np.frombuffer((POSES | HANDS | CAMERAS | LENSES)[name], np.uint8), np.random.default_rng(3)
    troublesome, refused = np.frombuffer(b'\0\xff\t\n",.-e9[]{} ', np.uint8), 0
    for trial in range(150):
        data = original[: rng.integers(1, len(original))] if trial % 3 == 0 else original.copy()
        if trial % 3:
            data[rng.integers(min(len(data), rng.choice([200, 10**6])), size=2)] = rng.choice(troublesome, 2)
        try:
            if name in POSES | HANDS:
                track = read(name, data.tobytes())
                assert track.joints.shape == (len(track.times), 15, 3) and not (length(track.joints) > 10).any()
            elif name in CAMERAS:
                camera = read_camera(saved(name, data.tobytes()))
                assert (np.diff(camera.times) > 0).all() and np.isfinite(camera.positions_at(camera.times)).all()
            else:
                assert np.isfinite(read_lens(saved(name, data.tobytes())).project(JOINTS)).all()
        except TakewrightError as error:
            assert name in str(error) and len(str(error).splitlines()) == 1
            refused += 1
    assert refused


def test_real_trackers_files_are_read(recordings):
    folder = recordings / "files/camera"
    aria, colmap = (read_camera(folder / name) for name in ("aria_closed_loop_trajectory.csv", "colmap_images.txt"))
    assert (len(aria.times), aria.times[0], aria.up.tolist()) == (1499, pytest.approx(149.20261), [0, 0, 1])
    assert len(colmap.times) == 5
    assert read_camera(folder / "orbslam_mono_keyframes.txt").times[0] == pytest.approx(1311868171.131477, abs=1e-5)
    assert read_camera(folder / "openvslam_frame_trajectory.txt").positions[1, 1] == 0.0332724005
    assert_allclose(read_lens(folder / "ocamcalib_results.txt").centre, [958.31491, 630.10294])
    assert_allclose(read_lens(folder / "fisheye.calibration.json").centre, [659.70871, 530.05566])
