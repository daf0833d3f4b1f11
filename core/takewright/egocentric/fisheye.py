"""Scaramuzza's fisheye model, and what a pose estimator saw through it."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval

from takewright.arrays import Array, length, unit
from takewright.errors import TakewrightError

_MOST_TERMS = 40
_POINT_SPREAD = 0.008  # of the image's width: how far a 2D point is taken to miss


@dataclass(frozen=True, eq=False)
class Fisheye:
    """Pixels are (column, row). Coefficients run from the lowest power up."""

    to_ray: Array  # minus the ray's z, from the radius in pixels
    to_radius: Array  # the radius in pixels, from the angle atan(-z / hypot(x, y))
    centre: Array  # (2,)
    size: Array  # (2,) width and height
    affine: Array  # (2, 2) from ideal offsets to the sensor's

    @classmethod
    def from_calibration(cls, to_ray: Array, to_radius: Array, centre: Array, size: Array, affine: Array) -> "Fisheye":
        """`affine` is OCamCalib's c, d and e. The two polynomials are checked against each other."""
        c, d, e = affine
        lens = cls(to_ray, to_radius, centre, size, np.array([[1, e], [d, c]]))
        if centre.shape != (2,) or not ((centre > 0) & (centre < size) & (size < 1e6)).all():
            raise TakewrightError("the lens's centre is not inside its image")
        if not np.abs(lens.affine - np.eye(2)).max() < 0.4:
            raise TakewrightError("the lens's affine numbers must be near 1, 0 and 0")
        if not (1 < len(to_ray) <= _MOST_TERMS and 1 < len(to_radius) <= _MOST_TERMS and to_ray[0] < 0):
            raise TakewrightError(f"each polynomial needs 2 to {_MOST_TERMS} terms, and the direct one starts below 0")
        pixels = centre + np.outer([0.1, 0.2, 0.3], [size.min(), 0])
        with np.errstate(all="ignore"):
            round_trip = length(lens.project(lens.rays(pixels)) - pixels).max()
        if not round_trip < _POINT_SPREAD * size[0]:
            raise TakewrightError("the lens's two polynomials are not each other's inverse")
        return lens

    def project(self, points: Array) -> Array:
        across = length(points[..., :2])
        radius = polyval(np.arctan2(-points[..., 2], across), self.to_radius)
        return (unit(points[..., :2]) * radius[..., None]) @ self.affine.T + self.centre

    def rays(self, pixels: Array) -> Array:
        offsets = (pixels - self.centre) @ np.linalg.inv(self.affine).T
        depth = -polyval(length(offsets), self.to_ray)
        return unit(np.concatenate([offsets, depth[..., None]], -1))

    def slopes(self, rays: Array) -> Array:
        """(..., 2, 3) how the pixel moves as each unit ray does."""
        least_aligned = np.eye(3)[np.abs(np.nan_to_num(rays)).argmin(-1)]
        sideways = unit(np.cross(rays, least_aligned))
        tangents = np.stack([sideways, np.cross(rays, sideways)], -2)
        step = 0.02  # radians: wide enough to step over the fitted polynomial's kink at the centre
        ahead, behind = (self.project(rays[..., None, :] + way * tangents) for way in (step, -step))
        return (ahead - behind).swapaxes(-1, -2) @ tangents / (2 * step)


@dataclass(frozen=True, eq=False)
class Detections:
    """Where each joint was seen in the image, as a bell over the pixels. NaN where it was not."""

    lens: Fisheye
    pixels: Array  # (frames, joints, 2)
    spreads: Array  # (frames, joints) in pixels
    peaks: Array  # (frames, joints) from 0 to 1

    def __getitem__(self, frames: Array) -> "Detections":
        return Detections(self.lens, self.pixels[frames], self.spreads[frames], self.peaks[frames])

    @classmethod
    def from_points(cls, lens: Fisheye, pixels: Array) -> "Detections":
        ones = np.ones(pixels.shape[:2])
        return cls(lens, pixels, _POINT_SPREAD * lens.size[0] * ones, ones)

    @classmethod
    def from_heatmaps(cls, lens: Fisheye, heatmaps: Array) -> "Detections":
        """Maps (frames, joints, rows, columns) cover the middle of the image, as much as their shape allows."""
        cells = np.array([heatmaps.shape[3], heatmaps.shape[2]])
        cell = (lens.size / cells).min()
        bells = [_fit_bells(maps) for maps in heatmaps]
        centres, spreads, peaks = map(np.array, zip(*bells, strict=True))
        pixels = (centres - (cells - 1) / 2) * cell + (lens.size - 1) / 2
        return cls(lens, pixels, cell * spreads, peaks / max(peaks.max(), 1))


def _fit_bells(maps: Array) -> tuple[Array, Array, Array]:
    """The centre, spread and height of the highest hill in each of `maps` (joints, rows, columns), in cells."""
    maps = np.nan_to_num(maps.astype(np.float32), posinf=0, neginf=0)
    count, rows, columns = maps.shape
    grid = np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), -1)
    tops = grid.reshape(-1, 2)[maps.reshape(count, -1).argmax(1)]
    peaks = maps.max((1, 2)).clip(0)
    hills = (maps - peaks[:, None, None] / 2).clip(0)
    radii = np.sqrt((hills > 0).sum((1, 2)) / np.pi)  # at half height, which is 1.18 deviations out
    hills *= length(grid - tops[:, None, None]) <= radii[:, None, None] + 1
    masses = np.where(peaks > 0, hills.sum((1, 2)), np.nan)
    centres = np.tensordot(hills, grid, 2) / masses[:, None]
    return centres, np.maximum(radii / 1.18, 0.5), peaks
