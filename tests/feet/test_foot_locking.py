from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, on_slope, skating, standing, turned, walk

import takewright
from takewright.arrays import length, rotate, runs
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.feet import leg_solver
from takewright.feet.contacts import find_contacts, set_contact
from takewright.feet.errors import measure_feet
from takewright.feet.locking import Footing, lock_feet, lock_feet_where
from takewright.feet.soles import Soles
from takewright.humanoid.mapping import Humanoid
from takewright.maths.quaternions import from_quaternions, to_quaternions, to_rotvec
from takewright.maths.series import smoothstep
from takewright.motion import Contacts

KNEES, ANKLES, TOES = rig.bones("Leg"), rig.bones("Foot"), rig.bones("ToeBase")
LEGS = rig.bones("UpLeg", "Leg", "Foot", "ToeBase")


def knee_turns(motion):
    return np.degrees(to_rotvec(motion.rotations[:, KNEES]))


def creeping(motion):
    return skating(motion, metres=0.002)


def pinned(motion, feet=None):
    return lock_feet(motion, (0, len(motion.root)), feet)


def slide(motion, planted):
    """Metres that a toe joint travels along the ground in one of its contacts, at most."""
    toes = motion.joints[:, TOES, :2]
    paths = [toes[start:stop, side] for side in range(2) for start, stop in runs(planted[:, 2 * side + 1])]
    return max(np.ptp(path[3:-3], axis=0).max() for path in paths if len(path) > 6)


def crouching(frames, rate):
    pose = {"UpLeg": -0.3 * X, "Leg": 0.6 * X, "Foot": -0.3 * X}
    return turned(standing(frames, rate), **{side + part: pose[part] for side in ("Left", "Right") for part in pose})


@pytest.fixture(scope="module", params=["cmu_jumps", "cmu_ballet", "pig_kick"])
def real_take(request, recordings):
    return takewright.solve(takewright.label(takewright.read_markers(recordings / "takes" / f"{request.param}.c3d")))


@pytest.mark.parametrize(
    ("rate", "size", "rise", "degrees"),
    [(24, 1, 0, 0), (360, 0.6, 0, 0), (60, 1, 0.15, 0), (120, 1, 0, 1), (120, 1, 0, -4)],
)
def test_creep_stops_on_floors_stairs_and_slopes_and_nothing_above_the_legs_moves(rate, size, rise, degrees):
    clean, down = walk(rate, size, rise, floor=0.3)
    motion = on_slope(creeping(clean), degrees)
    before = motion.rotations.copy()
    locked = lock_feet(motion)
    assert slide(motion, down) > 0.004 and slide(locked, down) < 0.0005
    assert length(locked.joints - motion.joints).max() < 0.012
    assert np.abs(knee_turns(locked) - knee_turns(motion)).max() < 3
    assert np.abs(knee_turns(locked)[..., 1:]).max() < 1e-3
    assert np.array_equal(np.delete(locked.joints, LEGS, 1), np.delete(motion.joints, LEGS, 1))
    assert np.array_equal(motion.rotations, before)


@pytest.mark.parametrize("height", [0.04, 0.15])
def test_feet_that_jump_onto_a_mat_or_a_box_stay_on_it(height):
    motion, time = crouching(360, 120), np.arange(360) / 120
    flight = np.clip((time - 1.2) / 0.4, 0, 1)
    rise = height * smoothstep(flight) + 0.8 * flight * (1 - flight)
    motion = creeping(replace(motion, root=motion.root + np.outer(rise, Z)))
    locked = lock_feet(motion)
    assert locked.contacts.planted[220:].all() and np.ptp(locked.joints[220:, TOES, :2], axis=0).max() < 0.0005
    assert np.abs(locked.joints - motion.joints)[..., 2].max() < 0.01


