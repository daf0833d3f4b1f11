"""What the scenarios share. All of this folder runs inside Blender."""

import io
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import cache
from importlib import import_module
from math import ceil
from pathlib import Path

import bpy
import numpy as np

import takewright

PACKAGE = "bl_ext.user_default.takewright"
RATE, STEP = 120, 0.2  # the scene runs at 24 frames a second
ops = bpy.ops.takewright


def addon(module):
    return import_module(f"{PACKAGE}.{module}")


def clear():
    bpy.ops.wm.read_homefile(use_empty=True)


def start_the_gpu():
    import gpu

    if hasattr(gpu, "init"):
        return gpu.init()
    scene = bpy.context.scene
    scene.camera = bpy.data.objects.new("Eye", bpy.data.cameras.new("Eye"))
    scene.render.engine, scene.render.resolution_percentage = "BLENDER_WORKBENCH", 1
    return bpy.ops.render.render()


def path(name):
    return str(Path(name).absolute())


@cache
def demo(seconds=3.0, **options):
    return takewright.demo_take(seconds, **options)


def named_points(made=None):
    """The demo's markers, each in a column of its own, and their names."""
    made = made or demo()
    points = np.full((len(made.truth), len(made.layout.names), 3), np.nan)
    frames, columns = np.nonzero(made.truth >= 0)
    points[frames, made.truth[frames, columns]] = made.cloud.points[frames, columns]
    return points, made.layout.names


def imported(cloud=None, name="walk", **changes):
    takewright.write_markers(f"{name}.c3d", replace(cloud or demo().cloud, **changes))
    assert ops.import_markers(filepath=path(f"{name}.c3d")) == {"FINISHED"}
    return bpy.context.view_layer.objects.active


@cache
def _solved_file():
    clear()
    imported()
    assert ops.label_and_solve() == {"FINISHED"}
    bpy.ops.wm.save_as_mainfile(filepath=path("solved.blend"), copy=True)
    return path("solved.blend")


def solved():
    """Opens a file with the demo solved in it."""
    bpy.ops.wm.open_mainfile(filepath=_solved_file())
    return bpy.data.objects["walk"]


def reopened():
    bpy.ops.wm.save_as_mainfile(filepath=path("again.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=path("again.blend"))


def select(*objects):
    bpy.context.view_layer.update()
    for one in bpy.context.view_layer.objects:
        one.select_set(one in objects)
    bpy.context.view_layer.objects.active = objects[0]


def go_to(sample, start=1):
    addon("scene.playhead").go_to(bpy.context.scene, start + STEP * sample)


def set_range(take, start, stop):
    settings = take.takewright
    settings.use_range, settings.range_start, settings.range_end = True, 1 + STEP * start, 1 + STEP * (stop - 1)


def armature_of(take, actor=0):
    return take.takewright.actors[actor].armature.object


def heads(armature, names, samples, start=1):
    """(samples, names, 3) in the world, as Blender poses them."""
    rows = []
    for sample in samples:
        go_to(sample, start)
        rows.append([armature.matrix_world @ armature.pose.bones[name].head for name in names])
    return np.array(rows)


def pose_error(take, actor=0, every=5, scale=1, start=1):
    """The furthest that a posed bone is from the stored solve's joint, in metres. Every fifth sample is on a frame."""
    one = take.takewright.session().solves[actor]
    samples = np.arange(ceil(one.start / every) * every, one.span.stop, every)
    posed = heads(armature_of(take, actor), one.skeleton.names, samples.tolist(), start)
    return np.linalg.norm(posed / scale - one.motion().joints[samples - one.start], axis=2).max()


def curves(action):
    return {(one.data_path, one.array_index): one for one in addon("scene.actions").all_curves(action)}


def keys(action):
    return {name: addon("scene.keyframes").keys_of(curve) for name, curve in curves(action).items()}


def same_keys(these, those):
    return these.keys() == those.keys() and all(np.array_equal(these[name], those[name]) for name in these)


def stamps(take):
    return [part.stamp for part in take.takewright.parts]


def swap(take, first, second, start, stop):
    settings = take.takewright
    settings.marker, settings.other, settings.scope = first, second, "RANGE"
    set_range(take, start, stop)
    assert ops.swap_labels() == {"FINISHED"}


def said(operator, **arguments):
    """Runs it, and returns its messages, which a script gets on its standard output."""
    with redirect_stdout(io.StringIO()) as printed:
        assert operator(**arguments) == {"FINISHED"}
    return printed.getvalue()


@contextmanager
def refused(words):
    """A script sees an operator's error, or its reason for being greyed out, as a RuntimeError."""
    try:
        yield
    except RuntimeError as error:
        assert words in str(error) and "Traceback" not in str(error), error
    else:
        raise AssertionError(f"expected a refusal with {words!r}")
