"""Takewright's extension for Blender: a thin layer of operators, panels and overlays over the `takewright` package."""

import atexit

import bpy

from . import preferences
from .operators import (
    actors,
    batch,
    characters,
    clips,
    contacts,
    egocentric,
    exporting,
    files,
    hands,
    importing,
    layouts,
    live,
    props,
    solving,
    takes,
)
from .operators.base import WORKER, Status
from .operators.cleanup import labels, navigation, picking, problems, repairs, trimming
from .overlays import drawing
from .overlays import live as live_overlays
from .panels import actors as actor_panels
from .panels import character as character_panels
from .panels import cleanup as cleanup_panels
from .panels import clips as clip_panels
from .panels import live as live_panels
from .panels import menus
from .panels import sidebar as sidebar_panels
from .panels import solve as solve_panels
from .panels import takes as take_panels
from .properties import animation, scene, sidebar, take
from .properties import clips as clip_properties
from .properties import live as live_properties
from .scene import store
from .scene.picks import Preview
from .scene.rigs import stand_in

# In the order of registration: a property group comes before those that point to it, and a panel before its children.
_CLASSES = (
    preferences.TakewrightPreferences,
    clip_properties.TakewrightClip,
    clip_properties.TakewrightClipRow,
    animation.TakewrightDocument,
    animation.TakewrightLink,
    animation.TakewrightBonePair,
    animation.TakewrightManualPair,
    animation.TakewrightRig,
    animation.TakewrightMarkerRow,
    animation.TakewrightBoneRow,
    animation.TakewrightActor,
    take.TakewrightName,
    take.TakewrightProblem,
    take.TakewrightPart,
    take.TakewrightWornMarker,
    take.TakewrightTake,
    live_properties.TakewrightLive,
    scene.TakewrightEgo,
    scene.TakewrightOverlays,
    scene.TakewrightScene,
    sidebar.TakewrightSidebar,
    importing.TAKEWRIGHT_OT_import_markers,
    importing.TAKEWRIGHT_OT_use_selection,
    importing.TAKEWRIGHT_OT_load_demo,
    importing.TAKEWRIGHT_FH_markers,
    solving.TAKEWRIGHT_OT_label_and_solve,
    solving.TAKEWRIGHT_OT_place_at_timecode,
    solving.TAKEWRIGHT_OT_resolve,
    solving.TAKEWRIGHT_OT_update_keys,
    solving.TAKEWRIGHT_OT_use_rig,
    solving.TAKEWRIGHT_OT_add_correction_layer,
    egocentric.TAKEWRIGHT_OT_refine_and_solve,
    egocentric.TAKEWRIGHT_OT_refine_take,
    files.TAKEWRIGHT_OT_export_c3d,
    files.TAKEWRIGHT_OT_export_bvh,
    layouts.TAKEWRIGHT_OT_learn_layout,
    layouts.TAKEWRIGHT_OT_load_layout,
    layouts.TAKEWRIGHT_OT_save_layout,
    layouts.TAKEWRIGHT_OT_show_layout,
    actors.TAKEWRIGHT_OT_add_body,
    actors.TAKEWRIGHT_OT_apply_set_up,
    actors.TAKEWRIGHT_OT_calibrate_actor,
    actors.TAKEWRIGHT_OT_save_actor,
    actors.TAKEWRIGHT_OT_load_actor,
    actors.TAKEWRIGHT_OT_forget_actor,
    props.TAKEWRIGHT_OT_define_prop,
    props.TAKEWRIGHT_OT_rename_prop,
    props.TAKEWRIGHT_OT_pivot_prop,
    props.TAKEWRIGHT_OT_remove_prop,
    props.TAKEWRIGHT_OT_save_prop,
    props.TAKEWRIGHT_OT_load_prop,
    props.TAKEWRIGHT_OT_forget_prop,
    contacts.TAKEWRIGHT_OT_add_contact,
    contacts.TAKEWRIGHT_OT_remove_contact,
    contacts.TAKEWRIGHT_OT_lock_feet,
    contacts.TAKEWRIGHT_OT_unlock_feet,
    contacts.TAKEWRIGHT_OT_pin_limb,
    contacts.TAKEWRIGHT_OT_unpin_limb,
    labels.TAKEWRIGHT_OT_assign_label,
    labels.TAKEWRIGHT_OT_mark_ghost,
    labels.TAKEWRIGHT_OT_swap_labels,
    labels.TAKEWRIGHT_OT_clear_pins,
    navigation.TAKEWRIGHT_OT_step_samples,
    navigation.TAKEWRIGHT_OT_set_range,
    navigation.TAKEWRIGHT_OT_show_view,
    navigation.TAKEWRIGHT_OT_click_view,
    navigation.TAKEWRIGHT_OT_scroll_health,
    picking.TAKEWRIGHT_OT_pick_point,
    picking.TAKEWRIGHT_OT_pick_box,
    picking.TAKEWRIGHT_OT_pick_markers,
    picking.TAKEWRIGHT_OT_set_donors,
    repairs.TAKEWRIGHT_OT_fill_gaps,
    repairs.TAKEWRIGHT_OT_despike,
    repairs.TAKEWRIGHT_OT_smooth,
    repairs.TAKEWRIGHT_OT_revert_repairs,
    repairs.TAKEWRIGHT_OT_auto_clean,
    repairs.TAKEWRIGHT_OT_preview_repair,
    hands.TAKEWRIGHT_OT_pose_hand,
    hands.TAKEWRIGHT_OT_clear_hand_pose,
    batch.TAKEWRIGHT_OT_solve_batch,
    batch.TAKEWRIGHT_OT_export_batch,
    batch.TAKEWRIGHT_OT_open_batch_page,
    clips.TAKEWRIGHT_OT_add_clip,
    clips.TAKEWRIGHT_OT_remove_clip,
    clips.TAKEWRIGHT_OT_play_clip,
    exporting.TAKEWRIGHT_OT_export_character,
    problems.TAKEWRIGHT_OT_next_problem,
    problems.TAKEWRIGHT_OT_previous_problem,
    problems.TAKEWRIGHT_OT_fix_problem,
    problems.TAKEWRIGHT_OT_ignore_problem,
    problems.TAKEWRIGHT_OT_open_problem,
    problems.TAKEWRIGHT_OT_show_finding,
    trimming.TAKEWRIGHT_OT_trim,
    trimming.TAKEWRIGHT_OT_untrim,
    characters.TAKEWRIGHT_OT_match_bones,
    characters.TAKEWRIGHT_OT_mirror_bones,
    characters.TAKEWRIGHT_OT_add_root_bone,
    characters.TAKEWRIGHT_OT_reset_aim,
    takes.TAKEWRIGHT_OT_solo_take,
    live.TAKEWRIGHT_OT_live_connect,
    live.TAKEWRIGHT_OT_live_disconnect,
    live.TAKEWRIGHT_OT_live_record,
    live.TAKEWRIGHT_OT_live_stop,
    sidebar_panels.TAKEWRIGHT_PT_overlays,
    sidebar_panels.TAKEWRIGHT_PT_sidebar,
    live_panels.TAKEWRIGHT_PT_live,
    take_panels.TAKEWRIGHT_UL_takes,
    take_panels.TAKEWRIGHT_PT_takes,
    actor_panels.TAKEWRIGHT_UL_marker_rows,
    actor_panels.TAKEWRIGHT_UL_bone_rows,
    actor_panels.TAKEWRIGHT_UL_props,
    solve_panels.TAKEWRIGHT_PT_solve,
    cleanup_panels.TAKEWRIGHT_UL_problems,
    cleanup_panels.TAKEWRIGHT_PT_cleanup,
    character_panels.TAKEWRIGHT_UL_bone_map,
    character_panels.TAKEWRIGHT_PT_character,
    clip_panels.TAKEWRIGHT_UL_clips,
    clip_panels.TAKEWRIGHT_PT_clips,
    menus.TAKEWRIGHT_PT_views,
    menus.TAKEWRIGHT_MT_pie,
)