@pytest.mark.parametrize("bend", [0.0, -0.1])
def test_straight_and_backward_knees_stay_as_they_were_performed(bend):
    motion = creeping(turned(standing(480, 120), LeftLeg=bend * X, LeftFoot=-bend * X))
    locked = lock_feet(motion)
    assert np.ptp(locked.joints[:, TOES, :2], axis=0).max() < 0.001
    assert np.abs(knee_turns(locked) - knee_turns(motion)).max() < 1.5


def test_a_pivot_on_a_planted_foot_is_kept():
    turn = np.outer(0.25 * smoothstep((np.arange(240) - 110) / 20), Z)
    motion = set_contact(turned(standing(240, 120), LeftUpLeg=turn), None, True)
    assert length(np.ptp(motion.joints[:, TOES[0]], axis=0)) > 0.03
    assert length(lock_feet(motion).joints - motion.joints).max() < 0.005


@pytest.mark.parametrize(("speed", "most"), [(0.15, 0.001), (0.01, 0.0201)])
def test_a_real_slide_is_kept_however_slow(speed, most):
    motion = standing(1200, 60)
    motion = replace(motion, root=motion.root + np.outer(speed * np.arange(1200) / 60, X))
    motion = set_contact(motion, None, True)
    assert length(lock_feet(motion).joints - motion.joints).max() < most


def test_a_sole_that_dips_is_kept_out_of_the_step_that_it_is_on():
    motion = walk(rise=0.15)[0]
    contacts = find_contacts(motion)
    dip = np.zeros(len(motion.root))
    dip[262:298] = 0.01 * np.hanning(36)
    locked = lock_feet(replace(motion, root=motion.root - np.outer(dip, Z), contacts=contacts))
    depths = (contacts.points - locked.contacts.points)[..., 2]
    assert contacts.planted[280, :2].all() and contacts.points[280, 0, 2] > 0.5
    assert depths[contacts.planted].max() < 0.005


def test_real_soles_stay_out_of_their_ground_and_the_knees_near_the_performance(real_take):
    """These floors are level. A contact's ground is the floor, or its median height as captured if that is lower."""
    locked, captured = lock_feet(real_take), real_take.contacts
    ground = np.full(captured.planted.shape, -np.inf)
    for point in range(4):
        for start, stop in runs(captured.planted[:, point]):
            ground[start:stop, point] = min(np.median(captured.points[start:stop, point, 2]), captured.floor)
    depths = (ground - locked.contacts.points[..., 2]).max(1)[captured.planted.any(1)]
    assert np.quantile(depths, 0.99) < 0.005
    assert length(locked.joints - real_take.joints)[:, KNEES].max() < 0.02
    assert np.abs(knee_turns(locked) - knee_turns(real_take)).max() < 4


def test_markers_residuals_and_contacts_describe_the_locked_motion(demo_labelled):
    motion = takewright.solve(demo_labelled)
    for locked in (lock_feet(motion), pinned(motion)):
        before, after = (
            np.einsum(
                "tmba,tmb->tma", one.world_rotations[:, one.marker_bones], one.markers - one.joints[:, one.marker_bones]
            )
            for one in (motion, locked)
        )
        assert np.nanmax(length(locked.markers - motion.markers)) > 0.002 and np.nanmax(length(after - before)) < 1e-5
        seen = np.isfinite(motion.residuals)
        assert np.array_equal(np.isfinite(locked.residuals), seen)
        assert np.allclose(locked.residuals[seen], length(locked.markers - demo_labelled.points)[seen], atol=1e-5)
        toes = locked.contacts.points[:, 1::2] - locked.joints[:, TOES]
        assert np.ptp(toes[..., 2], axis=0).max() < 1e-5


@pytest.mark.parametrize("lock", [lock_feet, pinned])
def test_rounding_a_motion_for_storage_hardly_changes_its_lock(real_take, lock):
    quaternions = np.round(32767 * to_quaternions(real_take.rotations)).astype(np.float32)
    stored = replace(real_take, root=real_take.root.astype(np.float32), rotations=from_quaternions(quaternions))
    assert length(lock(stored).joints - lock(real_take).joints).max() < 0.001  # as Blender and a script must agree


