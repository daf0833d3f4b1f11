"""Repairs to the markers and to the feet, over the clean-up range."""

from typing import Any

from bpy.types import Context, Object, PropertyGroup

from takewright.errors import TakewrightError
from takewright.worker.client import Steps

from ..scene import playhead, store
from .base import Job


class _Repair(Job):
    needs = "labels"
    kind, otherwise = "", ""

    def settings(self, take: PropertyGroup) -> dict[str, Any]:
        return {}

    def steps(self, context: Context, take: Object) -> Steps[None]:
        own, span = take.takewright, playhead.cleanup_span(context.scene, take)
        if own.only_picked and not own.marker:
            raise TakewrightError("pick a marker first, or turn off Only the Picked Marker")
        markers = [own.marker] if own.only_picked else None
        before = store.stored(take).stamps
        take = yield from self.edit(
            context, take, "edits.repair", kind=self.kind, span=span, markers=markers, **self.settings(own)
        )
        if store.stored(take).stamps == before:
            self.report({"INFO"}, self.otherwise)


class TAKEWRIGHT_OT_fill_gaps(_Repair):
    """Fill the gaps in the range, and solve those frames again. The raw points stay as they are"""

    bl_idname, bl_label = "takewright.fill_gaps", "Fill"
    kind, otherwise = "fill", "No gap here can be filled by this method. Skeleton fills any"

    def settings(self, take: PropertyGroup) -> dict[str, Any]:
        return {"method": take.fill_method}


class TAKEWRIGHT_OT_despike(_Repair):
    """Replace samples in the range that jump off their marker's path, and solve those frames again"""

    bl_idname, bl_label = "takewright.despike", "Despike"
    kind, otherwise = "despike", "No spikes were found"

    def settings(self, take: PropertyGroup) -> dict[str, Any]:
        return {"threshold": take.spike_size / 1000}


class TAKEWRIGHT_OT_smooth(_Repair):
    """Smooth the markers in the range with a Butterworth filter that has no lag, and solve those frames again"""

    bl_idname, bl_label = "takewright.smooth", "Smooth"
    kind, otherwise = "smooth", "There is nothing to smooth here"

    def settings(self, take: PropertyGroup) -> dict[str, Any]:
        return {"cutoff": take.cutoff}


class TAKEWRIGHT_OT_revert_repairs(_Repair):
    """Go back to the raw points in the range, without the filling, despiking and smoothing"""

    bl_idname, bl_label = "takewright.revert_repairs", "Back to Raw"
    kind, otherwise = "revert", "Nothing has been repaired"


class _FootEdit(Job):
    needs = "solve"
    wanted = True

    @staticmethod
    def sides(take: Object) -> list[str]:
        return ["Left", "Right"] if take.takewright.feet == "BOTH" else [take.takewright.feet]

    def edit_feet(self, context: Context, take: Object, job: str, **arguments: Any) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, job, actor=take.takewright.actor, span=span, **arguments)


class _ContactEdit(_FootEdit):
    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        return "" if store.current_settings(context).use_range else "Set a range under Clean Up first"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        parts = ["Heel", "Toe"] if take.takewright.sole_part == "BOTH" else [take.takewright.sole_part]
        points = [side + part for side in self.sides(take) for part in parts]
        return self.edit_feet(context, take, "edits.set_contact", points=points, planted=self.wanted)


class TAKEWRIGHT_OT_add_contact(_ContactEdit):
    """Say that the foot is planted all through the range"""

    bl_idname, bl_label = "takewright.add_contact", "Add Contact"


class TAKEWRIGHT_OT_remove_contact(_ContactEdit):
    """Say that the foot is not planted anywhere in the range"""

    bl_idname, bl_label = "takewright.remove_contact", "Remove"
    wanted = False


class _LockEdit(_FootEdit):
    def steps(self, context: Context, take: Object) -> Steps[None]:
        return self.edit_feet(context, take, "edits.lock_feet", sides=self.sides(take), locked=self.wanted)


class TAKEWRIGHT_OT_lock_feet(_LockEdit):
    """Hold planted feet still and keep them out of the floor. The lock stays through later solves"""

    bl_idname, bl_label = "takewright.lock_feet", "Lock Feet"


class TAKEWRIGHT_OT_unlock_feet(_LockEdit):
    """Let the feet follow the markers again"""

    bl_idname, bl_label = "takewright.unlock_feet", "Unlock"
    wanted = False


CLASSES = (
    TAKEWRIGHT_OT_fill_gaps,
    TAKEWRIGHT_OT_despike,
    TAKEWRIGHT_OT_smooth,
    TAKEWRIGHT_OT_revert_repairs,
    TAKEWRIGHT_OT_add_contact,
    TAKEWRIGHT_OT_remove_contact,
    TAKEWRIGHT_OT_lock_feet,
    TAKEWRIGHT_OT_unlock_feet,
)
