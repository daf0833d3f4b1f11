"""The files of release 0.1.0, and its manual's examples. The files are never edited: users have their like."""

import json
import re
from pathlib import Path

import numpy as np

import takewright

RELEASED = Path(__file__).with_name("0.1.0")


def stored(name):
    return json.loads((RELEASED / name).read_text("utf-8"))


def run_examples(page):
    """Runs them in order, in the current folder, and returns the names that they leave."""
    names = {}
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", (RELEASED / "docs" / page).read_text("utf-8"), re.S)
    ):
        exec(compile(code, f"{page}, example {number + 1}", "exec"), names)
    return names


def write_take_with_stick(path):
    """The demo, beside a swinging rigid body whose markers have the names that cleanup.md uses."""
    cloud = takewright.demo_take(seconds=4).cloud
    swing = np.sin(np.arange(len(cloud.points)) / cloud.rate)[:, None, None] * [0.1, 0.6, 0.2]
    stick = swing + np.array([[-1.6, 0, 1.1], [-1.47, 0.01, 1.1], [-1.58, 0.2, 1.14], [-1.62, 0.03, 1.38]])
    names = [f"*{column}" for column in range(cloud.points.shape[1])] + ["Stick 3", "Stick 4", "Stick 5", "Stick 6"]
    points = np.hstack([cloud.points, stick])
    takewright.write_markers(path, takewright.cloud_from_points(points, cloud.rate, names, units="m", up="Z"))
    return cloud
