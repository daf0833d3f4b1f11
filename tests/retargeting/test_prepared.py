from dataclasses import replace

import numpy as np
import pytest
from walkers import X, Y, Z, reposed, stretched, turned, walk, with_bone

from takewright.arrays import length
from takewright.body import rig
from takewright.motion import Motion
from takewright.retargeting import pipeline
from takewright.retargeting.character import Character, Posture
from takewright.retargeting.prepared import PreparedCharacter


def pose_at(motion, frame):
    return Motion(motion.skeleton, motion.root[[frame]], motion.rotations[[frame]], motion.rate)


@pytest.mark.parametrize("bones", [rig.BODY_BONES, len(rig.NAMES)])
def test_a_pose_is_what_the_whole_take_gives_with_no_lock_and_no_reach(bones, monkeypatch):
    monkeypatch.setattr(pipeline, "reach", lambda *_: ([], []))
    motion = turned(walk(60)[0], Spine2=0.4 * X, LeftArm=[0.5, 0.9, -0.3], LeftHand=0.8 * X, LeftHandIndex2=0.8 * Y)
    whole = motion.skeleton
    parts = {name: getattr(whole, name)[:bones] for name in ("names", "parents", "heads", "tails")}
    motion = Motion(replace(whole, **parts), motion.root, motion.rotations[:, :bones], motion.rate)
    skeleton = reposed(stretched(bones=52, Leg=0.7), LeftArm=0.8 * Y, Hips=2.0 * Z)[0]
    skeleton = with_bone(skeleton, "LeftForeArmTwist", "LeftHand")
    bone_map = {name: name for name in rig.NAMES}
    character = Character(skeleton, bone_map, lock=False, posture=Posture(head=0.2))
    expected = pipeline.retarget_take([motion], [character])
    prepared = PreparedCharacter(character, pose_at(motion, 0))
    assert tuple(prepared.driven) == expected.driven[0] and "LeftForeArmTwist" in prepared.driven
    for frame in (10, 45, 100):
        pose = prepared.retarget(pose_at(motion, frame))
        assert np.abs(pose.rotations[0] - expected.motions[0].rotations[frame]).max() < 1e-4
        assert length(pose.joints[0] - expected.motions[0].joints[frame]).max() < 0.003


def test_travel_is_scaled_for_the_actors_latest_skeleton():
    motion = walk(60)[0]
    prepared = PreparedCharacter(
        Character(motion.skeleton), replace(pose_at(motion, 0), skeleton=stretched(bones=52, Leg=1.3))
    )
    assert length(prepared.retarget(pose_at(motion, 100)).joints - motion.joints[100]).max() < 0.004
