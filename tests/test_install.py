"""The package as a user gets it: installed outside the checkout, with nothing but its dependencies."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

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


@pytest.mark.skipif("TAKEWRIGHT_TEST_CUDA" not in os.environ, reason="set TAKEWRIGHT_TEST_CUDA to download 2 GB")
def test_the_cuda_runtime_can_take_the_usual_ones_place(programs, tmp_path):
    run(programs / "pip", "install", CHECKOUT)
    run(programs / "pip", "uninstall", "-y", "onnxruntime")
    run(programs / "pip", "install", "onnxruntime-gpu[cuda,cudnn]")
    takewright.write_markers(tmp_path / "raw.c3d", takewright.demo_take(2, 30).cloud)
    said = run(programs / "takewright", "solve", "raw.c3d", "-o", "out.bvh", cwd=tmp_path)
    assert "Device: GPU (CUDA)" in said or "Device: CPU, after GPU (CUDA) failed" in said
    assert "Failed to load" not in said
