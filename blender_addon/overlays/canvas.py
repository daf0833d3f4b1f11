"""Collects an overlay as flat triangles, thin lines and texts, in pixels. A batch for each draws them all."""

from functools import cache
from itertools import compress

import numpy as np
from bpy.types import Context

from takewright.arrays import Array, unit

# From the palette of Okabe and Ito, whose colours stay apart under each kind of colour blindness.
BLUE = (0.34, 0.71, 0.91, 1.0)
ORANGE = (0.9, 0.62, 0.0, 1.0)
GREEN = (0.0, 0.72, 0.53, 1.0)
YELLOW = (0.94, 0.89, 0.26, 1.0)
VERMILION = (0.93, 0.4, 0.05, 1.0)
PURPLE = (0.86, 0.52, 0.72, 1.0)
WHITE = (1.0, 1.0, 1.0, 1.0)
GREY = (0.68, 0.68, 0.68, 1.0)
BLACK = (0.0, 0.0, 0.0, 0.7)

Colour = tuple[float, ...] | Array  # one, or one for each thing drawn
_LETTER_WIDTH, _LINE_HEIGHT = 8, 11  # pixels
_QUAD = [0, 1, 2, 2, 1, 3]  # the corners of the two triangles that make one


def faded(colour: Colour, share: float) -> Array:
    return np.multiply(colour, (1, 1, 1, share))


@cache
def shape(name: str) -> Array:
    """The corners of the triangles of a "cross", a "disc" or a "ring", within a radius of 1."""
    if name == "cross":
        bar = np.array([[-1, -0.7], [-0.7, -1], [0.7, 1], [1, 0.7]])[_QUAD]
        return np.r_[bar, bar * (1, -1)]
    angles = np.linspace(0, 2 * np.pi, 15)
    rim = np.c_[np.cos(angles), np.sin(angles)]
    if name == "disc":
        return np.stack([rim[:-1], rim[1:], 0 * rim[1:]], axis=1).reshape(-1, 2)
    inner = 0.78 * rim
    quads = np.stack([rim[:-1], rim[1:], inner[:-1], inner[1:]], axis=1)
    return quads[:, _QUAD].reshape(-1, 2)


class Canvas:
    def __init__(self, matrix: Array, size: tuple[int, int], ui_scale: float = 1) -> None:
        """`matrix` takes the points that will be given to the view's clip space."""
        self._matrix = matrix[[0, 1, 3]]  # depth is not needed
        self._half_size = np.divide(size, 2)
        self.ui_scale = ui_scale
        self.corners: list[Array] = []
        self.colours: list[Array] = []
        self.segments: list[tuple[Array, Array]] = []
        self.texts: list[tuple[float, float, str, Colour]] = []

    @classmethod
    def over(cls, context: Context, to_world: Array | None = None) -> "Canvas":
        matrix = np.eye(4) if to_world is None else np.array(context.region_data.perspective_matrix) @ to_world
        return cls(matrix, (context.region.width, context.region.height), context.preferences.system.ui_scale)

    def project(self, points: Array) -> Array:
        """The pixels (..., 2) of `points` (..., 3). They are NaN for what is unseen or behind the camera."""
        clip = points @ self._matrix[:, :3].T + self._matrix[:, 3]
        distance = np.where(clip[..., 2:] > 1e-6, clip[..., 2:], np.nan)
        return (clip[..., :2] / distance + 1) * self._half_size

    def draw_dots(self, points: Array, radius: float, colour: Colour, name: str = "disc") -> None:
        if len(points):
            self._add(self.project(points)[:, None] + radius * self.ui_scale * shape(name), colour)

    def draw_outlined_dots(self, points: Array, radius: float, colour: Colour) -> None:
        self.draw_dots(points, radius + 1.2, BLACK)
        self.draw_dots(points, radius, colour)

    def draw_floor_marks(self, points: Array, radius: float, colour: Colour, name: str = "disc") -> None:
        """Lying flat, with a radius in metres."""
        if len(points):
            self._add(self.project(points[:, None] + radius * shape(name) @ np.eye(2, 3)), colour)

    def draw_lines(self, starts: Array, ends: Array, width: float, colour: Colour) -> None:
        if len(starts):
            starts, ends = self.project(starts), self.project(ends)
            across = unit(ends - starts)[:, ::-1] * (np.array([0.5, -0.5]) * width * self.ui_scale)
            corners = np.stack([starts + across, starts - across, ends + across, ends - across], axis=1)
            self._add(corners[:, _QUAD], colour)

    def draw_curves(self, pixels: Array, colours: Array) -> None:
        """Thin lines through `pixels` (curves, points, 2), broken at NaN. `colours` is (points - 1, 4)."""
        is_known = np.isfinite(pixels[..., 1])
        curves, starts = np.nonzero(is_known[:, :-1] & is_known[:, 1:])
        firsts = curves * pixels.shape[1] + starts
        ends = pixels.reshape(-1, 2).take(np.stack([firsts, firsts + 1], axis=1).ravel(), axis=0)
        self.segments.append((ends, colours.take(starts.repeat(2), axis=0)))

    def draw_box(self, left: float, right: float, bottom: float, top: float, colour: Colour) -> None:
        """In pixels."""
        self.corners.append(np.array([[left, bottom], [left, top], [right, bottom], [right, top]])[_QUAD])
        self.colours.append(np.full((6, 4), colour, np.float32))

    def draw_bars(self, lefts: Array, rights: Array, bottom: float | Array, top: float | Array, colour: Colour) -> None:
        """In pixels."""
        corners = np.empty((len(lefts), 6, 2), np.float32)
        for corner, index in enumerate(_QUAD):
            corners[:, corner, 0] = rights if index >= 2 else lefts
            corners[:, corner, 1] = top if index % 2 else bottom
        self.corners.append(corners.reshape(-1, 2))
        self.colours.append(np.full((len(lefts), 4), colour, np.float32).repeat(6, axis=0))

    def draw_labels(self, points: Array, texts: list[str], colour: Colour, rise: float = 4) -> None:
        """A text that would run into an earlier one is left out, until the view is zoomed in."""
        if not texts:
            return
        pixels = self.project(points) + np.multiply((9, rise), self.ui_scale)
        shown = np.isfinite(pixels[:, 0])
        across = np.subtract.outer(pixels[:, 0], pixels[:, 0]) / self.ui_scale
        up = np.subtract.outer(pixels[:, 1], pixels[:, 1]) / self.ui_scale
        widths = _LETTER_WIDTH * np.array([len(text) for text in texts])
        touching = (np.abs(up) < _LINE_HEIGHT) & (across < widths) & (-across < widths[:, None])
        for later, earlier in np.argwhere(np.tril(touching, -1)).tolist():
            if shown[earlier]:
                shown[later] = False
        for (x, y), text in compress(zip(pixels.tolist(), texts, strict=True), shown):
            self.texts.append((x, y, text, colour))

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
        shown = np.isfinite(corners.sum((1, 2)))
        colours = np.empty((len(corners), 4), np.float32)
        colours[:] = colour
        self.corners.append(corners[shown].reshape(-1, 2))
        self.colours.append(colours[shown].repeat(corners.shape[1], axis=0))
