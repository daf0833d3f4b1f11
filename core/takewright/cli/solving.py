"""`takewright solve`, `label` and `calibrate`."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from takewright.cli.grammar import LABELLING, MARKER_FILE, RANGE, WRITING, Commands, command, mirrored_of, output_of
from takewright.errors import TakewrightError

if TYPE_CHECKING:
    from takewright.auto_clean import CleanSettings
    from takewright.batch.settings import Settings
    from takewright.takes import LabelledTake

_CLEAN_STEPS = ("despike", "smooth", "fill", "lock")
_REPORT = "also write the quality, each marker's residual and gaps, and the names that changed"


def add_commands(commands: Commands) -> None:
    solved = command(commands, "solve", solve, "label takes and solve their skeletons", LABELLING, WRITING)
    solved.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help=f"{MARKER_FILE}, or a folder of them")
    solved.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.bvh", help="for a batch, a folder")
    solved.add_argument(
        "--labelled", type=Path, metavar="OUT.c3d", help="also write the markers; for a batch, a folder"
    )
    solved.add_argument("--report", type=Path, metavar="OUT.json", help=_REPORT)
    solved.add_argument("--character", type=Path, metavar="RIG.bvh", help="write the motion on this rig")
    solved.add_argument("--lock-feet", action="store_true", help="pin planted feet to the ground")
    solved.add_argument("--t-pose", action="store_true", help="start the BVH with one more frame, in its rest pose")
    solved.add_argument("--workers", type=int, metavar="N", help="takes of a batch at a time (default: one to a core)")
    solved.add_argument("--scheduler", metavar="ADDRESS", help="run a batch on this Dask cluster")
    add = solved.add_argument_group("auto clean").add_argument
    add("--clean", action="store_true", help="despike, smooth, fill and lock where that is safe; also in --labelled")
    add("--skip", choices=_CLEAN_STEPS, action="append", default=[], help="a step to leave out; repeatable")
    add("--longest-gap", type=float, metavar="SECONDS", help="leave longer gaps unfilled")

    labelled = command(commands, "label", label, "name the markers of a take", LABELLING, WRITING)
    labelled.add_argument("take", type=Path, metavar="TAKE", help=MARKER_FILE)
    labelled.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.c3d", help="or OUT.trc")
    labelled.add_argument("--report", type=Path, metavar="OUT.json", help=_REPORT)

    for parser in (solved, labelled):
        about = "a known person, from `calibrate` or a take; repeatable"
        parser.add_argument("--actor", type=Path, action="append", default=[], metavar="FILE", help=about)

    measured = command(commands, "calibrate", calibrate, "measure an actor for all their takes", LABELLING, RANGE)
    measured.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help=f"{MARKER_FILE}; all in one marker set")
    measured.add_argument("-o", "--output", type=Path, required=True, metavar="ACTOR.json")
    about = "of each person, in the order of Actor1, Actor2 and so on (default: the take's, or the file's)"
    measured.add_argument("--name", action="append", default=[], help=about)


def solve(options: Namespace) -> None:
    source = options.takes[0]
    if len(options.takes) > 1 or source.is_dir() or options.scheduler:
        _solve_batch(options)
        return
    from takewright.runtime.networks import preload

    preload("body", "links", "sinkhorn", "solver", "ik", "kinematics_22", "posture", "elimination_22")
    from takewright.batch.job import Job
    from takewright.cli import outputs, reports
    from takewright.formats.markers.writing import written_suffix
    from takewright.storage import output_paths

    bvh, labelled, report = (
        path / f"{source.stem}{suffix}" if path and path.is_dir() else path
        for path, suffix in ((options.output, ".bvh"), (options.labelled, ".c3d"), (options.report, ".json"))
    )
    targets = [(bvh, ".bvh"), (labelled, labelled and written_suffix(labelled)), (report, ".json")]
    output_paths.check([pair for pair in targets if pair[0]], inputs := _inputs(options, source, *options.actor))
    if not options.overwrite:
        outputs.spare_existing({bvh, labelled, report} - {options.output, options.labelled, options.report})
        outputs.spare_recording(labelled)
    with reports.progress_bar() as progress:
        solved = Job(source, bvh, labelled, _settings(options)).solve(progress)
    facts, files = (solved.take, solved.motions, solved.clean), solved.files
    reports.describe(*facts)
    output_paths.check([(path, path.suffix.lower()) for path in files], inputs)
    if bvh != options.output and not options.overwrite:
        outputs.spare_existing(path for path in files if path != labelled)
    outputs.write(files | ({report: reports.encode_report(*facts)} if report else {}))
    outputs.clear_stale(bvh, files)


def _solve_batch(options: Namespace) -> None:
    from takewright.batch.run import solve_batch
    from takewright.cli import reports

    for folder in filter(None, (options.output, options.labelled)):
        if folder.suffix.lower() in (".bvh", ".c3d", ".trc"):
            raise TakewrightError(f"for a batch, give a folder in place of {folder}")
    with reports.progress_bar() as progress:
        report = solve_batch(
            options.takes,
            options.output,
            _settings(options),
            labelled=options.labelled,
            report=options.report,
            inputs=_inputs(options, *options.actor),
            overwrite=options.overwrite,
            workers=options.workers,
            scheduler=options.scheduler,
            progress=progress,
        )
    reports.describe_batch(report)
    if report.failed:
        raise TakewrightError(f"{len(report.failed)} of {len(report.takes)} takes could not be solved")


def label(options: Namespace) -> None:
    from takewright.cli import outputs, reports
    from takewright.exporting import encode_labelled
    from takewright.formats.markers.writing import written_suffix
    from takewright.storage import output_paths

    report = [(options.report, ".json")] if options.report else []
    inputs = _inputs(options, options.take, *options.actor)
    output_paths.check([(options.output, written_suffix(options.output)), *report], inputs)
    if not options.overwrite:
        outputs.spare_recording(options.output)
    with reports.progress_bar() as progress:
        take = (settings := _settings(options)).labelled(options.take, progress)
    reports.describe(take)
    files = {path: reports.encode_report(take) for path, _ in report}
    outputs.write({options.output: encode_labelled(take, options.output, settings.output)} | files)


def calibrate(options: Namespace) -> None:
    from takewright.cli import printable, reports
    from takewright.names import tidy_name
    from takewright.solving import pipeline
    from takewright.solving.actor import load_actor
    from takewright.storage import output_paths

    output_paths.check([(options.output, ".json")], inputs := _inputs(options, *options.takes))
    with reports.progress_bar() as progress:
        take = (settings := _settings(options)).labelled(options.takes[0], progress)
        others = {path: replace(settings, layout=take.layout).labelled(path, progress) for path in options.takes[1:]}
    if options.name:
        names = [tidy_name(name).replace(":", "_") for name in options.name]
        if len(set(filter(None, names))) != len(names) or len(names) != len(take.actors):
            raise TakewrightError(f"give one --name for each of the take's {len(take.actors)} people, all different")
        take = take.with_actor_names(dict(zip(take.actors, names, strict=True)))
    for source, one in {options.takes[0]: take, **others}.items():
        print(f"{printable(source)}:\n" * bool(others), end="")
        reports.describe(one)
    paths = output_paths.for_each_actor(options.output, take.actors)
    output_paths.check([(path, ".json") for path in paths], inputs)
    actors = [
        pipeline.calibrate(own, name or path.stem)
        for name, path, own in zip(take.actors, paths, _takes_of_each(take, others), strict=True)
    ]
    for actor, path in zip(actors, paths, strict=True):
        with suppress(TakewrightError):  # the artist's edits outlast a new calibration, if an actor is there
            actor = actor.with_set_up(load_actor(path).set_up)
        actor.save(path)
        print(f"Wrote {printable(path)}")


def _takes_of_each(first: "LabelledTake", others: dict[Path, "LabelledTake"]) -> list[list["LabelledTake"]]:
    """For each person in the first take, their part of every take. `Actor1` may be someone else in the next."""
    from takewright.solving import pipeline
    from takewright.solving.matching import match_actors

    own = [[first.only(name)] for name in first.actors]
    if not others or all(len(take.actors) == 1 for take in (first, *others.values())):
        own[0] += others.values()
        return own
    known = [pipeline.calibrate(takes[0]) for takes in own]
    for path, take in others.items():
        singles = [take.only(name) for name in take.actors]
        if not any(matched := match_actors(singles, known)):
            raise TakewrightError(f"{path} shows no one from the first take")
        for takes, person in zip(own, known, strict=True):
            takes += [single for single, actor in zip(singles, matched, strict=True) if actor is person]
    return own


def _inputs(options: Namespace, *paths: Path) -> list[Path]:
    return [*paths, *map(Path, filter(None, (options.layout, getattr(options, "character", None))))]


def _clean_settings(options: Namespace) -> "CleanSettings | None":
    from takewright.auto_clean import CleanSettings

    if options.clean:
        return CleanSettings(**dict.fromkeys(options.skip, False), longest=options.longest_gap)
    if options.skip or options.longest_gap is not None:
        raise TakewrightError("--skip and --longest-gap are options of --clean")
    return None


def _settings(options: Namespace) -> "Settings":
    from takewright.batch.settings import Settings
    from takewright.body.layout import load_layout
    from takewright.retargeting.rig_files import BvhCharacter

    layout = load_layout(options.layout) if options.layout else None
    settings = Settings(
        layout,
        actor_count=options.actors,
        units=options.units,
        up=options.up,
        lock_feet=getattr(options, "lock_feet", False),
        frame_numbers=options.frames,
        output=output_of(options),
        clean=_clean_settings(options) if "clean" in options else None,
        character=BvhCharacter.from_file(rig) if (rig := getattr(options, "character", None)) else None,
        mirrored=mirrored_of(options),
        trust_labels=options.trust_labels,
        recognise=not options.no_recognise,
    )
    return settings.with_actors(getattr(options, "actor", []))
