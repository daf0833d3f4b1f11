# mypy: disable-error-code="valid-type"
"""Repairs to the markers over the clean-up range, and showing one before it is applied."""

from typing import ClassVar

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object, Scene

from takewright.errors import TakewrightError
from takewright.worker import remote
from takewright.worker.client import Steps
from takewright.worker.remote import Edit, request

from ...scene import picks, playhead, problem_list, store
from ...scene.picks import Preview
from ..base import WORKER, WorkerOperator, redraw
from ..landing import EditOperator

_WATCH = 0.25  # seconds between looks at whether a preview is out of date


def _request_repair(kind: str, scene: Scene, take: Object) -> Edit:
    """The repair of this kind, with the take's present settings."""
    settings = take.takewright
    if kind == "FIX":
        problem = problem_list.get_current(settings)
        if problem is None or problem.fix in ("", "LOCK", "CONFIRM", "TRIM"):
            raise TakewrightError("go to a problem whose fix moves markers")
        return request(remote.fixes.apply_fix, problem)
    span = playhead.cleanup_span(scene, take)
    markers = picks.picked(settings) if settings.only_picked else None
    if markers == []:
        raise TakewrightError("pick a marker first, or turn off Only the Picked Markers")
    if kind == "FILL":
        longest = settings.longest_gap or None
        donors = settings.donors.keys() or None
        return request(remote.repairs.fill, span, markers, settings.fill_method, longest, donors=donors)
    if kind == "DESPIKE":
        return request(remote.repairs.despike, span, markers, settings.spike_size / 1000)
    if kind == "SMOOTH":
        return request(remote.repairs.smooth, span, markers, settings.cutoff)
    return request(remote.repairs.revert, span, markers)


class _Repair(EditOperator):
    needs = "labels"
    kind = ""
    otherwise = ""  # what is said if nothing changed

    def steps(self, context: Context, take: Object) -> Steps[None]:
        before = store.stored(take).stamps
        take = yield from self.edit_markers(context, take, _request_repair(self.kind, context.scene, take))
        if Preview.kind == self.kind:
            Preview.clear()
        if self.otherwise and store.stored(take).stamps == before:
            self.report({"INFO"}, self.otherwise)


class TAKEWRIGHT_OT_fill_gaps(_Repair):
    """Fill the gaps in the range, and solve those frames again. The raw points stay as they are"""

    bl_idname = "takewright.fill_gaps"
    bl_label = "Fill"
    kind = "FILL"


class TAKEWRIGHT_OT_despike(_Repair):
    """Replace samples in the range that jump off their marker's path, and solve those frames again"""

    bl_idname = "takewright.despike"
    bl_label = "Despike"
    kind = "DESPIKE"
    otherwise = "No spikes were found"


class TAKEWRIGHT_OT_smooth(_Repair):
    """Smooth the markers in the range with a filter that has no lag, and solve those frames again"""

    bl_idname = "takewright.smooth"
    bl_label = "Smooth"
    kind = "SMOOTH"
    otherwise = "There is nothing to smooth here"


class TAKEWRIGHT_OT_revert_repairs(_Repair):
    """Go back to the raw points in the range, without the filling, despiking and smoothing"""

    bl_idname = "takewright.revert_repairs"
    bl_label = "Back to Raw"
    kind = "REVERT"
    otherwise = "Nothing has been repaired"


class TAKEWRIGHT_OT_auto_clean(EditOperator):
    """Do what is safe on the whole take: despike, fill, smooth and lock the feet. Mend wrong labels first"""

    bl_idname = "takewright.auto_clean"
    bl_label = "Auto Clean"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        take = yield from self.edit(context, take, request(remote.fixes.auto_clean))
        self.tell_verdict(context, take)


class TAKEWRIGHT_OT_preview_repair(WorkerOperator):
    """Show the result in red, in the viewport and on the curves, as the settings change. Nothing is applied"""

    bl_idname = "takewright.preview_repair"
    bl_label = "Preview"
    bl_options: ClassVar[set[str]] = set()
    needs = "labels"
    kind: EnumProperty(
        name="Repair", items=[(one, one.title(), "") for one in ("FILL", "DESPIKE", "SMOOTH", "FIX", "NONE")]
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not bpy.app.timers.is_registered(_watch):
            bpy.app.timers.register(_watch, first_interval=_WATCH)
        return super().invoke(context, event)

    def steps(self, context: Context, take: Object) -> Steps[None]:
        session = store.session_of(take)
        if self.kind != Preview.kind:
            Preview.clear("" if self.kind == "NONE" else self.kind)
        repair = _request_previewed(context.scene, take)
        if repair is None:
            return
        try:
            reply = yield from WORKER.call(request(remote.repairs.preview, repair), store.stored(take))
        except BaseException:  # after a refusal or Esc, it must not start again by itself
            Preview.clear()
            raise
        Preview.made_for = (session, repair)
        Preview.proposal = reply.answer
        Preview.summary = reply.answer.summary


def _request_previewed(scene: Scene, take: Object) -> Edit | None:
    """None if nothing is being previewed, or if the settings do not allow it. The preview then says why."""
    try:
        return _request_repair(Preview.kind, scene, take) if Preview.kind else None
    except TakewrightError as reason:
        Preview.clear(Preview.kind)
        Preview.summary = str(reason)
        return None


def _watch() -> float | None:
    """A timer, which makes the preview again when the take or the settings have changed."""
    context = bpy.context
    with context.temp_override(window=context.window_manager.windows[0]):
        if Preview.kind and not TAKEWRIGHT_OT_preview_repair.find_obstacle(context):
            take = store.current_settings(context).id_data
            shown = Preview.made_for
            repair = _request_previewed(context.scene, take)
            if repair and shown != (store.session_of(take), repair):
                bpy.ops.takewright.preview_repair("INVOKE_DEFAULT", kind=Preview.kind)
            elif shown and not repair:
                redraw(context)
    return _WATCH if Preview.kind else None
