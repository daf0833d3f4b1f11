"""The package as a user gets it: installed outside the checkout, with nothing but its dependencies."""

import os
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import takewright

CHECKOUT = Path(__file__).parents[1]


def run(*words, cwd=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(words, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, with_pip=True)
    return folder / ("Scripts" if sys.platform == "win32" else "bin")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_solves_a_take(source, programs, tmp_path):
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, CHECKOUT)
    elif not (CHECKOUT / ".git").exists():
        pytest.skip("not a git checkout")
    run(programs / "pip", "uninstall", "-y", "takewright")
    run(programs / "pip", "install", next(tmp_path.glob("*.whl"), f"git+{CHECKOUT.as_uri()}"))
    assert "torch" not in run(programs / "pip", "freeze")
    takewright.write_markers(tmp_path / "raw.c3d", takewright.demo_take(2, 30).cloud)
    run(programs / "takewright", "solve", "raw.c3d", "-o", "out.bvh", cwd=tmp_path)
    assert len(takewright.read_bvh(tmp_path / "out.bvh").root) == 60


@pytest.mark.skipif("TAKEWRIGHT_TEST_CUDA" not in os.environ, reason="set TAKEWRIGHT_TEST_CUDA: needs a card and 2 GB")
def test_the_cuda_runtime_can_take_the_usual_ones_place(programs, tmp_path):
    run(programs / "pip", "install", CHECKOUT)
    run(programs / "pip", "uninstall", "-y", "onnxruntime")
    run(programs / "pip", "install", "onnxruntime-gpu[cuda,cudnn]")
    takewright.write_markers(tmp_path / "raw.c3d", takewright.demo_take(2, 30).cloud)
    said = run(programs / "takewright", "solve", "raw.c3d", "-o", "out.bvh", "--device", "gpu", cwd=tmp_path)
    assert "Device: GPU (CUDA)" in said


@pytest.mark.parametrize(
    ("system", "machine", "release", "has_webgpu"),
    [
        ("linux", "x86_64", "6.1.0-22-amd64", True),
        ("linux", "aarch64", "5.15.22.1-generic", True),
        ("win32", "AMD64", "10", True),
        ("darwin", "arm64", "23.6.0", True),
        ("darwin", "arm64", "22.6.0", False),  # macOS 13
        ("darwin", "x86_64", "24.1.0", False),
    ],
)
def test_each_platform_asks_only_for_wheels_that_it_has(system, machine, release, has_webgpu):
    """Without WebGPU's wheel, a platform also has no onnxruntime after 1.23.2. WebGPU needs 1.24.4."""
    environment = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    listed = map(
        Requirement, tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    )
    needs = [need for need in listed if not need.marker or need.marker.evaluate(environment)]
    assert any(need.name == "onnxruntime-ep-webgpu" for need in needs) == has_webgpu
    assert all("1.23.2" in need.specifier for need in needs if need.name == "onnxruntime") != has_webgpu
