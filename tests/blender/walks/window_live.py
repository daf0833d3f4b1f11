"""Connects to `takewright replay` on loopback, sees a character follow, records, and gets a solved take."""

import os
import runpy
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import addon_utils
import bpy
import numpy as np
import stage
import window as ui
from live import state_of
from window_steps import finished, session, sidebar, take, viewport_and_timeline

import takewright

LIVE = stage.addon("scene.live").Live
SIZE = 0.82  # of the robot, beside the actor


def hero():
    return bpy.data.objects["Hero"]


def is_following():
    return bool(LIVE.connection and LIVE.connection.view and LIVE.connection.view.transforms is not None)


def is_posed():
    return stage.addon("scene.rigs.borrowing").is_borrowed(hero())


def start_replay():
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    cloud = stage.demo(rate=60).cloud
    there_and_back = np.r_[cloud.points, cloud.points[::-1]]  # so that it repeats with no jump
    takewright.write_markers("stream.c3d", replace(cloud, points=there_and_back))
    bpy.context.scene.takewright.live.source = f"natnet://{address}"
    command = [sys.executable, "-m", "takewright", "replay", "stream.c3d", "--listen", address, "--up", "Z"]
    return subprocess.Popen(command, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})


def click(button):
    """Looking for each button would take long, since the viewport is drawn again at every step while live."""
    yield from ui.press("LEFTMOUSE", *button)
    yield from finished()


def prepare_the_scene():
    """The robot has a pose and an animation of its own."""
    with ui.inside():
        bpy.ops.wm.read_homefile(use_empty=True)  # earlier walks leave the editors rearranged
    yield from ui.pause()
    overlay = ui.area().spaces.active.overlay
    overlay.show_floor = overlay.show_axis_x = overlay.show_axis_y = ui.Camera.is_on
    for repository in bpy.context.preferences.extensions.repos:  # so that Blender itself asks for nothing
        repository.enabled = repository.enabled and not repository.use_remote_url
    bpy.context.preferences.system.use_online_access = True
    with ui.inside():
        runpy.run_path(str(Path(__file__).with_name("tutorial_scene.py")))["add_robot"]().location = 0, 0, 0
        hero().pose.bones["Head"].rotation_quaternion = 0.8, 0.6, 0, 0
        hero().pose.bones["Hips"].keyframe_insert("location")
        bpy.ops.wm.save_as_mainfile(filepath=stage.path("shoot.blend"))
    ui.look_at((*stage.demo(rate=60).joints[:, 0, :2].mean(0), 0.9), 4.5, turn=60)
    yield from ui.show_tab("Takewright")
    sidebar().live, sidebar().solve = True, False
    yield from ui.pause()


def follow(left):
    yield from click(left)
    yield from ui.until(is_following)
    yield from ui.picture("live-body", viewport_and_timeline())
    bpy.context.scene.takewright.live.character = hero()
    yield from ui.until(is_posed)
    places = []
    while len(places) < 3 or np.ptp(places, axis=0)[1].max() < 0.5:
        assert len(places) < 100
        yield from ui.pause(0.2)
        yield from ui.until(is_following)
        points = dict(zip(LIVE.connection.view.labels, LIVE.connection.view.points, strict=True))
        waist = np.mean([point for name, point in points.items() if name.endswith("WT")], axis=0)
        places.append((np.array(hero().pose.bones["Hips"].head[:2]), waist[:2]))
    robot, actor = np.swapaxes(places, 0, 1)
    assert np.abs(robot - SIZE * actor).max() < 0.15, places


def record(right):
    yield from click(right)
    yield from ui.until(lambda: LIVE.connection.view.recorded > 2)
    yield from ui.picture("live", viewport_and_timeline())
    yield from click(right)
    assert take().name == "Take_001" and Path(take().takewright.source).samefile("recordings/Take_001.c3d")
    assert session().rate == 60 and len(session().solves[0].root) > 120 and session().take.layout.name == "cmu-41"
    yield from ui.until(is_posed)


def disturb(left, own):
    """Playing its animation, an undo step that was made while live, deleting the rig, and another file."""
    for is_playing in (True, False):
        with ui.inside():
            bpy.ops.screen.animation_play()
        yield from ui.until(lambda is_playing=is_playing: is_posed() != is_playing)
    with ui.inside():
        bpy.ops.ed.undo_push(message="While live")
    yield from click(left)
    assert state_of(hero()) == own
    with ui.inside():
        bpy.ops.ed.undo_push(message="Afterwards")
        bpy.ops.ed.undo()
    assert state_of(hero()) == own
    yield from click(left)
    yield from ui.until(is_posed)
    with ui.inside():
        stage.ops.live_record()
        bpy.ops.wm.save_mainfile()
    yield from ui.until(is_posed)
    bpy.data.objects.remove(hero())
    yield from ui.until(lambda: LIVE.connection.view.recorded > 0.5)
    worker = LIVE.connection._worker.process
    with ui.inside():
        bpy.ops.wm.revert_mainfile()
    yield from ui.pause()
    assert LIVE.connection is None and worker.poll() is not None and state_of(hero()) == own
    assert [path.name for path in LIVE.unsolved] == ["Take_002.c3d"]
    LIVE.unsolved.clear()


def connect_and_record():
    yield from prepare_the_scene()
    own, keys, rate = state_of(hero()), stage.keys(hero().animation_data.action), bpy.context.scene.render.fps
    left = yield from ui.find_button("live_connect")  # Disconnect takes its place, with Record or Stop to the right
    right = left[0] + 0.4 * ui.region("UI").width, left[1]
    replay = start_replay()
    try:
        yield from follow(left)
        yield from record(right)
        yield from disturb(left, own)
        with ui.inside():
            stage.ops.live_connect()
        yield from ui.until(is_posed)
        addon_utils.disable(stage.PACKAGE)
        assert LIVE.connection is None and state_of(hero()) == own
        addon_utils.enable(stage.PACKAGE)
    finally:
        replay.kill()
        bpy.context.preferences.system.use_online_access = False
    assert stage.same_keys(keys, stage.keys(hero().animation_data.action)) and bpy.context.scene.render.fps == rate


PARTS = (connect_and_record,)
