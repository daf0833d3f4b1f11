"""Time and memory of each feature, through the API and the command line, on a small and a large take.

python benchmarks/features.py
"""

import tempfile
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from tables import print_head, print_row
from timing import REPEATS, best_of, command

import takewright as tw
from takewright.demo.ego import write_take

SMALL, LARGE = 10, 300  # seconds

Feature = tuple[str, Callable[[], object], str]  # its name, its call, and its command if it has one


def features(seconds: int, folder: Path) -> Iterator[Feature]:
    cloud, track = tw.demo_take(seconds, seed=1).cloud, tw.demo_ego(seconds, seed=1).track
    take = tw.label(cloud)
    motion, tracks, actor = tw.solve(take), tw.MarkerTracks.from_take(take), tw.calibrate(take)
    tw.write_markers(folder / "raw.c3d", cloud)
    tw.write_labelled(folder / "named.c3d", take)
    tw.write_bvh(folder / "rig.bvh", motion, frames=(0, 1))
    write_take(track, folder / "poses.npz", folder / "camera.txt")
    named = tw.read_markers(folder / "named.c3d")
    yield "Read a C3D", lambda: tw.read_markers(folder / "raw.c3d"), "info raw.c3d"
    yield "Label", lambda: tw.label(cloud), "label raw.c3d -o out.c3d"
    yield "Label and solve", lambda: tw.solve(tw.label(cloud)), "solve raw.c3d -o out.bvh"
    yield "Solve with a known actor", lambda: tw.solve(take, actor), ""
    yield "Calibrate", lambda: tw.calibrate(take), "calibrate raw.c3d -o actor.json"
    yield "Learn a layout", lambda: tw.learn_layout([named]), "layout learn named.c3d -o layout.json"
    yield "Refine and solve", lambda: tw.refine(track), "ego poses.npz --camera camera.txt -o out.bvh"
    yield "Fill gaps", lambda: tw.fill_gaps(tracks, motion=motion), ""
    yield "Auto clean", lambda: tw.clean_take(take), "solve raw.c3d --clean -o out.bvh"
    yield "Give a verdict", lambda: tw.assess(take, motion), ""
    yield "Make a body", lambda: tw.body_mesh(actor), ""
    yield "Despike", lambda: tw.remove_spikes(tracks), ""
    yield "Smooth", lambda: tw.filter_markers(tracks, cutoff=10), ""
    yield "Lock feet", lambda: tw.lock_feet(motion), ""
    yield "Retarget", lambda: tw.retarget(motion, motion.skeleton), "solve raw.c3d --character rig.bvh -o out.bvh"
    yield "Split root motion", lambda: tw.split_root_motion(motion, "ROOT"), ""
    yield "Find a loop", lambda: tw.find_loop(motion), ""
    yield "Find props", lambda: tw.find_props(take), ""
    yield "Write a C3D", lambda: tw.write_labelled(folder / "copy.c3d", take), "convert named.c3d converted.c3d"
    yield "Write a BVH", lambda: tw.write_bvh(folder / "out.bvh", motion), ""


def added_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def main() -> None:
    api: dict[str, list[str]] = defaultdict(list)
    command_line: dict[str, list[str]] = defaultdict(list)
    for seconds, repeats in ((SMALL, REPEATS), (LARGE, 1)):
        with tempfile.TemporaryDirectory() as scratch:
            for name, work, words in features(seconds, Path(scratch)):
                api[name].append(f"{best_of(work, repeats):.2f} s, {added_megabytes(work):.0f} MB")
                runs = [command(Path(scratch), *words.split()) for _ in range(repeats if words else 0)]
                command_line[name].append("{:.2f} s, {:.0f} MB".format(*min(runs)) if runs else "")
    print_head("Feature", "API, small", "API, large", "Command, small", "Command, large")
    for name, cells in api.items():
        print_row(name, *cells, *command_line[name])


if __name__ == "__main__":
    main()
