"""Writes the Blender extension to dist/: the add-on, the core with its weights, and the wheels that they need."""

import argparse
import hashlib
import platform
import runpy
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from dataclasses import dataclass
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any

# pip has to be there anyway, so its copy of `packaging` lets this script run on a bare Python.
from pip._vendor.packaging.requirements import Requirement
from pip._vendor.packaging.utils import canonicalize_name

ROOT = Path(__file__).resolve().parent
ADDON, CACHE = ROOT / "blender_addon", ROOT / "build" / "wheels"

BUNDLE = tomllib.loads((ADDON / "wheels.toml").read_text("utf-8"))
SHIPPED_NUMPY = BUNDLE["shipped_numpy"]
MOST_BYTES = 200_000_000  # of the default build
VERSION_FILE = Path("core/takewright/version.py")
VERSION = runpy.run_path(str(ROOT / VERSION_FILE))["__version__"]
OLDEST_BLENDER, OLDEST_TO_READ_PYTHON_TAGS = "4.2.0", "4.2.23"


@dataclass(frozen=True)
class Platform:
    system: str
    sys_platform: str
    machine: str
    wheel_tags: tuple[str, ...]


PLATFORMS = {
    "linux-x64": Platform("Linux", "linux", "x86_64", ("manylinux_2_28_x86_64", "manylinux2014_x86_64")),
    "windows-x64": Platform("Windows", "win32", "AMD64", ("win_amd64",)),
    "macos-arm64": Platform("Darwin", "darwin", "arm64", ("macosx_14_0_arm64",)),
}


class BuildError(Exception):
    """One line that says why no zip was written."""


def this_platform() -> str:
    for name, one in PLATFORMS.items():
        if (one.system, one.machine) == (platform.system(), platform.machine()):
            return name
    raise BuildError(f"this platform has no build: give --platform, from {', '.join(PLATFORMS)}")


def build(name: str, folder: Path, flavour: str = "default", published_core: Path | None = None) -> Path:
    """With `published_core`, every wheel keeps its bytes and its name, as Blender's extensions platform requires."""
    if flavour == "cuda" and PLATFORMS[name].system == "Darwin":
        raise BuildError("there is no CUDA for macOS: the default build uses its GPU")
    if published_core and not published_core.name.startswith(f"takewright-{VERSION}-"):
        raise BuildError(f"{published_core.name} is not the wheel of takewright {VERSION}, which this add-on needs")
    with tempfile.TemporaryDirectory() as scratch:
        core = published_core or build_core(Path(scratch))
        wheels: dict[str, Path] = {}
        for python in SHIPPED_NUMPY:
            for_python = [core, *(_download(pin, name, python) for pin in pins(python, flavour))]
            check_dependencies(for_python, PLATFORMS[name], python)
            wheels |= {wheel.name: wheel for wheel in for_python}
        names = list(wheels) if published_core else oldest_python_first(list(wheels))
        wheels = {f"wheels/{inside}": wheel for inside, wheel in zip(names, wheels.values(), strict=True)}
        manifest = _manifest(name, OLDEST_TO_READ_PYTHON_TAGS if published_core else OLDEST_BLENDER, sorted(wheels))
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"takewright-{VERSION}-{name}{'-cuda' * (flavour == 'cuda')}.zip"
        return write_zip(path, manifest, wheels, flavour)


