"""Draws the docs' picture of the egocentric demo take, before and after. It needs matplotlib.

PYTHONPATH=benchmarks python -m egocentric.figure docs/images/ego-before-after.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

from takewright.demo.ego import demo_ego
from takewright.egocentric.joints import ANKLES, COUNT, PARENTS
from takewright.egocentric.pipeline import refine


def main() -> None:
    take = demo_ego()
    motion = refine(take.track, scale="auto")
    figure = Figure((9, 4.4), layout="constrained")
    poses, heights = figure.subplots(2, height_ratios=(3, 2))
    for name, joints, colour in (("input", motion.before, "0.7"), ("refined", motion.points, "tab:blue")):
        for column, frame in enumerate(range(20, len(joints), 32)):
            side = joints[frame] - motion.camera_positions[frame] * [1, 1, 0]
            bones = np.stack([side, side[PARENTS[:COUNT]]])
            poses.plot(0.9 * column + 0.6 * bones[..., 0] - 0.8 * bones[..., 1], bones[..., 2], color=colour, lw=1.3)
        heights.plot(take.track.times, joints[:, ANKLES[0], 2], color=colour, label=name)
    heights.plot(take.track.times, take.joints[:, ANKLES[0], 2], "k:", label="truth")
    poses.axhline(0, color="k", lw=0.6)
    poses.set(aspect="equal", xticks=[], ylabel="metres")
    heights.set(xlabel="seconds", ylabel="left ankle's height")
    heights.legend(ncols=3, frameon=False)
    figure.savefig(sys.argv[1], dpi=100)


if __name__ == "__main__":
    main()
