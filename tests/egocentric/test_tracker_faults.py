from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from takewright.arrays import length, rotate, unrotate
from takewright.demo.ego import demo_ego, perform_joints, record_head_camera, record_headset
from takewright.egocentric.grounding.floor import follow_floor
from takewright.egocentric.joints import FEET, HIPS, WRISTS
from takewright.egocentric.pipeline import refine
from takewright.maths.quaternions import from_quaternions, to_quaternions
from takewright.maths.rotations import about_z, from_rotvec

pytestmark = pytest.mark.filterwarnings("error")

TAKE = demo_ego(24)
CAMERA, LATER = TAKE.track.camera, slice(375, None)


@pytest.fixture(scope="module")
def sound():
    return refine(TAKE.track)


def refined(rotations=CAMERA.rotations, positions=CAMERA.positions, rows=slice(None), **fields):
    camera = replace(CAMERA, rotations=rotations, positions=positions, **fields)[rows]
    return refine(replace(TAKE.track, camera=camera))


def soles(motion):
    """The lowest of the feet's joints in each four seconds."""
    return np.median(motion.points[:, FEET, 2].min(1).reshape(-1, 120), 1)


def largest_step(motion):
    return length(np.diff(motion.points[:, HIPS].mean(1), axis=0)).max()


def test_a_sound_track_is_left_alone(sound):
    assert not sound.notes and TAKE.error(sound.points) < 0.75 * TAKE.error(sound.before)


def test_a_jump_is_taken_out_and_reported(sound):
    positions = CAMERA.positions.copy()
    positions[LATER] += np.array([0.3, 0.2, -0.1]) / TAKE.scale
    motion = refined(positions=positions)
    assert "jumps at 12.5 s" in motion.notes[0]
    assert motion.findings[0].span == slice(375, 376) and motion.findings[0].size == pytest.approx(0.37, abs=0.04)
    assert length(motion.points - sound.points).mean() < 0.02


def test_a_knock_to_the_cap_is_no_jump(sound):
    knock, joints, rotations = from_rotvec(np.array([0, 0, 0.5])), TAKE.track.joints.copy(), CAMERA.rotations.copy()
    joints[LATER], rotations[LATER] = joints[LATER] @ knock, rotations[LATER] @ knock
    motion = refine(replace(TAKE.track, joints=joints, camera=replace(CAMERA, rotations=rotations)))
    assert not motion.notes and TAKE.error(motion.points) < 1.3 * TAKE.error(sound.points)


@pytest.mark.parametrize(("lost", "named"), [(30, False), (0, True)])
def test_a_new_map_of_another_size_and_vertical_is_grounded_and_joined(sound, lost, named):
    rotations, positions, world = CAMERA.rotations.copy(), CAMERA.positions.copy(), from_rotvec(np.array([1, 2, 0.5]))
    rotations[LATER], positions[LATER] = world @ rotations[LATER], 2 * (positions[LATER] - positions[375]) @ world.T
    positions[LATER] += named
    motion = refined(
        rotations, positions, np.r_[: 375 - lost, 375:720], map_starts=CAMERA.times[[375]] if named else None
    )
    assert "new map at 12.5 s" in motion.notes[0] and motion.findings[0].start == 375
    assert_allclose(soles(motion), soles(sound), atol=0.02)
    assert largest_step(motion) < 1.5 * largest_step(sound)
    assert replace(TAKE, joints=TAKE.joints[LATER]).error(motion.points[LATER]) < 0.1


def test_the_floor_follows_a_drift_in_height(sound):
    motion = refined(positions=CAMERA.positions + np.outer(0.015 * CAMERA.times, TAKE.up) / TAKE.scale)
    assert_allclose(soles(motion), soles(sound), atol=0.02)


