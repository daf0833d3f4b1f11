"""Runs each `check_` function of scenarios/ in one bpy process, into which the built zip has been installed."""

import re
import zipfile
from contextlib import closing

import bpy_harness
import pytest

CHECKS = bpy_harness.checks_in(*sorted(bpy_harness.SCENARIOS.glob("*.py")))


@pytest.fixture(scope="module", params=bpy_harness.wanted())
def blender(request, tmp_path_factory):
    with closing(bpy_harness.Blender(request.param, bpy_harness.SCENARIOS, tmp_path_factory)) as running:
        yield running


@pytest.mark.parametrize("check", CHECKS)
def test_in_blender(blender, check):
    blender.check(check)


def test_the_zip_holds_wheels_for_both_pythons_and_no_numpy(blender):
    extension = blender.extension
    with zipfile.ZipFile(extension) as archive:
        wheels = " ".join(name for name in archive.namelist() if name.endswith(".whl"))
    for package in ("scipy", "onnxruntime"):
        assert re.search(rf"{package}-\S*cp311", wheels) and re.search(rf"{package}-\S*cp313", wheels)
    assert all(f"/{name}-" in wheels for name in ("takewright", "onnxruntime_ep_webgpu", "loky"))
    assert "numpy" not in wheels and "onnxruntime_gpu" not in wheels
    assert extension.stat().st_size < 200e6
