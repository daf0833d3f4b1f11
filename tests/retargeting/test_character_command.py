from dataclasses import replace

import numpy as np
import pytest
from walkers import our_skeleton

import takewright
from takewright.cli import main
from takewright.formats.bvh.reader import read_bvh
from takewright.formats.bvh.writer import encode_bvh
from takewright.motion import Motion


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    path = tmp_path_factory.mktemp("takes") / "walk.c3d"
    takewright.write_markers(path, takewright.demo_take(seconds=2, rate=30).cloud)
    return path


def rig_file(path, units="cm", up="Y"):
    skeleton = our_skeleton(0.8, 22)
    skeleton = replace(skeleton, names=tuple(f"Bone {bone}" for bone in range(22)))
    rest = Motion(skeleton, skeleton.heads[:1], np.tile(np.eye(3), (1, 22, 1, 1)), 30)
    path.write_bytes(encode_bvh(rest, up, units, root_offset=True))
    return skeleton


@pytest.mark.parametrize(("units", "up", "batch"), [("cm", "Y", False), ("m", "Z", True)])
def test_the_motion_is_written_on_the_rig_in_its_own_names_units_and_axes(take, tmp_path, units, up, batch):
    skeleton = rig_file(tmp_path / "rig.bvh", units, up)
    paths = [take.parent, "-o", tmp_path, "--workers", "1"] if batch else [take, "-o", tmp_path / "walk.bvh"]
    assert not main(["solve", *map(str, paths), "--layout", "cmu-41", "--character", str(tmp_path / "rig.bvh")])
    result = read_bvh(tmp_path / "walk.bvh", units, up)
    assert np.allclose(
        result.skeleton.heads, skeleton.heads[list(map(skeleton.names.index, result.skeleton.names))], atol=1e-4
    )
    assert len(result.root) == 60 and 0 < result.joints[..., 2].min() < 0.05


def test_the_rig_is_never_overwritten_and_one_without_legs_is_refused(take, tmp_path, capsys):
    rig_file(rig := tmp_path / "rig.bvh")
    before = rig.read_bytes()
    assert main(["solve", str(take), "-o", str(rig), "--character", str(rig)]) and rig.read_bytes() == before
    rig.write_text("HIERARCHY\nROOT Ball\n{\nOFFSET 0 0 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n}\nMOTION\n")
    assert main(["solve", str(take), "-o", str(tmp_path / "out.bvh"), "--character", str(rig)])
    assert "rig.bvh: no bone is matched to Hips" in capsys.readouterr().err
