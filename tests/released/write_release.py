"""python write_release.py ZIP FOLDER: writes a release's files with that release's zip, on a Python that has bpy.

Run it once for each release, in the checkout that the zip was built from, with BLENDER_USER_RESOURCES set to an
empty folder. Blender saves HOME in its file browser, so set that to a path that names nobody.
"""

import json
import os
import shutil
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path

import bpy
import numpy as np
from releases import SHOOT

ROOT = Path(__file__).resolve().parents[2]
extension, folder = (Path(argument).resolve() for argument in sys.argv[1:])
bpy.ops.extensions.package_install_files(filepath=str(extension), repo="user_default", enable_on_install=True)
sys.path.append(str(ROOT / "tests/blender/scenarios"))

# These need the package that the zip brings.
import blend_values  # noqa: E402
import example_inputs  # noqa: E402
from blend_checks import add_headset_objects  # noqa: E402
from corrections import key_a_nod  # noqa: E402
from rigs import character, clothe  # noqa: E402

import takewright  # noqa: E402
from takewright.cli import main  # noqa: E402

PAGES = """blender-actors blender-egocentric blender-scripting character cleanup command-line contacts egocentric
formats props python retargeting solving"""
REPORT_OPTIONS = ["--clean"]
ops = bpy.ops.takewright


def set_range(take, first_frame, last_frame):
    take.use_range, take.range_start, take.range_end = True, first_frame, last_frame


def write_reports():
    Path("day1").mkdir()
    takewright.write_markers("day1/demo.c3d", example_inputs.make_demo().cloud)
    example_inputs.write_take_with_swapped_knees("day1/swapped.c3d")
    assert not main(["solve", "day1/swapped.c3d", "-o", "one.bvh", "--report", "report.json", *REPORT_OPTIONS])
    assert not main(["solve", "day1", "-o", "solved", "--workers", "1"])
    for report in (Path("report.json"), Path("solved/batch-report.json")):
        text = report.read_text("utf-8").replace(str(Path("day1").resolve()), SHOOT)
        (folder / report.name).write_text(text, "utf-8")
    shutil.copytree("solved", folder / "solved", ignore=shutil.ignore_patterns("*batch-report*"))
    takewright.learn_layout([takewright.read_markers("day1/swapped.c3d")], "studio").save(folder / "layout.json")


def mend_markers(take):
    set_range(take, 11, 15)
    take.marker, take.other, take.scope = "LWRA", "LWRB", "RANGE"
    ops.swap_labels()

    set_range(take, 23, 27)
    bpy.context.scene.frame_set(25)
    session = take.session()
    ops.pick_point(location=session.take.points[blend_values.GHOST_SAMPLE, session.marker("T10")])
    take.scope = "RANGE"
    ops.mark_ghost()

    set_range(take, 1, 32)  # the gaps after it stay, as problems
    ops.fill_gaps()
    take.use_range = False
    ops.despike()
    ops.smooth()


def set_up_actor(take):
    actor = take.actors[0]
    actor.markers["LTHI"].weight = 0.25
    actor.markers["RBAC"].name = "Scapula"
    actor.bones["LeftLeg"].nudge.z = 0.01
    actor.bones["Head"].turn.x = -0.125
    ops.apply_set_up()
    ops.add_body()
    ops.calibrate_actor(name="Mei")
    ops.save_actor(filepath="actor.json")


def key_character(take):
    rig = character(take.id_data, prefix="")
    clothe(rig)
    blend_values.select_take("Demo")
    ops.match_bones()
    take.actors[0].bone_map["Neck"].bone = ""
    take.actors[0].reach[0] = 0.5
    take.root_motion = "ROOT"
    ops.update_keys()
    key_a_nod(rig)

    set_range(take, 10, blend_values.PINNED_LIMB_FRAME + 1)
    take.limb = "RightArm"
    ops.pin_limb()

    set_range(take, 10, 30)
    ops.add_clip(name="Start")
    set_range(take, 24, 46)
    ops.add_clip(name="Walk", loop=True)


def add_marker_take():
    example_inputs.write_take_with_stick("Demo.c3d", seconds=4)
    ops.load_layout(filepath=str(folder / "layout.json"))
    ops.import_markers(filepath="Demo.c3d")
    ops.label_and_solve()
    take = blend_values.select_take("Demo")
    take.source = f"{SHOOT}/Demo.c3d"
    mend_markers(take)
    set_up_actor(take)

    bpy.context.scene.cursor.location = example_inputs.STICK[0]
    bpy.context.scene.frame_set(1)
    ops.rename_prop(name="Stick")
    ops.pivot_prop()
    ops.save_prop(filepath="prop.json")

    set_range(take, 3, 7)
    take.feet, take.sole_part = "Right", "Toe"
    ops.remove_contact()
    take.use_range, take.feet = False, "BOTH"
    ops.lock_feet()
    key_character(take)

    take.use_range = False
    gaps = [index for index, problem in enumerate(take.problems) if problem.kind == "GAP"]
    take.problem_index = gaps[0]
    ops.ignore_problem()


def add_egocentric_takes():
    ops.load_demo(seconds=2, egocentric=True)
    ops.refine_take()
    ops.lock_feet()

    ego = bpy.context.scene.takewright.ego
    ego.poses_from = "HEADSET"
    tracked = add_headset_objects()
    ego.head, ego.left_hand, ego.right_hand = tracked
    ops.refine_and_solve()
    bpy.context.view_layer.objects.active.name = "Headset Demo"
    for one in tracked:
        bpy.data.objects.remove(one)


def to_plain(value):
    """As JSON can hold it, with its numbers rounded to a tenth of a millimetre."""
    text = json.dumps(value, default=lambda array: np.asarray(array).tolist())
    return json.loads(text, parse_float=lambda number: round(float(number), 4))


def write_expected_values():
    """They are read from the saved file, one to a line."""
    bpy.ops.wm.open_mainfile(filepath=str(Path("takes.blend").absolute()))
    parts = [f' "report_options": {json.dumps(REPORT_OPTIONS)}']
    for key, (name, read) in blend_values.TAKES.items():
        values = to_plain(read(blend_values.select_take(name)))
        lines = ",\n".join(f'  "{field}": {json.dumps(value)}' for field, value in values.items())
        parts.append(f' "{key}": {{\n{lines}\n }}')
    (folder / "expected.json").write_text("{\n" + ",\n".join(parts) + "\n}\n", "utf-8")


def write_folder():
    (folder / "docs").mkdir(parents=True)
    for page in PAGES.split():
        shutil.copy(ROOT / "docs" / f"{page}.md", folder / "docs")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_reports()
        bpy.ops.wm.read_homefile(use_empty=True)
        add_marker_take()
        add_egocentric_takes()
        bpy.ops.wm.save_as_mainfile(filepath=str(Path("takes.blend").absolute()), compress=True)
        for name in ("takes.blend", "actor.json", "prop.json"):
            shutil.copy(name, folder)
        write_expected_values()


status = 0
try:
    write_folder()
except Exception:
    traceback.print_exc()
    status = 1
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.takewright")  # which stops the worker
os._exit(status)  # the bpy module can hang while Python shuts down
