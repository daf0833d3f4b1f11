"""Times reading and writing a ten-minute take of 60 markers at 120 Hz, and its motion as BVH.

Also four minutes of a raw take, with a column for each tracklet.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scaling import with_tracklet_columns

from takewright.formats.bvh.reader import read_bvh
from takewright.formats.bvh.writer import encode_bvh
from takewright.formats.markers.reading import read_recording
from takewright.formats.markers.writing import encode_recording
from takewright.formats.recording import Recording
from takewright.maths.rotations import from_rotvec
from takewright.motion import Motion, Skeleton
from takewright.takes import MarkerCloud

FRAMES, MARKERS, RATE, BONES = 72_000, 60, 120, 22


def a_recording(rng: np.random.Generator) -> Recording:
    points = rng.normal(0, 900, (FRAMES, MARKERS, 3)).round(3)
    points[rng.random((FRAMES, MARKERS)) < 0.03] = np.nan
    return Recording(points, RATE, tuple(f"M{number}" for number in range(MARKERS)), "mm")


def a_raw_recording(rng: np.random.Generator) -> Recording:
    cloud = with_tracklet_columns(MarkerCloud(a_recording(rng).points[: 240 * RATE], RATE))
    return Recording(cloud.points, RATE, cloud.names, "mm", shared=cloud.shared)


def a_motion(rng: np.random.Generator) -> Motion:
    heads = rng.normal(size=(BONES, 3))
    skeleton = Skeleton(tuple(f"Bone{number}" for number in range(BONES)), np.arange(BONES) - 1, heads, 2 * heads)
    swings = 0.7 * np.sin(np.arange(FRAMES)[:, None, None] / RATE * rng.uniform(1, 6, (BONES, 3)))
    return Motion(skeleton, swings[:, 0], from_rotvec(swings), RATE)


def processor_seconds(work: Callable[[], object]) -> float:
    """The better of two runs. Processor time, unlike the clock, leaves out other programs."""
    times = []
    for _ in range(2):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def report(path: Path, encode: Callable[[], bytes], read: Callable[[Path], object]) -> None:
    writing = processor_seconds(lambda: path.write_bytes(encode()))
    reading = processor_seconds(partial(read, path))
    print(f"{path.name}: {path.stat().st_size / 1e6:.0f} MB, written in {writing:.2f} s, read in {reading:.2f} s")


def main() -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        for name, recording in (("take", a_recording(rng)), ("raw", a_raw_recording(rng))):
            for path in (Path(folder, f"{name}{suffix}") for suffix in (".c3d", ".trc")):
                report(path, partial(encode_recording, recording, path), read_recording)
        report(Path(folder, "take.bvh"), partial(encode_bvh, a_motion(rng)), read_bvh)


if __name__ == "__main__":
    main()
