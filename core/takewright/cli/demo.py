"""`takewright demo`."""

import itertools
import time
from argparse import Namespace
from pathlib import Path

from takewright.cli.grammar import DEVICE, Commands, command


def add_commands(commands: Commands) -> None:
    shown = command(commands, "demo", demo, "make raw takes, solve them, and say how well that went", DEVICE)
    shown.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: a new folder, takewright-demo")


def demo(options: Namespace) -> None:
    from takewright.storage import output_paths

    names = (Path("takewright-demo" + f"-{number}" * (number > 1)) for number in itertools.count(1))
    folder = options.output or next(name for name in names if not name.exists())
    output_paths.make_folder(folder)
    print("A marker take, with gaps and ghosts")
    _solve_markers(folder)
    print("\nA head-mounted camera's noisy poses")
    _refine_poses(folder)


def _refine_poses(folder: Path) -> None:
    from takewright.cli.reports import progress_bar
    from takewright.demo.ego import run_demo

    with progress_bar() as progress:
        lines = run_demo(folder, progress)
    print(*lines, sep="\n")


def _solve_markers(folder: Path) -> None:
    from takewright.arrays import length
    from takewright.batch.job import Job
    from takewright.batch.settings import Settings
    from takewright.body import rig
    from takewright.cli import outputs, reports
    from takewright.demo.take import demo_take
    from takewright.exporting import encode_markers

    made, job = demo_take(), Job(folder / "raw.c3d", folder / "solved.bvh", folder / "labelled.c3d", Settings())
    for path in (job.source, job.labelled):
        outputs.spare_recording(path)
    outputs.write({job.source: encode_markers(made.cloud)})
    start = time.perf_counter()
    with reports.progress_bar() as progress:
        solved = job.solve(progress)
    seconds = time.perf_counter() - start
    reports.describe(solved.take, solved.motions)
    right, wrong = made.score(solved.take)
    error = length(solved.motions[0].joints[:, : rig.BODY_BONES] - made.joints[:, : rig.BODY_BONES]).mean()
    print(f"Against the truth: {right:.2%} of the markers labelled right, {wrong:.2%} of the labels wrong,")
    print(f"joints within {1000 * error:.0f} mm on average. That took {seconds:.1f} s.")
    outputs.write(solved.files)
