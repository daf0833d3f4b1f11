"""Finds an action's curves. Blender 4.4 put them in slots, and this is the only module that knows."""

import bpy
from bpy.types import ID, Action, FCurve

_SLOTTED = bpy.app.version >= (4, 4)


def new_action(name: str) -> Action:
    action = bpy.data.actions.new(name)
    if _SLOTTED:
        action.layers.new("Layer").strips.new(type="KEYFRAME").channelbags.new(action.slots.new("OBJECT", name))
    return action


def new_curve(action: Action, path: str, index: int, group: str) -> FCurve:
    channels = action.layers[0].strips[0].channelbags[0] if _SLOTTED else action
    curve = channels.fcurves.new(path, index=index)
    curve.group = channels.groups.get(group) or channels.groups.new(group)
    return curve


def assign(owner: ID, action: Action) -> None:
    animation = owner.animation_data_create()
    if animation.action not in (None, action):
        animation.action.use_fake_user = True  # or saving would drop the animation that is being replaced
    animation.action = action
    if _SLOTTED:
        animation.action_slot = action.slots[0]


def action_of(owner: ID) -> Action | None:
    return owner.animation_data and owner.animation_data.action


def all_curves(action: Action) -> list[FCurve]:
    return _curves(action, None)


def curves_played_by(player: bpy.types.AnimData | bpy.types.NlaStrip | None) -> list[FCurve]:
    if not (player and player.action) or (_SLOTTED and not player.action_slot):
        return []
    return _curves(player.action, player.action_slot_handle if _SLOTTED else None)


def _curves(action: Action, slot_handle: int | None) -> list[FCurve]:
    if not _SLOTTED:
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags if slot_handle in (None, bag.slot_handle) for curve in bag.fcurves]
