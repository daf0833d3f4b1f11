"""python check_runner.py ZIP FILE [CASE...]: installs the zip into bpy, and runs each `check_` function of the file.

Each runs in a folder of its own. Its traceback, or nothing if it passed, goes to faults.json.
With cases, each check is called once with each of them, and is named `check_name-CASE`.
"""

import json
import os
import runpy
import sys
import traceback
from contextlib import chdir
from functools import partial
from pathlib import Path

import bpy

extension, script, *cases = sys.argv[1:]
bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
sys.path[0] = str(Path(script).parent)
try:
    checks = {name: value for name, value in runpy.run_path(script).items() if name.startswith("check_")}
except Exception:
    traceback.print_exc()
    os._exit(1)  # as below
if cases:
    checks = {f"{name}-{case}": partial(check, case) for name, check in checks.items() for case in cases}

faults = {}
for name, check in checks.items():
    Path(name).mkdir()
    try:
        with chdir(name):
            check()
        faults[name] = ""
    except Exception:
        faults[name] = traceback.format_exc()
bpy.ops.preferences.addon_disable(module="bl_ext.user_default.takewright")  # which stops the worker
Path("faults.json").write_text(json.dumps(faults), "utf-8")
os._exit(0)  # the bpy module can hang while Python shuts down
