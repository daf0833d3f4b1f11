"""Times the main steps on one raw take, in one or more builds of the extension. It needs Linux.

With several zips, the last table gives the first one's gain over each of the others.
"""

import argparse
import json
import runpy
import subprocess
import tempfile
from pathlib import Path

import takewright

HERE = Path(__file__).resolve().parent
HARNESS = runpy.run_path(str(HERE.parents[1] / "tests" / "blender" / "bpy_harness.py"))
SECONDS = 300
COLUMNS = {
    "total": "Seconds",
    "blocked": "Longest block",
    "blender_peak": "Blender MB",
    "worker_peak": "Worker MB",
    "joint_peak": "Together MB",
    "blender_cpu": "Blender CPU s",
    "worker_cpu": "Worker CPU s",
}

Costs = dict[str, dict[str, float]]  # by step, and then by column


def measure(extension: Path, take: Path, pause: float, home: Path) -> Costs:
    """In a new Blender. Its settings stay in `home`, so that a repeat need not compile the wheels again."""
    home.mkdir(exist_ok=True)
    python = HARNESS["python_with_bpy"](HARNESS["wanted"]()[0])
    command = [python, HERE / "session_steps.py", extension, take, str(pause)]
    environment = HARNESS["environment"](home / "settings")
    subprocess.run(command, cwd=home, env=environment, check=True, stdout=subprocess.DEVNULL)
    costs: Costs = json.loads((home / "costs.json").read_bytes())
    return costs


def keep_least(runs: list[Costs]) -> Costs:
    return {step: {column: min(run[step][column] for run in runs) for column in COLUMNS} for step in runs[0]}


def show_costs(title: str, costs: Costs) -> None:
    print(f"\n| {title} | {' | '.join(COLUMNS.values())} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for step, cost in costs.items():
        cells = (f"{cost[column]:.{0 if column.endswith('peak') else 2}f}" for column in COLUMNS)
        print(f"| {step} | {' | '.join(cells)} |")


def show_gains(title: str, costs: Costs, others: Costs) -> None:
    print(f"\n| Gain over {title} | Time | Memory together | Sum of the two peaks |\n|---|---|---|---|")
    for step, cost in costs.items():
        sums = (["total"], ["joint_peak"], ["blender_peak", "worker_peak"])
        gains = (sum(others[step][one] for one in parts) / sum(cost[one] for one in parts) for parts in sums)
        print(f"| {step} | {' | '.join(f'{gain:.2f}' for gain in gains)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zips", nargs="*", type=Path, help="by default, one that is built from this checkout")
    parser.add_argument("--take", type=Path, help=f"a raw marker file; by default, {SECONDS} s of the demo")
    parser.add_argument("--repeats", type=int, default=1, help="the builds run in turns, and the least figures count")
    parser.add_argument("--pause", type=float, default=0, help="seconds before each step, as an artist would take")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        take = options.take.absolute() if options.take else folder / "demo.c3d"
        if not options.take:
            takewright.write_markers(take, takewright.demo_take(SECONDS).cloud)
        zips = [one.absolute() for one in options.zips] or [HARNESS["build_zip"](folder)]
        rounds = [
            [measure(one, take, options.pause, folder / str(number)) for number, one in enumerate(zips)]
            for _ in range(options.repeats)
        ]
    results = [keep_least(list(runs)) for runs in zip(*rounds, strict=True)]
    for one, costs in zip(zips, results, strict=True):
        show_costs(one.name, costs)
    for one, costs in zip(zips[1:], results[1:], strict=True):
        show_gains(one.name, results[0], costs)


if __name__ == "__main__":
    main()
