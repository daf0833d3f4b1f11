"""The half of blender_speed.py that runs inside Blender."""

import os
import re
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np

FRONT_VIEW = np.array([[0.2, 0, 0, 0], [0, 0, 0.4, -0.4], [0, 0, 0, 0], [0, 0, 0, 1]])


def addon(module: str) -> Any:
    return import_module(f"bl_ext.user_default.takewright.{module}")


def memory() -> float:
    """MB that Blender itself has allocated."""
    bpy.context.preferences.view.show_statusbar_memory = True
    found = re.search(r"Memory: ([\d.]+) (.)iB", bpy.data.screens[0].statusbar_info())
    assert found
    return float(found[1]) * {"M": 2**20, "G": 2**30}[found[2]] / 1e6


def timed(operator: Callable[[], Any]) -> dict[str, float]:
    """An operator naps wherever, from a button, it would hand control back to the interface."""
    marks, nap = [time.perf_counter()], time.sleep

    def noted_nap(seconds: float) -> None:
        marks.append(time.perf_counter())
        nap(seconds)
        marks.append(time.perf_counter())

    with patch("time.sleep", noted_nap):
        assert operator() == {"FINISHED"}
    bpy.context.view_layer.update()
    done, before = time.perf_counter(), memory()
    bpy.ops.ed.undo_push(message="Timed")
    end = time.perf_counter()
    return {
        "total": end - marks[0],
        "blocked": np.diff(marks)[::2].max(initial=0),
        "landing": end - marks[-1],
        "undo": end - done,
        "undo_memory": memory() - before,
    }


def redraw_time(take: bpy.types.Object) -> float:
    """Up to the arrays that are handed to the GPU, with every overlay on."""
    scene, drawing, canvas_type = bpy.context.scene, addon("overlays.drawing"), addon("overlays.canvas").Canvas
    for toggle in scene.takewright.overlays.bl_rna.properties:
        if toggle.type == "BOOLEAN":
            setattr(scene.takewright.overlays, toggle.identifier, True)
    times = []
    for frame in range(1, scene.frame_end, 37):
        scene.frame_current, start = frame, time.perf_counter()
        view, strip = canvas_type(FRONT_VIEW, (1920, 1080)), canvas_type(np.eye(4), (1920, 100))
        drawing.paint_take(view, scene, take, take.takewright.session())
        drawing.paint_timeline(strip, scene, take, (1, scene.frame_end), (1920, 100))
        for canvas in (view, strip):
            canvas.arrays()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def corrections(take: bpy.types.Object) -> dict[str, float]:
    """The median of five swaps, each of one second."""
    settings, runs = take.takewright, []
    settings.marker, settings.other, settings.scope, settings.use_range = "LKNE", "RKNE", "RANGE", True
    for start in range(1000, 6000, 1000):
        settings.range_start, settings.range_end = start, start + 24
        runs.append(timed(bpy.ops.takewright.swap_labels))
    return {key: float(np.median([run[key] for run in runs])) for key in runs[0]}


def main() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    ops, worker = bpy.ops.takewright, addon("operators.base").WORKER
    ops.load_layout(filepath="sixty.json")
    worker.stop()
    bpy.ops.ed.undo_push(message="Start")
    imported = timed(lambda: ops.import_markers(filepath="long.c3d"))
    take, solved = bpy.data.objects["long"], timed(ops.label_and_solve)
    redraw, corrected = redraw_time(take), corrections(take)
    picked = timed(lambda: ops.pick_point(location=(0, 0, 1)))
    keyed, sizes = timed(ops.update_keys), []
    for compress in (False, True):
        bpy.ops.wm.save_as_mainfile(filepath=str(Path("long.blend").absolute()), compress=compress, copy=True)
        sizes.append(Path("long.blend").stat().st_size / 1e6)
    own = sum(len(part.data) for part in take.takewright.parts) / 1e6
    blocked = max(run["blocked"] for run in (imported, solved, corrected, keyed))
    rows = [
        ("Import, with the worker's start", f"{imported['total']:.2f} s", "3 s"),
        ("Label & Solve", f"{solved['total']:.0f} s", ""),
        ("Keys made and written (Update Keys)", f"{keyed['total']:.2f} s", "4 s"),
        ("Longest block while the worker computes", f"{blocked:.3f} s", "0.2 s"),
        ("Block when a solve's result lands", f"{solved['landing']:.2f} s", ""),
        ("All overlays and the strip, Python per redraw", f"{1000 * redraw:.1f} ms", "4 ms"),
        ("A swap over 1 s: solved again, keyed and posed", f"{corrected['total']:.2f} s", "1 s"),
        (
            "Of that: landing it, and of that the undo step",
            f"{corrected['landing']:.2f} s, {corrected['undo']:.2f} s",
            "",
        ),
        (".blend: plain, compressed, the take without keys", f"{sizes[0]:.0f}, {sizes[1]:.0f}, {own:.0f} MB", ""),
        (
            "Undo step: of a solve, a swap, a pick",
            ", ".join(f"{r['undo_memory']:.0f}" for r in (solved, corrected, picked)) + " MB",
            "",
        ),
    ]
    print(f"\n| bpy {bpy.app.version_string} | Measured | Target |\n|---|---|---|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows), flush=True)
    worker.stop()
    os._exit(0)  # the bpy module can hang while Python shuts down


if __name__ == "__main__":
    main()
