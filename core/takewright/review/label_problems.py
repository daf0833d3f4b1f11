"""Labels in which the labeller has low confidence, and those that overrule the names in the file."""

from collections.abc import Iterator, Sequence

import numpy as np

from takewright.arrays import Array
from takewright.findings import Finding
from takewright.motion import Motion
from takewright.names import split_name
from takewright.review.evidence import MarkerEvidence, grade_by
from takewright.review.settings import REVIEW
from takewright.review.stretches import extent_of, group_simultaneous
from takewright.spans import Stretch, count_frames, covering, find_stretches
from takewright.takes import LabelledTake

DOUBTFUL = 0.9  # the confidence below which a label is in doubt
_HALVING_RESIDUAL = 0.07  # metres from its place on the solved body at which a label keeps half its confidence


def doubtful_ranges(take: LabelledTake, below: float = DOUBTFUL, motions: Sequence[Motion] = ()) -> list[Finding]:
    """Runs of frames in which a label's confidence is under `below`, those likely to cost most first.

    Each has its `marker`, `start`, `stop` and mean `confidence`.

    Args:
        take: From `label`.
        below: A confidence, from 0 to 1.
        motions: The solve of each of the take's actors. A marker that the solved body cannot follow is then doubted,
            however sure its label seemed.
    """
    confidence, names = confidence_after(take, motions), take.names
    doubts = []
    for start, stop, marker in find_stretches((take.columns >= 0) & (confidence < below)):
        mean = float(confidence[start:stop, marker].mean())
        text = f"{names[marker]} is only {mean:.0%} sure"
        doubts.append(Finding("doubt", "good", text, start, stop, (names[marker],), confidence=mean))
    return sorted(doubts, key=lambda doubt: (doubt.confidence - 1) * count_frames(doubt.span))


def confidence_after(take: LabelledTake, motions: Sequence[Motion]) -> Array:
    """(frames, markers): the labels' confidence, lowered by their residuals."""
    if not motions:
        return take.confidence
    squares = np.square(np.nan_to_num(gather_residuals(take, motions)) / _HALVING_RESIDUAL)
    return take.confidence / (1 + squares * squares)


def gather_residuals(take: LabelledTake, motions: Sequence[Motion]) -> Array:
    """(frames, markers) in metres, from one motion for each actor; NaN where a marker is unseen or was not used."""
    residuals = np.full(take.columns.shape, np.nan, np.float32)
    for actor, motion in zip(take.actors, motions, strict=bool(motions)):
        if motion.residuals is not None:
            residuals[:, np.array(take.owners) == actor] = motion.residuals
    return residuals


def find_doubts(evidence: MarkerEvidence) -> Iterator[Finding]:
    """A row for each body part that is in doubt, and a reason for each actor who has too many such labels."""
    confidence = evidence.take.confidence
    doubted = evidence.measured & (confidence < DOUBTFUL)
    for group in group_simultaneous(find_stretches(doubted, evidence.pause), evidence.share_part):
        span, markers = extent_of(group)
        samples = doubted[span, markers]
        mean = confidence[span, markers][samples].mean()
        frame = span.start + samples.sum(1).argmax()
        error = REVIEW.wrong_label * (1 - mean)
        text = f"unsure label ({mean:.0%})"
        yield evidence.describe("doubt", text, markers, span, error=error, fix="CONFIRM", frame=frame)

    for actor in evidence.take.actors:
        own = evidence.markers_of(actor)
        share = doubted[:, own].sum() / max(int(evidence.measured[:, own].sum()), 1)
        grade = grade_by(share, REVIEW.doubted_share)
        if grade != "good":
            whose = f" of {actor}" if actor else ""
            span = covering(doubted[:, own])
            yield Finding("doubted", grade, f"{share:.0%} of the labels{whose} are in doubt", span.start, span.stop)


def find_overruled_names(evidence: MarkerEvidence) -> Iterator[Finding]:
    """They are listed until the artist has confirmed or changed them."""
    names = evidence.names
    name_in_file = {
        Stretch(mend.start, mend.stop, names.index(mend.now)): mend.was
        for mend in evidence.take.mends
        if mend.now in names
    }
    exchanged = {frozenset((names[stretch.column], was)) for stretch, was in name_in_file.items()}

    def are_exchanged(one: int, other: int) -> bool:
        return frozenset((names[one], names[other])) in exchanged

    unconfirmed = list(name_in_file)
    if evidence.confirmed is not None:
        unconfirmed = [one for one in unconfirmed if not evidence.confirmed[one.span, one.column].any()]
    for group in group_simultaneous(unconfirmed, are_exchanged):
        span, markers = extent_of(group)
        was = split_name(name_in_file[group[0]])[1]
        text = "swapped in the file" if len(markers) > 1 else f"renamed from {was}"
        error = REVIEW.wrong_label / 2
        yield evidence.describe("renamed", text, markers, span, error=error, fix="CONFIRM", frame=span.start)
