"""Measures the time and memory of one operator, inside Blender on Linux."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy
import numpy as np

_NAPS_A_LOOK = 30


@dataclass(frozen=True)
class Run:
    total: float  # seconds, with the undo step
    blocked: float  # the longest that Blender was busy while the worker computed
    landing: float  # from the worker's reply to the end
    undo_memory: float  # MB
    blender_peak: float
    worker_peak: float  # with the processes that it starts


def timed(operator: Callable[..., Any], **arguments: Any) -> Run:
    """An operator naps wherever, from a button, it would hand control back to the interface."""
    own, peaks = Path("/proc/self"), [0.0]
    for process in (own, *_descendants(own)):
        (process / "clear_refs").write_text("5")  # starts its peak anew
    marks, nap = [time.perf_counter()], time.sleep

    def noted_nap(seconds: float) -> None:
        marks.append(time.perf_counter())
        if len(marks) % (2 * _NAPS_A_LOOK) == 0:
            peaks.append(sum(map(_peak, _descendants(own))))
        nap(seconds)
        marks.append(time.perf_counter())

    with patch("time.sleep", noted_nap):
        assert operator(**arguments) == {"FINISHED"}
    bpy.context.view_layer.update()
    before = _allocated()
    if "UNDO" in operator.bl_options:  # type: ignore[attr-defined]
        bpy.ops.ed.undo_push(message="Timed")
    end, workers = time.perf_counter(), max(*peaks, sum(map(_peak, _descendants(own))))
    blocked = np.diff(marks)[::2].max(initial=0)
    return Run(end - marks[0], blocked, end - marks[-1], _allocated() - before, _peak(own), workers)


def _allocated() -> float:
    """MB, by Blender's own count."""
    bpy.context.preferences.view.show_statusbar_memory = True
    found = re.search(r"Memory: ([\d.]+) (.)iB", bpy.data.screens[0].statusbar_info())
    assert found
    return float(found[1]) * {"M": 2**20, "G": 2**30}[found[2]] / 1e6


def _descendants(process: Path) -> list[Path]:
    with suppress(OSError):  # it may have just ended
        children = [Path("/proc", pid) for file in process.glob("task/*/children") for pid in file.read_text().split()]
        return [*children, *(one for child in children for one in _descendants(child))]
    return []


def _peak(process: Path) -> float:
    with suppress(OSError, IndexError):
        return int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) * 1024 / 1e6
    return 0.0
