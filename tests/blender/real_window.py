"""Drives the extension in a real Blender window on a virtual screen. Needs xvfb-run, and ImageMagick for pictures."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import bpy_harness

WIDTH, HEIGHT = 1600, 900
RECORDING = "takes/hdm_locomotion.c3d"  # in TAKEWRIGHT_DATA; without it, the demo stands in
WALKS = (
    "window_tutorial",
    "window_cleanup",
    "window_live",
)  # the others are window_walk, _character, _extras and _readme
_PACKAGES = "blender,python3-numpy,python3-requests,libgl1-mesa-dri,libglx-mesa0,libegl1,libegl-mesa0"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("walks", nargs="*", default=WALKS, help="modules of walks/, or module.function")
    parser.add_argument("--blender", default="blender", help="the program")
    parser.add_argument("--root", type=Path, help="a Linux root folder to run it in; mmdebstrap makes it if need be")
    parser.add_argument("--pictures", type=Path, help="a folder to put the screenshots in")
    parser.add_argument("--scale", type=int, default=1, help="of the interface, and of the screen with it")
    options = parser.parse_args()
    root = options.root and made_root(options.root.resolve())
    with tempfile.TemporaryDirectory(dir=root and root / "tmp") as scratch:
        window = Window(Path(scratch), root, options.blender)
        window.install()
        if not window.walk(options.walks, options.pictures, options.scale):
            sys.exit("The walk through the window failed")
    print("The walk through the window passed")


def made_root(root):
    """Debian 13, whose Blender is new enough."""
    if not (root / "usr/bin/blender").exists():
        root.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["mmdebstrap", "--quiet", "--mode=root", "--variant=apt", f"--include={_PACKAGES}", "trixie", root],
            check=True,
        )
    return root


class Window:
    def __init__(self, folder, root=None, program="blender"):
        self.folder, self.inside = folder, Path("/", folder.relative_to(root)) if root else folder
        enter = ["unshare", "--mount-proc", f"--root={root}", f"--wd={self.inside}"] if root else []
        self._blender = [*enter, "env", f"XAUTHORITY={self.inside}/xauth", "timeout", "900", program]
        self._environment = bpy_harness.environment(self.inside / "settings") | {"PATH": "/usr/bin:/bin"}

    def install(self):
        extension = self.inside / bpy_harness.build_zip(self.folder).name
        command = [*self._blender, "-c", "extension", "install-file", "-r", "user_default", "-e", extension]
        subprocess.run(command, cwd=self.folder, env=self._environment)

    def walk(self, walks, pictures=None, scale=1):
        folder, width, height = self.folder, WIDTH * scale, HEIGHT * scale
        for scripts in (bpy_harness.SCENARIOS, Path(__file__).with_name("walks")):
            shutil.copytree(scripts, folder / "scenarios", dirs_exist_ok=True)
        shutil.copy(bpy_harness.ROOT / "docs" / "tutorial_scene.py", folder / "scenarios")
        recording = Path(os.environ.get("TAKEWRIGHT_DATA", "absent"), RECORDING)
        if recording.is_file() and not pictures:  # the manual shows only our own takes
            shutil.copyfile(recording, folder / "recording.c3d")
        screen = [
            "xvfb-run",
            "-a",
            "-f",
            folder / "xauth",
            "-s",
            f"-screen 0 {width}x{height}x24 -nocursor -fbdir {folder}",
        ]
        window = ["-noaudio", "--enable-event-simulate", "--window-geometry", "0", "0", str(width), str(height)]
        script = [
            "--python",
            self.inside / "scenarios" / "window_runner.py",
            "--",
            str(scale),
            str(bool(pictures)),
            *walks,
        ]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run([*screen, *self._blender, *window, *script], cwd=folder, env=self._environment, **pipes)
        print(done.stdout)
        if pictures:
            convert(folder, pictures, height)
        # Blender prints a fault in a panel or an overlay, and carries on.
        return not done.returncode and "Traceback" not in done.stdout and (folder / "passed").exists()


def convert(folder, pictures, screen_height):
    """Each dump NAME.xwd becomes a PNG file. Those named NAME.FRAME.xwd become one GIF."""
    pictures.mkdir(parents=True, exist_ok=True)
    for name, group in groupby(sorted(folder.glob("*.xwd")), lambda dump: dump.name.split(".")[0]):
        dumps = list(group)
        x, y, width, height = json.loads(dumps[0].with_suffix(".json").read_text())
        cropped = [f"{dump}[{width}x{height}+{x}+{screen_height - y - height}]" for dump in dumps]
        if len(dumps) == 1:
            writing = ["-colors", "255", f"PNG8:{pictures / name}.png"]
        else:
            writing = ["-colors", "48", "-fuzz", "2%", "-layers", "Optimize", f"{pictures / name}.gif"]
        subprocess.run(["convert", "-delay", "8", *cropped, "+repage", "-strip", "+dither", *writing], check=True)


if __name__ == "__main__":
    main()
