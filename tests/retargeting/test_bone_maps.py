from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, our_skeleton, reposed, stretched, with_bone, with_leaf

from takewright.body import rig
from takewright.egocentric.joint_sets import match_joints
from takewright.egocentric.joints import BONES
from takewright.errors import TakewrightError
from takewright.humanoid.bone_names import FAMILIES, match_names
from takewright.humanoid.hierarchy import connect, prune
from takewright.humanoid.mapping import SIDES, Humanoid
from takewright.humanoid.matching import match_bones, mirror_bones, unmatched_bones
from takewright.maths.rotations import about_z
from takewright.motion import Skeleton

RIGIFY = "shoulder upper_arm forearm hand thigh shin foot toe"
RIGIFY_FK = "shoulder upper_arm_fk forearm_fk hand_fk thigh_fk shin_fk foot_fk toe_fk"
RIGIFY_TRUNK = "spine spine.001 spine.002 spine.003 spine.004 spine.006"
VRM = "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot Toes"
VRM_TRUNK = "Hips Spine Chest UpperChest Neck Head"


def digits(fingers, joints=(1, 2, 3)):
    return [f"{finger}{joint}" for finger in fingers.split() for joint in joints]


def named(trunk, limbs, fingers, pattern, sides, prefix=""):
    sided = [pattern.format(bone, side) for bones in (limbs.split(), fingers) for side in sides for bone in bones]
    return tuple(prefix + name for name in trunk.split() + sided)


RIGIFY_FINGERS = digits("thumb.0 f_index.0 f_middle.0 f_ring.0 f_pinky.0")
DAZ_FINGERS = digits("Thumb Index Mid Ring Pinky")
VRM_FINGERS = digits("Thumb Index Middle Ring Little", ("Proximal", "Intermediate", "Distal"))
AUTO_RIG_FINGERS = digits("c_thumb c_index c_middle c_ring c_pinky")
STYLES = {
    "humanik": rig.NAMES,
    "mixamo": tuple(f"mixamorig:{name}" for name in rig.NAMES),
    "numbered by a converter": tuple(f"mixamorig:{name}_{number:02}" for number, name in enumerate(rig.NAMES)),
    "character": tuple(f"Character1_{name}" for name in rig.NAMES),
    "metarig": named(RIGIFY_TRUNK, RIGIFY, RIGIFY_FINGERS, "{}.{}", "LR"),
    "deform": named(RIGIFY_TRUNK, RIGIFY, RIGIFY_FINGERS, "{}.{}", "LR", "DEF-"),
    "game deform": named("hips spine.001 spine.002 spine.003 neck head", RIGIFY, RIGIFY_FINGERS, "{}.{}", "LR", "DEF-"),
    "controls": named(
        "torso spine_fk.001 spine_fk.002 spine_fk.003 neck head", RIGIFY_FK, RIGIFY_FINGERS, "{}.{}", "LR",
    ),
    "unreal": named(
        "pelvis spine_01 spine_02 spine_03 neck_01 head", "clavicle upperarm lowerarm hand thigh calf foot ball",
        digits("thumb_0 index_0 middle_0 ring_0 pinky_0"), "{}_{}", "lr",
    ),
    "biped": named(
        "Pelvis Spine Spine1 Spine2 Neck Head", "Clavicle UpperArm Forearm Hand Thigh Calf Foot Toe0",
        digits("Finger0 Finger1 Finger2 Finger3 Finger4", ("", 1, 2)), "{1} {0}", "LR", "Bip001 ",
    ),
    "unity": named(VRM_TRUNK, VRM, VRM_FINGERS, "{1}{0}", ("Left", "Right")),
    "vrm 1": named(VRM_TRUNK, VRM, ["ThumbMetacarpal", "ThumbProximal", *VRM_FINGERS[2:]], "{1}{0}", ("left", "right")),
    "vroid": named(
        "C_Hips C_Spine C_Chest C_UpperChest C_Neck C_Head", VRM.replace("Toes", "ToeBase"),
        digits("Thumb Index Middle Ring Little"), "{1}_{0}", "LR", "J_Bip_",
    ),
    "creator": named(
        "Hip Waist Spine01 Spine02 NeckTwist01 Head", "Clavicle Upperarm Forearm Hand Thigh Calf Foot ToeBase",
        DAZ_FINGERS, "{1}_{0}", "LR", "CC_Base_",
    ),
    "genesis 8": named(
        "hip abdomenLower abdomenUpper chestLower neckLower head",
        "Collar ShldrBend ForearmBend Hand ThighBend Shin Foot Toe", DAZ_FINGERS, "{1}{0}", "lr",
    ),
    "genesis 9": named(
        "hip spine1 spine2 spine3 neck1 head", "shoulder upperarm forearm hand thigh shin foot toes", DAZ_FINGERS,
        "{1}_{0}", "lr",
    ),
    "auto-rig controls": named(
        "c_root_master.x c_spine_01.x c_spine_02.x c_spine_03.x c_neck.x c_head.x",
        "c_shoulder c_arm_fk c_forearm_fk c_hand_fk c_thigh_fk c_leg_fk c_foot_fk c_toes_fk", AUTO_RIG_FINGERS,
        "{}.{}", "lr",
    ),
    "auto-rig export": named(
        "root.x spine_01.x spine_02.x spine_03.x neck.x head.x",
        "shoulder arm_stretch forearm_stretch hand thigh_stretch leg_stretch foot toes_01", AUTO_RIG_FINGERS,
        "{}.{}", "lr",
    ),
    "vrm in blender": named(VRM_TRUNK, VRM, VRM_FINGERS, "{}.{}", "LR"),
    "makehuman": named(
        "root spine04 spine02 spine01 neck01 head",
        "clavicle upperarm01 lowerarm01 wrist upperleg01 lowerleg01 foot toe2-1",
        digits("finger1- finger2- finger3- finger4- finger5-"), "{}.{}", "LR",
    ),
}  # fmt: skip


