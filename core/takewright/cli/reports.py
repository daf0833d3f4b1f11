"""What the command line tells the user."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

from takewright.batch.page import grade_of
from takewright.batch.quality import describe_quality, measure_fit_mm
from takewright.batch.report import Report
from takewright.cli import complain, printable
from takewright.findings import Finding
from takewright.labelling.naming.invention import INVENTED, OWN_NAMES
from takewright.review.label_problems import doubtful_ranges
from takewright.review.verdict import Verdict
from takewright.runtime.devices import device_used
from takewright.runtime.progress import Progress
from takewright.takes import LabelledTake
from takewright.workflow import Result

_MOST_LISTED = 5


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown only in a terminal, and gone when the work is done."""
    with tqdm(total=1.0, bar_format="{desc:22} {percentage:3.0f}% {bar} {elapsed}", leave=False, disable=None) as bar:

        def show(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(done - bar.n)

        yield show


def describe(result: Result) -> None:
    take = result.take
    cloud, first = take.cloud, take.cloud.convention.first_frame
    is_labelled = take.columns >= 0
    wearers = f" on {', '.join(take.actors)}" if len(take.actors) > 1 else ""
    doubts = doubtful_ranges(take, motions=result.motions)
    lines = [
        f"{len(is_labelled)} frames at {cloud.rate:g} Hz, in {cloud.convention.units}, {cloud.convention.up} up",
        f"Layout {take.layout.name}: {_count_found(take)}{wearers}",
        *(f"  Not worn: {group.line}" for group in take.unworn),
        f"{is_labelled.sum() / cloud.seen.sum():.1%} of the points labelled; doubtful ranges: {len(doubts)}",
    ]
    for doubt in doubts[:_MOST_LISTED]:
        lines.append(f"  {doubt.marker} in {_name_frames(doubt.span, first)}")
    for mend in take.mends:
        lines.append(f"Mended: {mend.was} was really {mend.now} in {_name_frames(slice(mend.start, mend.stop), first)}")
    for motion in result.motions:
        who = motion.actor or "The skeleton"
        lines.append(f"{who} fits the markers within {measure_fit_mm(motion):.1f} mm on average")
    if result.clean and result.clean.summary:
        lines.append(f"Auto clean: {result.clean.summary}")
    print(*map(printable, lines), sep="\n")
    describe_verdict(result.review.verdict, first)


def _count_found(take: LabelledTake) -> str:
    """A layout that was made from this take's worn markers lacks none, so they are counted among its lasting points."""
    found = (take.columns >= 0).any(0).sum()
    if take.layout.name not in (INVENTED, OWN_NAMES):
        return f"{found} of {len(take.markers)} markers found"
    return f"{found} of {found + sum(group.count for group in take.unworn)} points are worn"


def describe_verdict(verdict: Verdict, first_frame: int) -> None:
    for finding in verdict.findings:
        if finding.grade == "good":
            print(f"Note: {printable(finding.sentence(first_frame))}")
    print(f"Device: {device_used()}")
    print(f"Verdict: {verdict.grade}")
    warn_of(verdict.findings, first_frame)


def warn_of(findings: Iterable[Finding], first_frame: int, take: object = "") -> None:
    """A line on stderr for each finding that needs a look."""
    prefix = f"{take}: " if take else ""
    for finding in findings:
        if finding.grade != "good":
            complain("warning", f"{prefix}{finding.grade}: {finding.sentence(first_frame)}")


def describe_batch(report: Report) -> None:
    solved = report.solved
    for entry in report.failed:
        complain("error", entry["error"] if entry["take"] in entry["error"] else f"{entry['take']}: {entry['error']}")
    if solved:
        print("verdict  fit, mm  doubtful, %  missing, %  take, worst first")
    for entry in solved:
        fit = max(entry["fit_mm"].values())
        figures = f"{fit:7.1f}{entry['doubtful_percent']:13.1f}{entry['missing_percent']:12.1f}"
        print(f"{grade_of(entry):9}{figures}  {printable(entry['name'])}")
        warn_of(map(Finding.from_json, entry.get("findings", [])), entry["first_frame"], entry["name"])
        for warning in entry["warnings"]:
            complain("warning", warning)
    if solved:
        earlier = f", {report.resumed} of them earlier" if report.resumed else ""
        devices = "; ".join(sorted({entry["device"] for entry in solved}))
        print(f"Solved {len(solved)}{earlier}. Device: {devices}")
    print(f"The report is {printable(report.path)}, and as a page {printable(report.page)}")


def encode_report(result: Result) -> bytes:
    report = {"format": "takewright-report", "version": 3} | describe_quality(result)
    return json.dumps(report, indent=1, ensure_ascii=False).encode()


def _name_frames(span: slice, first_frame: int) -> str:
    return f"frames {first_frame + span.start} to {first_frame + span.stop - 1}"
