"""Mends a problem in its own frames, or does to a whole take what is safe without a look."""

from takewright.arrays import Array, runs
from takewright.auto_clean import clean_markers, real_slides
from takewright.editing import feet
from takewright.editing.markers import label_edits, repairs
from takewright.editing.markers.claiming import claimed
from takewright.editing.markers.slips import shifted_back
from takewright.editing.session import Session
from takewright.editing.solving import resolved_where_changed
from takewright.errors import TakewrightError
from takewright.findings import Finding
from takewright.humanoid.mapping import SIDES
from takewright.runtime.progress import Progress, part_of

_CUTOFF, _NYQUIST_SHARE = 6.0, 0.8  # Hz at which a jump is smoothed, or this share of the most that the rate allows
_ANY_ERROR = 10.0  # metres


def fixed(session: Session, problem: Finding) -> tuple[Session, str]:
    """With new labels or repairs, not yet solved again; and a line on what was done."""
    span, names = problem.span, problem.markers
    match problem.fix:
        case "SWAP":
            return label_edits.swap(session, names[0], names[1], span), f"Swapped {' and '.join(names)}"
        case "CONFIRM":
            return label_edits.confirm(session, names, span), f"Pinned {problem.title}"
        case "SMOOTH":
            cutoff = min(_CUTOFF, _NYQUIST_SHARE * session.rate / 2)
            return repairs.smoothed(session, span, names, cutoff), f"Smoothed {problem.title} at {cutoff:g} Hz"
        case "FILL":
            return repairs.filled(session, span, names)
        case "FORCE":
            return repairs.filled(session, span, names, tolerance=_ANY_ERROR)
        case "CLAIM":
            return _claimed_or_filled(session, problem)
        case "REPLACE":
            if problem.kind == "slip" and len(names) == 1 and (shifted := shifted_back(session, span, names[0])):
                return shifted, f"Moved {names[0]} back"
            return _claimed_or_filled(repairs.dropped(session, span, names), problem)
    raise TakewrightError("this problem has no single fix: mend it with the tools below, or ignore it")


def _claimed_or_filled(session: Session, problem: Finding) -> tuple[Session, str]:
    labelled = claimed(session, problem.span, problem.markers)
    count = (labelled.take.columns != session.take.columns).sum()
    filled, account = repairs.filled(labelled, problem.span, problem.markers)
    return filled, f"Labelled {count} points. " * bool(count) + account


def auto_cleaned(session: Session, progress: Progress) -> tuple[Session, str]:
    """Despiked, filled and smoothed, solved again, and with the feet locked but for real slides."""
    summary = ""
    if session.labels:
        progress("Cleaning markers", 0)
        before = session.tracks(session.span)
        cleaned = clean_markers(before, repairs.guides(session, session.span))
        repaired, summary = repairs.with_repairs(session, session.span, before, cleaned.tracks), cleaned.summary
        session = resolved_where_changed(repaired, session, part_of(progress, 0.3, 0.85))
    progress("Locking feet", 0.85)
    for solved in session.solves:
        slides: Array = real_slides(solved.motion()).reshape(-1, len(SIDES), 2).max(2)
        for side, sliding in zip(SIDES, slides.T, strict=True):
            for start, stop in runs(~sliding):
                solved = feet.with_lock(solved, side, True, slice(solved.start + start, solved.start + stop))
        session = session.with_solved(feet.with_foot_edits(solved, solved.span))
    return session, f"{summary} Locked the feet.".strip()
