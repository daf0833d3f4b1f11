from pathlib import Path

import bpy_harness
import pytest
from releases import RELEASES

CHECKS = Path(__file__).with_name("blend_checks.py")


@pytest.fixture(scope="module", params=bpy_harness.wanted())
def faults(request, tmp_path_factory):
    try:
        python = bpy_harness.python_with_bpy(request.param)
    except bpy_harness.NoBpy as reason:
        bpy_harness.skip_outside_ci(reason)
    extension = bpy_harness.build_zip(tmp_path_factory.mktemp("dist"))
    return bpy_harness.run_checks(python, extension, CHECKS, tmp_path_factory.mktemp("blender"), RELEASES)


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("check", bpy_harness.checks_in(CHECKS))
def test_in_blender(faults, check, release):
    if fault := faults[f"{check}-{release}"]:
        pytest.fail(fault, pytrace=False)
