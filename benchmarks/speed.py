"""The time of labelling and solving: by stage, and beside a peer.

TAKEWRIGHT_DATA=FOLDER python benchmarks/speed.py [--peer "COMMAND"]

The peer's command is given a BVH and a labelled C3D, and prints JSON with `ms_per_frame` and `fit` (mm). Linux only.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row
from timing import REPEATS, best_of, solve_command

import takewright
from takewright import MarkerCloud
from takewright.batch.quality import measure_fit_mm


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


def print_peer(name: str, cloud: MarkerCloud, peer: str, folder: Path) -> None:
    """Solving alone with the actor known, and the whole command from raw input to files. All get the same cores."""
    take = takewright.label(cloud, "cmu-41")
    actor, cores = takewright.calibrate(take), os.sched_getaffinity(0)
    motion = takewright.solve(take, actor)
    takewright.write_bvh(folder / "out.bvh", motion)
    takewright.write_labelled(folder / "out.c3d", take)
    for count in (1, 2):
        os.sched_setaffinity(0, sorted(cores)[:count])
        with patch("takewright.runtime.threads.CORES", count):
            ours = 1000 * best_of(lambda: takewright.solve(take, actor)) / len(cloud.points)
        runs = [subprocess.check_output([*shlex.split(peer), "out.bvh", "out.c3d"], cwd=folder) for _ in range(2)]
        theirs = min((json.loads(run.splitlines()[-1]) for run in runs), key=lambda run: run["ms_per_frame"])
        whole = (
            1000 * min(solve_command(cloud, folder, "--layout", "cmu-41")[0] for _ in range(REPEATS)) / len(take.points)
        )
        against = (f"{one:.2f} ({theirs['ms_per_frame'] / one:.1f}x)" for one in (ours, whole))
        print_row(
            name,
            count,
            f"{theirs['ms_per_frame']:.2f}",
            *against,
            f"{theirs['fit']:.1f}",
            f"{measure_fit_mm(motion):.1f}",
        )
    os.sched_setaffinity(0, cores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer")
    peer, data = parser.parse_args().peer, data_folder()
    rows = {row["take"]: row for row in labelled_takes(data, "body")}
    real = {name: spoiled_take(data, rows[name], 0.03)[0].cloud for name in ("cmu_punches", "hdm_locomotion")}
    print_stages(real["hdm_locomotion"])
    if peer:
        print_head("Take", "Cores", "Peer, ms a frame", "`solve`", "Whole command", "Peer's fit, mm", "Our fit, mm")
        with tempfile.TemporaryDirectory() as scratch:
            for name, cloud in real.items():
                print_peer(name, cloud, peer, Path(scratch))


if __name__ == "__main__":
    main()
