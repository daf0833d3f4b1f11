"""The stretches of a labelled take that are worth a look."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array, runs
from takewright.motion import Motion
from takewright.takes import LabelledTake

DOUBTFUL = 0.9  # confidence
_HALVING_RESIDUAL = 0.07  # metres from its spot on the solved body at which a label keeps half its confidence


@dataclass(frozen=True)
class Doubt:
    """A run of frames in which a marker's label may be wrong. Frames count from 0, and `stop` is left out."""

    marker: str  # as in `LabelledTake.names`
    start: int
    stop: int
    confidence: float  # its mean, from 0 to 1


def doubtful_ranges(take: LabelledTake, below: float = DOUBTFUL, motions: Sequence[Motion] = ()) -> list[Doubt]:
    """Runs of frames in which a label's confidence is under `below`, those likely to cost most first.

    Args:
        take: From `label`.
        below: A confidence, from 0 to 1.
        motions: The solve of each of the take's actors. A marker that the solved body cannot follow is then doubted,
            however sure its label seemed.
    """
    confidence = confidence_after(take, motions)
    doubtful = (take.columns >= 0) & (confidence < below)
    doubts = [
        Doubt(name, start, stop, float(confidence[start:stop, marker].mean()))
        for marker, name in enumerate(take.names)
        for start, stop in runs(doubtful[:, marker])
    ]
    return sorted(doubts, key=lambda doubt: (doubt.confidence - 1) * (doubt.stop - doubt.start))


def confidence_after(take: LabelledTake, motions: Sequence[Motion]) -> Array:
    """(frames, markers): the labels' confidence, lowered by their residuals."""
    if not motions:
        return take.confidence
    squares = np.square(np.nan_to_num(residuals_of(take, motions)) / _HALVING_RESIDUAL)
    return take.confidence / (1 + squares * squares)


def residuals_of(take: LabelledTake, motions: Sequence[Motion]) -> Array:
    """(frames, markers) in metres, from one motion for each actor; NaN where a marker is unseen or was not used."""
    residuals = np.full(take.columns.shape, np.nan, np.float32)
    for actor, motion in zip(take.actors, motions, strict=True):
        if motion.residuals is not None:
            residuals[:, np.array(take.owners) == actor] = motion.residuals
    return residuals
