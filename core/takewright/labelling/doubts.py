"""The stretches of a labelled take that are worth a look."""

from dataclasses import dataclass

from takewright.arrays import runs
from takewright.takes import LabelledTake

DOUBTFUL = 0.9  # confidence


@dataclass(frozen=True)
class Doubt:
    marker: str  # as in `LabelledTake.names`
    start: int
    stop: int
    confidence: float


def doubtful_ranges(take: LabelledTake, below: float = DOUBTFUL) -> list[Doubt]:
    """Runs of frames in which a marker's label has a confidence under `below`, those likely to cost most first."""
    doubtful = (take.columns >= 0) & (take.confidence < below)
    doubts = [
        Doubt(name, start, stop, float(take.confidence[start:stop, marker].mean()))
        for marker, name in enumerate(take.names)
        for start, stop in runs(doubtful[:, marker])
    ]
    return sorted(doubts, key=lambda doubt: (doubt.confidence - 1) * (doubt.stop - doubt.start))
