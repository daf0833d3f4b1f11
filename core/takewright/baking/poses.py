"""The poses that each of a take's objects is keyed with: its own motion, with a root's path or as a loop."""

from dataclasses import replace

import numpy as np

from takewright.baking.armatures import ArmatureKeys
from takewright.baking.keying import Keying, Target
from takewright.baking.playing import find_frames, split_root
from takewright.baking.rigs import Bone, Rig
from takewright.baking.tracks import Channel, Poses
from takewright.editing.session import Session


def make_poses(session: Session, target: Target, keying: Keying) -> Poses:
    kind, index = target
    if kind == "prop":
        return _pose_prop(session, index, keying)
    solved = session.solves[index]
    rig = keying.rig(index)
    corrections = keying.corrections_of(target)
    if kind == "actor":
        # Beside a character, it stays true to the markers.
        own = replace(keying, root_motion="HIPS", loop=None) if rig else keying
        shown = solved.with_hands
        armature = Rig.from_skeleton(shown.skeleton, keying.scale)
        return ArmatureKeys(shown, shown, armature, own, corrections).make_poses()
    assert rig and solved.character
    return ArmatureKeys(solved, solved.character, rig, keying, corrections).make_poses()


def _pose_prop(session: Session, index: int, keying: Keying) -> Poses:
    prop = session.props[index]
    positions = prop.positions if prop.carried is None else prop.carried
    if keying.root_motion == "IN_PLACE":  # with the first character, or else with the first actor
        played = next((one.character for one in session.solves if one.character and prop.carried is not None), None)
        source = played or session.solves[0]
        bone_map = played.bone_map if played else None
        split = split_root(source.skeleton, source.root, source.rotations, source.rate, bone_map, "IN_PLACE")
        positions = positions + split.motion.root - source.root
    itself = Bone("", -1, [0, 0, 0], [0, 1, 0], np.eye(3).tolist())
    # In single precision, as they are stored.
    channels = [Channel(itself, values.astype(np.float32)) for values in (positions, prop.quaternions)]
    return Poses(find_frames(prop.span, keying), channels, keying.scale)
