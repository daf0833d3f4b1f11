from dataclasses import replace

import numpy as np
import pytest
from walkers import (
    X,
    Y,
    Z,
    on_all_fours,
    our_skeleton,
    skating,
    slip,
    standing,
    stretched,
    turned,
    walk,
    with_bone,
    with_leaf,
)

from takewright.arrays import length, rotate
from takewright.body import rig
from takewright.body.surface import surface
from takewright.errors import TakewrightError
from takewright.feet.contacts import set_contact
from takewright.feet.errors import measure_feet
from takewright.maths.quaternions import to_rotvec
from takewright.maths.rotations import about_z
from takewright.maths.series import smoothstep
from takewright.motion import LIMBS
from takewright.retargeting.character import Character, LimbPin, Posture, PropMotion
from takewright.retargeting.pipeline import retarget, retarget_take
from takewright.retargeting.skin import Skin, floor_depth

NO_REACH = dict.fromkeys(LIMBS, 0.0)
LONG_ARMS = stretched(ForeArm=1.25, Hand=1.2, Leg=0.85, Arm=1.3)
SHORT_ARMS = stretched(ForeArm=0.85, Hand=0.85, Leg=1.15, Arm=1.3)


def at(motion, *names):
    return motion.joints[:, [motion.skeleton.names.index(rig.NAMES[bone]) for bone in rig.bones(*names)]]


def worst_step(motion):
    """Degrees that any bone but a hand turns in a frame."""
    rotations = np.delete(motion.world_rotations, rig.bones("Hand"), axis=1)
    return np.degrees(length(to_rotvec(rotations[1:] @ rotations[:-1].swapaxes(2, 3)))).max()


def stout_skin(extra=0.03):
    adult = surface()
    return Skin(adult.skin + extra * adult.normals * (adult.skin[:, 2:] > 0.2), adult.bones, adult.weights)


def clapping(count=90):
    share = smoothstep(np.linspace(-0.3, 1.6, count))[:, None]
    pose = {"LeftArm": -1.3 * Z, "LeftForeArm": -1.2 * Z, "RightArm": 1.3 * Z, "RightForeArm": 1.2 * Z}
    return turned(standing(count), **{name: share * rotvec for name, rotvec in pose.items()})


@pytest.mark.parametrize("skeleton", [LONG_ARMS, SHORT_ARMS])
def test_hands_and_knees_come_down_to_the_floor_smoothly(skeleton):
    motion = on_all_fours()
    result, copy = retarget(motion, skeleton), retarget(motion, skeleton, reach=NO_REACH)
    errors = [np.abs(at(one, "Hand", "Leg") - at(motion, "Hand", "Leg"))[-1, :, 2].max() for one in (result, copy)]
    assert errors[0] < 0.01 and errors[1] > 0.025
    assert min(result.joints[..., 2].min(), copy.joints[..., 2].min()) > 0
    assert worst_step(result) < worst_step(motion) + 4


def test_a_resting_hand_does_not_slide_unless_its_contact_is_removed():
    motion = on_all_fours(4)
    motion = replace(motion, root=motion.root + np.outer(np.arange(240) / 60, 0.03 * X))
    free = set_contact(motion, "LeftHand", False)
    slides = [
        length(np.ptp(at(retarget(one, LONG_ARMS, lock=False), "LeftHand")[180:, 0], axis=0)) for one in (motion, free)
    ]
    assert slides[0] < 0.001 and slides[1] > 0.005


def test_a_stout_mesh_rests_on_the_floor_and_its_tail_does_not_lift_it():
    motion, skeleton, skin = on_all_fours(), our_skeleton(), stout_skin(0.04)
    assert floor_depth(retarget(motion, skeleton), skin).max() > 0.03
    result = retarget(motion, skeleton, skin=skin)
    assert floor_depth(result, skin).max() < 0.012 and floor_depth(result, skin)[-1] > 0
    tailed = with_leaf(skeleton, "Tail", "Hips", [0, 0.3, 0.9])
    with_tail = Skin(
        np.r_[skin.vertices, [[0, -2, 0.5]]], np.r_[skin.bones, [[52] * 3]], np.r_[skin.weights, [[1] * 3]]
    )
    assert np.allclose(retarget(motion, tailed, skin=with_tail).root, result.root, atol=1e-4)


