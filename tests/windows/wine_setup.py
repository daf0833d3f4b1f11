"""Gathers Wine, a Windows Python and Windows bpy under build/wine, once. Nothing is installed outside that folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parents[2] / "build" / "wine"
PYTHON, BPY, NUMPY = "3.11", "bpy==4.5.*", "numpy==1.26.4"  # as in Blender 4.5, whose integers are 32 bits on Windows
OLD_VISUAL_CPP = "14.29"
WINE_PACKAGES = ("wine64", "libwine", "libz-mingw-w64")


class NoWine(Exception):
    """This computer cannot run Windows programs, and why."""


def cached(name, make):
    """The folder that `make` fills. One that was left half made is made again."""
    folder, ready = CACHE / name, CACHE / f"{name}.ready"
    if not ready.exists():
        shutil.rmtree(folder, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        make(folder)
        ready.touch()
    return folder


def fetch(*command, **variables):
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise NoWine(f"{Path(command[0]).name} could not fetch what the tests need: {done.stderr[-500:]}")


def find_wine():
    """Wine's loader, its server, and the variables that they need."""
    if not shutil.which("micromamba"):
        raise NoWine("micromamba is not on the PATH, and a Windows Python is fetched with it")
    if shutil.which("wine") and shutil.which("wineserver"):
        return "wine", "wineserver", {}
    if not shutil.which("apt-get"):
        raise NoWine("Wine is not on the PATH, and there is no apt-get to fetch it with")
    root = cached("debian", _unpack_wine)
    loader, server = (root / "usr/lib/wine" / name for name in ("wine64", "wineserver64"))
    libraries = ":".join(str(root / prefix / "x86_64-linux-gnu") for prefix in ("usr/lib", "lib"))
    return loader, server, {"WINELOADER": str(loader), "WINESERVER": str(server), "LD_LIBRARY_PATH": libraries}


def _unpack_wine(root):
    """With the libraries that the system lacks. apt keeps its state here too, so this needs no privileges."""
    for name in ("lists", "archives"):
        (root / "apt" / name / "partial").mkdir(parents=True)
    apt = [
        "apt-get",
        "-qq",
        f"-oDir::State::lists={root}/apt/lists",
        f"-oDir::Cache={root}/apt",
        "-oDebug::NoLocking=1",
    ]
    fetch(*apt, "update")
    fetch(*apt, "install", "--download-only", "--no-install-recommends", "--reinstall", *WINE_PACKAGES)
    for package in root.glob("apt/archives/*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    shutil.rmtree(root / "apt")
    (root / "usr/lib/wine/wineserver").unlink(missing_ok=True)  # a script that knows only the system's folders
    # The package's install script would give Wine its zlib, with the mark of a built-in library after the DOS header.
    zlib = bytearray((root / "usr/x86_64-w64-mingw32/lib/zlib1.dll").read_bytes())
    zlib[64:96] = b"Wine builtin DLL".ljust(32, b"\0")
    (root / "usr/lib/x86_64-linux-gnu/wine/x86_64-windows/zlib1.dll").write_bytes(zlib)


def _from_conda(name, *wanted):
    command = ["micromamba", "create", "-yq", "--platform=win-64", "-c", "conda-forge", *wanted]
    return cached(name, lambda folder: fetch(*command, "-p", folder, CONDA_OVERRIDE_WIN="10"))


def _from_pip(name, *wanted):
    command = [sys.executable, "-m", "pip", "install", "--no-compile", "--only-binary=:all:", "--platform=win_amd64"]
    return cached(name, lambda folder: fetch(*command, f"--python-version={PYTHON}", "--target", folder, *wanted))


def python_folder():
    return _from_conda("python", f"python={PYTHON}")


def old_visual_cpp_folder():
    return _from_conda("old-visual-cpp", "--no-deps", f"vc14_runtime={OLD_VISUAL_CPP}")


def numpy_folder():
    return _from_pip("numpy", NUMPY)


def bpy_folder():
    return _from_pip("bpy", BPY, NUMPY)
