"""Measures the time and memory of one operator as it runs from a button, inside Blender on Linux."""

import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest.mock import patch

import bpy

_BASE = "bl_ext.user_default.takewright.operators.base"
_OWN = Path("/proc/self")
_LOOKS_A_SEARCH = 15  # for new processes, which takes a millisecond


@dataclass(frozen=True)
class OperatorCost:
    total: float  # seconds, with the undo step
    blocked: float  # the longest stretch in which Blender could not answer; the last one includes the undo step
    pushed: float  # the update of the scene and the undo step that end the operator
    undo_memory: float  # MB
    blender_peak: float
    worker_peak: float  # with the processes that it starts
    joint_peak: float  # of both together, which is less than the sum if they peak at different times
    blender_cpu: float  # seconds
    worker_cpu: float


class _Peaks:
    """The most MB that were resident. The system's peaks are read and cleared often, so that their sum is close."""

    def __init__(self) -> None:
        self.blender = self.worker = self.joint = 0.0
        self._workers = _descendants(_OWN)
        self._looks = 0
        for process in (_OWN, *self._workers):
            _take_peak(process)

    def look(self, is_last: bool = False) -> None:
        self._looks += 1
        if is_last or self._looks % _LOOKS_A_SEARCH == 1:
            self._workers = _descendants(_OWN)
        own, workers = _take_peak(_OWN), sum(map(_take_peak, self._workers))
        self.blender = max(self.blender, own)
        self.worker = max(self.worker, workers)
        self.joint = max(self.joint, own + workers)


@dataclass
class _Window:
    """Stands for Blender's event loop, which the bpy module lacks."""

    began: float  # the present block
    blocks: list[float] = field(default_factory=list)
    peaks: _Peaks = field(default_factory=_Peaks)

    def run(self, job: Any, context: Any, take: Any) -> None:
        """Gives the job a turn at each tick of its timer, and updates the scene after each."""
        base = sys.modules[_BASE]
        job._steps = job.steps(bpy.context, take)
        base.Status.stage, base.Status.done = "Starting", 0.0
        while not (outcome := job._advance(context)):
            context.view_layer.update()
            self.blocks.append(time.perf_counter() - self.began)
            self.peaks.look()
            time.sleep(max(self.began + base._TICK - time.perf_counter(), 0))
            self.began = time.perf_counter()
        assert outcome == {"FINISHED"}


def timed(operator: Callable[..., Any], **arguments: Any) -> OperatorCost:
    kind = getattr(bpy.types, operator.idname())  # type: ignore[attr-defined]
    own_cpu, worker_cpu = time.process_time(), _sum_worker_cpu()
    window = _Window(start := time.perf_counter())
    run = (lambda *given: window.run(*given)) if hasattr(kind, "steps") else kind.run
    with patch.object(kind, "run", run):
        assert operator(**arguments) == {"FINISHED"}
    done = time.perf_counter()
    bpy.context.view_layer.update()
    before = _allocated()
    if "UNDO" in operator.bl_options:  # type: ignore[attr-defined]
        bpy.ops.ed.undo_push(message="Timed")
    end = time.perf_counter()
    window.peaks.look(is_last=True)
    return OperatorCost(
        total=end - start,
        blocked=max([*window.blocks, end - window.began]),
        pushed=end - done,
        undo_memory=_allocated() - before,
        blender_peak=window.peaks.blender,
        worker_peak=window.peaks.worker,
        joint_peak=window.peaks.joint,
        blender_cpu=time.process_time() - own_cpu,
        worker_cpu=_sum_worker_cpu() - worker_cpu,
    )


def show_table(head: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> None:
    lines = (f"| {' | '.join(row)} |" for row in (head, ("---",) * len(head), *rows))
    print("", *lines, sep="\n", flush=True)


def stop_worker() -> None:
    sys.modules[_BASE].WORKER.stop()


def leave() -> None:
    stop_worker()
    os._exit(0)  # the bpy module can hang while Python shuts down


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


def _take_peak(process: Path) -> float:
    """MB, since it was last taken."""
    with suppress(OSError, IndexError):
        kilobytes = re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]
        (process / "clear_refs").write_text("5")
        return int(kilobytes) * 1024 / 1e6
    return 0.0


def _sum_worker_cpu() -> float:
    ticks = 0
    for process in _descendants(_OWN):
        with suppress(OSError):
            user, system = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
            ticks += int(user) + int(system)
    return ticks / 100
