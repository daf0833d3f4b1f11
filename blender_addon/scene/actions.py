"""Finds an action's curves. Blender 4.4 put them in slots, and this is the only module that knows."""

import bpy
from bpy.types import ID, Action, FCurve, NlaStrip

_SLOTTED = bpy.app.version >= (4, 4)


def new_action(name: str) -> Action:
    action = bpy.data.actions.new(name)
    if _SLOTTED:
        strip = action.layers.new("Layer").strips.new(type="KEYFRAME")
        strip.channelbags.new(action.slots.new("OBJECT", name))
    return action


def new_curve(action: Action, path: str, index: int, group: str) -> FCurve:
    channels = action.layers[0].strips[0].channelbags[0] if _SLOTTED else action
    curve = channels.fcurves.new(path, index=index)
    curve.group = channels.groups.get(group) or channels.groups.new(group)
    return curve


def assign(player: ID | NlaStrip, action: Action) -> None:
    animation = player if isinstance(player, NlaStrip) else player.animation_data_create()
    animation.action = action
    if _SLOTTED and action.slots and not animation.action_slot:
        animation.action_slot = action.slots[0]


def action_of(owner: ID) -> Action | None:
    return owner.animation_data and owner.animation_data.action


def all_curves(action: Action) -> list[FCurve]:
    return _curves(action, None)


def curves_by_channel(action: Action) -> dict[tuple[str, int], FCurve]:
    return {(curve.data_path, curve.array_index): curve for curve in all_curves(action)}


def curves_played_by(player: bpy.types.AnimData | NlaStrip | None) -> list[FCurve]:
    if not (player and player.action) or (_SLOTTED and not player.action_slot):
        return []
    return _curves(player.action, player.action_slot_handle if _SLOTTED else None)


def _curves(action: Action, slot_handle: int | None) -> list[FCurve]:
    if not _SLOTTED:
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags if slot_handle in (None, bag.slot_handle) for curve in bag.fcurves]
