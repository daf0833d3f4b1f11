"""One function for each command."""

import itertools
import time
from argparse import Namespace
from pathlib import Path

import numpy as np

import takewright
from takewright.arrays import length
from takewright.body import rig
from takewright.cli import complain, outputs, printable
from takewright.cli.reports import describe, encode_report, progress_bar
from takewright.errors import TakewrightError
from takewright.exchange import encode_labelled, encode_markers
from takewright.formats.bvh import encode_bvh
from takewright.runtime.progress import Progress, part_of


def label(options: Namespace) -> None:
    report = [(options.report, ".json")] if options.report else []
    outputs.check([(options.output, ".c3d"), *report], _inputs(options, options.take))
    with progress_bar() as progress:
        take = _labelled(options.take, options, progress)
    describe(take)
    outputs.write({options.output: encode_labelled(take)} | {path: encode_report(take) for path, _ in report})


def solve(options: Namespace) -> None:
    places = {".bvh": options.output, ".c3d": options.labelled, ".json": options.report}
    places = {suffix: path for suffix, path in places.items() if path}
    actors = [takewright.load_actor(path) for path in options.actor]
    if len(options.takes) > 1:
        for suffix, folder in places.items():
            if folder.suffix.lower() == suffix:
                raise TakewrightError(f"with several takes, give a folder in place of {folder}")
            outputs.make_folder(folder)
    jobs = [
        (take, {suffix: path / f"{take.stem}{suffix}" if path.is_dir() else path for suffix, path in places.items()})
        for take in options.takes
    ]
    targets = [(path, suffix) for _, paths in jobs for suffix, path in paths.items()]
    outputs.check(targets, _inputs(options, *options.takes, *options.actor))
    if len(jobs) == 1:
        _solve_one(*jobs[0], actors, options)
        return
    failed = 0
    for take, paths in jobs:
        print(printable(take))
        try:
            _solve_one(take, paths, actors, options)
        except TakewrightError as error:
            complain("error", error)
            failed += 1
    if failed:
        raise TakewrightError(f"{failed} of {len(jobs)} takes could not be solved")


def _solve_one(source: Path, paths: dict[str, Path], actors: list[takewright.Actor], options: Namespace) -> None:
    with progress_bar() as progress:
        take = _labelled(source, options, part_of(progress, 0, 0.55))
        motions = takewright.solve_all(take, actors, progress=part_of(progress, 0.55, 1))
    describe(take, motions)
    if options.lock_feet:
        motions = [takewright.lock_feet(motion) for motion in motions]
    contents = dict(zip(outputs.for_each_actor(paths[".bvh"], take.actors), map(encode_bvh, motions), strict=True))
    if ".c3d" in paths:
        contents[paths[".c3d"]] = encode_labelled(take)
    if ".json" in paths:
        contents[paths[".json"]] = encode_report(take, motions)
    outputs.write(contents)


def calibrate(options: Namespace) -> None:
    outputs.check([(options.output, ".json")], _inputs(options, options.take))
    with progress_bar() as progress:
        take = _labelled(options.take, options, progress)
    describe(take)
    for name, path in zip(take.actors, outputs.for_each_actor(options.output, take.actors), strict=True):
        takewright.calibrate(take.only(name), name or path.stem).save(path)
        print(f"Wrote {printable(path)}")


def list_layouts(options: Namespace) -> None:
    for name in takewright.layout_names():
        names = takewright.load_layout(name).names
        print(f"{name:24}{len(names):3} markers: {' '.join(names[:6])} ...")


def learn_layout(options: Namespace) -> None:
    outputs.check([(options.output, ".json")], options.takes)
    clouds = [takewright.read_markers(path, units=options.units, up=options.up) for path in options.takes]
    layout = takewright.learn_layout(clouds, options.output.stem)
    layout.save(options.output)
    print(f"Wrote {printable(options.output)}, with {len(layout.markers)} markers")


def demo(options: Namespace) -> None:
    names = (Path("takewright-demo" + f"-{number}" * (number > 1)) for number in itertools.count(1))
    folder = options.output or next(name for name in names if not name.exists())
    outputs.make_folder(folder)
    made = takewright.demo_take()
    outputs.write({folder / "raw.c3d": encode_markers(made.cloud)})
    start = time.perf_counter()
    with progress_bar() as progress:
        take = takewright.label(takewright.read_markers(folder / "raw.c3d"), progress=part_of(progress, 0, 0.55))
        motion = takewright.solve(take, progress=part_of(progress, 0.55, 1))
    seconds = time.perf_counter() - start
    describe(take, [motion])
    right, wrong = made.score(take)
    error = np.mean(length(motion.joints - made.joints[:, : len(motion.skeleton.names)])[:, : rig.BODY_BONES])
    print(f"Against the truth: {right:.2%} of the markers labelled right, {wrong:.2%} of the labels wrong,")
    print(f"joints within {1000 * error:.0f} mm on average. That took {seconds:.1f} s.")
    outputs.write({folder / "labelled.c3d": encode_labelled(take), folder / "solved.bvh": encode_bvh(motion)})


def train(options: Namespace) -> None:
    try:
        from takewright.training.run import run

        run(options.model, options.motion, options.weights, options.steps, options.seed, options.device, options.fresh)
    except ModuleNotFoundError as error:
        raise TakewrightError(f'training needs {error.name}: in a checkout, run pip install ".[train,body]"') from error


def _inputs(options: Namespace, *paths: Path) -> list[Path]:
    return [*paths, Path(options.layout)] if options.layout else list(paths)


def _labelled(source: Path, options: Namespace, progress: Progress) -> takewright.LabelledTake:
    layout = takewright.load_layout(options.layout) if options.layout else None
    progress("Reading", 0)
    cloud = takewright.read_markers(source, units=options.units, up=options.up)
    try:
        return takewright.label(cloud, layout, actors=options.actors, progress=progress)
    except TakewrightError as error:
        raise TakewrightError(f"{source}: {error}") from error
