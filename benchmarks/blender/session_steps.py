"""The half of session.py that runs inside Blender. It uses only what release 0.2.0 has too."""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import bpy
from probes import leave, stop_worker, timed

PACKAGE = "bl_ext.user_default.takewright"


def main() -> None:
    extension, take_file, pause = sys.argv[1:]
    if Path("costs.json").exists():
        bpy.ops.preferences.addon_enable(module=PACKAGE)
    else:
        bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    ops = bpy.ops.takewright
    # The first run after an installation compiles the wheels' modules, which is no part of any step.
    ops.load_demo(seconds=1)
    ops.label_and_solve()
    ops.auto_clean()
    stop_worker()
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.ed.undo_push(message="Start")
    costs = {}

    def run(step: str, operator: Any, **arguments: Any) -> None:
        time.sleep(float(pause))
        costs[step] = asdict(timed(operator, **arguments))

    run("Import", ops.import_markers, filepath=take_file)
    settings = bpy.context.view_layer.objects.active.takewright
    run("Label & Solve", ops.label_and_solve)
    run("Fill", ops.fill_gaps)
    run("Smooth", ops.smooth)
    run("Auto Clean", ops.auto_clean)
    scene = bpy.context.scene
    settings.marker, settings.other = settings.session().take.names[:2]
    settings.scope, settings.use_range = "RANGE", True
    settings.range_start = scene.frame_end / 2
    settings.range_end = settings.range_start + scene.render.fps
    run("Swap over 1 s", ops.swap_labels)
    Path("costs.json").write_text(json.dumps(costs), "utf-8")
    leave()


if __name__ == "__main__":
    main()
