"""Cuts a take's motion down to some of its frames. The points, labels and repairs stay whole."""

from dataclasses import replace

from takewright.editing.feet import carry_edits_over
from takewright.editing.props import PropPath
from takewright.editing.session import Session, Trim
from takewright.editing.solved import SERIES, Solved
from takewright.errors import TakewrightError
from takewright.spans import count_frames, cut_findings, overlap, within

_FEWEST_FRAMES = 4  # that a solve and its contacts can be worked out from


def trim(session: Session, span: slice) -> Session:
    """Keeps those of the solved frames that lie in `span`, just as they are."""
    solved_span = session.solved().span
    kept = overlap(span, solved_span)
    if count_frames(kept) < _FEWEST_FRAMES:
        raise TakewrightError(f"a trim must keep at least {_FEWEST_FRAMES} of the solved frames")
    if kept == solved_span:
        raise TakewrightError("that would trim nothing off the solved frames")
    props = session.trim.props if session.trim else tuple(replace(prop, carried=None) for prop in session.props)
    return replace(
        session,
        trim=Trim(kept, gather_edits(session), props),
        solves=tuple(cut_solve(solved, kept) for solved in session.solves),
        props=tuple(_cut_prop(prop, kept) for prop in session.props),
    )


def gather_edits(session: Session) -> tuple[Solved, ...]:
    """A solve of each actor from before any trim, with their present calibration, contacts, locks and pins."""
    solves = [replace(solved, character=None) for solved in session.solves]
    for index, before in enumerate(session.trim.solves[: len(solves)] if session.trim else ()):
        now = solves[index]
        solves[index] = carry_edits_over(replace(before, owner=now.owner, calibration=now.calibration), now)
    return tuple(solves)


def cut_solve(solved: Solved, span: slice) -> Solved:
    span = overlap(span, solved.span)
    rows = solved.rows(span)
    series = {name: values[rows] for name in SERIES if (values := getattr(solved, name)) is not None}
    findings = cut_findings(solved.findings, span)
    return replace(solved, **series, start=span.start, findings=findings, character=None)


def _cut_prop(prop: PropPath, span: slice) -> PropPath:
    span = overlap(span, prop.span)
    rows = within(span, prop.span)
    return replace(
        prop,
        start=span.start,
        positions=prop.positions[rows],
        quaternions=prop.quaternions[rows],
        columns=None if prop.columns is None else prop.columns[rows],
        carried=None,
    )
