"""What is drawn of the solved actors, of props, and of an egocentric take."""

from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array
from takewright.editing.props import PropPath
from takewright.editing.session import Session
from takewright.editing.solved import Solved
from takewright.egocentric.joints import HIPS, NAMES, PARENTS, torso_frame
from takewright.feet.body_contacts import CONTACT_LANDMARKS
from takewright.humanoid.landmarks import RADII, Landmarks
from takewright.humanoid.mapping import Humanoid

from .canvas import BLUE, GREEN, ORANGE, PURPLE, WHITE, YELLOW, Canvas, Colour, faded

_BODY_LANES = ("Hands", slice(0, 2)), ("Body", slice(2, None))
_lanes: WeakKeyDictionary[Solved, list[tuple[str, Colour, Array]]] = WeakKeyDictionary()
_RADIUS = 0.055  # metres
_NOTICED = 0.003  # metres of sliding or depth from which it is shown
_FOOTPRINTS = 4.0  # seconds each way
_SOLE_COLOURS = faded(np.array([BLUE, BLUE, ORANGE, ORANGE]), 0.6)
_landmarks: WeakKeyDictionary[Solved, tuple[Landmarks, Array]] = WeakKeyDictionary()  # and the way to their undersides
_STICKS = np.array([*enumerate(PARENTS), HIPS][1:])
_JOINT_COLOURS = np.array([{"left": BLUE, "right": ORANGE}.get(name.partition("_")[0], WHITE) for name in NAMES])
_EYE_HEIGHT = np.array([0, 0, 1.6])
_upright: WeakKeyDictionary[Session, Array] = WeakKeyDictionary()


def paint_bodies(canvas: Canvas, session: Session, sample: int, shown: PropertyGroup) -> None:
    for solved in session.solves:
        _paint_feet(canvas, solved, sample, shown)
        if shown.contacts:
            _paint_body_contacts(canvas, solved, sample)
    if session.ego:
        _paint_joints(canvas, session, sample, shown)
    elif shown.markers:
        for prop in session.props:
            _paint_prop(canvas, prop, session.cloud.points[sample, _get_columns(prop, sample)], sample, shown)


def list_prop_columns(session: Session, sample: int) -> Array:
    """The cloud's columns that are on props, and so are not drawn as ghosts."""
    return np.concatenate([np.empty(0, int), *(_get_columns(prop, sample) for prop in session.props)])


def get_contact_lanes(solved: Solved) -> list[tuple[str, Colour, Array]]:
    """For the timeline: each lane's name and colour, and (the solve's frames, points) in contact."""
    if solved not in _lanes:
        lanes = [("Left foot", BLUE, solved.planted[:, :2]), ("Right foot", ORANGE, solved.planted[:, 2:])]
        for name, parts in _BODY_LANES:
            if solved.body is not None and solved.body[:, parts].any():
                lanes.append((name, GREEN, solved.body[:, parts]))
        _lanes[solved] = [(f"{solved.owner} {name}".strip(), colour, mask) for name, colour, mask in lanes]
    return _lanes[solved]


def _get_columns(prop: PropPath, sample: int) -> Array:
    if prop.columns is None or not prop.span.start <= sample < prop.span.stop:
        return np.empty(0, int)
    columns = prop.columns[sample - prop.start]
    return columns[columns >= 0]


def _paint_prop(canvas: Canvas, prop: PropPath, points: Array, sample: int, shown: PropertyGroup) -> None:
    """Its markers, each joined to its pivot."""
    if len(points):
        pivot = prop.positions[[sample - prop.start]]
        canvas.draw_lines(pivot.repeat(len(points), 0), points, 1.5, GREEN)
        canvas.draw_outlined_dots(points, 3.5, GREEN)
        if shown.names:
            canvas.draw_labels(pivot, [prop.name], GREEN)


