"""The panels that lead from a file to keys."""

from bpy.types import Context, PropertyGroup, UILayout, UIList

from takewright.editing.timecode import hour_of
from takewright.errors import TakewrightError
from takewright.names import split_name

from ..operators.base import sentence
from ..scene import outputs, sources, store
from .base import ClosedPanel, SidebarPanel, form, main_button, paragraph


class TAKEWRIGHT_PT_take(SidebarPanel):
    bl_label = "Take"

    def draw(self, context: Context) -> None:
        layout, take = self.layout, store.current_take(context)
        row = layout.split(factor=0.6, align=True)
        row.operator("takewright.import_markers", icon="IMPORT")
        row.operator("takewright.load_demo")
        if selected := sources.selected_objects(context):
            layout.operator("takewright.use_selection", icon="RESTRICT_SELECT_OFF")
        elif take:
            self._draw_summary(context, take)
        if not take and not selected:
            paragraph(layout, context, "Import a marker file, or select a take or animated markers.")
        session = store.readable_session(take)
        is_ego = session and session.ego and not selected
        main_button(layout, "takewright.refine_take" if is_ego else "takewright.label_and_solve")
        if session and session.solves and outputs.is_out_of_date(context.scene, take):
            layout.operator("takewright.update_keys", text="Update Outdated Keys", icon="ERROR")

    def _draw_summary(self, context: Context, take: PropertyGroup) -> None:
        column = self.layout.box().column(align=True)
        try:
            session = store.session_of(take)
        except TakewrightError as error:
            paragraph(column, context, sentence(error))
            return
        cloud = session.cloud
        column.label(text=f"{take.name}: {len(cloud.points) / cloud.rate:.1f} s at {cloud.rate:g} Hz", translate=False)
        if session.labels:
            actors = len(session.take.actors)
            who = f"{actors} actors" if actors > 1 else "1 actor"
            column.label(text=f"{who}, layout {session.take.layout.name}", translate=False)
        elif session.ego:
            column.label(text="Egocentric, refined" if session.refined else "Egocentric, not refined yet")
        else:
            column.label(text="Not labelled yet")


class TAKEWRIGHT_PT_options(ClosedPanel):
    bl_label, bl_parent_id = "Options", "TAKEWRIGHT_PT_take"

    def draw(self, context: Context) -> None:
        settings, column = context.scene.takewright, form(self.layout)
        column.prop(settings, "layout", placeholder="Automatic")
        column.prop(settings, "actor_count")
        self.layout.prop(settings, "scene_range")
        self.layout.prop(settings, "find_props")
        self.layout.operator("takewright.label_and_solve", text="Recalibrate & Solve").recalibrate = True


class TAKEWRIGHT_PT_batch(ClosedPanel):
    bl_label = "Batch"

    def draw(self, context: Context) -> None:
        paragraph(self.layout, context, "Marker files to BVH files, with the Options and the loaded actors.")
        main_button(self.layout, "takewright.solve_batch")


class TAKEWRIGHT_UL_bone_map(UIList):
    def draw_item(
        self,
        context: Context,
        layout: UILayout,
        actor: PropertyGroup,
        pair: PropertyGroup,
        icon: int,
        owner: object,
        active: str,
    ) -> None:
        row = layout.split(factor=0.5)
        row.label(text=pair.name, translate=False)
        row.label(text=split_name(pair.bone)[1], translate=False)  # a prefix would fill the narrow column


class TAKEWRIGHT_PT_output(ClosedPanel):
    bl_label = "Output"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return store.readable_session(store.current_take(context)) is not None

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, store.current_settings(context)
        for index, actor in enumerate(settings.actors):
            name = actor.name if len(settings.actors) > 1 else "Rig"
            form(layout).prop(actor.rig, "object", text=name, placeholder="New Armature")
            if actor.rig.object and actor.rig.object.type == "ARMATURE":
                layout.operator("takewright.match_bones", icon="BONE_DATA").actor = index
                _draw_bone_map(layout, actor, index)
        column = form(layout)
        row = column.row(align=True)
        row.prop(settings, "start")
        row.operator("takewright.place_at_timecode", text="", icon="TIME")
        if timecode := settings.session().cloud.extras.timecode:
            column.prop(context.scene.takewright, "timecode_origin", placeholder=hour_of(timecode))
        column.prop(settings, "key_rate")
        column.prop(settings, "reduce_keys")
        if settings.reduce_keys:
            column.prop(settings, "angle_tolerance")
            column.prop(settings, "distance_tolerance")
        layout.operator("takewright.update_keys", icon="KEY_HLT")
        draw_actor_choice(layout, settings)
        row = layout.row(align=True)
        row.operator("takewright.export_c3d", text="C3D", icon="EXPORT")
        row.operator("takewright.export_bvh", text="BVH", icon="EXPORT")


class TAKEWRIGHT_PT_library(ClosedPanel):
    bl_label = "Layouts & Actors"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.takewright
        form(layout).prop(settings, "layout", placeholder="Automatic")
        column = layout.column(align=True)
        column.operator("takewright.learn_layout")
        column.operator("takewright.show_layout")
        row = column.row(align=True)
        row.operator("takewright.load_layout")
        row.operator("takewright.save_layout")
        layout.separator()
        if take := store.current_take(context):
            draw_actor_choice(layout, take.takewright)
        row = layout.row(align=True)
        row.operator("takewright.load_actor")
        row.operator("takewright.save_actor")
        for actor in settings.cast:
            row = layout.row()
            row.label(text=actor.name, icon="USER", translate=False)
            row.operator("takewright.forget_actor", text="", icon="X", emboss=False).actor = actor.name


def _draw_bone_map(layout: UILayout, actor: PropertyGroup, index: int) -> None:
    if actor.bone_map:
        layout.template_list("TAKEWRIGHT_UL_bone_map", str(index), actor, "bone_map", actor, "bone_index", rows=4)
    if 0 <= actor.bone_index < len(actor.bone_map):
        layout.prop_search(actor.bone_map[actor.bone_index], "bone", actor.rig.object.data, "bones", text="")


def draw_actor_choice(layout: UILayout, settings: PropertyGroup) -> None:
    if len(settings.actors) > 1 or settings.actor:
        form(layout).prop(settings, "actor", placeholder=settings.actors[0].name)
