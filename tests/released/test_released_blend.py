from contextlib import closing
from pathlib import Path

import bpy_harness
import pytest
from releases import RELEASES

CHECKS = Path(__file__).with_name("blend_checks.py")


@pytest.fixture(scope="module", params=bpy_harness.wanted())
def blender(request, tmp_path_factory):
    with closing(bpy_harness.Blender(request.param, CHECKS.parent, tmp_path_factory)) as running:
        yield running


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.parametrize("check", bpy_harness.checks_in(CHECKS))
def test_in_blender(blender, check, release):
    blender.check(check, release)
