"""Writes keys in bulk, a curve at a time, and tells whether the artist has touched them."""

import zlib
from bisect import bisect_left
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Action, FCurve, PropertyGroup

from takewright.arrays import Array
from takewright.baking.keying import KeyTrack
from takewright.worker.client import Steps

from . import actions

WRITING = "Writing keys"  # a stage that Esc cannot stop
_LINEAR = 1
_NEAR = 0.004  # frames within which two keys are on the same one
_FEW = 1 / 40  # the share of a curve's keys up to which reaching them one by one beats reading them all


def write_action(name: str, tracks: list[KeyTrack]) -> Steps[tuple[Action, str]]:
    """The action, and its fingerprint."""
    action = actions.new_action(name)
    count = sum(track.values.shape[1] for track in tracks)
    total = 0
    for done, (path, index, group, keys) in enumerate(list_channels(tracks)):
        curve = actions.new_curve(action, path, index, group)
        fill(curve, keys)
        total += _digest(keys) + _digest_settings(curve, np.full(len(keys), _LINEAR, np.uint8))
        yield WRITING, done / count
    return action, _as_hex(total)


def make_action(name: str, tracks: list[KeyTrack]) -> Action:
    """All at once, for an action that is soon thrown away."""
    action = actions.new_action(name)
    for path, index, group, keys in list_channels(tracks):
        fill(actions.new_curve(action, path, index, group), keys)
    return action


def fill(curve: FCurve, keys: Array) -> None:
    """`keys` (keys, 2), in single precision, take the place of all its own."""
    points = curve.keyframe_points
    points.clear()
    points.add(len(keys))
    # `curve.update()` would place the handles too, but takes several times as long as all the rest.
    for field in ("co", "handle_left", "handle_right"):
        points.foreach_set(field, keys.ravel())
    points.foreach_set("interpolation", np.full(len(keys), _LINEAR, np.uint8))


def is_as_written(link: PropertyGroup) -> Steps[bool]:
    curves = actions.all_curves(link.action)
    total = 0
    for done, curve in enumerate(curves):
        total += _digest(keys_of(curve)) + _digest_settings(curve, _read_interpolations(curve))
        yield WRITING, done / len(curves)
    return bool(_as_hex(total) == link.fingerprint)


def can_patch(action: Action, replaced: list[KeyTrack], tracks: list[KeyTrack]) -> Steps[bool]:
    """Whether the keys to be `replaced` are as we wrote them, and a curve that has to be laid anew can be."""
    curves = actions.curves_by_channel(action)
    for (path, index, _, old), (*_, new) in zip(list_channels(replaced), list_channels(tracks), strict=True):
        curve = curves.get((path, index))
        if curve is None or not _is_alike(_read_stretch(curve, old)[1], old):
            return False
        if len(old) != len(new) and (_read_interpolations(curve) != _LINEAR).any():
            return False
        yield WRITING, 0
    return True


def patch(link: PropertyGroup, replaced: list[KeyTrack], tracks: list[KeyTrack]) -> Steps[None]:
    """An edit elsewhere in the action stays, and still shows as a difference from the fingerprint."""
    curves = actions.curves_by_channel(link.action)
    total = int(link.fingerprint, 16)
    for (path, index, _, old), (*_, new) in zip(list_channels(replaced), list_channels(tracks), strict=True):
        curve = curves[path, index]
        start, old, whole = _read_stretch(curve, old)
        total += _digest(new) - _digest(old)
        if whole is None and len(new) == len(old):
            for point, key in zip(curve.keyframe_points[start : start + len(new)], new.tolist(), strict=True):
                point.co = key
        else:
            whole = keys_of(curve) if whole is None else whole
            whole = np.r_[whole[:start], new, whole[start + len(old) :]]
            if len(new) == len(old):
                curve.keyframe_points.foreach_set("co", whole.ravel())
            else:
                total -= _digest_settings(curve, _read_interpolations(curve))
                fill(curve, whole)
                total += _digest_settings(curve, _read_interpolations(curve))
        yield WRITING, 0.5
    link.fingerprint = _as_hex(total)
    link.action.update_tag()
    link.object.update_tag(refresh={"TIME"})


def keys_of(curve: FCurve) -> Array:
    """(keys, 2): frame and value."""
    keys = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", keys.ravel())
    return keys


def list_channels(tracks: list[KeyTrack]) -> Iterator[tuple[str, int, str, Array]]:
    """Each curve's data path, index, group and keys."""
    for track in tracks:
        path = make_data_path(track.bone, track.path)
        group = track.bone or "Object Transforms"
        for index, values in enumerate(track.values.T):
            yield path, index, group, np.stack([track.frames, values], 1, dtype=np.float32)


def make_data_path(bone: str, path: str) -> str:
    """From the object, for a `path` from one of its bones, or with "" from itself."""
    owner = f'pose.bones["{bpy.utils.escape_identifier(bone)}"]' if bone else ""
    is_custom = path.startswith("[")
    return f"{owner}.{path}" if owner and not is_custom else owner + path


def _read_stretch(curve: FCurve, expected: Array) -> tuple[int, Array, Array | None]:
    """Where these keys should start in the curve, the keys that are there, and all its keys if it was read whole."""
    points = curve.keyframe_points
    start = bisect_left(points, expected[0, 0] - _NEAR, key=lambda point: point.co[0])
    if len(expected) > _FEW * len(points):
        whole = keys_of(curve)
        return start, whole[start : start + len(expected)], whole
    return start, np.array([point.co[:] for point in points[start : start + len(expected)]], np.float32), None


def _is_alike(keys: Array, expected: Array) -> bool:
    return keys.shape == expected.shape and np.allclose(keys, expected, 1e-6, 1e-5)


def _digest(keys: Array) -> int:
    """A sum over the keys, so that a patch can bring it up to date without reading the others."""
    bits = np.ascontiguousarray(keys).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return int((bits ^ (bits >> np.uint64(29))).sum())


def _read_interpolations(curve: FCurve) -> Array:
    interpolation = np.empty(len(curve.keyframe_points), np.uint8)
    curve.keyframe_points.foreach_get("interpolation", interpolation)
    return interpolation


def _digest_settings(curve: FCurve, interpolation: Array) -> int:
    """A digest of what else an artist may change in a curve."""
    facts = curve.data_path, curve.array_index, curve.mute, curve.extrapolation, len(curve.modifiers)
    return zlib.crc32(interpolation.tobytes() + repr(facts).encode())


def _as_hex(digest: int) -> str:
    return f"{digest % 2**64:x}"
