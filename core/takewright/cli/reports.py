"""What the command line tells the user."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from tqdm import tqdm

from takewright.auto_clean import CleanTake
from takewright.batch.page import grade_of
from takewright.batch.quality import fit_mm, quality
from takewright.batch.report import Report
from takewright.cli import complain, printable
from takewright.findings import Finding
from takewright.labelling.doubts import doubtful_ranges
from takewright.motion import Motion
from takewright.review.verdict import assess
from takewright.runtime.devices import device_used
from takewright.runtime.progress import Progress
from takewright.takes import LabelledTake

_MOST_LISTED = 5


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shown only in a terminal, and gone when the work is done."""
    with tqdm(total=1.0, bar_format="{desc:22} {percentage:3.0f}% {bar} {elapsed}", leave=False, disable=None) as bar:

        def show(stage: str, done: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(done - bar.n)

        yield show


def describe(take: LabelledTake, motions: Sequence[Motion] = (), clean: CleanTake | None = None) -> None:
    cloud, labelled, doubts = take.cloud, take.columns >= 0, doubtful_ranges(take, motions=motions)
    source, first, verdict = cloud.convention, cloud.convention.first_frame, assess(take, motions)
    lines = [
        f"{len(labelled)} frames at {cloud.rate:g} Hz, in {source.units}, {source.up} up",
        f"Layout {take.layout.name}: {labelled.any(0).sum()} of {len(take.markers)} markers found"
        + (f" on {', '.join(take.actors)}" if len(take.actors) > 1 else ""),
        f"{100 * labelled.sum() / cloud.seen.sum():.1f}% of the points labelled; doubtful ranges: {len(doubts)}",
        *(
            f"  {doubt.marker} in frames {first + doubt.start} to {first + doubt.stop - 1}"
            for doubt in doubts[:_MOST_LISTED]
        ),
        *(
            f"Mended: {mend.was} was really {mend.now} in frames {first + mend.start} to {first + mend.stop - 1}"
            for mend in take.mends
        ),
        *(
            f"{motion.actor or 'The skeleton'} fits the markers within {fit_mm(motion):.1f} mm on average"
            for motion in motions
        ),
        *([f"Auto clean: {clean.summary}"] if clean and clean.summary else []),
        *(f"Note: {finding.sentence(first)}" for finding in verdict.findings if finding.grade == "good"),
        f"Device: {device_used()}",
        f"Verdict: {verdict.grade}",
    ]
    print(*map(printable, lines), sep="\n")
    warn_of(verdict.findings, first)


def warn_of(findings: Iterable[Finding], first_frame: int, take: object = "") -> None:
    """A line on stderr for each finding that needs a look."""
    for finding in findings:
        if finding.grade != "good":
            complain("warning", f"{take}: " * bool(take) + f"{finding.grade}: {finding.sentence(first_frame)}")


def describe_batch(report: Report) -> None:
    solved = report.solved
    for entry in report.failed:
        complain("error", entry["error"] if entry["take"] in entry["error"] else f"{entry['take']}: {entry['error']}")
    if solved:
        print("verdict  fit, mm  doubtful, %  missing, %  take, worst first")
    for entry in solved:
        figures = (
            f"{max(entry['fit_mm'].values()):7.1f}{entry['doubtful_percent']:13.1f}{entry['missing_percent']:12.1f}"
        )
        print(f"{grade_of(entry):9}{figures}  {printable(entry['name'])}")
        warn_of(map(Finding.from_json, entry.get("findings", [])), entry["first_frame"], entry["name"])
        for warning in entry["warnings"]:
            complain("warning", warning)
    if solved:
        earlier = f", {report.resumed} of them earlier" * bool(report.resumed)
        print(f"Solved {len(solved)}{earlier}. Device: {'; '.join(sorted({entry['device'] for entry in solved}))}")
    print(f"The report is {printable(report.path)}, and as a page {printable(report.page)}")


def encode_report(take: LabelledTake, motions: Sequence[Motion] = (), clean: CleanTake | None = None) -> bytes:
    report = {"format": "takewright-report", "version": 2} | quality(take, motions, clean)
    return json.dumps(report, indent=1, ensure_ascii=False).encode()