def nameless(skeleton):
    return replace(skeleton, names=tuple(f"Bone.{bone:03}" for bone in range(len(skeleton.names))))


def by_shape(skeleton):
    """With the bones' names hidden."""
    return {ours: skeleton.names[int(theirs[5:])] for ours, theirs in match_bones(nameless(skeleton)).items()}


def cluttered(skeleton):
    """With twist bones, end bones, eyes, pigtails, a skirt, a tail, IK targets and a root."""
    for side, mirror in (("Left", 1), ("Right", rig.MIRROR)):
        for child in ("ForeArm", "Hand", "Leg"):
            skeleton = with_bone(skeleton, f"{side}{child}Twist", side + child)
        for name, parent, first, step, count in (
            ("Eye", "Head", [0.03, -0.1, 1.65], Z, 1),
            ("Hair", "Head", [0.1, 0.05, 1.65], 0.04 * X - 0.2 * Z, 5),
            ("Skirt", "Hips", [0.17, 0, 0.95], 0.03 * X - 0.17 * Z, 4),
            ("ToeEnd", side + "ToeBase", [0.11, -0.19, 0.03], Z, 1),
            ("Target", "Hips", [0.11, 0.01, 0.08], Z, 1),
        ):
            for link in range(count):
                skeleton = with_leaf(skeleton, f"{side}{name}{link}", parent, (first + link * step) * mirror)
                parent = skeleton.names[-1]
    skeleton = with_leaf(with_leaf(skeleton, "Top", "Head", [0, 0, 1.75]), "Tail", "Hips", [0, 0.2, 0.9])
    heads, tails = (np.r_[[0 * Z], points] for points in (skeleton.heads, skeleton.tails))
    return Skeleton(("Root", *skeleton.names), np.r_[-1, skeleton.parents + 1], heads, tails)


@pytest.mark.parametrize("style", STYLES)
def test_every_bone_is_matched_by_name(style):
    skeleton = replace(our_skeleton(), names=STYLES[style])
    assert len(match_names(skeleton.names)) == 49  # all but the spine
    assert match_bones(skeleton) == dict(zip(rig.NAMES, STYLES[style], strict=True))


@pytest.mark.parametrize("style", STYLES)
def test_egocentric_input_reads_the_same_names(style):
    assert [rig.NAMES[column] for column in match_joints(STYLES[style])] == list(BONES)


@pytest.mark.parametrize("family", FAMILIES)
def test_egocentric_input_reads_every_family_whole_or_its_hands_alone(family):
    names = {ours: theirs[0] for ours, theirs in FAMILIES[family].names.items()}
    assert [list(names)[column] for column in match_joints(list(names.values()))] == list(BONES)
    assert match_joints([names["LeftHand"], names["RightHand"]]).tolist() == [-1, -1, -1, 1, -1, -1, 0, *[-1] * 8]


@pytest.mark.parametrize("heading", [0, np.pi, np.pi / 2, 0.6])
@pytest.mark.parametrize("droop", [0, 0.8, 1.35])
def test_a_cluttered_rig_is_matched_by_shape_whichever_way_it_faces(heading, droop):
    skeleton = cluttered(reposed(our_skeleton(), LeftArm=droop * Y, RightArm=-droop * Y)[0])
    move = 100 * about_z(np.array(heading))
    skeleton = replace(skeleton, heads=skeleton.heads @ move + 30 * X, tails=skeleton.tails @ move + 30 * X)
    assert by_shape(skeleton) == {name: name for name in rig.NAMES}


