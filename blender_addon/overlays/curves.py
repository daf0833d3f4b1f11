"""The curves view: the picked markers' position, speed and residual over time."""

from dataclasses import dataclass, replace
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.editing import masks
from takewright.editing.session import Proposal, Session
from takewright.markers.faults import MISFIT

from .band import DOUBTFUL, FILLED, HEAD, MISFITTING, NAMES, Band, Pyramid, paint_frame
from .canvas import BLUE, GREEN, GREY, ORANGE, WHITE, Canvas, Colour, faded

_MARKER_COLOURS = (BLUE, ORANGE, GREEN, WHITE, (0.25, 0.45, 1.0, 1.0), (0.72, 0.9, 0.62, 1.0))
_REPLACED = (0.5, 0.5, 0.5, 1.0)
PREVIEWED = (1.0, 0.25, 0.25, 1.0)
_BLOCK = 2  # pixels, at least
_MOST_BLOCKS = 1500  # that all the curves of a lane share


class _Lane(NamedTuple):
    group: str
    name: str
    unit: str
    factor: float  # from our unit to that one
    least_range: float  # that it shows


_LANES = (
    *(_Lane("POSITION", axis, "mm", 1000, 0.01) for axis in "XYZ"),
    _Lane("SPEED", "Speed", "m/s", 1, 0.1),
    _Lane("RESIDUAL", "Residual", "mm", 1000, MISFIT),
)
_SPEED, _RESIDUAL, _STATE = 3, 4, 5  # rows of a series


@dataclass(frozen=True)
class _Series:
    values: Pyramid  # a row for each lane, and one of states: 0, 1 if filled, 2 if doubtful
    is_shown: bool


_series: WeakKeyDictionary[Session | Proposal, dict[tuple[str, int], _Series]] = WeakKeyDictionary()


def paint_curves(
    canvas: Canvas, session: Session, band: Band, groups: set[str], picked: list[str], proposal: Proposal | None
) -> None:
    names = session.take.names
    lanes = [index for index, lane in enumerate(_LANES) if lane.group in groups]
    markers = [names.index(name) for name in picked if name in names]
    colours = dict(zip(markers, _MARKER_COLOURS, strict=False))
    layers: list[tuple[_Series, Colour]] = []
    layers += [(_get_series(session, session, "raw", marker), _REPLACED) for marker in colours]
    layers += [(_get_series(session, session, "now", marker), colour) for marker, colour in colours.items()]
    legend: list[tuple[str, Colour]] = [(names[marker], colour) for marker, colour in colours.items()]
    if len(picked) > len(colours):
        legend.append((f"and {len(picked) - len(colours)} more, not drawn", faded(WHITE, 0)))
    legend += [("Filled", FILLED), ("Doubtful", DOUBTFUL), ("Raw, where repaired", _REPLACED)]
    if proposal:
        layers += [(_get_series(session, proposal, "preview", marker), PREVIEWED) for marker in colours]
        legend.append(("Preview", PREVIEWED))
    layers = [(series, colour) for series, colour in layers if series.is_shown]
    paint_frame(canvas, band, legend)
    if not (layers and lanes):
        canvas.texts.append((NAMES * band.scale, (band.bottom + band.top) / 2, "Pick a marker to see its curves", GREY))
        return
    most = min(band.width / _BLOCK, _MOST_BLOCKS / len(layers))
    plot = replace(band, first=band.first + (band.last - band.first) * NAMES * band.scale / band.width)
    blocks = [series.values.blocks(plot, most) for series, _ in layers]
    bottoms, factors, lows = _paint_lanes(canvas, band, lanes, blocks)
    for (edges, least, greatest), (_, colour) in zip(blocks, layers, strict=True):
        if len(edges) > 1:
            samples, values, states = _trace(edges, least[lanes], greatest[lanes], greatest[-1].astype(int))
            pixels = np.empty((*values.shape, 2), np.float32)
            pixels[..., 0] = np.maximum(band.x(samples), NAMES * band.scale)
            pixels[..., 1] = bottoms + (values - lows) * factors
            by_state = np.array([colour, FILLED, DOUBTFUL], np.float32)
            canvas.draw_curves(pixels, by_state[np.maximum(states[:-1], states[1:])])


