"""The strip along the bottom of the timeline."""

from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array
from takewright.editing import masks
from takewright.editing.session import Session
from takewright.markers import faults

from .band import GAP, Band
from .bodies import contact_lanes
from .canvas import BLACK, WHITE, YELLOW, Canvas, Colour, faded

_LANE, _NAMED_LANE = 12, 10  # pixels: the tallest lane, and the lowest that still holds its name
SCROLL_BAR, RULER = 14, 25
_NAME_LETTER = 5.6  # pixels
_MISSING = (1, 3, 6)  # markers, for each step in the height of the lane of gaps

Lane = tuple[str, Colour, Array]  # with running counts (levels, samples + 1) of the samples that are marked
_lanes: WeakKeyDictionary[Session, list[Lane]] = WeakKeyDictionary()


def strip_band(session: Session, size: tuple[int, int], scale: float) -> Band:
    count, room = len(_cached_lanes(session)), size[1] - RULER * scale
    height = count * min(_LANE * scale, max((room - SCROLL_BAR * scale) / count, 3))
    # In a timeline as low as Blender's default one, the scroll bar gives way, and the ruler does not.
    bottom = max(min(SCROLL_BAR * scale, room - height), 0)
    return Band(bottom, bottom + height, size[0], scale)


def paint_strip(canvas: Canvas, session: Session, band: Band) -> None:
    lanes, scale, count, bottom, top = _cached_lanes(session), band.scale, session.span.stop, band.bottom, band.top
    lane, samples = (top - bottom) / len(lanes), np.linspace(band.first, band.last, band.width + 1)
    starts = np.clip(np.floor(samples[:-1] + 0.5), 0, count).astype(int)
    stops = np.clip(np.floor(samples[1:] + 0.5) + 1, 0, count).astype(int)
    _bars(canvas, stops > starts, bottom, top, faded(BLACK, 0.7))
    for index, (name, colour, totals) in enumerate(lanes, 1):
        base = top - index * lane
        edges = np.linspace(base + 1, base + lane - 1, len(totals) + 1)
        for level, counts in enumerate(totals):
            _bars(canvas, counts[stops] > counts[starts], edges[level], edges[level + 1], faded(colour, 0.85))
        if lane >= _NAMED_LANE * scale:
            canvas.box(0, (10 + _NAME_LETTER * len(name)) * scale, base, base + lane, BLACK)
            canvas.texts.append((6 * scale, base + 2 * scale, name, WHITE))


def _cached_lanes(session: Session) -> list[Lane]:
    if session not in _lanes:
        _lanes[session] = _lanes_of(session)
    return _lanes[session]


def _lanes_of(session: Session) -> list[Lane]:
    def totals(marked: Array, span: slice, levels: tuple[int, ...] = (1,)) -> Array:
        counts = np.zeros((len(levels), session.span.stop + 1), int)
        counts[:, span.start + 1 : span.stop + 1] = np.less_equal.outer(levels, np.count_nonzero(marked, axis=1))
        return counts.cumsum(1)

    span = masks.reviewed_span(session)
    lanes: list[Lane] = [
        (name, colour, totals(marked, solved.span))
        for solved in session.solves
        for name, colour, marked in contact_lanes(solved)
    ]
    lanes.append(("Gaps", GAP, totals(masks.gaps(session)[span], span, _MISSING)))
    if session.labels:
        misfits = (solved.residuals_mm > 1000 * faults.MISFIT for solved in session.solves)
        lanes.append(("Doubts", YELLOW, totals(np.hstack([masks.doubts(session)[span], *misfits]), span)))
    return lanes


def _bars(canvas: Canvas, marked: Array, bottom: float, top: float, colour: Array) -> None:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    canvas.bars(edges[::2], edges[1::2], bottom, top, colour)
