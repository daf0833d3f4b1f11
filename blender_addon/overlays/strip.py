"""The strip along the bottom of the timeline."""

import numpy as np

from takewright.arrays import Array
from takewright.editing.session import Session

from .canvas import BLACK, WHITE, Canvas, faded
from .view import view_of

_LANE, _NAMED_LANE = 12, 10  # pixels: the tallest lane, and the lowest that still holds its name
_SCROLL_BAR, _RULER = 14, 25


def paint_strip(canvas: Canvas, session: Session, samples: Array, height: int, chosen: slice | None) -> None:
    """`samples` gives the take's sample, with its fraction, at the left edge of each pixel and the last one's right."""
    lanes, scale, count = view_of(session).lanes, canvas.ui_scale, session.span.stop
    lane = min(_LANE * scale, max((height - (_SCROLL_BAR + _RULER) * scale) / len(lanes), 3))
    # In a timeline as low as Blender's default one, the scroll bar gives way, and the ruler does not.
    bottom = max(min(_SCROLL_BAR * scale, height - _RULER * scale - lane * len(lanes)), 0)
    top = bottom + lane * len(lanes)
    starts = np.clip(np.floor(samples[:-1] + 0.5), 0, count).astype(int)
    stops = np.clip(np.floor(samples[1:] + 0.5) + 1, 0, count).astype(int)
    _bars(canvas, stops > starts, bottom, top, faded(BLACK, 0.7))
    for index, (name, colour, totals) in enumerate(lanes, 1):
        base = top - index * lane
        edges = np.linspace(base + 1, base + lane - 1, len(totals) + 1)
        for level, counts in enumerate(totals):
            _bars(canvas, counts[stops] > counts[starts], edges[level], edges[level + 1], faded(colour, 0.85))
        if lane >= _NAMED_LANE * scale:
            canvas.texts.append((6 * scale, base + 2 * scale, name, WHITE))
    if chosen:
        _bars(canvas, (stops > chosen.start) & (starts < chosen.stop), bottom, top, faded(WHITE, 0.3))


def _bars(canvas: Canvas, marked: Array, bottom: float, top: float, colour: Array) -> None:
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False))
    canvas.bars(edges[::2], edges[1::2], bottom, top, colour)
