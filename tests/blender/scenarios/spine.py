"""From a file to a keyed armature."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import addon_utils
import bpy
import numpy as np
import stage
from stage import ops

import takewright
from takewright.cli import main
from takewright.worker import remote
from takewright.worker.remote import request


def check_posed_bones_agree_with_the_cores_joints():
    take = stage.imported()
    assert take.select_get() and ops.label_and_solve() == {"FINISHED"}
    motion = takewright.solve(takewright.label(takewright.read_markers("walk.c3d")))
    posed = stage.heads(stage.armature_of(take), motion.skeleton.names, range(0, len(motion.root), 5))
    error = np.linalg.norm(posed - motion.joints[::5], axis=2).max()
    assert error < 0.001, error
    assert stage.demo().score(take.takewright.session().take)[0] > 0.95


def check_the_command_line_gives_the_same_motion_plain_cleaned_and_on_a_character():
    def distance_from_command_line(armature, *options):
        assert main(["solve", "walk.c3d", "-o", "same.bvh", "--overwrite", *options]) == 0
        motion = takewright.read_bvh("same.bvh")
        posed = stage.heads(armature, motion.skeleton.names, range(0, len(motion.root), 5))
        return np.linalg.norm(posed - motion.joints[::5], axis=2).max()

    take = stage.imported()
    assert ops.label_and_solve() == {"FINISHED"}
    distances = [distance_from_command_line(stage.armature_of(take))]
    assert ops.auto_clean() == {"FINISHED"}
    distances.append(distance_from_command_line(stage.armature_of(take), "--clean"))

    rest = take.takewright.session().solved().motion(slice(0, 2))
    squat = replace(rest.skeleton, heads=rest.skeleton.heads * (1, 1, 0.8), tails=rest.skeleton.tails * (1, 1, 0.8))
    takewright.write_bvh("squat.bvh", replace(rest, skeleton=squat))
    addon_utils.enable("io_anim_bvh", default_set=True)
    bpy.ops.import_anim.bvh(filepath=stage.path("squat.bvh"), global_scale=0.01)
    rig = take.takewright.actors[0].rig.object = bpy.context.object
    stage.select(take)
    assert ops.update_keys() == {"FINISHED"}
    distances.append(distance_from_command_line(rig, "--clean", "--character", "squat.bvh"))
    assert max(distances) < 0.001, distances


def check_the_core_and_its_libraries_come_from_the_zip():
    import scipy

    for module in (takewright, scipy):
        assert Path(module.__file__).is_relative_to(os.environ["BLENDER_USER_RESOURCES"]), module.__file__


def check_the_operators_never_load_onnx_runtime_into_blender():
    """On Windows it is known to clash with Blender's C++ runtime. A new process, as other checks call the core."""
    stage.imported()
    script = f"""
import os, sys, bpy, addon_utils
addon_utils.enable({stage.PACKAGE!r}, default_set=True)
bpy.ops.takewright.import_markers(filepath="walk.c3d")
print("Waited for SciPy:", "scipy" in sys.modules)
bpy.ops.takewright.label_and_solve()
print("Loaded:", "onnxruntime" in sys.modules, flush=True)
os._exit(0)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "Loaded: False" in done.stdout and "SciPy: False" in done.stdout, done.stdout + done.stderr


def check_the_device_preference_reaches_the_worker():
    stage.imported(stage.demo(1.0).cloud)
    preferences = bpy.context.preferences.addons[stage.PACKAGE].preferences
    try:
        preferences.device = "gpu"
        try:
            assert "on the GPU" in stage.said(ops.label_and_solve)
        except RuntimeError as refusal:  # where there is none
            assert "GPU" in str(refusal)
        preferences.device = "cpu"
        assert "on the CPU:" in stage.said(ops.label_and_solve)
    finally:
        preferences.device = "auto"


def check_bad_input_gets_one_line_and_leaves_nothing():
    Path("empty.c3d").touch()
    Path("noise.c3d").write_bytes(bytes(range(256)) * 8)
    for name, words in (("absent.c3d", "no such file"), ("empty.c3d", "is empty"), ("noise.c3d", "noise.c3d")):
        with stage.refused(words):
            ops.import_markers(filepath=stage.path(name))
    with stage.refused("Select a take"):
        ops.label_and_solve()
    assert not bpy.data.objects


def check_a_take_that_cannot_be_solved_stays_as_it_was():
    take = stage.imported(points=stage.demo().cloud.points[:50, :3])
    before = stage.stamps(take)
    with stage.refused("body"):
        ops.label_and_solve()
    bpy.context.scene.takewright.layout = "no-such-set"
    with stage.refused("cmu-41"):
        ops.label_and_solve()
    assert stage.stamps(take) == before and len(bpy.data.objects) == 1


def check_a_worker_that_dies_gives_a_message_and_is_replaced():
    take, worker = stage.solved(), stage.addon("operators.base").WORKER
    steps = worker.call(request(remote.solve_edits.solve_range, slice(0, 300)), stage.addon("scene.store").stored(take))
    next(steps)
    worker.process.kill()
    try:
        list(steps)
    except takewright.TakewrightError as error:
        assert "worker process ended" in str(error)
    else:
        raise AssertionError("the death went unnoticed")
    assert ops.resolve() == {"FINISHED"} and stage.pose_error(take) < 0.001


def check_a_fault_in_the_worker_leaves_its_traceback_in_a_text():
    base = stage.addon("operators.base")
    with (
        patch.object(stage.addon("operators.importing"), "request", lambda function, *_: request(function, "long")),
        stage.refused("Text Editor"),
    ):
        ops.load_demo()
    assert "Traceback" in bpy.data.texts["Takewright Fault"].as_string() and base.Status.job is None


def check_a_change_of_the_unit_scale_is_followed():
    take = stage.imported()
    bpy.context.scene.unit_settings.scale_length = 0.01
    assert np.allclose(stage.addon("scene.editors").take_matrix(take).diagonal()[:3], 100)
    assert ops.label_and_solve() == {"FINISHED"} and stage.pose_error(take, scale=100) < 0.001
    bpy.context.scene.unit_settings.scale_length = 1
    assert stage.addon("scene.targets").is_out_of_date(bpy.context.scene, take)
    assert ops.update_keys() == {"FINISHED"} and stage.pose_error(take) < 0.001


def check_the_demo_loads_and_the_extension_can_be_turned_off_and_on():
    assert ops.load_demo(seconds=1) == {"FINISHED"}
    process = stage.addon("operators.base").WORKER.process
    package = sys.modules[stage.PACKAGE]
    package.unregister()
    assert process.poll() is not None and not hasattr(bpy.types.Object, "takewright")
    package.register()
    assert len(bpy.data.objects["Demo"].takewright.session().cloud.points) == 120
