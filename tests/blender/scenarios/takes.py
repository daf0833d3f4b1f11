"""Several takes in one scene, and where the viewport looks."""

import bpy
import numpy as np
import stage
from stage import ops


def list_visible():
    return {one for one in bpy.context.scene.objects if one.visible_get()}


def click_row(take):
    bpy.context.scene.takewright.take_index = bpy.context.scene.objects.find(take.name)


def get_view():
    return next(area for area in bpy.context.screen.areas if area.type == "VIEW_3D").spaces.active.region_3d


def check_a_solo_hides_the_other_takes_and_then_restores_them():
    walk = stage.solved()
    assert ops.add_body() == {"FINISHED"}
    members = list_visible()
    bpy.ops.mesh.primitive_cube_add()
    cube = bpy.context.object
    hidden, other = stage.imported(name="hidden"), stage.imported(name="other")
    hidden.hide_set(True)
    assert len(members) == 3 and ops.solo_take() == {"FINISHED"} and list_visible() == {other, cube}
    click_row(walk)
    assert list_visible() == {*members, cube} and bpy.context.object == walk
    assert bpy.context.scene.objects[bpy.context.scene.takewright.take_index] == walk
    newest = stage.imported(name="newest")
    assert list_visible() == {newest, cube}
    assert ops.solo_take(take="newest") == {"FINISHED"} and list_visible() == {*members, other, newest, cube}
    with stage.refused("not a take"):
        ops.solo_take(take=cube.name)


def check_a_shared_character_plays_the_take_that_is_clicked():
    first = stage.solved()
    hero = bpy.data.objects.new("Hero", stage.armature_of(first).data.copy())
    bpy.context.scene.collection.objects.link(hero)
    first.takewright.actors[0].rig.object = hero
    assert ops.update_keys() == {"FINISHED"}
    poses = {first: stage.heads(hero, ["Hips"], [100])}
    second = stage.imported(name="second", points=stage.demo().cloud.points[200:])
    second.takewright.actors[0].rig.object = hero
    assert ops.label_and_solve() == ops.solo_take() == {"FINISHED"}
    poses[second] = stage.heads(hero, ["Hips"], [100])
    assert np.linalg.norm(poses[first] - poses[second]) > 0.3
    for take, pose in poses.items():
        click_row(take)
        assert hero.visible_get()
        np.testing.assert_allclose(stage.heads(hero, ["Hips"], [100]), pose, atol=1e-4)


def check_import_frames_an_actor_who_enters_late():
    points = stage.demo().cloud.points + np.array([12, 0, 0])
    points[:60] = np.nan
    points[:, 0] = 30, 30, 0  # something shiny, far away
    get_view().view_distance = 100
    stage.imported(points=points)
    assert np.linalg.norm(np.array(get_view().view_location) - np.nanmedian(points[60], axis=0)) < 0.6
    assert 2 < get_view().view_distance < 6


def check_next_frames_the_problem_and_keeps_a_close_up():
    take = stage.solved()
    stage.swap(take, "LTOE", "RFHD", 250, 300)
    settings, view = take.takewright, get_view()
    view.view_location, view.view_distance = (40, 0, 0), 60
    assert ops.next_problem() == {"FINISHED"}
    sample = stage.addon("scene.playhead").current_sample(bpy.context.scene, take)
    points = settings.session().points(np.array([sample]))[0]
    assert np.linalg.norm(np.array(view.view_location) - np.nanmean(points, axis=0)) < 0.5
    assert 2 < view.view_distance < 6
    view.view_distance = 0.5
    settings.problem_index = 0
    marker = points[settings.session().marker(settings.marker)]
    assert view.view_distance == 0.5 and np.linalg.norm(np.array(view.view_location) - marker) < 0.15
