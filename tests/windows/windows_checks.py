"""Runs inside Windows bpy, whose settings, temporary files and takes are all under a non-Latin path."""

import sys
import tempfile
from pathlib import Path

import bpy
import numpy as np

import takewright

ops = bpy.ops.takewright
tempfile.tempdir = str(Path.cwd())  # for the worker's mailbox


def written_take():
    takewright.write_markers("дубль.c3d", takewright.demo_take(2, 24).cloud)
    return str(Path("дубль.c3d").absolute())


def check_a_take_is_solved_keyed_saved_and_exported():
    assert sys.platform == "win32" and "山田" in takewright.__file__ and "山田" in str(Path.cwd())
    ops.import_markers(filepath=written_take())
    assert ops.label_and_solve() == {"FINISHED"}
    scene = str(Path("сцена.blend").absolute())
    bpy.ops.wm.save_as_mainfile(filepath=scene)
    bpy.ops.wm.open_mainfile(filepath=scene)
    ops.export_bvh(filepath=str(Path("動き.bvh").absolute()))
    motion, armature = takewright.read_bvh("動き.bvh"), bpy.data.objects["дубль"].takewright.actors[0].armature.object
    bpy.context.scene.frame_set(31)
    keyed = [armature.matrix_world @ armature.pose.bones[name].head for name in motion.skeleton.names]
    assert np.linalg.norm(keyed - motion.joints[30], axis=1).max() < 0.001
    assert "onnxruntime" not in sys.modules


def check_the_batch_operator():
    ops.solve_batch(directory=str(Path(written_take()).parent))
    assert len(takewright.read_bvh("solved/дубль.bvh").root) == 48


def check_a_batch_from_the_console():
    [entry] = takewright.solve_batch([written_take()], "solved").takes
    assert "error" not in entry and len(takewright.read_bvh("solved/дубль.bvh").root) == 48
