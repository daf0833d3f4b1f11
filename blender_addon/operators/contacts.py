"""Contacts, foot locks and pins, over the clean-up range."""

from bpy.types import Context, Object, PropertyGroup

from takewright.editing.solved import ALL_CONTACTS
from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ..scene import playhead, store, targets
from ..scene.rigs import characters
from .landing import EditOperator


class _FootEdit(EditOperator):
    needs = "solve"


def _get_sides(settings: PropertyGroup) -> list[str]:
    return ["Left", "Right"] if settings.feet == "BOTH" else [settings.feet]


class _RangeEdit(_FootEdit):
    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        return "" if store.current_settings(context).use_range else "Set a range under Clean Up first"


class _ContactEdit(_RangeEdit):
    is_planted = True

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings = take.takewright
        parts = ["Heel", "Toe"] if settings.sole_part == "BOTH" else [settings.sole_part]
        sides = ["", *_get_sides(settings)]  # the seat, the back and the head have none
        points = [side + part for side in sides for part in parts if side + part in ALL_CONTACTS]
        span = playhead.cleanup_span(context.scene, take)
        contact = request(remote.locks.set_contact, settings.actor, points, self.is_planted, span)
        yield from self.edit(context, take, contact)


class TAKEWRIGHT_OT_add_contact(_ContactEdit):
    """Say that this part of the body rests on something all through the range"""

    bl_idname = "takewright.add_contact"
    bl_label = "Add Contact"


class TAKEWRIGHT_OT_remove_contact(_ContactEdit):
    """Say that this part of the body rests on nothing anywhere in the range"""

    bl_idname = "takewright.remove_contact"
    bl_label = "Remove"
    is_planted = False


class TAKEWRIGHT_OT_lock_feet(_FootEdit):
    """Hold planted feet and keep them out of the floor: gently on the whole take, exactly in a range. The lock stays"""

    bl_idname = "takewright.lock_feet"
    bl_label = "Lock Feet"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings = take.takewright
        span = playhead.cleanup_span(context.scene, take)
        is_exact = span != store.session_of(take).span
        lock = request(remote.locks.lock_feet, settings.actor, _get_sides(settings), span, is_exact)
        yield from self.edit(context, take, lock)


class TAKEWRIGHT_OT_unlock_feet(_FootEdit):
    """Let the feet follow the markers again"""

    bl_idname = "takewright.unlock_feet"
    bl_label = "Unlock"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings = take.takewright
        span = playhead.cleanup_span(context.scene, take)
        unlock = request(remote.locks.unlock_feet, settings.actor, _get_sides(settings), span)
        yield from self.edit(context, take, unlock)


class TAKEWRIGHT_OT_pin_limb(_RangeEdit):
    """Hold the character's wrist or ankle still through the range, where it is at the range's start"""

    bl_idname = "takewright.pin_limb"
    bl_label = "Pin"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if not characters.rig_of(context.scene, targets.get_chosen_actor(take)):
            raise TakewrightError("pins hold a character's limbs: choose a rig for the actor first")
        settings = take.takewright
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, request(remote.locks.pin_limb, settings.actor, settings.limb, True, span))


class TAKEWRIGHT_OT_unpin_limb(_FootEdit):
    """Let the character's limb go again, in the range or else in the whole take"""

    bl_idname = "takewright.unpin_limb"
    bl_label = "Unpin"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings = take.takewright
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, request(remote.locks.pin_limb, settings.actor, settings.limb, False, span))
