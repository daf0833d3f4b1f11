# mypy: disable-error-code="valid-type"
"""Cutting frames off a take's ends, and bringing them back."""

from bpy.props import EnumProperty
from bpy.types import Context, Object

from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ...scene import playhead, store
from ..landing import EditOperator

_CUTS = [
    ("OUTSIDE", "Outside the Range", "Keep the frames of the clean-up range"),
    ("BEFORE", "Before the Playhead", "Start the take at the playhead"),
    ("AFTER", "After the Playhead", "End the take at the playhead"),
]


class TAKEWRIGHT_OT_trim(EditOperator):
    """Leave frames at the take's ends out of its keys, its problems and its exports. Its points stay whole"""

    bl_idname = "takewright.trim"
    bl_label = "Trim"
    needs = "solve"
    cut: EnumProperty(name="Cut", description="The frames that go", items=_CUTS, options={"SKIP_SAVE"})

    def steps(self, context: Context, take: Object) -> Steps[None]:
        clock = playhead.Clock.of(context.scene, take)
        if self.cut == "OUTSIDE":
            kept = clock.span(take.takewright.range_start, take.takewright.range_end)
        else:
            sample = playhead.current_sample(context.scene, take)
            kept = slice(sample, clock.count) if self.cut == "BEFORE" else slice(0, sample + 1)
        yield from self.edit(context, take, request(remote.solve_edits.trim, kept))


class TAKEWRIGHT_OT_untrim(EditOperator):
    """Bring back the frames that were trimmed off, and solve the take again. Your edits are kept"""

    bl_idname = "takewright.untrim"
    bl_label = "Undo Trim"
    needs = "solve"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        return "" if store.current_settings(context).session().trim else "The take is not trimmed"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, request(remote.solve_edits.untrim))
