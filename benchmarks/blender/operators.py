"""Times the extension on a small and a large take. Prints the tables of docs/blender-reference.md."""

import runpy
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import takewright
from takewright.arrays import squared_distances
from takewright.demo.ego import demo_ego, write_take

MARKERS, RATE = 60, 120
SIZES = {"small": (10, 2), "large": (300, 20)}  # seconds in a take, and small takes in a batch
HERE = Path(__file__).resolve().parent


def sixty_markers() -> takewright.Layout:
    """A built-in set, with those markers of another that lie furthest from it."""
    layout, spare = takewright.load_layout("vicon-53"), takewright.load_layout("frontwaist-53")
    while len(layout.markers) < MARKERS:
        furthest = spare.markers[squared_distances(spare.places, layout.places).min(1).argmax()]
        layout = takewright.Layout("sixty", (*layout.markers, replace(furthest, name=f"X{furthest.name}")))
    return layout


def write_takes(folder: Path) -> None:
    layout = sixty_markers()
    layout.save(folder / "sixty.json")
    for size, (seconds, count) in SIZES.items():
        takewright.write_markers(folder / f"{size}.c3d", takewright.demo_take(seconds, RATE, layout).cloud)
        write_take(demo_ego(seconds).track, folder / f"{size}.npz", folder / f"{size}.txt")
        (folder / f"{size}-batch").mkdir()
        for number in range(count):
            shutil.copy(folder / "small.c3d", folder / f"{size}-batch" / f"{number}.c3d")


def main() -> None:
    harness = runpy.run_path(str(HERE.parents[1] / "tests" / "blender" / "bpy_harness.py"))
    python = harness["python_with_bpy"](harness["wanted"]()[0])
    with tempfile.TemporaryDirectory() as scratch:
        write_takes(folder := Path(scratch))
        command = [python, HERE / "timings.py", harness["build_zip"](folder)]
        subprocess.run(command, cwd=folder, env=harness["environment"](folder / "settings"), check=True)


if __name__ == "__main__":
    main()
