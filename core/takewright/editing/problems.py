"""What is worth the artist's look in a take, worst first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from takewright.arrays import Array
from takewright.editing.contact_faults import contact_faults, contact_position
from takewright.editing.session import Session
from takewright.editing.solved import LARGEST_RESIDUAL
from takewright.labelling.doubts import DOUBTFUL

MISFIT = 0.04  # metres from its place on the body, at which a marker may have the wrong label

# What a fault of size 1 (a metre, or a whole share) costs for each second that it lasts. The solver bridges a gap,
# while a wrong label pulls the body out of shape.
_COSTS = {"MISFIT": 1.0, "DOUBT": 0.05, "SLIDING": 0.3, "PENETRATION": 0.3, "GAP": 0.005}
_WORDS = {
    "MISFIT": "is {mm:.0f}{over} mm off",
    "DOUBT": "only {sure:.0%} sure",
    "SLIDING": "slides {mm:.0f} mm",
    "PENETRATION": "sinks {mm:.0f} mm",
    "GAP": "unseen for {seconds:.2f} s",
}
_BREAK = 0.1  # seconds; a fault that pauses for less is still the same one


@dataclass(frozen=True)
class Problem:
    kind: str  # "MISFIT", "DOUBT", "GAP", "SLIDING" or "PENETRATION"
    subject: str  # a marker as in `LabelledTake.names`, or a heel or toe named in the same way
    start: int
    stop: int
    frame: int  # at which it shows best
    text: str
    cost: float


def find_problems(session: Session, most: int = 200) -> list[Problem]:
    span, rate = reviewed_span(session), session.rate
    sources = _marker_faults(session, span) if session.labels else []
    sources += [
        (one.kind, one.names, one.sizes, 1.0, _BREAK) for solved in session.solves for one in contact_faults(solved)
    ]
    found = [
        problem
        for kind, names, sizes, unit, pause in sources
        for problem in _stretches(kind, names, sizes, unit, round(pause * rate), span.start, rate, most)
    ]
    return sorted(found, key=lambda problem: -problem.cost)[:most]


def position_of(session: Session, subject: str, frame: int) -> Array:
    """Where a problem's marker, heel or toe is. A marker in a gap is where the body expects it."""
    for solved in session.solves:
        if (position := contact_position(solved, subject, frame)) is not None:
            return position
    marker = session.marker(subject)
    column = session.take.columns[frame, marker]
    return session.cloud.points[frame, column] if column >= 0 else session.model_markers(frame)[marker]


def reviewed_span(session: Session) -> slice:
    return session.solves[0].span if session.solves else session.span


def gaps(session: Session) -> Array:
    """(frames, markers): unseen and not filled. A marker that is never seen was not worn, and has no gaps."""
    unseen = np.isnan(session.ego.joints[..., 0]) if session.ego else session.take.columns < 0
    unseen &= ~unseen.all(0)
    repairs = session.repairs
    return unseen if repairs is None else (unseen | repairs.filled) & np.isnan(repairs.points[..., 0])


def doubtful(session: Session) -> Array:
    """(frames, markers)"""
    return (session.take.columns >= 0) & (session.take.confidence < DOUBTFUL)


def _marker_faults(session: Session, span: slice) -> list[tuple[str, Sequence[str], Array, float, float]]:
    """For each kind: the markers' names, its sizes (frames, markers), their unit, and the pause that it bridges."""
    take = session.take
    doubts = doubtful(session)[span] * (1 - take.confidence[span])
    misfits = [
        (
            [take.names[marker] for marker in session.markers_of(one.owner)],
            one.residuals_mm * (one.residuals_mm > 1000 * MISFIT),
        )
        for one in session.solves
    ]
    return [
        ("GAP", take.names, gaps(session)[span], 1.0, 0),
        ("DOUBT", take.names, doubts, 1.0, _BREAK),
        *(("MISFIT", names, sizes, 0.001, _BREAK) for names, sizes in misfits),
    ]


def _stretches(
    kind: str, names: Sequence[str], sizes: Array, unit: float, pause: int, first: int, rate: float, most: int
) -> Iterator[Problem]:
    """The costliest runs in which `sizes` (frames, names) are above zero."""
    frames, subjects = np.divmod(np.flatnonzero(sizes > 0), sizes.shape[1])
    if not len(frames):
        return
    order = np.argsort(subjects, kind="stable")
    frames, subjects = frames[order], subjects[order]
    values = sizes[frames, subjects] * unit
    starts = np.flatnonzero(np.r_[True, (np.diff(subjects) != 0) | (np.diff(frames) > pause + 1)])
    stops, costs = np.r_[starts[1:], len(frames)], np.add.reduceat(values, starts) * _COSTS.get(kind, 0.3) / rate
    for run in np.argsort(-costs, kind="stable")[:most]:
        at, own = first + frames[starts[run] : stops[run]], values[starts[run] : stops[run]]
        mm = 1000 * own.max()
        text = _WORDS.get(kind, "is {mm:.0f} mm off").format(
            mm=mm, over="+" * (round(mm) == LARGEST_RESIDUAL), sure=1 - own.mean(), seconds=len(at) / rate
        )
        name = names[subjects[starts[run]]]
        yield Problem(kind, name, int(at[0]), int(at[-1]) + 1, int(at[own.argmax()]), text, float(costs[run]))