def test_scale_and_vertical_follow_their_drift_on_a_long_walk(rng):
    take = record_head_camera(*long_walk(1800), 0.04, rng)
    camera, share = take.track.camera, np.linspace(0, 1, len(take.joints))[:, None]
    tilt = from_rotvec(0.25 * share * np.cross(take.up, [0.6, 0.8, 0]))
    steps = rotate(tilt, np.diff(camera.positions, axis=0, prepend=0)) * 1.5**share
    drifting = replace(camera, rotations=tilt @ camera.rotations, positions=np.cumsum(steps, axis=0))
    motion = refine(replace(take.track, camera=drifting))
    found, true = (length(np.diff(points[::300, 0], axis=0)) for points in (motion.points, take.joints))
    assert np.ptp(np.log(found / true)) < 0.12 and np.ptp(soles(motion)) < 0.03


def long_walk(count):
    """The stretch of walking that ends most nearly as it starts, over and over."""
    joints, head, pivots = (part[30:150] for part in perform_joints(5))
    shape = np.c_[joints - pivots[:, None] * [1, 1, 0], 5 * np.gradient(joints, axis=0)]
    spans = [(a, b) for a in range(len(joints)) for b in range(a + 25, len(joints))]
    spans = [(a, b) for a, b in spans if length(pivots[b] - pivots[a]) > 0.5]
    first, last = min(spans, key=lambda span: length(shape[span[0]] - shape[span[1]]).mean())
    laps, frames = np.divmod(np.arange(count), last - first)
    travel, frames = np.outer(laps, (pivots[last] - pivots[first]) * [1, 1, 0]), first + frames
    return joints[frames] + travel[:, None], head[frames], pivots[frames] + travel


@pytest.mark.parametrize(("knows_gravity", "seconds"), [(False, 6), (True, 6), (True, 30)])
def test_stairs_and_ramps_are_not_taken_for_drift(rng, knows_gravity, seconds):
    times = np.arange(3600) / 30
    climb = 1.5 * (((times - 15) / seconds).clip(0, 1) - ((times - 70) / seconds).clip(0, 1))
    levels = climb + 0.002 * times + rng.normal(0, 0.01, len(times))
    drift = follow_floor(levels, rng.random(len(times)) < 0.9, knows_gravity)
    assert_allclose((levels - drift)[1800], 1.5, atol=0.12)
    assert_allclose((levels - drift)[[100, 3500]], 0, atol=0.04)


MISTAKES = {
    "order W X Y Z": lambda rotations, path: (from_quaternions(np.roll(to_quaternions(rotations), 1, -1)), path),
    "world-to-camera": lambda rotations, path: (rotations.swapaxes(1, 2), -unrotate(rotations, path)),
    "turned by about 90": lambda rotations, path: (rotations @ about_z(np.array(np.pi / 2)), path),
    "turned by about 180": lambda rotations, path: (rotations @ np.diag([1.0, -1, -1]), path),
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_a_wrong_convention_is_put_right_and_named(sound, cause):
    motion = refined(*MISTAKES[cause](CAMERA.rotations, CAMERA.positions))
    assert len(motion.notes) == 1 and cause in motion.notes[0]
    assert_allclose(motion.points, sound.points, atol=0.005)


@pytest.mark.parametrize("cause", list(MISTAKES)[:2])
def test_so_is_a_headsets(cause):
    track = record_headset(*perform_joints(8), WRISTS)
    camera = track.camera
    rotations, positions = MISTAKES[cause](camera.rotations, camera.positions)
    camera = replace(camera, rotations=rotations, positions=positions)
    motion = refine(replace(track, camera=camera))
    assert cause in motion.notes[0]
    assert_allclose(motion.points, refine(track).points, atol=0.005)


def test_a_treadmill_hides_the_scale_and_that_is_said(rng):
    joints, head, pivots = long_walk(300)
    belt = np.linspace(pivots[0], pivots[-1], 300) * [1, 1, 0]
    motion = refine(record_head_camera(joints - belt[:, None], head, pivots - belt, 0.05, rng).track)
    assert not motion.is_scale_sure and any("treadmill" in note for note in motion.notes)
