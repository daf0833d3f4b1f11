# mypy: disable-error-code="valid-type"
"""Picking points: by a click, by a box or by body part."""

import numpy as np
from bpy.props import BoolProperty, EnumProperty, FloatVectorProperty
from bpy.types import Context, Event, Object

from takewright.arrays import length
from takewright.errors import TakewrightError
from takewright.review.body_parts import PARTS, parts_of

from ...overlays.canvas import Canvas
from ...overlays.drawing import Box
from ...scene import picks, playhead, store
from ...scene.timelines import main_region
from ...scene.viewports import take_matrix
from ..base import TakeOperator, redraw

_REACH = 12  # pixels


def leave_problem(take: Object, sample: int) -> None:
    """A point that is picked outside a problem's frames is not about that problem."""
    settings = take.takewright
    if settings.scope == "PROBLEM" and not settings.problem_start <= sample < settings.problem_stop:
        settings.scope = "TRACKLET"


class TAKEWRIGHT_OT_pick_point(TakeOperator):
    """Pick the point under the mouse. With Shift, add it to the picked markers, as the one to swap with"""

    bl_idname, bl_label = "takewright.pick_point", "Pick Point"
    needs = "labels"
    location: FloatVectorProperty(name="Location", description="Pick the point nearest to here", size=3, subtype="XYZ")
    other: BoolProperty(name="Other", description="Pick the marker to swap with", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        take, scene = store.current_settings(context).id_data, context.scene
        clock = playhead.Clock.of(scene, take)
        sample = clock.sample(scene.frame_current_final)
        shown = context.region_data and context.space_data.overlay.show_overlays and scene.takewright.overlays.markers
        if not (shown and take.visible_get() and 0 <= sample < clock.count):
            return {"PASS_THROUGH"}
        points, matrix = store.session_of(take).cloud.points[sample], take_matrix(take)
        pixels = Canvas.over(context, matrix).project(points)
        away = np.nan_to_num(length(pixels - (event.mouse_region_x, event.mouse_region_y)), nan=np.inf)
        if away.min() > _REACH * context.preferences.system.ui_scale:
            return {"PASS_THROUGH"}  # an ordinary click, for Blender to select with
        self.location, self.other = matrix[:3] @ np.r_[points[away.argmin()], 1], event.shift
        return self.execute(context)

    def run(self, context: Context, take: Object) -> None:
        settings, session, sample = (
            take.takewright,
            store.session_of(take),
            playhead.current_sample(context.scene, take),
        )
        matrix = take_matrix(take)
        away = length(session.cloud.points[sample] @ matrix[:3, :3].T + matrix[:3, 3] - self.location)
        if np.isnan(away).all():
            raise TakewrightError("no point is seen at this frame")
        column = int(np.nanargmin(away))
        name = next((session.take.names[one] for one in np.flatnonzero(session.take.columns[sample] == column)), "")
        leave_problem(take, sample)
        if not self.other:
            picks.pick(settings, [name])
            settings.point = -1 if name else column
        elif name:
            picks.toggle(settings, name)


class TAKEWRIGHT_OT_pick_box(TakeOperator):
    """Drag a box around the markers to pick. With Shift, add them to those that are picked"""

    bl_idname, bl_label = "takewright.pick_box", "Pick by Box"
    needs = "labels"

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not (context.area and context.area.type == "VIEW_3D"):
            return self.execute(context)
        context.window.cursor_modal_set("CROSSHAIR")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def run(self, context: Context, take: Object) -> None:
        raise TakewrightError("a box is dragged in the 3D viewport: in a script, use pick_markers")

    def modal(self, context: Context, event: Event) -> set[str]:
        region = main_region(context.area)
        mouse = event.mouse_x - region.x, event.mouse_y - region.y
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            Box.region, Box.corners = region.as_pointer(), np.array([mouse, mouse])
        elif Box.region:
            Box.corners[1] = mouse
            region.tag_redraw()
            if event.type == "LEFTMOUSE":
                with context.temp_override(region=region):
                    self._pick(context, event.shift)
                self.cancel(context)
                return {"FINISHED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: Context) -> None:
        Box.region = 0
        context.window.cursor_modal_restore()
        redraw(context)

    @staticmethod
    def _pick(context: Context, extend: bool) -> None:
        take = store.current_settings(context).id_data
        session, clock = store.session_of(take), playhead.Clock.of(context.scene, take)
        if 0 <= (sample := clock.sample(context.scene.frame_current_final)) < clock.count:
            pixels = Canvas.over(context, take_matrix(take)).project(session.points(slice(sample, sample + 1))[0])
            inside = ((pixels >= Box.corners.min(0)) & (pixels <= Box.corners.max(0))).all(1)
            picks.pick(take.takewright, [session.take.names[one] for one in np.flatnonzero(inside)], extend)
            leave_problem(take, sample)


class TAKEWRIGHT_OT_pick_markers(TakeOperator):
    """Pick the markers of a body part, of the chosen actor or else of everyone. With Shift, add them"""

    bl_idname, bl_label = "takewright.pick_markers", "Pick by Part"
    needs = "labels"
    part: EnumProperty(name="Part", items=[(name, name, "") for name in (*PARTS, "All", "None")])
    extend: BoolProperty(name="Extend", description="Keep the markers that are picked", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.extend = event.shift
        return self.execute(context)

    def run(self, context: Context, take: Object) -> None:
        session, settings = store.session_of(take), take.takewright
        rows = zip(session.take.names, session.take.owners, parts_of(session.take.markers), strict=True)
        owners = [settings.actor] if settings.actor in session.take.owners and settings.actor else session.take.owners
        names = [name for name, owner, part in rows if owner in owners and self.part in ("All", PARTS[part])]
        picks.pick(settings, names, self.extend and self.part != "None")


class TAKEWRIGHT_OT_set_donors(TakeOperator):
    """Let rigid fills follow only the picked markers. With none picked, they follow whichever fit best"""

    bl_idname, bl_label = "takewright.set_donors", "Use Picked as Donors"
    needs = "labels"
    clear: BoolProperty(name="Clear", description="Go back to whichever markers fit best", options={"SKIP_SAVE"})

    def run(self, context: Context, take: Object) -> None:
        names = [] if self.clear else picks.picked(take.takewright)
        if 0 < len(names) < 3:
            raise TakewrightError(f"a rigid fill needs three or more donors, not {len(names)}")
        picks.set_names(take.takewright.donors, names)


CLASSES = (TAKEWRIGHT_OT_pick_point, TAKEWRIGHT_OT_pick_box, TAKEWRIGHT_OT_pick_markers, TAKEWRIGHT_OT_set_donors)
