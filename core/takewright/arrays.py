"""The array type and small vector helpers that every module shares."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]


def length(vectors: Array) -> Array:
    """Euclidean length along the last axis."""
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(length(vectors), 1e-9)[..., None]


def rotate(rotations: Array, vectors: Array) -> Array:
    """Apply (..., 3, 3) to (..., 3)."""
    return np.einsum("...ab,...b->...a", rotations, vectors)


def unrotate(rotations: Array, vectors: Array) -> Array:
    return np.einsum("...ba,...b->...a", rotations, vectors)


def squared_distances(these: Array, those: Array) -> Array:
    """Between all pairs: (..., A, D) and (..., B, D) give (..., A, B)."""
    apart = these @ (-2 * those).swapaxes(-1, -2)
    apart += np.einsum("...i,...i->...", these, these)[..., :, None]
    apart += np.einsum("...i,...i->...", those, those)[..., None, :]
    return np.maximum(apart, 0, out=apart)


def runs(mask: Array) -> list[tuple[int, int]]:
    """Start and stop of each stretch of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def spread_evenly(count: int, most: int) -> Array:
    """At most `most` indices that cover range(count)."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def take_rows(values: Array, indices: Array, blank: ArrayLike = np.nan) -> Array:
    """values[row, indices[row, k]], and `blank` where the index is -1."""
    flat = indices + values.shape[1] * np.arange(len(indices))[:, None]
    taken = values.reshape(-1, *values.shape[2:]).take(flat, axis=0)
    fill_where(taken, indices < 0, blank)
    return taken


def fill_where(values: Array, mask: Array, blank: ArrayLike) -> None:
    """values[mask] = blank, for a contiguous array whose first axes are the mask's. It is twice as fast for points."""
    if values.ndim == mask.ndim or not values.size:
        values[mask] = blank
    else:
        entry = np.full(values.shape[mask.ndim :], blank, values.dtype)
        as_items(values, mask.ndim)[mask] = as_items(entry, 0)


def as_items(values: Array, axes: int) -> Array:
    """A contiguous array, with all but its first `axes` viewed as one item. Whole points copy faster than numbers."""
    shape = values.shape[:axes]
    size = values.itemsize * math.prod(values.shape[axes:])
    return values.reshape(-1).view(f"V{size}").reshape(shape)
