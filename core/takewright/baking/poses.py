"""The poses that each of a take's objects is keyed with: its own motion, with a root's path or as a loop."""

from dataclasses import replace

import numpy as np

from takewright.baking import rigify
from takewright.baking.keying import Keying, Target
from takewright.baking.playing import find_frames, play, split_root
from takewright.baking.rigs import Bone, Rig
from takewright.baking.tracks import Channel, Poses
from takewright.body import rig as human
from takewright.editing.performance import Performance
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.motion import Motion

_STILL = 4  # steps of a packed quaternion, which rounding alone may give


def make_poses(session: Session, target: Target, keying: Keying) -> Poses:
    kind, index = target
    if kind == "prop":
        return _pose_prop(session, index, keying)
    solved = session.solves[index]
    rig = keying.rig(index)
    if kind == "actor":
        # Beside a character, it stays true to the markers.
        own = replace(keying, root_motion="HIPS", loop=None) if rig else keying
        shown = solved.with_hands
        return _pose_armature(shown, shown, Rig.from_skeleton(shown.skeleton, keying.scale), own)
    assert rig and solved.character
    return _pose_armature(solved, solved.character, rig, keying)


def _pose_armature(solved: Solved, source: Solved | Performance, rig: Rig, keying: Keying) -> Poses:
    """`source` is the actor's own solve, or its performance on the character."""
    skeleton = source.skeleton
    top = skeleton.names[0]
    times, root, quaternions, channels, _ = play(solved, source, rig, keying)
    bones = {bone.name: bone for bone in rig.bones}
    channels.append(Channel(bones[top], root - skeleton.heads[0]))

    rotations = {name: quaternions[skeleton.names.index(name)] for name in (top, *_list_driven(source))}
    hinged = [name for name in rotations if not bones[name].inherits_rotation]
    switches = {}
    if hinged or rig.is_rigify:
        motion = Motion(skeleton, root, from_quaternions(quaternions.swapaxes(0, 1)), source.rate)
        for name in hinged:
            rotations[name] = continuous_quaternions(motion.world_rotations[:, skeleton.names.index(name)])
        if rig.is_rigify:
            channels += rigify.key_ik_controls(bones, motion)
            switches = rigify.set_switches(bones)
    channels += [Channel(bones[name], values) for name, values in rotations.items()]
    return Poses(times, channels, rig.scale, switches)


def _list_driven(source: Solved | Performance) -> list[str]:
    """The bones that have data. On a character, the fingers of a hand that wore no markers have none."""
    names = source.skeleton.names
    if not isinstance(source, Performance):
        return list(names)
    fingers = {source.bone_map.get(name) for name in human.NAMES[human.BODY_BONES :]}

    def moves(name: str) -> bool:
        return bool(np.ptp(source.rotations[:, names.index(name)].astype(int), axis=0).max() >= _STILL)

    return [name for name in source.driven if name not in fingers or moves(name)]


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
