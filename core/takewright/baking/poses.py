"""The poses that each of a take's objects is keyed with: its own motion, with a root's path or as a loop."""

from dataclasses import replace

import numpy as np

from takewright.arrays import Array, rotate
from takewright.baking import rigify
from takewright.baking.keying import Keying, Target
from takewright.baking.rigs import OWN_ROOT, Bone, Rig
from takewright.baking.tracks import Channel, Poses
from takewright.body import rig as human
from takewright.editing.performance import Performance, packed_rotations, unpacked_rotations
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.humanoid.hierarchy import pruned
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.maths.interpolation import bracket, interpolate, interpolate_rotations
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.maths.rotations import about_z
from takewright.motion import Motion, Skeleton
from takewright.retargeting.clips import cut_clip
from takewright.retargeting.root_motion import RootMotion, split_root_motion

_STILL = 4  # steps of a packed quaternion, which rounding alone may give


def poses_of(session: Session, target: Target, keying: Keying) -> Poses:
    kind, index = target
    if kind == "prop":
        return _prop(session, index, keying)
    solved, rig = session.solves[index], keying.rig(index)
    if kind == "actor":
        # Beside a character, it stays true to the markers.
        own = replace(keying, root_motion="HIPS", loop=None) if rig else keying
        return _armature(solved, solved, Rig.from_skeleton(solved.skeleton, keying.scale), own)
    assert rig and solved.character
    return _armature(solved, solved.character, rig, keying)


def _times(span: slice, keying: Keying) -> Array:
    return keying.start + keying.step * np.arange(span.start, span.stop)


def _armature(solved: Solved, source: Solved | Performance, rig: Rig, keying: Keying) -> Poses:
    skeleton, times, root, packed = source.skeleton, _times(solved.span, keying), source.root, source.rotations
    bone_map, driven = (source.bone_map, source.driven) if isinstance(source, Performance) else (None, skeleton.names)
    if bone_map:  # the fingers of a hand that wore no markers have no data
        fingers = {bone_map.get(name, "") for name in human.NAMES[human.BODY_BONES :]} & {*driven}
        still = {name for name in fingers if np.ptp(packed[:, skeleton.names.index(name)] / 1, axis=0).max() < _STILL}
        driven = tuple(name for name in driven if name not in still)
    if keying.loop:
        times, loop = _loop(solved, source, times, keying.loop, bone_map, rig.lock)
        root, packed = loop.root, packed_rotations(loop.rotations)
    quaternions = unpacked_rotations(np.ascontiguousarray(packed.swapaxes(0, 1)))  # by bone
    bones, channels = {bone.name: bone for bone in rig.bones}, []
    if keying.root_motion != "HIPS":
        rate = source.rate * keying.step / np.diff(times).mean() if keying.loop else source.rate
        mode = "ROOT" if keying.loop else keying.root_motion  # a loop in place must not turn either
        split = _split(skeleton, root, packed, rate, bone_map, mode, bool(keying.loop))
        root, quaternions[0] = split.motion.root, continuous_quaternions(split.motion.rotations[:, 0])
        if keying.root_motion == "ROOT":
            channels += _root_path(OWN_ROOT if bone_map is None else rig.root_above(skeleton.names[0]), split)
    channels.append(Channel(bones[skeleton.names[0]], root - skeleton.heads[0]))
    keyed = {name: quaternions[skeleton.names.index(name)] for name in (skeleton.names[0], *driven)}
    switches = {}
    if (hinged := [name for name in keyed if not bones[name].inherits_rotation]) or rig.is_rigify:
        motion = Motion(skeleton, root, from_quaternions(quaternions.swapaxes(0, 1)), source.rate)
        keyed |= {
            name: continuous_quaternions(motion.world_rotations[:, skeleton.names.index(name)]) for name in hinged
        }
        if rig.is_rigify:
            channels += rigify.ik_controls(bones, motion)
            switches = rigify.switches(bones)
    return Poses(
        times, channels + [Channel(bones[name], rotations) for name, rotations in keyed.items()], rig.scale, switches
    )


def _split(
    skeleton: Skeleton, root: Array, packed: Array, rate: float, bone_map: BoneMap, mode: str, loop: bool = False
) -> RootMotion:
    """Of the trunk and the legs alone, which are all that the root's path depends on."""
    body = Humanoid.from_skeleton(skeleton, bone_map)
    trunk, kept = pruned(body, [body.bones["Hips"], body.bones.get("Head", 0), *body.both("Foot")])
    motion = Motion(trunk.skeleton, root.astype(float), from_quaternions(unpacked_rotations(packed[:, kept])), rate)
    return split_root_motion(motion, mode, {ours: trunk.skeleton.names[at] for ours, at in trunk.bones.items()}, loop)


def _root_path(bone: Bone, split: RootMotion) -> list[Channel]:
    rotations, head = about_z(split.headings), np.array(bone.head)
    return [
        Channel(bone, split.positions + rotate(rotations, head) - head),
        Channel(bone, continuous_quaternions(rotations)),
    ]


def _loop(
    solved: Solved, source: Solved | Performance, times: Array, frames: tuple[int, int], bone_map: BoneMap, lock: bool
) -> tuple[Array, Motion]:
    """Resampled so that it begins and ends exactly on the scene's frames."""
    first, last = frames
    if first < times[0] - 1e-3 or last > times[-1] + 1e-3 or last <= first:
        solved_frames = f"{times[0]:g} to {times[-1]:g}"
        raise TakewrightError(f"a loop from {first} to {last} does not lie in the solved frames, {solved_frames}")
    step = times[1] - times[0]
    wanted = np.linspace(first, last, (last - first) * int(np.ceil(1 / step - 1e-6)) + 1)
    before, after, _ = bracket(wanted, times)
    rows = slice(before[0], after[-1] + 1)
    span = slice(solved.start + rows.start, solved.start + rows.stop)
    motion, known = source.motion(rows if isinstance(source, Performance) else span), times[rows]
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


def _prop(session: Session, index: int, keying: Keying) -> Poses:
    prop = session.props[index]
    positions = prop.positions if prop.carried is None else prop.carried
    if keying.root_motion == "IN_PLACE":  # with the first character, or else with the first actor
        played = next((one.character for one in session.solves if one.character and prop.carried is not None), None)
        source, bone_map = played or session.solves[0], played.bone_map if played else None
        split = _split(source.skeleton, source.root, source.rotations, source.rate, bone_map, "IN_PLACE")
        positions = positions + split.motion.root - source.root
    itself = Bone("", -1, [0, 0, 0], [0, 1, 0], np.eye(3).tolist())
    # In single precision, as they are stored.
    channels = [Channel(itself, values.astype(np.float32)) for values in (positions, prop.quaternions)]
    return Poses(_times(prop.span, keying), channels, keying.scale)
