"""How much faster the whole `solve` command is than an older checkout's, and how well it uses the cores. Linux only.

TAKEWRIGHT_DATA=FOLDER python benchmarks/speedup.py OLD_CHECKOUT [--peer "COMMAND"] [--repeats N]

Both checkouts run on this Python, in turns, on two cores unless a row says otherwise. The interpreter lock is sampled
by py-spy, if that is installed. The peer is as in speed.py. With a GPU or more cores, there are rows for those too.
"""

import argparse
import compileall
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from real_data import data_folder, labelled_takes, spoiled_take
from scaling import crowd
from tables import print_head, print_row

import takewright
from takewright.demo.take import spoil

CHECKOUT, CORES = Path(__file__).resolve().parents[1], sorted(os.sched_getaffinity(0))
LONG, FINGERS, SHORT, WALK = "4 minutes", "3 actors with fingers, 30 s", "5 s", "hdm_locomotion"
SAMPLES_A_SECOND = 200
# Runs the command, and prints its peak memory, its CPU seconds, and those spent inside ONNX Runtime's graphs.
_MEASURED = """
import sys, time
spent = []
if sys.argv.pop(1) == "graphs":
    from takewright.runtime.devices import onnx_runtime
    usual = onnx_runtime().InferenceSession.run
    def run(*arguments):
        start = time.thread_time()
        results = usual(*arguments)
        spent.append(time.thread_time() - start)
        return results
    onnx_runtime().InferenceSession.run = run
from takewright.cli import main
status = main()
print("measured", open("/proc/self/status").read().partition("VmHWM:")[2].split()[0], time.process_time(), sum(spent))
sys.exit(status)
"""


@dataclass(frozen=True, order=True)
class Run:
    seconds: float
    megabytes: float
    cpu_seconds: float
    graph_seconds: float
    said: str


