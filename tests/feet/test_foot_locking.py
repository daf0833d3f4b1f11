from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, skating, standing, turned, walk

from takewright.arrays import length, rotate, runs
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts, set_contact
from takewright.feet.errors import measure_feet
from takewright.feet.locking import lock_feet
from takewright.maths.quaternions import to_rotvec

KNEES, ANKLES, TOES = rig.bones("Leg"), rig.bones("Foot"), rig.bones("ToeBase")


def knee_turns(motion):
    return np.degrees(to_rotvec(motion.rotations[:, KNEES]))


@pytest.mark.parametrize(("rate", "size", "rise"), [(24, 1, 0), (120, 1, 0), (360, 0.6, 0), (60, 1, 0.15)])
def test_planted_feet_hold_and_stay_out_of_the_floor(rate, size, rise):
    motion = skating(walk(rate, size, rise, floor=0.3)[0], metres=0.008 * size)
    before = motion.rotations.copy()
    locked = lock_feet(motion)
    assert measure_feet(motion).drift.max() > 0.01
    assert measure_feet(locked).drift.max() < 0.002 and measure_feet(locked).penetration.max() < 0.002
    for start, stop in runs(locked.contacts.planted[:, 1]):
        assert np.ptp(locked.joints[start:stop, TOES[0]], axis=0).max() < 0.002
    assert length(locked.joints - motion.joints).max() < 0.05
    assert np.abs(knee_turns(locked)[..., 1:]).max() < 1e-3
    assert np.array_equal(motion.rotations, before)


@pytest.mark.parametrize("bend", [0.0, -0.1])
def test_straight_and_locked_back_knees_do_not_pop(bend):
    motion = skating(turned(standing(480, 120), LeftLeg=bend * X, LeftFoot=-bend * X))
    motion = replace(motion, root=motion.root + np.random.default_rng(0).normal(0, 0.0003, (480, 3)))
    locked = lock_feet(set_contact(motion, None, False, (200, 300)))
    assert measure_feet(locked).drift.max() < 0.002
    assert np.abs(np.diff(knee_turns(locked)[..., 0], axis=0)).max() < 3


def test_a_foot_rolls_and_pivots_about_its_toe_and_the_toes_bend():
    amount = np.clip(np.arange(120) / 60 - 0.5, 0, 1)
    motion = turned(standing(120), LeftUpLeg=np.outer(0.6 * amount, Z), LeftFoot=np.outer(0.7 * amount, X))
    motion = set_contact(set_contact(motion, "LeftToe", True), "LeftHeel", False, (30, 120))
    locked = lock_feet(motion)
    assert np.ptp(locked.joints[:, TOES[0]], axis=0).max() < 0.002
    assert np.allclose(locked.world_rotations[-1, ANKLES[0]], motion.world_rotations[-1, ANKLES[0]], atol=1e-3)
    assert rotate(locked.world_rotations[:, TOES[0]], -Y)[:, 2].min() > -0.01


def test_a_clean_stance_is_left_as_it_is():
    motion = standing()
    assert length(lock_feet(motion).joints - motion.joints).max() < 1e-3
    assert length(lock_feet(standing(1)).joints - motion.joints[:1]).max() < 1e-3


def test_a_range_has_no_seam_and_nothing_outside_it_changes():
    motion = skating(standing(480, 120))
    locked = lock_feet(motion, (100, 400))
    outside = np.r_[:100, 400:480]
    assert np.array_equal(locked.joints[outside], motion.joints[outside])
    assert np.ptp(locked.joints[125:375, TOES], axis=0).max() < 0.002
    assert length(np.diff(locked.joints - motion.joints, axis=0)).max() < 0.008


def test_the_foot_that_is_not_chosen_stays_where_it_was():
    motion = skating(standing(240, 120))
    assert find_contacts(motion).planted.all()
    locked = lock_feet(motion, feet="Left")
    assert np.ptp(locked.joints[:, TOES[0]], axis=0).max() < 0.002
    assert length(locked.joints - motion.joints)[:, TOES[1]].max() < 0.001
    with pytest.raises(TakewrightError, match="choose from Left, Right"):
        lock_feet(motion, feet="Middle")


def test_a_pointed_foot_is_not_pulled_down_so_the_standing_knee_stays_straight():
    motion = turned(standing(), RightUpLeg=0.56 * X, RightFoot=0.6 * X)
    motion = set_contact(motion, "RightToe", True)
    assert 0.015 < motion.contacts.points[0, 3, 2] < 0.06
    assert np.abs(lock_feet(motion).joints - motion.joints).max() < 0.005
