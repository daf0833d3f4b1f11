from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, on_all_fours, reposed, skating, standing, turned, walk

from takewright.arrays import length, rotate
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.feet.errors import measure_feet
from takewright.maths.rotations import about_z
from takewright.retargeting.clips import cut_clip, find_loop
from takewright.retargeting.pipeline import retarget
from takewright.retargeting.root_motion import split_root_motion


def curving(motion, turn):
    """Swung about a point beside the path, by `turn` radians in all."""
    frames, rotations = about_z(np.linspace(0, turn, len(motion.root))), motion.rotations.copy()
    rotations[:, 0] = frames @ rotations[:, 0]
    return replace(motion, root=rotate(frames, motion.root), rotations=rotations)


def waving(motion):
    return turned(motion, LeftArm=np.outer(np.sin(np.arange(len(motion.root)) / motion.rate * 2.3), 0.4 * Y))


def test_the_root_carries_travel_and_heading_and_the_world_pose_is_unchanged():
    motion = curving(walk(60)[0], 5.0)
    parts = split_root_motion(motion, "ROOT")
    joints = parts.positions[:, None] + rotate(about_z(parts.headings)[:, None], parts.motion.joints)
    assert np.allclose(joints, motion.joints, atol=1e-5) and not parts.positions[:, 2].any()
    assert parts.headings[[0, -1]] == pytest.approx([0, 5], abs=0.02) and np.abs(parts.motion.root[:, :2]).max() < 0.1


def test_in_place_drops_the_travel_and_hips_keeps_it():
    motion = walk(60)[0]
    parts = split_root_motion(motion, "IN_PLACE")
    assert np.abs(parts.motion.root[:, :2]).max() < 0.01 and not parts.positions.any()
    assert np.array_equal(parts.motion.root[:, 2], motion.root[:, 2])
    assert split_root_motion(motion, "HIPS").motion is motion
    with pytest.raises(TakewrightError, match="choose from HIPS, ROOT, IN_PLACE"):
        split_root_motion(motion, "FEET")


def test_the_heading_is_from_the_rigs_own_rest_and_survives_bending_over():
    motion = on_all_fours()
    assert np.abs(split_root_motion(motion, "ROOT").headings).max() < 0.01
    sideways = retarget(motion, reposed(motion.skeleton, Hips=np.pi / 2 * Z)[0])
    assert split_root_motion(sideways, "ROOT").headings == pytest.approx(-np.pi / 2, abs=0.02)


def test_a_clip_is_those_frames_with_their_contacts():
    motion = walk(60)[0]
    motion = replace(motion, contacts=find_contacts(motion))
    clip = cut_clip(motion, (30, 90))
    assert np.array_equal(clip.root, motion.root[30:90]) and np.array_equal(
        clip.contacts.body, motion.contacts.body[30:90]
    )
    with pytest.raises(TakewrightError, match="at least 4 frames"):
        cut_clip(motion, (30, 32), loop=True)


def test_the_cycle_of_a_walk_is_found():
    start, stop = find_loop(skating(walk()[0], metres=0.002), (50, 400))
    assert start >= 50 and stop <= 400 and min(abs(stop - 1 - start - cycle) for cycle in (120, 240)) <= 1
    with pytest.raises(TakewrightError, match="needs more than"):
        find_loop(standing(20))


@pytest.mark.parametrize(("mode", "turn"), [("ROOT", 0.0), ("ROOT", 2.0), ("IN_PLACE", 0.0)])
def test_a_loop_ends_as_it_begins_at_the_same_speed(mode, turn):
    motion = curving(waving(skating(walk()[0])), turn)
    clip = cut_clip(motion, (100, 225), loop=True)
    joints = split_root_motion(clip, mode, loop=True).motion.joints
    assert length(joints[-1] - joints[0]).max() < 1e-4
    assert length((joints[1] - joints[0]) - (joints[-1] - joints[-2])).max() < 0.001
    assert length(split_root_motion(cut_clip(motion, (100, 225)), mode).motion.joints[-1] - joints[0]).max() > 0.05
    assert turn or measure_feet(clip).drift.max() < 0.003


def test_an_idle_loop_stays_in_place_on_still_feet():
    motion = waving(standing(120))
    clip = cut_clip(replace(motion, root=motion.root + np.outer(np.linspace(0, 0.03, 120), X)), None, loop=True)
    assert length(clip.joints[-1] - clip.joints[0]).max() < 1e-4 and measure_feet(clip).drift.max() < 0.001


def joined(*motions):
    """One after the other, each from where the last one ended."""
    roots = [motions[0].root]
    for motion in motions[1:]:
        roots.append(motion.root + (roots[-1][-1] - motion.root[0]) * (1, 1, 0))
    return replace(motions[0], root=np.concatenate(roots), rotations=np.concatenate([one.rotations for one in motions]))


def test_the_best_cycle_is_a_stride_though_standing_repeats_better():
    walking = waving(walk()[0])
    start, stop = find_loop(joined(standing(200), walking, standing(200)))
    assert start >= 200 and stop <= 200 + len(walking.root) and abs(stop - 1 - start - 120) <= 3


def test_the_best_cycle_does_not_run_from_standing_to_standing():
    stride = cut_clip(waving(walk()[0]), (60, 195))
    start, stop = find_loop(joined(standing(100), replace(stride, contacts=None), standing(100)))
    assert start >= 100 and stop <= 235


@pytest.mark.parametrize("degrees", [0, 30])
def test_a_wandering_loop_goes_straight_ahead(degrees):
    motion = walk()[0]
    motion = turned(motion, Hips=np.tile(0.15 * Z, (len(motion.root), 1)))
    bent = curving(motion, np.radians(degrees) * len(motion.root) / 120)
    steps = np.diff(motion.root, axis=0, prepend=0)
    arc = np.cumsum(rotate(bent.rotations[:, 0] @ motion.rotations[:, 0].swapaxes(1, 2), steps), axis=0)
    clip = cut_clip(replace(bent, root=arc), (100, 221), loop=True)
    parts = split_root_motion(clip, "ROOT", loop=True)
    from_start = (parts.positions - parts.positions[0]) @ about_z(parts.headings[0])
    assert np.ptp(parts.headings) == 0 and np.abs(from_start[:, 0]).max() < 1e-4 and from_start[-1, 1] < -0.5
    assert measure_feet(clip).drift.max() < 0.005
