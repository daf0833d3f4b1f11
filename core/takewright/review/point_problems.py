"""Markers that are on the wrong point: swapped with another, popping, slipped, fallen, or just far from the body."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from takewright.arrays import Array
from takewright.findings import Finding, Fix, Grade
from takewright.markers.faults import find_faults
from takewright.maths.series import frames_in
from takewright.review.evidence import MarkerEvidence, grade_by
from takewright.review.settings import REVIEW
from takewright.review.stretches import extent_of, group_simultaneous, group_successive
from takewright.spans import Stretch, count_frames, find_stretches, is_empty, overlap, widened

# For each kind of fault: the kind of its row, its fix, and the share of its size that reaches the pose.
_ROWS: dict[str, tuple[str, Fix, float]] = {
    "swap": ("swap", "SWAP", 1.0),
    "pop": ("pop", "REPLACE", REVIEW.slip_share),
    "slip": ("slip", "REPLACE", REVIEW.slip_share),
    "fall": ("fall", "REPLACE", REVIEW.slip_share),
    "step": ("pop", "SMOOTH", REVIEW.soft_share),
}


def find_wrong_points(evidence: MarkerEvidence, known: Sequence[Finding]) -> list[Finding]:
    """The faults of the markers, a body part to a row, and then the misfits that those do not explain.

    Args:
        evidence: The markers.
        known: What has been found already. A fault that is one of these, or follows from one, is not listed again.
    """
    faults = find_faults(evidence.points, evidence.rate, evidence.names, evidence.own_residuals, evidence.rigidity)
    by_kind = defaultdict(list)
    for fault in faults:
        if not any(_follows_from(fault, cause, evidence.pause) for cause in known):
            by_kind[fault.kind].append(fault)
    rows = [_describe(evidence, group) for kind in by_kind for group in _group_faults(evidence, kind, by_kind[kind])]

    misfits = find_stretches(evidence.misfits, evidence.pause)
    explained = _mark_explained(evidence, rows)
    unexplained = [one for one in misfits if not explained[evidence.take.owners[one.column]][one.span].all()]
    rows += [_describe_misfit(evidence, group) for group in group_simultaneous(unexplained, evidence.share_part)]
    return rows


def judge_fit(evidence: MarkerEvidence) -> Iterator[Finding]:
    """A reason for each actor whose skeleton misses their markers on the whole."""
    is_solved = np.isfinite(evidence.residuals)
    totals = np.sum(evidence.residuals, axis=0, where=is_solved, dtype=float)
    counts = np.count_nonzero(is_solved, axis=0)
    for actor in evidence.take.actors:
        own = evidence.markers_of(actor)
        mean = float(totals[own].sum() / max(counts[own].sum(), 1))
        grade = grade_by(mean / evidence.slack_of(actor), REVIEW.fit)
        if grade != "good":
            whose = f" of {actor}" if actor else ""
            text = f"the skeleton{whose} misses the markers by {1000 * mean:.0f} mm on average"
            yield Finding("fit", grade, text, size=mean)


def _follows_from(fault: Finding, cause: Finding, pause: int) -> bool:
    if cause.kind not in ("slipped", "fallen", "frozen", "jump") or fault.marker not in cause.markers:
        return False
    around_cause = slice(cause.span.start - pause, cause.span.stop + pause)
    if cause.kind == "slipped":  # it lasts to the end of the take, and the marker can have other faults meanwhile
        around_cause = slice(around_cause.start, cause.span.start + pause)
    return fault.kind != "swap" and not is_empty(overlap(fault.span, around_cause))


def _group_faults(evidence: MarkerEvidence, kind: str, faults: list[Finding]) -> list[list[Finding]]:
    if kind in ("swap", "fall"):
        return [[fault] for fault in faults]
    fault_at = {Stretch(one.span.start, one.span.stop, evidence.names.index(one.marker)): one for one in faults}
    if kind == "slip":
        groups = group_simultaneous(fault_at, evidence.share_part)
    else:  # a step's frames already hold a pause on each side
        groups = group_successive(fault_at, evidence.share_part, evidence.pause if kind == "pop" else 0)
    return [[fault_at[stretch] for stretch in group] for group in groups]


def _describe(evidence: MarkerEvidence, faults: list[Finding]) -> Finding:
    faults = sorted(faults, key=lambda fault: -fault.size)
    worst = faults[0]
    kind, fix, share = _ROWS[worst.kind]
    names = dict.fromkeys(name for fault in faults for name in fault.markers)
    markers = [evidence.names.index(name) for name in names]
    span = slice(min(fault.span.start for fault in faults), max(fault.span.stop for fault in faults))
    error = share * min(worst.size, REVIEW.worst_error)

    is_grave = any(fault.grade != "good" for fault in faults) and count_frames(span) >= _noticed_frames(evidence)
    own = evidence.markers_of(evidence.take.owners[markers[0]])
    pulls_body = fix != "SMOOTH" and _has_lasting_misfit(evidence, span, own)
    grade: Grade = "check" if is_grave or pulls_body else "good"
    return evidence.describe(
        kind, worst.text, markers, span, error=error, fix=fix, frame=worst.frame, grade=grade, size=worst.size
    )


def _mark_explained(evidence: MarkerEvidence, causes: list[Finding]) -> dict[str, Array]:
    """For each actor, the frames in which a wrong point has pulled the solve."""
    whole = slice(0, len(evidence.points))
    explained = {owner: np.zeros(whole.stop, bool) for owner in evidence.take.actors}
    for cause in causes:
        if cause.fix != "SMOOTH":
            owner = evidence.take.owners[evidence.names.index(cause.marker)]
            explained[owner][widened(cause.span, 2 * evidence.pause, whole)] = True
    return explained


def _describe_misfit(evidence: MarkerEvidence, group: list[Stretch]) -> Finding:
    span, markers = extent_of(group)
    residuals = np.nan_to_num(evidence.own_residuals[span][:, markers])
    markers = [markers[index] for index in np.argsort(-residuals.max(0))]
    worst = residuals.max(1)
    # With no jump at its ends, a brief misfit is skin or cloth that swings in a fast move, and the body hardly follows.
    followed = min(count_frames(span) / evidence.rate / REVIEW.noticed_after, 1)
    return evidence.describe(
        "misfit",
        f"off the body by {1000 * worst.max():.0f} mm",
        markers,
        span,
        error=REVIEW.soft_share * min(worst.mean(), REVIEW.worst_error) * followed,
        fix="REPLACE",
        frame=span.start + worst.argmax(),
        grade="check" if _has_lasting_misfit(evidence, span, markers) else "good",
        size=worst.max(),
    )


def _has_lasting_misfit(evidence: MarkerEvidence, span: slice, markers: Sequence[int] | Array) -> bool:
    frames_off = evidence.misfits[span][:, markers].sum(0)
    return bool(frames_off.max() >= _noticed_frames(evidence))


def _noticed_frames(evidence: MarkerEvidence) -> int:
    """For how long a fault must last to be a reason to check. A tenth of a short take is enough."""
    return min(frames_in(REVIEW.noticed_after, evidence.rate), max(len(evidence.points) // 10, 1))
