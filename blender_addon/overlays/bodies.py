"""What is drawn of the solved actors, of props, and of an egocentric take."""

from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import Object, PropertyGroup

from takewright.arrays import Array
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved

from .canvas import BLUE, GREEN, ORANGE, Canvas, Colour
from .feet import paint_body_contacts, paint_feet
from .joints import paint_joints

_BODY_LANES = ("Hands", slice(0, 2)), ("Body", slice(2, None))
_lanes: WeakKeyDictionary[Solved, list[tuple[str, Colour, Array]]] = WeakKeyDictionary()


def paint_bodies(canvas: Canvas, take: Object, session: Session, sample: int, shown: PropertyGroup) -> None:
    for solved in session.solves:
        paint_feet(canvas, solved, sample, shown)
        if shown.contacts:
            paint_body_contacts(canvas, solved, sample)
    if session.ego:
        paint_joints(canvas, session, sample, shown)
    elif shown.markers:
        for prop in session.props:
            _paint_prop(canvas, prop, session.cloud.points[sample, _columns(prop, sample)], sample, shown)


def prop_columns(session: Session, sample: int) -> Array:
    """The cloud's columns that are on props, and so are not drawn as ghosts."""
    return np.concatenate([np.empty(0, int), *(_columns(prop, sample) for prop in session.props)])


def contact_lanes(solved: Solved) -> list[tuple[str, Colour, Array]]:
    """For the timeline: each lane's name and colour, and (the solve's frames, points) in contact."""
    if solved not in _lanes:
        lanes = [("Left foot", BLUE, solved.planted[:, :2]), ("Right foot", ORANGE, solved.planted[:, 2:])]
        if (body := solved.body) is not None:
            lanes += [(name, GREEN, body[:, parts]) for name, parts in _BODY_LANES if body[:, parts].any()]
        _lanes[solved] = [(f"{solved.owner} {name}".strip(), colour, mask) for name, colour, mask in lanes]
    return _lanes[solved]


def _columns(prop: PropPath, sample: int) -> Array:
    if prop.columns is None or not prop.span.start <= sample < prop.span.stop:
        return np.empty(0, int)
    columns = prop.columns[sample - prop.start]
    return columns[columns >= 0]


def _paint_prop(canvas: Canvas, prop: PropPath, points: Array, sample: int, shown: PropertyGroup) -> None:
    """Its markers, each joined to its pivot."""
    if len(points):
        pivot = prop.positions[[sample - prop.start]]
        canvas.lines(pivot.repeat(len(points), 0), points, 1.5, GREEN)
        canvas.outlined_dots(points, 3.5, GREEN)
        if shown.names:
            canvas.labels(pivot, [prop.name], GREEN)
