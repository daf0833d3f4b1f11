"""A body, a prop, a character and a loop in the real window, with the pictures of their pages."""

from pathlib import Path

import bpy
import stage
import tutorial_scene
import window as ui
from corrections import NOD, nod
from mathutils import Quaternion, Vector
from props import PATH, raw_with_a_prop
from window_steps import (
    click,
    empty_the_scene,
    finished,
    fit_the_timeline,
    fold,
    follow,
    session,
    take,
    unfold,
    viewport_and_timeline,
)


def actor():
    return take().takewright.actors[0]


def wear_a_body():
    yield from ui.show_tab("Takewright")
    empty_the_scene()
    with ui.inside():
        raw_with_a_prop()
    yield from click("label_and_solve")
    yield from unfold("Solve")
    yield from unfold("Actors")
    yield from click("add_body")
    yield from fold("Actors")
    yield from unfold("Solve Set-Up")
    actor().marker_index, actor().joint_index = actor().markers.find("LKNE"), 5
    actor().bones["Head"].turn.x = -0.17
    yield from click("apply_set_up")
    assert "Head" in stage.addon("scene.rigs.bodies").calibration_of(session().solves[0]).turns
    follow(300, 3.3, turn=35)
    yield from fit_the_timeline()
    yield from ui.picture("set-up", ui.area())
    yield from fold("Solve Set-Up")


def name_a_prop():
    yield from unfold("Props")
    bpy.context.scene.cursor.location = PATH[300]
    yield from click("pivot_prop", across=0.65)
    place = yield from ui.find_button("rename_prop")
    yield from ui.press("LEFTMOUSE", *place)
    yield from ui.pause()
    yield from ui.press("RET", *place)
    yield from finished()
    assert session().props[0].name == "Prop" and session().props[0].is_defined


def key_a_character():
    with ui.inside():
        hero = tutorial_scene.add_robot()
        stage.select(take())
    yield from unfold("Character")
    yield from click("use_rig")
    yield from unfold("Bones")
    ui.look_at(hero.matrix_world @ hero.pose.bones["Hips"].head - Vector((0.4, 0, 0)), 4.4)
    yield from ui.picture("character", ui.area())
    assert actor().rig.object == hero and not ui.can_scroll()
    yield from fold("Bones")


def key_a_correction():
    hero = actor().rig.object
    with ui.inside():
        stage.select(hero)
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="DESELECT")
        bpy.ops.object.select_pattern(pattern="Head")
    for frame, turn in ((30, Quaternion()), (70, Quaternion()), (50, NOD)):
        bpy.context.scene.frame_set(frame)
        hero.pose.bones["Head"].rotation_quaternion @= turn
        yield from ui.press("I")
        yield from ui.pause()
    with ui.inside():
        assert stage.ops.smooth() == {"FINISHED"}
    assert abs(nod(actor().rig, 50) - 0.4) < 1e-3 and nod(actor().rig, 20) < 1e-3
    bpy.context.scene.frame_set(50)
    ui.look_at(hero.matrix_world @ hero.pose.bones["Hips"].head, 3.2, 80, 40)
    yield from ui.raise_timeline(130)
    strips = ui.area("DOPESHEET_EDITOR")
    strips.type = "NLA_EDITOR"
    yield from ui.pause()
    with ui.inside(editor="NLA_EDITOR"):
        bpy.ops.nla.view_all()
    yield from ui.picture("corrections", viewport_and_timeline())
    strips.ui_type = "TIMELINE"


def export_a_loop():
    yield from unfold("Clips and Export")
    settings = take().takewright
    settings.root_motion = "ROOT"
    with ui.inside():
        stage.ops.add_clip(name="Start")
        stage.ops.add_clip(name="Walk", best_cycle=True)
    yield from click("play_clip", 0.83)
    hero = actor().rig.object
    ui.look_at(hero.matrix_world @ hero.pose.bones["Hips"].head, 3.2, 78, 50)
    yield from ui.picture("clips", viewport_and_timeline())
    yield from click("export_character")
    yield from ui.answer_file_browser(stage.path("hero.glb"))
    yield from finished()
    assert Path("hero.glb").stat().st_size > 1e5 and len(bpy.data.scenes) == 1 and bpy.context.mode == "POSE"
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()
    assert len(bpy.data.scenes) == 1 and stage.curves(actor().rig.corrections)


PARTS = (wear_a_body, name_a_prop, key_a_character, key_a_correction, export_a_loop)
