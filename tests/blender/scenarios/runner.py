"""Installs the zip, then runs the checks named on standard input, each in an empty scene, and prints how they went."""

import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path
from unittest import SkipTest


def install(extension):
    import bpy

    assert not any(map(importlib.util.find_spec, ("takewright", "scipy", "onnxruntime"))) or Path("installed").exists()
    bpy.ops.extensions.package_install_files(filepath=extension, repo="user_default", enable_on_install=True)
    Path("installed").touch()


def main():
    results = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # Blender prints too
    install(sys.argv[1])
    import stage

    for line in sys.stdin:
        module, name = line.strip().split(".")
        try:
            stage.clear()
            getattr(importlib.import_module(module), name)()
            outcome = "pass", ""
        except SkipTest as reason:
            outcome = "skip", str(reason)
        except Exception:
            outcome = "fail", traceback.format_exc()
        print(json.dumps(outcome), file=results)
    stage.leave()


if __name__ == "__main__":
    main()
