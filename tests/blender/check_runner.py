"""python check_runner.py ZIP FOLDER [CHECK...]: installs the zip into bpy, and runs checks from the folder's modules.

A check is `module.function`, and then any arguments after spaces. If none is given, they are read from standard input.
Each runs in an empty scene and in a folder of its own. A line that starts with `OUTCOME` then says how it went.
"""

import json
import os
import sys
import tempfile
import traceback
from contextlib import chdir
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from unittest import SkipTest

import bpy


def install(extension):
    is_restart = Path("installed").exists()
    assert is_restart or not any(map(find_spec, ("takewright", "scipy", "onnxruntime")))
    bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    Path("installed").touch()


def run(check):
    """The outcome, and its reason or traceback."""
    name, *arguments = check.split()
    module, function = name.split(".")
    try:
        bpy.ops.wm.read_homefile(use_empty=True)
        checking = getattr(import_module(module), function)
        with chdir(tempfile.mkdtemp(prefix=f"{module}-", dir=Path.cwd())):
            checking(*arguments)
    except SkipTest as reason:
        return "skip", str(reason)
    except Exception:
        return "fail", traceback.format_exc()
    return "pass", ""


def main():
    extension, folder, *checks = sys.argv[1:]
    install(extension)
    sys.path[0] = folder
    for check in checks or sys.stdin:
        outcome = run(check)
        print(f"\nOUTCOME {json.dumps(outcome)}", flush=True)
    import_module("bl_ext.user_default.takewright.operators.base").WORKER.stop()
    os._exit(0)  # the bpy module can hang while Python shuts down


if __name__ == "__main__":
    main()
