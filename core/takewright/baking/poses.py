"""The poses that each of a take's objects is keyed with: its own motion, with a root's path or as a loop."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, rotate
from takewright.baking import rigify
from takewright.baking.keying import Keying, Target
from takewright.baking.rigs import OWN_ROOT, Bone, Rig
from takewright.baking.tracks import Channel, Poses
from takewright.body import rig as human
from takewright.editing.performance import Performance, pack_rotations, unpack_rotations
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.humanoid.hierarchy import prune
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.maths.interpolation import bracket, interpolate, interpolate_rotations
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.maths.rotations import about_z
from takewright.motion import Motion, Skeleton
from takewright.retargeting.clips import cut_clip
from takewright.retargeting.root_motion import RootMotion, split_root_motion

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
        return _pose_armature(solved, solved, Rig.from_skeleton(solved.skeleton, keying.scale), own)
    assert rig and solved.character
    return _pose_armature(solved, solved.character, rig, keying)


def _find_frames(span: slice, keying: Keying) -> Array:
    return keying.start + keying.step * np.arange(span.start, span.stop)


def _pose_armature(solved: Solved, source: Solved | Performance, rig: Rig, keying: Keying) -> Poses:
    """`source` is the actor's own solve, or its performance on the character."""
    skeleton = source.skeleton
    top = skeleton.names[0]
    bone_map = source.bone_map if isinstance(source, Performance) else None
    times = _find_frames(solved.span, keying)
    root = source.root
    packed = source.rotations
    rate = source.rate
    if keying.loop:
        times, loop = _cut_loop(solved, source, times, keying.loop, bone_map, rig.lock)
        root = loop.root
        packed = pack_rotations(loop.rotations)
        rate = source.rate * keying.step / np.diff(times).mean()
    quaternions = unpack_rotations(np.ascontiguousarray(packed.swapaxes(0, 1)))  # by bone

    channels = []
    if keying.root_motion != "HIPS":
        mode = "ROOT" if keying.loop else keying.root_motion  # a loop in place must not turn either
        split = _split_root(skeleton, root, packed, rate, bone_map, mode, bool(keying.loop))
        root = split.motion.root
        quaternions[0] = continuous_quaternions(split.motion.rotations[:, 0])
        if keying.root_motion == "ROOT":
            channels += _key_root_path(OWN_ROOT if bone_map is None else rig.root_above(top), split)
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


def _split_root(
    skeleton: Skeleton, root: Array, packed: Array, rate: float, bone_map: BoneMap, mode: str, loop: bool = False
) -> RootMotion:
    """Of the trunk and the legs alone, which are all that the root's path depends on."""
    body = Humanoid.from_skeleton(skeleton, bone_map)
    trunk, kept = prune(body, [body.bones["Hips"], body.bones.get("Head", 0), *body.both("Foot")])
    motion = Motion(trunk.skeleton, root.astype(float), from_quaternions(unpack_rotations(packed[:, kept])), rate)
    trunk_map = {ours: trunk.skeleton.names[at] for ours, at in trunk.bones.items()}
    return split_root_motion(motion, mode, trunk_map, loop)


def _key_root_path(bone: Bone, split: RootMotion) -> list[Channel]:
    rotations = about_z(split.headings)
    head = np.array(bone.head)
    locations = split.positions + rotate(rotations, head) - head
    return [Channel(bone, locations), Channel(bone, continuous_quaternions(rotations))]


def _cut_loop(
    solved: Solved, source: Solved | Performance, times: Array, frames: tuple[int, int], bone_map: BoneMap, lock: bool
) -> tuple[Array, Motion]:
    """The loop's scene frames and its motion, resampled so that it begins and ends exactly on `frames`."""
    first, last = frames
    if first < times[0] - 1e-3 or last > times[-1] + 1e-3 or last <= first:
        solved_frames = f"{times[0]:g} to {times[-1]:g}"
        raise TakewrightError(f"a loop from {first} to {last} does not lie in the solved frames, {solved_frames}")
    step = times[1] - times[0]
    samples_per_frame = int(np.ceil(1 / step - 1e-6))
    wanted = np.linspace(first, last, (last - first) * samples_per_frame + 1)
    before, after, _ = bracket(wanted, times)
    rows = slice(before[0], after[-1] + 1)
    span = slice(solved.start + rows.start, solved.start + rows.stop)
    motion = source.motion(rows if isinstance(source, Performance) else span)
    known = times[rows]
    assert motion.contacts is not None
    contacts = motion.contacts.at(before - rows.start, after - rows.start)
    clip = Motion(
        motion.skeleton,
        interpolate(wanted, known, motion.root),
        interpolate_rotations(wanted, known, motion.rotations),
        motion.rate * step / (wanted[1] - wanted[0]),
        replace(contacts, points=interpolate(wanted, known, motion.contacts.points)),
    )
    return wanted, cut_clip(clip, None, True, bone_map, lock)


def _pose_prop(session: Session, index: int, keying: Keying) -> Poses:
    prop = session.props[index]
    positions = prop.positions if prop.carried is None else prop.carried
    if keying.root_motion == "IN_PLACE":  # with the first character, or else with the first actor
        played = next((one.character for one in session.solves if one.character and prop.carried is not None), None)
        source = played or session.solves[0]
        bone_map = played.bone_map if played else None
        split = _split_root(source.skeleton, source.root, source.rotations, source.rate, bone_map, "IN_PLACE")
        positions = positions + split.motion.root - source.root
    itself = Bone("", -1, [0, 0, 0], [0, 1, 0], np.eye(3).tolist())
    # In single precision, as they are stored.
    channels = [Channel(itself, values.astype(np.float32)) for values in (positions, prop.quaternions)]
    return Poses(_find_frames(prop.span, keying), channels, keying.scale)
