"""Builds the extension, and runs scripts on a Python that holds nothing but bpy."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = Path(__file__).with_name("scenarios")
CHECK_RUNNER = Path(__file__).with_name("check_runner.py")

# Each version's Python, and what else has to be pinned for it to be like Blender's own.
VERSIONS = {"4.2": ("3.11", ["numpy==1.24.3"]), "4.5": ("3.11", []), "5.0": ("3.11", []), "5.2": ("3.13", [])}
_RUNNING = "{}.{}".format(*sys.version_info)
_built = {}


class NoBpy(Exception):
    """There is no bpy for this platform, or no Python or libraries that it runs on."""


def wanted():
    """Each is a version of bpy, or the path of a Python that has it."""
    return os.environ.get("TAKEWRIGHT_BPY", "5.2" if _RUNNING == "3.13" else "4.5").split(",")


def python_with_bpy(choice):
    if choice not in VERSIONS:
        return Path(choice).absolute()
    folder, (version, pins) = (ROOT / "build" / f"bpy-{choice}").resolve(), VERSIONS[choice]
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / "ready").exists():
        base = sys.executable if version == _RUNNING else shutil.which(f"python{version}")
        if base is None or subprocess.run([base, "-V"], capture_output=True).returncode:
            raise NoBpy(f"bpy {choice} needs python{version} on the PATH")
        subprocess.run([base, "-m", "venv", folder], check=True)
        pip = [python, "-m", "pip", "install", "--no-compile", f"bpy=={choice}.*", *pins]
        done = subprocess.run(pip, capture_output=True, text=True, env=environment(folder))
        if "No matching distribution found for bpy" in done.stderr and "Retrying" not in done.stderr:
            raise NoBpy(f"bpy {choice} is not published for this platform")
        assert done.returncode == 0, done.stderr
        loading = [python, "-c", "import bpy, os; os._exit(0)"]
        done = subprocess.run(loading, capture_output=True, text=True, env=environment(folder))
        if done.returncode:
            raise NoBpy(f"bpy {choice} does not load; .ci/run lists the libraries that it needs: {done.stderr[-200:]}")
        (folder / "ready").touch()
    return python


def build_zip(folder, *options):
    """Built once in a process: a later call gets the zip that is in the first call's folder."""
    if options not in _built:
        subprocess.run([sys.executable, ROOT / "build_addon.py", "--output", folder, *options], check=True)
        _built[options] = next(Path(folder).glob("*.zip"))
    return _built[options]


def skip_outside_ci(reason):
    import pytest  # the benchmarks use this module without it

    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(reason))


def checks_in(script):
    return re.findall(r"^def (check_\w+)", script.read_text("utf-8"), re.MULTILINE)


def run_checks(python, extension, script, home, cases=()):
    """Each check's traceback, or "" if it passed, in a Blender that has just installed the extension.

    With `cases`, each check is called with each of them, and its key is `name-case`.
    """
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    command = [python, CHECK_RUNNER, extension, script, *cases]
    done = subprocess.run(command, cwd=home, env=environment(home / "settings"), **output)
    assert done.returncode == 0, done.stdout[-3000:]
    return json.loads((home / "faults.json").read_bytes())


def environment(home):
    """Blender's settings go to `home`, and nothing of the checkout is on the path."""
    return {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {
        "BLENDER_USER_RESOURCES": str(home)
    }
