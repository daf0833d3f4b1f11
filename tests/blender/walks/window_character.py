"""From a raw take to a game clip in the real window, with the pictures of docs/character.md and blender-actors.md."""

from pathlib import Path

import bpy
import numpy as np
import stage
import window as ui
from corrections import NOD, nod
from mathutils import Quaternion
from props import PATH, raw_with_a_prop
from window_steps import click, empty_the_scene, finished, fit_the_timeline, follow, open_panels, session, take


def actor():
    return take().takewright.actors[0]


def wear_a_body():
    yield from ui.show_tab("Takewright")
    empty_the_scene()
    with ui.inside():
        raw_with_a_prop()
    yield from click("label_and_solve")
    yield from open_panels("Actors", "actors")
    yield from click("add_body")
    yield from open_panels("Actor", "set_up")
    actor().marker_index, actor().joint_index = actor().markers.find("LKNE"), 5
    actor().bones["Head"].turn.x = -0.17
    yield from click("apply_set_up")
    assert "Head" in stage.addon("scene.rigs.bodies").calibration_of(session().solves[0]).turns
    follow(300, 3.3, turn=35)
    yield from fit_the_timeline()
    yield from ui.picture("set-up", ui.area())


def name_a_prop():
    yield from open_panels("Props", "props")
    bpy.context.scene.cursor.location = PATH[300]
    yield from click("pivot_prop", across=0.65)
    place = yield from ui.find_button("rename_prop")
    yield from ui.press("LEFTMOUSE", *place)
    yield from ui.pause()
    yield from ui.press("RET", *place)
    yield from finished()
    assert session().props[0].name == "Prop" and session().props[0].is_defined


def short_legged_copy():
    """Of the actor's body, to stand in for a character."""
    rig, mesh = (
        bpy.data.objects.new(*pair)
        for pair in (("Hero", actor().armature.object.data.copy()), ("Skin", actor().body.data.copy()))
    )
    mesh.parent = mesh.modifiers.new("Armature", "ARMATURE").object = rig
    mesh.data.materials.append(bpy.data.materials.new("Hero"))
    mesh.data.materials[0].diffuse_color = 0.9, 0.45, 0.15, 1
    for one in (rig, mesh):
        bpy.context.scene.collection.objects.link(one)

    def shorten(point):
        point.x, point.z = 1.15 * point.x, np.interp(point.z, [-1, 0.1, 0.85, 2], [-1, 0.1, 0.62, 1.75])

    with stage.addon("scene.armatures").edit_bones(bpy.context, rig) as bones:
        for point in [end for bone in bones for end in (bone.head, bone.tail)]:
            shorten(point)
    for vertex in mesh.data.vertices:
        shorten(vertex.co)
    return rig


def key_a_character():
    with ui.inside():
        actor().rig.object = hero = short_legged_copy()
    hero.location.x = 1.2
    yield from open_panels("Output", "output", "character")
    yield from click("update_keys")
    yield from open_panels("Character", "character")
    yield from click("add_root_bone")
    ui.look_at(np.add(hero.matrix_world @ hero.pose.bones["Hips"].head, (0, 0, 0.1)), 4.2, 80, 10)
    yield from ui.picture("character", ui.area())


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
    yield from open_panels("Output", "output")
    yield from ui.picture("corrections", (0, 22, ui.area().width + 2, ui.area().y + ui.area().height - 22))
    strips.ui_type = "TIMELINE"


def export_a_loop():
    yield from open_panels("Clips", "clips")
    settings = take().takewright
    settings.root_motion = "ROOT"
    with ui.inside():
        stage.ops.add_clip(name="Start")
        stage.ops.add_clip(name="Walk", best_cycle=True)
    yield from click("play_clip")
    hero = actor().rig.object
    ui.look_at(hero.matrix_world @ hero.pose.bones["Hips"].head, 3.2, 78, 50)
    yield from ui.picture("clips", (0, 22, ui.area().width + 2, ui.area().y + ui.area().height - 22))
    yield from click("export_character")
    yield from ui.answer_file_browser(stage.path("hero.glb"))
    yield from finished()
    assert Path("hero.glb").stat().st_size > 1e5 and len(bpy.data.scenes) == 1 and bpy.context.mode == "POSE"
    yield from click("export_batch")
    yield from ui.answer_file_browser(stage.path("walk.c3d"))
    yield from finished()
    assert Path("clips/walk.glb").exists()
    yield from ui.press("Z", ctrl=True)
    yield from ui.pause()
    assert len(bpy.data.scenes) == 1 and stage.curves(actor().rig.corrections)


PARTS = (wear_a_body, name_a_prop, key_a_character, key_a_correction, export_a_loop)
