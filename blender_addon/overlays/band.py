"""What the views in the Timeline share: where each lies, and long series reduced to what its pixels can show."""

from dataclasses import dataclass
from math import ceil, floor, log2

import numpy as np

from takewright.arrays import Array

from .canvas import PURPLE, VERMILION, WHITE, YELLOW, Canvas, Colour

BACKGROUND = (0.11, 0.11, 0.11, 0.96)
FILLED, DOUBTFUL, GAP, MISFIT = PURPLE, YELLOW, (0.85, 0.85, 0.85, 1.0), VERMILION
HEAD, NAMES = 16, 96  # pixels at the top of a view for its legend, and at its left for names
_LETTER = 5.8  # pixels


@dataclass(frozen=True)
class Band:
    """A strip of the Timeline, in pixels."""

    bottom: float
    top: float
    width: int
    scale: float  # of the interface
    first: float = 0  # the take's sample at its left edge, with its fraction
    last: float = 1

    def x(self, samples: Array | float) -> Array:
        return np.multiply(np.subtract(samples, self.first), self.width / (self.last - self.first))


class Pyramid:
    """The least and the greatest values in blocks of 1, 2, 4 and more samples, so that no redraw reads them all."""

    def __init__(self, values: Array, first: int = 0) -> None:
        """`values` is (series, samples), and starts at the take's sample `first`. NaN is passed over."""
        self._levels, self._first = [(values, values)], first

    def blocks(self, band: Band, most: float) -> tuple[Array, Array, Array]:
        """Up to `most` blocks in sight: the samples (blocks + 1,) at which they start, their least and greatest."""
        count = self._levels[0][0].shape[1]
        start, stop = (min(max(one - self._first, 0), count) for one in (floor(band.first), ceil(band.last) + 1))
        level = max(ceil(log2(max(band.last - band.first, 1) / most)), 0)
        while len(self._levels) <= level:
            lows, highs = self._levels[-1]
            self._levels.append((_halved(np.fmin, lows), _halved(np.fmax, highs)))
        shown = slice(start >> level, -(-stop >> level) if stop > start else start >> level)
        edges = self._first + np.minimum(np.arange(shown.start, shown.stop + 1) << level, count)
        return edges, self._levels[level][0][:, shown], self._levels[level][1][:, shown]


def _halved(combine: np.ufunc, values: Array) -> Array:
    halved = values[:, ::2].copy()
    combine(halved[:, : values.shape[1] // 2], values[:, 1::2], out=halved[:, : values.shape[1] // 2])
    return halved


def paint_frame(canvas: Canvas, band: Band, legend: list[tuple[str, Colour]]) -> None:
    """A view's background, with a swatch and a name for each colour along its top."""
    canvas.box(0, band.width, band.bottom, band.top, BACKGROUND)
    x, y = 6 * band.scale, band.top - (HEAD - 4) * band.scale
    for name, colour in legend:
        canvas.box(x, x + 8 * band.scale, y, y + 8 * band.scale, colour)
        canvas.texts.append((x + 12 * band.scale, y, name, WHITE))
        x += (26 + _LETTER * len(name)) * band.scale
