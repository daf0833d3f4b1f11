"""Gives markers that are in a gap the unlabelled points that are theirs."""

import numpy as np

from takewright.arrays import length
from takewright.editing.markers.label_edits import PointRun, assign
from takewright.editing.review.evidence import Evidence
from takewright.editing.review.lost_markers import spare_points
from takewright.editing.session import Session
from takewright.review.settings import SETTINGS
from takewright.spans import widened


def claimed(session: Session, span: slice, names: tuple[str, ...]) -> Session:
    """Each marker is followed into its gaps from both ends. Where its track is lost, its neighbours find it again."""
    evidence, window = Evidence(session), widened(span, 2, session.span)
    points, spare = evidence.points[window].copy(), spare_points(session, window)
    rows = range(span.start - window.start, span.stop - window.start)
    taken = {session.marker(name): np.full(len(points), -1) for name in names}
    reach = SETTINGS.continuing + SETTINGS.real_acceleration / session.rate**2
    for by_neighbours in (False, True):
        for marker, columns in taken.items():
            path = np.pad(points[:, marker], ((2, 2), (0, 0)), constant_values=np.nan)
            for row, back in [*((row, -1) for row in rows), *((row, 1) for row in reversed(rows))]:
                if np.isfinite(path[row + 2, 0]):
                    continue
                near, far = path[row + 2 + back], path[row + 2 + 2 * back]
                costs = length(spare[row] - near - np.nan_to_num(near - far)) / reach
                if by_neighbours and not (costs < 1).any():
                    costs = evidence.rigidity.strain(marker, spare[[row]], points[[row]])[0] / SETTINGS.fitting_strain
                if (costs < 1).any():
                    columns[row] = np.nanargmin(costs)
                    path[row + 2] = points[row, marker] = spare[row, columns[row]]
                    spare[row, columns[row]] = np.nan
    for marker, columns in taken.items():
        if len(found := np.flatnonzero(columns >= 0)):
            session = assign(session, PointRun(window.start + found, columns[found]), evidence.names[marker])
    return session
