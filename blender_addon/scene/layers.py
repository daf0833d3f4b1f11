"""How an object plays our keys: as its action, or as an NLA strip under an additive action for corrections.

A character always has that layer. Our own objects get one when it is asked for, or when their keys have been edited.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile, takewhile
from math import cos, floor, radians

import bpy
import numpy as np
from bpy.types import Action, FCurve, NlaStrip, NlaTrack, Object, PropertyGroup

from takewright.arrays import Array, unit
from takewright.baking.keying import KeyTrack
from takewright.baking.tracks import REST_VALUES, find_rotation_path
from takewright.maths.quaternions import continuous_quaternions, from_quaternions
from takewright.worker.client import Steps

from . import actions, keyframes

_TRACK = "Takewright: "  # and the action's name
_SWITCH = ".enabled"  # ends the path of a curve that switches a constraint off
UNKNOWN_KEYS = "0"  # the fingerprint of an action that the artist may have edited while no link watched it
_POSED = radians(2)  # importers leave bones a little off their rest
_SAME = 1e-4  # of a value, or of 1 if it is smaller
_KEPT_FIELDS = ("co", "interpolation", "easing", "handle_left_type", "handle_right_type", "handle_left", "handle_right")

Offsets = dict[tuple[str, int, str], Array]  # keys (keys, 2) by data path, index and group


def is_playing(link: PropertyGroup) -> bool:
    if not (link.object and link.action):
        return False
    track = _track_of(link)
    if track is None:
        return bool(actions.action_of(link.object) == link.action)
    return bool(not track.mute and link.object.animation_data.use_nla and _is_correction(link))


def is_layered(link: PropertyGroup) -> bool:
    return _track_of(link) is not None


def list_layers(link: PropertyGroup) -> list[NlaStrip | Action]:
    """The corrections of the link's keys, lowest first: the strips that were pushed down, and then the action."""
    track = _track_of(link)
    if track is None:
        return []
    ours = _list_our_tracks(link.object)
    animation = link.object.animation_data
    _, *above = dropwhile(lambda one: one != track, animation.nla_tracks)
    tracks = [one for one in takewhile(lambda one: one not in ours, above) if track.mute or not one.mute]
    strips = [one for track in tracks for one in track.strips if one.blend_type == "COMBINE" and not one.mute]
    top = animation.action if is_playing(link) else link.corrections
    return [strip for strip in strips if strip.action] + [top] * bool(top)


def list_layered_curves(link: PropertyGroup) -> list[FCurve]:
    layered = [layer.action if isinstance(layer, NlaStrip) else layer for layer in list_layers(link)]
    return [curve for action in layered for curve in actions.all_curves(action)]


def list_switched_off(owner: Object) -> set[str]:
    """The paths of the curves with which any take switches off a constraint of the object's."""
    return {path for path in _list_our_paths(owner) if path.endswith(_SWITCH)}


def count_switched_off(link: PropertyGroup) -> int:
    curves = actions.all_curves(link.action) if link.action and link.keyed == link.object else []
    return sum(curve.data_path.endswith(_SWITCH) for curve in curves)


def list_posed_bones(owner: Object) -> frozenset[str]:
    """Those that no take keys, and that the artist has turned, or keyed in a correction layer."""
    animation = owner.animation_data
    in_action = {curve.data_path for curve in actions.curves_played_by(animation)}
    is_layer = bool(in_action) and _is_in_a_layer(owner)
    # An action of the rig's own is about to be stopped, and its pose with it.
    not_theirs = _list_our_paths(owner) | (set() if is_layer else in_action)
    posed = set()
    for bone in owner.pose.bones:
        path = bone.path_from_id(find_rotation_path(bone.rotation_mode))
        is_turned = abs(bone.matrix_basis.to_quaternion().w) < cos(_POSED / 2)
        if path not in not_theirs and (is_turned or path in in_action):
            posed.add(bone.name)
    return frozenset(posed)


def is_shared(link: PropertyGroup) -> bool:
    """Whether anything uses our action but the link, and its object in the way that we set up."""
    action = link.action
    is_assigned = link.object is not None and actions.action_of(link.object) == action
    expected_users = 1 + is_assigned + is_layered(link) + action.use_fake_user
    return bool(action.library or action.users > expected_users)


def leave_tweak_mode(link: PropertyGroup) -> None:
    """In it, a strip's action passes for the object's own."""
    animation = link.object and link.object.animation_data
    if animation and animation.use_tweak_mode:
        animation.use_tweak_mode = False