def test_a_long_take_has_no_seams_between_its_pieces(monkeypatch):
    motion = creeping(crouching(900, 30))
    whole = lock_feet(motion)
    monkeypatch.setattr(leg_solver, "_PIECE", 200)
    assert length(lock_feet(motion).joints - whole.joints).max() < 0.001
    assert measure_feet(pinned(motion)).drift.max() < 0.0002


def test_masks_hold_one_part_pin_another_and_leave_the_rest():
    motion = creeping(crouching(600, 60))
    held, exact = np.zeros((2, 600, 2), bool)
    assert np.array_equal(lock_feet_where(motion, ~held, exact).joints, lock_feet(motion).joints)
    held[100:200, 0] = exact[400:500, 1] = True
    locked = lock_feet_where(motion, held, exact)
    far = np.r_[:88, 212:388, 512:600]
    assert np.array_equal(locked.joints[far], motion.joints[far])
    assert np.array_equal(locked.joints[:388, TOES[1]], motion.joints[:388, TOES[1]])
    assert np.ptp(locked.joints[100:200, TOES[0], :2], axis=0).max() < 0.0003
    assert np.ptp(locked.joints[400:500, TOES[1]], axis=0).max() < 0.0003
    with pytest.raises(TakewrightError, match=r"\(600, 2\) masks"):
        lock_feet_where(motion, held[1:], exact)


@pytest.mark.parametrize(("rate", "size", "rise"), [(24, 1, 0), (120, 1, 0), (360, 0.6, 0), (60, 1, 0.15)])
def test_pinned_feet_hold_exactly_and_stay_out_of_the_floor(rate, size, rise):
    motion = skating(walk(rate, size, rise, floor=0.3)[0], metres=0.008 * size)
    locked = pinned(motion)
    assert measure_feet(motion).drift.max() > 0.01
    assert measure_feet(locked).drift.max() < 0.002 and measure_feet(locked).penetration.max() < 0.002
    for start, stop in runs(locked.contacts.planted[:, 1]):
        assert np.ptp(locked.joints[start:stop, TOES[0]], axis=0).max() < 0.002
    assert length(locked.joints - motion.joints).max() < 0.05
    assert np.abs(knee_turns(locked)[..., 1:]).max() < 1e-3


@pytest.mark.parametrize("bend", [0.0, -0.1])
def test_pinned_straight_and_backward_knees_do_not_pop(bend):
    motion = skating(turned(standing(480, 120), LeftLeg=bend * X, LeftFoot=-bend * X))
    motion = replace(motion, root=motion.root + np.random.default_rng(0).normal(0, 0.0003, (480, 3)))
    locked = pinned(set_contact(motion, None, False, (200, 300)))
    assert measure_feet(locked).drift.max() < 0.0002
    assert np.abs(knee_turns(locked) - knee_turns(motion)).max() < 1.5


def rolling():
    """The left foot turns and tips forwards about its ankle, so its toe swings 8 cm and goes 7 cm down."""
    amount = np.clip(np.arange(120) / 60 - 0.5, 0, 1)
    return turned(standing(120), LeftUpLeg=np.outer(0.6 * amount, Z), LeftFoot=np.outer(0.7 * amount, X))


@pytest.mark.parametrize("lock", [lock_feet, pinned])
def test_a_foot_rolls_and_pivots_about_its_toe_and_the_toes_bend(lock):
    motion = rolling()
    toe = motion.joints[:, TOES[0]]
    motion = creeping(replace(motion, root=motion.root + toe[0] - toe))
    locked = lock(set_contact(set_contact(motion, None, False, (30, 120)), "LeftToe", True))
    assert np.ptp(locked.joints[:, TOES[0], :2], axis=0).max() < 0.0005
    assert np.allclose(locked.world_rotations[-1, ANKLES[0]], motion.world_rotations[-1, ANKLES[0]], atol=0.04)
    assert rotate(locked.world_rotations[:, TOES[0]], -Y)[:, 2].min() > -0.1  # unbent, it is -0.64


