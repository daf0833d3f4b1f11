import numpy as np
import pytest

from takewright.baking.keying import Keying
from takewright.baking.rigs import Bone
from takewright.baking.tracks import Channel, Poses, find_changed_tracks, make_whole_tracks
from takewright.maths.quaternions import continuous_quaternions
from takewright.maths.rotations import from_rotvec


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("whole_frames", [False, True])
@pytest.mark.parametrize("angle", [0, 0.01])
@pytest.mark.parametrize("spin", [0, 2 * np.pi])
def test_patched_keys_are_those_of_the_whole(mode, whole_frames, angle, spin):
    rng, count = np.random.default_rng(0), 9000
    keying = Keying(1.3, 0.24, 1, whole_frames, angle, 0.001)
    bone = Bone("Arm", -1, [0, 0, 0], [0, 1, 0], from_rotvec(rng.normal(size=3)).tolist(), mode)
    path = np.cumsum(rng.normal(0, 0.01, (count, 3)), 0)
    bent = path.copy()
    bent[4000:4100] += 0.2 * np.hanning(100)[:, None]
    turns = from_rotvec(bent)
    turns[4000:4100] = from_rotvec(np.outer(np.linspace(0, spin, 100), (0, 0, 1))) @ turns[4000:4100]
    before, after = (
        Poses(1.3 + 0.24 * np.arange(count), [Channel(bone, one), Channel(bone, continuous_quaternions(other))], 1)
        for one, other in ((path, from_rotvec(path)), (bent, turns))
    )
    tracks = zip(
        make_whole_tracks(before, keying),
        find_changed_tracks(before, after, keying),
        make_whole_tracks(after, keying),
        strict=True,
    )
    for old, (replaced, new), wanted in tracks:
        start = np.searchsorted(old.frames, replaced.frames[0])
        stop = start + len(replaced.frames)
        np.testing.assert_allclose(old.values[start:stop], replaced.values, atol=1e-6)
        np.testing.assert_array_equal(np.r_[old.frames[:start], new.frames, old.frames[stop:]], wanted.frames)
        np.testing.assert_allclose(np.r_[old.values[:start], new.values, old.values[stop:]], wanted.values, atol=1e-6)
        assert spin or len(replaced.frames) < len(old.frames) / 2