def play(link: PropertyGroup, action: Action, layered: bool) -> None:
    """`action` takes the place of the link's. Whatever else the object was playing stays in the file."""
    owner = link.object
    track = _track_of(link)
    animation = owner.animation_data_create()
    was_playing = is_playing(link)
    stopped = actions.all_curves(link.action) if was_playing else _list_playing_curves(link)
    if track and was_playing and animation.action:
        link.corrections = animation.action  # the artist may have pushed the last one down, and begun another
    elif animation.action not in (None, link.action, link.corrections) and not _is_in_a_layer(owner):
        animation.action.use_fake_user = True  # or saving would drop it
    reset_channels(owner, stopped, actions.all_curves(action))
    if track or layered:
        _lay_strip(track or animation.nla_tracks.new(), action)
        link.corrections = link.corrections or actions.new_action(f"{action.name} Corrections")
        if not (track and was_playing):
            actions.assign(owner, link.corrections)
            animation.action_blend_type = "COMBINE"
            animation.action_influence = 1
            animation.use_nla = True
    else:
        actions.assign(owner, action)
    link.action = action
    if not was_playing:
        _play_only(owner, _track_of(link))


@contextmanager
def playing_instead(link: PropertyGroup, tracks: list[KeyTrack]) -> Iterator[None]:
    """For a while, these keys take the place of the link's, under the same corrections."""
    track = _track_of(link)
    player = track.strips[0] if track else link.object
    action = keyframes.make_action("Takewright Stand-In", tracks)
    try:
        actions.assign(player, action)
        yield
    finally:
        actions.assign(player, link.action)
        bpy.data.actions.remove(action)


def reclaim(link: PropertyGroup, name: str) -> None:
    """For an object that is new to the link. If this take has keyed it before, its corrections are taken up again."""
    link.action = link.corrections = None
    for track in _list_our_tracks(link.object):
        if track.name.startswith(_TRACK + name) and not track.mute and track.strips[0].action.users == 1:
            link.action = track.strips[0].action
            link.fingerprint = UNKNOWN_KEYS


def silence(owner: Object) -> None:
    """Takes away all that a copy plays, and the pose that this left. Its drivers stay."""
    animation = owner.animation_data_create()
    players = [animation, *(strip for track in animation.nla_tracks if not track.mute for strip in track.strips)]
    reset_channels(owner, [curve for player in players for curve in actions.curves_played_by(player)], ())
    animation.use_tweak_mode = animation.use_nla = False
    animation.action = None
    animation.action_blend_type = "REPLACE"
    animation.action_influence = 1


def retime(action: Action, scale: float, shift: float) -> None:
    for curve in actions.all_curves(action):
        for field in ("co", "handle_left", "handle_right"):
            keys = np.empty((len(curve.keyframe_points), 2), np.float32)
            curve.keyframe_points.foreach_get(field, keys.ravel())
            keys[:, 0] = keys[:, 0] * scale + shift
            curve.keyframe_points.foreach_set(field, keys.ravel())
    action.update_tag()


def _list_our_tracks(owner: Object | None) -> list[NlaTrack]:
    tracks = owner.animation_data.nla_tracks if owner and owner.animation_data else ()
    return [one for one in tracks if one.name.startswith(_TRACK) and len(one.strips) == 1 and one.strips[0].action]


def _list_our_paths(owner: Object) -> set[str]:
    strips = [track.strips[0] for track in _list_our_tracks(owner)]
    return {curve.data_path for strip in strips for curve in actions.all_curves(strip.action)}


def _track_of(link: PropertyGroup) -> NlaTrack | None:
    return next((track for track in _list_our_tracks(link.object) if track.strips[0].action == link.action), None)


def _is_correction(link: PropertyGroup) -> bool:
    """The artist's own animations have a fake user, which we gave them if they had none."""
    action = actions.action_of(link.object)
    return action in (None, link.corrections) or not action.use_fake_user


def _is_in_a_layer(owner: Object) -> bool:
    """Whether its action is the corrections of another take, which holds on to them."""
    return any(not track.mute for track in _list_our_tracks(owner)) and owner.animation_data.action.users > 1


def _list_playing_curves(link: PropertyGroup) -> list[FCurve]:
    """Those of the object's action and of any take's strip."""
    strips = [track.strips[0] for track in _list_our_tracks(link.object) if not track.mute]
    return [curve for player in (link.object.animation_data, *strips) for curve in actions.curves_played_by(player)]


def _play_only(owner: Object, wanted: NlaTrack | None) -> None:
    """A take's track goes with those that the artist has pushed down above it."""
    ours = _list_our_tracks(owner)
    below = None  # the nearest of ours
    for track in owner.animation_data.nla_tracks:
        if track in ours:
            below = track
        if track.is_solo:
            track.is_solo = False
        is_correction = below and all(strip.blend_type == "COMBINE" for strip in track.strips)
        if track in ours or is_correction:
            track.mute = below != wanted


