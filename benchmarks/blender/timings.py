"""The half of operators.py that runs inside Blender."""

import sys
import time
from dataclasses import astuple
from importlib import import_module
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from probes import OperatorCost, leave, show_table, stop_worker, timed

FRONT_VIEW = np.array([[0.2, 0, 0, 0], [0, 0, 0.4, -0.4], [0, 0, 0, 0], [0, 0, 0, 1]])
VIEWS: tuple[tuple[str, set[str], int], ...] = (  # with the number of picked markers
    ("the viewport's overlays and the strip", set(), 1),
    ("those and one marker's curves", {"CURVES"}, 1),
    ("those and six markers' curves", {"CURVES"}, 6),
    ("those and the health view too", {"CURVES", "HEALTH"}, 6),
)


def addon(module: str) -> Any:
    return import_module(f"bl_ext.user_default.takewright.{module}")


def redraw_times(take: bpy.types.Object) -> list[tuple[str, ...]]:
    """Up to the arrays that are handed to the GPU, with every overlay on. The Timeline zooms and pans each time."""
    scene, canvas_type, rows = bpy.context.scene, addon("overlays.canvas").Canvas, []
    shown, rng, firsts = scene.takewright.overlays, np.random.default_rng(0), []
    for toggle in shown.bl_rna.properties:
        if toggle.type == "BOOLEAN":
            setattr(shown, toggle.identifier, True)
    for title, views, picked in VIEWS:
        shown.views, times = views, []
        addon("scene.picks").pick(take.takewright, take.takewright.session().take.names[:picked])
        for frame in range(1, scene.frame_end, max(scene.frame_end // 200, 1)):
            reach = scene.frame_end * rng.choice([0.002, 0.02, 0.2, 1])
            scene.frame_current, start = frame, time.perf_counter()
            view, timeline = canvas_type(FRONT_VIEW, (1920, 1080)), canvas_type(np.eye(4), (1920, 500))
            addon("overlays.drawing").paint_take(view, scene, take, take.takewright.session())
            addon("overlays.timeline").paint_timeline(
                timeline, scene, take, (frame - reach, frame + reach), (1920, 500)
            )
            for canvas in (view, timeline):
                canvas.arrays(), canvas.line_arrays()
            times.append(1000 * (time.perf_counter() - start))
        rows.append(
            (
                f"A redraw of {title}",
                "{:.1f} ms, {:.1f} at the 95th percentile".format(*np.percentile(times, [50, 95])),
                "4 ms",
            )
        )
        firsts.append(times[0])
    return [*rows, ("The first redraw after an edit, with both views", f"{sum(firsts) / 1000:.2f} s", "0.3 s")]


def corrections(take: bpy.types.Object) -> OperatorCost:
    """The median of five swaps, each of one second."""
    settings, runs = take.takewright, []
    settings.marker, settings.other, settings.scope, settings.use_range = "LKNE", "RKNE", "RANGE", True
    for start in np.linspace(0.1, 0.8, 5) * bpy.context.scene.frame_end:
        settings.range_start, settings.range_end = start, start + 24
        runs.append(astuple(timed(bpy.ops.takewright.swap_labels)))
    settings.use_range = False
    return OperatorCost(*np.median(runs, axis=0))


def start_afresh() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.takewright.load_layout(filepath="sixty.json")
    bpy.ops.ed.undo_push(message="Start")
    stop_worker()


def tour(size: str) -> tuple[dict[str, OperatorCost], list[tuple[str, ...]]]:
    """Each operator on the whole of a take, and the figures that have targets."""
    start_afresh()
    ops, ego = bpy.ops.takewright, bpy.context.scene.takewright.ego
    ego.poses_file, ego.camera_file = f"{size}.npz", f"{size}.txt"
    refined, batch = timed(ops.refine_and_solve), timed(ops.solve_batch, directory=f"{size}-batch")
    start_afresh()
    runs = {"Import Markers, with the worker's start": timed(ops.import_markers, filepath=f"{size}.c3d")}
    take, runs["Label & Solve"] = bpy.data.objects[size], timed(ops.label_and_solve)
    runs |= {"Swap over 1 s": corrections(take), "Update Keys": timed(ops.update_keys)}
    targets = against_targets(take, *runs.values())
    for name in (
        "next_problem",
        "fix_problem",
        "fill_gaps",
        "despike",
        "smooth",
        "lock_feet",
        "auto_clean",
        "learn_layout",
    ):
        runs[getattr(ops, name).get_rna_type().name] = timed(getattr(ops, name))
    targets += [
        ("Longest block of any clean-up tool", f"{max(run.blocked for run in list(runs.values())[4:]):.2f} s", "0.3 s"),
        *redraw_times(take),
    ]
    runs |= {"Export C3D": timed(ops.export_c3d, filepath="out"), "Export BVH": timed(ops.export_bvh, filepath="out")}
    rig = bpy.data.objects.new("Rig", take.takewright.actors[0].armature.object.data.copy())
    bpy.context.scene.collection.objects.link(rig)
    take.takewright.actors[0].rig.object, take.takewright.reduce_keys = rig, True
    runs["Update Keys on a rig, reduced"] = timed(ops.update_keys)
    return runs | {"Refine & Solve, with the worker's start": refined, "Solve a Batch": batch}, targets


def against_targets(
    take: bpy.types.Object, imported: OperatorCost, solved: OperatorCost, swap: OperatorCost, keyed: OperatorCost
) -> list[tuple[str, ...]]:
    sizes, picked = [], timed(bpy.ops.takewright.pick_point, location=(0, 0, 1))
    for compress in (False, True):
        bpy.ops.wm.save_as_mainfile(filepath=str(Path("take.blend").absolute()), compress=compress, copy=True)
        sizes.append(Path("take.blend").stat().st_size / 1e6)
    own = sum(len(part.data) for part in take.takewright.parts) / 1e6
    blocks = ", ".join(f"{run.blocked:.2f}" for run in (imported, solved, swap, keyed))
    undo = ", ".join(f"{run.undo_memory:.0f}" for run in (solved, swap, picked))
    return [
        ("Import, with the worker's start", f"{imported.total:.2f} s", "3 s"),
        ("Keys made and written", f"{keyed.total:.2f} s", "4 s"),
        ("Longest block: of an import, a solve, a swap, Update Keys", f"{blocks} s", "0.3 s"),
        (
            "Blender's own update and undo step: after a solve, a swap",
            f"{solved.pushed:.2f}, {swap.pushed:.2f} s",
            "0.3 s",
        ),
        ("A swap over 1 s: solved again, keyed and posed", f"{swap.total:.2f} s", "1 s"),
        (".blend: plain, compressed, the take without keys", f"{sizes[0]:.0f}, {sizes[1]:.0f}, {own:.0f} MB", ""),
        ("Undo step: of a solve, a swap, a pick", f"{undo} MB", ""),
    ]


def main() -> None:
    bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
    (small, _), (large, targets) = tour("small"), tour("large")
    show_table((f"bpy {bpy.app.version_string}", "Measured", "Target"), targets)
    cell = "{0.total:.2f} s | {0.blender_peak:.0f} + {0.worker_peak:.0f} MB".format
    head = ("Operator", "Small", "Blender + worker", "Large", "Blender + worker")
    show_table(head, [(name, cell(small[name]), cell(large[name])) for name in small])
    leave()


if __name__ == "__main__":
    main()
