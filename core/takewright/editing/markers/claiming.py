"""Gives markers that are in a gap the unlabelled points that are theirs."""

from itertools import product

import numpy as np

from takewright.arrays import length
from takewright.editing import masks
from takewright.editing.markers.label_edits import PointRun, assign
from takewright.editing.session import Session
from takewright.markers.rigidity import Rigidity
from takewright.markers.settings import FAULTS
from takewright.review.gap_problems import gather_spare_points
from takewright.spans import widened, within

_PADDING = 2  # frames on each side of a path, from which its next point is predicted


def claim_points(session: Session, span: slice, names: tuple[str, ...]) -> Session:
    """Each marker is followed into its gaps from both ends. Where its track is lost, its neighbours find it again."""
    measured = np.where(masks.measured(session)[..., None], session.points(session.span), np.nan)
    rigidity = Rigidity.learn(measured[masks.reviewed_span(session)], session.take.owners)
    window = widened(span, _PADDING, session.span)
    points = measured[window]
    spare = gather_spare_points(session.take, session.labelled.ghosts, window)
    reach = FAULTS.wrong_strain + FAULTS.real_acceleration / session.rate**2

    inner = within(span, window)
    rows = range(inner.start, inner.stop)
    sweep = [(row, -1) for row in rows] + [(row, 1) for row in reversed(rows)]  # each with the way that it came from
    claimed = {session.marker(name): np.full(len(points), -1) for name in names}
    for by_neighbours, marker in product((False, True), claimed):
        path = np.pad(points[:, marker], ((_PADDING, _PADDING), (0, 0)), constant_values=np.nan)
        for row, back in sweep:
            here, near, far = path[row + _PADDING + back * np.arange(3)]
            if np.isfinite(here[0]):
                continue
            costs = length(spare[row] - near - np.nan_to_num(near - far)) / reach
            if by_neighbours and not (costs < 1).any():
                costs = rigidity.strain(marker, spare[[row]], points[[row]])[0] / FAULTS.telling_strain
            if (costs < 1).any():
                column = claimed[marker][row] = np.nanargmin(costs)
                path[row + _PADDING] = points[row, marker] = spare[row, column]
                spare[row, column] = np.nan

    for marker, columns in claimed.items():
        found = np.flatnonzero(columns >= 0)
        if len(found):
            session = assign(session, PointRun(window.start + found, columns[found]), session.take.names[marker])
    return session
