"""What is drawn in a Timeline: the strip along its bottom, the views above it, and the range and the problem."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np
from bpy.types import Context, Object, PropertyGroup, Scene

from takewright.arrays import Array
from takewright.editing import masks
from takewright.editing.session import Session
from takewright.markers.faults import MISFIT

from ..scene import editors, picks, playhead, store
from ..scene.picks import Preview
from .band import GAP, NAMES, Band
from .bodies import get_contact_lanes
from .canvas import BLACK, VERMILION, WHITE, YELLOW, Canvas, Colour, faded
from .curves import paint_curves
from .health import paint_health

_LANE, _NAMED_LANE = 12, 10  # pixels: the tallest lane, and the lowest that still holds its name
_SCROLL_BAR, _RULER = 14, 25  # pixels of Blender's own, at the bottom and the top
_NAME_LETTER = 5.6  # pixels
_MISSING = (1, 3, 6)  # markers, for each step in the height of the lane of gaps

Lane = tuple[str, Colour, Array]  # with running counts (levels, samples + 1) of the samples that are marked
_lanes: WeakKeyDictionary[Session, list[Lane]] = WeakKeyDictionary()


def lay_out_bands(
    shown: PropertyGroup, session: Session, size: tuple[int, int], scale: float, has_views: bool
) -> dict[str, Band]:
    """Where the "STRIP", the "CURVES" and the "HEALTH" view lie, if they are shown."""
    found = {"STRIP": _place_strip(session, size, scale)} if shown.strip and session.solves else {}
    if has_views and session.labels and size[1] >= editors.TALL * scale:
        views = sorted(shown.views)
        lowest = found["STRIP"].top if found else _SCROLL_BAR * scale
        edges = np.linspace(lowest, size[1] - _RULER * scale, len(views) + 1)
        for view, bottom, top in zip(views, edges.tolist(), edges[1:].tolist(), strict=False):
            found[view] = Band(round(bottom + 2 * scale), round(top), size[0], scale)
    return found


def find_views(context: Context, session: Session) -> dict[str, Band]:
    """The views in the editor under the mouse. A Dope Sheet has none, as they would hide its keys."""
    size = (context.region.width, context.region.height)
    scale = context.preferences.system.ui_scale
    found = lay_out_bands(context.scene.takewright.overlays, session, size, scale, context.area.ui_type == "TIMELINE")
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
    clock = playhead.Clock.of(scene, take)
    settings = take.takewright
    session = store.session_of(take)
    shown = scene.takewright.overlays
    first, last = ((frame - clock.start) / clock.step for frame in frames)
    for view, placed in lay_out_bands(shown, session, size, canvas.ui_scale, has_views).items():
        band = replace(placed, first=first, last=last)
        if view == "STRIP":
            _paint_strip(canvas, session, band)
        elif view == "HEALTH":
            paint_health(canvas, session, band, shown.health_order, picks.picked(settings))
        else:
            paint_curves(canvas, session, band, shown.curves, picks.picked(settings), Preview.of(session))
        if session.trim:
            _dim_trimmed(canvas, band, session)
        if settings.use_range:
            _mark(canvas, band, clock.sample(settings.range_start), clock.sample(settings.range_end) + 1, WHITE)
        if settings.problem_index >= 0 and view != "STRIP":
            _mark(canvas, band, settings.problem_start, settings.problem_stop, VERMILION)


def _mark(canvas: Canvas, band: Band, start: int, stop: int, colour: tuple[float, ...]) -> None:
    left, right = band.x(np.array([start, stop]) - 0.5).clip(-2 * band.scale, band.width + 2 * band.scale)
    canvas.draw_box(left, right, band.bottom, band.top, faded(colour, 0.12))
    edges = np.array([left - band.scale, right])
    canvas.draw_bars(edges, edges + band.scale, band.bottom, band.top, faded(colour, 0.6))


def _dim_trimmed(canvas: Canvas, band: Band, session: Session) -> None:
    samples = np.array([[0, session.kept.stop], [session.kept.start, session.span.stop]])
    lefts, rights = band.x(samples - 0.5).clip(NAMES * band.scale, band.width)
    canvas.draw_bars(lefts, rights, band.bottom, band.top, BLACK)


def _place_strip(session: Session, size: tuple[int, int], scale: float) -> Band:
    count = len(_get_lanes(session))
    room = size[1] - _RULER * scale
    height = count * min(_LANE * scale, max((room - _SCROLL_BAR * scale) / count, 3))
    # In a timeline as low as Blender's default one, the scroll bar gives way, and the ruler does not.
    bottom = max(min(_SCROLL_BAR * scale, room - height), 0)
    return Band(bottom, bottom + height, size[0], scale)


def _paint_strip(canvas: Canvas, session: Session, band: Band) -> None:
    lanes = _get_lanes(session)
    scale = band.scale
    lane = (band.top - band.bottom) / len(lanes)
    # The samples that fall in each column of pixels.
    samples = np.floor(np.linspace(band.first, band.last, band.width + 1) + 0.5)
    starts = np.clip(samples[:-1], 0, session.span.stop).astype(int)
    stops = np.clip(samples[1:] + 1, 0, session.span.stop).astype(int)
    _paint_bars(canvas, stops > starts, band.bottom, band.top, faded(BLACK, 0.7))
    for index, (name, colour, totals) in enumerate(lanes, 1):
        base = band.top - index * lane
        edges = np.linspace(base + 1, base + lane - 1, len(totals) + 1)
        for level, counts in enumerate(totals):
            _paint_bars(canvas, counts[stops] > counts[starts], edges[level], edges[level + 1], faded(colour, 0.85))
        if lane >= _NAMED_LANE * scale:
            canvas.draw_box(0, (10 + _NAME_LETTER * len(name)) * scale, base, base + lane, BLACK)
            canvas.texts.append((6 * scale, base + 2 * scale, name, WHITE))


def _get_lanes(session: Session) -> list[Lane]:
    if session not in _lanes:
        _lanes[session] = _make_lanes(session)
    return _lanes[session]


def _make_lanes(session: Session) -> list[Lane]:
    def totals(marked: Array, span: slice, levels: tuple[int, ...] = (1,)) -> Array:
        counts = np.zeros((len(levels), session.span.stop + 1), int)
        counts[:, span.start + 1 : span.stop + 1] = np.less_equal.outer(levels, np.count_nonzero(marked, axis=1))
        return counts.cumsum(1)

    span = masks.reviewed_span(session)
    lanes: list[Lane] = [
        (name, colour, totals(marked, solved.span))
        for solved in session.solves
        for name, colour, marked in get_contact_lanes(solved)
    ]
    lanes.append(("Gaps", GAP, totals(masks.gaps(session)[span], span, _MISSING)))
    if session.labels:
        misfits = (solved.residuals_mm > 1000 * MISFIT for solved in session.solves)
        lanes.append(("Doubtful", YELLOW, totals(np.hstack([masks.doubts(session)[span], *misfits]), span)))
    return lanes


def _paint_bars(canvas: Canvas, marked: Array, bottom: float, top: float, colour: Array) -> None:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    canvas.draw_bars(edges[::2], edges[1::2], bottom, top, colour)
