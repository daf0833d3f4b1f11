"""`takewright demo`."""

import itertools
import time
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from takewright.cli.grammar import DEVICE, REPLACING, Commands, add_command

if TYPE_CHECKING:
    from takewright.storage.ledger import Results

_RAW, _BVH, _LABELLED = "raw.c3d", "solved.bvh", "labelled.c3d"
_EGO_FILES = ("ego-poses.npz", "ego-camera.txt", "ego-solved.bvh")  # as `run_demo` names them


def add_commands(commands: Commands) -> None:
    about = "make raw takes, solve them, and say how well that went"
    shown = add_command(commands, "demo", demo, about, DEVICE, REPLACING)
    shown.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="default: a new folder, takewright-demo")


def demo(options: Namespace) -> None:
    from takewright.cli.reports import progress_bar
    from takewright.demo.ego import run_demo
    from takewright.storage.output_paths import make_folder

    folder = options.output or _new_folder()
    make_folder(folder)
    raw = _plan(folder, [_RAW], options.overwrite)
    solved = _plan(folder, [_BVH, _LABELLED], options.overwrite)
    ego = _plan(folder, _EGO_FILES, options.overwrite)
    print("A marker take, with gaps and ghosts")
    _solve_markers(folder, raw, solved)
    print("\nA head-mounted camera's noisy poses")
    with progress_bar() as progress:
        lines = run_demo(folder, progress)
    ego.write({one.path: one.path.read_bytes() for one in ego.destinations})  # puts them in the ledger
    print(*lines, sep="\n")


def _new_folder() -> Path:
    numbered = (f"takewright-demo-{number}" for number in itertools.count(2))
    return next(Path(name) for name in itertools.chain(["takewright-demo"], numbered) if not Path(name).exists())


def _plan(folder: Path, names: Sequence[str], overwrite: bool) -> "Results":
    """The files are checked at once. All of them count as results of the raw take."""
    from takewright.storage.ledger import Destination, FileKind, Results, SourceFile

    kind = FileKind("a file of the demo", tuple(Path(name).suffix for name in names))
    destinations = [Destination(folder / name, kind, is_named=False) for name in names]
    results = Results(SourceFile(folder / _RAW), destinations, overwrite=overwrite)
    results.check()
    return results


def _solve_markers(folder: Path, raw: "Results", results: "Results") -> None:
    from takewright.arrays import length
    from takewright.batch.job import Job
    from takewright.body import rig
    from takewright.cli import outputs, reports
    from takewright.demo.take import demo_take
    from takewright.exporting import encode_markers
    from takewright.workflow import Settings

    made = demo_take()
    job = Job(folder / _RAW, folder / _BVH, folder / _LABELLED, Settings())
    outputs.write(raw, {job.source: encode_markers(made.cloud)})
    start = time.perf_counter()
    with reports.progress_bar() as progress:
        result, files = job.run(progress)
    seconds = time.perf_counter() - start
    reports.describe(result)
    right, wrong = made.score(result.take)
    error = length(result.motions[0].joints[:, : rig.BODY_BONES] - made.joints[:, : rig.BODY_BONES]).mean()
    print(f"Against the truth: {right:.2%} of the markers labelled right, {wrong:.2%} of the labels wrong,")
    print(f"joints within {1000 * error:.0f} mm on average. That took {seconds:.1f} s.")
    outputs.write(results, files)
