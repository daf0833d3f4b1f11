"""What the overlays need of a session, worked out once, so that a redraw only has to look it up."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array
from takewright.editing import problems
from takewright.editing.figure import sticks
from takewright.editing.session import Session

from .canvas import BLUE, ORANGE, PURPLE, WHITE, YELLOW, Colour

_MISSING = (1, 3, 6)  # markers, for each step in the height of the lane of gaps
_MIDDLE = 0.03  # metres from the body's plane of symmetry within which a marker has no side


@dataclass(frozen=True)
class View:
    names: tuple[str, ...]
    side_colours: Array  # (markers, 4)
    sticks: Array  # (sticks, 2)
    lanes: list[tuple[str, Colour, Array]]  # of the timeline: (levels, samples + 1) running counts of the marked


_views: WeakKeyDictionary[Session, View] = WeakKeyDictionary()


def view_of(session: Session) -> View:
    """The session must be labelled."""
    if session not in _views:
        take = session.take
        places, owned = np.array([marker.place for marker in take.markers]), map(session.markers_of, take.actors)
        pairs = np.concatenate([markers[sticks(places[markers])] for markers in owned])
        _views[session] = View(take.names, side_colours(places), pairs, _lanes(session))
    return _views[session]


def side_colours(places: Array) -> Array:
    return np.array([ORANGE, WHITE, BLUE])[np.digitize(places[:, 0], (-_MIDDLE, _MIDDLE))]


def _lanes(session: Session) -> list[tuple[str, Colour, Array]]:
    def totals(marked: Array, span: slice, levels: tuple[int, ...] = (1,)) -> Array:
        counts = np.zeros((len(levels), session.span.stop + 1), int)
        counts[:, span.start + 1 : span.stop + 1] = np.less_equal.outer(levels, np.count_nonzero(marked, axis=1))
        return counts.cumsum(1)

    span, lanes = problems.reviewed_span(session), []
    doubts: Array = problems.doubtful(session)[span].max(1, keepdims=True)
    for solved in session.solves:
        doubts |= (solved.misses > 1000 * problems.MISFIT).max(1, keepdims=True)
        for side, colour, soles in (("Left", BLUE, slice(0, 2)), ("Right", ORANGE, slice(2, 4))):
            lanes.append((f"{solved.owner} {side} foot".strip(), colour, totals(solved.planted[:, soles], solved.span)))
    return [
        *lanes,
        ("Gaps", PURPLE, totals(problems.gaps(session)[span], span, _MISSING)),
        ("Doubts", YELLOW, totals(doubts, span)),
    ]


def picked_column(settings: PropertyGroup, session: Session, sample: int) -> int:
    return int(session.take.columns[sample, session.marker(settings.marker)]) if settings.marker else settings.point


def marker_points(session: Session, samples: Array, markers: Array | slice = slice(None)) -> Array:
    """(samples, markers, 3) with the repairs in place."""
    columns = session.take.columns[samples][:, markers]
    points = session.cloud.points[samples[:, None], columns]
    points[columns < 0] = np.nan
    if session.repairs is not None:
        repairs = session.repairs[samples][:, markers]
        points = np.where(np.isnan(repairs), points, repairs)
    return points
