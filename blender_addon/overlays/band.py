"""What the views in the Timeline share: where each lies, and long series reduced to what its pixels can show."""

from dataclasses import dataclass
from math import ceil, floor, log2

import numpy as np

from takewright.arrays import Array

from .canvas import PURPLE, VERMILION, WHITE, YELLOW, Canvas, Colour

BACKGROUND = (0.11, 0.11, 0.11, 0.96)
FILLED = PURPLE
DOUBTFUL = YELLOW
GAP = (0.85, 0.85, 0.85, 1.0)
MISFITTING = VERMILION
HEAD = 16  # pixels at the top of a view, for its legend
NAMES = 96  # pixels at its left, for names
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
        """The pixel at which each sample lies."""
        return np.multiply(np.subtract(samples, self.first), self.width / (self.last - self.first))


class Pyramid:
    """The least and the greatest values in blocks of 1, 2, 4 and more samples, so that no redraw reads them all."""

    def __init__(self, values: Array, first: int = 0) -> None:
        """`values` is (series, samples), and starts at the take's sample `first`. NaN is passed over."""
        self._levels = [(values, values)]
        self._first = first

    def blocks(self, band: Band, most: float) -> tuple[Array, Array, Array]:
        """Up to `most` blocks in sight: the samples (blocks + 1,) at which they start, their least and greatest."""
        count = self._levels[0][0].shape[1]
        start = min(max(floor(band.first) - self._first, 0), count)
        stop = min(max(ceil(band.last) + 1 - self._first, 0), count)
        level = max(ceil(log2(max(band.last - band.first, 1) / most)), 0)
        while len(self._levels) <= level:
            lows, highs = self._levels[-1]
            self._levels.append((_halve(np.fmin, lows), _halve(np.fmax, highs)))
        size = 2**level
        shown = slice(start // size, ceil(stop / size) if stop > start else start // size)
        edges = self._first + np.minimum(size * np.arange(shown.start, shown.stop + 1), count)
        lows, highs = self._levels[level]
        return edges, lows[:, shown], highs[:, shown]


def _halve(combine: np.ufunc, values: Array) -> Array:
    """Combines the samples in pairs. An odd one at the end stays as it is."""
    halved = values[:, ::2].copy()
    paired = halved[:, : values.shape[1] // 2]
    combine(paired, values[:, 1::2], out=paired)
    return halved


def paint_frame(canvas: Canvas, band: Band, legend: list[tuple[str, Colour]]) -> None:
    """A view's background, with a swatch and a name for each colour along its top."""
    canvas.draw_box(0, band.width, band.bottom, band.top, BACKGROUND)
    x = 6 * band.scale
    y = band.top - (HEAD - 4) * band.scale
    for name, colour in legend:
        canvas.draw_box(x, x + 8 * band.scale, y, y + 8 * band.scale, colour)
        canvas.texts.append((x + 12 * band.scale, y, name, WHITE))
        x += (26 + _LETTER * len(name)) * band.scale
