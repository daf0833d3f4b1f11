"""Small vectors and matrices in graphs: bones run along the first axis, and frames along the last.

Each node is then one long vector operation, which is many times faster than a batch of 3 x 3 products.
"""

import numpy as np
import torch
from torch import Tensor

from takewright.arrays import Array

CROSS = np.cross(np.eye(3)[:, None], np.eye(3))  # [a, b] is the cross product of axes a and b


def by_depth(carries: Array) -> list[Array]:
    """The members of a tree, level by level, from a matrix that says which carries which."""
    depths = carries.sum(0)
    return [np.flatnonzero(depths == depth) for depth in np.unique(depths)]


def constant(values: Array) -> Tensor:
    return torch.tensor(np.ascontiguousarray(values, np.float32))


def pick(values: Tensor, rows: Array) -> Tensor:
    is_all = np.array_equal(rows, np.arange(int(values.shape[0])))
    return values if is_all else values.index_select(0, torch.tensor(rows))


def total(values: Tensor) -> Tensor:
    """Over the axis before the frames, which is kept. ONNX Runtime multiplies by ones faster than it reduces."""
    return constant(np.ones((1, int(values.shape[-2])))) @ values


def outer(one: Tensor, other: Tensor) -> Tensor:
    """(n, A, T) and (n, B, T) give (n, A B, T)."""
    products = one[:, :, None] * other[:, None]
    return products.reshape(int(one.shape[0]), int(one.shape[1] * other.shape[1]), -1)


def cross(one: Tensor, other: Tensor) -> Tensor:
    """Of vectors (n, 3, T)."""
    return constant(CROSS.reshape(9, 3).T) @ outer(one, other)
