"""The process in which calibration runs. A thread would make every frame wait for the interpreter lock."""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

import numpy as np

from takewright.body.layout import load_layout
from takewright.body.surface import surface
from takewright.live.following.calibration import Calibration, Given, calibrate_window
from takewright.live.following.search import Look, find_actor
from takewright.live.following.window import Window
from takewright.runtime.devices import use_device
from takewright.runtime.processes import process_pool


@contextmanager
def start_background() -> Iterator[Executor]:
    """It and this process have each done their work once by then, so the first real frames wait for no loading."""
    with process_pool(1, cores=1) as pool:
        calibration = pool.submit(_prepare_background).result()
        points = calibration.model.rest_markers
        find_actor(calibration, points, [Look.at(points, calibration).label_body(0)])
        yield pool


def _prepare_background() -> Calibration:
    """Calibrates the template, standing in its T-pose."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the owner, who then ends this process
    if hasattr(os, "nice"):
        os.nice(10)  # where cores are few, the frames come first
    use_device("cpu")
    layout, frames = load_layout("cmu-41"), 4
    points = surface().skin[surface().nearest(layout.places)]
    rows = np.column_stack([points, np.arange(len(points)), np.zeros(len(points))])
    window = Window(np.arange(frames) / 100, np.full(frames, len(points)), np.tile(rows, (frames, 1)))
    return calibrate_window(window, Given(layout, None, "m", None), None)
