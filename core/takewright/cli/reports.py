"""What the command line tells the user."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

import numpy as np
from tqdm import tqdm

from takewright.cli import printable
from takewright.labelling.doubts import doubtful_ranges
from takewright.motion import Motion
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


def describe(take: LabelledTake, motions: Sequence[Motion] = ()) -> None:
    cloud, labelled, doubts = take.cloud, take.columns >= 0, doubtful_ranges(take)
    source, first = cloud.convention, cloud.convention.first_frame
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
            f"{motion.actor or 'The skeleton'} fits the markers within {_fit(motion):.1f} mm on average"
            for motion in motions
        ),
    ]
    print(*map(printable, lines), sep="\n")


def encode_report(take: LabelledTake, motions: Sequence[Motion] = ()) -> bytes:
    """Frames count from 0, and `stop` is the frame after the last."""
    report = {
        "format": "takewright-report",
        "version": 1,
        "layout": take.layout.name,
        "first_frame": take.cloud.convention.first_frame,
        "fit_mm": {motion.actor: round(_fit(motion), 2) for motion in motions},
        "doubtful": [asdict(doubt) | {"confidence": round(doubt.confidence, 3)} for doubt in doubtful_ranges(take)],
        "mended": [asdict(mend) for mend in take.mends],
    }
    return json.dumps(report, indent=1, ensure_ascii=False).encode()


def _fit(motion: Motion) -> float:
    assert motion.residuals is not None
    return 1000 * float(np.nanmean(motion.residuals))
