"""The Windows zip on Windows Python. docs/installing.md says what this proves, and what it does not."""

import json
import platform
import sys
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import bpy_harness
import numpy as np
import pytest
import wine_setup
from wine import Wine, windows_path

import takewright

CHECKS = Path(__file__).with_name("windows_checks.py")
pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="Wine is set up only on x86-64 Linux"
)

TAKES = ["прыжок", "歩く", "open"]


def or_skip(set_up):
    try:
        return set_up()
    except wine_setup.NoWine as reason:
        bpy_harness.skip_outside_ci(reason)


@pytest.fixture(scope="module")
def wine():
    running = or_skip(Wine)
    yield running
    running.stop()


@pytest.fixture(scope="module")
def extension(wine, tmp_path_factory):
    return bpy_harness.build_zip(tmp_path_factory.mktemp("dist"), "--platform", "windows-x64")


@pytest.fixture(scope="module")
def python(wine, extension, tmp_path_factory):
    """With the zip's wheels, and no Blender."""
    site = tmp_path_factory.mktemp("site")
    with zipfile.ZipFile(extension) as archive:
        for name in archive.namelist():
            if name.endswith(".whl") and "cp313" not in name:
                zipfile.ZipFile(archive.open(name)).extractall(site)
    return partial(wine.python, packages=[site, or_skip(wine_setup.numpy_folder)])


@pytest.fixture(scope="module")
def cloud():
    return takewright.demo_take(2, 30).cloud


def test_the_demo(python, tmp_path):
    code, output = python("-m", "takewright", "demo", cwd=tmp_path)
    assert code == 0 and "Traceback" not in output, output
    motions = [takewright.read_bvh(path) for path in tmp_path.rglob("*.bvh")]
    assert motions and all(np.isfinite(motion.joints).all() for motion in motions)


def test_a_batch_with_non_latin_names_two_drives_and_an_open_output(wine, python, cloud, tmp_path):
    for name in TAKES:
        takewright.write_markers(tmp_path / f"{name}.c3d", cloud)
    with tempfile.TemporaryDirectory(dir=wine.drive_c) as on_c:
        arguments = [
            "solve",
            *(f"{name}.c3d" for name in TAKES),
            "-o",
            "solved",
            "--labelled",
            f"C:\\{Path(on_c).name}",
        ]
        code, output = python("-m", "takewright", *arguments, cwd=tmp_path)
        assert code == 0 and "Traceback" not in output, output
        assert sorted(path.stem for path in Path(on_c).glob("*.c3d")) == sorted(TAKES)
        motion = takewright.solve(takewright.label(takewright.read_markers(tmp_path / "open.c3d")))
        takewright.write_bvh(tmp_path / "linux.bvh", motion)
        on_linux = takewright.read_bvh(tmp_path / "linux.bvh")
        for name in TAKES:
            joints = takewright.read_bvh(tmp_path / "solved" / f"{name}.bvh").joints
            assert np.linalg.norm(joints - on_linux.joints, axis=2).max() < 0.005

        # Two takes change, while another program holds the result of one.
        for name in ("open", "歩く"):
            takewright.write_markers(tmp_path / f"{name}.c3d", takewright.demo_take(1, 30).cloud)
        holding = "import runpy; held = open('solved/open.bvh'); runpy.run_module('takewright', run_name='__main__')"
        code, output = python("-c", holding, *arguments, cwd=tmp_path)
    assert code == 1 and "Traceback" not in output, output
    entries = json.loads((tmp_path / "solved/batch-report.json").read_bytes())["takes"]
    assert {entry["name"]: "error" in entry for entry in entries} == {"прыжок": False, "歩く": False, "open": True}
    frames = {name: len(takewright.read_bvh(tmp_path / "solved" / f"{name}.bvh").root) for name in TAKES}
    assert frames == {"прыжок": 60, "歩く": 30, "open": 60}


def test_writers_that_share_a_file_lose_nothing(python, tmp_path):
    code, output = python(Path(__file__).with_name("shared_counter.py"), cwd=tmp_path)
    assert code == 0, output
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"counter.txt": "60"}


def test_the_worker_under_quick_polling(python, tmp_path):
    code, output = python(Path(__file__).with_name("quick_polling.py"), cwd=tmp_path)
    assert code == 0, output


def test_an_old_visual_cpp_runtime_gets_a_plain_message(python, cloud, tmp_path):
    takewright.write_markers(tmp_path / "take.c3d", cloud)
    library = windows_path(or_skip(wine_setup.old_visual_cpp_folder) / "msvcp140.dll")
    loading = f"import ctypes, runpy; ctypes.WinDLL({library!r}); runpy.run_module('takewright', run_name='__main__')"
    code, output = python("-c", loading, "solve", "take.c3d", "-o", "take.bvh", cwd=tmp_path)
    assert code == 1 and len(output.splitlines()) == 1, output
    assert f"is {wine_setup.OLD_VISUAL_CPP}" in output and "install the latest Visual C++" in output


@pytest.fixture(scope="module")
def outcomes(wine, extension, tmp_path_factory):
    home = tmp_path_factory.mktemp("blender") / "Мария 山田"
    home.mkdir()
    folders = {"BLENDER_USER_RESOURCES": windows_path(home / "settings")}
    packages = [or_skip(wine_setup.bpy_folder)]
    checks = bpy_harness.checks_in(CHECKS)
    command = [bpy_harness.CHECK_RUNNER, extension, CHECKS.parent, *checks]
    code, output = wine.python(*command, cwd=home, packages=packages, **folders)
    assert code == 0, output[-3000:]
    return dict(zip(checks, bpy_harness.read_outcomes(output), strict=True))


@pytest.mark.parametrize("check", bpy_harness.checks_in(CHECKS))
def test_in_blender_under_a_non_latin_path(outcomes, check):
    bpy_harness.report(*outcomes[check])
