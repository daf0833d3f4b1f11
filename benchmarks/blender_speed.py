"""Times the extension on a long take, installed from its zip. Prints the table of docs/blender-reference.md."""

import runpy
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import takewright
from takewright.arrays import squared_distances

MARKERS, FRAMES, RATE = 60, 36_000, 120
HERE = Path(__file__).resolve().parent


def sixty_markers() -> takewright.Layout:
    """A built-in set, with those markers of another that lie furthest from it."""
    layout, spare = takewright.load_layout("vicon-53"), takewright.load_layout("frontwaist-53")
    while len(layout.markers) < MARKERS:
        furthest = spare.markers[squared_distances(spare.places, layout.places).min(1).argmax()]
        layout = takewright.Layout("sixty", (*layout.markers, replace(furthest, name=f"X{furthest.name}")))
    return layout


def main() -> None:
    harness = runpy.run_path(str(HERE.parent / "tests" / "blender" / "bpy_harness.py"))
    python = harness["python_with_bpy"](harness["wanted"]()[0])
    with tempfile.TemporaryDirectory() as scratch:
        folder, layout = Path(scratch), sixty_markers()
        layout.save(folder / "sixty.json")
        takewright.write_markers(folder / "long.c3d", takewright.demo_take(FRAMES / RATE, RATE, layout).cloud)
        command = [python, HERE / "blender_timings.py", harness["build_zip"](folder)]
        subprocess.run(command, cwd=folder, env=harness["environment"](folder / "settings"), check=True)


if __name__ == "__main__":
    main()
