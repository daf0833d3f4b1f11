"""The recordings that the benchmarks use. They are not part of the project: TAKEWRIGHT_DATA names their folder."""

import csv
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from takewright import MarkerCloud, learn_layout, load_layout, read_markers
from takewright.demo.take import DemoTake, spoil
from takewright.maths.rotations import about_z, from_rotvec
from takewright.motion import Motion, Skeleton
from takewright.takes import TO_Z_UP


def data_folder() -> Path:
    if "TAKEWRIGHT_DATA" not in os.environ:
        sys.exit("set TAKEWRIGHT_DATA to the folder that holds motion/test, takes and files")
    return Path(os.environ["TAKEWRIGHT_DATA"])


def labelled_takes(data: Path, *groups: str) -> list[dict[str, str]]:
    """Rows of takes/takes.tsv: each has a take's name, group, layout and up axis."""
    with (data / "takes" / "takes.tsv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if row["group"] in groups]


def spoiled_take(data: Path, row: dict[str, str], missing: float, seed: int = 0) -> tuple[DemoTake, MarkerCloud]:
    """A labelled take with its names removed, at a new heading, with gaps and ghosts; and the take as it was."""
    source, rng = read_markers(data / "takes" / f"{row['take']}.c3d", up=row["up"]), np.random.default_rng(seed)
    if row["layout"].endswith(".c3d"):
        layout = learn_layout([read_markers(data / "takes" / row["layout"])])
    else:
        layout = load_layout(row["layout"])
    cloud, columns = spoil(source.points @ about_z(np.array(rng.uniform(0, 2 * np.pi))), source.rate, missing, rng)
    names = np.array([*(layout.names.index(name) for name in source.names), -1])
    return DemoTake(cloud, layout, names[columns], np.zeros(0)), source


def held_out_motions(data: Path) -> Iterator[Motion]:
    for path in sorted((data / "motion" / "test").glob("*.npz")):
        with np.load(path) as file:
            clips = dict(file)
        heads, root, rotvec = (clips[key].astype(float) @ TO_Z_UP["Y"].T for key in ("offsets", "root", "rotvec"))
        for bone, parent in enumerate(clips["parents"][1:], 1):
            heads[bone] += heads[parent]
        skeleton = Skeleton(tuple(map(str, clips["joints"])), clips["parents"], heads, heads)
        for name, start, stop, rate in zip(
            clips["clips"], clips["start"], clips["start"][1:], clips["fps"], strict=False
        ):
            if not name.endswith("_ignoreFirstFrame"):  # copies of other clips
                yield Motion(skeleton, root[start:stop], from_rotvec(rotvec[start:stop]), float(rate))
