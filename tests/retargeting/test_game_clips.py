"""Finishing a clip for a game, on poses that are made here and not in Blender."""

from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, turned, walk

from takewright.arrays import length, rotate
from takewright.baking.animations import Animation, ClipOptions, Travel, finish_clip
from takewright.baking.engines import ENGINES
from takewright.body import rig
from takewright.errors import TakewrightError
from takewright.feet.contacts import find_contacts
from takewright.maths.rotations import about_z
from takewright.motion import Skeleton
from takewright.retargeting.clips import cut_clip
from takewright.retargeting.root_motion import split_root_motion


def as_matrices(rotations, shifts):
    matrices = np.tile(np.eye(4), (*shifts.shape[:-1], 1, 1))
    matrices[..., :3, :3], matrices[..., :3, 3] = rotations, shifts
    return matrices


def played(motion, loop=False):
    """The motion as it would be sampled from a rig with no root bone, and its travel."""
    skeleton, turns = motion.skeleton, motion.world_rotations
    bones = as_matrices(turns, motion.joints - rotate(turns, skeleton.heads))
    moves = np.concatenate([bones, np.tile(np.eye(4), (len(bones), 1, 1, 1))], axis=1)
    split = split_root_motion(motion, "ROOT", loop=loop)
    planted = (motion.contacts or find_contacts(motion)).planted.reshape(-1, 2, 2).any(2)
    return Animation("Walk", moves), Travel(
        as_matrices(about_z(split.headings), split.positions), planted, "", {}, 0 * X, X
    )


def joints(animation, skeleton):
    return rotate(animation.moves[:, :-1, :3, :3], skeleton.heads) + animation.moves[:, :-1, :3, 3]


def elsewhere(motion):
    rotations = motion.rotations.copy()
    rotations[:, 0] = about_z(2.0) @ rotations[:, 0]
    return replace(motion, root=motion.root @ about_z(2.0).T + [3, 1, 0], rotations=rotations)


@pytest.mark.parametrize("root_motion", ["ROOT", "HIPS"])
def test_a_clip_starts_at_the_origin_facing_ahead(root_motion):
    motion = walk(60)[0]
    options = ClipOptions(root_motion, at_origin=True)
    here, there = (
        finish_clip(animation, motion.skeleton, travel, options, {})
        for animation, travel in (played(motion), played(elsewhere(motion)))
    )
    assert np.allclose(here.moves, there.moves, atol=1e-4) and np.allclose(there.moves[0, -1], np.eye(4), atol=1e-6)
    assert there.distance > 1 and there.root_distance == pytest.approx(there.distance * (root_motion == "ROOT"))


@pytest.mark.parametrize(("foot", "mirror"), [("LEFT", False), ("RIGHT", False), ("LEFT", True)])
def test_a_loop_starts_as_the_chosen_foot_lands_and_has_no_jump(foot, mirror):
    loop = cut_clip(elsewhere(walk()[0]), (100, 221), loop=True)
    animation, travel = played(loop, loop=True)
    options = ClipOptions("ROOT", loop=True, at_origin=True, mirror=mirror, start_foot=foot)
    clip = finish_clip(animation, loop.skeleton, travel, options, {})
    places = joints(clip, loop.skeleton)
    is_down = clip.planted[:, int(foot == "RIGHT")]
    ankle = places[:, rig.INDEX[f"{foot.title()}Foot"]]
    assert is_down[0] and not is_down[-2] and length(ankle[20] - ankle[5]) < 0.01
    assert length(np.diff(places, axis=0)).max() < 1.01 * length(np.diff(loop.joints, axis=0)).max()
    assert np.allclose(places[-1] - places[0], -Y * clip.distance, atol=1e-3) and clip.distance > 0.5


