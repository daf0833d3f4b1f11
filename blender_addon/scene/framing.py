"""Points the viewports at a take's actors, or at one of its problems. A view through a camera is left alone."""

from collections.abc import Iterator

import bpy
import numpy as np
from bpy.types import Area, Object

from takewright.arrays import Array, length
from takewright.editing.session import Session

from .editors import get_main_region, take_matrix

_HALF_SENSOR = 36  # millimetres, of a viewport's longer side
_LEAST_RADIUS = 0.9  # metres, so that the view does not close in on someone who crouches
_MARGIN = 1.5
_STRAYS = 10  # percent of a raw cloud's points that may be ghosts or the room
_CLOSE_UP = 0.5  # of the distance that shows a whole body


def find_first_full_sample(session: Session, sample: int) -> int:
    """This one, or if the actor is not in the volume then, the first in which they are."""
    counts = np.isfinite(_get_raw_points(session)[..., 0]).sum(1)
    is_full = counts >= np.percentile(counts, 75) / 2
    return sample if 0 <= sample < len(counts) and is_full[sample] else int(is_full.argmax())


def frame_actors(take: Object, session: Session, sample: int) -> None:
    points = _get_raw_points(session)[sample]
    points = points[np.isfinite(points).all(1)]
    if len(points):
        distances = length(points - np.median(points, axis=0))
        _frame(take, points[distances <= np.percentile(distances, 100 - _STRAYS)])


def frame_problem(take: Object, session: Session, sample: int, position: Array) -> None:
    """Shows the body that is nearest to `position`, or everyone if that is NaN."""
    solves = [solved for solved in session.solves if solved.span.start <= sample < solved.span.stop]
    bodies = [solved.motion(slice(sample, sample + 1)).joints[0] for solved in solves]
    if bodies and np.isfinite(position).all():
        nearest = min(bodies, key=lambda joints: length(joints - position).min())
        _frame(take, np.vstack([nearest, position]), position)
    elif bodies:
        _frame(take, np.vstack(bodies))


def _get_raw_points(session: Session) -> Array:
    if session.refined:
        return session.refined.after
    return session.ego.joints if session.ego else session.cloud.points


def _frame(take: Object, points: Array, detail: Array | None = None) -> None:
    """An artist who has zoomed in close keeps their zoom, and has the view centred on the `detail`."""
    to_world = take_matrix(take)
    centre = (points.min(0) + points.max(0)) / 2
    radius = _MARGIN * max(length(points - centre).max(), _LEAST_RADIUS) * length(to_world[:3, :3].T).max()
    for area in _list_free_viewports():
        space, region = area.spaces.active, get_main_region(area)
        view = space.region_3d
        covered = _measure_sidebar(area)
        per_pixel = 2 * _HALF_SENSOR / space.lens / max(region.width, region.height, 1)  # at a distance of 1
        distance = 2 * radius / per_pixel / max(min(region.width - covered, region.height), 1)
        is_close_up = detail is not None and view.view_distance < _CLOSE_UP * distance
        if not is_close_up:
            view.view_distance = distance
        target = to_world @ np.r_[detail if is_close_up else centre, 1]
        rightwards = np.array(view.view_rotation.to_matrix())[:, 0]
        view.view_location = target[:3] + rightwards * covered / 2 * per_pixel * view.view_distance


def _measure_sidebar(area: Area) -> int:
    """The pixels of the viewport's width that it covers."""
    if not (area.spaces.active.show_region_ui and bpy.context.preferences.system.use_region_overlap):
        return 0
    return next(region.width for region in area.regions if region.type == "UI")


def _list_free_viewports() -> Iterator[Area]:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D" and area.spaces.active.region_3d.view_perspective != "CAMERA":
                yield area
