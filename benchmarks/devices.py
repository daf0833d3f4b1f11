"""The GPU beside the CPU: where each graph's nodes run, how long they take, and whether the results agree.

python benchmarks/devices.py [SECONDS OF DEMO]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from tables import print_head, print_row

import takewright
from takewright.arrays import length
from takewright.demo.ego import demo_ego
from takewright.runtime import devices, networks


def results(choice: str, seconds: float, folder: Path) -> tuple[dict[str, Any], dict[str, list[dict[str, Any]]]]:
    """What the demo takes come to on this device, and the profiler's record of each graph's nodes."""
    usual_options, usual_session = networks.session_options, networks.session
    opened: dict[str, Any] = {}

    def options() -> Any:
        made = usual_options()
        made.enable_profiling, made.profile_file_prefix = True, str(folder / f"{choice}-{len(opened)}")
        return made

    def session(name: str, device: devices.Device) -> Any:
        opened[name] = usual_session(name, device)
        return opened[name]

    raw, track = takewright.demo_take(seconds, layout="frontwaist-73").cloud, demo_ego(seconds).track
    networks.session.cache_clear()
    takewright.use_device(choice)
    with patch.object(networks, "session_options", options), patch.object(networks, "session", session):
        take = takewright.label(raw)
        found = {"labels": take.columns, "markers": takewright.solve(take), "ego": takewright.refine(track)}
    events = {name: json.loads(Path(one.end_profiling()).read_bytes()) for name, one in sorted(opened.items())}
    return found, {
        name: [event for event in each if event["cat"] in ("Node", "Session")] for name, each in events.items()
    }


def run_milliseconds(events: list[dict[str, Any]]) -> float:
    return sum(event["dur"] for event in events if event["name"] == "model_run") / 1000


def main() -> None:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 4
    with tempfile.TemporaryDirectory() as scratch:
        (on_cpu, cpu_events), (on_gpu, gpu_events) = (results(one, seconds, Path(scratch)) for one in ("cpu", "gpu"))
    print(takewright.device_used())
    print_head(
        "Graph", "CPU, ms", "GPU, ms", "Nodes on the GPU", "Nodes left on the CPU", "Their largest output, bytes"
    )
    for name, events in gpu_events.items():
        nodes = {event["name"]: event["args"] for event in events if "provider" in event["args"]}
        left = [node for node in nodes.values() if node["provider"] == devices.CPU.provider]
        kinds = ", ".join(f"{count} {kind}" for kind, count in Counter(node["op_name"] for node in left).most_common())
        times = (f"{run_milliseconds(one):.0f}" for one in (cpu_events[name], events))
        largest = max((int(node["output_size"]) for node in left), default=0)
        print_row(name, *times, len(nodes) - len(left), kinds or "none", largest)
    print(f"\nLabels that differ: {np.count_nonzero(on_cpu['labels'] != on_gpu['labels'])} of {on_cpu['labels'].size}")
    for name in ("markers", "ego"):
        apart = 1000 * length(on_cpu[name].joints - on_gpu[name].joints)
        print(f"Joints from {name} differ by {apart.mean():.4f} mm on average and {apart.max():.3f} mm at most")


if __name__ == "__main__":
    main()
