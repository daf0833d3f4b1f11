"""One actor's contacts at one sample."""

from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array
from takewright.editing.solved import Solved
from takewright.feet.body_contacts import CONTACT_LANDMARKS
from takewright.humanoid.landmarks import RADII, Landmarks
from takewright.humanoid.mapping import Humanoid

from .canvas import BLUE, GREEN, ORANGE, PURPLE, YELLOW, Canvas, faded

_RADIUS = 0.055  # metres
_NOTICED = 0.003  # metres of sliding or depth from which it is shown
_FOOTPRINTS = 4.0  # seconds each way
_SOLE_COLOURS = faded(np.array([BLUE, BLUE, ORANGE, ORANGE]), 0.6)
_landmarks: WeakKeyDictionary[Solved, tuple[Landmarks, Array]] = WeakKeyDictionary()  # and the way to their undersides


def paint_feet(canvas: Canvas, solved: Solved, sample: int, shown: PropertyGroup) -> None:
    row = sample - solved.start
    if not 0 <= row < len(solved.root):
        return
    soles, planted = solved.soles[row], solved.planted[row]
    if shown.footprints:
        reach = round(_FOOTPRINTS * solved.rate)
        near = slice(max(row - reach, 0), row + reach)
        rows, points = np.nonzero(np.diff(solved.planted[near].view(np.int8), axis=0, prepend=0) > 0)
        canvas.floor_marks(solved.soles[near][rows, points], 0.8 * _RADIUS, _SOLE_COLOURS[points], "ring")
    if shown.contacts:
        canvas.floor_marks(soles[planted], _RADIUS, faded(GREEN, 0.7))
    if shown.sliding:
        drift = solved.feet.drift[row]
        for point in _worst_of_each_foot(drift):
            landed = row - np.argmin(np.r_[solved.planted[row::-1, point], False]) + 1
            canvas.lines(solved.soles[[landed], point], soles[[point]], 4, YELLOW)
            canvas.labels(soles[[point]], [f"slid {1000 * drift[point]:.0f} mm"], YELLOW, rise=-24)
    if shown.penetration:
        depth = solved.feet.penetration[row]
        sunk = _worst_of_each_foot(depth)
        surface = soles[sunk] + np.outer(depth[sunk], (0, 0, 1))
        canvas.floor_marks(surface, 1.3 * _RADIUS, PURPLE, "ring")
        canvas.lines(soles[sunk], surface, 4, PURPLE)
        canvas.labels(soles[sunk], [f"sunk {1000 * one:.0f} mm" for one in depth[sunk]], PURPLE, rise=-38)


def paint_body_contacts(canvas: Canvas, solved: Solved, sample: int) -> None:
    """A disc under each hand, elbow, knee or other part that rests on something."""
    row = sample - solved.start
    if solved.body is not None and 0 <= row < len(solved.root) and solved.body[row].any():
        if solved not in _landmarks:
            body = Humanoid.from_skeleton(solved.skeleton, {name: name for name in solved.skeleton.names})
            _landmarks[solved] = Landmarks.from_body(body), np.outer(body.size * RADII[CONTACT_LANDMARKS], (0, 0, -1))
        landmarks, down = _landmarks[solved]
        points = landmarks.positions(solved.motion(slice(sample, sample + 1)), CONTACT_LANDMARKS)[0] + down
        canvas.floor_marks(points[solved.body[row]], 1.3 * _RADIUS, faded(GREEN, 0.7))


def _worst_of_each_foot(sizes: Array) -> Array:
    """Heel or toe, so that their texts do not run into each other."""
    points = sizes.reshape(2, 2).argmax(1) + np.array([0, 2])
    return points[sizes[points] > _NOTICED]
