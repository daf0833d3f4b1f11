"""Reads what an object's correction layers add to its bones."""

from collections.abc import Iterator

import numpy as np
from bpy.types import FCurve, NlaStrip, PropertyGroup

from takewright.arrays import Array
from takewright.baking.keying import Correction, Keying, Target
from takewright.baking.tracks import REST_VALUES, find_rotation_path

from . import actions, keyframes, layers

_STEPS = 16  # at most, in which the curve from one key to the next is read
_INSTANT = 0.01  # frames


def read_corrections(
    link: PropertyGroup, target: Target, now: Keying, written: Keying, holds: bool
) -> list[Correction]:
    """Lowest layer first. The top one moves with the take, so it still has the timing that was `written`.

    What does not follow from keys alone, such as a curve's noise, is left out. The check finds the feet that it moves.
    """
    corrections = []
    for layer in layers.list_layers(link):
        is_strip = isinstance(layer, NlaStrip)
        if is_strip and (layer.repeat != 1 or layer.use_reverse or layer.use_animated_influence):
            continue
        played = actions.all_curves(layer.action if is_strip else layer)
        curves = {(one.data_path, one.array_index): one for one in played if one.keyframe_points and not one.mute}
        clock = now if is_strip else written
        for bone, path, own in _list_properties(link, curves):
            frames = _choose_frames(own)
            offsets = np.stack(
                [_evaluate(curve, frames, rest) for curve, rest in zip(own, REST_VALUES[path], strict=True)], 1
            )
            offsets -= REST_VALUES[path]
            if is_strip:
                frames, offsets = _play_in_strip(layer, frames, offsets)
            elif layer == actions.action_of(link.object):
                offsets *= link.object.animation_data.action_influence
            if np.abs(offsets).max() > 1e-5:
                samples = (frames - clock.start) / clock.step
                corrections.append(Correction(target, bone, path, samples, offsets + REST_VALUES[path], holds))
    return corrections


def _list_properties(
    link: PropertyGroup, curves: dict[tuple[str, int], FCurve]
) -> Iterator[tuple[str, str, list[FCurve | None]]]:
    """Each bone and property that has a curve and can move it, with the curve of each component."""
    for bone in link.object.pose.bones if curves else ():
        for path in [find_rotation_path(bone.rotation_mode)] + ["location"] * (not bone.bone.use_connect):
            own = [curves.get((bone.path_from_id(path), index)) for index in range(len(REST_VALUES[path]))]
            is_plain = all(not one.modifiers and one.extrapolation == "CONSTANT" for one in own if one)
            if any(own) and is_plain:
                yield bone.name, path, own


def _choose_frames(curves: list[FCurve | None]) -> Array:
    """Those of the keys, and enough between them to follow the curves."""
    keys = np.unique(np.concatenate([keyframes.keys_of(curve)[:, 0] for curve in curves if curve])).astype(float)
    steps = np.minimum(np.ceil(np.diff(keys) - 1e-3), _STEPS).clip(1).astype(int)
    edges = np.r_[0, np.cumsum(steps)]
    before_jumps = keys[1:][steps > 1] - _INSTANT  # a key may be held until the next
    return np.union1d(np.interp(np.arange(edges[-1] + 1), edges, keys), before_jumps)


def _evaluate(curve: FCurve | None, frames: Array, rest: float) -> Array:
    if curve is None:
        return np.full(len(frames), float(rest))
    if len(curve.keyframe_points) == len(frames):
        return keyframes.keys_of(curve)[:, 1].astype(float)
    return np.array([curve.evaluate(frame) for frame in frames.tolist()])


def _play_in_strip(strip: NlaStrip, frames: Array, offsets: Array) -> tuple[Array, Array]:
    """The scene's frames and the offsets, for an action's that a strip shifts, stretches and fades."""
    first, last = strip.frame_start, strip.frame_end
    times = first + (frames - strip.action_frame_start) * strip.scale
    fades = first + strip.blend_in, last - strip.blend_out
    shown = np.unique(np.r_[first, last, fades, times].clip(first, last))
    weights = np.ones(len(shown))
    if strip.blend_in:
        weights = np.minimum(weights, (shown - first) / strip.blend_in)
    if strip.blend_out:
        weights = np.minimum(weights, (last - shown) / strip.blend_out)
    offsets = weights[:, None] * np.stack([np.interp(shown, times, column) for column in offsets.T], 1)
    before = offsets[0] * (strip.extrapolation == "HOLD")
    after = offsets[-1] * (strip.extrapolation != "NOTHING")
    return np.r_[first - _INSTANT, shown, last + _INSTANT], np.vstack([before, offsets, after])
