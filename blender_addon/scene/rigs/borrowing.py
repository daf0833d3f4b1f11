"""Shows live poses on the artist's rig, and gives their own pose back. Nothing is keyed.

Their pose is kept on the rig itself meanwhile. So an undo step, an autosave or a duplicate that has caught a live pose
has caught theirs as well, and `give_back` mends it.
"""

import json
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone

from takewright.baking.keying import KeyTrack
from takewright.baking.tracks import REST_VALUES

_OWN_POSE = "_takewright_own_pose"
_OWN_SWITCHES = "_takewright_own_switches"
_CHANNELS = [channel for channel in REST_VALUES if channel != "scale"]
_ENABLED = ".enabled"


def is_borrowed(rig: Object) -> bool:
    return _OWN_POSE in rig


def show_pose(rig: Object, tracks: list[KeyTrack]) -> None:
    """The bones that have no track go to their rest, so that a take's root motion does not carry the body away."""
    bones = rig.pose.bones
    if not is_borrowed(rig):
        pose = {bone.name: [getattr(bone, channel)[:] for channel in _CHANNELS] for bone in bones}
        rig[_OWN_POSE] = json.dumps([bpy.context.scene.frame_current_final, pose])
    for channel in _CHANNELS:
        bones.foreach_set(channel, np.array(REST_VALUES[channel] * len(bones), np.float32))
    for track in tracks:
        if track.path in REST_VALUES:
            setattr(bones[track.bone], track.path, track.values[0].tolist())
        else:
            _borrow_switch(rig, bones[track.bone], track.path, float(track.values[0, 0]))
    rig.update_tag()


def give_back() -> None:
    for rig in bpy.data.objects:
        if rig.pose and is_borrowed(rig) and not rig.library:
            _restore(rig)


def _restore(rig: Object) -> None:
    bones = rig.pose.bones
    frame, pose = json.loads(rig.pop(_OWN_POSE))
    # A bone that has been renamed is still in its place.
    names = dict(zip(pose, bones.keys(), strict=True)) if len(pose) == len(bones) else {}
    found = {name: bones.get(name) or bones.get(names.get(name, "")) for name in pose}
    for name, values in pose.items():
        for channel, value in zip(_CHANNELS, values, strict=True) if found[name] else ():
            setattr(found[name], channel, value)
    for name, path, value in json.loads(rig.pop(_OWN_SWITCHES, "[]")):
        with suppress(KeyError, ValueError):  # it has been removed
            if found.get(name):
                _set_switch(found[name], path, value)
    rig.update_tag()
    if frame != bpy.context.scene.frame_current_final:
        rig.update_tag(refresh={"TIME"})  # its animation has the last word


def _borrow_switch(rig: Object, bone: PoseBone, path: str, value: float) -> None:
    own = bone.path_resolve(path) if path.endswith(_ENABLED) else bone[path[2:-2]]
    if own != value:
        kept = json.loads(rig.get(_OWN_SWITCHES, "[]"))
        if not any((name, at) == (bone.name, path) for name, at, _ in kept):
            rig[_OWN_SWITCHES] = json.dumps([*kept, (bone.name, path, own)])
        _set_switch(bone, path, type(own)(value))


def _set_switch(bone: PoseBone, path: str, value: Any) -> None:
    """A constraint's, or a custom property such as `["IK_FK"]`."""
    if path.endswith(_ENABLED):
        bone.path_resolve(path.removesuffix(_ENABLED)).enabled = value
    elif path[2:-2] in bone:
        bone[path[2:-2]] = value
