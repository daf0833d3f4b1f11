from dataclasses import replace

import numpy as np
import pytest
from walkers import standing

from takewright.errors import TakewrightError
from takewright.formats.bvh.reader import read_bvh
from takewright.formats.bvh.writer import encode_bvh
from takewright.maths.rotations import from_rotvec

SMALL = """HIERARCHY
ROOT Bip01 Pelvis
{ OFFSET 0 0 0 CHANNELS 4 Xposition Yposition Zposition Zrotation
  End Site { OFFSET 0 10 0 } }
MOTION
Frames: 1
Frame Time: .0333333
100 200 300 90
"""


def test_what_is_written_reads_back(tmp_path):
    motion = replace(standing(5, 120), rotations=from_rotvec(np.random.default_rng(0).normal(size=(5, 52, 3))))
    (tmp_path / "a.bvh").write_bytes(encode_bvh(motion))
    read = read_bvh(tmp_path / "a.bvh")
    order = [read.skeleton.names.index(name) for name in motion.skeleton.names]
    assert read.rate == 120 and np.allclose(read.joints[:, order], motion.joints, atol=1e-4)


def test_names_may_hold_spaces_and_axes_become_ours(tmp_path):
    (tmp_path / "a.bvh").write_text(SMALL)
    read = read_bvh(tmp_path / "a.bvh")
    assert (read.skeleton.names, read.rate) == (("Bip01 Pelvis",), 30)
    assert np.allclose(read.root, [1, -3, 2]) and np.allclose(
        read.rotations[0, 0] @ read.skeleton.tails[0], [-0.1, 0, 0]
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + SMALL.replace("\n", "\r\n\r\n"),
        SMALL.lower(),
        SMALL.replace(".", "0,"),
        SMALL.replace(" ", "\t")[:-1],
    ],
)
def test_every_way_of_saving_reads_alike(tmp_path, text):
    (tmp_path / "a.bvh").write_bytes(text.encode())
    read = read_bvh(tmp_path / "a.bvh")
    assert read.rate == 30 and np.allclose(read.root, [1, -3, 2]) and np.allclose(read.skeleton.tails, [0, 0, 0.1])


def test_a_file_cut_short_gives_its_whole_frames(tmp_path):
    (tmp_path / "a.bvh").write_text(SMALL.replace("Frames: 1", "Frames: 5") + "100 200 300 9")
    with pytest.warns(UserWarning, match="4 of its 5 frames are missing"):
        assert len(read_bvh(tmp_path / "a.bvh").root) == 1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (" 90", "", "need 4 numbers"),
        ("Zrotation", "Wobble", "none of Xposition"),
        ("} }", "}", "whole HIERARCHY"),
        ("} }", "} } }", "incomplete"),
        (".0333333", "0", "frame time"),
        ("MOTION", "", "whole HIERARCHY"),
        ("0 10 0", "0 nan 0", "offsets must be finite"),
        ("0 10 0", "0 ten 0", "hierarchy is damaged"),
        (" 90", " inf", "line 8: its numbers must be finite"),
        ("Frames: 1", "Frames: 9000000000", "over the limit"),
        ("100 200 300 90\n", "100 2", "cut short: 1 of its 1 frames are missing"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "a.bvh").write_text(SMALL.replace(old, new))
    with pytest.raises(TakewrightError, match=message):
        read_bvh(tmp_path / "a.bvh")
