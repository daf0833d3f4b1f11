"""Turns solved motion into the keys of an armature's bones, or of a prop."""

from dataclasses import dataclass, field, replace

import numpy as np

from takewright.arrays import Array, length, unit
from takewright.baking.reduction import needed_keys
from takewright.baking.rigs import Bone, Rig
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.editing.spans import is_empty, widened
from takewright.errors import TakewrightError
from takewright.humanoid.mapping import Humanoid
from takewright.maths.euler import continuous_angles
from takewright.maths.interpolation import interpolate
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.retargeting.pipeline import retarget


@dataclass(frozen=True)
class Keying:
    start: float  # the scene frame of the take's first sample
    step: float  # scene frames from one sample to the next
    scale: float = 1.0  # scene units in a metre
    whole_frames: bool = False  # a key on each of the scene's frames, in place of one for each sample
    angle: float = 0.0  # radians by which dropping keys may turn a bone; 0 drops none
    distance: float = 0.0  # metres by which it may move the root
    rigs: list[Rig | None] = field(default_factory=list)  # for each actor; None for an armature of our own
    current: list[bool] = field(default_factory=list)  # for each actor, whether their keys show the earlier session


@dataclass(frozen=True, eq=False)
class Track:
    bone: str  # "" for the object itself
    path: str  # Blender's name for the property
    frames: Array  # (keys,) of the scene
    values: Array  # (keys, components)


@dataclass(frozen=True, eq=False)
class Keys:
    kind: str  # "actor" or "prop"; or a "patch" for some of an actor's frames, and the keys "replaced" by it
    index: int
    tracks: list[Track]


def changed_keys(session: Session, earlier: Session | None, keying: Keying) -> list[Keys]:
    """Whatever has to be written for the scene to show `session`."""
    changes = []
    for index, solved in enumerate(session.solves):
        rig = keying.rigs[index] if index < len(keying.rigs) else None
        before = earlier.solves[index] if earlier and any(keying.current[index : index + 1]) else None
        if before is solved:
            continue
        if rig:
            changes.append(Keys("actor", index, _retargeted(solved, rig, keying)))
        elif before is None or keying.angle:
            changes.append(Keys("actor", index, _own(solved, solved.span, keying)))
        elif not is_empty(moved := solved.moved_since(before)):
            to_next_key = 1 + int(keying.whole_frames / keying.step)
            span = widened(moved, to_next_key, solved.span)
            changes += [
                Keys(kind, index, _own(one, span, keying)) for kind, one in (("replaced", before), ("patch", solved))
            ]
    if not any(keying.current):
        changes += [Keys("prop", index, _prop(prop, keying)) for index, prop in enumerate(session.props)]
    return changes


def _own(solved: Solved, span: slice, keying: Keying) -> list[Track]:
    rig, turns = Rig.from_skeleton(solved.skeleton, keying.scale), solved.quaternions(span)
    return _tracks(rig, solved.root[solved.rows(span)], dict(enumerate(turns.swapaxes(0, 1))), span.start, keying)


def _retargeted(solved: Solved, whole: Rig, keying: Keying) -> list[Track]:
    try:
        pairs = whole.matched()
        Humanoid.from_skeleton(whole.skeleton, pairs)  # says what is wrong with the map, before it is relied on
        rig = whole.driven(pairs)
        motion = retarget(solved.motion(), rig.skeleton, pairs)
    except TakewrightError as error:
        raise TakewrightError(f"cannot key {whole.name!r}: {error}") from error
    by_name = {bone.name: bone for bone in rig.bones}
    rig, turns = replace(rig, bones=[by_name[name] for name in motion.skeleton.names]), {}
    for index, bone in enumerate(rig.bones):
        rotations = (motion.rotations if bone.inherits_rotation else motion.world_rotations)[:, index]
        if bone.name in pairs.values() or not np.allclose(rotations, np.eye(3), atol=1e-5):
            turns[index] = continuous_quaternions(rotations)
    return _tracks(rig, motion.root, turns, solved.start, keying)


def _prop(prop: PropPath, keying: Keying) -> list[Track]:
    rig = Rig(prop.name, [Bone("", -1, [0, 0, 0], [0, 1, 0], np.eye(3).tolist())], keying.scale, {})
    return _tracks(rig, prop.positions, {0: prop.quaternions}, prop.start, keying)


def _tracks(rig: Rig, root: Array, turns: dict[int, Array], first: int, keying: Keying) -> list[Track]:
    """`turns` are quaternions about the rest pose's axes, and keys are about each bone's own."""
    times = keying.start + keying.step * (first + np.arange(len(root)))
    frames = np.arange(np.ceil(times[0] - 1e-6), times[-1] + 1e-6) if keying.whole_frames else times
    frames = frames if len(frames) else np.round(times[:1])

    def sampled(values: Array) -> Array:
        return interpolate(frames, times, values) if keying.whole_frames else values

    def track(bone: Bone, path: str, values: Array, tolerance: float) -> Track:
        kept = needed_keys(frames, values, tolerance) if keying.angle else slice(None)
        return Track(bone.name, path, frames[kept].astype(np.float32), values[kept].astype(np.float32))

    top = rig.bones[0]
    tracks = [track(top, "location", sampled(root - top.head) @ top.axes * rig.scale, keying.distance * rig.scale)]
    for index, quaternions in turns.items():
        bone, into_bone = rig.bones[index], np.eye(4, dtype=np.float32)
        into_bone[1:, 1:] = bone.axes
        path, values, per_radian = _in_mode(unit(sampled(quaternions) @ into_bone), bone.mode)
        tracks.append(track(bone, path, values, keying.angle * per_radian))
    return tracks


def _in_mode(quaternions: Array, mode: str) -> tuple[str, Array, float]:
    """The property, its values, and the least that they change by when the bone turns by a radian."""
    if mode == "QUATERNION":
        return "rotation_quaternion", quaternions, 1 / 2
    if mode == "AXIS_ANGLE":
        angles = 2 * np.arctan2(length(quaternions[:, 1:]), quaternions[:, 0])
        return "rotation_axis_angle", np.c_[angles, unit(quaternions[:, 1:] + [0, 1e-8, 0])], 1 / 3
    order = mode[::-1]
    angles = continuous_angles(from_quaternions(quaternions).transpose(1, 2, 0), order)
    return "rotation_euler", angles[[order.index(axis) for axis in "XYZ"]].T, 1 / np.sqrt(3)
