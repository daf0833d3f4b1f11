"""Collects an overlay as flat triangles, thin lines and texts, in pixels. A batch for each draws them all."""

from functools import cache
from itertools import compress

import numpy as np
from bpy.types import Context

from takewright.arrays import Array, unit

# From the palette of Okabe and Ito, whose colours stay apart under each kind of colour blindness.
BLUE, ORANGE, GREEN = (0.34, 0.71, 0.91, 1.0), (0.9, 0.62, 0.0, 1.0), (0.0, 0.72, 0.53, 1.0)
YELLOW, VERMILION, PURPLE = (0.94, 0.89, 0.26, 1.0), (0.93, 0.4, 0.05, 1.0), (0.86, 0.52, 0.72, 1.0)
WHITE, GREY, BLACK = (1.0, 1.0, 1.0, 1.0), (0.68, 0.68, 0.68, 1.0), (0.0, 0.0, 0.0, 0.7)

Colour = tuple[float, ...] | Array  # one, or one for each thing drawn
_LETTER, _LINE = 8, 11  # pixels
_QUAD = [0, 1, 2, 2, 1, 3]


def faded(colour: Colour, share: float) -> Array:
    return np.multiply(colour, (1, 1, 1, share))


@cache
def shape(name: str) -> Array:
    """The corners of its triangles, within a radius of 1."""
    if name == "cross":
        bar = np.array([[-1, -0.7], [-0.7, -1], [0.7, 1], [1, 0.7]])[_QUAD]
        return np.r_[bar, bar * (1, -1)]
    angles = np.linspace(0, 2 * np.pi, 15)
    rim = np.c_[np.cos(angles), np.sin(angles)]
    if name == "disc":
        return np.stack([rim[:-1], rim[1:], 0 * rim[1:]], axis=1).reshape(-1, 2)
    return np.stack([rim[:-1], rim[1:], 0.78 * rim[:-1], 0.78 * rim[1:]], axis=1)[:, _QUAD].reshape(-1, 2)


class Canvas:
    def __init__(self, matrix: Array, size: tuple[int, int], ui_scale: float = 1) -> None:
        """`matrix` takes the points that will be given to the view's clip space."""
        self._matrix, self._half, self.ui_scale = matrix[[0, 1, 3]], np.divide(size, 2), ui_scale
        self.corners: list[Array] = []
        self.colours: list[Array] = []
        self.segments: list[tuple[Array, Array]] = []
        self.texts: list[tuple[float, float, str, Colour]] = []

    @classmethod
    def over(cls, context: Context, to_world: Array | None = None) -> "Canvas":
        matrix = np.eye(4) if to_world is None else np.array(context.region_data.perspective_matrix) @ to_world
        return cls(matrix, (context.region.width, context.region.height), context.preferences.system.ui_scale)

    def project(self, points: Array) -> Array:
        """NaN for what is unseen or behind the camera."""
        clip = points @ self._matrix[:, :3].T + self._matrix[:, 3]
        return (clip[..., :2] / np.where(clip[..., 2:] > 1e-6, clip[..., 2:], np.nan) + 1) * self._half

    def dots(self, points: Array, radius: float, colour: Colour, name: str = "disc") -> None:
        if len(points):
            self._add(self.project(points)[:, None] + radius * self.ui_scale * shape(name), colour)

    def outlined_dots(self, points: Array, radius: float, colour: Colour) -> None:
        self.dots(points, radius + 1.2, BLACK)
        self.dots(points, radius, colour)

    def floor_marks(self, points: Array, radius: float, colour: Colour, name: str = "disc") -> None:
        """Lying flat, with a radius in metres."""
        if len(points):
            self._add(self.project(points[:, None] + radius * shape(name) @ np.eye(2, 3)), colour)

    def lines(self, starts: Array, ends: Array, width: float, colour: Colour) -> None:
        if len(starts):
            starts, ends = self.project(starts), self.project(ends)
            across = unit(ends - starts)[:, ::-1] * (np.array([0.5, -0.5]) * width * self.ui_scale)
            self._add(
                np.stack([starts + across, starts - across, ends + across, ends - across], axis=1)[:, _QUAD], colour
            )

    def curves(self, pixels: Array, colours: Array) -> None:
        """Thin lines through `pixels` (curves, points, 2), broken at NaN. `colours` is (points - 1, 4)."""
        is_known = np.isfinite(pixels[..., 1])
        curves, starts = np.nonzero(is_known[:, :-1] & is_known[:, 1:])
        firsts = curves * pixels.shape[1] + starts
        ends = pixels.reshape(-1, 2).take(np.stack([firsts, firsts + 1], axis=1).ravel(), axis=0)
        self.segments.append((ends, colours.take(starts.repeat(2), axis=0)))

    def box(self, left: float, right: float, bottom: float, top: float, colour: Colour) -> None:
        """In pixels."""
        self.corners.append(np.array([[left, bottom], [left, top], [right, bottom], [right, top]])[_QUAD])
        self.colours.append(np.full((6, 4), colour, np.float32))

    def bars(self, lefts: Array, rights: Array, bottom: float | Array, top: float | Array, colour: Colour) -> None:
        """In pixels."""
        corners = np.empty((len(lefts), 6, 2), np.float32)
        for corner, index in enumerate(_QUAD):
            corners[:, corner, 0], corners[:, corner, 1] = (lefts, rights)[index // 2], (bottom, top)[index % 2]
        self.corners.append(corners.reshape(-1, 2))
        self.colours.append(np.full((len(lefts), 4), colour, np.float32).repeat(6, axis=0))

    def labels(self, points: Array, texts: list[str], colour: Colour, rise: float = 4) -> None:
        """A text that would run into an earlier one is left out, until the view is zoomed in."""
        if not texts:
            return
        pixels = self.project(points) + np.multiply((9, rise), self.ui_scale)
        shown, (across, up) = (
            np.isfinite(pixels[:, 0]),
            (np.subtract.outer(one, one) / self.ui_scale for one in pixels.T),
        )
        widths = _LETTER * np.array([len(text) for text in texts])
        touching = np.tril((np.abs(up) < _LINE) & (across < widths) & (-across < widths[:, None]), -1)
        for later, earlier in np.argwhere(touching).tolist():
            shown[later] &= not shown[earlier]
        self.texts += [
            (x, y, text, colour) for (x, y), text in compress(zip(pixels.tolist(), texts, strict=True), shown)
        ]

    def arrays(self) -> tuple[Array, Array]:
        """The corners of all the triangles, and their colours."""
        corners = np.concatenate([np.empty((0, 2)), *self.corners], dtype=np.float32)
        return corners, np.concatenate([np.empty((0, 4), np.float32), *self.colours])

    def line_arrays(self) -> tuple[Array, Array]:
        """The two ends of all the thin lines, with a Z of 0, and their colours."""
        flat = np.concatenate([np.empty((0, 2), np.float32), *(ends for ends, _ in self.segments)])
        ends = np.zeros((len(flat), 3), np.float32)
        ends[:, 0], ends[:, 1] = flat.T
        return ends, np.concatenate([np.empty((0, 4), np.float32), *(colours for _, colours in self.segments)])

    def _add(self, corners: Array, colour: Colour) -> None:
        """`corners` is (things, corners of each, 2)."""
        shown, colours = np.isfinite(corners.sum((1, 2))), np.empty((len(corners), 4), np.float32)
        colours[:] = colour
        self.corners.append(corners[shown].reshape(-1, 2))
        self.colours.append(colours[shown].repeat(corners.shape[1], axis=0))
