# mypy: disable-error-code="valid-type"
"""Moving through the samples, setting the range, and the views in the Timeline."""

from typing import ClassVar

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, Event, Object

from takewright.errors import TakewrightError

from ...overlays import health, timeline
from ...overlays.band import NAMES, Band
from ...scene import editors, picks, playhead, store
from ..base import TakeOperator, redraw
from .picking import leave_problem

_WHEEL_ROWS = 3


class TAKEWRIGHT_OT_step_samples(TakeOperator):
    """Move the playhead by one captured sample, which may be a fraction of a frame"""

    bl_idname = "takewright.step_samples"
    bl_label = "Step by Samples"
    bl_options: ClassVar[set[str]] = set()
    count: IntProperty(name="Samples", description="How many to move by; below 0 moves back", default=1)

    def run(self, context: Context, take: Object) -> None:
        clock = playhead.Clock.of(context.scene, take)
        sample = clock.sample(context.scene.frame_current_final) + self.count
        playhead.go_to(context.scene, clock.frame(clock.clamp(sample)))


class TAKEWRIGHT_OT_set_range(TakeOperator):
    """Put this end of the range at the playhead"""

    bl_idname = "takewright.set_range"
    bl_label = "Set Range"
    end: BoolProperty(name="End", description="Set the range's last frame, not its first", options={"SKIP_SAVE"})

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        frame = context.scene.frame_current_final
        if self.end:
            playhead.set_range(settings, min(settings.range_start, frame), frame)
        else:
            playhead.set_range(settings, frame, max(settings.range_end, frame))


class TAKEWRIGHT_OT_show_view(TakeOperator):
    """Show or hide this view in the Timeline, which is made taller if need be. With Shift, keep the other one too"""

    bl_idname = "takewright.show_view"
    bl_label = "Show View"
    bl_options: ClassVar[set[str]] = set()
    needs = "labels"
    view: EnumProperty(name="View", items=[("HEALTH", "Health", ""), ("CURVES", "Curves", "")])
    extend: BoolProperty(name="Extend", description="Keep the other view", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.extend = event.shift
        return self.execute(context)

    def run(self, context: Context, take: Object) -> None:
        shown = context.scene.takewright.overlays
        window = None if bpy.app.background else context.window
        if self.view in shown.views and (window is None or editors.find_tall_timelines(window)):
            shown.views -= {self.view}
            return
        shown.views = {self.view} | (shown.views if self.extend else set())
        if window:
            context.window_manager.takewright.takes = False  # the sidebar is about to lose a third of its height
            clock = playhead.Clock.of(context.scene, take)
            editors.make_room(context, clock.start, clock.frame(clock.count))


class _InView(TakeOperator):
    """Outside our views, the event goes on to Blender."""

    needs = "labels"

    @classmethod
    def find_obstacle(cls, context: Context) -> str:
        in_timeline = context.area and context.area.ui_type == "TIMELINE" and context.region.type == "WINDOW"
        return super().find_obstacle(context) if in_timeline else "This is done with the mouse, in the Timeline"

    @staticmethod
    def view_at(context: Context, event: Event) -> tuple[str, Band] | None:
        session = store.current_settings(context).session()
        for view, band in timeline.find_views(context, session).items():
            if band.bottom <= event.mouse_region_y < band.top:
                return view, band
        return None

    def run(self, context: Context, take: Object) -> None:
        raise TakewrightError("this is done with the mouse, in the Timeline")


class TAKEWRIGHT_OT_click_view(_InView):
    """Click to go to that frame and pick that row's marker, with Shift to add it. Drag to set the range"""

    bl_idname = "takewright.click_view"
    bl_label = "Go To or Set Range"

    def invoke(self, context: Context, event: Event) -> set[str]:
        found = self.view_at(context, event)
        if found is None:
            return {"PASS_THROUGH"}
        view, band = found
        settings = store.current_settings(context)
        order = context.scene.takewright.overlays.health_order
        self._name = health.name_at(settings.session(), order, band, event.mouse_region_y) if view == "HEALTH" else ""
        self._x = event.mouse_region_x
        self._is_drag = False
        self._on_name = self._x < NAMES * band.scale
        self._range = settings.use_range, settings.range_start, settings.range_end
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        settings = store.current_settings(context)
        clock = playhead.Clock.of(context.scene, settings.id_data)
        frames = (context.region.view2d.region_to_view(x, 0)[0] for x in (self._x, event.mouse_region_x))
        samples = [clock.clamp(clock.sample(frame)) for frame in frames]
        threshold = context.preferences.inputs.drag_threshold_mouse * context.preferences.system.ui_scale
        self._is_drag |= abs(event.mouse_region_x - self._x) > threshold
        redraw(context)
        if event.type in ("ESC", "RIGHTMOUSE"):
            settings.use_range, settings.range_start, settings.range_end = self._range
            return {"CANCELLED"}
        if self._is_drag:
            playhead.set_range(settings, clock.frame(min(samples)), clock.frame(max(samples)))
        if event.type != "LEFTMOUSE":
            return {"RUNNING_MODAL"}
        if self._name and event.shift:
            picks.toggle(settings, self._name)
        elif self._name and not (self._is_drag and self._name in picks.picked(settings)):
            picks.pick(settings, [self._name])
        if self._is_drag:
            settings.scope = "RANGE"
        elif not self._on_name:
            playhead.go_to(context.scene, clock.frame(samples[0]))
            leave_problem(settings.id_data, samples[0])
        return {"FINISHED"}


class TAKEWRIGHT_OT_scroll_health(_InView):
    """Scroll the rows of the health view, with the wheel over their names"""

    bl_idname = "takewright.scroll_health"
    bl_label = "Scroll Rows"
    bl_options: ClassVar[set[str]] = set()

    def invoke(self, context: Context, event: Event) -> set[str]:
        view, band = self.view_at(context, event) or ("", None)
        if band is None or view != "HEALTH" or event.mouse_region_x > NAMES * band.scale:
            return {"PASS_THROUGH"}
        if event.type == "TRACKPADPAN":
            health.Scroll.first += 1 if event.mouse_y > event.mouse_prev_y else -1
        else:
            health.Scroll.first += _WHEEL_ROWS if event.type == "WHEELDOWNMOUSE" else -_WHEEL_ROWS
        redraw(context)
        return {"FINISHED"}