def test_a_mesh_on_deform_bones_that_only_constraints_tie_to_the_controls():
    motion, skeleton, skin = on_all_fours(), our_skeleton(), stout_skin()
    twice = replace(
        skeleton,
        names=(*skeleton.names, "ORG-root", *(f"skin{bone}" for bone in range(52))),
        parents=np.r_[skeleton.parents, 0, [52] * 52],
        heads=np.r_[skeleton.heads, skeleton.heads[:1], skeleton.heads],
        tails=np.r_[skeleton.tails, skeleton.tails[:1], skeleton.tails],
    )
    result = retarget(motion, twice, skin=replace(skin, bones=skin.bones + 53))
    assert length(result.joints[:, :22] - retarget(motion, skeleton, skin=skin).joints[:, :22]).max() < 0.01


def test_reach_weights_say_how_far_each_hand_comes_to_meet_the_other():
    motion = clapping()
    wanted = np.diff(at(motion, "Hand")[-1], axis=0)
    hands = [
        at(retarget(motion, SHORT_ARMS, reach={"LeftArm": left, "RightArm": right}), "Hand")[-1]
        for left, right in ((1, 1), (0.5, 0.5), (0, 0), (0, 1))
    ]
    whole, half, none, one = (length(np.diff(pair, axis=0) - wanted)[0] for pair in hands)
    assert whole < 0.003 and one < 0.003 and none > 0.1 and half == pytest.approx(none / 2, rel=0.1)
    assert length(hands[3][0] - hands[2][0]) < 0.003


def test_a_small_character_claps_as_near_as_its_size_makes_it():
    motion = clapping()
    apart = [
        length(np.diff(at(one, "Hand")[-1], axis=0)) for one in (motion, retarget(motion, stretched(0.5, Arm=1.5)))
    ]
    assert apart[1] == pytest.approx(apart[0] / 2, abs=0.003)


def test_a_hand_stays_on_the_head_but_hanging_arms_are_not_bent():
    motion = turned(standing(), LeftArm=-0.9 * Y, LeftForeArm=-1.9 * Y, RightArm=-1.53 * Y)
    offsets = [np.diff(at(one, "Head", "LeftHand")[0], axis=0) for one in (motion, retarget(motion, LONG_ARMS))]
    assert length(offsets[1] - offsets[0]) < 0.02
    assert length(to_rotvec(retarget(motion, LONG_ARMS).rotations[0, rig.INDEX["RightForeArm"]])) < 0.1


def test_partners_share_a_scale_and_keep_hold_of_each_other():
    one = turned(walk(60)[0], LeftArm=0.7 * Y, LeftForeArm=-0.8 * Z, RightArm=-0.7 * Y, RightForeArm=0.8 * Z)
    other = replace(one, root=one.root + 1.1 * X)
    result = retarget_take([one, other], [Character(SHORT_ARMS), Character(stretched(0.9, ForeArm=1.1))])
    first, second = result.motions
    wanted = at(other, "RightHand") - at(one, "LeftHand")
    assert length(wanted).max() < 0.2 and length(at(second, "RightHand") - at(first, "LeftHand") - wanted).max() < 0.005
    assert np.ptp(first.root[:, 1]) == pytest.approx(np.ptp(second.root[:, 1]), rel=0.02)
    assert np.ptp(first.root[:, 1]) == pytest.approx(result.scale * np.ptp(one.root[:, 1]), rel=0.02)
    assert max(measure_feet(motion).drift.max() for motion in result.motions) < 0.003