def test_a_pin_that_lowers_the_hips_keeps_the_other_foot_out_of_the_floor():
    motion = turned(standing(), RightUpLeg=-0.25 * X, RightLeg=0.5 * X, RightFoot=-0.25 * X)
    points = Soles.from_body(Humanoid.from_skeleton(motion.skeleton)).points(motion)
    points[:, 2:, 2] -= points[0, 2, 2] + 0.02  # so the left foot floats 3 cm above the floor, and the right one 1 cm
    contacts = Contacts(np.tile([True, True, False, False], (60, 1)), points, -0.03)
    locked = pinned(replace(motion, contacts=contacts))
    assert (motion.root - locked.root)[:, 2].min() > 0.02 and measure_feet(locked).penetration.max() < 0.001


def test_a_pin_is_exact_even_where_it_asks_for_much():
    locked = pinned(set_contact(set_contact(rolling(), "LeftToe", True), "LeftHeel", False, (30, 120)))
    assert np.ptp(locked.joints[:, TOES[0]], axis=0).max() < 0.002


@pytest.mark.parametrize("lock", [lock_feet, pinned])
@pytest.mark.parametrize("frames", [1, 2, 60])
def test_a_clean_stance_is_left_as_it_is(lock, frames):
    motion = standing(frames)
    assert length(lock(motion).joints - motion.joints).max() < 1e-4


def test_a_range_has_no_seam_and_nothing_outside_it_changes():
    motion = skating(standing(480, 120))
    locked = lock_feet(motion, (100, 400))
    outside = np.r_[:100, 400:480]
    assert np.array_equal(locked.joints[outside], motion.joints[outside])
    assert np.ptp(locked.joints[125:375, TOES], axis=0).max() < 0.0002
    assert length(np.diff(locked.joints - motion.joints, axis=0)).max() < 0.003
    for stop in (101, 104):
        short = lock_feet(motion, (100, stop))
        assert np.array_equal(np.delete(short.joints, np.s_[100:stop], 0), np.delete(motion.joints, np.s_[100:stop], 0))


@pytest.mark.parametrize("lock", [lock_feet, pinned])
def test_the_foot_that_is_not_chosen_stays_where_it_was(lock):
    motion = creeping(crouching(240, 120))
    locked = lock(motion, feet="Left")
    assert np.ptp(locked.joints[:, TOES[0], :2], axis=0).max() < 0.0005
    assert length(locked.joints - motion.joints)[:, TOES[1]].max() < 0.001
    with pytest.raises(TakewrightError, match="choose from Left, Right"):
        lock(motion, feet="Middle")


def test_a_pinned_pointed_foot_is_not_pulled_down_so_the_standing_knee_stays_straight():
    motion = turned(standing(), RightUpLeg=0.56 * X, RightFoot=0.6 * X)
    motion = set_contact(motion, "RightToe", True)
    assert 0.015 < motion.contacts.points[0, 3, 2] < 0.06
    assert np.abs(pinned(motion).joints - motion.joints).max() < 0.005


@pytest.mark.parametrize(("pitch", "is_step"), [(0.4, True), (1.4, False)])
def test_a_ball_far_under_the_floor_is_on_a_step_unless_the_foot_is_pointed(pitch, is_step):
    motion = set_contact(turned(standing(), RightFoot=pitch * X), "RightToe", True)
    points = motion.contacts.points.copy()
    points[:, 2:, 2] -= points[:, 3:, 2] + 0.1
    ground = Footing.from_contacts(motion.contacts, points, 1.0, motion).ground[:, 3]
    assert ground == pytest.approx(-0.1 if is_step else 0, abs=0.01)
