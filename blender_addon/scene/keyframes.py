"""Writes keys in bulk, and never over keys that the artist has touched."""

import zlib
from bisect import bisect_left
from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Action, FCurve, PropertyGroup

from takewright.arrays import Array
from takewright.baking.keys import Track

from . import actions

_LINEAR = 1
_NEAR = 0.004  # frames within which two keys are on the same one
_FEW = 1 / 40  # the share of a curve's keys up to which reaching them one by one beats reading them all
_EDITED = "edited"


def write(link: PropertyGroup, name: str, tracks: list[Track]) -> Action | None:
    """Give the linked object a new action. Returns the former one if it had to be kept."""
    former, kept = link.action, link.action is not None and not is_untouched(link)
    if kept:
        former.use_fake_user = True
    elif former:
        bpy.data.actions.remove(former)
    action, total = actions.new_action(name), 0
    for path, index, group, keys in _channels(tracks):
        curve = actions.new_curve(action, path, index, group)
        points = curve.keyframe_points
        points.add(len(keys))
        # `curve.update()` would place the handles too, but takes several times as long as all the rest.
        for field in ("co", "handle_left", "handle_right"):
            points.foreach_set(field, keys.ravel())
        points.foreach_set("interpolation", np.full(len(keys), _LINEAR, np.uint8))
        total += _digest(keys) + _outline(curve)
    actions.assign(link.object, action)
    link.action, link.fingerprint = action, _text(total)
    return former if kept else None


def patch(link: PropertyGroup, replaced: list[Track], tracks: list[Track]) -> Action | None:
    """Put new keys in place of those `replaced`. If the artist changed any of these, the action is copied first."""
    old, new = list(_channels(replaced)), list(_channels(tracks))
    curves = {(curve.data_path, curve.array_index): curve for curve in actions.all_curves(link.action)}
    found = [_locate(curves.get((path, index)), keys) for path, index, _, keys in old]
    former = link.action if None in found or _is_shared(link) else None
    if former:
        former.use_fake_user = True
        link.action, link.fingerprint = former.copy(), _EDITED if None in found else link.fingerprint
        actions.assign(link.object, link.action)
        curves = {(curve.data_path, curve.array_index): curve for curve in actions.all_curves(link.action)}
    change = 0
    for (path, index, group, keys), place in zip(new, found, strict=True):
        if place is None:
            _replace_range(curves.get((path, index)) or actions.new_curve(link.action, path, index, group), keys)
        elif not np.array_equal(keys, place[1]):
            _overwrite(curves[path, index], place[0], keys)
            change += _digest(keys) - _digest(place[1])
    if link.fingerprint != _EDITED:  # an edit elsewhere in the action still shows as a difference afterwards
        link.fingerprint = _text(int(link.fingerprint, 16) + change)
    link.action.update_tag()
    link.object.update_tag(refresh={"TIME"})
    return former


def is_untouched(link: PropertyGroup) -> bool:
    """Whether the action is as we wrote it, and nothing else uses it."""
    if _is_shared(link) or link.action.use_fake_user or link.action.asset_data:
        return False
    return (
        _text(sum(_digest(keys_of(one)) + _outline(one) for one in actions.all_curves(link.action))) == link.fingerprint
    )


def keys_of(curve: FCurve) -> Array:
    """(keys, 2): frame and value."""
    keys = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get("co", keys.ravel())
    return keys


def _is_shared(link: PropertyGroup) -> bool:
    playing = link.object is not None and actions.action_of(link.object) == link.action
    return bool(link.action.library or link.action.users > 1 + playing + link.action.use_fake_user)


def _channels(tracks: list[Track]) -> Iterator[tuple[str, int, str, Array]]:
    for track in tracks:
        owner = f'pose.bones["{bpy.utils.escape_identifier(track.bone)}"]' if track.bone else ""
        path = owner + "." * bool(owner and not track.path.startswith("[")) + track.path
        for index, values in enumerate(track.values.T):
            yield path, index, track.bone or "Object Transforms", np.stack([track.frames, values], 1, dtype=np.float32)


def _locate(curve: FCurve | None, expected: Array) -> tuple[int, Array] | None:
    """Where these keys start in the curve and their exact values, or None if they are not there as we wrote them."""
    if curve is None:
        return None
    points = curve.keyframe_points
    start = bisect_left(points, expected[0, 0] - _NEAR, key=lambda point: point.co[0])
    if len(expected) > _FEW * len(points):
        keys = keys_of(curve)[start : start + len(expected)]
    else:
        keys = np.array([point.co[:] for point in points[start : start + len(expected)]], np.float32)
    return (start, keys) if keys.shape == expected.shape and np.allclose(keys, expected, 1e-6, 1e-6) else None


def _overwrite(curve: FCurve, start: int, keys: Array) -> None:
    points = curve.keyframe_points
    if len(keys) > _FEW * len(points):
        whole = keys_of(curve)
        whole[start : start + len(keys)] = keys
        points.foreach_set("co", whole.ravel())
    else:
        for point, key in zip(points[start : start + len(keys)], keys.tolist(), strict=True):
            point.co = key


def _replace_range(curve: FCurve, keys: Array) -> None:
    points, frames = curve.keyframe_points, keys_of(curve)[:, 0]
    for index in np.flatnonzero((frames > keys[0, 0] - _NEAR) & (frames < keys[-1, 0] + _NEAR))[::-1].tolist():
        points.remove(points[index], fast=True)
    for frame, value in keys.tolist():
        points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
    curve.update()


def _digest(keys: Array) -> int:
    """A sum over the keys, so that a patch can bring it up to date without reading the others."""
    bits = np.ascontiguousarray(keys).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return int((bits ^ (bits >> np.uint64(29))).sum())


def _outline(curve: FCurve) -> int:
    """A digest of what else an artist may change in a curve."""
    interpolation = np.empty(len(curve.keyframe_points), np.uint8)
    curve.keyframe_points.foreach_get("interpolation", interpolation)
    facts = curve.data_path, curve.array_index, curve.mute, curve.extrapolation, len(curve.modifiers)
    return zlib.crc32(interpolation.tobytes() + repr(facts).encode())


def _text(digest: int) -> str:
    return f"{digest % 2**64:x}"