def _paint_feet(canvas: Canvas, solved: Solved, sample: int, shown: PropertyGroup) -> None:
    row = sample - solved.start
    if not 0 <= row < len(solved.root):
        return
    soles = solved.soles[row]
    if shown.footprints:
        reach = round(_FOOTPRINTS * solved.rate)
        near = slice(max(row - reach, 0), row + reach)
        touches_down = np.diff(solved.planted[near].view(np.int8), axis=0, prepend=0) > 0
        rows, points = np.nonzero(touches_down)
        canvas.draw_floor_marks(solved.soles[near][rows, points], 0.8 * _RADIUS, _SOLE_COLOURS[points], "ring")
    if shown.contacts:
        canvas.draw_floor_marks(soles[solved.planted[row]], _RADIUS, faded(GREEN, 0.7))
    if shown.sliding:
        drift = solved.feet.drift[row]
        for point in _find_worst_of_each_foot(drift):
            frames_planted = np.argmin(np.r_[solved.planted[row::-1, point], False])
            landed = row + 1 - frames_planted
            canvas.draw_lines(solved.soles[[landed], point], soles[[point]], 4, YELLOW)
            canvas.draw_labels(soles[[point]], [f"slid {1000 * drift[point]:.0f} mm"], YELLOW, rise=-24)
    if shown.penetration:
        depth = solved.feet.penetration[row]
        sunk = _find_worst_of_each_foot(depth)
        surface = soles[sunk] + np.outer(depth[sunk], (0, 0, 1))
        canvas.draw_floor_marks(surface, 1.3 * _RADIUS, PURPLE, "ring")
        canvas.draw_lines(soles[sunk], surface, 4, PURPLE)
        canvas.draw_labels(soles[sunk], [f"sunk {1000 * one:.0f} mm" for one in depth[sunk]], PURPLE, rise=-38)


def _paint_body_contacts(canvas: Canvas, solved: Solved, sample: int) -> None:
    """A disc under each hand, elbow, knee or other part that rests on something."""
    row = sample - solved.start
    if solved.body is not None and 0 <= row < len(solved.root) and solved.body[row].any():
        if solved not in _landmarks:
            body = Humanoid.from_skeleton(solved.skeleton, {name: name for name in solved.skeleton.names})
            to_undersides = np.outer(body.size * RADII[CONTACT_LANDMARKS], (0, 0, -1))
            _landmarks[solved] = Landmarks.from_body(body), to_undersides
        landmarks, down = _landmarks[solved]
        points = landmarks.positions(solved.motion(slice(sample, sample + 1)), CONTACT_LANDMARKS)[0] + down
        canvas.draw_floor_marks(points[solved.body[row]], 1.3 * _RADIUS, faded(GREEN, 0.7))


def _find_worst_of_each_foot(sizes: Array) -> Array:
    """Heel or toe, so that their texts do not run into each other."""
    points = sizes.reshape(2, 2).argmax(1) + np.array([0, 2])
    return points[sizes[points] > _NOTICED]


def _paint_joints(canvas: Canvas, session: Session, sample: int, shown: PropertyGroup) -> None:
    """An egocentric take's joints, before and after refining."""
    refined = session.refined
    joints = refined.before[sample] if refined else _stand_up(session, sample)
    if shown.before:
        _paint_figure(canvas, joints, PURPLE, PURPLE)
    if refined and shown.after:
        joints = refined.after[sample]
        _paint_figure(canvas, joints, _JOINT_COLOURS, _JOINT_COLOURS[_STICKS[:, 0]])
    if shown.names:
        canvas.draw_labels(joints, list(NAMES), WHITE)


def _paint_figure(canvas: Canvas, joints: Array, dots: Colour, sticks: Colour) -> None:
    canvas.draw_lines(joints[_STICKS[:, 0]], joints[_STICKS[:, 1]], 2, sticks)
    canvas.draw_outlined_dots(joints, 3.5, dots)


def _stand_up(session: Session, sample: int) -> Array:
    """Until the vertical is known, the poses are shown as the camera sees them, turned to be upright on average."""
    assert session.ego is not None
    points = session.ego.joints
    if session.ego.space == "world":
        return points[sample]
    if session not in _upright:
        mean_pose = np.nansum(points, 0) / np.maximum(np.isfinite(points).sum(0), 1)
        _upright[session] = torso_frame(mean_pose)
    return points[sample] @ _upright[session] + _EYE_HEIGHT