def _paint_lanes(
    canvas: Canvas, band: Band, lanes: list[int], blocks: list[tuple[Array, Array, Array]]
) -> tuple[Array, Array, Array]:
    """Each is scaled to what is in sight. Returns as columns their bottoms, pixels for each unit, and lowest values."""
    scale = band.scale
    top = band.top - HEAD * scale
    height = (top - band.bottom) / len(lanes)
    lows = np.fmin.reduce(np.hstack([least[lanes] for _, least, _ in blocks]), axis=1, initial=np.nan)
    highs = np.fmax.reduce(np.hstack([greatest[lanes] for *_, greatest in blocks]), axis=1, initial=np.nan)
    rows = []
    for row, (index, low, high) in enumerate(zip(lanes, *np.nan_to_num([lows, highs]).tolist(), strict=True)):
        lane = _LANES[index]
        roof = top - row * height
        if lane.group == "POSITION":
            extent = max(high - low, lane.least_range)
            low = (low + high - extent) / 2
        else:
            extent = max(high, lane.least_range)
            low = 0
        bottom = roof - height + 3 * scale
        factor = (height - 7 * scale) / extent
        rows.append((bottom, factor, low))
        canvas.draw_box(0, band.width, roof - scale, roof, faded(WHITE, 0.15))
        if lane.group == "RESIDUAL":
            limit = bottom + MISFIT * factor
            canvas.draw_box(0, band.width, limit, limit + scale, faded(MISFITTING, 0.3))
        canvas.texts.append((6 * scale, roof - 12 * scale, lane.name, WHITE))
        if height > 25 * scale:
            digits = 0 if lane.unit == "mm" else 1
            shown_range = f"{lane.factor * low:.{digits}f} to {lane.factor * (low + extent):.{digits}f} {lane.unit}"
            canvas.texts.append((6 * scale, roof - 23 * scale, shown_range, GREY))
    bottoms, factors, floors = np.array(rows, np.float32).T[..., None]
    return bottoms, factors, floors


def _trace(edges: Array, least: Array, greatest: Array, states: Array) -> tuple[Array, Array, Array]:
    """Through each sample, or through both extremes of each block, so that no spike is lost."""
    if edges[1] - edges[0] == 1:
        return edges[:-1], least, states
    is_rising = np.diff(least, append=least[:, -1:]) >= 0
    values = np.stack([np.where(is_rising, least, greatest), np.where(is_rising, greatest, least)], axis=2)
    samples = edges[:-1, None] - 0.5 + np.diff(edges)[:, None] * np.array([0.25, 0.75])
    return samples.ravel(), values.reshape(len(values), -1), states.repeat(2)


def _get_series(session: Session, owner: Session | Proposal, layer: str, marker: int) -> _Series:
    known = _series.setdefault(owner, {})
    if (layer, marker) not in known:
        known[layer, marker] = _make_series(session, owner, layer, marker)
    return known[layer, marker]


def _make_series(session: Session, owner: Session | Proposal, layer: str, marker: int) -> _Series:
    """The "raw" and the "preview" layer are shown only where they differ from the "now" layer."""
    points = session.points(session.span, np.array([marker]))[:, 0]
    column = slice(marker, marker + 1)
    is_changed = np.ones(len(points), bool)
    values = np.zeros((len(_LANES) + 1, len(points)), np.float32)
    values[_RESIDUAL] = np.nan
    if isinstance(owner, Proposal):
        is_changed[:] = False
        is_changed[owner.span] = np.isfinite(owner.points[:, marker, 0])
        points[is_changed] = owner.points[is_changed[owner.span], marker]
    elif layer == "raw":
        raw = take_rows(session.cloud.points, session.take.columns[:, column].astype(int))[:, 0]
        is_changed = np.isfinite(raw[:, 0]) & (raw != points).any(1)
        points = raw
    else:
        is_measured = masks.measured(session, column)[:, 0]
        values[_STATE] = masks.fills(session, column)[:, 0] + 2 * masks.doubts(session, column)[:, 0]
        for solved in session.solves:
            for own in np.flatnonzero(session.markers_of(solved.owner) == marker):
                residuals = solved.residuals_mm[:, own] / 1000
                values[_RESIDUAL, solved.span] = np.where(is_measured[solved.span], residuals, np.nan)
    values[:3] = points.T
    values[_SPEED] = np.r_[np.nan, length(np.diff(points, axis=0)) * session.rate]
    is_drawn = np.convolve(is_changed, np.ones(3), "full")[1:-1] > 0  # a sample each way joins it to the rest
    values[:_STATE, ~is_drawn] = np.nan
    return _Series(Pyramid(values), bool(is_changed.any()))