def test_a_prop_is_fetched_from_where_it_lies_and_then_follows_the_hand():
    swing = np.sin(np.linspace(0, 3, 180))[:, None]
    motion = turned(standing(180), LeftArm=0.7 * Y - swing * Z, LeftForeArm=-1.2 * Z, RightArm=-0.7 * Y)
    wrist, held = at(motion, "LeftHand")[:, 0], np.maximum(np.arange(180), 60)
    turns = about_z(-swing[held, 0])
    prop = PropMotion(wrist[held] + rotate(turns, -0.1 * Y), turns, 0.05 * np.eye(3))
    result = retarget_take([motion], [Character(LONG_ARMS)], [prop])
    moved, grip = result.props[0], prop.positions - wrist
    assert length(moved.positions - at(result.motions[0], "LeftHand")[:, 0] - grip)[60:].max() < 0.006
    assert np.ptp(moved.positions[:50], axis=0).max() < 0.003
    assert length(moved.positions - result.scale * prop.positions)[-1] > 0.05
    small = retarget_take([motion], [Character(stretched(0.5))], [prop])
    assert (result.prop_scale, small.prop_scale) == pytest.approx((1, 0.5))
    assert length(small.props[0].positions - at(small.motions[0], "LeftHand")[:, 0] - grip / 2)[60:].max() < 0.003


def test_a_pin_holds_a_limb_over_its_range_and_tells_when_it_cannot():
    motion = turned(standing(120), LeftArm=np.outer(np.linspace(0.3, 0.7, 120), Y), LeftForeArm=-1.2 * Z)
    free = retarget(motion, LONG_ARMS)
    pins = [LimbPin("LeftArm", (31, 70)), LimbPin("RightLeg", (40, 60), (-0.2, -0.2, 0.3))]
    pinned = retarget(motion, LONG_ARMS, pins=pins)
    assert length(at(pinned, "LeftHand")[31:70] - at(free, "LeftHand")[31]).max() < 0.002
    assert length(at(pinned, "RightFoot")[40:60] - pins[1].position).max() < 0.002
    assert np.allclose(pinned.joints[110:], free.joints[110:], atol=1e-4)
    result = retarget_take([motion], [Character(LONG_ARMS, pins=[LimbPin("LeftArm", (40, 80), (3, 0, 1))])])
    assert result.misses[0][60, 0] > 0.5 and np.isfinite(result.motions[0].rotations).all()


def test_a_redone_range_joins_the_rest_and_is_what_a_whole_solve_gives():
    motion, characters = skating(walk(seconds=8)[0], metres=0.003), [Character(LONG_ARMS)]
    before = retarget_take([motion], characters)
    wave = np.zeros((960, 1))
    wave[440:520, 0] = np.hanning(80)
    edited = turned(replace(motion, root=motion.root - 0.04 * wave * Z), LeftArm=wave * Y)
    (whole,), (old,) = retarget_take([edited], characters).motions, before.motions
    (new,) = retarget_take([edited], characters, frames=(380, 580), previous=before).motions
    outside = np.r_[:380, 580:960]
    assert np.array_equal(new.rotations[outside], old.rotations[outside]) and np.array_equal(
        new.root[outside], old.root[outside]
    )
    assert length(new.joints - old.joints).max() > 0.2 and length(new.joints - whole.joints).max() < 0.01
    assert slip(new) < 0.002


@pytest.mark.parametrize("in_line", [True, False])
def test_twist_bones_take_their_share_and_move_no_joint(in_line):
    motion, skeleton = (
        turned(standing(2), LeftArm=0.8 * X, LeftForeArm=1.0 * X, LeftHand=0.2 * X),
        our_skeleton(bones=22),
    )
    for name, child in (("ArmTwist", "LeftForeArm"), ("ForeArmTwist", "LeftHand")):
        parent = rig.NAMES[rig.PARENTS[rig.INDEX[child]]]
        middle = skeleton.heads[[skeleton.names.index(parent), skeleton.names.index(child)]].mean(0)
        skeleton = with_bone(skeleton, name, child) if in_line else with_leaf(skeleton, name, parent, middle)
    result = retarget_take([motion], [Character(skeleton)])
    moved, names = result.motions[0], ("LeftArm", "ArmTwist", "LeftForeArm", "ForeArmTwist", "LeftHand")
    rolls = to_rotvec(moved.world_rotations[0, [skeleton.names.index(name) for name in names]])[:, 0]
    assert rolls == pytest.approx([0, 0.8, 0.8, 1.7, 2] if in_line else [0.8, 0.4, 0.8, 1.4, 2], abs=0.02)
    assert length(at(moved, "ForeArm", "Hand") - at(motion, "ForeArm", "Hand")).max() < 0.002
    assert "ArmTwist" in result.driven[0]
    assert "ArmTwist" not in retarget_take([motion], [Character(skeleton, twist=False)]).driven[0]


