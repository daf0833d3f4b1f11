"""Drives the extension in a real Blender window on a virtual screen. Needs xvfb-run, and ImageMagick for pictures."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bpy_harness

WIDTH, HEIGHT = 1280, 900


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blender", default="blender", help="the program")
    parser.add_argument("--root", type=Path, help="a Linux root folder to run it in, if it is installed there")
    parser.add_argument("--pictures", type=Path, help="a folder to put the screenshots in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.root and options.root / "tmp") as scratch:
        folder = Path(scratch)
        inside = Path("/", folder.relative_to(options.root)) if options.root else folder
        extension = inside / bpy_harness.build_zip(folder).name
        shutil.copytree(bpy_harness.SCENARIOS, folder / "scenarios")
        enter = ["unshare", "--mount-proc", f"--root={options.root}", f"--wd={inside}"] if options.root else []
        blender = [*enter, "env", f"XAUTHORITY={inside}/xauth", "timeout", "900", options.blender]
        screen = [
            "xvfb-run",
            "-a",
            "-f",
            folder / "xauth",
            "-s",
            f"-screen 0 {WIDTH}x{HEIGHT}x24 -nocursor -fbdir {folder}",
        ]
        window = ["-noaudio", "--enable-event-simulate", "--window-geometry", "0", "0", str(WIDTH), str(HEIGHT)]
        place = {"cwd": folder, "env": bpy_harness.environment(inside / "settings") | {"PATH": "/usr/bin:/bin"}}
        subprocess.run([*blender, "-c", "extension", "install-file", "-r", "user_default", "-e", extension], **place)
        command = [*screen, *blender, *window, "--python", inside / "scenarios" / "window_walk.py"]
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **place)
        print(done.stdout)
        if options.pictures:
            convert(folder, options.pictures)
        # Blender prints a fault in a panel or an overlay, and carries on.
        if done.returncode or "Traceback" in done.stdout or not (folder / "passed").exists():
            sys.exit("The walk through the window failed")
        print("The walk through the window passed")


def convert(folder, pictures):
    pictures.mkdir(parents=True, exist_ok=True)
    for dump in folder.glob("*.xwd"):
        x, y, width, height = json.loads(dump.with_suffix(".json").read_text())
        crop = [
            "-crop",
            f"{width}x{height}+{x}+{HEIGHT - y - height}",
            "+repage",
            "+dither",
            "-colors",
            "255",
            "-strip",
        ]
        subprocess.run(["convert", dump, *crop, f"PNG8:{pictures / dump.stem}.png"], check=True)


if __name__ == "__main__":
    main()
