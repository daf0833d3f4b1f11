"""Markers that are already in the scene, and the complaints that people have about importing them."""

from dataclasses import replace
from unittest import SkipTest
from unittest.mock import patch

import addon_utils
import bpy
import numpy as np
import stage
from mathutils import Matrix
from stage import STEP, ops

from takewright.takes import Convention

SAMPLES = 90


def key(owner, tracks, step=STEP):
    """Keys for the seen samples only, on fractional frames, as importers make them."""
    actions = stage.addon("scene.actions")
    action = actions.new_action(owner.name)
    for path, points in tracks.items():
        seen = np.flatnonzero(np.isfinite(points[:, 0]))
        for axis in range(points.shape[1]):
            curve = actions.new_curve(action, path, axis, "Markers")
            curve.keyframe_points.add(len(seen))
            curve.keyframe_points.foreach_set("co", np.c_[1 + step * seen, points[seen, axis]].ravel())
            curve.update()
    actions.assign(owner, action)


def add(name, data=None, parent=None):
    one = bpy.data.objects.new(name, data)
    one.parent = parent
    bpy.context.scene.collection.objects.link(one)
    return one


def markers():
    points, names = stage.named_points()
    assert np.isnan(points[:SAMPLES]).any()
    return points[:SAMPLES], names


def empties(points, names, parent=None):
    made = [add(name, parent=parent) for name in names]
    for column, one in enumerate(made):
        key(one, {"location": points[:, column]})
    stage.select(*([parent] if parent else made))
    return made


def assert_read_as(points, names=(), within=1e-5):
    assert ops.use_selection() == {"FINISHED"}
    take = bpy.context.view_layer.objects.active
    cloud = take.takewright.session().cloud
    order = [cloud.names.index(name) for name in names] if names else slice(None)
    assert cloud.rate == stage.RATE and take.takewright.start == 1
    np.testing.assert_allclose(cloud.points[:, order], points, atol=within)


def check_empties_under_a_scaled_and_turned_parent_keep_every_sample_and_gap():
    points, names = markers()
    group = add("System")
    group.matrix_world = Matrix.Translation((1, 2, 0)) @ Matrix.Rotation(np.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    inward = np.array(group.matrix_world.inverted())
    made = empties(points @ inward[:3, :3].T + inward[:3, 3], names, group)
    before = stage.keys(made[0].animation_data.action)
    assert_read_as(points, names)
    assert stage.same_keys(before, stage.keys(made[0].animation_data.action))


def check_an_empty_for_each_tracklet_makes_a_narrow_take():
    points, _ = markers()
    stretch = np.arange(SAMPLES)[:, None, None, None] // 30
    pieces = np.where(stretch == np.arange(3)[:, None, None], points[:, None], np.nan).reshape(SAMPLES, -1, 3)
    pieces = pieces[:, np.isfinite(pieces[..., 0]).sum(0) > 20]
    names = [f"Unlabeled_{column}" for column in range(pieces.shape[1])]
    empties(pieces, names)
    with patch("takewright.source_columns.LEAST_SAVING", 1):
        assert ops.use_selection() == {"FINISHED"}
    cloud = bpy.context.view_layer.objects.active.takewright.session().cloud
    whole = cloud.unshared()
    assert len(cloud.names) < 0.7 * len(names)
    np.testing.assert_allclose(whole.points[:, [whole.names.index(name) for name in names]], pieces, atol=1e-5)


def check_empties_that_came_through_an_fbx_file_are_read():
    points, names = markers()
    seen = np.isfinite(points).all((0, 2))  # the exporter would bake a gap into a glide
    points, names = points[:, seen], np.array(names)[seen].tolist()
    empties(points, names, add("System"))
    bpy.context.scene.frame_end = 19
    addon_utils.enable("io_scene_fbx", default_set=True)
    baking = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "bake_anim_simplify_factor": 0}
    bpy.ops.export_scene.fbx(filepath=stage.path("markers.fbx"), bake_anim_step=STEP, **baking)
    stage.clear()
    bpy.ops.import_scene.fbx(filepath=stage.path("markers.fbx"), anim_offset=0)
    assert ops.use_selection() == {"FINISHED"}
    cloud = bpy.context.view_layer.objects.active.takewright.session().cloud
    assert cloud.rate == stage.RATE
    np.testing.assert_allclose(cloud.points[:SAMPLES, [*map(cloud.names.index, names)]], points, atol=1e-4)


def check_a_moving_parent_and_a_constraint_are_honoured():
    points, names = markers()
    group, anchor = add("System"), add("Anchor")
    drift = np.outer(np.arange(SAMPLES), (0.01, 0, 0))
    key(group, {"location": drift})
    anchor.location.y = 0.05
    follow = empties(points - drift[:, None], names, group)[0].constraints.new("COPY_LOCATION")
    follow.target, follow.use_offset = anchor, True
    points[:, 0, 1] += 0.05
    bpy.context.scene.frame_set(7)
    assert_read_as(points, names)
    assert bpy.context.scene.frame_current_final == 7


