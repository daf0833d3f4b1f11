"""The curves view: the picked markers' position, speed and residual over time."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from takewright.arrays import Array, length, take_rows
from takewright.editing import masks
from takewright.editing.session import Session
from takewright.markers import faults
from takewright.worker.requests.repairs import Proposal

from .band import DOUBTFUL, FILLED, HEAD, MISFIT, NAMES, Band, Pyramid, paint_frame
from .canvas import BLUE, GREEN, GREY, ORANGE, WHITE, Canvas, Colour, faded

_MARKER_COLOURS = (BLUE, ORANGE, GREEN, WHITE, (0.25, 0.45, 1.0, 1.0), (0.72, 0.9, 0.62, 1.0))
_REPLACED, PREVIEWED = (0.5, 0.5, 0.5, 1.0), (1.0, 0.25, 0.25, 1.0)
# Each lane's group, its name, its unit, the factor to that from ours, and the least range that it shows.
_LANES = (
    *(("POSITION", axis, "mm", 1000, 0.01) for axis in "XYZ"),
    ("SPEED", "Speed", "m/s", 1, 0.1),
    ("RESIDUAL", "Residual", "mm", 1000, faults.MISFIT),
)
_BLOCK, _MOST_BLOCKS = 2, 1500  # pixels for a block at least, and the blocks that all the curves of a lane share


@dataclass(frozen=True)
class _Series:
    values: Pyramid  # a row for each lane, and one of states: 0, 1 if filled, 2 if doubtful
    is_shown: bool


_series: WeakKeyDictionary[Session | Proposal, dict[tuple[str, int], _Series]] = WeakKeyDictionary()


def paint_curves(
    canvas: Canvas, session: Session, band: Band, groups: set[str], picked: list[str], proposal: Proposal | None
) -> None:
    names, lanes = session.take.names, [index for index, lane in enumerate(_LANES) if lane[0] in groups]
    shown = dict(zip((names.index(name) for name in picked if name in names), _MARKER_COLOURS, strict=False))
    layers: list[tuple[_Series, Colour]] = [(_cached(session, session, "raw", marker), _REPLACED) for marker in shown]
    layers += [(_cached(session, session, "now", marker), colour) for marker, colour in shown.items()]
    layers += [(_cached(session, proposal, "preview", marker), PREVIEWED) for marker in shown if proposal]
    layers = [layer for layer in layers if layer[0].is_shown]
    legend: list[tuple[str, Colour]] = [(names[marker], colour) for marker, colour in shown.items()]
    legend += [(f"and {len(picked) - len(shown)} more, not drawn", faded(WHITE, 0))] * (len(picked) > len(shown))
    legend += [("Filled", FILLED), ("Doubtful", DOUBTFUL), ("Raw, where repaired", _REPLACED)]
    paint_frame(canvas, band, legend + [("Preview", PREVIEWED)] * bool(proposal))
    if not (layers and lanes):
        canvas.texts.append((NAMES * band.scale, (band.bottom + band.top) / 2, "Pick a marker to see its curves", GREY))
        return
    most = min(band.width / _BLOCK, _MOST_BLOCKS / len(layers))
    plot = replace(band, first=band.first + (band.last - band.first) * NAMES * band.scale / band.width)
    blocks = [series.values.blocks(plot, most) for series, _ in layers]
    bottoms, factors, lows = _paint_lanes(canvas, band, lanes, blocks)
    for (edges, least, greatest), (_, colour) in zip(blocks, layers, strict=True):
        if len(edges) > 1:
            samples, values, states = _path(edges, least[lanes], greatest[lanes], greatest[-1].astype(int))
            pixels = np.empty((*values.shape, 2), np.float32)
            pixels[..., 0], pixels[..., 1] = band.x(samples), bottoms + (values - lows) * factors
            pixels[..., 0] = np.maximum(pixels[..., 0], NAMES * band.scale)
            canvas.curves(pixels, np.array([colour, FILLED, DOUBTFUL], np.float32)[np.maximum(states[:-1], states[1:])])


def _paint_lanes(
    canvas: Canvas, band: Band, lanes: list[int], blocks: list[tuple[Array, Array, Array]]
) -> tuple[Array, Array, Array]:
    """Each is scaled to what is in sight. Returns as columns their bottoms, pixels for each unit, and lowest values."""
    scale, top = band.scale, band.top - HEAD * band.scale
    height = (top - band.bottom) / len(lanes)
    lows = np.fmin.reduce(np.hstack([least[lanes] for _, least, _ in blocks]), axis=1, initial=np.nan)
    highs = np.fmax.reduce(np.hstack([greatest[lanes] for *_, greatest in blocks]), axis=1, initial=np.nan)
    rows = []
    for row, (index, low, high) in enumerate(zip(lanes, *np.nan_to_num([lows, highs]).tolist(), strict=True)):
        (group, name, unit, factor, least_range), roof = _LANES[index], top - row * height
        extent = max(high - (low if group == "POSITION" else 0), least_range)
        low = (low + high - extent) / 2 if group == "POSITION" else 0
        rows.append((roof - height + 3 * scale, (height - 7 * scale) / extent, low))
        canvas.box(0, band.width, roof - scale, roof, faded(WHITE, 0.15))
        if group == "RESIDUAL":
            limit = rows[-1][0] + faults.MISFIT * rows[-1][1]
            canvas.box(0, band.width, limit, limit + scale, faded(MISFIT, 0.3))
        digits = int(factor == 1)
        canvas.texts.append((6 * scale, roof - 12 * scale, name, WHITE))
        if height > 25 * scale:
            canvas.texts.append(
                (
                    6 * scale,
                    roof - 23 * scale,
                    f"{factor * low:.{digits}f} to {factor * (low + extent):.{digits}f} {unit}",
                    GREY,
                )
            )
    bottoms, factors, floors = np.array(rows, np.float32).T[..., None]
    return bottoms, factors, floors


def _path(edges: Array, least: Array, greatest: Array, states: Array) -> tuple[Array, Array, Array]:
    """Through each sample, or through both extremes of each block, so that no spike is lost."""
    if edges[1] - edges[0] == 1:
        return edges[:-1], least, states
    is_rising = np.diff(least, append=least[:, -1:]) >= 0
    values = np.stack([np.where(is_rising, least, greatest), np.where(is_rising, greatest, least)], axis=2)
    samples = edges[:-1, None] - 0.5 + np.diff(edges)[:, None] * np.array([0.25, 0.75])
    return samples.ravel(), values.reshape(len(values), -1), states.repeat(2)


def _cached(session: Session, owner: Session | Proposal, layer: str, marker: int) -> _Series:
    known = _series.setdefault(owner, {})
    if (layer, marker) not in known:
        known[layer, marker] = _series_of(session, owner, layer, marker)
    return known[layer, marker]


def _series_of(session: Session, owner: Session | Proposal, layer: str, marker: int) -> _Series:
    points, column = session.points(session.span, np.array([marker]))[:, 0], slice(marker, marker + 1)
    values, is_changed = np.zeros((len(_LANES) + 1, len(points)), np.float32), np.ones(len(points), bool)
    values[4] = np.nan
    if isinstance(owner, Proposal):
        is_changed[:] = False
        is_changed[owner.span] = np.isfinite(owner.points[:, marker, 0])
        points[is_changed] = owner.points[is_changed[owner.span], marker]
    elif layer == "raw":
        raw = take_rows(session.cloud.points, session.take.columns[:, column].astype(int))[:, 0]
        points, is_changed = raw, np.isfinite(raw[:, 0]) & (raw != points).any(1)
    else:
        is_measured = masks.measured(session, column)[:, 0]
        values[5] = masks.fills(session, column)[:, 0] + 2 * masks.doubts(session, column)[:, 0]
        for solved in session.solves:
            for own in np.flatnonzero(session.markers_of(solved.owner) == marker):
                values[4, solved.span] = np.where(is_measured[solved.span], solved.residuals_mm[:, own] / 1000, np.nan)
    values[:3], values[3, 1:] = points.T, length(np.diff(points, axis=0)) * session.rate
    values[3, 0] = np.nan
    values[:-1, np.convolve(is_changed, np.ones(3), "full")[1:-1] == 0] = (
        np.nan
    )  # a sample each way joins it to the rest
    return _Series(Pyramid(values), bool(is_changed.any()))