def _lay_strip(track: NlaTrack, action: Action) -> None:
    for strip in list(track.strips):
        track.strips.remove(strip)
    first = action.frame_range[0]
    track.name = _TRACK + action.name
    strip = track.strips.new(action.name, floor(first), action)
    actions.assign(strip, action)
    strip.frame_start_ui = first
    strip.extrapolation = "HOLD"


def reset_channels(owner: Object, stopped: Iterable[FCurve], started: Iterable[FCurve]) -> None:
    """A curve that stops leaves its last value behind. What the artist posed without keys is left alone."""
    paths = {curve.data_path for curve in stopped} - {curve.data_path for curve in started}
    for bone in owner.pose.bones if paths and owner.pose else ():
        for channel, rest in REST_VALUES.items():
            if bone.path_from_id(channel) in paths:
                setattr(bone, channel, rest)
    for path in paths & list_switched_off(owner):
        with suppress(ValueError):  # the constraint may have been removed
            owner.path_resolve(path.removesuffix(_SWITCH)).enabled = True


def move_edits(edited: Action, written: list[KeyTrack], layer: Action) -> Steps[bool]:
    """Puts in `layer` what turns the keys `written` into `edited`. Changes nothing and gives False where it cannot.

    That is where the two have little in common, or where the layer has the same channel already.
    """
    curves = actions.curves_by_channel(edited)
    mostly_changed = 0  # tracks
    offsets: Offsets = {}
    for done, track in enumerate(written):
        channels = list(keyframes.list_channels([track]))
        own = [curves.pop((path, index), None) for path, index, *_ in channels]
        offset = _find_offset(track, own)
        if offset is not None:
            frames, values = offset
            if len(frames) > len(track.frames) / 2:
                mostly_changed += 1
            for path, index, group, _ in channels:
                offsets[path, index, group] = np.c_[frames, values[:, index]].astype(np.float32)
        yield keyframes.WRITING, done / len(written)
    in_layer = {path for path, _ in actions.curves_by_channel(layer)}
    to_move = {path for path, *_ in (*offsets, *curves)}
    if mostly_changed >= len(written) / 2 or in_layer & to_move:
        return False
    for channel, keys in offsets.items():
        keyframes.fill(actions.new_curve(layer, *channel), keys)
    for (path, index), curve in curves.items():  # on channels that we do not key, where adding is replacing
        _copy_keys(curve, actions.new_curve(layer, path, index, curve.group.name if curve.group else "Other"))
    return True


def _find_offset(track: KeyTrack, curves: list[FCurve | None]) -> tuple[Array, Array] | None:
    """The frames and values that Blender's Combine mode needs. A curve that was deleted or muted is no edit."""
    live = {index: curve for index, curve in enumerate(curves) if curve and not curve.mute and curve.keyframe_points}
    keys = {index: keyframes.keys_of(curve) for index, curve in live.items()}
    if all(_is_as_written(live[index], keys[index], track, index) for index in live):
        return None
    frames = np.unique(np.concatenate([track.frames, *(one[:, 0] for one in keys.values())]))
    ours = np.stack([np.interp(frames, track.frames, values) for values in track.values.T], 1)
    theirs = ours.copy()
    for index, curve in live.items():
        theirs[:, index] = list(map(curve.evaluate, frames.tolist()))
    differs = ~np.isclose(theirs, ours, _SAME, _SAME).all(1)
    needed = differs | np.r_[differs[1:], False] | np.r_[False, differs[:-1]]  # with a key of no offset on each side
    if not needed.any():
        return None
    if track.path != "rotation_quaternion":
        return frames[needed], (theirs - ours)[needed]
    turns = from_quaternions(ours[needed]).swapaxes(1, 2) @ from_quaternions(unit(theirs[needed]))
    return frames[needed], continuous_quaternions(turns)


def _is_as_written(curve: FCurve, keys: Array, track: KeyTrack, index: int) -> bool:
    written = np.c_[track.frames, track.values[:, index]]
    return not curve.modifiers and len(keys) == len(written) and np.allclose(keys, written, 1e-6, _SAME)


def _copy_keys(source: FCurve, copy: FCurve) -> None:
    copy.keyframe_points.add(len(source.keyframe_points))
    for key, same in zip(source.keyframe_points, copy.keyframe_points, strict=True):
        for field in _KEPT_FIELDS:
            setattr(same, field, getattr(key, field))
    copy.extrapolation, copy.mute = source.extrapolation, source.mute
