"""Shares a Timeline's height out among the strip and the views, and marks the range and the problem on them."""

from dataclasses import replace

import numpy as np
from bpy.types import Context, Object, PropertyGroup, Scene

from takewright.editing.session import Session

from ..scene import picks, playhead, store, timelines
from ..scene.preview import Preview
from .band import Band
from .canvas import VERMILION, WHITE, Canvas, faded
from .curves import paint_curves
from .health import paint_health
from .strip import RULER, SCROLL_BAR, paint_strip, strip_band


def bands(
    shown: PropertyGroup, session: Session, size: tuple[int, int], scale: float, has_views: bool
) -> dict[str, Band]:
    """Where the "STRIP", the "CURVES" and the "HEALTH" view lie, if they are shown."""
    found = {"STRIP": strip_band(session, size, scale)} if shown.strip and session.solves else {}
    if has_views and session.labels and size[1] >= timelines.TALL * scale:
        views = sorted(shown.views)
        edges = np.linspace(
            found["STRIP"].top if found else SCROLL_BAR * scale, size[1] - RULER * scale, len(views) + 1
        )
        for view, bottom, top in zip(views, edges.tolist(), edges[1:].tolist(), strict=False):
            found[view] = Band(round(bottom + 2 * scale), round(top), size[0], scale)
    return found


def bands_in(context: Context, session: Session) -> dict[str, Band]:
    """The views in the editor under the mouse. A Dope Sheet has none, as they would hide its keys."""
    size, scale = (context.region.width, context.region.height), context.preferences.system.ui_scale
    found = bands(context.scene.takewright.overlays, session, size, scale, context.area.ui_type == "TIMELINE")
    return {view: band for view, band in found.items() if view != "STRIP"}


def paint_timeline(
    canvas: Canvas,
    scene: Scene,
    take: Object,
    frames: tuple[float, float],
    size: tuple[int, int],
    has_views: bool = True,
) -> None:
    """`frames` are the scene's, at the left and the right edge."""
    clock, settings, session = playhead.Clock.of(scene, take), take.takewright, store.session_of(take)
    shown, scale = scene.takewright.overlays, canvas.ui_scale
    first, last = ((frame - clock.start) / clock.step for frame in frames)
    for view, placed in bands(shown, session, size, scale, has_views).items():
        band = replace(placed, first=first, last=last)
        if view == "STRIP":
            paint_strip(canvas, session, band)
        elif view == "HEALTH":
            paint_health(canvas, session, band, shown.health_order, picks.picked(settings))
        else:
            paint_curves(canvas, session, band, shown.curves, picks.picked(settings), Preview.of(session))
        if settings.use_range:
            _mark(canvas, band, clock.sample(settings.range_start), clock.sample(settings.range_end) + 1, WHITE)
        if settings.problem_index >= 0 and view != "STRIP":
            _mark(canvas, band, settings.problem_start, settings.problem_stop, VERMILION)


def _mark(canvas: Canvas, band: Band, start: int, stop: int, colour: tuple[float, ...]) -> None:
    left, right = band.x(np.array([start, stop]) - 0.5).clip(-2 * band.scale, band.width + 2 * band.scale)
    canvas.box(left, right, band.bottom, band.top, faded(colour, 0.12))
    edges = np.array([left - band.scale, right])
    canvas.bars(edges, edges + band.scale, band.bottom, band.top, faded(colour, 0.6))
