"""Contacts, foot locks and pins, over the clean-up range."""

from bpy.types import Context, Object

from takewright.editing.solved import ALL_CONTACTS
from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.contacts import LockFeet, PinLimb, SetContact

from ..scene import playhead, store, targets
from ..scene.rigs import characters
from .landing import EditJob


class _FootEdit(EditJob):
    needs = "solve"
    wanted = True

    @staticmethod
    def sides(take: Object) -> list[str]:
        return ["Left", "Right"] if take.takewright.feet == "BOTH" else [take.takewright.feet]


class _ContactEdit(_FootEdit):
    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).use_range else "Set a range under Clean Up first"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        parts = ["Heel", "Toe"] if take.takewright.sole_part == "BOTH" else [take.takewright.sole_part]
        points = [name for side in ("", *self.sides(take)) for part in parts if (name := side + part) in ALL_CONTACTS]
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, SetContact(take.takewright.actor, span, points, self.wanted))


class TAKEWRIGHT_OT_add_contact(_ContactEdit):
    """Say that this part of the body rests on something all through the range"""

    bl_idname, bl_label = "takewright.add_contact", "Add Contact"


class TAKEWRIGHT_OT_remove_contact(_ContactEdit):
    """Say that this part of the body rests on nothing anywhere in the range"""

    bl_idname, bl_label = "takewright.remove_contact", "Remove"
    wanted = False


class _LockEdit(_FootEdit):
    def steps(self, context: Context, take: Object) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, LockFeet(take.takewright.actor, span, self.sides(take), self.wanted))


class TAKEWRIGHT_OT_lock_feet(_LockEdit):
    """Hold planted feet still and keep them out of the floor. The lock stays through later solves"""

    bl_idname, bl_label = "takewright.lock_feet", "Lock Feet"


class TAKEWRIGHT_OT_unlock_feet(_LockEdit):
    """Let the feet follow the markers again"""

    bl_idname, bl_label = "takewright.unlock_feet", "Unlock"
    wanted = False


class TAKEWRIGHT_OT_pin_limb(_ContactEdit):
    """Hold the character's wrist or ankle still through the range, where it is at the range's start"""

    bl_idname, bl_label = "takewright.pin_limb", "Pin"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        if not characters.rig_of(context.scene, targets.chosen_actor(take)):
            raise TakewrightError("pins hold a character's limbs: choose a rig for the actor first")
        settings, span = take.takewright, playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, PinLimb(settings.actor, span, settings.limb, True))


class TAKEWRIGHT_OT_unpin_limb(_FootEdit):
    """Let the character's limb go again, in the range or else in the whole take"""

    bl_idname, bl_label = "takewright.unpin_limb", "Unpin"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings, span = take.takewright, playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, PinLimb(settings.actor, span, settings.limb, False))


CLASSES = (
    TAKEWRIGHT_OT_add_contact,
    TAKEWRIGHT_OT_remove_contact,
    TAKEWRIGHT_OT_lock_feet,
    TAKEWRIGHT_OT_unlock_feet,
    TAKEWRIGHT_OT_pin_limb,
    TAKEWRIGHT_OT_unpin_limb,
)