def test_a_correction_that_differs_at_the_ends_of_a_loop_is_spread_over_it():
    loop = cut_clip(walk()[0], (100, 221), loop=True)
    _, travel = played(loop, loop=True)
    corrected = turned(loop, LeftArm=np.outer(np.linspace(0, 0.5, 121), Y))
    clip = finish_clip(played(corrected, loop=True)[0], loop.skeleton, travel, ClipOptions("ROOT", loop=True), {})
    places = joints(clip, loop.skeleton)
    assert np.ptp(corrected.joints[-1] - corrected.joints[0], axis=0).max() > 0.2
    assert np.ptp(places[-1] - places[0], axis=0).max() < 1e-4 and np.allclose(places[0], loop.joints[0], atol=1e-4)
    assert np.allclose(places[:, rig.INDEX["LeftFoot"]], loop.joints[:, rig.INDEX["LeftFoot"]], atol=1e-3)


def test_another_clip_is_cut_at_the_landing_or_refused():
    motion = walk(60)[0]
    animation, travel = played(motion)
    clip = finish_clip(animation, motion.skeleton, travel, ClipOptions(start_foot="RIGHT"), {})
    assert clip.planted[0, 1] and not travel.planted[-len(clip.moves) - 1, 1]
    with pytest.raises(TakewrightError, match="right foot never lands"):
        standing = replace(travel, planted=np.ones_like(travel.planted))
        finish_clip(animation, motion.skeleton, standing, ClipOptions(start_foot="RIGHT"), {})


@pytest.mark.parametrize("is_lopsided", [False, True])
def test_the_mirror_image_holds_whatever_the_rest_pose_and_sockets_stay_with_their_hand(is_lopsided):
    motion = walk(30)[0]
    motion = turned(motion, LeftArm=np.outer(np.linspace(0, 1, len(motion.root)), Y + Z))
    animation, travel = played(motion)
    body, hand = motion.skeleton, rig.INDEX["RightHand"]
    moves, twins = animation.moves, {}
    if is_lopsided:  # the same joints, from a rest pose with one arm down, in which only names tell the twins
        body, arm = replace(body, heads=body.heads.copy()), rig.CARRIES[rig.INDEX["LeftArm"], : len(body.names)]
        shoulder, down = body.heads[rig.INDEX["LeftArm"]], np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
        lowering = as_matrices(down, shoulder - down @ shoulder)
        body.heads[arm] = body.heads[arm] @ down.T + lowering[:3, 3]
        moves[:, np.flatnonzero(arm)] @= np.linalg.inv(lowering)
        twins = {name: rig.NAMES[rig.OPPOSITE[bone]] for bone, name in enumerate(body.names)}
    # A socket under the hand, and as on Unreal's mannequin a top bone that follows it, with one for each hand below.
    followed = [hand, hand, hand, rig.INDEX["LeftHand"]]
    count = len(body.names)
    heads = np.r_[body.heads, body.heads[followed] + np.outer([0.1, 0, 0, 0], Z)]
    names = (*body.names, "Socket", "Gun", "ik_r", "ik_l")
    skeleton = Skeleton(names, np.r_[body.parents, hand, -1, count + 1, count + 1], heads, heads)
    animation = replace(animation, moves=moves[:, [*range(count), *followed, -1]])
    twins |= {"ik_r": "ik_l", "ik_l": "ik_r"}

    places = joints(finish_clip(animation, skeleton, travel, ClipOptions(mirror=True), twins), skeleton)
    assert np.allclose(places[:, :count], motion.joints[:, rig.OPPOSITE[:count]] * [-1, 1, 1], atol=1e-4)
    assert np.allclose(length(places[:, count:] - places[:, followed]), [0.1, 0, 0, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "loop", "expected"),
    [
        ("Walk", True, "Walk-loop"),
        ("Walk-loop", True, "Walk-loop"),
        ("Punch", False, "Punch"),
        ("Bicycle_2", False, "Bicycle_2-once"),
        ("Loop", False, "once-Loop-once"),
    ],
)
def test_godot_loops_just_the_loops(name, loop, expected):
    clip = Animation(name, np.zeros(0), loop=loop, root_motion="ROOT")
    assert ENGINES["GODOT"].name_animation(clip) == expected and ENGINES["UNITY"].name_animation(clip) == name
