"""Characters that are unlike any actor: cartoons, and those that carry things."""

from dataclasses import replace
from itertools import product

import numpy as np
from walkers import X, Y, Z, our_skeleton, standing, stretched, turned, walk, with_leaf

from takewright.arrays import length, unit
from takewright.body import rig
from takewright.body.surface import surface
from takewright.feet.contacts import find_contacts
from takewright.humanoid.mapping import Humanoid
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import from_rotvec
from takewright.maths.series import smoothstep
from takewright.retargeting.pipeline import retarget
from takewright.retargeting.skin import Skin, floor_depth, without_appendages

BARE = our_skeleton(bones=22)


def with_box(parent, head, centre, half_sizes, name="Gear"):
    """Our body with a rigid box on a bone of its own, whose `head` and `centre` are given from the parent's joint."""
    joint = BARE.heads[rig.INDEX[parent]]
    corners = joint + centre + np.array(list(product((-1, 1), repeat=3))) * half_sizes
    adult = surface()
    bones = np.r_[rig.within(adult.bones, 22), np.full((8, 3), 22)]
    skin = Skin(np.r_[adult.skin, corners], bones, np.r_[adult.weights, np.ones((8, 3))])
    return with_leaf(BARE, name, parent, joint + head), skin


def forearm_steps(motion):
    forearms = unit(motion.joints[:, rig.bones("Hand")] - motion.joints[:, rig.bones("ForeArm")])
    return np.degrees(length(np.diff(forearms, axis=0)))


def test_short_arms_do_not_pop_when_the_hands_meet_for_a_moment():
    share = np.exp(-(np.linspace(-4, 4, 60)[:, None] ** 2))
    pose = {"LeftArm": -1.4 * Z, "LeftForeArm": -1.0 * Z, "RightArm": 1.4 * Z, "RightForeArm": 1.0 * Z}
    clap = turned(standing(60, 30, BARE), **{name: share * rotvec for name, rotvec in pose.items()})
    result = retarget(clap, stretched(ForeArm=0.5, Hand=0.5, Arm=1.5))
    assert np.abs(forearm_steps(result) - forearm_steps(clap)).max() < 8


def test_a_cartoon_with_short_legs_keeps_hands_of_its_upper_bodys_size():
    cartoon = stretched(Leg=0.4, Foot=0.4)
    pose = {"LeftArm": -1.3 * Z, "LeftForeArm": -1.2 * Z, "RightArm": 1.3 * Z, "RightForeArm": 1.2 * Z}
    clap = turned(standing(5, skeleton=BARE), **pose)
    apart = [length(np.diff(one.joints[0, rig.bones("Hand")], axis=0))[0] for one in (clap, retarget(clap, cartoon))]
    assert apart[1] > 0.9 * apart[0]


def test_a_cartoons_planted_feet_stay_down_while_its_wide_hips_rock():
    cartoon = replace(stretched(Leg=0.5, Foot=0.35, UpLeg=2), soles=None)
    cartoon.heads[:, 2] += 0.07 * ~np.isin(np.arange(22), rig.bones("ToeBase"))  # thick boots
    steady = walk(60)[0]
    rocks = from_rotvec(np.outer(0.4 * np.sin(2 * np.pi * np.arange(240) / 60), Y))
    rotations = steady.rotations.copy()
    rotations[:, 0] = rocks
    rotations[:, rig.bones("UpLeg")] = rocks.swapaxes(1, 2)[:, None] @ rotations[:, rig.bones("UpLeg")]
    contacts = retarget(replace(steady, rotations=rotations, contacts=find_contacts(steady)), cartoon).contacts
    assert (contacts.points[..., 2] - contacts.floor)[contacts.planted].max() < 0.03


def test_a_sword_is_kept_out_of_the_floor_by_the_wrist_and_the_arm_stays_down():
    skeleton, skin = with_box("LeftHand", 0.08 * X, 0.7 * X - 0.2 * Y, [0.6, 0.02, 0.02])
    lowered = turned(standing(90, skeleton=BARE), LeftArm=np.outer(smoothstep(np.linspace(-0.3, 1.5, 90)), 1.4 * Y))
    assert floor_depth(retarget(lowered, skeleton), skin).max() > 0.3
    result = retarget(lowered, skeleton, skin=skin)
    assert floor_depth(result, skin).max() < 0.01 and length(result.joints[:, :22] - lowered.joints).max() < 0.02
    assert np.allclose(result.rotations[0, :22], lowered.rotations[0], atol=0.02)


def test_a_wrist_does_not_flip_when_its_sword_swings_past_straight_down():
    skeleton, skin = with_box("LeftHand", 0.08 * X, 0.9 * X, [0.8, 0.02, 0.02])
    swing = turned(standing(90, 30, BARE), LeftArm=np.outer(np.linspace(0.6, 2.5, 90), Y))
    hand = retarget(swing, skeleton, skin=skin).world_rotations[:, rig.INDEX["LeftHand"]]
    assert np.degrees(length(to_rotvec(hand[1:] @ hand[:-1].swapaxes(1, 2)))).max() < 20


def test_a_character_that_lies_down_rests_on_its_backpack():
    skeleton, skin = with_box("Spine2", 0.3 * Y, 0.25 * Y - 0.1 * Z, [0.15, 0.13, 0.2])
    supine = turned(standing(30, skeleton=BARE), Hips=-np.pi / 2 * X)
    supine = replace(supine, root=supine.root * [1, 1, 0] + 0.1 * Z)
    contacts = replace(retarget(supine, BARE).contacts, floor=0.0)
    supine = replace(supine, contacts=contacts)
    assert floor_depth(retarget(supine, skeleton), skin).max() > 0.25
    assert floor_depth(retarget(supine, skeleton, skin=skin), skin).max() < 0.03


def test_a_tail_is_not_gear():
    for name, is_kept in (("Quiver", True), ("Tail", False)):
        skeleton, skin = with_box("Hips", 0.4 * Y, 0.5 * Y, [0.1] * 3, name)
        assert (22 in without_appendages(skin, skeleton, Humanoid.from_skeleton(skeleton)).bones) == is_kept
