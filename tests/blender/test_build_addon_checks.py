import runpy
import zipfile

import pytest
from bpy_harness import ROOT

BUILD = runpy.run_path(str(ROOT / "build_addon.py"))


def wheel(folder, name, version, *needs):
    path = folder / f"{name}-{version}-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {need}" for need in needs)]
        archive.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
    return path


def check(wheels, platform="linux-x64"):
    BUILD["check_dependencies"](wheels, BUILD["PLATFORMS"][platform], "3.11")


def test_a_dependency_counts_on_the_platform_that_is_built_for(tmp_path):
    bars = wheel(tmp_path, "bars", "1", 'Tint_Kit; platform_system == "Windows"', 'docs; extra == "docs"')
    check([bars])
    check([bars, wheel(tmp_path, "tint-kit", "2")], "windows-x64")
    with pytest.raises(BUILD["BuildError"], match="bars needs Tint_Kit"):
        check([bars], "windows-x64")


def test_a_wheel_must_accept_the_numpy_that_blender_ships(tmp_path):
    with pytest.raises(BUILD["BuildError"], match=r"has 1\.24\.3"):
        check([wheel(tmp_path, "maths", "1", "numpy>=2")])


def test_the_zip_credits_every_pinned_package(tmp_path):
    with zipfile.ZipFile(BUILD["write_zip"](tmp_path / "addon.zip", "", {})) as archive:
        credits = archive.read("CREDITS.md").decode()
        assert {"LICENSE", "MODEL_CARD.md", "operators/base.py"} <= set(archive.namelist())
    for python in ("3.11", "3.13"):
        pinned = [pin.split("==")[0] for pin in BUILD["pins"](python)]
        assert "scipy" in pinned and all(f"| [{name}](https://" in credits for name in pinned)


def test_a_zip_over_the_size_limit_is_not_written(tmp_path):
    with pytest.raises(BUILD["BuildError"], match="the limit is"):
        BUILD["write_zip"](tmp_path / "addon.zip", "", {}, most_bytes=1000)
    assert not list(tmp_path.iterdir())