def check_keys_in_nla_strips_are_read():
    points, names = markers()
    for one in empties(points, names):
        animation = one.animation_data
        animation.nla_tracks.new().strips.new("Strip", 1, animation.action)
        animation.action = None
    assert_read_as(points, names, 1e-4)


def check_an_io_anim_c3d_armature_has_gaps_where_keys_are_missing():
    points, names = markers()
    rig = add("C3D", bpy.data.armatures.new("C3D"))
    stage.select(rig)
    bpy.ops.object.mode_set(mode="EDIT")
    for name in (*names, "Unseen"):
        rig.data.edit_bones.new(name).tail = (0, 0, 0.02)
    bpy.ops.object.mode_set(mode="OBJECT")
    in_bones = points[..., [0, 2, 1]] * (1, 1, -1)
    key(rig, {f'pose.bones["{name}"].location': in_bones[:, column] for column, name in enumerate(names)})
    assert_read_as(np.concatenate([points, np.nan * points[:, :1]], axis=1), (*names, "Unseen"))


def check_an_animated_mesh_is_read():
    points = markers()[0][:12]
    points = points[:, np.isfinite(points).all((0, 2))]
    mesh = bpy.data.meshes.new("Cloud")
    mesh.from_pydata(points[0].tolist(), [], [])
    cloud = add("Cloud", mesh)
    cloud.shape_key_add()
    for sample, places in enumerate(points):
        shape = cloud.shape_key_add()
        shape.data.foreach_set("co", places.ravel())
        for other in range(len(points)):
            shape.value = other == sample
            shape.keyframe_insert("value", frame=1 + STEP * other)
    stage.select(cloud)
    assert_read_as(points, within=1e-4)


def check_an_animated_point_cloud_is_read():
    if bpy.app.version < (4, 5):
        raise SkipTest("a script cannot make a point cloud before 4.5")
    first = markers()[0][0]
    first = first[np.isfinite(first[:, 0])]
    mesh = bpy.data.meshes.new("Cloud")
    mesh.from_pydata(first.tolist(), [], [])
    stage.select(add("Cloud", mesh))
    bpy.ops.object.convert(target="POINTCLOUD")
    drift = np.outer(np.arange(10), (0.01, 0, 0))
    key(bpy.context.view_layer.objects.active, {"location": drift})
    assert_read_as(first + drift[:, None])


def check_label_and_solve_works_on_selected_empties_in_a_centimetre_scene():
    points, names = markers()
    bpy.context.scene.unit_settings.scale_length = 0.01
    empties(100 * points, names)
    assert ops.learn_layout() == {"FINISHED"} and len(bpy.data.objects) == len(names)
    assert ops.label_and_solve() == {"FINISHED"}
    take = bpy.context.view_layer.objects.active
    assert set(take.takewright.session().take.names) == set(names)
    assert stage.pose_error(take, scale=100) < 0.001 and stage.armature_of(take).matrix_world == Matrix()


def check_a_take_in_millimetres_with_y_up_is_visible_and_upright():
    take = stage.imported(convention=Convention("mm", "Y"))
    np.testing.assert_allclose(take.takewright.session().cloud.points, stage.demo().cloud.points, atol=1e-5)
    assert take.takewright.session().cloud.convention.up == "Y"


def check_120_hz_in_a_24_fps_scene_loses_no_frame_and_plays_at_true_speed():
    take, scene = stage.solved(), bpy.context.scene
    take.takewright.key_rate = "CAPTURE"
    assert ops.update_keys() == {"FINISHED"}
    frames = next(iter(stage.keys(stage.armature_of(take).animation_data.action).values()))[:, 0]
    assert scene.render.fps == 24
    np.testing.assert_allclose((frames - 1) / 24, np.arange(360) / 120, atol=1e-5)


def check_several_files_are_imported_at_once_with_names_kept_as_text():
    names = ('Läufer "1" {x}%s', *(f"m{n}" for n in range(stage.demo().cloud.points.shape[1] - 1)))
    for name in ("one", "två 二"):
        stage.takewright.write_markers(f"{name}.c3d", replace(stage.demo().cloud, names=names))
    files = [{"name": "one.c3d"}, {"name": "två 二.c3d"}]
    assert ops.import_markers(directory=stage.path("."), files=files, up="Z") == {"FINISHED"}
    assert set(bpy.data.objects.keys()) == {"one", "två 二"}
    assert bpy.data.objects["två 二"].takewright.session().cloud.names == names
    assert ".c3d" in bpy.types.TAKEWRIGHT_FH_markers.bl_file_extensions


def check_a_selection_with_no_markers_says_what_to_select():
    bpy.ops.mesh.primitive_cube_add()
    with stage.refused("animated empties"):
        ops.use_selection()
