"""How the whole `takewright solve` command grows with a take's length and its number of actors.

python benchmarks/scaling.py
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from tables import print_head, print_row
from timing import REPEATS, solve_command

import takewright

TRACKLET_SECONDS = 10


def crowd(seconds: int, actors: int, layout: str = "cmu-41") -> takewright.MarkerCloud:
    clouds = [takewright.demo_take(seconds, layout=layout, seed=seed).cloud for seed in range(actors)]
    points = [cloud.points + np.array([1.5 * place, 0, 0]) for place, cloud in enumerate(clouds)]
    return takewright.MarkerCloud(np.concatenate(points, axis=1), clouds[0].rate)


def with_tracklet_columns(cloud: takewright.MarkerCloud) -> takewright.MarkerCloud:
    """Breaks each column now and then. Every piece is written to a file as a column of its own."""
    frames = len(cloud.points)
    is_start = np.random.default_rng(0).random(cloud.seen.shape) < 1 / (TRACKLET_SECONDS * cloud.rate)
    points = np.where(is_start[..., None], np.nan, cloud.points)
    is_start[0] = True
    starts, columns = np.nonzero(is_start)
    names = [f"Unlabeled {number}" for number in range(len(starts))]
    shared = takewright.SourceColumns.from_turns(names, columns, starts, frames)
    return replace(cloud, points=points, names=shared.cloud_names, shared=shared)


def measure(cloud: takewright.MarkerCloud) -> None:
    frames = len(cloud.points)
    seconds = round(frames / cloud.rate)
    with tempfile.TemporaryDirectory() as scratch:
        spent, megabytes = min(solve_command(cloud, Path(scratch)) for _ in range(REPEATS if seconds < 600 else 1))
        found = len(list(Path(scratch).glob("*.bvh")))
    columns = len(cloud.source_columns.names)
    costs = (f"{spent:.2f}", f"{1000 * spent / frames:.2f}", f"{megabytes:.0f}")
    print_row(seconds, found, f"{frames:,}", f"{columns:,}", *costs)


def main() -> None:
    print_head("Take, s", "Actors", "Frames", "Columns", "Seconds", "ms a frame", "Peak MB")
    for seconds, actors in ((2, 1), (60, 1), (60, 4), (240, 1)):
        measure(crowd(seconds, actors))
    measure(with_tracklet_columns(crowd(240, 1)))
    measure(crowd(3600, 1))


if __name__ == "__main__":
    main()
