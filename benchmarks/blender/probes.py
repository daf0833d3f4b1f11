"""Measures the time and memory of one operator, inside Blender on Linux."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

_STEPS_A_LOOK = 30


@dataclass(frozen=True)
class OperatorCost:
    total: float  # seconds, with the undo step
    blocked: float  # the longest stretch in which Blender could not answer: one step of the operator
    pushed: float  # the update of the scene and the undo step that follow it
    undo_memory: float  # MB
    blender_peak: float
    worker_peak: float  # with the processes that it starts


def timed(operator: Callable[..., Any], **arguments: Any) -> OperatorCost:
    """From a button, a job hands control back to the interface between its steps."""
    own, peaks, blocks = Path("/proc/self"), [0.0], []
    for process in (own, *_descendants(own)):
        (process / "clear_refs").write_text("5")  # starts its peak anew
    kind = getattr(bpy.types, operator.idname())  # type: ignore[attr-defined]
    plain_steps, start = getattr(kind, "steps", None), time.perf_counter()

    def noted_steps(*given: Any) -> Iterator[Any]:
        began = time.perf_counter()
        for step in plain_steps(*given) if plain_steps else ():
            blocks.append(time.perf_counter() - began)
            if len(blocks) % _STEPS_A_LOOK == 0:
                peaks.append(sum(map(_peak, _descendants(own))))
            yield step
            began = time.perf_counter()
        blocks.append(time.perf_counter() - began)

    with patch.object(kind, "steps", noted_steps, create=True):
        assert operator(**arguments) == {"FINISHED"}
    done = time.perf_counter()
    bpy.context.view_layer.update()
    before = _allocated()
    if "UNDO" in operator.bl_options:  # type: ignore[attr-defined]
        bpy.ops.ed.undo_push(message="Timed")
    end, workers = time.perf_counter(), max(*peaks, sum(map(_peak, _descendants(own))))
    return OperatorCost(
        end - start, max(blocks, default=done - start), end - done, _allocated() - before, _peak(own), workers
    )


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
