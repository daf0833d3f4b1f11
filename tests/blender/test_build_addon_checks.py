import re
import runpy
import zipfile
from importlib import metadata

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


def test_a_changed_core_gets_another_version_so_that_blender_installs_it(tmp_path):
    versions = set()
    for needs in ("scipy", "tqdm"):
        stamped = BUILD["stamped"](wheel(tmp_path, "takewright", "0.1", needs), "0.1")
        [found] = metadata.distributions(path=[str(stamped)])
        assert found.requires == [needs] and stamped.name.startswith(f"takewright-{found.version}-")
        assert zipfile.Path(stamped, f"takewright-{found.version}.dist-info/METADATA").exists()
        versions.add(found.version)
    assert len(versions) == 2


def pinned(python, flavour):
    return {pin.split("==")[0] for pin in BUILD["pins"](python, flavour)}


def test_the_cuda_build_swaps_onnx_runtime():
    for python in ("3.11", "3.13"):
        default, cuda = pinned(python, "default"), pinned(python, "cuda")
        assert default - cuda == {"onnxruntime", "onnxruntime-ep-webgpu"} and cuda - default == {"onnxruntime-gpu"}


def test_onnxruntime_gpu_stands_in_for_onnxruntime_and_never_beside_it(tmp_path):
    core = wheel(tmp_path, "takewright", "1", "onnxruntime>=1.20", "onnxruntime-ep-webgpu")
    gpu = wheel(tmp_path, "onnxruntime_gpu", "1.30")
    check([core, gpu])
    with pytest.raises(BUILD["BuildError"], match="needs onnxruntime-ep-webgpu"):
        check([core, wheel(tmp_path, "onnxruntime", "1.30")])
    with pytest.raises(BUILD["BuildError"], match="only one"):
        check([core, gpu, wheel(tmp_path, "onnxruntime", "1.30")])


def test_there_is_no_cuda_build_for_macos(tmp_path):
    with pytest.raises(BUILD["BuildError"], match="no CUDA"):
        BUILD["build"]("macos-arm64", tmp_path, "cuda")


@pytest.mark.parametrize("flavour", ["default", "cuda"])
def test_the_zip_credits_the_packages_in_it(tmp_path, flavour):
    with zipfile.ZipFile(BUILD["write_zip"](tmp_path / "addon.zip", "", {}, flavour)) as archive:
        credits = archive.read("CREDITS.md").decode()
        assert {"LICENSE", "MODEL_CARD.md", "operators/base.py"} <= set(archive.namelist())
    for python in ("3.11", "3.13"):
        assert set(re.findall(r"\| \[(.+)\]\(https://", credits)) == pinned(python, flavour) >= {"scipy"}


def test_a_zip_over_the_size_limit_is_not_written(tmp_path):
    with pytest.raises(BUILD["BuildError"], match="the limit is"):
        BUILD["write_zip"](tmp_path / "addon.zip", "", {}, "default", most_bytes=1000)
    assert not list(tmp_path.iterdir())
