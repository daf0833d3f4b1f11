from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, on_all_fours, skating, slip, standing, turned, walk

from takewright.body import rig
from takewright.feet.body_contacts import body_points
from takewright.feet.contacts import body_contacts_of, find_contacts, set_contact
from takewright.feet.errors import measure_feet
from takewright.feet.locking import lock_feet
from takewright.feet.treadmill import belt_travel
from takewright.motion import BODY_CONTACT_NAMES


def resting(motion, frame=-1):
    return {name for name, on in zip(BODY_CONTACT_NAMES, find_contacts(motion).body[frame], strict=True) if on}


def grounded(motion):
    return replace(motion, root=motion.root + np.outer(0.04 - motion.joints[:, rig.INDEX["LeftToeBase"], 2], Z))


def test_hands_and_knees_rest_on_all_fours_and_nothing_does_in_a_walk():
    motion = on_all_fours()
    assert resting(motion) == {"LeftHand", "RightHand", "LeftKnee", "RightKnee"} and not resting(motion, 0)
    assert np.abs(body_points(motion)[-1, [0, 1, 4, 5], 2]).max() < 0.05
    assert not find_contacts(walk()[0]).body.any() and not find_contacts(walk(rise=0.15)[0]).body.any()


def test_everything_rests_when_lying_on_the_back():
    motion = turned(standing(), Hips=-np.pi / 2 * X)
    assert resting(replace(motion, root=motion.root * [1, 1, 0] + 0.05 * Z)) == set(BODY_CONTACT_NAMES)


@pytest.mark.parametrize(("knee", "lean", "expected"), [(1.5, 0.0, {"Seat"}), (2.2, 0.7, set())])
def test_sitting_is_told_from_a_squat(knee, lean, expected):
    legs = {"UpLeg": -(1.5 + lean) * X, "Leg": knee * X, "Foot": (1.5 - knee) * X}
    pose = {side + part: rotvec for side in ("Left", "Right") for part, rotvec in legs.items()}
    assert resting(grounded(turned(standing(), Hips=lean * X, **pose))) == expected


def test_a_knee_rests_on_a_step_that_the_other_foot_has_stood_on():
    kneeling = turned(standing(90), LeftUpLeg=-0.1 * X, LeftLeg=1.7 * X)
    knee = kneeling.joints[0, rig.INDEX["LeftLeg"], 2]
    assert not resting(kneeling)
    on_step = replace(standing(90), root=kneeling.root + (knee - 0.05) * Z - 0.3 * Y)
    both = replace(
        kneeling, root=np.r_[on_step.root, kneeling.root], rotations=np.r_[on_step.rotations, kneeling.rotations]
    )
    assert resting(both) == {"LeftKnee"}


def test_a_hand_that_stays_put_while_the_body_moves_is_braced():
    motion = turned(standing(120), LeftArm=np.outer(np.linspace(0, 0.6, 120), Z))
    hand = motion.joints[:, rig.INDEX["LeftHand"]]
    assert resting(replace(motion, root=motion.root + hand[0] - hand), 60) == {"LeftHand"}


def test_body_contacts_are_edited_as_the_feet_are_and_found_if_none_are_stored():
    motion = set_contact(on_all_fours(), ["LeftHand", "RightToe"], False, (100, 110))
    assert motion.contacts.planted.shape == (120, 4) and not motion.contacts.planted[105, 3]
    assert motion.contacts.body[[99, 105, 110], 0].tolist() == [True, False, True]
    assert body_contacts_of(replace(motion, contacts=replace(motion.contacts, body=None)))[105, 0]


def on_treadmill(motion):
    return replace(motion, root=motion.root + np.outer(np.arange(len(motion.root)) / motion.rate, 0.6 * Y))


def test_a_treadmill_gives_contacts_and_locked_feet_ride_its_belt():
    motion, down = walk(seconds=6)
    assert not belt_travel(find_contacts(motion).points, motion.rate).any()
    motion = on_treadmill(motion)
    contacts = find_contacts(motion)
    assert (contacts.planted == down).mean() > 0.92
    assert belt_travel(contacts.points, motion.rate)[-1] == pytest.approx(3.6 * Y, abs=0.03)
    noisy = skating(motion)
    locked = lock_feet(noisy, (0, len(noisy.root)))
    assert np.abs(locked.joints - noisy.joints).max() < 0.06
    assert measure_feet(locked).drift.max() < 0.4 * measure_feet(noisy).drift.max()
    creeping = skating(motion, metres=0.002)
    held = lock_feet(creeping)
    assert np.abs(held.joints - creeping.joints).max() < 0.012
    on_belt = replace(
        held.contacts, points=held.contacts.points - belt_travel(held.contacts.points, held.rate)[:, None]
    )
    assert slip(replace(held, contacts=on_belt)) < 0.003
