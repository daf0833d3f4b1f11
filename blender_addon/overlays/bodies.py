"""What is drawn of the solved actors, of props, and of an egocentric take."""

import numpy as np
from bpy.types import Object, PropertyGroup

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.editing.solved import Solved

from .canvas import BLUE, ORANGE, Canvas, Colour
from .feet import paint_feet
from .joints import paint_joints


def paint_bodies(canvas: Canvas, take: Object, session: Session, sample: int, shown: PropertyGroup) -> None:
    for solved in session.solves:
        paint_feet(canvas, solved, sample, shown)
    if session.ego:
        paint_joints(canvas, session, sample, shown)


def prop_columns(session: Session, sample: int) -> Array:
    """The cloud's columns that are on props, and so are not drawn as ghosts."""
    return np.empty(0, int)


def contact_lanes(solved: Solved) -> list[tuple[str, Colour, Array]]:
    """For the timeline: each lane's name and colour, and (the solve's frames, points) in contact."""
    sides = ("Left", BLUE, slice(0, 2)), ("Right", ORANGE, slice(2, 4))
    return [(f"{solved.owner} {side} foot".strip(), colour, solved.planted[:, soles]) for side, colour, soles in sides]
