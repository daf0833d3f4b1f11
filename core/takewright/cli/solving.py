"""`takewright solve`, `label` and `calibrate`."""

import re
import warnings
from argparse import Namespace
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from takewright.cli.grammar import (
    LABELLING,
    MARKER_FILE,
    RANGE,
    REPLACING,
    ROTATION_ORDER,
    WRITING,
    Commands,
    add_command,
    mirrored_of,
    output_of,
)
from takewright.errors import TakewrightError

if TYPE_CHECKING:
    from takewright.auto_clean import CleanSettings
    from takewright.retargeting.rig_files import BvhCharacter
    from takewright.storage.ledger import Destination, FileKind
    from takewright.takes import LabelledTake
    from takewright.workflow import Settings

_CLEAN_STEPS = ("despike", "smooth", "fill", "lock")
_REPORT = "also write the quality, each marker's residual and gaps, and the names that changed"


def add_commands(commands: Commands) -> None:
    about = "label takes and solve their skeletons"
    solved = add_command(commands, "solve", solve, about, LABELLING, WRITING, ROTATION_ORDER)
    solved.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help=f"{MARKER_FILE}, or a folder of them")
    solved.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.bvh", help="for a batch, a folder")
    solved.add_argument(
        "--labelled", type=Path, metavar="OUT.c3d", help="also write the markers; for a batch, a folder"
    )
    solved.add_argument("--report", type=Path, metavar="OUT.json", help=_REPORT)
    solved.add_argument("--character", type=Path, metavar="RIG.bvh", help="write the motion on this rig")
    solved.add_argument("--lock-feet", action="store_true", help="stop planted feet from creeping")
    solved.add_argument("--t-pose", action="store_true", help="start the BVH with one more frame, in its rest pose")
    solved.add_argument("--workers", type=int, metavar="N", help="takes of a batch at a time (default: one to a core)")
    solved.add_argument("--scheduler", metavar="ADDRESS", help="run a batch on this Dask cluster")
    add = solved.add_argument_group("auto clean").add_argument
    add("--clean", action="store_true", help="despike, smooth, fill and lock where that is safe; also in --labelled")
    add("--skip", choices=_CLEAN_STEPS, action="append", default=[], help="a step to leave out; repeatable")
    add("--longest-gap", type=float, metavar="SECONDS", help="leave longer gaps unfilled")

    labelled = add_command(commands, "label", label, "name the markers of a take", LABELLING, WRITING)
    labelled.add_argument("take", type=Path, metavar="TAKE", help=MARKER_FILE)
    labelled.add_argument("-o", "--output", type=Path, required=True, metavar="OUT.c3d", help="or OUT.trc")
    labelled.add_argument("--report", type=Path, metavar="OUT.json", help=_REPORT)

    for parser in (solved, labelled):
        about = "a known person, from `calibrate` or a take; repeatable"
        parser.add_argument("--actor", type=Path, action="append", default=[], metavar="FILE", help=about)

    about = "measure an actor for all their takes"
    measured = add_command(commands, "calibrate", calibrate, about, LABELLING, RANGE, REPLACING)
    measured.add_argument("takes", nargs="+", type=Path, metavar="TAKE", help=f"{MARKER_FILE}; all in one marker set")
    measured.add_argument("-o", "--output", type=Path, required=True, metavar="ACTOR.json")
    about = "of each person, in the order of Actor1, Actor2 and so on (default: the take's, or the file's)"
    measured.add_argument("--name", action="append", default=[], help=about)


def solve(options: Namespace) -> None:
    source = options.takes[0]
    if len(options.takes) > 1 or source.is_dir() or options.scheduler:
        _solve_batch(options)
        return
    from takewright.runtime.networks import SOLVING_GRAPHS, preload

    preload(*SOLVING_GRAPHS)
    from takewright.batch.job import Job
    from takewright.cli import outputs, reports
    from takewright.storage.ledger import BVH, MARKERS, document_kind

    bvh = _destination(options.output, source, BVH)
    labelled = _destination(options.labelled, source, MARKERS) if options.labelled else None
    report = _destination(options.report, source, document_kind("report")) if options.report else None
    destinations = [one for one in (bvh, labelled, report) if one]
    results = outputs.plan(options, [source, *_settings_files(options)], destinations)
    _leave_damage_to_verdict([source])
    with reports.progress_bar() as progress:
        job = Job(source, bvh.path, labelled.path if labelled else None, _settings(options))
        result, files = job.run(progress)
    reports.describe(result)
    if report:
        files[report.path] = reports.encode_report(result)
    outputs.write(results, files)
    outputs.warn_of_leftovers(bvh.path, files)


