"""A motion as the scene plays it: the whole take or one clip, with its travel on the hips or on a root bone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from takewright.arrays import Array, rotate
from takewright.baking.keying import Keying
from takewright.baking.rigs import OWN_ROOT, Bone, Rig
from takewright.baking.tracks import Channel
from takewright.editing.performance import Performance, pack_rotations, unpack_rotations
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.humanoid.hierarchy import prune
from takewright.humanoid.mapping import BoneMap, Humanoid
from takewright.maths.interpolation import bracket, interpolate, interpolate_rotations
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.maths.rotations import about_z
from takewright.motion import Contacts, Motion, Skeleton
from takewright.retargeting.clips import cut_clip
from takewright.retargeting.root_motion import RootMotion, split_root_motion


class Played(NamedTuple):
    times: Array  # (frames,) of the scene
    root: Array  # (frames, 3) places of the skeleton's top bone
    quaternions: Array  # (bones, frames, 4)
    root_channels: list[Channel]  # of the bone or object that carries the travel, if one does
    contacts: Contacts  # at the `times`, with their points on the stage


def find_frames(span: slice, keying: Keying) -> Array:
    return keying.start + keying.step * np.arange(span.start, span.stop)


def play(solved: Solved, source: Solved | Performance, rig: Rig, keying: Keying) -> Played:
    skeleton = source.skeleton
    top = skeleton.names[0]
    bone_map = source.bone_map if isinstance(source, Performance) else None
    times = find_frames(solved.span, keying)
    root = source.root
    packed = source.rotations
    rate = source.rate
    contacts = Contacts(source.planted, source.soles, source.floor, source.body)
    if keying.loop:
        times, loop = _cut_loop(solved, source, times, keying.loop, bone_map, rig.lock)
        root = loop.root
        assert loop.contacts is not None
        contacts = loop.contacts
        packed = pack_rotations(loop.rotations)
        rate = source.rate * keying.step / np.diff(times).mean()
    quaternions = unpack_rotations(np.ascontiguousarray(packed.swapaxes(0, 1)))  # by bone

    channels = []
    root_bone = OWN_ROOT if bone_map is None else rig.root_above(top)
    # The artist's object holds their placement, so a rig with no root bone travels on its hips until it is exported.
    if keying.root_motion == "IN_PLACE" or (keying.root_motion == "ROOT" and root_bone):
        mode = "ROOT" if keying.loop else keying.root_motion  # a loop in place must not turn either
        split = split_root(skeleton, root, packed, rate, bone_map, mode, bool(keying.loop))
        root = split.motion.root
        quaternions[0] = continuous_quaternions(split.motion.rotations[:, 0])
        if keying.root_motion == "ROOT" and root_bone:
            channels += _key_root_path(root_bone, split)
    return Played(times, root, quaternions, channels, contacts)


def split_root(
    skeleton: Skeleton, root: Array, packed: Array, rate: float, bone_map: BoneMap, mode: str, loop: bool = False
) -> RootMotion:
    """Of the trunk and the legs alone, which are all that the root's path depends on.

    `packed` are quaternions (frames, bones, 4), at any scale.
    """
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
