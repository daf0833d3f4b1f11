# mypy: disable-error-code="valid-type"
"""Correcting the labels of the picked points."""

import numpy as np
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, Object, Scene

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.labels import Assign, Swap, Unpin

from ...scene import playhead, store
from ...scene.picks import picked_column
from ..landing import EditJob

_label_items: list[tuple[str, str, str]] = []  # Blender needs the strings of a changing enum kept alive


class _LabelEdit(EditJob):
    needs = "labels"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        settings = store.current_settings(context)
        return "" if settings.marker or settings.point >= 0 else "Click a point in the viewport first"

    def relabel(self, context: Context, take: Object, name: str | None) -> Steps[None]:
        sample = playhead.current_sample(context.scene, take)
        column = picked_column(take.takewright, store.session_of(take), sample)
        if column < 0:
            raise TakewrightError("the picked marker is not seen at this frame")
        span = _scope(context.scene, take)
        take = yield from self.edit(context, take, Assign(sample, column, name, span))
        settings = take.takewright
        settings.marker, settings.point = name or "", -1 if name else column


def _scope(scene: Scene, take: Object) -> slice | None:
    """None stands for the tracklet, which the worker finds."""
    if take.takewright.scope == "PROBLEM":
        if take.takewright.problem_stop == 0:
            raise TakewrightError("go to a problem first, or choose other frames under Apply To")
        return slice(take.takewright.problem_start, take.takewright.problem_stop)
    if take.takewright.scope == "ONWARD":
        return slice(playhead.current_sample(scene, take), store.session_of(take).span.stop)
    return playhead.cleanup_span(scene, take) if take.takewright.scope == "RANGE" else None


def _labels(self: object, context: Context) -> list[tuple[str, str, str]]:
    """Those that no point has at the playhead come first."""
    take = context and store.current_take(context)
    session = store.readable_session(take)
    if session and session.labels:
        sample = playhead.Clock.of(context.scene, take).sample(context.scene.frame_current_final)
        free = session.take.columns[np.clip(sample, 0, session.span.stop - 1)] < 0
        names = session.take.names
        _label_items[:] = [
            (names[i], names[i] + "  (missing)" * bool(free[i]), "") for i in np.argsort(~free, kind="stable")
        ]
    return _label_items


class TAKEWRIGHT_OT_assign_label(_LabelEdit):
    """Give the picked point a label, and solve those frames again"""

    bl_idname, bl_label = "takewright.assign_label", "Assign"
    bl_property = "choice"
    label: StringProperty(name="Label", description="The marker that the point is", options={"SKIP_SAVE"})
    choice: EnumProperty(name="Label", description="The label chosen from the list", items=_labels, options={"HIDDEN"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.label:
            return super().invoke(context, event)
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def execute(self, context: Context) -> set[str]:
        if not self.label and self.properties.is_property_set("choice"):
            self.label, self.interactive = self.choice, True
        return super().execute(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        return self.relabel(context, take, self.label)


class TAKEWRIGHT_OT_mark_ghost(_LabelEdit):
    """Say that the picked point is no marker, and solve those frames again"""

    bl_idname, bl_label = "takewright.mark_ghost", "Ghost"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        return self.relabel(context, take, None)


class TAKEWRIGHT_OT_swap_labels(_LabelEdit):
    """Exchange the labels of the two picked markers, and solve those frames again"""

    bl_idname, bl_label = "takewright.swap_labels", "Swap"

    @classmethod
    def obstacle(cls, context: Context) -> str:
        if reason := super().obstacle(context):
            return reason
        settings = store.current_settings(context)
        return "" if settings.marker and settings.other else "Click one marker and Shift-click another first"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings, scene = take.takewright, context.scene
        span = _scope(scene, take)
        sample = span.start if span else playhead.current_sample(scene, take)
        yield from self.edit(context, take, Swap(sample, settings.marker, settings.other, span))


class TAKEWRIGHT_OT_clear_pins(EditJob):
    """Let Label & Solve decide again about the labels and ghosts that you gave in the range"""

    bl_idname, bl_label = "takewright.clear_pins", "Clear Pins"
    needs = "labels"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, Unpin(playhead.cleanup_span(context.scene, take)))


CLASSES = (
    TAKEWRIGHT_OT_assign_label,
    TAKEWRIGHT_OT_mark_ghost,
    TAKEWRIGHT_OT_swap_labels,
    TAKEWRIGHT_OT_clear_pins,
)
