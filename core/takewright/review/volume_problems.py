"""An actor who enters the capture volume after the take has begun, or leaves it before the end."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from takewright.arrays import Array
from takewright.findings import GRADES, Finding
from takewright.maths.series import frames_in, lasting
from takewright.names import split_name
from takewright.review.evidence import MarkerEvidence
from takewright.review.settings import REVIEW
from takewright.review.verdict import rank
from takewright.spans import count_frames, overlap


def find_absences(evidence: MarkerEvidence) -> list[Finding]:
    """A problem for each end of the take at which an actor is not fully in view. Filled samples do not count."""
    frames = len(evidence.measured)
    absences = []
    for actor in evidence.take.actors:
        own = evidence.markers_of(actor)
        own = own[evidence.measured[:, own].any(0)]
        if not len(own):
            continue
        seen, parts = evidence.measured[:, own], evidence.parts[own]
        late = _count_absent_frames(seen, parts, evidence)
        early = _count_absent_frames(seen[::-1], parts, evidence)
        if late + early >= frames:  # never in full view, so there is nothing to trim to
            continue
        for kind, verb, span, edge in (
            ("entering", "enters {:.2f} s late", slice(0, late), late - 1),
            ("leaving", "leaves {:.2f} s early", slice(frames - early, frames), frames - early),
        ):
            seconds = count_frames(span) / evidence.rate
            if seconds >= REVIEW.bridged_gap:
                text, error = verb.format(seconds), REVIEW.worst_error
                absence = evidence.describe(kind, text, own.tolist(), span, error=error, fix="TRIM", frame=edge)
                absences.append(replace(absence, title=actor or "Actor"))
    return absences


def without_gaps_of(absences: Sequence[Finding], evidence: MarkerEvidence) -> MarkerEvidence:
    """The evidence less the gaps that the absences stand for."""
    if not absences:
        return evidence
    gaps = evidence.gaps.copy()
    for absence in absences:
        gaps[absence.span, np.isin(evidence.names, absence.markers)] = False
    return replace(evidence, gaps=gaps)


def absorb_problems(absences: Sequence[Finding], problems: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """The absences, each with the problems that its trim would cut away as its parts; and the other problems."""
    rows = []
    for absence in absences:
        inside = sorted((problem for problem in problems if _lies_in(problem, absence)), key=rank)
        problems = [problem for problem in problems if not _lies_in(problem, absence)]
        grade = max((problem.grade for problem in (absence, *inside)), key=GRADES.index)
        rows.append(replace(absence, grade=grade, parts=tuple(inside)))
    return rows, problems


def _lies_in(problem: Finding, absence: Finding) -> bool:
    is_same_actor = split_name(problem.marker)[0] == split_name(absence.marker)[0]
    return is_same_actor and 2 * count_frames(overlap(problem.span, absence.span)) > count_frames(problem.span)


def _count_absent_frames(seen: Array, parts: Array, evidence: MarkerEvidence) -> int:
    """How many of the first frames of `seen` (frames, markers) go by before the actor is in view.

    That is when no more than a dropout is still to appear, and every body part that follows soon has half its markers.
    """
    dropout = ceil(REVIEW.dropout * len(parts))
    if np.count_nonzero(~seen[: evidence.pause].all(0)) < dropout:
        return 0
    arrivals = np.array([lasting(marker, evidence.pause).argmax() for marker in seen.T])  # a glimpse does not count
    body = np.sort(arrivals)[-dropout]
    if not body:  # the missing markers are never seen for long
        return 0
    latest = body + frames_in(REVIEW.crossing, evidence.rate)
    by_part = [np.sort(arrivals[parts == part]) for part in np.unique(parts)]
    halves = [in_part[len(in_part) // 2] for in_part in by_part]
    return int(max([body, *(half for half in halves if half <= latest)]))
