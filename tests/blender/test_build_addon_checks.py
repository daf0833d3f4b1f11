import re
import runpy
import tomllib
import zipfile
from pathlib import Path

import pytest
from bpy_harness import ROOT, build_zip
from packaging.utils import parse_wheel_filename
from packaging.version import Version

import takewright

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
    versions = []
    for code in ("speed = 1", "speed = 2", "speed = 1"):
        (tmp_path / "module.py").write_text(code)
        versions.append(Version(BUILD["make_local_version"](tmp_path)))
    assert versions[0] == versions[2] != versions[1] and versions[0].public == takewright.__version__


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return build_zip(tmp_path_factory.mktemp("dist"))


def wheels_of(extension):
    with zipfile.ZipFile(extension) as archive:
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
        return manifest, {Path(name).name: archive.read(name[2:]) for name in manifest["wheels"]}


def test_blender_4_2_0_which_ignores_python_tags_gets_the_wheels_of_its_python(extension):
    def rank(name):  # as that release has it
        numbers = re.match(r"(\d+)\.(\d+)\.(\d+)", name.split("-")[1])
        return [int(number) for number in numbers.groups()] if numbers else [0, 0, 0], name

    manifest, wheels = wheels_of(extension)
    chosen = {parse_wheel_filename(name)[0]: name for name in sorted(wheels, key=rank)}
    assert manifest["blender_version_min"] == "4.2.0" and any("cp313" in name for name in wheels)
    assert [name for name in chosen.values() if "cp313" in name] == []


def test_the_build_for_the_extensions_platform_leaves_every_wheel_as_published(tmp_path):
    core = wheel(tmp_path, "takewright", takewright.__version__)
    manifest, wheels = wheels_of(BUILD["build"](BUILD["detect_platform"](), tmp_path, published_core=core))
    published = {path.name: path for path in [core, *BUILD["CACHE"].rglob("*.whl")]}
    assert core.name in wheels and all(data == published[name].read_bytes() for name, data in wheels.items())
    assert manifest["copyright"] and Version(manifest["blender_version_min"]) > Version("4.2.0")
    with pytest.raises(BUILD["BuildError"], match="is not the wheel"):
        BUILD["build"]("linux-x64", tmp_path, published_core=wheel(tmp_path, "takewright", "0.0.1"))


def test_the_bundled_protobuf_suits_extensions_that_need_one_below_5(extension):
    [name] = [name for name in wheels_of(extension)[1] if name.startswith("protobuf-")]
    assert parse_wheel_filename(name)[1].major < 5


def pinned(python, flavour):
    return {pin.split("==")[0] for pin in BUILD["list_pins"](python, flavour)}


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
