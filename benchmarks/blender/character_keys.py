"""How long Blender is blocked while results land on a 36,000-frame take, with a character.

Run with no arguments, it installs the extension into bpy and runs itself there.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

SECONDS = 300
TESTS = Path(__file__).resolve().parents[2] / "tests" / "blender"


def measure() -> None:
    import bpy
    import probes

    stage, rigs, ops = import_module("stage"), import_module("rigs"), bpy.ops.takewright
    stage.clear()
    take = stage.imported(stage.demo(SECONDS).cloud)
    settings = take.takewright
    settings.marker, settings.other, settings.scope = "LKNE", "RKNE", "RANGE"
    bpy.ops.ed.undo_push(message="Start")
    costs = {"Label & Solve": probes.timed(ops.label_and_solve)}
    rigs.clothe(rigs.character(take))
    costs["Update Keys, with a skinned character"] = probes.timed(ops.update_keys)
    costs["Smooth, with it"] = probes.timed(ops.smooth)
    stage.set_range(take, 18000, 18120)
    costs["Swap over 1 s, with it"] = probes.timed(ops.swap_labels)
    costs["Add Body"] = probes.timed(ops.add_body)
    rows = [(name, f"{cost.total:.2f} s", f"{cost.blocked:.2f} s") for name, cost in costs.items()]
    probes.show_table(("Operator", "In all", "Longest block"), rows)
    probes.leave()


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