@bpy.app.handlers.persistent
def _leave_file(*_: object) -> None:
    if Status.job:
        Status.job.cancel(bpy.context)
    store.forget()
    Preview.clear()
    sidebar.OpenStep.reset()


@bpy.app.handlers.persistent
def _enter_file(*_: object) -> None:
    stand_in.renew_context_owner()  # or one of our exports would crash a glTF import into the next file


def register() -> None:
    for one in _CLASSES:
        bpy.utils.register_class(one)
    bpy.types.Object.takewright = bpy.props.PointerProperty(type=take.TakewrightTake)
    bpy.types.Scene.takewright = bpy.props.PointerProperty(type=scene.TakewrightScene)
    bpy.types.Object.takewright_rig = bpy.props.PointerProperty(type=animation.TakewrightRig)
    bpy.types.WindowManager.takewright = bpy.props.PointerProperty(type=sidebar.TakewrightSidebar)
    menus.register()
    drawing.register()
    live_overlays.register()
    live.register()
    bpy.app.handlers.load_pre.append(_leave_file)
    bpy.app.handlers.load_post.append(_enter_file)
    atexit.register(WORKER.stop)


def unregister() -> None:
    _leave_file()
    WORKER.stop()
    atexit.unregister(WORKER.stop)
    bpy.app.handlers.load_pre.remove(_leave_file)
    bpy.app.handlers.load_post.remove(_enter_file)
    live.unregister()
    live_overlays.unregister()
    drawing.unregister()
    menus.unregister()
    del bpy.types.Scene.takewright, bpy.types.Object.takewright, bpy.types.Object.takewright_rig
    del bpy.types.WindowManager.takewright
    for one in reversed(_CLASSES):
        bpy.utils.unregister_class(one)
