"""Time and memory of labelling and solving: by stage, through each interface, and beside a peer.

TAKEWRIGHT_DATA=FOLDER python benchmarks/speed.py [--peer "COMMAND"]

The peer's command is given a BVH and a labelled C3D, and prints JSON with `ms_per_frame` and `fit` (mm). Linux only.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row

import takewright
from takewright import MarkerCloud

REPEATS = 3


def best_of(work: Callable[[], object], repeats: int = REPEATS) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def stage_seconds(cloud: MarkerCloud, layout: str) -> dict[str, float]:
    marks: list[tuple[str, float]] = []

    def mark(stage: str, done: float) -> None:
        marks.append((stage, time.perf_counter()))

    takewright.solve(takewright.label(cloud, layout, progress=mark), progress=mark)
    seconds: dict[str, float] = defaultdict(float)
    for (stage, start), (_, stop) in pairwise(marks):
        seconds[stage] += stop - start
    return seconds


def print_stages(cloud: MarkerCloud) -> None:
    seconds = min((stage_seconds(cloud, "cmu-41") for _ in range(REPEATS)), key=lambda run: sum(run.values()))
    seconds["All"] = sum(seconds.values())
    print_head("Stage", "ms a frame", "Share")
    for stage, spent in seconds.items():
        print_row(stage, f"{1000 * spent / len(cloud.points):.3f}", f"{spent / seconds['All']:.0%}")


def command_line(cloud: MarkerCloud, folder: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole process."""
    takewright.write_markers(folder / "raw.c3d", cloud)
    words = [
        sys.executable,
        "-m",
        "takewright",
        "solve",
        "raw.c3d",
        "--layout",
        "cmu-41",
        "-o",
        "out.bvh",
        "--labelled",
        "out.c3d",
    ]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def print_interfaces(clouds: dict[str, MarkerCloud], folder: Path) -> None:
    print_head("Take", "Frames", "`label`, s", "`solve`, s", "Command, s", "Command, ms a frame", "Command, peak MB")
    for name, cloud in clouds.items():
        frames = len(cloud.points)
        repeats = REPEATS if frames < 10_000 else 1
        seconds, megabytes = min(command_line(cloud, folder) for _ in range(repeats))
        stages = min((stage_seconds(cloud, "cmu-41") for _ in range(repeats)), key=lambda run: sum(run.values()))
        labelling = sum(list(stages.values())[:3])
        print_row(
            name,
            frames,
            f"{labelling:.2f}",
            f"{sum(stages.values()) - labelling:.2f}",
            f"{seconds:.2f}",
            f"{1000 * seconds / frames:.2f}",
            f"{megabytes:.0f}",
        )


def print_peer(name: str, cloud: MarkerCloud, peer: str, folder: Path) -> None:
    """Solving alone, with the actor known. Both are held to the same cores."""
    take = takewright.label(cloud, "cmu-41")
    actor, cores = takewright.calibrate(take), os.sched_getaffinity(0)
    motion = takewright.solve(take, actor)
    assert motion.residuals is not None
    takewright.write_bvh(folder / "out.bvh", motion)
    takewright.write_labelled(folder / "out.c3d", take)
    for count in (1, 2):
        os.sched_setaffinity(0, sorted(cores)[:count])
        with patch("takewright.runtime.threads.CORES", count):
            ours = 1000 * best_of(lambda: takewright.solve(take, actor)) / len(cloud.points)
        runs = [subprocess.check_output([*shlex.split(peer), "out.bvh", "out.c3d"], cwd=folder) for _ in range(2)]
        theirs = min((json.loads(run.splitlines()[-1]) for run in runs), key=lambda run: run["ms_per_frame"])
        fit = 1000 * np.nanmean(motion.residuals)
        print_row(
            name,
            count,
            f"{ours:.2f}",
            f"{theirs['ms_per_frame']:.2f}",
            f"{theirs['ms_per_frame'] / ours:.1f}",
            f"{fit:.1f}",
            f"{theirs['fit']:.1f}",
        )
    os.sched_setaffinity(0, cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    peer, data = parser.parse_args().peer, data_folder()
    rows = {row["take"]: row for row in labelled_takes(data, "body")}
    real = {name: spoiled_take(data, rows[name], 0.03)[0].cloud for name in ("cmu_punches", "hdm_locomotion")}
    print_stages(real["hdm_locomotion"])
    with tempfile.TemporaryDirectory() as scratch:
        if peer:
            print_head(
                "Take", "Cores", "Ours, ms a frame", "Peer, ms a frame", "Ratio", "Our fit, mm", "Peer's fit, mm"
            )
            for name, cloud in real.items():
                print_peer(name, cloud, peer, Path(scratch))
        made = {f"demo, {seconds} s": takewright.demo_take(seconds).cloud for seconds in (2, 60, 600)}
        print_interfaces(real | made, Path(scratch))


if __name__ == "__main__":
    main()
