"""How long Blender is blocked while results land on a 36,000-frame take, with and without a character.

Run with no arguments, it installs the extension into bpy and runs itself there.
"""

import os
import runpy
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

SECONDS = 300
TESTS = Path(__file__).resolve().parents[2] / "tests" / "blender"


def timed(name: str, operator: Any) -> None:
    """A job's steps are what Blender runs between two looks at the mouse. The undo step follows the last."""
    import bpy

    job, steps = import_module("stage").addon("operators.base").WorkerOperator, []

    def run(self: Any, context: Any, take: Any) -> None:
        mark = time.thread_time()
        for stage, _ in self.steps(context, take):
            steps.append(time.thread_time() - mark)
            time.sleep(0.003 * (stage != "Writing keys"))
            mark = time.thread_time()
        steps.append(time.thread_time() - mark)

    start, job.run = time.perf_counter(), run
    assert operator() == {"FINISHED"}
    mark = time.thread_time()
    bpy.context.view_layer.update()
    bpy.ops.ed.undo_push(message=name)
    undo, total = time.thread_time() - mark, time.perf_counter() - start
    print(f"| {name} | {total:.2f} s | {max(steps):.2f} s | {undo:.2f} s |", flush=True)


def measure() -> None:
    import bpy

    stage, rigs, ops = import_module("stage"), import_module("rigs"), bpy.ops.takewright
    stage.clear()
    take = stage.imported(stage.demo(SECONDS).cloud)
    settings = take.takewright
    settings.marker, settings.other, settings.scope = "LKNE", "RKNE", "RANGE"
    bpy.ops.ed.undo_push(message="Start")
    print("| Operator | In all | Longest step | Blender's undo step |\n|---|---|---|---|")
    timed("Label & Solve", ops.label_and_solve)
    stage.set_range(take, 9000, 9120)
    timed("Swap over 1 s", ops.swap_labels)
    rigs.clothe(rigs.character(take))
    timed("Update Keys, with a skinned character", ops.update_keys)
    stage.set_range(take, 18000, 18120)
    timed("Swap over 1 s, with it", ops.swap_labels)
    timed("Add Body", ops.add_body)
    stage.leave()


def main() -> None:
    if sys.argv[1:]:
        import bpy

        bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
        return measure()
    harness = runpy.run_path(str(TESTS / "bpy_harness.py"))
    with tempfile.TemporaryDirectory() as scratch:
        command = [harness["python_with_bpy"](harness["wanted"]()[0]), __file__, harness["build_zip"](Path(scratch))]
        environment = harness["environment"](Path(scratch, "settings")) | {"PYTHONPATH": os.fspath(TESTS / "scenarios")}
        subprocess.run(command, cwd=scratch, env=environment, check=True)


if __name__ == "__main__":
    main()
