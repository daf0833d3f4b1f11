"""How the whole `takewright solve` command grows with a take's length and its number of actors.

python benchmarks/scaling.py
"""

import tempfile
from pathlib import Path

import numpy as np
from tables import print_head, print_row
from timing import REPEATS, solve_command

import takewright


def crowd(seconds: int, actors: int, layout: str = "cmu-41") -> takewright.MarkerCloud:
    clouds = [takewright.demo_take(seconds, layout=layout, seed=seed).cloud for seed in range(actors)]
    points = [cloud.points + np.array([1.5 * place, 0, 0]) for place, cloud in enumerate(clouds)]
    return takewright.MarkerCloud(np.concatenate(points, axis=1), clouds[0].rate)


def main() -> None:
    print_head("Take, s", "Actors", "Frames", "Seconds", "ms a frame", "Peak MB")
    for seconds, actors in ((2, 1), (60, 1), (60, 4), (600, 1), (1800, 1)):
        cloud = crowd(seconds, actors)
        with tempfile.TemporaryDirectory() as scratch:
            spent, megabytes = min(solve_command(cloud, Path(scratch)) for _ in range(REPEATS if seconds < 600 else 1))
            found, frames = len(list(Path(scratch).glob("*.bvh"))), len(cloud.points)
        print_row(seconds, found, f"{frames:,}", f"{spent:.2f}", f"{1000 * spent / frames:.2f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    main()