def build_core(scratch: Path) -> Path:
    """The wheel of this checkout."""
    source = scratch / "source"
    for name in ("core", "weights"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "checkpoints"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    (source / VERSION_FILE).write_text(f'__version__ = "{local_version(source)}"\n', "utf-8")
    _pip("wheel", "--no-deps", "--wheel-dir", str(scratch), str(source))
    return next(scratch.glob("*.whl"))


def local_version(source: Path) -> str:
    """With the sources' digest. Blender keeps an installed wheel of the same version, however it has changed."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, source.rglob("*"))):
        digest.update(path.relative_to(source).as_posix().encode() + path.read_bytes())
    return f"{VERSION}+h{digest.hexdigest()[:10]}"


def oldest_python_first(names: list[str]) -> list[str]:
    """Equivalent file names, with which Blender 4.2.0 picks each package's first wheel, that of its own Python.

    It ignores Python tags, and takes the highest version and then the last name. A build tag sorts before a Python
    tag, and it reads a version that starts with "v" as 0. Later releases have only one wheel to choose from.
    """
    first: dict[str, str] = {}
    renamed = []
    for name in names:
        package, version, tags = name.split("-", 2)
        if package in first:
            name = f"{package}-{version}-0-{tags}" if version == first[package] else f"{package}-v{version}-{tags}"
        first.setdefault(package, version)
        renamed.append(name)
    return renamed


def packages(flavour: str) -> dict[str, dict[str, Any]]:
    return {name: package for name, package in BUNDLE["packages"].items() if package.get("only", flavour) == flavour}


def pins(python: str, flavour: str) -> list[str]:
    versions = {name: package["version"] for name, package in packages(flavour).items()}
    return [f"{name}=={one if isinstance(one, str) else one[python]}" for name, one in versions.items()]


def check_dependencies(wheels: list[Path], target: Platform, python: str) -> None:
    """Blender installs the wheels without looking at what they need, so a missing one would only show in use."""
    metadata = [_metadata(wheel) for wheel in wheels]
    versions = {"numpy": SHIPPED_NUMPY[python]} | {name: version for name, version, _ in metadata}
    waived = {"numpy"}  # of the core's needs; the tests run it on each Blender's own numpy
    if "onnxruntime-gpu" in versions:
        waived.add("onnxruntime-ep-webgpu")  # which the core does not use beside CUDA
        if "onnxruntime" in versions:
            raise BuildError("onnxruntime and onnxruntime-gpu install the same files, so a zip may hold only one")
        versions["onnxruntime"] = versions["onnxruntime-gpu"]
    environment = {
        "extra": "",
        "os_name": "nt" if target.system == "Windows" else "posix",
        "platform_machine": target.machine,
        "platform_system": target.system,
        "python_full_version": f"{python}.0",
        "python_version": python,
        "sys_platform": target.sys_platform,
    }
    for name, _, needs in metadata:
        for need in needs:
            if name == "takewright" and need.name in waived:
                continue
            found = versions.get(canonicalize_name(need.name))
            if (not need.marker or need.marker.evaluate(environment)) and not (found and found in need.specifier):
                raise BuildError(f"{name} needs {need}, and the zip for Python {python} has {found or 'none'}")


def _metadata(wheel: Path) -> tuple[str, str, list[Requirement]]:
    with zipfile.ZipFile(wheel) as archive:
        path = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        fields = BytesHeaderParser().parsebytes(archive.read(path))
    needs = [Requirement(line) for line in fields.get_all("Requires-Dist", [])]
    return canonicalize_name(fields["Name"]), fields["Version"], needs


def _download(pin: str, name: str, python: str) -> Path:
    folder = CACHE / name / python / pin.replace("==", "-")
    if not any(folder.glob("*.whl")):
        tags = [f"--platform={tag}" for tag in PLATFORMS[name].wheel_tags]
        _pip("download", "--no-deps", "--only-binary=:all:", f"--python-version={python}", *tags, f"-d{folder}", pin)
    return next(folder.glob("*.whl"))


def _pip(*arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=False).returncode:
        raise BuildError(f"pip {arguments[0]} failed for {arguments[-1]}")


def _manifest(name: str, oldest_blender: str, wheels: list[str]) -> str:
    listed = "".join(f'  "./{wheel}",\n' for wheel in wheels)
    fixed = (ADDON / "blender_manifest.toml").read_text("utf-8")
    heading = f'version = "{VERSION}"\nplatforms = ["{name}"]\nblender_version_min = "{oldest_blender}"\n'
    return f"{heading}wheels = [\n{listed}]\n{fixed}"


def _credits(flavour: str) -> str:
    bundled = packages(flavour).items()
    rows = "".join(f"| [{name}]({one['home']}) | {one['by']} | {one['licence']} |\n" for name, one in bundled)
    return (
        "# Credits\n\nThese packages are bundled unchanged. Each wheel in `wheels/` holds its licence in full, and\n"
        "those of the libraries built into it. MODEL_CARD.md credits the data behind the trained models.\n\n"
        f"| Package | By | Licence |\n|---|---|---|\n{rows}"
    )


def write_zip(path: Path, manifest: str, wheels: dict[str, Path], flavour: str, most_bytes: int = MOST_BYTES) -> Path:
    draft = path.with_suffix(".part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        archive.write(ROOT / "LICENSE", "LICENSE")
        archive.write(ROOT / "weights" / "MODEL_CARD.md", "MODEL_CARD.md")
        archive.writestr("CREDITS.md", _credits(flavour))
        for source in sorted(ADDON.rglob("*.py")):
            archive.write(source, source.relative_to(ADDON))
        for inside, wheel in wheels.items():
            archive.write(wheel, inside, zipfile.ZIP_STORED)
    if (size := draft.stat().st_size) > most_bytes and flavour == "default":
        draft.unlink()
        raise BuildError(f"{path.name} would be {size / 1e6:.0f} MB, and the limit is {most_bytes / 1e6:.0f} MB")
    return draft.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", nargs="+", choices=[*PLATFORMS, "all"], help="default: this computer's")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder to write to")
    parser.add_argument("--cuda", action="store_true", help="bundle onnxruntime-gpu, for NVIDIA cards, not onnxruntime")
    parser.add_argument("--core", type=Path, metavar="WHEEL", help="the published core, for the extensions platform")
    options = parser.parse_args()
    try:
        names = options.platform or [this_platform()]
        every = [name for name, one in PLATFORMS.items() if not (options.cuda and one.system == "Darwin")]
        for name in every if "all" in names else names:
            path = build(name, options.output, "cuda" if options.cuda else "default", options.core)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB)")
    except (BuildError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