@pytest.mark.parametrize("seed", range(10))
def test_odd_proportions_are_matched_by_shape(seed):
    parts = ("Spine1", "Spine2", "Neck", "Head", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot", "ToeBase")
    skeleton = stretched(**dict(zip(parts, np.random.default_rng(seed).uniform(0.7, 1.4, len(parts)), strict=True)))
    assert by_shape(skeleton) == {name: name for name in skeleton.names}


def renamed(skeleton, pattern, **words):
    """With new names for these parts on both sides. The `pattern` takes the word, then the side in two spellings."""
    new = {side + part: pattern.format(word, side, side[0]) for part, word in words.items() for side in SIDES}
    return replace(skeleton, names=tuple(new.get(name, name) for name in skeleton.names))


def moved(skeleton, matrix):
    return replace(skeleton, heads=skeleton.heads @ matrix, tails=skeleton.tails @ matrix)


def hung_from(skeleton, **parents):
    new = [skeleton.names.index(parents[name]) if name in parents else None for name in skeleton.names]
    merged = [old if one is None else one for old, one in zip(skeleton.parents, new, strict=True)]
    return replace(skeleton, parents=np.array(merged))


def toeless():
    """Its feet point straight down."""
    whole = Humanoid.from_skeleton(our_skeleton(bones=22))
    skeleton = prune(whole, [bone for name, bone in whole.bones.items() if "Toe" not in name])[0].skeleton
    feet = [skeleton.names.index(side + "Foot") for side in SIDES]
    skeleton.tails[feet] = skeleton.heads[feet] - 0.05 * Z
    return skeleton


def assert_matched(skeleton, original):
    """`original` is the same skeleton with our names."""
    pairs = zip(original.names, skeleton.names, strict=True)
    assert match_bones(skeleton) == {ours: theirs for ours, theirs in pairs if ours in rig.INDEX}


def test_names_tell_the_sides_of_a_turned_rig_that_has_no_toes():
    skeleton = moved(toeless(), about_z(np.array(np.pi)))
    assert_matched(replace(skeleton, names=tuple(name + "_jnt" for name in skeleton.names)), skeleton)


def test_bent_limbs_tell_the_sides_of_a_turned_rig_that_has_neither_toes_nor_names():
    skeleton = toeless()
    skeleton.heads[[skeleton.names.index(side + "Leg") for side in SIDES]] -= 0.04 * Y
    skeleton = moved(skeleton, about_z(np.array(np.pi)))
    assert by_shape(skeleton) == {name: name for name in skeleton.names}


def test_toes_overrule_names_that_call_the_right_side_left():
    assert match_bones(moved(our_skeleton(), np.diag(rig.MIRROR)))["LeftHandIndex2"] == "RightHandIndex2"


@pytest.mark.parametrize("collar, arm", [("Arm", "UpperArm"), ("Arm", "Limb"), ("ArmRoot", "Shoulder")])
def test_a_clavicle_that_is_named_like_an_arm_is_not_taken_for_it(collar, arm):
    assert_matched(renamed(our_skeleton(), "{1}{0}", Shoulder=collar, Arm=arm), our_skeleton())


@pytest.mark.parametrize("pattern", ["{1}{0}", "{0}.{2}"])
@pytest.mark.parametrize(
    "words",
    [
        "shoulder arm elbow wrist leg knee ankle toe",
        "Scapula Shoulder Elbow Wrist Hip Knee Ankle Toes",
        "肩 腕 ひじ 手首 足 ひざ 足首 つま先",
    ],
)
def test_words_match_a_rig_that_leans_lopsided_at_rest(words, pattern):
    posed = reposed(our_skeleton(), Hips=-0.7 * X, LeftArm=Y, RightForeArm=0.9 * Z, LeftLeg=0.4 * X)[0]
    parts = [name.removeprefix("Left") for name in rig.NAMES[6:14]]
    pattern = pattern if words.isascii() else "{0}.{2}"
    assert_matched(renamed(posed, pattern, **dict(zip(parts, words.split(), strict=True))), posed)


def test_an_mmd_rig_is_matched_with_the_bone_that_carries_both_halves_as_its_hips():
    fingers = ["親指\uff10", "親指\uff11", "親指\uff12", *digits("人指 中指 薬指 小指", "\uff11\uff12\uff13")]
    names = named(
        "センター 上半身 上半身1 上半身2 首 頭", "肩 腕 ひじ 手首 足 ひざ 足首 つま先", fingers, "{1}{0}", "左右"
    )
    skeleton = with_bone(replace(our_skeleton(), names=names), "下半身", "左足")
    skeleton.heads[skeleton.names.index("下半身")] = skeleton.heads[0]
    skeleton = hung_from(skeleton, 右足="下半身")
    for side in "左右":
        skeleton = with_bone(with_bone(skeleton, side + "腕捩", side + "ひじ"), side + "手捩", side + "手首")
        skeleton = with_leaf(skeleton, side + "足\uff29\uff2b", "センター", skeleton.heads[names.index(side + "足首")])
    assert match_bones(skeleton) == dict(zip(rig.NAMES, names, strict=True))


def test_a_cartoon_with_stumps_for_legs_and_no_hands_is_matched():
    whole = Humanoid.from_skeleton(stretched(Leg=0.5, Foot=0.3, ForeArm=0.7, Spine2=1.5))
    skeleton = prune(whole, [bone for name, bone in whole.bones.items() if "Hand" not in name])[0].skeleton
    for side, outward in zip(SIDES, (X, -X), strict=True):
        skeleton = with_leaf(skeleton, f"{side[0]}-forearm_end", side + "ForeArm", 1.5 * outward + Z)
    assert_matched(renamed(skeleton, "{2}-{0}", UpLeg="thigh", Leg="leg", Arm="arm", ForeArm="forearm"), skeleton)


def test_words_alone_match_a_rig_whose_limbs_all_point_along_its_spine():
    overhead = {"LeftArm": -np.pi / 2 * Y, "RightArm": np.pi / 2 * Y, "LeftUpLeg": np.pi * X, "RightUpLeg": np.pi * X}
    skeleton = moved(reposed(our_skeleton(bones=22), **overhead)[0], np.eye(3)[[1, 2, 0]])
    assert_matched(replace(skeleton, names=tuple(name + "_jnt" for name in skeleton.names)), skeleton)


def test_a_high_ankle_is_not_passed_over_for_the_toe():
    skeleton = stretched(Leg=0.55, Foot=0.35)
    skeleton.heads[:, 2] += 0.07 * ~np.isin(np.arange(22), rig.bones("ToeBase"))
    assert by_shape(skeleton) == {name: name for name in skeleton.names}


def test_numbers_that_differ_between_the_arms_do_not_pair_the_wrong_bones():
    numbers = {"LeftArm": 4, "LeftForeArm": 3, "LeftHand": 2, "RightArm": 1, "RightForeArm": 2, "RightHand": 3}
    skeleton = our_skeleton(bones=22)
    names = tuple(f"arm_{name[0]}_{numbers[name]}" if name in numbers else name for name in skeleton.names)
    assert_matched(replace(skeleton, names=names), skeleton)


def test_feet_that_hang_from_the_root_are_matched_and_follow_their_legs():
    skeleton = hung_from(cluttered(our_skeleton(bones=22)), LeftFoot="Root", RightFoot="Root")
    skeleton = renamed(skeleton, "{0}.{2}", UpLeg="UpperLeg", Leg="LowerLeg", Foot="Foot")
    body = connect(Humanoid.from_skeleton(skeleton))
    assert [body.skeleton.names[body.skeleton.parents[foot]] for foot in body.both("Foot")] == [
        "LowerLeg.L",
        "LowerLeg.R",
    ]


def test_a_thumb_and_a_mitten_are_matched():
    skeleton = our_skeleton(bones=22)
    for name, parent, offset in (("thumb.L", "LeftHand", -Y), ("fingers.L", "LeftHand", X), ("tips", "fingers.L", X)):
        skeleton = with_leaf(skeleton, name, parent, skeleton.heads[skeleton.names.index(parent)] + 0.05 * offset)
    found = match_bones(skeleton)
    assert [found[f"LeftHand{name}"] for name in ("Thumb1", "Index1", "Index2")] == ["thumb.L", "fingers.L", "tips"]


def test_what_is_no_humanoid_matches_nothing():
    for count in (1, 12):
        heads = np.outer(np.arange(count), Z)
        assert match_bones(Skeleton(tuple("abcdefghijkl"[:count]), np.arange(count) - 1, heads, heads + Z)) == {}


def test_manual_pairs_are_kept_and_decide_the_sides():
    skeleton = nameless(our_skeleton(bones=22))
    found = match_bones(skeleton, {"LeftArm": skeleton.names[rig.INDEX["RightArm"]], "Head": "", "Spine": "Bone.002"})
    assert found["LeftFoot"] == skeleton.names[rig.INDEX["RightFoot"]] and found["Spine"] == "Bone.002"
    assert "Head" in unmatched_bones(found) and len(set(found.values())) == len(found)
    with pytest.raises(TakewrightError, match="unknown bone 'Skull'"):
        match_bones(skeleton, {"Head": "Skull"})


@pytest.mark.parametrize("names", [STYLES["genesis 8"], STYLES["unreal"], nameless(our_skeleton()).names])
def test_one_side_is_mirrored_by_name_or_by_place(names):
    skeleton, whole = replace(our_skeleton(), names=names), dict(zip(rig.NAMES, names, strict=True))
    assert (
        mirror_bones(skeleton, {ours: theirs for ours, theirs in whole.items() if "Left" not in ours}, "Right") == whole
    )
