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
ADDON = ROOT / "blender_addon"
CACHE = ROOT / "build" / "wheels"

BUNDLE = tomllib.loads((ADDON / "wheels.toml").read_text("utf-8"))
SHIPPED_NUMPY = BUNDLE["shipped_numpy"]  # for each Python version, the oldest numpy that a Blender ships with it
MOST_BYTES = 200_000_000  # of the default build
VERSION_FILE = Path("core/takewright/version.py")
VERSION = runpy.run_path(str(ROOT / VERSION_FILE))["__version__"]
OLDEST_BLENDER = "4.2.0"
OLDEST_TO_READ_PYTHON_TAGS = "4.2.23"


@dataclass(frozen=True)
class Platform:
    """A system that a zip is built for, as Python's `platform` and `sys` modules and pip name it."""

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


def detect_platform() -> str:
    for name, target in PLATFORMS.items():
        if target.system == platform.system() and target.machine == platform.machine():
            return name
    raise BuildError(f"this platform has no build: give --platform, from {', '.join(PLATFORMS)}")


def has_flavour(platform_name: str, flavour: str) -> bool:
    return flavour != "cuda" or PLATFORMS[platform_name].system != "Darwin"


def build(platform_name: str, folder: Path, flavour: str = "default", published_core: Path | None = None) -> Path:
    """Writes one platform's zip into `folder`, and returns its path.

    Args:
        flavour: "default", or "cuda" to bundle onnxruntime-gpu.
        published_core: The core's wheel, in place of one built from this checkout. Every wheel then keeps its bytes
            and its name, as Blender's extensions platform requires.
    """
    if not has_flavour(platform_name, flavour):
        raise BuildError("there is no CUDA for macOS: the default build uses its GPU")
    if published_core and not published_core.name.startswith(f"takewright-{VERSION}-"):
        raise BuildError(f"{published_core.name} is not the wheel of takewright {VERSION}, which this add-on needs")
    with tempfile.TemporaryDirectory() as scratch:
        core = published_core or build_core(Path(scratch))
        wheels = gather_wheels(core, platform_name, flavour)
        names = [wheel.name for wheel in wheels]
        if published_core:
            oldest_blender = OLDEST_TO_READ_PYTHON_TAGS
        else:
            oldest_blender = OLDEST_BLENDER
            names = rename_for_oldest_blender(names)
        members = {f"wheels/{name}": wheel for name, wheel in zip(names, wheels, strict=True)}
        manifest = _format_manifest(platform_name, oldest_blender, sorted(members))
        folder.mkdir(parents=True, exist_ok=True)
        suffix = "-cuda" if flavour == "cuda" else ""
        return write_zip(folder / f"takewright-{VERSION}-{platform_name}{suffix}.zip", manifest, members, flavour)


def gather_wheels(core: Path, platform_name: str, flavour: str) -> list[Path]:
    """The wheels for every Python that Blender ships, the oldest Python's first. One that suits several comes once."""
    by_name: dict[str, Path] = {}
    for python in SHIPPED_NUMPY:
        downloaded = [_download(pin, platform_name, python) for pin in list_pins(python, flavour)]
        wheels = [core, *downloaded]
        check_dependencies(wheels, PLATFORMS[platform_name], python)
        by_name |= {wheel.name: wheel for wheel in wheels}
    return list(by_name.values())


def build_core(scratch: Path) -> Path:
    """Builds the wheel of this checkout in the folder `scratch`."""
    source = scratch / "source"
    for name in ("core", "weights"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__", "checkpoints"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    version = make_local_version(source)
    (source / VERSION_FILE).write_text(f'__version__ = "{version}"\n', "utf-8")
    _run_pip("wheel", "--no-deps", "--wheel-dir", str(scratch), str(source))
    return next(scratch.glob("*.whl"))


def make_local_version(source: Path) -> str:
    """Adds the sources' digest, since Blender keeps an installed wheel of the same version, however it has changed."""
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, source.rglob("*"))):
        digest.update(path.relative_to(source).as_posix().encode() + path.read_bytes())
    return f"{VERSION}+h{digest.hexdigest()[:10]}"


def rename_for_oldest_blender(names: list[str]) -> list[str]:
    """Equivalent file names, with which Blender 4.2.0 picks each package's first wheel, that of its own Python.

    It ignores Python tags, and takes the highest version and then the last name. A build tag sorts before a Python
    tag, and it reads a version that starts with "v" as 0. Later releases have only one wheel to choose from.
    """
    first_versions: dict[str, str] = {}
    renamed = []
    for name in names:
        package, version, tags = name.split("-", 2)
        if package not in first_versions:
            first_versions[package] = version
            renamed.append(name)
        elif version == first_versions[package]:
            renamed.append(f"{package}-{version}-0-{tags}")
        else:
            renamed.append(f"{package}-v{version}-{tags}")
    return renamed