def _destination(given: Path, take: Path, kind: "FileKind") -> "Destination":
    """In a folder, the result is named after the take."""
    from takewright.storage.ledger import Destination

    if given.is_dir():
        return Destination(given / f"{take.stem}{kind.suffixes[0]}", kind, is_named=False)
    return Destination(given, kind)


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
            inputs=_settings_files(options),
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
    from takewright.storage.ledger import MARKERS, Destination, document_kind
    from takewright.workflow import Result, label_file

    destinations = [Destination(options.output, MARKERS)]
    if options.report:
        destinations.append(Destination(options.report, document_kind("report")))
    results = outputs.plan(options, [options.take, *_settings_files(options)], destinations)
    _leave_damage_to_verdict([options.take])
    with reports.progress_bar() as progress:
        settings = _settings(options)
        result = Result(label_file(options.take, settings, progress))
    reports.describe(result)
    files = {options.output: encode_labelled(result.take, options.output, settings.output)}
    if options.report:
        files[options.report] = reports.encode_report(result)
    outputs.write(results, files)


def calibrate(options: Namespace) -> None:
    from takewright.cli import outputs, printable, reports
    from takewright.solving import pipeline
    from takewright.solving.actor import load_actor
    from takewright.storage.ledger import Destination, document_kind
    from takewright.storage.output_paths import for_each_actor
    from takewright.workflow import Result, label_file

    destination = Destination(options.output, document_kind("actor"))
    results = outputs.plan(options, [*options.takes, *_settings_files(options)], [destination])
    _leave_damage_to_verdict(options.takes)
    with reports.progress_bar() as progress:
        settings = _settings(options)
        first = label_file(options.takes[0], settings, progress)
        settings = replace(settings, layout=first.layout)
        others = {path: label_file(path, settings, progress) for path in options.takes[1:]}
    if options.name:
        first = _with_names(first, options.name)
    for source, take in {options.takes[0]: first, **others}.items():
        if others:
            print(f"{printable(source)}:")
        reports.describe(Result(take))
    files = {}
    paths = for_each_actor(options.output, first.actors)
    for name, path, takes in zip(first.actors, paths, _takes_of_each(first, others), strict=True):
        actor = pipeline.calibrate(takes, name or path.stem)
        with suppress(TakewrightError):  # the artist's edits outlast a new calibration, if an actor is there
            actor = actor.with_set_up(load_actor(path).set_up)
        files[path] = actor.to_json().encode()
    outputs.write(results, files)


def _with_names(take: "LabelledTake", given: list[str]) -> "LabelledTake":
    from takewright.names import tidy_name

    names = [tidy_name(name).replace(":", "_") for name in given]
    if not all(names) or not len(set(names)) == len(names) == len(take.actors):
        raise TakewrightError(f"give one --name for each of the take's {len(take.actors)} people, all different")
    return take.with_actor_names(dict(zip(take.actors, names, strict=True)))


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
        matched = match_actors(singles, known)
        if not any(matched):
            raise TakewrightError(f"{path} shows no one from the first take")
        for takes, person in zip(own, known, strict=True):
            takes += [single for single, actor in zip(singles, matched, strict=True) if actor is person]
    return own


def _settings_files(options: Namespace) -> list[Path]:
    given = vars(options)
    files = [*given.get("actor", []), options.layout, given.get("character")]
    return [Path(file) for file in files if file]


def _leave_damage_to_verdict(takes: list[Path]) -> None:
    """The verdict on these takes tells of whatever their reader noticed, so the reader's warning would repeat it."""
    from takewright.formats.recording import DamageWarning

    for take in takes:
        warnings.filterwarnings("ignore", re.escape(f"{take} "), DamageWarning)


def _clean_settings(options: Namespace) -> "CleanSettings | None":
    if options.clean:
        from takewright.auto_clean import CleanSettings

        return CleanSettings(**dict.fromkeys(options.skip, False), longest=options.longest_gap)
    if options.skip or options.longest_gap is not None:
        raise TakewrightError("--skip and --longest-gap are options of --clean")
    return None


def _character(file: Path) -> "BvhCharacter":
    from takewright.retargeting.rig_files import BvhCharacter

    return BvhCharacter.from_file(file)


def _settings(options: Namespace) -> "Settings":
    from takewright.body.layout import load_layout
    from takewright.workflow import Settings

    given = vars(options)  # `label` and `calibrate` lack some of the options of `solve`
    settings = Settings(
        layout=load_layout(options.layout) if options.layout else None,
        actor_count=options.actors,
        units=options.units,
        up=options.up,
        lock_feet=given.get("lock_feet", False),
        frame_numbers=options.frames,
        output=output_of(options),
        clean=_clean_settings(options) if "clean" in options else None,
        character=_character(options.character) if given.get("character") else None,
        mirrored=mirrored_of(options),
        trust_labels=options.trust_labels,
        recognise=not options.no_recognise,
        rate=options.rate,
    )
    return settings.with_actors(given.get("actor", []))
