"""Mends a problem in its own frames, or does to a whole take what is safe without a look."""

from dataclasses import replace

import numpy as np

from takewright.auto_clean import CleanSettings, clean_with_cast
from takewright.editing.feet import apply_foot_edits, carry_edits_over
from takewright.editing.markers import label_edits, repairs
from takewright.editing.markers.claiming import claim_points
from takewright.editing.markers.slips import shift_back
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.runtime.progress import Progress, part_of, silent
from takewright.solving.actor import Actor

_CUTOFF, _NYQUIST_SHARE = 6.0, 0.8  # Hz at which a jump is smoothed, or this share of the most that the rate allows
_ANY_ERROR = 10.0  # metres


def apply_fix(session: Session, problem: Finding) -> tuple[Session, str]:
    """With new labels or repairs, not yet solved again; and a line on what was done."""
    span, names = problem.span, problem.markers
    match problem.fix:
        case "SWAP":
            return label_edits.swap(session, names[0], names[1], span), f"Swapped {' and '.join(names)}"
        case "CONFIRM":
            return label_edits.confirm(session, names, span), f"Pinned {problem.title}"
        case "SMOOTH":
            cutoff = min(_CUTOFF, _NYQUIST_SHARE * session.rate / 2)
            return repairs.smooth(session, span, names, cutoff), f"Smoothed {problem.title} at {cutoff:g} Hz"
        case "FILL":
            return repairs.fill(session, span, names)
        case "FORCE":
            return repairs.fill(session, span, names, tolerance=_ANY_ERROR)
        case "CLAIM":
            return _claim_or_fill(session, problem)
        case "REPLACE":
            is_lone_slip = problem.kind == "slip" and len(names) == 1
            shifted = shift_back(session, span, names[0]) if is_lone_slip else None
            if shifted:
                return shifted, f"Moved {names[0]} back"
            return _claim_or_fill(repairs.drop(session, span, names), problem)
    raise TakewrightError("this problem has no single fix: mend it with the tools below, or ignore it")


def _claim_or_fill(session: Session, problem: Finding) -> tuple[Session, str]:
    labelled = claim_points(session, problem.span, problem.markers)
    count = (labelled.take.columns != session.take.columns).sum()
    filled, account = repairs.fill(labelled, problem.span, problem.markers)
    return filled, f"Labelled {count} points. {account}" if count else account


def auto_clean(session: Session, progress: Progress = silent) -> tuple[Session, str]:
    """After the one automatic clean-up; and a line on what was done. The artist's own edits stay in force."""
    summary = ""
    if session.refined:
        solves = [session.refined.free]
    else:
        span = session.solved().span
        earlier = [session.solved(owner) for owner in session.take.actors]
        cast = [Actor.from_json(solved.calibration) for solved in earlier]
        before = session.tracks(span)
        # The feet are locked below, where the artist's contacts are known.
        clean = clean_with_cast(before, cast, CleanSettings(lock=False), part_of(progress, 0, 0.85))
        session, summary = repairs.with_repairs(session, span, before, clean.tracks), clean.summary
        solves = [
            Solved.from_motion(motion, solved.owner, solved.calibration, span.start)
            for solved, motion in zip(earlier, clean.motions, strict=True)
        ]
    progress("Locking feet", 0.85)
    for solved in solves:
        solved = carry_edits_over(solved, session.solved(solved.owner))
        session = apply_foot_edits(session, replace(solved, locked=np.ones_like(solved.locked)), solved.span)
    return session, f"{summary} Locked the feet.".strip()
