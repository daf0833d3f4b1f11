"""A take inside the .blend."""

import re

import bpy
import numpy as np
import stage
from stage import ops

from takewright.editing import archive


def contents(take):
    return [part.data for part in take.takewright.parts]


def check_a_take_survives_saving_renaming_and_appending():
    take = stage.solved()
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    take.name, before = "Renamed", contents(take)
    stage.reopened()
    assert contents(bpy.data.objects["Renamed"]) == before
    stage.clear()
    bpy.ops.wm.append(directory=stage.path("again.blend") + "/Object/", filename="Renamed")
    take = bpy.data.objects["Renamed"]
    assert contents(take) == before and take.takewright.session().labels.pinned.any()
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    assert stage.pose_error(take) < 0.001


def check_a_duplicate_is_edited_without_touching_the_original():
    take = stage.solved()
    before, keys = contents(take), stage.keys(stage.armature_of(take).animation_data.action)
    stage.select(take)
    bpy.ops.object.duplicate()
    copy = bpy.context.view_layer.objects.active
    stage.swap(copy, "LKNE", "RKNE", 100, 130)
    assert stage.armature_of(copy) != stage.armature_of(take) and stage.pose_error(copy) < 0.001
    assert contents(take) == before != contents(copy)
    assert stage.same_keys(keys, stage.keys(stage.armature_of(take).animation_data.action))


def check_undo_brings_back_labels_and_keys():
    take = stage.solved()
    columns, keys = take.takewright.session().take.columns, stage.keys(stage.armature_of(take).animation_data.action)
    bpy.ops.ed.undo_push(message="Before")
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    bpy.ops.ed.undo_push(message="After")
    bpy.ops.ed.undo()
    take = bpy.data.objects["walk"]
    assert np.array_equal(take.takewright.session().take.columns, columns)
    assert stage.same_keys(keys, stage.keys(stage.armature_of(take).animation_data.action))
    assert ops.lock_feet() == {"FINISHED"}  # the worker still holds the state that was undone
    assert np.array_equal(take.takewright.session().take.columns, columns) and stage.pose_error(take) < 0.001


def check_raw_points_are_never_altered():
    take = stage.solved()
    raw = take.takewright.parts["cloud"].data
    stage.swap(take, "LKNE", "RKNE", 100, 130)
    for operator in (ops.fill_gaps, ops.smooth, ops.lock_feet):
        assert operator() == {"FINISHED"}
    assert take.takewright.parts["cloud"].data == raw


def check_a_part_that_is_replaced_takes_no_more_memory_than_its_bytes():
    take = stage.solved()
    bpy.context.preferences.view.show_statusbar_memory = True

    def count_megabytes():
        return float(re.search(r"Memory: ([\d.]+) MiB", bpy.data.screens[0].statusbar_info())[1])

    before = count_megabytes()
    header, arrays = archive.unpack(take.takewright.parts["solves"].data)
    padded = archive.pack(header, arrays | {"padding": np.zeros(16 * 2**20, np.uint8)})
    stage.addon("scene.store").put(take, {"solves": padded}, {"solves": "padded"})
    assert count_megabytes() - before < 20


def check_a_newer_or_damaged_take_is_refused_and_kept():
    take = stage.solved()
    before = contents(take)
    take.takewright.version = archive.VERSION + 1
    with stage.refused("newer Takewright"):
        ops.label_and_solve()
    stage.reopened()
    take = bpy.data.objects["walk"]
    assert contents(take) == before
    take.takewright.version, part = archive.VERSION, take.takewright.parts["solves"]
    part.data, part.stamp = part.data[:5000], "cut"
    with stage.refused("damaged"):
        ops.lock_feet()


def check_other_objects_gain_no_data():
    stage.solved()
    bpy.ops.object.empty_add()
    assert ops.resolve() == {"FINISHED"}
    assert not bpy.data.objects["Empty"].is_property_set("takewright")
