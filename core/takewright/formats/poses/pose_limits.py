"""The most that the files of an egocentric take may hold, and the check that an array has its shape."""

import numpy as np

from takewright.arrays import Array
from takewright.errors import TakewrightError

MAX_POSES = 500_000
MAX_SECONDS = 2 * 3600
MAX_JOINTS = 600
MAX_CAMERA_POSES = 4_000_000
MAX_JSON_BYTES = 256 * 2**20
MAX_ARRAY_BYTES = 2 * 2**30  # unpacked
MAX_CELLS = 120_000_000
MAX_CALIBRATION_BYTES = 2**20
MIN_POSE_RATE, MAX_POSE_RATE = 1, 1000


def to_floats(values: object, what: str, shape: tuple[int | str, ...]) -> Array:
    """`values` as floats, with NaN for infinities. An axis that `shape` names by a word may have any length."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "fiubO":
            raise ValueError
        array = array.astype(float)
    except (ValueError, TypeError, OverflowError):
        raise TakewrightError(f"{what} must be numbers, in an array of shape {_format_shape(shape)}") from None
    check_shape(array, what, shape)
    return np.where(np.isfinite(array), array, np.nan)


def check_shape(array: Array, what: str, shape: tuple[int | str, ...]) -> None:
    sizes = zip(shape, array.shape, strict=False)
    if array.ndim != len(shape) or any(isinstance(wanted, int) and wanted != size for wanted, size in sizes):
        raise TakewrightError(f"{what} must have the shape {_format_shape(shape)}, not {_format_shape(array.shape)}")


def _format_shape(shape: tuple[int | str, ...]) -> str:
    return f"({', '.join(map(str, shape))})"
