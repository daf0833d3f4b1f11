"""Finds what the artist changed in our own action, so that it can live on in the layer above it."""

import numpy as np
from bpy.types import Action, FCurve

from takewright.arrays import Array, unit
from takewright.baking.keying import Track
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.worker.client import Steps

from . import actions, keyframes

_SAME = 1e-4  # of a value, or of 1 if it is smaller
_KEPT_FIELDS = ("co", "interpolation", "easing", "handle_left_type", "handle_right_type", "handle_left", "handle_right")

Offsets = dict[tuple[str, int, str], Array]  # keys (keys, 2) by data path, index and group


def move_edits(edited: Action, written: list[Track], layer: Action) -> Steps[bool]:
    """Puts in `layer` what turns the keys `written` into `edited`. Changes nothing and gives False where it cannot.

    That is where the two have little in common, or where the layer has the same channel already.
    """
    curves, changed = actions.curves_by_channel(edited), 0
    offsets: Offsets = {}
    for done, track in enumerate(written):
        channels = list(keyframes.channels([track]))
        own = [curves.pop((path, index), None) for path, index, *_ in channels]
        if (offset := _offset(track, own)) is not None:
            frames, values = offset
            changed += len(frames) > len(track.frames) / 2
            offsets |= {one[:3]: np.c_[frames, values[:, one[1]]].astype(np.float32) for one in channels}
        yield keyframes.WRITING, done / len(written)
    taken = {path for path, _ in actions.curves_by_channel(layer)}
    if changed >= len(written) / 2 or taken & {path for path, *_ in (*offsets, *curves)}:
        return False
    for channel, keys in offsets.items():
        keyframes.fill(actions.new_curve(layer, *channel), keys)
    for (path, index), curve in curves.items():  # on channels that we do not key, where adding is replacing
        _copy_keys(curve, actions.new_curve(layer, path, index, curve.group.name if curve.group else "Other"))
    return True


def _offset(track: Track, curves: list[FCurve | None]) -> tuple[Array, Array] | None:
    """The frames and values that Blender's Combine mode needs. A curve that was deleted or muted is no edit."""
    live = {index: curve for index, curve in enumerate(curves) if curve and not curve.mute and curve.keyframe_points}
    keys = {index: keyframes.keys_of(curve) for index, curve in live.items()}
    if all(
        not curve.modifiers
        and len(keys[index]) == len(track.frames)
        and np.allclose(keys[index], np.c_[track.frames, track.values[:, index]], 1e-6, _SAME)
        for index, curve in live.items()
    ):
        return None
    frames = np.unique(np.concatenate([track.frames, *(one[:, 0] for one in keys.values())]))
    ours = np.stack([np.interp(frames, track.frames, values) for values in track.values.T], 1)
    theirs = ours.copy()
    for index, curve in live.items():
        theirs[:, index] = list(map(curve.evaluate, frames.tolist()))
    differs = ~np.isclose(theirs, ours, _SAME, _SAME).all(1)
    needed = differs | np.r_[differs[1:], False] | np.r_[False, differs[:-1]]
    ours, theirs = ours[needed], theirs[needed]
    if not needed.any():
        return None
    if track.path != "rotation_quaternion":
        return frames[needed], theirs - ours
    return frames[needed], continuous_quaternions(
        from_quaternions(ours).swapaxes(1, 2) @ from_quaternions(unit(theirs))
    )


def _copy_keys(source: FCurve, copy: FCurve) -> None:
    copy.keyframe_points.add(len(source.keyframe_points))
    for key, same in zip(source.keyframe_points, copy.keyframe_points, strict=True):
        for field in _KEPT_FIELDS:
            setattr(same, field, getattr(key, field))
    copy.extrapolation, copy.mute = source.extrapolation, source.mute
