from dataclasses import replace

import numpy as np
import pytest
from ego_samples import table
from numpy.testing import assert_allclose

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.body.surface import surface
from takewright.cli import main
from takewright.demo.ego import demo_ego, perform_joints, record_headset
from takewright.demo.performance import perform
from takewright.egocentric.fitting.latent_fit import plant_feet
from takewright.egocentric.fitting.skeleton_fit import RIG_JOINTS
from takewright.egocentric.grounding.sampling import resample
from takewright.egocentric.joints import ANKLES, ELBOWS, HIPS, KNEES, TOES, WRISTS
from takewright.egocentric.pipeline import refine
from takewright.egocentric.settings import ENERGY
from takewright.egocentric.track import EgoTrack
from takewright.errors import TakewrightError
from takewright.maths.interpolation import interpolate_rotations
from takewright.maths.quaternions import to_quaternions, to_rotvec
from takewright.maths.rotations import frame_from, from_rotvec

pytestmark = pytest.mark.filterwarnings("error")

JOINTS, HEAD, PIVOTS = perform_joints(8)
CAMERA = record_headset(JOINTS, HEAD, PIVOTS, []).camera
TIMES = CAMERA.times


def headset(rotations=CAMERA.rotations, positions=CAMERA.positions, wrists=JOINTS[:, WRISTS], **options):
    return EgoTrack.from_headset(TIMES, rotations, positions, wrists, **options)


@pytest.fixture(scope="module")
def from_hands():
    return refine(headset())


def test_head_and_hands_give_a_body_that_reaches_the_wrists_and_plants_its_feet(from_hands):
    assert length(from_hands.points - JOINTS).mean() < 0.09 and not from_hands.notes
    assert_allclose(from_hands.points[:, WRISTS], JOINTS[:, WRISTS], atol=1e-4)
    assert length(from_hands.joints[:, RIG_JOINTS[WRISTS]] - JOINTS[:, WRISTS]).mean() < 0.001
    planted = from_hands.contacts.planted[:, ::2] | from_hands.contacts.planted[:, 1::2]
    assert planted.any(1).mean() > 0.8 and (np.diff(planted, axis=0).sum(0) >= 4).all()
    found, true = (30 * length(np.diff(points[:, TOES, :2], axis=0)) for points in (from_hands.points, JOINTS))
    assert np.median(found[true < 0.05]) < 0.02


@pytest.mark.parametrize(
    ("given", "half_view", "most"),
    [([], np.pi, 0.17), (WRISTS, 1.05, 0.15), (list(range(7)), np.pi, 0.07), (WRISTS + ANKLES, np.pi, 0.06)],
)
def test_any_joints_or_none_will_do(given, half_view, most):
    motion = refine(record_headset(JOINTS, HEAD, PIVOTS, given, half_view))
    assert length(motion.points - JOINTS).mean() < most and not motion.notes


def test_an_estimator_that_never_sees_the_legs_is_denoised_and_given_some():
    take = demo_ego(8)
    joints = take.track.joints.copy()
    joints[:, [*HIPS, *KNEES, *ANKLES, *TOES]] = np.nan
    assert take.error(refine(replace(take.track, joints=joints), scale=take.scale).points) < 0.12


@pytest.mark.parametrize("rotvec", [(np.pi, 0, 0), (-np.pi / 2, 0, 0), (0, 0, np.pi / 2)])
def test_the_heads_own_axes_do_not_matter(from_hands, rotvec):
    rotations = CAMERA.rotations @ from_rotvec(np.array(rotvec))
    motion = refine(headset(rotations))
    assert_allclose(motion.points, from_hands.points, atol=0.005)
    assert_allclose(motion.camera_rotations, rotations, atol=1e-4)


def test_glasses_that_look_out_from_a_temple_are_seen_to(from_hands):
    joints, head, pivots = perform_joints(22)
    track = record_headset(joints, head, pivots, WRISTS)
    askew = replace(track.camera, rotations=track.camera.rotations @ from_rotvec(np.array([0, 0.65, 0])))
    assert length(refine(replace(track, camera=askew)).points - joints).mean() < 0.1


