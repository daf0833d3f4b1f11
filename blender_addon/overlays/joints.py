"""An egocentric take's joints at one sample, before and after refining."""

from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array
from takewright.editing.session import Session
from takewright.egocentric.joints import HIPS, NAMES, PARENTS, torso_frame

from .canvas import BLUE, ORANGE, PURPLE, WHITE, Canvas, Colour

_STICKS = np.array([*enumerate(PARENTS), HIPS][1:])
_SIDES = np.array([{"left": BLUE, "right": ORANGE}.get(name.partition("_")[0], WHITE) for name in NAMES])
_EYE_HEIGHT = np.array([0, 0, 1.6])
_upright: WeakKeyDictionary[Session, Array] = WeakKeyDictionary()


def paint_joints(canvas: Canvas, session: Session, sample: int, shown: PropertyGroup) -> None:
    refined = session.refined
    joints = refined.before[sample] if refined else _stood_up(session, sample)
    if shown.before:
        _figure(canvas, joints, PURPLE, PURPLE)
    if refined and shown.after:
        joints = refined.after[sample]
        _figure(canvas, joints, _SIDES, _SIDES[_STICKS[:, 0]])
    if shown.names:
        canvas.labels(joints, list(NAMES), WHITE)


def _figure(canvas: Canvas, joints: Array, dots: Colour, sticks: Colour) -> None:
    canvas.lines(joints[_STICKS[:, 0]], joints[_STICKS[:, 1]], 2, sticks)
    canvas.outlined_dots(joints, 3.5, dots)


def _stood_up(session: Session, sample: int) -> Array:
    """Until the vertical is known, the poses are shown as the camera sees them, turned to be upright on average."""
    assert session.ego is not None
    points = session.ego.joints
    if session.ego.space == "world":
        return points[sample]
    if session not in _upright:
        _upright[session] = torso_frame(np.nansum(points, 0) / np.maximum(np.isfinite(points).sum(0), 1))
    return points[sample] @ _upright[session] + _EYE_HEIGHT
