"""The markers at one sample."""

from itertools import compress

import numpy as np
from bpy.types import PropertyGroup

from takewright.arrays import Array, length
from takewright.editing.session import Session
from takewright.markers import faults

from ..scene import picks
from ..scene.preview import Preview
from .bodies import prop_columns
from .canvas import BLUE, GREY, PURPLE, VERMILION, WHITE, YELLOW, Canvas, faded
from .curves import PREVIEWED
from .view import side_colours, view_of

_RADIUS = 4  # pixels
_EDGE_ON = -0.35  # the cosine to the eye down to which a marker still stands out from the skin
_TRAIL, _TRAIL_STEPS = 0.25, 10  # seconds each way, and the lines that they are drawn with


def paint_markers(canvas: Canvas, session: Session, sample: int, shown: PropertyGroup, take: PropertyGroup) -> None:
    cloud = session.cloud.points[sample]
    if session.labels is None:
        if shown.markers:
            canvas.outlined_dots(cloud, _RADIUS, WHITE)
        if shown.names and session.cloud.names:
            canvas.labels(cloud, list(session.cloud.names), WHITE)
        return
    view, columns = view_of(session), session.take.columns[sample]
    points, colours = session.points(np.array([sample]))[0], view.side_colours
    if shown.colouring == "CONFIDENCE":
        doubt = np.clip(4 * (1 - session.take.confidence[sample, :, None]), 0, 1) * (columns[:, None] >= 0)
        colours = (1 - doubt) * BLUE + doubt * YELLOW
    picked = [view.names.index(name) for name in picks.picked(take) if name in view.names]
    modelled = session.model_markers(sample)
    if shown.trails:
        _trails(canvas, session, sample, np.array(picked) if picked else np.arange(len(points)), colours)
    if shown.sticks:
        one, other = view.sticks.T
        canvas.lines(points[one], points[other], 1.3, faded((colours[one] + colours[other]) / 2, 0.65))
    if shown.ghosts or not (columns >= 0).any():
        canvas.dots(
            np.delete(cloud, np.r_[columns[columns >= 0], prop_columns(session, sample)], axis=0),
            _RADIUS,
            GREY,
            "cross",
        )
    if shown.markers:
        canvas.outlined_dots(points, _RADIUS, colours)
    if shown.filled:
        canvas.dots(
            points[(columns < 0) | (session.repairs.filled[sample] if session.repairs else False)],
            2.2 * _RADIUS,
            PURPLE,
            "ring",
        )
    if shown.residuals:
        _residuals(canvas, points, modelled)
    if shown.names:
        others = np.delete(np.arange(len(points)), picked)
        canvas.labels(points[others], [view.names[marker] for marker in others], WHITE)
    if (proposal := Preview.of(session)) and proposal.span.start <= sample < proposal.span.stop:
        canvas.outlined_dots(proposal.points[sample - proposal.span.start], 0.7 * _RADIUS, PREVIEWED)
    # A picked marker that is in a gap is shown where the body expects it.
    positions = np.where(np.isnan(points), modelled, points)[picked]
    canvas.dots(positions, 3 * _RADIUS, WHITE, "ring")
    canvas.labels(positions, [view.names[marker] for marker in picked], WHITE, rise=10)
    if not take.marker and 0 <= take.point < len(cloud):
        canvas.dots(cloud[[take.point]], 3 * _RADIUS, WHITE, "ring")


def paint_layout(canvas: Canvas, body: PropertyGroup, towards_eye: Array) -> None:
    """Markers on the far side of the body are faint, and have no names."""
    places = np.array([marker.place for marker in body.worn])
    near, colours = np.array([marker.normal for marker in body.worn]) @ towards_eye > _EDGE_ON, side_colours(places)
    canvas.dots(places[~near], _RADIUS, faded(colours[~near], 0.7), "ring")
    canvas.outlined_dots(places[near], _RADIUS, colours[near])
    canvas.labels(places[near], list(compress(body.worn.keys(), near)), WHITE)


def _residuals(canvas: Canvas, points: Array, modelled: Array) -> None:
    residuals = length(points - modelled)
    visible, large = residuals > faults.MISFIT / 8, residuals > faults.MISFIT
    canvas.lines(points[visible], modelled[visible], 2.5, VERMILION)
    canvas.labels(points[large], [f"{1000 * one:.0f} mm" for one in residuals[large]], VERMILION, rise=-16)


def _trails(canvas: Canvas, session: Session, sample: int, markers: Array, colours: Array) -> None:
    offsets = np.linspace(-_TRAIL, _TRAIL, 2 * _TRAIL_STEPS + 1) * session.cloud.rate
    paths = session.points(np.clip(sample + offsets.round().astype(int), 0, session.span.stop - 1), markers)
    tints = np.tile(faded(colours[markers], 0.6), (len(paths) - 1, 1))
    canvas.lines(paths[:-1].reshape(-1, 3), paths[1:].reshape(-1, 3), 1.5, tints)
