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
from ...scene.editors import get_main_region, take_matrix
from ..base import TakeOperator, redraw

_REACH = 12  # pixels


def leave_problem(take: Object, sample: int) -> None:
    """A point that is picked outside a problem's frames is not about that problem."""
    settings = take.takewright
    if settings.scope == "PROBLEM" and not settings.problem_start <= sample < settings.problem_stop:
        settings.scope = "TRACKLET"


class TAKEWRIGHT_OT_pick_point(TakeOperator):
    """Pick the point under the mouse. With Shift, add it to the picked markers, as the one to swap with"""

    bl_idname = "takewright.pick_point"
    bl_label = "Pick Point"
    needs = "labels"
    location: FloatVectorProperty(name="Location", description="Pick the point nearest to here", size=3, subtype="XYZ")
    other: BoolProperty(name="Other", description="Pick the marker to swap with", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        take = store.current_settings(context).id_data
        sample = playhead.shown_sample(context.scene, take)
        has_overlays = context.region_data and context.space_data.overlay.show_overlays
        if sample is None or not (has_overlays and context.scene.takewright.overlays.markers and take.visible_get()):
            return {"PASS_THROUGH"}
        points = store.session_of(take).cloud.points[sample]
        matrix = take_matrix(take)
        pixels = Canvas.over(context, matrix).project(points)
        distances = np.nan_to_num(length(pixels - (event.mouse_region_x, event.mouse_region_y)), nan=np.inf)
        if distances.min() > _REACH * context.preferences.system.ui_scale:
            return {"PASS_THROUGH"}  # an ordinary click, for Blender to select with
        self.location = matrix[:3] @ np.r_[points[distances.argmin()], 1]
        self.other = event.shift
        return self.execute(context)

    def run(self, context: Context, take: Object) -> None:
        settings = take.takewright
        session = store.session_of(take)
        sample = playhead.current_sample(context.scene, take)
        matrix = take_matrix(take)
        in_world = session.cloud.points[sample] @ matrix[:3, :3].T + matrix[:3, 3]
        distances = length(in_world - self.location)
        if np.isnan(distances).all():
            raise TakewrightError("no point is seen at this frame")
        column = int(np.nanargmin(distances))
        markers = np.flatnonzero(session.take.columns[sample] == column)
        name = session.take.names[markers[0]] if len(markers) else ""
        leave_problem(take, sample)
        if not self.other:
            picks.pick(settings, [name])
            settings.point = -1 if name else column
        elif name:
            picks.toggle(settings, name)


class TAKEWRIGHT_OT_pick_box(TakeOperator):
    """Drag a box around the markers to pick. With Shift, add them to those that are picked"""

    bl_idname = "takewright.pick_box"
    bl_label = "Pick by Box"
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
        region = get_main_region(context.area)
        mouse = event.mouse_x - region.x, event.mouse_y - region.y
        if event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        if (event.type, event.value) == ("LEFTMOUSE", "PRESS"):
            Box.region = region.as_pointer()
            Box.corners = np.array([mouse, mouse])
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
        sample = playhead.shown_sample(context.scene, take)
        if sample is None:
            return
        session = store.session_of(take)
        points = session.points(slice(sample, sample + 1))[0]
        pixels = Canvas.over(context, take_matrix(take)).project(points)
        inside = ((pixels >= Box.corners.min(0)) & (pixels <= Box.corners.max(0))).all(1)
        picks.pick(take.takewright, [session.take.names[one] for one in np.flatnonzero(inside)], extend)
        leave_problem(take, sample)


class TAKEWRIGHT_OT_pick_markers(TakeOperator):
    """Pick the markers of a body part, of the chosen actor or else of everyone. With Shift, add them"""

    bl_idname = "takewright.pick_markers"
    bl_label = "Pick by Part"
    needs = "labels"
    part: EnumProperty(name="Part", items=[(name, name, "") for name in (*PARTS, "All", "None")])
    extend: BoolProperty(name="Extend", description="Keep the markers that are picked", options={"SKIP_SAVE"})

    def invoke(self, context: Context, event: Event) -> set[str]:
        self.extend = event.shift
        return self.execute(context)

    def run(self, context: Context, take: Object) -> None:
        labelled = store.session_of(take).take
        settings = take.takewright
        rows = zip(labelled.names, labelled.owners, parts_of(labelled.markers), strict=True)
        owners = [settings.actor] if settings.actor and settings.actor in labelled.owners else labelled.owners
        names = [name for name, owner, part in rows if owner in owners and self.part in ("All", PARTS[part])]
        picks.pick(settings, names, self.extend and self.part != "None")


class TAKEWRIGHT_OT_set_donors(TakeOperator):
    """Let rigid fills follow only the picked markers. With none picked, they follow whichever fit best"""

    bl_idname = "takewright.set_donors"
    bl_label = "Use Picked as Donors"
    needs = "labels"
    clear: BoolProperty(name="Clear", description="Go back to whichever markers fit best", options={"SKIP_SAVE"})

    def run(self, context: Context, take: Object) -> None:
        names = [] if self.clear else picks.picked(take.takewright)
        if 0 < len(names) < 3:
            raise TakewrightError(f"a rigid fill needs three or more donors, not {len(names)}")
        picks.set_names(take.takewright.donors, names)
