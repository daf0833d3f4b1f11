"""The markers at one sample."""

from dataclasses import dataclass
from itertools import compress
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array, length
from takewright.editing.figure import choose_sticks
from takewright.editing.session import Session
from takewright.markers.faults import MISFIT

from ..scene import picks
from ..scene.picks import Preview
from .bodies import list_prop_columns
from .canvas import BLUE, GREY, ORANGE, PURPLE, VERMILION, WHITE, YELLOW, Canvas, faded
from .curves import PREVIEWED

_RADIUS = 4  # pixels
_EDGE_ON = -0.35  # the cosine to the eye down to which a marker still stands out from the skin
_TRAIL = 0.25  # seconds each way
_TRAIL_STEPS = 10  # lines that each way is drawn with
_MIDDLE = 0.03  # metres from the body's plane of symmetry within which a marker has no side


def paint_markers(canvas: Canvas, session: Session, sample: int, shown: PropertyGroup, take: PropertyGroup) -> None:
    cloud = session.cloud.points[sample]
    if session.labels is None:
        if shown.markers:
            canvas.draw_outlined_dots(cloud, _RADIUS, WHITE)
        if shown.names and session.cloud.names:
            canvas.draw_labels(cloud, session.cloud.names_at(sample), WHITE)
        return
    if not session.kept.start <= sample < session.kept.stop:
        if shown.markers:
            canvas.draw_dots(cloud, _RADIUS, faded(GREY, 0.5))
        return
    view = _view_of(session)
    columns = session.take.columns[sample]
    is_labelled = columns >= 0
    points = session.points(np.array([sample]))[0]
    colours = view.side_colours
    if shown.colouring == "CONFIDENCE":
        yellowness = np.clip(4 * (1 - session.take.confidence[sample]), 0, 1)
        yellowness = np.where(is_labelled, yellowness, 0)[:, None]
        colours = (1 - yellowness) * BLUE + yellowness * YELLOW
    picked = [view.names.index(name) for name in picks.picked(take) if name in view.names]
    modelled = session.model_markers(sample)
    if shown.trails:
        _paint_trails(canvas, session, sample, np.array(picked) if picked else np.arange(len(points)), colours)
    if shown.sticks:
        one, other = view.sticks.T
        canvas.draw_lines(points[one], points[other], 1.3, faded((colours[one] + colours[other]) / 2, 0.65))
    if shown.ghosts or not is_labelled.any():
        ghosts = np.delete(cloud, np.r_[columns[is_labelled], list_prop_columns(session, sample)], axis=0)
        canvas.draw_dots(ghosts, _RADIUS, GREY, "cross")
    if shown.markers:
        canvas.draw_outlined_dots(points, _RADIUS, colours)
    if shown.filled and session.repairs:
        is_filled = ~is_labelled | session.repairs.filled[sample]
        canvas.draw_dots(points[is_filled], 2.2 * _RADIUS, PURPLE, "ring")
    if shown.residuals:
        _paint_residuals(canvas, points, modelled)
    if shown.names:
        others = np.delete(np.arange(len(points)), picked)
        canvas.draw_labels(points[others], [view.names[marker] for marker in others], WHITE)
    proposal = Preview.of(session)
    if proposal and proposal.span.start <= sample < proposal.span.stop:
        canvas.draw_outlined_dots(proposal.points[sample - proposal.span.start], 0.7 * _RADIUS, PREVIEWED)
    # A picked marker that is in a gap is shown where the body expects it.
    positions = np.where(np.isnan(points), modelled, points)[picked]
    canvas.draw_dots(positions, 3 * _RADIUS, WHITE, "ring")
    canvas.draw_labels(positions, [view.names[marker] for marker in picked], WHITE, rise=10)
    if not take.marker and 0 <= take.point < len(cloud):
        canvas.draw_dots(cloud[[take.point]], 3 * _RADIUS, WHITE, "ring")


def paint_layout(canvas: Canvas, body: PropertyGroup, towards_eye: Array) -> None:
    """Markers on the far side of the body are faint, and have no names."""
    positions = np.array([marker.place for marker in body.worn])
    near = np.array([marker.normal for marker in body.worn]) @ towards_eye > _EDGE_ON
    colours = _colour_by_side(positions)
    canvas.draw_dots(positions[~near], _RADIUS, faded(colours[~near], 0.7), "ring")
    canvas.draw_outlined_dots(positions[near], _RADIUS, colours[near])
    canvas.draw_labels(positions[near], list(compress(body.worn.keys(), near)), WHITE)


def _paint_residuals(canvas: Canvas, points: Array, modelled: Array) -> None:
    residuals = length(points - modelled)
    visible = residuals > MISFIT / 8
    large = residuals > MISFIT
    canvas.draw_lines(points[visible], modelled[visible], 2.5, VERMILION)
    canvas.draw_labels(points[large], [f"{1000 * one:.0f} mm" for one in residuals[large]], VERMILION, rise=-16)


def _paint_trails(canvas: Canvas, session: Session, sample: int, markers: Array, colours: Array) -> None:
    offsets = np.linspace(-_TRAIL, _TRAIL, 2 * _TRAIL_STEPS + 1) * session.cloud.rate
    paths = session.points(np.clip(sample + offsets.round().astype(int), 0, session.span.stop - 1), markers)
    tints = np.tile(faded(colours[markers], 0.6), (len(paths) - 1, 1))
    canvas.draw_lines(paths[:-1].reshape(-1, 3), paths[1:].reshape(-1, 3), 1.5, tints)


@dataclass(frozen=True)
class _View:
    """What is drawn of a session in every frame, worked out once."""

    names: tuple[str, ...]
    side_colours: Array  # (markers, 4)
    sticks: Array  # (sticks, 2)


_views: WeakKeyDictionary[Session, _View] = WeakKeyDictionary()


def _view_of(session: Session) -> _View:
    """The session must be labelled."""
    if session not in _views:
        take = session.take
        positions = np.array([marker.place for marker in take.markers])
        by_actor = [session.markers_of(actor) for actor in take.actors]
        sticks = np.concatenate([markers[choose_sticks(positions[markers])] for markers in by_actor])
        _views[session] = _View(take.names, _colour_by_side(positions), sticks)
    return _views[session]


def _colour_by_side(positions: Array) -> Array:
    return np.array([ORANGE, WHITE, BLUE])[np.digitize(positions[:, 0], (-_MIDDLE, _MIDDLE))]
