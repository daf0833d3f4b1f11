import numpy as np
import pytest
from damaged_files import POINTS, SAMPLES, read_or_refuse
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("name", [name for name in SAMPLES if not name.endswith(".bvh")])
def test_a_cut_file_gives_its_whole_frames_and_counts_the_rest(tmp_path, name):
    data, counts = SAMPLES[name], set()
    end = len(data.rstrip(b"\0"))
    for length in [*range(0, end, 11), *range(end - 30, end)]:
        if recording := read_or_refuse(tmp_path / name, data[:length]):
            frames = len(recording.points)
            counts.add(frames)
            assert_array_equal(recording.points, POINTS[:frames])
            if name != "vicon.csv":  # which does not state its length
                told = [f"the file is cut short: {12 - frames} of its 12 frames are missing"] if frames < 12 else []
                assert [one.text for one in recording.findings] == told
    assert counts >= set(range(1, len(POINTS)))


def test_a_cut_bvh_gives_its_whole_frames(tmp_path):
    data, path = SAMPLES["take.bvh"], tmp_path / "take.bvh"
    whole = read_or_refuse(path, data)
    motions = list(filter(None, (read_or_refuse(path, data[:length]) for length in range(0, len(data) - 10, 7))))
    for motion in motions:
        assert_array_equal(motion.joints, whole.joints[: len(motion.root)])
    assert {len(motion.root) for motion in motions} == set(range(1, len(POINTS)))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_corrupted_file_is_refused_or_valid(tmp_path, name):
    rng = np.random.default_rng(2)
    original = np.frombuffer(SAMPLES[name], np.uint8)
    telling = np.flatnonzero(original)
    troublesome = np.frombuffer(b'\0\x01\x7f\x80\xff\t\n",.-e9', np.uint8)
    opened = 0
    for _ in range(250):
        data = original.copy()
        places = rng.choice(telling[: rng.choice([12, 400, len(telling)])], rng.integers(1, 5))
        data[places] = rng.choice(troublesome if rng.random() < 0.5 else 256, len(places))
        if rng.random() < 0.2:
            data = np.delete(data, slice(places[0], places[0] + rng.integers(1, 30)))
        opened += read_or_refuse(tmp_path / name, data.tobytes()) is not None
    assert 0 < opened < 250