def solve(
    take: Path, checkout: Path = CHECKOUT, cores: int = 2, device: str = "auto", mode: str = "plain", under: str = ""
) -> Run:
    words = [*shlex.split(under), sys.executable, "-c", _MEASURED, mode, "solve", str(take), "--device", device]
    with tempfile.TemporaryDirectory() as scratch:
        os.sched_setaffinity(0, CORES[:cores])
        start = time.perf_counter()
        done = subprocess.run(
            [*words, "-o", "out.bvh", "--labelled", "out.c3d"],
            cwd=scratch,
            env=os.environ | {"PYTHONPATH": str(checkout / "core")},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - start
        os.sched_setaffinity(0, CORES)
        if not (figures := re.search(r"measured (\S+) (\S+) (\S+)", done.stdout)) or not any(Path(scratch).iterdir()):
            raise RuntimeError(done.stderr.strip())
    return Run(seconds, int(figures[1]) / 1024, float(figures[2]), float(figures[3]), done.stdout)


def write_takes(folder: Path) -> dict[str, Path]:
    """A real take, played to and fro for as long as is needed, with gaps and ghosts; and three of the demo's actors."""
    data = data_folder()
    spoiled, source = spoiled_take(data, next(row for row in labelled_takes(data, "body") if row["take"] == WALK), 0.03)
    looped = np.concatenate([source.points, source.points[::-1]] * 4)
    clouds = {FINGERS: crowd(30, 3, "frontwaist-73"), WALK: spoiled.cloud}
    for name, seconds in ((LONG, 240), (SHORT, 5)):
        clouds[name] = spoil(looped[: round(seconds * source.rate)], source.rate, 0.03, np.random.default_rng(0))[0]
    paths = {name: folder / f"{index}.c3d" for index, name in enumerate(clouds)}
    for name, cloud in clouds.items():
        takewright.write_markers(paths[name], cloud)
    return paths


def print_against(old: Path, takes: dict[str, Path], repeats: int) -> dict[str, Run]:
    print_head("Take", "Old, s", "New, s", "Faster", "Old, CPU s", "New, CPU s", "Old, MB", "New, MB")
    runs = {}
    for name in (SHORT, WALK, LONG, FINGERS):
        count = repeats * (3 if name == SHORT else 1)
        turns = [(solve(takes[name], old), solve(takes[name])) for _ in range(count)]
        before, runs[name] = (min(each) for each in zip(*turns, strict=True))
        pair = before, runs[name]
        print_row(
            name,
            *(f"{run.seconds:.2f}" for run in pair),
            f"{before.seconds / runs[name].seconds:.2f}x",
            *(f"{run.cpu_seconds:.2f}" for run in pair),
            *(f"{run.megabytes:.0f}" for run in pair),
        )
    return runs


def print_peer(peer: str, take: Path, ours: Run, repeats: int) -> None:
    labelled = takewright.label(takewright.read_markers(take))
    takewright.write_bvh(take.with_name("peer.bvh"), takewright.solve(labelled))
    takewright.write_labelled(take.with_name("peer.c3d"), labelled)
    os.sched_setaffinity(0, CORES[:2])
    words = [*shlex.split(peer), "peer.bvh", "peer.c3d"]
    said = [subprocess.check_output(words, cwd=take.parent).splitlines()[-1] for _ in range(repeats)]
    os.sched_setaffinity(0, CORES)
    theirs, whole = min(json.loads(line)["ms_per_frame"] for line in said), 1000 * ours.seconds / len(labelled.points)
    print(f"\n{WALK}, ms a frame: the peer's IK {theirs:.2f}, our whole command {whole:.2f} ({theirs / whole:.1f}x)")


def print_cores(take: Path, on_two: Run, repeats: int) -> None:
    print_head(LONG, "Cores", "Seconds", "Against two cores")
    print_row("CPU", 2, f"{on_two.seconds:.2f}", "1.00x")
    for cores, device in sorted({(1, "cpu"), *((len(CORES), one) for one in ("cpu", "auto", "gpu"))}):
        if cores == 2 and device != "gpu":
            continue
        try:
            run = min(solve(take, cores=cores, device=device) for _ in range(repeats))
        except RuntimeError as error:
            print_row(f"{device}: {error}", cores, "", "")
            continue
        used = run.said.partition("Device: ")[2].splitlines()[0]
        print_row(f"{device}: {used}", cores, f"{run.seconds:.2f}", f"{on_two.seconds / run.seconds:.2f}x")


def print_shares(take: Path) -> None:
    run = solve(take, device="cpu", mode="graphs")
    share = run.graph_seconds / run.cpu_seconds
    print(f"\nIn graphs: {run.graph_seconds:.2f} of {run.cpu_seconds:.2f} CPU s ({share:.0%})")
    if not (spy := shutil.which("py-spy", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")):
        return
    stacks = take.with_name("lock.txt")
    options = f"record --gil --nonblocking --format raw --rate {SAMPLES_A_SECOND} --output {shlex.quote(str(stacks))}"
    run = solve(take, under=f"{shlex.quote(spy)} {options} --")
    held = sum(int(line.rpartition(" ")[2]) for line in stacks.read_text().splitlines()) / SAMPLES_A_SECOND
    print(f"The interpreter lock is held for {held:.2f} of {run.seconds:.2f} s ({held / run.seconds:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not (options.old / "core" / "takewright").is_dir():
        parser.error(f"{options.old} is not a checkout")
    for checkout in (options.old, CHECKOUT):
        compileall.compile_dir(checkout / "core", quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as scratch:
        takes = write_takes(Path(scratch))
        runs = print_against(options.old.resolve(), takes, options.repeats)
        if options.peer:
            print_peer(options.peer, takes[WALK], runs[WALK], options.repeats)
        print_cores(takes[LONG], runs[LONG], options.repeats)
        print_shares(takes[LONG])


if __name__ == "__main__":
    main()
