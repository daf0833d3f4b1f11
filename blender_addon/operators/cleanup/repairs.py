# mypy: disable-error-code="valid-type"
"""Repairs to the markers over the clean-up range, and showing one before it is applied."""

from typing import ClassVar

import bpy
from bpy.props import EnumProperty
from bpy.types import Context, Event, Object, Scene

from takewright.errors import TakewrightError
from takewright.worker.client import Steps
from takewright.worker.requests.base import MarkerEdit
from takewright.worker.requests.repairs import AutoClean, Despike, Fill, FixProblem, Propose, Revert, Smooth

from ...scene import picks, playhead, problem_list, store
from ...scene.preview import Preview
from ..base import WORKER, Job, Status, redraw
from ..landing import EditJob

_WATCH = 0.25  # seconds between looks at whether a preview is out of date


def _request(kind: str, scene: Scene, take: Object) -> MarkerEdit:
    settings = take.takewright
    if kind == "FIX":
        if (problem := problem_list.current(settings)) is None or problem.fix in ("", "LOCK", "CONFIRM"):
            raise TakewrightError("go to a problem whose fix moves markers")
        return FixProblem(problem)
    span, markers = playhead.cleanup_span(scene, take), picks.picked(settings) if settings.only_picked else None
    if markers == []:
        raise TakewrightError("pick a marker first, or turn off Only the Picked Markers")
    return {
        "FILL": Fill(span, markers, settings.fill_method, settings.longest_gap or None, settings.donors.keys() or None),
        "DESPIKE": Despike(span, markers, settings.spike_size / 1000),
        "SMOOTH": Smooth(span, markers, settings.cutoff),
        "REVERT": Revert(span, markers),
    }[kind]


class _Repair(EditJob):
    needs = "labels"
    kind, otherwise = "", ""  # and what is said if nothing changed

    def steps(self, context: Context, take: Object) -> Steps[None]:
        before = store.stored(take).stamps
        take = yield from self.edit(context, take, _request(self.kind, context.scene, take))
        if Preview.kind == self.kind:
            Preview.clear()
        if self.otherwise and store.stored(take).stamps == before:
            self.report({"INFO"}, self.otherwise)


class TAKEWRIGHT_OT_fill_gaps(_Repair):
    """Fill the gaps in the range, and solve those frames again. The raw points stay as they are"""

    bl_idname, bl_label = "takewright.fill_gaps", "Fill"
    kind = "FILL"


class TAKEWRIGHT_OT_despike(_Repair):
    """Replace samples in the range that jump off their marker's path, and solve those frames again"""

    bl_idname, bl_label = "takewright.despike", "Despike"
    kind, otherwise = "DESPIKE", "No spikes were found"


class TAKEWRIGHT_OT_smooth(_Repair):
    """Smooth the markers in the range with a Butterworth filter that has no lag, and solve those frames again"""

    bl_idname, bl_label = "takewright.smooth", "Smooth"
    kind, otherwise = "SMOOTH", "There is nothing to smooth here"


class TAKEWRIGHT_OT_revert_repairs(_Repair):
    """Go back to the raw points in the range, without the filling, despiking and smoothing"""

    bl_idname, bl_label = "takewright.revert_repairs", "Back to Raw"
    kind, otherwise = "REVERT", "Nothing has been repaired"


class TAKEWRIGHT_OT_auto_clean(EditJob):
    """Do what is safe on the whole take: despike, fill, smooth and lock the feet. Mend wrong labels first"""

    bl_idname, bl_label = "takewright.auto_clean", "Auto Clean"
    needs = "solve"

    def steps(self, context: Context, take: Object) -> Steps[None]:
        yield from self.edit(context, take, AutoClean())


class TAKEWRIGHT_OT_preview_repair(Job):
    """Show the result in red, in the viewport and on the curves, as the settings change. Nothing is applied"""

    bl_idname, bl_label = "takewright.preview_repair", "Preview"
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
        kind, session = self.kind, store.session_of(take)
        if kind != Preview.kind:
            Preview.clear("" if kind == "NONE" else kind)
        if not (request := _wanted(context.scene, take)):
            return
        try:
            reply = yield from WORKER.call(Propose(request), store.stored(take))
        except BaseException:  # after a refusal or Esc, it must not start again by itself
            Preview.clear()
            raise
        Preview.made_for, Preview.proposal, Preview.summary = (session, request), reply.answer, reply.summary


def _wanted(scene: Scene, take: Object) -> MarkerEdit | None:
    try:
        return _request(Preview.kind, scene, take) if Preview.kind else None
    except TakewrightError as reason:
        Preview.clear(Preview.kind)
        Preview.summary = str(reason)
        return None


def _watch() -> float | None:
    context = bpy.context
    with context.temp_override(window=context.window_manager.windows[0]):
        take, had = store.current_take(context), Preview.made_for
        if Preview.kind and take and not Status.job and TAKEWRIGHT_OT_preview_repair.obstacle(context) == "":
            if (request := _wanted(context.scene, take)) and had != (store.session_of(take), request):
                bpy.ops.takewright.preview_repair("INVOKE_DEFAULT", kind=Preview.kind)
            elif had and not request:
                redraw(context)
    return _WATCH if Preview.kind else None


CLASSES = (
    TAKEWRIGHT_OT_fill_gaps,
    TAKEWRIGHT_OT_despike,
    TAKEWRIGHT_OT_smooth,
    TAKEWRIGHT_OT_revert_repairs,
    TAKEWRIGHT_OT_auto_clean,
    TAKEWRIGHT_OT_preview_repair,
)
