"""Puts back a marker that slipped on the body and later returned. It kept moving with its bone, at another offset."""

from dataclasses import replace

import numpy as np

from takewright.arrays import length, rotate, unrotate
from takewright.editing.markers.repairs import with_repairs
from takewright.editing.session import Session
from takewright.markers.jumps import find_jumps
from takewright.spans import widened, within
from takewright.tracks import FILL_WEIGHT

_CONTEXT = 8  # frames on each side, from which the jumps are measured
_ALIKE = 0.25  # of their size, by which the jump there and the jump back may differ


def shift_back(session: Session, span: slice, name: str) -> Session | None:
    """None unless it jumps at both ends of `span`, there and back, by the same offset in its bone's frame."""
    marker = session.marker(name)
    solved, bone = session.solved(session.take.owners[marker]), session.take.markers[marker].bone
    window = widened(span, _CONTEXT, solved.span)
    before, inner = session.working_tracks(window), within(span, window)
    jumps = find_jumps(before.points[:, [marker]], session.rate)
    if jumps.frames.tolist() != [inner.start, inner.stop] or bone not in solved.skeleton.names:
        return None
    rotations = solved.motion(span).world_rotations[:, solved.skeleton.names.index(bone)]
    there, back = unrotate(rotations[[0, -1]], jumps.offsets * [[1], [-1]])
    if length(there - back) > _ALIKE * length(there):
        return None
    points, filled, weights = before.points.copy(), before.filled.copy(), before.weights.copy()
    points[inner, marker] -= rotate(rotations, np.linspace(there, back, len(rotations)))
    filled[inner, marker], weights[inner, marker] = True, FILL_WEIGHT
    return with_repairs(session, window, before, replace(before, points=points, filled=filled, fill_weights=weights))
