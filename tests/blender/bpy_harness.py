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


def checks_in(*scripts):
    """Their `check_` functions, as check_runner.py names them."""
    return [
        f"{script.stem}.{name}"
        for script in scripts
        for name in re.findall(r"^def (check_\w+)", script.read_text("utf-8"), re.MULTILINE)
    ]


def read_outcomes(output):
    """Each outcome that check_runner.py has printed, with its traceback or reason."""
    return [json.loads(line) for line in re.findall(r"^OUTCOME (.*)", output, re.MULTILINE)]


def report(outcome, text):
    import pytest

    if outcome == "skip":
        pytest.skip(text)
    if outcome != "pass":
        pytest.fail(text, pytrace=False)


class Blender:
    """A bpy process with the built zip in it, which runs the checks of the modules in `folder`."""

    def __init__(self, choice, folder, tmp_path_factory):
        try:
            python = python_with_bpy(choice)
        except NoBpy as reason:
            skip_outside_ci(reason)
        self.extension = build_zip(tmp_path_factory.mktemp("dist"))
        self._command = [python, CHECK_RUNNER, self.extension, folder]
        self._home = tmp_path_factory.mktemp("blender")
        self._process = None

    def check(self, check, *arguments):
        """Fails or skips the test as the check does. A crash fails one check, and the next gets a new process."""
        if self._process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            place = {"cwd": self._home, "env": environment(self._home / "settings")}
            self._process = subprocess.Popen(self._command, errors="replace", bufsize=1, **pipes, **place)
        print(check, *arguments, file=self._process.stdin)
        output = ""
        for line in self._process.stdout:
            if outcomes := read_outcomes(line):
                return report(*outcomes[0])
            output += line
        return report("fail", f"Blender ended with code {self.close()}:\n{output[-3000:]}")

    def close(self):
        """Returns the exit code, if a process was running."""
        process, self._process = self._process, None
        if process:
            process.communicate()
        return process and process.returncode


def environment(home):
    """Blender's settings go to `home`, and nothing of the checkout is on the path."""
    return {key: value for key, value in os.environ.items() if key != "PYTHONPATH"} | {
        "BLENDER_USER_RESOURCES": str(home)
    }