def test_centimetres_and_an_unknown_vertical_are_worked_out(from_hands):
    to_y_up = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
    positions, wrists = (100 * points @ to_y_up.T for points in (CAMERA.positions, JOINTS[:, WRISTS]))
    motion = refine(headset(to_y_up @ CAMERA.rotations, positions, wrists, up=None, scale=None))
    assert motion.scale == pytest.approx(0.01) and motion.up[1] > np.cos(np.radians(3))
    assert np.abs(motion.points[..., 2] - from_hands.points[..., 2]).mean() < 0.06


def test_a_left_handed_world_is_mirrored_and_said_to_be(from_hands):
    world, device = np.diag([-1.0, 1, 1]), np.diag([1.0, 1, -1])  # Unity's head looks along +Z
    track = headset(world @ CAMERA.rotations @ device, CAMERA.positions @ world, JOINTS[:, WRISTS] @ world)
    assert "forward axis" in refine(track).notes[0]  # so short a take might be one of walking backwards
    motion = refine(track, forward="Z")
    assert len(motion.notes) == 1 and "left-handed" in motion.notes[0]
    assert_allclose(motion.points, from_hands.points, atol=0.005)


def test_hands_that_work_in_front_show_a_left_handed_world_by_themselves():
    wrists = CAMERA.positions[:, None] + np.array([[0.2, -0.42, -0.3], [-0.2, -0.42, -0.3]]) @ HEAD.swapaxes(1, 2)
    world, device = np.diag([-1.0, 1, 1]), np.diag([1.0, 1, -1])
    motion = refine(headset(world @ CAMERA.rotations @ device, CAMERA.positions @ world, wrists @ world))
    assert "left-handed" in motion.notes[0]
    assert_allclose(motion.points[:, WRISTS, :2], wrists[..., :2], atol=1e-4)


def test_wrists_are_reached_in_every_frame_of_a_faster_track(rng):
    times = np.arange(360) / 90
    wrists = resample(JOINTS[:, WRISTS], TIMES, times) + rng.normal(0, 0.002, (360, 2, 3))
    rotations = interpolate_rotations(times, TIMES, CAMERA.rotations)
    motion = refine(EgoTrack.from_headset(times, rotations, CAMERA.positions_at(times), wrists))
    assert motion.rate == 90 and np.median(length(motion.joints[:, RIG_JOINTS[WRISTS]] - wrists)) < 1e-4


@pytest.mark.parametrize("maker", ["OpenXR", "along X", "bone"])
def test_the_wrists_rotations_turn_the_hands_on_any_makers_axes(maker):
    hands = rig.bones("Hand")
    true = (
        perform(8, 30).world(surface().joints)[0][:, hands] @ from_rotvec(np.outer(np.sin(TIMES), [0.5, 0, 0]))[:, None]
    )
    fingers, back = rig.ALONG[hands].round(), np.array([[0.0, 0, 1]] * 2)
    across = np.cross(back, fingers)
    columns = {
        "OpenXR": (-across, back, -fingers),
        "along X": (fingers, -back, across),
        "bone": (-across, fingers, back),
    }
    given = true @ np.stack(columns[maker], -1)
    given[100:130, 0] = np.nan
    found = refine(headset(wrist_rotations=given)).world_rotations[:, hands]
    angles = length(to_rotvec(found.swapaxes(-1, -2) @ true))
    assert np.nanmax(angles + 0 * given[..., 0, 0]) < np.radians(1)
    assert length(to_rotvec(found[1:].swapaxes(-1, -2) @ found[:-1])).max() < np.radians(25)


def test_joints_in_the_wrong_space_are_refused_with_the_cause():
    with pytest.raises(TakewrightError, match="the space 'world'"):
        EgoTrack.from_arrays(JOINTS[:, WRISTS] * [0.3, 0.3, 1], CAMERA, rate=30)
    with pytest.raises(TakewrightError, match="are they in its world"):
        refine(headset(wrists=JOINTS[:, WRISTS] + 9))


