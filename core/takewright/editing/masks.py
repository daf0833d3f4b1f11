"""The state of each sample, as masks of (frames, markers)."""

import numpy as np

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.review.label_problems import DOUBTFUL

_ALL = slice(None)


def reviewed_span(session: Session) -> slice:
    return session.solves[0].span if session.solves else session.span


def gaps(session: Session) -> Array:
    """Unseen and not filled. A marker that is never seen was not worn, and has no gaps."""
    unseen = np.isnan(session.ego.joints[..., 0]) if session.ego else session.take.columns < 0
    unseen &= ~unseen.all(0)
    repairs = session.repairs
    return unseen if repairs is None else (unseen | repairs.filled) & np.isnan(repairs.points[..., 0])


def fills(session: Session, markers: slice = _ALL) -> Array:
    unmeasured, repairs = ~measured(session, markers), session.repairs
    return np.zeros_like(unmeasured) if repairs is None else unmeasured & np.isfinite(repairs.points[:, markers, 0])


def measured(session: Session, markers: slice = _ALL) -> Array:
    seen = session.take.columns[:, markers] >= 0
    return seen if session.repairs is None else seen & ~session.repairs.filled[:, markers]


def doubts(session: Session, markers: slice = _ALL) -> Array:
    return measured(session, markers) & (session.take.confidence[:, markers] < DOUBTFUL)


def residuals_mm(session: Session) -> Array:
    """Of the measured samples, and 0 where there is none or the frame is not solved."""
    residuals = np.zeros(session.take.columns.shape, np.uint8)
    for solved in session.solves:
        residuals[solved.span, session.markers_of(solved.owner)] = solved.residuals_mm
    return residuals * measured(session)
