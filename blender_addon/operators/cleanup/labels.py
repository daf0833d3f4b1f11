# mypy: disable-error-code="valid-type"
"""Correcting the labels of the picked points."""

import numpy as np
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, Object, Scene

from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import request

from ...scene import playhead, store
from ...scene.picks import picked_column
from ..landing import EditOperator

_label_items: list[tuple[str, str, str]] = []  # Blender needs the strings of a changing enum kept alive


class _LabelEdit(EditOperator):
    needs = "labels"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        settings = store.current_settings(context)
        return "" if settings.marker or settings.point >= 0 else "Click a point in the viewport first"

    def relabel(self, context: Context, take: Object, name: str | None) -> Steps[None]:
        sample = playhead.current_sample(context.scene, take)
        column = picked_column(take.takewright, store.session_of(take), sample)
        if column < 0:
            raise TakewrightError("the picked marker is not seen at this frame")
        assign = request(remote.label_edits.assign_point, sample, column, name, _get_scope(context.scene, take))
        take = yield from self.edit_markers(context, take, assign)
        take.takewright.marker = name or ""
        take.takewright.point = -1 if name else column


def _get_scope(scene: Scene, take: Object) -> slice | None:
    """The samples that Apply To stands for. None is the tracklet, which the worker finds."""
    settings = take.takewright
    if settings.scope == "PROBLEM":
        if settings.problem_stop == 0:
            raise TakewrightError("go to a problem first, or choose other frames under Apply To")
        return slice(settings.problem_start, settings.problem_stop)
    if settings.scope == "ONWARD":
        return slice(playhead.current_sample(scene, take), store.session_of(take).span.stop)
    return playhead.cleanup_span(scene, take) if settings.scope == "RANGE" else None


def _list_labels(self: object, context: Context) -> list[tuple[str, str, str]]:
    """Those that no point has at the playhead come first."""
    take = context and store.current_take(context)
    session = store.readable_session(take)
    if session and session.labels:
        sample = playhead.Clock.of(context.scene, take).sample(context.scene.frame_current_final)
        is_missing = session.take.columns[np.clip(sample, 0, session.span.stop - 1)] < 0
        _label_items.clear()
        for marker in np.argsort(~is_missing, kind="stable"):
            name = session.take.names[marker]
            _label_items.append((name, f"{name}  (missing)" if is_missing[marker] else name, ""))
    return _label_items


class TAKEWRIGHT_OT_assign_label(_LabelEdit):
    """Give the picked point a label, and solve those frames again"""

    bl_idname = "takewright.assign_label"
    bl_label = "Assign"
    bl_property = "choice"
    label: StringProperty(name="Label", description="The marker that the point is", options={"SKIP_SAVE"})
    choice: EnumProperty(
        name="Label", description="The label chosen from the list", items=_list_labels, options={"HIDDEN"}
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.label:
            return super().invoke(context, event)
        context.window_manager.invoke_search_popup(self)
        return {"INTERFACE"}

    def execute(self, context: Context) -> set[str]:
        if not self.label and self.properties.is_property_set("choice"):
            self.label = self.choice
            self.interactive = True
        return super().execute(context)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        return self.relabel(context, take, self.label)


class TAKEWRIGHT_OT_mark_ghost(_LabelEdit):
    """Say that the picked point is no marker, and solve those frames again"""

    bl_idname = "takewright.mark_ghost"
    bl_label = "Ghost"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        return self.relabel(context, take, None)


class TAKEWRIGHT_OT_swap_labels(_LabelEdit):
    """Exchange the labels of the two picked markers, and solve those frames again"""

    bl_idname = "takewright.swap_labels"
    bl_label = "Swap"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        if reason := super().find_obstacle(context):
            return reason
        settings = store.current_settings(context)
        return "" if settings.marker and settings.other else "Click one marker and Shift-click another first"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        settings = take.takewright
        span = _get_scope(context.scene, take)
        if span is None:
            sample = playhead.current_sample(context.scene, take)
            swap = request(remote.label_edits.swap_tracklet, settings.marker, settings.other, sample)
        else:
            swap = request(remote.label_edits.swap, settings.marker, settings.other, span)
        yield from self.edit_markers(context, take, swap)


class TAKEWRIGHT_OT_clear_pins(EditOperator):
    """Let Label & Solve decide again about the labels and ghosts that you gave in the range"""

    bl_idname = "takewright.clear_pins"
    bl_label = "Release Labels"
    needs = "labels"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        span = playhead.cleanup_span(context.scene, take)
        yield from self.edit(context, take, request(remote.label_edits.unpin, span))
