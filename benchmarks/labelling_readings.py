"""How often the units and the up axis of other laboratories' takes are worked out, as published and moved about.

TAKEWRIGHT_DATA=FOLDER python benchmarks/labelling_readings.py

The file's own units are withheld. A reading is doubted if a finding grades it `check` or `bad`.
"""

import csv
import time
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from real_data import data_folder
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, spread_evenly
from takewright.maths.rotations import about_z
from takewright.takes import Convention

OUTCOMES = ("Right", "Right, but doubted", "Wrong, and doubted", "Wrong in silence")


def vary(points: Array, own: Convention, rng: np.random.Generator) -> Iterator[tuple[str, Convention, Array]]:
    """Each way to hold the points, which are in metres with Z up."""
    yield "As published", own, points
    turned = points @ about_z(np.array(rng.uniform(0, 2 * np.pi)))
    yield "Any heading, units and axis of X, Y and Z", draw_convention(rng), turned
    shift = np.r_[-np.nanmean(turned[..., :2], axis=(0, 1)), rng.uniform(-1, 1.5)]
    yield "The same, with the floor from -1 to 1.5 m", draw_convention(rng), turned + shift


def draw_convention(rng: np.random.Generator) -> Convention:
    return Convention(str(rng.choice(["mm", "cm", "m", "in"])), str(rng.choice(["X", "Y", "Z"])))


def main() -> None:
    folder = data_folder() / "wild"
    with (folder / "takes.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["points"] != "animal"]
    rng = np.random.default_rng(0)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    seconds: dict[str, list[float]] = defaultdict(list)
    for row in rows:
        cloud = takewright.read_markers(folder / row["file"], units=row["units"], up=row["up"], mirrored=False)
        for way, truth, points in vary(cloud.points[spread_evenly(len(cloud.points), 500)], cloud.convention, rng):
            start = time.process_time()
            read = takewright.cloud_from_points(truth.outward(points), cloud.rate, cloud.names)
            seconds[way].append(time.process_time() - start)
            is_right = (read.convention.units, read.convention.up) == (truth.units, truth.up)
            is_doubted = any(finding.grade != "good" and finding.kind != "mirrored" for finding in read.findings)
            counts[way][OUTCOMES[int(is_doubted) if is_right else 3 - is_doubted]] += 1
    print_head("Takes", *OUTCOMES, "Median CPU time, ms")
    for way, count in counts.items():
        print_row(way, *(count[outcome] for outcome in OUTCOMES), round(1000 * float(np.median(seconds[way]))))


if __name__ == "__main__":
    main()
