"""How an object plays our keys: as its action, or as an NLA strip under an additive action for corrections.

A character always has that layer. Our own objects get one when it is asked for, or when their keys have been edited.
"""

from collections.abc import Iterable
from math import floor

import numpy as np
from bpy.types import Action, FCurve, NlaTrack, Object, PropertyGroup

from . import actions

_TRACK = "Takewright: "  # and the action's name
_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


def is_playing(link: PropertyGroup) -> bool:
    if not (link.object and link.action):
        return False
    track = _track_of(link)
    if track is None:
        return bool(actions.action_of(link.object) == link.action)
    return bool(not track.mute and link.object.animation_data.use_nla and _is_correction(link))


def is_layered(link: PropertyGroup) -> bool:
    return _track_of(link) is not None


def is_shared(link: PropertyGroup) -> bool:
    """Whether anything uses our action but the link, and its object in the way that we set up."""
    action, plain = link.action, link.object is not None and actions.action_of(link.object) == link.action
    return bool(action.library or action.users > 1 + plain + is_layered(link) + action.use_fake_user)


def leave_tweak_mode(link: PropertyGroup) -> None:
    """In it, a strip's action passes for the object's own."""
    if link.object and (animation := link.object.animation_data) and animation.use_tweak_mode:
        animation.use_tweak_mode = False


def play(link: PropertyGroup, action: Action, layered: bool) -> None:
    """`action` takes the place of the link's. Whatever else the object was playing stays in the file."""
    owner, track = link.object, _track_of(link)
    animation, was_playing = owner.animation_data_create(), is_playing(link)
    stopped = actions.all_curves(link.action) if was_playing else _stop_others(link)
    if track and was_playing and animation.action:
        link.corrections = animation.action  # the artist may have pushed the last one down, and begun another
    elif animation.action not in (None, link.action, link.corrections) and not _is_in_a_layer(owner):
        animation.action.use_fake_user = True  # or saving would drop it
    _reset(owner, stopped, actions.all_curves(action))
    if track or layered:
        _lay_strip(track or animation.nla_tracks.new(), action)
        link.corrections = link.corrections or actions.new_action(f"{action.name} Corrections")
        if not (track and was_playing):
            actions.assign(owner, link.corrections)
            animation.action_blend_type, animation.action_influence, animation.use_nla = "COMBINE", 1, True
    else:
        actions.assign(owner, action)
    link.action = action
    if not was_playing:
        _play_only(owner, _track_of(link))


def reclaim(link: PropertyGroup, name: str) -> None:
    """For an object that is new to the link. If this take has keyed it before, its corrections are taken up again."""
    link.action = link.corrections = None
    for track in _our_tracks(link.object):
        if track.name.startswith(_TRACK + name) and not track.mute and track.strips[0].action.users == 1:
            link.action, link.fingerprint = track.strips[0].action, "0"


def silence(owner: Object) -> None:
    """Takes away all that a copy plays, and the pose that this left. Its drivers stay."""
    animation = owner.animation_data_create()
    players = [animation, *(strip for track in animation.nla_tracks if not track.mute for strip in track.strips)]
    _reset(owner, [curve for player in players for curve in actions.curves_played_by(player)], ())
    animation.use_tweak_mode = animation.use_nla = False
    animation.action, animation.action_blend_type, animation.action_influence = None, "REPLACE", 1


def retime(action: Action, scale: float, shift: float) -> None:
    for curve in actions.all_curves(action):
        for field in ("co", "handle_left", "handle_right"):
            keys = np.empty((len(curve.keyframe_points), 2), np.float32)
            curve.keyframe_points.foreach_get(field, keys.ravel())
            keys[:, 0] = keys[:, 0] * scale + shift
            curve.keyframe_points.foreach_set(field, keys.ravel())
    action.update_tag()


def _our_tracks(owner: Object | None) -> list[NlaTrack]:
    tracks = owner.animation_data.nla_tracks if owner and owner.animation_data else ()
    return [one for one in tracks if one.name.startswith(_TRACK) and len(one.strips) == 1 and one.strips[0].action]


def _track_of(link: PropertyGroup) -> NlaTrack | None:
    return next((track for track in _our_tracks(link.object) if track.strips[0].action == link.action), None)


def _is_correction(link: PropertyGroup) -> bool:
    """The artist's own animations have a fake user, which we gave them if they had none."""
    action = actions.action_of(link.object)
    return action in (None, link.corrections) or not action.use_fake_user


def _is_in_a_layer(owner: Object) -> bool:
    """Whether its action is the corrections of another take, which holds on to them."""
    return any(not track.mute for track in _our_tracks(owner)) and owner.animation_data.action.users > 1


def _stop_others(link: PropertyGroup) -> list[FCurve]:
    """The curves that stop playing."""
    strips = [track.strips[0] for track in _our_tracks(link.object) if not track.mute]
    return [curve for player in (link.object.animation_data, *strips) for curve in actions.curves_played_by(player)]


def _play_only(owner: Object, wanted: NlaTrack | None) -> None:
    """A take's track goes with those that the artist has pushed down above it."""
    ours, below = _our_tracks(owner), None
    for track in owner.animation_data.nla_tracks:
        below = track if track in ours else below
        if track.is_solo:
            track.is_solo = False
        if track in ours or (below and all(strip.blend_type == "COMBINE" for strip in track.strips)):
            track.mute = below != wanted


def _lay_strip(track: NlaTrack, action: Action) -> None:
    for strip in list(track.strips):
        track.strips.remove(strip)
    first = action.frame_range[0]
    track.name, strip = _TRACK + action.name, track.strips.new(action.name, floor(first), action)
    actions.assign(strip, action)
    strip.frame_start_ui, strip.extrapolation = first, "HOLD"


def _reset(owner: Object, stopped: Iterable[FCurve], started: Iterable[FCurve]) -> None:
    """A curve that stops leaves its last value behind. What the artist posed without keys is left alone."""
    paths = {curve.data_path for curve in stopped} - {curve.data_path for curve in started}
    for bone in owner.pose.bones if paths and owner.pose else ():
        for channel, rest in _REST.items():
            if bone.path_from_id(channel) in paths:
                setattr(bone, channel, rest)
