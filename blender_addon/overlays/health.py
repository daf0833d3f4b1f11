"""The health view: a row for each marker, with its gaps, fills, doubts and misfits."""

from dataclasses import dataclass
from typing import ClassVar
from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array
from takewright.editing import masks
from takewright.editing.session import Session
from takewright.markers import faults
from takewright.review.body_parts import parts_of

from .band import BACKGROUND, DOUBTFUL, FILLED, GAP, HEAD, MISFIT, NAMES, Band, Pyramid, paint_frame
from .canvas import GREY, WHITE, Canvas, faded

_ROW, _TALLEST_ROW, _LETTERS = 11, 18, 11
_BLOCK = 1.5  # pixels, at least
# Where several meet in a pixel, the last one shows.
_STATES = {"Filled": FILLED, "Doubtful": DOUBTFUL, "Gap": GAP, "Misfit": MISFIT}
_COLOURS = np.array([BACKGROUND, *_STATES.values()], np.float32)
_MEASURED, _PICKED = (0.17, 0.24, 0.29, 1.0), (0.22, 0.4, 0.55, 1.0)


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
    health, scale = _health_of(session), band.scale
    paint_frame(canvas, band, [("Measured", _MEASURED), *_STATES.items()])
    markers, tops, height = _rows(health, order, band, picked[0] if picked else "")
    names = [health.names[marker] for marker in markers]
    ends = np.tile(band.x(np.array([0, session.span.stop]) - 0.5).clip(NAMES * scale, band.width), (len(tops), 1))
    tints = np.array([_PICKED if name in picked else _MEASURED for name in names]).reshape(-1, 4)
    tints[np.isnan(health.shares[markers])] = BACKGROUND
    canvas.bars(ends[:, 0], ends[:, 1], tops - height + scale, tops, tints)

    edges, _, states = health.states.blocks(band, band.width / _BLOCK)
    padded = np.pad(states[markers], ((0, 0), (1, 1)))
    rows, blocks = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), len(edges))
    kinds, pixels = padded[rows, blocks + 1], band.x(edges - 0.5)[blocks]
    marked = np.flatnonzero(kinds)
    lefts, rights, tops_of = pixels[marked], pixels[marked + 1], tops[rows[marked]]
    lefts, rights = (one.clip(NAMES * scale) for one in (lefts, np.maximum(rights, lefts + scale)))
    canvas.bars(lefts, rights, tops_of - height + scale, tops_of, _COLOURS[kinds[marked]])

    for name, top, share in zip(names, tops.tolist(), health.shares[markers].tolist(), strict=True):
        y, colour = top - (height + 6 * scale) / 2, WHITE if name in picked else GREY
        canvas.texts.append(
            (8 * scale, y, name if len(name) <= _LETTERS else f"{name[:3]}…{name[4 - _LETTERS :]}", colour)
        )
        if share >= 0.005:
            canvas.texts.append(((NAMES - 24) * scale, y, f"{share:.0%}", colour))
    if 0 < len(markers) < len(health.names):
        bar = tops[0] - len(markers) * height * (Scroll.first + np.array([len(markers), 0])) / len(health.names)
        canvas.box(scale, 4 * scale, bar[0], bar[1], faded(WHITE, 0.5))


def name_at(session: Session, order: str, band: Band, y: float) -> str:
    health = _health_of(session)
    markers, tops, height = _rows(health, order, band, Scroll.followed)
    return next((health.names[marker] for marker in markers[(y < tops) & (y >= tops - height)]), "")


def _rows(health: _Health, order: str, band: Band, followed: str) -> tuple[Array, Array, float]:
    """The markers in sight, the top of each one's row, and a row's height."""
    markers, top = health.orders[order], band.top - HEAD * band.scale
    height = int(np.clip((top - band.bottom) / len(markers), _ROW * band.scale, _TALLEST_ROW * band.scale))
    count = min(int((top - band.bottom) / height), len(markers))
    if followed != Scroll.followed and followed in health.names:
        row = int(np.argmax(markers == health.names.index(followed)))
        Scroll.first = Scroll.first if 0 <= row - Scroll.first < count else row - count // 2
    Scroll.first, Scroll.followed = min(max(Scroll.first, 0), len(markers) - count), followed
    return markers[Scroll.first : Scroll.first + count], top - height * np.arange(count), height


def _health_of(session: Session) -> _Health:
    if session not in _healths:
        take, misfits = session.take, masks.residuals_mm(session) > 1000 * faults.MISFIT
        states: Array = np.zeros(take.columns.shape, np.uint8)
        for state, mask in enumerate((masks.fills(session), masks.doubts(session), masks.gaps(session), misfits), 1):
            np.maximum(states, mask * np.uint8(state), out=states)
        states = np.ascontiguousarray(states.T)
        shares = np.where((take.columns >= 0).any(0), np.count_nonzero(states > 1, axis=1) / states.shape[1], np.nan)
        heights, owners = [-marker.place[2] for marker in take.markers], [take.actors.index(one) for one in take.owners]
        orders = {
            "BODY": np.lexsort(np.array([heights, parts_of(take.markers), owners])),
            "WORST": np.argsort(-shares, kind="stable"),
        }
        _healths[session] = _Health(take.names, Pyramid(states), shares, orders)
    return _healths[session]
