from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, on_all_fours, our_skeleton, reposed, standing, turned

from takewright.arrays import length, unit
from takewright.body import rig
from takewright.body.hands import HAND_POSES, finger_angles
from takewright.editing import hands
from takewright.editing.archive.motion import read_solves, write_solves
from takewright.editing.feet import carry_edits_over
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.hands import HandPose, pose_hands
from takewright.retargeting.pipeline import retarget
from takewright.solving.actor import body_mesh

BARE = our_skeleton(bones=22)


def bends(motion, side="Left"):
    """(frames,) degrees between the palm and the middle finger's second bone."""
    wrist, first, second, third = (motion.joints[:, rig.INDEX[side + "Hand" + end]] for end in MIDDLE)
    return np.degrees(np.arccos((unit(first - wrist) * unit(third - second)).sum(1).clip(-1, 1)))


MIDDLE = ("", "Middle1", "Middle2", "Middle3")
RELAXED, FIST = 54, 172


def session_of(motion, start=0):
    none = np.empty((len(motion.root), 0, 3))
    motion = replace(motion, contacts=find_contacts(motion), markers=none, residuals=none[..., 0])
    return Session(None, solves=(Solved.from_motion(motion, "", "", start),))


@pytest.mark.parametrize("pose", HAND_POSES)
def test_poses_keep_within_the_joints_limits_and_mirror(pose):
    angles, fingers = finger_angles(pose), slice(rig.BODY_BONES, None)
    assert (rig.LOWER[fingers] <= angles).all() and (angles <= rig.UPPER[fingers]).all()
    joints = pose_hands(standing(1, skeleton=BARE), pose).joints[0]
    assert np.allclose(joints[rig.OPPOSITE] * rig.MIRROR, joints, atol=1e-5)


def test_a_pose_is_held_through_its_range_on_its_hand_and_eases_in_and_out():
    bare = standing(120, skeleton=BARE)
    posed = pose_hands(bare, "fist", "Left", (40, 60))
    left = bends(posed)
    assert np.allclose(left[40:60], FIST, atol=1) and np.allclose(left[np.r_[:28, 72:120]], RELAXED, atol=1)
    assert np.abs(np.diff(left)).max() < 20 and np.allclose(bends(posed, "Right"), RELAXED, atol=1)
    assert np.allclose(posed.joints[:, :22], bare.joints)


def test_measured_fingers_are_replaced_only_in_the_range():
    measured = turned(standing(120), LeftHandMiddle1=np.outer(np.linspace(0, 1, 120), Y))
    posed = pose_hands(measured, "flat", frames=(40, 60))
    assert bends(posed)[40:60].max() < 1 and np.allclose(bends(posed)[72:], bends(measured)[72:], atol=0.01)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: pose_hands(standing(), "wave"), "unknown hand pose 'wave': choose from relaxed, fist, grip, flat"),
        (lambda: pose_hands(standing(), "fist", "left"), "unknown hand 'left'"),
        (lambda: pose_hands(standing(), "fist", frames=(50, 70)), "frames must be"),
        (lambda: pose_hands(standing(skeleton=our_skeleton(bones=14))), "before retargeting"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(TakewrightError, match=words):
        call()


def test_a_body_with_no_finger_bones_has_the_shape_of_relaxed_hands():
    posed = pose_hands(standing(1, skeleton=BARE))
    straight = body_mesh(posed.skeleton)
    relaxed = straight.posed(posed.skeleton.heads, posed.world_rotations[0], posed.joints[0])
    assert length(body_mesh(BARE).vertices - relaxed).max() < 0.015 < 0.04 < length(straight.vertices - relaxed).max()


@pytest.mark.parametrize("curl", [0, 1.2])
def test_a_characters_fingers_relax_or_take_the_pose_whatever_their_rest(curl):
    curls = {f"LeftHandMiddle{joint}": curl * Y for joint in (1, 2, 3)}
    character = reposed(our_skeleton(0.8), LeftArm=0.7 * Y, LeftHand=0.5 * X, **curls)[0]
    bare = standing(5, skeleton=BARE)
    assert np.allclose(bends(retarget(bare, character)), RELAXED, atol=2)
    flat = retarget(pose_hands(bare, "flat"), character)
    tip = rig.INDEX["LeftHandMiddle3"]
    assert unit(flat.world_rotations[0, tip] @ (character.tails - character.heads)[tip]) @ X > 0.999


def test_idle_fingers_lie_flat_while_the_hand_rests_on_the_floor():
    crawl = on_all_fours()
    crawl = replace(crawl, contacts=find_contacts(crawl))
    for motion in (pose_hands(crawl, frames=(0, 1)), retarget(crawl, our_skeleton())):
        assert bends(motion)[0] == pytest.approx(RELAXED, abs=2) and bends(motion)[-1] < 2


def test_a_takes_poses_replace_one_another_and_are_stored_carried_over_and_cleared():
    bare = session_of(standing(200, skeleton=BARE), start=100)
    fist = hands.pose_hands(bare, "", "fist", "Left", slice(120, 280))
    solved = hands.pose_hands(fist, "", "flat", "Left", slice(180, 220)).solved()
    assert np.allclose(bends(solved.with_hands.motion())[[0, 30, 80, 119, 150]], [RELAXED, FIST, 0, 0, FIST], atol=1)
    assert solved.moved_since(fist.solved()).start <= 168 and set(solved.idle_fingers) == set(rig.NAMES[37:])
    assert read_solves(*write_solves((solved,)))[0].hands == solved.hands
    assert carry_edits_over(bare.solved(), solved).hands == solved.hands

    cleared = hands.clear_hand_poses(fist, "", None, slice(0, 250)).solved()
    assert cleared.hands == (HandPose("Left", "fist", 250, 280),)
    assert len(hands.clear_hand_poses(fist, "", None, slice(0, 300)).solved().shown_skeleton.names) == 52


def test_only_a_hand_whose_fingers_never_move_is_idle():
    measured = turned(standing(), LeftHandMiddle1=np.outer(np.linspace(0, 1, 60), Y))
    assert session_of(measured).solved().idle_fingers == list(rig.NAMES[37:])