def select_packages(flavour: str) -> dict[str, dict[str, Any]]:
    """The entries of wheels.toml that this flavour bundles, by name."""
    return {name: package for name, package in BUNDLE["packages"].items() if package.get("only", flavour) == flavour}


def list_pins(python: str, flavour: str) -> list[str]:
    """Each bundled package as `name==version`. In wheels.toml a version is one text, or one for each Python."""
    pins = []
    for name, package in select_packages(flavour).items():
        version = package["version"]
        if not isinstance(version, str):
            version = version[python]
        pins.append(f"{name}=={version}")
    return pins


def check_dependencies(wheels: list[Path], target: Platform, python: str) -> None:
    """Blender installs the wheels without looking at what they need, so a missing one would only show in use."""
    metadata = [_read_metadata(wheel) for wheel in wheels]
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
            if need.marker and not need.marker.evaluate(environment):
                continue
            found = versions.get(canonicalize_name(need.name))
            if not found or found not in need.specifier:
                raise BuildError(f"{name} needs {need}, and the zip for Python {python} has {found or 'none'}")


def _read_metadata(wheel: Path) -> tuple[str, str, list[Requirement]]:
    """A wheel's package name, its version and what it requires."""
    with zipfile.ZipFile(wheel) as archive:
        path = next(name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        fields = BytesHeaderParser().parsebytes(archive.read(path))
    needs = [Requirement(line) for line in fields.get_all("Requires-Dist", [])]
    return canonicalize_name(fields["Name"]), fields["Version"], needs


def _download(pin: str, platform_name: str, python: str) -> Path:
    """The pinned wheel, which is fetched only if the cache lacks it."""
    folder = CACHE / platform_name / python / pin.replace("==", "-")
    if not any(folder.glob("*.whl")):
        options = ["--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
        options += [f"--platform={tag}" for tag in PLATFORMS[platform_name].wheel_tags]
        _run_pip("download", *options, pin)
    return next(folder.glob("*.whl"))


def _run_pip(*arguments: str) -> None:
    done = subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=False)
    if done.returncode:
        raise BuildError(f"pip {arguments[0]} failed for {arguments[-1]}")


def _format_manifest(platform_name: str, oldest_blender: str, wheels: list[str]) -> str:
    listed = "".join(f'  "./{wheel}",\n' for wheel in wheels)
    fixed = (ADDON / "blender_manifest.toml").read_text("utf-8")
    heading = f'version = "{VERSION}"\nplatforms = ["{platform_name}"]\nblender_version_min = "{oldest_blender}"\n'
    return f"{heading}wheels = [\n{listed}]\n{fixed}"


def _format_credits(flavour: str) -> str:
    rows = ""
    for name, package in select_packages(flavour).items():
        rows += f"| [{name}]({package['home']}) | {package['by']} | {package['licence']} |\n"
    return (
        "# Credits\n\nThese packages are bundled unchanged. Each wheel in `wheels/` holds its licence in full, and\n"
        "those of the libraries built into it. MODEL_CARD.md credits the data behind the trained models.\n\n"
        f"| Package | By | Licence |\n|---|---|---|\n{rows}"
    )


def write_zip(path: Path, manifest: str, wheels: dict[str, Path], flavour: str, most_bytes: int = MOST_BYTES) -> Path:
    """Writes the zip whole or not at all. `wheels` gives each wheel's file by its path inside the zip."""
    draft = path.with_suffix(".part")
    with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", manifest)
        archive.write(ROOT / "LICENSE", "LICENSE")
        archive.write(ROOT / "weights" / "MODEL_CARD.md", "MODEL_CARD.md")
        archive.writestr("CREDITS.md", _format_credits(flavour))
        for source in sorted(ADDON.rglob("*.py")):
            archive.write(source, source.relative_to(ADDON))
        for inside, wheel in wheels.items():
            archive.write(wheel, inside, zipfile.ZIP_STORED)
    size = draft.stat().st_size
    if flavour == "default" and size > most_bytes:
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
    flavour = "cuda" if options.cuda else "default"
    try:
        platform_names = options.platform or [detect_platform()]
        if "all" in platform_names:
            platform_names = [name for name in PLATFORMS if has_flavour(name, flavour)]
        for name in platform_names:
            path = build(name, options.output, flavour, options.core)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB)")
    except (BuildError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
