"""Contacts and foot locks, over the clean-up range."""

from bpy.types import Context, Object

from takewright.worker.client import Steps
from takewright.worker.requests.contacts import LockFeet, SetContact

from ..scene import playhead, store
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
        points = [side + part for side in self.sides(take) for part in parts]
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, SetContact(take.takewright.actor, span, points, self.wanted))


class TAKEWRIGHT_OT_add_contact(_ContactEdit):
    """Say that the foot is planted all through the range"""

    bl_idname, bl_label = "takewright.add_contact", "Add Contact"


class TAKEWRIGHT_OT_remove_contact(_ContactEdit):
    """Say that the foot is not planted anywhere in the range"""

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


CLASSES = (TAKEWRIGHT_OT_add_contact, TAKEWRIGHT_OT_remove_contact, TAKEWRIGHT_OT_lock_feet, TAKEWRIGHT_OT_unlock_feet)