@pytest.mark.parametrize("frames", [2, 3, 40])
@pytest.mark.parametrize("given", [[], WRISTS, WRISTS[:1]])
def test_a_headset_that_lies_still_for_a_moment_gives_a_finite_body(frames, given):
    motion = refine(record_headset(*(part[np.zeros(frames, int)] for part in (JOINTS, HEAD, PIVOTS)), given))
    assert len(motion.root) == frames and length(motion.points - JOINTS[0]).mean() < 0.25
    assert np.isfinite(motion.rotations).all()


def test_a_recentred_headset_takes_its_hands_along(from_hands):
    spin, later = from_rotvec(np.array([0, 0, 1.2])), slice(130, None)
    rotations, positions, wrists = CAMERA.rotations.copy(), CAMERA.positions.copy(), JOINTS[:, WRISTS].copy()
    rotations[later], positions[later], wrists[later] = (
        spin @ rotations[later],
        positions[later] @ spin.T,
        wrists[later] @ spin.T,
    )
    motion = refine(headset(rotations, positions, wrists))
    assert "jumps at 4.3 s" in motion.notes[0] and length(motion.points - from_hands.points).mean() < 0.06


def test_the_command_takes_one_table_of_head_and_hands_or_the_head_alone(from_hands, tmp_path):
    parts = [f"head_{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")]
    parts += [f"{side}_hand_{axis}" for side in ("left", "right") for axis in "xyz"]
    rows = np.c_[TIMES, CAMERA.positions, to_quaternions(CAMERA.rotations), JOINTS[:, WRISTS].reshape(-1, 6)]
    (path := tmp_path / "quest.csv").write_text(table([["time", *parts], *rows.round(6).tolist()]))
    words = ["--camera", str(path), "--space", "world", "--up", "Z", "-o"]
    assert main(["ego", str(path), *words, str(tmp_path / "hands.bvh")]) == 0
    assert_allclose(takewright.read_bvh(tmp_path / "hands.bvh").root, from_hands.root, atol=0.005)
    assert main(["ego", *words, str(tmp_path / "head.bvh")]) == 0
    assert length(takewright.read_bvh(tmp_path / "head.bvh").root - from_hands.root).mean() < 0.1


def test_a_guessed_foot_that_is_let_go_does_not_leap():
    gliding = np.arange(60)[:, None, None] * np.full((15, 3), 0.02)
    holds = np.zeros((60, 45))
    holds[10:40] = ENERGY.slide**-2
    planted = plant_feet(gliding, {"precisions": np.full((60, 45), 100.0), "velocity_weights": holds})[:, ANKLES[0], 0]
    assert np.ptp(planted[10:41]) < 0.02 and np.abs(np.diff(planted, 2)).max() < 0.1


def test_the_forearm_does_not_flicker_with_a_noisy_wrist(rng):
    forearms = frame_from(JOINTS[:, WRISTS] - JOINTS[:, ELBOWS], np.array([0.3, 1, 0.2]))
    wrists = forearms @ from_rotvec(np.multiply.outer(rng.normal(0, 0.2, (len(TIMES), 2)), [1, 0, 0]))
    twists = to_rotvec(refine(headset(wrist_rotations=wrists)).rotations[:, rig.bones("ForeArm")])[..., 0]
    assert np.median(np.abs(np.diff(twists, 2, axis=0))) < 0.1


def test_a_head_within_reach_of_its_hands_is_never_inverted():
    """Near the origin, a head that turns about its neck moves more smoothly if its track is read the other way."""
    rotations = CAMERA.rotations[0] @ from_rotvec(0.2 * np.sin(np.outer(TIMES, [5, 7, 3])))
    positions = rotations @ [0, -0.3, 0.3]
    wrists = positions[:, None] + np.array([[0.2, -0.3, -0.3], [-0.2, -0.3, -0.3]])
    assert "inverted_track" not in [one.kind for one in refine(headset(rotations, positions, wrists)).findings]
