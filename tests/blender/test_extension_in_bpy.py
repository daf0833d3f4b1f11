"""Runs each `check_` function of scenarios/ in one bpy process, into which the built zip has been installed."""

import json
import os
import re
import subprocess
import zipfile

import bpy_harness
import pytest

CHECKS = [
    f"{path.stem}.{name}"
    for path in sorted(bpy_harness.SCENARIOS.glob("*.py"))
    for name in re.findall(r"^def (check_\w+)", path.read_text("utf-8"), re.MULTILINE)
]


class Blender:
    def __init__(self, python, extension, home):
        self.log = home / "log.txt"
        self._command = [python, bpy_harness.SCENARIOS / "runner.py", extension]
        self._home, self._process = home, None

    def run(self, check):
        """The outcome, and its traceback or reason. A crash fails one check, and the next gets a new process."""
        if self._process is None or self._process.poll() is not None:
            self.close()
            with self.log.open("w") as log:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log, "text": True}
                environment = bpy_harness.environment(self._home / "settings")
                self._process = subprocess.Popen(self._command, cwd=self._home, env=environment, bufsize=1, **pipes)
        self._process.stdin.write(check + "\n")
        if line := self._process.stdout.readline():
            return json.loads(line)
        code = self._process.wait()
        return "fail", f"Blender ended with code {code}:\n{self.log.read_text(errors='replace')[-3000:]}"

    def close(self):
        if self._process:
            self._process.communicate()


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return bpy_harness.build_zip(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module", params=bpy_harness.wanted())
def blender(request, tmp_path_factory):
    try:
        python = bpy_harness.python_with_bpy(request.param)
    except bpy_harness.NoBpy as reason:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(reason))
    running = Blender(python, request.getfixturevalue("extension"), tmp_path_factory.mktemp("blender"))
    yield running
    running.close()


@pytest.mark.parametrize("check", CHECKS)
def test_in_blender(blender, check):
    outcome, text = blender.run(check)
    if outcome == "skip":
        pytest.skip(text)
    if outcome != "pass":
        pytest.fail(text, pytrace=False)


def test_the_zip_holds_wheels_for_both_pythons_and_no_numpy(blender, extension):
    with zipfile.ZipFile(extension) as archive:
        wheels = " ".join(name for name in archive.namelist() if name.endswith(".whl"))
    for package in ("scipy", "onnxruntime"):
        assert re.search(rf"{package}-\S*cp311", wheels) and re.search(rf"{package}-\S*cp313", wheels)
    assert all(f"/{name}-" in wheels for name in ("takewright", "onnxruntime_ep_webgpu", "loky"))
    assert "numpy" not in wheels and "onnxruntime_gpu" not in wheels
    assert extension.stat().st_size < 200e6