def test_every_matched_finger_is_driven_but_no_spare_bone():
    tailed = with_leaf(our_skeleton(), "Tail", "Hips", [0, 0.3, 0.9])
    result = retarget_take([standing(1, skeleton=our_skeleton(bones=22))], [Character(tailed)])
    assert result.driven == [rig.NAMES]


def test_a_posture_lifts_the_chin_raises_the_shoulders_and_spreads_hanging_arms():
    motion = turned(standing(), LeftArm=1.5 * Y, RightArm=-1.5 * Y)
    plain, posed = (retarget(motion, LONG_ARMS, posture=one) for one in (Posture(), Posture(0.3, 0.2, 0.25)))
    gaze = posed.world_rotations[0, rig.INDEX["Head"]] @ -Y
    assert gaze[2] == pytest.approx(np.sin(0.3), abs=0.02)
    assert (at(posed, "Arm") - at(plain, "Arm"))[0, :, 2].min() > 0.02
    spread = (at(posed, "Hand") - at(plain, "Hand"))[0, :, 0] * [1, -1]
    assert spread == pytest.approx(
        [0.25 * length(np.diff(at(plain, "LeftArm", "LeftHand")[0], axis=0))[0]] * 2, rel=0.2
    )


def test_touches_and_contacts_survive_a_posture():
    posture = Posture(0.3, 0.3, 0.3)
    clap = clapping()
    apart = [np.diff(at(one, "Hand")[-1], axis=0) for one in (clap, retarget(clap, SHORT_ARMS, posture=posture))]
    assert length(apart[1] - apart[0]) < 0.005
    plain, posed = (retarget(on_all_fours(), LONG_ARMS, posture=one) for one in (Posture(), posture))
    assert np.abs(at(posed, "Hand", "Leg") - at(plain, "Hand", "Leg"))[-1, :, 2].max() < 0.005
    assert np.abs(posed.world_rotations - plain.world_rotations)[-1, rig.bones("Hand")].max() < 0.05


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Character(LONG_ARMS, reach={"Tail": 1}), "choose from LeftArm"),
        (lambda: Character(LONG_ARMS, reach={"LeftArm": 2}), "from 0 to 1"),
        (lambda: LimbPin("LeftArm", (0, 5), (0, np.nan, 0)), "three finite numbers"),
        (lambda: retarget(standing(), LONG_ARMS, pins=[LimbPin("LeftArm", (50, 70))]), "<= 60"),
        (lambda: retarget(standing(), LONG_ARMS, skin=stout_skin()), "22 bones"),
        (lambda: Posture(head=10), "head must be in radians"),
        (lambda: Skin(np.zeros((4, 3)), np.zeros((4, 2), int), np.zeros((4, 2))), "no vertex"),
        (lambda: retarget_take([standing()], []), "one character for each"),
        (lambda: retarget_take([standing(), standing(5)], [Character(LONG_ARMS)] * 2), "same frames"),
        (lambda: retarget_take([standing()], [Character(LONG_ARMS)], frames=(1, 9)), "previous result"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(TakewrightError, match=message):
        call()


@pytest.mark.parametrize("size", [0.1, 100])
def test_a_doll_and_a_giant_rest_on_the_floor_as_an_adult_does(size):
    skin = replace(stout_skin(), vertices=size * stout_skin().vertices)
    assert 0 < floor_depth(retarget(on_all_fours(), our_skeleton(size), skin=skin), skin)[-1] / size < 0.008
