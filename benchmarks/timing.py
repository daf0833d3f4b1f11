"""Times functions and whole commands. Peak memory is measured as Linux reports it."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import takewright

REPEATS = 3
# A child's ru_maxrss starts from its parent's size, so the command reads its own high-water mark.
_MEASURED = """
import sys
from takewright.cli import main
status = main()
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
sys.exit(status)
"""


def best_of(work: Callable[[], object], repeats: int = REPEATS) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def command(folder: Path, *words: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a whole `takewright` process."""
    start = time.perf_counter()
    said = subprocess.check_output([sys.executable, "-c", _MEASURED, *words], cwd=folder)
    return time.perf_counter() - start, int(said.split()[-1]) / 1024


def solve_command(cloud: takewright.MarkerCloud, folder: Path, *words: str) -> tuple[float, float]:
    takewright.write_markers(folder / "raw.c3d", cloud)
    return command(folder, "solve", "raw.c3d", "-o", "whole.bvh", "--labelled", "whole.c3d", *words)
