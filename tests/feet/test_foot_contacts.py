from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, our_skeleton, standing, turned, walk

from takewright.arrays import runs
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts, set_contact
from takewright.feet.errors import measure_feet
from takewright.motion import Contacts


def f1(found, true):
    return 2 * (found & true).sum() / (found.sum() + true.sum())


@pytest.mark.parametrize(("rate", "size", "floor"), [(24, 1, 0), (120, 1, -0.7), (360, 1, 0.4), (100, 0.55, 0)])
def test_steps_are_found_at_any_rate_size_and_floor(rate, size, floor):
    motion, down = walk(rate, size, floor=floor)
    contacts = find_contacts(motion)
    assert f1(contacts.planted, down) > 0.93
    assert contacts.floor == pytest.approx(floor, abs=0.001)


def test_noise_makes_no_flicker():
    motion, down = walk()
    planted = find_contacts(
        replace(motion, root=motion.root + np.random.default_rng(0).normal(0, 0.002, (480, 3)))
    ).planted
    assert [len(runs(point)) for point in planted.T] == [len(runs(point)) for point in down.T]


def test_stairs_carry_contacts_and_the_floor_is_the_lowest_of_them():
    motion, down = walk(rise=0.15)
    contacts = find_contacts(motion)
    assert f1(contacts.planted[30:-30], down[30:-30]) > 0.95
    assert contacts.floor < 0.01 and contacts.points[contacts.planted][:, 2].max() > 0.8


def test_wrong_soles_are_levelled_and_missing_ones_derived():
    motion, down = walk()
    for soles in (motion.skeleton.soles + np.outer([0.02, -0.015, 0.015, -0.02], Z), None):
        contacts = find_contacts(replace(motion, skeleton=replace(motion.skeleton, soles=soles)))
        assert f1(contacts.planted, down) > 0.93
        assert np.abs(contacts.points[down][:, 2] - contacts.floor).max() < 0.001


def test_a_foot_held_still_in_the_air_is_not_planted():
    planted = find_contacts(turned(standing(), LeftUpLeg=-0.7 * X, LeftLeg=0.7 * X)).planted
    assert planted[:, 2:].all() and not planted[:, :2].any()


def test_the_top_of_a_jump_is_no_step():
    motion, time = standing(180), np.arange(180) / 60
    height = np.maximum(0.5 - 4.9 * (time - 1.5) ** 2, 0)
    planted = find_contacts(replace(motion, root=motion.root + np.outer(height, Z))).planted
    assert not planted[height > 0].any() and planted[:60].all()


def test_on_tiptoe_only_the_toes_are_planted():
    assert (find_contacts(turned(standing(), LeftFoot=0.6 * X, RightFoot=0.6 * X)).planted == [0, 1, 0, 1]).all()


def test_one_frame_is_enough_and_none_is_refused():
    contacts = find_contacts(standing(1, skeleton=our_skeleton(bones=22)))
    assert contacts.planted.all() and contacts.floor == pytest.approx(0)
    with pytest.raises(TakewrightError, match="no frames"):
        find_contacts(standing(0))


def test_contacts_are_edited_in_a_copy():
    motion = set_contact(standing(), "LeftToe", False, (10, 20))
    edited = set_contact(motion, ["LeftToe"], True, (15, 20))
    assert runs(~motion.contacts.planted[:, 1]) == [(10, 20)]
    assert runs(~edited.contacts.planted[:, 1]) == [(10, 15)]
    with pytest.raises(TakewrightError, match="choose from LeftHeel, LeftToe"):
        set_contact(motion, "Nose", True)
    with pytest.raises(TakewrightError, match="<= 60"):
        set_contact(motion, "LeftToe", True, (50, 70))


def test_sliding_counts_only_near_the_floor_and_penetration_only_below_it():
    points = np.outer(np.arange(60) / 60, 0.5 * Y)[:, None] + np.outer([1.2, 1.01, 1.2, 0.97], Z)
    errors = measure_feet(replace(standing(), contacts=Contacts(np.ones((60, 4), bool), points, 1.0)))
    assert np.allclose(errors.sliding, [0, 0.5, 0, 0.5]) and np.allclose(errors.penetration, [0, 0, 0, 0.03])
    assert (errors.mean_sliding, errors.mean_penetration) == pytest.approx((0.5, 0.015))
    assert np.allclose(errors.drift[30], 0.25)
