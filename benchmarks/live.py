"""Labels, joints and CPU time when spoiled takes are followed frame by frame, with no actor given.

TAKEWRIGHT_DATA=FOLDER python benchmarks/live.py [--groups body fingers learned] [--only NAME] [--seed N]
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from tables import print_head, print_row

import takewright
from takewright.arrays import Array, length
from takewright.body import rig
from takewright.demo.take import DemoTake
from takewright.live.following.follower import Follower
from takewright.runtime import threads

MISSING = 0.03
SETTLED = 2.0  # seconds from which the joints are compared
COLUMNS = {
    "First pose, s": ".2f",
    "Right from then on": ".2%",
    "Right of all frames": ".1%",
    "Wrong": ".3%",
    "Joints from offline, mm": ".1f",
    "Jitter against offline": ".2f",
    "ms a frame": ".2f",
    "99th percentile": ".1f",
    "Calibration, ms a frame": ".2f",
}


class SimulatedCore(Executor):
    """Runs a job at once, but holds its result back for as much of the stream's time as it took."""

    def __init__(self) -> None:
        self.seconds = 0.0  # of CPU time, in all
        self._now = 0.0
        self._pending: list[tuple[float, Future[Any], Future[Any]]] = []

    def submit(self, work: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        outcome: Future[Any] = Future()
        start = time.process_time()
        try:
            outcome.set_result(work(*arguments))
        except takewright.TakewrightError as error:
            outcome.set_exception(error)
        spent = time.process_time() - start
        self.seconds += spent
        promise: Future[Any] = Future()
        self._pending.append((self._now + spent, promise, outcome))
        return promise

    def advance_to(self, now: float) -> None:
        self._now = now
        while self._pending and self._pending[0][0] <= now:
            _, promise, outcome = self._pending.pop(0)
            if error := outcome.exception():
                promise.set_exception(error)
            else:
                promise.set_result(outcome.result())


def follow(made: DemoTake) -> tuple[Array, Array, Array, float]:
    """Each point's label, the body's joints and each frame's CPU seconds; and the CPU seconds of calibration."""
    cloud, core = made.cloud, SimulatedCore()
    indices = {name: index for index, name in enumerate(made.layout.names)} | {"": -1}
    labels = np.full(made.truth.shape, -1)
    joints = np.full((len(labels), rig.BODY_BONES, 3), np.nan)
    seconds = np.zeros(len(labels))
    with Follower(made.layout, units="m", up="Z", background=core) as follower:
        for frame, points in enumerate(cloud.points):
            core.advance_to(frame / cloud.rate)
            start = time.process_time() - core.seconds
            found = follower.follow(points, frame / cloud.rate)
            seconds[frame] = time.process_time() - core.seconds - start
            if found:
                labels[frame] = [indices[name] for name in found.labels]
                joints[frame] = found.motion.joints[0, : rig.BODY_BONES]
    return labels, joints, seconds, core.seconds


def measure(made: DemoTake) -> list[float]:
    rate = made.cloud.rate
    offline = takewright.solve(takewright.label(made.cloud, made.layout)).joints[:, : rig.BODY_BONES]
    labels, joints, seconds, calibration_seconds = follow(made)
    first = int(np.isfinite(joints[:, 0, 0]).argmax())
    is_shown, is_given = made.truth >= 0, labels >= 0
    right = np.count_nonzero(is_given & (labels == made.truth))
    settled = slice(max(first, min(round(SETTLED * rate), len(joints) // 2)), None)
    live_jitter, offline_jitter = (np.nanmean(length(np.diff(path[settled], 2, axis=0))) for path in (joints, offline))
    return [
        first / rate,
        right / is_shown[first:].sum(),
        right / is_shown.sum(),
        1 - right / is_given.sum(),
        1000 * np.nanmean(length(joints - offline)[settled]),
        float(live_jitter / offline_jitter),
        1000 * seconds[first:].mean(),
        1000 * np.percentile(seconds[first:], 99),
        1000 * calibration_seconds / len(joints),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", default=["body"])
    parser.add_argument("--only", default="", help="part of a take's name")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    data = data_folder()
    threads.CORES = 1  # as in the process that calibrates
    print_head("Take", "Hz", *COLUMNS)
    scores = []
    for row in labelled_takes(data, *options.groups):
        if options.only in row["take"]:
            made, _ = spoiled_take(data, row, MISSING, options.seed)
            scores.append(measure(made))
            print_row(row["take"], f"{made.cloud.rate:.0f}", *map(format, scores[-1], COLUMNS.values()))
    print_row("Mean", "", *map(format, np.mean(scores, axis=0), COLUMNS.values()))


if __name__ == "__main__":
    main()
