import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.exporting import Output, encode_motion
from takewright.formats.bvh.writer import encode_bvh
from takewright.formats.text.printing import encode_rows
from takewright.maths.euler import ORDERS, continuous_angles, safest_order
from takewright.motion import Motion, Skeleton


def a_motion(bones=22, frames=20):
    rng = np.random.default_rng(3)
    heads = surface().joints[:bones]
    skeleton = Skeleton(rig.NAMES[:bones], rig.PARENTS[:bones], heads, heads + 0.05 * rig.ALONG[:bones])
    rotations = Rotation.from_quat(rng.normal(size=(frames * bones, 4))).as_matrix().astype(np.float32)
    return Motion(skeleton, rng.normal(0, 3, (frames, 3)), rotations.reshape(frames, bones, 3, 3), 119.88)


def play(data):
    """World positions (frames, 3) by name, in the file's units and axes. An End Site is "<its bone> end"."""
    hierarchy, motion = data.decode().split("MOTION\n")
    values = np.loadtxt(motion.splitlines()[2:], ndmin=2)
    columns = iter(values.T)
    places, stack, name = {}, [], None
    for word, *rest in map(str.split, hierarchy.splitlines()):
        if word in ("ROOT", "JOINT", "End"):
            name = f"{name} end" if word == "End" else rest[0]
        elif word == "OFFSET":
            place, turn = stack[-1] if stack else (0, Rotation.identity())
            places[name] = place + turn.apply(np.array(rest, float))
            stack.append((places[name], turn))
        elif word == "CHANNELS":
            channels = np.stack([next(columns) for _ in rest[1:]], axis=1)
            if rest[0] == "6":
                places[name] = places[name] + channels[:, :3]
            local = Rotation.from_euler("".join(label[0] for label in rest[-3:]), channels[:, -3:], degrees=True)
            stack[-1] = places[name], stack[-1][1] * local
        elif word == "}":
            stack.pop()
    assert next(columns, None) is None
    return places


def in_file_axes(points):
    return 100 * np.stack([points[..., 0], points[..., 2], -points[..., 1]], axis=-1)


@pytest.mark.parametrize(("bones", "frames"), [(22, 1), (52, 20)])
def test_joints_and_end_sites_land_where_the_motion_has_them(bones, frames):
    motion = a_motion(bones, frames)
    skeleton, places = motion.skeleton, play(encode_bvh(motion))
    for bone, name in enumerate(skeleton.names):
        assert_allclose(places.pop(name), in_file_axes(motion.joints[:, bone]), atol=2e-3)
        if bone not in skeleton.parents:
            tail = motion.joints[:, bone] + motion.world_rotations[:, bone] @ (skeleton.tails - skeleton.heads)[bone]
            assert_allclose(places.pop(f"{name} end"), in_file_axes(tail), atol=2e-3)
    assert not places


def test_the_root_the_frames_and_the_rate():
    text = encode_bvh(a_motion()).decode()
    assert text.startswith("HIERARCHY\nROOT Hips\n{\n\tOFFSET 0 0 0\n\tCHANNELS 6 Xposition Yposition Zposition ")
    assert text.count("position") == 3 and "\nFrames: 20\n" in text
    assert 1 / float(text.split("Frame Time:")[1].split()[0]) == pytest.approx(119.88, rel=1e-9)


def test_a_name_cannot_break_the_file():
    motion = a_motion()
    skeleton = replace(motion.skeleton, names=("Zoë {left}\nhip", *motion.skeleton.names[1:]))
    assert next(iter(play(encode_bvh(replace(motion, skeleton=skeleton))))) == "Zoë__left__hip"


def test_a_motion_with_no_frames_or_with_nan_is_refused():
    motion = a_motion()
    with pytest.raises(TakewrightError, match="no frames"):
        encode_bvh(replace(motion, root=motion.root[:0], rotations=motion.rotations[:0]))
    motion.rotations[4, 7] = np.nan
    with pytest.raises(TakewrightError, match="not finite"):
        encode_bvh(motion)


def turns_of(order, degrees):
    return Rotation.from_euler(order, degrees, degrees=True).as_matrix().astype(np.float32).transpose(1, 2, 0)


@pytest.mark.parametrize("order", ORDERS)
def test_angles_run_on_through_whole_turns_and_gimbal_lock(order):
    steps = np.arange(721.0)
    angles = np.c_[10 + 1.5 * steps, steps, -20 - 0.7 * steps]  # locked exactly, four times
    found = np.degrees(continuous_angles(turns_of(order, angles), order)).T
    assert_allclose(turns_of(order, found), turns_of(order, angles), atol=1e-5)
    assert_allclose(found, angles, atol=1.6)


@pytest.mark.parametrize("order", ORDERS)
def test_a_bone_that_stays_in_gimbal_lock(order):
    turns = turns_of(order, np.c_[np.arange(50), np.full(50, 90), np.zeros(50)])
    found = np.degrees(continuous_angles(turns, order)).T
    assert_allclose(turns_of(order, found), turns, atol=1e-5)
    assert np.abs(np.diff(found, axis=0)).max() < 1.01


@pytest.mark.parametrize("axis", "XYZ")
def test_the_axis_that_a_bone_swings_about_is_never_the_middle_one(axis):
    assert safest_order(turns_of(axis, np.arange(150.0)[:, None]))[1] != axis


def test_numbers_print_as_printf_has_them():
    rng = np.random.default_rng(4)
    table = rng.normal(size=(5000, 7)) * 10.0 ** rng.integers(-5, 9, (5000, 7))
    table[0] = -0.5, 0, 999.99996, -1000, 1_000_001.5, -0.00001, 20_000
    expected = [" ".join(f"{value:z.4f}" for value in row) for row in table.round(4).tolist()]
    assert b"".join(encode_rows(table)).decode().split("\n") == [*expected, ""]


def test_the_writer_does_not_import_scipy():
    code = "import sys, takewright.formats.bvh.writer; print('scipy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("order", ORDERS)
def test_a_chosen_rotation_order_is_every_bones_and_changes_no_pose(order):
    chosen = encode_motion(a_motion(), Output(rotation_order=order.lower()))
    assert chosen.count(" ".join(f"{axis}rotation" for axis in order).encode()) == 22
    safest = play(encode_motion(a_motion()))
    for name, places in play(chosen).items():
        assert_allclose(places, safest[name], atol=0.01)


def test_an_unknown_rotation_order_is_refused():
    with pytest.raises(TakewrightError, match="choose from ZXY"):
        Output(rotation_order="XXY")
