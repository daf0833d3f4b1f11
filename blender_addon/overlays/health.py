"""The health view: a row for each marker, with its gaps, fills, doubts and misfits."""

from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array
from takewright.editing import masks
from takewright.editing.session import Session
from takewright.markers.faults import MISFIT
from takewright.review.body_parts import parts_of

from .band import BACKGROUND, DOUBTFUL, FILLED, GAP, HEAD, MISFITTING, NAMES, Band, Pyramid, paint_frame
from .canvas import GREY, WHITE, Canvas, faded

_ROW, _TALLEST_ROW = 11, 18  # pixels
_LETTERS = 11  # of a name, at most
_BLOCK = 1.5  # pixels, at least
# Where several meet in a pixel, the last one shows.
_STATES = {"Filled": FILLED, "Doubtful": DOUBTFUL, "Gap": GAP, "Off the Body": MISFITTING}
_COLOURS = np.array([BACKGROUND, *_STATES.values()], np.float32)
_MEASURED = (0.17, 0.24, 0.29, 1.0)
_PICKED = (0.22, 0.4, 0.55, 1.0)


class Scroll:
    first = 0  # the row at the top
    followed: ClassVar[str] = ""  # the picked marker that was last brought into sight


@dataclass(frozen=True)
class _Health:
    names: tuple[str, ...]
    states: Pyramid  # (markers, samples): 0, or 1 more than the index in `_STATES`
    shares: Array  # (markers,) of the samples that are in a gap, doubtful or misfits; NaN if it is never seen
    orders: dict[str, Array]


_healths: WeakKeyDictionary[Session, _Health] = WeakKeyDictionary()


def paint_health(canvas: Canvas, session: Session, band: Band, order: str, picked: list[str]) -> None:
    health = _health_of(session)
    scale = band.scale
    paint_frame(canvas, band, [("Measured", _MEASURED), *_STATES.items()])
    markers, tops, height = _lay_out_rows(health, order, band, picked[0] if picked else "")
    names = [health.names[marker] for marker in markers]
    take_ends = band.x(np.array([0, session.span.stop]) - 0.5).clip(NAMES * scale, band.width)
    ends = np.tile(take_ends, (len(tops), 1))
    tints = np.array([_PICKED if name in picked else _MEASURED for name in names]).reshape(-1, 4)
    tints[np.isnan(health.shares[markers])] = BACKGROUND
    canvas.draw_bars(ends[:, 0], ends[:, 1], tops - height + scale, tops, tints)

    # One bar for each run of blocks in the same state.
    edges, _, states = health.states.blocks(band, band.width / _BLOCK)
    padded = np.pad(states[markers], ((0, 0), (1, 1)))
    rows, run_starts = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(edges))
    run_states = padded[rows, run_starts + 1]
    pixels = band.x(edges - 0.5)[run_starts]
    marked = np.flatnonzero(run_states)
    lefts = pixels[marked].clip(NAMES * scale)
    rights = np.maximum(pixels[marked + 1], pixels[marked] + scale).clip(NAMES * scale)
    bar_tops = tops[rows[marked]]
    canvas.draw_bars(lefts, rights, bar_tops - height + scale, bar_tops, _COLOURS[run_states[marked]])

    for name, top, share in zip(names, tops.tolist(), health.shares[markers].tolist(), strict=True):
        y = top - (height + 6 * scale) / 2
        colour = WHITE if name in picked else GREY
        short_name = name if len(name) <= _LETTERS else f"{name[:3]}…{name[4 - _LETTERS :]}"
        canvas.texts.append((8 * scale, y, short_name, colour))
        if share >= 0.005:
            canvas.texts.append(((NAMES - 24) * scale, y, f"{share:.0%}", colour))
    if 0 < len(markers) < len(health.names):
        pixels_per_row = len(markers) * height / len(health.names)  # of the scroll bar
        bar_top = tops[0] - Scroll.first * pixels_per_row
        canvas.draw_box(scale, 4 * scale, bar_top - len(markers) * pixels_per_row, bar_top, faded(WHITE, 0.5))


def name_at(session: Session, order: str, band: Band, y: float) -> str:
    health = _health_of(session)
    markers, tops, height = _lay_out_rows(health, order, band, Scroll.followed)
    return next((health.names[marker] for marker in markers[(y < tops) & (y >= tops - height)]), "")


def _lay_out_rows(health: _Health, order: str, band: Band, followed: str) -> tuple[Array, Array, float]:
    """The markers in sight, the top of each one's row, and a row's height."""
    markers = health.orders[order]
    top = band.top - HEAD * band.scale
    height = int(np.clip((top - band.bottom) / len(markers), _ROW * band.scale, _TALLEST_ROW * band.scale))
    count = min(int((top - band.bottom) / height), len(markers))
    if followed != Scroll.followed and followed in health.names:
        row = int(np.argmax(markers == health.names.index(followed)))
        if not 0 <= row - Scroll.first < count:
            Scroll.first = row - count // 2
    Scroll.first = min(max(Scroll.first, 0), len(markers) - count)
    Scroll.followed = followed
    return markers[Scroll.first : Scroll.first + count], top - height * np.arange(count), height


def _health_of(session: Session) -> _Health:
    if session not in _healths:
        take = session.take
        misfits = masks.residuals_mm(session) > 1000 * MISFIT
        states: Array = np.zeros(take.columns.shape, np.uint8)
        for state, mask in enumerate((masks.fills(session), masks.doubts(session), masks.gaps(session), misfits), 1):
            np.maximum(states, mask * np.uint8(state), out=states)
        states = np.ascontiguousarray(states.T)
        shares = np.where((take.columns >= 0).any(0), np.count_nonzero(states > 1, axis=1) / states.shape[1], np.nan)
        heights = [-marker.place[2] for marker in take.markers]
        owners = [take.actors.index(one) for one in take.owners]
        orders = {
            "BODY": np.lexsort(np.array([heights, parts_of(take.markers), owners])),
            "WORST": np.argsort(-shares, kind="stable"),
        }
        _healths[session] = _Health(take.names, Pyramid(states), shares, orders)
    return _healths[session]
