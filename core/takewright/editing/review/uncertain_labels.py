"""Labels that the labeller doubts, and those that overrule the names in the file."""

from collections.abc import Iterator

from takewright.editing import masks
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.stretches import Stretch, extent, grouped, stretches
from takewright.findings import Finding
from takewright.names import split_name
from takewright.review.settings import SETTINGS


def doubtful_labels(evidence: Evidence) -> Iterator[Finding]:
    doubts, confidence = masks.doubts(evidence.session) & evidence.reviewed, evidence.session.take.confidence
    for group in grouped(stretches(doubts, evidence.pause), evidence.share_part):
        span, markers = extent(group)
        sure, frame = (
            confidence[span, markers][doubts[span, markers]].mean(),
            span.start + doubts[span, markers].sum(1).argmax(),
        )
        error = SETTINGS.wrong_label * (1 - sure)
        yield evidence.problem("DOUBT", markers, span, f"only {sure:.0%} sure", error, "CONFIRM", frame)


def overruled_names(evidence: Evidence) -> Iterator[Finding]:
    """Until the artist has confirmed or changed them."""
    names, pinned = evidence.names, evidence.session.labelled.pinned
    was = {
        Stretch(mend.start, mend.stop, names.index(mend.now)): mend.was
        for mend in evidence.session.take.mends
        if mend.now in names
    }
    pairs = {frozenset((names[one.column], name)) for one, name in was.items()}
    open_ones = (one for one in was if not pinned[one.span, one.column].any() and evidence.reviewed[one.span].any())
    for group in grouped(open_ones, lambda one, other: frozenset((names[one], names[other])) in pairs):
        span, markers = extent(group)
        text = "swapped in the file" if len(markers) > 1 else f"was {split_name(was[group[0]])[1]} in the file"
        yield evidence.problem("RENAMED", markers, span, text, SETTINGS.renamed, "CONFIRM", span.start)
